"""Finding a Python where people have it: PATH, uv's own, pyenv and conda."""

import json
import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from smokegrid.model.errors import UndecidedError
from smokegrid.model.selectors import version_order
from smokegrid.system.files import digest
from smokegrid.system.processes import capture

_QUERY = """
import json, os, sys, sysconfig
print(json.dumps([
    os.path.realpath(getattr(sys, "_base_executable", "") or sys.executable),
    "%d.%d.%d" % sys.version_info[:3], sys.implementation.cache_tag, sys.version,
    bool(sysconfig.get_config_var("Py_GIL_DISABLED"))]))
"""
_searching = threading.Lock()


@dataclass(frozen=True)
class Interpreter:
    path: str
    version: str  # 3.12.1
    cache_tag: str  # cpython-312
    identity: str  # changes when the interpreter is rebuilt or replaced


def find_interpreter(version: str) -> Interpreter:
    """The first CPython, with a GIL, that is ``version`` (3.12) or exactly it (3.12.1)."""
    with _searching:
        found = _search(version)
    if not found:
        raise UndecidedError(
            f"Python {version} was not found on PATH, or among uv's, pyenv's or conda's; "
            f"install it, for example with `uv python install {version}`"
        )
    return found


def any_interpreter(version: str) -> Interpreter:
    """Find ``version``, or else our own Python, which will do to resolve for another machine."""
    with _searching:
        found = _search(version)
    return found or find_interpreter("{}.{}".format(*sys.version_info))


@cache
def _search(version: str) -> Interpreter | None:
    for candidate in _candidates(".".join(version.split(".")[:2])):
        found = inspect_interpreter(candidate) if os.access(candidate, os.X_OK) else None
        if found and f"{found.version}.".startswith(f"{version}."):
            return found
    return None


def inspect_interpreter(program: Path) -> Interpreter | None:
    """Ask a program which CPython it is. None if it fails, as an unselected pyenv shim does."""
    with suppress(OSError, ValueError, subprocess.TimeoutExpired):
        answer = capture([program, "-I", "-B", "-c", _QUERY], timeout=60).stdout
        path, version, tag, build, free_threaded = json.loads(answer.strip().rpartition("\n")[2])
        if tag.startswith("cpython") and not free_threaded:
            status = os.stat(path)
            return Interpreter(path, version, tag, digest(path, build, status.st_mtime_ns))
    return None


def compile_bytecode(interpreter: Interpreter, sources: Iterable[str]) -> None:
    """Write the bytecode of those sources that lack it. Any that do not compile are skipped."""
    if listing := "\n".join(sources):
        capture([interpreter.path, "-I", "-S", "-m", "compileall", "-qq", "-i", "-"], stdin=listing)


def _candidates(minor: str) -> Iterator[Path]:
    """Yield the programs that may be this Python, the likeliest first."""
    name, home = f"python{minor}", Path.home()
    if minor == "{}.{}".format(*sys.version_info):
        yield Path(sys.executable)
    for folder in filter(os.path.isabs, os.get_exec_path()):
        yield Path(folder, name)

    data = Path(os.environ.get("XDG_DATA_HOME") or home / ".local/share")
    condas = _conda_roots()
    for parent in (
        Path(os.environ.get("UV_PYTHON_INSTALL_DIR") or data / "uv/python"),
        Path(os.environ.get("PYENV_ROOT") or home / ".pyenv") / "versions",
        *(conda / "envs" for conda in condas),
    ):
        with suppress(OSError):
            yield from sorted(parent.glob(f"*/bin/{name}"), key=_release_order, reverse=True)
    with suppress(OSError):
        condas += map(Path, (home / ".conda/environments.txt").read_text().splitlines())
    for conda in condas:
        yield conda / "bin" / name
    for plain_name in ("python3", "python"):
        if found := shutil.which(plain_name):
            yield Path(found)


def _conda_roots() -> list[Path]:
    roots = []
    for variable in ("CONDA_PREFIX", "MAMBA_ROOT_PREFIX"):
        if root := os.environ.get(variable):
            roots.append(Path(root))
    if program := os.environ.get("CONDA_EXE"):
        roots.append(Path(program).parent.parent)
    for folder in (".conda", "miniconda3", "anaconda3", "miniforge3", "micromamba"):
        roots.append(Path.home() / folder)
    return [*roots, Path("/opt/conda")]


def _release_order(program: Path) -> tuple[bool, object]:
    """A sort key by the version in the installation's name. Other names sort first."""
    key = version_order(program.parent.parent.name.removeprefix("cpython-").split("-")[0])
    return key[0] == 1, key


if __name__ == "__main__":  # for noxfile.py: download a Python only if this machine has none
    from smokegrid.packages.uv import UV

    if not _search(sys.argv[1]):
        subprocess.run([UV, "python", "install", "--no-bin", sys.argv[1]], check=False)
