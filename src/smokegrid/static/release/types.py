"""Annotations by their meaning, so that a rewording or a widening is not taken for a change."""

import ast
from dataclasses import dataclass

from smokegrid.static.release.api import Api
from smokegrid.static.release.things import Class, Data, Foreign, Thing
from smokegrid.static.syntax import elements, last_name, union_members

_ANYTHING = {"Any", "TypeVar", "ParamSpec", "object"}
_RENAMED = {"abstractset": "set", "text": "str", "nonetype": "none"}
_ITERABLE = {"collection", "container", "iterable", "sized"}
_PROMOTED = {("bool", "int"), ("bool", "float"), ("int", "float")}
_WIDER = {
    "list": {"mutablesequence", "sequence", *_ITERABLE},
    "tuple": {"sequence", *_ITERABLE},
    "sequence": _ITERABLE,
    "set": {"mutableset", *_ITERABLE},
    "frozenset": _ITERABLE,
    "collection": _ITERABLE,
    "iterator": {"iterable"},
    "generator": {"iterable", "iterator"},
    "dict": {"mapping", "mutablemapping"},
    "mutablemapping": {"mapping"},
    "path": {"pathlike", "purepath"},
}


@dataclass(frozen=True)
class Member:
    """One alternative of a union."""

    name: str
    wider: frozenset[str] = frozenset()  # the names of the types that it also has
    arguments: tuple["Type", ...] = ()


Type = frozenset[Member] | None
"""None where anything goes, or where nothing is said."""


def type_of(api: Api, annotation: ast.expr | None, module: str) -> Type:
    parts = (
        [_members(api, node, module) for node in union_members(annotation)] if annotation else []
    )
    return None if not parts or None in parts else frozenset().union(*filter(None, parts))


def spelling(annotation: ast.expr | None) -> set[str]:
    """The alternatives as written, which need no look-up to be seen to be the same."""
    return set(map(ast.unparse, union_members(annotation))) if annotation else set()


def accepts(new: Type, old: Type, promote: bool = True) -> bool:
    """Whether every value of the old type is one of the new. ``promote``: an int is a float."""
    return new is None or old is None or all(any(_covers(n, o, promote) for n in new) for o in old)


def _covers(new: Member, old: Member, promote: bool) -> bool:
    if (old.name, new.name) in _PROMOTED:
        return promote
    pairs = zip(new.arguments, old.arguments, strict=False)
    return new.name in {old.name, *old.wider} and all(accepts(*pair) for pair in pairs)


def _members(api: Api, node: ast.expr, module: str) -> Type:
    head = node.value if isinstance(node, ast.Subscript) else node
    inner = elements(node.slice) if isinstance(node, ast.Subscript) else []
    if isinstance(node, ast.Constant) and node.value is None:
        return frozenset({Member("none")})
    if not isinstance(head, ast.Name | ast.Attribute):
        return None
    if last_name(head) == "Literal":
        return frozenset(map(_literal, inner))
    thing = api.evaluate(head, module)
    if isinstance(thing, Data) and thing.alias:
        value, home = thing.alias
        with api.once(value, "alias") as first:
            return type_of(api, value, home) if first else None
    name = _name(thing) or last_name(head)
    if name in _ANYTHING:
        return None
    name = _RENAMED.get(name.lower(), name.lower())
    bases = api.lineage(thing) if isinstance(thing, Class) else []
    wider = frozenset({*_WIDER.get(name, ()), *(_name(base).lower() for base in bases)})
    return frozenset({Member(name, wider, tuple(type_of(api, x, module) for x in inner))})


def _literal(node: ast.expr) -> Member:
    kind = type(node.value).__name__ if isinstance(node, ast.Constant) else ""
    return Member(ast.unparse(node).lower(), frozenset({kind}))


def _name(thing: Thing) -> str:
    if isinstance(thing, Foreign):
        return thing.name.rpartition(".")[2]
    return thing.node.name if isinstance(thing, Class) else ""
