"""Collecting all that a matrix needs on a machine with no network."""

import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import importlib_metadata
import msgspec
from msgspec import structs
from packaging.requirements import Requirement

from smokegrid import __version__
from smokegrid.errors import UndecidedError
from smokegrid.files import remove_tree, write_whole
from smokegrid.matrix.bundled import bundled_matrices
from smokegrid.matrix.cells import list_cells
from smokegrid.matrix.model import Borrow, Cell, Local, Matrix, Sources
from smokegrid.matrix.parcel import pack, write_files
from smokegrid.matrix.selectors import Selector
from smokegrid.resolve.bundle import FORMAT, MANIFEST, BundledCell, Manifest
from smokegrid.resolve.download import download
from smokegrid.resolve.interpreters import any_interpreter
from smokegrid.resolve.lock import Lock, Locked, Refusal
from smokegrid.resolve.ranges import expand_ranges
from smokegrid.resolve.repack import write_wheel
from smokegrid.resolve.request import Request
from smokegrid.resolve.resolver import Resolver
from smokegrid.resolve.settings import Settings
from smokegrid.runner.run import choose, local_name, public_requirement


@dataclass(frozen=True)
class Target:
    platform: str  # linux-aarch64
    glibc: str

    def flags(self, python: str) -> tuple[str, ...]:
        system, _, machine = self.platform.partition("-")
        triple = {
            "linux": f"{machine}-manylinux_{self.glibc.replace('.', '_')}",
            "macos": f"{machine.replace('arm64', 'aarch64')}-apple-darwin",
        }[system]
        return f"--python-platform={triple}", f"--python-version={python}"


def make_bundle(
    matrix: Matrix,
    only: Selector,
    target: Target,
    node_has: Sequence[str],
    folder: Path,
    say: Callable[[str], None],
) -> Manifest:
    """``node_has`` gives versions of borrowed packages, so that their dependencies are right."""
    matrix = expand_ranges(matrix)
    cells = choose(list_cells(matrix), only, None)
    taken = {Requirement(pin).name for pin in node_has}
    requires = [x for x in matrix.requires if Requirement(x).name not in taken]
    resolver = Resolver(replace(matrix, requires=(*requires, *node_has), borrow=Borrow()), "")

    def resolve(cell: Cell) -> BundledCell:
        request = resolver.request(cell, any_interpreter(cell.python))
        request = replace(request, target=target.flags(cell.python))
        answer = resolver.resolve(cell, request)
        if isinstance(answer, Lock):
            return BundledCell(tuple(_by_version(x, answer) for x in request.roots), answer)
        if answer.verdict == "undecided":
            raise UndecidedError(f"{cell}: {answer.reason}")
        if answer.verdict == "no-wheel" and target.glibc:
            answer = structs.replace(answer, reason=f"{answer.reason} for glibc {target.glibc}")
        return BundledCell((), answer)

    def fetch(package: Locked) -> None:
        download(package, folder / "wheels", resolver.settings)
        say(f"{package.name} {package.version}")

    def is_borrowed(name: str) -> bool:
        return matrix.borrow.takes(name, matrix.axis_names)

    pool = ThreadPoolExecutor(4)
    try:
        resolved = dict(zip(map(str, cells), pool.map(resolve, cells), strict=True))
        locks = [x.answer for x in resolved.values() if isinstance(x.answer, Lock)]
        wanted = {x: None for lock in locks for x in lock.packages if not is_borrowed(x.name)}
        (folder / "wheels").mkdir(parents=True, exist_ok=True)
        list(pool.map(fetch, wanted))
    finally:
        pool.shutdown(cancel_futures=True)

    parcel = pack(_without_addresses(matrix))
    remove_tree(folder / "probes")
    write_files(parcel, folder / "probes")
    stored = {name: _stored(cell) for name, cell in resolved.items()}
    manifest = Manifest(FORMAT, target.platform, only.texts, msgspec.Raw(parcel.matrix), stored)
    write_whole(folder / MANIFEST, msgspec.json.format(msgspec.json.encode(manifest), indent=1))
    return manifest


def add_harness(target: Target, python: str, folder: Path) -> None:
    """Wheels from which pip installs this very smokegrid, with uv."""
    package, installed = Path(__file__).parent.parent, importlib_metadata.distribution("smokegrid")
    data = next(iter(bundled_matrices().values())).parent.parent
    trees = {"": package, "bundled/matrices/": data / "matrices", "bundled/smoke/": data / "smoke"}
    members: dict[str, Path | bytes] = {
        f"smokegrid/{prefix}{file.relative_to(root)}": file
        for prefix, root in trees.items()
        for file in root.rglob("*")
        if file.is_file() and "__pycache__" not in file.parts
    }
    info = f"smokegrid-{__version__}.dist-info"
    for name in ("METADATA", "WHEEL", "entry_points.txt"):
        members[f"{info}/{name}"] = (installed.read_text(name) or "").encode()
    wheel = folder.resolve() / f"smokegrid-{__version__}-py3-none-any.whl"
    write_wheel(wheel, info, members)
    roots, settings = (f"smokegrid @ {wheel.as_uri()}",), Settings.load()
    lock = Request(any_interpreter(python), roots, target=target.flags(python)).ask(settings)
    if isinstance(lock, Refusal):
        raise UndecidedError(f"cannot bundle smokegrid itself: {lock.reason}")
    for locked in lock.packages:
        download(locked, folder, settings)


def _by_version(root: str, lock: Lock) -> str:
    name = Requirement(root).name
    version = next((x.version for x in lock.packages if x.name == name), "0")
    return re.sub(r"\s*@\s*\S+", f"=={version}", root, count=1)


def _stored(cell: BundledCell) -> BundledCell:
    if isinstance(cell.answer, Refusal):
        return cell
    packages = tuple(structs.replace(x, direct="", wheels=()) for x in cell.answer.packages)
    return BundledCell(cell.roots, structs.replace(cell.answer, packages=packages))


def _without_addresses(matrix: Matrix) -> Matrix:
    """A bundle is handed around, so it holds no path, index or credential."""
    return replace(
        matrix,
        borrow=Borrow(matrix.borrow.patterns),
        sources=Sources(exclude_newer=matrix.sources.exclude_newer),
        requires=tuple(map(public_requirement, matrix.requires)),
        overrides=tuple(map(public_requirement, matrix.overrides)),
        local=tuple(Local(Path(local_name(x))) for x in matrix.local),
    )
