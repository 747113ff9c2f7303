"""Asking uv which packages a selection gets, and under which markers."""

import os
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote

from uv import find_uv_bin

from smokegrid.model.errors import BadInputError
from smokegrid.model.text import one_line
from smokegrid.packages.locks.model import Selection
from smokegrid.packages.locks.uv_format import Entry
from smokegrid.packages.settings import Settings, local_path

_UV = find_uv_bin()  # once, here: it is not safe in threads
# The requirements format is the one that needs neither the network nor the locked files.
_COMMAND = "export --frozen --offline --no-config --no-cache --quiet --color=never"
_OUTPUT = "--format=requirements.txt --no-header --no-hashes --no-annotate --no-default-groups"
_NAMED = re.compile(r"([\w.-]+)(?:==(\S+)| @ (\S+))")


def export(lock: Path, scope: Sequence[str], selection: Selection) -> list[tuple[str, str]]:
    """Each requirement, and its marker."""
    command = [_UV, *_COMMAND.split(), *_OUTPUT.split(), *scope]
    command += [f"--extra={extra}" for extra in selection.extras]
    command += [f"--group={group}" for group in selection.groups]
    done = subprocess.run(
        command,
        cwd=lock.parent,
        env=Settings.load().environ,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode:
        raise BadInputError(f"{lock}: uv cannot export it: {one_line(done.stderr, 600)}")
    return [line.partition(" ; ")[::2] for line in done.stdout.splitlines() if line.strip()]


def entries_for(requirement: str, by_name: dict[str, list[Entry]], root: Path) -> list[Entry]:
    """The entries that an exported requirement can stand for."""
    if named := _NAMED.fullmatch(requirement):
        entries = by_name.get(named[1], [])
        if named[2]:
            return [e for e in entries if e.version == named[2] and "registry" in e.source]
        direct = [entry for entry in entries if "registry" not in entry.source]
        return [entry for entry in direct if _locator(entry) in unquote(named[3])] or direct
    place = root / (local_path(requirement.removeprefix("-e ")) or "")
    return [
        entry
        for entries in by_name.values()
        for entry in entries
        if (path := entry.folder or entry.source.get("path"))
        and os.path.normpath(root / path) == os.path.normpath(place)
    ]


def _locator(entry: Entry) -> str:
    """The commit of a repository, or the address of a file."""
    source = entry.source
    return source["git"].rpartition("#")[2] if "git" in source else unquote(source.get("url", "\0"))
