"""The harness on a node: answers one request after another, until its input closes."""

import json
import os
import queue
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import msgspec

from smokegrid import __version__
from smokegrid.errors import BadInputError, SmokegridError
from smokegrid.files import cache_dir, digest
from smokegrid.matrix.parcel import unpack
from smokegrid.probing.host import this_host, this_platform, visible_gpus
from smokegrid.processes import stopping
from smokegrid.resolve.settings import Settings
from smokegrid.runner.cell import CellRunner
from smokegrid.runner.cluster import hold, messages
from smokegrid.runner.cluster.messages import HOLD, Failed, Job, Lacking, Ran, Reply, Request
from smokegrid.runner.cluster.relay import receive, send
from smokegrid.runner.upkeep import trim_cache
from smokegrid.text import one_line, without_credentials, without_paths

# A node's own sources would make a verdict depend on where its cell ran.
_SOURCES = ("INDEX", "EXTRA_INDEX_URL", "FIND_LINKS", "INDEX_STRATEGY", "CONFIG_FILE")
_DEVICES = "CUDA_VISIBLE_DEVICES"


class Server:
    """A Ray worker serves one driver, so this sees one job."""

    def __init__(self) -> None:
        self._runner: CellRunner | None = None
        self._secrets: set[str] = set()
        self._cache = digest(socket.gethostname(), cache_dir())

    def answer(self, request: Request) -> Reply:
        try:
            return self._answer(request)
        except Exception as error:
            known = isinstance(error, SmokegridError | OSError)
            words = str(error) if known else f"{type(error).__name__}: {error}"
            words = without_credentials(words, self._secrets)
            if isinstance(error, BadInputError):
                return Failed(without_paths(words), mistake=True)
            return Failed(one_line(without_paths(words), 500))

    def _answer(self, request: Request) -> Reply:
        match request:
            case messages.Survey():
                with _unassigned():
                    capabilities = [gpu.capability for gpu in visible_gpus().values()]
                return messages.Traits(self._cache, this_platform(), capabilities)
            case messages.Stock():
                return hold.lay_out(request)
            case messages.Piece():
                return hold.take(request)
            case messages.Run():
                hold.keep(request.folders)
                self._runner = self._runner or self._start(request.job)
                return Ran(self._runner.run(request.cell), this_host(), self._cache)
            case messages.Trim():
                trim_cache()
                return Lacking()

    def _start(self, job: Job) -> CellRunner:
        folder, given = hold.hold_folder(), os.environ
        given.update(Settings.load().environ)  # what the node's uv.toml says of caches and proxies
        for name in _SOURCES:
            given.pop(f"UV_{name}", None)
        own = {name.upper() for name in given}
        for name, value in job.fallbacks.items():
            if name.upper() not in own:
                given[name] = value.replace(HOLD, str(folder))
        given.update(job.variables, UV_NO_CONFIG="1")
        text = job.matrix.decode().replace(f"file://{HOLD}", folder.as_uri())
        text = text.replace(HOLD, json.dumps(str(folder))[1:-1])
        matrix = unpack(text.encode(), folder / job.probes)
        self._secrets = Settings.load(matrix.sources).secrets
        # The cache's key is made here. It has the GPU's kind, by way of the host, and should not
        # have its number, which Ray changes from run to run.
        this_host()
        with _unassigned():
            return CellRunner(matrix, job.options)


@contextmanager
def _unassigned() -> Iterator[None]:
    assigned = os.environ.pop(_DEVICES, "")
    try:
        yield
    finally:
        os.environ[_DEVICES] = assigned


def main(code: str) -> None:
    if code != messages.code_digest():
        sys.exit(f"its smokegrid ({__version__}) is not the same code as the driver's")
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # Ray can leave it ignored, which hides statuses
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    # Ray kills a worker's children outright. A grandchild is left to end its probes and tidy up.
    if os.fork():
        os._exit(1 if os.wait()[1] else 0)
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()
    server = Server()
    with suppress(KeyboardInterrupt, BrokenPipeError):
        while True:
            request = msgspec.msgpack.decode(requests.get(), type=Request)
            send(replies, msgspec.msgpack.encode(server.answer(request)))
    os._exit(0)


def _listen(requests: "queue.SimpleQueue[bytes]") -> None:
    pipe = os.fdopen(os.dup(0), "rb")
    while request := receive(pipe):
        requests.put(request)
    with stopping():
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
        threading.Event().wait(60)
        os._exit(1)


if __name__ == "__main__":
    main(sys.argv[1])
