"""Looking up a lock's versions in earlier results: what is known to break, and what is not."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, product

from msgspec import UNSET
from packaging.utils import canonicalize_name

from smokegrid.model.case import Pins
from smokegrid.model.results import BROKEN, CellResult, Note, ProbeResult, Results
from smokegrid.model.text import join_words, one_line, publishable
from smokegrid.packages.locks.model import LockedCell, public_version
from smokegrid.results.causes import without_numbers
from smokegrid.results.nearest import nearest_passing
from smokegrid.results.store import cause_of, probe_cause_of
from smokegrid.workflows.audit.findings import PLATFORMS_MARK, Occurrence

_MOST_PINS = 6


@dataclass(frozen=True)
class _KnownCell:
    """A cell of the known results in which probes ran."""

    result: CellResult
    pins: Pins  # what it tested

    def has(self, name: str, version: str | None) -> bool:
        """Whether it tested that version, local suffixes aside. A name that it lacks fits any."""
        if name not in self.pins or self.pins[name] == version:
            return True
        public = public_version(version)
        return public is not None and public == public_version(self.pins[name])

    def has_all(self, pins: Pins) -> bool:
        return all(self.has(name, version) for name, version in pins.items())


@dataclass(frozen=True)
class _KnownFailure:
    """A failure that carries over from known cells to a locked one."""

    known: _KnownCell
    probe: ProbeResult | None
    breaks: bool  # False for an advisory probe


class KnownResults:
    """One file of results, to look locked cells up in."""

    def __init__(self, results: Results) -> None:
        self.name = one_line(results.matrix.name) or "given"
        self._cells = []
        self.packages: dict[str, None] = {}  # those that it is about, in order
        for result in results.cells:
            pins = result.pins
            was_probed = result.verdict in ("pass", *BROKEN)
            if result.extra is not UNSET and (result.installed or not was_probed):
                # An audit's pins are the whole lock, of which it installed a part.
                pins = _only(pins, result.installed)
            self.packages.update(dict.fromkeys(pins))
            if pins and was_probed:
                self._cells.append(_KnownCell(result, pins))

    def look_up(self, cell: LockedCell) -> tuple[list[Occurrence], Note | None]:
        """The known failures of a cell's versions, and a note if those were not tested."""
        locked = _only(cell.pins, self.packages)
        if not locked:
            return [], None
        untested = self._untested(locked)
        if tested := self._matching(locked, cell):
            failures = self._shared_failures(tested, locked)
            found = [self._describe(failure, cell, locked) for failure in failures]
        else:
            found = self._by_range(locked, cell)

        is_broken = any(occurrence.kind == "known-broken" for occurrence in found)
        if is_broken or (tested and not untested):
            return found, None
        why = "those versions were not probed together"
        if untested:
            why = f"no cell was probed with {_spell_few(untested)}"
        message = f"the {self.name} results do not cover {_spell_few(locked)}: {why}"
        return found, Note("not-covered", message)

    def _matching(self, pins: Pins, cell: LockedCell) -> list[_KnownCell]:
        """The known cells that agree with ``pins``, on the cell's Python and platform if any is."""
        found, on_python = [], []
        for known in self._cells:
            if known.has_all(pins) and known.pins.keys() & pins.keys():
                found.append(known)
                if _same_python(known.result, cell):
                    on_python.append(known)
        found = on_python or found
        on_platform = [known for known in found if known.result.platform == cell.target.platform]
        if all(known.result.emulated for known in on_platform):  # perhaps only a few were
            repeated = {known.result.key[:3] for known in on_platform}
            return on_platform + [known for known in found if known.result.key[:3] not in repeated]
        return on_platform

    def _untested(self, locked: Pins) -> Pins:
        """The locked versions that no known cell has."""
        untested = {}
        for name, version in locked.items():
            if not any(name in known.pins and known.has(name, version) for known in self._cells):
                untested[name] = version
        return untested

    def _by_range(self, locked: Pins, cell: LockedCell) -> list[Occurrence]:
        """Failures that the nearest probed versions on both sides of the locked ones share."""
        gaps = [list(self._untested(locked))]
        if not gaps[0]:  # each version was probed, but not with the others
            gaps = [[name] for name in locked]
        for names in gaps:
            fixed = _only(locked, locked.keys() - names)
            neighbours, sides = [], []
            for name in names:
                neighbours.append(self._neighbours(name, locked[name], fixed))
                sides.append(f"{name} {join_words(neighbours[-1])}")
            corners = []
            for versions in product(*neighbours):
                corner = fixed | dict(zip(names, versions, strict=True))
                corners.append(self._matching(corner, cell))
            if not corners or not all(corners):
                continue
            around = list(chain.from_iterable(corners))
            if failures := self._shared_failures(around, locked, same_cause=True):
                basis = f"not probed itself, but between {'; '.join(sides)}, which fail alike"
                return [self._describe(failure, cell, locked, basis) for failure in failures]
        return []

    def _neighbours(self, name: str, locked: str | None, fixed: Pins) -> list[str]:
        """The probed versions next below and above a locked one; none unless there are both."""
        version = public_version(locked)
        below, above = [], []
        for known in self._cells:
            other = public_version(known.pins.get(name))
            if not version or not other or not known.has_all(fixed):
                continue
            if other < version:
                below.append(other)
            elif other > version:
                above.append(other)
        if not below or not above:
            return []
        return [str(max(below)), str(min(above))]

    def _shared_failures(
        self, found: list[_KnownCell], locked: Pins, same_cause: bool = False
    ) -> list[_KnownFailure]:
        """What fails in all of ``found``: one deciding failure, or else the advisory ones.

        Cells that tested nothing but locked packages come first, as their verdict holds as it is.
        """
        whole = [known for known in found if not _absent(known, locked)]
        if not same_cause:
            found = whole or found
        elif len(whole) < len(found):
            whole = []
        first = found[0]
        verdicts, causes = set(), set()
        for known in found:
            verdicts.add(known.result.verdict)
            causes.add(_cause_key(known.result, None))
        if whole and verdicts <= set(BROKEN) and (len(causes) == 1 or not same_cause):
            return [_KnownFailure(first, next(deciding_failures(first.result), None), True)]

        advisory = []
        for probe in first.result.probes:
            if probe.fact or not all(_fails(known.result, probe, same_cause) for known in found):
                continue
            if not whole and not _needs_only(locked, probe, first):
                continue
            if probe.decides:
                return [_KnownFailure(first, probe, True)]
            if not self._merely_moved(probe, first.result):
                advisory.append(_KnownFailure(first, probe, False))
        return advisory

    def _merely_moved(self, probe: ProbeResult, result: CellResult) -> bool:
        """Whether it is one of two probes for a name's old and new place, so that nothing is wrong.

        Then every cell that passes it misses some other name.
        """
        if not _misses_a_name(probe):
            return False
        failing = {other.name for other in result.probes if other.failed}
        traded = []
        for known in self._cells:
            if probe.name in passed_probes(known.result):
                missing = filter(_misses_a_name, known.result.probes)
                traded.append(any(other.name not in failing for other in missing))
        return bool(traded) and all(traded)

    def _describe(
        self, failure: _KnownFailure, cell: LockedCell, locked: Pins, basis: str = ""
    ) -> Occurrence:
        result, probe = failure.known.result, failure.probe
        pins = _only(locked, failure.known.pins)
        involved = []
        if probe:
            involved = [name for name in _involved(probe, failure.known) if name in pins]
        shown = pins
        if len(pins) > _MOST_PINS and involved:
            shown = _only(pins, involved)

        kind, what = "known-broken", "is known to be broken"
        if probe and not failure.breaks:
            kind, what = "known-advisory", f"is known to fail the advisory probe {probe.name}"
        text = f"{_spell_few(shown)}, locked for {PLATFORMS_MARK}, {what}"
        evidence = []
        if basis:
            evidence.append(basis)
        if not _same_python(result, cell):
            evidence.append(f"seen on Python {result.python}")
        if evidence:
            text += f" ({'; '.join(evidence)})"
        if cause := _cause_text(result, probe):
            text += f": {one_line(cause, 200)}"
        if fix := self._fix(failure, pins):
            text += f"; it passes with {spell_pins(fix)}"
        return Occurrence(kind, (involved or list(pins))[0], publishable(text), cell)

    def _fix(self, failure: _KnownFailure, pins: Pins) -> Pins:
        """The changes to ``pins`` that lead to the nearest cell which is free of the failure."""
        clear = []
        for known in self._cells:
            if not failure.probe or not _fails(known.result, failure.probe):
                clear.append(known.result)
        nearest = nearest_passing(failure.known.result, clear)
        if not nearest:
            return {}
        better = _KnownCell(nearest, nearest.pins)
        changes = {}
        for name, version in pins.items():
            if not better.has(name, version):
                changes[name] = nearest.pins[name]
        return changes


