"""smokegrid check"""

import argparse
import json
import os
import sys
from pathlib import Path
from typing import TextIO

from smokegrid.cli import options
from smokegrid.cli.progress import engine_with_progress
from smokegrid.model.case import Sources
from smokegrid.model.errors import BadInputError, Status
from smokegrid.model.text import without_credentials
from smokegrid.model.values import parse_import, parse_python
from smokegrid.packages.locks.targets import parse_platform
from smokegrid.reports import check as report
from smokegrid.reports import comparison as comparison_report
from smokegrid.reports.github import append_step_summary
from smokegrid.system.fields import at
from smokegrid.system.files import check_out_folder, scratch_folder, write_whole
from smokegrid.workflows.audit.config import parse_name
from smokegrid.workflows.check.against import Comparer
from smokegrid.workflows.check.run import Check, Checker
from smokegrid.workflows.check.sides import Sides, sides_against, sides_of_upgrade
from smokegrid.workflows.check.targets import (
    CheckOptions,
    CheckTarget,
    EnvironmentTarget,
    open_target,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "target",
        nargs="?",
        default=".",
        metavar="TARGET",
        help="a project's folder, a lock or requirements file, an environment, or an interpreter "
        "(default: .)",
    )
    other_side = parser.add_mutually_exclusive_group()
    other_side.add_argument(
        "--against",
        metavar="OLD",
        help="count only what is new since OLD, which is any target or a git revision of the "
        "project, and name the changes that cause it",
    )
    other_side.add_argument(
        "--upgrade",
        action="store_true",
        help="compare the target with what an upgrade would give today; no file is changed",
    )
    for flag, metavar, text in (
        ("--import", "SPEC", "a further probe: module, or module:attribute"),
        ("--group", "NAME", "install a dependency group too (default with --test: test or dev)"),
        ("--python", "X.Y", "check this Python (default: the project's, or one that it allows)"),
        ("--platform", "NAME", "check this one, such as linux-aarch64 (default: the lock's)"),
        ("--extra", "NAME", "check only this: none, a, or a+b (default: each by itself)"),
        ("--build", "NAME", "build this package from its git repository, not leave it out"),
    ):
        parser.add_argument(flag, action="append", default=[], metavar=metavar, help=text)
    options.add_test(parser)
    options.add_timeout(parser)
    parser.add_argument(
        "--no-probe", action="store_true", help="only read the packages; install and import nothing"
    )
    parser.add_argument("--no-fix", action="store_true", help="do not search for a fix")
    parser.add_argument(
        "--full", action="store_true", help="list the reviews, and all that was not checked"
    )
    parser.add_argument("--json", action="store_true", help="print the answer as JSON")
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="write check.json, results and reports here"
    )
    options.add_sources(parser)
    options.add_run_options(parser, of_a_lock=True)


def main(args: argparse.Namespace) -> Status:
    if args.out:
        check_out_folder(args.out)
    wanted = _options(args)
    target = open_target(args.target, wanted)
    if isinstance(target, EnvironmentTarget):
        if args.emulate:
            raise BadInputError("an environment is checked where it is, so it takes no --emulate")
    elif target.config.platforms:
        options.check_emulation_applies(args, target.config.platforms)

    def show(lines: list[str]) -> None:
        if lines and not args.json:
            print("\n".join(lines), flush=True)

    flags = _installer_flags(wanted.sources)
    with scratch_folder() as scratch:
        sides = _sides(args, target, wanted, scratch)
        in_place = (sides.old, sides.new) if sides else (target,)
        if args.ray and any(isinstance(one, EnvironmentTarget) for one in in_place):
            raise BadInputError("an environment is checked where it is, so --ray does not apply")
        with engine_with_progress(options.run_options_from(args), brief=True) as engine:
            if sides:
                comparer = Comparer(engine, sides, wanted, scratch)
                checker, comparison = comparer.checker, comparer.compare(find_fix=not args.no_fix)
                check: Check = comparison
                lines = comparison_report.comparison_lines(comparison, flags, full=args.full)
                data = comparison_report.as_json(comparison, flags)
            else:
                checker = Checker(engine, target, wanted, scratch)
                check = checker.examine()
                engine.progress.close()
                show(report.break_lines(check))  # now, since a search may take long
                if wanted.probe and not args.no_fix:
                    checker.find_fixes(check)
                lines = report.fix_lines(check, flags) + report.closing_lines(check, full=args.full)
                data = report.as_json(check, flags)
    show(lines)

    answer = json.dumps(data, indent=1)
    if args.json:
        print(answer)
    if args.out:
        from smokegrid.reports.publish import publish  # slow to import

        publish(checker.results(check), args.out)
        write_whole(args.out / "check.json", answer + "\n")
        show([f"Wrote check.json, results.json, table.md and index.html to {args.out}"])
    if os.environ.get("GITHUB_ACTIONS") == "true":
        _tell_github(check, flags, sys.stderr if args.json else sys.stdout)
    return check.status


def _tell_github(check: Check, flags: list[str], log: TextIO) -> None:
    from smokegrid.reports.check_github import annotations, step_summary  # slow to import

    print(*annotations(check, flags), sep="\n", file=log)
    append_step_summary(step_summary(check, flags))


def _sides(
    args: argparse.Namespace, target: CheckTarget, wanted: CheckOptions, scratch: Path
) -> Sides | None:
    if args.upgrade:
        return sides_of_upgrade(target, wanted.sources, scratch)
    if args.against is None:
        return None
    if not args.against:
        raise BadInputError("--against is empty; give a lock, a folder or a git revision")
    return sides_against(args.against, args.target, target, wanted, scratch)


def _options(args: argparse.Namespace) -> CheckOptions:
    with at("--import"):
        imports = tuple(dict.fromkeys(map(parse_import, vars(args)["import"])))
    with at("--python"):
        pythons = [".".join(parse_python(text).split(".")[:2]) for text in args.python]
    if args.no_probe and (imports or args.test):
        raise BadInputError("--no-probe runs nothing, so it cannot go with --import or --test")
    return CheckOptions(
        imports=imports,
        commands=tuple(options.commands_from(args).values()),
        groups=tuple(args.group),
        pythons=tuple(pythons),
        platforms=tuple(map(parse_platform, args.platform)),
        extras=tuple(args.extra),
        build=tuple(map(parse_name, args.build)),
        sources=options.sources_from(args),
        timeout=args.timeout,
        probe=not args.no_probe,
    )


def _installer_flags(sources: Sources) -> list[str]:
    """The flags without which pip or uv would not find what was tested."""
    flags = [f"--find-links={link}" for link in sources.find_links]
    if sources.index_url:
        flags.append(f"--index-url={sources.index_url}")
    if sources.no_index:
        flags.append("--no-index")
    return list(map(without_credentials, flags))
