import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.verdicts import call, cell, probe, results, save

from smokegrid.model.errors import BadInputError
from smokegrid.model.results import BROKEN, VERDICTS
from smokegrid.results.merge import merge_results
from smokegrid.results.store import dump_results

MATRIX = {"name": "m", "digest": "d", "size": 3, "axes": [["lib"]]}
CPU = {"host": "cpu", "installed": {"base": "2.13"}}
GPU = {"host": "gpu", "installed": {"base": "2.11"}, "borrowed": ["base"]}


def merge(*parts):
    return merge_results({f"run {n}": part for n, part in enumerate(parts)})


def shard(number, total=3, **changes):
    shards = {"total": total, "present": [number]}
    return results(cell("pass", str(number)), matrix=MATRIX | changes, shards=shards)


@st.composite
def runs(draw):
    host, cells = draw(st.sampled_from([CPU, GPU, CPU | {"host": "other"}])), []
    for version in sorted(draw(st.sets(st.sampled_from("12"), min_size=1))):
        verdict = draw(st.sampled_from(["pass", "pass", *VERDICTS]))
        ran = verdict in ("pass", *BROKEN)
        advisory = probe("b", draw(st.sampled_from(["pass", "fail", "skipped"])), decides=False)
        level = draw(st.sampled_from(["import", "run"]))
        fields = host | {"probes": [probe("a", verdict), advisory], "level": level}
        cells.append(cell(verdict, version, **(fields if ran else {"host": host["host"]})))
    return results(*cells, matrix=MATRIX)


@settings(max_examples=80)
@given(st.lists(runs(), min_size=2, max_size=4), st.data())
def test_order_and_repetition_change_nothing_and_no_failure_is_hidden(parts, data):
    merged = merge(*parts)
    shuffled = data.draw(st.permutations(parts))
    for again in (merge(*shuffled), merge(merged), merge(merged, merged), merge(merged, *parts)):
        assert dump_results(again) == dump_results(merged)
    stepwise = merge(merge(*shuffled[:2]), *shuffled[2:])
    for outcome in (merged, stepwise):
        by_key = {joined.key: joined for joined in outcome.cells}
        assert len(by_key) == len(outcome.cells)
        for one in (one for part in parts for one in part.cells):
            joined = by_key[one.key]
            assert one.verdict not in BROKEN or joined.verdict in BROKEN
            assert one.verdict not in ("conflict", "no-wheel") or joined.verdict != "pass"
            failed = {p.name for p in one.probes if p.failed}
            assert {p.name for p in joined.probes if p.failed} >= failed
            assert not [p for p in joined.probes if p.name in failed and not p.failed]
    assert [c.verdict for c in stepwise.cells] == [c.verdict for c in merged.cells]


def test_a_gpu_host_s_few_cells_join_the_full_run():
    skipped = [probe("imports"), probe("exact", "skipped", level="run")]
    full = results(
        *(cell("pass", v, level="import", probes=skipped, **CPU) for v in "123"), matrix=MATRIX
    )
    few = results(
        cell("fail", "1", probes=[probe("imports"), probe("exact", "fail", level="run")], **GPU),
        cell(
            "pass", "2", level="run", probes=[probe("imports"), probe("exact", level="run")], **GPU
        ),
        matrix=MATRIX | {"digest": "borrowing"},
        only=["lib<3"],
    )
    merged = merge(few, full)
    wrong, right, untouched = merged.cells
    assert (merged.matrix, merged.only, untouched) == (full.matrix, [], full.cells[2])
    assert (wrong.verdict, wrong.reason) == ("fail", "it is fail")
    assert (right.level, right.installed) == ("run", {"base": "2.13"})
    assert [(p.name, p.outcome, p.host) for p in right.probes] == [
        ("imports", "pass", "cpu"),
        ("exact", "pass", "gpu"),
    ]
    assert [(run.host, run.differs) for run in right.runs] == [
        ("cpu", {}),
        ("gpu", {"base": "2.11"}),
    ]
    assert right.notes[0].message == "pass at level run on gpu, with base 2.11 in place of 2.13"


@pytest.mark.parametrize(("digest", "warned"), [("d", False), ("x", True)])
def test_a_borrowing_host_s_other_matrix_is_pointed_out(lab, capsys, digest, warned):
    cpu = save(lab.root / "cpu", cell(**CPU), matrix=MATRIX)
    gpu = save(lab.root / "gpu", cell(**GPU), matrix=MATRIX | {"digest": digest})
    status, _, err = call(capsys, "merge", cpu, gpu, "--out", lab.root / "out")
    assert (status, "other cells, probes or settings" in err) == (0, warned)


def test_one_host_that_passes_and_fails_is_flaky():
    passed, failed = results(cell(level="import", **CPU)), results(cell("fail", **CPU))
    assert [(c.verdict, c.flaky) for c in merge(passed, failed).cells] == [("fail", True)]
    deeper = results(cell("fail", level="import", **CPU))
    assert not merge(passed, deeper).cells[0].flaky


def test_a_second_run_settles_an_undecided_cell():
    (joined,) = merge(results(cell("undecided", host="cpu")), results(cell(**CPU))).cells
    assert (joined.verdict, joined.reason, joined.runs) == ("pass", "", [])


@pytest.mark.parametrize(
    ("replay", "native", "kept"),
    [
        ("fail", "pass", ("pass", False)),
        ("pass", "fail", ("fail", False)),
        ("fail", "undecided", ("fail", True)),
        ("pass", "untested", ("pass", True)),
    ],
)
def test_a_native_run_replaces_a_replay(replay, native, kept):
    place = {"extra": "gpu", "platform": "linux-aarch64"}
    parts = [results(cell(replay, replayed=True, **place)), results(cell(native, **place))]
    for order in (parts, parts[::-1]):
        assert [(c.verdict, c.replayed) for c in merge(*order).cells] == [kept]


