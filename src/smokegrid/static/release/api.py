"""Following a use through one release, step by step."""

import ast
from dataclasses import replace
from functools import cached_property

from smokegrid.static.release.classes import Classes, standard_class
from smokegrid.static.release.modules import END, loaded
from smokegrid.static.release.namespace import Binding, Namespace
from smokegrid.static.release.things import (
    NONE,
    Class,
    Data,
    Foreign,
    Function,
    Instance,
    Missing,
    Module,
    Thing,
    Unknown,
)
from smokegrid.static.syntax import FunctionNode, decorated, last_name, union_members
from smokegrid.static.uses import CALL, Use

_LITERALS = ast.Constant | ast.JoinedStr | ast.List | ast.Set | ast.Dict
_PLAIN_TYPES = (bool, bytes, dict, float, frozenset, int, list, set, str)


class Api(Classes):
    @cached_property
    def _trails(self) -> dict[object, list[Thing]]:
        return {}

    def follow(self, use: Use) -> list[Thing]:
        """What each step of the use's path is, up to the first that is missing or unknown."""
        key = (use.path, use.modules, use.starred, use.kind == "import")
        if key not in self._trails:
            self._trails[key] = self._walk(use)
        return self._trails[key]

    def _walk(self, use: Use) -> list[Thing]:
        trail: list[Thing] = []
        for index, step in enumerate(use.path):
            name = ".".join(use.path[: index + 1])
            # patch("a.b.c") imports as much of its target as it can.
            imports = use.kind == "import" and index < len(use.path) - 1
            if index < use.modules or (imports and name in self.layout.modules):
                found = self.module(name)
            elif use.starred and index == use.modules:
                found = self.exported(name.rpartition(".")[0], step)
            elif step == CALL and index > 1 and (same := _own_kind(*trail[-2:])):
                found = same
            else:
                found = self.step(trail[-1], step)
            trail.append(loaded(found) if use.kind == "import" else found)
            if isinstance(found, Missing | Unknown):
                break
        return trail

    def raised_by(self, thing: Thing) -> str:
        """The exception of a module that is only kept to say that it was removed."""
        space = self.glance(thing.name) if isinstance(thing, Module) else None
        body = space.body if isinstance(space, Namespace) else []
        return next((last_name(x.exc) or "Exception" for x in body if isinstance(x, ast.Raise)), "")

    def step(self, holder: Thing, name: str) -> Thing:
        if name == CALL:
            return self._result(holder)
        match holder:
            case Module():
                return self.member(holder.name, name)
            case Class():
                return self.class_member(holder, name, on_instance=False)
            case Instance():
                return self.class_member(holder.of, name, on_instance=True)
            case Foreign():
                return Foreign(f"{holder.name}.{name}")
            case Function(node=node) if not node.decorator_list and not name.startswith("__"):
                space = self.namespace(holder.module)
                attached = isinstance(space, Namespace) and (node.name, name) in space.attached
                return Data() if attached else Missing()
            case Unknown():
                return holder
        return Data()

    def _result(self, callee: Thing) -> Thing:
        if isinstance(callee, Class):
            return Instance(callee)
        if isinstance(callee, Function) and not any(
            "contextmanager" in last_name(node) for node in callee.node.decorator_list
        ):
            return self.declared(callee.node.returns, callee.module)
        return Data()

    def meaning(self, binding: Binding, space: Namespace) -> Thing:
        node, module = binding.node, space.module
        if isinstance(node, ast.ClassDef):
            return Class(node, module)
        if isinstance(node, FunctionNode):
            others = [other.node for other in space.find(node.name)]
            overloads = tuple(x for x in others if isinstance(x, FunctionNode))
            return Function(
                node, module, overloads=overloads if decorated(node, "overload") else ()
            )
        typed = self.declared(binding.annotation, module)
        if isinstance(typed, Instance) or binding.value is None:
            return typed
        value = binding.value
        if isinstance(value, ast.Call) and last_name(value) == "staticmethod" and value.args:
            value = value.args[0]
        if isinstance(value, ast.Name):  # in a class's body, it may name another member
            found = self.bound(space, value.id, binding.line)
            if not isinstance(found, Missing):
                return found
        found = self.evaluate(value, module, binding.line)
        match found, value:
            case Data(), ast.Call(func=wrapper, args=[inner], keywords=[]):
                wrapped = self.evaluate(inner, module, binding.line)
                if isinstance(wrapped, Function):  # a decorator, applied by hand
                    return replace(wrapped, doubt=f"{ast.unparse(wrapper)} wraps it")
        if found == NONE and binding.annotation:
            return typed
        return replace(found, alias=(value, module)) if isinstance(found, Data) else found

    def evaluate(self, node: ast.expr, module: str, before: int = END) -> Thing:
        match node:
            case ast.Name(id=name):
                return self.visible(module, name, before)
            case ast.Attribute() | ast.Call():
                inner = node.func if isinstance(node, ast.Call) else node.value
                step = CALL if isinstance(node, ast.Call) else node.attr
                with self.once(node) as first:
                    found = self.step(self.evaluate(inner, module, before), step) if first else None
                return Data() if found is None or isinstance(found, Missing) else loaded(found)
            case ast.Constant(value=None):
                return NONE
        return Data("a constant", plain=True) if isinstance(node, _LITERALS) else Data()

    def declared(self, annotation: ast.expr | None, module: str) -> Thing:
        members = union_members(annotation) if annotation else []
        members = [node for node in members if not isinstance(node, ast.Constant)]
        if len(members) != 1:
            return Data()
        node = members[0].value if isinstance(members[0], ast.Subscript) else members[0]
        found = self.evaluate(node, module)
        if isinstance(found, Class):
            return Instance(found)
        known = standard_class(found)
        return Data(f"a value of type {last_name(node)}", True) if known in _PLAIN_TYPES else Data()


def _own_kind(holder: Thing, method: Thing) -> Instance | None:
    """What a method gives if it returns ``Self``, or does not say and ends in ``return self``."""
    if not (isinstance(holder, Class | Instance) and isinstance(method, Function) and method.bound):
        return None
    node = method.node
    if any(last_name(item) != "classmethod" for item in node.decorator_list):
        return None
    if node.returns:
        same = [last_name(member) for member in union_members(node.returns)] == ["Self"]
    else:
        results = [x.value for x in ast.walk(node) if isinstance(x, ast.Return)]
        same = bool(results) and all(isinstance(x, ast.Name) and x.id == "self" for x in results)
    return Instance(holder if isinstance(holder, Class) else holder.of) if same else None
