"""smokegrid bundle"""

import argparse
import re
import shlex
import sys
from pathlib import Path

from smokegrid.cli.matrix_options import add_matrix, matrix_from
from smokegrid.cli.options import check_out_folder
from smokegrid.errors import BadInputError, Status, suggest
from smokegrid.matrix.model import Probes
from smokegrid.matrix.selectors import Selector
from smokegrid.matrix.values import parse_requirement
from smokegrid.probing.host import this_host
from smokegrid.resolve.bundle import is_bundle, read_manifest
from smokegrid.resolve.lock import Lock
from smokegrid.runner.bundling import Target, add_harness, make_bundle
from smokegrid.text import count

PLATFORMS = ("linux-x86_64", "linux-aarch64", "macos-arm64", "macos-x86_64")
_GLIBCS = (17, 28, *range(31, 41))  # the manylinux levels that uv can resolve for


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_matrix(parser)
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: NAME-bundle")
    parser.add_argument("--platform", help=f"{', '.join(PLATFORMS)} (default: this machine's)")
    parser.add_argument("--glibc", metavar="2.X", help="the node's (default: this machine's)")
    parser.add_argument(
        "--with-smokegrid", action="store_true", help="add wheels of smokegrid and uv themselves"
    )


def main(args: argparse.Namespace) -> int:
    if args.matrix and is_bundle(args.matrix):
        raise BadInputError(f"{args.matrix} is already a bundle")
    args.borrow = [part for text in args.borrow for part in text.split(",")]
    node_has = [str(parse_requirement(text)) for text in args.borrow if "==" in text]
    args.borrow = [text.partition("==")[0] for text in args.borrow]
    matrix, target = matrix_from(args), _target(args)
    out = args.out or Path(f"{matrix.name}-bundle")
    check_out_folder(out)
    _check_replaceable(out, matrix.probes)

    def say(text: str) -> None:
        print(f"Bundled {text}", file=sys.stderr)

    manifest = make_bundle(matrix, Selector.parse(args.only), target, node_has, out, say)
    if args.with_smokegrid:
        python = next((x for x in matrix.pythons if int(x.split(".")[1]) >= 11), "3.11")
        add_harness(target, python, out / "smokegrid")
    size = sum(file.stat().st_size for file in out.rglob("*") if file.is_file())
    installing = sum(isinstance(cell.answer, Lock) for cell in manifest.cells.values())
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
    """Bundling replaces the manifest and all of probes/, so those have to be a bundle's."""
    if is_bundle(str(out)):
        read_manifest(out)
    elif {x.name for x in out.glob("*")} - {"wheels", "smokegrid"}:
        raise BadInputError(f"--out {out}: the folder holds other files; name a new one")
    replaced = (out / "probes").resolve()
    if any(x.resolve().is_relative_to(replaced) for x in (*probes.files, *probes.inputs)):
        raise BadInputError(f"--out {out}: that would replace the matrix's probes; name a new one")


def _target(args: argparse.Namespace) -> Target:
    host = this_host()
    platform = args.platform or host.platform
    if platform not in PLATFORMS:
        raise BadInputError(f"--platform {platform} is not known; {suggest(platform, PLATFORMS)}")
    if not platform.startswith("linux"):
        return Target(platform, "")
    own = host.libc.removeprefix("glibc ") if host.libc.startswith("glibc") else "2.28"
    found = re.fullmatch(r"2\.(\d+)", args.glibc or own)
    if not found or int(found[1]) < _GLIBCS[0]:
        raise BadInputError(f"--glibc {args.glibc}: expected a version from 2.17, such as 2.35")
    return Target(platform, f"2.{max(x for x in _GLIBCS if x <= int(found[1]))}")
