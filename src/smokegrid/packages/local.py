"""Local projects: a wheel of each, made once for all cells, their groups and their members."""

import shutil
import tempfile
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from packaging.dependency_groups import resolve_dependency_groups
from packaging.requirements import Requirement
from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename

from smokegrid.model.case import Local
from smokegrid.model.errors import BadInputError, UndecidedError, suggest
from smokegrid.model.values import requirement_line
from smokegrid.packages.interpreters import Interpreter
from smokegrid.packages.locks.pyproject import DependencyList, Pyproject, table_at
from smokegrid.packages.settings import Settings
from smokegrid.packages.uv import UvError, run_uv
from smokegrid.packages.uv_config import workspace_members, workspace_root
from smokegrid.system.cache import cache_dir
from smokegrid.system.files import file_digest, read_toml

# A fixed time stamp makes equal sources give an equal wheel, so that results can be reused.
_REPRODUCIBLE = {"SOURCE_DATE_EPOCH": "1577836800"}
_NOT_SOURCE = shutil.ignore_patterns(".git", ".venv", ".nox", ".tox", "__pycache__", "node_modules")


def local_requirement(local: Local, interpreter: Interpreter, settings: Settings) -> str:
    """Build a project or take a wheel, and return a requirement for that very file."""
    if local.path.suffix == ".whl":
        wheel = _keep(local.path)
    else:
        with tempfile.TemporaryDirectory(prefix="smokegrid-build-") as out:
            wheel = _keep(_build(local.path, Path(out), interpreter, settings))
    try:
        name = parse_wheel_filename(wheel.name)[0]
    except InvalidWheelFilename as error:
        raise BadInputError(f"{local.path}: {error}") from None
    if local.name not in ("", name):
        raise BadInputError(f"{local.path} is the package {name}, but it is on {local.name}'s axis")
    return requirement_line(name, local.extras, wheel.as_uri())


def copy_project(folder: Path, parent: Path) -> Path:
    """A copy in ``parent`` to build from, since build backends write into the project's folder."""
    copy = parent / folder.name
    if copy.exists():
        return copy
    try:
        shutil.copytree(folder, copy, ignore=_NOT_SOURCE, ignore_dangling_symlinks=True)
        if (folder / ".git").exists():  # where a version may come from
            (copy / ".git").symlink_to(folder / ".git")
    except OSError as error:
        raise UndecidedError(f"cannot copy {folder} to build it: {error}") from error
    return copy


def group_requirements(project: Path, groups: Sequence[str]) -> list[str]:
    """The requirements of some of a project's dependency groups."""
    if not groups:
        return []
    file = project / "pyproject.toml"
    if not file.is_file():
        raise BadInputError(f"{project} has no pyproject.toml; put your project in 'requires'")
    declared = read_toml(file).get("dependency-groups", {})
    try:
        names = list(map(canonicalize_name, declared))
        for group in groups:
            if canonicalize_name(group) not in names:
                raise BadInputError(f"{file} has no group {group!r}; {suggest(group, declared)}")
        return list(resolve_dependency_groups(declared, *groups))
    except (ValueError, ExceptionGroup) as error:
        raise BadInputError(f"{file}: {error}") from None


def local_dependencies(
    projects: Iterable[Local], further: Iterable[str] = (), given: Collection[str] = ()
) -> list[Local]:
    """The workspace members and paths that projects need, by their ``[tool.uv.sources]``.

    ``further`` are more requirements of the first project, such as those of its groups. The
    packages in ``given`` come from elsewhere.
    """
    waiting = [project for project in projects if project.path.is_dir()]
    seen, own = set(waiting), {project.path for project in waiting}
    found: dict[Path, Local] = {}
    needed = list(map(Requirement, further))
    while waiting:
        project = waiting.pop(0)
        paths = _local_sources(project.path)
        for wanted in [*needed, *_requirements_of(project, paths)] if paths else ():
            name = canonicalize_name(wanted.name)
            if name not in paths or (name in given and paths[name] not in own):
                continue
            if not paths[name].exists():
                raise BadInputError(
                    f"{project.path / 'pyproject.toml'}: [tool.uv.sources] takes {name} from "
                    f"{paths[name]}, which does not exist"
                )
            member = Local(paths[name], tuple(sorted(wanted.extras)), name)
            if member.path not in own:
                found[member.path] = Local(member.path, name=name)
            if member not in seen and member.path.is_dir():
                seen.add(member)
                waiting.append(member)
        needed = []
    return list(found.values())


def _local_sources(folder: Path) -> dict[str, Path]:
    """Where a project takes packages from on disk. It has its workspace's sources too."""
    root = workspace_root(folder)
    sources = {}
    for base in (root, folder):
        for name, source in table_at(Pyproject(base).uv, "sources").items():
            sources[canonicalize_name(name)] = base, source
    if not sources:
        return {}
    members = {}
    for member in [*workspace_members(root), folder]:
        members[canonicalize_name(str(Pyproject(member).project.get("name")))] = member
    paths: dict[str, Path] = {}
    for name, (base, source) in sources.items():
        for table in source if isinstance(source, list) else [source]:
            if not isinstance(table, dict):
                continue
            if "path" in table:
                paths.setdefault(name, (base / str(table["path"])).resolve())
            elif table.get("workspace"):
                paths.setdefault(name, members.get(name, root / name))
    own_name = canonicalize_name(str(Pyproject(folder).project.get("name")))
    return {own_name: folder, **paths}  # one extra of the project may name another


def _requirements_of(project: Local, sources: Iterable[str]) -> list[Requirement]:
    """What a project requires with its extras. If only a build can tell, all of its sources."""
    pyproject = Pyproject(project.path)
    if "dependencies" in pyproject.project.get("dynamic", ()):
        return list(map(Requirement, sources))
    written = list(pyproject.requirements[DependencyList("project")])
    for extra in project.extras:
        written += pyproject.requirements.get(DependencyList("extra", canonicalize_name(extra)), [])
    return [one.requirement for one in written]


def _build(project: Path, out: Path, interpreter: Interpreter, settings: Settings) -> Path:
    """Build by way of an sdist, as for a release, so that a stale build folder adds nothing."""
    arguments = ["build", "--no-sources", f"--python={interpreter.path}", f"--out-dir={out}"]
    if not project.is_dir():
        arguments.append("--wheel")
    done = run_uv(settings, *arguments, project, env=_REPRODUCIBLE)
    if done.returncode or not (wheels := list(out.glob("*.whl"))):
        raise UvError(f"build {project.name}", done.stderr)
    return wheels[0]


def _keep(wheel: Path) -> Path:
    """Copy a wheel into the cache, where a rebuild in the middle of a run cannot change it."""
    content = file_digest(wheel)
    kept = cache_dir() / "wheels" / content[:32] / wheel.name
    if not kept.exists() or file_digest(kept) != content:
        kept.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=kept.parent) as draft:
            Path(shutil.copy(wheel, draft)).replace(kept)
    kept.parent.touch()
    return kept
