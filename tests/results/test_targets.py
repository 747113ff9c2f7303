"""GPU targets and kinds of evidence, from results to the gate, a merge and the table."""

import json
from itertools import permutations

import pytest
from support.reporting import Rendered
from support.verdicts import call, cell, probe, results, save

import smokegrid
from smokegrid.reports.junit import junit
from smokegrid.reports.markdown import markdown
from smokegrid.reports.page import page
from smokegrid.results.keep import keep_evidence
from smokegrid.results.merge import merge_results
from smokegrid.results.nearest import nearest_passing
from smokegrid.results.recommend import recommendations

X86 = {"platform": "linux-x86_64"}
ARM = {"platform": "linux-aarch64"}
EMULATED = {**ARM, "emulated": True}
H100, B200 = {"name": "H100", "capability": "9.0"}, {"name": "B200", "capability": "10.0"}
MATRIX = {"name": "m", "digest": "d", "size": 2, "probes": {"test_a.py": "1"}}


def compiles(target, outcome="pass", **fields):
    return probe(f"compiles[{target}]", outcome, level="compile", target=target, **fields)


def runs(target, outcome="pass", **fields):
    return probe("runs", outcome, level="run", target=target, **fields)


def status(found, target, **options):
    return smokegrid.gate(found, require_targets=target, **options).status


def merge(*parts):
    return merge_results({str(number): part for number, part in enumerate(parts)})


@pytest.mark.parametrize(
    ("probes", "demand", "expected"),
    [
        ([compiles("sm100")], "sm100:compile", 0),
        ([compiles("sm100")], "sm_100a:compile", 0),
        ([compiles("sm100")], "sm100:run", 3),
        ([compiles("sm100"), runs("sm90")], "sm100:run", 3),
        ([runs("sm90")], "sm90:compile", 0),
        ([runs("sm90")], "sm120:compile", 3),
        ([compiles("sm100", "skipped")], "sm100:compile", 3),
        ([compiles("sm100", method="read")], "sm100:compile", 3),
        ([compiles("sm100", decides=False)], "sm100:compile", 0),
        ([compiles("sm100", "fail", decides=False)], "sm100:compile", 1),
        ([compiles("sm100", "fail", decides=False)], "sm100:run", 1),
        ([compiles("sm90"), runs("sm90", "fail", decides=False)], "sm90:compile", 0),
        ([compiles("sm90"), runs("sm90", "fail", decides=False)], "sm90:run", 1),
        ([runs("sm90"), runs("sm90", "fail", decides=False)], "sm90:run", 0),
        ([runs("sm90", decides=False), runs("sm90", "fail", decides=False)], "sm90:run", 1),
    ],
)
def test_a_target_needs_a_pass_of_its_own_at_that_level_or_higher(probes, demand, expected):
    assert status(results(cell(probes=[probe("imports"), *probes])), demand) == expected


def test_the_flag_adds_to_the_matrix_and_says_what_to_do(tmp_path, capsys):
    passing = cell(probes=[compiles("sm100")])
    save(tmp_path, passing, matrix={"require_targets": ["sm100:run"]})
    code, out, _ = call(capsys, "gate", tmp_path, "--json", "--require-target", "sm90:compile")
    problems = json.loads(out)["problems"]
    assert (code, [found["subject"] for found in problems]) == (3, ["sm100:run", "sm90:compile"])
    assert "only compiled for sm100; run it on an sm100 GPU" in problems[0]["message"]


@pytest.mark.parametrize("text", ["sm90", "sm90:import", "H100:run", ":run", "sm90:run:x", ""])
def test_a_malformed_target_is_bad_input(tmp_path, capsys, text):
    code, _, error = call(capsys, "gate", save(tmp_path, cell()), "--require-target", text)
    assert code == 2
    assert "sm90" in error


