"""Telling what kind of target a path is, and reading it."""

import os
import platform
import re
import shutil
import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from packaging.specifiers import SpecifierSet

from smokegrid.model.case import Discovery, Probes, Sources
from smokegrid.model.errors import BadInputError, UndecidedError
from smokegrid.model.text import join_words, one_line
from smokegrid.model.values import parse_python
from smokegrid.packages.borrow import existing_environment
from smokegrid.packages.installed import Environment
from smokegrid.packages.interpreters import Interpreter, find_interpreter
from smokegrid.packages.locks.formats import (
    conda_files_in,
    locks_in,
    read_lock_file,
    refuse_other_tools,
    say_which,
)
from smokegrid.packages.locks.managed import ManagedLock, Manager
from smokegrid.packages.locks.model import Lock, LockScope
from smokegrid.packages.locks.pipenv import PipfileLock
from smokegrid.packages.locks.pyproject import Pyproject, python_range, table_at
from smokegrid.packages.locks.requirements import RequirementsFile
from smokegrid.packages.locks.resolved import ResolvedLock
from smokegrid.packages.locks.uv_lock import UvLock, workspace_lock
from smokegrid.static.doubts import ParseFailure
from smokegrid.static.files import is_environment
from smokegrid.static.project import read_folder
from smokegrid.system.files import read_text, read_toml
from smokegrid.system.host import this_platform
from smokegrid.workflows.audit.config import NO_EXTRA, AuditConfig, load_config, split_extras
from smokegrid.workflows.check.findings import NotChecked, unread_source

ACCEPTED = (
    "check takes a project's folder, a lock or requirements file, "
    "a virtual or conda environment, or a Python interpreter"
)
_INTERPRETER = re.compile(r"python[\d.]*")
_BUILD_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
_TEST_LISTS = ("test", "tests", "testing", "dev")  # the groups or extras that bring a test runner
_BUILT_EXTRAS = re.compile(r"extras_require|optional-dependencies|poetry\.extras")
_OLDEST, _NEWEST = 9, 15  # the minor versions of Python 3 that are looked for
_IMPORT_FROM_FOLDER = """
import sys
sys.path.insert(0, {root!r})
sys.dont_write_bytecode = True
import {module} as found
found{attribute}
"""

Tool = Literal["pip", "uv-pip", "uv"] | Manager


@dataclass(frozen=True)
class CheckOptions:
    """What the user asked for, beyond the target."""

    imports: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    pythons: tuple[str, ...] = ()
    platforms: tuple[str, ...] = ()
    extras: tuple[str, ...] = ()
    build: tuple[str, ...] = ()
    sources: Sources = field(default_factory=Sources)
    timeout: float = 120
    probe: bool = True
    reads_source: bool = True  # not for a file that only says which versions were there before
    imports_only: bool = False  # of the source, as is enough for the side before a change

    def probes(self, discovery: Discovery, folder: Path) -> Probes:
        """The discovered probes, with the user's own. Commands run in ``folder``."""
        return Probes(
            imports=self.imports,
            commands={one_line(command): command for command in self.commands},
            folder=folder if self.commands else None,
            timeout=self.timeout,
            discover=discovery,
        )


@dataclass
class EnvironmentTarget:
    """An environment on disk."""

    name: str
    interpreter: Interpreter
    environment: Environment
    tool: Tool

    @property
    def python(self) -> str:
        return self.interpreter.version.rpartition(".")[0]


@dataclass
class ProjectTarget:
    """A lock, or requirements that have to be resolved, with the source beside them."""

    name: str
    lock: Lock
    folder: Path
    config: AuditConfig
    discovery: Discovery
    tool: Tool
    not_checked: list[NotChecked]

    @property
    def is_package(self) -> bool:
        """Whether the project says how it is built."""
        if Pyproject(self.folder).tool("poetry").get("package-mode") is False:
            return False
        return has_build_system(self.folder)


CheckTarget = EnvironmentTarget | ProjectTarget


