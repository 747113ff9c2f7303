"""Which locked packages provide a module. Its name need not be theirs."""

from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor

from packaging.utils import canonicalize_name

from smokegrid.model.errors import UndecidedError
from smokegrid.packages.locks.model import Package
from smokegrid.packages.settings import local_path
from smokegrid.workflows.audit.probing.catalogue import Catalogue
from smokegrid.workflows.audit.probing.contents import folder_modules, wheel_modules


class Providers:
    def __init__(self, catalogue: Catalogue, declared: Mapping[str, str]) -> None:
        self._catalogue, self._declared = catalogue, declared
        self._modules: dict[Package, list[str] | None] = {}

    def find(self, module: str, packages: Iterable[Package]) -> set[str]:
        """By name, so that a release which has dropped the module is still probed for it."""
        packages = set(packages)
        if declared := [name for key, name in self._declared.items() if _within(module, key)]:
            return {p.name for p in packages} & set(map(canonicalize_name, declared))
        top = module.partition(".")[0]
        word = canonicalize_name(top)
        namesakes = {package.name for package in packages if package.name == word}
        if namesakes:  # then only what is cheap to read, or looks like a variant, is opened
            packages = {p for p in packages if word in p.name or _is_local(p)}
            packages = {p for p in packages if p.name != word}
            return namesakes | self._holding(module, packages)
        return self._holding(module, packages) or self._holding(top, packages)

    def supplying(self, module: str, lacker: str | None, others: Iterable[Package]) -> set[str]:
        """Which of ``others`` have a module that was missed. A namespace has several owners."""
        if not lacker:
            return self.find(module, others)
        word = canonicalize_name(module.partition(".")[0])
        return self._holding(module, (p for p in others if word in p.name or _is_local(p)))

    def _holding(self, module: str, packages: Iterable[Package]) -> set[str]:
        return {
            package.name
            for package, modules in self._read(packages).items()
            if any(_within(module, own) or _within(own, module) for own in modules or ())
        }

    def unreadable(self, packages: Iterable[Package]) -> list[str]:
        """Those that were opened in vain."""
        return sorted({p.name for p in packages if self._modules.get(p, []) is None})

    def _read(self, packages: Iterable[Package]) -> dict[Package, list[str] | None]:
        wanted = set(packages)
        new = list(wanted - self._modules.keys())
        with ThreadPoolExecutor(8) as pool:
            self._modules.update(zip(new, pool.map(self._open, new), strict=True))
        return {package: self._modules[package] for package in wanted}

    def _open(self, package: Package) -> list[str] | None:
        guess = [package.name.replace("-", "_")]
        if package.source == "folder" and (folder := local_path(package.location)):
            return guess + folder_modules(folder)
        try:
            wheels = self._catalogue.with_files(package).wheels
            return wheel_modules(wheels[0], self._catalogue.settings) if wheels else guess
        except UndecidedError:
            return None


def _within(module: str, outer: str) -> bool:
    return f"{module}.".startswith(f"{outer}.")


def _is_local(package: Package) -> bool:
    return package.source == "folder" or any(wheel.path for wheel in package.wheels)
