"""Running a user's own command, such as a test suite, inside a cell."""

import os
import re
import shlex
import tempfile
from collections import Counter
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

from msgspec import structs

from smokegrid.engine.probing.evidence import LONGEST_ERROR, TraceReader, printed_exception
from smokegrid.engine.probing.prober import Prober
from smokegrid.engine.probing.steps import Raised, Step, Trace
from smokegrid.model.cause import Cause, SuiteCounts
from smokegrid.model.errors import UndecidedError
from smokegrid.model.results import ProbeResult
from smokegrid.model.text import clip

# Where the cell lacks one of these, the one further along PATH would test another environment.
PYTHON_TOOLS = ("pytest", "py.test", "pip", "pip3", "coverage")
NO_TESTS = 5  # the exit status of pytest and unittest when they find none
PROGRAM_NOT_FOUND = "ProgramNotFound"  # the error of a command that the shell cannot start

_NO_PROGRAM = 127  # the shell's exit status for that
_PYTEST_SUMMARY = re.compile(r"^=* ?((?:\d+ \w+(?:, )?)+|no tests ran) in [\d.]+s", re.M)
_UNITTEST_SUMMARY = re.compile(r"^Ran (\d+) tests? in \S+\s+[A-Z ]+(?:\(skipped=(\d+)\))?$", re.M)


def run_command(prober: Prober, command: str, folder: Path | None, limit: float) -> ProbeResult:
    """Run a shell command in ``folder``, with the cell's programs first on PATH."""
    own = Path(tempfile.mkdtemp(prefix="command-", dir=prober.scratch))
    report, missing = own / "junit.xml", own / "missing"
    _write_stand_ins(own / "bin", missing)
    options = shlex.join([f"--junitxml={report}", "--tb=native", "-o", f"cache_dir={own}/cache"])
    step = Step("command", (command, str(folder or "."), str(own / "bin"), options))
    with closing(prober.new_process()) as process:
        trace = prober.trace(process, step, limit, is_last=True)

    tool = missing.read_text().strip() if missing.exists() else ""
    if tool or (trace.status and "No module named pytest" in trace.stderr):
        raise UndecidedError(
            f"the command needs {tool or 'pytest'}, which is not in the cell; "
            "name a dependency group that has it with --group, or add it to the requirements"
        )
    junit = report.read_text(errors="replace") if report.exists() else ""
    for site in prober.installed.sites:  # pytest writes paths relative to where it runs
        relative = re.compile(rf"^{re.escape(os.path.relpath(site, folder))}/", re.M)
        junit, trace.stdout, trace.stderr = (
            relative.sub(f"{site}/", text) for text in (junit, trace.stdout, trace.stderr)
        )
    result = _result(trace, junit, prober.reader)
    result.seconds = round(trace.seconds, 2)
    return result


def _write_stand_ins(folder: Path, missing: Path) -> None:
    """Programs that only write their name to ``missing``. They come right after the cell's own."""
    folder.mkdir()
    for tool in PYTHON_TOOLS:
        (folder / tool).write_text(
            f"#!/bin/sh\necho {tool} > {shlex.quote(str(missing))}\nexit 127"
        )
        (folder / tool).chmod(0o755)


def _result(trace: Trace, junit: str, reader: TraceReader) -> ProbeResult:
    has_ended = not trace.timed_out and not trace.answer  # an answer: it never ran
    if has_ended and trace.status in (0, NO_TESTS) and (why := _why_untested(trace, junit)):
        return ProbeResult("", "skipped", why, unknown=True, why=Cause("probe-unknown", why))
    if has_ended and trace.status == 0:
        return ProbeResult("", "pass")
    if trace.emulator_fault:
        return reader.result(trace)
    if trace.answer or trace.timed_out or trace.status is None or trace.status < 0:
        return reader.result(replace(trace, stack=trace.stack or trace.stderr))

    output = "\n".join(filter(None, (trace.stdout, trace.stderr)))
    failures, total = _pytest_failures(junit)
    if failures:
        result = _most_shared(failures, total, reader)
    elif error := printed_exception(trace.stderr) or printed_exception(trace.stdout):
        result = reader.raised(error)
    else:
        last_line = (trace.stderr.strip() or trace.stdout.strip()).rpartition("\n")[2]
        message = reader.headline(f"exit status {trace.status}", last_line)
        evidence = clip(reader.clean(f"{message}\n\n{output}").strip(), LONGEST_ERROR)
        cause = Cause("exception", message)
        if trace.status == _NO_PROGRAM:
            cause = Cause("exception", message, PROGRAM_NOT_FOUND, external=True)
        result = ProbeResult.failure("fail", cause, evidence)
    reader.check_disk(None, trace)
    result.log = reader.clean(output).strip()[-2000:]
    return result


def _why_untested(trace: Trace, junit: str) -> str:
    """Why a suite that did not fail proves nothing. Empty if a test ran, or it is no suite."""
    outcomes = []
    for summary in _PYTEST_SUMMARY.findall(trace.stdout):
        outcomes += re.findall(r"\d+ (\w+)", summary) or ["deselected"]
    for total, skipped in _UNITTEST_SUMMARY.findall(trace.stderr):
        if total == "0":
            outcomes.append("deselected")
        else:
            outcomes.append("skipped" if total == skipped else "passed")
    for test in _test_cases(junit):  # pytest may have been told to print no summary
        outcomes.append("passed" if test.find("skipped") is None else "skipped")
    ran = set(outcomes) - {"skipped", "deselected", "xfailed", "warning", "warnings"}
    if ran or not (outcomes or (junit and trace.status)):
        return ""
    if {"skipped", "xfailed"}.intersection(outcomes):
        return "every test was skipped or expected to fail, so the suite shows nothing"
    return "the suite found no test to run"


def _test_cases(junit: str) -> list[ElementTree.Element]:
    try:
        return list(ElementTree.fromstring(junit).iter("testcase"))
    except ElementTree.ParseError:
        return []


def _pytest_failures(junit: str) -> tuple[list[Raised], int]:
    """The exception of each test that failed, and the number of tests, if pytest was run."""
    tests = _test_cases(junit)
    failures = []
    for test in tests:
        for failure in [*test.findall("failure"), *test.findall("error")][:1]:
            text = failure.text or ""
            unparsed = Raised([("Failed", failure.get("message", ""))], [], text, [], 0, [])
            failures.append(printed_exception(text) or unparsed)
    return failures, len(tests)


def _most_shared(failures: list[Raised], total: int, reader: TraceReader) -> ProbeResult:
    """The result for the exception that most failures share."""
    headlines = [reader.headline(*failure.chain[0]) for failure in failures]
    ((headline, sharing),) = Counter(headlines).most_common(1)
    result = reader.raised(failures[headlines.index(headline)])
    assert result.why
    result.why = structs.replace(result.why, tests=SuiteCounts(total, len(failures), sharing))
    return result
