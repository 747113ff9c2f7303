"""The result cache: what a case's probes found, kept under everything that it could depend on.

The key holds what is known beforehand: the packages, the probes and the machine. The entry lists
what the probes turned out to use from outside the cell, and holds only while that is unchanged.
"""

import os
import resource
import stat
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from msgspec import Struct

from smokegrid.engine.environments.bytecode import source_of
from smokegrid.engine.options import EngineOptions
from smokegrid.engine.probing.files import probe_folders, walk_probes
from smokegrid.engine.probing.steps import Input
from smokegrid.engine.probing.variables import SEARCH_PATHS, host_variables
from smokegrid.model.case import Case, Probes
from smokegrid.model.results import Host, Note, ProbeResult
from smokegrid.packages.install import InstallPlan, content_key, is_pinned_by_content
from smokegrid.system.cache import CacheEntry, cache_dir, harness_digest
from smokegrid.system.files import digest, file_digest

LARGEST_HASHED = 2**23  # bytes. A larger input is told by its size and time

_LIMITS = ("AS", "CPU", "DATA", "FSIZE", "MEMLOCK", "NOFILE", "NPROC", "STACK")
_SYSTEM_FILES = ("/etc/ld.so.cache", "/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/pids.max")
_LIBRARY_FOLDERS = ("/usr/lib", "/usr/lib64", f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}")
_SYSTEM_PROGRAMS = ("/bin/", "/sbin/", "/usr/")


class Observation(Struct):
    """What was seen in a cell, before it is judged."""

    probes: list[ProbeResult]
    notes: list[Note]
    installed: dict[str, str]
    seconds: float = 0.0


class _Stored(Struct):
    observation: Observation
    inputs: list[tuple[str, str, str]]  # the kind of use, the path and its fingerprint


class ResultCache:
    """One engine's view of the cache. Each input is looked at once, when it is first asked for."""

    def __init__(self, host: Host, options: EngineOptions) -> None:
        self._fingerprint = cache(_fingerprint)
        self._folder_state = cache(_folder_state)
        limits = [resource.getrlimit(getattr(resource, f"RLIMIT_{name}")) for name in _LIMITS]
        system = [_fingerprint("r", file) for file in _SYSTEM_FILES]
        system += [_fingerprint("l", folder) for folder in _LIBRARY_FOLDERS]
        self._machine = digest(host, limits, system, options.level, options.plain)
        own = (cache_dir() / "environments", cache_dir() / "bytecode", Path(__file__).parents[1])
        self._own_folders = tuple(f"{folder}/" for folder in own)
        self._folder = cache_dir() / "results"

    def get(self, case: Case, plan: InstallPlan) -> Observation | None:
        entry = self._entry(case, plan)
        if not (stored := entry.read(_Stored)):
            return None
        for kind, path, fingerprint in stored.inputs:
            if self._fingerprint(kind, path) != fingerprint:
                return None
        with suppress(OSError):
            os.utime(entry.path)  # the least recently used are trimmed first
        return stored.observation

    def put(
        self,
        case: Case,
        plan: InstallPlan,
        observation: Observation,
        used: Iterable[Input],
        started: float,
    ) -> None:
        """Keep an observation if it would surely be made again. Otherwise drop the older one."""
        if case.probes.commands:  # what they read cannot be seen
            return
        entry = self._entry(case, plan)
        inputs = self._fingerprints({*used, *_declared_inputs(case.probes)}, started)
        is_pinned = all(map(is_pinned_by_content, plan.resolution.packages))
        if inputs is None or not is_pinned or any(map(_may_be_the_machine, observation.probes)):
            entry.remove()
            return
        earlier = entry.read(_Stored)
        is_a_repeat = earlier and earlier.inputs == inputs
        if earlier and is_a_repeat and _outcomes(earlier.observation) != _outcomes(observation):
            entry.remove()  # it is flaky
        else:
            entry.write(_Stored(observation, inputs))

    def _fingerprints(self, used: set[Input], started: float) -> list[tuple[str, str, str]] | None:
        """None if not all inputs can be known, or one has changed since the probes started."""
        found = set()
        for kind, path, existed in ((item.kind, item.path, item.existed) for item in used):
            if path.startswith(self._own_folders):
                continue
            if kind == "n" or os.path.exists(path) != existed:
                return None
            if kind == "x" and _is_a_script(path) and not path.startswith(_SYSTEM_PROGRAMS):
                return None
            if "/__pycache__/" in path:  # with bytecode, a module's source is never opened
                path = source_of(path)
            found.add((kind, path, _fingerprint(kind, path)))
            if _has_changed(kind, Path(path), started):
                return None
        return sorted(found)

    def _entry(self, case: Case, plan: InstallPlan) -> CacheEntry:
        probes, variables = case.probes, host_variables(case.probes)
        if variables.get("CUDA_VISIBLE_DEVICES", "").isdecimal():
            variables["CUDA_VISIBLE_DEVICES"] = "0"  # Ray varies it; the host has the GPU's kind
        folders = os.pathsep.join(variables.get(name, "") for name in SEARCH_PATHS)
        key = digest(
            harness_digest(),
            self._machine,
            list(map(self._folder_state, folders.split(os.pathsep))),
            variables,
            asdict(probes),
            list(probes.checks),  # their order
            self._fingerprint("r", _pytest_version_file()) if probes.files else None,
            (plan.identity, case.target.python),
            sorted(map(content_key, plan.resolution.packages)),
            plan.subjects,
        )
        return CacheEntry(self._folder / f"{key}.json")


