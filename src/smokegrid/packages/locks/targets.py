"""The platforms and Pythons that a lock is read for: their marker values and wheel tags."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from packaging import tags
from packaging.markers import InvalidMarker, Marker, UndefinedComparison, UndefinedEnvironmentName
from packaging.utils import BuildTag, InvalidWheelFilename, parse_wheel_filename

from smokegrid.model.errors import BadInputError, suggest
from smokegrid.packages.locks.artifacts import File

# A marker that admits a common platform is not taken to mean the rare ones as well.
COMMON = ("linux-x86_64", "linux-aarch64", "macos-arm64", "windows-amd64")
RARE = ("macos-x86_64", "windows-arm64", "linux-ppc64le", "linux-s390x", "linux-riscv64")
PLATFORMS = (*COMMON, *RARE)
DEFAULT_GLIBC = 39  # 2.39
NEWEST_MACOS = (26, 0)

_SYSTEMS = {  # sys_platform, platform_system, os_name, platform_release
    "linux": ("linux", "Linux", "posix", "6.8.0"),
    "macos": ("darwin", "Darwin", "posix", "25.0.0"),
    "windows": ("win32", "Windows", "nt", "11"),
}
_OLD_MANYLINUX = {17: "manylinux2014", 12: "manylinux2010", 5: "manylinux1"}


@dataclass(frozen=True)
class Target:
    platform: str
    python: str  # 3.12
    patch: int = 99  # for markers on python_full_version
    glibc: int = DEFAULT_GLIBC  # the x of 2.x

    @property
    def full_version(self) -> str:
        return f"{self.python}.{self.patch}"

    @property
    def environment(self) -> dict[str, str]:
        """Every marker variable, so that nothing comes from the host."""
        system, _, machine = self.platform.partition("-")
        names = ("sys_platform", "platform_system", "os_name", "platform_release")
        return dict(zip(names, _SYSTEMS[system], strict=True)) | {
            "platform_machine": machine.upper() if system == "windows" else machine,
            "platform_version": "",
            "platform_python_implementation": "CPython",
            "implementation_name": "cpython",
            "implementation_version": self.full_version,
            "python_version": self.python,
            "python_full_version": self.full_version,
        }

    def meets(self, marker: str | None, extra: str = "") -> bool:
        return not marker or _evaluate(marker, self, extra)

    def best_wheel(self, wheels: Iterable[File]) -> File | None:
        return _best(wheels, self.python, _platform_tags(self.platform, self.glibc))


def best_wheel_here(wheels: Iterable[File], python: str) -> File | None:
    """The wheel that an installer on this machine would choose."""
    return _best(wheels, python, _host_platform_tags())


def parse_platform(text: str) -> str:
    name = text.strip().lower()
    if name not in PLATFORMS:
        raise BadInputError(f"{text!r} is not a platform: {suggest(name, PLATFORMS)}")
    return name


def parse_glibc(text: str) -> int:
    if not (found := re.fullmatch(r"2[._](\d\d?)", text.strip())):
        raise BadInputError(f"{text!r} is not a glibc version such as '2.28'")
    return int(found[1])


def wheel_tags(filename: str) -> frozenset[tags.Tag]:
    return _parse_name(filename)[1]


@cache
def _parse_name(filename: str) -> tuple[BuildTag, frozenset[tags.Tag]]:
    try:
        return parse_wheel_filename(filename)[2:]
    except InvalidWheelFilename:
        return (), frozenset()


@cache
def _parse(marker: str) -> Marker:
    return Marker(marker)


@cache
def _evaluate(marker: str, target: Target, extra: str) -> bool:
    try:
        return _parse(marker).evaluate(target.environment | {"extra": extra})
    except (InvalidMarker, UndefinedComparison, UndefinedEnvironmentName) as error:
        cause = str(error).splitlines()[0]
        raise BadInputError(f"cannot evaluate the marker {marker!r}: {cause}") from None


def _best(wheels: Iterable[File], python: str, platforms: tuple[str, ...]) -> File | None:
    ranks = _ranks(python, platforms)
    usable = [
        (ranks[tag], wheel)
        for wheel in wheels
        for tag in wheel_tags(wheel.filename)
        if tag in ranks
    ]
    if not usable:
        return None
    best = min(rank for rank, _ in usable)
    tied = (wheel for rank, wheel in usable if rank == best)
    return max(tied, key=lambda wheel: _parse_name(wheel.filename)[0])


@cache
def _ranks(python: str, platforms: tuple[str, ...]) -> dict[tags.Tag, int]:
    version, name = tuple(map(int, python.split("."))), f"cp{python.replace('.', '')}"
    abi = name if version >= (3, 8) else f"{name}m"
    supported = [
        *tags.cpython_tags(version, [abi], platforms),
        *tags.compatible_tags(version, name, platforms),
    ]
    return {tag: rank for rank, tag in enumerate(supported)}


@cache
def _host_platform_tags() -> tuple[str, ...]:
    return tuple(tags.platform_tags())


@cache
def _platform_tags(platform: str, glibc: int) -> tuple[str, ...]:
    system, _, machine = platform.partition("-")
    if system == "macos":
        return tuple(tags.mac_platforms(NEWEST_MACOS, machine))
    if system == "windows":
        return (f"win_{machine}",)
    names: list[str] = []
    for minor in range(glibc, 4, -1):
        names += filter(None, (f"manylinux_2_{minor}", _OLD_MANYLINUX.get(minor)))
    return tuple(f"{name}_{machine}" for name in (*names, "linux"))
