"""The pytest plugin for one cell: applies the marks, and turns reports into probe results."""

import time
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest
from msgspec import structs

from smokegrid.errors import BadInputError, UndecidedError
from smokegrid.matrix.model import Level
from smokegrid.matrix.selectors import Facts
from smokegrid.probing.alarm import OutOfTime, limited
from smokegrid.probing.evidence import LONGEST_ERROR
from smokegrid.probing.fixture import Cell, CellError, Unknown
from smokegrid.probing.gpu import gpu_turn
from smokegrid.probing.host import visible_gpus
from smokegrid.probing.marks import Terms, terms_of
from smokegrid.probing.outcome import ProbeResult
from smokegrid.probing.prober import Prober
from smokegrid.text import clip, one_line


@dataclass(frozen=True)
class Setting:
    facts: Facts
    timeout: float
    level: Level
    gpu_locks: Path


class Collector:
    """With ``every_test`` off, a test that does not take ``cell`` is left alone."""

    def __init__(self, prober: Prober, setting: Setting, every_test: bool = True) -> None:
        self.results: dict[str, ProbeResult] = {}  # by node id
        self.planned: list[str] = []
        self.files: set[Path] = set()
        self.only: list[str] | None = None  # names
        self.trouble: UndecidedError | None = None
        self.mistake: str = ""
        self._prober, self._setting, self._every_test = prober, setting, every_test
        self._terms: dict[str, Terms] = {}
        self._names: dict[str, str] = {}
        self._controls: dict[str, list[pytest.Item]] = {}
        self._cells: dict[str, Cell] = {}

    def open_cell(self, item: pytest.Item) -> Iterator[Cell]:
        terms, setting = self._terms[item.nodeid], self._setting
        gpus = visible_gpus()
        gpu, alone = next(iter(gpus.values()), None), None
        with ExitStack() as turn:
            if terms.devices:
                device = turn.enter_context(gpu_turn(terms.devices, setting.gpu_locks))
                gpu, alone = gpus[device], {"CUDA_VISIBLE_DEVICES": device}
            cell = Cell(self._prober, item.path.parent, setting.timeout, gpu, alone)
            self._cells[item.nodeid] = cell
            yield cell

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        if report.failed:
            self.mistake = self.mistake or f"{report.nodeid} cannot be loaded:\n{report.longrepr}"
        elif report.skipped:  # as by importorskip, which looks outside the cell
            why = report.longrepr[2] if isinstance(report.longrepr, tuple) else "skipped"
            name, why = report.nodeid, self._prober.reader.clean(why)
            self.results[name] = ProbeResult(name, "skipped", why, unknown=True)
            self.files.add(collector.path)
        return report

    @pytest.hookimpl(wrapper=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None]:
        probes = [x for x in items if self._every_test or "cell" in getattr(x, "fixturenames", ())]
        repeats = Counter(item.name for item in probes)
        try:
            for item in probes:
                if "cell" not in getattr(item, "fixturenames", ()):
                    raise BadInputError(
                        f"{item.nodeid} does not take the fixture 'cell', "
                        "so it would test smokegrid's own environment"
                    )
                name = item.name if repeats[item.name] == 1 else item.nodeid
                self._names[item.nodeid] = one_line(self._prober.reader.clean(name))
                self.files.add(item.path)
                terms = terms_of(item, self._setting.facts, self._setting.level)
                self._terms[item.nodeid] = terms
                self._controls[item.nodeid] = _controls_of(item, terms.control, probes)
        except BadInputError as error:
            self.mistake = str(error)
            raise pytest.UsageError(self.mistake) from None
        yield
        if self.only is not None:
            items[:] = [item for item in items if self._names.get(item.nodeid) in self.only]
        # A control runs before its probe, even if -k chose only the probe.
        ordered = (x for item in items for x in (*self._controls.get(item.nodeid, ()), item))
        items[:] = dict.fromkeys(ordered)
        self.planned = [item.nodeid for item in items]

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        if (terms := self._terms.get(item.nodeid)) and terms.lacking:
            pytest.skip(terms.lacking)
        for control in self._controls.get(item.nodeid, ()):
            result = self.results.get(control.nodeid)
            if result and result.outcome == "skipped" and not result.unknown:
                pytest.skip(f"its control, {control.name}, was skipped: {result.error}")
            if not result or result.outcome != "pass":
                raise Unknown(f"its control, {control.name}, did not pass")

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None]:
        if item.nodeid not in self._terms:
            return (yield)
        with limited(self._setting.timeout):
            return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[Any]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        terms, earlier = self._terms.get(item.nodeid), self.results.get(item.nodeid)
        if not terms or (call.when != "call" and not call.excinfo) or (earlier and earlier.failed):
            return report
        cell = self._cells.get(item.nodeid)
        self.trouble = self.trouble or (cell._trouble if cell else None)
        result = self.results[item.nodeid] = structs.replace(
            self._read(call, report),
            name=self._names[item.nodeid],
            level=terms.level,
            decides=terms.decides,
            method=terms.method,
            recorded=cell._recorded if cell else {},
            seconds=round(time.time() - call.start, 2),
        )
        if not self._every_test and result.failed and not result.decides:
            report.outcome, report.wasxfail = "skipped", f"advisory: {result.cause}"
        elif not self._every_test and result.unknown and result.decides:
            report.outcome, report.longrepr = "failed", f"not known: {result.error}"
        return report

    def _read(self, call: pytest.CallInfo[Any], report: pytest.TestReport) -> ProbeResult:
        reader = self._prober.reader
        if not call.excinfo:
            if report.passed:
                return ProbeResult("", "pass")
            text = reader.clean(str(report.longrepr))  # as when a unittest case fails
            return ProbeResult("", "fail", clip(text, LONGEST_ERROR), one_line(text))
        error = call.excinfo.value
        if isinstance(error, CellError):
            return error._result
        if isinstance(error, pytest.skip.Exception):
            # importorskip looks at the harness's packages, so it says nothing of the cell.
            unknown = isinstance(error, Unknown) or "could not import" in str(error.msg)
            return ProbeResult("", "skipped", reader.clean(error.msg or ""), unknown=unknown)
        if isinstance(error, pytest.FixtureLookupError):
            self.mistake = f"{report.nodeid}: there is no fixture {error.argname!r}"
        text = clip(reader.clean(f"{call.excinfo.exconly()}\n\n{report.longrepr}"), LONGEST_ERROR)
        if isinstance(error, OutOfTime):
            return ProbeResult("", "timeout", text, str(error))
        return ProbeResult("", "fail", text, reader.headline(type(error).__name__, str(error)))


def _controls_of(item: pytest.Item, name: str, probes: list[pytest.Item]) -> list[pytest.Item]:
    found = [x for x in probes if x.path == item.path and name in (x.name, x.name.split("[")[0])]
    if name and (not found or item in found):
        raise BadInputError(f"{item.nodeid}: its control, {name!r}, is no other probe in its file")
    return found
