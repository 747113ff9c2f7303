"""The few words that stand for one cell, and for a host that it ran on."""

from collections.abc import Iterable

from smokegrid.model.case import LEVELS, Level
from smokegrid.model.results import (
    FAILED,
    NOT_KNOWN,
    CellResult,
    HostRun,
    Note,
    ProbeResult,
    Results,
)
from smokegrid.model.selectors import ABSENT
from smokegrid.model.text import listed
from smokegrid.model.values import requirement_name
from smokegrid.results.causes import probe_names
from smokegrid.results.caveats import Caveat, cell_caveats, is_forced, probe_title, severity
from smokegrid.results.join import NOTE_KIND as MERGED
from smokegrid.results.summary import level_reached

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
READ_SIGN = "📖"  # for a pass that was only read
MEANINGS = {
    "pass": "every deciding probe that could run passed",
    "advisory": "passes, and only an advisory import failed",
    "warning": "passes, but has a caveat, or a probe that could not tell",
    "fail": "a deciding probe raised an error",
    "crash": "a deciding probe died",
    "timeout": "a deciding probe ran out of time",
    "conflict": "the packages' own metadata rules it out",
    "no-wheel": "no wheel for this platform or Python",
    "undecided": "smokegrid could not find out, so it is not known",
    "untested": "listed but not probed, so it is not known",
    "forced": "installed by overriding a declared requirement",
    "emulated": "that platform's own wheels, run under an emulator and not on its hardware",
    "replayed": "that platform's versions, run on another platform; its binaries were not tested",
    "flaky": "a second try gave another verdict",
}


def notes(cell: CellResult) -> list[Note]:
    """The cell's notes, except that of a merge: ``runs`` says the same, and is shown instead."""
    return [note for note in cell.notes if not (note.kind == MERGED and cell.runs)]


def state(cell: CellResult) -> str:
    """The verdict or, for a pass that has something to be seen, ``warning`` or ``advisory``.

    A name that only an advisory probe misses must not look as grave as a miscompiled kernel.
    """
    if cell.verdict != "pass":
        return cell.verdict
    caveats = cell_caveats(cell)
    noted = any(note.kind != "forced" for note in notes(cell))
    if cell.flaky or noted or unknown_probes(cell) or severity(caveats):
        return "warning"
    return "advisory" if caveats else "pass"


def unknown_probes(cell: CellResult) -> list[str]:
    """The titles of the probes that could not tell."""
    titles = set()
    for probe in cell.probes:
        if probe.unknown and not probe.fact:
            titles.add(probe_title(probe))
    return sorted(titles)


def caveat_titles(caveats: Iterable[Caveat]) -> list[str]:
    """Each caveat's title once, in quotes."""
    return list(dict.fromkeys(f'"{caveat.title}"' for caveat in caveats))


def not_run(cell: CellResult) -> list[ProbeResult]:
    """The probes that were skipped on every host that the cell ran on."""
    ran = probe_names(cell, "pass", *FAILED)
    return [probe for probe in cell.probes if probe.name not in ran]


def flags(cell: CellResult) -> list[str]:
    """The words that qualify a cell's verdict."""
    words = []
    if is_forced(cell):
        words.append("forced")
    if cell.emulated:
        words.append("emulated")
    if cell.replayed:
        words.append("replayed")
    if cell.flaky:
        words.append("flaky")
    return words


def clean_level(cell: CellResult) -> Level | None:
    """The level reached, unless a known bug shows at or below it."""
    level = level_reached(cell)
    for caveat in cell_caveats(cell):
        if level and not caveat.minor and LEVELS.index(caveat.level) <= LEVELS.index(level):
            return None
    return level


def mark(cell: CellResult, key: str = "", *, signs: bool = False) -> str:
    """``pass (compile)``, ``pass with caveat 1`` or ``fail A (after import, forced)``.

    ``key`` points to where the cell's cause or caveats are listed.
    """
    kind = state(cell)
    sign = SIGNS.get(kind, "")
    words: list[str] = []
    if cell.verdict == "pass":
        words += filter(None, [clean_level(cell)])
        if kind == "warning" and not key:
            words.append("warning")
        if cell.only_read:
            words.append("read, not run")
        if cell.only_read and kind != "warning":
            sign = READ_SIGN
    elif cell.level:
        words.append(f"after {cell.level}")
    words += flags(cell)
    parts = [cell.verdict, key]
    if signs:
        parts.insert(0, sign)
    if words:
        parts.append(f"({', '.join(words)})")
    return " ".join(filter(None, parts))


def remarks(cell: CellResult, results: Results) -> list[str]:
    """What qualifies a pass."""
    found = flags(cell)
    if failed := caveat_titles(cell_caveats(cell)):
        found.append(f"caveat: fails {listed(failed, 2)}")
    for note in sorted(notes(cell), key=lambda note: note.kind):
        if note.kind != "forced":
            found.append(f"{note.kind} note")
    if unknown := unknown_probes(cell):
        found.append(f"not known: {listed(unknown, 3)}")
    if cell.borrowed:
        borrowed = chief_first(cell.borrowed, results)[0]
        found.append(f"borrowed {borrowed} {cell.installed.get(borrowed, '')}".strip())
    for run in cell.runs:
        if difference := _chief_difference(run, results):
            found.append(f"one host {difference}")
    return list(dict.fromkeys(found))


def host_runs(cell: CellResult) -> list[HostRun]:
    """Each host's share of a cell, whether or not it was merged."""
    return cell.runs or [HostRun(cell.host, cell.verdict, level_reached(cell), {}, cell.borrowed)]


def host_name(key: str, results: Results) -> str:
    """A host's GPU, or that it has none, if that tells it from the other hosts; else its key."""
    names = {}
    for other, host in results.hosts.items():
        if host.gpus:
            names[other] = host.gpus[0].name
        elif not host.gpu_problem:
            names[other] = "a host with no GPU"
    if list(names.values()).count(names.get(key, "")) == 1:
        return names[key]
    return key or "an unnamed host"


def _chief_difference(run: HostRun, results: Results) -> str:
    """The chief package that a host did not share with the cell: ``had torch 2.11.0``."""
    names = chief_first({*run.differs, *run.borrowed}, results)
    if not names or run.verdict in NOT_KNOWN:
        return ""
    name = names[0]
    if name not in run.differs:
        return f"borrowed {name}"
    verb = "borrowed" if name in run.borrowed else "had"
    return f"{verb} {name} {run.differs[name] or ABSENT}"


def differences(run: HostRun, cell: CellResult, results: Results) -> list[str]:
    """Phrases such as ``torch 2.11.0 in place of 2.13.0``, the most telling first."""
    if run.verdict in NOT_KNOWN:
        return []
    phrases = []
    for name in chief_first(run.differs, results):
        theirs = f"{name} {run.differs[name] or ABSENT}"
        if name in run.borrowed:
            theirs += " (borrowed)"
        phrases.append(f"{theirs} in place of {cell.installed.get(name, 'none')}")
    return phrases


def chief_first(names: Iterable[str], results: Results) -> list[str]:
    """Sort the packages that the matrix asks for before those that came with them."""
    asked = set(map(requirement_name, results.matrix.requires))
    asked.update(*results.matrix.axes)
    return sorted(names, key=lambda name: (name not in asked, len(name), name))
