"""What every format must show, and what each makes of a verdict."""

import json
import random
from xml.etree import ElementTree

import pytest
from msgspec.structs import replace
from support.reporting import Rendered, cell, results, stack

from smokegrid.model.results import VERDICTS, Finding, MatrixInfo, Note, ProbeResult, Shards
from smokegrid.reports.badge import AMBER, GREEN, GREY, RED, badge, status
from smokegrid.reports.junit import junit
from smokegrid.reports.markdown import markdown
from smokegrid.reports.page import page
from smokegrid.reports.publish import publish
from smokegrid.reports.terminal import summary
from smokegrid.results.join import join_cells
from smokegrid.results.store import load_results


def readable_markdown(made):
    return Rendered(markdown(made)).text


def full_markdown(made):
    return Rendered(markdown(made, full=True)).text


def probed(*probes, **fields):
    return results(cell(pins={"a": "1"}, probes=[ProbeResult("basic", "pass"), *probes], **fields))


def audit():
    pins = {f"locked-{number}": "1.0" for number in range(400)}
    cells = [
        cell(pins=pins, extra=extra, platform=platform, replayed="aarch" in platform)
        for extra in (None, "gpu")
        for platform in ("linux-x86_64", "linux-aarch64")
    ]
    cells[3].verdict, cells[3].cause, cells[3].reason = (
        "fail",
        "Gone",
        "Gone (in a); the marker is x86",
    )
    findings = [
        Finding("skew", "gpu", "core", "differs"),
        Finding("wheel", None, "z", "none", "ok"),
    ]
    return results(*cells, findings=findings)


def merged():
    cpu = cell(host="cpu host", installed={"torch": "2.13.0"}, level="compile")
    gpu = cell(host="gpu host", installed={"torch": "2.11.0"}, level="run", borrowed=["torch"])
    return results(join_cells([cpu, gpu]))


SHOWN = {
    "level": (probed(level="compile"), ["compile"]),
    "skipped": (
        probed(ProbeResult("on_gpu", "skipped", "needs a GPU", level="run")),
        ["on_gpu", "needs a GPU", "not tested"],
    ),
    "unknown": (probed(ProbeResult("sm12", "skipped", "odd", unknown=True)), ["not known", "sm12"]),
    "advisory": (
        probed(ProbeResult("merge", "fail", "1024 != 2048", decides=False, method="from binary")),
        ["caveat", "merge", "1024 != 2048", "from binary"],
    ),
    "forced": (probed(notes=[Note("forced", "overrode dsl")]), ["forced", "overrode dsl"]),
    "note": (probed(notes=[Note("yanked", "a 1 was yanked")]), ["a 1 was yanked"]),
    "flaky": (probed(verdict="fail", flaky=True), ["flaky"]),
    "borrowed": (probed(borrowed=["torch"], installed={"torch": "2.9"}), ["borrowed torch 2.9"]),
    "merged": (merged(), ["gpu host", "torch 2.11.0", "in place of 2.13.0"]),
    "partial": (
        results(cell(), only=["a==1"], matrix=MatrixInfo(size=4)),
        ["Partial run: 1 of the matrix", "--only a==1"],
    ),
    "shards": (results(cell(), shards=Shards(3, [1, 3])), ["shard 2/3 is missing"]),
    "undecided": (results(cell("undecided", reason="index: 503")), ["Not known", "index: 503"]),
    "audit": (
        audit(),
        ["linux-aarch64", "replayed", "the marker is x86", "differs", "accepted: ok"],
    ),
}


@pytest.mark.parametrize("render", [readable_markdown, full_markdown, summary, page, junit])
@pytest.mark.parametrize("case", SHOWN)
def test_every_format_shows(case, render):
    made, phrases = SHOWN[case]
    text = render(made)
    assert [phrase for phrase in phrases if phrase not in text] == []


@pytest.mark.parametrize("render", [full_markdown, page, junit])
def test_what_a_probe_recorded_is_shown(render):
    assert "bytes: 2048" in render(probed(ProbeResult("size", "pass", recorded={"bytes": "2048"})))


