"""The cells of an audit: extra x platform x Python, as far as the project supports them."""

import re
import sys
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, product

from packaging.utils import canonicalize_name

from smokegrid.model.case import Target
from smokegrid.model.cause import Cause
from smokegrid.model.errors import BadInputError, suggest
from smokegrid.model.results import CellResult, Verdict
from smokegrid.packages.locks import targets
from smokegrid.packages.locks.model import ExtrasAndGroups, Lock, LockedCell, LockScope
from smokegrid.workflows.audit.config import NO_EXTRA, AuditConfig, split_extras

# Minor versions of Python 3. A lock that allows the last has no upper bound.
_OLDEST, _NEWEST, _UNBOUNDED = 8, 14, 40
_PYTHON_IN_MARKER = re.compile(r"""python_(?:full_)?version\s*([<>=!~]+)\s*["']3\.(\d+)""")


def locked_cells(lock: Lock, config: AuditConfig) -> list[LockedCell]:
    """What the lock gives each selection of extras on each target."""
    chosen = targets_of(lock, config)

    def read(selection: ExtrasAndGroups) -> list[LockedCell]:
        return [lock.cell(selection, target) for target in chosen]

    with ThreadPoolExecutor(4) as pool:  # each selection may take a run of uv
        return list(chain.from_iterable(pool.map(read, selections_of(lock, config))))


def unprobed_result(cell: LockedCell, verdict: Verdict, why: Cause) -> CellResult:
    """The result of a cell in which nothing ran."""
    target = cell.target
    blank = CellResult(
        pins=cell.pins,
        python=target.python,
        platform=target.platform,
        extra=cell.extra,
        verdict=verdict,
    )
    return blank.concluded(verdict, why)


def implied_pythons(lock: Lock, config: AuditConfig) -> list[str]:
    """The Pythons that nothing asks for but a ``requires-python`` with no upper bound."""
    allowed = _allowed_minors(lock)
    if config.python or _UNBOUNDED not in allowed or _classified_minors(lock):
        return []
    last = min(_NEWEST, _newest_built_minor(lock))
    implied = set(allowed[1:]) - _fork_minors(lock.scope)
    return [f"3.{minor}" for minor in sorted(implied) if minor <= last]


def selections_of(lock: Lock, config: AuditConfig) -> list[ExtrasAndGroups]:
    """The extras that are asked for, or else each by itself, with the groups."""
    scope = lock.scope
    groups = tuple(sorted(set(map(canonicalize_name, config.groups))))
    asked = list(map(split_extras, config.extras))
    _check_names("extra", chain.from_iterable(asked), (*scope.extras, NO_EXTRA))
    _check_names("group", groups, scope.groups)
    each_alone: list[tuple[str, ...]] = [()]
    for extra in scope.extras:
        each_alone.append((extra,))
    selections = []
    for extras in dict.fromkeys(asked or each_alone):
        selection = ExtrasAndGroups(extras, groups)
        conflict = _conflict_in(selection, scope)
        if not conflict:
            selections.append(selection)
        elif asked or not extras:
            raise BadInputError(f"the project declares that {' and '.join(conflict)} conflict")
    return selections


def _check_names(kind: str, names: Iterable[str], known: Sequence[str]) -> None:
    for name in names:
        if name not in known:
            raise BadInputError(f"the lock has no {kind} {name!r}: {suggest(name, known)}")


def _conflict_in(selection: ExtrasAndGroups, scope: LockScope) -> list[str]:
    """The parts of ``selection`` that the project declares to conflict, if any."""
    sides = {f"extra {name}" for name in selection.extras}
    sides |= {f"group {name}" for name in selection.groups}
    for conflict in scope.conflicts:
        if len(conflict & sides) > 1:
            return sorted(conflict & sides)
    return []


def targets_of(lock: Lock, config: AuditConfig) -> list[Target]:
    """The platforms and Pythons that are asked for, or else those that the lock is for."""
    asked_pythons = [_parse_python(text, lock) for text in config.python]
    asked_platforms = list(map(targets.parse_platform, config.platforms))
    pythons = asked_pythons or _default_pythons(lock, config)
    platforms = asked_platforms or _default_platforms(lock, pythons)
    glibc = _glibc_versions(config)

    covered = []
    reached = set()
    for platform, python in dict.fromkeys(product(platforms, pythons)):
        target = Target(python, platform, glibc.get(platform, targets.DEFAULT_GLIBC))
        if lock.covers(target):
            covered.append(target)
            reached |= {platform, python}
    missed = [name for name in (*asked_platforms, *asked_pythons) if name not in reached]
    if missed or not covered:
        what = " or ".join(missed) or "any platform that can be audited"
        raise BadInputError(f"{lock.path}: its environments do not cover {what}")
    return covered


