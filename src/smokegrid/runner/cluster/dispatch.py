"""Placing cells on nodes, and again when their workers are lost."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from smokegrid.errors import BadInputError
from smokegrid.files import CacheEntry, cache_dir, digest
from smokegrid.probing.host import this_platform
from smokegrid.runner.cluster.fleet import Fleet
from smokegrid.runner.cluster.hold import folders_of
from smokegrid.runner.cluster.link import Call, Link, Node
from smokegrid.runner.cluster.messages import (
    Event,
    Failed,
    Finished,
    Notice,
    Plan,
    Ran,
    Reply,
    Run,
    undecided,
)

TRIES = 3
REPLACED_WITHIN = 60  # seconds for which cells wait when their last node has gone
LOOK_EVERY = 1  # seconds between looks at the cluster's nodes
REMIND_AFTER = 300  # seconds with no cell finished


@dataclass
class _Task:
    platform: str
    cell: int
    tries: int = 0
    nodes: list[Node] = field(default_factory=list)  # where it may be running
    recalled: bool = False  # sent to the node whose cache should have it


class Dispatcher:
    def __init__(self, link: Link, plan: Plan, tell: Callable[[Event], None]) -> None:
        self._link, self._plan, self._tell = link, plan, tell
        self._fleet = Fleet(link, plan, tell)
        self._folders = list(folders_of(plan.cargo.stock))
        self._waiting: dict[str, deque[_Task]] = {}
        self._running: dict[Call, _Task] = {}
        self._alone_since: dict[str, float] = {}
        self._trust = 3  # in the notes of where cells ran; used up when the caches do not have them
        self._installed = False
        self._looked = self._heard = time.monotonic()

    def run(self) -> None:
        self._fleet.refresh()
        for platform in self._plan.platforms or [self._fleet.usual_platform(this_platform())]:
            self._waiting[platform] = deque(
                _Task(platform, x) for x in range(len(self._plan.cells))
            )
            if (
                self._plan.gpu_needs
                and self._fleet.ready(platform)
                and not self._fleet.on_gpu(platform)
            ):
                self._tell(Notice(f"no {platform} node has a GPU for the probes that need one"))
        while self._running or any(self._waiting.values()):
            for platform in self._waiting:
                self._fill(platform)
            if self._running:
                for call, reply in self._link.replies(self._running).items():
                    self._take(self._running.pop(call), reply)
            elif any(self._waiting.values()):
                time.sleep(LOOK_EVERY)
            self._look()
        if self._installed:
            self._fleet.trim_caches()

    def _fill(self, platform: str) -> None:
        if not (waiting := self._waiting[platform]):
            return
        if not (nodes := self._fleet.ready(platform)):
            alone = time.monotonic() - self._alone_since.setdefault(platform, time.monotonic())
            if alone >= REPLACED_WITHIN or not self._fleet.was_ready(platform):
                while waiting:
                    self._give_up(waiting.popleft(), self._fleet.why_none(platform))
            return
        self._alone_since.pop(platform, None)
        on_gpu, job = self._fleet.on_gpu(platform), self._plan.cargo.job
        room = 2 * sum(node.gpus if on_gpu else node.cpus for node in nodes)
        room -= sum(task.platform == platform for task in self._running.values())
        if job.options.jobs:
            room = min(room, job.options.jobs - len(self._running))
        for task in [waiting.popleft() for _ in range(min(room, len(waiting)))]:
            earlier = self._earlier(task, nodes)
            task.nodes, task.recalled, task.tries = earlier or nodes, bool(earlier), task.tries + 1
            request = Run(job, self._folders, self._plan.cells[task.cell])
            self._running[self._link.place(request, task.nodes, on_gpu)] = task

    def _earlier(self, task: _Task, nodes: list[Node]) -> list[Node]:
        """The nodes with the cache that the cell last went into. It is they who judge reuse."""
        if task.tries or self._trust <= 0 or not self._plan.cargo.job.options.use_cache:
            return []
        cache = self._note(task).read(str)
        return [node for node in nodes if self._fleet.alive[node].cache == cache]

    def _note(self, task: _Task) -> CacheEntry:
        key = digest(self._plan.cargo.likeness, task.platform, self._plan.cells[task.cell])
        return CacheEntry(cache_dir() / "resolutions" / f"{key}.json")

    def _take(self, task: _Task, reply: Reply) -> None:
        self._heard = time.monotonic()
        if isinstance(reply, Ran):
            if reply.result.installed:
                self._note(task).write(reply.cache)
                self._installed |= not reply.result.reused
            if task.recalled:
                self._trust += 1 if reply.result.reused else -1
            self._tell(Finished(task.cell, reply))
            return
        assert isinstance(reply, Failed)
        if reply.mistake:
            raise BadInputError(reply.reason)
        if not reply.lost:
            self._give_up(task, reply.reason)
        elif task.tries >= TRIES:
            self._give_up(task, f"its Ray worker was lost {TRIES} times: {reply.reason}")
        else:
            cell = self._plan.cells[task.cell]
            self._tell(Notice(f"trying {cell} again, since its worker was lost: {reply.reason}"))
            self._waiting[task.platform].appendleft(task)

    def _give_up(self, task: _Task, reason: str) -> None:
        self._tell(
            Finished(task.cell, undecided(self._plan.cells[task.cell], task.platform, reason))
        )

    def _look(self) -> None:
        now = time.monotonic()
        if now - self._looked < LOOK_EVERY:
            return
        self._looked = now
        self._tell(Notice())
        self._fleet.refresh()
        # Ray would keep a task whose nodes have all gone waiting for ever.
        for call, task in list(self._running.items()):
            if not any(node in self._fleet.alive for node in task.nodes):
                self._link.cancel(call)
                self._take(self._running.pop(call), Failed("its node has gone", lost=True))
        if now - self._heard > REMIND_AFTER:
            self._heard = now
            self._tell(Notice("no cell has finished lately; `ray status` shows whether they queue"))
