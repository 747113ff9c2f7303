"""A uv.lock. uv says which versions a selection gets; the file says where they come from."""

import os
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from urllib.parse import unquote

from packaging.specifiers import SpecifierSet

from smokegrid.model.case import Target
from smokegrid.model.errors import BadInputError
from smokegrid.model.results import Finding
from smokegrid.model.text import one_line
from smokegrid.packages.locks.model import (
    ExtrasAndGroups,
    Lock,
    LockEntry,
    LockGraph,
    LockScope,
    RequirementLine,
)
from smokegrid.packages.locks.pyproject import DependencyList, Pyproject
from smokegrid.packages.locks.staleness import find_differences, written_line
from smokegrid.packages.locks.targets import with_extras
from smokegrid.packages.locks.uv_schema import UvEdge, UvPackage, UvRequirement, read_document
from smokegrid.packages.settings import local_path
from smokegrid.packages.uv import UV
from smokegrid.system.processes import capture

# The requirements format is the one that needs neither the network nor the locked files.
_EXPORT = (
    *("export", "--frozen", "--no-config", "--no-cache", "--format=requirements.txt"),
    *("--no-header", "--no-hashes", "--no-annotate", "--no-default-groups"),
)
_EXPORTED_NAME = re.compile(r"([\w.-]+)(?:==(\S+)| @ (\S+))")
# The variables of uv that say where things are. The others could change what it selects.
_KEPT_VARIABLES = re.compile(r"UV_(\w*INDEX\w*|FIND_LINKS|\w+_DIR(?<!WORKING_DIR))")

_ProjectList = tuple[UvPackage, DependencyList]


