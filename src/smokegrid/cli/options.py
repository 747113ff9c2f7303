"""Arguments that several subcommands share."""

import argparse
import os
import shutil
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from smokegrid.engine.options import EngineOptions
from smokegrid.matrix.model import Matrix
from smokegrid.model.case import LEVELS, Sources
from smokegrid.model.errors import BadInputError
from smokegrid.model.text import one_line
from smokegrid.model.values import parse_cutoff, parse_location, parse_platform
from smokegrid.packages.emulator import EMULATED_PLATFORM, Emulation
from smokegrid.packages.locks.targets import parse_glibc
from smokegrid.system.host import this_platform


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


def add_run_options(parser: argparse.ArgumentParser, *, of_a_lock: bool = False) -> None:
    """A command that reads a lock has a --platform of its own, which chooses among the lock's."""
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

    group = parser.add_argument_group("other platforms")
    parser.set_defaults(of_a_lock=of_a_lock)
    if not of_a_lock:
        group.add_argument(
            "--platform",
            action="append",
            default=[],
            metavar="NAME",
            help="test for this platform, such as linux-aarch64: on a node of it with --ray, under "
            "QEMU with --emulate, and otherwise by replaying its versions here; run takes several",
        )
        group.add_argument("--glibc", metavar="2.X", help="that platform's glibc (default: 2.39)")
    group.add_argument(
        "--emulate", action="store_true", help=f"run {EMULATED_PLATFORM}'s own wheels under QEMU"
    )
    group.add_argument(
        "--emulator", metavar="PROGRAM", help="your own qemu-aarch64 (default: fetch one)"
    )
    group.add_argument(
        "--emulator-python",
        metavar="PYTHON",
        help="your own Arm Python, whose system libraries are in $QEMU_LD_PREFIX "
        "(default: fetch one)",
    )


def run_options_from(args: argparse.Namespace, *, several_platforms: bool = False) -> EngineOptions:
    """With ``several_platforms``, the command has to give each case its platform."""
    options = EngineOptions(args.jobs, not args.no_cache, args.plain, args.level, args.ray)
    options = replace(options, emulation=_emulation_from(args))
    if args.of_a_lock:
        return options
    platforms = platforms_from(args)
    if len(platforms) > 1 and not several_platforms:
        raise BadInputError("this command takes one --platform; run it once for each")
    if (args.emulate or args.glibc) and not platforms:
        raise _needs_a_platform("--emulate" if args.emulate else "--glibc")
    glibc = parse_glibc(args.glibc) if args.glibc else None
    return replace(options, platform=next(iter(platforms), None), glibc=glibc)


def check_emulation_applies(args: argparse.Namespace, platforms: Collection[str | None]) -> None:
    """Refuse --emulate where the default platforms, which are given, leave it nothing to run."""
    if args.emulate and not args.platform and EMULATED_PLATFORM not in platforms:
        raise _needs_a_platform("--emulate")


def _needs_a_platform(flag: str) -> BadInputError:
    return BadInputError(f"{flag} needs a platform: add --platform {EMULATED_PLATFORM}")


def platforms_from(args: argparse.Namespace) -> list[str]:
    return list(dict.fromkeys(map(parse_platform, args.platform)))


def _emulation_from(args: argparse.Namespace) -> Emulation | None:
    named = {"--emulator": args.emulator, "--emulator-python": args.emulator_python}
    programs = []
    for flag, text in named.items():
        if text and not args.emulate:
            raise BadInputError(f"{flag} needs --emulate")
        program = shutil.which(os.path.expanduser(text)) if text else ""
        if program is None:
            raise BadInputError(f"{flag} {text}: there is no such program")
        programs.append(program and os.path.realpath(program))
    if not args.emulate:
        return None
    if args.ray is not None:
        raise BadInputError("--emulate runs on this machine, so it takes no --ray")
    asked = {text.strip().lower() for text in args.platform}
    if asked - {this_platform()} and EMULATED_PLATFORM not in asked:
        raise BadInputError(f"only {EMULATED_PLATFORM} can be emulated; leave --emulate out")
    return Emulation(*programs)


def add_test(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--test",
        action="append",
        default=[],
        metavar="COMMAND",
        help="a further probe: a shell command, run in the cell from the project's folder",
    )


def add_timeout(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--timeout",
        type=positive,
        default=120,
        metavar="SECONDS",
        help="the time limit of each import and command (default: 120)",
    )


def commands_from(args: argparse.Namespace) -> dict[str, str]:
    """The commands of ``--test``, each under its text as a name."""
    if not all(command.strip() for command in args.test):
        raise BadInputError("--test: expected a shell command, such as 'pytest tests'")
    return {one_line(command): command for command in args.test}


def default_out(matrix: Matrix, partial: bool) -> Path:
    """A part of a matrix never replaces the report of the whole."""
    return Path("reports", matrix.name, "partial" if partial else "")
