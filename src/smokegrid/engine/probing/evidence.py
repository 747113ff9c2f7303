"""From what a process did to an outcome, its cause and the evidence for it.

This is the one place where the words of an exception or of a dying process are parsed.
"""

import builtins
import errno
import os
import re
import shutil
import signal
import types
from collections.abc import Iterable
from pathlib import Path

from smokegrid.engine.probing.emulated import limit_in_error
from smokegrid.engine.probing.steps import Frame, Raised, Trace
from smokegrid.model.cause import Blame, Cause, CauseKind
from smokegrid.model.errors import UndecidedError
from smokegrid.model.results import Outcome, ProbeResult
from smokegrid.model.text import (
    clip,
    count,
    one_line,
    printable,
    without_addresses,
    without_credentials,
    without_paths,
)
from smokegrid.packages.installed import Environment

LONGEST_ERROR = 8000

_OWN_FRAME = re.compile(r'^.*File "<(?:smokegrid|frozen importlib\.\w+|string)>".*\n', re.M)
_STACK_FRAME = re.compile(r'File "(.+)", line (\d+) in ')
_PRINTED_FRAME = re.compile(r'^(?:E? +File "(.+)", line (\d+)|(\S+\.py):(\d+): in )', re.M)
_PRINTED_ERROR = re.compile(r"^(?:E +)?(?:\w+\.)*([A-Z]\w*)(?:: ?(.*))?$", re.M)
_CHAIN_LINK = re.compile(r"^(?:The above exception was the direct|During handling of the).*", re.M)
_MISSING_MODULE = re.compile(r"No module named '(?P<module>[\w.]+)'")
_MISSING_NAMES = (
    re.compile(r"cannot import name '(?P<name>\w+)' from [\w ]*'(?P<module>[\w.]+)'"),
    re.compile(r"module '(?P<module>[\w.]+)'.* has no attribute '(?P<name>\w+)'"),
)
_MISSING_ATTRIBUTE = re.compile(r"(?:type object )?'([\w.]+)'(?: object)? has no attribute '(\w+)'")
_MISSING_SYMBOL = re.compile(r"undefined symbol: ")
_REFUSED_FILE = re.compile(r"(/.+?): undefined symbol: ")
_MISSING_LIBRARY = re.compile(r"cannot open shared object file|version `[\w.]+' not found")

# The machine can cause these as well as a package can.
_EXTERNAL_ERRORS = {"OSError", "MemoryError", "OutOfMemoryError", "SubprocessError"}
# Not SIGILL, which a sound wheel gets from a processor that is too old for it.
_OWN_SIGNALS = {signal.SIGABRT, signal.SIGSEGV, signal.SIGFPE, signal.SIGTRAP}


def is_external(families: Iterable[str]) -> bool:
    """Whether an exception with classes of these names may have its cause outside the cell."""
    return not _EXTERNAL_ERRORS.isdisjoint(families)


def printed_exception(text: str) -> Raised | None:
    """The last exception in a program's output, as Python or pytest prints one."""
    chain: list[tuple[str, str]] = []
    traces: list[list[Frame]] = []
    for part in _CHAIN_LINK.split(text):
        places = list(_PRINTED_FRAME.finditer(part.rpartition("Traceback (most recent")[2]))
        if places and (error := _PRINTED_ERROR.search(places[-1].string, places[-1].end())):
            chain.insert(0, (error[1], error[2] or ""))
            frames: list[Frame] = []
            traces.insert(0, frames)
            for place in places:
                frames.append((place[1] or place[3], int(place[2] or place[4])))
                if "/_pytest/" in frames[-1][0] and place is not places[-1]:
                    frames.clear()  # pytest only called what failed
    if not chain:
        return None
    families = [name for name, _ in chain]
    return Raised(chain, families, text, traces[0], 0, [], earlier_frames=traces[1:])


