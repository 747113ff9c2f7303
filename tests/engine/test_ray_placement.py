"""Placing cases, on pretend clusters that one machine cannot be: other platforms, failing nodes."""

from dataclasses import dataclass, field

import msgspec
import pytest

from smokegrid.engine.engine import Engine
from smokegrid.engine.options import EngineOptions
from smokegrid.engine.ray import cluster, executor
from smokegrid.engine.ray.connection import ClusterLostError
from smokegrid.engine.ray.transfer import Task
from smokegrid.engine.ray.worker import Evaluated, NodeFacts
from smokegrid.engine.verdict import blank_result
from smokegrid.model.case import Case, Coordinates, Probes, Resolve, Target
from smokegrid.model.errors import BadInputError
from smokegrid.model.results import Gpu, Host

X86, ARM = "linux-x86_64", "linux-aarch64"
NEVER = object()
LOST = "its Ray worker was lost: WorkerCrashedError"


@dataclass
class PretendNode:
    name: str
    platform: str = X86
    gpu: str = ""
    gpu_problem: str = ""
    description: object = None  # its answer in place of its facts
    mishaps: list = field(default_factory=list)  # its answers in place of its first results
    ran: list = field(default_factory=list)

    @property
    def facts(self):
        gpus = (Gpu("a GPU", self.gpu),) if self.gpu and not self.gpu_problem else ()
        return NodeFacts(Host(self.platform, gpus=gpus, gpu_problem=self.gpu_problem), self.name)


class PretendConnection:
    """Puts a task on the first node that it may go to. A mishap can be a new list of nodes."""

    def __init__(self, *nodes):
        self.alive, self.tasks, self.most_at_once = list(nodes), [], 0

    def nodes(self):
        return {
            node.name: (node.name, {"CPU": 1, "GPU": int(bool(node.gpu)), "memory": 2**31})
            for node in self.alive
        }

    def submit(self, request, node_ids, num_gpus=0, **_):
        node = next(node for node in self.alive if node.name in node_ids)
        assert node.gpu or not num_gpus
        self.tasks.append((node, request))
        return len(self.tasks) - 1

    def wait(self, numbers):
        self.most_at_once = max(self.most_at_once, len(numbers))
        for number in numbers:
            answer = self._answer(*self.tasks[number])
            return {} if answer is NEVER else {number: answer}
        return {}

    def cancel(self, number):
        pass

    def close(self):
        pass

    def _answer(self, node, request):
        if not isinstance(request, Task):
            return node.description or node.facts
        if node.mishaps:
            mishap = node.mishaps.pop(0)
            if isinstance(mishap, ClusterLostError):
                raise mishap
            if isinstance(mishap, list):
                self.alive = mishap
                return LOST if mishap else NEVER
            if mishap:
                return mishap
        result = blank_result(request.case, node.facts.host)
        result.verdict, result.host, result.installed = "pass", node.name, {"lib": "1"}
        result.reused = request.case in node.ran
        node.ran.append(request.case)
        return Evaluated(msgspec.json.encode(result), node.facts, [])


@pytest.fixture
def run(lab, monkeypatch):
    monkeypatch.setattr(cluster, "REPLACED_WITHIN", 0)

    def run(connection, cells=1, platforms=(X86,), needs=(), jobs=None):
        monkeypatch.setattr(executor, "RayConnection", lambda _: connection)
        monkeypatch.setattr(executor, "gpu_needs", lambda *_: list(needs))
        cases = []
        for platform in platforms:
            for number in range(cells):
                place = Coordinates({"lib": str(number)})
                cases.append(Case(place, Resolve(), Target("3.12", platform), Probes()))
        with Engine(EngineOptions(jobs=jobs, ray="auto")) as engine:
            results = engine.evaluate_all(cases)
        assert [result.pins for result in results] == [case.coordinates.pins for case in cases]
        return results

    return run


def outcomes(results):
    return {(result.verdict, result.host or result.reason) for result in results}


def test_each_platform_has_its_own_nodes(run):
    connection = PretendConnection(PretendNode("intel"), PretendNode("grace", ARM, gpu="9.0"))
    results = run(connection, 3, [ARM, X86], needs=[""])
    assert {(cell.platform, cell.host) for cell in results} == {(X86, "intel"), (ARM, "grace")}