def _may_be_the_machine(probe: ProbeResult) -> bool:
    if probe.why and probe.why.kind == "missing-library" and not probe.decides:
        return False  # the key has the system's list of libraries
    return bool(probe.why and probe.why.external)


def _is_a_script(path: str) -> bool:
    with suppress(OSError), open(path, "rb") as file:
        return file.read(2) == b"#!"
    return False


def _has_changed(kind: str, path: Path, since: float) -> bool:
    """Whether what was used at ``path``, or a link on the way to it, is newer than ``since``."""
    with suppress(OSError):
        for link in filter(Path.is_symlink, (path, *path.parents)):
            if link.lstat().st_ctime >= since:
                return True
        return (kind == "l" or path.is_file()) and path.stat().st_ctime >= since
    return False


def _outcomes(observation: Observation) -> list[str]:
    return [probe.outcome for probe in observation.probes]


def _declared_inputs(probes: Probes) -> Iterator[Input]:
    """What decides which probes there are, and the files that ``probe-inputs`` names."""
    paths: list[tuple[str, Path]] = []
    for folder in probe_folders(probes.files):
        paths += [("r", file) for file in folder.files]
        paths += [("r", parent / "conftest.py") for parent in folder.folders_to_root]
    for top in probes.files:
        for parent, files in walk_probes(top):
            paths += [("l", parent), *(("r", file) for file in files if file.suffix == ".py")]
    for top in probes.inputs:
        paths += [("l" if path.is_dir() else "r", path) for path in (top, *top.rglob("*"))]
    for kind, path in paths:
        yield Input(kind, str(path), path.exists())


def _fingerprint(kind: str, path: str) -> str:
    """What a use of this kind would find at ``path``."""
    link = os.readlink(path) if os.path.islink(path) else ""
    return link + _fingerprint_of_target(kind, path)


def _fingerprint_of_target(kind: str, path: str) -> str:
    try:
        status = os.stat(path)
        if kind == "l":
            return digest(sorted(set(os.listdir(path)) - {"__pycache__"}))
        if not stat.S_ISREG(status.st_mode):
            return str(status.st_mode)
        if kind == "s":
            return str((status.st_mode, status.st_size))
        if status.st_size > LARGEST_HASHED:
            return str((status.st_size, status.st_mtime_ns))
        return file_digest(Path(path))
    except OSError:
        return ""


def _folder_state(folder: str) -> str:
    """A hash of the programs or libraries in a folder of a search path."""
    files = []
    with suppress(OSError):
        for entry in os.scandir(folder):
            with suppress(OSError):
                status = entry.stat()
                files.append((entry.name, status.st_size, status.st_mtime_ns, status.st_mode))
    return digest(sorted(files))


def _pytest_version_file() -> str:
    spec = find_spec("_pytest")
    return str(Path(spec.origin or "").with_name("_version.py")) if spec else ""
