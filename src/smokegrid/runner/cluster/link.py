"""The calls that are made to Ray."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import msgspec

from smokegrid.runner.cluster import relay
from smokegrid.runner.cluster.messages import Failed, Reply, Request, code_digest
from smokegrid.runner.options import MEMORY_PER_JOB
from smokegrid.text import one_line, without_addresses, without_paths

Call = Any  # a request on its way


@dataclass(frozen=True)
class Node:
    id: str
    name: str  # for the terminal, never for results
    cpus: int
    gpus: int
    memory: int


class Link(Protocol):
    def nodes(self) -> list[Node]:
        """Those that are alive."""

    def ask(self, request: Request, nodes: Sequence[Node]) -> list[Call]:
        """Of each of ``nodes``, however busy it is."""

    def place(self, request: Request, nodes: Sequence[Node], on_gpu: bool) -> Call:
        """On whichever of ``nodes`` first has room."""

    def replies(self, calls: Collection[Call]) -> dict[Call, Reply]:
        """Waits a moment for the first."""

    def cancel(self, call: Call) -> None: ...


class RayLink:
    def __init__(self, address: str) -> None:
        import ray  # slow to import, and optional
        from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

        self._ray: Any = ray
        self._affinity = NodeAffinitySchedulingStrategy
        self._ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
        self._ray.cloudpickle.register_pickle_by_value(relay)
        # Tries are counted by the caller. A worker is kept, since it holds no GPU between cells.
        self._task = self._ray.remote(max_retries=0, max_calls=0)(relay.relay)

    def nodes(self) -> list[Node]:
        return [
            Node(
                node["NodeID"],
                f"{node['NodeManagerHostname']} ({node['NodeID'][:8]})",
                *(int(node["Resources"].get(name, 0)) for name in ("CPU", "GPU", "memory")),
            )
            for node in self._ray.nodes()
            if node["Alive"]
        ]

    def ask(self, request: Request, nodes: Sequence[Node]) -> list[Call]:
        stored = self._ray.put(msgspec.msgpack.encode(request))
        strategies = (self._affinity(node.id, soft=False) for node in nodes)
        tasks = (self._task.options(num_cpus=0, scheduling_strategy=x) for x in strategies)
        return [task.remote(code_digest(), stored, False) for task in tasks]

    def place(self, request: Request, nodes: Sequence[Node], on_gpu: bool) -> Call:
        task = self._task.options(
            num_cpus=1,
            num_gpus=int(on_gpu),
            memory=min(MEMORY_PER_JOB, *(node.memory for node in nodes)) or None,
            label_selector={"ray.io/node-id": f"in({','.join(node.id for node in nodes)})"},
        )
        return task.remote(code_digest(), msgspec.msgpack.encode(request), on_gpu)

    def replies(self, calls: Collection[Call]) -> dict[Call, Reply]:
        return {call: self._reply(call) for call in self._ray.wait(list(calls), timeout=1)[0]}

    def cancel(self, call: Call) -> None:
        self._ray.cancel(call, force=True)

    def _reply(self, call: Call) -> Reply:
        try:
            answer = self._ray.get(call)
        except self._ray.exceptions.RayError as error:  # its text has addresses and paths
            return Failed(type(error).__name__, lost=True)
        if isinstance(answer, str):
            return Failed(one_line(without_paths(without_addresses(answer))), lost=True)
        reply: Reply = msgspec.msgpack.decode(answer, type=Reply)
        return reply
