"""The parameters of a function or of a class, and whether a call fits them."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

from smokegrid.static.release.api import Api
from smokegrid.static.release.classes import body_of
from smokegrid.static.release.things import (
    Class,
    Foreign,
    Function,
    Initializer,
    Instance,
    Missing,
    Thing,
)
from smokegrid.static.syntax import FunctionNode, flag_of, keyword_of, last_name, unquoted
from smokegrid.static.uses import Arguments

Kind = Literal["positional", "either", "keyword", "*", "**"]
_RECORD_DECORATORS = {"attrs", "dataclass", "define", "frozen", "mutable"}
_RECORD_BASES = {"BaseModel", "NamedTuple", "Struct"}
_FIELD_CALLS = {"Field", "attrib", "field", "ib"}


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: Kind
    annotation: ast.expr | None = None
    optional: bool = False
    module: str = field(default="", compare=False)  # where the annotation's names have a meaning

    def __str__(self) -> str:
        stars = self.kind if self.kind in ("*", "**") else ""
        typed = f": {ast.unparse(unquoted(self.annotation))}" if self.annotation else ""
        return f"{stars}{self.name}{typed}{' = ...' if self.optional and not stars else ''}"


@dataclass(frozen=True)
class Signature:
    parameters: tuple[Parameter, ...]
    is_async: bool = False
    decorators: frozenset[str] = frozenset()
    doubt: str = ""

    def __str__(self) -> str:
        parts = [str(p) for p in self.of_kind("positional")]
        parts += ["/"] if parts else []
        parts += map(str, self.of_kind("either", "*"))
        parts += ["*"] if self.of_kind("keyword") and not self.of_kind("*") else []
        return f"({', '.join([*parts, *map(str, self.of_kind('keyword', '**'))])})"

    def of_kind(self, *kinds: Kind) -> list[Parameter]:
        return [parameter for parameter in self.parameters if parameter.kind in kinds]

    def at(self, position: int) -> Parameter | None:
        slots = self.of_kind("positional", "either")
        return slots[position] if position < len(slots) else next(iter(self.of_kind("*")), None)

    def named(self, name: str) -> Parameter | None:
        found = [p for p in self.of_kind("either", "keyword") if p.name == name]
        return next(iter(found or self.of_kind("**")), None)

    def refusal(self, call: Arguments) -> str:
        """Why the call cannot bind, whatever its ``*args`` and ``**kwargs`` hold."""
        slots = self.of_kind("positional", "either")
        if call.positional > len(slots) and not self.of_kind("*"):
            return f"it passes {call.positional} by position, and at most {len(slots)} fit"
        for name in call.keywords:
            if self.named(name) is None:
                return f"it passes the keyword {name!r}, which is not accepted"
            if self.named(name) in slots[: call.positional]:
                return f"{name!r} gets both a positional and a keyword argument"
        for parameter in self.unfilled(call):
            by_position = call.more_positional and parameter.kind != "keyword"
            if not (by_position or (call.more_keywords and parameter.kind != "positional")):
                return f"it does not pass {parameter.name!r}, which is required"
        return ""

    def unfilled(self, call: Arguments) -> list[Parameter]:
        """The required parameters that none of the call's visible arguments fills."""
        left = [*self.of_kind("positional", "either")[call.positional :], *self.of_kind("keyword")]
        passed = [self.named(name) for name in call.keywords]
        return [p for p in left if not p.optional and p not in passed]


def signatures(api: Api, thing: Thing) -> list[Signature]:
    """Several for the overloads of a stub; none if they cannot be told."""
    match thing:
        case Function():
            return [
                of_definition(node, thing.module, thing.bound)
                for node in thing.overloads or [thing.node]
            ]
        case Instance():
            called = api.step(thing, "__call__")
            return signatures(api, called) if isinstance(called, Function) else []
        case Class():
            decorators = frozenset(map(ast.unparse, thing.node.decorator_list))
            found = _constructor(api, thing)
            return [replace(one, decorators=one.decorators | decorators) for one in found]
        case Initializer():
            own = () if thing.bound else (Parameter("self", "positional"),)
            return [replace(s, parameters=own + s.parameters) for s in _constructor(api, thing.of)]
    return []


