"""``bundle``: collecting all that a matrix needs on a machine with no network."""

import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import importlib_metadata
import msgspec
from msgspec import structs

from smokegrid.matrix.bundle import FORMAT, MANIFEST, BundledCell, Manifest, store_matrix
from smokegrid.matrix.bundled import bundled_matrices
from smokegrid.matrix.cells import cases_of, list_cells
from smokegrid.matrix.describe import local_name, public_requirement
from smokegrid.matrix.model import Matrix
from smokegrid.matrix.ranges import expand_ranges
from smokegrid.model.case import (
    Borrow,
    Case,
    Local,
    LockedPackage,
    Refusal,
    Resolution,
    Resolve,
    Sources,
    Target,
)
from smokegrid.model.errors import UndecidedError
from smokegrid.model.selectors import Selector
from smokegrid.model.values import requirement_name
from smokegrid.model.version import __version__
from smokegrid.packages.download import download
from smokegrid.packages.repack import write_wheel
from smokegrid.packages.resolver import Resolver
from smokegrid.system.files import write_whole
from smokegrid.system.host import inspect_machine

DOWNLOADS_AT_ONCE = 4


def make_bundle(
    matrix: Matrix,
    only: Selector,
    node: Target,
    node_has: Sequence[str],
    folder: Path,
    on_fetched: Callable[[LockedPackage], None],
) -> Manifest:
    """Write a bundle for the platform and glibc of ``node``.

    ``node_has`` pins the packages that will be borrowed, so that their dependencies are right.
    """
    matrix = expand_ranges(matrix)
    cells = list_cells(matrix, only)
    resolver = Resolver(inspect_machine().host)
    settings = resolver.settings(matrix.sources)

    def resolve(case: Case) -> BundledCell:
        return _resolve(resolver, case, node, node_has)

    def fetch(package: LockedPackage) -> None:
        download(package, folder / "wheels", settings)
        on_fetched(package)

    pool = ThreadPoolExecutor(DOWNLOADS_AT_ONCE)
    try:
        resolved = list(pool.map(resolve, cases_of(matrix, cells)))
        (folder / "wheels").mkdir(parents=True, exist_ok=True)
        list(pool.map(fetch, _packages_to_fetch(matrix, resolved)))
    finally:
        pool.shutdown(cancel_futures=True)

    matrix_json = store_matrix(_without_addresses(matrix), folder)
    stored = dict(zip(map(str, cells), map(_without_file_addresses, resolved), strict=True))
    manifest = Manifest(FORMAT, str(node.platform), only.texts, matrix_json, stored)
    write_whole(folder / MANIFEST, msgspec.json.format(msgspec.json.encode(manifest), indent=1))
    return manifest


def add_harness(node: Target, folder: Path) -> None:
    """Write the wheels from which pip installs this very smokegrid, with uv."""
    wheel = _own_wheel(folder)
    resolver = Resolver(inspect_machine().host)
    _, answer = resolver.resolve_for(Resolve((f"smokegrid @ {wheel.as_uri()}",)), node)
    if isinstance(answer, Refusal):
        raise UndecidedError(f"cannot bundle smokegrid itself: {answer.reason}")
    for package in answer.packages:
        download(package, folder, resolver.settings(Sources()))


def _resolve(resolver: Resolver, case: Case, node: Target, node_has: Sequence[str]) -> BundledCell:
    """Resolve one case for the node. An undecided cell stops the bundling."""
    assert isinstance(case.packages, Resolve)
    replaced = set(map(requirement_name, node_has))
    kept = [line for line in case.packages.requirements if requirement_name(line) not in replaced]
    packages = replace(case.packages, requirements=(*kept, *node_has), borrow=Borrow())
    roots, answer = resolver.resolve_for(packages, replace(node, python=case.target.python))
    if isinstance(answer, Resolution):
        return BundledCell(tuple(_by_version(root, answer) for root in roots), answer)
    if answer.verdict == "undecided":
        pins = [f"{name}=={version}" for name, version in packages.pins.items() if version]
        raise UndecidedError(
            f"{' '.join([*pins, f'python=={case.target.python}'])}: {answer.reason}"
        )
    if answer.verdict == "no-wheel" and node.glibc:
        answer = structs.replace(answer, reason=f"with glibc {node.glibc}, {answer.reason}")
    return BundledCell((), answer)


def _packages_to_fetch(matrix: Matrix, cells: Sequence[BundledCell]) -> list[LockedPackage]:
    wanted: dict[LockedPackage, None] = {}
    for cell in cells:
        if isinstance(cell.answer, Refusal):
            continue
        for package in cell.answer.packages:
            if not matrix.borrow.takes(package.name, matrix.axis_names):
                wanted[package] = None
    return list(wanted)


def _own_wheel(folder: Path) -> Path:
    """Make a wheel of the smokegrid that is running, with its bundled matrices and probes."""
    data = next(iter(bundled_matrices().values())).parent.parent
    trees = {
        "smokegrid": Path(__file__).parent.parent,
        "smokegrid/bundled/matrices": data / "matrices",
        "smokegrid/bundled/smoke": data / "smoke",
    }
    members: dict[str, Path | bytes] = {}
    for prefix, root in trees.items():
        for file in root.rglob("*"):
            if file.is_file() and "__pycache__" not in file.parts:
                members[f"{prefix}/{file.relative_to(root)}"] = file
    installed = importlib_metadata.distribution("smokegrid")
    info = f"smokegrid-{__version__}.dist-info"
    for name in ("METADATA", "WHEEL", "entry_points.txt"):
        members[f"{info}/{name}"] = (installed.read_text(name) or "").encode()
    wheel = folder.resolve() / f"smokegrid-{__version__}-py3-none-any.whl"
    write_wheel(wheel, info, members)
    return wheel


def _by_version(root: str, resolution: Resolution) -> str:
    """A requirement, with the version that it resolved to in place of any address."""
    version = resolution.versions.get(requirement_name(root), "0")
    return re.sub(r"\s*@\s*\S+", f"=={version}", root, count=1)


def _without_file_addresses(cell: BundledCell) -> BundledCell:
    if isinstance(cell.answer, Refusal):
        return cell
    packages = [structs.replace(package, direct="", wheels=()) for package in cell.answer.packages]
    return BundledCell(cell.roots, structs.replace(cell.answer, packages=tuple(packages)))


def _without_addresses(matrix: Matrix) -> Matrix:
    """Take every path, index and credential out of a matrix, since a bundle is handed around."""
    direct: dict[str, dict[str, Local | str]] = {}
    for name, sources in matrix.direct.items():
        direct[name] = {label: Local(Path(name), name=name) for label in sources}
    return replace(
        matrix,
        direct=direct,
        borrow=Borrow(matrix.borrow.patterns),
        sources=Sources(exclude_newer=matrix.sources.exclude_newer),
        requires=tuple(map(public_requirement, matrix.requires)),
        overrides=tuple(map(public_requirement, matrix.overrides)),
        local=tuple(Local(Path(local_name(local))) for local in matrix.local),
    )
