"""Telling what the emulator could not do from what the packages did wrong."""

import errno
import os
import re
import signal
from contextlib import suppress
from pathlib import Path

from msgspec import structs

from smokegrid.engine.probing.steps import Raised, Trace
from smokegrid.model.cause import Cause
from smokegrid.model.results import ProbeResult
from smokegrid.packages.installed import InstalledPackages

_GUEST_DIED = re.compile(r"^qemu[\w-]*: uncaught target signal .*\n?", re.M)
_QEMU_DIED = re.compile(r"QEMU internal SIG\w+|qemu[\w-]*: (?:fatal|unhandled CPU exception).*")
_FATAL_SIGNALS = (signal.SIGABRT, signal.SIGBUS, signal.SIGFPE, signal.SIGILL, signal.SIGSEGV)
_NOT_STARTED = re.compile(rf"{os.strerror(errno.ENOEXEC)}|exit status 126\b")  # 126 is a shell's
_NOT_LOADED = re.compile(r"([^\s:'\"]+): cannot open shared object file")
_COMPILER = re.compile(
    r"(?<![\w.])(?:gcc|g\+\+|cc|c\+\+|cc1|cc1plus|clang|nvcc|rustc|ninja|cmake)(?![\w+.])"
    r"|\.(?:c|cc|cpp|cu|h)[:(][\d:)]+ (?:fatal )?error"
)
_CROSS_COMPILER = re.compile(
    r"aarch64-[\w-]+-(?:gcc|g\+\+|cc|c\+\+)"
)  # in an Arm Python's sysconfig


def read_emulated(trace: Trace, installed: InstalledPackages) -> None:
    """Take QEMU's own line out of a trace, and note there if a failure is the emulator's doing."""
    trace.stderr, guest_died = _GUEST_DIED.subn("", trace.stderr)
    if found := _QEMU_DIED.search(trace.stderr):
        trace.emulator_fault = f"the emulator crashed: {found[0]}"
    elif -(trace.status or 0) in _FATAL_SIGNALS and not guest_died and not trace.stack:
        trace.emulator_fault = "the emulator crashed"  # neither it nor Python saw the signal
    else:
        trace.emulator_fault = _limit_in_trace(trace, installed)


def is_emulators_fault(result: ProbeResult) -> bool:
    """Whether a step failed because of the emulator, so that no other cause may be put on it."""
    return bool(result.failed and result.why and result.why.kind == "probe-unknown")


def as_not_tested(result: ProbeResult) -> ProbeResult:
    """A probe that the emulator failed, as one that could not tell. Any other stays as it is."""
    if not is_emulators_fault(result):
        return result
    assert result.why
    asker = result.blame.asker if result.blame else None
    why = Cause("probe-unknown", result.why.message, subject=asker or "", external=True)
    return structs.replace(
        result, outcome="skipped", unknown=True, error=why.message, cause="", blame=None, why=why
    )


def limit_in_error(error: Raised, installed: InstalledPackages, started: bool = False) -> str:
    """The limit of emulation that an exception shows, if any. ``started``: it ran a program."""
    if error.chain[0][0] == "ModuleNotFoundError":
        return ""
    return _limit_in("\n".join(message for _, message in error.chain), installed, started)


def _limit_in_trace(trace: Trace, installed: InstalledPackages) -> str:
    started = any(item.kind in ("x", "n") for item in trace.inputs)  # n may be a child Python
    error = trace.answer.error if trace.answer else None
    if not error:
        return _limit_in(f"{trace.stdout}\n{trace.stderr}", installed, started)
    limit = limit_in_error(error, installed, started)
    if limit or not started or error.chain[0][0] == "ModuleNotFoundError":
        return limit
    # The program may have said why.
    complaints = [line for line in trace.stderr.splitlines() if "error" in line.lower()]
    return _limit_in("\n".join(complaints), installed, started)


def _limit_in(words: str, installed: InstalledPackages, started: bool) -> str:
    if _NOT_STARTED.search(words):
        return "the emulator cannot start an Arm program other than Python"
    if os.strerror(errno.ENOSYS) in words:
        return "the emulator lacks a system call"
    for library in _NOT_LOADED.findall(words):
        if _belongs_to_the_host(library, installed, started):
            return f"{os.path.basename(library)} is on this machine, but not for Arm"
    if _CROSS_COMPILER.search(words) or (started and _COMPILER.search(words)):
        return "this machine's compiler does not build for Arm"
    return ""


def _belongs_to_the_host(library: str, installed: InstalledPackages, may_be_built: bool) -> bool:
    """Whether a library that did not load is a system's, or was built here: no wheel brought it."""
    if "/" in library:
        if path := installed.relative(library):
            return os.path.exists(library) and not installed.owner(path)
        return may_be_built or os.path.exists(library)  # a temporary file may be gone by now
    for folder in os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep):
        if folder and Path(folder, library).exists():
            return True
    with suppress(OSError):
        return os.fsencode(f"/{library}\0") in Path("/etc/ld.so.cache").read_bytes()
    return False
