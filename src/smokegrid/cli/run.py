"""smokegrid run"""

import argparse
import sys
from pathlib import Path

from smokegrid.cli.matrix_options import add_matrix, changes_the_file, matrix_from
from smokegrid.cli.options import (
    add_full,
    add_run_options,
    default_out,
    platforms_from,
    run_options_from,
)
from smokegrid.cli.progress import engine_with_progress
from smokegrid.matrix.cells import Shard
from smokegrid.matrix.ranges import expand_ranges
from smokegrid.model.errors import BadInputError, Status, exit_status
from smokegrid.model.selectors import Selector
from smokegrid.model.text import count
from smokegrid.reports.publish import publish
from smokegrid.reports.terminal import summary
from smokegrid.system.fields import at
from smokegrid.system.files import check_out_folder
from smokegrid.workflows.run import choose_cells, earlier_results, run_matrix, with_earlier_evidence
from smokegrid.workflows.single_cell import build_environment


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_matrix(parser)
    parser.add_argument(
        "--out",
        type=Path,
        metavar="DIR",
        help="where the report goes (default: reports/NAME, or reports/NAME/partial for a part "
        "or a changed matrix)",
    )
    add_full(parser)
    parser.add_argument("--shard", metavar="I/N", help="run the I-th of N equal shares")
    instead = parser.add_argument_group("in place of probing").add_mutually_exclusive_group()
    instead.add_argument("--list", action="store_true", help="print the cells")
    instead.add_argument("--env", type=Path, metavar="DIR", help="build one cell's environment")
    add_run_options(parser)


def main(args: argparse.Namespace) -> int:
    matrix, options = matrix_from(args), run_options_from(args, several_platforms=True)
    only = Selector.parse(args.only)
    shard = Shard.parse(args.shard) if args.shard else None
    platforms = platforms_from(args)
    if args.env:
        if args.ray is not None or len(platforms) > 1:
            raise BadInputError(
                "--env builds an environment on this machine, so it takes no --ray, "
                "and one --platform at most"
            )
        build_environment(matrix, only, args.env, options)
        print(f"The cell's interpreter is {args.env / 'bin' / 'python'}")
        return Status.DONE

    with at(args.matrix or "the matrix"):
        matrix = expand_ranges(matrix, options.use_cache)
        cells = choose_cells(matrix, only, shard)
    if args.list:
        print(*cells, sep="\n")
        print(count(len(cells), "cell"), file=sys.stderr)
        return Status.DONE

    partial = bool(args.only or shard or changes_the_file(args) or options.level != "run")
    partial |= bool(platforms) and args.ray is None
    out = args.out or default_out(matrix, partial)
    if shard and not args.out:
        out /= f"shard-{shard.number}-of-{shard.total}"
    check_out_folder(out)
    with engine_with_progress(options) as engine:
        results = run_matrix(engine, matrix, only, shard, platforms)
    published = with_earlier_evidence(results, earlier_results(out))
    publish(published, out, full=args.full)
    print(summary(published))
    print(f"Wrote results.json, table.md and index.html to {out}")

    undecided = [cell for cell in results.cells if cell.verdict == "undecided"]
    if undecided:
        number, first = count(len(undecided), "cell"), undecided[0].reason
        print(f"smokegrid: {number} could not be decided: {first}", file=sys.stderr)
    return exit_status(undecided=bool(undecided))