def open_target(text: str, options: CheckOptions) -> CheckTarget:
    """Read the target that the user named."""
    path = Path(os.path.expanduser(text))
    is_interpreter = _INTERPRETER.fullmatch(path.name) and not path.is_dir()
    if is_interpreter and shutil.which(path):
        return _open_environment(text, str(path), options)
    if not path.exists():
        raise BadInputError(f"{text}: there is no such file or folder; {ACCEPTED}")
    if is_environment(path) or ((path / "bin/python").is_file() and not is_project(path)):
        return _open_environment(text, str(path), options)
    return open_project(path, options)


def is_project(folder: Path) -> bool:
    """Whether a folder has a file that says which packages its project needs."""
    if locks_in(folder) or (folder / "setup.py").is_file():
        return True
    return bool(Pyproject(folder).project or declaring_file(folder))


def has_build_system(folder: Path) -> bool:
    """Whether the project in a folder says how it is built."""
    pyproject = folder / "pyproject.toml"
    has_backend = pyproject.is_file() and "build-system" in read_toml(pyproject)
    return has_backend or (folder / "setup.py").is_file()


def import_from_folder(spec: str, folder: Path) -> str | None:
    """Code that imports a spec from a project that is not installed. None if it is not its own."""
    module, _, attribute = spec.partition(":")
    top = module.partition(".")[0]
    for root in (folder, folder / "src"):
        if (root / f"{top}.py").is_file() or any((root / top).glob("*.py")):
            tail = f".{attribute}".rstrip(".")
            return _IMPORT_FROM_FOLDER.format(root=str(root), module=module, attribute=tail)
    return None


def _open_environment(name: str, program: str, options: CheckOptions) -> EnvironmentTarget:
    try:
        interpreter, environment = existing_environment(program)
    except UndecidedError:
        raise BadInputError(f"{name}: it has no CPython that runs here; {ACCEPTED}") from None
    target = EnvironmentTarget(name, interpreter, environment, _installer_of(environment))
    parse_python(target.python)
    is_other = set(options.pythons) - {target.python} or set(options.platforms) - {this_platform()}
    if is_other or options.extras or options.groups:
        raise BadInputError(
            f"{name} is an environment of Python {target.python} on {this_platform()}; "
            "--python, --platform, --extra and --group are for a project or a requirements file"
        )
    return target


def _installer_of(environment: Environment) -> Tool:
    """pip, if the environment has it and uv installed nothing there."""
    installed = environment.installed
    for name in installed.distributions:
        if (installed.metadata_of(name).read_text("INSTALLER") or "").strip() == "uv":
            return "uv-pip"
    return "pip" if "pip" in installed.distributions else "uv-pip"


def open_project(path: Path, options: CheckOptions) -> ProjectTarget:
    """Read a project's folder, or a lock or requirements file with the source beside it."""
    folder = path if path.is_dir() else path.parent
    if path.is_dir() or path.name == "pyproject.toml":
        lock = _folder_lock(folder, options.sources, may_be_listed=path.is_dir())
        if lock.path in locks_in(folder):
            say_which(lock.path)
    else:
        lock = _file_lock(path, options.sources)
    lock.scope = replace(lock.scope, sources=_laid_over(lock.scope.sources, options.sources, lock))

    hides_extras = _hides_extras(lock)
    if hides_extras:  # uv will say if one of these is not there
        lock.scope = replace(lock.scope, extras=tuple(sorted(_extras_in(options.extras))))

    discovery, unread = Discovery(), list[ParseFailure]()
    if options.reads_source:
        discovery, unread = read_folder(folder, imports_only=options.imports_only)
    other_lists = [file for file in folder.glob("*requirements*.txt") if file != lock.path]
    has_other_lists = other_lists and not isinstance(lock, UvLock | ManagedLock)
    if lock.scope.extras or hides_extras or has_other_lists:
        discovery = replace(discovery, partial=True)
    config = _config(lock, folder, options)
    not_checked = [unread_source(discovery.project, failure) for failure in unread]
    if isinstance(lock, ResolvedLock):
        not_checked += _unread_locks(folder, discovery.project)
    if not options.extras and (extras := _extras_left(lock, config, hides_extras)):
        not_checked.append(NotChecked(discovery.project, f"{extras}; pass --extra NAME"))
    name = os.path.normpath(lock.path)
    return ProjectTarget(name, lock, folder.resolve(), config, discovery, _tool(lock), not_checked)


