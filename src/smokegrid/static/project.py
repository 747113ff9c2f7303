"""Reading a project's folder, for the probes that are chosen from its source."""

import os
from dataclasses import replace
from pathlib import Path

from packaging.utils import canonicalize_name

from smokegrid.model.case import Discovery
from smokegrid.packages.locks.pyproject import Pyproject, table_at
from smokegrid.static.doubts import ParseFailure
from smokegrid.static.files import SourceFile, python_files
from smokegrid.static.imports import read_project, top_level

_BUILD_OUTPUT = ("build", "dist")  # stale copies of the source


def read_folder(folder: Path) -> tuple[Discovery, list[ParseFailure]]:
    """What the source in a folder imports from other packages, and the files that were not read."""
    files, unread = folder_sources(folder)
    discovery, unparsed = read_project(files)

    project = Pyproject(folder).project
    own = _own_packages(files)
    discovery = replace(
        discovery,
        uses=tuple(use for use in discovery.uses if top_level(use.spec) not in own),
        project=canonicalize_name(str(project.get("name") or folder.resolve().name)),
        partial=bool(table_at(project, "optional-dependencies")),
    )
    return discovery, [*unread, *unparsed]


def folder_sources(folder: Path) -> tuple[list[SourceFile], list[ParseFailure]]:
    """A project's source files, and those that cannot be read."""
    unread = []

    def note(error: OSError) -> None:
        unread.append(ParseFailure(os.path.relpath(error.filename, folder), 0, str(error.strerror)))

    files = []
    for path in python_files(folder, note):
        relative = path.relative_to(folder)
        if relative.parts[0] not in _BUILD_OUTPUT:
            try:
                files.append(_source_file(relative, path.read_bytes()))
            except OSError as error:
                note(error)
    return files, unread


def _source_file(relative: Path, code: bytes) -> SourceFile:
    is_package = relative.stem == "__init__"
    parts = list(relative.parent.parts)
    if not is_package:
        parts.append(relative.stem)
    module = ".".join(part.replace(".", "_") for part in parts)
    return SourceFile(relative.as_posix(), module, is_package, code)


def _own_packages(files: list[SourceFile]) -> set[str]:
    """The packages in a ``src``, ``lib`` or ``python`` folder, with or without __init__."""
    own = set()
    for file in files:
        parts = file.module.split(".")
        if len(parts) > 1 and parts[0] in ("src", "lib", "python"):
            own.add(parts[1])
    return own
