"""Telling the library's faults from those between a release and its companions.

A companion is another package that is installed with a release, such as werkzeug with flask.
"""

from collections.abc import Hashable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from smokegrid.model.cause import Cause
from smokegrid.model.results import BROKEN, CellResult
from smokegrid.model.values import requirement_name
from smokegrid.packages.locks.resolved import UnresolvedError
from smokegrid.workflows.bounds.cells import (
    LibraryCells,
    VersionChoice,
    blames_in,
    causes_in,
    side_of,
)
from smokegrid.workflows.check.fix import break_key
from smokegrid.workflows.search import DeltaSearch, Side, Subset, find_passing, narrow

_MOST_MOVES = 4  # of one companion at a time through its releases, for one trial
_MOST_RELEASES = 7  # that are tried in one such move


@dataclass(frozen=True)
class ReleaseTrial:
    """Some pinned releases, and the furthest that the library got with them."""

    asked: VersionChoice
    today: CellResult  # with the newest companions
    result: CellResult  # with ``companions``
    companions: Mapping[str, str] = field(default_factory=dict)  # each at most this version
    # The companions that it may need older, which the requirements of the tests do not allow.
    held_up: frozenset[str] = frozenset()

    @property
    def passes(self) -> bool:
        return self.result.verdict == "pass"

    @property
    def is_broken(self) -> bool:
        return self.result.verdict in BROKEN

    @property
    def choice(self) -> VersionChoice:
        """What gave ``result``."""
        return VersionChoice(self.asked.pins, {**self.asked.caps, **self.companions})


@dataclass(frozen=True)
class CompanionBound:
    """A bound that a release should have declared: it fails from this version of a companion."""

    name: str
    passed: str
    failed: str
    reason: str

    @property
    def requirement(self) -> str:
        return f"{self.name}<{self.failed}"


def lacked_by(result: CellResult, names: Iterable[str], library: str) -> Cause | None:
    """A cause in which the library, or its tests, asked one of ``names`` for what it lacks."""
    for cause in causes_in(result):
        blame = cause.blame
        if blame and blame.asker in (None, library) and blame.lacker in set(names):
            return cause
    return None


def fault_of(result: CellResult) -> Hashable:
    """What is equal for cells that break in the same way."""
    return frozenset(map(break_key, causes_in(result)))