def test_with_no_platform_given_a_cluster_of_another_kind_is_used(run):
    connection = PretendConnection(PretendNode("far", "linux-s390x"))
    assert outcomes(run(connection, 2, [None])) == {("pass", "far")}


@pytest.mark.parametrize(
    ("needs", "host"), [([], "cpu"), ([""], "old"), (["", ">=9.0"], "new"), ([">=10.0"], "cpu")]
)
def test_cells_go_where_the_most_probes_can_run(run, needs, host):
    nodes = PretendNode("cpu"), PretendNode("old", gpu="8.0"), PretendNode("new", gpu="9.0")
    assert outcomes(run(PretendConnection(*nodes), 2, needs=needs)) == {("pass", host)}


def test_cells_of_a_lost_gpu_node_do_not_pass_on_a_cpu(run):
    cpu = PretendNode("cpu")
    connection = PretendConnection(cpu, PretendNode("gpu", gpu="9.0", mishaps=[[cpu]]))
    reason = f"the Ray cluster lost its last {X86} GPU node"
    assert outcomes(run(connection, 5, needs=[""])) == {("undecided", reason)}


def test_a_node_that_joins_takes_over(run):
    connection = PretendConnection(PretendNode("first", mishaps=[[PretendNode("second")]]))
    assert outcomes(run(connection, 5)) == {("pass", "second")}


def test_a_task_whose_only_node_has_gone_is_not_waited_for(run):
    connection = PretendConnection(PretendNode("only", mishaps=[[]]))
    reason = f"the Ray cluster lost its last {X86} node"
    assert outcomes(run(connection, 2)) == {("undecided", reason)}


@pytest.mark.parametrize(("losses", "verdict"), [(2, "pass"), (3, "undecided")])
def test_a_cell_is_tried_on_three_nodes(run, losses, verdict):
    node = PretendNode("last")
    for number in range(losses):
        node = PretendNode(f"doomed-{number}", mishaps=[[node]])
    assert run(PretendConnection(node))[0].verdict == verdict


def test_finished_cells_outlive_the_cluster(run):
    node = PretendNode("a", mishaps=[None, None, ClusterLostError("it was lost")])
    verdicts = [cell.verdict for cell in run(PretendConnection(node), 9)]
    assert verdicts == ["pass"] * 2 + ["undecided"] * 7


def test_a_node_without_smokegrid_is_left_out_unless_its_gpu_is_needed(run):
    bare = PretendNode("bare", gpu="9.0", description="it cannot import smokegrid")
    assert outcomes(run(PretendConnection(bare, PretendNode("cpu")))) == {("pass", "cpu")}
    (with_cpu,) = run(PretendConnection(bare, PretendNode("cpu")), needs=[""])
    for result in (with_cpu, *run(PretendConnection(bare))):
        assert result.verdict == "undecided"
        assert "cannot import smokegrid" in result.reason


def test_a_failing_nvidia_smi_is_not_taken_for_no_gpu(run):
    node = PretendNode("a", gpu="9.0", gpu_problem="nvidia-smi failed")
    (result,) = run(PretendConnection(node), needs=[""])
    assert result.verdict == "undecided"
    assert "nvidia-smi failed" in result.reason
    assert outcomes(run(PretendConnection(node))) == {("pass", "a")}


def test_a_node_that_never_answers_is_left_out(run, monkeypatch):
    monkeypatch.setattr(cluster, "ANSWER_WITHIN", 0.01)
    (result,) = run(PretendConnection(PretendNode("mute", description=NEVER)))
    assert result.verdict == "undecided"
    assert "no answer" in result.reason


def test_a_mistake_in_a_probe_file_ends_the_run(run):
    with pytest.raises(BadInputError, match="no fixture"):
        run(PretendConnection(PretendNode("a", mishaps=[BadInputError("no fixture")])), 3)


def test_jobs_limits_the_whole_cluster(run):
    connection = PretendConnection(PretendNode("a"))
    run(connection, 4, jobs=1)
    assert connection.most_at_once == 1


def test_a_cell_returns_to_its_cache_while_that_pays(run):
    a, b = PretendNode("a"), PretendNode("b")
    run(PretendConnection(a, b), 20)
    assert all(cell.reused for cell in run(PretendConnection(b, a), 20))
    a.ran.clear()
    hosts = [cell.host for cell in run(PretendConnection(b, a), 20, jobs=1)]
    assert hosts == ["a"] * 3 + ["b"] * 17
