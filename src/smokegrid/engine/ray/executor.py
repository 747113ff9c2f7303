"""The executor that runs each case as a Ray task."""

import logging
import time
from collections.abc import Generator, Iterable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from itertools import islice

import msgspec

from smokegrid.engine.cache_size import trim_cache
from smokegrid.engine.options import MEMORY_PER_JOB, EngineOptions
from smokegrid.engine.probing.gpu_needs import gpu_needs
from smokegrid.engine.ray.cluster import Cluster, ClusterNode
from smokegrid.engine.ray.connection import TRIES, ClusterLostError, RayConnection
from smokegrid.engine.ray.transfer import MissingFiles, Task, TaskPacker
from smokegrid.engine.ray.worker import Evaluated
from smokegrid.engine.verdict import blank_result, undecided
from smokegrid.model.case import Case, Existing, Sources
from smokegrid.model.errors import BadInputError, UndecidedError
from smokegrid.model.results import CellResult, Host
from smokegrid.system.cache import CacheEntry, cache_dir, harness_digest
from smokegrid.system.files import digest, scratch_folder

log = logging.getLogger(__name__)

REMIND_AFTER = 300  # seconds with no case finished


@dataclass
class _Submission:
    """A case on its way to a result."""

    case: Case
    use_cache: bool
    result: CellResult | None = None
    task: Task | None = None
    number: int | None = None  # of its Ray task, while it has one
    nodes: list[ClusterNode] = field(default_factory=list)  # where that may be running
    resumed: bool = False  # it was sent to the node whose cache should have it
    tries: int = 0

    @property
    def has_a_node(self) -> bool:
        return any(node.alive for node in self.nodes)


