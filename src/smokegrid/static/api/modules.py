"""Looking a name up in a package's modules, through re-exports, wildcards and lazy tables."""

import ast
import builtins
import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from operator import attrgetter

from smokegrid.packages.modules import Module
from smokegrid.static.api.namespace import WILDCARD, Binding, Namespace, read_namespace
from smokegrid.static.api.symbols import (
    NONE,
    ForeignSymbol,
    MissingSymbol,
    ModuleSymbol,
    Symbol,
    UnknownSymbol,
    ValueSymbol,
    as_loaded,
    is_found,
)
from smokegrid.static.doubts import Doubt, ParseFailure
from smokegrid.static.files import ModuleFiles
from smokegrid.static.syntax import UnparsableError, last_name

END_OF_FILE = sys.maxsize
_IN_EVERY_MODULE = {
    *("__class__", "__dict__", "__doc__", "__file__", "__loader__"),
    *("__name__", "__package__", "__path__", "__spec__"),
}
# Folders that wheels ship by accident, and that programs have too.
_STRAY_FOLDERS = {
    *("benchmarks", "build", "doc", "docs", "examples"),
    *("scripts", "test", "tests", "tools"),
}


class ModuleReader(ABC):
    """Answers what an import finds. Each file is read when it is first needed."""

    def __init__(self, files: ModuleFiles) -> None:
        self.files = files
        self.modules: dict[str, Module] = {}
        for name, module in files.modules.items():
            if module.source or module.compiled or module.is_package:  # not a stub alone
                self.modules[name] = module
        self.parse_failures: set[ParseFailure] = set()  # of the files that an answer needed
        self._namespaces: dict[str, Namespace | UnknownSymbol] = {}
        self._stubs: dict[str, set[str]] = {}
        self._locks: dict[str, threading.Lock] = {}
        self._thread = threading.local()

    @abstractmethod
    def defined_by(self, binding: Binding, namespace: Namespace) -> Symbol:
        """What a binding that is not an import stands for."""

    @property
    def roots(self) -> frozenset[str]:
        """The names of the top-level modules."""
        names = frozenset(name for name in self.modules if name and "." not in name)
        return names - _STRAY_FOLDERS or names

    def is_namespace_package(self, name: str) -> bool:
        return name in self.modules and self.modules[name].is_namespace

    def prefetch(self, names: Iterable[str]) -> None:
        """Fetch the files of those of these modules that exist."""
        paths = []
        for name in names:
            if name in self.modules and (path := self._readable_file(name)):
                paths.append(path)
        self.files.prefetch(paths)

    def namespace(self, module: str) -> Namespace | UnknownSymbol:
        """The names of a module that exists. A file that does not parse is noted."""
        namespace = self._cached_namespace(module)
        if isinstance(namespace, UnknownSymbol) and namespace.reason.failure:
            self.parse_failures.add(namespace.reason.failure)
        return namespace

    def namespace_if_readable(self, module: str) -> Namespace | None:
        """The names of a module on which no verdict rests, if it exists and can be read."""
        if module in self.modules:
            namespace = self._cached_namespace(module)
            if isinstance(namespace, Namespace):
                return namespace
        return None

    def import_module(self, name: str) -> Symbol:
        """What ``import name`` finds."""
        if name in self.modules:
            return ModuleSymbol(name)
        parent = name.rpartition(".")[0]
        while parent and parent not in self.modules:
            parent = parent.rpartition(".")[0]
        if parent:
            namespace = self.namespace(parent)
            if isinstance(namespace, UnknownSymbol):
                if not namespace.reason.failure:
                    return namespace
            elif self._is_compiled(parent):
                return UnknownSymbol(Doubt("compiled", parent))
            elif namespace.makes_modules:
                return UnknownSymbol(Doubt("makes-modules", parent))
        return MissingSymbol(is_module=True)

    def import_from(self, module: str, name: str) -> Symbol:
        """What ``from module import name`` finds, in a module that exists."""
        namespace = self.namespace(module)
        if isinstance(namespace, UnknownSymbol):
            return self._unbound_attribute(module, name, loaded=True) or namespace

        found = self.bound_to(namespace, name)
        if is_found(found):
            if self._is_compiled(module):
                return replace(found, doubt=Doubt("only-stub", module))
            return found

        submodule = f"{module}.{name}"
        loaded = submodule in self.modules and bool(namespace.loads(submodule) or namespace.dynamic)
        if attribute := self._unbound_attribute(module, name, loaded):
            return attribute
        if isinstance(found, MissingSymbol):
            if self._is_compiled(module):
                return UnknownSymbol(Doubt("not-in-stub", module))
            if name in namespace.declared_global:
                return ValueSymbol()
            if namespace.dynamic:
                found = self._lazy_name(namespace, name) or UnknownSymbol(namespace.dynamic)
        if isinstance(found, UnknownSymbol) and self._is_in_a_stub(namespace, name):
            return ValueSymbol("declared-in-stub")
        return found

    def import_wildcard(self, module: str, name: str) -> Symbol:
        """What ``from module import *`` gives under a name."""
        if module not in self.modules:
            return _foreign_wildcard(module, name)
        namespace = self.namespace(module)
        if isinstance(namespace, UnknownSymbol):
            return namespace
        listed = name in (namespace.exports or ())
        if not listed and (namespace.exports_are_complete or name.startswith("_")):
            return MissingSymbol()
        found = self.import_from(module, name)
        if isinstance(found, ModuleSymbol) and not found.loaded and not listed:
            return MissingSymbol()
        return as_loaded(found)

    def raised_on_import(self, symbol: Symbol) -> str:
        """The exception of a module that always raises, as one kept to say that it was removed."""
        if isinstance(symbol, ModuleSymbol):
            namespace = self.namespace_if_readable(symbol.name)
            for node in namespace.body if namespace else []:
                if isinstance(node, ast.Raise):
                    return last_name(node.exc) or "Exception"
        return ""

    def bound_to(
        self, namespace: Namespace, name: str, before: int = END_OF_FILE, typing: bool = False
    ) -> Symbol:
        """What a name stands for once the lines above ``before`` have run.

        With ``typing``, declarations for type checkers count too.
        """
        typing = typing or self._is_compiled(namespace.module)
        bindings = sorted(namespace.find(name) + namespace.find(WILDCARD), key=attrgetter("line"))
        candidates: list[Symbol] = []
        with self.recursion_guard(id(namespace), name, before, typing) as is_repeat:
            if is_repeat:
                return MissingSymbol()
            for binding in reversed(bindings):
                if binding.line >= before or (binding.typing_only and not typing):
                    continue
                if binding.is_deletion:
                    break
                found = self._resolve(binding, namespace, name)
                candidates.insert(0, found)
                if binding.certain and (binding.attribute != WILDCARD or is_found(found)):
                    break
        return _likeliest(candidates)

    def global_name(self, module: str, name: str, before: int = END_OF_FILE) -> Symbol:
        """What a name means in one of a module's expressions or, with no line, annotations."""
        namespace = self.namespace(module)
        if isinstance(namespace, UnknownSymbol):
            return namespace
        if hasattr(builtins, name) and not namespace.find(name):
            return ForeignSymbol(f"builtins.{name}")
        found = self.bound_to(namespace, name, before, typing=before == END_OF_FILE)
        if isinstance(found, MissingSymbol):
            return ValueSymbol()
        return found

    def is_attached(self, module: str, holder: str, name: str) -> bool:
        """Whether the module assigns to ``holder.name`` at its top level."""
        namespace = self.namespace(module)
        return isinstance(namespace, Namespace) and (holder, name) in namespace.attached

    @contextmanager
    def recursion_guard(self, *question: object) -> Iterator[bool]:
        """Yield True if this thread is already answering the question, as in a circular import."""
        open_questions: set[object] = vars(self._thread).setdefault("open_questions", set())
        if question in open_questions:
            yield True
            return
        open_questions.add(question)
        try:
            yield False
        finally:
            open_questions.remove(question)

    def _cached_namespace(self, module: str) -> Namespace | UnknownSymbol:
        with self._lock_for(module):
            if module not in self._namespaces:
                self._namespaces[module] = self._read_namespace(module)
        return self._namespaces[module]

    def _stub_names(self, module: str, path: str) -> set[str]:
        with self._lock_for(path):
            if path not in self._stubs:
                names: set[str] = set()
                with suppress(UnparsableError):
                    names.update(read_namespace(self.files.read(path), module, False).bindings)
                self._stubs[path] = names
        return self._stubs[path]

    def _lock_for(self, name: str) -> threading.Lock:
        """The lock that keeps several threads from parsing the same file."""
        return self._locks.setdefault(name, threading.Lock())

    def _read_namespace(self, module: str) -> Namespace | UnknownSymbol:
        path = self._readable_file(module)
        if path is None:
            if self._is_compiled(module):
                return UnknownSymbol(Doubt("compiled", module))
            return Namespace([], module)
        try:
            return read_namespace(self.files.read(path), module, self.modules[module].is_package)
        except UnparsableError as error:
            return UnknownSymbol(Doubt("unparsed", module, failure=error.in_file(path)))

    def _readable_file(self, module: str) -> str | None:
        return self.modules[module].source or self.modules[module].stub

    def _is_compiled(self, module: str) -> bool:
        """Whether the module has no source, so that at most a stub can be read."""
        return bool(self.modules[module].compiled) and not self.modules[module].source

    def _unbound_attribute(self, module: str, name: str, loaded: bool) -> Symbol | None:
        """A submodule, or an attribute that the import system sets."""
        if f"{module}.{name}" in self.modules:
            return ModuleSymbol(f"{module}.{name}", loaded)
        if name in _IN_EVERY_MODULE:
            return ValueSymbol()
        return None

    def _resolve(self, binding: Binding, namespace: Namespace, name: str) -> Symbol:
        if binding.attribute == WILDCARD:
            return self.import_wildcard(binding.module, name)
        if binding.module:
            return self._own_import(binding.module, binding.attribute)
        return self.defined_by(binding, namespace)

    def _own_import(self, module: str, attribute: str) -> Symbol:
        """What one of the package's own import statements gives."""
        found = self.import_module(module)
        is_foreign = module.partition(".")[0] not in self.modules
        if isinstance(found, MissingSymbol):
            is_foreign |= self.is_namespace_package(module.rpartition(".")[0])
            found = MissingSymbol()  # what the importer lacks is a name, and not a module
        if is_foreign:
            return ForeignSymbol(f"{module}.{attribute}" if attribute else module)
        if attribute and isinstance(found, ModuleSymbol):
            return as_loaded(self.import_from(module, attribute))
        return found

    def _lazy_name(self, namespace: Namespace, name: str) -> Symbol | None:
        """A name that a dynamic module lists as a string, and declares or maps to a module."""
        if name not in namespace.strings:
            return None
        declared = self.bound_to(namespace, name, typing=True)
        if not isinstance(declared, MissingSymbol):
            return declared
        with self.recursion_guard(namespace.module, name, "lazy") as is_repeat:
            if is_repeat:
                return None
            for target in namespace.lazy_targets(name):
                module, _, attribute = target.partition(":")
                if module.startswith("."):
                    module = namespace.module + module
                if module in self.modules:
                    found = self._own_import(module, attribute or name)
                    if not isinstance(found, MissingSymbol):
                        return found
        return None

    def _is_in_a_stub(self, namespace: Namespace, name: str) -> bool:
        """Whether the module's stub declares the name, or that of a module that it comes from."""
        origins = [namespace.module]
        for binding in namespace.find(name):
            origins.append(binding.module)
        for binding in namespace.find(WILDCARD):
            if binding.typing_only:
                origins.append(binding.module)
        for origin in origins:
            module = self.files.modules.get(origin)
            if module and module.stub and name in self._stub_names(origin, module.stub):
                return True
        return False


def _foreign_wildcard(module: str, name: str) -> Symbol:
    """Only a part of the standard library that is already loaded can be looked into."""
    if module.partition(".")[0] not in sys.stdlib_module_names or module not in sys.modules:
        return UnknownSymbol(Doubt("foreign-wildcard", module))
    if hasattr(sys.modules[module], name):
        return ForeignSymbol(f"{module}.{name}")
    return MissingSymbol()


def _likeliest(candidates: list[Symbol]) -> Symbol:
    """Choose among a name's bindings. The first is the usual one; later ones are fallbacks."""
    definitions = []
    for symbol in candidates:
        if is_found(symbol) and symbol != NONE and symbol not in definitions:
            definitions.append(symbol)
    if len(definitions) > 1:
        return replace(definitions[0], doubt=Doubt("several-definitions"))
    if definitions:
        return definitions[0]
    for symbol in candidates:
        if isinstance(symbol, UnknownSymbol):
            return symbol
    return next(filter(is_found, candidates), MissingSymbol())
