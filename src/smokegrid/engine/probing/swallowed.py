"""The import errors that a package caught: which are worth a note, and which explain a failure."""

import ast
import re
import sys
from collections.abc import Collection, Iterable
from functools import lru_cache
from pathlib import Path

from msgspec import structs

from smokegrid.engine.probing.emulated import is_emulators_fault
from smokegrid.engine.probing.evidence import TraceReader
from smokegrid.engine.probing.steps import Caught, Frame, Raised
from smokegrid.model.cause import Blame
from smokegrid.model.results import Note, ProbeResult
from smokegrid.packages.installed import InstalledPackages
from smokegrid.static.imports import bound_names
from smokegrid.static.syntax import UnparsableError, parse


def swallowed_notes(
    caught: Iterable[Caught], subjects: Collection[str], reader: TraceReader
) -> list[Note]:
    """A note for each caught error that kept one of ``subjects`` from being imported."""
    installed = reader.installed
    notes: dict[tuple[str | None, str], Note] = {}
    for error in caught:
        path = installed.relative(error.catcher[0])
        catcher = installed.owner(path) if path else None
        blame = reader.blame(error.message, error.frames)
        uninstalled = bool(error.absent and blame and not blame.lacker)
        module = _broken_module(error, catcher, uninstalled, subjects, installed)
        if module and not _is_optional_part(error):
            cause = reader.headline(error.type, error.message)
            who = f"{catcher} ({path}:{error.catcher[1]})" if catcher else "the probe"
            text = reader.clean(f"{cause}; {who} caught this while importing {module}")
            note = Note("swallowed-import", text)
            if reader.emulated and is_emulators_fault(result := caught_result(error, reader)):
                note = Note("not-emulated", reader.clean(f"{module}: {result.error}"))
            notes.setdefault((catcher, cause), note)
    return list(notes.values())


def _broken_module(
    error: Caught,
    catcher: str | None,
    uninstalled: bool,
    subjects: Collection[str],
    installed: InstalledPackages,
) -> str | None:
    """The outermost module of a subject that ``error`` broke, unless it was an optional part."""
    for module in reversed(error.modules):
        owner = installed.nearest_owner(module)
        if owner not in subjects:
            continue
        if owner != catcher:
            return module
        # A package may look for optional parts of itself, and those may need optional packages.
        lacks_name = error.message.startswith("cannot import name") and len(error.modules) == 1
        optional = uninstalled or re.search(r"\b(install|optional)", error.message, re.IGNORECASE)
        if installed.module_owner(module) and not (optional or lacks_name):
            return module
    return None


def _is_optional_part(error: Caught) -> bool:
    """Whether the catcher only looked for something, and has a stand-in of its own for it.

    That is how a package feels for a back end that another may or may not have been built with.
    """
    is_missing = error.absent or error.message.startswith("cannot import name")
    if not is_missing or len(error.modules) > 1 or len(error.frames) > 1:
        return False  # it is there, and broken
    block, statement = _try_around(error.catcher)
    if not block or not statement or statement.lineno != error.catcher[1]:
        return False
    wanted = _working_names([statement])
    return bool(wanted) and any(wanted <= _working_names(other.body) for other in block.handlers)


def has_stand_in(catcher: Frame) -> bool:
    """Whether a failed import has something that works in its place."""
    block, _ = _try_around(catcher)
    if not block:
        return False
    tried = _working_names(block.body)
    if tried & _working_names(_statements_before(block, catcher[0])) - {"*"}:
        return True
    for handler in block.handlers:
        if _working_names(handler.body) & tried:
            return True
        imports = [node for node in handler.body if isinstance(node, ast.Import | ast.ImportFrom)]
        if any(map(_is_of_a_package, imports)):
            return True
    return False


def loses_public_name(catcher: Frame) -> bool:
    """Whether a failed import was to give a module's users a name that they now lack.

    A name that the module itself uses, with a handler that prepares for that, is not for them.
    """
    block, _ = _try_around(catcher)
    if not block:
        return False
    tree = _parsed(catcher[0])
    imports = [node for node in block.body if isinstance(node, ast.Import | ast.ImportFrom)]
    names = {name for name in _working_names(imports) if not name.startswith("_")}
    if any(isinstance(node, ast.FunctionDef | ast.ClassDef) for node in tree.body):
        names.discard("*")  # it may only replace them with quicker ones
    used = _names_read(tree)
    for handler in block.handlers:
        if any(used.intersection(bound_names(statement)) for statement in handler.body):
            names -= used
    return bool(names) and block in tree.body


def _is_of_a_package(statement: ast.Import | ast.ImportFrom) -> bool:
    """Whether an import is of anything but the standard library, as for a warning."""
    if isinstance(statement, ast.Import):
        return statement.names[0].name.partition(".")[0] not in sys.stdlib_module_names
    return bool(statement.level) or statement.module not in sys.stdlib_module_names


