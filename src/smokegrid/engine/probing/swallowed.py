"""The import errors that a package caught: which are worth a note, and which explain a failure."""

import ast
import re
import sys
from collections.abc import Collection, Iterable
from pathlib import Path

from msgspec import structs

from smokegrid.engine.probing.evidence import TraceReader
from smokegrid.engine.probing.steps import Caught, Frame, Raised
from smokegrid.model.results import Note, ProbeResult
from smokegrid.packages.installed import InstalledPackages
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
            notes.setdefault((catcher, cause), Note("swallowed-import", text))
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
    """Whether the handler of a failed import puts something that works in its place."""
    block, _ = _try_around(catcher)
    if not block:
        return False
    for handler in block.handlers:
        if _working_names(handler.body) & _working_names(block.body):
            return True
        imports = [node for node in handler.body if isinstance(node, ast.Import | ast.ImportFrom)]
        if any(map(_is_of_a_package, imports)):
            return True
    return False


def _is_of_a_package(statement: ast.Import | ast.ImportFrom) -> bool:
    """Whether an import is of anything but the standard library, as for a warning."""
    if isinstance(statement, ast.Import):
        return statement.names[0].name.partition(".")[0] not in sys.stdlib_module_names
    return bool(statement.level) or statement.module not in sys.stdlib_module_names


def hidden_error(
    result: ProbeResult, caught: Iterable[Caught], reader: TraceReader
) -> Caught | None:
    """The caught error because of which a module lacks the name that a probe failed on."""
    blame = result.blame
    if not blame or not blame.lacker or ":" not in (blame.missing or ""):
        return None
    module, _, name = (blame.missing or "").partition(":")
    files = reader.installed.modules_of(blame.lacker).get(module)
    for error in caught:
        if files and reader.installed.relative(error.catcher[0]) == files.source:
            block, _ = _try_around(error.catcher)
            if block and _working_names(block.body + block.orelse) & {name, "*"}:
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
    assert real.why
    cause = structs.replace(
        real.why, message=f"{real.cause}; it was caught, and then {result.cause}"
    )
    evidence = f"{real.error}\n\nBecause that was caught:\n\n{result.error}"
    failure = ProbeResult.failure("fail", cause, evidence)
    return structs.replace(failure, log=result.log, seconds=result.seconds)


def _try_around(frame: Frame) -> tuple[ast.Try | None, ast.stmt | None]:
    """The innermost try statement whose block has a line, and the statement that has it."""
    file, line = frame
    found: tuple[ast.Try | None, ast.stmt | None] = (None, None)
    try:
        tree = parse(Path(file).read_bytes())
    except (OSError, UnparsableError):
        return found
    for block in ast.walk(tree):
        if isinstance(block, ast.Try):
            for statement in block.body:
                if statement.lineno <= line <= (statement.end_lineno or 0):
                    found = (block, statement)
    return found


def _working_names(statements: list[ast.stmt]) -> set[str]:
    """The names that statements bind to something usable: not to None, or to code that raises."""
    names = set()
    for statement in statements:
        if any(isinstance(node, ast.Raise) for node in ast.walk(statement)):
            continue
        if isinstance(statement, ast.Import | ast.ImportFrom):
            names |= {alias.asname or alias.name for alias in statement.names}
        elif isinstance(statement, ast.ClassDef | ast.FunctionDef):
            names.add(statement.name)
        elif isinstance(statement, ast.Assign) and not isinstance(statement.value, ast.Constant):
            names |= {target.id for target in statement.targets if isinstance(target, ast.Name)}
    return names