def deciding_failures(result: CellResult) -> Iterator[ProbeResult]:
    for probe in result.probes:
        if probe.failed and probe.decides:
            yield probe


def passed_probes(result: CellResult) -> set[str]:
    return {probe.name for probe in result.probes if probe.outcome == "pass"}


def spell_pins(pins: Pins) -> str:
    return " ".join(f"{name}=={version or 'absent'}" for name, version in pins.items())


def _only(pins: Pins, names: Iterable[str]) -> Pins:
    """The pins of ``names``, in that order."""
    return {name: pins[name] for name in names if name in pins}


def _spell_few(pins: Pins) -> str:
    text = spell_pins(dict(list(pins.items())[:_MOST_PINS]))
    if len(pins) > _MOST_PINS:
        text += f" and {len(pins) - _MOST_PINS} more"
    return text


def _same_python(result: CellResult, cell: LockedCell) -> bool:
    return result.python.split(".")[:2] == cell.target.python.split(".")


def _absent(known: _KnownCell, locked: Pins) -> set[str]:
    """The packages that were tested and are not among ``locked``."""
    return {name for name, version in known.pins.items() if version and name not in locked}


def _cause_text(result: CellResult, probe: ProbeResult | None) -> str:
    cause = probe_cause_of(probe) if probe else None
    cause = cause or cause_of(result)
    if not cause:
        return ""
    return cause.message or result.verdict


