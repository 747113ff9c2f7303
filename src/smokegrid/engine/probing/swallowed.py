"""Which of the import errors that a package caught are worth a note."""

import ast
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from smokegrid.engine.probing.evidence import TraceReader
from smokegrid.engine.probing.steps import Caught
from smokegrid.model.results import Note
from smokegrid.packages.installed import InstalledPackages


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
    file, line = error.catcher
    try:
        tree = ast.parse(Path(file).read_bytes())
    except (OSError, SyntaxError, ValueError):
        return False
    for block in ast.walk(tree):
        for statement in block.body if isinstance(block, ast.Try) else ():
            if statement.lineno == line and isinstance(block, ast.Try):
                wanted = _working_names([statement])
                handlers = (_working_names(handler.body) for handler in block.handlers)
                return bool(wanted) and any(wanted <= names for names in handlers)
    return False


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
