"""What one source file imports, defines and calls, and under which guards.

Only statements are walked, which is quick enough for every file of a large environment.
"""

import ast
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from smokegrid.model.case import Discovery, SourceImport
from smokegrid.static.doubts import ParseFailure
from smokegrid.static.files import SourceFile
from smokegrid.static.source.guards import try_guards, with_guards
from smokegrid.static.syntax import (
    UnparsableError,
    imported_module,
    last_name,
    parse,
    string_of,
    type_checking,
)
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
    caught: bool = False  # an import error here does not stop the program
    conditions: tuple[ast.AST, ...] = ()  # each test or handler that decides whether it runs
    fallback_for: tuple[ast.stmt, ...] = ()  # the try block whose failure makes it run

    @property
    def function(self) -> str:
        """The dotted name of the function around it, or nothing if it runs on import."""
        return ".".join(self.scope) if self.in_function else ""

    @property
    def is_guarded(self) -> bool:
        return self.caught or bool(self.conditions or self.fallback_for)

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
        if isinstance(statement, ast.If) and _may_return(statement):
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


def read_project(files: list[SourceFile]) -> tuple[Discovery, list[ParseFailure]]:
    """What a project's source imports from other packages and calls, and what does not parse."""
    own = {file.module for file in files}
    uses, calls, failures = [], set(), []
    for file in files:
        try:
            tree = parse(file.code)
        except UnparsableError as error:
            failures.append(error.in_file(file.name))
            continue
        for statement, place in statements(tree.body):
            specs = [] if getattr(statement, "level", 0) else import_specs(statement, file)
            for call in calls_in(statement):
                calls.add(last_name(call))
                specs += _imported_by_call(call)
            for spec in specs:
                if _is_foreign(top_level(spec), file, own):
                    uses.append(_project_import(spec, statement, place, file))
            for alias in statement.names if isinstance(statement, ast.ImportFrom) else ():
                if alias.asname:  # it is called by another name
                    calls.add(alias.name)
    return Discovery(uses=tuple(uses), calls=tuple(sorted(calls - {""}))), failures


def _project_import(spec: str, statement: ast.stmt, place: Place, file: SourceFile) -> SourceImport:
    """In a function, a condition is a guard only if it asks about the environment."""
    tried = []
    for attempt in place.fallback_for:
        tried += import_specs(attempt, file)
    conditional = False
    for condition in place.conditions:
        if place.in_function and isinstance(condition, ast.expr):
            conditional |= bool(_ABOUT_THE_ENVIRONMENT.search(ast.unparse(condition)))
        else:
            conditional |= not _is_main_test(condition)
    return SourceImport(
        spec,
        file.name,
        statement.lineno,
        caught=place.caught,
        conditional=conditional,
        in_function=place.in_function,
        fallback_for=tuple(tried),
    )


def _is_main_test(condition: ast.AST) -> bool:
    match condition:
        case ast.Compare(left=ast.Name(id="__name__"), ops=[ast.Eq()]):
            return True
    return False


def _imported_by_call(call: ast.Call) -> list[str]:
    """The module of ``importlib.import_module("name")``."""
    module = string_of(call.args[0]) if call.args else None
    if module and last_name(call) == "import_module" and re.fullmatch(r"\w+(\.\w+)*", module):
        return [module]
    return []


def _is_foreign(top: str, file: SourceFile, own: set[str]) -> bool:
    """Whether a top-level module is neither Python's nor the project's."""
    if top in sys.stdlib_module_names or top == "__main__":
        return False
    folders = file.module.split(".")[: None if file.is_package else -1]
    roots = [[], ["src"]]
    roots += [folders[:end] for end in range(1, len(folders) + 1)]
    for root in roots:
        if ".".join(root) not in own and ".".join([*root, top]) in own:
            return False
    return top not in folders[:1]


def _blocks(statement: ast.stmt, place: Place) -> Iterator[tuple[list[ast.stmt], Place]]:
    """The blocks of a compound statement, each with the place of its statements."""
    match statement:
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            scope = (*place.scope, statement.name)
            yield statement.body, Place(scope, True, conditions=place.conditions)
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
        yield statement.body + statement.orelse, place.under(statement.test)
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
    if any(_IMPORT_ERRORS & (guard.catches or set()) for guard in guards):
        return replace(place, caught=True)
    return place


def _may_return(statement: ast.If) -> bool:
    """Whether what follows an if statement runs only on its condition."""
    ends = (*statement.body[-1:], *statement.orelse[-1:])
    return any(isinstance(end, ast.Return | ast.Continue) for end in ends)
