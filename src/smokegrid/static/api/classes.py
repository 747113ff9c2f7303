"""A package's classes: their bases in order, and the members that they have or inherit."""

import ast
import sys
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from smokegrid.static.api.modules import END_OF_FILE, ModuleReader
from smokegrid.static.api.namespace import Binding, Namespace, read_namespace
from smokegrid.static.api.symbols import (
    ClassSymbol,
    ForeignSymbol,
    FunctionSymbol,
    InitSymbol,
    MissingSymbol,
    Symbol,
    UnknownSymbol,
    ValueSymbol,
)
from smokegrid.static.doubts import Doubt
from smokegrid.static.syntax import (
    FunctionNode,
    decorator_names,
    is_property,
    keyword_of,
    last_name,
    named_parameters,
    string_of,
    unsubscripted,
)

_BASES_WITHOUT_MEMBERS = {"ABC", "Generic", "Protocol", "object"}


class ClassReader(ModuleReader):
    """Answers what a class, or an instance of it, has."""

    @abstractmethod
    def evaluate(self, node: ast.expr, module: str, before: int = END_OF_FILE) -> Symbol:
        """What an expression in a module stands for."""

    @abstractmethod
    def value_of_type(self, annotation: ast.expr | None, module: str) -> Symbol:
        """A value of the annotated type."""

    def mro(self, cls: ClassSymbol) -> list[Symbol]:
        """The method resolution order. A base that cannot be read stands for its own bases."""
        with self.recursion_guard(cls, "mro") as is_repeat:
            if is_repeat:
                return [ValueSymbol()]
            bases = []
            orders = []
            for node in map(unsubscripted, cls.node.bases):
                if last_name(node) in _BASES_WITHOUT_MEMBERS and not isinstance(node, ast.Call):
                    continue
                base = self.evaluate(node, cls.module, cls.node.lineno)
                bases.append(base)
                orders.append(self.mro(base) if isinstance(base, ClassSymbol) else [base])
        return [cls, *_linearize([*orders, bases])]

    def class_member(self, cls: ClassSymbol, name: str, on_instance: bool) -> Symbol:
        """What an attribute of a class, or of an instance of it, stands for."""
        if name == "__init__":
            return InitSymbol(cls, on_instance)
        mro = self.mro(cls)
        classes = readable_classes(mro)
        found = None
        for base in classes:
            if found := self._in_class_body(base, name, on_instance):
                break
        if on_instance and (found is None or isinstance(found, ValueSymbol)):
            found = self._assigned_to_self(classes, name) or found
        return found or _undeclared_member(mro, name, on_instance)

    def is_abstract(self, cls: ClassSymbol) -> bool:
        """Whether it surely has abstract methods, and a metaclass that refuses instances."""
        mro = self.mro(cls)
        classes = readable_classes(mro)
        if classes != mro or cls.node.decorator_list:
            return False
        parents: set[str] = set()
        for base in classes:
            if class_body(base).find("__new__"):
                return False
            parents.update(map(last_name, base.node.bases))
            parents.add(last_name(keyword_of(base.node, "metaclass")))
        return bool(parents & {"ABC", "ABCMeta"}) and bool(self.abstract_methods(cls))

    def abstract_methods(self, cls: ClassSymbol) -> set[str]:
        """The abstract methods that nothing in the class's order implements."""
        names = set()
        for base in reversed(readable_classes(self.mro(cls))):
            for name, bindings in class_body(base).bindings.items():
                node = bindings[-1].node
                if isinstance(node, FunctionNode) and "abstractmethod" in decorator_names(node):
                    names.add(name)
                else:
                    names.discard(name)
        return names

    def _in_class_body(self, cls: ClassSymbol, name: str, on_instance: bool) -> Symbol | None:
        if self.is_attached(cls.module, cls.node.name, name):
            return ValueSymbol()
        body = class_body(cls)
        for binding in body.find(name):
            if isinstance(binding.node, FunctionNode) and is_property(binding.node):
                value = self._property_value(binding.node, cls.module)
                return value if on_instance else ValueSymbol()
        found = self.bound_to(body, name, typing=True)
        if isinstance(found, FunctionSymbol):
            return _as_method(found, body.find(name), on_instance)
        if not isinstance(found, MissingSymbol):
            return found
        for binding in body.find("__slots__"):
            if binding.value and name in map(string_of, ast.walk(binding.value)):
                return ValueSymbol()
        return None

    def _property_value(self, getter: FunctionNode, module: str) -> Symbol:
        value = self.value_of_type(getter.returns, module)
        if isinstance(value, ValueSymbol):
            return ValueSymbol("property", plain=value.plain or getter.returns is None)
        return value

    def _assigned_to_self(self, classes: list[ClassSymbol], name: str) -> Symbol | None:
        is_assigned = False
        calls = []
        for cls in classes:
            for binding in _instance_fields(cls).get(name, []):
                if binding.annotation:
                    return self.value_of_type(binding.annotation, cls.module)
                if isinstance(binding.value, ast.Call):
                    calls.append((binding.value, cls.module))
                is_assigned = True
        if len(calls) == 1:
            return self.evaluate(*calls[0])
        return ValueSymbol() if is_assigned else None


