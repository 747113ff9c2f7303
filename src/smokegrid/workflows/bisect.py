"""``bisect``: finding the first bad release of a package, or the first bad date."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Generic, TypeVar

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from smokegrid.engine.engine import Engine
from smokegrid.matrix.axes import row_order
from smokegrid.matrix.cells import cases_of, list_cells
from smokegrid.matrix.model import Combination, Matrix
from smokegrid.matrix.ranges import expand_ranges
from smokegrid.model.case import Case
from smokegrid.model.errors import BadInputError, UndecidedError
from smokegrid.model.results import BROKEN, NOT_KNOWN, UNINSTALLABLE, CellResult
from smokegrid.model.selectors import Selector
from smokegrid.model.text import count
from smokegrid.model.values import parse_cutoff, requirement_line, requirement_name, without_version
from smokegrid.packages.index import Release, list_releases
from smokegrid.packages.settings import Settings
from smokegrid.results.selection import label, outcome_of
from smokegrid.workflows.past_index import PastTrials
from smokegrid.workflows.search import Boundary, OnTrial, Trials, find_boundary

SomeTrials = TypeVar("SomeTrials", bound=Trials)


@dataclass(frozen=True)
class Bisection:
    """The answer, with the results on its two sides."""

    boundary: Boundary
    good_cell: CellResult
    bad_cell: CellResult
    far_cell: CellResult  # the result at --bad
    held: Combination  # the other axes
    cells_run: int
    releases: tuple[str, ...] = ()  # by date: what appeared between the two, as name==version
    yanked: tuple[str, ...] = ()  # by date: what the two sides install, and is yanked now
    mended_that_day: bool = False  # --bad is a date, at whose end it passes again
    constraints: tuple[str, ...] = ()  # that keep to the good side
    constrained: CellResult | None = None  # by date: the result at --bad with them


@dataclass(frozen=True)
class _Search(Generic[SomeTrials]):
    """The points to search among, with the other axes held where the two ends differ."""

    held: Combination
    trials: SomeTrials
    bad: str
    cells_spent: int  # on choices for the other axes that did not fit

    def bisect(self, points: Sequence[str], untried: dict[str, str]) -> Bisection:
        boundary, at = find_boundary(self.trials, points, untried), self.trials.at
        sides = at(boundary.last_good), at(boundary.first_bad), at(points[-1])
        return Bisection(boundary, *sides, self.held, self.cells_spent + len(self.trials.results))


def bisect_versions(
    engine: Engine,
    matrix: Matrix,
    package: str,
    ends: tuple[Version, Version],
    only: Selector,
    on_trial: OnTrial,
) -> Bisection:
    """Bisect a package's releases. ``ends`` is the good one and the bad; either may be newer."""
    choices = _other_axes(matrix, package, only)
    published = list_releases(package, Settings.load(matrix.sources))
    releases = _releases_between(package, published, *ends)
    points = [str(release.version) for release in releases]
    good, bad = points[0], points[-1]
    loose = _unpinned(matrix, package)

    def cell_at(held: Combination, point: str) -> Combination:
        return Combination(held.python, {package: point, **held.pins})

    def case_at(held: Combination, point: str) -> Case:
        return next(cases_of(loose, [cell_at(held, point)]))

    def is_excluded(held: Combination, point: str) -> bool:
        return matrix.excludes(cell_at(held, point))

    choices = [held for held in choices if not (is_excluded(held, good) or is_excluded(held, bad))]
    if not choices:
        raise BadInputError(f"the matrix's 'exclude' rules out {package} {good} or {bad}")

    def trials_for(held: Combination) -> Trials:
        return Trials(engine, partial(case_at, held), on_trial)

    search = _fix_other_axes(choices, trials_for, good, lambda _: bad)

    untried = {}
    for point, release in zip(points, releases, strict=True):
        if release.yanked:
            untried[point] = "yanked"
        elif not release.wheels and package not in matrix.build:
            untried[point] = "no-wheel: it has only a source archive"
        elif is_excluded(search.held, point):
            untried[point] = "excluded by the matrix"
    found = search.bisect(points, untried)
    boundary = found.boundary
    constraint = _constraint(package, boundary.last_good, boundary.first_bad, not boundary.skipped)
    return replace(found, constraints=(constraint,))


