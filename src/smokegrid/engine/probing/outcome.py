"""From how a pytest probe ended, and what it did through the fixture, to its outcome."""

import inspect
import sysconfig
import traceback
from typing import Any

import pytest

from smokegrid.engine.probing.evidence import LONGEST_ERROR, TraceReader, is_external
from smokegrid.engine.probing.fixture import Activity, CellError, OutOfTime, Unknown
from smokegrid.model.cause import Cause
from smokegrid.model.results import ProbeResult
from smokegrid.model.text import clip, one_line

READ_ONLY = "read from the installed files"

_STANDARD_LIBRARY = sysconfig.get_path("stdlib")


class ControlFailed(Unknown):
    """The probe's control did not pass, so the probe could prove nothing."""


def not_known(reason: str, external: bool = True) -> ProbeResult:
    """The result of a probe that applies, and could not tell."""
    why = Cause("probe-unknown", one_line(reason), external=external)
    return ProbeResult("", "skipped", reason, unknown=True, why=why)


def reported_outcome(
    call: pytest.CallInfo[Any], report: pytest.TestReport, activity: Activity, reader: TraceReader
) -> ProbeResult:
    """The outcome that one of pytest's reports gives: of a set-up, a call or a subtest."""
    if not call.excinfo:
        if report.passed:
            return ProbeResult("", "pass")
        text = reader.clean(str(report.longrepr))  # as when a unittest case fails
        cause = Cause("exception", one_line(text))
        return ProbeResult.failure("fail", cause, clip(text, LONGEST_ERROR))

    error = call.excinfo.value
    if isinstance(error, CellError):
        return error._result
    if isinstance(error, pytest.xfail.Exception) and activity.errors:
        return activity.errors[-1]._result
    if isinstance(error, pytest.skip.Exception):
        reason = reader.clean(error.msg or "")
        if isinstance(error, ControlFailed):
            return not_known(reason, external=False)
        if isinstance(error, Unknown) or _is_from_importorskip(error):
            return not_known(reason)
        return ProbeResult("", "skipped", reason)

    text = clip(reader.clean(f"{call.excinfo.exconly()}\n\n{report.longrepr}"), LONGEST_ERROR)
    if isinstance(error, OutOfTime):
        return ProbeResult.failure("timeout", Cause("timeout", str(error), external=True), text)
    name = type(error).__name__
    external = is_external(kind.__name__ for kind in type(error).__mro__)
    cause = Cause("exception", reader.headline(name, str(error)), name, external=external)
    return ProbeResult.failure("fail", cause, text)


def judged(
    reported: ProbeResult, activity: Activity, method: str, reader: TraceReader
) -> ProbeResult:
    """A probe's outcome, given the worst that pytest reported. A pass has to prove something."""
    for error in activity.errors:
        if _went_unseen(error):
            return error._result
    if reported.failed or reported.unknown:
        return reported
    if activity.unknown is not None:
        return not_known(reader.clean(activity.unknown))
    if activity.finished < activity.started:
        return not_known("it ended before its work in the cell")
    if reported.outcome == "skipped" or activity.finished or method:
        return reported
    if activity.read_files:
        return ProbeResult("", "pass", method=READ_ONLY)
    return ProbeResult("", "skipped", "it ran nothing in the cell")


def worse(one: ProbeResult, other: ProbeResult) -> ProbeResult:
    """Of two reports on one probe, the one that stands. A subtest's skip yields to a pass."""
    return max((one, other), key=lambda result: (result.failed, result.unknown, not result.error))


def _went_unseen(error: CellError) -> bool:
    """Whether the last to catch a failure was a thread's or a task's machinery, not the probe."""
    if not error.__traceback__:
        return True
    frame = error.__traceback__.tb_frame
    if frame.f_code.co_flags & inspect.CO_COROUTINE:  # a task is native code, and adds no frame
        return frame.f_lasti == error.__traceback__.tb_lasti  # the coroutine got no further
    file = frame.f_code.co_filename
    machinery = ("threading.py", "concurrent/", "asyncio/", "multiprocessing/")
    return file.startswith(tuple(f"{_STANDARD_LIBRARY}/{name}" for name in machinery))


def _is_from_importorskip(error: BaseException) -> bool:
    """That looks at the harness's packages, so it says nothing of the cell."""
    frames = traceback.walk_tb(error.__traceback__)
    return any(frame.f_code is pytest.importorskip.__code__ for frame, _ in frames)