class TraceReader:
    """Reads one cell's traces. Its text holds no path, address or credential."""

    def __init__(
        self, environment: Environment, scratch: Path, secrets: Iterable[str], emulated: bool
    ) -> None:
        self.installed, self.emulated = environment.installed, emulated
        self._secrets, self._scratch = set(secrets), scratch
        self._names = {f"{site}/": "" for site in self.installed.sites}
        self._names |= {str(environment.root): "<env>", str(scratch): "<cell>"}
        if len(home := os.path.expanduser("~")) > len("/root"):
            self._names[f"{home}/"] = "/home/"  # which may have a space in it
        self._names[f"{environment.python.resolve().parent.parent}/lib/"] = "<python>/"

    def clean(self, text: str) -> str:
        """``text``, made fit to publish."""
        text = without_paths(without_credentials(printable(text), self._secrets), self._names)
        return without_addresses(text)

    def result(self, trace: Trace) -> ProbeResult:
        """The result of a step, which has yet to be given its probe's name."""
        if trace.passed:
            return ProbeResult("", "pass")
        error = trace.answer.error if trace.answer else None
        self.check_disk(error, trace)
        if trace.emulator_fault:
            result = self._emulator_failure(trace.emulator_fault, error.frames if error else ())
            streams = [trace.stderr]
        elif error:
            result, streams = self.raised(error), [trace.stdout, trace.stderr]
        else:
            result, streams = self._ended(trace), [trace.stdout]  # its evidence has stderr
        result.log = self.clean("\n".join(filter(None, streams))).strip()[-2000:]
        return result

    def blame(self, message: str, frames: Iterable[Frame]) -> Blame | None:
        """Who asked for what an error says is missing, and who lacks it. The last frame asked."""
        asker = where = None
        for file, line in frames:
            if path := self.installed.relative(file):
                asker = self.installed.owner(path)
                where = f"{printable(path)}:{line}" if asker else None
        module, name = _missing(message)
        lacker = self.installed.nearest_owner(module) if module else None
        blame = Blame(asker, where, lacker, f"{module}:{name}" if name else module)
        return blame if blame != Blame() else None

    def owners(self, frames: Iterable[Frame]) -> tuple[str, ...]:
        """The distributions whose code is in a traceback, the innermost first."""
        paths = [self.installed.relative(file) for file, _ in frames]
        names = map(self.installed.owner, filter(None, reversed(paths)))
        return tuple(dict.fromkeys(filter(None, names)))

    def _cause_of(self, error: Raised) -> tuple[CauseKind, Blame | None]:
        """The kind of an error and its blame. One raised in place of a miss gets those of that."""
        message = error.chain[0][1]
        kind, blame = _kind_of(message), self.blame(message, error.frames)
        asked = blame or Blame()
        if kind in ("exception", "missing-symbol") and (refused := self._refused_file(error)):
            return "missing-symbol", refused
        if kind != "exception":
            return kind, blame
        for spec in [error.lookup] if error.lookup else self._class_attributes(error):
            lacker = self.installed.nearest_owner(spec.partition(":")[0])
            if lacker and lacker != asked.asker:
                return "missing-name", Blame(asked.asker, asked.where, lacker, spec)
        for (_, text), frames in zip(error.chain[1:], error.earlier_frames, strict=False):
            earlier = self.blame(text, frames)
            if earlier and earlier.lacker not in (None, earlier.asker):
                return _kind_of(text), earlier
        return kind, blame

    def _refused_file(self, error: Raised) -> Blame | None:
        """The shared object that needs a missing symbol. Another package may have loaded it."""
        loaders = self.owners(error.frames)[:1]
        for _, message in error.chain:
            found = _REFUSED_FILE.search(message)
            path = self.installed.relative(found[1]) if found else None
            owner = self.installed.owner(path) if path else None
            if path and owner and owner not in loaders:
                return Blame(owner, printable(path))
        return None

    def _class_attributes(self, error: Raised) -> list[str]:
        """The attribute that an error says is missing, as the class and each base would have it."""
        found = _MISSING_ATTRIBUTE.match(error.chain[0][1])
        if not found:
            return []
        classes = error.classes or self._class_named(found[1])
        return [f"{module}:{name}.{found[2]}" for module, name in classes]

    def _class_named(self, dotted: str) -> list[tuple[str, str]]:
        """Where a class is defined that is known only by name, if just one distribution has it."""
        module, _, name = dotted.rpartition(".")
        if module:
            return [(module, name)]
        if hasattr(builtins, name) or hasattr(types, name):
            return []
        definition = re.compile(rf"class {name}[(:\[]".encode())
        found = {}
        for owner in self.installed.distributions:
            for module, files in self.installed.modules_of(owner).items():
                path = self.installed.site_of(owner) / (files.source or "")
                if owner not in found and path.is_file() and definition.search(path.read_bytes()):
                    found[owner] = (module, name)
        return list(found.values()) if len(found) == 1 else []

    def headline(self, error_type: str, message: str) -> str:
        """An error on one line, which is the same in every cell that has the fault."""
        lines = [line for line in self.clean(message).splitlines() if re.search(r"\w", line)]
        leads_on = lines and lines[0].rstrip().endswith(":")
        text = re.sub(r"0x[0-9a-f]{8,}", "0x...", " ".join(lines[: 2 if leads_on else 1]))
        text = re.sub(r"^(cannot import name '\w+' from '[\w.]+') \(\S+\)$", r"\1", text)
        return one_line(f"{error_type}: {text}" if text else error_type)

    def raised(self, error: Raised) -> ProbeResult:
        """The result of a step that ended with an exception."""
        if self.emulated and (limit := limit_in_error(error, self.installed)):
            return self._emulator_failure(limit, error.frames)
        error_type, message = error.chain[0]
        headline = self.headline(error_type, message)
        if (root := self.headline(*error.chain[-1])) != headline:
            headline += f"; after {root}"
        words = "\n".join(text for _, text in error.chain)
        is_native = bool(_MISSING_LIBRARY.search(words) or _MISSING_SYMBOL.search(words))
        kind, blame = self._cause_of(error)
        cause = Cause(
            kind=kind,
            message=headline,
            error=error_type,
            blame=blame,
            involved=self.owners(error.frames),
            external=is_native or is_external(error.families),
        )
        evidence = clip(self.clean(_full_account(error)).strip(), LONGEST_ERROR)
        return ProbeResult.failure("fail", cause, evidence)

    def _emulator_failure(self, fault: str, frames: Iterable[Frame]) -> ProbeResult:
        """It ends an interpreter as any failure does. ``as_not_tested`` then makes it a skip."""
        words = f"not tested under emulation: {self.clean(fault)}"
        cause = Cause("probe-unknown", one_line(words), blame=self.blame("", frames), external=True)
        return ProbeResult.failure("fail", cause, words)

    def _ended(self, trace: Trace) -> ProbeResult:
        frames = [(file, int(line)) for file, line in _STACK_FRAME.findall(trace.stack)]
        blame = self.blame("", reversed(frames))
        stderr = self.clean(trace.stderr).strip()
        outcome: Outcome
        if trace.timed_out:
            what = "the interpreter did not exit" if trace.answer else "no result"
            message = f"timeout: {what} within {round(trace.timed_out, 1):g} s"
            outcome, cause = "timeout", Cause("timeout", message, "", blame, external=True)
        else:
            message = self.headline(_ending(trace), _last_words(stderr))
            status = trace.status
            external = status is None or (status < 0 and -status not in _OWN_SIGNALS)
            outcome, cause = (
                "crash",
                Cause("crash", message, _signal(status), blame, external=external),
            )

        parts = [message]
        if stderr:
            parts.append(f"stderr ends:\n{stderr[-3000:]}")
        stack = _OWN_FRAME.sub("", trace.stack).partition("\nExtension modules")[0]
        parts.append(self.clean(stack).strip()[:4000])
        return ProbeResult.failure(outcome, cause, "\n\n".join(filter(None, parts)))

    def check_disk(self, error: Raised | None, trace: Trace) -> None:
        """Raise UndecidedError for a failure on a full disk, which says nothing of the packages."""
        no_space = os.strerror(errno.ENOSPC)
        said_so = no_space in trace.stderr
        if error:
            said_so |= error.errno in (errno.ENOSPC, errno.EDQUOT) or no_space in str(error.chain)
        places = filter(os.path.exists, (self._scratch, *self.installed.sites))
        writable = (place for place in places if os.access(place, os.W_OK))
        if said_so or any(shutil.disk_usage(place).free < 2**20 for place in writable):
            raise UndecidedError(f"the disk is full ({no_space})")