def bisect_dates(
    engine: Engine,
    matrix: Matrix,
    package: str | None,
    ends: tuple[str, str],
    only: Selector,
    on_trial: OnTrial,
    scratch: Path,
    bad_is_day: bool = False,
) -> Bisection:
    """Bisect time: the same requirements, resolved against the index as it was.

    ``ends`` is the good moment and the bad one. ``package`` is left unpinned. With
    ``bad_is_day``, the bad one is the end of a day at some time of which it was broken.
    """
    good, bad = ends
    if good == bad:
        raise BadInputError(f"--good and --bad are both {good}")
    early, late = sorted(ends)
    loose = _following(matrix, package) if package else matrix

    def case_at(held: Combination, moment: str) -> Case:
        return next(cases_of(_as_of(loose, moment), [held]))

    def trials_for(held: Combination) -> PastTrials:
        return PastTrials(engine, partial(case_at, held), on_trial, good, settings, scratch)

    def bad_moment(trials: PastTrials) -> str:
        return _broken_moment(trials, bad, good) if bad_is_day else bad

    settings = Settings.load(_as_of(matrix, late).sources)
    choices = _other_axes(_as_of(matrix, early), package, only)
    search = _fix_other_axes(choices, trials_for, good, bad_moment)
    trials = search.trials
    if not _differing(trials.at(good), trials.at(search.bad)):
        raise UndecidedError(f"{good} and {bad} install the same versions, yet only one passes")
    found = search.bisect([good, *_moments_between(trials, good, search.bad), search.bad], {})

    sides = found.boundary.last_good, found.boundary.first_bad
    appeared = _appeared(trials, *sorted(sides))
    constraints = _constraints(found, appeared)
    constrained = None
    if constraints:
        (constrained,) = engine.evaluate_all([trials.case_at(search.bad, constraints)])
    return replace(
        found,
        releases=tuple(f"{name}=={version}" for name, version in appeared.items()),
        yanked=tuple(dict.fromkeys([*trials.yanked_in(sides[0]), *trials.yanked_in(sides[1])])),
        mended_that_day=search.bad != bad,
        constraints=constraints,
        constrained=constrained,
    )


def _broken_moment(trials: PastTrials, end: str, good: str) -> str:
    """The end of a day; or if that passes, the day's last moment that does not, if it has one."""
    start = f"{end.partition('T')[0]}T00:00:00Z"
    if good < end:
        start = max(start, good)
    if trials.at(end).verdict != "pass":
        return end
    for moment in (*_moments_between(trials, end, start), start):
        if trials.at(moment).verdict in BROKEN:
            return moment
    return end


def _moments_between(trials: PastTrials, first: str, last: str) -> list[str]:
    """From ``first`` to ``last``, the releases of the packages that differ between the two."""
    early, late = sorted((first, last))
    moments: set[str] = set()
    for name in _differing(trials.at(first), trials.at(last)):
        for release in trials.releases(name):
            uploads = _upload_moments(release)  # from its first wheel to its last
            moments.update(moment for moment in uploads[:1] + uploads[-1:] if early < moment < late)
    return sorted(moments, reverse=first > last)


def _appeared(trials: PastTrials, start: str, end: str) -> dict[str, str]:
    """The versions that were released between two moments, and that the later one installs."""
    later = trials.at(end)
    appeared = {}
    for name in _differing(trials.at(start), later):
        for release in trials.releases(name):
            is_installed = release.version == Version(later.installed.get(name, "0"))
            if is_installed and any(start < moment <= end for moment in _upload_moments(release)):
                appeared[name] = str(release.version)
    return appeared


def _constraints(found: Bisection, appeared: Collection[str]) -> tuple[str, ...]:
    """Constraints on what appeared; failing that, on all that moved across the boundary."""
    good, bad = found.good_cell.installed, found.bad_cell.installed
    moved = [name for name in _differing(found.good_cell, found.bad_cell) if name in good]
    moved = [name for name in moved if name in bad]
    names = [name for name in moved if name in appeared] or moved
    is_exact = not found.boundary.skipped
    return tuple(_constraint(name, good[name], bad[name], is_exact) for name in names)


def _constraint(name: str, good: str, bad: str, is_exact: bool) -> str:
    """A bound that admits ``good``, and nothing from ``bad`` on."""
    last, first = Version(Version(good).public), Version(Version(bad).public)
    if last == first:  # two builds of one release
        return f"{name}=={good}"
    if last > first:
        return f"{name}>={last}"
    if is_exact and SpecifierSet(f"<{first}").contains(last, prereleases=True):
        return f"{name}<{first}"
    return f"{name}<={last}"


