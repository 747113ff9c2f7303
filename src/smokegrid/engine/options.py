"""How cases are run, as opposed to what they are."""

import math
import os
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from smokegrid.model.case import Case, Level, Target
from smokegrid.packages.emulator import Emulation
from smokegrid.packages.locks.targets import DEFAULT_GLIBC

MEMORY_PER_JOB = 2 * 2**30


@dataclass(frozen=True)
class EngineOptions:
    jobs: int | None = None  # cases at once; default: by cores and memory, or all of a cluster
    use_cache: bool = True
    plain: bool = False  # no short cuts: a new environment per case, and no stored bytecode
    level: Level = "run"  # probes above it are skipped
    ray: str | None = None  # the address of a cluster to run on
    platform: str | None = None  # of the cases that name none; default: wherever they run
    glibc: str | None = None  # of the cases for another platform that name none
    emulation: Emulation | None = None  # without it, another platform's versions are replayed

    def target(self, python: str) -> Target:
        """What a case is about if it names only its Python."""
        return Target(python, self.platform, self.platform and (self.glibc or DEFAULT_GLIBC))

    def placed(self, case: Case) -> Case:
        """A case with these options' platform and glibc, unless it has its own."""
        own = case.target
        if not own.platform:
            return replace(case, target=self.target(own.python))
        return replace(case, target=replace(own, glibc=own.glibc or self.glibc or DEFAULT_GLIBC))


def default_jobs() -> int:
    """How many cases this machine can run at once. A container's limits count too."""
    import psutil

    affinity = getattr(os, "sched_getaffinity", None)
    cores = len(affinity(0)) if affinity else os.cpu_count() or 1
    memory = psutil.virtual_memory().available
    with suppress(OSError, ValueError):
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        cores = min(cores, math.ceil(int(quota) / int(period)))
    with suppress(OSError, ValueError):
        memory = min(memory, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return max(1, min(cores, memory // MEMORY_PER_JOB))
