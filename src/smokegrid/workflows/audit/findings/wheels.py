"""Packages that have wheels, but none for a target."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from smokegrid.packages.locks.model import LockedCell, Package
from smokegrid.packages.locks.targets import Target
from smokegrid.workflows.audit.findings.places import Sighting

_NEWEST_GLIBC = 99


def find_missing_wheels(cells: Sequence[LockedCell]) -> Iterator[Sighting]:
    for cell in cells:
        for package in cell.packages.values():
            if text := missing_wheel(package, cell.target, "{where}"):
                yield Sighting("no-wheel", package.name, text, cell)


def missing_wheel(package: Package, target: Target, where: str) -> str | None:
    """A package with no wheel at all is built everywhere, which is no fault of one target."""
    if not package.wheels or target.best_wheel(package.wheels):
        return None
    result = "it would be built from source" if package.sdist else "it cannot be installed"
    if not replace(target, glibc=_NEWEST_GLIBC).best_wheel(package.wheels):
        return f"{package} has no wheel for {where}, so {result}"
    newer = range(target.glibc, _NEWEST_GLIBC + 1)
    floor = next(n for n in newer if replace(target, glibc=n).best_wheel(package.wheels))
    return (
        f"{package} has no wheel for {where} with glibc 2.{target.glibc} "
        f"(it needs 2.{floor}), so {result}"
    )
