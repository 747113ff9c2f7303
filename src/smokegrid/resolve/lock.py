"""What resolving a cell gives: exactly what to install, or why nothing can be."""

import tomllib
from pathlib import Path
from typing import Literal

from msgspec import Struct
from packaging.pylock import Package, Pylock

from smokegrid.files import digest


class Locked(Struct, frozen=True):
    name: str
    version: str
    hashes: tuple[str, ...] = ()  # sha256 of each file that may be installed for it
    direct: str = ""  # an address, for what does not come from an index
    built: bool = False  # from source
    wheels: tuple[str, ...] = ()  # their addresses

    @property
    def line(self) -> str:
        """For a requirements file."""
        what = f"{self.name} @ {self.direct}" if self.direct else f"{self.name}=={self.version}"
        return what + "".join(f" --hash=sha256:{sha}" for sha in self.hashes)

    @property
    def content(self) -> str:
        """Equal for equal bytes, wherever they come from."""
        return digest(self.name, self.version, self.hashes or self.direct, self.built)


class Lock(Struct, frozen=True, tag="lock"):
    packages: tuple[Locked, ...]
    yanked: tuple[str, ...] = ()  # uv's words on each
    forced: str = ""  # the conflict that an override set aside


class Refusal(Struct, frozen=True, tag="refusal"):
    verdict: Literal["conflict", "no-wheel", "undecided"]
    reason: str
    detail: str = ""


def read_pylock(text: str, may_build: tuple[str, ...]) -> tuple[Locked, ...]:
    """uv's output for one interpreter and platform, where every entry applies."""
    data = {"packages": [], **tomllib.loads(text)}
    return tuple(_locked(x, x.name in may_build) for x in Pylock.from_dict(data).packages)


def _locked(package: Package, may_build: bool) -> Locked:
    name, version = package.name, str(package.version or "")
    if vcs := package.vcs:
        inner = f"#subdirectory={vcs.subdirectory}" if vcs.subdirectory else ""
        return Locked(name, version, (), f"{vcs.type}+{vcs.url}@{vcs.commit_id}{inner}", True)
    if archive := package.archive:
        address = _address(archive.url, archive.path)
        inner = f"#subdirectory={archive.subdirectory}" if archive.subdirectory else ""
        hashes = tuple(filter(None, [archive.hashes.get("sha256")]))
        built = not address.endswith(".whl")
        return Locked(name, version, hashes, address + inner, built, (address,))
    wheels = package.wheels or ()
    files = [*wheels, *([package.sdist] if package.sdist and may_build else ())]
    hashes = tuple(sorted(file.hashes["sha256"] for file in files if "sha256" in file.hashes))
    addresses = tuple(_address(wheel.url, wheel.path) for wheel in wheels)
    return Locked(
        name, version, hashes if len(hashes) == len(files) else (), "", not wheels, addresses
    )


def _address(url: str | None, path: str | None) -> str:
    """uv runs in the root folder, so that is what its paths are relative to."""
    return url or Path("/", path or "").as_uri()
