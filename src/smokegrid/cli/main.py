"""The entry point: picks a subcommand, and turns errors into messages and exit statuses.

Each subcommand is the module of its name, with ``add_arguments(parser)`` and ``main(args)``.
Only the chosen one is imported, which keeps start-up short.
"""

import argparse
import gc
import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module

from smokegrid.model.errors import SmokegridError, Status
from smokegrid.model.text import printable, without_credentials
from smokegrid.model.version import __version__
from smokegrid.reports.github import guarded_output

COMMANDS = {
    "check": "find what is broken in a project or an environment, and a fix that passes",
    "run": "install and probe each cell of a matrix, and write the table",
    "explain": "show one cell's full evidence, and how to rebuild it",
    "gate": "say whether results allow a release",
    "report": "print or publish the table",
    "advise": "print constraints that admit only what passed",
    "bisect": "find the first bad release, or the first bad date",
    "bounds": "find the ranges of its dependencies with which a library works, and write them",
    "audit": "check a project's lock, per extra and platform",
    "drift": "check your code's uses of a package against its releases",
    "merge": "join shards, or runs from different hosts",
    "bundle": "collect a matrix's wheels for a machine with no network",
    "init": "write a starter matrix, probe and noxfile",
    "cache": "inspect or clean the cache",
}


def build_parser(command: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="smokegrid",
        description="Find out which versions of your packages work together.",
        epilog="exit status: 0 done, 1 a check says no, 2 bad input, 3 could not be decided",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"smokegrid {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        sub = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if name == command:
            module = import_module(f"smokegrid.cli.{name}")
            module.add_arguments(sub)
            sub.add_argument(
                "--verbose", "-v", action="store_true", help="show each uv and probe command"
            )
            sub.set_defaults(handler=module.main)
    return parser


@guarded_output()
def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    gc.set_threshold(200_000)  # syntax trees are millions of objects, and none is garbage
    try:
        args = build_parser(arguments[0] if arguments else None).parse_args(arguments)
        with _logging_to_stderr(args.verbose), _interruptible():
            status = int(args.handler(args))
        sys.stdout.flush()
    except SmokegridError as error:
        return _complain(str(error), error.status)
    except KeyboardInterrupt as interrupt:
        number = interrupt.args[0] if interrupt.args else signal.SIGINT
        return _complain("interrupted; the next run reuses any cell that finished", 128 + number)
    except BrokenPipeError:  # the reader, such as head, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except OSError as error:
        return _complain(str(error), Status.UNDECIDED)
    return status


@contextmanager
def _logging_to_stderr(verbose: bool) -> Iterator[None]:
    log, handler = logging.getLogger("smokegrid"), logging.StreamHandler(sys.stderr)
    handler.setFormatter(logging.Formatter("smokegrid: %(message)s"))
    log.addHandler(handler)
    log.setLevel(logging.DEBUG if verbose else logging.INFO)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(logging.NOTSET)


@contextmanager
def _interruptible() -> Iterator[None]:
    """Have SIGTERM and a closed terminal end a command as Ctrl-C does."""

    def interrupt(number: int, _: object) -> None:
        raise KeyboardInterrupt(number)

    taken = []
    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) == signal.SIG_DFL:
                signal.signal(number, interrupt)
                taken.append(number)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)


def _complain(message: str, status: int) -> int:
    print(f"smokegrid: {printable(without_credentials(message))}", file=sys.stderr)
    return int(status)