def readable_classes(mro: list[Symbol]) -> list[ClassSymbol]:
    """The classes that the package itself defines."""
    return [base for base in mro if isinstance(base, ClassSymbol)]


def forget_parsed_files() -> None:
    """Free the syntax trees that readers share. Those of many packages would fill the memory."""
    for cached in (read_namespace, class_body, _instance_fields):
        cached.cache_clear()


@lru_cache(maxsize=4096)
def class_body(cls: ClassSymbol) -> Namespace:
    return Namespace(cls.node.body, cls.module)


def standard_class(symbol: Symbol) -> type | None:
    """The class itself, if it is in a part of the standard library that is already loaded."""
    if not isinstance(symbol, ForeignSymbol):
        return None
    module, _, name = symbol.name.rpartition(".")
    if module.partition(".")[0] not in sys.stdlib_module_names:
        return None
    found = getattr(sys.modules.get(module), name, None)
    return found if isinstance(found, type) else None


def _as_method(function: FunctionSymbol, bindings: list[Binding], on_instance: bool) -> Symbol:
    """A function in a class's body, with its first parameter bound where Python binds it."""
    decorators = decorator_names(function.node)
    wrappers = {last_name(binding.value) for binding in bindings}
    is_static = "staticmethod" in decorators | wrappers
    if "classmethod" in decorators or (on_instance and not is_static):
        return replace(function, bound=True)
    return function


def _undeclared_member(mro: list[Symbol], name: str, on_instance: bool) -> Symbol:
    """A member that no readable class declares: it may be built in, dynamic or inherited."""
    if hasattr(object if on_instance else type, name) or name in ("__dict__", "__module__"):
        return ValueSymbol()
    for base in mro:
        if isinstance(base, ClassSymbol):
            if doubt := _dynamic_member(base, name, on_instance):
                return UnknownSymbol(doubt)
        elif standard := standard_class(base):
            if any(name in vars(ancestor) for ancestor in standard.__mro__):
                return ForeignSymbol(f"{standard.__name__}.{name}")
        elif isinstance(base, ForeignSymbol):
            return UnknownSymbol(Doubt("foreign-base", base.name))
        else:
            return UnknownSymbol(Doubt("unreadable-base"))
    return MissingSymbol()


def _dynamic_member(cls: ClassSymbol, name: str, on_instance: bool) -> Doubt | None:
    """How a class may make this member while it runs, if it may."""
    body = class_body(cls)
    metaclass = last_name(keyword_of(cls.node, "metaclass"))
    if not on_instance and metaclass not in ("", "ABCMeta"):
        return Doubt("metaclass", cls.node.name, metaclass)
    if on_instance and (body.find("__getattr__") or body.find("__getattribute__")):
        return Doubt("getattr", cls.node.name)
    for node in body.nodes:
        match node:
            case ast.Call(func=function, args=[ast.Name(id="self" | "cls"), key, _]):
                if last_name(function).strip("_") == "setattr" and string_of(key) in (name, None):
                    return Doubt("sets-attributes", cls.node.name)
            case ast.Attribute(ast.Attribute(ast.Name("self"), "__dict__"), "update"):
                return Doubt("sets-attributes", cls.node.name)
            case ast.Attribute(ast.Name("cls"), attribute, ast.Store()) if attribute == name:
                return Doubt("sets-on-class", cls.node.name)
    return None


@lru_cache(maxsize=4096)
def _instance_fields(cls: ClassSymbol) -> dict[str, list[Binding]]:
    """What the methods assign to ``self``. A parameter that is stored keeps its annotation."""
    fields = defaultdict(list)
    for method in cls.node.body:
        if not isinstance(method, FunctionNode):
            continue
        types = {parameter.arg: parameter.annotation for parameter in named_parameters(method)}
        for name, statement in _attribute_stores(method, holder=next(iter(types), "")):
            value = getattr(statement, "value", None)
            annotation = getattr(statement, "annotation", None)
            if annotation is None and isinstance(value, ast.Name):
                annotation = types.get(value.id)
            binding = Binding(statement, method.lineno, value=value, annotation=annotation)
            fields[name].append(binding)
    return dict(fields)


def _attribute_stores(method: FunctionNode, holder: str) -> Iterator[tuple[str, ast.AST]]:
    """Each attribute of ``holder`` that a method assigns, with the node that does so."""
    for parent in ast.walk(method):
        for node in ast.iter_child_nodes(parent):
            match node:
                case ast.Attribute(ast.Name(variable), name, ast.Store()) if variable == holder:
                    yield name, parent


def _linearize(orders: list[list[Symbol]]) -> list[Symbol]:
    """Merge the bases' orders as Python does (C3). Where they disagree, the first base wins."""
    merged = []
    while orders := list(filter(None, orders)):
        head = orders[0][0]
        for order in orders:
            if not any(order[0] in other[1:] for other in orders):
                head = order[0]
                break
        merged.append(head)
        for index, order in enumerate(orders):
            orders[index] = [base for base in order if base != head]
    return merged
