"""Which of the import errors that a package caught are worth a note."""

import re
from collections.abc import Collection, Iterable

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
        if module := _broken_module(error, catcher, uninstalled, subjects, installed):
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
