"""The other side of a comparison: a path, a git revision, or what an upgrade would give.

Nothing of the user's is written to. A revision or a project is copied to the scratch folder.
"""

import logging
import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement

from smokegrid.model.case import Discovery, Sources, Target
from smokegrid.model.errors import BadInputError, UndecidedError
from smokegrid.model.text import one_line, publishable
from smokegrid.model.values import requirement_line
from smokegrid.packages.interpreters import any_interpreter
from smokegrid.packages.local import copy_project
from smokegrid.packages.locks.managed import ManagedLock
from smokegrid.packages.locks.model import (
    ExtrasAndGroups,
    Lock,
    LockedCell,
    RequirementLine,
    reachable,
)
from smokegrid.packages.locks.requirements import RequirementsFile
from smokegrid.packages.locks.resolved import Entries, ResolvedLock, resolve_entries
from smokegrid.packages.locks.uv_lock import UvLock
from smokegrid.packages.settings import Settings
from smokegrid.packages.uv import UV, UvError
from smokegrid.system.files import read_text
from smokegrid.system.host import this_platform
from smokegrid.system.processes import capture
from smokegrid.workflows.audit.config import AuditConfig
from smokegrid.workflows.check.targets import (
    CheckOptions,
    CheckTarget,
    EnvironmentTarget,
    ProjectTarget,
    declaring_file,
    is_project,
    open_project,
    open_target,
)
from smokegrid.workflows.check.variants import PublishedReleases, copy_of, direct_requirement

log = logging.getLogger(__name__)

_ARCHIVES = (".whl", ".tar.gz", ".zip")
_UV_LOCK_START = re.compile(r"^version = \d+\s+(revision = \d+\s+)?requires-python = ", re.M)
# With these, uv would lock another project, or refuse to write the copy's lock.
_DROPPED_VARIABLES = ("UV_FROZEN", "UV_LOCKED", "UV_PROJECT", "UV_WORKING_DIR")


@dataclass(frozen=True)
class Sides:
    """The two targets of a comparison."""

    old: CheckTarget
    new: CheckTarget
    is_upgrade: bool = False
    source: Path | None = None  # the folder of the project's source
    old_source: Path | None = None  # of the source before the change, if that is known
    new_imports: frozenset[str] = frozenset()  # the specs that only the new source imports


def sides_against(
    text: str, given: str, new: CheckTarget, options: CheckOptions, scratch: Path
) -> Sides:
    """Read OLD, which ``text`` names. ``given`` is how the user named the new side."""
    path = Path(given).expanduser() if isinstance(new, ProjectTarget) else Path()
    folder = path if path.is_dir() else path.parent
    try:
        old, commit = _open_path(text, new, options, scratch / "old"), ""
    except BadInputError as error:  # a path comes before a revision of the same name
        if not (commit := _commit_of(text, folder)):
            raise _neither(text, folder, error) from None
        old = _open_revision(text, commit, path, options, scratch / "old")
    if not isinstance(new, ProjectTarget):
        return Sides(old, new)

    if isinstance(old, ProjectTarget) and old.folder != new.folder:
        is_same_project = old.discovery.uses and old.discovery.project == new.discovery.project
        if commit or is_same_project:
            return Sides(old, new, False, new.folder, old.folder, _specs(new) - _specs(old))
    return Sides(old, new, source=new.folder)


def sides_of_upgrade(old: CheckTarget, sources: Sources, scratch: Path) -> Sides:
    """A target, and what an upgrade of all its packages would make of it today."""
    source = old.folder if isinstance(old, ProjectTarget) else None
    return Sides(old, _upgraded(old, sources, scratch), is_upgrade=True, source=source)


def _specs(project: ProjectTarget) -> frozenset[str]:
    return frozenset(use.spec for use in project.discovery.uses)


def _open_path(text: str, new: CheckTarget, options: CheckOptions, mirror: Path) -> CheckTarget:
    path = Path(os.path.expanduser(text))
    extras = options.extras if path.is_dir() and is_project(path) else ()
    options = CheckOptions(extras=extras, sources=options.sources, reads_source=path.is_dir())
    if not (isinstance(new, ProjectTarget) and _is_saved_uv_lock(path)):
        return open_target(text, options)
    copy = _mirrored(new.lock.path.parent, mirror)  # where its relative paths start
    copy.mkdir(parents=True)
    (copy / "uv.lock").write_text(read_text(path), encoding="utf-8")
    _link_surroundings(copy / "uv.lock", mirror)
    member = _mirrored(new.folder, mirror)
    return replace(open_project(member if member != copy else copy / "uv.lock", options), name=text)


def _is_saved_uv_lock(path: Path) -> bool:
    """Whether a file is a uv.lock under another name, or away from its project."""
    if not path.is_file() or (path.name == "uv.lock" and path.with_name("pyproject.toml").exists()):
        return False
    with suppress(BadInputError):  # an interpreter is no text
        return bool(_UV_LOCK_START.search(read_text(path)))
    return False


