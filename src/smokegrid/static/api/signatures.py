"""The parameters of a function or of a class, and whether a call fits them."""

import ast
from dataclasses import dataclass, field, replace
from typing import Literal

from smokegrid.static.api.classes import class_body, readable_classes
from smokegrid.static.api.reader import ApiReader
from smokegrid.static.api.symbols import (
    ClassSymbol,
    ForeignSymbol,
    FunctionSymbol,
    InitSymbol,
    InstanceSymbol,
    MissingSymbol,
    Symbol,
    short_name,
)
from smokegrid.static.doubts import Doubt
from smokegrid.static.syntax import FunctionNode, flag_of, keyword_of, last_name, unquoted
from smokegrid.static.uses import CallArguments

ParameterKind = Literal["positional", "either", "keyword", "*", "**"]

# A record is a class that gets its __init__ from its fields.
_RECORD_DECORATORS = {"attrs", "dataclass", "dataclass_transform", "define", "frozen", "mutable"}
_RECORD_BASES = {"BaseModel", "NamedTuple", "Struct"}
_FIELD_FUNCTIONS = {"Field", "attrib", "field", "ib"}
_DEFAULT_KEYWORDS = {"default", "default_factory", "factory"}


@dataclass(frozen=True)
class Parameter:
    """One parameter. As a string it is Python source, with ``...`` for its default."""

    name: str
    kind: ParameterKind
    annotation: ast.expr | None = None
    optional: bool = False
    module: str = field(default="", compare=False)  # where the annotation's names have a meaning

    def __str__(self) -> str:
        if self.optional and not self.is_variadic:
            return f"{self.without_default} = ..."
        return self.without_default

    @property
    def is_variadic(self) -> bool:
        return self.kind in ("*", "**")

    @property
    def without_default(self) -> str:
        text = self.kind + self.name if self.is_variadic else self.name
        if self.annotation:
            text += f": {ast.unparse(unquoted(self.annotation))}"
        return text


@dataclass(frozen=True)
class CallMismatch:
    """Why the arguments of a call do not bind."""

    kind: Literal["too-many", "unknown-keyword", "given-twice", "not-given"]
    name: str = ""
    given: int = 0  # for "too-many", with ``limit``
    limit: int = 0


@dataclass(frozen=True)
class Signature:
    """The parameters of something callable. As a string it is Python source."""

    parameters: tuple[Parameter, ...]
    is_async: bool = False
    decorators: frozenset[str] = frozenset()
    doubt: Doubt | None = None

    def __str__(self) -> str:
        parts = list(map(str, self.of_kind("positional")))
        if parts:
            parts.append("/")
        parts += map(str, self.of_kind("either", "*"))
        if self.of_kind("keyword") and not self.of_kind("*"):
            parts.append("*")
        parts += map(str, self.of_kind("keyword", "**"))
        return f"({', '.join(parts)})"

    def of_kind(self, *kinds: ParameterKind) -> list[Parameter]:
        return [parameter for parameter in self.parameters if parameter.kind in kinds]

    def receiver(self, argument: int | str) -> Parameter | None:
        """The parameter that takes the argument at a position (from 0), or a keyword."""
        if isinstance(argument, int):
            candidates = self.of_kind("positional", "either")[argument:] + self.of_kind("*")
            return next(iter(candidates), None)
        for parameter in self.of_kind("either", "keyword"):
            if parameter.name == argument:
                return parameter
        return next(iter(self.of_kind("**")), None)

    def mismatch(self, call: CallArguments) -> CallMismatch | None:
        """Why the call cannot bind, whatever its ``*args`` and ``**kwargs`` hold."""
        positional = self.of_kind("positional", "either")
        if call.positional > len(positional) and not self.of_kind("*"):
            return CallMismatch("too-many", given=call.positional, limit=len(positional))
        for name in call.keywords:
            parameter = self.receiver(name)
            if parameter is None:
                return CallMismatch("unknown-keyword", name)
            if parameter in positional[: call.positional]:
                return CallMismatch("given-twice", name)
        for parameter in self.unfilled(call):
            by_position = call.more_positional and parameter.kind != "keyword"
            by_keyword = call.more_keywords and parameter.kind != "positional"
            if not (by_position or by_keyword):
                return CallMismatch("not-given", parameter.name)
        return None

    def unfilled(self, call: CallArguments) -> list[Parameter]:
        """The required parameters that none of the call's visible arguments fills."""
        left = self.of_kind("positional", "either")[call.positional :] + self.of_kind("keyword")
        filled = list(map(self.receiver, call.keywords))
        return [parameter for parameter in left if not (parameter.optional or parameter in filled)]


def signatures(api: ApiReader, symbol: Symbol) -> list[Signature]:
    """The ways to call a symbol: several for the overloads of a stub, none if it cannot be told."""
    found = []
    match symbol:
        case FunctionSymbol():
            for node in symbol.overloads or [symbol.node]:
                found.append(signature_of(node, symbol.module, symbol.bound))
        case InstanceSymbol():
            method = api.attribute(symbol, "__call__")
            if isinstance(method, FunctionSymbol):
                return signatures(api, method)
        case ClassSymbol():
            decorators = frozenset(map(ast.unparse, symbol.node.decorator_list))
            for signature in _constructor(api, symbol):
                found.append(replace(signature, decorators=signature.decorators | decorators))
        case InitSymbol(bound=True):
            return _constructor(api, symbol.cls)
        case InitSymbol():
            first = Parameter("self", "positional")
            for signature in _constructor(api, symbol.cls):
                found.append(replace(signature, parameters=(first, *signature.parameters)))
    return found


