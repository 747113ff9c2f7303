"""smokegrid bundle"""

import argparse
import re
import shlex
import sys
from pathlib import Path

from smokegrid.cli.matrix_options import add_matrix, matrix_from, split_commas
from smokegrid.matrix.bundle import is_bundle, read_manifest
from smokegrid.model.case import LockedPackage, Probes, Resolution, Target
from smokegrid.model.errors import BadInputError, Status
from smokegrid.model.selectors import Selector
from smokegrid.model.text import count
from smokegrid.model.values import PLATFORMS, parse_platform, parse_requirement
from smokegrid.system.files import check_out_folder
from smokegrid.system.host import inspect_machine
from smokegrid.workflows.bundle import add_harness, make_bundle

_GLIBCS = (17, 28, *range(31, 41))  # the manylinux levels that uv can resolve for


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_matrix(parser)
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="the bundle's folder (default: NAME-bundle)"
    )
    parser.add_argument(
        "--platform",
        metavar="NAME",
        help=f"the node's platform: {', '.join(PLATFORMS)} (default: this machine's)",
    )
    parser.add_argument(
        "--glibc", metavar="2.X", help="the node's glibc version (default: this machine's)"
    )
    parser.add_argument(
        "--with-smokegrid", action="store_true", help="add wheels of smokegrid and uv themselves"
    )


def main(args: argparse.Namespace) -> int:
    if args.matrix and is_bundle(args.matrix):
        raise BadInputError(f"{args.matrix} is already a bundle")
    borrowed, node_has = split_commas(args.borrow), []
    args.borrow = []
    for text in borrowed:
        name, is_pinned, _ = text.partition("==")
        args.borrow.append(name)
        if is_pinned:
            node_has.append(str(parse_requirement(text)))
    matrix = matrix_from(args)
    target = _target(args, _harness_python(matrix.pythons))
    out = args.out or Path(f"{matrix.name}-bundle")
    check_out_folder(out)
    _check_replaceable(out, matrix.probes)

    def say(package: LockedPackage) -> None:
        print(f"Bundled {package.name} {package.version}", file=sys.stderr)

    manifest = make_bundle(matrix, Selector.parse(args.only), target, node_has, out, say)
    if args.with_smokegrid:
        add_harness(target, out / "smokegrid")
    size = 0
    for file in filter(Path.is_file, out.rglob("*")):
        size += file.stat().st_size
    installing = sum(isinstance(cell.answer, Resolution) for cell in manifest.cells.values())
    print(
        f"Wrote {out} for {target.platform}: {count(len(manifest.cells), 'cell')}, "
        f"of which {installing} install; {size / 10**6:,.1f} MB. On the node:"
    )
    name = shlex.quote(out.resolve().name)
    if args.with_smokegrid:
        print(f"  pip install --no-index --find-links {name}/smokegrid smokegrid")
    print(f"  smokegrid run {name}")
    return Status.DONE


def _check_replaceable(out: Path, probes: Probes) -> None:
    """Refuse a folder in which bundling would replace files that are not a bundle's."""
    if is_bundle(str(out)):
        read_manifest(out)
    elif {path.name for path in out.glob("*")} - {"wheels", "smokegrid"}:
        raise BadInputError(f"--out {out}: the folder holds other files; name a new one")
    replaced = (out / "probes").resolve()
    for path in (*probes.files, *probes.inputs):
        if path.resolve().is_relative_to(replaced):
            raise BadInputError(
                f"--out {out}: that would replace the matrix's probes; name a new one"
            )


def _harness_python(pythons: tuple[str, ...]) -> str:
    """The Python on which smokegrid itself will run. Each cell has its own."""
    for python in pythons:
        if int(python.split(".")[1]) >= 11:
            return python
    return "3.11"


def _target(args: argparse.Namespace, python: str) -> Target:
    host = inspect_machine().host
    platform = parse_platform(args.platform or host.platform)
    if not platform.startswith("linux"):
        return Target(python, platform)
    own = "2.28"
    if host.libc.startswith("glibc"):
        own = host.libc.removeprefix("glibc ")
    found = re.fullmatch(r"2\.(\d+)", args.glibc or own)
    if not found or int(found[1]) < _GLIBCS[0]:
        raise BadInputError(f"--glibc {args.glibc}: expected a version from 2.17, such as 2.35")
    minor = max(level for level in _GLIBCS if level <= int(found[1]))
    return Target(python, platform, f"2.{minor}")
