import json

import pytest
from support.verdicts import call, cell, probe, results, save

import smokegrid

MIXED = [cell("pass", "1.0"), cell("pass", "1.5"), cell("fail", "2.0")]


@pytest.fixture
def gate(lab, capsys):
    def run(cells, *flags, baseline=None, **fields):
        old = ["--baseline", save(lab.root / "old", *baseline)] if baseline is not None else []
        status, out, err = call(
            capsys, "gate", save(lab.root / "new", *cells, **fields), *old, *flags
        )
        return status, out + err

    return run


@pytest.mark.parametrize(
    ("verdict", "status"),
    [
        ("pass", 0),
        *((verdict, 1) for verdict in ("fail", "crash", "timeout", "conflict", "no-wheel")),
        ("undecided", 3),
        ("untested", 3),
    ],
)
def test_every_supported_cell_must_pass(gate, verdict, status):
    cells = [cell("pass", "1.0"), cell(verdict, "1.5"), cell("crash", "2.0")]
    assert gate(cells, "--supported", "lib>=1", "Lib<2")[0] == status


@pytest.mark.parametrize("level", ["compile", "run"])
def test_a_flag_that_looks_like_a_demand_is_not_ignored(gate, level):
    status, said = gate([cell()], "--level", level)
    assert (status, "--require-level" in said) == (2, True)


def test_no_outweighs_not_known(gate):
    assert gate([cell("undecided", "1.0"), cell("fail", "2.0")])[0] == 1


def test_flaky_is_no_pass(gate):
    status, said = gate([cell(flaky=True)])
    assert (status, "flaky" in said) == (1, True)


def test_the_flag_replaces_the_matrix_s_set(gate):
    matrix = {"supported": [["lib==1.0"], ["lib==1.5"]]}
    assert gate(MIXED, matrix=matrix) == (0, "Gate passed: 2 of 2 required cells passed.\n")
    assert gate(MIXED, "--supported", "lib==2.0", matrix=matrix)[0] == 1


def test_with_no_supported_set_every_cell_counts(gate):
    assert [gate(MIXED)[0], gate(MIXED[:2])[0], gate([])[0]] == [1, 0, 1]
    assert "--supported" in gate(MIXED)[1]


def test_each_selector_must_find_a_cell(gate):
    status, said = gate(MIXED, matrix={"supported": [["lib==1.0"], ["lib==1.1"]]})
    assert (status, "lib has 1.0, 1.5, 2.0" in said) == (1, True)


@pytest.mark.parametrize("condition", ["libb==1.0", "libb==absent"])
def test_a_misspelt_name_is_bad_input(gate, condition):
    status, said = gate(MIXED[:2], "--supported", condition)
    assert (status, "did you mean 'lib'?" in said) == (2, True)


@pytest.mark.parametrize(("verdict", "status"), [("conflict", 1), ("undecided", 3)])
def test_a_cell_with_nothing_installed_does_not_slip_out(gate, verdict, status):
    cells = [cell(installed={"lib": "1.0", "base": "2"}), cell(verdict, "2.0")]
    assert gate(cells, "--supported", "base==2")[0] == status


def test_a_merged_failure_counts_under_either_host_s_versions(gate):
    runs = [
        {"host": "a", "verdict": "pass"},
        {"host": "b", "verdict": "fail", "differs": {"base": "1"}},
    ]
    cells = [
        cell("fail", installed={"base": "2"}, runs=runs),
        cell("pass", "2.0", installed={"base": "1"}),
    ]
    assert gate(cells, "--supported", "base==1")[0] == 1


@pytest.mark.parametrize(
    ("fields", "supported", "status"),
    [
        ({"only": ["lib<2"]}, ["lib==1.0"], 0),
        ({"only": ["lib<2"]}, ["lib>=1,<1.9"], 0),
        ({"only": ["lib==1.0", "lib==1.5"]}, ["lib==1.5"], 0),
        ({"only": ["lib<2"]}, ["lib>=1"], 3),
        ({"only": ["lib<2"]}, ["lib==2.0"], 3),
        ({"only": ["lib<2"]}, [], 3),
        ({"only": ["lib<2", "python==3.12"]}, ["lib==1.0"], 3),
        ({"covers": [["lib<2"]]}, ["lib<2"], 0),
        ({}, ["lib==1.0"], 3),
        ({"only": ["lib<2"], "shards": {"total": 2, "present": [1]}}, ["lib==1.0"], 3),
    ],
)
def test_a_partial_run_passes_only_for_what_it_covers(gate, fields, supported, status):
    flags = ["--supported", *supported] if supported else []
    assert gate(MIXED[:2], *flags, matrix={"size": 6}, **fields)[0] == status


