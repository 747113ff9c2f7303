"""``bounds``, step by step: the Pythons, each range, all floors together, and the results."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

from msgspec import structs
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from smokegrid.engine.engine import Engine
from smokegrid.model.errors import BadInputError, Status, UndecidedError, exit_status, suggest
from smokegrid.model.results import (
    FORMAT,
    CellKey,
    CellResult,
    Expected,
    MatrixInfo,
    Results,
    timestamp,
)
from smokegrid.model.selectors import version_order
from smokegrid.model.text import join_words, publishable
from smokegrid.model.version import __version__
from smokegrid.packages.dependencies import FOR_DEVELOPERS
from smokegrid.packages.interpreters import find_interpreter
from smokegrid.packages.locks.pyproject import Pyproject
from smokegrid.results.selection import conditions_of, outcome_of
from smokegrid.workflows.bounds.advice import RangeAdvice, advise
from smokegrid.workflows.bounds.cells import CellLog, LibraryCells, blames_in, is_uninstallable
from smokegrid.workflows.bounds.library import DeclaredDependency, Library
from smokegrid.workflows.bounds.ranges import MOST_WITHOUT_A_PASS, RangeSearch, TestedRange
from smokegrid.workflows.bounds.together import FloorsTogether, PassingStart
from smokegrid.workflows.check.findings import NotChecked
from smokegrid.workflows.check.variants import PublishedReleases


@dataclass(frozen=True)
class BoundsScope:
    """Which of a library's ranges are searched, and how closely."""

    packages: tuple[str, ...] = ()
    extras: tuple[str, ...] = ()
    pythons: tuple[str, ...] = ()
    every_release: bool = False


@dataclass(frozen=True)
class FloorsTrial:
    """What came of running floors together: the versions that passed, or why none did."""

    python: str
    extra: str
    versions: dict[str, str] = field(default_factory=dict)
    problem: str = ""


@dataclass
class BoundsAnswer:
    """What is known of a library's ranges."""

    library: Library
    ranges: list[TestedRange] = field(default_factory=list)
    advice: dict[DeclaredDependency, RangeAdvice] = field(default_factory=dict)
    floors: list[FloorsTrial] = field(default_factory=list)
    not_checked: list[NotChecked] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)  # against writing the advice
    cells_run: int = 0

    @property
    def changes(self) -> list[RangeAdvice]:
        return [advice for advice in self.advice.values() if advice.is_change]

    @property
    def is_known(self) -> bool:
        """Whether every range has both ends, and its floor has passed with the others."""
        has_problem = any(trial.problem for trial in self.floors)
        return not has_problem and all(found.is_known for found in self.ranges)

    @property
    def status(self) -> Status:
        refused = any(found.holds is False for found in self.ranges)
        return exit_status(refused=refused, undecided=not self.is_known)

    def why_not_writable(self) -> str:
        """Why the advice cannot go into pyproject.toml; nothing if it can."""
        library = self.library
        if not library.folder:
            return f"{library.name} {library.version} is a published release, and not a folder"
        if not Pyproject(library.folder).project:
            return (
                "the dependencies are declared in setup.py or another file of the build, and not "
                "under [project] in pyproject.toml; put the advice there yourself"
            )
        if not library.is_static:
            return (
                "pyproject.toml lists the dependencies as dynamic; put the advice into the file "
                "that the build reads them from"
            )
        if not self.is_known:
            return "not every range was seen to pass at both of its ends"
        return "; ".join(self.doubts)


