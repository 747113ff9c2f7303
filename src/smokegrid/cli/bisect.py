"""smokegrid bisect"""

import argparse
import json
import re
import sys
from collections.abc import Iterator
from dataclasses import replace

from packaging.version import Version

from smokegrid.cli.options import (
    add_list,
    add_run_options,
    add_test,
    commands_from,
    run_options_from,
)
from smokegrid.engine.engine import Engine
from smokegrid.matrix.load import load_matrix
from smokegrid.model.errors import BadInputError, Status
from smokegrid.model.results import CellResult
from smokegrid.model.selectors import Selector
from smokegrid.model.text import count, one_line
from smokegrid.model.values import parse_cutoff, parse_package, parse_version, requirement_name
from smokegrid.results.selection import label, moved, outcome_of
from smokegrid.system.files import scratch_folder
from smokegrid.workflows.bisect import Bisection, bisect_dates, bisect_versions

_DATE = re.compile(r"\s*\d{4}-\d\d?-\d")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("matrix", metavar="MATRIX", help="a matrix file, or a matrix's name")
    parser.add_argument(
        "--package",
        metavar="NAME",
        help="whose releases to bisect; with dates, an axis to leave unpinned",
    )
    parser.add_argument(
        "--good", required=True, metavar="V", help="a version, or a date (2026-11-01), that passes"
    )
    parser.add_argument(
        "--bad", required=True, metavar="V", help="one that fails; it may be the older of the two"
    )
    add_list(parser, "--only", "NAME==V", "where to hold the other axes (default: the newest fit)")
    add_test(parser)
    add_list(parser, "--group", "NAME", "add these dependency groups of the project to every cell")
    parser.add_argument("--json", action="store_true", help="print the answer as JSON")
    add_run_options(parser)


def main(args: argparse.Namespace) -> int:
    by_date = bool(_DATE.match(args.good))
    if by_date != bool(_DATE.match(args.bad)):
        raise BadInputError("--good and --bad must be two versions or two dates")
    matrix = load_matrix(args.matrix, {"commands": commands_from(args), "groups": args.group})
    options = run_options_from(args)
    package = None
    if args.package:
        package, extras = parse_package(args.package)
        if extras:
            matrix = replace(matrix, extras={**matrix.extras, package: extras})
    only = Selector.parse(args.only)

    def show(point: str, result: CellResult) -> None:
        what = f"as of {point}, {label(result)}" if by_date else label(result)
        print(one_line(f"{what}: {outcome_of(result)}", 240), file=sys.stderr, flush=True)

    if not (by_date or package):
        raise BadInputError("name the package whose versions these are with --package")
    with scratch_folder() as scratch, Engine(options) as engine:
        if package and not by_date:
            versions = (_version(args.good), _version(args.bad))
            found = bisect_versions(engine, matrix, package, versions, only, show)
        else:
            moments = (parse_cutoff(args.good), parse_cutoff(args.bad))
            is_day = ":" not in args.bad
            found = bisect_dates(engine, matrix, package, moments, only, show, scratch, is_day)
    if args.json:
        print(json.dumps(_as_data(found, package, by_date), indent=1))
    else:
        for line in _as_text(found, None if by_date else package):
            print(one_line(line, 2000))
    return Status.DONE


def _version(text: str) -> Version:
    if (version := parse_version(text)) is None:
        raise BadInputError("--good and --bad must be releases, not 'absent'")
    return Version(version)


def _as_data(found: Bisection, package: str | None, by_date: bool) -> dict[str, object]:
    good, bad = found.good_cell.installed, found.bad_cell.installed
    changes = {}
    for name in sorted({*good, *bad}):
        if good.get(name) != bad.get(name):
            changes[name] = {"good": good.get(name), "bad": bad.get(name)}
    return {
        "by": "date" if by_date else "version",
        "package": package,
        "last_good": found.boundary.last_good,
        "first_bad": found.boundary.first_bad,
        "exact": not found.boundary.skipped,
        "skipped": found.boundary.skipped,
        "verdict": found.bad_cell.verdict,
        "reason": found.bad_cell.reason,
        "held": found.held.facts,
        "moved": changes,
        "releases": found.releases,
        "yanked": found.yanked,
        "constraints": found.constraints,
        "constraints_pass": not found.constrained or found.constrained.verdict == "pass",
        "cells_run": found.cells_run,
    }


def _as_text(found: Bisection, package: str | None) -> Iterator[str]:
    prefix = f"{package} " if package else "as of "
    yield f"Last good: {prefix}{found.boundary.last_good}"
    yield f"First bad: {prefix}{found.boundary.first_bad}: {outcome_of(found.bad_cell)}"
    if found.boundary.skipped:
        yield "The boundary is blurred: it may lie at any of these, which could not be tried."
        for point, why in found.boundary.skipped.items():
            yield f"- {point}: {why}"
    if found.releases:
        yield f"Released between the two: {', '.join(found.releases)}"
    if found.yanked:
        yield f"Yanked since, and taken as installable then: {', '.join(found.yanked)}"
    if found.mended_that_day:
        yield "By the end of the day of --bad, a later release made it pass again."
    changes = moved(found.good_cell.installed, found.bad_cell.installed)
    if len(changes) > 1 or not package:
        yield f"From good to bad: {', '.join(changes)}"
    near, far = found.bad_cell, found.far_cell
    if (near.cause or near.reason) != (far.cause or far.reason):
        yield f"--bad fails in another way, so there may be a second boundary: {outcome_of(far)}"
    yield f"Held: {found.held}. Ran {count(found.cells_run, 'cell')}, then both sides again."
    if found.constraints:
        yield from _constraint_lines(found)


def _constraint_lines(found: Bisection) -> Iterator[str]:
    cell = found.constrained or found.good_cell
    constraints = " ".join(found.constraints)
    if cell.verdict != "pass":
        yield f"The constraint below is not enough at --bad, where it gives {outcome_of(cell)}"
        yield f"Constraint for this break only: {constraints}"
        return
    names = map(requirement_name, found.constraints)
    pins = " ".join(f"{name}=={cell.installed.get(name)}" for name in names)
    yield f"Constraint to use (passed with {pins}): {constraints}"
