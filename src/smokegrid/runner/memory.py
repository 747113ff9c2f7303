"""The result cache: what a cell's probes found, kept under everything that it could depend on."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from msgspec import Struct

from smokegrid.environments.bytecode import source_of
from smokegrid.environments.install import Recipe
from smokegrid.files import CacheEntry, cache_dir, digest, file_digest, harness_digest
from smokegrid.matrix.model import Probes
from smokegrid.probing.gpu import lock_folder
from smokegrid.probing.host import this_host
from smokegrid.probing.outcome import Note, ProbeResult
from smokegrid.probing.surroundings import host_variables
from smokegrid.runner.options import RunOptions


class Probed(Struct):
    probes: list[ProbeResult]
    notes: list[Note]
    installed: dict[str, str]
    inputs: dict[str, str] = {}  # each file that the probes read, and its hash
    seconds: float = 0.0

    @property
    def outcomes(self) -> list[str]:
        return [probe.outcome for probe in self.probes]


class Memory:
    """For the cells of one matrix."""

    def __init__(self, probes: Probes, options: RunOptions) -> None:
        self._use, self._hashes = options.use_cache, cache(_fingerprint)
        # Probes that are installed, as the bundled ones are, lie among files that are no input.
        self._folders = tuple(f"{x.parent}/" for x in probes.files if not _is_input(str(x)))
        declared = {**asdict(probes), "checks": list(probes.checks.items())}
        self._common = digest(
            harness_digest(),
            declared,
            [(file, self._hashes(str(file))) for file in _declared_files(probes)],
            _pytest_build() if probes.files else None,
            host_variables(probes),
            this_host(),
            (options.level, options.plain),
        )

    def recall(self, recipe: Recipe, python: str) -> Probed | None:
        entry = self._entry(recipe, python)
        found = entry.read(Probed) if self._use else None
        if not found or any(self._hashes(file) != sha for file, sha in found.inputs.items()):
            return None
        with suppress(OSError):
            os.utime(entry.path)
        return found

    def remember(self, recipe: Recipe, python: str, probed: Probed, opened: Iterable[str]) -> None:
        """Not what a busy machine can cause, and not a result that another run contradicts."""
        entry = self._entry(recipe, python)
        probed.inputs = {
            file: self._hashes(file)
            for file in map(_source, opened)
            if file.startswith(self._folders) or _is_input(file)
        }
        earlier = entry.read(Probed)
        flipped = (
            earlier and earlier.inputs == probed.inputs and earlier.outcomes != probed.outcomes
        )
        unpinned = any(not (x.hashes or "git+" in x.direct) for x in recipe.lock.packages)
        if flipped or unpinned or any(map(_may_be_the_machine, probed.probes)):
            with suppress(OSError):
                entry.path.unlink()
        else:
            entry.write(probed)

    def _entry(self, recipe: Recipe, python: str) -> CacheEntry:
        contents = sorted(package.content for package in recipe.lock.packages)
        key = digest(self._common, recipe.interpreter.identity, python, contents, recipe.order)
        return CacheEntry(cache_dir() / "results" / f"{key}.json")


def _may_be_the_machine(probe: ProbeResult) -> bool:
    return (
        probe.outcome == "timeout"
        or (probe.unknown and not probe.error.startswith("its control"))
        or probe.cause.startswith(("SIGKILL", "SIGTERM", "MemoryError", "OutOfMemoryError"))
    )


def _declared_files(probes: Probes) -> list[Path]:
    """The probe files, what pytest would load beside them, and the declared inputs."""
    files = [x for x in probes.inputs if not x.is_dir()]
    files += [file for x in probes.inputs for file in x.rglob("*") if file.is_file()]
    for probe in probes.files:
        files += probe.rglob("*.py") if probe.is_dir() else [probe]
        files += [folder / "conftest.py" for folder in probe.parents]
    return sorted(set(files))


def _source(file: str) -> str:
    """A module that has bytecode is loaded without its source being opened."""
    return source_of(file) if "/__pycache__/" in file else file


def _is_input(file: str) -> bool:
    """Not the cell's own files, an interpreter's or the system's."""
    ours = (f"{cache_dir()}/environments/", f"{cache_dir()}/bytecode/", f"{lock_folder()}/")
    elsewhere = (*ours, "/proc/", "/sys/", "/dev/", f"{Path(__file__).parent.parent}/")
    return os.path.isabs(file) and not file.startswith(elsewhere) and "/lib/python3" not in file


def _fingerprint(file: str) -> str:
    try:
        if os.path.isdir(file):
            return digest(sorted(set(os.listdir(file)) - {"__pycache__"}))
        return file_digest(Path(file)) if os.path.isfile(file) else ""
    except OSError:
        return ""


@cache
def _pytest_build() -> str:
    spec = find_spec("_pytest")
    return _fingerprint(str(Path(spec.origin or "").with_name("_version.py"))) if spec else ""
