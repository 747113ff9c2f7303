"""smokegrid gate"""

import argparse
import os
import sys
from dataclasses import replace
from pathlib import Path

from smokegrid.cli import gate_output
from smokegrid.cli.options import add_list, add_run_options, default_out, run_options_from
from smokegrid.cli.progress import engine_with_progress
from smokegrid.matrix.load import load_matrix
from smokegrid.matrix.model import Combination, Policy
from smokegrid.matrix.ranges import expand_ranges
from smokegrid.model.case import LEVELS
from smokegrid.model.errors import BadInputError
from smokegrid.model.results import Results
from smokegrid.model.selectors import Selector
from smokegrid.model.text import count
from smokegrid.reports.github import append_step_summary
from smokegrid.reports.publish import publish
from smokegrid.results.compare import combination
from smokegrid.results.coverage import is_whole
from smokegrid.results.gate import decide, guards_every_cell, stored_policy
from smokegrid.results.store import FILE_NAME, load_results
from smokegrid.system.files import check_out_folder
from smokegrid.workflows.gate import (
    cells_that_matter,
    retry,
    run_for_gate,
    with_demands,
    worth_retrying,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "results", nargs="?", type=Path, metavar="RESULTS", help="a results.json, or its folder"
    )
    add_list(
        parser,
        "--supported",
        "REQ",
        "cells that meet all of these must pass; replaces the matrix's supported set",
    )
    parser.add_argument(
        "--baseline", type=Path, metavar="RESULTS", help="cells that passed there must still pass"
    )
    add_list(parser, "--require-probe", "NAME", "an advisory probe, or part of its name, to demand")
    parser.add_argument("--require-level", choices=LEVELS, help="the level that cells must reach")
    parser.add_argument(
        "--run", metavar="MATRIX", help="in place of RESULTS: first run the cells that matter"
    )
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="with --run (default: reports/NAME/partial)"
    )
    add_run_options(parser)
    parser.set_defaults(level=None)


def main(args: argparse.Namespace) -> int:
    if (args.results is None) == (args.run is None):
        raise BadInputError("give either RESULTS to read, or --run MATRIX")
    for name in ("level", "out", "jobs", "no_cache", "plain", "ray"):
        if vars(args)[name] and not args.run:
            hint = "; to demand a level, use --require-level" if name == "level" else ""
            flag = "--" + name.replace("_", "-")
            raise BadInputError(f"{flag} needs --run: by itself, gate only reads results{hint}")
    baseline = load_results(args.baseline) if args.baseline else None
    results = load_results(args.results) if args.results else _run(args, baseline)
    policy = stored_policy(results.matrix)
    decision = decide(results, _with_flags(policy, args) if args.results else policy, baseline)
    print(gate_output.text(decision))
    if os.environ.get("GITHUB_ACTIONS") == "true":
        print("\n".join(gate_output.annotations(decision)))
    append_step_summary(gate_output.markdown(decision))
    return decision.status


def _with_flags(policy: Policy, args: argparse.Namespace) -> Policy:
    supported = Selector.parse(args.supported)
    return with_demands(policy, supported, args.require_probe, args.require_level)


def _run(args: argparse.Namespace, baseline: Results | None) -> Results:
    args.level = args.level or LEVELS[-1]
    options = replace(run_options_from(args), use_cache=False)  # a release rests on no old result
    matrix = load_matrix(args.run)
    matrix = expand_ranges(
        replace(matrix, policy=_with_flags(matrix.policy, args)), use_cache=False
    )
    cells = cells_that_matter(matrix, baseline)
    out = args.out or default_out(matrix, partial=True)
    _check_out(out, args, cells, guards_every_cell(matrix.policy, baseline))
    with engine_with_progress(options) as engine:
        results = run_for_gate(engine, matrix, cells)
        publish(results, out)
        if again := worth_retrying(results, matrix.policy, baseline):
            print(f"Trying {count(len(again), 'cell')} again", file=sys.stderr)
            results = retry(engine, matrix, results, again)
            publish(results, out)
    print(f"Results are in {out}", file=sys.stderr)
    return results


def _check_out(
    out: Path, args: argparse.Namespace, cells: list[Combination], guards_all: bool
) -> None:
    """A gate's few cells must not replace a full report, or the baseline of the next gate."""
    check_out_folder(out)
    file = out / FILE_NAME
    if args.baseline and args.baseline.resolve() in (out.resolve(), file.resolve()):
        raise BadInputError(f"{out} holds the baseline; choose another --out")
    if not (args.out and file.exists()):
        return
    old = load_results(file)
    coming = {combination(cell.pins, cell.python) for cell in cells}
    lost = {combination(cell.pins, cell.python) for cell in old.cells} - coming
    if lost and is_whole(old) and not old.covers and not guards_all:
        raise BadInputError(f"--out {out} holds a full report; choose another folder")
