"""A uv.lock. uv says which versions a selection gets; the file says where they come from."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from smokegrid.model.errors import BadInputError
from smokegrid.model.results import Finding
from smokegrid.packages.locks.model import Declarations, Graph, Line, Package, Selection
from smokegrid.packages.locks.pyproject import Pyproject
from smokegrid.packages.locks.stale import compare_with_lock
from smokegrid.packages.locks.targets import Target
from smokegrid.packages.locks.uv_export import entries_for, export
from smokegrid.packages.locks.uv_format import Declared, Edge, Entry, as_package, read_lock

# How uv writes, in an edge's marker, that one side of a declared conflict is installed.
_SIDE = re.compile(r"extra (==|!=) '([^']*)'")
_Part = tuple[Entry, str, str]  # a project, and ("project", ""), ("extra", x) or ("group", x)


class UvLock:
    def __init__(self, path: Path, member: Path | None = None) -> None:
        self.path, self._root = path, path.parent.resolve()
        self._data = data = read_lock(path)
        self._by_name: dict[str, list[Entry]] = defaultdict(list)
        for entry in data.package:
            self._by_name[entry.name].append(entry)
        self._packages = {entry: as_package(entry, self._root) for entry in data.package}
        self._local = {entry.name: entry for entry in data.package if entry.folder is not None}
        self._pyproject = cache(lambda folder: Pyproject(self._root, folder))
        self._line = cache(lambda folder, *what: self._pyproject(folder).line(*what))
        self._export, self._walk = cache(self._read_export), cache(self._read_requirements)

        home = (member or self._root).resolve()
        self.own = [e for e in self._local.values() if self._packages[e].location == home.as_uri()]
        members = [self._local[name] for name in data.manifest.members if name in self._local]
        self._projects = self.own or members  # a workspace may have no project at its root
        self._scope = [f"--package={e.name}" for e in self.own] if member else []
        self._scope += [] if self.own else ["--all-packages"]
        self.declares = self._declarations()

    def everything(self) -> Sequence[Package]:
        return list(self._packages.values())

    def packages(self, selection: Selection, target: Target) -> dict[str, Package]:
        entries = self._entries(selection, target)
        return {name: self._packages[entry] for name, entry in entries.items()}

    def graph(self, selection: Selection, target: Target) -> Graph:
        entries, parts = self._entries(selection, target), self._walk(selection, target)[0]
        return {
            name: {edge.name for edge in _edges(entry, parts, target) if edge.name in entries}
            for name, entry in (self._local | entries).items()
        }

    def lines(self, selection: Selection, target: Target) -> list[Line]:
        return self._walk(selection, target)[1]

    def staleness(self) -> list[Finding]:
        projects = [(entry, self._pyproject(entry.folder)) for entry in self._local.values()]
        return compare_with_lock(self._data, self._pyproject("."), projects)

    def _read_export(self, selection: Selection) -> list[tuple[list[Entry], str]]:
        found = []
        for requirement, marker in export(self.path, self._scope, selection):
            if not (entries := entries_for(requirement, self._by_name, self._root)):
                raise BadInputError(f"{self.path}: uv exports {requirement!r}, which is not in it")
            found.append((entries, marker))
        return found

    def _entries(self, selection: Selection, target: Target) -> dict[str, Entry]:
        options = [entries for entries, marker in self._export(selection) if target.meets(marker)]
        chosen = {entries[0].name: entries[0] for entries in options}
        for entries in (entries for entries in options if len(entries) > 1):
            # One version on two indexes: only the edges that lead to it tell them apart.
            parts, name = self._walk(selection, target)[0], entries[0].name
            sources = [
                edge.source
                for parent in (*self._projects, *chosen.values())
                for edge in _edges(parent, parts, target, name)
            ]
            chosen[name] = next((e for e in entries if e.source in sources), entries[0])
        return chosen

    def _read_requirements(
        self, selection: Selection, target: Target
    ) -> tuple[set[_Part], list[Line]]:
        """The parts of local projects that get installed, and the requirements that they make."""
        pending: list[_Part] = []
        for project in self._projects:
            pending += [(project, "project", "")]
            pending += [(project, "extra", extra) for extra in selection.extras]
            pending += [(project, "group", group) for group in selection.groups]
        parts, lines = set(), []
        while pending:
            if (part := pending.pop(0)) in parts:
                continue
            parts.add(part)
            entry, kind, name = part
            for declared in _requirements(part, target):
                lines.append(self._line(entry.folder, declared, kind, name))
                if other := self._local.get(declared.name):
                    pending += [(other, "project", "")]
                    pending += [(other, "extra", extra) for extra in declared.extras]
        manifest = self._data.manifest
        for kind, rules in (("constraint", manifest.constraints), ("override", manifest.overrides)):
            in_force = [rule for rule in rules if target.meets(rule.marker)]
            if kind == "override":
                replaced = {rule.name for rule in rules}
                lines = [line for line in lines if line.name not in replaced]
            lines += [self._line(".", rule, kind, "") for rule in in_force]
        return parts, list(dict.fromkeys(lines))

    def _declarations(self) -> Declarations:
        data, projects = self._data, self._projects
        try:
            requires_python = SpecifierSet(data.requires_python)
        except InvalidSpecifier as error:
            raise BadInputError(f"{self.path}: requires-python: {error}") from None
        names = {project.name for project in projects}
        conflicts = (
            frozenset(
                f"extra {side.extra}" if side.extra else f"group {side.group}"
                for side in conflict
                if side.package in names
            )
            for conflict in data.conflicts
        )
        edges = (edge for entry in self._local.values() for edge in _all_edges(entry))
        groups = (*(g for p in projects for g in p.groups), *data.manifest.dependency_groups)
        return Declarations(
            name=self.own[0].name if self.own else self.path.name,
            requires_python=requires_python,
            classifiers=self._pyproject(self.own[0].folder if self.own else ".").pythons,
            environments=tuple(data.supported_markers),
            required=tuple(data.required_markers),
            forks=(*data.resolution_markers, *(edge.marker for edge in edges if edge.marker)),
            extras=tuple(dict.fromkeys(extra for project in projects for extra in project.extras)),
            groups=tuple(dict.fromkeys(groups)),
            conflicts=tuple(conflicts),
            indexes=self._pyproject(".").indexes,
        )


def workspace_lock(folder: Path) -> UvLock | None:
    """The lock of the workspace that ``folder`` is a member of."""
    above = (parent / "uv.lock" for parent in folder.resolve().parents)
    path = next((path for path in above if path.is_file()), None)
    lock = UvLock(path, folder) if path and (folder / "pyproject.toml").exists() else None
    return lock if lock and lock.own else None


def _requirements(part: _Part, target: Target) -> list[Declared]:
    entry, kind, name = part
    if not entry.metadata:
        return []
    if kind == "group":
        return [x for x in entry.metadata.requires_dev.get(name, []) if target.meets(x.marker)]
    return [
        declared
        for declared in entry.metadata.requires_dist
        if target.meets(declared.marker, name) and not (name and target.meets(declared.marker))
    ]


def _all_edges(entry: Entry) -> list[Edge]:
    return [*entry.dependencies, *(e for v in entry.optional_dependencies.values() for e in v)]


def _edges(entry: Entry, parts: set[_Part], target: Target, to: str = "") -> Iterator[Edge]:
    """The lock lists a third party's extra only if something asks for it, so all of those count."""
    edges = list(entry.dependencies) if entry.folder else _all_edges(entry)
    for _, kind, name in (part for part in parts if part[0] is entry):
        table = entry.optional_dependencies if kind == "extra" else entry.dev_dependencies
        edges += table.get(name, [])
    sides = {f"{k}-{len(e.name)}-{e.name}-{name}".rstrip("-") for e, k, name in parts}

    def decide(found: re.Match[str]) -> str:
        return "os_name != ''" if (found[2] in sides) == (found[1] == "==") else "os_name == ''"

    for edge in edges:
        if to in ("", edge.name) and target.meets(_SIDE.sub(decide, edge.marker or "")):
            yield edge
