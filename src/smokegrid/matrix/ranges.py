"""Turning an axis's ranges into the releases that the index has."""

from dataclasses import replace

from packaging.specifiers import SpecifierSet

from smokegrid.matrix.axes import distinct
from smokegrid.matrix.model import Axis, Matrix
from smokegrid.model.errors import BadInputError
from smokegrid.model.selectors import version_order
from smokegrid.packages.frozen import frozen_entry
from smokegrid.packages.settings import Settings


def expand_ranges(matrix: Matrix, use_cache: bool = True) -> Matrix:
    """A range leaves out yanked releases, and pre-releases unless it names one or has no other."""
    if not any(axis.ranges for axis in matrix.axes):
        return matrix
    settings = Settings.load(matrix.sources)
    return replace(matrix, axes=tuple(_expand(axis, settings, use_cache) for axis in matrix.axes))


def _expand(axis: Axis, settings: Settings, use_cache: bool) -> Axis:
    if not axis.ranges:
        return axis
    (name,) = axis.names
    there = _versions(name, settings, use_cache)
    rows = list(axis.rows)
    for text in axis.ranges:
        if not (found := list(SpecifierSet(text).filter(there))):
            raise BadInputError(
                f"no release of {name} is in the range {text!r}; "
                f"the newest are {', '.join(there[-5:]) or 'all yanked'}"
            )
        rows += [(version,) for version in found]
    return Axis(axis.names, distinct(sorted(rows, key=lambda row: version_order(row[0]))))


def _versions(name: str, settings: Settings, use_cache: bool) -> list[str]:
    entry = frozen_entry(settings, "releases", name)
    if use_cache and entry and (stored := entry.read(list[str])):
        return stored
    from smokegrid.packages.index import list_releases  # slow to import

    versions = [str(x.version) for x in list_releases(name, settings) if not x.yanked]
    if entry:
        entry.write(versions)
    return versions
