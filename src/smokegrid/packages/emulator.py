"""An Arm Python under QEMU: getting one, testing it, and making it an environment's interpreter.

An emulated environment is made and filled by this machine's own Python. Its ``bin/python`` is then
replaced by a script that starts QEMU, so child Pythons and console scripts are emulated too.
"""

import os
import platform
import re
import shlex
import subprocess
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from smokegrid.model.case import Target
from smokegrid.model.errors import UndecidedError
from smokegrid.model.text import one_line, without_paths
from smokegrid.packages.conda import FetchError, conda_prefix
from smokegrid.packages.interpreters import Interpreter, compile_bytecode
from smokegrid.system.cache import CacheEntry, cache_dir
from smokegrid.system.files import digest, scratch_folder
from smokegrid.system.host import this_platform
from smokegrid.system.processes import capture

EMULATED_PLATFORM = "linux-aarch64"
SLOWDOWN = 10  # time limits are multiplied by this

_OLDEST_QEMU = 8  # 7.2 itself dies with SIGSEGV on sound packages
_CPU = "neoverse-n1"
_SYSROOT_GLIBCS = (17, 28, 34, 39)  # the minor versions that conda-forge has
_SYSROOT = "aarch64-conda-linux-gnu/sysroot"
_SELF_TEST = """
import ctypes, os, sys, threading, zlib
for library in ("libm.so.6", "libstdc++.so.6"):
    ctypes.CDLL(library)
thread = threading.Thread(target=zlib.compress, args=(b"",))
thread.start()
thread.join()
assert os.system(sys.argv[1]) == 0, "a child Python does not start"
print(os.uname().machine, "%d.%d.%d" % sys.version_info[:3], os.confstr("CS_GNU_LIBC_VERSION"))
"""


@dataclass(frozen=True)
class Emulation:
    """The paths of the user's own QEMU and Arm Python. Whichever is not named is fetched."""

    qemu: str = ""
    python: str = ""


@dataclass(frozen=True)
class Emulator:
    """QEMU with an Arm Python and its system libraries."""

    command: tuple[str, ...]  # QEMU and its options
    python: str
    identity: str  # changes when any of them is replaced
    glibc: str = ""  # 2.39

    def attach(self, root: Path) -> None:
        """Make it the interpreter of a virtual environment."""
        launcher = root / "bin" / "python"
        launcher.unlink(missing_ok=True)
        # With the script's path as its own name, Python finds the environment.
        line = f'exec {shlex.join(self.command)} -0 "$0" {shlex.quote(self.python)} "$@"'
        launcher.write_text(f"#!/bin/sh\n{line}\n")
        launcher.chmod(0o755)
        _set_home(root, self.python)

    def detach(self, root: Path, native: Interpreter) -> None:
        """Give an environment this machine's own Python back, with which uv installs."""
        (root / "bin" / "python").unlink()
        (root / "bin" / "python").symlink_to(native.path)
        _set_home(root, native.path)

    def self_test(self) -> tuple[str, str]:
        """Load libraries, and start a thread and a child. Returns the Python's version and glibc's.

        Raises UndecidedError if any of that fails.
        """
        with scratch_folder() as root:
            (root / "bin").mkdir()
            (root / "pyvenv.cfg").write_text("home = \n")
            self.attach(root)
            python = str(root / "bin" / "python")
            said = _output_of([python, "-c", _SELF_TEST, shlex.join([python, "-S", "-c", ""])])
        found = re.search(r"^aarch64 (\S+) glibc (\d+\.\d+)", said, re.M)
        if not found:
            raise _unusable(f"it is no Arm Python with glibc: {said}")
        return found[1], found[2]