def _cause_key(result: CellResult, probe: ProbeResult | None) -> str:
    """What is equal for failures with one cause."""
    return without_numbers(_cause_text(result, probe))


def _fails(result: CellResult, probe: ProbeResult, same_cause: bool = False) -> bool:
    """Whether the probe of that name fails in ``result``."""
    for own in result.probes:
        if own.failed and own.name == probe.name:
            return not same_cause or _cause_key(result, own) == _cause_key(result, probe)
    return False


def _misses_a_name(probe: ProbeResult) -> bool:
    return probe.failed and bool(probe.blame and probe.blame.missing)


def _involved(probe: ProbeResult, known: _KnownCell) -> list[str]:
    """The tested packages that a failure names: those it blames, then those in its traceback."""
    words: Sequence[str | None] = [probe.name, probe.cause, probe.error]
    if probe.blame:
        words = [probe.blame.lacker, probe.blame.asker, *words]
    text = canonicalize_name(" ".join(filter(None, words)))
    positions = {}
    for name in known.pins:
        if found := re.search(rf"(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])", text):
            positions[name] = found.start()
    return sorted(positions, key=positions.__getitem__)


def _needs_only(locked: Pins, probe: ProbeResult, known: _KnownCell) -> bool:
    """Whether a failure carries over to a lock that has only some of the tested packages."""
    if probe.blame and probe.blame.missing and not probe.blame.asker:
        return False  # only the probe wanted that name, perhaps on behalf of an absent package
    involved = set(_involved(probe, known))
    return bool(involved) and not involved & _absent(known, locked)
