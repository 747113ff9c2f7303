"""smokegrid audit"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from smokegrid.cli import options
from smokegrid.matrix.load import load_matrix
from smokegrid.matrix.model import Matrix
from smokegrid.model.case import Probes
from smokegrid.model.errors import BadInputError
from smokegrid.model.results import Results
from smokegrid.model.text import one_line
from smokegrid.model.values import parse_import
from smokegrid.packages.locks.find import open_lock, project_folder
from smokegrid.packages.locks.model import Lock
from smokegrid.system.files import check_out_folder
from smokegrid.workflows.audit.config import Config, load_config, parse_name, parse_substitute
from smokegrid.workflows.audit.run import run_audit, status_of
from smokegrid.workflows.audit.summary import lock_summary


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "project",
        type=Path,
        metavar="PROJECT",
        help="a folder with a uv.lock; or a uv.lock, pylock.toml or pinned requirements file",
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="write the report here")
    parser.add_argument(
        "--config",
        type=Path,
        metavar="FILE",
        help="read [tool.smokegrid.audit] from this file",
    )
    for flag, metavar, text in (
        ("--extra", "NAME", "audit only these: none, a, or a+b together (default: each by itself)"),
        ("--group", "NAME", "add these dependency groups to every cell"),
        ("--platform", "NAME", "such as linux-aarch64 (default: the lock's environments)"),
        ("--python", "X.Y", "default: those that the lock is for"),
        ("--known", "RESULTS", "report locked versions that these results know to be bad"),
    ):
        options.add_list(parser, flag, metavar, text)
    parser.add_argument("--glibc", metavar="2.X", help="the targets' glibc (default: 2.39)")
    options.add_list(parser, "--import", "SPEC", "a module, or module:attribute", dest="imports")
    parser.add_argument("--matrix", metavar="MATRIX", help="run this matrix's probes")
    parser.add_argument(
        "--timeout", type=options.positive, metavar="SECONDS", help="for each probe"
    )
    parser.add_argument("--no-probe", action="store_true", help="only read the lock, offline")
    options.add_list(parser, "--substitute", "NAME==V", "probe this in place of the locked package")
    options.add_list(parser, "--build", "NAME", "build these from their locked source")
    options.add_run_options(parser)


def main(args: argparse.Namespace) -> int:
    """Reports and probing are imported on use, so that the pre-commit hook starts quickly."""
    if args.out:
        check_out_folder(args.out)
    lock, config = open_lock(args.project), _config(args)
    locked = {package.name for package in lock.everything()}
    for name in (*(x.partition("==")[0] for x in config.substitute), *config.build):
        if name not in locked:
            _remark(f"{name} is not in the lock, so there is nothing to substitute or build")
    matrix = None if args.no_probe else _matrix(config, args.timeout)
    results = _probe(lock, config, matrix, args) if matrix else run_audit(lock, config)
    if args.out:
        from smokegrid.reports.publish import publish

        publish(results, args.out)
    if matrix:
        from smokegrid.reports.terminal import summary

        print(summary(results))
    else:
        print(lock_summary(results))
    if args.out:
        print(f"Wrote results.json, table.md and index.html to {args.out}")
    if not matrix and not args.no_probe:
        _remark("only the lock was read; to probe it, pass --import or --matrix")
    if not (args.extra or args.platform or args.python):
        for x in config.accept:
            if not any(map(x.covers, results.findings or [])):
                _remark(f"the accepted {x.kind} of {x.package} is no longer found")
    return status_of(results, probed=bool(matrix))


def _config(args: argparse.Namespace) -> Config:
    """A flag that chooses replaces the setting; one that declares adds to it."""
    path = args.config or project_folder(args.project) / "pyproject.toml"
    config = load_config(path, required=bool(args.config))
    config.extras = args.extra or config.extras
    config.groups = args.group or config.groups
    config.platforms = args.platform or config.platforms
    config.python = args.python or config.python
    config.glibc = args.glibc or config.glibc
    if args.imports or args.matrix:
        config.imports, config.matrix = list(map(parse_import, args.imports)), args.matrix
    config.known += args.known
    config.substitute += map(parse_substitute, args.substitute)
    config.build += map(parse_name, args.build)
    return config


def _matrix(config: Config, timeout: int | None) -> Matrix | None:
    if not (config.matrix or config.imports):
        return None
    matrix = load_matrix(config.matrix) if config.matrix else Matrix("audit", (), Probes())
    config.build += matrix.build
    imports = tuple(dict.fromkeys((*matrix.probes.imports, *config.imports)))
    if twice := set(config.imports) & set(matrix.probes.checks):
        raise BadInputError(f"{min(twice)!r} names both an import and a check")
    probes = replace(matrix.probes, imports=imports, timeout=timeout or matrix.probes.timeout)
    return replace(matrix, probes=probes)


def _probe(lock: Lock, config: Config, matrix: Matrix, args: argparse.Namespace) -> Results:
    from smokegrid.cli.progress import engine_with_progress
    from smokegrid.workflows.audit.probing.prober import Prober

    with engine_with_progress(options.run_options_from(args)) as engine:
        prober = Prober(lock, config, matrix, engine)
        results = run_audit(lock, config, prober.probe, matrix.policy)
    for remark in prober.remarks:
        _remark(remark)
    about = filter(None, (results.matrix.description, *prober.remarks))
    results.matrix = structs.replace(results.matrix, description=". ".join(about))
    return results


def _remark(text: str) -> None:
    print(f"smokegrid: {one_line(text)}", file=sys.stderr)
