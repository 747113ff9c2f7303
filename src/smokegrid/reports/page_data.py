"""The cells as the page's script reads them: how each looks, what it says, and its fix."""

from collections.abc import Hashable

import msgspec
from msgspec import Struct

from smokegrid.model.case import LEVELS
from smokegrid.model.results import BROKEN, UNINSTALLABLE, CellResult, ProbeResult, Results
from smokegrid.model.text import clip, listed, one_line, printable
from smokegrid.reports.failures import failure_keys
from smokegrid.reports.layout import Layout
from smokegrid.reports.marks import (
    MEANINGS,
    chief_first,
    clean_level,
    differences,
    flags,
    host_runs,
    notes,
    state,
)
from smokegrid.reports.passes import skipped_checks
from smokegrid.reports.scope import name_with_extras
from smokegrid.results.causes import (
    blame_sentence,
    deciding_failures,
    fault_line,
    probe_cause,
    steady,
)
from smokegrid.results.caveats import cell_caveats, probe_title, severity
from smokegrid.results.nearest import NearestPasses
from smokegrid.results.recommend import Recommendation, ranked_pins, supported_keys
from smokegrid.results.summary import level_reached

_MOST_TEXT = 20_000


class Look(Struct, frozen=True):
    """One way in which a cell is drawn. Each has its own sign, so none relies on colour."""

    sign: str
    label: str
    meaning: str


LOOKS = {
    "pass": Look("✓", "pass", "every deciding probe that could run passed"),
    "advisory": Look("✓*", "pass, optional import fails", "no verdict depends on that import"),
    "caveat": Look("!", "pass with a caveat", "a known bug, a note or a doubt"),
    "forced": Look("(✓)", "forced pass", "it installs only if a requirement is overridden"),
    "emulated": Look("✓e", "emulated pass", "its own binaries ran, under an emulator"),
    "replayed": Look("≈", "replayed pass", "its versions ran on another platform's binaries"),
    "read": Look("○", "read, not run", "reading found no break, and nothing was imported"),
    "fail": Look("✗", "fail", "a deciding probe failed"),
    "crash": Look("↯", "crash", "a deciding probe's process died"),
    "timeout": Look("◷", "timeout", "a deciding probe ran out of time"),
    "conflict": Look("·", "conflict", "the packages' own metadata rules it out"),
    "no-wheel": Look("∅", "no wheel", "a package has no wheel for this platform or Python"),
    "undecided": Look("?", "undecided", "smokegrid could not find out"),
    "untested": Look("…", "untested", "it was listed, but no probe ran"),
    "fact": Look("-", "fact", "a probe that only records how things are"),
}
TERMS = {
    "advisory": "a probe that is reported but does not decide the verdict",
    "borrowed": "the host's own copy of a package, used in place of a fresh install",
    "emulated": MEANINGS["emulated"],
    "forced": "installed by overriding a requirement that a package declares",
    "replayed": MEANINGS["replayed"],
}
"""Words that the page defines wherever it uses them."""

_PASSED = {"import": "Imports", "compile": "Imports and compiles", "run": "Runs"}


class ShownProbe(Struct, frozen=True):
    """A row of a cell's list of probes."""

    name: str
    title: str
    outcome: str
    look: str
    fact: bool
    troubled: bool  # it failed or could not tell
    traits: tuple[str, ...]
    cause: str
    evidence: str
    recorded: tuple[tuple[str, str], ...]


class ShownHost(Struct, frozen=True):
    """A row of a cell's list of hosts."""

    name: str
    verdict: str
    look: str
    remark: str
    differences: tuple[str, ...]


class Remark(Struct, frozen=True):
    """Something that qualifies a verdict: a few words, and the message behind them."""

    text: str
    message: str = ""


class ShownResult(Struct, frozen=True):
    """What a cell says, apart from its versions. Numbers refer to the pool."""

    look: str
    key: str  # the letter under which its cause is listed
    words: tuple[str, ...]  # printed in the grid, below the sign
    status: str
    summary: str
    reason: str
    detail: str
    errors: tuple[str, ...]  # what a pasted error is compared with
    remarks: tuple[Remark, ...]
    blame: str  # who is involved, if the reason does not say
    hosts: tuple[int, ...]
    probes: tuple[int, ...]
    supported: bool
    recommended: bool
    known_bug: bool
    needs_fix: bool
    changes: tuple[int, ...]  # from this cell to the nearest that passes