def _glibc_versions(config: AuditConfig) -> dict[str, str]:
    given = config.glibc
    if isinstance(given, str):
        given = dict.fromkeys(targets.PLATFORMS, given)
    versions = {}
    for name, text in given.items():
        platform = targets.parse_platform(name)
        versions[platform] = targets.parse_glibc(text)
    return versions


def _default_platforms(lock: Lock, pythons: Sequence[str]) -> list[str]:
    """The platforms that the lock's environments mean; with none, Linux on x86-64 and Arm."""

    def admitted(marker: str, platforms: Sequence[str]) -> set[str]:
        names = set()
        for python, name in product(pythons, platforms):
            if lock.meets(Target(python, name), marker):
                names.add(name)
        return names

    found = set()
    if not lock.scope.environments:
        found = {"linux-x86_64", "linux-aarch64"}
    for marker in (*lock.scope.environments, *lock.scope.required):
        rare = admitted(marker, targets.RARE)
        found |= admitted(marker, targets.COMMON) or rare
        for platform in rare:
            system, _, machine = platform.partition("-")
            if system == "linux" and re.search(rf"== .{machine}\b", marker):
                found.add(platform)
    return [platform for platform in targets.PLATFORMS if platform in found]


def _default_pythons(lock: Lock, config: AuditConfig) -> list[str]:
    allowed, forks = _allowed_minors(lock), _fork_minors(lock.scope)
    if not lock.scope.requires_python:
        minors = {sys.version_info.minor, *forks}
        if forks:
            minors.add(min(forks) - 1)  # the other side of the oldest fork
        minors -= set(range(_OLDEST))
    elif _UNBOUNDED in allowed:
        implied = map(_minor, implied_pythons(lock, config))
        minors = _classified_minors(lock) or {allowed[0], *implied, *forks.intersection(allowed)}
    else:
        minors = set(allowed)
    if not minors:
        raise BadInputError(f"{lock.path}: it allows no Python from 3.{_OLDEST} on")
    return [f"3.{minor}" for minor in sorted(minors)]


def _parse_python(text: str, lock: Lock) -> str:
    found = re.fullmatch(r"(3\.\d\d?)(\.\d+)?", text.strip())
    if not found:
        raise BadInputError(f"{text!r} is not a Python version such as '3.12'")
    if lock.latest_patch(found[1]) is None:
        raise BadInputError(f"the lock is for Python {lock.scope.requires_python}, not {found[1]}")
    return found[1]


def _minor(python: str) -> int:
    return int(python.partition(".")[2])


def _allowed_minors(lock: Lock) -> list[int]:
    """Those that ``requires-python`` allows; none if the lock has no such setting."""
    if not lock.scope.requires_python:
        return []
    minors = range(_OLDEST, _UNBOUNDED + 1)
    return [minor for minor in minors if lock.latest_patch(f"3.{minor}") is not None]


def _classified_minors(lock: Lock) -> set[int]:
    return set(map(_minor, lock.scope.classifiers)).intersection(_allowed_minors(lock))


def _fork_minors(scope: LockScope) -> set[int]:
    """The released Pythons at which one of the lock's markers changes its answer."""
    minors = set()
    for operator, text in _PYTHON_IN_MARKER.findall(" ".join((*scope.forks, *scope.environments))):
        minor = int(text)
        if operator in (">", "<="):
            minor += 1
        if minor <= _NEWEST:
            minors.add(minor)
    return minors


def _newest_built_minor(lock: Lock) -> int:
    """The last Python for which every package with binaries has some."""
    newest: dict[str, int] = {}
    for entry in lock.entries():
        abis: set[str] = set()
        for wheel in entry.as_named.wheels:
            abis.update(tag.abi for tag in targets.wheel_tags(wheel))
        reach = max(map(int, re.findall(r"cp3(\d+)", " ".join(abis))), default=_UNBOUNDED)
        if abis & {"none", "abi3"}:
            reach = _UNBOUNDED
        newest[entry.name] = max(reach, newest.get(entry.name, 0))
    return min(newest.values(), default=_UNBOUNDED)
