"""A pyproject.toml's requirements, and the lines that they stand on."""

import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from packaging.dependency_groups import resolve_dependency_groups
from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from smokegrid.model.errors import BadInputError
from smokegrid.system.files import read_text, read_toml

_TABLES = {"extra": "optional-dependencies", "group": "dependency-groups"}
_KEYS = {
    "project": "dependencies",
    "constraint": "constraint-dependencies",
    "override": "override-dependencies",
}


class DependencyList(NamedTuple):
    """Names one of a project's lists of requirements."""

    kind: str  # project, extra, group, constraint or override
    name: str = ""  # of the extra or group

    @property
    def extra(self) -> str:
        return self.name if self.kind == "extra" else ""


@dataclass(frozen=True)
class WrittenRequirement:
    """A requirement in the project's own spelling."""

    text: str
    requirement: Requirement
    pythons: tuple[SpecifierSet, ...] = ()  # the requires-python of the groups that it is in

    @cached_property
    def marker(self) -> str:
        """Where it applies. As uv does, this takes in the Pythons of its groups."""
        markers = []
        if self.requirement.marker:
            markers.append(f"({self.requirement.marker})")
        for specifier in self.pythons:
            for part in specifier:
                markers.append(f"python_full_version {part.operator} '{part.version}'")
        return " and ".join(markers)


def table_at(data: Any, *keys: str) -> dict[str, Any]:
    """The nested table, or an empty one."""
    for key in keys:
        data = data.get(key)
        if not isinstance(data, dict):
            return {}
    return dict(data)


def key_line(text: str, table: str, key: str) -> int | None:
    """The line of a key in a TOML text, below the header of its table."""
    quoted = rf"[\"']?{re.escape(key)}[\"']?"
    start = max(text.find(f"[{table}]"), 0)
    own_table = re.compile(rf"^\[+{re.escape(table)}\.{quoted}\]", re.MULTILINE)
    assigned = re.compile(rf"^[ \t]*{quoted}[ \t]*[=.]", re.MULTILINE)
    found = own_table.search(text) or assigned.search(text, start)
    return text.count("\n", 0, found.start()) + 1 if found else None


def without_editable(line: str) -> str | None:
    """A line that PDM allows, such as ``-e URL#egg=NAME``, as a requirement. None if unnamed."""
    line = line.removeprefix("-e").strip() if line.startswith("-e ") else line
    if not re.match(r"[./{]|[\w+]+://", line):
        return line
    egg = re.search(r"[#&]egg=([^&\s;]+)", line)
    return f"{egg[1]} @ {line}" if egg else None


def python_range(table: dict[str, Any]) -> SpecifierSet | None:
    """A table's ``requires-python``, if it has one that can be read."""
    try:
        return SpecifierSet(str(table["requires-python"]))
    except (KeyError, InvalidSpecifier):
        return None


