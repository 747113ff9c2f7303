"""Looking a name up in a release's modules, through re-exports, wildcards and lazy tables."""

import ast
import builtins
import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from smokegrid.static.release.layout import Layout
from smokegrid.static.release.namespace import STAR, Binding, Namespace, read_module
from smokegrid.static.release.things import NONE, Data, Foreign, Missing, Module, Thing, Unknown
from smokegrid.static.release.wheel import Wheel
from smokegrid.static.syntax import UnparsableError, text_of

END = sys.maxsize
_ALWAYS = {"__dict__", "__doc__", "__file__", "__name__", "__package__", "__path__", "__spec__"}


class Modules(ABC):
    def __init__(self, version: str, wheel: Wheel) -> None:
        self.version, self.wheel, self.layout = version, wheel, Layout(wheel)
        self._namespaces: dict[str, Namespace | Unknown] = {}
        self.unparsed: set[str] = set()  # about files that were needed and do not parse
        self._thread = threading.local()

    @abstractmethod
    def meaning(self, binding: Binding, space: Namespace) -> Thing:
        """What a binding that is not an import stands for."""

    def prefetch(self, modules: Iterable[str]) -> None:
        places = filter(None, map(self.layout.modules.get, modules))
        self.wheel.prefetch(filter(None, (place.readable for place in places)))

    def namespace(self, module: str) -> Namespace | Unknown:
        space = self.glance(module)
        if isinstance(space, Unknown) and space.unparsed:
            self.unparsed.add(space.reason)
        return space

    def glance(self, module: str) -> Namespace | Unknown:
        """As ``namespace``, for a module on which no verdict rests."""
        if module not in self._namespaces:
            self._namespaces[module] = self._read(module)
        return self._namespaces[module]

    def _read(self, module: str) -> Namespace | Unknown:
        place = self.layout.modules[module]
        if not place.readable:
            return Unknown(f"{module} is compiled") if place.compiled else Namespace([], module)
        try:
            return read_module(self.wheel.read(place.readable), module, place.is_package)
        except UnparsableError as error:
            return Unknown(f"{place.readable}:{error.line} {error.explained}", unparsed=True)

    def module(self, name: str) -> Thing:
        """What ``import name`` finds."""
        if name in self.layout.modules:
            return Module(name)
        parent = name.rpartition(".")[0]
        while parent and parent not in self.layout.modules:
            parent = parent.rpartition(".")[0]
        space = self.namespace(parent) if parent else None
        if isinstance(space, Unknown):
            return Missing(is_module=True) if space.unparsed else space
        if space and self._stubbed(parent):
            return Unknown(f"{parent} is compiled")
        if space and space.makes_modules:
            return Unknown(f"{parent} adds modules while it runs")
        return Missing(is_module=True)

    def imported(self, module: str, attribute: str = "") -> Thing:
        """What one of the release's own import statements gives."""
        found, parent = self.module(module), module.rpartition(".")[0]
        shared = (place := self.layout.modules.get(parent)) and place.is_namespace
        if module.partition(".")[0] not in self.layout.modules or (
            isinstance(found, Missing) and shared
        ):
            return Foreign(f"{module}.{attribute}" if attribute else module)
        if not attribute or not isinstance(found, Module):
            return replace(found, is_module=False) if isinstance(found, Missing) else found
        return loaded(self.member(module, attribute))

    def member(self, module: str, name: str) -> Thing:
        """What ``from module import name`` finds."""
        space, inner = self.namespace(module), f"{module}.{name}"
        found = space if isinstance(space, Unknown) else self.bound(space, name)
        if not isinstance(found, Missing | Unknown):
            return self._if_stubbed(found, module)
        if inner in self.layout.modules:
            sure = isinstance(space, Unknown) or bool(space.dynamic)
            seen = [] if isinstance(space, Unknown) else space.imported
            return Module(inner, sure or any(f"{x}.".startswith(f"{inner}.") for x in seen))
        if name in _ALWAYS:
            return Data()
        if isinstance(space, Unknown):
            return found
        if isinstance(found, Missing):
            if self._stubbed(module):
                return Unknown(f"{module} is compiled, and its stub does not have the name")
            if name in space.assigned_later:
                return Data()
            found = self._lazy(space, name) if space.dynamic else found
        if isinstance(found, Unknown) and self._in_a_stub(space, name):
            return Data("a name that only a stub declares")
        return found

    def _in_a_stub(self, space: Namespace, name: str) -> bool:
        origins = [*space.find(name), *(star for star in space.find(STAR) if star.typing)]
        for module in (space.module, *(binding.module for binding in origins)):
            if stub := self.layout.stubs.get(module):
                with suppress(UnparsableError):
                    if read_module(self.wheel.read(stub), module, False).find(name):
                        return True
        return False

    def _stubbed(self, module: str) -> bool:
        place = self.layout.modules[module]
        return place.compiled and not place.source

    def _if_stubbed(self, found: Thing, module: str) -> Thing:
        doubt = f"{module} is compiled, and only its stub was read"
        return replace(found, doubt=doubt) if self._stubbed(module) else found

    def _lazy(self, space: Namespace, name: str) -> Thing:
        """A name that the module both lists as a string and declares is taken to be served."""
        unknown = Unknown(f"{space.module} {space.dynamic}")
        if name not in space.strings:
            return unknown
        found = self.bound(space, name, typing=True)
        for target in _table_entries(space, name):
            module, _, attribute = target.partition(":")
            module = space.module + module if module.startswith(".") else module
            if isinstance(found, Missing) and module in self.layout.modules:
                with self.once(space.module, name, "lazy") as first:
                    found = self.imported(module, attribute or name) if first else found
        return unknown if isinstance(found, Missing) else found

    def bound(self, space: Namespace, name: str, before: int = END, typing: bool = False) -> Thing:
        """What a name stands for once the lines above ``before`` have run."""
        typing = typing or self._stubbed(space.module)
        bindings = sorted([*space.find(name), *space.find(STAR)], key=lambda b: b.line)
        options: list[Thing] = []
        with self.once(id(space), name, before, typing) as first:
            for binding in reversed(bindings if first else []):
                if binding.line >= before or (binding.typing and not typing):
                    continue
                if isinstance(binding.node, ast.Delete):
                    break
                found = self._binding(binding, space, name)
                options.insert(0, found)
                maybe = binding.attribute == STAR and isinstance(found, Missing | Unknown)
                if binding.certain and not maybe:
                    break
        return _choose(options)

    def _binding(self, binding: Binding, space: Namespace, name: str) -> Thing:
        if binding.attribute == STAR:
            return self.exported(binding.module, name)
        if binding.module:
            return self.imported(binding.module, binding.attribute)
        return self.meaning(binding, space)

    def exported(self, module: str, name: str) -> Thing:
        """What ``from module import *`` gives under a name."""
        if module not in self.layout.modules:
            if module.partition(".")[0] in sys.stdlib_module_names and module in sys.modules:
                has = hasattr(sys.modules[module], name)
                return Foreign(f"{module}.{name}") if has else Missing()
            return Unknown(f"it may come from 'from {module} import *'", inherited=True)
        space = self.namespace(module)
        if isinstance(space, Unknown):
            return space
        listed = space.exports is not None and name in space.exports
        closed = space.exports is not None and space.exports_known
        if not listed and (closed or name.startswith("_")):
            return Missing()
        found = self.member(module, name)
        unloaded = isinstance(found, Module) and not found.loaded and not listed
        return Missing() if unloaded else loaded(found)

    def visible(self, module: str, name: str, before: int = END) -> Thing:
        """What a name means in an expression. With no line, it is one in an annotation."""
        space = self.namespace(module)
        if isinstance(space, Unknown):
            return space
        if hasattr(builtins, name) and not space.find(name):
            return Foreign(f"builtins.{name}")
        found = self.bound(space, name, before, typing=before == END)
        return Data() if isinstance(found, Missing) else found

    @contextmanager
    def once(self, *key: object) -> Iterator[bool]:
        """False inside a question that is already being asked, as with circular imports."""
        asked: set[object] = vars(self._thread).setdefault("asked", set())
        first = key not in asked
        asked.add(key)
        try:
            yield first
        finally:
            if first:
                asked.remove(key)


def loaded(thing: Thing) -> Thing:
    return replace(thing, loaded=True) if isinstance(thing, Module) else thing


def _choose(options: list[Thing]) -> Thing:
    """The first of a name's bindings is the usual one; those after it tend to be fallbacks."""
    present = list(dict.fromkeys(x for x in options if not isinstance(x, Missing | Unknown)))
    real = [thing for thing in present if thing != NONE]
    if len(real) > 1:
        return replace(real[0], doubt="it has several definitions, and the first was read")
    unknown = [thing for thing in options if isinstance(thing, Unknown)]
    return next(iter([*real, *unknown, *present]), Missing())


def _table_entries(space: Namespace, name: str) -> Iterator[str]:
    """``"name": "module"`` and ``"name": "module:attribute"`` in the module's dictionaries."""
    for node in space.nodes:
        if isinstance(node, ast.Dict):
            for key, value in zip(node.keys, node.values, strict=True):
                if text_of(key) == name and (target := text_of(value)):
                    yield target