@pytest.mark.parametrize(
    ("probes", "verdict"),
    [([probe("a")], "pass"), ([probe("b")], "fail"), ([probe("a", "skipped"), probe("b")], "fail")],
)
def test_a_native_pass_must_have_run_the_probe_that_failed(probes, verdict):
    replay = results(cell("fail", extra=None, replayed=True, probes=[probe("a", "fail")]))
    assert merge(replay, results(cell(extra=None, probes=probes))).cells[0].verdict == verdict


def test_bare_results_with_other_axes_are_refused():
    with pytest.raises(BadInputError, match="axes differ"):
        merge(results(cell()), results(cell(pins={"other": "1"})))


def test_audits_of_different_locks_are_refused():
    with pytest.raises(BadInputError, match="different locks"):
        merge(*(results(cell("pass", v, extra=None, platform="linux-x86_64")) for v in "12"))


def test_a_finding_stays_unaccepted_if_one_host_says_so():
    finding = {"kind": "skew", "extra": None, "package": "lib", "message": "m"}
    parts = [results(findings=[finding | {"accepted": "fine"}]), results(findings=[finding])]
    assert [f.accepted for f in merge(*parts).findings] == [None]


@pytest.mark.parametrize(
    ("other", "words"),
    [
        (shard(2, digest="x"), "different matrices"),
        (shard(2, name="x"), "different matrices"),
        (shard(2, supported=[["lib<2"]]), "different matrices"),
        (shard(2, total=2), "different runs"),
    ],
)
def test_shards_of_another_run_are_refused(other, words):
    with pytest.raises(BadInputError, match=words):
        merge(shard(1), other)


def test_cells_of_a_borrowing_variant_do_not_make_a_partial_run_whole():
    own = results(*(cell("pass", v, **CPU) for v in "12"), matrix=MATRIX, only=["lib<3"])
    variant = results(cell("pass", "1", "3.11", **GPU), matrix=MATRIX | {"digest": "x"})
    merged = merge(own, variant)
    assert (len(merged.cells), merged.matrix.size, merged.covers) == (3, 4, [["lib<3"]])
    assert merge(merged, own, variant) == merged


def test_the_gate_passes_only_once_every_shard_is_there(lab, capsys):
    folders = [
        save(lab.root / v, cell("pass", v), matrix=MATRIX, shards={"total": 3, "present": [int(v)]})
        for v in "123"
    ]
    out = lab.root / "out"
    status, _, err = call(capsys, "merge", folders[0], folders[0], folders[2], "--out", out)
    assert (status, "missing shard 2/3" in err) == (3, True)
    assert call(capsys, "gate", out, "--supported", "lib==1")[0] == 3
    assert call(capsys, "merge", out, folders[1], "--out", out)[0] == 0
    assert call(capsys, "gate", out)[0] == 0
    assert (out / "table.md").exists()


@pytest.mark.parametrize(
    ("probes", "is_refused"),
    [
        ({"test_a.py": "1", "helper.py": "2"}, True),
        ({"test_a.py": "1", "helper.py": "1", "conftest.py": "1"}, True),
        ({"test_a.py": "1"}, False),
        ({}, False),
    ],
)
def test_a_borrowing_host_must_have_the_same_probe_files(probes, is_refused):
    own = results(cell(**CPU), matrix=MATRIX | {"probes": {"test_a.py": "1", "helper.py": "1"}})
    other = results(cell(**GPU), matrix=MATRIX | {"digest": "x", "probes": probes})
    if is_refused:
        with pytest.raises(BadInputError, match="tested different code"):
            merge(own, other)
    else:
        assert merge(own, other).matrix == own.matrix


def test_a_merged_cell_remembers_its_builds():
    def run(host, content):
        fields = {"installed": {"mine": "1"}, "builds": {"mine": content}}
        return results(cell(host=host, **fields), matrix=MATRIX)

    merged = merge(run("a", "old"), run("b", "old"))
    with pytest.raises(BadInputError, match="different builds of mine"):
        merge(merged, run("c", "new"))


def test_what_one_shard_left_out_stays_left_out():
    merged = merge(shard(1), shard(2, left_out=[{"lib": "4"}]), shard(3))
    assert merged.matrix.left_out == [{"lib": "4"}]


@pytest.mark.parametrize(
    ("second", "is_refused"),
    [
        ({"python": "3.12"}, True),
        ({"python": "3.12", "installed": {"mine": "2"}}, True),
        ({"python": "3.13", "installed": {"mine": "2"}}, True),
        ({"python": "3.13"}, False),  # a wheel with native code differs by Python
    ],
)
def test_a_local_project_is_one_piece_of_code(second, is_refused):
    matrix = MATRIX | {"requires": ["mine @ <local>"]}
    first = cell(installed={"mine": "1"}, builds={"mine": "old"})
    cells = [first, first | {"pins": {"lib": "2.0"}, "builds": {"mine": "new"}} | second]
    runs = [results(one, matrix=matrix) for one in cells]
    if is_refused:
        with pytest.raises(BadInputError, match="different builds of mine"):
            merge(*runs)
    else:
        assert len(merge(*runs).cells) == 2
    shards = [
        results(one, matrix=matrix, shards={"total": 2, "present": [number]})
        for number, one in enumerate(cells, 1)
    ]
    with pytest.raises(BadInputError, match="different builds of mine"):
        merge(*shards)
