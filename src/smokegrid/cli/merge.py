"""smokegrid merge"""

import argparse
import sys
from pathlib import Path

from smokegrid.cli.options import add_full
from smokegrid.model.errors import Status, UndecidedError
from smokegrid.model.results import Results
from smokegrid.model.text import count, listed, one_line
from smokegrid.reports.publish import publish
from smokegrid.reports.terminal import summary
from smokegrid.results.coverage import missing_shards
from smokegrid.results.merge import merge_results
from smokegrid.results.store import load_results
from smokegrid.system.files import check_out_folder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "results", nargs="+", type=Path, metavar="RESULTS", help="a results.json, or its folder"
    )
    parser.add_argument(
        "--out", required=True, type=Path, metavar="DIR", help="where the joined report goes"
    )
    add_full(parser)


def main(args: argparse.Namespace) -> int:
    check_out_folder(args.out)
    named = {str(path): load_results(path) for path in args.results}
    merged = merge_results(named)
    publish(merged, args.out, full=args.full)
    print(summary(merged))
    for name, part in named.items():
        if part.matrix.digest not in ("", merged.matrix.digest):
            warning = f"{name} borrows packages, and its matrix has other cells, probes or settings"
            print(f"smokegrid: warning: {one_line(warning)}", file=sys.stderr)
    _check_decided(merged)
    return Status.DONE


def _check_decided(merged: Results) -> None:
    if missing := missing_shards(merged):
        raise UndecidedError(
            f"missing shard {listed(missing)}; the gate cannot pass until it is run and merged too"
        )
    if undecided := sum(cell.verdict == "undecided" for cell in merged.cells):
        raise UndecidedError(
            f"{count(undecided, 'cell')} could not be decided; see table.md for why"
        )
