"""A pinned requirements file, in the syntax that uv and pip accept.

uv can only read such a file by resolving it, which takes an index. So it is read here.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from smokegrid.model.case import Sources, Target
from smokegrid.model.errors import BadInputError
from smokegrid.model.values import is_project, parse_requirement, pinned_version
from smokegrid.packages.index import File
from smokegrid.packages.locks.model import (
    ARCHIVES,
    UNVERSIONED,
    ExtrasAndGroups,
    Lock,
    LockEntry,
    LockGraph,
    LockScope,
    RequirementLine,
    version_of,
    without_location,
)
from smokegrid.packages.locks.pyproject import Pyproject, python_range
from smokegrid.packages.settings import local_path
from smokegrid.system.files import read_text

_OPTION = re.compile(r"(--[a-z-]+|-[a-z])[=\s]*(.*)")
_NEXT_OPTION = re.compile(r"\s+(?=--[a-z]|-[a-zA-Z][\s=])")
_LONG_FLAGS = {
    "-c": "--constraint",
    "-e": "--editable",
    "-f": "--find-links",
    "-i": "--index-url",
    "-r": "--requirement",
    "--constraints": "--constraint",
    "--requirements": "--requirement",
}
_COMMENT = re.compile(r"(?:^|\s)#(.*)")
_VARIABLE = re.compile(r"\$\{([A-Z0-9_]+)\}")
_HEADER = re.compile(
    r"^#.*(?:--python(?:-version)?[= ]|compile .*-p[= ]?|pip-compile with [Pp]ython )(3\.\d+)",
    re.MULTILINE,
)
# A requirement that is an address or a path, with or without a name.
_DIRECT = re.compile(
    r"(?:(?P<name>[\w.-]+)\s*(?:\[[^\]]*\])?\s*@\s*)?(?P<location>.+?)(?:\[[\w\s,.-]*\])?"
    r"(?:\s*;\s*(?P<marker>[^;]*['\"][^;]*))?"
)


@dataclass
class _RequirementsItem:
    """One requirement of the file."""

    entry: LockEntry | None  # None if it is not pinned
    marker: str | None
    line: RequirementLine
    path: Path
    comments: list[str] = field(default_factory=list)

    @property
    def needed_by(self) -> set[str]:
        """The packages that its ``# via`` comments name."""
        words = " ".join(self.comments).replace(",", " ").split()
        if words[:1] != ["via"]:
            return set()
        return set(map(canonicalize_name, words[1:]))