def hidden_error(
    result: ProbeResult, caught: Iterable[Caught], reader: TraceReader
) -> Caught | None:
    """The caught error which left unset a name that a probe then failed on."""
    if is_emulators_fault(result):
        return None
    blame, installed = result.blame or Blame(), reader.installed
    module, _, name = (blame.missing or "").partition(":")
    file, _, line = (blame.where or "").rpartition(":")
    files = installed.modules_of(blame.lacker).get(module) if blame.lacker else None
    for error in caught:
        path = installed.relative(error.catcher[0]) or ""
        if name and files and path == files.source:
            wanted = {name, "*"}
        elif name and files and installed.owner(path) == blame.lacker:
            wanted = {name}  # its module passes it on
        elif not module and path == file and line.isdecimal() and not has_stand_in(error.catcher):
            wanted = _names_behind((error.catcher[0], int(line)))
        else:
            continue
        block, _ = _try_around(error.catcher)
        if block and any(
            wanted.intersection(bound_names(one)) for one in block.body + block.orelse
        ):
            return error
    return None


def caught_result(error: Caught, reader: TraceReader) -> ProbeResult:
    """The result that a probe would have had if the error had not been caught."""
    lines = [f'  File "{file}", line {line}' for file, line in (error.catcher, *error.frames)]
    lines = list(dict.fromkeys(lines))
    lines[0] += ", which catches it"
    text = "\n".join(
        ["Traceback (most recent call last):", *lines, f"{error.type}: {error.message}"]
    )
    chain = [(error.type, error.message)]
    return reader.raised(Raised(chain, [error.type], text, error.frames, 0, []))


def with_hidden_cause(result: ProbeResult, hidden: Caught, reader: TraceReader) -> ProbeResult:
    """A failure, with the caught error that is its real cause as the headline."""
    real = caught_result(hidden, reader)
    if is_emulators_fault(real):
        return real
    assert real.why
    cause = structs.replace(
        real.why, message=f"{real.cause}; it was caught, and then {result.cause}"
    )
    evidence = f"{real.error}\n\nBecause that was caught:\n\n{result.error}"
    failure = ProbeResult.failure("fail", cause, evidence)
    return structs.replace(failure, log=result.log, seconds=result.seconds)


@lru_cache(maxsize=16)
def _parse_code(code: bytes) -> ast.Module:
    return parse(code)


def _parsed(file: str) -> ast.Module:
    """A file's syntax tree; an empty one if it cannot be had."""
    try:
        return _parse_code(Path(file).read_bytes())
    except (OSError, UnparsableError):
        return ast.Module([], [])


def _names_read(node: ast.AST) -> set[str]:
    names = set()
    for part in ast.walk(node):
        if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Load):
            names.add(part.id)
    return names


def _names_behind(frame: Frame) -> set[str]:
    """The names that a line reads, and those in the tests of the if statements around it."""
    file, line = frame
    names = set()
    for node in ast.walk(_parsed(file)):
        if isinstance(node, ast.Name) and node.lineno == line:
            names |= _names_read(node)
        elif isinstance(node, ast.If) and node.lineno <= line <= (node.end_lineno or 0):
            names |= _names_read(node.test)
    return names


def _statements_before(block: ast.Try, file: str) -> list[ast.stmt]:
    """The definitions and imports of a module that come before one of its try statements."""
    kinds = ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom
    body = _parsed(file).body
    return [node for node in body if isinstance(node, kinds) and node.lineno < block.lineno]


def _try_around(frame: Frame) -> tuple[ast.Try | None, ast.stmt | None]:
    """The innermost try statement whose block has a line, and the statement that has it."""
    file, line = frame
    found: tuple[ast.Try | None, ast.stmt | None] = (None, None)
    for block in ast.walk(_parsed(file)):
        if isinstance(block, ast.Try):
            for statement in block.body:
                if statement.lineno <= line <= (statement.end_lineno or 0):
                    found = (block, statement)
    return found


def _working_names(statements: Iterable[ast.stmt]) -> set[str]:
    """The names that statements bind to something usable: not to None, or to code that raises."""
    names = set()
    for statement in statements:
        if _only_raises(statement):
            continue
        if isinstance(statement, ast.Import | ast.ImportFrom):
            names |= {alias.asname or alias.name for alias in statement.names}
        elif isinstance(statement, ast.ClassDef | ast.FunctionDef):
            names.add(statement.name)
        elif isinstance(statement, ast.Assign) and not isinstance(statement.value, ast.Constant):
            names |= {target.id for target in statement.targets if isinstance(target, ast.Name)}
    return names


def _only_raises(statement: ast.stmt) -> bool:
    """Whether a function can only raise, or a class has only such methods."""
    if isinstance(statement, ast.ClassDef):
        methods = [node for node in statement.body if isinstance(node, ast.FunctionDef)]
        return bool(methods) and all(map(_only_raises, methods))
    if isinstance(statement, ast.FunctionDef):
        returns = any(isinstance(node, ast.Return) for node in ast.walk(statement))
        return isinstance(statement.body[-1], ast.Raise) and not returns
    return False
