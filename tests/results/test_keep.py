import pytest
from msgspec.structs import replace
from support.verdicts import cell, probe, results

from smokegrid.results.keep import keep_evidence
from smokegrid.results.merge import merge_results

MATRIX = {"name": "m", "digest": "d", "size": 1, "probes": {"test_a.py": "1"}}
HOSTS = {"cpu": {}, "gpu": {"gpus": [{"name": "H100", "capability": "9.0"}]}, "newer cpu": {}}
OWN = {"lib": "1.0", "base": "2.13"}


def on_cpu(verdict="pass", host="cpu", matrix=MATRIX, **fields):
    outcome = verdict if verdict in ("pass", "fail") else "skipped"
    probes = [probe("imports", outcome), probe("exact", "skipped", level="run")]
    level = "import" if verdict == "pass" else None
    fields = {"installed": OWN, "probes": probes, "level": level, **fields}
    return results(cell(verdict, host=host, **fields), matrix=matrix, hosts={host: HOSTS[host]})


def on_gpu(verdict="pass"):
    found = cell(
        verdict,
        host="gpu",
        installed=OWN | {"base": "2.11"},
        borrowed=["base"],
        probes=[probe("imports"), probe("exact", verdict, level="run")],
        level="run" if verdict == "pass" else "import",
    )
    return results(found, matrix=MATRIX, hosts={"gpu": HOSTS["gpu"]})


def merged(verdict="pass", **fields):
    return merge_results({"cpu": on_cpu(**fields), "gpu": on_gpu(verdict)})


@pytest.mark.parametrize("verdict", ["pass", "fail"])
@pytest.mark.parametrize("written_by", [merged, on_gpu])
def test_the_cell_is_as_a_merge_would_make_it_run_after_run(written_by, verdict):
    (wanted,) = merged(verdict).cells
    published = written_by(verdict)
    for _ in range(3):
        evidence = keep_evidence(on_cpu(), published)
        published = evidence.results
        (found,) = published.cells
        assert (evidence.kept, evidence.dropped) == ({"gpu": 1}, {})
        assert list(published.hosts) == ["cpu", "gpu"]
        assert [run.kept for run in found.runs] == [False, True]
        assert ["kept from an earlier run" in note.message for note in found.notes] == [True]
        assert [replace(run, kept=False) for run in found.runs] == wanted.runs
        for field in ("verdict", "reason", "level", "probes", "installed"):
            assert getattr(found, field) == getattr(wanted, field)


@pytest.mark.parametrize("verdict", ["fail", "undecided"])
def test_a_kept_pass_hides_nothing_that_went_wrong_here(verdict):
    published = keep_evidence(on_cpu(verdict), merged()).results
    (found,) = published.cells
    assert (found.verdict, found.reason, found.level) == (verdict, f"it is {verdict}", None)
    (mended,) = keep_evidence(on_cpu(), published).results.cells
    assert (mended.verdict, mended.reason, mended.level) == ("pass", "", "run")


@pytest.mark.parametrize(
    ("today", "reason"),
    [
        (on_cpu(installed=OWN | {"base": "2.14"}), "the packages changed (base 2.13 -> 2.14)"),
        (on_cpu(builds={"lib": "new"}), "the packages changed (another build of lib)"),
        (on_cpu(matrix=MATRIX | {"probes": {"test_a.py": "2"}}), "the probes changed (test_a.py)"),
        (on_cpu("conflict", installed={}), "nothing was installed here (conflict)"),
        (on_cpu("undecided", installed={}), "nothing was installed here (undecided)"),
        (on_cpu(pins="2.0"), "this run has no such cell"),
    ],
)
def test_evidence_that_may_no_longer_hold_is_dropped(today, reason):
    evidence = keep_evidence(today, merged(builds={"lib": "old"}))
    assert (evidence.results, evidence.kept) == (today, {})
    assert evidence.dropped == {("gpu", reason): 1}


def test_other_cells_may_come_and_go():
    grown = on_cpu(matrix=MATRIX | {"digest": "with another release"})
    assert keep_evidence(grown, merged()).kept == {"gpu": 1}


@pytest.mark.parametrize(("digest", "kept"), [("d", {"gpu": 1}), ("other", {})])
def test_results_without_probe_hashes_go_by_the_matrix_s_digest(digest, kept):
    earlier = merged(matrix={"name": "m", "digest": digest, "size": 1})
    assert keep_evidence(on_cpu(), earlier).kept == kept


def test_a_host_that_tested_no_more_is_replaced():
    today = on_cpu(host="newer cpu")
    evidence = keep_evidence(today, on_cpu("fail"))
    assert (evidence.results, evidence.kept, evidence.dropped) == (today, {}, {})
