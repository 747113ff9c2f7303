"""A matrix from a file, from flags, or from a file with flags laid over it."""

import argparse
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from smokegrid.cli.options import add_list, add_sources, sources_from
from smokegrid.matrix.bundle import is_bundle, open_bundle
from smokegrid.matrix.bundled import bundled_matrices
from smokegrid.matrix.load import load_matrix, parse_matrix
from smokegrid.matrix.model import Matrix
from smokegrid.model.case import Borrow, Sources
from smokegrid.model.errors import BadInputError
from smokegrid.model.selectors import Selector
from smokegrid.model.values import (
    parse_import,
    parse_install,
    parse_name_pattern,
    parse_program,
    parse_python,
)
from smokegrid.system.fields import at
from smokegrid.system.host import this_platform

UNNAMED = "adhoc"


def add_matrix(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "matrix",
        nargs="?",
        metavar="MATRIX",
        help=f"a matrix file, a bundle, or one of: {', '.join(bundled_matrices())}",
    )
    add_list(parser, "--only", "NAME==V", "just these cells; several for one axis widen it")
    group = parser.add_argument_group("a matrix with no file, or changes to the file's")
    for flag, metavar, text in (
        ("--axis", "NAME=V1,V2", "a package and its versions, or a range as in 'NAME>=1,<3'"),
        ("--require", "REQ", "in every cell: a requirement, or a local project or wheel"),
        ("--import", "SPEC", "a probe: module, or module:attribute"),
        ("--python", "X.Y", "default: the running interpreter's version"),
    ):
        group.add_argument(flag, action="append", default=[], metavar=metavar, help=text)
    group.add_argument("--timeout", type=float, metavar="SECONDS", help="for each probe")
    group.add_argument(
        "--borrow",
        action="append",
        default=[],
        metavar="NAME",
        help="take a package, or a pattern such as 'nvidia-*', from an existing interpreter",
    )
    group.add_argument("--borrow-from", metavar="PYTHON", help="default: the python3 on PATH")
    add_sources(parser)


def matrix_from(args: argparse.Namespace) -> Matrix:
    given = _as_table(args)
    if args.matrix and is_bundle(args.matrix):
        return _with_borrowing(_from_bundle(args, given), args)
    if args.matrix:
        matrix = load_matrix(args.matrix, given)
    elif not any(given.values()):
        raise BadInputError("give a MATRIX, or --axis and --import; `smokegrid init` writes one")
    elif not given["imports"]:
        raise BadInputError("there is no probe: give --import MODULE")
    else:
        matrix = parse_matrix({k: v for k, v in given.items() if v != []}, UNNAMED, Path.cwd())
    return _with_borrowing(replace(matrix, sources=sources_from(args, matrix.sources)), args)


def _from_bundle(args: argparse.Namespace, given: dict[str, Any]) -> Matrix:
    """Also narrows ``args.only`` to the cells that the bundle holds."""
    if any(given.values()) or sources_from(args) != Sources():
        raise BadInputError(f"{args.matrix} is a bundle, so its matrix and sources cannot change")
    elsewhere = getattr(args, "ray", None)
    platform = None if elsewhere else this_platform()
    matrix, only = open_bundle(Path(args.matrix), platform, Selector.parse(args.only))
    args.only = only.texts
    return matrix


def _with_borrowing(matrix: Matrix, args: argparse.Namespace) -> Matrix:
    with at("--borrow"):
        patterns = [parse_name_pattern(x) for text in args.borrow for x in text.split(",")]
    python = parse_program(args.borrow_from, Path.cwd()) if args.borrow_from else ""
    borrow = Borrow((*matrix.borrow.patterns, *patterns), python or matrix.borrow.python)
    if python and not borrow.patterns:
        raise BadInputError("--borrow-from needs --borrow, to say which packages")
    return replace(matrix, borrow=borrow)


def changes_the_file(args: argparse.Namespace) -> bool:
    return bool(
        args.matrix and (any(_as_table(args).values()) or args.exclude_newer or args.borrow)
    )


def _as_table(args: argparse.Namespace) -> dict[str, Any]:
    """The flags, as a matrix file would have them."""
    axes: dict[str, list[str]] = {}
    for text in args.axis:
        found = re.fullmatch(r"\s*([\w.-]+(?:\[[^\]]*\])?)\s*(?:=|(?=[<>~!]))(.+)", text)
        if not found:
            raise BadInputError(f"--axis {text}: expected NAME=V1,V2, or a range as in 'NAME>=1'")
        axes.setdefault(found[1], []).append(found[2].removeprefix("=").strip())
    pythons = [x for text in (*args.python, *axes.pop("python", [])) for x in text.split(",")]
    with at("--python"):
        table: dict[str, Any] = {"axes": axes, "python": list(map(parse_python, pythons))}
    with at("--import"):
        table["imports"] = list(map(parse_import, vars(args)["import"]))
    with at("--require"):
        installs = [parse_install(text, Path.cwd()) for text in args.require]
    table["requires"] = [
        x if isinstance(x, str) else f"{x.path}[{','.join(x.extras)}]" for x in installs
    ]
    return table | ({} if args.timeout is None else {"timeout": args.timeout})
