"""The cells of an audit: extra x platform x Python, as far as the project supports them."""

import re
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from smokegrid.model.errors import BadInputError, suggest
from smokegrid.packages.locks import targets
from smokegrid.packages.locks.model import Declarations, Lock, LockedCell, Selection
from smokegrid.packages.locks.targets import Target, parse_glibc, parse_platform, wheel_tags
from smokegrid.workflows.audit.config import NO_EXTRA, Config, split_extras

OLDEST, NEWEST, FAR = 8, 14, 40  # minor versions of Python 3
_PYTHON_IN_MARKER = re.compile(r"""python_(?:full_)?version\s*([<>=!~]+)\s*["']3\.(\d+)""")


def list_cells(lock: Lock, config: Config) -> list[LockedCell]:
    chosen = _targets(lock, config)

    def read(selection: Selection) -> list[LockedCell]:
        return [LockedCell(lock, selection, x, lock.packages(selection, x)) for x in chosen]

    with ThreadPoolExecutor(4) as pool:  # each selection is one run of uv
        return [cell for row in pool.map(read, _selections(lock.declares, config)) for cell in row]


def implied_pythons(lock: Lock, config: Config) -> list[str]:
    """Pythons that nothing asks for but a ``requires-python`` with no upper bound."""
    allowed = _allowed(lock.declares)
    if config.python or FAR not in allowed or _classified(lock.declares):
        return []
    named = _named(lock.declares)
    later = [minor for minor in allowed[1:] if minor <= NEWEST and minor not in named]
    return [f"3.{minor}" for minor in later if _has_binaries(lock, minor)]


def _selections(declares: Declarations, config: Config) -> list[Selection]:
    groups = tuple(sorted(set(map(canonicalize_name, config.groups))))
    asked = [split_extras(text) for text in config.extras]
    for kind, names, known in (
        ("extra", [name for extras in asked for name in extras], (*declares.extras, NO_EXTRA)),
        ("group", groups, declares.groups),
    ):
        for name in names:
            if name not in known:
                raise BadInputError(f"the lock has no {kind} {name!r}: {suggest(name, known)}")
    selections = []
    for extras in dict.fromkeys(asked or [(), *((extra,) for extra in declares.extras)]):
        sides = {f"extra {name}" for name in extras} | {f"group {name}" for name in groups}
        clash = next((c & sides for c in declares.conflicts if len(c & sides) > 1), None)
        if not clash:
            selections.append(Selection(extras, groups))
        elif asked or not extras:
            raise BadInputError(f"the project declares that {' and '.join(sorted(clash))} conflict")
    return selections


def _targets(lock: Lock, config: Config) -> list[Target]:
    declares = lock.declares
    samples = [_on_python(python, declares) for python in _pythons(lock, config)]
    asked = list(dict.fromkeys(map(parse_platform, config.platforms)))
    glibc = _glibc(config)
    chosen = [
        replace(sample, platform=platform, glibc=glibc.get(platform, targets.DEFAULT_GLIBC))
        for platform in asked or _platforms(declares, samples)
        for sample in samples
    ]
    covered = [x for x in chosen if any(map(x.meets, declares.environments or [""]))]
    reached = {name for x in covered for name in (x.platform, x.python)}
    missed = [
        x for x in (*asked, *(s.python for s in samples if config.python)) if x not in reached
    ]
    if missed or not covered:
        what = " or ".join(missed) or "any platform that can be audited"
        raise BadInputError(f"{lock.path}: its environments do not cover {what}")
    return covered


def _glibc(config: Config) -> dict[str, int]:
    given = config.glibc
    table = dict.fromkeys(targets.PLATFORMS, given) if isinstance(given, str) else given
    return {parse_platform(platform): parse_glibc(text) for platform, text in table.items()}


def _platforms(declares: Declarations, samples: Sequence[Target]) -> list[str]:
    def admitted(marker: str, platforms: Sequence[str]) -> list[str]:
        return [p for p in platforms if any(replace(x, platform=p).meets(marker) for x in samples)]

    found = set() if declares.environments else {p for p in targets.COMMON if "linux" in p}
    for marker in (*declares.environments, *declares.required):
        named = [p for p in targets.RARE if re.search(rf"== .{p.partition('-')[2]}\b", marker)]
        found.update(admitted(marker, targets.COMMON) or admitted(marker, targets.RARE))
        found.update(admitted(marker, [p for p in named if "linux" in p]))
    return [platform for platform in targets.PLATFORMS if platform in found]


def _pythons(lock: Lock, config: Config) -> list[str]:
    declares = lock.declares
    if config.python:
        return list(dict.fromkeys(map(_parse_python, config.python)))
    allowed, named = _allowed(declares), _named(declares)
    if not declares.requires_python:
        below = {min(named) - 1} if named else set()  # the other side of the oldest fork
        minors = {m for m in (sys.version_info.minor, *named, *below) if m >= OLDEST}
    elif FAR in allowed:
        implied = {int(python[2:]) for python in implied_pythons(lock, config)}
        minors = _classified(declares) or {allowed[0], *implied, *named.intersection(allowed)}
    else:
        minors = set(allowed)
    if not minors:
        raise BadInputError(f"{lock.path}: it allows no Python from 3.{OLDEST} on")
    return [f"3.{minor}" for minor in sorted(minors)]


def _parse_python(text: str) -> str:
    if not (found := re.fullmatch(r"(3\.\d\d?)(\.\d+)?", text.strip())):
        raise BadInputError(f"{text!r} is not a Python version such as '3.12'")
    return found[1]


def _patch(python: str, allowed: SpecifierSet | None) -> int | None:
    """The latest patch release that the project allows."""
    return next((n for n in range(99, -1, -1) if not allowed or f"{python}.{n}" in allowed), None)


def _on_python(python: str, declares: Declarations) -> Target:
    patch = _patch(python, declares.requires_python)
    if patch is None:
        raise BadInputError(f"the lock is for Python {declares.requires_python}, not {python}")
    return Target(targets.COMMON[0], python, patch)


def _allowed(declares: Declarations) -> list[int]:
    wanted, minors = declares.requires_python, range(OLDEST, FAR + 1)
    return [m for m in minors if _patch(f"3.{m}", wanted) is not None] if wanted else []


def _classified(declares: Declarations) -> set[int]:
    return {int(python[2:]) for python in declares.classifiers} & set(_allowed(declares))


def _named(declares: Declarations) -> set[int]:
    """Released Pythons at which one of the lock's markers changes its answer."""
    found = _PYTHON_IN_MARKER.findall(" ".join((*declares.forks, *declares.environments)))
    minors = {int(minor) + (operator in (">", "<=")) for operator, minor in found}
    return {minor for minor in minors if minor <= NEWEST}


def _has_binaries(lock: Lock, minor: int) -> bool:
    """False for a Python that came out after some locked package was built."""
    newest: dict[str, int] = {}
    for package in lock.everything():
        abis = {tag.abi for wheel in package.wheels for tag in wheel_tags(wheel.filename)}
        built = [int(found[1]) for abi in abis if (found := re.match(r"cp3(\d+)", abi))]
        reach = max(built) if built and not abis & {"none", "abi3"} else FAR
        newest[package.name] = max(reach, newest.get(package.name, 0))
    return all(minor <= reach for reach in newest.values())
