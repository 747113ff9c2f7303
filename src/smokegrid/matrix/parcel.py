"""A matrix with its probe files, in a form that another machine can run."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import msgspec
from msgspec import Struct

from smokegrid.matrix.model import Matrix
from smokegrid.model.case import Probes
from smokegrid.system.files import write_whole

LARGEST_NEIGHBOUR = 2**20
_NEVER = (".toml", ".lock", ".whl", ".pyc")  # settings can hold an index's password
_LOGIN = re.compile(rb"https?://[^/\s\"'<>,]+@")


class Parcel(Struct):
    matrix: bytes  # JSON, with the probes' paths relative to the root of ``files``
    files: dict[str, bytes]


def pack(matrix: Matrix) -> Parcel:
    """Takes the probes, the small files in and below their folders, and ``probe-inputs``."""
    probes = matrix.probes
    paths = [*probes.files, *probes.inputs]
    root = os.path.commonpath([path.parent for path in paths]) if paths else "/"

    def moved(some: tuple[Path, ...]) -> tuple[Path, ...]:
        return tuple(path.relative_to(root) for path in some)

    portable = replace(probes, files=moved(probes.files), inputs=moved(probes.inputs))
    return Parcel(
        msgspec.json.encode(replace(matrix, probes=portable), enc_hook=str),
        {str(file.relative_to(root)): file.read_bytes() for file in _files(probes)},
    )


def write_files(parcel: Parcel, folder: Path) -> None:
    for name, content in parcel.files.items():
        write_whole(folder / name, content)


def unpack(matrix_json: bytes, folder: Path) -> Matrix:
    """The matrix, for probe files that are in ``folder``."""
    matrix = msgspec.json.decode(matrix_json, type=Matrix, dec_hook=lambda _, text: Path(text))
    files, inputs = (
        tuple(folder / path for path in paths)
        for paths in (matrix.probes.files, matrix.probes.inputs)
    )
    return replace(matrix, probes=replace(matrix.probes, files=files, inputs=inputs))


def _files(probes: Probes) -> Iterator[Path]:
    for path in (*probes.files, *probes.inputs):
        if path.is_file():
            yield path
        elif path in probes.inputs:
            yield from (file for file in path.rglob("*") if file.is_file())
        else:
            yield from (file for file in _visible(path) if not _holds_login(file))
    for folder in {path.parent for path in probes.files if path.is_file()}:
        for file in _visible(folder):
            small = file.stat().st_size <= LARGEST_NEIGHBOUR
            if small and file.suffix not in _NEVER and not _holds_login(file):
                yield file


def _visible(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [
            name
            for name in folders
            if not name.startswith((".", "__pycache__"))
            and not any(Path(parent, name, x).exists() for x in ("pyvenv.cfg", "bundle.json"))
        ]
        files = (Path(parent, name) for name in names if not name.startswith("."))
        yield from filter(Path.is_file, files)


def _holds_login(file: Path) -> bool:
    """Such as a pip.conf. Code always goes along, since the probes would differ without it."""
    if file.suffix == ".py" or file.stat().st_size > LARGEST_NEIGHBOUR:
        return False
    return bool(_LOGIN.search(file.read_bytes()))