def _folder_lock(folder: Path, sources: Sources, may_be_listed: bool) -> Lock:
    """A folder's lock; failing that, what its project declares; failing that, its requirements."""
    if not (folder / "uv.lock").is_file() and (member := workspace_lock(folder)):
        return member
    for path in locks_in(folder):
        if path.suffix != ".txt":
            return _file_lock(path, sources)
    listed = None
    declared = declaring_file(folder)
    files = [folder / "requirements.txt"]
    if not declared:  # or else the others are for its developers
        files += sorted(folder.glob("requirements*.txt"))
    if may_be_listed and (file := next(filter(Path.is_file, files), None)):
        listed = _file_lock(file, sources)
    if isinstance(listed, RequirementsFile):
        return listed
    if listed and (not declared or _is_pinned(listed.path)):
        return listed
    if declared:
        return _declared_lock(declared)
    if Pyproject(folder).project:
        return _declared_lock(folder / "pyproject.toml")
    refuse_other_tools(folder)
    hint = (
        f"; for its environment, give {folder / '.venv'}"
        if is_environment(folder / ".venv")
        else ""
    )
    raise BadInputError(
        f"{folder}: it has no lock, requirements.txt, setup.py or pyproject.toml with a project; "
        f"{ACCEPTED}{hint}"
    )


def _is_pinned(path: Path) -> bool:
    with suppress(BadInputError):
        return bool(RequirementsFile(path))
    return False


def declaring_file(folder: Path) -> Path | None:
    """The file from which an installer would learn the project's dependencies, if it has any."""
    pyproject = folder / "pyproject.toml"
    data = read_toml(pyproject) if pyproject.is_file() else {}
    project = table_at(data, "project")
    if project.get("dependencies") or "dependencies" in project.get("dynamic", ()):
        return pyproject
    if table_at(data, "tool", "poetry"):
        return pyproject
    if not project and (folder / "setup.py").is_file():
        return folder / "setup.py"
    if not project and "build-system" in data and (folder / "setup.cfg").is_file():
        return pyproject
    return None


def _file_lock(path: Path, sources: Sources) -> Lock:
    if path.name in _BUILD_FILES:
        return _declared_lock(path)
    if lock := read_lock_file(path):
        return lock
    if path.suffix in (".toml", ".yml", ".yaml", ".json", ".py"):
        raise BadInputError(f"{path}: this kind of file is not read; {ACCEPTED}")
    try:
        written = RequirementsFile(path, pinned=False)
    except BadInputError as error:
        raise BadInputError(f"{error}; {ACCEPTED}") from None
    return written if written.is_compiled else ResolvedLock(path, written.scope, written)


def _declared_lock(path: Path) -> ResolvedLock:
    project = Pyproject(path.parent)
    lists = project.requirements
    scope = LockScope(
        name=str(project.project.get("name") or path.resolve().parent.name),
        requires_python=python_range(project.project),
        extras=tuple(where.name for where in lists if where.kind == "extra"),
        groups=tuple(where.name for where in lists if where.kind == "group"),
    )
    return ResolvedLock(path, scope)


def _laid_over(own: Sources, given: Sources, lock: Lock) -> Sources:
    """The sources that a file names, with those of the flags laid over them."""
    return Sources(
        index_url=given.index_url or own.index_url,
        extra_index_urls=own.extra_index_urls,
        find_links=(*own.find_links, *given.find_links),
        no_index=given.no_index or (own.no_index and not given.index_url),
        exclude_newer=given.exclude_newer,
        project=lock.path.parent.resolve(),
    )


