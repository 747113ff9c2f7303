"""What a name in a release can turn out to be."""

import ast
from dataclasses import dataclass, field

from smokegrid.static.syntax import FunctionNode


@dataclass(frozen=True)
class Thing:
    # Why the release may have something else under this name than what was read.
    doubt: str = field(default="", kw_only=True, compare=False)


@dataclass(frozen=True)
class Module(Thing):
    name: str
    loaded: bool = field(default=True, compare=False)  # False: its package does not import it


@dataclass(frozen=True)
class Class(Thing):
    node: ast.ClassDef
    module: str


@dataclass(frozen=True)
class Instance(Thing):
    of: Class


@dataclass(frozen=True)
class Function(Thing):
    node: FunctionNode
    module: str
    bound: bool = False  # the first parameter is filled in
    overloads: tuple[FunctionNode, ...] = ()  # in a stub, where there is no implementation


@dataclass(frozen=True)
class Initializer(Thing):
    """A class's ``__init__``, which may be written out, inherited or generated."""

    of: Class
    bound: bool


@dataclass(frozen=True)
class Data(Thing):
    """A value that exists, and that cannot be followed further."""

    what: str = "a computed value"
    plain: bool = False  # surely neither a class nor callable
    alias: tuple[ast.expr, str] | None = field(default=None, compare=False)  # value and module


@dataclass(frozen=True)
class Foreign(Thing):
    """Something from another distribution, or from the standard library."""

    name: str


@dataclass(frozen=True)
class Missing(Thing):
    is_module: bool = False


@dataclass(frozen=True)
class Unknown(Thing):
    """A name that may or may not exist."""

    reason: str
    inherited: bool = False  # a base class from elsewhere decides, so no release changes it
    unparsed: bool = False


NONE = Data("None", plain=True)


def describe(thing: Thing) -> str:
    match thing:
        case Instance(of=cls):
            return f"an instance of {cls.node.name}"
        case Data(what=what):
            return what
        case Foreign(name=name):
            return f"{name}, from another package"
        case Module():
            return "a module"
    return "a class" if isinstance(thing, Class) else "a function"
