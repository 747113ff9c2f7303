"""Following a use through a package's files, step by step."""

import ast
from dataclasses import replace

from smokegrid.static.api.classes import ClassReader, standard_class
from smokegrid.static.api.modules import END_OF_FILE
from smokegrid.static.api.namespace import Binding, Namespace
from smokegrid.static.api.symbols import (
    NONE,
    ClassSymbol,
    ForeignSymbol,
    FunctionSymbol,
    InstanceSymbol,
    MissingSymbol,
    ModuleSymbol,
    Symbol,
    UnknownSymbol,
    ValueSymbol,
    as_loaded,
    is_found,
)
from smokegrid.static.doubts import Doubt
from smokegrid.static.files import ModuleFiles
from smokegrid.static.syntax import (
    FunctionNode,
    decorator_names,
    last_name,
    union_members,
    unsubscripted,
)
from smokegrid.static.uses import CALL, Use

_LITERALS = ast.Constant | ast.JoinedStr | ast.List | ast.Set | ast.Dict
_PLAIN_TYPES = (bool, bytes, dict, float, frozenset, int, list, set, str)


class ApiReader(ClassReader):
    """What a set of files offers to a program: one release, or a whole environment.

    It may be used from several threads.
    """

    def __init__(self, files: ModuleFiles) -> None:
        super().__init__(files)
        self._followed: dict[object, list[Symbol]] = {}

    def follow(self, use: Use) -> list[Symbol]:
        """What each step of the use's path is, up to the first that is missing or unknown."""
        key = (use.path, use.module_steps, use.starred, use.kind == "import")
        if key not in self._followed:
            steps: list[Symbol] = []
            while len(steps) < len(use.path) and (not steps or is_found(steps[-1])):
                found = self._next_step(use, steps)
                steps.append(as_loaded(found) if use.kind == "import" else found)
            self._followed[key] = steps
        return self._followed[key]

    def attribute(self, holder: Symbol, name: str) -> Symbol:
        """What an attribute of a symbol stands for."""
        match holder:
            case ModuleSymbol():
                return self.import_from(holder.name, name)
            case ClassSymbol():
                return self.class_member(holder, name, on_instance=False)
            case InstanceSymbol():
                return self.class_member(holder.cls, name, on_instance=True)
            case ForeignSymbol():
                return ForeignSymbol(f"{holder.name}.{name}")
            case FunctionSymbol(node=node) if not node.decorator_list and not name.startswith("__"):
                if not self.is_attached(holder.module, node.name, name):
                    return MissingSymbol()
            case UnknownSymbol():
                return holder
        return ValueSymbol()

    def result_of(self, callee: Symbol) -> Symbol:
        """What calling a symbol gives."""
        if isinstance(callee, ClassSymbol):
            return InstanceSymbol(callee)
        if not isinstance(callee, FunctionSymbol):
            return ValueSymbol()
        if any("contextmanager" in name for name in decorator_names(callee.node)):
            return ValueSymbol()
        return self.value_of_type(callee.node.returns, callee.module)

    def evaluate(self, node: ast.expr, module: str, before: int = END_OF_FILE) -> Symbol:
        if isinstance(node, ast.Name):
            return self.global_name(module, node.id, before)
        if isinstance(node, ast.Attribute | ast.Call):
            return self._evaluate_step(node, module, before)
        if isinstance(node, ast.Constant) and node.value is None:
            return NONE
        if isinstance(node, _LITERALS):
            return ValueSymbol("constant", plain=True)
        return ValueSymbol()

    def value_of_type(self, annotation: ast.expr | None, module: str) -> Symbol:
        types = [node for node in union_members(annotation) if not isinstance(node, ast.Constant)]
        if len(types) != 1:
            return ValueSymbol()
        found = self.evaluate(unsubscripted(types[0]), module)
        if isinstance(found, ClassSymbol):
            return InstanceSymbol(found)
        if standard_class(found) in _PLAIN_TYPES:
            return ValueSymbol("builtin-type", plain=True, type_name=last_name(types[0]))
        return ValueSymbol()

    def defined_by(self, binding: Binding, namespace: Namespace) -> Symbol:
        node = binding.node
        if isinstance(node, ast.ClassDef):
            return ClassSymbol(node, namespace.module)
        if isinstance(node, FunctionNode):
            return FunctionSymbol(node, namespace.module, overloads=_overloads(node, namespace))
        declared = self.value_of_type(binding.annotation, namespace.module)
        if isinstance(declared, InstanceSymbol) or binding.value is None:
            return declared

        value = binding.value
        if isinstance(value, ast.Call) and last_name(value) == "staticmethod" and value.args:
            value = value.args[0]
        if isinstance(value, ast.Name):  # in a class's body, it may name another member
            found = self.bound_to(namespace, value.id, binding.line)
            if not isinstance(found, MissingSymbol):
                return found
        found = self.evaluate(value, namespace.module, binding.line)
        if not isinstance(found, ValueSymbol):
            return found
        if wrapped := self._wrapped_function(value, namespace.module, binding.line):
            return wrapped
        if found == NONE and binding.annotation:
            return declared
        return replace(found, alias=(value, namespace.module))

    def _next_step(self, use: Use, steps: list[Symbol]) -> Symbol:
        index = len(steps)
        step = use.path[index]
        name = ".".join(use.path[: index + 1])
        # patch("a.b.c") imports as much of its target as it can.
        may_import = use.kind == "import" and index < len(use.path) - 1
        if index < use.module_steps or (may_import and name in self.modules):
            return self.import_module(name)
        if use.starred and index == use.module_steps:
            return self.import_wildcard(name.rpartition(".")[0], step)
        if step != CALL:
            return self.attribute(steps[-1], step)
        match steps[-2:]:
            case [(ClassSymbol() as cls) | InstanceSymbol(cls=cls), FunctionSymbol() as method]:
                if method.bound and _returns_self(method.node):
                    return InstanceSymbol(cls)
        return self.result_of(steps[-1])

    def _evaluate_step(self, node: ast.Attribute | ast.Call, module: str, before: int) -> Symbol:
        with self.recursion_guard(node) as is_repeat:
            if is_repeat:
                return ValueSymbol()
            if isinstance(node, ast.Call):
                found = self.result_of(self.evaluate(node.func, module, before))
            else:
                found = self.attribute(self.evaluate(node.value, module, before), node.attr)
        if isinstance(found, MissingSymbol):
            return ValueSymbol()
        return as_loaded(found)

    def _wrapped_function(self, value: ast.expr, module: str, line: int) -> Symbol | None:
        """The function in ``name = decorator(function)``."""
        match value:
            case ast.Call(func=wrapper, args=[inner], keywords=[]):
                wrapped = self.evaluate(inner, module, line)
                if isinstance(wrapped, FunctionSymbol):
                    return replace(wrapped, doubt=Doubt("wrapped", ast.unparse(wrapper)))
        return None


def _overloads(function: FunctionNode, namespace: Namespace) -> tuple[FunctionNode, ...]:
    """All the definitions of a function's name, if the function is itself an overload."""
    overloads = []
    if "overload" in decorator_names(function):
        for binding in namespace.find(function.name):
            if isinstance(binding.node, FunctionNode):
                overloads.append(binding.node)
    return tuple(overloads)


def _returns_self(method: FunctionNode) -> bool:
    """Whether a method is declared to return ``Self``, or does not say and returns ``self``."""
    if decorator_names(method) - {"classmethod"}:
        return False
    if method.returns:
        return list(map(last_name, union_members(method.returns))) == ["Self"]
    returns = False
    for node in ast.walk(method):
        match node:
            case ast.Return(value=ast.Name(id="self")):
                returns = True
            case ast.Return():
                return False
    return returns
