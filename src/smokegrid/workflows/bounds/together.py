"""Searches that move several dependencies: for a first cell that passes, and for all floors."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from smokegrid.model.errors import UndecidedError
from smokegrid.model.results import BROKEN, CellResult
from smokegrid.model.text import join_words
from smokegrid.results.selection import outcome_of
from smokegrid.workflows.bounds.cells import (
    LibraryCells,
    VersionChoice,
    blames_in,
    causes_in,
    is_uninstallable,
    side_of,
)
from smokegrid.workflows.bounds.companions import CompanionSearch, ReleaseTrial, raised_to_fit
from smokegrid.workflows.bounds.library import DeclaredDependency
from smokegrid.workflows.bounds.ranges import RangeSearch, TestedRange
from smokegrid.workflows.search import DeltaSearch, Side, Subset, narrow

_MOST_IF_NOT_BLAMED = 5  # releases of one of several dependencies, when nothing points to it


class PassingStart:
    """A cell that passes, from which each dependency is moved in turn.

    It has the newest releases, but for those that break the library: ``held`` has a cap for each of
    those dependencies, and for its companions.
    """

    def __init__(self, cells: LibraryCells, held: Mapping[str, Mapping[str, str]]) -> None:
        self.cells, self.held = cells, dict(held)
        self.companions = cache(lambda name: CompanionSearch(cells))
        self.dependencies: dict[str, DeclaredDependency] = {}
        for dependency in cells.needs:
            if not dependency.requirement.url and dependency.name not in cells.library.own_names:
                self.dependencies[dependency.name] = dependency
        self.tried: dict[str, TestedRange] = {}
        self.result = cells.run(VersionChoice({}, self.caps()))
        self.newest = self.result

    def caps(self, but_for: str = "") -> dict[str, str]:
        caps: dict[str, str] = {}
        for owner, held in self.held.items():
            for name, version in held.items() if owner != but_for else ():
                caps[name] = min(version, caps.get(name, version), key=Version)
        return caps

    def search(self, dependency: DeclaredDependency) -> RangeSearch:
        name = dependency.name
        return RangeSearch(self.cells, dependency, self.caps(name), self.companions(name))

    def hold(self, name: str, trial: ReleaseTrial) -> None:
        self.held[name] = {**trial.asked.pins, **trial.companions}
        self.result = trial.result

    def find(self, most: int) -> None:
        """Move the blamed dependencies back until a cell passes, by ``most`` releases each."""
        is_passed_over = self.result.verdict == "undecided" and is_uninstallable(self.result)
        if self.result.verdict not in BROKEN and not is_passed_over:
            return
        for _ in range(2 * len(self.dependencies)):
            blamed = self._blamed(self.result)
            others = [name for name in self.dependencies if name not in blamed]
            few = most if len(self.dependencies) == 1 else _MOST_IF_NOT_BLAMED
            has_moved = (
                any(self._move(name, most) for name in blamed)
                or self._move_to_floors()
                or any(self._move(name, few) for name in others)
            )
            if not has_moved or self.result.verdict == "pass":
                return

    def _blamed(self, result: CellResult) -> list[str]:
        """The dependencies that a result names: first those that asked, then those that lack."""
        blames = blames_in(result)
        names = [blame.asker for blame in blames] + [blame.lacker for blame in blames]
        for cause in causes_in(result):
            names += cause.involved
        return [name for name in dict.fromkeys(names) if name in self.dependencies]

    def _move(self, name: str, most: int) -> bool:
        """Hold one dependency at a release that passes, or with which only others are blamed."""
        was_blamed = name in self._blamed(self.result)

        def is_enough(trial: ReleaseTrial) -> bool:
            blamed = self._blamed(trial.result)
            return trial.passes or (was_blamed and bool(blamed) and name not in blamed)

        search = self.search(self.dependencies[name])
        self.tried[name] = search.range
        if self.result.verdict not in BROKEN:  # what cannot be installed may be another package
            del search.usable[:-_MOST_IF_NOT_BLAMED]
        trial = search.find_working(is_enough, most)
        if trial:
            self.hold(name, trial)
        return bool(trial)

    def _move_to_floors(self) -> bool:
        """If the declared floors pass together, hold the fewest of them with which a cell does."""
        floors = {}
        for name in self.dependencies:
            if versions := self.cells.candidates(name):
                floors[name] = versions[0]
        if len(floors) < 2:
            return False
        pins = _fitted(self.cells, VersionChoice(floors)).pins

        def run(names: Subset) -> CellResult:
            return self.cells.run(VersionChoice({name: pins[name] for name in names}))

        def side_with(names: Subset) -> Side:
            return "far" if run(names).verdict == "pass" else "near"

        search = DeltaSearch({name: frozenset([name]) for name in pins})
        if side_with(search.everything) != "far":
            return False
        needed = search.minimize(search.everything, [], side_with, lambda _: None)
        self.held = {name: {name: pins[name]} for name in sorted(needed)}
        self.result = run(needed)
        return True


class FloorsTogether:
    """Runs the floors of several ranges in one cell, and raises the fewest that make it pass."""

    def __init__(self, start: PassingStart, ranges: Sequence[TestedRange]) -> None:
        self._cells, self._caps = start.cells, start.caps()
        self._ranges: dict[str, list[TestedRange]] = defaultdict(list)
        self._pins: dict[str, str] = {}
        needed: dict[str, str] = {}
        for found in sorted(ranges, key=lambda found: Version(found.passed[0])):
            name, lowest = found.dependency.name, found.passed[0]
            self._ranges[name].append(found)
            self._pins[name] = lowest
            needed |= found.trials[lowest].companions
        known = {name: needed[name] for name in needed.keys() - self._pins.keys()}
        self._companions = CompanionSearch(self._cells, known)

    def run(self) -> dict[str, str]:
        """The versions that passed together. Raises UndecidedError if none did."""
        trial = self._attempt(self._pins, thorough=True)
        raised = {}
        if trial.is_broken:
            blames = blames_in(trial.result)
            names = [*(one.lacker for one in blames), *(one.asker for one in blames), *self._pins]
            for name in dict.fromkeys(name for name in names if name in self._pins):
                raised[name] = self._pins[name]
                self._pins[name] = self._ranges[name][-1].passed[-1]
                if (trial := self._attempt(self._pins)).passes:
                    break
        if not trial.passes:
            floors = join_words(sorted(self._pins))
            raise UndecidedError(f"the floors of {floors} together gave {outcome_of(trial.result)}")
        for name in reversed(raised):
            self._lower(name, raised[name])
        return dict(sorted(self._attempt(self._pins).asked.pins.items()))

    def _lower(self, name: str, floor: str) -> None:
        """Take a raised package down to the lowest release that passes with the other pins."""
        versions = []
        for version in reversed(self._cells.releases(name)):
            is_between = Version(floor) <= Version(version) <= Version(self._pins[name])
            if is_between and not self._cells.obstacle(name, version):
                versions.append(version)

        def trial_at(place: int) -> ReleaseTrial:
            return self._attempt({**self._pins, name: versions[place]})

        def side_at(place: int) -> Side:
            trial = trial_at(place)
            return side_of(trial.result) if trial.asked.pins[name] == versions[place] else "skip"

        end = len(versions) - 1
        if trial_at(end).passes:
            self._pins[name] = floor
            return
        good, bad = narrow(0, end, side_at)
        self._pins[name] = versions[good]
        if not trial_at(bad).is_broken:
            return
        self._cells.confirm(trial_at(good).choice, trial_at(bad).choice)
        for found in self._ranges[name]:
            for version in versions[bad:]:
                found.trials.pop(version, None)
            found.trials |= {versions[good]: trial_at(good), versions[bad]: trial_at(bad)}
            found.fails_together = versions[bad]

    def _attempt(self, pins: Mapping[str, str], thorough: bool = False) -> ReleaseTrial:
        choice = _fitted(self._cells, VersionChoice(dict(pins), self._caps))
        return self._companions.attempt(choice, thorough=thorough)


def _fitted(cells: LibraryCells, choice: VersionChoice) -> VersionChoice:
    """Raise the pins that rule each other out, as an installer of the lowest versions would."""
    while (result := cells.run(choice)).verdict == "conflict":
        raised = raised_to_fit(cells, choice.pins, result)
        for declared in result.why.declared if result.why and not raised else ():
            if pin := choice.pins.get(declared.asker):  # it needs a release under another floor
                newer = SpecifierSet(f">{pin}").filter(cells.candidates(declared.asker))
                raised.update(zip([declared.asker], newer, strict=False))
        if not raised:
            break
        choice = replace(choice, pins={**choice.pins, **raised})
    return choice