@pytest.mark.parametrize(("gpus", "expected"), [([H100] * 2, 0), ([H100, B200], 3), ([], 3)])
def test_an_old_run_probe_counts_only_if_its_host_had_one_kind_of_gpu(gpus, expected):
    probes = [probe("compiles[sm_100a]", level="compile"), probe("runs", level="run")]
    old = results(cell(host="h", level="run", probes=probes), hosts={"h": {"gpus": gpus}})
    assert status(old, "sm90:run") == expected
    assert status(old, "sm100:compile") == 3


def test_a_target_that_the_baseline_had_must_not_be_lost():
    had, lacks = (results(cell(probes=[compiles(target)])) for target in ("sm100", "sm90"))
    for only_new in (False, True):
        assert status(lacks, "sm100:compile", baseline=had, only_new=only_new) == 3


def test_a_merge_keeps_what_each_gpu_found():
    found = {
        "cpu": runs("", "skipped", decides=False),
        "h100": runs("sm90", decides=False),
        "b200": runs("sm100", decides=False),
        "rtx": runs("sm120", "fail", decides=False),
    }
    parts = [results(cell(host=host, probes=[probe("imports"), found[host]])) for host in found]
    merged = merge(*parts)
    assert merge(merge(*parts[2:]), merge(*parts[:2]), parts[1]) == merged
    demands = ["sm90:run", "sm100:run", "sm120:run", "sm80:run"]
    assert [status(merged, demand) for demand in demands] == [0, 0, 1, 3]


@pytest.mark.parametrize(
    ("verdicts", "stands"),
    [
        ({"replayed": "pass", "emulated": "fail"}, "emulated"),
        ({"replayed": "fail", "emulated": "pass"}, "emulated"),
        ({"replayed": "pass", "emulated": "undecided"}, "replayed"),
        ({"replayed": "pass", "emulated": "crash", "ran": "pass"}, "ran"),
        ({"replayed": "pass", "emulated": "fail", "ran": "undecided"}, "emulated"),
    ],
)
def test_the_stronger_evidence_replaces_the_weaker(verdicts, stands):
    parts = [results(cell(verdicts[kind], **ARM, **{kind: True})) for kind in verdicts]
    for order in permutations(parts):
        (joined,) = merge(*order).cells
        assert (joined.evidence, joined.verdict) == (stands, verdicts[stands])


def test_a_pass_by_reading_replaces_no_run():
    read = results(cell(**ARM, probes=[probe("links", method="read")]))
    ran = results(cell(**EMULATED, probes=[probe("links", method="read"), probe("imports")]))
    assert merge(read, ran).cells[0].evidence == "emulated"


def test_a_failure_counts_as_read_only_if_nothing_ran():
    ran = cell("fail", **EMULATED, probes=[probe("links", method="read"), probe("imports", "fail")])
    read = cell("fail", probes=[probe("links", "fail", method="read")])
    assert [one.evidence for one in results(ran, read).cells] == ["emulated", "read"]


def test_the_gate_and_the_reports_tell_the_kinds_apart(tmp_path, capsys):
    cells = [
        cell(pins="1", **X86),
        cell(pins="2", **EMULATED),
        cell(pins="3", **ARM, replayed=True),
        cell(pins="4", **X86, probes=[probe("reads", method="read")]),
    ]
    assert "(1 emulated, 1 replayed, 1 read)" in call(capsys, "gate", save(tmp_path, *cells))[1]
    warnings = json.loads(call(capsys, "gate", tmp_path, "--json")[1])["warnings"]
    assert [found["cell"]["evidence"] for found in warnings] == ["emulated", "replayed", "read"]
    for mark in ("pass (emulated)", "pass (replayed)", "pass (read, not run)"):
        assert mark in markdown(results(*cells))
    assert "emulated pass" in page(results(*cells))
    assert "(emulated)" in junit(results(*cells))


def native(installed="1", matrix=MATRIX):
    probes = [probe("imports"), compiles("sm90"), compiles("sm100"), runs("sm90")]
    fields = {"probes": probes, "level": "run", "installed": {"base": installed}, **X86}
    return results(cell(pins="1", **fields), cell(pins="2", **fields), matrix=matrix)


