"""Taking named packages from an existing interpreter, such as a container's own torch.

Each becomes a wheel of the files in its RECORD, which uv then resolves and installs like any other.
The interpreter's own folders never reach a cell, so nothing else can come along.
"""

import json
import os
import re
import shutil
import sys
import zipfile
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from smokegrid.model.case import Borrow
from smokegrid.model.errors import UndecidedError
from smokegrid.model.values import without_version
from smokegrid.packages.installed import Environment, InstalledPackages
from smokegrid.packages.interpreters import Interpreter, inspect_interpreter
from smokegrid.packages.repack import write_wheel
from smokegrid.system.cache import cache_dir
from smokegrid.system.files import digest
from smokegrid.system.processes import capture


@dataclass(frozen=True)
class BorrowedWheel:
    version: str
    wheel: Path


@dataclass(frozen=True)
class BorrowedPackages:
    interpreter: Interpreter
    packages: dict[str, BorrowedWheel]


def existing_environment(program: str) -> tuple[Interpreter, Environment]:
    """What an interpreter is and which packages it has. ``program`` may be a venv's folder."""
    in_folder = Path(program, "bin", "python")
    found = str(in_folder.absolute()) if in_folder.exists() else shutil.which(program)
    if not found or not (interpreter := inspect_interpreter(Path(found))):
        raise UndecidedError(f"{program} is not a CPython interpreter that runs")
    found = os.path.abspath(found)
    query = "import json, sys; print(json.dumps(sys.path))"
    answer = capture([found, "-B", "-E", "-c", query], cwd=Path("/"), timeout=60).stdout
    search = json.loads(answer.strip().rpartition("\n")[2])
    sites = [Path(folder) for folder in search if folder.endswith("-packages")]
    return interpreter, Environment(Path(found), InstalledPackages(*sites))


def borrow_packages(borrow: Borrow, on_axes: Collection[str]) -> BorrowedPackages:
    """Make a wheel of each package that ``borrow`` takes."""
    interpreter, environment = existing_environment(borrow.python or _default_python())
    there = environment.installed.versions
    for pattern in borrow.patterns:
        if "*" not in pattern and pattern not in there:
            raise UndecidedError(f"cannot borrow {pattern}: that interpreter does not have it")
    versions = {name: there[name] for name in there if borrow.takes(name, on_axes)}
    packages = {}
    for name, version in versions.items():
        packages[name] = BorrowedWheel(version, _wheel(name, environment.installed, versions))
    return BorrowedPackages(interpreter, packages)


def _default_python() -> str:
    """The python3 on PATH, other than that of the environment which smokegrid was installed in."""
    own = Path(sys.prefix, "bin") if sys.prefix != sys.base_prefix else None
    folders = [folder for folder in os.get_exec_path() if Path(folder) != own]
    return shutil.which("python3", path=os.pathsep.join(folders)) or "python3"


def _installed_files(name: str, installed: InstalledPackages) -> dict[str, Path]:
    """The files that a distribution has in site-packages, by their path within it."""
    if not installed.lists_its_modules(name):
        raise UndecidedError(f"cannot borrow {name}: it was not installed from a wheel")
    files = {}
    for path in installed.distributions[name].files:
        file = installed.site_of(name) / path
        if path.startswith(("..", "/")) or "__pycache__" in path.split("/") or not file.is_file():
            continue
        if _leads_out(path, file):
            raise UndecidedError(f"cannot borrow {name}: {path} would let other packages in")
        files[path] = file
    return files


def _wheel(name: str, installed: InstalledPackages, versions: Mapping[str, str]) -> Path:
    """Pack a distribution into a wheel in the cache, unless it is there and still up to date."""
    files = _installed_files(name, installed)
    info = next(filter(re.compile(r"[^/]+\.dist-info/METADATA").fullmatch, files), None)
    if not info:
        raise UndecidedError(f"cannot borrow {name}: its RECORD does not list its metadata")
    metadata = _consistent(files[info].read_text(errors="replace"), versions)
    stamps = []
    for path, file in files.items():
        status = file.stat()
        stamps.append((path, status.st_size, status.st_mtime_ns))
    stem = f"{name.replace('-', '_')}-{versions[name].replace('-', '_')}"
    wheel = cache_dir() / "wheels" / digest(stamps, metadata) / f"{stem}-py3-none-any.whl"
    wheel.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(wheel.parent / "lock"):
        if not zipfile.is_zipfile(wheel):  # missing, or cut short
            write_wheel(wheel, info.partition("/")[0], {**files, info: metadata.encode()})
    wheel.parent.touch()
    return wheel


def _leads_out(path: str, file: Path) -> bool:
    """Whether it is a .pth file that puts a folder from outside the cell on the module path."""
    if "/" in path or not path.endswith(".pth"):
        return False
    for line in file.read_text(errors="replace").splitlines():
        is_folder = not line.startswith(("#", "import ", "import\t"))
        if is_folder and os.path.normpath(line).startswith(("/", "..")):
            return True
    return False


def _consistent(metadata: str, versions: Mapping[str, str]) -> str:
    """Drop the bounds between borrowed packages that they break, since they come as they are."""

    def loosened(found: re.Match[str]) -> str:
        try:
            needs = Requirement(found[1])
        except InvalidRequirement:
            return found[0]
        version = versions.get(canonicalize_name(needs.name))
        if not version or (not needs.url and needs.specifier.contains(version, prereleases=True)):
            return found[0]
        return f"Requires-Dist: {without_version(found[1])}"

    head, gap, body = metadata.partition("\n\n")
    return re.sub(r"(?m)^Requires-Dist: (.*)$", loosened, head) + gap + body
