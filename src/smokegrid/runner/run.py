"""Running a matrix, from its file's content to its results."""

import re
import tomllib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import Protocol

from packaging.utils import canonicalize_name

from smokegrid import __version__
from smokegrid.errors import BadInputError
from smokegrid.files import digest, file_digest, read_text
from smokegrid.matrix.cells import Shard, list_cells, select
from smokegrid.matrix.model import Cell, Local, Matrix
from smokegrid.matrix.selectors import Selector
from smokegrid.probing.host import this_host
from smokegrid.resolve.ranges import expand_ranges
from smokegrid.results.model import (
    FORMAT,
    CellResult,
    Expected,
    MatrixInfo,
    Results,
    Shards,
    timestamp,
)
from smokegrid.runner.options import RunOptions
from smokegrid.runner.pool import run_cells


class Progress(Protocol):
    def start(self, total: int) -> None: ...

    def done(self, result: CellResult) -> None: ...


def choose(cells: Sequence[Cell], only: Selector | None, shard: Shard | None) -> list[Cell]:
    chosen = select(cells, only) if only and only.conditions else list(cells)
    return shard.take(chosen) if shard else chosen


def run_matrix(
    matrix: Matrix,
    options: RunOptions,
    *,
    only: Selector | None = None,
    shard: Shard | None = None,
    keep: Callable[[Cell], bool] | None = None,
    progress: Progress | None = None,
) -> Results:
    matrix = expand_ranges(matrix, options.use_cache)
    cells = list_cells(matrix)
    chosen = [cell for cell in choose(cells, only, shard) if not keep or keep(cell)]
    if progress:
        progress.start(len(chosen))
    work = [(matrix, cell) for cell in chosen]
    results = assemble(matrix, cells, run_cells(work, options, progress.done if progress else None))
    results.only = only.texts if only else []
    results.shards = Shards(shard.total, [shard.number]) if shard else None
    return results


def assemble(matrix: Matrix, cells: Sequence[Cell], results: list[CellResult]) -> Results:
    """``cells`` is the whole matrix, and ``results`` the part of it that was run."""
    return Results(
        format=FORMAT,
        created=timestamp(),
        smokegrid=__version__,
        matrix=_describe(matrix, cells),
        hosts={this_host().key: this_host()},
        cells=results,
    )


def _describe(matrix: Matrix, cells: Sequence[Cell]) -> MatrixInfo:
    policy = matrix.policy
    requires = [
        *map(public_requirement, matrix.requires),
        *(f"{local_name(x)} @ <local>" for x in matrix.local),
    ]
    overrides = list(map(public_requirement, matrix.overrides))
    # The same on every machine that has the same files, wherever it keeps them.
    files = [file for x in matrix.probes.files for file in sorted(x.rglob("*.py")) or [x]]
    probes = {**asdict(matrix.probes), "files": [file_digest(x) for x in files if x.is_file()]}
    del probes["inputs"]
    asked = (matrix.extras, requires, overrides, matrix.build, matrix.sources.exclude_newer)
    return MatrixInfo(
        name=matrix.name,
        description=matrix.description,
        digest=digest(cells, probes, asked, matrix.fatal_notes),
        size=len(cells),
        axes=[list(axis.names) for axis in matrix.axes],
        extras={name: list(extras) for name, extras in matrix.extras.items()},
        requires=requires,
        overrides=overrides,
        build=list(matrix.build),
        exclude_newer=matrix.sources.exclude_newer,
        supported=[selector.texts for selector in policy.supported],
        expected=[Expected(x.when.texts, x.reason) for x in policy.expected],
        require_probes=list(policy.require_probes),
        require_level=policy.level,
    )


def public_requirement(requirement: str) -> str:
    return re.sub(r"\s*@\s*\S+", " @ <address>", requirement, count=1)


def local_name(local: Local) -> str:
    """Not the folder's, where the project says: that depends on who checked it out."""
    if not local.path.is_absolute():  # as in a bundle
        return local.path.name
    if not local.path.is_dir():
        return canonicalize_name(re.split(r"-(?=\d)", local.path.name)[0])
    with suppress(BadInputError, KeyError, tomllib.TOMLDecodeError):
        project = tomllib.loads(read_text(local.path / "pyproject.toml"))["project"]
        return canonicalize_name(project["name"])
    return canonicalize_name(local.path.name)