def open_emulator(emulation: Emulation, target: Target, native: Interpreter) -> Emulator:
    """A tested emulator for ``target``. ``native`` is this machine's Python of the same version."""
    try:
        qemu = emulation.qemu or _fetch_qemu()
        _check_version(qemu)
        if emulation.python:
            python, sysroot = emulation.python, os.environ.get("QEMU_LD_PREFIX", "/")
        else:
            python, sysroot = _fetch_python(target, native)
    except FetchError as error:
        raise UndecidedError(
            f"cannot fetch the emulator: {error}. Or install QEMU {_OLDEST_QEMU} or later and an "
            "Arm Python, and name them with --emulator and --emulator-python"
        ) from error

    command = (qemu, "-L", os.path.abspath(sysroot), "-cpu", os.environ.get("QEMU_CPU") or _CPU)
    identity = digest(command, python, [os.stat(path).st_mtime_ns for path in (qemu, python)])
    emulator = Emulator(command, python, identity)
    tested = CacheEntry(cache_dir() / "readings" / f"emulator-{identity}.json")
    version, glibc = tested.read(tuple[str, str]) or emulator.self_test()
    tested.write((version, glibc))
    if not f"{version}.".startswith(f"{target.python}."):
        raise UndecidedError(
            f"--emulator-python is Python {version}, and this cell is for {target.python}; "
            "name another, or choose the cell's with --python"
        )
    return replace(emulator, glibc=glibc)


def _fetch_qemu() -> str:
    library, glibc = platform.libc_ver()
    if (this_platform(), library) != ("linux-x86_64", "glibc"):
        raise FetchError("conda-forge's QEMU is for linux-x86_64 with glibc")
    prefix = conda_prefix("linux-64", glibc, ["qemu-execve-aarch64 >=10"])
    return str(prefix / "bin" / "qemu-execve-aarch64")


def _fetch_python(target: Target, native: Interpreter) -> tuple[str, str]:
    """The Python, and the oldest sysroot in which every wheel for the target's glibc can load."""
    wanted = int(str(target.glibc).partition(".")[2])
    minor = next((minor for minor in _SYSROOT_GLIBCS if minor >= wanted), _SYSROOT_GLIBCS[-1])
    specs = [f"python {target.python}.*", "libstdcxx", f"sysroot_linux-aarch64 2.{minor}.*"]
    prefix = conda_prefix(EMULATED_PLATFORM, f"2.{minor}", specs, partial(_complete, native))
    return os.path.realpath(prefix / "bin" / "python3"), str(prefix / _SYSROOT)


def _complete(native: Interpreter, prefix: Path) -> None:
    """Put libstdc++ and the like where a system has them, and compile the standard library."""
    for library in prefix.glob("lib/*.so.*"):
        link = prefix / _SYSROOT / "lib64" / library.name
        if not os.path.lexists(link):
            link.symlink_to(library)
    compile_bytecode(native, map(str, prefix.glob("lib/python3*/**/*.py")))


def _check_version(qemu: str) -> None:
    found = re.search(r"version ((\d+)[\d.]*)", _output_of([qemu, "--version"]))
    if not found:
        raise _unusable(f"{os.path.basename(qemu)} does not say which QEMU it is")
    if int(found[2]) < _OLDEST_QEMU:
        raise UndecidedError(
            f"QEMU {found[1]} is too old: it crashes on sound packages. Install QEMU "
            f"{_OLDEST_QEMU} or later, or leave --emulator out to have one fetched"
        )


def _output_of(command: list[str]) -> str:
    try:
        done = capture(command, env={"PATH": os.defpath}, timeout=300)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise _unusable(str(error)) from error
    if done.returncode:
        last_line = done.stderr.strip().rpartition("\n")[2]
        raise _unusable(f"status {done.returncode}. {last_line}")
    return done.stdout


def _unusable(words: str) -> UndecidedError:
    return UndecidedError(
        f"the emulator failed its self-test: {one_line(without_paths(words), 200)}; check any "
        "--emulator, --emulator-python and QEMU_LD_PREFIX, or run `smokegrid cache clean emulators`"
    )


def _set_home(root: Path, python: str) -> None:
    """Tell an environment where its standard library is."""
    config = root / "pyvenv.cfg"
    others = [line for line in config.read_text().splitlines() if not line.startswith("home =")]
    config.write_text("\n".join([f"home = {os.path.dirname(python)}", *others, ""]))
