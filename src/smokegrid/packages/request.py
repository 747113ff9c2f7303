"""One call of uv's resolver, and its answer as data."""

import re
import tempfile
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal
from urllib.parse import unquote

from packaging.pylock import Package, PackageSdist, PackageWheel, Pylock, PylockValidationError
from packaging.requirements import Requirement

from smokegrid.model.case import LockedPackage, Refusal, Resolution, Target
from smokegrid.model.selectors import version_order
from smokegrid.model.values import pinned_version, requirement_line
from smokegrid.packages.frozen import is_folder
from smokegrid.packages.interpreters import Interpreter
from smokegrid.packages.refusals import find_unknown_extra, read_refusal, read_yanked
from smokegrid.packages.settings import Settings, local_path
from smokegrid.packages.uv import run_uv
from smokegrid.system.files import digest

ResolverAnswer = Resolution | Refusal

# For a call that needs no network. uv loads these at every start, which is a third of its time.
NO_CERTIFICATES = {"SSL_CERT_FILE": "", "SSL_CERT_DIR": ""}

_STRONGEST_FIRST = ("sha256", "sha512", "sha384", "blake2b", "md5")  # of those that uv checks


@dataclass(frozen=True)
class Request:
    """Requirements to resolve for one interpreter."""

    interpreter: Interpreter
    roots: tuple[str, ...]  # PEP 508
    overrides: tuple[str, ...] = ()
    constraints: tuple[str, ...] = ()
    build: tuple[str, ...] = ()  # packages to build from source
    no_deps: bool = False
    target: Target | None = None  # another machine or Python, on whose behalf it is resolved

    @cached_property
    def requirements(self) -> list[Requirement]:
        return [Requirement(root) for root in self.roots]

    @cached_property
    def pins(self) -> dict[str, str]:
        """The version of each root that always applies and admits only one."""
        pins = {}
        for requirement in self.requirements:
            if not requirement.marker and (version := _exact_version(requirement)):
                pins[requirement.name] = version
        return pins

    @cached_property
    def direct(self) -> list[Requirement]:
        """The roots that name an address."""
        return [requirement for requirement in self.requirements if requirement.url]

    def alone(self, root: str, *, no_deps: bool) -> "Request":
        """A request for ``root`` by itself, which can still find the roots that no index has."""
        addresses = tuple(f"{requirement.name} @ {requirement.url}" for requirement in self.direct)
        return replace(self, roots=(root,), overrides=(), constraints=addresses, no_deps=no_deps)

    def needs_network(self, settings: Settings) -> bool:
        """False only if everything is a wheel in a folder of find-links."""
        has_address = any("@" in line for line in (*self.roots, *self.overrides, *self.constraints))
        if settings.indexes or has_address or self.build:
            return True
        return not all(map(is_folder, settings.find_links))

    def ask(
        self, settings: Settings, cache: Literal["refresh", "offline"] | None = None
    ) -> ResolverAnswer:
        """Run uv. With "refresh" it trusts nothing in its cache; with "offline", nothing else."""
        arguments = ["pip", "compile", "-", "--format=pylock.toml", "--no-header", "--no-sources"]
        arguments.append(f"--python={self.interpreter.path}")
        arguments += binary_flags([*self.build, *self._source_addresses()])
        if settings.exclude_newer:
            arguments.append(f"--exclude-newer={settings.exclude_newer}")
        if self.target:
            arguments += target_flags(self.target)
        if self.no_deps:
            arguments.append("--no-deps")
        if cache:
            arguments.append(f"--{cache}")

        is_local = cache == "offline" or not self.needs_network(settings)
        variables = NO_CERTIFICATES if is_local else {}
        with tempfile.TemporaryDirectory(prefix="smokegrid-resolve-") as folder:
            for flag, lines in (("override", self.overrides), ("constraint", self.constraints)):
                if lines:
                    Path(folder, flag).write_text("\n".join(lines))
                    arguments.append(f"--{flag}={Path(folder, flag).as_uri()}")
            done = run_uv(settings, *arguments, stdin="\n".join(self.roots), env=variables)

        if done.returncode:
            return read_refusal(done.stderr, self.pins)
        if refusal := find_unknown_extra(done.stderr, self.requirements):
            return refusal
        try:
            lock = Pylock.from_dict({"packages": [], **tomllib.loads(done.stdout)})
        except (PylockValidationError, ValueError) as error:
            reason = f"uv's lock cannot be read: {type(error).__name__}"
            return Refusal("undecided", reason, failure="uv")
        packages = [_locked(package, package.name in self.build) for package in lock.packages]
        return Resolution(tuple(packages), read_yanked(done.stderr))

    def _source_addresses(self) -> list[str]:
        """The roots whose address is of source code. To name one is to ask for a build."""
        return [root.name for root in self.direct if not _exact_version(root)]


