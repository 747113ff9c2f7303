"""The files that probes need on another machine: a Ray node, or one that runs a bundle."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from smokegrid.engine.probing.files import walk_probes
from smokegrid.model.case import Probes

LARGEST_NEIGHBOUR = 2**20  # bytes
_UNWANTED_SUFFIXES = (".toml", ".lock", ".whl", ".pyc")  # settings can hold an index's password
_REPORTS = ("results.json", "table.md", "index.html")
_LOGIN = re.compile(rb"https?://[^/\s\"'<>,]+@")


def portable_files(probes: Probes) -> set[Path]:
    """The probes, the small files in and below their folders, ``probe-inputs``, and the
    folder in which the commands run.
    """
    found = {path for path in (*probes.files, *probes.inputs) if path.is_file()}
    for path in probes.inputs:
        found.update(filter(Path.is_file, path.rglob("*")))
    for path in probes.files:
        if path.is_dir():
            found.update(_files_below(path))
    for folder in {path.parent for path in probes.files if path.is_file()}:
        found.update(filter(_is_small_data, _files_below(folder)))
    if probes.folder:
        found.update(_files_below(probes.folder))
    return found


def common_folder(probes: Probes) -> Path:
    """The deepest folder that holds all of ``portable_files``."""
    parents = [path.parent for path in (*probes.files, *probes.inputs, probes.folder) if path]
    return Path(os.path.commonpath(parents or [Path("/")]))


def with_paths(probes: Probes, change: Callable[[Path], Path]) -> Probes:
    """``probes``, with each of its paths changed."""
    return replace(
        probes,
        files=tuple(map(change, probes.files)),
        inputs=tuple(map(change, probes.inputs)),
        folder=change(probes.folder) if probes.folder else None,
    )


def _files_below(top: Path) -> Iterator[Path]:
    """Leaves out reports, which change with every run and would make the probes look changed."""
    for folder, files in walk_probes(top):
        has_reports = folder / "results.json" in files
        for file in files:
            if not (has_reports and file.name in _REPORTS) and not _holds_login(file):
                yield file


def _is_small_data(file: Path) -> bool:
    return file.stat().st_size <= LARGEST_NEIGHBOUR and file.suffix not in _UNWANTED_SUFFIXES


def _holds_login(file: Path) -> bool:
    """Whether it is a file such as a pip.conf. Code never counts: probes would fail without it."""
    if file.suffix == ".py" or file.stat().st_size > LARGEST_NEIGHBOUR:
        return False
    return bool(_LOGIN.search(file.read_bytes()))