class ShownCell(Struct, omit_defaults=True):
    """One place in the grid. ``result``, ``versions`` and ``requirements`` refer to the pool."""

    at: tuple[int, ...]
    result: int
    versions: list[int]
    requirements: list[int]
    rank: int | None = None  # among the cells that advise would choose from; less is better
    nearest: int | None = None  # the position of the nearest cell that passes


class _Pool:
    """Numbers each distinct item, so that what cells share is stored once."""

    def __init__(self) -> None:
        self.items: dict[Hashable, int] = {}

    def add(self, item: Hashable) -> int:
        return self.items.setdefault(item, len(self.items))


def page_data(layout: Layout, recommended: list[Recommendation]) -> object:
    """Everything that the script needs, ready to be written as JSON."""
    writer = _CellWriter(layout, recommended)
    cells = list(map(writer.cell, layout.cells))
    kind = "audit" if layout.audit else layout.results.kind
    axes = []
    for axis in layout.axes:
        axes.append({"name": name_with_extras(axis, layout.results), "values": axis.values})
    fixed = []
    if kind != "drift":  # there, no Python ran the package
        fixed = list(layout.fixed_values.items())
    texts = {
        "kind": kind,
        "axes": axes,
        "fixed": fixed,
        "looks": LOOKS,
        "terms": TERMS,
        "pool": list(writer.pool.items),
    }
    data = {}
    for name, value in texts.items():
        data[name] = _printable(msgspec.to_builtins(value))
    data["cells"] = msgspec.to_builtins(cells)
    return data


class _CellWriter:
    """Turns each of a layout's cells into a ``ShownCell``."""

    def __init__(self, layout: Layout, recommended: list[Recommendation]) -> None:
        self.pool = _Pool()
        self._layout = layout
        self._results = layout.results
        self._keys = failure_keys(layout, full=True)
        self._supported = supported_keys(layout.results)
        self._nearest = NearestPasses(layout.cells)
        self._positions = {id(cell): position for position, cell in enumerate(layout.cells)}
        self._recommended: set[int] = set()
        for pins in recommended:
            self._recommended.update(map(id, pins.cells))
        ranked = ranked_pins(layout.results)
        ranked.sort(key=lambda pair: id(pair[0]) not in self._recommended)
        self._ranks: dict[int, int] = {}
        self._requirements: dict[int, list[str]] = {}
        for rank, (cell, requirements) in enumerate(ranked):
            self._ranks[id(cell)] = rank
            self._requirements[id(cell)] = requirements

    def cell(self, cell: CellResult) -> ShownCell:
        nearest = self._nearest.to(cell) if _needs_fix(cell) else None
        installed = {**cell.installed, **cell.pins}
        versions = []
        for name in sorted(installed):
            versions.append(
                self.pool.add((name, installed[name] or "absent", name in cell.borrowed))
            )
        return ShownCell(
            at=self._layout.point(cell),
            result=self.pool.add(self._result(cell, nearest)),
            versions=versions,
            requirements=list(map(self.pool.add, self._requirements.get(id(cell), []))),
            rank=self._ranks.get(id(cell)),
            nearest=self._positions.get(id(nearest)),
        )

    def _result(self, cell: CellResult, nearest: CellResult | None) -> ShownResult:
        key = self._keys.get(id(cell), "")
        words = _words(cell, self._results)
        changes = _changes(cell, nearest, self._results) if nearest else []
        return ShownResult(
            look=look(cell, self._results),
            key=key,
            words=tuple(words),
            status=_status(cell, key, words),
            summary=summary(cell, self._results),
            reason=cell.reason or fault_line(cell),
            detail=cell.detail,
            errors=_errors(cell),
            remarks=tuple(remarks(cell)),
            blame=_blame(cell),
            hosts=tuple(map(self.pool.add, _hosts(cell, self._results))),
            probes=tuple(self.pool.add(_probe(probe, cell)) for probe in cell.probes),
            supported=cell.key in self._supported,
            recommended=id(cell) in self._recommended,
            known_bug=bool(severity(cell_caveats(cell))),
            needs_fix=_needs_fix(cell),
            changes=tuple(map(self.pool.add, changes)),
        )


