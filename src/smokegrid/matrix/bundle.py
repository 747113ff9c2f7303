"""A bundle: a folder with a matrix, its probes, each cell's lock, and the wheels."""

from dataclasses import replace
from pathlib import Path

import msgspec
from msgspec import Struct

from smokegrid.matrix.model import Matrix
from smokegrid.matrix.parcel import unpack
from smokegrid.model.case import Refusal, Resolution, Sources
from smokegrid.model.errors import BadInputError
from smokegrid.model.selectors import Selector
from smokegrid.system.files import read_text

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


def open_bundle(folder: Path, platform: str | None, only: Selector) -> tuple[Matrix, Selector]:
    """A bundle's matrix, which installs from it alone, and ``only`` narrowed to its cells."""
    manifest, root = read_manifest(folder), folder.resolve()
    if platform not in (None, manifest.platform):
        raise BadInputError(f"{folder}: the bundle is for {manifest.platform}, not {platform}")
    try:
        matrix = unpack(bytes(manifest.matrix), root / "probes")
    except (msgspec.DecodeError, TypeError) as error:
        raise BadInputError(f"{folder / MANIFEST}: its matrix is damaged: {error}") from None
    if lost := [x for x in matrix.probes.files if not x.exists()]:
        raise BadInputError(f"{folder}: the bundle lacks {lost[0].relative_to(root)}; copy it anew")
    sources = Sources(
        find_links=(str(root / "wheels"),),
        no_index=True,
        exclude_newer=matrix.sources.exclude_newer,
    )
    held = [
        test for test in Selector.parse(manifest.only).conditions if test.name not in only.names
    ]
    return replace(matrix, sources=sources, bundle=root), Selector((*only.conditions, *held))