@pytest.mark.parametrize(
    ("level", "mark"),
    [("import", "✅ pass with caveat 1 (import)"), ("run", "🟡 pass with caveat 1 (import)")],
)
def test_only_an_advisory_failure_above_import_is_a_warning(level, mark):
    made = probed(ProbeResult("extra", "fail", level=level, decides=False), level="import")
    assert Rendered(markdown(made)).tables["Grid"][1][-1] == mark


def test_an_audit_is_extras_by_platforms_and_not_its_pins():
    text = markdown(audit())
    assert Rendered(text).tables["Grid"] == [
        ["extra", "linux-aarch64", "linux-x86_64"],
        ["(no extra)", "✅ pass (replayed)", "✅ pass"],
        ["gpu", "❌ fail A (replayed)", "✅ pass"],
    ]
    assert "**A. extra gpu on linux-aarch64**" in text
    assert "    - Error: `Gone (in a); the marker is x86`\n" in text
    assert "locked-" not in text + summary(audit()) + junit(audit())


def test_the_summary_keeps_warnings_to_a_few_lines_and_the_gravest_first():
    notes = [Note("overlap", f"{number} " + "long " * 99) for number in range(9)]
    wrong = ProbeResult("sums", "fail", "NaN", level="run", decides=False)
    moved = ProbeResult("moved", "fail", "gone", decides=False)
    blocks = summary(probed(moved, wrong, notes=notes)).split("\n\n")
    [lines] = [block.splitlines() for block in blocks if block.startswith("Caveats")]
    assert lines[1:3] == [
        '  - Caveat 1. This cell: fails the check "sums". Error: NaN',
        '  - Caveat 2. This cell: fails the check "moved": gone',
    ]
    assert (len(lines), max(map(len, lines)) < 190) == (7, True)
    assert "6 more" in lines[-1]


def test_a_requirement_is_not_claimed_for_a_host_that_borrowed_it():
    made = replace(merged(), matrix=MatrixInfo(requires=["Torch==2.13.0", "six"]))
    assert "; it borrowed torch" in full_markdown(made)
    assert "With Python 3.12, Torch==2.13.0 (unless a host used its own), six." in markdown(made)


def test_a_merged_row_names_the_chief_borrowed_package():
    cpu = cell(host="cpu", installed={"torch": "2", "six": "1"})
    gpu = cell(host="gpu", installed={"torch": "2", "six": "0"}, borrowed=["six", "torch"])
    made = results(join_cells([cpu, gpu]), matrix=MatrixInfo(requires=["torch==2"]))
    seen = Rendered(markdown(made, full=True))
    assert seen.tables["What works"][1][-1] == "one host borrowed torch"
    assert "there, with differences among the dependencies; it borrowed torch" in seen.text


def test_a_probe_that_only_read_a_file_reaches_no_level():
    made = results(cell(pins={"a": "1"}, probes=[ProbeResult("a.b", "pass", method="read")]))
    seen = Rendered(markdown(made, full=True))
    assert seen.tables["What works"] == [["a"], ["1"]]
    assert seen.tables["Grid"][1][-1] == "📖 pass (read, not run)"
    assert "these pins were only read; nothing was imported or run." in seen.text


@pytest.mark.parametrize("render", [markdown, page, junit, badge])
def test_a_rerun_gives_the_same_bytes(render):
    def run(seed):
        chance = random.Random(seed)
        cells = [
            replace(
                c,
                seconds=chance.random(),
                reused=chance.random() < 0.5,
                pins=dict(chance.sample(list(c.pins.items()), 3)),
                probes=[ProbeResult("a", "crash", f"at 0x7f000000000{seed}", "Boom", seconds=seed)],
            )
            for c in chance.sample(stack().cells, 216)
        ]
        return replace(stack(), cells=cells, created=f"203{seed}-01-01", smokegrid=str(seed))

    assert render(run(1)) == render(run(2))