def test_a_missing_shard_stops_even_a_baseline_gate(gate):
    status, said = gate([cell()], baseline=[cell()], shards={"total": 3, "present": [1, 3]})
    assert (status, "missing shard 2/3" in said) == (3, True)
    assert said.endswith("1 of 1 required cell passed; 1 other problem.\n")


@pytest.mark.parametrize(
    ("before", "now", "status", "heading"),
    [
        (cell(), cell("fail"), 1, "regressed"),
        (cell(), cell("conflict"), 1, "regressed"),
        (cell(), cell(flaky=True), 1, "regressed"),
        (cell(), cell("undecided"), 3, "not known now"),
        (cell(), cell("untested"), 3, "not known now"),
        (cell(), None, 3, "gone"),
        (cell("fail"), None, 0, "gone"),
        (cell("fail"), cell(), 0, "fixed"),
        (cell("fail"), cell("fail", reason="another"), 0, "new reason"),
        (cell("undecided"), cell("fail"), 0, "known now"),
        (None, cell("fail"), 0, "new"),
    ],
)
def test_changes_since_the_baseline(gate, before, now, status, heading):
    steady = [cell("pass", "7"), cell("fail", "8")]
    got, said = gate([*filter(None, [now]), *steady], baseline=[*steady, *filter(None, [before])])
    assert got == status
    assert [line for line in said.splitlines() if "Since" in line] == [
        f"Since the baseline, {heading} (1 cell):"
    ]


def test_a_regression_shows_what_moved_however_the_pins_are_spelt(gate):
    old = cell("pass", {"My_Lib": "1.0", "b": None}, installed={"dep": "1", "same": "1"})
    new = cell("fail", {"b": None, "my-lib": "1.0.0"}, installed={"dep": "2", "same": "1"})
    status, said = gate([{**new, "platform": "linux-x86_64"}], baseline=[old])
    assert (status, "(moved: dep 1 -> 2)" in said) == (1, True)


def test_a_baseline_with_no_pass_does_not_wave_everything_through(gate):
    assert gate(MIXED, baseline=[cell("fail", "2.0")])[0] == 1


EXPECTED = {"expected": [{"when": ["lib==2.0"], "reason": "known bug"}]}


@pytest.mark.parametrize(
    ("second", "status", "words"),
    [
        (cell("fail", "2.0", reason="the known bug"), 0, "1 of 1"),
        (cell("fail", "2.0"), 1, "fails for another reason"),
        (
            cell("fail", "2.0", probes=[probe("p", "fail", error="known bug", decides=False)]),
            1,
            "fails for another reason",
        ),
        (cell("pass", "2.0"), 0, "but passes"),
        (cell("pass", "3.0"), 0, "matches no cell"),
    ],
)
def test_expected_failures(gate, second, status, words):
    got, said = gate([cell(), second], matrix=EXPECTED)
    assert (got, words in said) == (status, True)


def test_expecting_a_failure_excuses_neither_support_nor_a_regression(gate):
    cells = [cell(), cell("fail", "2.0", reason="known bug")]
    assert gate(cells, "--supported", "lib", matrix=EXPECTED)[0] == 1
    assert gate(cells, baseline=[cell("pass", "2.0")], matrix=EXPECTED)[0] == 1
    assert gate(cells[1:], matrix=EXPECTED)[0] == 1


@pytest.mark.parametrize(
    ("probes", "status"),
    [
        ([probe("test_merge")], 0),
        ([probe("test_merge", "fail", decides=False)], 1),
        ([probe("test_merge", "skipped")], 3),
        ([probe("test_merge[a]"), probe("test_merge[b]", "skipped")], 3),
        ([probe("merge"), probe("merge_on_gpu", "skipped")], 0),
        ([probe("other")], 3),
        ([], 3),
    ],
)
def test_a_required_probe(gate, probes, status):
    assert gate([cell(probes=probes)], "--require-probe", "merge")[0] == status
    assert gate([cell(probes=probes)], matrix={"require_probes": ["merge"]})[0] == status