def look(cell: CellResult, results: Results) -> str:
    """The cell's key in ``LOOKS``. Only a pass that ran as it stands, with no caveat, is green."""
    if cell.verdict != "pass":
        return cell.verdict
    if state(cell) == "warning":
        return "caveat"
    if _was_read(cell, results):
        return "read"
    for flag in ("forced", "emulated", "replayed"):
        if flag in flags(cell):
            return flag
    return state(cell)


def _was_read(cell: CellResult, results: Results) -> bool:
    if cell.verdict not in ("pass", *BROKEN):
        return False
    return results.kind == "drift" or (cell.verdict == "pass" and cell.only_read)


def _needs_fix(cell: CellResult) -> bool:
    return cell.verdict in (*BROKEN, *UNINSTALLABLE)


def _words(cell: CellResult, results: Results) -> list[str]:
    """How far the cell was tested, and what qualifies that."""
    level = level_reached(cell)
    if _was_read(cell, results):
        return ["read", *flags(cell)]
    if not level:
        return flags(cell)
    if cell.verdict == "pass":
        return [clean_level(cell) or "caveat", *flags(cell)]
    return [f"after {level}", *flags(cell)]


def _status(cell: CellResult, key: str, words: list[str]) -> str:
    """``pass (compile)``, ``pass with a caveat`` or ``fail A (after import, forced)``."""
    status = f"{cell.verdict} {key}".strip()
    if state(cell) == "warning":
        status = LOOKS["caveat"].label
    qualifiers = ", ".join(word for word in words if word != "caveat")
    return f"{status} ({qualifiers})" if qualifiers else status


def summary(cell: CellResult, results: Results) -> str:
    """A sentence or two on how far the cell was tested, and on which GPU."""
    level = level_reached(cell)
    if _was_read(cell, results):
        if cell.verdict == "pass":
            return "Read, not run: no break was found."
        return "Read, not run: a break was found."
    if cell.verdict in BROKEN:
        if level:
            return f"Passed {level}, then {_what_broke(cell)}."
        return f"It installed, then {_what_broke(cell)}."
    if cell.verdict != "pass" or not level:
        meaning = LOOKS[cell.verdict].meaning
        return f"{meaning[0].upper()}{meaning[1:]}."
    text = _PASSED[level]
    if cell.emulated:
        text += " under emulation"
    if level == "run":
        text += _on_gpus(cell, results)
    if severity(cell_caveats(cell)):
        text += ", but has a known bug"
    if skipped := skipped_checks([cell]):
        text += f". {skipped}"
    elif level == "compile":
        text += ". Not run on a GPU"
    read = set()
    for probe in cell.probes:
        if probe.method and probe.outcome == "pass" and not probe.fact:
            read.add(f"“{probe_title(probe)}”")
    if read:
        text += f". Read, not run: {listed(sorted(read), 2)}"
    return f"{text}."


def _what_broke(cell: CellResult) -> str:
    verb = {"crash": "crashed", "timeout": "timed out"}.get(cell.verdict, "failed")
    failed = deciding_failures(cell)
    if not failed:
        return verb
    first = min(failed, key=lambda probe: LEVELS.index(probe.level))
    return f"{verb} at the {first.level} level, in “{probe_title(first)}”"


def _on_gpus(cell: CellResult, results: Results) -> str:
    """`` on NVIDIA H100``, with the chief borrowed package if that host had one."""
    places = set()
    for run in host_runs(cell):
        host = results.hosts.get(run.host)
        if run.level != "run" or not host or not host.gpus:
            continue
        place = host.gpus[0].name
        if run.borrowed:
            name = chief_first(run.borrowed, results)[0]
            version = run.differs.get(name) or cell.installed.get(name, "")
            place += f", with borrowed {name} {version}".rstrip()
        places.add(place)
    if not places:
        return ""
    return f" on {'; '.join(sorted(places))}"


def remarks(cell: CellResult) -> list[Remark]:
    """What a user of this cell should know beyond its verdict, the gravest first."""
    methods = {probe.name: probe.method for probe in cell.probes}
    found = []
    for caveat in cell_caveats(cell):
        text = f"Fails “{caveat.title}”"
        if method := methods[caveat.probe]:
            text += f" ({method})"
        found.append(Remark(text, caveat.cause))
    for probe in cell.probes:
        if probe.unknown and not probe.fact:
            found.append(Remark(f"Not known: “{probe_title(probe)}”", probe_cause(probe)))
    for note in notes(cell):
        found.append(Remark(f"Note ({note.kind})", one_line(note.message, 1000)))
    if cell.flaky:
        found.append(Remark("Flaky", "A second try gave another verdict. The worse one stands."))
    return list(dict.fromkeys(found))


