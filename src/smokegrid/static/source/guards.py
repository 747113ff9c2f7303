"""Recognising the constructs that keep a failure from stopping the program."""

import ast
import re

from smokegrid.static.syntax import elements, last_name
from smokegrid.static.uses import Guard

TYPING = Guard("only type checkers see it", typing=True)
VERSION = Guard("it is behind a version check")
ABSENCE = frozenset({"ImportError", "AttributeError"})
OTHER_BASE = Guard("another base class may provide it", ABSENCE)
OTHER_STAR = Guard("another wildcard import may provide it", ABSENCE)

_VERSION_WORD = re.compile(r"(?<![a-z])version|VERSION(?<!CONVERSION)|Version")


def silent(how: str) -> Guard:
    return Guard(f"{how} hides the failure", ABSENCE)


def caught_by(handler: ast.ExceptHandler) -> frozenset[str]:
    return frozenset(map(last_name, elements(handler.type)) if handler.type else ["BaseException"])


def try_guards(handlers: list[ast.ExceptHandler]) -> tuple[Guard, ...]:
    """A handler that raises again, or exits, guards nothing."""
    guards = []
    for handler in handlers:
        if not _gives_up(handler.body[-1]):
            caught = f" {ast.unparse(handler.type)}" if handler.type else ""
            guards.append(Guard(f"'except{caught}' hides the failure", caught_by(handler)))
    return tuple(guards)


def _gives_up(last: ast.stmt) -> bool:
    if isinstance(last, ast.If):
        return bool(last.orelse) and _gives_up(last.body[-1]) and _gives_up(last.orelse[-1])
    exits = isinstance(last, ast.Expr) and last_name(last.value) in ("exit", "_exit")
    return exits or isinstance(last, ast.Raise)


def with_guards(items: list[ast.withitem]) -> tuple[Guard, ...]:
    return tuple(
        Guard(f"{last_name(call)}() hides the failure", frozenset(map(last_name, call.args)))
        for item in items
        if isinstance(call := item.context_expr, ast.Call)
        and last_name(call) in ("suppress", "raises", "assertRaises")
    )


def is_fallback(handler: ast.ExceptHandler, body: list[ast.stmt]) -> bool:
    """Whether a handler is the second way to do something that depends on the release."""
    caught = caught_by(handler)
    if caught & {"ModuleNotFoundError", "TypeError", *ABSENCE}:
        return True
    imports = any(isinstance(statement, ast.Import | ast.ImportFrom) for statement in body)
    return imports and bool(caught & {"Exception", "BaseException"})


def names_a_version(name: str) -> bool:
    return bool(_VERSION_WORD.search(name))