class RequirementsFile(Lock):
    """Without ``pinned``, any line is accepted, and only ``lines`` and ``scope`` are of use."""

    def __init__(self, path: Path, *, pinned: bool = True) -> None:
        self.path = path
        self._options: dict[str, list[str]] = defaultdict(list)
        self._items: list[_RequirementsItem] = []
        self._constraints: list[_RequirementsItem] = []
        self._python: str | None = None  # from the first header that a compiling tool wrote
        self._read(path, self._items, ())
        if pinned:
            self._check_pinned()
        self.scope = LockScope(
            name=path.name,
            requires_python=self._pythons(),
            forks=tuple(item.marker for item in self._items + self._constraints if item.marker),
            sources=Sources(
                index_url=next(reversed(self._options["--index-url"]), None),
                extra_index_urls=tuple(self._options["--extra-index-url"]),
                find_links=tuple(self._options["--find-links"]),
                no_index="--no-index" in self._options,
            ),
        )

    @property
    def is_compiled(self) -> bool:
        """Whether a resolver wrote it, so that it pins every package that gets installed."""
        if not all(item.entry for item in self._items):
            return False
        return any(item.needed_by or (item.entry and item.entry.hashes) for item in self._items)

    def entries(self) -> Sequence[LockEntry]:
        return [item.entry for item in self._with_constraints(self._items) if item.entry]

    def packages(self, selection: ExtrasAndGroups, target: Target) -> dict[str, LockEntry]:
        items = self._select(target)
        chosen: dict[str, LockEntry] = {}
        for item in items:
            if item.entry:
                earlier = chosen.get(item.line.name, item.entry)
                chosen[item.line.name] = _join_pins(earlier, item.entry, item, target)
        for item in items:
            if item.line.name not in chosen:
                raise _not_pinned(item)
        return chosen

    def lines(self, selection: ExtrasAndGroups, target: Target) -> list[RequirementLine]:
        return [item.line for item in self._select(target)]

    def graph(self, selection: ExtrasAndGroups, target: Target) -> LockGraph | None:
        if not any(item.needed_by for item in self._items):
            return None
        graph = defaultdict(set)
        for item in self._select(target):
            for parent in item.needed_by:
                graph[parent].add(item.line.name)
        return graph

    def place_of(self, name: str, version: str) -> tuple[Path, int | None]:
        items = [item for item in self._items + self._constraints if item.line.name == name]
        items.sort(key=lambda item: not item.entry or item.entry.version != version)
        return (items[0].path, items[0].line.number) if items else (self.path, None)

    def _select(self, target: Target) -> list[_RequirementsItem]:
        def applies(item: _RequirementsItem) -> bool:
            return self.meets(target, item.marker)

        required = list(filter(applies, self._items))
        return list(filter(applies, self._with_constraints(required)))

    def _with_constraints(self, items: list[_RequirementsItem]) -> list[_RequirementsItem]:
        """``items``, and the constraints on those of them that pin no version themselves."""
        unpinned = {item.line.name for item in items if not item.entry}
        return items + [item for item in self._constraints if item.line.name in unpinned]

    def _pythons(self) -> SpecifierSet | None:
        if self._python:
            return SpecifierSet(f"=={self._python}.*")
        return python_range(Pyproject(self.path.parent).project)

    def _check_pinned(self) -> None:
        if not self._items:
            raise BadInputError(f"{self.path}: it pins no package")
        pinned = {entry.name for entry in self.entries()}
        for item in self._items:
            if item.line.name not in pinned:
                raise _not_pinned(item)

    def _read(self, path: Path, into: list[_RequirementsItem], including: tuple[Path, ...]) -> None:
        if path.resolve() in including:
            raise BadInputError(f"{path}: it includes itself")
        including = (*including, path.resolve())
        content = read_text(path)
        if not self._python and (header := _HEADER.search(content)):
            self._python = header[1]
        for number, text, comment in _logical_lines(content):
            try:
                if text.startswith("-") and not text.startswith(("-e", "--editable")):
                    includes = self._read_options(text, path.parent)
                else:
                    includes = []
                    if text:
                        into.append(_parse_item(text, path, number))
            except (BadInputError, ValueError) as error:
                raise BadInputError(f"{path}:{number}: {error}") from None
            for flag, other in includes:
                self._read(other, self._constraints if flag == "--constraint" else into, including)
            if comment and into:
                into[-1].comments.append(comment)

    def _read_options(self, text: str, base: Path) -> list[tuple[str, Path]]:
        """Note where packages come from, and return the files to include, each with its flag."""
        includes = []
        for flag, value in map(_parse_option, _NEXT_OPTION.split(text)):
            value = _expand_variables(value)
            if flag in ("--index-url", "--extra-index-url", "--find-links", "--no-index"):
                self._options[flag].append(_locate(value, base))
            elif flag in ("--requirement", "--constraint"):
                path = local_path(value)
                if flag == "--constraint" and not (path and (base / path).is_file()):
                    continue  # it matters only to a line with no pin, and that is reported
                if not path:
                    raise BadInputError("it includes a remote file; include a local copy instead")
                includes.append((flag, base / path))
        return includes


def _not_pinned(item: _RequirementsItem) -> BadInputError:
    return BadInputError(
        f"{item.path}:{item.line.number}: {item.line.text!r} is not pinned with ==, so this file "
        "is not a lock; audit the output of `uv pip compile --universal` instead"
    )


def _join_pins(
    earlier: LockEntry, later: LockEntry, item: _RequirementsItem, target: Target
) -> LockEntry:
    """The entry that satisfies two lines on one package."""
    for loose, precise in ((later, earlier), (earlier, later)):
        if loose.source != "index":
            continue
        if precise.version == UNVERSIONED or precise.version in SpecifierSet(f"=={loose.version}"):
            return replace(precise, hashes=precise.hashes or loose.hashes)
    if earlier == later:
        return earlier
    raise BadInputError(f"{item.line}: {target.platform} already has another version")


def _logical_lines(text: str) -> Iterator[tuple[int, str, str]]:
    """Each line's number, its text with its continuations, and its comment."""
    start, joined = 0, ""
    for number, line in enumerate([*text.split("\n"), ""], 1):
        start = start or number
        code, *comment = _COMMENT.split(line, maxsplit=1)
        joined += code.rstrip()
        if joined.endswith("\\"):
            joined = joined[:-1] + " "
        else:
            yield start, joined.strip(), "".join(comment).strip()
            start, joined = 0, ""


