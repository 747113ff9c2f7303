"""A release's classes: their bases in order, and the members that they have or inherit."""

import ast
import sys
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from smokegrid.static.release.modules import END, Modules
from smokegrid.static.release.namespace import Binding, Namespace
from smokegrid.static.release.things import (
    Class,
    Data,
    Foreign,
    Function,
    Initializer,
    Missing,
    Thing,
    Unknown,
)
from smokegrid.static.syntax import (
    FunctionNode,
    decorated,
    is_property,
    keyword_of,
    last_name,
    text_of,
)

_EMPTY_BASES = {"ABC", "Generic", "Protocol", "object"}


class Classes(Modules):
    @abstractmethod
    def evaluate(self, node: ast.expr, module: str, before: int = END) -> Thing: ...

    @abstractmethod
    def declared(self, annotation: ast.expr | None, module: str) -> Thing:
        """A value of the annotated type."""

    def lineage(self, cls: Class) -> list[Thing]:
        """The method resolution order. A base that cannot be read stands for its own bases."""
        with self.once(cls, "lineage") as first:
            if not first:
                return [Data()]
            nodes = [x.value if isinstance(x, ast.Subscript) else x for x in cls.node.bases]
            bases = [
                self.evaluate(node, cls.module, cls.node.lineno)
                for node in nodes
                if not (
                    isinstance(node, ast.Name | ast.Attribute) and last_name(node) in _EMPTY_BASES
                )
            ]
            lines = [self.lineage(base) if isinstance(base, Class) else [base] for base in bases]
        return [cls, *_linearize([*lines, bases])]

    def class_member(self, cls: Class, name: str, on_instance: bool) -> Thing:
        if name == "__init__":
            return Initializer(cls, on_instance)
        lineage = self.lineage(cls)
        own = [base for base in lineage if isinstance(base, Class)]
        found = self._in_bodies(own, name, on_instance)
        if on_instance and (found is None or isinstance(found, Data)):
            found = self._in_methods(own, name) or found
        return found or self._undeclared(lineage, name, on_instance)

    def _in_bodies(self, own: list[Class], name: str, on_instance: bool) -> Thing | None:
        for base in own:
            space, module = body_of(base), self.namespace(base.module)
            if isinstance(module, Namespace) and (base.node.name, name) in module.attached:
                return Data()
            for binding in space.find(name):
                if isinstance(node := binding.node, FunctionNode) and is_property(node):
                    typed = self.declared(node.returns, base.module)
                    plain = node.returns is None or (isinstance(typed, Data) and typed.plain)
                    value = Data("a property", plain) if isinstance(typed, Data) else typed
                    return value if on_instance else Data()
            found = self.bound(space, name, typing=True)
            if isinstance(found, Function):
                static = decorated(found.node, "staticmethod") or any(
                    last_name(binding.value) == "staticmethod" for binding in space.find(name)
                )
                bound = decorated(found.node, "classmethod") or (on_instance and not static)
                return replace(found, bound=bound or found.bound)
            if not isinstance(found, Missing):
                return found
            slots = [b.value for b in space.find("__slots__") if b.value]
            if any(text_of(node) == name for value in slots for node in ast.walk(value)):
                return Data()
        return None

    def _in_methods(self, own: list[Class], name: str) -> Thing | None:
        assigned = [(x, base.module) for base in own for x in _fields(base).get(name, [])]
        for binding, module in assigned:
            if binding.annotation:
                return self.declared(binding.annotation, module)
        calls = [(b.value, module) for b, module in assigned if isinstance(b.value, ast.Call)]
        if len(calls) == 1:
            return self.evaluate(*calls[0])
        return Data() if assigned else None

    def _undeclared(self, lineage: list[Thing], name: str, on_instance: bool) -> Thing:
        if hasattr(object if on_instance else type, name) or name in ("__dict__", "__module__"):
            return Data()
        for base in lineage:
            if isinstance(base, Class):
                if how := _dynamic(base, name, on_instance):
                    return Unknown(f"{base.node.name} {how}")
            elif known := standard_class(base):
                if any(name in vars(x) for x in known.__mro__):
                    return Foreign(f"{known.__name__}.{name}")
            else:
                source = base.name if isinstance(base, Foreign) else "a base that cannot be read"
                return Unknown(f"it may be inherited from {source}", inherited=True)
        return Missing()

    def refuses_instances(self, cls: Class) -> bool:
        """Whether it surely has abstract methods, and a metaclass that minds them."""
        lineage = self.lineage(cls)
        own = [base for base in lineage if isinstance(base, Class)]
        if own != lineage or any(body_of(base).find("__new__") for base in own):
            return False
        marks = [x for base in own for x in (*base.node.bases, keyword_of(base.node, "metaclass"))]
        minds = any(last_name(mark) in ("ABC", "ABCMeta") for mark in marks)
        return minds and not cls.node.decorator_list and bool(self.abstract_methods(cls))

    def abstract_methods(self, cls: Class) -> set[str]:
        own = [base for base in self.lineage(cls) if isinstance(base, Class)]
        last = {
            n: found[-1].node for b in reversed(own) for n, found in body_of(b).bindings.items()
        }
        return {
            name
            for name, node in last.items()
            if isinstance(node, FunctionNode) and decorated(node, "abstractmethod")
        }


