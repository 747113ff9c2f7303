"""What one source file imports, defines and calls, and under which guards.

Only statements are walked, which is quick enough for every file of a large environment.
"""

import ast
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import accumulate

from smokegrid.static.files import SourceFile
from smokegrid.static.source.guards import raises_or_exits, try_guards, with_guards
from smokegrid.static.syntax import imported_module, last_name, string_of, type_checking
from smokegrid.static.uses import Guard

_IMPORT_ERRORS = {"ImportError", "ModuleNotFoundError", "Exception", "BaseException"}
# Words of a condition that asks what is installed, or on which machine.
_ABOUT_THE_ENVIRONMENT = re.compile(
    r"(?i:version|platform|system|avail|install|support|hasattr|find_spec|os\.name|sys\.modules)"
    r"|\b_?(?:has|have|is)_|\b_?[A-Z][A-Z0-9_]+\b"
)


@dataclass(frozen=True)
class Place:
    """Where a statement stands in its file."""

    scope: tuple[str, ...] = ()  # the classes and functions around it
    in_function: bool = False
    caught: frozenset[str] = frozenset()  # the classes as which an import error here is caught
    conditions: tuple[ast.AST, ...] = ()  # each test that has to hold, or handler, for it to run
    fallback_for: tuple[ast.stmt, ...] = ()  # the try block whose failure makes it run

    @property
    def function(self) -> str:
        """The dotted name of the function around it, or nothing if it runs on import."""
        return ".".join(self.scope) if self.in_function else ""

    @property
    def is_guarded(self) -> bool:
        return bool(self.caught or self.conditions or self.fallback_for)

    @property
    def catches_only_modules(self) -> bool:
        """Whether its one guard is for ModuleNotFoundError, which a missing name does not raise."""
        return self.caught == {"ModuleNotFoundError"} and not (self.conditions or self.fallback_for)

    def under(self, condition: ast.AST) -> "Place":
        return replace(self, conditions=(*self.conditions, condition))


def statements(
    body: Iterable[ast.stmt], place: Place | None = None
) -> Iterator[tuple[ast.stmt, Place]]:
    """Every statement that can run, with its place. Those for type checkers only are left out."""
    place = place or Place()
    for statement in body:
        yield statement, place
        if hasattr(statement, "body") or isinstance(statement, ast.Match):
            for block, inner in _blocks(statement, place):
                yield from statements(block, inner)
        if isinstance(statement, ast.If):
            if _leaves(statement.body, statement.test):
                place = place.under(_negated(statement.test))
            elif _leaves(statement.orelse, statement.test):
                place = place.under(statement.test)


def import_specs(statement: ast.stmt, file: SourceFile) -> list[str]:
    """What an import statement asks for, each as ``module`` or ``module:name``."""
    if isinstance(statement, ast.Import):
        return [alias.name for alias in statement.names]
    if not isinstance(statement, ast.ImportFrom):
        return []
    module = imported_module(statement, file.module, file.is_package)
    return [f"{module}:{alias.name}".removesuffix(":*") for alias in statement.names]


def top_level(spec: str) -> str:
    """The top-level module of a spec."""
    return spec.partition(":")[0].partition(".")[0]


def imported_modules(spec: str) -> list[str]:
    """The modules that importing a spec may import: ``a`` and ``a.b`` for ``a:b``."""
    return list(accumulate(spec.replace(":", ".").split("."), "{}.{}".format))


def imports_module(spec: str, module: str) -> bool:
    """Whether importing a spec imports ``module``."""
    return f"{spec.replace(':', '.')}.".startswith(f"{module}.")


def calls_in(statement: ast.stmt) -> Iterator[ast.Call]:
    """The calls in a statement itself, without those in its blocks."""
    for child in ast.iter_child_nodes(statement):
        if isinstance(child, ast.expr | ast.withitem):
            yield from (node for node in ast.walk(child) if isinstance(node, ast.Call))


