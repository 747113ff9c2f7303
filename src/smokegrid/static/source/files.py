"""The user's source: files, folders, wheels and released distributions."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from smokegrid.model.errors import BadInputError
from smokegrid.model.values import parse_requirement
from smokegrid.packages.index import File
from smokegrid.packages.settings import Settings
from smokegrid.static.release.catalog import Catalog
from smokegrid.static.release.layout import Layout
from smokegrid.static.release.wheel import Wheel

_SKIPPED = {"__pycache__", "node_modules", "site-packages"}


@dataclass(frozen=True)
class SourceFile:
    name: str  # as findings show it
    module: str
    is_package: bool
    code: bytes


def load_sources(sources: list[str], settings: Settings) -> list[SourceFile]:
    files: dict[str, SourceFile] = {}
    for source in sources:
        found = list(_load(source, settings))
        if not found:
            raise BadInputError(f"{source}: there is no Python file in it")
        files |= {file.name: file for file in found}
    return list(files.values())


def _load(source: str, settings: Settings) -> Iterator[SourceFile]:
    path = Path(source)
    if source and path.is_dir():
        yield from map(_from_disk, _walk(path))
    elif path.is_file() and path.suffix == ".whl":
        yield from _from_wheel(Wheel(File(path.name, path.resolve().as_uri()), settings))
    elif path.is_file() and path.suffix == ".ipynb":
        raise BadInputError(f"{source}: notebooks are not read; export it as a .py file")
    elif path.is_file():
        yield _from_disk(path)
    elif "==" in source:
        requirement = parse_requirement(source)
        pins = [item.version for item in requirement.specifier if item.operator == "=="]
        if len(requirement.specifier) != 1 or not pins or "*" in pins[0]:
            raise BadInputError(f"{source!r} is not one release, such as 'name==1.0'")
        catalog = Catalog(requirement.name, settings)
        yield from _from_wheel(catalog.wheel(catalog.find(pins[0])))
    else:
        raise BadInputError(f"{source!r} is not a file, a folder or a release such as 'name==1.0'")


def _walk(top: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise BadInputError(f"{error.filename}: cannot read it: {error.strerror}")

    for folder, inner, names in os.walk(top, onerror=refuse):
        inner[:] = sorted(name for name in inner if not _is_skipped(Path(folder, name)))
        paths = (Path(folder, name) for name in sorted(names) if name.endswith(".py"))
        yield from filter(Path.is_file, paths)


def _is_skipped(folder: Path) -> bool:
    environment = any(os.path.exists(folder / mark) for mark in ("pyvenv.cfg", "conda-meta"))
    return environment or folder.name.startswith(".") or folder.name in _SKIPPED


def _from_disk(path: Path) -> SourceFile:
    full, here = Path(os.path.abspath(path)), Path.cwd()
    try:
        code = path.read_bytes()
    except OSError as error:
        raise BadInputError(f"{path}: cannot read it: {error.strerror}") from error
    # Where the import root lies is not known, so the name is the whole path; see Project.own.
    is_package = full.stem == "__init__"
    parts = [*full.parent.parts[1:], *([] if is_package else [full.stem])]
    module = ".".join(part.replace(".", "_") for part in parts)
    shown = full.relative_to(here) if full.is_relative_to(here) else path
    return SourceFile(shown.as_posix(), module, is_package, code)


def _from_wheel(wheel: Wheel) -> Iterator[SourceFile]:
    modules = Layout(wheel).modules
    wheel.prefetch(place.source for place in modules.values() if place.source)
    for module, place in modules.items():
        if place.source:
            yield SourceFile(place.source, module, place.is_package, wheel.read(place.source))
