"""Recognising the constructs that keep a failure from stopping the program."""

import ast
import re

from smokegrid.static.doubts import Doubt
from smokegrid.static.syntax import elements, last_name
from smokegrid.static.uses import Guard

_ABSENCE_ERRORS = frozenset({"ImportError", "AttributeError"})
_VERSION_WORD = re.compile(r"(?<![a-z])version|VERSION(?<!CONVERSION)|Version")

TYPE_CHECKING_GUARD = Guard(Doubt("type-checking"))
VERSION_GUARD = Guard(Doubt("version-check"))
OTHER_BASE_GUARD = Guard(Doubt("other-base"), _ABSENCE_ERRORS)
OTHER_WILDCARD_GUARD = Guard(Doubt("other-wildcard"), _ABSENCE_ERRORS)


def forgiving_call(function: str) -> Guard:
    """The guard of a function that does not mind a missing name, such as ``hasattr``."""
    return Guard(Doubt("forgiving-call", function), _ABSENCE_ERRORS)


def try_guards(handlers: list[ast.ExceptHandler]) -> list[Guard]:
    """The guards on the body of a try statement. A handler that raises or exits is none."""
    guards = []
    for handler in handlers:
        if not raises_or_exits(handler.body[-1]):
            caught = ast.unparse(handler.type) if handler.type else ""
            guards.append(Guard(Doubt("except-clause", caught), _caught_by(handler)))
    return guards


def with_guards(items: list[ast.withitem]) -> list[Guard]:
    """The guards on the body of a with statement, such as ``suppress(ImportError)``."""
    guards = []
    for item in items:
        call = item.context_expr
        name = last_name(call)
        if isinstance(call, ast.Call) and name in ("suppress", "raises", "assertRaises"):
            caught = frozenset(map(last_name, call.args))
            guards.append(Guard(Doubt("forgiving-call", name), caught))
    return guards


def is_fallback(handler: ast.ExceptHandler, body: list[ast.stmt]) -> bool:
    """Whether a handler is the second way to do something that depends on the release."""
    caught = _caught_by(handler)
    if caught & {"ModuleNotFoundError", "TypeError", *_ABSENCE_ERRORS}:
        return True
    imports = any(isinstance(statement, ast.Import | ast.ImportFrom) for statement in body)
    return imports and bool(caught & {"Exception", "BaseException"})


def names_a_version(name: str) -> bool:
    """Whether an identifier has the word "version" in it."""
    return bool(_VERSION_WORD.search(name))


def _caught_by(handler: ast.ExceptHandler) -> frozenset[str]:
    if handler.type is None:
        return frozenset({"BaseException"})
    return frozenset(map(last_name, elements(handler.type)))


def raises_or_exits(statement: ast.stmt) -> bool:
    """Whether a statement always ends with an exception or an exit."""
    match statement:
        case ast.If(body=[*_, last], orelse=[*_, last_otherwise]):
            return raises_or_exits(last) and raises_or_exits(last_otherwise)
        case ast.Expr(value=value):
            return last_name(value) in ("exit", "_exit")
    return isinstance(statement, ast.Raise)
