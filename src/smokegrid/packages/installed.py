"""The distributions in an environment, and which of them owns a file or a module."""

import csv
import posixpath
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import importlib_metadata
from packaging.utils import canonicalize_name

from smokegrid.packages.modules import Module, list_modules, pth_folders


@dataclass(frozen=True, eq=False)
class Distribution:
    """One installed distribution, as its METADATA and RECORD describe it."""

    name: str
    version: str
    files: dict[str, str]  # path relative to site-packages -> its hash in RECORD
    sizes: dict[str, int]  # of the files for which RECORD gives one
    requires_python: str = ""

    @cached_property
    def top_folders(self) -> set[str]:
        """The folders of site-packages in which it has files."""
        return {path.partition("/")[0] for path in self.files if "/" in path}


class InstalledPackages:
    """What the distributions in some site-packages folders say that they installed."""

    def __init__(self, *sites: Path) -> None:
        self.sites = sites
        self.distributions: dict[str, Distribution] = {}
        self._site_of: dict[str, Path] = {}
        self._metadata: dict[str, importlib_metadata.PathDistribution] = {}
        for site in sites:
            for found in importlib_metadata.distributions(path=[str(site)]):
                metadata = found.read_text("METADATA") or found.read_text("PKG-INFO") or ""
                distribution = _parse(metadata, found.read_text("RECORD") or "")
                if distribution and distribution.name not in self.distributions:
                    self.distributions[distribution.name] = distribution
                    self._site_of[distribution.name] = site
                    assert isinstance(found, importlib_metadata.PathDistribution)
                    self._metadata[distribution.name] = found

    @property
    def versions(self) -> dict[str, str]:
        return {name: self.distributions[name].version for name in sorted(self.distributions)}

    @property
    def modules(self) -> set[str]:
        """The name of everything that is surely a module."""
        names = set()
        for distribution in self.distributions:
            for name, module in self.modules_of(distribution).items():
                if module.is_certain:
                    names.add(name)
        return names

    def modules_of(self, name: str) -> dict[str, Module]:
        return _modules(self.distributions[name], self._pth_folders)

    def site_of(self, name: str) -> Path:
        return self._site_of[name]

    def metadata_of(self, name: str) -> importlib_metadata.Distribution:
        return self._metadata[name]

    def entry_points_of(self, name: str) -> list[importlib_metadata.EntryPoint]:
        """A distribution's entry points; none if its list of them is malformed."""
        try:
            return list(self._metadata[name].entry_points)
        except (ValueError, TypeError):
            return []

    def lists_its_modules(self, name: str) -> bool:
        """Whether its RECORD has its code. An editable install's has not, and some have none."""
        origin = self._metadata[name].read_text("direct_url.json") or ""
        is_editable = re.search(r'"editable"\s*:\s*true', origin)
        return bool(self.distributions[name].files) and not is_editable

    def relative(self, file: str) -> str | None:
        """A file's path within site-packages, if it is there."""
        for site in self.sites:
            if file.startswith(f"{site}/"):
                return posixpath.normpath(file.removeprefix(f"{site}/"))
        return None

    def owner(self, path: str) -> str | None:
        """The distribution that installed a file."""
        for distribution in self.distributions.values():
            if path in distribution.files:
                return distribution.name
        return None

    def module_owner(self, module: str) -> str | None:
        """The distribution that has this very module. A namespace is nobody's."""
        for name in self.distributions:
            found = self.modules_of(name).get(module)
            if found and (found.source or found.compiled):
                return name
        return None

    def nearest_owner(self, module: str) -> str | None:
        """The distribution that has this module or, failing that, its closest parent.

        A namespace counts as a parent only for the distribution that is named after it.
        """
        while module:
            if owner := self.module_owner(module):
                return owner
            namesake = canonicalize_name(module)
            if namesake in self.distributions and module in self.modules_of(namesake):
                return namesake
            module = module.rpartition(".")[0]
        return None

    @cached_property
    def overlaps(self) -> dict[tuple[str, ...], list[str]]:
        """For each set of distributions, the paths at which they install different bytes."""
        seen: set[str] = set()
        shared: set[str] = set()
        for distribution in self.distributions.values():
            shared |= seen & distribution.files.keys()
            seen.update(distribution.files)
        found = defaultdict(list)
        for path in sorted(shared):
            hashes = {}
            for name, distribution in self.distributions.items():
                if path in distribution.files:
                    hashes[name] = distribution.files[path]
            if len(set(hashes.values())) > 1:
                found[tuple(sorted(hashes))].append(path)
        return dict(found)

    @cached_property
    def _pth_folders(self) -> tuple[str, ...]:
        """One distribution's .pth file may serve the modules of another."""
        paths: list[str] = []
        for distribution in self.distributions.values():
            paths += distribution.files
        return pth_folders(paths, self._read)

    def _read(self, path: str) -> str:
        for site in self.sites:
            with suppress(OSError):
                return (site / path).read_text(errors="replace")
        return ""


@dataclass(frozen=True)
class Environment:
    """An interpreter, and the packages that it sees."""

    python: Path
    installed: InstalledPackages

    @property
    def root(self) -> Path:
        return self.python.parent.parent


# Most distributions are the same from one cell to the next, so these two remember their answers.


@lru_cache(maxsize=512)
def _parse(metadata: str, record: str) -> Distribution | None:
    """None for what a failed install leaves."""
    fields: dict[str, str] = {}
    for line in metadata.partition("\n\n")[0].splitlines():
        key, _, value = line.partition(":")
        fields.setdefault(key, value.strip())
    if "Name" not in fields or "Version" not in fields:
        return None
    files, sizes = {}, {}
    for row in csv.reader(record.splitlines()):
        if len(row) > 1:
            path = posixpath.normpath(row[0])
            files[path] = row[1]
            if row[-1].isdecimal():
                sizes[path] = int(row[-1])
    name = canonicalize_name(fields["Name"])
    return Distribution(name, fields["Version"], files, sizes, fields.get("Requires-Python", ""))


@lru_cache(maxsize=512)
def _modules(distribution: Distribution, folders: tuple[str, ...]) -> dict[str, Module]:
    return list_modules(distribution.files, folders)