def binary_flags(build: Iterable[str]) -> list[str]:
    """The flags with which uv builds these packages from source, and no other."""
    return ["--only-binary=:all:", *(f"--no-binary={name}" for name in build)]


def spell(requirement: Requirement) -> str:
    """Write a requirement with no marker, and with its bounds from the lowest to the highest."""
    bounds = sorted(map(str, requirement.specifier))
    bounds.sort(key=lambda bound: version_order(bound.lstrip("<>=!~").removesuffix(".*")))
    return requirement_line(requirement.name, sorted(requirement.extras)) + ",".join(bounds)


def _exact_version(requirement: Requirement) -> str | None:
    if wheel := re.search(r"/[^/-]+-([^/-]+)-[^/]+\.whl(?:[#?]|$)", unquote(requirement.url or "")):
        return wheel[1]
    return pinned_version(requirement.specifier)


def target_flags(target: Target) -> list[str]:
    flags = [f"--python-version={target.python}"]
    system, _, machine = (target.platform or "").partition("-")
    if system == "macos":
        flags.append(f"--python-platform={machine.replace('arm64', 'aarch64')}-apple-darwin")
    elif system:
        glibc = (target.glibc or "2.28").replace(".", "_")
        flags.append(f"--python-platform={machine}-manylinux_{glibc}")
    return flags


def _locked(package: Package, is_built: bool) -> LockedPackage:
    """Convert an entry of uv's lock, which is for one interpreter and so always applies."""
    name, version = package.name, str(package.version or "")
    if vcs := package.vcs:
        address = f"{vcs.type}+{vcs.url}@{vcs.commit_id}{_fragment(vcs.subdirectory)}"
        return LockedPackage(name, version, (), address, built=True, content=vcs.commit_id[:12])
    if folder := package.directory:
        return LockedPackage(name, version, (), _address(None, folder.path), built=True)
    if archive := package.archive:
        address, hashes = _address(archive.url, archive.path), _hashes([archive.hashes])
        direct = address + _fragment(archive.subdirectory)
        is_built = not address.partition("?")[0].endswith(".whl")
        return LockedPackage(name, version, hashes, direct, is_built, (address,), _content(hashes))

    wheels = package.wheels or ()
    files: list[PackageWheel | PackageSdist] = list(wheels)
    if is_built and package.sdist:
        files.append(package.sdist)
    hashes = _hashes(file.hashes for file in files)
    addresses = tuple(_address(wheel.url, wheel.path) for wheel in wheels)
    content = ""
    if any(local_path(_address(file.url, file.path)) for file in files):
        content = _content(hashes)
    return LockedPackage(name, version, hashes, "", not wheels, addresses, content)


def _hashes(files: Iterable[Mapping[str, str]]) -> tuple[str, ...]:
    """One hash of each file. uv's lock always has one: it computes what an index does not give."""
    hashes = []
    for offered in files:
        algorithm = next(filter(offered.__contains__, _STRONGEST_FIRST), min(offered))
        hashes.append(f"{algorithm}:{offered[algorithm]}".removeprefix("sha256:"))
    return tuple(sorted(hashes))


def _content(hashes: tuple[str, ...]) -> str:
    return digest(hashes)[:12]


def _fragment(subdirectory: str | None) -> str:
    return f"#subdirectory={subdirectory}" if subdirectory else ""


def _address(url: str | None, path: str | None) -> str:
    """A file's address. uv runs in the root folder, so that is what its paths are relative to."""
    return url or Path("/", path or "").as_uri()
