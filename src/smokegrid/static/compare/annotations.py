"""Comparing annotations by their meaning, so that a rewording or a widening is no change."""

import ast
from dataclasses import dataclass

from smokegrid.static.api.reader import ApiReader
from smokegrid.static.api.signatures import Parameter
from smokegrid.static.api.symbols import ClassSymbol, ValueSymbol, short_name
from smokegrid.static.syntax import elements, last_name, union_members, unsubscripted

_ANY_TYPE = {"Any", "TypeVar", "ParamSpec", "object"}
# Types go by their names in lower case, so that List is list.
_SYNONYMS = {"abstractset": "set", "text": "str", "nonetype": "none"}
_PROMOTIONS = {("bool", "int"), ("bool", "float"), ("int", "float")}
_ITERABLE = {"collection", "container", "iterable", "sized"}
_SUPERTYPES = {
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
class _NamedType:
    """One alternative of a union."""

    name: str
    supertypes: frozenset[str] = frozenset()
    arguments: tuple["_Union", ...] = ()


_Union = frozenset[_NamedType] | None
"""None where anything goes, or where nothing is said."""


def is_retyped(old: ApiReader, was: Parameter, new: ApiReader, now: Parameter) -> bool:
    """Whether a value that suited the old parameter may not suit the new one."""
    if _as_written(was.annotation) <= _as_written(now.annotation):  # this needs no file to be read
        return False
    wanted = _read_union(new, now.annotation, now.module)
    given = _read_union(old, was.annotation, was.module)
    # An int will do for a float, unless the parameter has become another one.
    return not _accepts(wanted, given, promote=was.name == now.name)


def _as_written(annotation: ast.expr | None) -> set[str]:
    return set(map(ast.unparse, union_members(annotation)))


def _accepts(wanted: _Union, given: _Union, promote: bool = True) -> bool:
    if wanted is None or given is None:
        return True
    for alternative in given:
        if not any(_is_subtype(alternative, other, promote) for other in wanted):
            return False
    return True


def _is_subtype(given: _NamedType, wanted: _NamedType, promote: bool) -> bool:
    if (given.name, wanted.name) in _PROMOTIONS:
        return promote
    if wanted.name != given.name and wanted.name not in given.supertypes:
        return False
    return all(map(_accepts, wanted.arguments, given.arguments))


def _read_union(api: ApiReader, annotation: ast.expr | None, module: str) -> _Union:
    if annotation is None:
        return None
    alternatives: set[_NamedType] = set()
    for node in union_members(annotation):
        found = _read_alternative(api, node, module)
        if found is None:
            return None
        alternatives |= found
    return frozenset(alternatives)


def _read_alternative(api: ApiReader, node: ast.expr, module: str) -> _Union:
    """One member of a union. An alias or a Literal may itself stand for several."""
    if isinstance(node, ast.Constant) and node.value is None:
        return frozenset({_NamedType("none")})
    generic = unsubscripted(node)
    if not isinstance(generic, ast.Name | ast.Attribute):
        return None
    subscripts = elements(node.slice) if isinstance(node, ast.Subscript) else []
    if last_name(generic) == "Literal":
        return frozenset(map(_literal_type, subscripts))

    symbol = api.evaluate(generic, module)
    if isinstance(symbol, ValueSymbol) and symbol.alias:
        with api.recursion_guard(symbol.alias, "alias") as is_repeat:
            return None if is_repeat else _read_union(api, *symbol.alias)
    name = short_name(symbol) or last_name(generic)
    if name in _ANY_TYPE:
        return None
    name = _SYNONYMS.get(name.lower(), name.lower())
    supertypes = set(_SUPERTYPES.get(name, ()))
    if isinstance(symbol, ClassSymbol):
        supertypes.update(short_name(base).lower() for base in api.mro(symbol))
    arguments = tuple(_read_union(api, subscript, module) for subscript in subscripts)
    return frozenset({_NamedType(name, frozenset(supertypes), arguments)})


def _literal_type(node: ast.expr) -> _NamedType:
    name = ast.unparse(node).lower()
    if isinstance(node, ast.Constant):
        return _NamedType(name, frozenset({type(node.value).__name__}))
    return _NamedType(name)