def signature_of(node: FunctionNode, module: str, bound: bool) -> Signature:
    """The signature of a definition. With ``bound``, its first parameter is left out."""
    args = node.args
    parameters = []

    def add(arg: ast.arg, kind: ParameterKind, optional: bool) -> None:
        parameters.append(Parameter(arg.arg, kind, arg.annotation, optional, module))

    positional = [*args.posonlyargs, *args.args]
    first_optional = len(positional) - len(args.defaults)
    for index, arg in enumerate(positional):
        if index > 0 or not bound:
            add(arg, "either" if arg in args.args else "positional", index >= first_optional)
    if args.vararg:
        add(args.vararg, "*", True)
    for arg, default in zip(args.kwonlyargs, args.kw_defaults, strict=True):
        add(arg, "keyword", default is not None)
    if args.kwarg:
        add(args.kwarg, "**", True)
    return Signature(
        tuple(parameters),
        is_async=isinstance(node, ast.AsyncFunctionDef),
        decorators=frozenset(map(ast.unparse, node.decorator_list)),
    )


def _constructor(api: ApiReader, cls: ClassSymbol) -> list[Signature]:
    without_init = [Signature(())]
    for base in api.mro(cls):
        if not isinstance(base, ClassSymbol):
            return []
        init = api.bound_to(class_body(base), "__init__")
        if isinstance(init, FunctionSymbol):
            return signatures(api, replace(init, bound=True))
        if not isinstance(init, MissingSymbol):
            return []
        if _is_record(api, base):
            return [_record_signature(api, base)]
        new = api.bound_to(class_body(base), "__new__")
        if isinstance(new, FunctionSymbol):
            without_init = signatures(api, replace(new, bound=True))
            if not without_init[0].of_kind("*", "**"):  # otherwise an __init__ says more
                break
    return without_init


def _record_base(api: ApiReader, cls: ClassSymbol) -> str | None:
    for base in api.mro(cls):
        if isinstance(base, ForeignSymbol) and short_name(base) in _RECORD_BASES:
            return short_name(base)
    return None


def _is_record(api: ApiReader, cls: ClassSymbol) -> bool:
    for decorator in cls.node.decorator_list:
        if _makes_records(api, decorator, cls.module):
            return flag_of(decorator, "init", True)
    return _record_base(api, cls) is not None


def _makes_records(api: ApiReader, decorator: ast.expr, module: str) -> bool:
    node = decorator.func if isinstance(decorator, ast.Call) else decorator
    function = api.evaluate(node, module)
    if isinstance(function, ForeignSymbol):
        return short_name(function) in _RECORD_DECORATORS
    if isinstance(function, FunctionSymbol):  # it may be the package's wrapper around dataclass
        mentioned = set(map(last_name, ast.walk(function.node)))
        if mentioned & {"dataclass", "dataclass_transform"}:
            return True
    return last_name(node) in _RECORD_DECORATORS


def _record_signature(api: ApiReader, cls: ClassSymbol) -> Signature:
    mro = api.mro(cls)
    classes = readable_classes(mro)
    record_base = _record_base(api, cls)
    is_model = record_base == "BaseModel"
    fields: dict[str, Parameter | None] = {}
    for base in reversed(classes):
        if _is_record(api, base):
            fields |= _record_fields(base, keyword_only=is_model)
    parameters = sorted(filter(None, fields.values()), key=lambda field: field.kind == "keyword")
    doubt = None
    if is_model:
        doubt = Doubt("model-fields")
    elif record_base is None and classes != mro:
        doubt = Doubt("hidden-fields")
    return Signature(tuple(parameters), doubt=doubt)


def _record_fields(cls: ClassSymbol, keyword_only: bool) -> dict[str, Parameter | None]:
    """The fields that a class declares itself. None stands for one that is no parameter."""
    for options in (cls.node, *cls.node.decorator_list):
        keyword_only |= flag_of(options, "kw_only", False)
    fields: dict[str, Parameter | None] = {}
    for node in cls.node.body:
        if isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name):
            name = node.target.id
            marker = last_name(unquoted(node.annotation))
            keyword_only |= marker == "KW_ONLY"
            if marker in ("ClassVar", "KW_ONLY"):
                fields[name] = None
            else:
                fields[name] = _field_parameter(name, node, cls.module, keyword_only)
    return fields


def _field_parameter(
    name: str, node: ast.AnnAssign, module: str, keyword_only: bool
) -> Parameter | None:
    value = node.value
    optional = value is not None
    if isinstance(value, ast.Call) and last_name(value) in _FIELD_FUNCTIONS:
        if not flag_of(value, "init", True):
            return None
        keyword_only = flag_of(value, "kw_only", keyword_only)
        optional = bool(value.args) or any(keyword_of(value, word) for word in _DEFAULT_KEYWORDS)
    kind: ParameterKind = "keyword" if keyword_only else "either"
    return Parameter(name, kind, node.annotation, optional, module)
