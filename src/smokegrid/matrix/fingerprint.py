"""Hashes of a matrix's probes, by which two runs can be seen to have tested the same code."""

import os
import re
from collections.abc import Iterator
from dataclasses import asdict
from itertools import chain
from pathlib import Path

from smokegrid.engine.probing.files import NAMED_AS_A_TEST, walk_probes
from smokegrid.matrix.model import Matrix
from smokegrid.model.results import DECLARED_PROBES
from smokegrid.system.files import digest, file_digest

_HASH_DIGITS = 12
_WORD = re.compile(r"\w+")
_FILE_NAME = re.compile(r"[\w-]+(?:\.[\w-]+)*")


def probe_hashes(matrix: Matrix) -> dict[str, str]:
    """A hash of each file that the probes use, by its path from their common folder.

    One more entry stands for the probes and settings that the matrix file spells out.
    """
    probes = matrix.probes
    declared = {}
    for name, value in asdict(probes).items():
        if value and name not in ("files", "inputs", "timeout", "folder"):
            declared[name] = value
    hashes = {DECLARED_PROBES: digest(declared, matrix.fatal_notes)[:_HASH_DIGITS]}
    for name, command in probes.commands.items():
        if probes.folder and (tests := _files_run_by(command, probes.folder)):
            hashes[f"the command {name}"] = digest(tests)[:_HASH_DIGITS]
    if not (paths := [*probes.files, *probes.inputs]):
        return hashes

    files = set()
    for path in probes.files:
        files.update(_used_files(path))
    for path in probes.inputs:
        if path.is_dir():
            files.update(_files_below(path))
        else:
            files.add(path)
    root = os.path.commonpath([path if path.is_dir() else path.parent for path in paths])
    for file in sorted(filter(_is_readable, files)):
        hashes[file.relative_to(root).as_posix()] = file_digest(file)[:_HASH_DIGITS]
    return hashes


def _files_run_by(command: str, folder: Path) -> list[str]:
    """The hashes of the scripts that a command names, and of the tests in the folders that it does.

    pytest with no path runs the tests of its working folder.
    """
    words = re.findall(r"[\w./-]+", command)
    named = [folder / word for word in words if not word.startswith(("/", ".."))]
    files = {path for path in named if path.suffix in (".py", ".sh") and _is_readable(path)}
    folders = list(filter(os.path.isdir, named))
    if "pytest" in words and not files and not folders:
        folders = [folder]
    for file in chain.from_iterable(map(_files_below, folders)):
        if NAMED_AS_A_TEST.fullmatch(file.name) or file.name == "conftest.py":
            files.add(file)
    return sorted(set(map(file_digest, filter(_is_readable, files))))


def _used_files(path: Path) -> set[Path]:
    """A probe file or folder's code, the helpers beside it, and what that code names.

    A test file that lies beside a probe file is another matrix's, unless this one's code names it.
    """
    if path.is_dir():
        nearby = set(_files_below(path))
        used = {file for file in nearby if file.suffix == ".py"}
    else:
        nearby = {entry for entry in path.parent.iterdir() if not entry.name.startswith(".")}
        used = {path, *filter(_is_helper, nearby)}

    names: set[str] = set()
    read: set[Path] = set()
    while unread := used - read:
        for file in unread:
            if file.suffix == ".py" and _is_readable(file):
                text = file.read_text(errors="replace")
                names.update(_WORD.findall(text), _FILE_NAME.findall(text))
        read |= unread
        while named := {entry for entry in nearby if entry.name.removesuffix(".py") in names}:
            nearby -= named
            for folder in filter(Path.is_dir, named):
                below = set(_files_below(folder))
                nearby |= below
                used.update(filter(_is_helper, below))
            used |= named
    return used


def _is_helper(file: Path) -> bool:
    return file.suffix == ".py" and not file.name.startswith("test_")


def _is_readable(file: Path) -> bool:
    return file.is_file() and os.access(file, os.R_OK)


def _files_below(top: Path) -> Iterator[Path]:
    """The files in and below ``top``, but for environments and the reports that runs write."""
    if (top / "pyvenv.cfg").exists():
        return
    for folder, files in walk_probes(top):
        is_a_report = (folder / "results.json").exists() and (folder / "table.md").exists()
        for file in files:
            if file.suffix == ".py" or not is_a_report:
                yield file
