"""``smokegrid drift``: check what your code takes from a package against its releases."""

import argparse
import gc
import os
import sys
from pathlib import Path

from smokegrid.cli.options import add_sources, sources_from
from smokegrid.model.errors import BadInputError, Status
from smokegrid.model.text import count, one_line
from smokegrid.model.values import parse_package, parse_version
from smokegrid.packages.settings import Settings
from smokegrid.reports.drift import as_annotation, as_json, as_text, tally
from smokegrid.reports.drift_table import as_results, uses_table
from smokegrid.system.files import check_out_folder, write_whole
from smokegrid.workflows.drift.findings import Finding, about_unread
from smokegrid.workflows.drift.imports import as_toml, import_specs
from smokegrid.workflows.drift.survey import Survey

FORMATS = ("text", "json", "github", "table", "imports")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources", nargs="+", metavar="SOURCE", help="a file, a folder, a wheel or NAME==VERSION"
    )
    parser.add_argument("--package", required=True, metavar="NAME", help="the one to upgrade")
    parser.add_argument(
        "--from",
        required=True,
        dest="first",
        metavar="V",
        help="the release that your code works on",
    )
    parser.add_argument(
        "--to", dest="last", metavar="V", help="the release to check; not for --format imports"
    )
    shape = parser.add_mutually_exclusive_group()
    shape.add_argument(
        "--format",
        choices=FORMATS,
        help="table: each use against each release; imports: the uses, for a matrix file "
        "(default: text, with annotations in GitHub Actions)",
    )
    shape.add_argument(
        "--json", action="store_const", const="json", dest="format", help="as --format json"
    )
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="also write the table, results.json and the reports"
    )
    add_sources(parser)


def main(args: argparse.Namespace) -> Status:
    _check(args)
    gc.set_threshold(200_000)  # syntax trees are millions of objects, and none is garbage
    package, settings = parse_package(args.package)[0], Settings.load(sources_from(args))
    survey = Survey(args.sources, package, args.first, args.last or args.first, settings)
    if args.format == "imports":
        return _imports(survey)
    findings = survey.findings()
    results = as_results(survey) if args.out or args.format == "table" else None
    if results and args.out:
        from smokegrid.reports.publish import publish  # slow to import, and seldom needed

        publish(results, args.out)
        write_whole(args.out / "uses.md", uses_table(results))
    if results and args.format == "table":
        _print(uses_table(results).rstrip())
    else:
        _show(findings, args.format)
    for cause in survey.unreadable.values():
        print(f"smokegrid: {one_line(cause)}", file=sys.stderr)
    incomplete = any(finding.unread for finding in findings) or bool(
        results and any(cell.verdict == "undecided" for cell in results.cells)
    )
    summary = _summary(survey, findings) + (" The check is not complete." if incomplete else "")
    print(summary, file=sys.stdout if args.format in (None, "text", "github") else sys.stderr)
    if any(finding.severity == "break" for finding in findings):
        return Status.REFUSED
    return Status.UNDECIDED if incomplete else Status.DONE


def _check(args: argparse.Namespace) -> None:
    if args.last is None and args.format != "imports":
        raise BadInputError("--to is needed: the release to check")
    if args.out and args.format == "imports":
        raise BadInputError("--format imports checks nothing, so there is nothing for --out")
    for flag, text in (("--from", args.first), ("--to", args.last)):
        try:
            valid = text is None or parse_version(text) is not None
        except BadInputError:
            valid = False
        if not valid:
            raise BadInputError(f"{flag} {text!r} is not a version")
    if args.out:
        check_out_folder(args.out)


def _imports(survey: Survey) -> Status:
    specs = import_specs(survey.uses, survey.old)
    for unread in survey.unread:
        print(as_text(about_unread(unread)), file=sys.stderr)
    if not specs and not survey.unread:
        raise BadInputError(
            f"every use is guarded, or not in {survey.package} {survey.old.version}"
        )
    _print(as_toml(specs))
    return Status.UNDECIDED if survey.unread else Status.DONE


def _show(findings: list[Finding], shape: str | None) -> None:
    if shape == "json":
        return _print(as_json(findings))
    lines = [] if shape == "github" else list(map(as_text, findings))
    if shape == "github" or (shape is None and os.environ.get("GITHUB_ACTIONS") == "true"):
        lines += map(as_annotation, findings)
    return _print("\n".join(lines)) if lines else None


def _print(text: str) -> None:
    sys.stdout.buffer.write(f"{text}\n".encode(errors="backslashreplace"))  # whatever the locale


def _summary(survey: Survey, findings: list[Finding]) -> str:
    places = {(use.file, use.line) for use in survey.uses if not use.guessed}
    return (
        f"{survey.package} {survey.old.version} to {survey.new.version}: {tally(findings)}. "
        f"Checked {count(len(places), 'line')} in {count(len({f for f, _ in places}), 'file')}."
    )
