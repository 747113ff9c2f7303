"""Timing a command, with the memory of all its processes and the disk that it fills."""

import os
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float  # of all its processes
    own_memory: int  # peak resident size of the command's first process
    all_memory: int  # peak sum of resident sizes
    disk: int


def measure(command: Sequence[str | Path], folder: Path, env: Mapping[str, str]) -> Cost:
    """Output goes to ``folder``/log. The exit status is not looked at: peers fail on red cells."""
    own = everything = 0
    with (folder / "log").open("w") as log:
        started, spent = time.monotonic(), children_cpu()
        process = subprocess.Popen(command, cwd=folder, env=env, stdout=log, stderr=log)
        top, patience = psutil.Process(process.pid), 0.1
        while process.returncode is None:
            with suppress(psutil.Error):
                sizes = [one.memory_info().rss for one in (top, *top.children(recursive=True))]
                own, everything = max(own, sizes[0]), max(everything, sum(sizes))
            with suppress(subprocess.TimeoutExpired):
                process.wait(patience)
            patience = min(1.0, patience * 1.2)
        seconds = time.monotonic() - started
    return Cost(seconds, children_cpu() - spent, own, everything, disk_use(folder))


def children_cpu() -> float:
    times = os.times()
    return times.children_user + times.children_system


def disk_use(folder: Path) -> int:
    """Without hard links into uv's cache, which take no more room."""
    total = 0
    for parent, _, names in os.walk(folder):
        statuses = [os.lstat(os.path.join(parent, name)) for name in names]
        total += os.lstat(parent).st_blocks * 512
        total += sum(status.st_blocks * 512 for status in statuses if status.st_nlink == 1)
    return total
