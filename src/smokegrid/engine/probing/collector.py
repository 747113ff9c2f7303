"""The pytest plugin for one cell: it applies the probes' marks, and collects their results."""

import inspect
import time
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import pytest
from msgspec import structs

from smokegrid.engine.probing.files import written_probes
from smokegrid.engine.probing.fixture import Activity, Cell, Unknown, time_limit
from smokegrid.engine.probing.marks import Circumstances, Marks, read_marks
from smokegrid.engine.probing.outcome import (
    ControlFailed,
    judged,
    not_known,
    reported_outcome,
    worse,
)
from smokegrid.engine.probing.prober import Prober, SharedInterpreter
from smokegrid.model.errors import BadInputError, UndecidedError
from smokegrid.model.results import ProbeResult
from smokegrid.model.text import one_line
from smokegrid.system.host import gpu_turn


@dataclass(eq=False)
class Probe:
    """A test that takes the ``cell`` fixture."""

    item: pytest.Item
    id: str  # its file, relative to the root of the probes, and its name
    marks: Marks
    controls: list["Probe"] = field(default_factory=list)
    sharers: list["Probe"] = field(default_factory=list)  # of its interpreter, itself included
    activity: Activity = field(default_factory=Activity)
    reported: ProbeResult | None = None  # the worst that pytest has said of it
    started: float = 0.0


