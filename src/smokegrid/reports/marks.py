"""The few words that stand for one cell."""

from collections.abc import Iterable

from smokegrid.model.case import LEVELS
from smokegrid.model.results import NOT_KNOWN, CellResult, HostRun, Note, ProbeResult, Results
from smokegrid.model.values import requirement_name
from smokegrid.results.join import NOTE_KIND as MERGED
from smokegrid.results.summary import level_reached, some

# Each has its own shape, so none relies on its colour.
SIGNS = {
    "pass": "✅",
    "advisory": "✅",
    "warning": "🟡",
    "fail": "❌",
    "crash": "💥",
    "timeout": "⌛",
    "undecided": "❔",
    "untested": "❔",
}
MEANINGS = {
    "pass": "every deciding probe that could run passed",
    "advisory": "passes, and only an advisory import failed",
    "warning": "passes, but has a note, or a probe that went wrong or could not tell",
    "fail": "a deciding probe raised an error",
    "crash": "a deciding probe died",
    "timeout": "a deciding probe ran out of time",
    "conflict": "the packages' own metadata rules it out",
    "no-wheel": "no wheel for this platform or Python",
    "undecided": "the harness could not find out, so it is not known",
    "untested": "listed but not probed, so it is not known",
    "forced": "installed by overriding a declared requirement",
    "replayed": "that platform's versions, run on another platform; its binaries were not tested",
    "flaky": "a second try gave another verdict",
}


def notes(cell: CellResult) -> list[Note]:
    """Without the note of a merge, where ``runs`` says the same and is shown in its place."""
    return [note for note in cell.notes if not (note.kind == MERGED and cell.runs)]


def differences(run: HostRun, cell: CellResult, results: Results) -> list[str]:
    """``torch 2.11.0 in place of 2.13.0``, the most telling first."""
    names = chief_first(run.differs, results) if run.verdict not in NOT_KNOWN else []
    return [
        f"{name} {run.differs[name] or 'absent'}{' (borrowed)' if name in run.borrowed else ''}"
        f" in place of {cell.installed.get(name, 'none')}"
        for name in names
    ]


def state(cell: CellResult) -> str:
    """The verdict, or for a pass that has something to be seen, ``warning`` or ``advisory``.

    A name that only an advisory probe misses must not look as grave as a miscompiled kernel.
    """
    if cell.verdict != "pass":
        return cell.verdict
    doubts = {(p.level, p.outcome, p.decides) for p in cell.probes if p.failed or p.unknown}
    noted = cell.flaky or any(note.kind != "forced" for note in notes(cell))
    if noted or doubts - {("import", "fail", False)}:
        return "warning"
    return "advisory" if doubts else "pass"


def flags(cell: CellResult) -> list[str]:
    forced = any(note.kind == "forced" for note in cell.notes)
    marked = {"forced": forced, "replayed": cell.replayed, "flaky": cell.flaky}
    return [word for word, is_set in marked.items() if is_set]


def mark(cell: CellResult, key: str = "", *, signs: bool = False) -> str:
    """``pass (compile)``, ``pass (import, warning, forced)``, ``fail A (after import)``."""
    level, kind = level_reached(cell), state(cell)
    words = [level if cell.verdict == "pass" else f"after {level}"] if level else []
    words += ([kind] if kind == "warning" else []) + flags(cell)
    sign = SIGNS.get(kind, "") if signs else ""
    brackets = f"({', '.join(words)})" if words else ""
    return " ".join(filter(None, (sign, cell.verdict, key, brackets)))


def remarks(cell: CellResult, results: Results, *, brief: bool = False) -> list[str]:
    """What qualifies a pass. A brief remark names no failed probe."""
    failed = sorted((probe for probe in cell.probes if probe.failed), key=gravest_first)
    unknown = sorted({probe.name for probe in cell.probes if probe.unknown})
    found = flags(cell)
    if failed:
        found.append(f"advisory failure at {failed[0].level}" if brief else _failures(failed))
    found += sorted(f"{note.kind} note" for note in notes(cell) if note.kind != "forced")
    found += [f"not known: {some(unknown, 3)}"] if unknown else []
    if cell.borrowed:
        borrowed = chief_first(cell.borrowed, results)[0]
        found.append(f"borrowed {borrowed} {cell.installed.get(borrowed, '')}".strip())
    found += sorted(_host_remark(run, results) for run in cell.runs)
    return list(dict.fromkeys(filter(None, found)))


def _host_remark(run: HostRun, results: Results) -> str:
    """The chief package in which another host's run was not the cell's own."""
    names = chief_first({*run.differs, *run.borrowed}, results)
    if not names or run.verdict in NOT_KNOWN:
        return ""
    if (name := names[0]) not in run.differs:
        return f"one host borrowed {name}"
    how = " (borrowed)" if name in run.borrowed else ""
    return f"one host had {name} {run.differs[name] or 'absent'}{how}"


def _failures(probes: list[ProbeResult]) -> str:
    names = (p.name if p.level == "import" else f"{p.name} ({p.level})" for p in probes)
    return f"advisory failure: {some(list(dict.fromkeys(names)), 2)}"


def gravest_first(probe: ProbeResult) -> tuple[int, str]:
    """A kernel that computes the wrong thing matters more than a name that has moved."""
    return (-LEVELS.index(probe.level), probe.name)


def chief_first(names: Iterable[str], results: Results) -> list[str]:
    """Packages that the matrix asks for, such as torch, before those that came with them."""
    asked = {requirement_name(text) for text in results.matrix.requires}
    asked.update(*results.matrix.axes)
    return sorted(names, key=lambda name: (name not in asked, len(name), name))
