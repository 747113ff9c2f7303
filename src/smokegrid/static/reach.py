"""Whether a program gets to an import in an installed package."""

import ast
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

from smokegrid.static.files import SourceFile
from smokegrid.static.imports import (
    Place,
    calls_in,
    import_specs,
    imported_by_call,
    imported_modules,
    statements,
)
from smokegrid.static.links import Crossing, Link, LinkReader
from smokegrid.static.syntax import FunctionNode, imported_module, last_name

_CONSTRUCTORS = ("__init__", "__new__", "__post_init__")
_MOST_REEXPORTS = 10


@dataclass
class Reachability:
    """Follows imports and calls that no try or if stands around, backwards from an import."""

    reader: LinkReader
    crossings: Sequence[Crossing]
    loaded: Collection[str]  # the modules that running has imported
    called: Collection[str]  # the dotted names that the program calls
    _answers: dict[tuple[str, str], bool] = field(default_factory=dict)
    _bindings: dict[str, dict[str, str]] = field(default_factory=dict)
    _imports: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    _mentions: dict[tuple[str, str], list[str]] = field(default_factory=dict)

    def reaches(self, link: Link) -> bool:
        self._answers = {}
        return self._reaches(link)

    def reaches_module(self, owner: str, module: str) -> bool:
        self._answers = {}
        return self._runs(owner, module, "")

    def _reaches(self, link: Link) -> bool:
        return not link.site.guarded and self._runs(link.asker, link.module, link.site.function)

    def _runs(self, owner: str, module: str, function: str) -> bool:
        """Whether a function of a module is called, or with no function, the module imported."""
        key = (module, function)
        if key not in self._answers:
            self._answers[key] = False  # a cycle leads nowhere
            if function:
                is_called = self._is_called(owner, module, function)
                self._answers[key] = is_called and self._runs(owner, module, "")
            else:
                self._answers[key] = self._is_imported(owner, module)
        return self._answers[key]

    def _is_imported(self, owner: str, module: str) -> bool:
        if module in self.loaded:
            return True
        for crossing in self._crossings_into.get(module, ()):
            if any(map(self._reaches, self.reader.locate(crossing))):
                return True
        for importer in self._modules_with(owner, module.rpartition(".")[2]):
            for function in self._imports_of(importer).get(module, ()):
                if self._runs(owner, importer, function):
                    return True
        return False

    @cached_property
    def _crossings_into(self) -> dict[str, list[Crossing]]:
        by_module = defaultdict(list)
        for crossing in self.crossings:
            for module in imported_modules(crossing.spec):
                by_module[module].append(crossing)
        return by_module

    def _imports_of(self, importer: str) -> dict[str, list[str]]:
        """Each module that a module imports with no guard, and the functions in which it does."""
        if importer not in self._imports:
            functions = self._imports[importer] = defaultdict(list)
            for file, statement, place in self._unguarded([importer]):
                specs = import_specs(statement, file)
                for call in calls_in(statement) if b"import_module" in file.code else ():
                    specs += imported_by_call(call)
                for module in chain.from_iterable(map(imported_modules, specs)):
                    functions[module].append(place.function)
        return self._imports[importer]

    def _modules_with(self, owner: str, word: str) -> list[str]:
        if (owner, word) not in self._mentions:
            self._mentions[owner, word] = list(self.reader.modules_with(owner, word))
        return self._mentions[owner, word]

    def _is_called(self, owner: str, module: str, function: str) -> bool:
        outer, *inner = function.split(".")
        inner = [name for name in inner if name not in _CONSTRUCTORS]
        if inner:
            return self._is_method_called(owner, module, outer, inner[-1])
        if any(self._stands_for(dotted, module, outer) for dotted in self.called):
            return True

        def is_this(file: SourceFile, call: ast.Call) -> bool:
            first, dot, rest = ast.unparse(call.func).partition(".")
            bound = self._bindings_of(file.module).get(first)
            if dot and not bound:  # a method of some object
                return False
            return self._stands_for((bound or f"{file.module}.{first}") + dot + rest, module, outer)

        callers = set(self._modules_with(owner, outer))
        for asker in {one.asker for one in self.crossings if one.provider == owner}:
            callers.update(self._modules_with(asker, outer))
        return self._has_call(sorted(callers), outer, is_this)

    def _is_method_called(self, owner: str, module: str, outer: str, name: str) -> bool:
        """A method or an inner function. Only its own module's calls are matched by name alone."""
        for dotted in self.called:
            holder, _, last = dotted.rpartition(".")
            if last != name or self.reader.provider(dotted) != owner:
                continue
            if self._stands_for(holder, module, outer) or self._runs(owner, module, outer):
                return True
        return self._has_call([module], name, lambda file, call: True)

    def _has_call(
        self, modules: list[str], name: str, fits: Callable[[SourceFile, ast.Call], bool]
    ) -> bool:
        for file, statement, place in self._unguarded(modules):
            for call in calls_in(statement):
                if last_name(call) != name or not fits(file, call):
                    continue
                if self._runs(self.reader.provider(file.module) or "", file.module, place.function):
                    return True
        return False

    def _stands_for(self, dotted: str, module: str, name: str) -> bool:
        """Whether a dotted name means what a module defines, once re-exports are followed.

        Where they end in a name that is not plainly bound, the same distribution is enough.
        """
        if not dotted.endswith(f".{name}"):
            return False
        for _step in range(_MOST_REEXPORTS):
            holder, _, last = dotted.rpartition(".")
            bound = self._bindings_of(holder).get(last)
            if not bound:
                is_module = self.reader.parsed(holder) is not None
                return is_module and self.reader.provider(holder) == self.reader.provider(module)
            if bound == dotted:
                break
            dotted = bound
        return dotted == f"{module}.{name}"

    def _bindings_of(self, module: str) -> dict[str, str]:
        """The dotted name behind each name that a module imports or defines."""
        if module not in self._bindings:
            parsed = self.reader.parsed(module)
            self._bindings[module] = dict(_bindings(*parsed)) if parsed else {}
        return self._bindings[module]

    def _unguarded(self, modules: Iterable[str]) -> Iterator[tuple[SourceFile, ast.stmt, Place]]:
        for file, tree in filter(None, map(self.reader.parsed, modules)):
            for statement, place in statements(tree.body):
                if not place.is_guarded:
                    yield file, statement, place


def _bindings(file: SourceFile, tree: ast.Module) -> Iterator[tuple[str, str]]:
    for statement, place in statements(tree.body):
        if isinstance(statement, ast.Import):
            for alias in statement.names:
                top = alias.name.partition(".")[0]
                yield (alias.asname, alias.name) if alias.asname else (top, top)
        elif isinstance(statement, ast.ImportFrom):
            source = imported_module(statement, file.module, file.is_package)
            for alias in statement.names:
                yield alias.asname or alias.name, f"{source}.{alias.name}"
        elif isinstance(statement, FunctionNode | ast.ClassDef) and not place.scope:
            yield statement.name, f"{file.module}.{statement.name}"