def test_an_unsupported_cell_need_only_do_as_well_as_in_the_baseline(gate):
    good, bad = ([probe("merge", outcome, decides=False)] for outcome in ("pass", "fail"))
    flags = ["--supported", "lib==2.0", "--require-probe", "merge"]
    supported = cell("pass", "2.0", probes=good)
    now = [cell(probes=bad), supported]
    assert gate(now, *flags, baseline=now)[0] == 0
    assert gate(now, *flags, baseline=[cell(probes=good), supported])[0] == 1
    # Having missed one demand in the baseline excuses it from no other.
    supported |= {"level": "run"}
    assert gate(now, *flags, "--require-level", "run", baseline=[cell(probes=good)])[0] == 1


@pytest.mark.parametrize(
    ("demand", "status"),
    [("--require-probe=mrege", 3), ("--require-level=run", 3), ("--require-probe=merge", 1)],
)
def test_a_baseline_cannot_excuse_every_cell_from_a_demand(gate, demand, status):
    cells = [cell(probes=[probe("merge", "fail", decides=False)])]
    assert gate(cells, demand, baseline=cells)[0] == status


@pytest.mark.parametrize(
    ("fields", "demand", "status"),
    [
        ({}, "import", 0),
        ({}, "compile", 3),
        ({"level": "run"}, "compile", 0),
        ({"level": "compile", "probes": [probe("p", "skipped", level="run")]}, "run", 3),
        (
            {"level": "compile", "probes": [probe("p", "fail", level="run", decides=False)]},
            "run",
            1,
        ),
    ],
)
def test_a_required_level(gate, fields, demand, status):
    assert gate([cell(**fields)], "--require-level", demand)[0] == status


@pytest.mark.parametrize(("accepted", "status"), [(None, 1), ("no Arm release", 0)])
def test_an_audit_s_unaccepted_findings_block(gate, accepted, status):
    finding = {
        "kind": "skew",
        "extra": None,
        "package": "lib",
        "message": "m",
        "accepted": accepted,
    }
    cells = [cell(extra=None, platform="linux-x86_64")]
    assert gate(cells, findings=[finding], kind="audit")[0] == status


def test_an_audit_s_cells_are_matched_by_place(gate):
    place = {"extra": "gpu", "platform": "linux-aarch64"}
    assert gate([cell("pass", "2.0", **place)], baseline=[cell(**place)])[0] == 0
    status, said = gate([cell("fail", "2.0", **place)], baseline=[cell(**place)])
    assert (status, "lib 1.0 -> 2.0" in said) == (1, True)


def test_a_package_cannot_give_the_older_form_of_workflow_command(gate):
    said = gate([cell("fail", reason="see ###[stop-commands]x")])[1]
    assert ("stop-commands" in said, "##[" in said) == (True, False)


def test_github_gets_a_summary_and_annotations_in_which_text_stays_text(gate, lab, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(lab.write("summary.md", "earlier\n")))
    status, said = gate(
        [cell("fail", reason="<script>\x1b[31m\n::notice::fine")], "--supported", "lib"
    )
    commands = [line.strip() for line in said.splitlines() if line.strip().startswith("::")]
    assert status == 1
    assert [line.split()[0] for line in commands] == ["::error", "::error"]
    assert "lib==1.0" in commands[1]
    summary = (lab.root / "summary.md").read_text()
    assert summary.startswith("earlier\n## Gate failed")
    assert "<script>" not in summary
    assert "\x1b" not in said + summary


@pytest.mark.parametrize(
    ("left_out", "supported", "status"),
    [
        ({"lib": "2.0"}, [], 3),
        ({"lib": "2.0"}, ["lib>=1"], 3),
        ({"lib": "2.0"}, ["python==3.12"], 3),
        ({"lib": "2.0"}, ["lib<2"], 0),
        ({"lib": None}, ["lib"], 0),
        ({"python": "3.11"}, ["lib<2"], 3),
        ({"python": "3.11"}, ["lib<2", "python>=3.12"], 0),
        ({}, ["lib<2"], 3),
    ],
)
def test_versions_that_flags_left_out_stop_the_sets_that_have_them(
    gate, left_out, supported, status
):
    flags = ["--supported", *supported] if supported else []
    got, said = gate(MIXED[:2], *flags, matrix={"size": 2, "left_out": [left_out]})
    assert (got, "flags left out" in said) == (status, status == 3)


