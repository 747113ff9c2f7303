"""Taking named packages from an existing interpreter, such as a container's own torch.

Each becomes a wheel of the files in its RECORD, which uv then resolves and installs like any other.
The interpreter's own folders never reach a cell, so nothing else can come along.
"""

import json
import os
import re
import shutil
import sys
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
from importlib_metadata import PathDistribution
from packaging.metadata import parse_email
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from smokegrid.model.case import Borrow
from smokegrid.model.errors import UndecidedError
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
    interpreter, environment = existing_environment(borrow.python or _default_python())
    sites = environment.installed.sites
    there: dict[str, PathDistribution] = {}
    for info in (info for site in sites for info in sorted(site.glob("*.*-info"))):
        distribution = PathDistribution(info)
        text = distribution.read_text("METADATA") or distribution.read_text("PKG-INFO") or ""
        fields = parse_email(text)[0]
        if "name" in fields and "version" in fields:  # a failed install can leave less
            there.setdefault(canonicalize_name(fields["name"]), distribution)
    if lacking := [x for x in borrow.patterns if "*" not in x and x not in there]:
        raise UndecidedError(f"cannot borrow {lacking[0]}: that interpreter does not have it")
    chosen = {name: there[name] for name in sorted(there) if borrow.takes(name, on_axes)}
    versions = {name: found.version for name, found in chosen.items()}
    packages = {n: BorrowedWheel(x.version, _wheel(n, x, versions)) for n, x in chosen.items()}
    return BorrowedPackages(interpreter, packages)


def _default_python() -> str:
    """The python3 on PATH, other than that of the environment which smokegrid was installed in."""
    own = Path(sys.prefix, "bin") if sys.prefix != sys.base_prefix else None
    folders = [folder for folder in os.get_exec_path() if Path(folder) != own]
    return shutil.which("python3", path=os.pathsep.join(folders)) or "python3"


def _wheel(name: str, distribution: PathDistribution, versions: Mapping[str, str]) -> Path:
    listed = distribution.files if distribution.read_text("RECORD") else None
    origin = distribution.read_text("direct_url.json") or ""
    if not listed or re.search(r'"editable"\s*:\s*true', origin):
        raise UndecidedError(f"cannot borrow {name}: it was not installed from a wheel")
    files = {
        str(path): Path(str(path.locate()))
        for path in listed
        if not str(path).startswith(("..", "/")) and "__pycache__" not in path.parts
    }
    files = {path: file for path, file in files.items() if file.is_file()}
    info = next((x for x in files if re.fullmatch(r"[^/]+\.dist-info/METADATA", x)), None)
    if not info:
        raise UndecidedError(f"cannot borrow {name}: its RECORD does not list its metadata")
    if door := next((path for path, file in files.items() if _leads_out(path, file)), None):
        raise UndecidedError(f"cannot borrow {name}: {door} would let other packages in")
    metadata = _consistent(files[info].read_text(errors="replace"), versions)
    stamps = [(path, x.st_size, x.st_mtime_ns) for path in files for x in [files[path].stat()]]
    stem = f"{name.replace('-', '_')}-{distribution.version.replace('-', '_')}"
    wheel = cache_dir() / "wheels" / digest(stamps, metadata) / f"{stem}-py3-none-any.whl"
    wheel.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(wheel.parent / "lock"):
        if not wheel.exists():
            write_wheel(wheel, info.partition("/")[0], {**files, info: metadata.encode()})
    wheel.parent.touch()
    return wheel


def _leads_out(path: str, file: Path) -> bool:
    """Whether it is a .pth file that puts a folder from outside the cell on the module path."""
    if "/" in path or not path.endswith(".pth"):
        return False
    lines = file.read_text(errors="replace").splitlines()
    folders = (line for line in lines if not line.startswith(("#", "import ", "import\t")))
    return any(os.path.normpath(folder).startswith(("/", "..")) for folder in folders)


def _consistent(metadata: str, versions: Mapping[str, str]) -> str:
    """Borrowed packages come as they are, even where one declares another version of another."""

    def loosened(found: re.Match[str]) -> str:
        try:
            needs = Requirement(found[1])
        except InvalidRequirement:
            return found[0]
        version = versions.get(canonicalize_name(needs.name))
        if not version or (not needs.url and needs.specifier.contains(version, prereleases=True)):
            return found[0]
        needs.specifier, needs.url = type(needs.specifier)(), None
        return f"Requires-Dist: {needs}"

    head, gap, body = metadata.partition("\n\n")
    return re.sub(r"(?m)^Requires-Dist: (.*)$", loosened, head) + gap + body