def spot_checked(verdict="pass"):
    probes = [probe("imports", verdict), compiles("sm90", "skipped")]
    emulated = cell(verdict, "2", probes=probes, installed={"base": "1"}, **EMULATED)
    return merge(native(), results(emulated, matrix=MATRIX))


def test_the_table_gives_the_evidence_for_each_platform_and_target():
    seen = Rendered(markdown(spot_checked()))
    assert seen.tables["What to install"] == [
        ["Pins for", "Platform", "Import", "sm90", "sm100"],
        ["lib 1", "linux-x86_64", "ran", "ran", "compiled"],
        ["lib 1", "linux-aarch64", "not tested", "not tested", "not tested"],
        ["lib 2", "linux-x86_64", "ran", "ran", "compiled"],
        ["lib 2", "linux-aarch64", "emulated", "not tested", "not tested"],
    ]
    assert '<td data-label="sm100">compiled</td>' in page(spot_checked())


def test_a_spot_check_gets_a_row_in_the_grid_only_if_it_disagrees():
    agreeing = Rendered(markdown(spot_checked()))
    assert "emulated" not in str(agreeing.tables["Grid"])
    assert "emulated on linux-aarch64, with the same verdicts and causes: 1 pass." in agreeing.text
    assert "fail A (emulated)" in str(Rendered(markdown(spot_checked("fail"))).tables["Grid"])


def test_a_spot_check_must_pass_and_meets_demands_only_if_its_platform_is_named():
    assert status(spot_checked("fail"), []) == 1
    decision = smokegrid.gate(spot_checked(), require_targets="sm90:run")
    assert decision.status == 0
    assert "required-target" in [warning.kind for warning in decision.warnings]
    on_arm = ["platform==linux-aarch64", "lib==2"]
    assert status(spot_checked(), [], supported=on_arm) == 0
    assert status(spot_checked(), "sm90:run", supported=on_arm) == 3
    assert status(spot_checked(), [], supported=on_arm[:1]) == 3  # lib 1 was not run there
    assert status(native(), [], baseline=spot_checked()) == 0


def test_a_spot_check_meets_the_demands_if_its_native_cell_does_not_have_to():
    ruled_out = results(cell(pins="1", **X86), cell("conflict", "2", **X86), matrix=MATRIX)
    found = merge(ruled_out, results(cell(pins="2", **EMULATED), matrix=MATRIX))
    assert status(found, [], supported="lib==2", skip_conflicts=True) == 0
    assert status(found, "sm90:run", supported="lib==2", skip_conflicts=True) == 3


def test_a_whole_emulated_platform_is_no_spot_check():
    emulated = [cell(pins=pin, **EMULATED) for pin in "12"]
    both = merge(native(), results(*emulated, matrix=MATRIX))
    assert status(both, "sm90:run") == 3
    assert status(native(), [], baseline=both) == 3


def test_a_platform_that_skipped_a_probe_does_not_hide_its_known_bug():
    bug = compiles("sm90", "fail", decides=False)
    found = results(
        cell(pins="1.0", **X86),
        cell(pins="1.1", probes=[bug], **X86),
        cell(pins="1.1", **EMULATED),
        cell("fail", pins="1.2", **X86),
    )
    assert [item.requirements for item in recommendations(found)] == [["lib==1.0"]]
    assert nearest_passing(found.cells[-1], found.cells).pins == {"lib": "1.0"}


def test_a_native_run_keeps_emulated_cells_while_packages_and_probes_are_unchanged():
    published = spot_checked()
    for _ in range(2):
        evidence = keep_evidence(native(), published)
        published = evidence.results
        assert evidence.kept == {"emulated linux-aarch64": 1}
        assert markdown(published) == markdown(spot_checked())
    for changed in (native(installed="2"), native(matrix=MATRIX | {"probes": {"test_a.py": "2"}})):
        evidence = keep_evidence(changed, published)
        assert (len(evidence.results.cells), evidence.dropped.total()) == (2, 1)
