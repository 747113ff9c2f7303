"""smokegrid bounds"""

import argparse
import json
import sys
from dataclasses import replace
from pathlib import Path

from smokegrid.cli import options
from smokegrid.cli.matrix_options import split_commas
from smokegrid.engine.engine import Engine
from smokegrid.model.errors import Status
from smokegrid.model.results import CellResult
from smokegrid.model.text import count, one_line
from smokegrid.model.values import parse_import, parse_package, parse_python, parse_requirement
from smokegrid.reports import bounds as report
from smokegrid.results.selection import outcome_of
from smokegrid.system.fields import at
from smokegrid.system.files import check_out_folder, write_whole
from smokegrid.workflows.bounds.advice import write_advice
from smokegrid.workflows.bounds.library import open_library
from smokegrid.workflows.bounds.run import BoundsAnswer, BoundsRun, BoundsScope
from smokegrid.workflows.check.targets import CheckOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "project",
        nargs="?",
        default=".",
        metavar="PROJECT",
        help="a project's folder, or a published release as NAME==VERSION (default: .)",
    )
    for flag, metavar, text in (
        ("--package", "NAME", "search only the range of this dependency"),
        ("--extra", "NAME", "search this extra, or none (default: all but those for developers)"),
        ("--python", "X.Y", "search on this Python (default: the oldest that is allowed and here)"),
        ("--import", "SPEC", "a further probe: module, or module:attribute"),
        ("--group", "NAME", "install a dependency group too (default with --test: test, or dev)"),
        ("--require", "REQ", "install this too, such as pytest; then no group is the default"),
        ("--build", "NAME", "build this package from source where it has no wheel"),
    ):
        parser.add_argument(flag, action="append", default=[], metavar=metavar, help=text)
    options.add_test(parser)
    options.add_timeout(parser)
    parser.add_argument("--all", action="store_true", help="try every release, and do not bisect")
    parser.add_argument(
        "--write", action="store_true", help="put the advised ranges into pyproject.toml"
    )
    parser.add_argument("--json", action="store_true", help="print the answer as JSON")
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="write bounds.json, results and reports here"
    )
    options.add_sources(parser)
    options.add_run_options(parser)


def main(args: argparse.Namespace) -> Status:
    if args.out:
        check_out_folder(args.out)
    wanted = _probe_options(args)
    with at("--package"):
        packages = tuple(parse_package(text)[0] for text in split_commas(args.package))
    with at("--require"):
        requires = tuple(str(parse_requirement(text)) for text in args.require)
    scope = BoundsScope(packages, wanted.extras, wanted.pythons, args.all)
    library = open_library(args.project, wanted, requires)

    how = options.run_options_from(args)
    library.dependencies = [replace(one, platform=how.platform) for one in library.dependencies]
    with Engine(how) as engine:
        run = BoundsRun(engine, library, scope, _show_result)
        answer = run.search()
        results = run.results()
    if not args.json:
        print("\n".join(report.answer_lines(answer)), flush=True)

    notes, is_written = [], False
    if args.write:
        is_written, note = _write(answer)
        notes.append(note)
    elif answer.changes and not answer.why_not_writable():
        notes.append("To put the advice into pyproject.toml, add --write.")
    data = json.dumps({**report.as_json(answer), "written": is_written}, indent=1)
    if args.out:
        from smokegrid.reports.publish import publish  # slow to import

        publish(results, args.out)
        write_whole(args.out / "bounds.json", data + "\n")
        notes.append(f"Wrote bounds.json, results.json, table.md and index.html to {args.out}")
    for note in notes:
        print(one_line(note, 600), file=sys.stderr if args.json else sys.stdout)
    if args.json:
        print(data)
    return Status.DONE if is_written else answer.status


def _probe_options(args: argparse.Namespace) -> CheckOptions:
    with at("--import"):
        imports = tuple(dict.fromkeys(map(parse_import, vars(args)["import"])))
    with at("--python"):
        pythons = [parse_python(text).split(".")[:2] for text in split_commas(args.python)]
    with at("--build"):
        build = tuple(parse_package(text)[0] for text in split_commas(args.build))
    return CheckOptions(
        imports=imports,
        commands=tuple(options.commands_from(args).values()),
        groups=tuple(split_commas(args.group)),
        pythons=tuple(dict.fromkeys(map(".".join, pythons))),
        extras=tuple(split_commas(args.extra)),
        build=build,
        sources=options.sources_from(args),
        timeout=args.timeout,
    )


def _show_result(what: str, result: CellResult) -> None:
    print(one_line(f"{what}: {outcome_of(result)}", 240), file=sys.stderr, flush=True)


def _write(answer: BoundsAnswer) -> tuple[bool, str]:
    """Write the advice if it may be. Returns whether it was, and what to tell the user."""
    if answer.status == Status.DONE:
        return False, "Nothing was written: every range holds."
    if reason := answer.why_not_writable():
        return False, f"Nothing was written: {reason}."
    folder = answer.library.folder
    assert folder
    write_advice(folder / "pyproject.toml", answer.changes)
    note = f"Wrote {count(len(answer.changes), 'range')} to pyproject.toml."
    if (folder / "uv.lock").exists():
        note += " Run `uv lock` to bring uv.lock up to date."
    return True, note
