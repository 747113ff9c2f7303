"""Bisecting one package's releases."""

from collections.abc import Callable

from packaging.version import Version

from smokegrid.errors import BadInputError
from smokegrid.matrix.model import Cell, Matrix
from smokegrid.matrix.selectors import Selector
from smokegrid.resolve.index import Release, list_releases
from smokegrid.resolve.settings import Settings
from smokegrid.results.model import CellResult
from smokegrid.runner.bisect import Boundary, Trials, hold_other_axes, other_axes, search, unpinned
from smokegrid.runner.options import RunOptions


def bisect_versions(
    matrix: Matrix,
    package: str,
    ends: tuple[Version, Version],
    only: Selector,
    options: RunOptions,
    on_trial: Callable[[str, CellResult], None],
) -> Boundary:
    """``ends`` is the good release and the bad one. Either may be the newer."""
    choices = other_axes(matrix, package, only)
    releases = _path(package, list_releases(package, Settings.load(matrix.sources)), *ends)
    points = [str(release.version) for release in releases]
    loose = unpinned(matrix, package)

    def place(held: Cell, point: str) -> tuple[Matrix, Cell]:
        return loose, Cell(held.python, {package: point, **held.pins})

    def is_excluded(held: Cell, point: str) -> bool:
        return any(rule.holds(place(held, point)[1].facts) for rule in matrix.exclude)

    good, bad = points[0], points[-1]
    choices = [held for held in choices if not (is_excluded(held, good) or is_excluded(held, bad))]
    if not choices:
        raise BadInputError(f"the matrix's 'exclude' rules out {package} {good} or {bad}")
    trials = Trials(place, options, on_trial)
    hold_other_axes(trials, choices, good, bad)
    untried = {
        point: "excluded by the matrix" for point in points if is_excluded(trials.held, point)
    }
    for point, release in zip(points, releases, strict=True):
        if release.yanked:
            untried[point] = "yanked"
        elif not release.wheels and package not in matrix.build:
            untried[point] = "no-wheel: it has only a source archive"
    return search(trials, points, untried)


def _path(package: str, releases: list[Release], good: Version, bad: Version) -> list[Release]:
    """The releases from ``good`` to ``bad``. Pre-releases count if either end is one."""
    ends = [_find(package, releases, version) for version in (good, bad)]
    low, high = sorted(end.version for end in ends)
    if low == high:
        raise BadInputError(f"--good and --bad are both {package} {low}")
    between = [
        release
        for release in releases
        if low < release.version < high
        and (good.is_prerelease or bad.is_prerelease or not release.version.is_prerelease)
    ]
    return [ends[0], *(between if ends[0].version == low else reversed(between)), ends[1]]


def _find(package: str, releases: list[Release], version: Version) -> Release:
    exact = [release for release in releases if release.version == version]
    builds = [release for release in releases if Version(release.version.public) == version]
    if exact or builds:
        return (exact or builds)[-1]
    older = [release.version for release in releases if release.version < version][-2:]
    newer = [release.version for release in releases if release.version > version][:2]
    near = ", ".join(map(str, [*older, *newer]))
    raise BadInputError(f"{package} has no release {version}; the nearest are {near}")
