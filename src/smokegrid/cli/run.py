"""smokegrid run"""

import argparse
import sys
from pathlib import Path

from smokegrid.cli.matrix_options import add_matrix, changes_the_file, matrix_from
from smokegrid.cli.options import add_run_options, check_out_folder, default_out, run_options_from
from smokegrid.cli.progress import show_progress
from smokegrid.errors import BadInputError, Status
from smokegrid.matrix.cells import Shard, list_cells
from smokegrid.matrix.fields import at
from smokegrid.matrix.selectors import Selector
from smokegrid.reports.publish import publish
from smokegrid.reports.terminal import summary
from smokegrid.resolve.ranges import expand_ranges
from smokegrid.results.model import Results
from smokegrid.runner.cluster.run import Cluster, run_on_cluster
from smokegrid.runner.run import choose, run_matrix
from smokegrid.runner.standalone import build_environment
from smokegrid.text import count, printable, without_credentials


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_matrix(parser)
    parser.add_argument(
        "--out",
        type=Path,
        metavar="DIR",
        help="default: reports/NAME, or reports/NAME/partial for a part or a changed matrix",
    )
    parser.add_argument("--shard", metavar="I/N", help="run the I-th of N equal shares")
    instead = parser.add_argument_group("in place of probing").add_mutually_exclusive_group()
    instead.add_argument("--list", action="store_true", help="print the cells")
    instead.add_argument("--env", type=Path, metavar="DIR", help="build one cell's environment")
    add_run_options(parser)
    remote = parser.add_argument_group("on a Ray cluster")
    remote.add_argument("--ray", metavar="ADDRESS", help="auto, HOST:PORT or ray://HOST:PORT")
    remote.add_argument(
        "--platform",
        action="append",
        default=[],
        metavar="NAME",
        help="run each cell on nodes of this platform, such as linux-aarch64; may be repeated",
    )


def main(args: argparse.Namespace) -> int:
    matrix, options = matrix_from(args), run_options_from(args)
    only, shard = Selector.parse(args.only), Shard.parse(args.shard) if args.shard else None
    cluster = _cluster(args)
    if args.env:
        build_environment(matrix, only, args.env)
        print(f"The cell's interpreter is {args.env / 'bin' / 'python'}")
        return Status.DONE
    with at(args.matrix or "the matrix"):
        matrix = expand_ranges(matrix, options.use_cache)
        cells = choose(list_cells(matrix), only, shard)
    if args.list:
        print(*cells, sep="\n")
        print(count(len(cells), "cell"), file=sys.stderr)
        return Status.DONE

    partial = bool(args.only or shard or changes_the_file(args) or options.level != "run")
    out = args.out or default_out(matrix, partial)
    if shard and not args.out:
        out /= f"shard-{shard.number}-of-{shard.total}"
    check_out_folder(out)
    with show_progress() as progress:
        if cluster:
            results = run_on_cluster(
                matrix, options, cluster, only=only, shard=shard, progress=progress, say=_say
            )
        else:
            results = run_matrix(matrix, options, only=only, shard=shard, progress=progress)
    publish(results, out)
    print(summary(results))
    print(f"Wrote results.json, table.md and index.html to {out}")
    return _status(results)


def _cluster(args: argparse.Namespace) -> Cluster | None:
    if args.ray is None:
        if args.platform:
            raise BadInputError("--platform needs --ray: a local run has this machine's platform")
        return None
    if args.env:
        raise BadInputError("--env builds an environment on this machine, so it takes no --ray")
    return Cluster.parse(args.ray, args.platform)


def _say(text: str) -> None:
    print(f"smokegrid: {printable(without_credentials(text))}", file=sys.stderr, flush=True)


def _status(results: Results) -> Status:
    undecided = [cell for cell in results.cells if cell.verdict == "undecided"]
    if undecided:
        number, first = count(len(undecided), "cell"), undecided[0].reason
        print(f"smokegrid: {number} could not be decided: {first}", file=sys.stderr)
    return Status.UNDECIDED if undecided else Status.DONE