def _blame(cell: CellResult) -> str:
    if cell.blame and cell.blame.where and cell.blame.where in cell.reason:
        return ""
    return blame_sentence(cell.blame)


def _errors(cell: CellResult) -> tuple[str, ...]:
    errors = [fault_line(cell), cell.reason]
    for probe in cell.probes:
        if (probe.failed or probe.unknown) and not probe.fact:
            errors.append(probe_cause(probe))
    return tuple(dict.fromkeys(filter(None, errors)))


def _changes(cell: CellResult, nearest: CellResult, results: Results) -> list[str]:
    """``core 1.2 → 1.1``, for each way in which the nearest passing cell differs."""
    before, after = _coordinates(cell), _coordinates(nearest)
    changes = []
    for name in chief_first({*before, *after}, results):
        if before.get(name) != after.get(name):
            changes.append(f"{name} {before.get(name) or 'absent'} → {after.get(name) or 'absent'}")
    return changes


def _coordinates(cell: CellResult) -> dict[str, str | None]:
    place = {"python": cell.python, "platform": cell.platform, "extra": cell.extra or None}
    return {**cell.pins, **place}


def _hosts(cell: CellResult, results: Results) -> list[ShownHost]:
    if not cell.runs and not (cell.host and cell.probes):
        return []
    with_bugs = _hosts_with_a_known_bug(cell)
    hosts = []
    for run in host_runs(cell):
        parts = []
        if run.level:
            parts.append(f"Passed the {run.level} level.")
        if run.borrowed:
            parts.append(f"Borrowed {listed(chief_first(run.borrowed, results), 3)}.")
        differs = tuple(differences(run, cell, results))
        run_look = "caveat" if run.verdict == "pass" and run.host in with_bugs else run.verdict
        name = run.host or "an unnamed host"
        hosts.append(ShownHost(name, run.verdict, run_look, " ".join(parts), differs))
    return hosts


def _hosts_with_a_known_bug(cell: CellResult) -> set[str]:
    hosts = set()
    for caveat in cell_caveats(cell):
        for probe in cell.probes:
            if probe.name == caveat.probe and not caveat.minor:
                hosts.add(probe.host or cell.host)
    return hosts


def _probe(probe: ProbeResult, cell: CellResult) -> ShownProbe:
    outcome, probe_look = _outcome(probe, cell)
    role = ""
    if not cell.decided_by(probe) and not probe.fact:
        role = "advisory"
    traits = (probe.level, probe.target, role, probe.method, probe.host)
    return ShownProbe(
        name=probe.name,
        title=probe_title(probe),
        outcome=outcome,
        look=probe_look,
        fact=probe.fact,
        troubled=(probe.failed or probe.unknown) and not probe.fact,
        traits=tuple(filter(None, traits)),
        cause=probe_cause(probe),
        evidence=steady("\n\n".join(filter(None, (probe.error, probe.log)))),
        recorded=tuple(sorted(probe.recorded.items())),
    )


def _outcome(probe: ProbeResult, cell: CellResult) -> tuple[str, str]:
    """The word for a probe's outcome, and its look."""
    if probe.unknown:
        return "not known", "undecided"
    if probe.outcome == "skipped":
        return "not tested", "untested"
    if probe.fact:
        return {"pass": "yes", "fail": "no"}.get(probe.outcome, probe.outcome), "fact"
    if probe.failed and not cell.decided_by(probe):
        return probe.outcome, "caveat"
    if probe.method and not probe.failed:
        return "read", "read"
    return probe.outcome, probe.outcome


def _printable(item: object) -> object:
    """A copy in which every text is printable and of bounded length."""
    if isinstance(item, dict):
        return {name: _printable(value) for name, value in item.items()}
    if isinstance(item, list | tuple):
        return list(map(_printable, item))
    if isinstance(item, str):
        return clip(printable(item), _MOST_TEXT)
    return item