def _config(lock: Lock, folder: Path, options: CheckOptions) -> AuditConfig:
    """The project's settings for audit, with the flags laid over them, and check's defaults."""
    config = AuditConfig()
    is_lock = not isinstance(lock, ResolvedLock)
    if is_lock:
        config = load_config(folder / "pyproject.toml")
    config.extras = list(options.extras) or config.extras
    config.groups = list(options.groups) or config.groups
    if options.commands and not config.groups:
        _add_test_tools(config, lock.scope)
    config.python = list(options.pythons) or config.python or [_default_python(lock, folder)]
    config.platforms = list(options.platforms) or config.platforms
    if not config.platforms and isinstance(lock, ResolvedLock | RequirementsFile | PipfileLock):
        config.platforms = [this_platform()]
    library, version = platform.libc_ver()
    if not config.glibc and library == "glibc":
        config.glibc = {this_platform(): version}
    config.build += options.build
    return config


def _add_test_tools(config: AuditConfig, scope: LockScope) -> None:
    """Install the group or extra from which the project's tests get their tools, if it has one."""
    for name in _TEST_LISTS:
        if name in scope.groups:
            config.groups = [name]
            return
        if name in scope.extras:
            config.extras = [f"{extra}+{name}" for extra in config.extras or [NO_EXTRA]]
            return


def _default_python(lock: Lock, folder: Path) -> str:
    """The project's own Python, or else ours, or else the nearest that it allows and is here."""
    wished = []
    for file, pattern in (
        (".python-version", r"3\.\d+"),
        (".venv/pyvenv.cfg", r"version\w* = 3\.\d+"),
    ):
        if (folder / file).is_file() and (found := re.search(pattern, read_text(folder / file))):
            wished.append(found[0].rpartition(" ")[2])
    minors = sorted(
        range(_OLDEST, _NEWEST + 1), key=lambda n: abs(n - sys.version_info.minor - 0.1)
    )
    wished += [f"3.{minor}" for minor in minors]
    allowed = [python for python in wished if lock.latest_patch(python) is not None]
    if not allowed:
        needed = lock.scope.requires_python or SpecifierSet()
        raise BadInputError(f"{lock.path} is for Python {needed}, and probes need 3.9 or later")
    for python in allowed:
        with suppress(UndecidedError):
            find_interpreter(python)
            return python
    return allowed[0]


def _hides_extras(lock: Lock) -> bool:
    """Whether the project has extras whose names only its build backend knows."""
    if lock.path.name not in _BUILD_FILES or lock.scope.extras:
        return False
    files = filter(Path.is_file, (lock.path.with_name(name) for name in _BUILD_FILES))
    return any(_BUILT_EXTRAS.search(read_text(file)) for file in files)


def _extras_in(selections: Iterable[str]) -> set[str]:
    return set().union(*map(split_extras, selections))


def _extras_left(lock: Lock, config: AuditConfig, are_hidden: bool) -> str:
    """The extras that no cell has, in words; nothing if each is checked."""
    if are_hidden:
        return "its extras, which only its build backend knows"
    checked = _extras_in(config.extras or lock.scope.extras)
    left = [extra for extra in lock.scope.extras if extra not in checked]
    return f"its extras {join_words(left)}" if left else ""


def _unread_locks(folder: Path, project: str) -> list[NotChecked]:
    """conda's files, whose versions may differ from those that are resolved today."""
    left = []
    for file in conda_files_in(folder):
        why = f"{file.name} is not read; for its versions, run `smokegrid check ENVIRONMENT`"
        left.append(NotChecked(project, why))
    return left


def _tool(lock: Lock) -> Tool:
    """The program with which this project's packages are managed, as far as its files tell."""
    if isinstance(lock, UvLock):
        return "uv"
    if isinstance(lock, ManagedLock):
        return lock.tool
    pyproject = lock.path.parent / "pyproject.toml"
    tools = table_at(read_toml(pyproject), "tool") if pyproject.is_file() else {}
    if lock.path == pyproject:
        for tool in ("uv", "poetry", "pdm"):
            if tool in tools:
                return tool
    is_uv_user = "uv" in tools or re.search(r"\buv\b", read_text(lock.path)[:400])
    return "uv-pip" if is_uv_user else "pip"
