"""What this machine offers to probes."""

import os
import platform
import re
import shutil
import subprocess
from functools import cache

from msgspec import Struct


class Gpu(Struct, frozen=True):
    name: str
    capability: str  # "9.0"


class Host(Struct, frozen=True, omit_defaults=True):
    platform: str = ""  # linux-x86_64
    libc: str = ""  # glibc 2.36
    nvcc: str | None = None
    driver: str | None = None
    gpus: tuple[Gpu, ...] = ()

    @property
    def key(self) -> str:
        """A short name that says what kind of machine this is, and nothing of whose it is."""
        gpu = f"{self.gpus[0].name} (driver {self.driver})" if self.gpus else "no GPU"
        nvcc = f"nvcc {self.nvcc}" if self.nvcc else "no nvcc"
        return ", ".join(filter(None, (self.platform, self.libc, nvcc, gpu)))


def this_platform() -> str:
    system = {"darwin": "macos"}.get(platform.system().lower(), platform.system().lower())
    return f"{system}-{platform.machine().lower()}"


@cache
def this_host() -> Host:
    devices = visible_gpus()
    return Host(
        platform=this_platform(),
        libc=" ".join(platform.libc_ver()).strip(),
        nvcc=_nvcc_version(),
        driver=_nvidia_smi()[0][4] if devices else None,
        gpus=tuple(devices.values()),
    )


def visible_gpus() -> dict[str, Gpu]:
    """The GPUs that CUDA_VISIBLE_DEVICES allows, by UUID."""
    rows = _nvidia_smi()
    chosen = os.environ.get("CUDA_VISIBLE_DEVICES")
    if chosen is None:
        return {uuid: Gpu(name, capability) for _, uuid, name, capability, _ in rows}
    devices = {}
    for entry in map(str.strip, chosen.split(",")):
        if entry.startswith("MIG-") and rows:  # a slice, which the listing does not show
            devices[entry] = Gpu(rows[0][2], rows[0][3])
            continue
        found = [
            row
            for row in rows
            if entry == row[0] or (entry[:4] == "GPU-" and row[1].startswith(entry))
        ]
        if len(found) != 1:  # CUDA stops at the first entry that it does not know
            break
        devices[found[0][1]] = Gpu(found[0][2], found[0][3])
    return devices


@cache
def _nvidia_smi() -> list[list[str]]:
    query = "--query-gpu=index,uuid,name,compute_cap,driver_version"
    lines = _output("nvidia-smi", query, "--format=csv,noheader").splitlines()
    rows = [[part.strip() for part in line.split(",")] for line in lines]
    return [row for row in rows if len(row) == 5]


def _nvcc_version() -> str | None:
    homes = filter(None, (os.environ.get("CUDA_HOME"), os.environ.get("CUDA_PATH")))
    for nvcc in (*(os.path.join(home, "bin", "nvcc") for home in homes), "nvcc"):
        if found := re.search(r"release (\d+\.\d+)", _output(nvcc, "--version")):
            return found[1]
    return None


def _output(program: str, *arguments: str) -> str:
    if not shutil.which(program):
        return ""
    try:
        done = subprocess.run(
            [program, *arguments], capture_output=True, text=True, timeout=60, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return ""
    return done.stdout