@pytest.mark.parametrize("render", [readable_markdown, summary, page, junit])
@pytest.mark.parametrize("audited", [False, True])
def test_the_formats_own_fields_are_enough(tmp_path, render, audited):
    cells = [
        {
            "pins": {"a": f"1.{i}", "b": None},
            "python": "3.12",
            "verdict": verdict,
            "reason": f"why {verdict}",
            "probes": [{"name": "a", "outcome": "pass" if i == 0 else "fail", "error": "Boom"}],
            **({"extra": f"x{i}" if i else None, "platform": "linux-aarch64"} if audited else {}),
        }
        for i, verdict in enumerate(VERDICTS)
    ]
    finding = {"kind": "skew", "extra": None, "package": "a", "message": "it differs"}
    data = {"format": 1, "cells": cells, **({"findings": [finding]} if audited else {})}
    (tmp_path / "results.json").write_text(json.dumps(data))
    text = render(load_results(tmp_path))
    assert [verdict for verdict in VERDICTS[1:] if f"why {verdict}" not in text] == []
    assert ("it differs" in text) == audited


def test_the_summary_counts_reused_cells():
    made = results(cell(pins={"a": "1"}, reused=True), cell(pins={"a": "2"}))
    assert summary(made).endswith("Reused from the cache: 1 of 2 cells.")


@pytest.mark.parametrize(
    ("verdict", "tag"),
    [
        *((verdict, "failure") for verdict in ("fail", "crash", "timeout")),
        *((verdict, "skipped") for verdict in ("conflict", "no-wheel", "untested")),
        ("undecided", "error"),
    ],
)
def test_junit_verdicts(verdict, tag):
    root = ElementTree.fromstring(junit(results(cell(verdict, pins={"a": "1"}))))
    (case,) = root.iter("testcase")
    assert case.get("name") == "a==1 python==3.12"
    assert [(child.tag, child.get("type")) for child in case] == [(tag, verdict)]


def test_junit_gives_the_evidence_of_one_cause_once():
    failed = [ProbeResult(name, "fail", f"trace of {name}", name[0]) for name in ("a1", "a2", "b1")]
    (failure,) = ElementTree.fromstring(junit(probed(*failed, verdict="fail"))).iter("failure")
    assert failure.text == "a1, a2: trace of a1\n\nb1: trace of b1"


def test_junit_counts():
    def counts(made):
        suite = ElementTree.fromstring(junit(made))[0]
        return [int(suite.get(name)) for name in ("tests", "failures", "errors", "skipped")]

    assert counts(stack()) == [216, 30, 0, 166]
    assert counts(audit()) == [6, 2, 0, 1]
    assert counts(results(cell(), shards=Shards(2, [1]))) == [2, 0, 1, 0]


@pytest.mark.parametrize(
    ("verdicts", "fields", "expected"),
    [
        ("pass conflict", {}, ("1 pass", GREEN)),
        ("pass crash", {}, ("1 pass, 1 broken", AMBER)),
        ("fail", {}, ("1 broken", RED)),
        ("conflict", {}, ("1 cannot install", RED)),
        ("", {}, ("no cells", GREY)),
        ("undecided", {}, ("1 not known", GREY)),
        ("pass untested", {}, ("1 pass, 1 not known", GREY)),
        ("fail undecided", {}, ("1 broken, 1 not known", AMBER)),
        ("pass", {"shards": Shards(2, [1])}, ("1 pass, incomplete", GREY)),
        ("pass", {"findings": [Finding("skew", None, "a", "")]}, ("1 pass, 1 finding", AMBER)),
    ],
)
def test_badge(verdicts, fields, expected):
    cells = [cell(verdict, pins={"a": str(i)}) for i, verdict in enumerate(verdicts.split())]
    assert status(results(*cells, **fields)) == expected


def test_publish_writes_every_format(tmp_path):
    publish(stack(), tmp_path / "new")
    names = {path.name for path in (tmp_path / "new").iterdir()}
    assert names == {"results.json", "table.md", "index.html", "junit.xml", "badge.svg"}
    assert len(json.loads((tmp_path / "new/results.json").read_text())["cells"]) == 216
