"""smokegrid audit"""

import argparse
import logging
from pathlib import Path

from smokegrid.cli import options
from smokegrid.model.text import one_line
from smokegrid.model.values import parse_import
from smokegrid.packages.locks.formats import open_lock, project_folder
from smokegrid.reports.lock_summary import lock_summary, unchecked_wheels
from smokegrid.system.files import check_out_folder
from smokegrid.workflows.audit.config import (
    AuditConfig,
    load_config,
    locate_results,
    parse_name,
    parse_substitute,
)
from smokegrid.workflows.audit.run import Audit, LockReading

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "project",
        type=Path,
        metavar="PROJECT",
        help="a project's folder; a lock of uv, Poetry, PDM or Pipenv; a pylock.toml; or pinned "
        "requirements",
    )
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="write results and reports here (default: nowhere)"
    )
    parser.add_argument(
        "--config",
        type=Path,
        metavar="FILE",
        help="read [tool.smokegrid.audit] from this file, in place of pyproject.toml",
    )
    for flag, metavar, text in (
        ("--extra", "NAME", "audit only these: none, a, or a+b together (default: each by itself)"),
        ("--group", "NAME", "add these dependency groups to every cell"),
        ("--platform", "NAME", "audit these, such as linux-aarch64 (default: the lock's)"),
        ("--python", "X.Y", "audit these Pythons (default: those that the lock is for)"),
        ("--known", "RESULTS", "look the lock up in these results: a path, or a bundled name"),
    ):
        options.add_list(parser, flag, metavar, text)
    parser.add_argument("--glibc", metavar="2.X", help="the Linux targets' glibc (default: 2.39)")
    options.add_list(
        parser, "--import", "SPEC", "import a module, or module:attribute", dest="imports"
    )
    options.add_test(parser)
    parser.add_argument("--matrix", metavar="MATRIX", help="run this matrix's probes")
    parser.add_argument(
        "--timeout",
        type=options.positive,
        metavar="SECONDS",
        help="the time for each probe (default: the matrix's, or 120)",
    )
    parser.add_argument("--no-probe", action="store_true", help="only read the lock, offline")
    options.add_list(parser, "--substitute", "NAME==V", "probe this in place of the locked package")
    options.add_list(parser, "--build", "NAME", "build these from their locked source")
    options.add_full(parser)
    options.add_run_options(parser, of_a_lock=True)


def main(args: argparse.Namespace) -> int:
    if args.out:
        check_out_folder(args.out)
    lock, config = open_lock(args.project), _config(args)
    locked = {entry.name for entry in lock.entries()}
    for name in (*config.substitutes, *config.build):
        if name not in locked:
            log.warning("%s is not in the lock, so there is nothing to substitute or build", name)

    reading = LockReading(lock, config)
    has_probes = bool(config.matrix or config.imports or args.test)
    if has_probes and not args.no_probe:
        audit, summary = _probe(reading, args)
    else:
        audit = reading.without_probes()
        summary = lock_summary(audit.results)
    if args.out:
        from smokegrid.reports.publish import publish

        publish(audit.results, args.out, full=args.full)
    if audit.unchecked_wheels:
        print(unchecked_wheels(audit.unchecked_wheels, lock.path, audit.results))
    print(summary)
    if args.out:
        print(f"Wrote results.json, table.md and index.html to {args.out}")

    remarks = list(audit.remarks)
    if not has_probes and not args.no_probe:
        remarks.append("only the lock was read; to probe it, pass --import or --matrix")
    if not (args.extra or args.platform or args.python):
        for accepted in config.accept:
            if not any(map(accepted.covers, reading.findings)):
                what = f"{accepted.kind} of {accepted.package}"
                remarks.append(f"the accepted {what} is no longer found; its entry can be removed")
    for remark in remarks:
        log.warning("%s", one_line(remark, 1000))
    return audit.status


def _config(args: argparse.Namespace) -> AuditConfig:
    """The project's settings with the flags laid over them.

    A flag that chooses replaces its setting. One that declares something adds to it.
    """
    path = args.config or project_folder(args.project) / "pyproject.toml"
    config = load_config(path, required=bool(args.config))
    config.extras = args.extra or config.extras
    config.groups = args.group or config.groups
    config.platforms = args.platform or config.platforms
    config.python = args.python or config.python
    config.glibc = args.glibc or config.glibc
    if args.imports or args.matrix:
        config.imports, config.matrix = list(map(parse_import, args.imports)), args.matrix
    config.known += [locate_results(text, Path()) for text in args.known]
    config.substitute += map(parse_substitute, args.substitute)
    config.build += map(parse_name, args.build)
    return config


def _probe(reading: LockReading, args: argparse.Namespace) -> tuple[Audit, str]:
    """The audit and its summary. The imports are here, so that the pre-commit hook starts fast."""
    from smokegrid.cli.progress import engine_with_progress
    from smokegrid.reports.terminal import summary
    from smokegrid.workflows.audit.probes import load_suite

    options.check_emulation_applies(args, [cell.target.platform for cell in reading.cells])
    suite = load_suite(reading.config, args.timeout)
    if commands := options.commands_from(args):
        suite = suite.with_commands(commands, project_folder(args.project).resolve())
    with engine_with_progress(options.run_options_from(args)) as engine:
        audit = reading.with_probes(engine, suite)
    return audit, summary(audit.results)