@lru_cache(maxsize=4096)
def body_of(cls: Class) -> Namespace:
    return Namespace(cls.node.body, cls.module)


def standard_class(thing: Thing) -> type | None:
    """The class itself, if it is in a part of the standard library that is already loaded."""
    module, _, name = thing.name.rpartition(".") if isinstance(thing, Foreign) else ("", "", "")
    standard = module.partition(".")[0] in sys.stdlib_module_names
    found = getattr(sys.modules.get(module), name, None) if standard else None
    return found if isinstance(found, type) else None


def _dynamic(cls: Class, name: str, on_instance: bool) -> str:
    space = body_of(cls)
    if not on_instance:
        metaclass = last_name(keyword_of(cls.node, "metaclass"))
        if metaclass not in ("", "ABCMeta"):
            return f"has the metaclass {metaclass}"
    elif space.find("__getattr__") or space.find("__getattribute__"):
        return "has a __getattr__"
    for node in space.nodes:
        match node:
            case ast.Call(func=func, args=[ast.Name(id="self" | "cls"), key, _]):
                if last_name(func).strip("_") == "setattr" and text_of(key) in (name, None):
                    return "sets attributes by name"
            case ast.Attribute(ast.Attribute(ast.Name("self"), "__dict__"), "update"):
                return "sets attributes by name"
            case ast.Attribute(ast.Name("cls"), attr, ast.Store()) if attr == name:
                return "sets it while it runs"
    return ""


@lru_cache(maxsize=4096)
def _fields(cls: Class) -> dict[str, list[Binding]]:
    """What the methods assign to ``self``. A parameter that is stored keeps its annotation."""
    fields: dict[str, list[Binding]] = {}
    for method in cls.node.body:
        if isinstance(method, FunctionNode):
            parameters = [*method.args.posonlyargs, *method.args.args, *method.args.kwonlyargs]
            types = {parameter.arg: parameter.annotation for parameter in parameters}
            for name, node in _stores(method, next(iter(types), "")):
                value = getattr(node, "value", None)
                passed = types.get(value.id) if isinstance(value, ast.Name) else None
                annotation = getattr(node, "annotation", passed)
                binding = Binding(node, method.lineno, value=value, annotation=annotation)
                fields.setdefault(name, []).append(binding)
    return fields


def _stores(method: FunctionNode, own: str) -> Iterator[tuple[str, ast.AST]]:
    for parent in ast.walk(method):
        for node in ast.iter_child_nodes(parent):
            match node:
                case ast.Attribute(ast.Name(holder), name, ast.Store()) if holder == own:
                    yield name, parent


def _linearize(lines: list[list[Thing]]) -> Iterator[Thing]:
    """Python's C3 order. Where there is none, the first base wins."""
    while lines := [line for line in lines if line]:
        free = (line[0] for line in lines if not any(line[0] in other[1:] for other in lines))
        head = next(free, lines[0][0])
        yield head
        lines = [[base for base in line if base != head] for line in lines]
