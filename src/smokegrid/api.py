"""The functions of the public Python API. Bad input raises; nothing exits or prints."""

import logging
import os
from collections.abc import Iterable
from pathlib import Path

from smokegrid.engine.engine import Engine
from smokegrid.engine.options import EngineOptions
from smokegrid.matrix.bundle import is_bundle, open_bundle
from smokegrid.matrix.cells import Shard
from smokegrid.matrix.load import load_matrix
from smokegrid.model.case import LEVELS
from smokegrid.model.errors import BadInputError, SmokegridError, UndecidedError
from smokegrid.model.results import CellResult, Results
from smokegrid.model.selectors import Selector
from smokegrid.reports.publish import publish
from smokegrid.results.gate import Decision, Gate, stored_policy
from smokegrid.results.store import load_results
from smokegrid.system.fields import as_word, at
from smokegrid.system.files import check_out_folder
from smokegrid.system.host import this_platform
from smokegrid.workflows.gate import check_baseline, with_demands
from smokegrid.workflows.run import earlier_results, run_matrix, with_earlier_evidence

__all__ = [
    "BadInputError",
    "CellResult",
    "Decision",
    "Results",
    "SmokegridError",
    "UndecidedError",
    "gate",
    "load",
    "run",
]

PathLike = str | os.PathLike[str]

logging.getLogger("smokegrid").addHandler(logging.NullHandler())


def run(
    matrix: PathLike,
    *,
    only: str | Iterable[str] = (),
    out: PathLike | None = None,
    shard: str | None = None,
    jobs: int | None = None,
    cache: bool = True,
    plain: bool = False,
    level: str = "run",
    ray: str | None = None,
) -> Results:
    """Install and probe the cells of a matrix file, a bundle or a bundled matrix.

    The arguments are those of ``smokegrid run``. No report is written unless ``out`` is given.
    The report may keep another host's earlier evidence; what is returned is this run's alone.
    """
    name, chosen = os.fspath(matrix), Selector.parse(only)
    if jobs is not None and jobs < 1:
        raise BadInputError(f"jobs={jobs}: expected a whole number above 0")
    with at("level"):
        options = EngineOptions(jobs, cache, plain, as_word(level, LEVELS), ray)
    if is_bundle(name):
        loaded, chosen = open_bundle(Path(name), None if ray else this_platform(), chosen)
    else:
        loaded = load_matrix(name)
    if out is not None:
        check_out_folder(Path(out))
    with Engine(options) as engine:
        results = run_matrix(engine, loaded, chosen, Shard.parse(shard) if shard else None)
    if out is not None:
        publish(with_earlier_evidence(results, earlier_results(Path(out))), Path(out))
    return results


def gate(
    results: Results | PathLike,
    *,
    supported: str | Iterable[str] = (),
    baseline: Results | PathLike | None = None,
    require_probes: str | Iterable[str] = (),
    require_level: str | None = None,
    require_targets: str | Iterable[str] = (),
    only_new: bool = False,
    skip_conflicts: bool = False,
) -> Decision:
    """Say whether results allow a release. The decision's ``status`` is the command's exit status.

    The arguments are those of ``smokegrid gate``.
    """
    loaded = _as_results(results)
    probes, targets = _as_list(require_probes), _as_list(require_targets)
    with at("require_level"):
        level = as_word(require_level, LEVELS) if require_level else None
    policy = stored_policy(loaded.matrix)
    policy = with_demands(policy, Selector.parse(supported), probes, level, targets)
    earlier = None
    if baseline is not None:
        check_baseline(results, baseline)
        earlier = _as_results(baseline)
    return Gate(policy, earlier, only_new, skip_conflicts).decide(loaded)


def load(path: PathLike) -> Results:
    """Read a results.json, or the one in a folder."""
    return load_results(Path(path))


def _as_list(given: str | Iterable[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def _as_results(given: Results | PathLike) -> Results:
    return given if isinstance(given, Results) else load(given)
