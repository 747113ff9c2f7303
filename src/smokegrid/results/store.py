"""Reading and writing results.json.

Files from earlier releases and other writers hold a cause only as text. This is the one place that
reads such text back into data.
"""

import re
from pathlib import Path
from typing import Any

import msgspec
from packaging.utils import canonicalize_name

from smokegrid.model.case import NOTE_KINDS
from smokegrid.model.cause import Blame, Cause, CauseKind, Declared
from smokegrid.model.errors import BadInputError
from smokegrid.model.results import FORMAT, CellResult, ProbeResult, Results
from smokegrid.model.text import one_line
from smokegrid.system.files import read_text

FILE_NAME = "results.json"

# Sentences of files that have no ``why``. They are part of format 1, and so never change.
_NOT_LOCKED = "no probed package is locked here"
_ACCEPTED_GAP = " (accepted)"
_NO_PROBE = "no deciding probe ran"
_FATAL_NOTE = " is fatal in this matrix"
_BORROWED = re.compile(r"the borrowed (?P<name>\S+) is \S+, but (?P<conflict>.*)")
_COULD_NOT_TELL = re.compile(r"(?P<probe>.+?) could not tell: (?P<message>.*)")
_PARTIES = re.compile(r" \((?:(?:in|asked by) \S+ \S+ at [^()]+|\S+ \S+ lacks it)\).*")
_REQUIRES = re.compile(
    r"(?:all versions of )?(?P<asker>\w[\w.-]*)(?:\[[^\]]*\])?(?:==(?P<version>\S+)|\S*)"
    r" requires (?P<asked>.+)"
)
_PACKAGE_NAME = re.compile(r"\w[\w.-]*")
_ERROR_TYPE = re.compile(r"(?:SIG[A-Z0-9]+\b|[A-Za-z_][\w.]*(?=: |$))")
_MISSING_KINDS: dict[CauseKind, re.Pattern[str]] = {
    "missing-module": re.compile(r"No module named '"),
    "missing-name": re.compile(r"cannot import name '|module '[\w.]+'.* has no attribute '"),
    "missing-symbol": re.compile(r"undefined symbol: "),
    "missing-library": re.compile(r"cannot open shared object file|version `[\w.]+' not found"),
}


def load_results(path: Path) -> Results:
    """Read a results.json, or the one in a folder."""
    file = _results_file(path)
    try:
        data = msgspec.json.decode(read_text(file))
        version = data.get("format") if isinstance(data, dict) else None
        if isinstance(version, int) and version != FORMAT:
            raise BadInputError(
                f"{file}: it has format {version}, and this smokegrid reads format {FORMAT}; "
                "upgrade smokegrid"
            )
        _drop_null_texts(data)
        results = msgspec.convert(data, Results)
    except msgspec.DecodeError as error:
        raise BadInputError(f"{file}: not a smokegrid results file: {error}") from error
    for cell in results.cells:
        cell.pins = {canonicalize_name(name): value for name, value in cell.pins.items()}
    return results


def is_same_file(first: Path, second: Path) -> bool:
    """Whether two paths, each a results file or its folder, lead to one file."""
    try:
        return _results_file(first).samefile(_results_file(second))
    except OSError:
        return False


def _results_file(path: Path) -> Path:
    return path / FILE_NAME if path.is_dir() else path


def _drop_null_texts(data: Any) -> None:
    """Remove a reason or an error that is null, which is how other writers say there is none."""
    for cell in _records(data, "cells"):
        for record in [cell, *_records(cell, "probes")]:
            for name in ("reason", "error"):
                if name in record and record[name] is None:
                    del record[name]


def _records(data: Any, key: str) -> list[dict[str, Any]]:
    """The objects in the list ``data[key]``. Any other shape is left for validation to report."""
    if not isinstance(data, dict) or not isinstance(data.get(key), list):
        return []
    return [record for record in data[key] if isinstance(record, dict)]


