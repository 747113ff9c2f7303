"""Taking turns on this machine's GPUs, with other cells and with other runs."""

import os
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from smokegrid.files import digest
from smokegrid.processes import check_not_stopping


def lock_folder() -> Path:
    """Not in the cache, which two runs on one machine need not share."""
    return Path(tempfile.gettempdir(), f"smokegrid-gpus-{os.getuid()}")


@contextmanager
def gpu_turn(devices: Sequence[str], folder: Path) -> Iterator[str]:
    """Wait for any one of ``devices``, and hold it."""
    folder.mkdir(parents=True, exist_ok=True)
    while True:
        for device in devices:
            lock = FileLock(folder / f"{digest(device)}.lock", blocking=False)
            try:
                lock.acquire()
            except Timeout:
                continue
            try:
                yield device
            finally:
                lock.release()
            return
        check_not_stopping()
        time.sleep(0.05)
