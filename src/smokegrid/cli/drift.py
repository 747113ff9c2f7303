"""``smokegrid drift``: check what your code takes from a package against its releases."""

import argparse
import os
import sys
from contextlib import suppress
from pathlib import Path

from packaging.version import Version

from smokegrid.cli.options import add_full, add_sources, sources_from
from smokegrid.model.case import Local
from smokegrid.model.errors import BadInputError, Status, exit_status
from smokegrid.model.results import Finding
from smokegrid.model.text import one_line
from smokegrid.model.values import parse_install, parse_package, parse_version
from smokegrid.packages.settings import Settings
from smokegrid.reports.drift import (
    drift_findings,
    drift_summary,
    finding_annotation,
    finding_text,
    findings_json,
    imports_toml,
    unparsed_source_findings,
)
from smokegrid.reports.drift_table import drift_results, uses_table
from smokegrid.system.files import check_out_folder, write_whole
from smokegrid.workflows.drift.check import DriftCheck
from smokegrid.workflows.drift.imports import import_specs

FORMATS = ("text", "json", "github", "table", "imports")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources",
        nargs="+",
        metavar="SOURCE",
        help="the code to check: a file, a folder, a wheel or NAME==VERSION",
    )
    parser.add_argument(
        "--package",
        required=True,
        metavar="NAME",
        help="the distribution whose releases are compared",
    )
    parser.add_argument(
        "--from",
        required=True,
        dest="first",
        metavar="V",
        help="the release that the code works on: a version, or the path of a project or wheel",
    )
    parser.add_argument(
        "--to",
        dest="last",
        metavar="V",
        help="the release to check: a version, or the path of a project or wheel, such as . "
        "(not needed for --format imports)",
    )
    shape = parser.add_mutually_exclusive_group()
    shape.add_argument(
        "--format",
        choices=FORMATS,
        help="table: each use against each release; imports: the uses, for a matrix file "
        "(default: text, with annotations in GitHub Actions)",
    )
    shape.add_argument(
        "--json",
        action="store_const",
        const="json",
        dest="format",
        help="the same as --format json",
    )
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="also write the table, results.json and the reports"
    )
    add_full(parser)
    add_sources(parser)


def main(args: argparse.Namespace) -> Status:
    check = _start_check(args)
    if args.format == "imports":
        return _print_imports(check)

    outcome = check.outcome()
    findings = drift_findings(check, outcome)
    is_complete = not any(finding.unread for finding in findings)
    if args.out or args.format == "table":
        results = drift_results(check, check.columns())
        is_complete &= all(cell.verdict != "undecided" for cell in results.cells)
        if args.out:
            from smokegrid.reports.publish import publish  # slow to import, and seldom needed

            publish(results, args.out, full=args.full)
            write_whole(args.out / "uses.md", uses_table(results))
        if args.format == "table":
            _print(uses_table(results).rstrip())
    _print_findings(findings, args.format)

    for error in check.read_errors.values():
        print(f"smokegrid: {one_line(error)}", file=sys.stderr)
    summary = drift_summary(check, outcome, findings, is_complete)
    if args.format in ("json", "table"):
        print(summary, file=sys.stderr)
    else:
        _print(summary)
    has_break = any(finding.severity == "break" for finding in findings)
    return exit_status(refused=has_break, undecided=not is_complete)


def _start_check(args: argparse.Namespace) -> DriftCheck:
    if args.last is None and args.format != "imports":
        raise BadInputError("--to is needed: give the release to check")
    if args.out and args.format == "imports":
        raise BadInputError("--format imports checks nothing, so there is nothing for --out")
    first = _parse_release("--from", args.first)
    last = first if args.last is None else _parse_release("--to", args.last)
    if args.out:
        check_out_folder(args.out)
    package, _ = parse_package(args.package)
    return DriftCheck(args.sources, package, first, last, Settings.load(sources_from(args)))


def _parse_release(flag: str, text: str) -> Version | Local:
    with suppress(BadInputError):
        if version := parse_version(text):
            return Version(version)
    if text.startswith((".", "~")) or text.endswith(".whl") or "/" in text:
        local = parse_install(text, Path.cwd())
        if isinstance(local, Local):
            return local
    raise BadInputError(
        f"{flag} {text!r} is not a version such as 1.2, or a path such as ./project"
    )


def _print_imports(check: DriftCheck) -> Status:
    specs = import_specs(check.uses, check.old)
    for finding in unparsed_source_findings(check):
        print(finding_text(finding), file=sys.stderr)
    if not specs and not check.source_failures:
        raise BadInputError(
            "there is nothing to import: every use is guarded, "
            f"or not in {check.package} {check.old_version}"
        )
    _print(imports_toml(specs))
    return exit_status(undecided=bool(check.source_failures))


def _print_findings(findings: list[Finding], output_format: str | None) -> None:
    if output_format == "json":
        _print(findings_json(findings))
    if output_format in (None, "text"):
        for finding in findings:
            _print(finding_text(finding))
    in_github = os.environ.get("GITHUB_ACTIONS") == "true"
    if output_format == "github" or (output_format is None and in_github):
        for finding in findings:
            _print(finding_annotation(finding))


def _print(text: str) -> None:
    """Print as UTF-8, whatever the locale."""
    sys.stdout.buffer.write(f"{text}\n".encode(errors="backslashreplace"))
