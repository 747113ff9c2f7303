"""The marker values and wheel tags of the platforms and Pythons that a lock is read for."""

import re
from collections.abc import Iterable
from functools import cache

from packaging import tags
from packaging.markers import InvalidMarker, Marker, UndefinedComparison, UndefinedEnvironmentName
from packaging.utils import BuildTag, InvalidWheelFilename, canonicalize_name, parse_wheel_filename

from smokegrid.model.case import Target
from smokegrid.model.errors import BadInputError, suggest
from smokegrid.packages.index import File

# A marker that admits a common platform is not taken to mean the rare ones as well.
COMMON = ("linux-x86_64", "linux-aarch64", "macos-arm64", "windows-amd64")
RARE = ("macos-x86_64", "windows-arm64", "linux-ppc64le", "linux-s390x", "linux-riscv64")
PLATFORMS = (*COMMON, *RARE)
DEFAULT_GLIBC = "2.39"
LAST_PATCH = 99  # stands for the newest patch release of a Python
ALWAYS, NEVER = "os_name != ''", "os_name == ''"  # markers that hold everywhere, and nowhere

_NEWEST_MACOS = (26, 0)
_SYSTEM_VARIABLES = ("sys_platform", "platform_system", "os_name", "platform_release")
_SYSTEMS = {
    "linux": ("linux", "Linux", "posix", "6.8.0"),
    "macos": ("darwin", "Darwin", "posix", "25.0.0"),
    "windows": ("win32", "Windows", "nt", "11"),
}
_LEGACY_MANYLINUX = {17: "manylinux2014", 12: "manylinux2010", 5: "manylinux1"}
_EXTRA_CONDITION = re.compile(r"""\bextra\s*(==|!=)\s*["']([^"']*)["']""")


def parse_platform(text: str) -> str:
    name = text.strip().lower()
    if name not in PLATFORMS:
        raise BadInputError(f"{text!r} is not a platform: {suggest(name, PLATFORMS)}")
    return name


def parse_glibc(text: str) -> str:
    found = re.fullmatch(r"2[._](\d\d?)", text.strip())
    if not found:
        raise BadInputError(f"{text!r} is not a glibc version such as '2.28'")
    return f"2.{int(found[1])}"


def glibc_minor(target: Target) -> int:
    """The 28 of glibc 2.28."""
    return int((target.glibc or DEFAULT_GLIBC).partition(".")[2])


def marker_environment(target: Target, patch: int = LAST_PATCH) -> dict[str, str]:
    """Every marker variable for ``target``, so that none is taken from the host."""
    assert target.platform, "a lock is read for a named platform"
    system, _, machine = target.platform.partition("-")
    if system == "windows":
        machine = machine.upper()
    return {
        **dict(zip(_SYSTEM_VARIABLES, _SYSTEMS[system], strict=True)),
        "platform_machine": machine,
        "platform_version": "",
        "platform_python_implementation": "CPython",
        "implementation_name": "cpython",
        "implementation_version": f"{target.python}.{patch}",
        "python_version": target.python,
        "python_full_version": f"{target.python}.{patch}",
    }


@cache
def meets(target: Target, marker: str | None, extra: str = "", patch: int = LAST_PATCH) -> bool:
    """Whether ``marker`` holds for ``target``. No marker always does."""
    if not marker:
        return True
    try:
        return _parse_marker(marker).evaluate({**marker_environment(target, patch), "extra": extra})
    except (InvalidMarker, UndefinedComparison, UndefinedEnvironmentName) as error:
        cause = str(error).splitlines()[0]
        raise BadInputError(f"cannot evaluate the marker {marker!r}: {cause}") from None


def extras_in(marker: str) -> list[str]:
    """The extras that a marker asks for."""
    found = _EXTRA_CONDITION.findall(marker)
    return [canonicalize_name(name) for operator, name in found if operator == "=="]


def with_extras(marker: str, extras: Iterable[str]) -> str:
    """``marker`` with its conditions on extras decided, for several that are installed together."""
    installed = set(map(canonicalize_name, extras))

    def as_constant(condition: re.Match[str]) -> str:
        holds = (canonicalize_name(condition[2]) in installed) == (condition[1] == "==")
        return ALWAYS if holds else NEVER

    return _EXTRA_CONDITION.sub(as_constant, marker)


def best_wheel(wheels: Iterable[File], target: Target) -> File | None:
    """The wheel that an installer would choose. A target with no platform is this machine."""
    ranks = _tag_ranks(target)
    usable = []
    for wheel in wheels:
        build, own_tags = _parse_wheel_name(wheel.filename)
        for tag in own_tags:
            if tag in ranks:
                usable.append(((-ranks[tag], build), wheel))
    if not usable:
        return None
    return max(usable, key=lambda pair: pair[0])[1]


def wheel_tags(wheel: File) -> frozenset[tags.Tag]:
    """The tags in a wheel's name; none if the name is not valid."""
    return _parse_wheel_name(wheel.filename)[1]


@cache
def _parse_marker(marker: str) -> Marker:
    return Marker(marker)


@cache
def _parse_wheel_name(filename: str) -> tuple[BuildTag, frozenset[tags.Tag]]:
    try:
        return parse_wheel_filename(filename)[2:]
    except InvalidWheelFilename:
        return (), frozenset()


@cache
def _tag_ranks(target: Target) -> dict[tags.Tag, int]:
    """The tags that ``target`` supports. The preferred one has rank 0."""
    version = tuple(map(int, target.python.split(".")))
    interpreter = f"cp{target.python.replace('.', '')}"
    abi = interpreter if version >= (3, 8) else f"{interpreter}m"
    platforms = _platform_tags(target)
    supported = [
        *tags.cpython_tags(version, [abi], platforms),
        *tags.compatible_tags(version, interpreter, platforms),
    ]
    return {tag: rank for rank, tag in enumerate(supported)}


def _platform_tags(target: Target) -> list[str]:
    if not target.platform:
        return list(tags.platform_tags())
    system, _, machine = target.platform.partition("-")
    if system == "macos":
        return list(tags.mac_platforms(_NEWEST_MACOS, machine))
    if system == "windows":
        return [f"win_{machine}"]
    names = []
    for minor in range(glibc_minor(target), 4, -1):
        names.append(f"manylinux_2_{minor}_{machine}")
        if minor in _LEGACY_MANYLINUX:
            names.append(f"{_LEGACY_MANYLINUX[minor]}_{machine}")
    return [*names, f"linux_{machine}"]
