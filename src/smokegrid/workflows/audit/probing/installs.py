"""What to install on this host for a locked package: its very file, or a stated stand-in."""

import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from packaging.requirements import Requirement

from smokegrid.model.errors import UndecidedError
from smokegrid.model.results import Note
from smokegrid.packages.locks.artifacts import File
from smokegrid.packages.locks.model import Package
from smokegrid.packages.locks.targets import Target, best_wheel_here
from smokegrid.packages.settings import local_path
from smokegrid.system.files import file_digest
from smokegrid.workflows.audit.config import Config
from smokegrid.workflows.audit.findings.wheels import missing_wheel
from smokegrid.workflows.audit.probing.catalogue import Catalogue

_ACCELERATOR = re.compile(r"cpu|xpu|cu\d+|rocm[\d.]+")


class NoWheelError(Exception):
    """The target could not install these packages from wheels."""

    def __init__(self, message: str, *packages: str) -> None:
        super().__init__(message)
        self.packages = set(packages)


@dataclass(frozen=True)
class Install:
    name: str
    source: str | Path  # a requirement, or a project's folder
    file: File | None = None
    built: bool = False
    stands_in: bool = False  # a build for this host, of a package that has one for each platform
    note: Note | None = None


class Installer:
    """Its methods raise UndecidedError where there is nothing faithful to install."""

    def __init__(self, catalogue: Catalogue, config: Config) -> None:
        self.catalogue, self._config = catalogue, config
        self._substitutes = {Requirement(x).name: Requirement(x) for x in config.substitute}

    def choose(self, package: Package, target: Target, replayed: bool) -> Install:
        if declared := self._substitutes.get(package.name):
            _check_wheel(package, target)
            version = next(iter(declared.specifier)).version
            return self._substitute(package, version, target, "as configured")
        if package.source in ("git", "folder"):
            return self._build(package)
        package = self.catalogue.with_files(package)
        wanted = target.best_wheel(package.wheels)
        if not wanted and package.sdist and package.name in self._config.build:
            return _from_file(package.name, package.sdist, built=True)
        _check_wheel(package, target)
        if not wanted:
            advice = f"to build it, pass --build {package.name}"
            raise NoWheelError(f"{package} has no wheel; {advice}", package.name)
        if self._may_substitute(package) and self.catalogue.is_unreachable(wanted):
            why = "as its own index cannot be reached"
            return self._substitute(package, str(package.public_version), target, why)
        wheel = self._for_this_host(package, wanted, target, replayed)
        return _from_file(package.name, wheel, stands_in=wheel != wanted)

    def _for_this_host(
        self, package: Package, wanted: File, target: Target, replayed: bool
    ) -> File:
        python = target.python
        wheel = best_wheel_here([wanted], python) or best_wheel_here(package.wheels, python)
        if not wheel and replayed:
            wheel = best_wheel_here(self.catalogue.other_wheels(package), python)
        if not wheel:
            advice = f"; audit on {target.platform}" if replayed else ""
            raise UndecidedError(f"{package} has no wheel that this host can install{advice}")
        return wheel

    def _may_substitute(self, package: Package) -> bool:
        """Only an accelerator's build. A private package's namesake could be anybody's code."""
        labels = (package.version.partition("+")[2], package.location.rstrip("/").split("/")[-1])
        is_build = package.source == "index" and any(map(_ACCELERATOR.fullmatch, labels))
        return is_build and self._config.auto_substitute

    def _substitute(self, package: Package, version: str, target: Target, why: str) -> Install:
        try:
            release = self.catalogue.release(package.name, version)
        except UndecidedError as error:
            raise UndecidedError(f"{package} needs a substitute, {why}, but {error}") from error
        if not (wheel := best_wheel_here(release.wheels, target.python)):
            raise UndecidedError(f"{release}, the substitute for {package}, has no wheel here")
        same = wheel.sha256 and wheel.sha256 in {locked.sha256 for locked in package.wheels}
        text = f"{release} from the default index ran in place of the locked {package}, {why}"
        note = None if same else Note("substituted", text)
        return _from_file(package.name, wheel, stands_in=True, note=note)

    def _build(self, package: Package) -> Install:
        name, parts = package.name, urlsplit(package.location)
        if name not in self._config.build:
            origin = "a git repository" if package.source == "git" else "a local folder"
            raise UndecidedError(
                f"{name} comes from {origin}; pass --build {name} or --substitute {name}==VERSION"
            )
        if package.source == "git":
            address = parts._replace(query="", fragment="").geturl()
            inner = parse_qs(parts.query).get("subdirectory")
            suffix = f"#subdirectory={inner[0]}" if inner else ""
            return Install(name, f"{name} @ git+{address}@{parts.fragment}{suffix}", built=True)
        folder = local_path(package.location) or Path()
        if not any((folder / file).exists() for file in ("pyproject.toml", "setup.py")):
            raise UndecidedError(f"{name} cannot be built: its folder is not checked out")
        return Install(name, folder, built=True)


def _check_wheel(package: Package, target: Target) -> None:
    if text := missing_wheel(package, target, target.platform):
        raise NoWheelError(text, package.name)


def _from_file(
    name: str, file: File, built: bool = False, stands_in: bool = False, note: Note | None = None
) -> Install:
    """uv checks the hash. It also makes a rebuilt local wheel another cell to the cache."""
    sha256 = file.sha256
    if file.path:
        if not file.path.is_file():
            raise UndecidedError(f"the locked file {file.filename} is no longer there")
        sha256 = file_digest(file.path)
        if file.sha256 not in (None, sha256):
            raise UndecidedError(f"{file.filename} is not the locked file: its hash differs")
    suffix = f"#sha256={sha256}" if sha256 else ""
    return Install(name, f"{name} @ {file.url}{suffix}", file, built, stands_in, note)
