"""What runs on a node, in Ray's worker process."""

import logging
import os
import pickle
import signal
import socket
import sys
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from logging.handlers import BufferingHandler

import msgspec

from smokegrid.engine.cache_size import check_cache
from smokegrid.engine.evaluator import Evaluator, Pending
from smokegrid.engine.ray.transfer import MissingFiles, StoredFiles, Task, unpack
from smokegrid.model.errors import BadInputError, SmokegridError
from smokegrid.model.results import Host
from smokegrid.model.text import one_line, without_credentials, without_paths
from smokegrid.system.cache import cache_dir
from smokegrid.system.files import digest, remove_abandoned_scratch
from smokegrid.system.host import inspect_machine

_DEVICES = "CUDA_VISIBLE_DEVICES"

# A Ray worker serves one driver, so what these have built and looked up lasts for one engine.
_evaluators: dict[str, Evaluator] = {}


@dataclass(frozen=True)
class NodeFacts:
    host: Host
    cache: str  # tells this node's cache from any other, also after Ray is restarted


@dataclass(frozen=True)
class Evaluated:
    result: bytes  # as JSON: after pickling, msgspec would no longer know a field's default
    node: NodeFacts  # with the one GPU that the case was given, if any
    log: list[tuple[int, str]]  # each message with its level


def answer(pickled: bytes, stored: StoredFiles) -> bytes:
    """Evaluate a task, or call a function. An error is returned, since Ray would log it raw."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # Ray can leave it ignored, which hides statuses
    request = pickle.loads(pickled)
    secrets: set[str] = set()
    try:
        if not isinstance(request, Task):
            return pickle.dumps(request())
        secrets = request.settings.secrets
        return pickle.dumps(_evaluate(request, stored))
    except Exception as error:
        is_expected = isinstance(error, SmokegridError | OSError)
        words = str(error) if is_expected else f"{type(error).__name__}: {error}"
        words = without_paths(without_credentials(words, secrets))
        if isinstance(error, BadInputError):
            return pickle.dumps(BadInputError(words))
        return pickle.dumps(one_line(words, 500))


def describe_node() -> NodeFacts:
    """Get the node ready for a run, and say what it is."""
    check_cache()
    remove_abandoned_scratch()
    with _variables({}):
        os.environ.pop(_DEVICES, None)  # Ray may hide the GPUs from a task that asked for none
        return _facts(inspect_machine().host)


def _evaluate(task: Task, stored: StoredFiles) -> Evaluated | MissingFiles:
    unpacked = unpack(task, stored)
    if isinstance(unpacked, MissingFiles):
        return unpacked
    case, settings = unpacked
    # Ray need not hide the GPUs from a task that asked for none, but they are not ours to use.
    devices = os.environ.get(_DEVICES, "") if task.on_gpu else ""
    with _variables({**task.pass_env, _DEVICES: devices}), _recorded_log() as messages:
        key = digest(devices, task.settings, settings.indexes, settings.find_links, task.options)
        if key not in _evaluators:
            _evaluators[key] = Evaluator(
                task.options, lambda sources: replace(settings, exclude_newer=sources.exclude_newer)
            )
        with closing(_evaluators[key]) as evaluator:  # an idle worker must hold no environment
            result = evaluator.resolve(case, task.options.use_cache)
            if isinstance(result, Pending):
                result = evaluator.probe(result)
    log = [(message.levelno, message.getMessage()) for message in messages]
    return Evaluated(msgspec.json.encode(result), _facts(evaluator.machine.host), log)


def _facts(host: Host) -> NodeFacts:
    return NodeFacts(host, digest(socket.gethostname(), cache_dir()))


@contextmanager
def _variables(variables: Mapping[str, str]) -> Iterator[None]:
    """Set environment variables, and afterwards put all of them back."""
    before = dict(os.environ)
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before)


@contextmanager
def _recorded_log() -> Iterator[list[logging.LogRecord]]:
    """Keep smokegrid's messages for the driver, and out of Ray's logs."""
    log, handler = logging.getLogger("smokegrid"), BufferingHandler(sys.maxsize)
    log.setLevel(logging.DEBUG)
    log.propagate = False
    log.addHandler(handler)
    try:
        yield handler.buffer
    finally:
        log.removeHandler(handler)