class BoundsRun:
    """Checks the ranges of one library. ``on_result`` is told of each cell, and what it is for."""

    def __init__(
        self,
        engine: Engine,
        library: Library,
        scope: BoundsScope,
        on_result: Callable[[str, CellResult], None],
    ) -> None:
        self._library, self._scope = library, scope
        self._log = CellLog(engine, library, PublishedReleases(library.sources), on_result)
        self._cells = cache(lambda python, extra: LibraryCells(self._log, python, extra))
        self._starts: dict[tuple[str, str], PassingStart] = {}
        self._answer = BoundsAnswer(library, not_checked=list(library.not_checked))

    def search(self) -> BoundsAnswer:
        answer = self._answer
        dependencies = self._chosen_dependencies()
        work: dict[tuple[str, str], list[DeclaredDependency]] = defaultdict(list)
        for dependency in dependencies:
            for python in self._pythons_for(dependency):
                work[python, dependency.extra].append(dependency)
        for python, extra in sorted(work, key=lambda key: (version_order(key[0]), key[1])):
            self._search_ranges(python, extra, work[python, extra])
        self._search_where_releases_run()
        answer.ranges.sort(key=lambda found: version_order(found.python))
        self._run_floors()
        answer.ranges.sort(key=lambda found: dependencies.index(found.dependency))

        for dependency in dependencies:
            if tested := [found for found in answer.ranges if found.dependency == dependency]:
                answer.advice[dependency] = advise(tested)
        answer.doubts += self._lost_pythons()
        answer.not_checked += self._left_out()
        answer.cells_run = self._log.cells_run
        return answer

    # What to search

    def _chosen_dependencies(self) -> list[DeclaredDependency]:
        library, scope = self._library, self._scope
        declared = [one for one in dict.fromkeys(library.dependencies) if one.name != library.name]
        names = {dependency.name for dependency in declared}
        extras = {dependency.extra for dependency in library.dependencies} - {""}
        for name in sorted(set(scope.packages) - names):
            raise BadInputError(f"{library.name} does not depend on {name}; {suggest(name, names)}")
        asked = set(map(canonicalize_name, scope.extras))
        for extra in sorted(asked - extras - {"none"}):
            raise BadInputError(f"{library.name} has no extra {extra!r}; {suggest(extra, extras)}")
        for_users = {extra for extra in extras if not FOR_DEVELOPERS.match(extra)}

        chosen = [one for one in declared if one.extra in {"", *(asked or for_users)}]
        if scope.packages:
            chosen = [one for one in chosen if one.name in scope.packages]
            others = set(scope.packages) - {one.name for one in chosen}
            chosen += [one for one in declared if one.name in others]
        elif left := sorted({one.extra for one in declared} - {one.extra for one in chosen} - {""}):
            self._note(library.name, f"its extras {join_words(left)}; pass --extra NAME")
        return list(filter(self._has_releases, chosen))

    def _has_releases(self, dependency: DeclaredDependency) -> bool:
        if dependency.name in self._library.own_names:
            self._note(dependency.name, "it is a local package, so no release of it was tried")
        elif dependency.requirement.url:
            self._note(dependency.name, "it comes from an address, so it has no range")
        else:
            return True
        return False

    def _pythons_for(self, dependency: DeclaredDependency) -> list[str]:
        """By default the oldest Python, and the newest if only that has the newest release."""
        library, asked = self._library, self._scope.pythons
        for python in asked:
            if not library.allows(python):
                raise BadInputError(
                    f"{library.name} needs Python {library.requires_python}, not {python}"
                )
            find_interpreter(python)
        if not asked and not library.pythons:
            raise UndecidedError(
                f"{library.name} needs Python {library.requires_python}, and none of those from "
                "3.9 on is installed; install one, for example with `uv python install`"
            )
        pythons = list(filter(dependency.applies, asked or library.pythons))
        if not pythons:
            marker = dependency.requirement.marker
            self._note(dependency.name, f"its marker does not hold here: {marker}")
        if asked or len(pythons) < 2:
            return pythons
        oldest = self._installable(dependency, pythons[0])
        for python in reversed(pythons[1:]):
            newest = self._installable(dependency, python)[-1:]
            if newest and (not oldest or version_order(newest[0]) > version_order(oldest[-1])):
                return [pythons[0], python]
        return pythons[:1]

    def _installable(self, dependency: DeclaredDependency, python: str) -> list[str]:
        cells, name = self._cells(python, dependency.extra), dependency.name
        return [version for version in cells.releases(name) if not cells.obstacle(name, version)]

    # Searching

    def _start(self, python: str, extra: str) -> PassingStart:
        if (python, extra) not in self._starts:
            plain = self._starts.get((python, ""))
            start = PassingStart(self._cells(python, extra), plain.held if plain else {})
            self._starts[python, extra] = start
            start.find(sys.maxsize if self._scope.every_release else MOST_WITHOUT_A_PASS)
        return self._starts[python, extra]

    def _search_ranges(
        self, python: str, extra: str, dependencies: Sequence[DeclaredDependency]
    ) -> None:
        try:
            start = self._start(python, extra)
        except UndecidedError as error:
            for dependency in dependencies:
                self._answer.ranges.append(TestedRange(dependency, python, [], problem=str(error)))
            return
        if start.result.verdict != "pass":
            self._answer.ranges += [self._with_no_start(start, one) for one in dependencies]
            return
        if not start.held:  # then the floors do not wait for each other
            searches = filter(lambda search: search.usable, map(start.search, dependencies))
            start.cells.run_all([search.choice(search.usable[0]) for search in searches])
        for dependency in sorted(dependencies, key=lambda one: one.name not in start.held):
            search = start.search(dependency)
            try:
                self._search_range(search, start)
            except UndecidedError as error:
                search.range.problem = str(error)
            self._answer.ranges.append(search.range)

    def _search_range(self, search: RangeSearch, start: PassingStart) -> None:
        found, name = search.range, search.range.dependency.name
        if self._scope.every_release:
            search.try_all()
        else:
            installed = start.result.installed.get(name, "").partition("+")[0]
            tried = start.tried.get(name) if start.held.keys() == {name} else None
            search.find_ends([installed, *(tried.trials if tried else ())])
        if not found.highest:
            found.problem = "no release that was tried passed"
            return
        if name in start.held:
            start.hold(name, found.trials[found.highest])
        if undeclared := search.undeclared_companion():
            found.problem = (
                f"{self._library.name} uses {undeclared}, which it does not declare, and breaks "
                f"with its newest release: {found.trials[found.highest].today.reason}; "
                "add it to the dependencies, and run again"
            )
            return
        search.find_companion_faults()
        if search.has_own_faults and (other := self._other_python(found)):
            search.try_elsewhere(self._cells(other, found.dependency.extra))
        if found.below and found.below in found.broken:
            for companion in start.companions(name).unbuilt(found.trials[found.below]):
                why = f"its releases as old as {name} {found.below} have no wheel for Python "
                self._note(companion, f"{why}{found.python}; --build {companion} tries them")

    def _other_python(self, found: TestedRange) -> str | None:
        """The oldest Python that the library allows; on the oldest, the newest."""
        pythons = sorted({*self._library.allowed_pythons, found.python}, key=version_order)
        pythons = list(filter(found.dependency.applies, pythons))
        other = pythons[-1] if pythons[0] == found.python else pythons[0]
        return None if other == found.python else other

    def _with_no_start(self, start: PassingStart, dependency: DeclaredDependency) -> TestedRange:
        """A range of which nothing passed. Only a release that is blamed counts against it."""
        name, newest = dependency.name, start.newest
        found = TestedRange(dependency, start.cells.python, list(start.cells.releases(name)))
        if tried := start.tried.get(name):
            found.skipped = tried.skipped
            for version, trial in tried.trials.items():
                if any(name in (one.asker, one.lacker) for one in blames_in(trial.result)):
                    found.trials[version] = trial
        found.problem = f"no cell passed; the newest releases gave {outcome_of(newest)}"
        if found.broken and not self._scope.every_release:
            found.problem += "; --all tries every release"
        if newest.verdict == "no-wheel":
            found.problem += "; to build a package from source, pass --build NAME"
        return found

    def _search_where_releases_run(self) -> None:
        """Search the Python on which failed releases run, so that no advice takes them from it."""
        for found in list(self._answer.ranges):
            done = {one.python for one in self._answer.ranges if one.dependency == found.dependency}
            for python in set(found.runs_elsewhere.values()) - done if found.broken else ():
                self._search_ranges(python, found.dependency.extra, [found.dependency])

    def _run_floors(self) -> None:
        """Run each range's floor with the others, on the oldest Python that it was searched on."""
        oldest: dict[DeclaredDependency, str] = {}
        for found in self._answer.ranges:
            oldest.setdefault(found.dependency, found.python)
        for python, extra in dict.fromkeys((oldest[one], one.extra) for one in oldest):
            ranges = []
            for found in self._answer.ranges:
                if found.python == python and found.dependency.extra in ("", extra):
                    ranges.append(found)
            names = {found.dependency.name for found in ranges}
            if len(names) < 2 or not all(found.is_known for found in ranges):
                continue
            try:
                versions = FloorsTogether(self._start(python, extra), ranges).run()
                self._answer.floors.append(FloorsTrial(python, extra, versions))
            except UndecidedError as error:
                self._answer.floors.append(FloorsTrial(python, extra, problem=str(error)))

    # What is left open

    def _lost_pythons(self) -> Iterator[str]:
        """Where advice from newer Pythons leaves the oldest with no release to install."""
        for advice in self._answer.changes:
            dependency, (searched, advised) = advice.dependency, next(iter(advice.ranges.items()))
            for python in filter(dependency.applies, self._library.pythons[:1]):
                releases = self._installable(dependency, python)
                is_older = version_order(python) < version_order(searched)
                if is_older and releases and not any(SpecifierSet(advised).filter(releases)):
                    yield (
                        f"{dependency.name}{advised} has no release for Python {python}; "
                        f"add --python {python}"
                    )

    def _left_out(self) -> Iterator[NotChecked]:
        searched = {found.dependency.name for found in self._answer.ranges}
        for start in self._starts.values():
            for name in sorted(start.held.keys() - searched):
                why = f"its newest release breaks {self._library.name}; pass --package {name}"
                yield NotChecked(name, why)
        pythons = {found.python for found in self._answer.ranges}
        left = [python for python in self._library.pythons if python not in pythons]
        if pythons and left:
            yield NotChecked(self._library.name, f"Python {join_words(left)}; pass --python X.Y")
        absent = []
        for minor in range(6, int(min(pythons, key=version_order, default="3.0")[2:])):
            if self._library.allows(python := f"3.{minor}") and python not in left:
                absent.append(python)
        if absent and self._library.requires_python:
            why = f"Python {join_words(absent)}: not installed here, or older than 3.9"
            yield NotChecked(self._library.name, why)

    def _note(self, package: str, why: str) -> None:
        if (note := NotChecked(package, publishable(why))) not in self._answer.not_checked:
            self._answer.not_checked.append(note)

    def results(self) -> Results:
        """The cells as a matrix's results, but for retries with companions that never helped.

        A failure that does not count against a range is an expected one, so the gate agrees.
        """
        library, answer = self._library, self._answer
        names = dict.fromkeys(found.dependency.name for found in answer.ranges)
        counted = []
        for found in answer.ranges:
            for trial in map(found.trials.__getitem__, found.broken):
                counted += [trial.today, trial.result]
                names.update(dict.fromkeys(trial.today.pins))
        for result in self._log.results.values():
            if result.verdict == "pass" or result.flaky:
                names.update(dict.fromkeys(result.pins))

        cells: dict[CellKey, CellResult] = {}
        expected = []
        for (python, extra, _), result in self._log.results.items():
            if not result.pins.keys() <= names.keys():
                continue
            if result.verdict == "undecided" and is_uninstallable(result):
                continue  # it was stepped over, and has no verdict for the gate
            newest = self._log.results.get((python, extra, ()), result)
            versions = result.installed or newest.installed | result.pins
            cell = structs.replace(result, pins={name: versions.get(name) for name in names})
            if cell.key in cells and (cell.verdict == "pass" or not cell.installed):
                continue
            cells[cell.key] = cell
            if cell.verdict != "pass" and answer.is_known and result not in counted:
                expected.append(Expected(conditions_of(cell), cell.cause))
        matrix = MatrixInfo(
            name=library.name,
            description=f"The releases that were tried to find the bounds of {library.name}.",
            axes=[[name] for name in names],
            requires=[f"{library.name}=={library.version}"] if library.version else [],
            exclude_newer=library.sources.exclude_newer,
            expected=expected,
        )
        return Results(
            format=FORMAT,
            created=timestamp(),
            smokegrid=__version__,
            matrix=matrix,
            hosts=self._log.engine.hosts_of(cells.values()),
            cells=list(cells.values()),
        )
