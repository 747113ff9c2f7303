"""Turning an axis's ranges, ``latest`` and ``pre`` into the releases that the index has."""

from dataclasses import replace

from packaging.specifiers import SpecifierSet

from smokegrid.matrix.axes import distinct, row_order
from smokegrid.matrix.model import LATEST, PRE, Axis, Matrix, Row
from smokegrid.matrix.new_releases import cells_for_new_releases
from smokegrid.model.case import Pins
from smokegrid.model.errors import BadInputError
from smokegrid.packages.frozen import frozen_entry
from smokegrid.packages.settings import Settings


def expand_ranges(matrix: Matrix, use_cache: bool = True) -> Matrix:
    """Return the matrix with every cell known. Doing that a second time changes nothing."""
    if matrix.new_releases or not (matrix.direct or any(axis.needs_index for axis in matrix.axes)):
        return matrix
    settings = Settings.load(matrix.sources)
    axes, new_releases = [], []
    for axis in matrix.axes:
        expanded, newest = _expand(axis, settings, use_cache)
        axes.append(expanded)
        for row in expanded.rows:
            if row in newest or _has_source(matrix, axis.pins(row)):
                new_releases.append(axis.pins(row))
    matrix = replace(matrix, axes=tuple(axes), new_releases=tuple(new_releases))
    return replace(matrix, added=cells_for_new_releases(matrix, use_cache))


def _expand(axis: Axis, settings: Settings, use_cache: bool) -> tuple[Axis, list[Row]]:
    """Expand one axis. Also returns the rows that ``latest`` and ``pre`` add to those it lists."""
    listed = set(map(row_order, axis.rows))
    versions = {}
    for column, name in enumerate(axis.names):
        if axis.ranges or any(row[column] in (LATEST, PRE) for row in axis.rows):
            versions[name] = _versions(name, settings, use_cache)

    rows, newest = [], []
    for given in axis.rows:
        pins = axis.pins(given)
        for name, value in pins.items():
            if value in (LATEST, PRE):
                pins[name] = _in_range(name, "", versions[name], prereleases=value == PRE)[-1]
        rows.append(tuple(pins.values()))
        if row_order(rows[-1]) not in listed:
            newest.append(rows[-1])
    for text in axis.ranges:
        (name,) = axis.names
        for version in _in_range(name, text, versions[name]):
            rows.append((version,))
    if axis.ranges:
        rows.sort(key=row_order)
    return Axis(axis.names, distinct(rows)), newest


def _in_range(name: str, text: str, versions: list[str], prereleases: bool = False) -> list[str]:
    """The versions in a range. Pre-releases count if it names one, or holds nothing else."""
    found = list(SpecifierSet(text).filter(versions, prereleases=prereleases or None))
    if not versions:
        raise BadInputError(f"every release of {name} is yanked; list a version to test it anyway")
    if not found:
        raise BadInputError(
            f"no release of {name} is in the range {text!r}; "
            f"the newest are {', '.join(versions[-5:])}"
        )
    return found


def _has_source(matrix: Matrix, pins: Pins) -> bool:
    return any(value in matrix.direct.get(name, ()) for name, value in pins.items())


def _versions(name: str, settings: Settings, use_cache: bool) -> list[str]:
    """A package's versions that are not yanked, from old to new."""
    entry = frozen_entry(settings, "releases", name)
    if use_cache and entry and (stored := entry.read(list[str])):
        return stored
    from smokegrid.packages.index import list_releases  # slow to import

    versions = []
    for release in list_releases(name, settings):
        if not release.yanked:
            versions.append(str(release.version))
    if entry:
        entry.write(versions)
    return versions