class Pyproject:
    """The pyproject.toml in a folder. It is empty if absent, as in a missing submodule."""

    def __init__(self, root: Path, folder: str = ".") -> None:
        self._path = root / folder / "pyproject.toml"
        self.name = os.path.relpath(self._path, root)
        if self.name.startswith(".."):  # say nothing of the folders around the project
            self.name = f"{self._path.resolve().parent.name}/pyproject.toml"
        self._data = read_toml(self._path) if self._path.is_file() else {}
        self.project = table_at(self._data, "project")
        self.uv = self.tool("uv")
        self._groups = _standard_groups(table_at(self._data, "dependency-groups"))

    def tool(self, name: str) -> dict[str, Any]:
        """One tool's settings."""
        return table_at(self._data, "tool", name)

    @property
    def classified_pythons(self) -> tuple[str, ...]:
        text = "\n".join(map(str, self._list(self.project or self.tool("poetry"), "classifiers")))
        return tuple(re.findall(r"^Programming Language :: Python :: (3\.\d+)$", text, re.M))

    @cached_property
    def requirements(self) -> dict[DependencyList, list[WrittenRequirement]]:
        """Each list of requirements, with included groups spelt out."""
        lists = {DependencyList("project"): self._parse_list(self.project, "dependencies")}
        extras = table_at(self.project, "optional-dependencies")
        for name in extras:
            lists[DependencyList("extra", canonicalize_name(name))] = self._parse_list(extras, name)
        for name in self._groups:
            self._check_group(self._groups, name)
            lists[DependencyList("group", canonicalize_name(name))] = self._group(name, ())
        if legacy := self._parse_list(self.uv, "dev-dependencies"):
            lists.setdefault(DependencyList("group", "dev"), []).extend(legacy)
        for kind in ("constraint", "override"):
            rules = lists[DependencyList(kind)] = []
            for rule in self._list(self.uv, _KEYS[kind]):
                if isinstance(rule, dict):  # it holds only below one package
                    rules += self._parse_list(rule, "dependencies")
                else:
                    rules.append(self._parse(rule))
        return lists

    def line_number(self, text: str, where: DependencyList) -> int | None:
        """The line of a requirement. tomllib keeps no positions, so the text is searched."""
        position = 0
        if where.kind in _TABLES:
            position = max(self._text.find(_TABLES[where.kind]), 0)
        key = "[-_.]+".join(map(re.escape, (where.name or _KEYS[where.kind]).split("-")))
        opening = re.compile(rf"(?<![\w-]){key}[\"']?\s*=\s*\[", re.IGNORECASE)
        if found := opening.search(self._text, position):
            position = found.end()
        quoted = re.compile("[\"']" + re.escape(text).replace('"', r'\\?"') + "[\"']")
        found = quoted.search(self._text, position) or quoted.search(self._text)
        if not found:
            return None
        return self._text.count("\n", 0, found.start()) + 1

    def key_line(self, table: str, key: str) -> int | None:
        return key_line(self._text, table, key)

    @cached_property
    def _text(self) -> str:
        """The file, with its comment lines blanked."""
        return re.sub(r"(?m)^[ \t]*#.*", "", read_text(self._path))

    def _list(self, table: dict[str, Any], key: str) -> list[Any]:
        value = table.get(key, [])
        if not isinstance(value, list):
            raise BadInputError(f"{self._path}: the setting {key} must be a list")
        return value

    def _parse_list(self, table: dict[str, Any], key: str) -> list[WrittenRequirement]:
        return list(map(self._parse, self._list(table, key)))

    def _check_group(self, groups: dict[str, Any], name: str) -> None:
        """Refuse a group that is malformed or includes itself."""
        try:
            resolve_dependency_groups(groups, name)
        except ExceptionGroup as error:
            raise BadInputError(f"{self._path}: group {name}: {error.exceptions[0]}") from None

    def _group(self, name: str, pythons: tuple[SpecifierSet, ...]) -> list[WrittenRequirement]:
        settings = _by_group_name(table_at(self.uv, "dependency-groups"))
        if own := python_range(table_at(settings, canonicalize_name(name))):
            pythons = (*pythons, own)
        groups = _by_group_name(self._groups)
        written = []
        for item in groups[canonicalize_name(name)]:
            if isinstance(item, str):
                written.append(self._parse(item, pythons))
            else:
                written += self._group(item["include-group"], pythons)
        return written

    def _parse(self, text: str, pythons: tuple[SpecifierSet, ...] = ()) -> WrittenRequirement:
        try:
            requirement = Requirement(text)
        except (InvalidRequirement, TypeError):
            raise BadInputError(f"{self._path}: {text!r} is not a requirement") from None
        requirement.name = canonicalize_name(requirement.name)
        return WrittenRequirement(text, requirement, pythons)


def _standard_groups(groups: dict[str, Any]) -> dict[str, Any]:
    """Dependency groups with PDM's editable lines as plain requirements."""
    for name, items in groups.items():
        if isinstance(items, list):
            plain = [without_editable(item) if isinstance(item, str) else item for item in items]
            groups[name] = [item for item in plain if item is not None]
    return groups


def _by_group_name(table: dict[str, Any]) -> dict[str, Any]:
    return {canonicalize_name(name): value for name, value in table.items()}
