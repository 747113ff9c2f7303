"""``smokegrid report``: print a report, or keep one up to date inside a file."""

import argparse
import difflib
import shlex
import sys
from itertools import islice
from pathlib import Path

from smokegrid.cli.options import add_full
from smokegrid.model.errors import BadInputError, RefusedError, Status
from smokegrid.reports.publish import END, FORMATS, START, render, with_block
from smokegrid.results.store import load_results
from smokegrid.system.files import write_whole

_DIFF_LINES = 40


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", type=Path, metavar="RESULTS", help="results.json, or its folder")
    parser.add_argument(
        "--format", choices=FORMATS, default="md", help="the report to print (default: md)"
    )
    add_full(parser)
    parser.add_argument(
        "--into",
        type=Path,
        metavar="FILE",
        help=f"rewrite the Markdown between {START} and {END} in FILE",
    )
    parser.add_argument(
        "--check", action="store_true", help="with --into: change nothing; exit 1 if FILE is stale"
    )


def main(args: argparse.Namespace) -> Status:
    if args.check and not args.into:
        raise BadInputError("--check needs --into FILE, the file to check")
    if args.into and args.format != "md":
        raise BadInputError(
            f"--into writes Markdown; for --format {args.format}, redirect the output to a file"
        )
    results = load_results(args.results)
    report = render(results, args.format, full=args.full)
    if args.into:
        _update(args, report, results.matrix.name)
    else:  # UTF-8 whatever the locale: the page and the XML say that they are
        sys.stdout.flush()
        sys.stdout.buffer.write(report.encode())
    return Status.DONE


def _update(args: argparse.Namespace, report: str, name: str) -> None:
    """Rewrite the marked block, or with --check only compare it."""
    try:
        old = args.into.read_bytes()
    except OSError as error:
        raise BadInputError(f"{args.into}: cannot read it: {error.strerror}") from error
    new = with_block(old, report, args.into, name)
    if new == old:
        print(f"{args.into} is up to date", file=sys.stderr)
    elif args.check:
        command = shlex.join(["smokegrid", "report", str(args.results), "--into", str(args.into)])
        if args.full:
            command += " --full"
        raise RefusedError(f"{args.into} is stale; update it with: {command}\n{_diff(old, new)}")
    else:
        write_whole(args.into, new)
        print(f"updated {args.into}", file=sys.stderr)


def _diff(old: bytes, new: bytes) -> str:
    before, after = (data.decode(errors="replace").splitlines() for data in (old, new))
    lines = difflib.unified_diff(before, after, "in the file", "from the results", n=0, lineterm="")
    return "\n".join(islice(lines, _DIFF_LINES))