class Collector:
    """Runs probes against one cell.

    Without ``root`` it is a guest in the user's own pytest run: other tests are left alone, and
    pytest's reports are made to agree with the probes' outcomes.
    """

    def __init__(
        self,
        prober: Prober,
        circumstances: Circumstances,
        timeout: float,
        root: Path | None = None,
        only: str | None = None,
    ) -> None:
        self.results: dict[str, ProbeResult] = {}  # by id
        self.planned: list[Probe] = []
        self.files: set[Path] = set()  # those that have a probe
        self.names: set[str] = set()  # of the functions that are probes
        self.trouble: UndecidedError | None = None
        self.mistake = ""
        self._prober, self._circumstances, self._timeout = prober, circumstances, timeout
        self._root, self._only = root, only
        self._probes: dict[pytest.Item, Probe] = {}
        self._interpreters: dict[Probe, SharedInterpreter] = {}  # by the first to share each

    def open_cell(self, item: pytest.Item) -> Iterator[Cell]:
        """The body of the ``cell`` fixture."""
        probe, machine = self._probes[item], self._circumstances.machine
        gpu = next(iter(machine.devices.values()), None)
        with ExitStack() as held:
            run_step: Any = self._prober.run_fresh
            if probe.marks.devices:
                device = held.enter_context(gpu_turn(probe.marks.devices, machine))
                gpu, probe.started = machine.devices[device], time.monotonic()
                if probe.marks.level == "run":
                    probe.marks.target = gpu.target
                run_step = partial(run_step, variables={"CUDA_VISIBLE_DEVICES": device})
            elif probe.sharers:
                new = SharedInterpreter(self._prober, self._timeout)
                run_step = self._interpreters.setdefault(probe.sharers[0], new).run
            yield Cell(self._prober, run_step, probe.activity, item.path.parent, self._timeout, gpu)

    # Collection

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        if report.failed:
            self.mistake = self.mistake or f"{report.nodeid} cannot be loaded:\n{report.longrepr}"
        elif report.skipped:  # as by importorskip, which looks outside the cell
            why = report.longrepr[2] if isinstance(report.longrepr, tuple) else "skipped"
            name = self._id_of(collector)
            self.results[name] = structs.replace(not_known(self._clean(why)), name=name)
            self.files.add(collector.path)
            self.names.update(written_probes(collector.path))
        return report

    @pytest.hookimpl(wrapper=True)
    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> Generator[None]:
        if self._root:
            config.option.runxfail = True  # only now, or pytest.xfail() would be made to do nothing
        try:
            self._find_probes(items)
        except BadInputError as error:
            self.mistake = str(error)
            raise pytest.UsageError(self.mistake) from None
        yield  # to -k, and to a conftest's choices
        for item, probe in self._probes.items():
            if self._root and item not in items:
                self._store(probe, ProbeResult("", "skipped", "a conftest.py deselected it"))
        if self._only is not None:
            items[:] = [item for item in items if self._is_wanted(self._probes[item])]
        items[:] = self._with_controls(items)
        self.planned = [self._probes[item] for item in items if item in self._probes]
        self._group_by_interpreter()

    def _find_probes(self, items: list[pytest.Item]) -> None:
        for item in items:
            if "cell" in getattr(item, "fixturenames", ()):
                marks = read_marks(item, self._circumstances)
                self._probes[item] = Probe(item, self._id_of(item), marks)
                self.files.add(item.path)
                self.names.add(item.name.partition("[")[0])
            elif self._root:
                raise BadInputError(
                    f"{item.nodeid} does not take the fixture 'cell', "
                    "so it would test smokegrid's own environment"
                )
        for probe in self._probes.values():
            if probe.marks.control:
                probe.controls = self._controls_of(probe)

    def _controls_of(self, probe: Probe) -> list[Probe]:
        name, controls = probe.marks.control, []
        for item, other in self._probes.items():
            if item.path == probe.item.path and name in (item.name, item.name.split("[")[0]):
                controls.append(other)
        if not controls or probe in controls:
            raise BadInputError(
                f"{probe.item.nodeid}: its control, {name!r}, is no other probe in its file"
            )
        return controls

    def _is_wanted(self, probe: Probe) -> bool:
        """Whether it is the only probe asked for, or shares an interpreter with that one."""
        for other in self._probes.values():
            if other.id == self._only:
                return other is probe or _share_an_interpreter(probe, other)
        return False

    def _with_controls(self, items: list[pytest.Item]) -> list[pytest.Item]:
        """Put each control before its probe, even if -k chose only the probe."""
        ordered: list[pytest.Item] = []
        for item in items:
            if item in self._probes:
                ordered += [control.item for control in self._probes[item].controls]
            ordered.append(item)
        return list(dict.fromkeys(ordered))

    def _group_by_interpreter(self) -> None:
        for probe in self.planned:
            probe.sharers = [other for other in self.planned if _share_an_interpreter(probe, other)]

    # Running

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        if not (probe := self._probes.get(item)):
            return
        probe.started = time.monotonic()
        if probe.marks.skip:
            pytest.skip(probe.marks.skip)
        if probe.marks.unknown:
            raise Unknown(probe.marks.unknown)
        if broken := self._broke_the_interpreter(probe):
            pytest.skip(f"{broken.item.name} did not pass in its interpreter")
        for control in probe.controls:
            result, name = self.results.get(control.id), control.item.name
            if result and result.outcome == "skipped" and not result.unknown:
                pytest.skip(f"its control, {name}, was skipped: {result.error}")
            if not result or result.outcome != "pass":
                raise ControlFailed(f"its control, {name}, did not pass")

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None]:
        if item not in self._probes:
            return (yield)
        with time_limit(self._timeout):
            return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[Any]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if not (probe := self._probes.get(item)):
            return report
        if call.excinfo and isinstance(call.excinfo.value, pytest.FixtureLookupError):
            self.mistake = f"{report.nodeid}: there is no fixture {call.excinfo.value.argname!r}"
        if call.when == "call" or call.excinfo:
            reader = self._prober.reader
            reported = reported_outcome(call, report, probe.activity, reader)
            probe.reported = worse(probe.reported or reported, reported)
            self._store(probe, judged(probe.reported, probe.activity, probe.marks.method, reader))
            self.trouble = self.trouble or probe.activity.trouble
            if not self._root:
                _show_in_report(self.results[probe.id], report)
        if call.when == "teardown" and probe.sharers and probe is probe.sharers[-1]:
            failure = self._end_interpreter(probe)
            if failure and not self._root:
                report.outcome, report.longrepr = "failed", failure.error
        return report

    def pytest_sessionfinish(self) -> None:
        for interpreter in self._interpreters.values():
            interpreter.close()

    def _broke_the_interpreter(self, probe: Probe) -> Probe | None:
        """A deciding probe that has failed in the interpreter that ``probe`` shares.

        A failure for one GPU target says nothing of another, which gets a new interpreter.
        """
        for other in probe.sharers:
            if probe.marks.target and other.marks.target not in ("", probe.marks.target):
                continue
            result = self.results.get(other.id)
            if result and result.failed and result.decides and other.activity.errors:
                return other
        return None

    def _end_interpreter(self, last: Probe) -> ProbeResult | None:
        """Let a shared interpreter exit. A failure to do so falls on the last probe that passed."""
        interpreter = self._interpreters.get(last.sharers[0])
        if not interpreter or self._broke_the_interpreter(last):
            return None
        failure = interpreter.exit()
        if failure:
            users = [probe for probe in last.sharers if probe.activity.finished]
            users.sort(key=lambda probe: (probe.marks.decides, not self.results[probe.id].failed))
            self._store(users[-1], failure)
        return failure

    def _store(self, probe: Probe, result: ProbeResult) -> None:
        why = result.why
        if why and probe.marks.devices:  # others may be using the GPU
            why = structs.replace(why, external=True)
        self.results[probe.id] = structs.replace(
            result,
            name=one_line(self._clean(probe.item.name)),
            title=one_line(self._clean(_title_of(probe.item))),
            level=probe.marks.level,
            target=probe.marks.target,
            decides=probe.marks.decides,
            fact=probe.marks.fact,
            method=probe.marks.method or result.method,
            recorded=probe.activity.recorded,
            seconds=round(time.monotonic() - probe.started, 2) if probe.started else 0.0,
            why=why,
        )

    def _id_of(self, node: pytest.Item | pytest.Collector) -> str:
        if not self._root:
            return node.nodeid
        _, colons, inner = node.nodeid.partition("::")
        return f"{node.path.relative_to(self._root)}{colons}{inner}"

    def _clean(self, text: str) -> str:
        return self._prober.reader.clean(text)


def _share_an_interpreter(one: Probe, other: Probe) -> bool:
    name = one.marks.interpreter
    return bool(name) and name == other.marks.interpreter and one.item.path == other.item.path


def _title_of(item: pytest.Item) -> str:
    """The first paragraph of a probe's docstring."""
    text = getattr(getattr(item, "function", None), "__doc__", None) or ""
    return inspect.cleandoc(text).partition("\n\n")[0]


def _show_in_report(result: ProbeResult, report: pytest.TestReport) -> None:
    """Make pytest's own report agree with the probe's outcome."""
    if result.failed and not result.decides:
        report.outcome, report.wasxfail = "skipped", f"advisory: {result.cause}"
    elif result.failed and not report.failed:
        report.outcome, report.longrepr = "failed", result.error
        report.__dict__.pop("wasxfail", None)
    elif result.unknown and result.decides:
        report.outcome, report.longrepr = "failed", f"not known: {result.error}"
    elif result.outcome == "skipped" and report.passed:
        report.outcome, report.longrepr = "skipped", (report.location[0], 0, result.error)