def bound_names(statement: ast.stmt) -> list[str]:
    """The names that a definition, an import or a plain assignment binds."""
    match statement:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return [statement.name]
        case ast.Import(names=aliases) | ast.ImportFrom(names=aliases):
            return [alias.asname or alias.name.partition(".")[0] for alias in aliases]
        case ast.Assign(targets=targets):
            return [target.id for target in targets if isinstance(target, ast.Name)]
        case ast.AnnAssign(target=ast.Name(id=name), value=ast.expr()):
            return [name]
    return []


def certain_names(tree: ast.Module) -> list[str]:
    """The names that a module surely has once it has been imported."""
    names: set[str] = set()
    for statement in tree.body:
        names.update(bound_names(statement))
        if isinstance(statement, ast.Delete):
            names -= set(map(last_name, statement.targets))
    return sorted(names)


def imported_by_call(call: ast.Call) -> list[str]:
    """The module of ``importlib.import_module("name")`` or ``__import__("name")``."""
    module = string_of(call.args[0]) if call.args else None
    is_import = last_name(call) in ("import_module", "__import__")
    if module and is_import and re.fullmatch(r"\w+(\.\w+)*", module):
        return [module]
    return []


def is_about_the_environment(test: ast.expr) -> bool:
    """Whether a condition seems to ask what is installed, or on which machine."""
    return bool(_ABOUT_THE_ENVIRONMENT.search(ast.unparse(test)))


def _blocks(statement: ast.stmt, place: Place) -> Iterator[tuple[list[ast.stmt], Place]]:
    """The blocks of a compound statement, each with the place of its statements."""
    match statement:
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            scope = (*place.scope, statement.name)
            yield statement.body, replace(place, scope=scope, in_function=True, caught=frozenset())
        case ast.ClassDef():
            yield statement.body, replace(place, scope=(*place.scope, statement.name))
        case ast.If():
            yield from _branches(statement, place)
        case ast.Try() | ast.TryStar():
            yield from _try_blocks(statement, place)
        case ast.With() | ast.AsyncWith():
            yield statement.body, _guarded(place, with_guards(statement.items))
        case ast.For() | ast.AsyncFor() | ast.While():
            yield statement.body + statement.orelse, place
        case ast.Match():
            for case in statement.cases:
                yield case.body, place.under(statement.subject)


def _branches(statement: ast.If, place: Place) -> Iterator[tuple[list[ast.stmt], Place]]:
    checking = type_checking(statement.test)
    if checking is None:
        yield statement.body, place.under(statement.test)
        yield statement.orelse, place.under(_negated(statement.test))
    else:
        yield (statement.orelse if checking else statement.body), place


def _try_blocks(
    statement: ast.Try | ast.TryStar, place: Place
) -> Iterator[tuple[list[ast.stmt], Place]]:
    yield statement.body, _guarded(place, try_guards(statement.handlers))
    imports = tuple(
        inner for inner in statement.body if isinstance(inner, ast.Import | ast.ImportFrom)
    )
    for handler in statement.handlers:
        yield (
            handler.body,
            replace(place, fallback_for=imports) if imports else place.under(handler),
        )
    yield statement.orelse, place.under(statement)
    yield statement.finalbody, place


def _guarded(place: Place, guards: list[Guard]) -> Place:
    for guard in guards:
        place = replace(place, caught=place.caught | (_IMPORT_ERRORS & (guard.catches or set())))
    return place


def _leaves(branch: list[ast.stmt], test: ast.expr) -> bool:
    """Whether a branch guards what follows it. One that only refuses bad arguments does not."""
    if branch and raises_or_exits(branch[-1]):
        return is_about_the_environment(test)
    return bool(branch) and isinstance(branch[-1], ast.Return | ast.Continue)


def _negated(test: ast.expr) -> ast.expr:
    return ast.UnaryOp(ast.Not(), test)
