"""Having uv create an environment and put a lock's packages in it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.version import Version

from smokegrid.environments.contents import Contents
from smokegrid.errors import UndecidedError
from smokegrid.resolve.interpreters import Interpreter
from smokegrid.resolve.lock import Lock, Locked
from smokegrid.resolve.request import binary_flags
from smokegrid.resolve.settings import Settings
from smokegrid.resolve.uv import UvError, run_uv, source_flags


@dataclass(frozen=True)
class Recipe:
    interpreter: Interpreter
    lock: Lock
    settings: Settings
    order: tuple[str, ...] = ()  # the matrix's own packages; of two that overlap, the later wins


@dataclass(frozen=True)
class Environment:
    python: Path
    contents: Contents

    @property
    def root(self) -> Path:
        return self.python.parent.parent


def site_packages(root: Path, interpreter: Interpreter) -> Path:
    return root / "lib" / f"python{interpreter.version.rpartition('.')[0]}" / "site-packages"


def create(root: Path, recipe: Recipe) -> None:
    python = f"--python={recipe.interpreter.path}"
    done = run_uv(recipe.settings, "venv", "--no-project", "--quiet", python, root)
    if done.returncode:
        raise UvError("create an environment", done.stderr)


def synchronise(
    root: Path, recipe: Recipe, again: Iterable[str] = (), link_mode: str = "hardlink"
) -> Contents:
    """Leave exactly the lock's packages in ``root``, installing those in ``again`` afresh."""
    packages, site = recipe.lock.packages, site_packages(root, recipe.interpreter)
    flags = [f"--link-mode={link_mode}", *(f"--reinstall-package={name}" for name in again)]
    _pip(root, recipe, packages, "sync", "-", "--allow-empty-requirements", *flags)
    contents = Contents(site)
    _check_versions(contents, packages)
    # uv installs in parallel, so which of two overlapping packages wins would be chance.
    overlapping = {name for names in contents.overlaps() for name in names}
    for name in dict.fromkeys([*sorted(overlapping - set(recipe.order)), *recipe.order]):
        if name in overlapping:
            one = [package for package in packages if package.name == name]
            flags = [f"--link-mode={link_mode}", "--no-deps", "--reinstall"]
            _pip(root, recipe, one, "install", "--requirements=-", *flags)
    return contents


def _pip(root: Path, recipe: Recipe, packages: Sequence[Locked], *arguments: str) -> None:
    """Hashes make uv's cache as good as the index, so that is tried first."""
    pinned = all(package.hashes and not package.built for package in packages)
    for network in (["--offline"], []) if pinned and recipe.settings.indexes else ([],):
        done = run_uv(
            recipe.settings,
            *("pip", *arguments, "--quiet", "--no-sources", f"--python={root}/bin/python"),
            *binary_flags(tuple(package.name for package in packages if package.built)),
            *source_flags(recipe.settings),
            *network,
            stdin="\n".join(package.line for package in packages),
        )
        if not done.returncode:
            return
    raise UvError("install", done.stderr)


def _check_versions(contents: Contents, packages: Sequence[Locked]) -> None:
    installed = contents.versions
    for package in packages:
        found = installed.pop(package.name, None)
        if not found or (package.version and Version(found) != Version(package.version)):
            raise UndecidedError(
                f"{package.name} {package.version} was asked for, "
                f"but {found or 'nothing'} was installed"
            )
    if installed:
        raise UndecidedError(f"{min(installed)} was installed without being asked for")