class RayExecutor:
    """Ray queues a task, and retries it on the other nodes that were chosen for it."""

    def __init__(self, options: EngineOptions) -> None:
        self._options = options
        self._connection = RayConnection(options.ray or "")
        self._cluster = Cluster(self._connection)
        self._cleanup = ExitStack()
        self._packer = TaskPacker(self._cleanup.enter_context(scratch_folder()))
        self._cleanup.callback(self._connection.close)
        self._gpu_needs: dict[str, list[str]] = {}
        self._misses_left = 3  # before cases are no longer sent back to the nodes that had them
        self._has_probed = False
        self._answered_at = 0.0
        self.hosts: dict[str, Host] = {}

    def run(self, cases: Iterable[Case], use_cache: bool) -> Generator[tuple[int, CellResult]]:
        untaken = enumerate(cases)
        taken: dict[int, _Submission] = {}  # by position
        self._answered_at = time.monotonic()
        try:
            while True:
                for position, case in islice(untaken, max(0, self._room() - len(taken))):
                    taken[position] = _Submission(case, use_cache)
                if not taken:
                    return
                self._advance(list(taken.values()))
                for position, submission in list(taken.items()):
                    if submission.result:
                        del taken[position]
                        yield position, submission.result
        except ClusterLostError as error:
            for position, submission in taken.items():
                yield position, submission.result or self._undecided(submission.case, error)
            for position, case in untaken:
                yield position, self._undecided(case, error)
        finally:
            with suppress(ClusterLostError):
                for submission in taken.values():
                    self._cancel(submission)

    def platforms(self) -> list[str]:
        with suppress(ClusterLostError):
            self._cluster.refresh()
        return self._cluster.platforms

    def close(self) -> None:
        with self._cleanup, suppress(ClusterLostError):
            if self._has_probed:
                self._cluster.call_on_each(self._cluster.usable, trim_cache)

    def _room(self) -> int:
        """How many cases are with Ray at once. Some queue there, so that no CPU waits for one."""
        cpus = sum(node.resources["CPU"] for node in self._cluster.usable)
        return self._options.jobs or max(1, int(2 * cpus))

    def _advance(self, submissions: list[_Submission]) -> None:
        """Submit the cases that have no Ray task, and wait a moment for an answer."""
        self._cluster.refresh()
        for submission in submissions:
            if not submission.has_a_node:
                self._cancel(submission)  # Ray may keep it waiting for those nodes for ever
            if submission.number is None:
                try:
                    self._submit(submission)
                except (UndecidedError, OSError) as error:
                    submission.result = self._undecided(submission.case, error)
        if any(submission.result for submission in submissions):
            return

        running = {each.number: each for each in submissions if each.number is not None}
        for number, answer in self._connection.wait(running).items():
            self._answered_at, running[number].number = time.monotonic(), None
            self._receive(running[number], answer)
        if time.monotonic() - self._answered_at > REMIND_AFTER:
            self._answered_at = time.monotonic()
            log.warning("no cell has finished lately; `ray status` shows whether they are queued")

    def _submit(self, submission: _Submission) -> None:
        case = submission.case
        if not submission.task:
            options = replace(self._options, use_cache=submission.use_cache)
            submission.task = self._packer.pack(case, options)
        if submission.tries == TRIES:
            raise UndecidedError(f"its Ray node was lost {TRIES} times")
        platform = case.target.platform or self._cluster.platforms[0]
        nodes, on_gpu = self._cluster.nodes_for(platform, self._needs_of(case))
        if not nodes:
            return

        earlier = []
        if submission.use_cache and self._misses_left > 0:
            cache = self._last_cache(case).read(str)
            earlier = [node for node in nodes if node.facts and node.facts.cache == cache]
        submission.nodes, submission.resumed = earlier or nodes, bool(earlier)
        submission.tries += 1
        memory = min(MEMORY_PER_JOB, *(int(node.resources.get("memory", 0)) for node in nodes))
        submission.number = self._connection.submit(
            replace(submission.task, on_gpu=on_gpu),
            [node.id for node in submission.nodes],
            num_cpus=1,
            num_gpus=int(on_gpu),
            memory=memory or None,
        )

    def _receive(self, submission: _Submission, answer: object) -> None:
        """Act on a task's answer. A case that is left without a result is submitted again."""
        if isinstance(answer, BadInputError):
            raise answer
        if isinstance(answer, Evaluated):
            self._finish(submission, answer)
        elif isinstance(answer, MissingFiles):  # files are stored only now: most runs need none
            submission.tries -= 1
            try:
                self._connection.store({sha: self._packer.paths[sha] for sha in answer.hashes})
            except OSError as error:
                submission.result = self._undecided(submission.case, error)
        else:
            self._cluster.refresh()
            if submission.has_a_node:  # so Ray has used up its retries
                submission.result = self._undecided(submission.case, str(answer))

    def _finish(self, submission: _Submission, answer: Evaluated) -> None:
        result = submission.result = msgspec.json.decode(answer.result, type=CellResult)
        self.hosts[answer.node.host.key] = answer.node.host
        for level, line in answer.log:
            log.log(level, "%s", line)
        if result.installed:
            self._last_cache(submission.case).write(answer.node.cache)
            self._has_probed |= not result.reused
        if submission.resumed:
            self._misses_left += 1 if result.reused else -1

    def _cancel(self, submission: _Submission) -> None:
        if submission.number is not None:
            self._connection.cancel(submission.number)
            submission.number = None

    def _needs_of(self, case: Case) -> list[str]:
        key = digest(case.probes)
        if key not in self._gpu_needs:
            self._gpu_needs[key] = gpu_needs(case.probes, self._options.level)
        return self._gpu_needs[key]

    def _last_cache(self, case: Case) -> CacheEntry:
        """Where the driver notes which node's cache took a case. The node decides on reuse."""
        assert not isinstance(case.packages, Existing)
        asked = replace(case, packages=replace(case.packages, local=(), sources=Sources()))
        key = digest(harness_digest(), asked, self._options.level, self._options.plain)
        return CacheEntry(cache_dir() / "resolutions" / f"{key}.json")

    def _undecided(self, case: Case, error: Exception | str) -> CellResult:
        blank = blank_result(case, None)
        blank.platform = blank.platform or self._cluster.platforms[0]
        return undecided(blank, error)