class UvLock(Lock):
    """``member`` is the folder of the workspace member to read it for; by default, the root."""

    def __init__(self, path: Path, member: Path | None = None) -> None:
        self.path = path
        self._root = path.parent.resolve()
        self._document = read_document(path)
        self._entries: dict[UvPackage, LockEntry] = {}
        self._by_name: dict[str, list[UvPackage]] = defaultdict(list)
        self._local: dict[str, UvPackage] = {}
        self.project: UvPackage | None = None  # a workspace may have none at its root
        home = (member or self._root).resolve().as_uri()
        for package in self._document.package:
            self._entries[package] = package.as_entry(self._root)
            self._by_name[package.name].append(package)
            if package.folder is not None:
                self._local[package.name] = package
                if self._entries[package].location == home:
                    self.project = package

        if self.project:
            self._projects = [self.project]
            self._export_flags = [f"--package={self.project.name}"] if member else []
        else:
            self._projects = []
            for name in self._document.manifest.members:
                if name in self._local:
                    self._projects.append(self._local[name])
            self._export_flags = ["--all-packages"]

        self._pyproject = cache(lambda folder: Pyproject(self._root, folder))
        self._written_line = cache(written_line)
        self._exported = cache(self._export)
        self._active_lists = cache(self._find_active_lists)
        self.scope = self._read_scope()

    def entries(self) -> Sequence[LockEntry]:
        return list(self._entries.values())

    def packages(self, selection: ExtrasAndGroups, target: Target) -> dict[str, LockEntry]:
        chosen = self._select(selection, target)
        return {name: self._entries[package] for name, package in chosen.items()}

    def lines(self, selection: ExtrasAndGroups, target: Target) -> list[RequirementLine]:
        manifest = self._document.manifest
        overridden = {override.name for override in manifest.overrides}
        lines = []
        for package, where in self._active_lists(selection, target):
            for locked in self._requirements(package, where, target):
                if locked.name not in overridden:
                    lines.append(self._written_line(self._pyproject(package.folder), locked, where))

        overrides: list[UvRequirement] = []
        for override in manifest.overrides:
            if not override.package:
                overrides.append(override)
            elif override.package.get("name") in self._select(selection, target):
                overrides += override.dependencies
        root = self._pyproject(".")
        for kind, rules in (("constraint", manifest.constraints), ("override", overrides)):
            for rule in rules:
                if self.meets(target, rule.marker):
                    lines.append(self._written_line(root, rule, DependencyList(kind)))
        return list(dict.fromkeys(lines))

    def graph(self, selection: ExtrasAndGroups, target: Target) -> LockGraph:
        chosen = self._select(selection, target)
        graph = {}
        for name, package in (self._local | chosen).items():
            needed = {edge.name for edge in self._edges(package, selection, target)}
            graph[name] = needed & chosen.keys()
        return graph

    def staleness(self) -> list[Finding]:
        """The differences from pyproject.toml, unless uv itself finds the lock up to date.

        uv is only asked to confirm, since it needs the project's Python and every member's folder.
        """
        projects = [(package, self._pyproject(package.folder)) for package in self._local.values()]
        findings = find_differences(self._document, self._pyproject("."), projects)
        if findings and self._run_uv("lock", "--check", "--no-build").returncode == 0:
            return []
        return findings

    def _run_uv(self, *arguments: str) -> "subprocess.CompletedProcess[str]":
        variables = {}
        for name, value in os.environ.items():
            if not name.startswith("UV_") or _KEPT_VARIABLES.fullmatch(name):
                variables[name] = value
        flags = ("--offline", "--no-python-downloads", "--quiet", "--color=never")
        return capture([UV, *arguments, *flags], env=variables, cwd=self._root)

    def _export(self, selection: ExtrasAndGroups) -> list[tuple[list[UvPackage], str]]:
        """For each line that uv exports, the packages that it can stand for, and its marker."""
        flags = list(self._export_flags)
        for extra in selection.extras:
            flags.append(f"--extra={extra}")
        for group in selection.groups:
            flags.append(f"--group={group}")
        done = self._run_uv(*_EXPORT, *flags)
        if done.returncode:
            raise BadInputError(f"{self.path}: uv cannot export it: {one_line(done.stderr, 600)}")
        exported = []
        for line in filter(str.strip, done.stdout.splitlines()):
            requirement, _, marker = line.partition(" ; ")
            candidates = self._candidates(requirement)
            if not candidates:
                raise BadInputError(f"{self.path}: uv exports {requirement!r}, which is not in it")
            exported.append((candidates, marker))
        return exported

    def _candidates(self, requirement: str) -> list[UvPackage]:
        """The packages that an exported requirement can stand for."""
        named = _EXPORTED_NAME.fullmatch(requirement)
        if not named:
            return self._at_path(requirement.removeprefix("-e "))
        name, version, address = named.groups()
        on_index, direct = [], []
        for package in self._by_name[name]:
            if "registry" not in package.source:
                direct.append(package)
            elif package.version == version:
                on_index.append(package)
        if version:
            return on_index
        for package in direct:
            entry = self._entries[package]
            locator = entry.revision or unquote(package.source.get("url", ""))
            if locator and locator in unquote(address):
                return [package]
        return direct

    def _at_path(self, location: str) -> list[UvPackage]:
        wanted = os.path.normpath(self._root / (local_path(location) or ""))
        found = []
        for package in self._document.package:
            path = package.folder or package.source.get("path")
            if path and os.path.normpath(self._root / path) == wanted:
                found.append(package)
        return found

    def _select(self, selection: ExtrasAndGroups, target: Target) -> dict[str, UvPackage]:
        chosen = {}
        ambiguous = []
        for candidates, marker in self._exported(selection):
            if self.meets(target, marker):
                chosen[candidates[0].name] = candidates[0]
                if len(candidates) > 1:
                    ambiguous.append(candidates)
        if not ambiguous:
            return chosen

        # One version on two indexes: only the edges that lead to it tell them apart.
        sources = []
        for parent in (*self._projects, *chosen.values()):
            for edge in self._edges(parent, selection, target):
                sources.append((edge.name, edge.source))
        for candidates in ambiguous:
            for package in candidates:
                if (package.name, package.source) in sources:
                    chosen[package.name] = package
                    break
        return chosen

    def _find_active_lists(self, selection: ExtrasAndGroups, target: Target) -> list[_ProjectList]:
        """The lists of local projects that get installed, the selected ones first."""
        pending: list[_ProjectList] = []
        for project in self._projects:
            pending += _lists_of(project, selection.extras, selection.groups)
        active = []
        while pending:
            package, where = pending.pop(0)
            if (package, where) in active:
                continue
            active.append((package, where))
            for locked in self._requirements(package, where, target):
                if locked.name in self._local:
                    pending += _lists_of(self._local[locked.name], locked.extras)
        return active

    def _requirements(
        self, package: UvPackage, where: DependencyList, target: Target
    ) -> Iterator[UvRequirement]:
        """The requirements in one list of a local project that apply to ``target``."""
        candidates = package.metadata.requires_dist
        if where.kind == "group":
            candidates = package.metadata.requires_dev.get(where.name, [])
        for locked in candidates:
            is_inherited = where.extra and self.meets(target, locked.marker)
            if self.meets(target, locked.marker, where.extra) and not is_inherited:
                yield locked

    def _edges(
        self, package: UvPackage, selection: ExtrasAndGroups, target: Target
    ) -> Iterator[UvEdge]:
        """A package's dependencies on ``target``.

        The lock lists a third party's extra only if something asks for it, so all of those count.
        """
        edges = list(package.dependencies) if package.folder else package.edges
        sides = set()  # of declared conflicts, which uv writes into markers as extras
        for owner, where in self._active_lists(selection, target):
            sides.add(f"{where.kind}-{len(owner.name)}-{owner.name}-{where.name}".rstrip("-"))
            if owner is package and where.kind == "extra":
                edges += package.optional_dependencies.get(where.name, [])
            elif owner is package and where.kind == "group":
                edges += package.dev_dependencies.get(where.name, [])
        for edge in edges:
            if self.meets(target, with_extras(edge.marker or "", sides)):
                yield edge

    def _read_scope(self) -> LockScope:
        document = self._document
        forks = list(document.resolution_markers)
        for package in self._local.values():
            for edge in package.edges:
                if edge.marker:
                    forks.append(edge.marker)
        extras, groups = [], []
        for project in self._projects:
            extras += project.extras
            groups += project.groups
        name, folder = self.path.name, "."
        if self.project:
            name, folder = self.project.name, self.project.folder or "."
        return LockScope(
            name=name,
            requires_python=SpecifierSet(document.requires_python),
            classifiers=self._pyproject(folder).classified_pythons,
            environments=tuple(document.supported_markers),
            required=tuple(document.required_markers),
            forks=tuple(forks),
            extras=tuple(dict.fromkeys(extras)),
            groups=tuple(dict.fromkeys([*groups, *document.manifest.dependency_groups])),
            conflicts=tuple(self._conflicts()),
        )

    def _conflicts(self) -> Iterator[frozenset[str]]:
        """Each declared conflict's extras and groups that belong to the audited projects."""
        names = {project.name for project in self._projects}
        for conflict in self._document.conflicts:
            sides = set()
            for side in conflict:
                if side.package in names and side.extra:
                    sides.add(f"extra {side.extra}")
                elif side.package in names and side.group:
                    sides.add(f"group {side.group}")
            yield frozenset(sides)


def workspace_lock(folder: Path) -> UvLock | None:
    """The lock of the workspace that ``folder`` is a member of, if there is one."""
    if not (folder / "pyproject.toml").exists():
        return None
    for parent in folder.resolve().parents:
        if (parent / "uv.lock").is_file():
            lock = UvLock(parent / "uv.lock", folder)
            return lock if lock.project else None
    return None


def _lists_of(
    project: UvPackage, extras: Sequence[str], groups: Sequence[str] = ()
) -> Iterator[_ProjectList]:
    yield project, DependencyList("project")
    for extra in extras:
        yield project, DependencyList("extra", extra)
    for group in groups:
        yield project, DependencyList("group", group)