def test_results_are_not_their_own_baseline(lab, capsys):
    folder = save(lab.root / "report", *MIXED, created="2026-01-01T00:00:00Z")
    (lab.root / "link").symlink_to(folder)
    for baseline in (folder, folder / "results.json", lab.root / "link"):
        status, _, err = call(capsys, "gate", folder, "--baseline", baseline)
        assert (status, "the results themselves" in err) == (2, True)
    loaded = smokegrid.load(folder)
    for both in (folder, loaded):
        with pytest.raises(smokegrid.BadInputError, match="the results themselves"):
            smokegrid.gate(both, baseline=both)
    copied = smokegrid.gate(folder, baseline=loaded)
    assert [warning.kind for warning in copied.warnings] == ["same-baseline"]


def test_a_skipped_deciding_probe_is_named(gate):
    probes = [
        probe("imports"),
        probe("compiles", "skipped", error="needs nvcc"),
        probe("aside", "skipped", decides=False),
    ]
    status, said = gate([cell(probes=probes)])
    assert status == 0
    assert "deciding probe compiles was skipped: needs nvcc" in said
    assert "aside" not in said


@pytest.mark.parametrize(
    ("before", "now", "status"),
    [
        (None, cell("fail"), 1),
        (None, cell("crash"), 1),
        (None, cell("timeout"), 1),
        (None, cell(flaky=True), 1),
        (cell(), cell("fail"), 1),
        (cell("conflict"), cell("fail"), 1),
        (cell("undecided"), cell("fail"), 1),
        (None, cell(), 0),
        (None, cell("conflict"), 0),
        (None, cell("no-wheel"), 0),
        (cell(), cell("conflict"), 0),
        (cell(), None, 0),
        (cell("fail"), cell("fail"), 0),
        (cell("fail"), cell("crash"), 0),
        (cell("untested"), cell("untested"), 0),
        (None, cell("undecided"), 3),
        (cell("undecided"), cell("undecided"), 3),
        (cell(), cell("untested"), 3),
    ],
)
def test_only_new_fails_for_a_break_that_the_baseline_lacks(gate, before, now, status):
    steady = [cell("pass", "7"), cell("fail", "8")]
    cells, baseline = [*steady, *filter(None, [now])], [*steady, *filter(None, [before])]
    got = gate(cells, "--only-new", baseline=baseline, matrix={"supported": [["lib"]]})
    assert got[0] == status


def test_only_new_passes_nothing_untested(gate):
    baseline = [cell(), cell("pass", "2.0")]
    assert gate([cell()], "--only-new")[0] == 2
    assert gate([], "--only-new", baseline=baseline)[0] == 3
    assert gate([cell("conflict", "3.0")], "--only-new", baseline=baseline)[0] == 3
    assert gate([cell()], "--only-new", baseline=baseline, matrix={"size": 2})[0] == 3


def test_only_new_excuses_an_old_finding_and_no_other():
    def audit(*packages):
        finding = {"kind": "skew", "extra": None, "message": "m"}
        findings = [finding | {"package": package} for package in packages]
        return results(cell(extra=None), kind="audit", findings=findings)

    assert smokegrid.gate(audit("a"), baseline=audit("a")).status == 1
    assert smokegrid.gate(audit("a"), baseline=audit("a"), only_new=True).status == 0
    decision = smokegrid.gate(audit("a", "b"), baseline=audit("a"), only_new=True)
    assert (decision.status, [problem.subject for problem in decision.problems]) == (1, ["b"])


def test_a_finding_is_not_new_because_its_line_moved():
    def audit(version, line):
        message = f'lib is {version} on Arm: "lib==1" (pyproject.toml:{line}) holds only on x86'
        finding = {"kind": "version-skew", "extra": None, "package": "lib", "message": message}
        return results(cell(extra=None), kind="audit", findings=[finding])

    assert smokegrid.gate(audit(2, 12), baseline=audit(2, 11), only_new=True).status == 0
    assert smokegrid.gate(audit(3, 11), baseline=audit(2, 11), only_new=True).status == 1


def test_only_new_does_not_call_a_changed_failure_the_same(gate):
    for now, has_changed in (("fail", False), ("crash", True)):
        said = gate([cell(now)], "--only-new", baseline=[cell("fail")])[1]
        assert ("for another reason" in said) == has_changed


