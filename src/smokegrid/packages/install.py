"""Having uv create an environment, and put a resolution's packages in it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from packaging.utils import canonicalize_name
from packaging.version import Version

from smokegrid.model.case import LockedPackage, Resolution, Target
from smokegrid.model.errors import UndecidedError
from smokegrid.model.selectors import version_order
from smokegrid.packages.emulator import Emulator
from smokegrid.packages.installed import InstalledPackages
from smokegrid.packages.interpreters import Interpreter
from smokegrid.packages.request import NO_CERTIFICATES, binary_flags, target_flags
from smokegrid.packages.settings import Settings
from smokegrid.packages.uv import UvError, run_uv
from smokegrid.system.files import digest


@dataclass(frozen=True)
class InstallPlan:
    """What to install for one case, for which interpreter and from where."""

    interpreter: Interpreter
    resolution: Resolution
    settings: Settings
    subjects: tuple[str, ...] = ()  # the packages under test; of two that overlap, the later wins
    borrowed: tuple[str, ...] = ()
    added: tuple[str, ...] = ()  # in a replay: what only this machine's builds need
    emulator: Emulator | None = None  # it runs the cell; ``interpreter`` then only installs
    target: Target | None = None  # with an emulator: what the wheels have to fit

    @property
    def identity(self) -> str:
        """Equal for plans that run in the same interpreter."""
        return self.emulator.identity if self.emulator else self.interpreter.identity


def content_key(package: LockedPackage) -> str:
    """A hash that is equal for equal bytes, wherever they come from."""
    return digest(package.name, package.version, package.hashes or package.direct, package.built)


def is_pinned_by_content(package: LockedPackage) -> bool:
    """Whether ``content_key`` is sure to change if the package's bytes do."""
    return bool(package.hashes) or "git+" in package.direct


def site_packages(root: Path, interpreter: Interpreter) -> Path:
    return root / "lib" / f"python{interpreter.version.rpartition('.')[0]}" / "site-packages"


def create(root: Path, plan: InstallPlan) -> None:
    """Make an empty virtual environment."""
    python = f"--python={plan.interpreter.path}"
    done = run_uv(plan.settings, "venv", "--no-project", "--quiet", python, root)
    if done.returncode:
        raise UvError("create an environment", done.stderr)


def synchronise(
    root: Path, plan: InstallPlan, again: Iterable[str] = (), link_mode: str = "hardlink"
) -> InstalledPackages:
    """Leave exactly the plan's packages in ``root``, installing those in ``again`` afresh."""
    packages = plan.resolution.packages
    site = site_packages(root, plan.interpreter)
    flags = [f"--link-mode={link_mode}"]
    for name in _looks_installed(site, packages).intersection(again):
        flags.append(f"--reinstall-package={name}")
    if plan.emulator:
        plan.emulator.detach(root, plan.interpreter)
    _pip(root, plan, packages, "sync", "-", "--allow-empty-requirements", *flags)
    installed = InstalledPackages(site)
    _check_versions(installed, packages)

    # uv installs in parallel, so which of two overlapping packages wins would be chance.
    overlapping = set(chain.from_iterable(installed.overlaps))
    for name in dict.fromkeys([*sorted(overlapping - set(plan.subjects)), *plan.subjects]):
        if name in overlapping:
            one = [package for package in packages if package.name == name]
            flags = [f"--link-mode={link_mode}", "--no-deps", "--reinstall"]
            _pip(root, plan, one, "install", "--requirements=-", *flags)
    if plan.emulator:
        plan.emulator.attach(root)
    return installed


def _looks_installed(site: Path, packages: Sequence[LockedPackage]) -> set[str]:
    """The packages that uv might leave in place, since their version is there already.

    Any other it replaces unasked. Asking is slow, since uv then inspects the interpreter anew.
    """
    there = {}
    for folder in site.glob("*.dist-info"):
        name, _, version = folder.stem.rpartition("-")
        there[canonicalize_name(name)] = version_order(version)
    names = set()
    for package in packages:
        wanted = version_order(package.version)
        if not package.version or there.get(canonicalize_name(package.name), wanted) == wanted:
            names.add(package.name)
    return names


def _pip(root: Path, plan: InstallPlan, packages: Sequence[LockedPackage], *arguments: str) -> None:
    """Run ``uv pip`` on exactly these versions. It takes only a file that has one of the hashes."""
    settings, lines = plan.settings, "\n".join(map(_requirement_line, packages))
    command = ["pip", *arguments, "--quiet", "--no-sources", f"--python={root}/bin/python"]
    command += binary_flags(package.name for package in packages if package.built)
    if plan.target:
        command += target_flags(plan.target)
    if settings.exclude_newer:
        command.append(f"--exclude-newer={settings.exclude_newer}")

    # Hashes make uv's cache as good as the index, so that is tried first.
    if all(package.hashes and not package.built for package in packages):
        done = run_uv(settings, *command, "--offline", stdin=lines, env=NO_CERTIFICATES)
        if not done.returncode:
            return
    done = run_uv(settings, *command, stdin=lines)
    if done.returncode:
        raise UvError("install", done.stderr)


def _requirement_line(package: LockedPackage) -> str:
    line = f"{package.name}==={package.version}"  # == would also take 1.0+local for 1.0
    if package.direct:
        line = f"{package.name} @ {package.direct}"
    return line + "".join(f" --hash={name}:{digits}" for name, digits in package.digests)


def _check_versions(installed: InstalledPackages, packages: Sequence[LockedPackage]) -> None:
    versions = installed.versions
    for package in packages:
        found = versions.pop(package.name, None)
        if not found or (package.version and Version(found) != Version(package.version)):
            raise UndecidedError(
                f"{package.name} {package.version} was asked for, "
                f"but {found or 'nothing'} was installed"
            )
    if versions:
        raise UndecidedError(f"{min(versions)} was installed without being asked for")