def _neither(text: str, folder: Path, error: BadInputError) -> BadInputError:
    if os.path.lexists(os.path.expanduser(text)):
        return BadInputError(f"--against: {error}")
    return BadInputError(
        f"--against {text}: there is no such file or folder, and no such git revision in "
        f"{folder.resolve()}; give a lock, a project, an environment or a revision. In a shallow "
        "clone, fetch the revision first"
    )


def _open_revision(
    text: str, commit: str, path: Path, options: CheckOptions, mirror: Path
) -> ProjectTarget:
    """The project at ``path`` as a commit has it. If that lacks the file, its folder is read."""
    then = _export(commit, path if path.is_dir() else path.parent, mirror)
    if not path.is_dir() and (then / path.name).is_file():
        then /= path.name
    try:
        wanted = CheckOptions(extras=options.extras, sources=options.sources, imports_only=True)
        old = open_project(then, wanted)
    except BadInputError as error:
        why = str(error).replace(str(mirror.resolve()), "").replace(str(mirror), "")
        raise BadInputError(f"--against {text}: at that revision, {why}") from None
    return replace(old, name=text)


def _git(folder: Path, *arguments: str, **variables: str) -> "subprocess.CompletedProcess[str]":
    environ = {**os.environ, "GIT_LFS_SKIP_SMUDGE": "1", **variables}
    return capture(["git", *arguments], cwd=folder, env=environ)


def _commit_of(revision: str, folder: Path) -> str:
    """The commit that a revision names, or nothing."""
    if not shutil.which("git"):
        return ""
    spelt = f"{revision}^{{commit}}"
    return _git(
        folder, "rev-parse", "--verify", "--quiet", "--end-of-options", spelt
    ).stdout.strip()


def _export(commit: str, folder: Path, mirror: Path) -> Path:
    """Write out a commit through an index of its own. Returns the place of ``folder`` in it."""
    root = Path(_git(folder, "rev-parse", "--show-toplevel").stdout.rstrip("\n")).resolve()
    copy = _mirrored(root, mirror)
    copy.mkdir(parents=True)
    for arguments in (("read-tree", commit), ("checkout-index", "--all", f"--prefix={copy}/")):
        done = _git(root, *arguments, GIT_INDEX_FILE=f"{mirror}.index")
        if done.returncode:
            raise UndecidedError(f"git cannot write out {commit[:12]}: {one_line(done.stderr)}")
    then = _mirrored(folder, mirror)
    if not then.is_dir():
        raise BadInputError(f"--against: {folder} is not in commit {commit[:12]}")
    for inner, _, _ in list(os.walk(copy)):
        _link_missing(Path(inner), mirror, every_file=False)
    _link_surroundings(copy, mirror)
    return then


def _mirrored(path: Path, mirror: Path) -> Path:
    return mirror / path.resolve().relative_to("/")


def _link_surroundings(copy: Path, mirror: Path) -> None:
    """Make paths such as ../wheels lead from a copy to where they lead from the original."""
    for parent in copy.parents:
        if parent.is_relative_to(mirror):
            _link_missing(parent, mirror, every_file=True)


def _link_missing(copy: Path, mirror: Path, *, every_file: bool) -> None:
    """Link to the folders and packages that the original folder has and its copy lacks."""
    with suppress(OSError), os.scandir("/" / copy.relative_to(mirror)) as entries:
        for entry in entries:
            is_wanted = every_file or entry.is_dir() or entry.name.endswith(_ARCHIVES)
            if is_wanted and entry.name != ".git" and not os.path.lexists(copy / entry.name):
                (copy / entry.name).symlink_to(entry.path)


def _upgraded(target: CheckTarget, sources: Sources, scratch: Path) -> ProjectTarget:
    log.info("resolving an upgrade of %s", target.name)
    if isinstance(target, EnvironmentTarget):
        copy = copy_of(target, PublishedReleases(sources), sources)
        config = AuditConfig(python=[target.python], platforms=[this_platform()])
        new = UpgradedLock(copy.lock, None)
        return ProjectTarget(target.name, new, Path.cwd(), config, Discovery(), target.tool, [])
    lock = target.lock
    if isinstance(lock, UvLock):
        return replace(target, lock=_relocked(lock, target, sources, scratch / "new"))
    if isinstance(lock, ResolvedLock):
        lines = lock.lines(ExtrasAndGroups(), Target(target.config.python[0], this_platform()))
        if lock.path.name == "pyproject.toml" or not any(line.is_exact for line in lines):
            raise BadInputError(
                f"{target.name} is no lock, so an install takes the newest releases already; "
                "check it without --upgrade"
            )
    return replace(target, lock=UpgradedLock(lock, _source_of(lock)))


