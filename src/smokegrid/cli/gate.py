"""smokegrid gate"""

import argparse
import os
import sys
from dataclasses import replace
from pathlib import Path

from smokegrid.cli.options import add_full, add_list, add_run_options, default_out, run_options_from
from smokegrid.cli.progress import engine_with_progress
from smokegrid.matrix.load import load_matrix
from smokegrid.matrix.model import Policy
from smokegrid.matrix.ranges import expand_ranges
from smokegrid.model.case import LEVELS
from smokegrid.model.errors import BadInputError, SmokegridError
from smokegrid.model.selectors import Selector
from smokegrid.model.text import count
from smokegrid.reports.gate import annotations, as_json, as_markdown, as_text, error_as_json
from smokegrid.reports.github import append_step_summary
from smokegrid.reports.publish import publish
from smokegrid.results.gate import Decision, Gate, stored_policy
from smokegrid.results.store import is_same_file, load_results
from smokegrid.system.files import check_out_folder
from smokegrid.workflows.gate import (
    cells_to_run,
    check_baseline,
    check_no_report_is_lost,
    retry,
    run_for_gate,
    with_demands,
    worth_retrying,
)
from smokegrid.workflows.run import earlier_results, with_earlier_evidence

_ONLY_WITH_RUN = (
    "level",
    "out",
    "jobs",
    "no_cache",
    "plain",
    "ray",
    "platform",
    "glibc",
    "emulate",
    "emulator",
    "emulator_python",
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
        "--skip-conflicts",
        action="store_true",
        help="pass over a supported cell that the packages' metadata rules out",
    )
    parser.add_argument(
        "--baseline", type=Path, metavar="RESULTS", help="cells that passed there must still pass"
    )
    parser.add_argument(
        "--only-new",
        action="store_true",
        help="with --baseline: fail only for a broken cell or a finding that the baseline lacks",
    )
    add_list(
        parser, "--require-probe", "NAME", "a probe that must pass, by its name or a part of it"
    )
    parser.add_argument("--require-level", choices=LEVELS, help="the level that cells must reach")
    add_list(
        parser,
        "--require-target",
        "TARGET:LEVEL",
        "a GPU that cells must have compiled for or run on, as in sm100:compile or sm90:run",
    )
    parser.add_argument(
        "--json", action="store_true", help="print the status, problems and warnings as JSON"
    )
    parser.add_argument(
        "--run",
        metavar="MATRIX",
        help="in place of RESULTS: first run the cells that matter, reusing no earlier result",
    )
    parser.add_argument(
        "--out",
        type=Path,
        metavar="DIR",
        help="with --run: where the report goes (default: reports/NAME/partial)",
    )
    add_full(parser)
    add_run_options(parser)
    parser.set_defaults(level=None)


def main(args: argparse.Namespace) -> int:
    try:
        decision = _decide(args)
    except SmokegridError as error:
        if args.json:
            print(error_as_json(error))
        raise
    print(as_json(decision) if args.json else as_text(decision))
    if os.environ.get("GITHUB_ACTIONS") == "true":
        print(*annotations(decision), sep="\n", file=sys.stderr if args.json else sys.stdout)
    append_step_summary(as_markdown(decision))
    return decision.status


def _decide(args: argparse.Namespace) -> Decision:
    if (args.results is None) == (args.run is None):
        raise BadInputError("give either RESULTS to read, or --run MATRIX")
    if args.run is not None:
        return _run_and_decide(args)
    for name in _ONLY_WITH_RUN:
        if vars(args)[name]:
            flag = "--" + name.replace("_", "-")
            hint = "; to demand a level, use --require-level" if name == "level" else ""
            raise BadInputError(f"{flag} needs --run: by itself, gate only reads results{hint}")
    results = load_results(args.results)
    if args.baseline:
        check_baseline(args.results, args.baseline)
    return _gate_from(args, stored_policy(results.matrix)).decide(results)


def _gate_from(args: argparse.Namespace, policy: Policy) -> Gate:
    supported = Selector.parse(args.supported)
    policy = with_demands(
        policy, supported, args.require_probe, args.require_level, args.require_target
    )
    baseline = load_results(args.baseline) if args.baseline else None
    return Gate(policy, baseline, args.only_new, args.skip_conflicts)


def _run_and_decide(args: argparse.Namespace) -> Decision:
    """Decide from this run alone: not from the cache, nor from evidence that the report keeps."""
    args.level = args.level or LEVELS[-1]
    options = replace(run_options_from(args), use_cache=False)
    matrix = load_matrix(args.run)
    gate = _gate_from(args, matrix.policy)
    matrix = expand_ranges(replace(matrix, policy=gate.policy), use_cache=False)
    cells = cells_to_run(matrix, gate)

    out = args.out or default_out(matrix, partial=True)
    check_out_folder(out)
    if args.baseline and is_same_file(out, args.baseline):
        raise BadInputError(f"{out} holds the baseline; choose another --out")
    if args.out and not gate.checks_every_cell:
        check_no_report_is_lost(out, cells)
    earlier = earlier_results(out)

    with engine_with_progress(options) as engine:
        results = run_for_gate(engine, matrix, cells)
        try:
            if again := worth_retrying(results, gate):
                print(f"Trying {count(len(again), 'cell')} again", file=sys.stderr)
                results = retry(engine, matrix, gate, results, again)
        finally:  # an interrupted retry loses nothing of the first try
            publish(with_earlier_evidence(results, earlier), out, full=args.full)
    print(f"Results are in {out}", file=sys.stderr)
    return gate.decide(results)
