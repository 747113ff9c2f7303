"""Finding both ends of the range of one dependency, on one Python."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from packaging.version import Version

from smokegrid.model.errors import UndecidedError
from smokegrid.results.selection import outcome_of
from smokegrid.workflows.bounds.cells import (
    LibraryCells,
    VersionChoice,
    blames_in,
    is_uninstallable,
    side_of,
)
from smokegrid.workflows.bounds.companions import (
    CompanionBound,
    CompanionSearch,
    ReleaseTrial,
    fault_of,
    lacked_by,
)
from smokegrid.workflows.bounds.library import DeclaredDependency
from smokegrid.workflows.search import Side, find_passing, narrow

MOST_WITHOUT_A_PASS = 20  # releases that are tried in search of a first one that works
_MOST_UNKNOWN = 3  # releases that give no verdict, before the search gives up


@dataclass(frozen=True)
class CompanionFault:
    """A release that works, but not with the newest of its companions."""

    version: str
    reason: str
    bounds: list[CompanionBound]


@dataclass
class TestedRange:
    """What is known of one declared range on one Python."""

    dependency: DeclaredDependency
    python: str
    releases: list[str]  # all that the range admits, the oldest first
    trials: dict[str, ReleaseTrial] = field(default_factory=dict)  # of those that were installed
    skipped: dict[str, str] = field(default_factory=dict)  # why each of these cannot be installed
    unknown: dict[str, str] = field(default_factory=dict)  # why each of these gave no verdict
    # Releases that fail by a fault of their own, and the other Python on which such a one passed.
    runs_elsewhere: dict[str, str] = field(default_factory=dict)
    companion_faults: list[CompanionFault] = field(default_factory=list)
    fails_together: str | None = None  # the newest release that fails with the other floors
    problem: str = ""  # why the search was not finished

    @property
    def passed(self) -> list[str]:
        return [one for one in self.releases if one in self.trials and self.trials[one].passes]

    @property
    def failed(self) -> list[str]:
        return [one for one in self.releases if one in self.trials and not self.trials[one].passes]

    @property
    def broken(self) -> list[str]:
        """The releases that count against the range.

        An old one that only runs on another Python does not. A new one does, since an installer
        would choose it.
        """
        highest = Version(self.highest or "0")
        excused = {version for version in self.runs_elsewhere if Version(version) < highest}
        return [version for version in self.failed if version not in excused]

    @property
    def lowest(self) -> str | None:
        return next(iter(self.passed), None)

    @property
    def highest(self) -> str | None:
        return next(reversed(self.passed), None)

    @property
    def below(self) -> str | None:
        """The newest release that failed under the lowest."""
        lowest = Version(self.lowest or "0")
        return next((one for one in reversed(self.failed) if Version(one) < lowest), None)

    @property
    def above(self) -> str | None:
        """The oldest release that failed over the highest."""
        if not self.highest:
            return None
        return next((one for one in self.failed if Version(one) > Version(self.highest)), None)

    @property
    def lowest_today(self) -> str | None:
        """The lowest release that passed with the newest companions."""
        return next((one for one in self.passed if not self.trials[one].companions), None)

    @property
    def is_known(self) -> bool:
        """Whether both ends are known. A release with no verdict between them changes neither."""
        if self.problem or not self.lowest or not self.highest:
            return False
        start = self.releases.index(self.below) if self.below else 0
        end = self.releases.index(self.above) if self.above else len(self.releases)
        outside = self.releases[start : self.releases.index(self.lowest)]
        outside += self.releases[self.releases.index(self.highest) : end]
        return self.unknown.keys().isdisjoint(outside)

    @property
    def holds(self) -> bool | None:
        if self.broken:
            return False
        return True if self.is_known else None


class RangeSearch:
    """Searches the releases of one dependency. ``caps`` keep the others from what breaks."""

    def __init__(
        self,
        cells: LibraryCells,
        dependency: DeclaredDependency,
        caps: Mapping[str, str],
        companions: CompanionSearch,
    ) -> None:
        self._cells, self._name = cells, dependency.name
        self._caps, self._companions = caps, companions
        self._without_verdict = 0
        self.range = TestedRange(dependency, cells.python, list(cells.releases(self._name)))
        for version in self.range.releases:
            if obstacle := cells.obstacle(self._name, version):
                self.range.skipped[version] = obstacle
        self.usable = [one for one in self.range.releases if one not in self.range.skipped]

    def choice(self, version: str) -> VersionChoice:
        return VersionChoice({self._name: version}, self._caps)

    def find_working(
        self, is_enough: Callable[[ReleaseTrial], bool], most: int = MOST_WITHOUT_A_PASS
    ) -> ReleaseTrial | None:
        """Find any release that passes, or whose trial ``is_enough``: the ends, then between."""
        for thorough in (False, True):
            for ends in (self.usable[::-1], self.usable):
                end = self._first_installed(ends)
                if end and (trial := self._try(end, thorough)) and is_enough(trial):
                    return trial

        def fault_at(place: int) -> Hashable:
            trial = self._try(self.usable[place])
            if not trial:
                return "skip"
            return "pass" if is_enough(trial) else fault_of(trial.result)

        place = find_passing(len(self.usable), fault_at, most)
        return None if place is None else self._try(self.usable[place])

    def find_ends(self, known: Iterable[str]) -> None:
        """Find the lowest and the highest release that work. ``known`` have been run before."""
        for version in filter(self.usable.__contains__, known):
            self._try(version)
        if not self.range.passed and not self.find_working(lambda trial: trial.passes):
            return
        for releases in (self.usable[::-1], self.usable):
            if end := self._first_installed(releases):
                self._try(end)
        self._find_edge(self.usable[::-1])
        self._find_edge(self.usable)

    def try_all(self) -> None:
        """Try every release."""
        self._cells.run_all(list(map(self.choice, self.usable)))
        for version in reversed(self.usable):
            self._try(version, thorough=True)
        for version in self.range.failed:
            for neighbour in self._passing_neighbours(version):
                self._confirm(neighbour, version)

    def undeclared_companion(self) -> str | None:
        """A companion that the highest release needs older only because the library uses it."""
        trial = self.range.trials[self.range.passed[-1]]
        undeclared = trial.companions.keys() - {one.name for one in self._cells.needs}
        cause = lacked_by(trial.today, undeclared, self._cells.library.name)
        return cause.blame.lacker if cause and cause.blame else None

    def find_companion_faults(self) -> None:
        """Find from which release on today's companions do, and the bounds of those that fail."""
        found = self.range
        needy = [version for version in found.passed if found.trials[version].companions]
        examples = needy[-1:]
        first = found.lowest_today
        if first and (older := [one for one in needy if Version(one) < Version(first)]):
            releases = self.usable[self.usable.index(older[-1]) : self.usable.index(first) + 1]
            releases.reverse()
            choices = list(map(self.choice, releases))
            good, bad = narrow(
                0, len(choices) - 1, lambda place: side_of(self._cells.run(choices[place]))
            )
            self._cells.confirm(choices[good], choices[bad])
            self._try(releases[good])
            trial = self._try(releases[bad], thorough=True)
            examples = [releases[bad] if trial and trial.passes else older[-1]]
            examples += [one for one in needy[-1:] if one not in older]
        for version in examples:
            trial = found.trials[version]
            bounds = self._companions.bounds(trial)
            found.companion_faults.append(CompanionFault(version, trial.today.reason, bounds))

    def try_elsewhere(self, other: LibraryCells) -> None:
        """Find out whether the releases that fail by their own fault run on another Python."""
        found = self.range
        for failed in self._runs_of_failures():
            own = [version for version in failed if self._is_own_fault(found.trials[version])]
            nearest = failed[-1] if failed[-1] == found.below else failed[0]
            is_there = nearest in other.releases(self._name)
            if nearest not in own or not is_there or other.obstacle(self._name, nearest):
                continue
            if CompanionSearch(other).attempt(self.choice(nearest), thorough=True).passes:
                found.runs_elsewhere.update(dict.fromkeys(own, other.python))

    @property
    def has_own_faults(self) -> bool:
        return any(self._is_own_fault(self.range.trials[one]) for one in self.range.failed)

    def _is_own_fault(self, trial: ReleaseTrial) -> bool:
        """Whether the error came from another package's code, and not from the library's."""
        library = self._cells.library.name
        if lacked_by(trial.result, [self._name], library):
            return False
        return any(blame.asker not in (None, library) for blame in blames_in(trial.result))

    def _runs_of_failures(self) -> list[list[str]]:
        runs: list[list[str]] = [[]]
        for version in self.usable:
            if version in self.range.passed:
                runs.append([])
            elif version in self.range.trials:
                runs[-1].append(version)
        return list(filter(None, runs))

    def _passing_neighbours(self, version: str) -> list[str]:
        tried = [one for one in self.usable if one in self.range.trials]
        place = tried.index(version)
        return [one for one in tried[max(place - 1, 0) : place + 2] if one in self.range.passed]

    def _find_edge(self, releases: Sequence[str]) -> None:
        """Bisect from the last of ``releases`` that has passed to the next that has failed.

        Only the release at the boundary is worth a thorough attempt. If that passes, what it needed
        is tried with those that failed before, and the search goes on.
        """

        def side_at(place: int) -> Side:
            trial = self._try(releases[place])
            return side_of(trial.result) if trial else "skip"

        while True:
            near = max(map(releases.index, self.range.passed))
            failed = [place for place in map(releases.index, self.range.failed) if place > near]
            if not failed:
                return None
            good, bad = narrow(near, min(failed), side_at)
            trial = self._try(releases[bad], thorough=True)
            if trial and not trial.passes:
                return self._confirm(releases[good], releases[bad])
            for place in sorted(failed, reverse=True):
                if side_at(place) == "near":
                    break

    def _confirm(self, good: str, bad: str) -> None:
        trials = self.range.trials
        try:
            self._cells.confirm(trials[good].choice, trials[bad].choice)
        except UndecidedError:
            trials.clear()  # with a flaky probe, no single result can be believed
            raise

    def _first_installed(self, releases: Sequence[str]) -> str | None:
        for version in releases:
            if self._try(version):
                return version
        return None

    def _try(self, version: str, thorough: bool = False) -> ReleaseTrial | None:
        """Try a release, unless it is known to pass. None if it has to be stepped over."""
        found = self.range
        if version in found.skipped or version in found.unknown:
            return None
        if version in found.trials and found.trials[version].passes:
            return found.trials[version]
        trial = self._companions.attempt(self.choice(version), thorough=thorough)
        found.trials.pop(version, None)
        blamed = {name for one in blames_in(trial.result) for name in (one.asker, one.lacker)}
        if trial.is_broken and (held_up := sorted(trial.held_up & blamed)):
            found.unknown[version] = (
                f"broken with the {held_up[0]} that the test requirements allow, and may work with "
                "an older one; pass a smaller --group, or --require"
            )
        elif trial.passes or trial.is_broken:
            found.trials[version] = trial
            return trial
        elif self._cells.is_ruled_out_by_tests(trial.choice):
            found.unknown[version] = (
                "ruled out by the test requirements, though not for your users "
                f"({trial.result.reason}); pass a smaller --group, or --require"
            )
        elif is_uninstallable(trial.result):
            found.skipped[version] = trial.result.reason
        else:
            found.unknown[version] = outcome_of(trial.result)
            self._without_verdict += 1
            if self._without_verdict >= _MOST_UNKNOWN:
                raise UndecidedError(f"{self._name} {version} is {found.unknown[version]}")
        return None
