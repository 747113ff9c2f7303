"""From what a process did to an outcome, a one-line cause and the evidence for it."""

import errno
import os
import re
import shutil
import signal
from collections.abc import Iterable
from pathlib import Path

from smokegrid.environments.install import Environment
from smokegrid.errors import UndecidedError
from smokegrid.probing.outcome import Blame, Outcome, ProbeResult
from smokegrid.probing.work import Frame, Raised, Trace
from smokegrid.text import (
    clip,
    count,
    one_line,
    printable,
    without_addresses,
    without_credentials,
    without_paths,
)

LONGEST_ERROR = 8000
_OWN_FRAME = re.compile(r'^.*File "<(?:smokegrid|frozen importlib\.\w+|string)>".*\n', re.M)
_STACK_FRAME = re.compile(r'File "(.+)", line (\d+) in ')
_MISSING = (
    re.compile(r"No module named '(?P<module>[\w.]+)'"),
    re.compile(r"cannot import name '(?P<name>\w+)' from [\w ]*'(?P<module>[\w.]+)'"),
    re.compile(r"module '(?P<module>[\w.]+)'.* has no attribute '(?P<name>\w+)'"),
)


class Reader:
    """Reads one cell's traces. Its text holds no path, address or credential."""

    def __init__(self, environment: Environment, scratch: Path, secrets: Iterable[str]) -> None:
        self.contents, self._secrets, self._scratch = environment.contents, set(secrets), scratch
        self._names = {f"{site}/": "" for site in self.contents.sites}
        self._names |= {str(environment.root): "<env>", str(scratch): "<cell>"}
        if len(home := os.path.expanduser("~")) > len("/root"):
            self._names[f"{home}/"] = "/home/"  # which may have a space in it
        self._names[f"{environment.python.resolve().parent.parent}/lib/"] = "<python>/"

    def clean(self, text: str) -> str:
        text = without_paths(without_credentials(printable(text), self._secrets), self._names)
        return without_addresses(text)

    def result(self, name: str, trace: Trace) -> ProbeResult:
        if trace.passed:
            return ProbeResult(name, "pass")
        error = trace.answer.error if trace.answer else None
        self._check_disk(error, trace)
        result = self._raised(name, error) if error else self._ended(name, trace)
        streams = [trace.output.get("out", ""), trace.output.get("err", "") if error else ""]
        result.log = self.clean("\n".join(filter(None, streams))).strip()[-2000:]
        return result

    def blame(self, message: str, frames: Iterable[Frame]) -> Blame | None:
        places = [(self.contents.relative(file), line) for file, line in frames]
        path, line = next((place for place in reversed(places) if place[0]), (None, 0))
        asker = self.contents.owner(path) if path else None
        missing = next(filter(None, (pattern.search(message) for pattern in _MISSING)), None)
        blame = Blame(
            asker=asker,
            where=f"{printable(path)}:{line}" if path and asker else None,
            lacker=self.contents.nearest_owner(missing["module"]) if missing else None,
            missing=_missing_name(missing) if missing else None,
        )
        return blame if blame != Blame() else None

    def headline(self, kind: str, message: str) -> str:
        """The same in every cell that has the fault."""
        lines = [line for line in self.clean(message).splitlines() if re.search(r"\w", line)]
        leads_on = lines and lines[0].rstrip().endswith(":")
        text = re.sub(r"0x[0-9a-f]{8,}", "0x...", " ".join(lines[: 2 if leads_on else 1]))
        text = re.sub(r"^(cannot import name '\w+' from '[\w.]+') \(\S+\)$", r"\1", text)
        return one_line(f"{kind}: {text}" if text else kind)

    def _raised(self, name: str, error: Raised) -> ProbeResult:
        kind, message = error.chain[0]
        chain = "\n".join(f"{kind}: {message}" for kind, message in reversed(error.chain))
        told = _OWN_FRAME.sub("", error.traceback)
        if not all(kind in told for kind, _ in error.chain):  # "raise ... from None" hides a link
            told = f"{told}\nThe whole chain:\n{chain}" if told else chain
        if error.others:
            told += "\n".join([f"\n{count(len(error.others), 'module')} failed:", *error.others])
        cause = self.headline(kind, message)
        if len(error.chain) > 1 and (root := self.headline(*error.chain[-1])) != cause:
            cause += f"; after {root}"
        text = clip(self.clean(told).strip(), LONGEST_ERROR)
        return ProbeResult(name, "fail", text, cause, self.blame(message, error.frames))

    def _ended(self, name: str, trace: Trace) -> ProbeResult:
        frames = [(file, int(line)) for file, line in _STACK_FRAME.findall(trace.stack)]
        stack = self.clean(_OWN_FRAME.sub("", trace.stack).partition("\nExtension modules")[0])
        stderr = self.clean(trace.output.get("err", "")).strip()
        outcome: Outcome = "timeout" if trace.timed_out else "crash"
        if trace.timed_out:
            what = "the interpreter did not exit" if trace.answer else "no result"
            cause = f"timeout: {what} within {round(trace.timed_out, 1):g} s"
        else:
            when = " at interpreter exit" if trace.answer else ""
            cause = self.headline(_ending(trace.status, when), _native_message(stderr))
        parts = [cause, stderr and f"stderr ends:\n{stderr[-3000:]}", stack.strip()[:4000]]
        text = "\n\n".join(filter(None, parts))
        return ProbeResult(name, outcome, text, cause, self.blame("", reversed(frames)))

    def _check_disk(self, error: Raised | None, trace: Trace) -> None:
        """A failure on a full disk says nothing of the packages."""
        words = f"{error.chain if error else ''} {trace.output.get('err', '')}"
        places = (self._scratch, *self.contents.sites)
        if (
            (error and error.errno in (errno.ENOSPC, errno.EDQUOT))
            or os.strerror(errno.ENOSPC) in words
            or any(os.path.exists(x) and shutil.disk_usage(x).free < 2**20 for x in places)
        ):
            raise UndecidedError(f"the disk is full ({os.strerror(errno.ENOSPC)})")


def _missing_name(found: re.Match[str]) -> str:
    name = found.groupdict().get("name")
    return f"{found['module']}:{name}" if name else found["module"]


def _ending(status: int | None, when: str) -> str:
    if status is None:
        return "the probe killed the process that watched it"
    if status >= 0:
        return f"exit status {status}{when or ' with no result'}"
    try:
        return signal.Signals(-status).name + when
    except ValueError:
        return f"signal {-status}{when}"


def _native_message(stderr: str) -> str:
    """The last words of the process, ahead of any dump of its stack."""
    words = re.split(r"Fatal Python error: (?:Aborted|Segm|Bus|Illegal|Floating)", stderr)[0]
    thrown = re.findall(r"what\(\): +(.*)", words)
    lines = thrown or [line for line in words.splitlines() if re.search(r"\w", line)]
    return re.split(r"(?<=\w\w)\. +(?=[A-Z])", lines[-1])[0] if lines else ""
