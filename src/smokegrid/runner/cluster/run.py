"""Running a matrix on a Ray cluster, from its file's content to its results."""

import os
import queue
import re
import subprocess
import sys
import threading
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import IO, Self

import msgspec

from smokegrid.errors import BadInputError, UndecidedError, suggest
from smokegrid.matrix.cells import Shard, list_cells
from smokegrid.matrix.model import Matrix
from smokegrid.matrix.selectors import Selector
from smokegrid.probing.host import this_platform
from smokegrid.processes import child
from smokegrid.resolve.bundle import read_manifest
from smokegrid.results.model import Results, Shards
from smokegrid.runner.cluster.cargo import pack_cargo
from smokegrid.runner.cluster.messages import (
    UNREACHABLE,
    Event,
    Failed,
    Finished,
    Notice,
    Plan,
    Ran,
    undecided,
)
from smokegrid.runner.cluster.needs import gpu_needs
from smokegrid.runner.cluster.relay import receive, send
from smokegrid.runner.options import RunOptions
from smokegrid.runner.pool import interruptible
from smokegrid.runner.run import Progress, assemble, choose
from smokegrid.runner.trial import scratch_folder
from smokegrid.text import one_line

PLATFORMS = ("linux-x86_64", "linux-aarch64", "macos-arm64", "macos-x86_64")
SILENCE = 180  # seconds without a sign of life from the cluster, after which it counts as lost


@dataclass(frozen=True)
class Cluster:
    address: str
    platforms: tuple[str, ...]

    @classmethod
    def parse(cls, address: str, platforms: Sequence[str]) -> Self:
        found = re.fullmatch(r"auto|(?:ray://)?(?:[\w.-]+|\[[\da-fA-F:]+\]):(\d{1,5})", address)
        if not found or not 0 < int(found[1] or 1) < 2**16:
            raise BadInputError(f"--ray {address}: expected auto, HOST:PORT or ray://HOST:PORT")
        names = tuple(dict.fromkeys(x.strip() for text in platforms for x in text.split(",")))
        for name in names:
            if name not in (*PLATFORMS, this_platform()):
                raise BadInputError(f"--platform {name} is not known; {suggest(name, PLATFORMS)}")
        if not find_spec("ray"):
            raise BadInputError("--ray needs Ray: install smokegrid[ray], with the cluster's Ray")
        if address.startswith("ray://") and not find_spec("grpc"):
            raise BadInputError("--ray ray://... needs Ray's client: install ray[client]")
        return cls(address, names)


def run_on_cluster(
    matrix: Matrix,
    options: RunOptions,
    cluster: Cluster,
    *,
    only: Selector,
    shard: Shard | None,
    progress: Progress,
    say: Callable[[str], None],
) -> Results:
    """``matrix`` has no ranges left. A cell that the cluster did not settle is undecided."""
    cells = list_cells(matrix)
    chosen, platforms = choose(cells, only, shard), _platforms(matrix, cluster)
    progress.start(len(chosen) * (len(platforms) or 1))
    settled: dict[tuple[str, int], Ran] = {}
    reason = "the connection to the Ray cluster was lost"
    with interruptible(), scratch_folder() as scratch:
        try:
            cargo = pack_cargo(matrix, options, scratch)
            needs = gpu_needs(matrix.probes, options.level, scratch)
            plan = Plan(cluster.address, cargo, chosen, platforms, needs)
            with closing(_events(plan, scratch / "ray.log")) as events:
                for event in events:
                    if isinstance(event, Finished):
                        settled[event.ran.result.platform or "", event.cell] = event.ran
                        progress.done(event.ran.result)
                    elif isinstance(event, Failed):
                        raise (BadInputError if event.mistake else UndecidedError)(event.reason)
                    elif event.text:
                        say(event.text)
        except UndecidedError as error:
            reason = str(error)
    platforms = platforms or [next((platform for platform, _ in settled), this_platform())]
    keys = [(platform, place) for platform in platforms for place in range(len(chosen))]
    for platform, place in (key for key in keys if key not in settled):
        ran = settled[platform, place] = undecided(chosen[place], platform, reason)
        progress.done(ran.result)
    results = assemble(matrix, cells, [settled[key].result for key in keys])
    results.hosts = {host.key: host for key in keys if (host := settled[key].host)}
    results.only = only.texts
    results.shards = Shards(shard.total, [shard.number]) if shard else None
    return results


def _platforms(matrix: Matrix, cluster: Cluster) -> list[str]:
    if not matrix.bundle:
        return list(cluster.platforms)
    platform = read_manifest(matrix.bundle).platform
    if others := [name for name in cluster.platforms if name != platform]:
        raise BadInputError(f"the bundle is for {platform}, not {others[0]}")
    return [platform]


def _events(plan: Plan, log: Path) -> Generator[Event, None, None]:
    """What the driver tells, until it ends or falls silent."""
    heard: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    with (
        log.open("wb") as errors,
        child(
            [sys.executable, "-P", "-m", "smokegrid.runner.cluster.driver"],
            # Under `uv run`, Ray would upload the working folder and start its workers through uv.
            env={"RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0", **os.environ},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
        ) as driver,
    ):
        assert driver.stdin
        try:
            threading.Thread(target=_listen, args=(driver.stdout, heard), daemon=True).start()
            with suppress(BrokenPipeError):
                send(driver.stdin, msgspec.msgpack.encode(plan))
            connected = False
            while message := heard.get(timeout=SILENCE):
                connected = True
                yield msgspec.msgpack.decode(message, type=Event)
            with suppress(subprocess.TimeoutExpired):
                if driver.wait(10):  # a clean end lets Ray record the job as finished
                    yield _last_words(log)
            if not connected:
                yield Failed(f"{UNREACHABLE}: Ray ended while it connected")
        except queue.Empty:
            yield _last_words(log)
            yield Failed(f"the Ray cluster has not answered for {SILENCE} s")
        finally:
            driver.kill()
            with suppress(BrokenPipeError):
                driver.stdin.close()


def _last_words(log: Path) -> Notice:
    words = log.read_text(errors="replace").strip()[-600:]
    return Notice(words and f"Ray's last words: {one_line(words, 600)}")


def _listen(pipe: IO[bytes], heard: "queue.SimpleQueue[bytes]") -> None:
    with suppress(ValueError):  # closed by an interruption
        while message := receive(pipe):
            heard.put(message)
    heard.put(b"")
