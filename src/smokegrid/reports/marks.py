"""The few words that stand for one cell."""

import re
from collections.abc import Iterable

from packaging.utils import canonicalize_name

from smokegrid.analysis.summary import level_reached
from smokegrid.reports.document import some
from smokegrid.results.model import CellResult, Results

# Each has its own shape, so none relies on its colour.
SIGNS = {
    "pass": "✅",
    "warning": "🟡",
    "fail": "❌",
    "crash": "💥",
    "timeout": "⌛",
    "undecided": "❔",
    "untested": "❔",
}
MEANINGS = {
    "pass": "every deciding probe that could run passed",
    "warning": "passes, with an advisory failure, a note or a probe that could not tell",
    "fail": "a deciding probe raised an error",
    "crash": "a deciding probe died",
    "timeout": "a deciding probe ran out of time",
    "conflict": "the packages' own metadata rules it out",
    "no-wheel": "no wheel for this platform or Python",
    "undecided": "not known: the harness could not find out",
    "untested": "not known: listed but not probed",
    "forced": "installed by overriding a declared requirement",
    "replayed": "that platform's versions, run on another platform; its binaries were not tested",
    "flaky": "a second try gave another verdict",
}


def state(cell: CellResult) -> str:
    """The verdict, with ``warning`` for a pass that has something to be seen."""
    seen = (
        cell.flaky
        or any(note.kind != "forced" for note in cell.notes)
        or any(probe.failed or probe.unknown for probe in cell.probes)
    )
    return "warning" if cell.verdict == "pass" and seen else cell.verdict


def flags(cell: CellResult) -> list[str]:
    forced = any(note.kind == "forced" for note in cell.notes)
    marked = {"forced": forced, "replayed": cell.replayed, "flaky": cell.flaky}
    return [word for word, is_set in marked.items() if is_set]


def mark(cell: CellResult, key: str = "", *, signs: bool = False) -> str:
    """``pass (compile)``, ``pass (import, warning, forced)``, ``fail A (after import)``."""
    level, kind = level_reached(cell), state(cell)
    words = [level if cell.verdict == "pass" else f"after {level}"] if level else []
    words += (["warning"] if kind == "warning" else []) + flags(cell)
    sign = SIGNS.get(kind, "") if signs else ""
    brackets = f"({', '.join(words)})" if words else ""
    return " ".join(filter(None, (sign, cell.verdict, key, brackets)))


def remarks(cell: CellResult, results: Results) -> list[str]:
    """What qualifies a pass."""
    failed = sorted({probe.name for probe in cell.probes if probe.failed})
    unknown = sorted({probe.name for probe in cell.probes if probe.unknown})
    found = flags(cell) + sorted({note.kind for note in cell.notes} - {"forced"})
    found += [f"advisory failure: {some(failed, 3)}"] if failed else []
    found += [f"not known: {some(unknown, 3)}"] if unknown else []
    if cell.borrowed:
        borrowed = chief_first(cell.borrowed, results)[0]
        found.append(f"borrowed {borrowed} {cell.installed.get(borrowed, '')}".strip())
    for run in sorted(cell.runs, key=lambda run: run.host):
        for name in chief_first(run.differs, results)[:1]:
            found.append(f"one host had {name} {run.differs[name] or 'absent'}")
    return list(dict.fromkeys(found))


def chief_first(names: Iterable[str], results: Results) -> list[str]:
    """Packages that the matrix asks for, such as torch, before those that came with them."""
    asked = {requirement_name(text) for text in results.matrix.requires}
    asked.update(*results.matrix.axes)
    return sorted(names, key=lambda name: (name not in asked, len(name), name))


def requirement_name(text: str) -> str:
    found = re.match(r"[\w.-]*", text)  # not parsed as a whole: "name @ <local>" is no requirement
    return canonicalize_name(found[0] if found else "")
