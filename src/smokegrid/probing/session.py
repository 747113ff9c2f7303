"""Running work in one cell: each piece as if in a fresh interpreter.

With sharing on, an interpreter that has imported a package is kept, and work that would begin with
that import runs in a forked copy. A copy's failure is believed only if a module was simply not
there; any other is tried again in a fresh interpreter.
"""

import tempfile
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path

from smokegrid.environments.install import Environment
from smokegrid.probing.job import Job
from smokegrid.probing.prefixes import Prefix, prefix_of
from smokegrid.probing.surroundings import cell_variables
from smokegrid.probing.work import Trace, Work


@dataclass
class _Server:
    job: Job
    trace: Trace
    limit: float


class Session:
    def __init__(
        self, environment: Environment, scratch: Path, variables: Mapping[str, str], share: bool
    ) -> None:
        self.environment, self.scratch = environment, scratch
        self.doubtful = False  # sharing may have changed an outcome
        self._variables = cell_variables(environment.root, scratch, variables)
        self._share = share
        self._jobs = Path(tempfile.mkdtemp(prefix="jobs-", dir=scratch))
        self._servers: dict[Prefix, _Server] = {}
        self._finished: dict[Prefix, Trace] = {}  # imports that failed, or cannot be forked
        self._lonely: set[Prefix] = set()

    def expect(self, works: Iterable[Work]) -> None:
        """Given all the work to come, no interpreter is kept for a single use."""
        prefixes = (self.prefix(work) for work in works)
        uses = Counter(prefix[:end] for prefix in prefixes for end in range(1, len(prefix) + 1))
        self._lonely = {prefix for prefix, number in uses.items() if number == 1}

    def prefix(self, work: Work) -> Prefix:
        return prefix_of(work, self.environment.contents) if self._share else ()

    def run(self, work: Work, limit: float, alone: Mapping[str, str] | None = None) -> Trace:
        """With ``alone``, always in a fresh interpreter that also has those variables."""
        prefix = whole = self.prefix(work) if alone is None else ()
        while prefix in self._lonely:
            prefix = prefix[:-1]
        server = None
        for end in range(1, len(prefix) + 1):
            trace = self._import(prefix[:end], server, limit)
            if trace and any(map(trace.reached, whole[end:])):  # as a host finds its plug-ins
                server = None
                break
            if trace and (not trace.passed or work == Work.imports(prefix[end - 1])):
                return trace
            if not (server := self._servers.get(prefix[:end])):
                break
        if server:
            with closing(Job(self._jobs, work)) as job:
                if trace := self._in_copy(job, server, limit):
                    return trace
        with closing(Job(self._jobs, work)) as job:
            return self._retried(self._fresh(job, limit, alone), server)

    def close(self) -> None:
        with ExitStack() as cleanup:
            servers, self._servers = list(self._servers.values()), {}
            for server in servers:
                cleanup.callback(server.job.close)
            for server in reversed(servers):
                self.doubtful = self.doubtful or not server.job.stop_serving(server.limit)

    def _import(self, prefix: Prefix, parent: _Server | None, limit: float) -> Trace | None:
        if known := self._servers.get(prefix):
            return known.trace
        earlier = self._finished.get(prefix)
        if earlier and not 0 < earlier.timed_out < limit - 1:  # unless it had less time
            return earlier
        work = Work.imports(prefix[-1])
        for origin in (parent, None) if parent else (None,):
            with ExitStack() as cleanup:
                job = cleanup.enter_context(closing(Job(self._jobs, work, serve=True)))
                if origin:
                    trace = self._in_copy(job, origin, limit)
                else:
                    trace = self._retried(self._fresh(job, limit), parent)
                if trace and trace.answer and trace.answer.serving and trace.passed:
                    self._servers[prefix] = _Server(job, trace, limit)
                    cleanup.pop_all()
                    return trace
            if trace:
                self._finished[prefix] = trace
                return trace
        return None

    def _retried(self, trace: Trace, first_try: _Server | None) -> Trace:
        """A second try may pass only because the first warmed a cache, or by luck."""
        self.doubtful = self.doubtful or bool(first_try and trace.passed)
        return trace

    def _in_copy(self, job: Job, server: _Server, limit: float) -> Trace | None:
        job.start_as_copy_of(server.job)
        trace = job.wait(max(limit - server.trace.seconds, 0.001))
        error = trace.answer.error if trace.answer else None
        if trace.passed or (error and error.absent):
            return replace(trace, seconds=trace.seconds + server.trace.seconds)
        return None

    def _fresh(self, job: Job, limit: float, more: Mapping[str, str] | None = None) -> Trace:
        self.close()  # a kept interpreter may hold a lock, a port or a device
        cwd = self.scratch / "work"
        cwd.mkdir(exist_ok=True)
        job.start(self.environment.python, {**self._variables, **(more or {})}, cwd)
        return job.wait(limit)
