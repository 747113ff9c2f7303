"""Placing cells, on pretend clusters that one machine cannot be: other platforms, failing nodes."""

from dataclasses import dataclass, field

import pytest

from smokegrid.errors import BadInputError
from smokegrid.matrix.model import Cell
from smokegrid.results.model import CellResult
from smokegrid.runner.cluster import dispatch, fleet
from smokegrid.runner.cluster import messages as m
from smokegrid.runner.cluster.link import Node
from smokegrid.runner.options import RunOptions

X86, ARM = "linux-x86_64", "linux-aarch64"
NEVER = object()


@dataclass
class Machine:
    name: str
    platform: str = X86
    gpu: str = ""
    survey: object = None  # in place of its traits
    mishaps: list = field(default_factory=list)  # in place of its first cells' results
    ran: list = field(default_factory=list)

    @property
    def node(self):
        return Node(self.name, self.name, 1, int(bool(self.gpu)), 2**31)


class PretendLink:
    """Puts a cell on the first node that it may go to. A mishap can be a change to the cluster."""

    def __init__(self, *machines):
        self.machines, self.calls, self.most = list(machines), [], 0

    def nodes(self):
        return [machine.node for machine in self.machines]

    def ask(self, request, nodes):
        return [self.place(request, [node], False) for node in nodes]

    def place(self, request, nodes, on_gpu):
        machine = next(x for x in self.machines if x.node in nodes)
        assert machine.gpu or not on_gpu
        self.calls.append((machine, request))
        return len(self.calls) - 1

    def replies(self, calls):
        self.most = max(self.most, len(calls))
        call = next(iter(calls))
        machine, request = self.calls[call]
        reply = self._reply(machine, request) if machine in self.machines else NEVER
        return {} if reply is NEVER else {call: reply}

    def cancel(self, call):
        pass

    def _reply(self, machine, request):
        if isinstance(request, m.Survey):
            gpus = [machine.gpu] if machine.gpu else []
            return machine.survey or m.Traits(machine.name, machine.platform, gpus)
        if not isinstance(request, m.Run):
            return m.Lacking()
        if machine.mishaps:
            if not isinstance(mishap := machine.mishaps.pop(0), list):
                return mishap
            self.machines = mishap
            return NEVER
        result = CellResult(
            pins=request.cell.pins,
            python="3.12",
            verdict="pass",
            platform=machine.platform,
            host=machine.name,
            installed={"lib": "1"},
            reused=request.cell in machine.ran,
        )
        machine.ran.append(request.cell)
        return m.Ran(result, None, machine.name)


@pytest.fixture(autouse=True)
def impatient(lab, monkeypatch):
    monkeypatch.setattr(dispatch, "LOOK_EVERY", 0)
    monkeypatch.setattr(dispatch, "REPLACED_WITHIN", 0)


def run(link, cells=1, platforms=(X86,), needs=(), **options):
    job = m.Job(b"", "probes", {}, {}, RunOptions(**options))
    listed = [Cell("3.12", {"lib": str(number)}) for number in range(cells)]
    cargo, events = m.Cargo(job, m.Stock({}, {}), {}, "alike"), []
    plan = m.Plan("auto", cargo, listed, list(platforms), list(needs))
    dispatch.Dispatcher(link, plan, events.append).run()
    results = [event.ran.result for event in events if isinstance(event, m.Finished)]
    assert len({x.key for x in results}) == len(results) == cells * (len(platforms) or 1)
    return results


def outcomes(results):
    return {(x.verdict, x.host or x.reason) for x in results}


def test_each_platform_has_its_own_nodes():
    link = PretendLink(Machine("intel"), Machine("grace", ARM, gpu="9.0"))
    results = run(link, 3, [ARM, X86], needs=[""])
    assert {(x.platform, x.host) for x in results} == {(X86, "intel"), (ARM, "grace")}


def test_with_no_platform_given_a_cluster_of_another_kind_is_used():
    assert outcomes(run(PretendLink(Machine("far", "linux-s390x")), 2, [])) == {("pass", "far")}


@pytest.mark.parametrize(
    ("needs", "host"), [([], "cpu"), ([""], "old"), (["", ">=9.0"], "new"), ([">=10.0"], "cpu")]
)
def test_cells_go_where_the_most_probes_can_run(needs, host):
    link = PretendLink(Machine("cpu"), Machine("old", gpu="8.0"), Machine("new", gpu="9.0"))
    assert outcomes(run(link, 2, needs=needs)) == {("pass", host)}


def test_cells_of_a_lost_gpu_node_do_not_pass_on_a_cpu():
    cpu = Machine("cpu")
    link = PretendLink(cpu, Machine("gpu", gpu="9.0", mishaps=[[cpu]]))
    reason = f"the Ray cluster lost its last {X86} GPU node"
    assert outcomes(run(link, 5, needs=[""])) == {("undecided", reason)}


def test_a_node_that_joins_takes_over():
    link = PretendLink(Machine("first", mishaps=[[Machine("second")]]))
    assert outcomes(run(link, 5)) == {("pass", "second")}


@pytest.mark.parametrize(("losses", "verdict"), [(2, "pass"), (3, "undecided")])
def test_a_cell_is_tried_three_times(losses, verdict):
    link = PretendLink(Machine("a", mishaps=[m.Failed("WorkerCrashedError", lost=True)] * losses))
    assert run(link)[0].verdict == verdict


def test_a_node_without_smokegrid_is_left_out_unless_its_gpu_is_needed():
    bare = Machine("bare", gpu="9.0", survey=m.Failed("No module named 'smokegrid'", lost=True))
    assert outcomes(run(PretendLink(bare, Machine("cpu")))) == {("pass", "cpu")}
    for results in (run(PretendLink(bare, Machine("cpu")), needs=[""]), run(PretendLink(bare))):
        assert results[0].verdict == "undecided"
        assert "cannot run this smokegrid: No module named" in results[0].reason


def test_a_node_that_never_answers_is_left_out(monkeypatch):
    monkeypatch.setattr(fleet, "ANSWER_WITHIN", 0.01)
    (result,) = run(PretendLink(Machine("mute", survey=NEVER)))
    assert result.verdict == "undecided"
    assert "no answer" in result.reason


def test_a_mistake_in_a_probe_file_ends_the_run():
    with pytest.raises(BadInputError, match="no fixture"):
        run(PretendLink(Machine("a", mishaps=[m.Failed("no fixture", mistake=True)])), 3)


def test_jobs_limits_the_whole_cluster():
    link = PretendLink(Machine("a"))
    run(link, 4, jobs=1)
    assert link.most == 1


def test_a_cell_returns_to_its_cache_while_that_pays():
    a, b = Machine("a"), Machine("b")
    run(PretendLink(a, b), 20)
    assert all(x.reused for x in run(PretendLink(b, a), 20))
    a.ran.clear()
    assert [x.host for x in run(PretendLink(b, a), 20, jobs=1)] == ["a"] * 3 + ["b"] * 17
