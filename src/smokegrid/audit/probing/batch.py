"""Handing closures to the runner, each different one once."""

import shutil
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from msgspec import structs

from smokegrid.audit.artifacts import UNVERSIONED, version_in
from smokegrid.audit.probing.catalogue import Catalogue
from smokegrid.audit.probing.closure import Closure
from smokegrid.audit.probing.plan import Plan
from smokegrid.errors import UndecidedError
from smokegrid.files import digest
from smokegrid.matrix.model import Cell, Local, Matrix
from smokegrid.results.model import CellResult
from smokegrid.runner.options import RunOptions
from smokegrid.runner.pool import run_cells
from smokegrid.runner.run import Progress

_NOT_SOURCE = shutil.ignore_patterns(".git", ".venv", ".nox", ".tox", "__pycache__", "node_modules")


@dataclass(frozen=True)
class Job:
    python: str
    plan: Plan
    closure: Closure

    @property
    def key(self) -> str:
        sources = sorted(str(install.source) for install in self.closure.installs)
        return digest(self.python, self.plan.probes, sources)


class Batch:
    """``watched`` names the packages whose failure to import is noted even if it is caught."""

    def __init__(
        self, matrix: Matrix, catalogue: Catalogue, watched: Collection[str], scratch: Path
    ) -> None:
        self._matrix, self._catalogue = matrix, catalogue
        self._watched, self._scratch = watched, scratch
        self._done: dict[str, CellResult] = {}

    def run(self, jobs: Sequence[Job], options: RunOptions, progress: Progress) -> list[CellResult]:
        new = {job.key: job for job in jobs if job.key not in self._done}
        work = [self._work(job) for job in new.values()]
        versions = Counter(name for name, _ in {x for _, cell in work for x in cell.pins.items()})
        telling = {name for job in jobs for name in job.plan.subjects}
        telling |= {name for name, number in versions.items() if number > 1}

        def show(result: CellResult) -> None:
            pins = {name: pin for name, pin in result.pins.items() if name in telling}
            progress.done(structs.replace(result, pins=pins))

        if new:
            progress.start(len(new))
            results = run_cells(work, options, show)
            self._done.update(zip(new, results, strict=True))
        return [self._done[job.key] for job in jobs]

    def _work(self, job: Job) -> tuple[Matrix, Cell]:
        installs = sorted(job.closure.installs, key=lambda install: install.name)
        sources = self._matrix.sources
        logins = self._catalogue.logins_for([x.file for x in installs if x.file])
        matrix = Matrix(
            name=self._matrix.name,
            pythons=(job.python,),
            probes=job.plan.probes,
            requires=tuple(x.source for x in installs if isinstance(x.source, str)),
            local=tuple(
                Local(self._copy(x.source)) for x in installs if isinstance(x.source, Path)
            ),
            locked=True,
            build=tuple(x.name for x in installs if x.built),
            # The lock has chosen every file, so a matrix's cut-off date has nothing to decide.
            sources=replace(
                sources, extra_index_urls=(*logins, *sources.extra_index_urls), exclude_newer=None
            ),
            fatal_notes=self._matrix.fatal_notes,
        )
        pins = {x.name: version_in(x.file) for x in installs if x.file and x.name in self._watched}
        return matrix, Cell(job.python, {n: v for n, v in pins.items() if v != UNVERSIONED})

    def _copy(self, folder: Path) -> Path:
        """Build backends write into the folder that they build, and the project must not change."""
        copy = self._scratch / digest(folder) / folder.name
        if not copy.exists():
            try:
                shutil.copytree(folder, copy, ignore=_NOT_SOURCE, ignore_dangling_symlinks=True)
                if (folder / ".git").exists():  # where a version may come from
                    (copy / ".git").symlink_to(folder / ".git")
            except OSError as error:
                raise UndecidedError(f"cannot copy {folder} to build it: {error}") from error
        return copy