def _full_account(error: Raised) -> str:
    text = _OWN_FRAME.sub("", error.traceback)
    if not all(name in text for name, _ in error.chain):  # "raise ... from None" hides a link
        chain = "\n".join(f"{name}: {message}" for name, message in reversed(error.chain))
        text = f"{text}\nThe whole chain:\n{chain}" if text else chain
    if error.others:
        text += "\n".join([f"\n{count(len(error.others), 'module')} failed:", *error.others])
    return text


def _missing(message: str) -> tuple[str | None, str | None]:
    """The module that an error's message says is missing, or the module and the name it lacks."""
    if found := _MISSING_MODULE.search(message):
        return found["module"], None
    for pattern in _MISSING_NAMES:
        if found := pattern.search(message):
            return found["module"], found["name"]
    return None, None


def _kind_of(message: str) -> CauseKind:
    module, name = _missing(message)
    if module:
        return "missing-name" if name else "missing-module"
    if _MISSING_SYMBOL.search(message):
        return "missing-symbol"
    return "missing-library" if _MISSING_LIBRARY.search(message) else "exception"


def _signal(status: int | None) -> str:
    """The name of the signal that an exit status stands for, if it stands for one."""
    if status is None or status >= 0:
        return ""
    try:
        return signal.Signals(-status).name
    except ValueError:
        return f"signal {-status}"


def _ending(trace: Trace) -> str:
    if trace.status is None:
        return "the probe killed the process that watched it"
    if trace.status < 0:
        return _signal(trace.status) + (" at interpreter exit" if trace.answer else "")
    return (
        f"exit status {trace.status} {'at interpreter exit' if trace.answer else 'with no result'}"
    )


def _last_words(stderr: str) -> str:
    """What a process said last, ahead of any dump of its stack."""
    words = re.split(r"Fatal Python error: (?:Aborted|Segm|Bus|Illegal|Floating)", stderr)[0]
    thrown = re.findall(r"what\(\): +(.*)", words)
    lines = thrown or [line for line in words.splitlines() if re.search(r"\w", line)]
    return re.split(r"(?<=\w\w)\. +(?=[A-Z])", lines[-1])[0] if lines else ""
