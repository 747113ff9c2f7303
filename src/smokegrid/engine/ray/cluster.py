"""The nodes of a Ray cluster as they come and go, and which of them suit a case."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from packaging.specifiers import SpecifierSet

from smokegrid.engine.ray.connection import RayConnection
from smokegrid.engine.ray.worker import NodeFacts, describe_node
from smokegrid.model.errors import UndecidedError
from smokegrid.system.host import this_platform

log = logging.getLogger(__name__)

ANSWER_WITHIN = 300  # seconds, for anything but a case
REPLACED_WITHIN = 60  # seconds for which cases wait when their last node has gone


@dataclass(eq=False)
class ClusterNode:
    id: str
    name: str  # for the terminal, never for results
    resources: dict[str, float]
    facts: NodeFacts | None = None
    problem: str = ""  # why it is left out
    alive: bool = True

    @property
    def platform(self) -> str:
        """Empty for a node that is left out."""
        return self.facts.host.platform if self.facts else ""

    @property
    def gpu_problem(self) -> str:
        """Why the GPUs that Ray counts here cannot be used."""
        if not self.resources.get("GPU"):
            return ""
        return self.facts.host.gpu_problem if self.facts else self.problem

    def gpu_score(self, needs: Sequence[str]) -> int:
        """How many of the probes that need a GPU can run here, whichever GPU Ray assigns."""
        if not (self.facts and self.facts.host.gpus and self.resources.get("GPU")):
            return 0
        capabilities = [gpu.capability for gpu in self.facts.host.gpus]
        return sum(all(map(SpecifierSet(need).contains, capabilities)) for need in needs)


class Cluster:
    def __init__(self, connection: RayConnection) -> None:
        self._connection = connection
        self._nodes: dict[str, ClusterNode] = {}  # with those that have gone
        self._lost_at = 0.0
        self._without_gpu: set[str] = set()
        self._default_platform = ""

    @property
    def usable(self) -> list[ClusterNode]:
        return [node for node in self._nodes.values() if node.alive and node.facts]

    @property
    def platforms(self) -> list[str]:
        """Of every node that was seen. The default is first: the driver's, or the commonest."""
        found = Counter(sorted(node.platform for node in self._nodes.values() if node.facts))
        if not found:
            return [this_platform()]
        if not self._default_platform:  # it must not change in the middle of a run
            is_there = this_platform() in found
            self._default_platform = this_platform() if is_there else found.most_common(1)[0][0]
        return list(dict.fromkeys([self._default_platform, *found]))

    def refresh(self) -> None:
        """Note the nodes that have gone, and ask those that have joined what they are."""
        listed = self._connection.nodes()
        for node in self._nodes.values():
            if node.alive and node.id not in listed:
                node.alive, self._lost_at = False, time.monotonic()
                log.warning("node %s has gone; a cell is retried if its worker was lost", node.name)
        joined = []
        for node_id, (hostname, resources) in listed.items():
            if node_id not in self._nodes and resources.get("CPU", 0) >= 1:
                joined.append(ClusterNode(node_id, f"{hostname} ({node_id[:8]})", resources))
        for node, answer in self.call_on_each(joined, describe_node).items():
            self._nodes[node.id] = node
            if isinstance(answer, NodeFacts):
                node.facts = answer
            else:
                node.problem = str(answer)
                log.warning("node %s is left out: %s", node.name, node.problem)

    def nodes_for(self, platform: str, needs: Sequence[str]) -> tuple[list[ClusterNode], bool]:
        """The nodes for a case, and whether it takes a GPU. With none, it waits for one to join.

        Nodes that have gone still set the standard, so that no case passes on fewer probes.
        """
        nodes = [node for node in self._nodes.values() if node.platform == platform]
        if not nodes:
            raise UndecidedError(f"the Ray cluster has no {platform} node; {self._what_it_has()}")
        best = max(node.gpu_score(needs) for node in nodes)
        if needs and not best:
            self._go_without_gpu(platform)
        nodes = [node for node in nodes if node.alive and node.gpu_score(needs) == best]
        if not nodes and time.monotonic() - self._lost_at >= REPLACED_WITHIN:
            kind = "GPU node" if best else "node"
            raise UndecidedError(f"the Ray cluster lost its last {platform} {kind}")
        return nodes, best > 0

    def call_on_each(
        self, nodes: Sequence[ClusterNode], function: Callable[[], object]
    ) -> dict[ClusterNode, object]:
        """What ``function`` gives on each node, however busy it is; or as text, why nothing."""
        running = {self._connection.submit(function, [node.id], num_cpus=0): node for node in nodes}
        answers: dict[ClusterNode, object] = {}
        deadline = time.monotonic() + ANSWER_WITHIN
        while running and time.monotonic() < deadline:
            for number, answer in self._connection.wait(running).items():
                answers[running.pop(number)] = answer
            if self._connection.nodes().keys().isdisjoint(node.id for node in running.values()):
                break
        for number, node in running.items():
            self._connection.cancel(number)
            answers[node] = "it gave no answer"
        return answers

    def _what_it_has(self) -> str:
        for node in self._nodes.values():
            if node.problem:
                return f"a node is left out: {node.problem}"
        return f"it has {', '.join(self.platforms)}" if self._nodes else "no node has a CPU"

    def _go_without_gpu(self, platform: str) -> None:
        """Allow GPU probes to be skipped, unless there is a GPU that might have run them."""
        for node in self._nodes.values():
            if node.gpu_problem and node.platform in ("", platform):
                raise UndecidedError(f"the Ray cluster's GPU cannot be used: {node.gpu_problem}")
        if platform not in self._without_gpu:
            self._without_gpu.add(platform)
            log.warning("no %s node has a GPU that suits the probes that need one", platform)
