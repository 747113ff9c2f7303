"""The link check of Python code: imports that cross from one distribution into another.

Reading only gives suspects. Whether one fails is for running to decide. Imports are found by
scanning, and a file is parsed only to learn where one of them stands, which is ten times quicker.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

from msgspec import Struct, structs
from packaging.utils import canonicalize_name

from smokegrid.model.cause import Cause
from smokegrid.model.errors import UndecidedError
from smokegrid.packages.modules import Module
from smokegrid.static.cache import ReadingCache
from smokegrid.static.doubts import ParseFailure
from smokegrid.static.files import ModuleFiles, SourceFile
from smokegrid.static.imports import (
    calls_in,
    certain_names,
    import_specs,
    imported_by_call,
    statements,
    top_level,
)
from smokegrid.static.scan import imported_words, scan_imports, scan_names
from smokegrid.static.syntax import UnparsableError, parse

_IMPORT_CALL = re.compile(rb"""import_module\(\s*["'](\w+(?:\.\w+)*)["']\s*[,)]""")

Presence = Literal["present", "doubtful", "no-module", "no-provider"]


class ImportSite(Struct, frozen=True, array_like=True):
    """One place where a file imports a spec."""

    spec: str
    line: int
    function: str  # around it; nothing if it runs when its module is imported
    guarded: bool  # by a try or an if
    catches_only_modules: bool  # so its guard lets a missing name through


@dataclass(frozen=True)
class Crossing:
    """Something that one distribution's module imports from outside that distribution."""

    asker: str
    module: str
    file: str
    spec: str
    provider: str | None  # None if nothing installed has its top-level module


@dataclass(frozen=True)
class Link(Crossing):
    """A crossing import at one place in its file."""

    site: ImportSite

    @property
    def where(self) -> str:
        return f"{self.file}:{self.site.line}"

    def failing_with(self, cause: Cause) -> "Link":
        """The link without its guard, if that does not catch this failure."""
        if cause.kind == "missing-name" and self.site.catches_only_modules:
            return replace(self, site=structs.replace(self.site, guarded=False))
        return self


class LinkReader:
    """Reads the modules of a set of distributions, installed or in wheels."""

    def __init__(self, packages: Mapping[str, ModuleFiles], versions: Mapping[str, str]) -> None:
        self.packages = packages
        self.unread: dict[ParseFailure, str] = {}  # and the distribution of each
        self._caches = {name: ReadingCache("python", name, versions[name]) for name in packages}
        self._owners: dict[str, str] = {}
        self._namespaces: set[str] = set()
        self._namesakes: dict[str, str] = {}  # the namespaces that a distribution is named after
        self._providers: dict[str, set[str]] = defaultdict(set)  # of each top-level module
        self._checksums: dict[tuple[str, str], int] = {}
        self._names: dict[str, set[str]] = {}
        self._parsed: dict[str, tuple[SourceFile, ast.Module] | None] = {}
        for name, files in packages.items():
            for dotted, module in files.modules.items():
                if module.source or module.compiled:
                    self._owners.setdefault(dotted, name)
                    self._providers[top_level(dotted)].add(name)
                elif module.is_package:
                    self._namespaces.add(dotted)
                    if canonicalize_name(dotted) == name:
                        self._namesakes[dotted] = name

    def save(self) -> None:
        """Keep what has been read for the next time."""
        for cache in self._caches.values():
            cache.save()

    def links(self, asker: str) -> list[Link]:
        """Every crossing import of a distribution with its place, which takes parsing."""
        return [link for crossing in self.crossings(asker) for link in self.locate(crossing)]

    def crossings(self, asker: str, absent: Collection[str] = ()) -> list[Crossing]:
        """A distribution's imports from the others, and from the top-level modules ``absent``."""
        files = self.packages[asker]
        foreign = {top for top, names in self._providers.items() if names != {asker}}
        foreign.update(absent)
        sources = self._sources(asker)
        files.prefetch(sources.values())
        found = []
        for module, path in sources.items():
            if foreign.isdisjoint(self._mentioned(asker, path)):
                continue
            for spec in self._specs(asker, module, path):
                if top_level(spec) in foreign and (provider := self.provider(spec)) != asker:
                    found.append(Crossing(asker, module, path, spec, provider))
        return found

    def locate(self, crossing: Crossing) -> list[Link]:
        """Where a file makes an import. Those for type checkers only are left out."""
        asker, module, file = crossing.asker, crossing.module, crossing.file
        links = []
        for site in self._sites(asker, module, file):
            if site.spec == crossing.spec:
                links.append(Link(asker, module, file, site.spec, crossing.provider, site))
        return links

    def absent_modules(self, asker: str) -> set[str]:
        """The words after import or from in a distribution that no distribution provides."""
        words = set()
        paths = self._sources(asker).values()
        self.packages[asker].prefetch(paths)
        for path in paths:
            words.update(self._mentioned(asker, path))
        return words - self._providers.keys()

    def provider(self, spec: str) -> str | None:
        """The distribution that has what a spec names or, failing that, its closest parent."""
        name = spec.replace(":", ".")
        while name and name not in self._owners and name not in self._namesakes:
            name = name.rpartition(".")[0]
        return self._owners.get(name) or self._namesakes.get(name)

    def presence(self, spec: str) -> Presence:
        """Whether the files show what a spec names. What they do not show may be made on import."""
        module, _, name = spec.partition(":")
        for known in (self._owners, self._namespaces):
            if spec.replace(":", ".") in known:
                return "present"
        if not self.provider(spec):
            return "no-provider"
        if module not in self._owners and module not in self._namespaces:
            return "no-module"
        return "present" if name in self.names_of(module) else "doubtful"

    def names_of(self, module: str) -> set[str]:
        """The names that a module's source binds whatever happens."""
        if module not in self._names:
            owner = self._owners.get(module)
            path = self.packages[owner].modules[module].source if owner else None
            self._names[module] = set(self._read_names(owner, path)) if owner and path else set()
        return self._names[module]

    def parse_all(self, name: str, skipped: Collection[str]) -> None:
        """Parse a distribution's modules but for ``skipped``, to learn of those that cannot be."""
        for module, path in self._sources(name).items():
            if module not in skipped:
                self._sites(name, module, path)

    def modules_with(self, owner: str, word: str) -> Iterator[str]:
        """A distribution's modules whose text has ``word``."""
        for module, path in self._sources(owner).items():
            with suppress(UndecidedError):
                if word.encode() in self.packages[owner].read(path):
                    yield module

    def assigns(self, owner: str, name: str) -> bool:
        """Whether a distribution has code that sets a name of a module or class later on."""
        word = re.escape(name)
        target = rf"global [\w, ]*\b{word}\b|(?<!self)\.{word} *=[^=]".encode()
        files = self.packages[owner]
        for module in self.modules_with(owner, name):
            if re.search(target, files.read(files.modules[module].source or "")):
                return True
        return False

    def parsed(self, module: str) -> tuple[SourceFile, ast.Module] | None:
        """A module's file and syntax tree, if it has source that can be parsed."""
        if module not in self._parsed:
            self._parsed[module] = None
            owner = self._owners.get(module)
            if owner and self.packages[owner].modules[module].source:
                with suppress(UnparsableError, UndecidedError):
                    file = self._source_file(owner, module)
                    self._parsed[module] = (file, parse(file.code))
        return self._parsed[module]

    def _sources(self, asker: str) -> dict[str, str]:
        """The source file of each module. No program imports a package's own test suite."""
        sources = {}
        for name, module in self.packages[asker].modules.items():
            if module.source and "tests" not in name.split("."):
                sources[name] = module.source
        return sources

    def _source_file(self, asker: str, name: str) -> SourceFile:
        files = self.packages[asker]
        module: Module = files.modules[name]
        assert module.source
        return SourceFile(module.source, name, module.is_package, files.read(module.source))

    def _key(self, what: str, owner: str, path: str) -> str:
        if (owner, path) not in self._checksums:
            self._checksums[owner, path] = self.packages[owner].checksum(path)
        return f"{what} {path} {self._checksums[owner, path]}"

    def _mentioned(self, asker: str, path: str) -> list[str]:
        def read() -> list[str]:
            code = self.packages[asker].read(path)
            return imported_words(code) + list(map(top_level, _named_in_calls(code)))

        try:
            return self._caches[asker].get(self._key("words", asker, path), list[str], read)
        except UndecidedError as error:
            self.unread[ParseFailure(path, 1, str(error))] = asker
            return []

    def _specs(self, asker: str, module: str, path: str) -> list[str]:
        def read() -> list[str]:
            code = self.packages[asker].read(path)
            specs = scan_imports(code)
            if specs is None:
                return sorted({site.spec for site in _read_sites(self._source_file(asker, module))})
            return sorted({*specs, *_named_in_calls(code)})

        try:
            return self._caches[asker].get(self._key("specs", asker, path), list[str], read)
        except UnparsableError as error:
            self.unread[error.in_file(path)] = asker
            return []

    def _sites(self, asker: str, module: str, path: str) -> list[ImportSite]:
        def read() -> list[ImportSite]:
            return _read_sites(self._source_file(asker, module))

        try:
            return self._caches[asker].get(self._key("sites", asker, path), list[ImportSite], read)
        except UnparsableError as error:
            self.unread[error.in_file(path)] = asker
        except UndecidedError as error:
            self.unread[ParseFailure(path, 1, str(error))] = asker
        return []

    def _read_names(self, owner: str, path: str) -> list[str]:
        def read() -> list[str]:
            code = self.packages[owner].read(path)
            return scan_names(code) or certain_names(parse(code))

        try:
            return self._caches[owner].get(self._key("names", owner, path), list[str], read)
        except (UnparsableError, UndecidedError):
            return []  # so every name that is asked of it is tried


def _named_in_calls(code: bytes) -> list[str]:
    """The modules that seem to be imported with ``import_module``."""
    return [name.decode() for name in _IMPORT_CALL.findall(code)]


def _read_sites(file: SourceFile) -> list[ImportSite]:
    sites, has_calls = [], bool(_named_in_calls(file.code))
    for statement, place in statements(parse(file.code).body):
        specs = import_specs(statement, file)
        for call in calls_in(statement) if has_calls else ():
            specs += imported_by_call(call)
        for spec in specs:
            guards = place.is_guarded, place.catches_only_modules
            sites.append(ImportSite(spec, statement.lineno, place.function, *guards))
    return sites
