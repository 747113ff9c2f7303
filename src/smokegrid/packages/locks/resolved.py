"""Locks that nobody wrote down: what uv resolves requirements to today."""

import tempfile
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path

import tomli_w
from msgspec import structs

from smokegrid.model.case import Refusal, Target
from smokegrid.model.errors import UndecidedError
from smokegrid.packages.interpreters import any_interpreter
from smokegrid.packages.local import copy_project
from smokegrid.packages.locks.model import (
    ExtrasAndGroups,
    Lock,
    LockEntry,
    LockScope,
    RequirementLine,
)
from smokegrid.packages.locks.pylock import PylockFile
from smokegrid.packages.locks.pyproject import DependencyList, Pyproject
from smokegrid.packages.locks.requirements import RequirementsFile
from smokegrid.packages.refusals import read_refusal
from smokegrid.packages.request import target_flags
from smokegrid.packages.settings import Settings
from smokegrid.packages.uv import run_uv
from smokegrid.packages.wheelless import find_wheelless
from smokegrid.system.files import scratch_folder
from smokegrid.system.host import this_platform

Entries = dict[str, LockEntry]

_REQUIREMENT_KEYS = {"dependencies", "optional-dependencies"}


class UnresolvedError(UndecidedError):
    """uv found no set of versions. The refusal says whether that is the packages' fault."""

    def __init__(self, refusal: Refusal) -> None:
        super().__init__(refusal.reason)
        self.refusal = refusal


def resolve_entries(
    settings: Settings,
    target: Target,
    arguments: Sequence[str],
    *,
    requirements: Iterable[str] = (),
    constraints: Iterable[str] = (),
    overrides: Iterable[str] = (),
    preferred: Mapping[str, str] | None = None,
) -> Entries:
    """Run ``uv pip compile`` with ``arguments``. It keeps each ``preferred`` version if it can."""
    if target.platform == this_platform():  # whose wheel tags uv knows best
        target = Target(target.python)
    command = ["pip", "compile", *arguments, "--format=pylock.toml", "--quiet"]
    command += [f"--python={any_interpreter(target.python).path}"]
    command += target_flags(target)
    if settings.exclude_newer:
        command.append(f"--exclude-newer={settings.exclude_newer}")
    with tempfile.TemporaryDirectory(prefix="smokegrid-resolve-") as folder:
        for flag, lines in (("constraint", constraints), ("override", overrides)):
            if text := "\n".join(lines):
                Path(folder, flag).write_text(text)
                command.append(f"--{flag}={Path(folder, flag).as_uri()}")
        output = Path(folder, "pylock.toml").resolve()
        if preferred:  # uv takes its preferences from the file that it is about to replace
            output.write_text(_as_pylock(preferred))
        done = run_uv(settings, *command, f"--output-file={output}", stdin="\n".join(requirements))
        if done.returncode:
            raise UnresolvedError(read_refusal(done.stderr, {}))
        if "[[packages]]" not in output.read_text():
            return {}
        return {entry.name: entry for entry in PylockFile(output).entries()}


def _as_pylock(versions: Mapping[str, str]) -> str:
    packages = [{"name": name, "version": version} for name, version in versions.items()]
    return tomli_w.dumps({"lock-version": "1.0", "created-by": "smokegrid", "packages": packages})


class FixedLock(Lock):
    """One set of packages, which is the same for every selection and target."""

    def __init__(self, path: Path, scope: LockScope, entries: Entries) -> None:
        self.path, self.scope, self._entries = path, scope, entries

    def entries(self) -> Sequence[LockEntry]:
        return list(self._entries.values())

    def packages(self, selection: ExtrasAndGroups, target: Target) -> Entries:
        return self._entries

    def lines(self, selection: ExtrasAndGroups, target: Target) -> list[RequirementLine]:
        return []


class ResolvedLock(Lock):
    """A requirements file, pyproject.toml or setup.py, resolved as an install would be today.

    ``packages`` raises UnresolvedError. ``written`` is the file, if it is one of requirements.
    """

    def __init__(
        self, path: Path, scope: LockScope, written: RequirementsFile | None = None
    ) -> None:
        self.path, self.scope, self._written = path, scope, written
        self._project = Pyproject(path.parent)
        self._resolved: dict[tuple[ExtrasAndGroups, Target], Entries] = {}

    def entries(self) -> Sequence[LockEntry]:
        found: list[LockEntry] = []
        for entries in self._resolved.values():
            found += entries.values()
        return list(dict.fromkeys(found))

    def packages(self, selection: ExtrasAndGroups, target: Target) -> Entries:
        if (selection, target) not in self._resolved:
            self._resolved[selection, target] = self.resolve(selection, target)
        return self._resolved[selection, target]

    def lines(self, selection: ExtrasAndGroups, target: Target) -> list[RequirementLine]:
        if self._written:
            return self._written.lines(selection, target)
        lists = [DependencyList("project")]
        lists += [DependencyList("extra", extra) for extra in selection.extras]
        lists += [DependencyList("group", group) for group in selection.groups]
        lines = []
        for where in lists:
            for written in self._project.requirements.get(where, []):
                wanted = written.requirement
                if self.meets(target, written.marker, where.extra):
                    place = self._project.name, self._project.line_number(written.text, where)
                    is_direct = bool(wanted.url)
                    lines.append(
                        RequirementLine(
                            wanted.name, wanted.specifier, is_direct, written.text, *place
                        )
                    )
        return lines

    def place_of(self, name: str, version: str) -> tuple[Path, int | None]:
        if self._written:
            return self._written.place_of(name, version)
        for where, requirements in self._project.requirements.items():
            for written in requirements:
                if written.requirement.name == name:
                    number = self._project.line_number(written.text, where)
                    return self.path.with_name("pyproject.toml"), number
        return self.path, None

    def resolve(
        self,
        selection: ExtrasAndGroups,
        target: Target,
        requirements: Sequence[str] = (),
        overrides: Sequence[str] = (),
    ) -> Entries:
        """Ask uv, with any further ``requirements`` and ``overrides``."""
        folder = self.path.parent.resolve()
        arguments = ["-"] if requirements else []
        arguments += [f"--extra={extra}" for extra in selection.extras]
        arguments += [f"--group={group}" for group in selection.groups]
        with scratch_folder() as scratch:
            if self._needs_build:
                folder = copy_project(folder, scratch)
            resolve = partial(
                resolve_entries,
                Settings.load(self.scope.sources),
                target,
                [f"--directory={folder}", f"./{self.path.name}", *arguments],
                requirements=requirements,
                constraints=self._rules("constraint"),
            )

            def ask_again(_: Refusal, overrides: Sequence[str]) -> Refusal | None:
                try:
                    resolve(overrides=overrides)
                except UnresolvedError as error:
                    return error.refusal
                return None

            overrides = [*self._rules("override"), *overrides]
            try:
                return resolve(overrides=overrides)
            except UnresolvedError as error:
                names = find_wheelless(error.refusal, ask_again, overrides)
                raise UnresolvedError(structs.replace(error.refusal, wheelless=names)) from None

    @property
    def _needs_build(self) -> bool:
        """Whether uv has to ask the project's build backend for its requirements."""
        if self._written:
            return False
        dynamic = set(self._project.project.get("dynamic", ()))
        return not self._project.project or bool(dynamic & _REQUIREMENT_KEYS)

    def _rules(self, kind: str) -> list[str]:
        """The constraints or overrides in [tool.uv], which uv applies to all that it installs."""
        return [written.text for written in self._project.requirements[DependencyList(kind)]]
