"""smokegrid gate"""

import argparse
import os
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from smokegrid.analysis.gate import decide, stored_policy
from smokegrid.cli import gate_output
from smokegrid.cli.options import (
    add_list,
    add_run_options,
    check_out_folder,
    default_out,
    run_options_from,
)
from smokegrid.errors import BadInputError
from smokegrid.matrix.model import LEVELS, Cell, Policy
from smokegrid.matrix.selectors import Selector
from smokegrid.reports.github import append_step_summary
from smokegrid.results.coverage import is_whole
from smokegrid.results.model import Results
from smokegrid.results.store import FILE_NAME, load_results
from smokegrid.text import count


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
    for name in ("level", "out", "jobs", "no_cache", "plain"):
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
    if not all(name.strip() for name in args.require_probe):
        raise BadInputError("--require-probe needs a name")
    return replace(
        policy,
        supported=(Selector.parse(args.supported),) if args.supported else policy.supported,
        require_probes=tuple(dict.fromkeys([*policy.require_probes, *args.require_probe])),
        level=args.require_level or policy.level,
    )


def _run(args: argparse.Namespace, baseline: Results | None) -> Results:
    # Imported here, so that only reading results stays quick to start.
    from smokegrid.cli.progress import show_progress
    from smokegrid.matrix.load import load_matrix
    from smokegrid.reports.publish import publish
    from smokegrid.runner.gating import retry, run_guarded, what_matters, worth_retrying

    args.level = args.level or LEVELS[-1]
    matrix, options = load_matrix(args.run), run_options_from(args)
    matrix = replace(matrix, policy=_with_flags(matrix.policy, args))
    out = args.out or default_out(matrix, partial=True)
    _check_out(out, args, what_matters(matrix, baseline))
    with show_progress() as progress:
        results = run_guarded(matrix, baseline, options, progress)
    publish(results, out)
    if cells := worth_retrying(results, matrix.policy, baseline):
        print(f"Trying {count(len(cells), 'cell')} again, without the cache", file=sys.stderr)
        results = retry(matrix, results, cells, options)
        publish(results, out)
    print(f"Results are in {out}", file=sys.stderr)
    return results


def _check_out(out: Path, args: argparse.Namespace, matters: Callable[[Cell], bool]) -> None:
    """A gate's few cells must not replace a full report, or the baseline of the next gate."""
    check_out_folder(out)
    file = out / FILE_NAME
    if args.baseline and args.baseline.resolve() in (out.resolve(), file.resolve()):
        raise BadInputError(f"{out} holds the baseline; choose another --out")
    if not (args.out and file.exists()):
        return
    old = load_results(file)
    lost = [cell for cell in old.cells if not matters(Cell(cell.python, cell.pins))]
    if lost and is_whole(old) and not old.covers:
        raise BadInputError(f"--out {out} holds a full report; choose another folder")