def _parse_option(text: str) -> tuple[str, str]:
    """An option's long flag, and its value without quotes."""
    option = _OPTION.fullmatch(text)
    if not option:
        raise BadInputError(f"{text!r} is neither an option nor a requirement")
    value = re.sub(r"""^(["'])(.*)\1$""", r"\2", option[2])
    return _LONG_FLAGS.get(option[1], option[1]), value


def _expand_variables(text: str) -> str:
    """Replace each ``${NAME}`` that is set. As in uv, PROJECT_ROOT is the working folder."""
    values = {"PROJECT_ROOT": os.getcwd(), **os.environ}
    return _VARIABLE.sub(lambda found: values.get(found[1], found[0]), text)


def _locate(location: str, base: Path) -> str:
    """The address of a location. A path is looked for beside the file, then in the working folder.

    Installers take it from the working folder, which for most files is the file's own.
    """
    if "://" in location and not location.startswith("file://."):
        return location
    relative, separator, fragment = location.partition("#")
    if relative.startswith("file:"):
        relative = unquote(relative.removeprefix("file:").removeprefix("//"))
    path, here = base / relative, Path(relative)
    exists_only_here = here.exists() and not path.exists()
    if exists_only_here or (is_project(here) and not is_project(path)):
        path = here
    return path.resolve().as_uri() + separator + fragment


def _parse_item(text: str, path: Path, number: int) -> _RequirementsItem:
    written, *options = _NEXT_OPTION.split(text)
    editable = written.startswith("-")
    if editable:
        written = _parse_option(written)[1]
    hashes = set()
    for flag, value in map(_parse_option, options):
        if flag == "--hash":
            hashes.add(value.lower())

    direct = _DIRECT.fullmatch(written)
    entry: LockEntry | None
    if direct and (editable or direct["name"] or _is_location(direct["location"])):
        address = _locate(_expand_variables(direct["location"]), path.parent)
        entry = _direct_entry(direct["name"], address)
        written = f"{entry.name} @ ..."
        if direct["marker"]:
            written += f" ; {direct['marker']}"
        requirement = parse_requirement(written)
    else:
        requirement = parse_requirement(written)
        entry = _index_entry(requirement)
    if entry:
        entry = replace(entry, hashes=frozenset(hashes))
    line = RequirementLine(
        requirement.name,
        requirement.specifier,
        bool(requirement.url),
        without_location(written),
        path.name,
        number,
    )
    return _RequirementsItem(entry, str(requirement.marker or ""), line, path)


def _is_location(text: str) -> bool:
    return text.startswith((".", "$", "file:")) or "/" in text or text.endswith(ARCHIVES)


def _index_entry(requirement: Requirement) -> LockEntry | None:
    version = pinned_version(requirement.specifier)
    if version is None:
        return None
    exact = any(part.operator == "===" for part in requirement.specifier)
    return LockEntry(requirement.name, str(Version(version)), "index", exact=exact)


def _direct_entry(name: str | None, address: str) -> LockEntry:
    """The entry for a repository, folder or file."""
    parts = urlsplit(address)
    fragment = dict(parse_qsl(parts.fragment))
    inner = fragment.get("subdirectory", "")
    name = name or fragment.get("egg", "").partition("[")[0]
    if parts.scheme.startswith("git+"):
        path, _, revision = parts.path.partition("@")
        repository = address.removeprefix("git+").partition("#")[0].removesuffix(f"@{revision}")
        name = canonicalize_name(name or _name_in(Path(inner or path).name.removesuffix(".git")))
        return LockEntry(
            name, UNVERSIONED, "git", repository, revision=revision or "HEAD", subdirectory=inner
        )
    file = File.at(address)
    if file.path and not file.filename.endswith(ARCHIVES):
        folder = file.path / inner
        name = name or str(Pyproject(folder).project.get("name", "")) or _name_in(folder.name)
        return LockEntry(canonicalize_name(name), UNVERSIONED, "folder", folder.as_uri())
    name = canonicalize_name(name or _name_in(file.filename))
    return LockEntry.of_file(name, version_of(file), file, inner)


def _name_in(filename: str) -> str:
    """The name of a package that is given by its location alone."""
    stem = re.split(r"-\d", filename)[0]
    return re.sub(r"[^A-Za-z0-9]+", "-", stem).strip("-") or "project"
