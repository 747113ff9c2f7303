"""Which caught import errors are findings."""

import re
from collections.abc import Collection, Iterable

from smokegrid.environments.contents import Contents
from smokegrid.probing.evidence import Reader
from smokegrid.probing.outcome import Note
from smokegrid.probing.work import Caught


def swallowed_notes(
    caught: Iterable[Caught], subjects: Collection[str], reader: Reader
) -> list[Note]:
    """``subjects`` are the matrix's own packages: only their failure to import is of interest."""
    contents = reader.contents
    notes: dict[object, Note] = {}
    for record in caught:
        path = contents.relative(record.catcher[0])
        catcher = contents.owner(path) if path else None
        blame = reader.blame(record.message, record.frames)
        uninstalled = bool(record.absent and blame and not blame.lacker)
        if module := _broken(record, catcher, uninstalled, subjects, contents):
            cause = reader.headline(record.type, record.message)
            who = f"{catcher} ({path}:{record.catcher[1]})" if catcher else "the probe"
            text = reader.clean(f"{cause}; {who} caught this while importing {module}")
            notes.setdefault((catcher, cause), Note("swallowed-import", text))
    return list(notes.values())


def _broken(
    record: Caught,
    catcher: str | None,
    uninstalled: bool,
    subjects: Collection[str],
    contents: Contents,
) -> str | None:
    for module in reversed(record.modules):
        owner = contents.nearest_owner(module)
        if owner not in subjects:
            continue
        if owner != catcher:
            return module
        # A package may look for optional parts of itself, and those may need optional packages.
        lacks_name = record.message.startswith("cannot import name") and len(record.modules) == 1
        optional = uninstalled or re.search(r"\b(install|optional)", record.message, re.IGNORECASE)
        if contents.module_owner(module) and not (optional or lacks_name):
            return module
    return None