def _other_axes(matrix: Matrix, package: str | None, only: Selector) -> list[Combination]:
    """The cells of the matrix less ``package``, newest first.

    Packages that move together with it are left to the resolver.
    """
    axes, moving = [], {package}
    for axis in matrix.axes:
        if package in axis.names:
            moving.update(axis.names)
        else:
            axes.append(axis)
    for name in sorted(only.names & moving):
        raise BadInputError(f"--only cannot hold {name} still: it moves with the bisection")
    rules = tuple(rule for rule in matrix.exclude if not rule.names & moving)
    cells = list_cells(expand_ranges(replace(matrix, axes=tuple(axes), exclude=rules)), only)
    return sorted(cells, key=lambda cell: row_order(cell.facts.values()), reverse=True)


def _fix_other_axes(
    choices: Sequence[Combination],
    trials_for: Callable[[Combination], SomeTrials],
    good: str,
    bad_of: Callable[[SomeTrials], str],
) -> _Search[SomeTrials]:
    """Settle on the first of ``choices`` with which the good end passes and the bad one breaks."""
    misfits: list[tuple[str, CellResult]] = []
    spent = 0
    for held in choices:
        trials = trials_for(held)
        if trials.at(good).verdict != "pass":
            misfits.append((f"--good {good} does not pass", trials.at(good)))
        elif trials.at(bad := bad_of(trials)).verdict == "pass":
            misfits.append((f"--bad {bad} passes", trials.at(bad)))
        elif trials.at(bad).verdict not in BROKEN:
            misfits.append((f"--bad {bad} was not probed", trials.at(bad)))
        else:
            return _Search(held, trials, bad, spent)
        spent += len(trials.results)

    def rank(misfit: tuple[str, CellResult]) -> tuple[bool, bool, str]:
        """First one that hides the answer, and then one that got the furthest."""
        words, result = misfit
        return result.verdict not in NOT_KNOWN, result.verdict in UNINSTALLABLE, words

    words, result = min(misfits, key=rank)
    message = f"{words} in {label(result)}: {outcome_of(result)}"
    if len(choices) > 1:
        tried = count(len(choices), "choice")
        message = f"none of {tried} for the other axes fits; for example, {message}"
    if result.verdict in NOT_KNOWN:
        raise UndecidedError(message)
    raise BadInputError(message)


def _unpinned(matrix: Matrix, package: str) -> Matrix:
    """``matrix`` with no version for ``package`` among its requirements and overrides."""

    def loosen(line: str) -> str:
        return without_version(line) if requirement_name(line) == package else line

    requires, overrides = tuple(map(loosen, matrix.requires)), tuple(map(loosen, matrix.overrides))
    return replace(matrix, requires=requires, overrides=overrides)


def _following(matrix: Matrix, package: str) -> Matrix:
    """``matrix`` with ``package`` required at whatever version each moment gives."""
    loose = _unpinned(matrix, package)
    overrides = tuple(line for line in loose.overrides if requirement_name(line) != package)
    requirement = requirement_line(package, matrix.extras.get(package, ()))
    return replace(loose, requires=(*loose.requires, requirement), overrides=overrides)


def _as_of(matrix: Matrix, moment: str) -> Matrix:
    return replace(matrix, sources=replace(matrix.sources, exclude_newer=moment))


def _releases_between(
    package: str, releases: list[Release], good: Version, bad: Version
) -> list[Release]:
    """The releases from ``good`` to ``bad``. Pre-releases count if either end is one."""
    first, last = _find_release(package, releases, good), _find_release(package, releases, bad)
    low, high = sorted((first.version, last.version))
    if low == high:
        raise BadInputError(f"--good and --bad are both {package} {low}")
    prereleases = good.is_prerelease or bad.is_prerelease
    between = []
    for release in releases:
        if low < release.version < high and (prereleases or not release.version.is_prerelease):
            between.append(release)
    if first.version == high:
        between.reverse()
    return [first, *between, last]


def _find_release(package: str, releases: list[Release], version: Version) -> Release:
    """The release with that version or, failing that, a local build of it such as 1.0+cu130."""
    by_version = {release.version: release for release in releases}
    if version in by_version:
        return by_version[version]
    for release in reversed(releases):
        if Version(release.version.public) == version:
            return release
    versions = list(by_version)
    place = bisect_left(versions, version)
    near = ", ".join(map(str, versions[max(place - 2, 0) : place + 2]))
    raise BadInputError(f"{package} has no release {version}; the nearest are {near}")


def _differing(one: CellResult, other: CellResult) -> list[str]:
    return sorted({name for name, _ in one.installed.items() ^ other.installed.items()})


def _upload_moments(release: Release) -> list[str]:
    """For each file, the first whole second at which it was there."""
    moments = []
    for file in release.wheels or release.files:
        if file.uploaded:
            moments.append(parse_cutoff(file.uploaded + timedelta(seconds=1)))
    return sorted(moments)
