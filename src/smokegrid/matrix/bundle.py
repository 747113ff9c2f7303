"""A bundle: a folder with a matrix, its probes, each cell's lock, and the wheels."""

from dataclasses import replace
from pathlib import Path

import msgspec
from msgspec import Struct

from smokegrid.engine.probing.portable import common_folder, portable_files, with_paths
from smokegrid.matrix.model import Matrix
from smokegrid.model.case import Refusal, Resolution, Sources
from smokegrid.model.errors import BadInputError
from smokegrid.model.selectors import Selector
from smokegrid.system.files import read_text, remove_tree, write_whole

FORMAT = 1
MANIFEST = "bundle.json"


class BundledCell(Struct):
    roots: tuple[str, ...]  # what was asked for, with versions in place of addresses
    answer: Resolution | Refusal


class Manifest(Struct):
    format: int
    platform: str
    only: list[str]
    matrix: msgspec.Raw
    cells: dict[str, BundledCell]


def is_bundle(name_or_path: str) -> bool:
    return Path(name_or_path, MANIFEST).is_file()


def read_manifest(folder: Path) -> Manifest:
    try:
        manifest = msgspec.json.decode(read_text(folder / MANIFEST), type=Manifest)
    except msgspec.DecodeError as error:
        raise BadInputError(f"{folder / MANIFEST}: not a smokegrid bundle: {error}") from None
    if manifest.format != FORMAT:
        raise BadInputError(f"{folder}: the bundle has format {manifest.format}; upgrade smokegrid")
    return manifest


def store_matrix(matrix: Matrix, folder: Path) -> msgspec.Raw:
    """Copy a matrix's probe files into a bundle, and return the matrix as its manifest holds it."""
    root = common_folder(matrix.probes)
    contents = {}
    for file in portable_files(matrix.probes):
        contents[file.relative_to(root)] = file.read_bytes()
    remove_tree(folder / "probes")
    for name, content in contents.items():
        write_whole(folder / "probes" / name, content)
    probes = with_paths(matrix.probes, lambda path: path.relative_to(root))
    return msgspec.Raw(msgspec.json.encode(replace(matrix, probes=probes), enc_hook=str))


def _stored_matrix(manifest: Manifest, folder: Path) -> Matrix:
    matrix = msgspec.json.decode(manifest.matrix, type=Matrix, dec_hook=lambda _, text: Path(text))
    return replace(matrix, probes=with_paths(matrix.probes, (folder / "probes").joinpath))


def open_bundle(folder: Path, platform: str | None, only: Selector) -> tuple[Matrix, Selector]:
    """Return a bundle's matrix, which installs from it alone, and ``only`` within its cells."""
    manifest, root = read_manifest(folder), folder.resolve()
    if platform not in (None, manifest.platform):
        raise BadInputError(f"{folder}: the bundle is for {manifest.platform}, not {platform}")
    try:
        matrix = _stored_matrix(manifest, root)
    except (msgspec.DecodeError, TypeError) as error:
        raise BadInputError(f"{folder / MANIFEST}: its matrix is damaged: {error}") from None
    for file in matrix.probes.files:
        if not file.exists():
            lost = file.relative_to(root)
            raise BadInputError(f"{folder}: the bundle lacks {lost}; copy it anew")
    sources = Sources(
        find_links=(str(root / "wheels"),),
        no_index=True,
        exclude_newer=matrix.sources.exclude_newer,
    )
    conditions = list(only.conditions)
    for condition in Selector.parse(manifest.only).conditions:
        if condition.name not in only.names:
            conditions.append(condition)
    return replace(matrix, sources=sources, bundle=root), Selector(tuple(conditions))
