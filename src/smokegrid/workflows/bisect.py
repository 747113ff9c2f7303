"""``bisect``: finding the first bad release of a package, or the first bad date."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial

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
from smokegrid.workflows.search import Boundary, OnTrial, Trials, find_boundary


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


@dataclass(frozen=True)
class _Search:
    """The points to search among, with the other axes held where the two ends differ."""

    held: Combination
    trials: Trials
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
    search = _fix_other_axes(engine, choices, case_at, (good, bad), on_trial)

    untried = {}
    for point, release in zip(points, releases, strict=True):
        if release.yanked:
            untried[point] = "yanked"
        elif not release.wheels and package not in matrix.build:
            untried[point] = "no-wheel: it has only a source archive"
        elif is_excluded(search.held, point):
            untried[point] = "excluded by the matrix"
    return search.bisect(points, untried)


def bisect_dates(
    engine: Engine,
    matrix: Matrix,
    package: str | None,
    ends: tuple[str, str],
    only: Selector,
    on_trial: OnTrial,
) -> Bisection:
    """Bisect time: the same requirements, resolved against the index as it was.

    ``ends`` is the good moment and the bad one. ``package`` is left unpinned.
    """
    good, bad = ends
    if good == bad:
        raise BadInputError(f"--good and --bad are both {good}")
    early, late = sorted(ends)
    loose = _following(matrix, package) if package else matrix

    def case_at(held: Combination, moment: str) -> Case:
        return next(cases_of(_as_of(loose, moment), [held]))

    choices = _other_axes(_as_of(matrix, early), package, only)
    search = _fix_other_axes(engine, choices, case_at, ends, on_trial)

    # Only a release of a package that differs between the two ends is worth stopping at.
    names = _differing(search.trials.at(good), search.trials.at(bad))
    if not names:
        raise UndecidedError(f"{good} and {bad} install the same versions, yet only one passes")
    settings = Settings.load(_as_of(matrix, late).sources)
    listings = {name: list_releases(name, settings) for name in names}
    moments: set[str] = set()
    for releases in listings.values():
        for release in releases:
            uploads = _upload_moments(release)  # from its first wheel to its last
            moments.update(moment for moment in uploads[:1] + uploads[-1:] if early < moment < late)
    found = search.bisect([good, *sorted(moments, reverse=good > bad), bad], {})

    start, end = sorted((found.boundary.last_good, found.boundary.first_bad))
    later = search.trials.at(end)
    appeared = []
    for name in _differing(found.good_cell, found.bad_cell):
        for release in listings.get(name) or list_releases(name, settings):
            is_installed = release.version == Version(later.installed.get(name, "0"))
            if is_installed and any(start < moment <= end for moment in _upload_moments(release)):
                appeared.append(f"{name}=={release.version}")
    return replace(found, releases=tuple(appeared))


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
    engine: Engine,
    choices: Sequence[Combination],
    case_at: Callable[[Combination, str], Case],
    ends: tuple[str, str],
    on_trial: OnTrial,
) -> _Search:
    """Settle on the first of ``choices`` with which the good end passes and the bad one breaks."""
    good, bad = ends
    misfits: list[tuple[str, CellResult]] = []
    spent = 0
    for held in choices:
        trials = Trials(engine, partial(case_at, held), on_trial)
        if trials.at(good).verdict != "pass":
            misfits.append((f"--good {good} does not pass", trials.at(good)))
        elif trials.at(bad).verdict == "pass":
            misfits.append((f"--bad {bad} passes", trials.at(bad)))
        elif trials.at(bad).verdict not in BROKEN:
            misfits.append((f"--bad {bad} was not probed", trials.at(bad)))
        else:
            return _Search(held, trials, spent)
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
