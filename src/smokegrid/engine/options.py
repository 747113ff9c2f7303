"""How cases are run, as opposed to what they are."""

import math
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from smokegrid.model.case import Level

MEMORY_PER_JOB = 2 * 2**30


@dataclass(frozen=True)
class EngineOptions:
    jobs: int | None = None  # cases at once; default: by cores and memory, or all of a cluster
    use_cache: bool = True
    plain: bool = False  # no short cuts: a new environment per case, and no stored bytecode
    level: Level = "run"  # probes above it are skipped
    ray: str | None = None  # the address of a cluster to run on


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