class CompanionSearch:
    """Tries releases of one dependency, and remembers which companions they needed older."""

    def __init__(self, cells: LibraryCells, known: Mapping[str, str] | None = None) -> None:
        self._cells, self._library = cells, cells.library
        self._worked = dict(known or {})  # the companions of the latest trial that needed any
        self._guilty = set(self._worked)
        self._tools = set(map(requirement_name, self._library.tools))

    def attempt(self, asked: VersionChoice, *, thorough: bool = False) -> ReleaseTrial:
        """Run a cell. If it breaks, run it again with the companions of its own date.

        Only the companions that are blamed go back in time. A ``thorough`` attempt goes on with all
        of them, and then with other releases of the likely ones.
        """
        today = self._cells.run(asked)
        first = ReleaseTrial(asked, today, today)
        lacked = lacked_by(today, asked.pins, self._library.name)
        # A name, unlike a module, may be one that the release takes from a companion.
        is_certain = lacked and (not thorough or lacked.kind == "missing-module")
        if not first.is_broken or is_certain:
            return first

        trial = self._dated(first, self._guilty)
        if self._is_open(trial) and self._worked:
            trial = _better(self._with(trial, self._worked), trial)
        if thorough and not trial.passes:
            trial = self._search(first, trial)
        if trial.passes:
            self._worked = dict(trial.companions)
            self._guilty.update(trial.companions)
        return trial

    def bounds(self, trial: ReleaseTrial) -> list[CompanionBound]:
        """For a trial that needed older companions, the first release of each that breaks it."""
        trial = self._fewest(trial)
        return [bound for name in trial.companions if (bound := self._bound(trial, name))]

    def unbuilt(self, trial: ReleaseTrial) -> list[str]:
        """The blamed companions of which no release as old as the pins has a wheel."""
        moment = self._release_date(trial)
        if not moment:
            return []
        names = []
        for name in self._suspects(trial):
            as_old = set()
            for version, release in self._cells.releases(name).items():
                if release.uploaded and release.uploaded <= moment:
                    as_old.add(version)
            if as_old and as_old.isdisjoint(self._cells.candidates(name)):
                names.append(name)
        return names

    def _is_open(self, trial: ReleaseTrial) -> bool:
        """Whether a trial is broken, and the blame does not yet say that the library is why."""
        return trial.is_broken and not lacked_by(trial.result, trial.asked.pins, self._library.name)

    def _search(self, first: ReleaseTrial, trial: ReleaseTrial) -> ReleaseTrial:
        whole = self._dated(trial, self._closure(first))
        if whole.passes:
            return self._fewest(whole)
        if not self._is_open(whole):
            return whole
        if not self._suspects(trial) and fault_of(whole.result) == fault_of(first.result):
            return trial  # no companion makes a difference
        if not self._suspects(trial):
            trial = whole
        moved: list[str] = []
        while self._is_open(trial) and len(moved) < _MOST_MOVES:
            names = [*self._suspects(trial), *self._suspects(first), *trial.companions]
            name = next((name for name in names if name not in moved), None)
            if not name:
                break
            further = self._move(trial, name)
            moved = [*moved, name]
            trial = further or trial
        return self._fewest(trial) if trial.passes else trial

    def _move(self, trial: ReleaseTrial, name: str) -> ReleaseTrial | None:
        """Find a release of one companion with which a trial passes, or another is blamed."""
        versions = self._cells.candidates(name)
        if (dated := self._of_the_date(trial, name)) in versions:
            versions = versions[versions.index(dated) :]
        if (newest := trial.today.installed.get(name)) in versions:  # that the others allow
            versions = versions[: versions.index(newest) + 1]

        def trial_at(place: int) -> ReleaseTrial:
            caps = {**trial.companions, name: versions[place]}
            result = self._cells.run(replace(trial, companions=caps).choice)
            return replace(trial, companions=caps, result=result)

        def fault_at(place: int) -> Hashable:
            moved = trial_at(place)
            if side_of(moved.result) == "skip":
                return "skip"
            is_new = fault_of(moved.result) != fault_of(trial.result)
            is_anothers = self._suspects(moved)[:1] not in ([], [name])
            if not self._is_open(moved) or (is_new and is_anothers):
                return "pass"
            return fault_of(moved.result)

        place = find_passing(len(versions), fault_at, _MOST_RELEASES)
        return None if place is None else trial_at(place)

    def _suspects(self, trial: ReleaseTrial) -> list[str]:
        """The companions that the blame names. What the library itself asks of one is no sign."""
        names: list[str | None] = []
        for blame in blames_in(trial.result):
            if blame.asker not in (None, self._library.name):
                names += [blame.lacker, blame.asker]
        for cause in causes_in(trial.result):
            names += cause.involved
        return self._companions(trial, names)

    def _companions(self, trial: ReleaseTrial, names: Iterable[str | None]) -> list[str]:
        fixed = {*trial.asked.pins, *self._library.own_names, *self._tools}
        installed = trial.result.installed
        return [name for name in dict.fromkeys(names) if name in installed and name not in fixed]

    def _closure(self, trial: ReleaseTrial) -> list[str]:
        """All that the pinned releases bring along."""
        try:
            return self._cells.resolve(VersionChoice(trial.asked.pins), trial.asked.pins)
        except UnresolvedError:  # it takes a package of the project, or a build
            return list(trial.result.installed)

    def _dated(self, trial: ReleaseTrial, names: Iterable[str]) -> ReleaseTrial:
        """Take ``names`` back to the date of the pins, and each companion that is blamed then."""
        seen = set(trial.companions)
        while trial.is_broken:
            caps = {}
            for name in self._companions(trial, [*sorted(names), *self._suspects(trial)]):
                version = None if name in seen else self._of_the_date(trial, name)
                seen.add(name)
                if version and Version(version) < Version(trial.result.installed[name]):
                    caps[name] = version
            if not caps:
                break
            trial = self._with(trial, {**trial.companions, **caps})
        return trial

    def _release_date(self, trial: ReleaseTrial) -> datetime | None:
        """When the oldest of the pinned releases came out, if the index says."""
        pinned = [self._cells.releases(one)[version] for one, version in trial.asked.pins.items()]
        return min((release.uploaded for release in pinned if release.uploaded), default=None)

    def _of_the_date(self, trial: ReleaseTrial, name: str) -> str | None:
        """A companion's newest release when the pins came out. With no dates, its oldest."""
        versions, releases = self._cells.candidates(name), self._cells.releases(name)
        moment = self._release_date(trial)
        uploads = {version: releases[version].uploaded for version in versions}
        if moment and len(set(uploads.values())) > 1:
            for version in reversed(versions):
                if (uploaded := uploads[version]) and uploaded <= moment:
                    return version
        return versions[0] if versions else None

    def _with(self, trial: ReleaseTrial, companions: Mapping[str, str]) -> ReleaseTrial:
        """Run a trial with other companions, or the nearest ones that can be installed."""
        caps = dict(companions)
        held_up = set(trial.held_up)
        while True:
            result = self._cells.run(replace(trial, companions=caps).choice)
            if side_of(result) != "skip":
                return ReleaseTrial(trial.asked, trial.today, result, caps, frozenset(held_up))
            raised = raised_to_fit(self._cells, caps, result)
            if result.why and self._tools.intersection(one.asker for one in result.why.declared):
                held_up.update(raised)
            if not raised:
                return replace(trial, held_up=frozenset(held_up))
            caps |= raised

    def _fewest(self, trial: ReleaseTrial) -> ReleaseTrial:
        """A passing trial with only those older companions that it needs."""

        def trial_with(names: Subset) -> ReleaseTrial:
            caps = {name: trial.companions[name] for name in sorted(names)}
            result = self._cells.run(replace(trial, companions=caps).choice)
            return replace(trial, companions=caps, result=result)

        def side_with(names: Subset) -> Side:  # the search looks for what makes the difference
            return "far" if trial_with(names).passes else "near"

        search = DeltaSearch({name: frozenset([name]) for name in trial.companions})
        likely = [*self._suspects(replace(trial, result=trial.today)), *sorted(self._guilty)]
        return trial_with(search.minimize(search.everything, likely, side_with, lambda _: None))

    def _bound(self, trial: ReleaseTrial, name: str) -> CompanionBound | None:
        others = {one: version for one, version in trial.companions.items() if one != name}
        unbound = replace(trial, companions=others).choice
        installed = self._cells.run(unbound).installed
        if name not in installed:
            return None
        between = SpecifierSet(f">={trial.companions[name]},<={Version(installed[name]).public}")
        versions = list(between.filter(self._cells.candidates(name), prereleases=True))
        choices = [VersionChoice(unbound.pins, {**unbound.caps, name: one}) for one in versions]
        choices[-1] = unbound
        good, bad = narrow(0, len(choices) - 1, lambda at: side_of(self._cells.run(choices[at])))
        if good == bad:
            return None
        self._cells.confirm(choices[good], choices[bad])
        reason = self._cells.run(choices[bad]).reason
        return CompanionBound(name, versions[good], versions[bad], reason)


def raised_to_fit(
    cells: LibraryCells, versions: Mapping[str, str], conflict: CellResult
) -> dict[str, str]:
    """For those of ``versions`` that a conflict finds too old, the first releases that are not."""
    raised = {}
    for declared in conflict.why.declared if conflict.why else ():
        name = declared.name
        with suppress(InvalidRequirement):  # as for a requirement with alternatives
            needed = Requirement(declared.requirement.split(" or ")[0]).specifier
            fitting = list(needed.filter(cells.candidates(name))) if name in versions else []
            if fitting and Version(fitting[0]) > Version(versions[name]):
                raised[name] = fitting[0]
    return raised


def _better(one: ReleaseTrial, other: ReleaseTrial) -> ReleaseTrial:
    return one if one.passes else other
