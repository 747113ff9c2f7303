"""What an environment's distributions say they installed."""

import csv
import posixpath
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import importlib_metadata
from packaging.utils import canonicalize_name

_EXTENSIONS = (".so", ".pyd")


@dataclass(frozen=True, eq=False)
class Distribution:
    name: str
    version: str
    files: dict[str, str]  # path relative to site-packages -> its hash in RECORD


class Contents:
    def __init__(self, *sites: Path) -> None:
        self.sites = sites
        self.distributions: dict[str, Distribution] = {}
        self._site_of: dict[str, Path] = {}
        for site in sites:
            for found in importlib_metadata.distributions(path=[str(site)]):
                metadata, record = found.read_text("METADATA"), found.read_text("RECORD")
                read = _read(metadata or found.read_text("PKG-INFO") or "", record or "")
                if read and read.name not in self.distributions:
                    self.distributions[read.name] = read
                    self._site_of[read.name] = site

    @property
    def versions(self) -> dict[str, str]:
        return {name: self.distributions[name].version for name in sorted(self.distributions)}

    def site_of(self, name: str) -> Path:
        return self._site_of[name]

    def relative(self, file: str) -> str | None:
        """A file's path within site-packages, if it is there."""
        for prefix in (f"{site}/" for site in self.sites):
            if file.startswith(prefix):
                return posixpath.normpath(file.removeprefix(prefix))
        return None

    def owner(self, path: str) -> str | None:
        return next((x.name for x in self.distributions.values() if path in x.files), None)

    def module_owner(self, module: str) -> str | None:
        """The distribution that has this very module. A namespace is nobody's."""
        stem = module.replace(".", "/")
        return (
            self.owner(f"{stem}/__init__.py")
            or self.owner(f"{stem}.py")
            or self._compiled.get(stem)
            or self._compiled.get(f"{stem}/__init__")
        )

    def nearest_owner(self, module: str) -> str | None:
        """The distribution that has this module or, failing that, its closest parent."""
        while module and not (owner := self.module_owner(module)):
            module = module.rpartition(".")[0]
        return owner if module else None

    def overlaps(self) -> dict[tuple[str, ...], list[str]]:
        """For each set of distributions, the paths at which they install different bytes."""
        seen: set[str] = set()
        shared: set[str] = set()
        for distribution in self.distributions.values():
            shared |= seen & distribution.files.keys()
            seen |= distribution.files.keys()
        found = defaultdict(list)
        for path in sorted(shared):
            owners = {x.name: x.files[path] for x in self.distributions.values() if path in x.files}
            if len(set(owners.values())) > 1:
                found[tuple(sorted(owners))].append(path)
        return dict(found)

    @cached_property
    def _compiled(self) -> dict[str, str]:
        return {
            posixpath.join(folder, file.partition(".")[0]): distribution.name
            for distribution in self.distributions.values()
            for path in distribution.files
            if path.endswith(_EXTENSIONS)
            for folder, file in [posixpath.split(path)]
        }


@lru_cache(maxsize=128)  # most distributions are the same from one cell to the next
def _read(metadata: str, record: str) -> Distribution | None:
    fields = dict(
        line.split(":", 1)
        for line in reversed(metadata.partition("\n\n")[0].splitlines())
        if line.startswith(("Name:", "Version:"))
    )
    if len(fields) != 2:
        return None
    rows = csv.reader(record.splitlines())
    files = {posixpath.normpath(row[0]): row[1] for row in rows if len(row) > 1}
    return Distribution(canonicalize_name(fields["Name"].strip()), fields["Version"].strip(), files)