def dump_results(results: Results) -> bytes:
    """The content of a results.json."""
    data = msgspec.to_builtins(results)
    for cell in data["cells"]:  # these are there even when empty
        cell.setdefault("reason", "")
        for probe in cell.setdefault("probes", []):
            probe.setdefault("error", "")
    return msgspec.json.format(msgspec.json.encode(data), indent=1) + b"\n"


def cause_of(cell: CellResult) -> Cause | None:
    """Why a cell did not pass: its ``why``, or else what its stored text says. None for a pass."""
    if cell.why or cell.verdict == "pass":
        return cell.why
    reason = one_line(cell.reason, 1000)
    if cell.verdict == "conflict":
        return Cause("conflict", reason, declared=_declared_in(reason))
    if cell.verdict == "no-wheel":
        return Cause("no-wheel", reason)
    if cell.verdict == "untested":
        return _untested_cause(reason)
    if cell.verdict == "undecided":
        return _undecided_cause(reason)
    return _broken_cause(cell, reason)


def probe_cause_of(probe: ProbeResult) -> Cause | None:
    """Why a probe failed or could not tell. None if it passed or did not apply."""
    if probe.why:
        return probe.why
    if probe.unknown:
        return Cause("probe-unknown", one_line(probe.error))
    if not probe.failed:
        return None
    last_line = probe.error.strip().rpartition("\n")[2]  # where a traceback has its message
    return _failure(probe.outcome, one_line(probe.cause, 500) or one_line(last_line), probe.blame)


def _declared_in(reason: str) -> tuple[Declared, ...]:
    """The requirements in a conflict's reason, as in ``a==1 requires b>=2; b==2 requires c``."""
    declared = []
    for clause in reason.split("; "):
        match = _REQUIRES.fullmatch(clause)
        if not match:
            continue
        for asked in match["asked"].split(" and "):
            if name := _PACKAGE_NAME.match(asked):
                required = canonicalize_name(name[0])
                declared.append(Declared(match["asker"], match["version"], required, asked))
    return tuple(declared)


def _untested_cause(reason: str) -> Cause:
    if reason == _NOT_LOCKED or reason.endswith(_ACCEPTED_GAP):
        return Cause("not-applicable", reason)
    if match := _BORROWED.fullmatch(reason):
        return Cause("borrowed-conflict", match["conflict"], subject=match["name"])
    return Cause("no-probe", reason.removeprefix(_NO_PROBE).removeprefix(": "))


def _undecided_cause(reason: str) -> Cause:
    if match := _COULD_NOT_TELL.fullmatch(reason):
        return Cause("probe-unknown", match["message"], subject=match["probe"])
    return Cause("harness", reason, external=True)


def _broken_cause(cell: CellResult, reason: str) -> Cause:
    note_kind, fatal, rest = reason.partition(_FATAL_NOTE)
    if fatal and note_kind in NOTE_KINDS:
        return Cause("fatal-note", rest.removeprefix(": "), subject=note_kind)
    if message := one_line(cell.cause, 500) or _PARTIES.sub("", reason):
        return _failure(cell.verdict, message, cell.blame)
    for probe in cell.probes:
        if probe.failed and probe.decides and (cause := probe_cause_of(probe)):
            return _failure(cell.verdict, cause.message, cell.blame or cause.blame)
    return _failure(cell.verdict, "", cell.blame)


def _failure(outcome: str, message: str, blame: Blame | None) -> Cause:
    if outcome == "timeout":
        return Cause("timeout", message, blame=blame, external=True)
    error = ""
    if match := _ERROR_TYPE.match(message):
        error = match[0]
    if outcome == "crash":
        return Cause("crash", message, error, blame)
    kind = _failure_kind(message, blame)
    return Cause(kind, message, error, blame, external=kind == "missing-library")


def _failure_kind(message: str, blame: Blame | None) -> CauseKind:
    if blame and blame.missing:
        return "missing-name" if ":" in blame.missing else "missing-module"
    for kind, pattern in _MISSING_KINDS.items():
        if pattern.search(message):
            return kind
    return "exception"
