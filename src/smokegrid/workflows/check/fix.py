"""Searching releases for the fewest changes with which a broken cell passes."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product

from smokegrid.model.case import Probes
from smokegrid.model.cause import Blame, Cause
from smokegrid.model.results import CellResult
from smokegrid.model.text import one_line
from smokegrid.packages.locks.contents import ModuleProviders
from smokegrid.packages.locks.resolved import Entries, UnresolvedError
from smokegrid.packages.refusals import is_fault_of_a_release
from smokegrid.workflows.check.cells import CellChecker
from smokegrid.workflows.check.findings import breaks_of
from smokegrid.workflows.check.variants import Variants
from smokegrid.workflows.search import Side, find_nearest, horizons

log = logging.getLogger(__name__)

MOST_CELLS = 60  # that one search runs
_MOST_INVOLVED = 4  # of the packages in a traceback
_MOST_FOLLOWED = 2  # of the trials that get past a break and meet another

Versions = Mapping[str, str]
BreakKey = tuple[str, str]


@dataclass
class Attempt:
    """A cell with some changes, and what came of it."""

    changes: Entries
    breaks: list[Cause] = field(default_factory=list)
    result: CellResult | None = None  # None if it was not run
    is_known: bool = True  # False if it could not be installed or probed

    @property
    def pins(self) -> dict[str, str]:
        return {name: self.changes[name].version for name in sorted(self.changes)}

    @property
    def passes(self) -> bool:
        return self.is_known and not self.breaks


@dataclass
class FixOutcome:
    """The pins that passed, if any did, and what was tried."""

    pins: dict[str, str] = field(default_factory=dict)
    tried: list[Attempt] = field(default_factory=list)
    partial: Attempt | None = None  # where none passed: one that mends some and breaks no more
    remark: str = ""  # why the search ended early, or was not made


class _OutOfCellsError(Exception):
    """The search has run as many cells as it may."""


@dataclass(frozen=True)
class _Pass:
    """One look through the releases of some packages, for one without a certain break."""

    names: Sequence[str]
    admitted_only: bool = False  # by the project's own requirements
    may_move_others: bool = False
    every_release: bool = False  # one by one, for where only a narrow range works


def break_key(cause: Cause) -> BreakKey:
    """What is the same in every release that has this break."""
    missing = cause.blame.missing if cause.blame else None
    if cause.kind in ("no-wheel", "wrong-processor", "old-glibc") and cause.blame:
        return cause.kind, cause.blame.lacker or cause.blame.asker or ""
    return cause.kind, missing or cause.message


class FixSearch:
    """Searches from the blame outwards. ``ignored`` are breaks that no fix has to mend."""

    def __init__(
        self,
        checker: CellChecker,
        variants: Variants,
        probes: Probes,
        broken: CellResult,
        ignored: Iterable[BreakKey] = (),
    ) -> None:
        self._checker, self._variants, self._probes = checker, variants, probes
        self._cell = variants.cell
        self._ignored = set(ignored)
        self._providers = ModuleProviders(checker.files, {})
        self._start = Attempt({}, self._breaks_in(broken), broken)
        self._announced: Versions = {}
        self._resolved: dict[frozenset[tuple[str, str]], Entries | None] = {}
        self._attempts: dict[frozenset[tuple[str, str]], Attempt] = {frozenset(): self._start}

    def run(self, hints: Iterable[Versions] = ()) -> FixOutcome:
        """Search. ``hints`` are tried first: pins that have mended another cell."""
        found, remark = None, ""
        try:
            found = next(filter(None, map(self._passing, hints)), None)
            found = found or self._mend(self._start, frozenset())
            if found and (smaller := self._smallest(found)) is not found:
                found = smaller  # which stands if the cells run out
                found = self._nearest(found)
        except _OutOfCellsError:
            remark = f"the search stopped after {MOST_CELLS} cells"
        tried = [attempt for attempt in self._attempts.values() if attempt.changes]
        if found:
            return FixOutcome(found.pins, tried)
        before = set(map(break_key, self._start.breaks))
        better = [one for one in tried if one.is_known and set(map(break_key, one.breaks)) < before]
        return FixOutcome(
            {}, tried, min(better, key=lambda one: len(one.breaks), default=None), remark
        )

    def _mend(self, start: Attempt, behind: frozenset[BreakKey]) -> Attempt | None:
        """Get past the first break of ``start``, and then past those that lie behind it."""
        if start.passes:
            return start
        focus = start.breaks[0]
        behind |= {break_key(focus)}
        followed: list[Attempt] = []
        for candidates in self._rounds(start, focus, behind):
            further = []
            for attempt in candidates:
                if attempt.passes:
                    return attempt
                if attempt not in followed:
                    further.append(attempt)
                if self._is_independent(attempt, start):
                    return self._mend(attempt, behind)
            further.sort(key=lambda attempt: (len(attempt.changes), len(attempt.breaks)))
            for attempt in further[:_MOST_FOLLOWED]:
                followed.append(attempt)
                if found := self._mend(attempt, behind):
                    return found
        return None

    def _rounds(
        self, start: Attempt, focus: Cause, behind: frozenset[BreakKey]
    ) -> Iterator[Iterator[Attempt]]:
        """Rounds of attempts that are rid of ``focus``, from the fewest changes to the most."""
        suspects = self._suspects(start, focus)

        def look(*passes: _Pass) -> Iterator[Attempt]:
            for one in passes:
                yield from self._look(start, focus, behind, one)

        if _absent_module(focus) and self._variants.absent:
            pins = {name: entry.version for name, entry in self._variants.absent.items()}
            attempt = self._try({**start.pins, **pins})
            if attempt and _side(attempt, behind) == "far":
                yield iter([attempt])
        is_new = break_key(focus) not in map(break_key, self._start.breaks)
        moved = self._replaced(start.changes) if is_new else []
        yield look(_Pass(moved), _Pass(suspects, admitted_only=True), _Pass(suspects))
        yield look(_Pass(suspects, may_move_others=True))
        yield look(_Pass(self._neighbours(suspects)), _Pass(suspects, every_release=True))

    def _look(
        self, start: Attempt, focus: Cause, behind: frozenset[BreakKey], one: _Pass
    ) -> Iterator[Attempt]:
        """In each direction of each package, the nearest release that is rid of ``focus``.

        All directions widen together, so a near release of one comes before a far one of another.
        """
        lines = self._directions(start, one)
        longest = max((len(releases) for _, releases in lines), default=0)
        sizes = range(1, longest + 1) if one.every_release else horizons(longest)
        done = set()
        for size in sizes:
            found = []
            for number, (name, releases) in enumerate(lines):
                if number in done or (one.every_release and size > len(releases)):
                    continue
                attempt_at = partial(self._move, start, focus, name, releases, one)
                side_of = partial(_side_at, attempt_at, behind)
                if one.every_release:
                    place = size - 1 if side_of(size - 1) == "far" else None
                else:
                    place = find_nearest(min(size, len(releases)), side_of)
                if place is not None and (attempt := attempt_at(place)):
                    done.add(number)
                    found.append((place, attempt))
                    if attempt.passes:  # only a nearer release is of interest now
                        size = place
                    if place == 0 and self._is_independent(attempt, start):
                        break
            found.sort(key=lambda pair: pair[0])
            yield from (attempt for _, attempt in found)

    def _directions(self, start: Attempt, one: _Pass) -> list[tuple[str, list[str]]]:
        """The older and the newer releases of each package, the nearest first."""
        entries = {**self._cell.packages, **start.changes}
        lines = []
        for name in one.names:
            for releases in self._variants.others(name, entries[name].version):
                if one.admitted_only:
                    releases = [version for version in releases if self._is_admitted(name, version)]
                lines.append((name, releases))
        return lines

    def _is_admitted(self, name: str, version: str) -> bool:
        return all(version in line.specifier for line in self._cell.lines_for(name))

    def _move(
        self, start: Attempt, focus: Cause, name: str, releases: list[str], one: _Pass, place: int
    ) -> Attempt | None:
        """Try one release on top of ``start``. None if that is not allowed or not possible."""
        pins = {**start.pins, name: releases[place]}
        changes = self._changes(pins)
        if changes is None:
            return None
        if not one.may_move_others and not set(self._replaced(changes)) <= pins.keys():
            return None
        module, asker = _absent_module(focus), (focus.blame or Blame()).asker
        if module and name != asker and not self._providers.find(module, changes.values()):
            return Attempt(changes, [focus])  # nothing new has the module, so it need not be run
        return self._screen(changes, focus) or self._try(pins)

    def _screen(self, changes: Entries, focus: Cause) -> Attempt | None:
        """Run only the import that failed, and return the attempt if it fails in the same way.

        That spares the other probes of a large cell. The first trial, which often passes, skips it.
        """
        attempt = Attempt(changes, [focus])
        key = frozenset(attempt.pins.items())
        if key in self._attempts or len(self._attempts) == 1 or not focus.subject:
            return None
        probes = replace(self._probes, imports=(focus.subject,), checks={}, commands={})
        attempt.result = self._run(attempt, replace(probes, discover=None))
        asker = (focus.blame or Blame()).asker
        for cause in breaks_of(attempt.result):
            # Another release of the asker may no longer ask for it.
            is_asked = asker not in changes or (cause.blame or Blame()).asker == asker
            if is_asked and break_key(cause) == break_key(focus):
                attempt.breaks = [focus, *self._start.breaks]  # no other is known to be mended
                self._attempts[key] = attempt
                return attempt
        return None

    def _suspects(self, start: Attempt, focus: Cause) -> list[str]:
        """The packages that the blame names; with no blame, the direct dependencies or all."""
        blame, present = focus.blame or Blame(), self._cell.packages.keys() | start.changes.keys()
        named = [blame.lacker, blame.asker, *focus.involved[:_MOST_INVOLVED]]
        if suspects := [name for name in dict.fromkeys(named) if name and name in present]:
            return suspects
        direct = self._probes.discover.distributions if self._probes.discover else None
        return [name for name in direct or self._cell.packages if name in present]

    def _neighbours(self, suspects: Sequence[str]) -> list[str]:
        """What the suspects depend on."""
        names: set[str] = set()
        for name in self._cell.packages.keys() & suspects:
            entry = self._cell.packages[name]
            needed = self._checker.files.dependencies(entry, self._cell.target)
            names.update(self._cell.packages if needed is None else needed)
        return sorted((names & self._cell.packages.keys()) - set(suspects))

    def _is_independent(self, attempt: Attempt, start: Attempt) -> bool:
        """Whether all that is left broke before as well, and has nothing to do with the change."""
        changed = attempt.pins.items() - start.pins.items()
        before = set(map(break_key, start.breaks))
        for cause, (name, _) in product(attempt.breaks, changed):
            blame = cause.blame or Blame()
            if break_key(cause) not in before or name in (blame.lacker, blame.asker):
                return False
        return True

    def _smallest(self, found: Attempt) -> Attempt:
        """Drop each change that the rest pass without, and last those that others brought along."""
        for name in sorted(found.changes, key=lambda name: name not in self._cell.packages):
            fewer = {other: version for other, version in found.pins.items() if other != name}
            changes = self._changes(fewer) if fewer else None
            if changes and len(changes) < len(found.changes):
                found = self._passing(fewer) or found
        return found

    def _nearest(self, found: Attempt) -> Attempt:
        """Take each change back to the nearest release that passes. Metadata may have chosen it."""
        for name in self._replaced(found.changes):
            for releases in self._variants.others(name, self._cell.packages[name].version):
                if found.pins.get(name) in releases:
                    found = self._nearer(found, name, releases[: releases.index(found.pins[name])])
        return found

    def _nearer(self, found: Attempt, name: str, releases: list[str]) -> Attempt:
        def attempt_at(place: int) -> Attempt | None:
            pins = {**found.pins, name: releases[place]}
            changes = self._changes(pins)
            return self._try(pins) if changes and len(changes) <= len(pins) else None

        def side_of(place: int) -> Side:
            if attempt := attempt_at(place):
                return "far" if attempt.passes else "near"
            return "skip"

        place = find_nearest(len(releases), side_of)
        return found if place is None else attempt_at(place) or found

    def _replaced(self, changes: Entries) -> list[str]:
        return [name for name in changes if name in self._cell.packages]

    def _passing(self, pins: Versions) -> Attempt | None:
        attempt = self._try(pins)
        return attempt if attempt and attempt.passes else None

    def _changes(self, pins: Versions) -> Entries | None:
        key = frozenset(pins.items())
        if key not in self._resolved:
            try:
                self._resolved[key] = self._variants.changes(pins)
            except UnresolvedError as error:
                refusal = error.refusal
                if refusal.failure == "uv" and not is_fault_of_a_release(refusal.detail):
                    raise
                log.debug("%s: %s", _spelt(pins), error)
                self._resolved[key] = None
        return self._resolved[key]

    def _try(self, pins: Versions) -> Attempt | None:
        """Install the cell with ``pins`` in an environment of its own, and probe it."""
        changes = self._changes(pins)
        if changes is None:
            return None
        attempt = Attempt(changes)
        key = frozenset(attempt.pins.items())
        if key in self._attempts:
            return self._attempts[key]
        attempt.result = self._run(attempt, self._probes_for(changes))
        attempt.breaks = self._breaks_in(attempt.result)
        has_verdict = bool(attempt.breaks) or attempt.result.verdict not in (
            "undecided",
            "untested",
        )
        attempt.is_known = has_verdict and changes.keys() <= attempt.result.installed.keys()
        self._attempts[key] = attempt
        return attempt

    def _probes_for(self, changes: Entries) -> Probes:
        """The cell's probes, with each import that broke and whose asker stays as it is."""
        if not self._probes.discover:
            return self._probes
        retried = []
        for cause in self._start.breaks:
            asker = (cause.blame or Blame()).asker
            if cause.subject and asker in self._cell.packages and asker not in changes:
                retried.append(cause.subject)
        discovery = replace(self._probes.discover, retried=tuple(retried))
        return replace(self._probes, discover=discovery)

    def _run(self, attempt: Attempt, probes: Probes) -> CellResult:
        if len(self._attempts) > MOST_CELLS:
            raise _OutOfCellsError
        if attempt.pins != self._announced:
            self._announced = attempt.pins
            log.info("trying %s", _spelt(attempt.pins))
        cell = replace(self._cell, packages={**self._cell.packages, **attempt.changes})
        (result,) = self._checker.check([(cell, probes)], quiet=True)
        return result

    def _breaks_in(self, result: CellResult) -> list[Cause]:
        return [cause for cause in breaks_of(result) if break_key(cause) not in self._ignored]


def _side_at(
    attempt_at: Callable[[int], Attempt | None], behind: frozenset[BreakKey], place: int
) -> Side:
    return _side(attempt_at(place), behind)


def _side(attempt: Attempt | None, behind: frozenset[BreakKey]) -> Side:
    """An attempt is on the far side if it has none of the breaks that were met on the way."""
    if not attempt or not attempt.is_known:
        return "skip"
    return "far" if behind.isdisjoint(map(break_key, attempt.breaks)) else "near"


def _absent_module(cause: Cause) -> str | None:
    """The module that a break misses, if no installed package should have it."""
    if cause.kind == "missing-module" and cause.blame and not cause.blame.lacker:
        return cause.blame.missing
    return None


def _spelt(pins: Versions) -> str:
    return one_line(" ".join(f"{name}=={version}" for name, version in pins.items()))
