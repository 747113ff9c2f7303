"""Loading a program's source from files, folders, wheels and released distributions."""

import os
from pathlib import Path

from packaging.version import Version

from smokegrid.model.errors import BadInputError
from smokegrid.model.values import parse_requirement
from smokegrid.packages.index import File
from smokegrid.packages.settings import Settings
from smokegrid.packages.wheels import Wheel
from smokegrid.static.files import SourceFile, WheelFiles, python_files, source_files
from smokegrid.workflows.drift.releases import PackageReleases


def load_sources(sources: list[str], settings: Settings) -> list[SourceFile]:
    """Read the Python files of each path or ``name==version``."""
    files = {}
    for source in sources:
        found = _load(source, settings)
        if not found:
            raise BadInputError(f"{source}: there is no Python file in it")
        for file in found:
            files[file.name] = file
    return list(files.values())


def _load(source: str, settings: Settings) -> list[SourceFile]:
    path = Path(source)
    if source and path.is_dir():
        return list(map(_read_file, python_files(path, _refuse)))
    if path.is_file():
        if path.suffix == ".whl":
            return source_files(WheelFiles(Wheel(File.at(path), settings)))
        if path.suffix == ".ipynb":
            raise BadInputError(f"{source}: notebooks are not read; export it as a .py file")
        return [_read_file(path)]
    if "==" in source:
        return _load_release(source, settings)
    raise BadInputError(f"{source!r} is not a file, a folder or a release such as 'name==1.0'")


def _load_release(source: str, settings: Settings) -> list[SourceFile]:
    requirement = parse_requirement(source)
    match list(requirement.specifier):
        case [pin] if pin.operator == "==" and "*" not in pin.version:
            releases = PackageReleases(requirement.name, settings)
            return source_files(releases.open(releases.find(Version(pin.version))))
    raise BadInputError(f"{source!r} is not one release, such as 'name==1.0'")


def _refuse(error: OSError) -> None:
    raise BadInputError(f"{error.filename}: cannot read it: {error.strerror}")


def _read_file(path: Path) -> SourceFile:
    try:
        code = path.read_bytes()
    except OSError as error:
        raise BadInputError(f"{path}: cannot read it: {error.strerror}") from error
    # Where the import root lies is not known, so the module's name is the whole path.
    absolute = Path(os.path.abspath(path))
    is_package = absolute.stem == "__init__"
    parts = list(absolute.parent.parts[1:])
    if not is_package:
        parts.append(absolute.stem)
    module = ".".join(part.replace(".", "_") for part in parts)
    if absolute.is_relative_to(Path.cwd()):
        path = absolute.relative_to(Path.cwd())
    return SourceFile(path.as_posix(), module, is_package, code)
