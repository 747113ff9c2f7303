"""A matrix from a file, from flags, or from a file with flags laid over it."""

import argparse
import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from smokegrid.cli.options import add_list, add_sources, commands_from, sources_from
from smokegrid.matrix.bundle import is_bundle, open_bundle
from smokegrid.matrix.bundled import bundled_matrices
from smokegrid.matrix.load import load_matrix, parse_matrix
from smokegrid.matrix.model import Matrix
from smokegrid.matrix.narrowing import with_replaced_axes
from smokegrid.model.case import Borrow, Sources
from smokegrid.model.errors import BadInputError
from smokegrid.model.selectors import Selector, source_label
from smokegrid.model.values import (
    parse_import,
    parse_install,
    parse_name_pattern,
    parse_program,
    parse_python,
)
from smokegrid.packages.emulator import EMULATED_PLATFORM
from smokegrid.system.fields import at
from smokegrid.system.host import this_platform

UNNAMED = "adhoc"
_AXIS_HELP = (
    "a package and what to try of it: versions, latest, pre, absent, a path or a git+ address; "
    "or a range, as in 'NAME>=1,<3'"
)


def add_matrix(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "matrix",
        nargs="?",
        metavar="MATRIX",
        help=f"a matrix file, a bundle, the NAME of matrices/NAME.toml, or one of: "
        f"{', '.join(bundled_matrices())}",
    )
    add_list(parser, "--only", "NAME==V", "just these cells; several for one axis widen it")
    group = parser.add_argument_group("a matrix with no file, or changes to the file's")
    for flag, metavar, text in (
        ("--axis", "NAME=V1,V2", _AXIS_HELP),
        ("--require", "REQ", "in every cell: a requirement, or a local project or wheel"),
        ("--import", "SPEC", "a probe: module, or module:attribute"),
        (
            "--test",
            "COMMAND",
            "a probe: a shell command, run in the cell from the project's folder",
        ),
        ("--group", "NAME", "in every cell: a dependency group of the project"),
        ("--python", "X.Y", "the Pythons to test (default: the one that runs smokegrid)"),
    ):
        group.add_argument(flag, action="append", default=[], metavar=metavar, help=text)
    group.add_argument(
        "--timeout", type=float, metavar="SECONDS", help="the time limit of each probe"
    )
    group.add_argument(
        "--borrow",
        action="append",
        default=[],
        metavar="NAME",
        help="take a package, or a pattern such as 'nvidia-*', from an existing interpreter",
    )
    group.add_argument(
        "--borrow-from",
        metavar="PYTHON",
        help="the interpreter to borrow from (default: the python3 on PATH)",
    )
    add_sources(parser)


def matrix_from(args: argparse.Namespace) -> Matrix:
    """Read the matrix that the arguments of ``add_matrix`` describe."""
    given = _as_table(args)
    if args.matrix and is_bundle(args.matrix):
        return _with_borrowing(_from_bundle(args, given), args)
    if args.matrix:
        matrix = load_matrix(args.matrix, given)
    elif not any(given.values()):
        raise BadInputError("give a MATRIX, or --axis and --import; `smokegrid init` writes one")
    elif not given["imports"] and not given["commands"]:
        raise BadInputError("there is no probe: give --import MODULE or --test COMMAND")
    else:
        table = {key: value for key, value in given.items() if value != []}
        matrix = parse_matrix(table, UNNAMED, Path.cwd())
    matrix = replace(matrix, sources=sources_from(args, matrix.sources))
    if changes_the_file(args):
        matrix = with_replaced_axes(matrix, args.matrix)
    return _with_borrowing(matrix, args)


def _from_bundle(args: argparse.Namespace, given: dict[str, Any]) -> Matrix:
    """Open a bundle, and narrow ``args.only`` to the cells that it holds."""
    if any(given.values()) or sources_from(args) != Sources():
        raise BadInputError(f"{args.matrix} is a bundle, so its matrix and sources cannot change")
    elsewhere = getattr(args, "ray", None)
    platform = None if elsewhere else this_platform()
    if getattr(args, "emulate", False):
        platform = EMULATED_PLATFORM
    matrix, only = open_bundle(Path(args.matrix), platform, Selector.parse(args.only))
    args.only = only.texts
    return matrix


def _with_borrowing(matrix: Matrix, args: argparse.Namespace) -> Matrix:
    with at("--borrow"):
        patterns = list(map(parse_name_pattern, split_commas(args.borrow)))
    python = parse_program(args.borrow_from, Path.cwd()) if args.borrow_from else ""
    borrow = Borrow((*matrix.borrow.patterns, *patterns), python or matrix.borrow.python)
    if python and not borrow.patterns:
        raise BadInputError("--borrow-from needs --borrow, to say which packages")
    return replace(matrix, borrow=borrow)


def changes_the_file(args: argparse.Namespace) -> bool:
    """Whether flags make the run differ from what its matrix file describes."""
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
        values = found[2].removeprefix("=").strip()
        if args.matrix:  # the file's own paths are relative to the file
            values = ",".join(map(_absolute, values.split(",")))
        axes.setdefault(found[1], []).append(values)
    pythons = split_commas([*args.python, *axes.pop("python", [])])
    with at("--python"):
        table: dict[str, Any] = {"axes": axes, "python": list(map(parse_python, pythons))}
    with at("--import"):
        table["imports"] = list(map(parse_import, vars(args)["import"]))
    with at("--require"):
        table["requires"] = list(map(_requirement, args.require))
    table["commands"] = commands_from(args)
    table["groups"] = split_commas(args.group)
    if args.timeout is not None:
        table["timeout"] = args.timeout
    return table


def split_commas(texts: list[str]) -> list[str]:
    """The values of a flag that may be repeated, and may list several with commas."""
    return ",".join(texts).split(",") if texts else []


def _absolute(value: str) -> str:
    """An axis's value, with a path in it made absolute."""
    if (source_label(value) or "").startswith("."):
        return os.path.abspath(os.path.expanduser(value.strip()))
    return value


def _requirement(text: str) -> str:
    """An entry of ``requires``, with a path in it made absolute."""
    install = parse_install(text, Path.cwd())
    if isinstance(install, str):
        return install
    return f"{install.path}[{','.join(install.extras)}]"
