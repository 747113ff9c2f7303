"""What a name in a package can turn out to be."""

import ast
from dataclasses import dataclass, field
from typing import Literal

from smokegrid.static.doubts import Doubt
from smokegrid.static.syntax import FunctionNode

ValueKind = Literal["computed", "none", "constant", "builtin-type", "property", "declared-in-stub"]


@dataclass(frozen=True)
class Symbol:
    """The result of looking a name up."""

    # Why the package may have something else under this name than what was read.
    doubt: Doubt | None = field(default=None, kw_only=True, compare=False)


@dataclass(frozen=True)
class ModuleSymbol(Symbol):
    name: str
    loaded: bool = field(default=True, compare=False)  # False: its package does not import it


@dataclass(frozen=True)
class ClassSymbol(Symbol):
    node: ast.ClassDef
    module: str


@dataclass(frozen=True)
class InstanceSymbol(Symbol):
    cls: ClassSymbol


@dataclass(frozen=True)
class FunctionSymbol(Symbol):
    node: FunctionNode
    module: str
    bound: bool = False  # the first parameter is filled in
    overloads: tuple[FunctionNode, ...] = ()  # in a stub, where there is no implementation


@dataclass(frozen=True)
class InitSymbol(Symbol):
    """A class's ``__init__``, which may be written out, inherited or generated."""

    cls: ClassSymbol
    bound: bool


@dataclass(frozen=True)
class ValueSymbol(Symbol):
    """A value that exists, and that cannot be followed further."""

    kind: ValueKind = "computed"
    plain: bool = False  # surely neither a class nor callable
    type_name: str = ""  # for "builtin-type"
    alias: tuple[ast.expr, str] | None = field(default=None, compare=False)  # expression, module


@dataclass(frozen=True)
class ForeignSymbol(Symbol):
    """Something from another distribution, or from the standard library."""

    name: str


@dataclass(frozen=True)
class MissingSymbol(Symbol):
    """A name that does not exist."""

    is_module: bool = False


@dataclass(frozen=True)
class UnknownSymbol(Symbol):
    """A name that may or may not exist."""

    reason: Doubt

    @property
    def is_decided_elsewhere(self) -> bool:
        """Whether it depends on another package, so that no release of this one changes it."""
        return self.reason.kind in ("foreign-base", "unreadable-base", "foreign-wildcard")


NONE = ValueSymbol("none", plain=True)


def is_found(symbol: Symbol) -> bool:
    """Whether the name is known to exist."""
    return not isinstance(symbol, MissingSymbol | UnknownSymbol)


def is_opaque(symbol: Symbol) -> bool:
    """Whether the name exists, but what is inside it cannot be read."""
    return isinstance(symbol, ValueSymbol | ForeignSymbol)


def is_plain(symbol: Symbol) -> bool:
    """Whether it is a value that is surely neither a class nor callable."""
    return isinstance(symbol, ValueSymbol) and symbol.plain


def as_loaded(symbol: Symbol) -> Symbol:
    """The symbol after an import statement has named it, which loads a submodule."""
    if isinstance(symbol, ModuleSymbol):
        return ModuleSymbol(symbol.name, loaded=True, doubt=symbol.doubt)
    return symbol


def short_name(symbol: Symbol) -> str:
    """The name of a class or of something foreign, without its module."""
    if isinstance(symbol, ForeignSymbol):
        return symbol.name.rpartition(".")[2]
    if isinstance(symbol, ClassSymbol):
        return symbol.node.name
    return ""
