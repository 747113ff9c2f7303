"""Reading the resolution that uv writes as a pylock.toml."""

import tomllib
from pathlib import Path

from packaging.pylock import Package, Pylock

from smokegrid.model.case import LockedPackage


def read_pylock(text: str, may_build: tuple[str, ...]) -> tuple[LockedPackage, ...]:
    """uv's output for one interpreter and platform, where every entry applies."""
    data = {"packages": [], **tomllib.loads(text)}
    return tuple(_locked(x, x.name in may_build) for x in Pylock.from_dict(data).packages)


def _locked(package: Package, may_build: bool) -> LockedPackage:
    name, version = package.name, str(package.version or "")
    if vcs := package.vcs:
        inner = f"#subdirectory={vcs.subdirectory}" if vcs.subdirectory else ""
        return LockedPackage(
            name, version, (), f"{vcs.type}+{vcs.url}@{vcs.commit_id}{inner}", True
        )
    if archive := package.archive:
        address = _address(archive.url, archive.path)
        inner = f"#subdirectory={archive.subdirectory}" if archive.subdirectory else ""
        hashes = tuple(filter(None, [archive.hashes.get("sha256")]))
        built = not address.endswith(".whl")
        return LockedPackage(name, version, hashes, address + inner, built, (address,))
    wheels = package.wheels or ()
    files = [*wheels, *([package.sdist] if package.sdist and may_build else ())]
    hashes = tuple(sorted(file.hashes["sha256"] for file in files if "sha256" in file.hashes))
    addresses = tuple(_address(wheel.url, wheel.path) for wheel in wheels)
    return LockedPackage(
        name, version, hashes if len(hashes) == len(files) else (), "", not wheels, addresses
    )


def _address(url: str | None, path: str | None) -> str:
    """uv runs in the root folder, so that is what its paths are relative to."""
    return url or Path("/", path or "").as_uri()
