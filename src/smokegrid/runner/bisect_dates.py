"""Bisecting time: the same requirements, resolved against the index as it was."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta

from packaging.version import Version

from smokegrid.errors import BadInputError, UndecidedError
from smokegrid.matrix.model import Matrix
from smokegrid.matrix.selectors import Selector
from smokegrid.matrix.values import parse_cutoff, parse_requirement
from smokegrid.resolve.index import Release, list_releases
from smokegrid.resolve.settings import Settings
from smokegrid.results.model import CellResult
from smokegrid.runner.bisect import Boundary, Trials, hold_other_axes, other_axes, search, unpinned
from smokegrid.runner.options import RunOptions


def bisect_dates(
    matrix: Matrix,
    package: str | None,
    ends: tuple[str, str],
    only: Selector,
    options: RunOptions,
    on_trial: Callable[[str, CellResult], None],
) -> Boundary:
    """``ends`` is the good moment and the bad one. ``package`` is left unpinned."""
    good, bad = ends
    if good == bad:
        raise BadInputError(f"--good and --bad are both {good}")
    early, late = sorted(ends)
    loose = _following(matrix, package)
    trials = Trials(lambda held, moment: (_as_of(loose, moment), held), options, on_trial)
    hold_other_axes(trials, other_axes(_as_of(matrix, early), package, only), good, bad)

    # Only a release of a package that differs between the two ends is worth stopping at.
    settings = Settings.load(_as_of(matrix, late).sources)
    names = _differing(trials.at(good), trials.at(bad))
    if not names:
        raise UndecidedError(f"{good} and {bad} install the same versions, yet only one passes")
    listings = {name: list_releases(name, settings) for name in names}
    moments = {m for found in listings.values() for release in found for m in _moments(release)}
    inner = sorted((moment for moment in moments if early < moment < late), reverse=good > bad)
    boundary = search(trials, [good, *inner, bad], {})

    earlier, later = boundary.good_cell, boundary.bad_cell
    earlier, later = (earlier, later) if good < bad else (later, earlier)
    start, end = sorted((boundary.last_good, boundary.first_bad))
    appeared = [
        f"{name}=={release.version}"
        for name in _differing(earlier, later)
        for release in listings.get(name) or list_releases(name, settings)
        if release.version == Version(later.installed.get(name, "0"))
        and any(start < moment <= end for moment in _upload_moments(release))
    ]
    return replace(boundary, releases=tuple(appeared))


def _following(matrix: Matrix, package: str | None) -> Matrix:
    """``matrix`` with ``package`` required at whatever version each moment gives."""
    if not package:
        return matrix
    extras = ",".join(matrix.extras.get(package, ()))
    loose = unpinned(matrix, package)
    overrides = tuple(x for x in loose.overrides if parse_requirement(x).name != package)
    requirement = f"{package}[{extras}]" if extras else package
    return replace(loose, requires=(*loose.requires, requirement), overrides=overrides)


def _as_of(matrix: Matrix, moment: str) -> Matrix:
    return replace(matrix, sources=replace(matrix.sources, exclude_newer=moment))


def _differing(one: CellResult, other: CellResult) -> list[str]:
    return sorted({name for name, _ in one.installed.items() ^ other.installed.items()})


def _upload_moments(release: Release) -> list[str]:
    """For each file, the first whole second at which it was there."""
    times: list[datetime] = [f.uploaded for f in release.wheels or release.files if f.uploaded]
    return sorted(parse_cutoff(time + timedelta(seconds=1)) for time in times)


def _moments(release: Release) -> list[str]:
    """When a release began to appear, and when the last of its wheels had."""
    moments = _upload_moments(release)
    return moments[:1] + moments[-1:]