class _CopiedUvLock(UvLock):
    """The lock of a project's copy, whose local packages are still those of the original."""

    def __init__(self, path: Path, member: Path | None, original: UvLock) -> None:
        super().__init__(path, member)
        self.scope = replace(self.scope, sources=original.scope.sources)
        self._folders = {}
        for entry in original.entries():
            if entry.source == "folder":
                self._folders[entry.name] = entry

    def packages(self, selection: ExtrasAndGroups, target: Target) -> Entries:
        entries = super().packages(selection, target)
        for name in entries.keys() & self._folders.keys():
            entries[name] = self._folders[name]
        return entries


def _relocked(lock: UvLock, target: ProjectTarget, sources: Sources, mirror: Path) -> UvLock:
    """Run ``uv lock --upgrade`` in a copy, where uv reads the project's own settings."""
    root = lock.path.parent.resolve()
    copy = copy_project(root, _mirrored(root.parent, mirror))
    _link_surroundings(copy, mirror)

    environ = dict(os.environ)
    for name in _DROPPED_VARIABLES:
        environ.pop(name, None)
    if sources.index_url:  # it may hold a password, and a command line is public
        environ["UV_DEFAULT_INDEX"] = sources.index_url
    command = [UV, "lock", "--upgrade", "--quiet", "--color=never", "--no-python-downloads"]
    command.append(f"--python={any_interpreter(target.config.python[0]).path}")
    command += [f"--find-links={link}" for link in sources.find_links]
    if sources.no_index:
        command.append("--no-index")
    if sources.exclude_newer:
        command.append(f"--exclude-newer={sources.exclude_newer}")
    done = capture(command, cwd=copy, env=environ)
    if done.returncode:
        raise UvError("upgrade the lock", publishable(done.stderr, Settings.load(sources).secrets))
    member = None if target.folder == root else _mirrored(target.folder, mirror)
    return _CopiedUvLock(copy / lock.path.name, member, lock)


class UpgradedLock(ResolvedLock):
    """Any other lock, resolved again with its pins lifted, and with the file that it came from."""

    def __init__(self, old: Lock, source: ResolvedLock | None) -> None:
        super().__init__(old.path, old.scope)
        self._old, self._source = old, source

    def lines(self, selection: ExtrasAndGroups, target: Target) -> list[RequirementLine]:
        return self._old.lines(selection, target)

    def place_of(self, name: str, version: str) -> tuple[Path, int | None]:
        return self._old.place_of(name, version)

    def resolve(
        self,
        selection: ExtrasAndGroups,
        target: Target,
        requirements: Sequence[str] = (),
        overrides: Sequence[str] = (),
    ) -> Entries:
        """What does not come from an index stays as it is."""
        old = self._old.cell(selection, target)
        roots = _roots(old)
        kept, direct, lifted = {}, [], []
        for name, entry in old.packages.items():
            if entry.source != "index":
                kept[name] = entry
                direct.append(direct_requirement(entry, target))
        for name in sorted(roots - kept.keys()):
            lifted.append(_lifted(name, old))
        requirements, overrides = [*requirements, *lifted, *direct], [*overrides, *direct]
        if self._source:  # the lifted pins stand for the groups, which uv may not know
            extras = ExtrasAndGroups(selection.extras)
            return self._source.resolve(extras, target, requirements, overrides) | kept
        settings = Settings.load(self.scope.sources)
        found = resolve_entries(
            settings, target, ["-"], requirements=requirements, overrides=overrides
        )
        return found | kept


def _roots(cell: LockedCell) -> set[str]:
    """The packages that are asked for. What only they require may go with an upgrade."""
    written = {line.name for line in cell.lines}
    if cell.graph is None:
        return written or set(cell.packages)
    required: set[str] = set()
    for name, entry in cell.packages.items():
        if entry.source == "index":
            required |= cell.graph.get(name, set())
    roots = cell.packages.keys() - required
    if isinstance(cell.lock, ManagedLock):  # its lines are the project's own
        roots |= written
    return roots | (cell.packages.keys() - reachable(cell.graph, roots))


def _source_of(lock: Lock) -> ResolvedLock | None:
    """The file with the ranges from which a lock was made, if it is there."""
    if isinstance(lock, ManagedLock):  # uv cannot read its tool's tables; its lines have the ranges
        return None
    declared = declaring_file(lock.path.parent)
    if isinstance(lock, RequirementsFile | ResolvedLock):
        written = lock.path.with_suffix(".in")
        if written.is_file() and written != lock.path:
            return ResolvedLock(written, lock.scope, RequirementsFile(written, pinned=False))
        if declared and declared.name not in read_text(lock.path):
            return None
    return ResolvedLock(declared, lock.scope) if declared else None


def _lifted(name: str, cell: LockedCell) -> str:
    """The requirement on a package, with its extras and ranges, and no pin that is the lock's."""
    extras: set[str] = set()
    ranges: list[str] = []
    for line in cell.lines_for(name):
        with suppress(InvalidRequirement):
            extras |= Requirement(line.text).extras
        if not line.is_exact or isinstance(cell.lock, ManagedLock):
            ranges += map(str, line.specifier)
    return requirement_line(name, sorted(extras)) + ",".join(ranges)
