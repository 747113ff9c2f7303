"""The link check of Python code: imports that cross from one distribution into another.

Reading only gives suspects. Whether one fails is for running to decide. Imports are found by
scanning, and a file is parsed only to learn where one of them stands, which is ten times quicker.
"""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from msgspec import Struct

from smokegrid.model.errors import UndecidedError
from smokegrid.packages.modules import Module
from smokegrid.static.cache import ReadingCache
from smokegrid.static.doubts import ParseFailure
from smokegrid.static.files import ModuleFiles, SourceFile
from smokegrid.static.imports import (
    Place,
    calls_in,
    certain_names,
    import_specs,
    statements,
    top_level,
)
from smokegrid.static.scan import imported_words, scan_imports
from smokegrid.static.syntax import UnparsableError, last_name, parse

_CONSTRUCTORS = ("__init__", "__new__", "__post_init__")

Presence = Literal["present", "doubtful", "no-module", "no-provider"]


class ImportSite(Struct, frozen=True, array_like=True):
    """One place where a file imports a spec."""

    spec: str
    line: int
    function: str  # around it; nothing if it runs when its module is imported
    guarded: bool  # by a try or an if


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


class LinkReader:
    """Reads the modules of a set of distributions, installed or in wheels."""

    def __init__(self, packages: Mapping[str, ModuleFiles], versions: Mapping[str, str]) -> None:
        self.packages = packages
        self.unread: dict[ParseFailure, str] = {}  # and the distribution of each
        self._caches = {name: ReadingCache("python", name, versions[name]) for name in packages}
        self._owners: dict[str, str] = {}
        self._namespaces: set[str] = set()
        self._providers: dict[str, set[str]] = defaultdict(set)  # of each top-level module
        self._checksums: dict[tuple[str, str], int] = {}
        self._names: dict[str, set[str]] = {}
        for name, files in packages.items():
            for dotted, module in files.modules.items():
                if module.source or module.compiled:
                    self._owners.setdefault(dotted, name)
                    self._providers[top_level(dotted)].add(name)
                elif module.is_package:
                    self._namespaces.add(dotted)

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
        for path in self._sources(asker).values():
            words.update(self._mentioned(asker, path))
        return words - self._providers.keys()

    def provider(self, spec: str) -> str | None:
        """The distribution that has what a spec names or, failing that, its closest parent."""
        name = spec.replace(":", ".")
        while name and name not in self._owners:
            name = name.rpartition(".")[0]
        return self._owners.get(name)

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

    def files_with(self, asker: str, word: str) -> Iterator[tuple[SourceFile, ast.Module]]:
        """A distribution's modules whose text has ``word``, parsed."""
        for module in self._sources(asker):
            try:
                file = self._source_file(asker, module)
                if word.encode() in file.code:
                    yield file, parse(file.code)
            except (UnparsableError, UndecidedError):
                continue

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
            return imported_words(self.packages[asker].read(path))

        try:
            return self._caches[asker].get(self._key("words", asker, path), list[str], read)
        except UndecidedError as error:
            self.unread[ParseFailure(path, 1, str(error))] = asker
            return []

    def _specs(self, asker: str, module: str, path: str) -> list[str]:
        def read() -> list[str]:
            specs = scan_imports(self.packages[asker].read(path))
            if specs is None:
                return sorted({site.spec for site in _read_sites(self._source_file(asker, module))})
            return specs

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
            return []

    def _read_names(self, owner: str, path: str) -> list[str]:
        def read() -> list[str]:
            return certain_names(parse(self.packages[owner].read(path)))

        try:
            return self._caches[owner].get(self._key("names", owner, path), list[str], read)
        except (UnparsableError, UndecidedError):
            return []  # so every name that is asked of it is tried


def _read_sites(file: SourceFile) -> list[ImportSite]:
    sites = []
    for statement, place in statements(parse(file.code).body):
        for spec in import_specs(statement, file):
            sites.append(ImportSite(spec, statement.lineno, place.function, place.is_guarded))
    return sites


@dataclass
class Reachability:
    """Whether a program gets to an import, by imports and calls that no try or if stands around.

    It works backwards from the import. Calls are matched by name, within one distribution.
    """

    reader: LinkReader
    crossings: Sequence[Crossing]
    loaded: Collection[str]  # the modules that running has imported
    called: Mapping[str, Collection[str]]  # the names that the program calls, by distribution
    _seen: set[tuple[str, str]] = field(default_factory=set)

    def reaches(self, link: Link) -> bool:
        self._seen = set()
        return self._reaches(link)

    def reaches_module(self, owner: str, module: str) -> bool:
        self._seen = set()
        return self._is_imported(owner, module)

    def _reaches(self, link: Link) -> bool:
        return not link.site.guarded and self._runs(link.asker, link.module, link.site.function)

    def _runs(self, owner: str, module: str, function: str) -> bool:
        """Whether a function of a module is called, or with no function, the module imported."""
        if function and not self._is_called(owner, module, function):
            return False
        return self._is_imported(owner, module)

    def _is_first_visit(self, module: str, function: str) -> bool:
        is_first = (module, function) not in self._seen
        self._seen.add((module, function))
        return is_first

    def _is_imported(self, owner: str, module: str) -> bool:
        if module in self.loaded:
            return True
        if not self._is_first_visit(module, ""):
            return False
        for crossing in self.crossings:
            links = self.reader.locate(crossing) if _imports(crossing.spec, module) else ()
            if any(map(self._reaches, links)):
                return True
        for file, statement, place in self._unguarded(owner, module.rpartition(".")[2]):
            is_import = any(_imports(spec, module) for spec in import_specs(statement, file))
            if is_import and self._runs(owner, file.module, place.function):
                return True
        return False

    def _is_called(self, owner: str, module: str, function: str) -> bool:
        names = [name for name in function.split(".") if name not in _CONSTRUCTORS]
        if not names or not self._is_first_visit(module, function):
            return False
        if all(name in self.called.get(owner, ()) for name in names):
            return True
        for file, statement, place in self._unguarded(owner, names[-1]):
            if len(names) > 1 and file.module != module:  # a method's name says too little
                continue
            is_call = names[-1] in map(last_name, calls_in(statement))
            if is_call and self._runs(owner, file.module, place.function):
                return True
        return False

    def _unguarded(self, owner: str, word: str) -> Iterator[tuple[SourceFile, ast.stmt, Place]]:
        for file, tree in self.reader.files_with(owner, word):
            for statement, place in statements(tree.body):
                if not place.is_guarded:
                    yield file, statement, place


def _imports(spec: str, module: str) -> bool:
    """Whether importing a spec imports ``module``."""
    return f"{spec.replace(':', '.')}.".startswith(f"{module}.")
