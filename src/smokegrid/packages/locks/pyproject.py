"""A pyproject.toml's requirements, and the lines that they stand on."""

import os
import re
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from packaging.dependency_groups import resolve_dependency_groups
from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from smokegrid.model.errors import BadInputError
from smokegrid.packages.locks.artifacts import as_address
from smokegrid.packages.locks.model import Line
from smokegrid.packages.locks.targets import PLATFORMS, Target
from smokegrid.packages.locks.toml import read_toml, table_at
from smokegrid.packages.locks.uv_format import Declared
from smokegrid.packages.settings import Index
from smokegrid.system.files import read_text

Section = tuple[str, str]  # project, extra, group, constraint or override; and its name, if any
# Two markers count as the same if they agree on all of these.
SAMPLES = tuple(Target(platform, f"3.{minor}") for platform in PLATFORMS for minor in range(8, 17))
_TABLES = {"extra": "optional-dependencies", "group": "dependency-groups"}
_KEYS = {"project": "dependencies"} | {k: f"{k}-dependencies" for k in ("constraint", "override")}


@dataclass(frozen=True)
class Written:
    text: str
    requirement: Requirement

    @property
    def marker(self) -> str | None:
        return self.text.rpartition(";")[2].strip() if self.requirement.marker else None


class Pyproject:
    """Empty if the file is not there, as with a submodule that is not checked out."""

    def __init__(self, root: Path, folder: str) -> None:
        self._path = root / folder / "pyproject.toml"
        self.name = os.path.relpath(self._path, root)
        if self.name.startswith(".."):  # say nothing of the folders around the project
            self.name = f"{self._path.resolve().parent.name}/pyproject.toml"
        self.exists = self._path.is_file()
        self._data = read_toml(self._path) if self.exists else {}
        self.project, self.uv = table_at(self._data, "project"), table_at(self._data, "tool", "uv")

    @property
    def pythons(self) -> tuple[str, ...]:
        text = "\n".join(map(str, self._list(self.project, "classifiers")))
        return tuple(re.findall(r"^Programming Language :: Python :: (3\.\d+)$", text, re.M))

    @property
    def indexes(self) -> tuple[str, ...]:
        """Every index that the project names, as ``name=address``."""
        settings = self._path.with_name("uv.toml")
        found = []
        for config in (self.uv, read_toml(settings) if settings.is_file() else {}):
            urls = (config.get("index-url"), *self._list(config, "extra-index-url"))
            for table in (*self._list(config, "index"), *({"url": url} for url in urls)):
                if isinstance(table, dict) and isinstance(table.get("url"), str):
                    address = as_address(table["url"], self._path.parent)
                    found.append(str(Index(address, table.get("name"))))
        return tuple(found)

    @cached_property
    def sections(self) -> dict[Section, list[Written]]:
        lists: dict[Section, Any] = {("project", ""): self._list(self.project, "dependencies")}
        extras = table_at(self.project, "optional-dependencies")
        for name in extras:
            lists["extra", canonicalize_name(name)] = self._list(extras, name)
        groups = table_at(self._data, "dependency-groups")
        for name in groups:
            lists["group", canonicalize_name(name)] = self._group(groups, name)
        if old_style := self._list(self.uv, "dev-dependencies"):
            lists["group", "dev"] = [*lists.get(("group", "dev"), []), *old_style]
        for kind in ("constraint", "override"):
            lists[kind, ""] = [x for x in self._list(self.uv, _KEYS[kind]) if isinstance(x, str)]
        return {section: list(map(self._parse, texts)) for section, texts in lists.items()}

    def line(self, declared: Declared, kind: str, name: str) -> Line:
        """A requirement of the lock, in the project's own words if they are still there."""
        specifier = specifier_of(declared)
        extra = name if kind == "extra" else ""
        alike = [
            written
            for written in self.sections.get((kind, name), [])
            if written.requirement.name == declared.name
            and (declared.direct or written.requirement.specifier == specifier)
        ]
        if len(alike) > 1:
            alike = [x for x in alike if _truth(x.marker, "") == _truth(declared.marker, extra)]
        if alike:
            text, number = alike[0].text, self.number(alike[0].text, (kind, name))
        else:
            text, number = spell(declared), None
        text = re.sub(r"\s*@\s*\S+", " @ ...", text)
        return Line(declared.name, specifier, declared.direct, text, self.name, number)

    def number(self, text: str, section: Section) -> int | None:
        """tomllib keeps no positions, so look for the text after its table and key."""
        kind, name = section
        key = "[-_.]+".join(map(re.escape, (name or _KEYS[kind]).split("-")))
        position = max(self._text.find(_TABLES.get(kind, "\0")), 0)
        if found := re.compile(rf"(?<![\w-]){key}[\"']?\s*=\s*\[", re.I).search(
            self._text, position
        ):
            position = found.end()
        quoted = re.compile("[\"']" + re.escape(text).replace('"', r'\\?"') + "[\"']")
        found = quoted.search(self._text, position) or quoted.search(self._text)
        return self._text.count("\n", 0, found.start()) + 1 if found else None

    @cached_property
    def _text(self) -> str:
        return re.sub(r"(?m)^[ \t]*#.*", "", read_text(self._path))

    def _list(self, table: dict[str, Any], key: str) -> list[Any]:
        if not isinstance(value := table.get(key, []), list):
            raise BadInputError(f"{self._path.parent}: the setting {key} must be a list")
        return value

    def _group(self, groups: dict[str, Any], name: str) -> list[str]:
        try:
            resolved = resolve_dependency_groups(groups, name)
        except ExceptionGroup as error:
            raise BadInputError(f"{self._path}: group {name}: {error.exceptions[0]}") from None
        own = [x for items in groups.values() for x in items if isinstance(x, str)]
        spelling = {str(self._parse(text).requirement): text for text in own}
        return [spelling.get(str(self._parse(text).requirement), text) for text in resolved]

    def _parse(self, text: str) -> Written:
        try:
            requirement = Requirement(text)
        except (InvalidRequirement, TypeError):
            raise BadInputError(f"{self._path}: {text!r} is not a requirement") from None
        requirement.name = canonicalize_name(requirement.name)
        return Written(text, requirement)


def specifier_of(declared: Declared) -> SpecifierSet:
    try:
        return SpecifierSet(declared.specifier)
    except InvalidSpecifier as error:
        raise BadInputError(f"uv.lock: {declared.name}: {error}") from None


def spell(declared: Declared) -> str:
    text = declared.name + (f"[{','.join(declared.extras)}]" if declared.extras else "")
    text += " @ ..." if declared.direct else declared.specifier
    return f"{text}; {declared.marker}" if declared.marker else text


@cache
def _truth(marker: str | None, extra: str) -> list[bool]:
    return [target.meets(marker, extra) for target in SAMPLES]