def of_definition(node: FunctionNode, module: str, bound: bool) -> Signature:
    args = node.args
    slots = [*args.posonlyargs, *args.args]
    rows: list[tuple[ast.arg | None, Kind, bool]] = [
        (arg, "either" if arg in args.args else "positional", i >= len(slots) - len(args.defaults))
        for i, arg in enumerate(slots)
        if i or not bound
    ]
    rows.append((args.vararg, "*", True))
    rows += [
        (a, "keyword", bool(d)) for a, d in zip(args.kwonlyargs, args.kw_defaults, strict=True)
    ]
    rows.append((args.kwarg, "**", True))
    return Signature(
        tuple(Parameter(a.arg, kind, a.annotation, free, module) for a, kind, free in rows if a),
        isinstance(node, ast.AsyncFunctionDef),
        frozenset(map(ast.unparse, node.decorator_list)),
    )


def _constructor(api: Api, cls: Class) -> list[Signature]:
    lineage = api.lineage(cls)
    nothing_written = [Signature(())]
    for base in lineage:
        if not isinstance(base, Class):
            return []
        init, new = (api.bound(body_of(base), name) for name in ("__init__", "__new__"))
        if isinstance(init, Function):
            return signatures(api, replace(init, bound=True))
        if not isinstance(init, Missing):
            return []
        if _is_record(api, base):
            return [_generated(api, base)]
        if isinstance(new, Function):
            nothing_written = signatures(api, replace(new, bound=True))
            if not nothing_written[0].of_kind("*", "**"):  # otherwise an __init__ says more
                break
    return nothing_written


def _record_base(api: Api, cls: Class) -> str:
    names = [b.name.rpartition(".")[2] for b in api.lineage(cls) if isinstance(b, Foreign)]
    return next((name for name in names if name in _RECORD_BASES), "")


def _is_record(api: Api, cls: Class) -> bool:
    """Whether the class gets its ``__init__`` from its fields."""
    for decorator in cls.node.decorator_list:
        node = decorator.func if isinstance(decorator, ast.Call) else decorator
        maker = api.evaluate(node, cls.module)
        names = {maker.name.rpartition(".")[2] if isinstance(maker, Foreign) else last_name(node)}
        if isinstance(maker, Function):  # the package's own wrapper around dataclass
            names |= set(map(last_name, ast.walk(maker.node))) & {
                "dataclass",
                "dataclass_transform",
            }
        if names & {*_RECORD_DECORATORS, "dataclass_transform"}:
            return flag_of(decorator, "init", True)
    return bool(_record_base(api, cls))


def _generated(api: Api, cls: Class) -> Signature:
    lineage, model = api.lineage(cls), _record_base(api, cls) == "BaseModel"
    fields: dict[str, Parameter | None] = {}
    for base in reversed(lineage):
        if isinstance(base, Class) and _is_record(api, base):
            fields |= dict(_fields(base, keywords=model))
    ordered = sorted(filter(None, fields.values()), key=lambda p: p.kind == "keyword")
    hidden = not _record_base(api, cls) and not all(isinstance(b, Class) for b in lineage)
    doubt = "a base that cannot be read may add fields" if hidden else ""
    return Signature(tuple(ordered), doubt="a model may ignore or rename it" if model else doubt)


def _fields(cls: Class, keywords: bool) -> Iterator[tuple[str, Parameter | None]]:
    keywords |= any(flag_of(x, "kw_only", False) for x in (cls.node, *cls.node.decorator_list))
    for node in cls.node.body:
        if not (isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name)):
            continue
        name, value, marker = node.target.id, node.value, last_name(unquoted(node.annotation))
        call = value if isinstance(value, ast.Call) and last_name(value) in _FIELD_CALLS else None
        keywords |= marker == "KW_ONLY"
        if marker in ("ClassVar", "KW_ONLY") or not flag_of(call, "init", True):
            yield name, None
            continue
        defaults = (keyword_of(call, word) for word in ("default", "default_factory", "factory"))
        optional = bool(call.args or any(defaults)) if call else value is not None
        kind: Kind = "keyword" if flag_of(call, "kw_only", keywords) else "either"
        yield name, Parameter(name, kind, node.annotation, optional, cls.module)
