"""JUnit XML: a test case for each cell, each finding, and a split run's missing shards."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from smokegrid.model.results import BROKEN, CellResult, Finding, ProbeResult, Results
from smokegrid.model.selectors import ABSENT
from smokegrid.model.text import one_line, printable
from smokegrid.reports.layout import NO_EXTRA, Layout
from smokegrid.reports.marks import mark, remarks
from smokegrid.results.causes import cause_of, probe_cause, steady
from smokegrid.results.summary import caveats, shards_caveat, title

_ELEMENTS = {**dict.fromkeys(BROKEN, "failure"), "undecided": "error"}  # the rest are skipped


def junit(results: Results) -> str:
    layout, name = Layout(results), title(results)
    root = Element("testsuites", name="smokegrid")
    suite = _add(root, "testsuite", name=name)
    for cell in layout.cells:
        _add_cell(suite, cell, layout)
    for finding in sorted(results.findings or [], key=repr):
        _add_finding(suite, finding, name)
    if missing := shards_caveat(results):
        case = _add(suite, "testcase", classname=name, name="every shard is here")
        _add(case, "error", type="incomplete", message=missing)
    if lines := caveats(results):
        _add(suite, "system-out", "\n".join(lines))
    counted = {"tests": "", "failures": "/failure", "errors": "/error", "skipped": "/skipped"}
    for attribute, path in counted.items():
        number = str(len(suite.findall(f"testcase{path}")))
        suite.set(attribute, number)
        if attribute != "skipped":  # junit-10.xsd allows it only on a suite
            root.set(attribute, number)
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _add_cell(suite: Element, cell: CellResult, layout: Layout) -> None:
    case = _add(suite, "testcase", classname=suite.get("name", ""), name=_name(cell, layout))
    if cell.verdict != "pass":
        reason = one_line(cell.reason, 1000) or cause_of(cell)
        verdict = "not tested" if cell.verdict == "untested" else cell.verdict
        _add(
            case,
            _ELEMENTS.get(cell.verdict, "skipped"),
            "\n\n".join(filter(None, [*_errors(cell), cell.detail])),
            type=cell.verdict,
            message=f"{verdict}: {reason}" if reason else verdict,
        )
    if cell.level or cell.probes or cell.notes or cell.borrowed:
        _add(case, "system-out", "\n".join(_log(cell, layout.results)))


def _errors(cell: CellResult) -> list[str]:
    """One broken import fails many probes in the same way, so each cause's evidence comes once."""
    alike: dict[str, list[ProbeResult]] = {}
    for probe in cell.probes:
        if probe.failed and probe.decides:
            alike.setdefault(probe.cause or probe.error, []).append(probe)
    return [f"{', '.join(p.name for p in ps)}: {steady(ps[0].error)}" for ps in alike.values()]


def _name(cell: CellResult, layout: Layout) -> str:
    """As ``--only`` takes it, and the same in a partial run, as CI tracks a test by its name."""
    facts: dict[str, str | None] = (
        {"extra": cell.extra or "none"} if layout.audit else dict(sorted(cell.pins.items()))
    )
    facts["python"] = cell.python
    if any(axis.name == "platform" for axis in layout.axes):
        facts["platform"] = cell.platform
    name = " ".join(f"{name}=={value or ABSENT}" for name, value in facts.items())
    return f"{name} (replayed)" if cell.replayed else name


def _log(cell: CellResult, results: Results) -> list[str]:
    lines = ["; ".join([mark(cell), *(remarks(cell, results) if cell.verdict == "pass" else [])])]
    lines += [f"note: {note.kind}: {note.message}" for note in cell.notes]
    for probe in cell.probes:
        outcome = "not tested" if probe.outcome == "skipped" else probe.outcome
        traits = filter(None, (probe.level, "" if probe.decides else "advisory", probe.method))
        said = [probe_cause(probe), *(f"{k}: {v}" for k, v in sorted(probe.recorded.items()))]
        lines.append(
            "; ".join(filter(None, [f"{probe.name} ({', '.join(traits)}): {outcome}", *said]))
        )
    return lines


def _add_finding(suite: Element, finding: Finding, suite_name: str) -> None:
    name = f"{finding.kind}: {finding.package}, extra {finding.extra or NO_EXTRA}"
    case = _add(suite, "testcase", classname=f"{suite_name}.findings", name=name)
    if finding.accepted is None:
        _add(case, "failure", finding.message, type=finding.kind, message=finding.message)
    else:
        _add(case, "skipped", finding.message, message=f"accepted: {finding.accepted}")


def _add(parent: Element, tag: str, text: str = "", /, **attributes: str) -> Element:
    """XML cannot hold most control characters, even as references, so they are spelt out."""
    element = SubElement(parent, tag, {k: one_line(v, 1100) for k, v in attributes.items()})
    element.text = printable(text) or None
    return element
