"""JUnit XML: a test case for each cell, each finding, and a split run's missing shards."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from smokegrid.model.results import BROKEN, CellResult, Finding, ProbeResult, Results
from smokegrid.model.selectors import pin_conditions
from smokegrid.model.text import one_line, printable
from smokegrid.reports.layout import NO_EXTRA, Layout
from smokegrid.reports.marks import mark, remarks
from smokegrid.results.causes import deciding_failures, fault_line, probe_cause, steady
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
        message: str = "not tested" if cell.verdict == "untested" else cell.verdict
        if reason := one_line(cell.reason, 1000) or fault_line(cell):
            message += f": {reason}"
        _add(
            case,
            _ELEMENTS.get(cell.verdict, "skipped"),
            "\n\n".join(filter(None, [*_errors(cell), cell.detail])),
            type=cell.verdict,
            message=message,
        )
    if cell.level or cell.probes or cell.notes or cell.borrowed:
        _add(case, "system-out", "\n".join(_log(cell, layout.results)))


def _errors(cell: CellResult) -> list[str]:
    """The evidence of each cause, once: one broken import fails many probes in the same way."""
    alike: dict[str, list[ProbeResult]] = {}
    for probe in deciding_failures(cell):
        alike.setdefault(probe.cause or probe.error, []).append(probe)
    errors = []
    for probes in alike.values():
        names = ", ".join(probe.name for probe in probes)
        errors.append(f"{names}: {steady(probes[0].error)}")
    return errors


def _name(cell: CellResult, layout: Layout) -> str:
    """The cell as ``--only`` takes it. CI tracks a test by name, so a partial run keeps it."""
    facts = dict(sorted(cell.pins.items()))
    if layout.audit:
        facts = {"extra": cell.extra or "none"}
    facts["python"] = cell.python
    if any(axis.name == "platform" for axis in layout.axes):
        facts["platform"] = cell.platform
    name = " ".join(pin_conditions(facts))
    if cell.emulated:
        return f"{name} (emulated)"
    return f"{name} (replayed)" if cell.replayed else name


def _log(cell: CellResult, results: Results) -> list[str]:
    """The cell's mark and notes, and a line for each probe."""
    first = [mark(cell)]
    if cell.verdict == "pass":
        first += remarks(cell, results)
    lines = ["; ".join(first)]
    for note in cell.notes:
        lines.append(f"note: {note.kind}: {note.message}")
    return [*lines, *map(_probe_line, cell.probes)]


def _probe_line(probe: ProbeResult) -> str:
    outcome = "not tested" if probe.outcome == "skipped" else probe.outcome
    role = ""
    if not probe.decides:
        role = "fact" if probe.fact else "advisory"
    traits = ", ".join(filter(None, (probe.level, probe.target, role, probe.method)))
    parts = [f"{probe.name} ({traits}): {outcome}", probe_cause(probe)]
    for key, value in sorted(probe.recorded.items()):
        parts.append(f"{key}: {value}")
    return "; ".join(filter(None, parts))


def _add_finding(suite: Element, finding: Finding, suite_name: str) -> None:
    name = f"{finding.kind}: {finding.package}, extra {finding.extra or NO_EXTRA}"
    case = _add(suite, "testcase", classname=f"{suite_name}.findings", name=name)
    if finding.accepted is None:
        _add(case, "failure", finding.message, type=finding.kind, message=finding.message)
    else:
        _add(case, "skipped", finding.message, message=f"accepted: {finding.accepted}")


def _add(parent: Element, tag: str, text: str = "", /, **attributes: str) -> Element:
    """Add a child. XML cannot hold most control characters, so they are spelt out."""
    element = SubElement(parent, tag)
    for name, value in attributes.items():
        element.set(name, one_line(value, 1100))
    element.text = printable(text) or None
    return element
