"""Handing closures to the runner, each different one once."""

import shutil
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from smokegrid.engine.engine import Engine
from smokegrid.matrix.model import Matrix
from smokegrid.model.case import Case, Coordinates, Exact, Local, LockedPackage, Target
from smokegrid.model.errors import UndecidedError
from smokegrid.model.results import CellResult
from smokegrid.packages.locks.artifacts import UNVERSIONED, version_in
from smokegrid.system.files import digest
from smokegrid.workflows.audit.probing.catalogue import Catalogue
from smokegrid.workflows.audit.probing.closure import Closure
from smokegrid.workflows.audit.probing.plan import Plan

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

    def run(self, jobs: Sequence[Job], engine: Engine) -> list[CellResult]:
        new = {job.key: job for job in jobs if job.key not in self._done}
        if new:
            results = engine.evaluate_all(list(map(self._case, new.values())))
            self._done.update(zip(new, results, strict=True))
        return [self._done[job.key] for job in jobs]

    def _case(self, job: Job) -> Case:
        installs = sorted(job.closure.installs, key=lambda install: install.name)
        sources = self._matrix.sources
        logins = self._catalogue.logins_for([x.file for x in installs if x.file])
        locked, local, pins = [], [], {}
        for install in installs:
            if isinstance(install.source, Path):
                local.append(Local(self._copy(install.source)))
                continue
            address, _, sha256 = install.source.partition(" @ ")[2].partition("#sha256=")
            version = version_in(install.file).replace(UNVERSIONED, "") if install.file else ""
            hashes = (sha256,) if sha256 else ()
            locked.append(LockedPackage(install.name, version, hashes, address, install.built))
            if version and install.name in self._watched:
                pins[install.name] = version
        # The lock has chosen every file, so a matrix's cut-off date has nothing to decide.
        indexes = (*logins, *sources.extra_index_urls)
        sources = replace(sources, extra_index_urls=indexes, exclude_newer=None)
        packages = Exact(tuple(locked), tuple(local), tuple(pins), sources)
        coordinates = Coordinates({name: pins[name] for name in pins if name in job.plan.subjects})
        target, probes = Target(job.python), job.plan.probes
        return Case(coordinates, packages, target, probes, self._matrix.fatal_notes)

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
