"""Arguments that several subcommands share."""

import argparse
from dataclasses import replace
from pathlib import Path

from smokegrid.engine.options import EngineOptions
from smokegrid.matrix.model import Matrix
from smokegrid.model.case import LEVELS, Sources
from smokegrid.model.errors import BadInputError
from smokegrid.model.text import one_line
from smokegrid.model.values import parse_cutoff, parse_location


def add_list(
    parser: argparse.ArgumentParser, flag: str, metavar: str, text: str, dest: str | None = None
) -> None:
    """A flag that takes several values, and may be repeated."""
    parser.add_argument(
        flag, nargs="+", action="extend", default=[], metavar=metavar, help=text, dest=dest
    )


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def add_full(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--full",
        action="store_true",
        help="add every pass, conflict, probe and host to the Markdown report",
    )


def add_sources(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("where packages come from")
    group.add_argument("--index-url", metavar="URL", help="the index, in place of your default")
    group.add_argument(
        "--find-links",
        action="append",
        default=[],
        metavar="DIR",
        help="a folder or page of wheels",
    )
    group.add_argument("--no-index", action="store_true", help="use --find-links alone")
    group.add_argument("--exclude-newer", metavar="TIME", help="ignore files uploaded after this")


def sources_from(args: argparse.Namespace, base: Sources | None = None) -> Sources:
    """``base`` with the flags of ``add_sources`` laid over it."""
    base, here = base or Sources(), Path.cwd()
    if args.index_url:
        base = replace(base, index_url=parse_location(args.index_url, here), no_index=False)
    for link in args.find_links:
        base = replace(base, find_links=(*base.find_links, parse_location(link, here)))
    if args.no_index:
        base = replace(base, no_index=True)
    if args.exclude_newer:
        base = replace(base, exclude_newer=parse_cutoff(args.exclude_newer))
    return base


def add_run_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("how cells are run")
    group.add_argument(
        "--jobs", "-j", type=positive, metavar="N", help="cells at once (default: by cores, memory)"
    )
    group.add_argument("--no-cache", action="store_true", help="reuse no earlier result")
    group.add_argument(
        "--plain",
        action="store_true",
        help="take no short cut: a new environment per cell, and no stored bytecode",
    )
    group.add_argument("--level", choices=LEVELS, default="run", help="skip probes above this")
    group.add_argument(
        "--ray", metavar="ADDRESS", help="run on a Ray cluster: auto, HOST:PORT or ray://HOST:PORT"
    )


def run_options_from(args: argparse.Namespace) -> EngineOptions:
    return EngineOptions(args.jobs, not args.no_cache, args.plain, args.level, args.ray)


def add_test(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--test",
        action="append",
        default=[],
        metavar="COMMAND",
        help="a further probe: a shell command, run in the cell from the project's folder",
    )


def commands_from(args: argparse.Namespace) -> dict[str, str]:
    """The commands of ``--test``, each under its text as a name."""
    if not all(command.strip() for command in args.test):
        raise BadInputError("--test: expected a shell command, such as 'pytest tests'")
    return {one_line(command): command for command in args.test}


def default_out(matrix: Matrix, partial: bool) -> Path:
    """A part of a matrix never replaces the report of the whole."""
    return Path("reports", matrix.name, "partial" if partial else "")
