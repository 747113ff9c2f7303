"""Causes of results that hold them only as text."""

from pathlib import Path

import pytest
from support.verdicts import cell, probe, results

from smokegrid.model.cause import Blame, Cause, Declared
from smokegrid.model.wording import cause_line
from smokegrid.results.merge import merge_results
from smokegrid.results.store import cause_of, load_results, probe_cause_of

PUBLISHED = sorted((Path(__file__).parents[2] / "reports").glob("*/results.json"))
GONE = "ModuleNotFoundError: No module named 'lib.old'"


@pytest.mark.parametrize(
    ("stored", "cause"),
    [
        (cell(), None),
        (cell("fail", why={"kind": "crash"}), Cause("crash")),
        (
            cell("fail", reason=f"{GONE} (asked by app 1 at app/a.py:7; lib 2 lacks it); a hint"),
            Cause("missing-module", GONE, "ModuleNotFoundError"),
        ),
        (
            cell("fail", cause="ImportError: x", blame={"missing": "lib:x"}),
            Cause("missing-name", "ImportError: x", "ImportError", Blame(missing="lib:x")),
        ),
        (
            cell("fail", reason="", probes=[probe("p", "fail", error="Traceback\nKeyError: 1")]),
            Cause("exception", "KeyError: 1", "KeyError"),
        ),
        (
            cell("crash", reason="SIGABRT at interpreter exit (in lib 1 at lib/a.py:1)"),
            Cause("crash", "SIGABRT at interpreter exit", "SIGABRT"),
        ),
        (
            cell("fail", reason="yanked is fatal in this matrix: lib 1.0 is yanked"),
            Cause("fatal-note", "lib 1.0 is yanked", subject="yanked"),
        ),
        (
            cell("conflict", reason="app[gpu]==1 requires lib>=2 and base; lib>=2 requires c<1"),
            Cause(
                "conflict",
                "app[gpu]==1 requires lib>=2 and base; lib>=2 requires c<1",
                declared=(
                    Declared("app", "1", "lib", "lib>=2"),
                    Declared("app", "1", "base", "base"),
                    Declared("lib", None, "c", "c<1"),
                ),
            ),
        ),
        (
            cell("untested", reason="the borrowed base is 2.1, but lib==1 requires base>=3"),
            Cause("borrowed-conflict", "lib==1 requires base>=3", subject="base"),
        ),
        (cell("untested", reason="no deciding probe ran: no GPU"), Cause("no-probe", "no GPU")),
        (
            cell("untested", reason="no probed package is locked here"),
            Cause("not-applicable", "no probed package is locked here"),
        ),
        (
            cell("untested", reason="lib has no wheel (accepted)"),
            Cause("not-applicable", "lib has no wheel (accepted)"),
        ),
        (
            cell("undecided", reason="test_a could not tell: no nvcc"),
            Cause("probe-unknown", "no nvcc", subject="test_a"),
        ),
        (cell("undecided", reason="disk full"), Cause("harness", "disk full", external=True)),
    ],
)
def test_a_cause_is_read_from_stored_text(stored, cause):
    assert cause_of(results(stored).cells[0]) == cause


@pytest.mark.parametrize("file", PUBLISHED, ids=lambda file: file.parent.name)
def test_published_causes_give_their_own_text_back(file):
    for result in load_results(file).cells:
        if result.verdict != "pass":
            assert result.reason.startswith(cause_line(cause_of(result)))
        for outcome in result.probes:
            assert bool(probe_cause_of(outcome)) == (outcome.failed or outcome.unknown)


def test_a_merge_keeps_the_typed_cause_and_the_title():
    why = {"kind": "exception", "message": "it is fail"}
    old = results(cell("fail", probes=[probe("p", "fail")]))
    new = results(cell("fail", why=why, probes=[probe("p", "fail", why=why, title="Imports")]))
    for first, second in ((old, new), (new, old)):
        assert merge_results({"first": first, "second": second}).cells == new.cells
