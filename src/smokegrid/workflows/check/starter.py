"""The content of a first matrix for a project."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from smokegrid.model.case import Target
from smokegrid.model.errors import UndecidedError
from smokegrid.model.values import parse_requirement, requirement_line
from smokegrid.packages.locks.model import ExtrasAndGroups, public_version
from smokegrid.packages.locks.pyproject import DependencyList, Pyproject
from smokegrid.packages.locks.resolved import ResolvedLock
from smokegrid.packages.locks.targets import best_wheel
from smokegrid.static.imports import top_level
from smokegrid.system.host import this_platform
from smokegrid.workflows.check.targets import CheckOptions, ProjectTarget, open_project
from smokegrid.workflows.check.variants import PublishedReleases

MOST_AXES = 3


@dataclass
class StarterMatrix:
    """A project's dependencies: those that it imports most on axes, and the rest in every cell."""

    project: str
    python: str
    requires: list[str] = field(default_factory=list)
    axes: dict[str, list[str]] = field(default_factory=dict)
    supported: list[str] = field(default_factory=list)


def starter_matrix(folder: Path) -> StarterMatrix:
    """Each axis goes from the locked version, or the declared floor, to the latest release."""
    target = open_project(folder, CheckOptions())
    place = Target(target.config.python[0], this_platform())
    matrix = StarterMatrix(target.discovery.project, place.python)
    requirements = _declared(target, place)
    if not requirements and target.lock.path.suffix != ".txt" and target.is_package:
        matrix.requires.append("..")  # only building it tells what it needs
    locked = {}
    if not isinstance(target.lock, ResolvedLock) and target.lock.covers(place):
        locked = target.lock.packages(ExtrasAndGroups(), place)

    releases = PublishedReleases(target.lock.scope.sources)
    imported = Counter(canonicalize_name(top_level(use.spec)) for use in target.discovery.uses)
    for wanted in sorted(requirements, key=lambda one: -imported[canonicalize_name(one.name)]):
        first = _floor(wanted)
        if wanted.name in locked:
            first = str(public_version(locked[wanted.name].version) or "")
        is_plain = not wanted.url and not wanted.marker and (first or not wanted.specifier)
        if is_plain and len(matrix.axes) < MOST_AXES:
            if first and wanted.name not in locked:
                first = _first_with_wheel(wanted, first, releases, place)
            key = requirement_line(wanted.name, sorted(wanted.extras))
            matrix.axes[key] = list(filter(None, (first, "latest")))
            if wanted.specifier:
                matrix.supported.append(f"{wanted.name}{wanted.specifier}")
        else:
            matrix.requires.append(str(wanted))
    return matrix


def _declared(target: ProjectTarget, place: Target) -> list[Requirement]:
    written = Pyproject(target.folder).requirements[DependencyList("project")]
    if written or target.lock.path.suffix != ".txt":
        return [one.requirement for one in written]
    lines = target.lock.lines(ExtrasAndGroups(), place)
    return [parse_requirement(line.text) for line in lines if not line.direct]


def _first_with_wheel(
    wanted: Requirement, floor: str, releases: PublishedReleases, place: Target
) -> str:
    """A floor, or if the index has it with no wheel for ``place``, the next release with one."""
    try:
        admitted = [one for one in releases.of(wanted.name) if one.version in wanted.specifier]
    except UndecidedError:
        return floor
    if not admitted or admitted[0].version != Version(floor):
        return floor
    for release in admitted:
        is_final = not release.yanked and not release.version.is_prerelease
        if is_final and best_wheel(release.wheels, Target(place.python)):
            return str(release.version)
    return floor


def _floor(requirement: Requirement) -> str:
    """The lowest version that a requirement admits, if it names it."""
    for part in requirement.specifier:
        if part.operator in ("==", ">=", "~=") and "*" not in part.version:
            return part.version
    return ""