def test_only_new_holds_cells_to_the_demands_that_they_met(gate):
    flags = ("--only-new", "--require-level=compile")
    high, low = cell(level="compile"), cell("pass", "2.0", level="import")
    assert gate([high, low], *flags, baseline=[high, low])[0] == 0
    assert gate([high, low], *flags, baseline=[high])[0] == 3
    assert gate([high, low], *flags, baseline=[high, low | {"level": "run"}])[0] == 3
    assert gate([low], *flags, baseline=[low])[0] == 3  # no cell would be held to it

    flags = ("--only-new", "--require-probe=merge")
    good, bad = (cell(probes=[probe("merge", end, decides=False)]) for end in ("pass", "fail"))
    assert gate([bad], *flags, baseline=[good])[0] == 1
    for before in (bad, cell("crash")):
        status, said = gate([bad], *flags, baseline=[before])
        assert (status, "required probe merge: fail" in said) == (0, True)


@pytest.mark.parametrize(
    ("verdicts", "status"),
    [
        (["pass", "conflict"], 0),
        (["pass", "conflict", "no-wheel"], 1),
        (["pass", "conflict", "fail"], 1),
        (["conflict", "undecided"], 3),
        (["conflict", "conflict"], 1),
    ],
)
def test_skip_conflicts(gate, verdicts, status):
    cells = [cell(verdict, f"{number}.0") for number, verdict in enumerate(verdicts)]
    got, said = gate(cells, "--skip-conflicts", "--supported", "lib")
    assert (got, "metadata rules it out" in said) == (status, True)
    assert smokegrid.gate(results(*cells), skip_conflicts=True).status == status


def test_skip_conflicts_excuses_no_regression(gate):
    cells = [cell(), cell("conflict", "2.0")]
    assert gate(cells, "--skip-conflicts", "--supported=lib", baseline=MIXED[::2])[0] == 0
    status, said = gate(cells, "--skip-conflicts", "--supported=lib", baseline=[cell("pass", "2")])
    assert (status, "skipped" in said) == (1, False)


@pytest.mark.parametrize(
    ("supported", "ends"),
    [
        ("lib>=2.0", "below 2.9.2 or above 2.9.4"),
        ("lib>=2.9.2", "above 2.9.4"),
        ("lib>=2.9.2,<3", "above 2.9.4"),
        ("lib==2.9.*", "below 2.9.2 or above 2.9.4"),
        ("lib<=2.9.4", "below 2.9.2"),
        ("lib>=2.9.2,<=2.9.4", None),
        ("lib>2.9.1,<2.9.5", None),
        ("lib==2.9.4", None),
        ("lib", None),
        ("python==3.12", None),
        ("python>=3.10,<3.13", "below 3.12"),
    ],
)
def test_a_range_that_reaches_past_the_tested_versions_is_pointed_out(supported, ends):
    tested = results(cell("pass", "2.9.2"), cell("pass", "2.9.4+cpu"))
    decision = smokegrid.gate(tested, supported=supported)
    said = [warning.message.partition(", but ")[2] for warning in decision.warnings]
    assert (decision.status, said) == (0, [f"no version {ends} was tested"] if ends else [])


def test_json_is_all_that_stdout_holds(lab, capsys, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    folder = save(lab.root / "new", cell(), cell("fail", "2.0", reason="##[error]"))
    status, out, err = call(capsys, "gate", folder, "--json", "--supported", "lib>=1")
    answer = json.loads(out)
    assert list(answer) == ["status", "problems", "warnings"]
    assert answer["status"] == status == 1
    (problem,) = answer["problems"]
    assert (problem["kind"], problem["severity"]) == ("verdict", "blocks")
    assert (problem["cell"]["pins"], problem["cell"]["reason"]) == ({"lib": "2.0"}, "##[error]")
    assert [warning["kind"] for warning in answer["warnings"]] == ["untested-range"]
    assert "::error" in err

    status, out, _ = call(capsys, "gate", folder, "--json", "--supported", "libb")
    assert json.loads(out)["status"] == status == 2


def test_a_finding_to_review_only_warns():
    finding = {"kind": "k", "extra": None, "package": "lib", "message": "m", "severity": "review"}
    decision = smokegrid.gate(results(cell(extra=None), kind="audit", findings=[finding]))
    assert (decision.status, [warning.kind for warning in decision.warnings]) == (0, ["finding"])
