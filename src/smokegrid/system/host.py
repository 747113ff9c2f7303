"""What this machine offers to probes: its platform, its CUDA compiler and its GPUs."""

import os
import platform
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout
from msgspec import Struct, structs

from smokegrid.model.errors import UndecidedError
from smokegrid.model.results import Gpu, Host
from smokegrid.system.files import digest
from smokegrid.system.processes import capture, check_not_cancelled

_NO_DEVICES = 6  # nvidia-smi's exit status where the driver works and has no GPU
_TO_GO_WITHOUT = "set CUDA_VISIBLE_DEVICES to nothing to run without a GPU"


class Machine(Struct, frozen=True):
    """A host, with what is needed to use it and has no place in a published result."""

    host: Host
    devices: dict[str, Gpu]  # the visible GPUs, by UUID
    gpu_locks: str  # a folder. Not in the cache, which two runs on one machine need not share


class _ListedGpu(NamedTuple):
    """One line of nvidia-smi's listing."""

    number: str
    uuid: str
    name: str
    capability: str
    driver: str


def this_platform() -> str:
    """Such as linux-x86_64."""
    system = platform.system().lower().replace("darwin", "macos")
    return f"{system}-{platform.machine().lower()}"


def inspect_machine() -> Machine:
    """Look at this machine as it is now."""
    host = Host(this_platform(), " ".join(platform.libc_ver()).strip(), _nvcc_version())
    locks = os.path.join(tempfile.gettempdir(), f"smokegrid-gpus-{os.getuid()}")
    try:
        visible = _visible_gpus()
    except UndecidedError as error:
        return Machine(structs.replace(host, gpu_problem=str(error)), {}, locks)
    devices = {gpu.uuid: Gpu(gpu.name, gpu.capability) for gpu in visible}
    if visible:
        host = structs.replace(host, driver=visible[0].driver, gpus=tuple(devices.values()))
    return Machine(host, devices, locks)


@contextmanager
def gpu_turn(devices: Sequence[str], machine: Machine) -> Iterator[str]:
    """Wait for any one of ``devices``, and hold it against other cells and other runs."""
    folder = Path(machine.gpu_locks)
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
        check_not_cancelled()
        time.sleep(0.05)


def _visible_gpus() -> list[_ListedGpu]:
    """The GPUs that CUDA_VISIBLE_DEVICES allows. Raises UndecidedError if they cannot be told."""
    chosen = os.environ.get("CUDA_VISIBLE_DEVICES")
    if chosen is None:
        return _list_gpus()
    if not re.match(r"\s*(\d|GPU-|MIG-)", chosen):
        return []
    listed = _list_gpus()
    visible = []
    for entry in chosen.split(","):
        gpu = _named_gpu(entry.strip(), listed)
        if not gpu:  # CUDA stops at the first entry that it does not know
            break
        visible.append(gpu)
    return visible


def _named_gpu(entry: str, listed: list[_ListedGpu]) -> _ListedGpu | None:
    """The GPU that one entry of CUDA_VISIBLE_DEVICES stands for."""
    if entry.startswith("MIG-") and listed:  # a slice, which the listing does not show
        return listed[0]._replace(uuid=entry)
    if entry.startswith("GPU-"):
        found = [gpu for gpu in listed if gpu.uuid.startswith(entry)]
        return found[0] if len(found) == 1 else None
    # CUDA numbers GPUs from the fastest, and nvidia-smi by their place on the bus.
    alike = len({(gpu.name, gpu.capability) for gpu in listed}) <= 1
    if entry.isdecimal() and not alike and os.environ.get("CUDA_DEVICE_ORDER") != "PCI_BUS_ID":
        raise UndecidedError(
            f"this machine's GPUs differ, so CUDA_VISIBLE_DEVICES={entry} does not say which is "
            "meant; give its UUID, or set CUDA_DEVICE_ORDER=PCI_BUS_ID"
        )
    return next((gpu for gpu in listed if gpu.number == entry), None)


def _list_gpus() -> list[_ListedGpu]:
    if not shutil.which("nvidia-smi"):
        return []
    query = "--query-gpu=index,uuid,name,compute_cap,driver_version"
    try:
        done = capture(["nvidia-smi", query, "--format=csv,noheader"], timeout=60)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise UndecidedError(f"nvidia-smi did not answer; mend it, or {_TO_GO_WITHOUT}") from error
    if done.returncode not in (0, _NO_DEVICES):
        raise UndecidedError(
            f"nvidia-smi failed with status {done.returncode}; mend the driver, or {_TO_GO_WITHOUT}"
        )
    listed = []
    for line in done.stdout.splitlines():
        fields = [field.strip() for field in line.split(",")]
        if len(fields) == len(_ListedGpu._fields):
            listed.append(_ListedGpu(*fields))
    return listed


def _nvcc_version() -> str | None:
    homes = filter(None, (os.environ.get("CUDA_HOME"), os.environ.get("CUDA_PATH")))
    for nvcc in (*(os.path.join(home, "bin", "nvcc") for home in homes), "nvcc"):
        with suppress(OSError, subprocess.TimeoutExpired):
            said = capture([nvcc, "--version"], timeout=60).stdout
            if found := re.search(r"release (\d+\.\d+)", said):
                return found[1]
    return None
