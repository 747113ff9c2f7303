"""A pinned requirements file, as `uv export`, `uv pip compile` and pip-compile write it."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from smokegrid.model.case import Sources
from smokegrid.model.errors import BadInputError
from smokegrid.model.results import Finding
from smokegrid.model.values import parse_requirement
from smokegrid.packages.locks.artifacts import UNVERSIONED, as_address, file_at, version_in
from smokegrid.packages.locks.model import (
    Declarations,
    Graph,
    Line,
    Package,
    Selection,
    single_file,
)
from smokegrid.packages.locks.pyproject import Pyproject
from smokegrid.packages.locks.targets import Target
from smokegrid.system.files import read_text

_OPTION = re.compile(r"(--[a-z-]+|-[a-z])[=\s]*(.*)")
_HASH = re.compile(r"\s--hash[=\s]+(\w+):(\w+)")
_COMMENT = re.compile(r"(?:^|\s)#(.*)")
_HEADER = re.compile(r"^#.*(?:--python-version[= ]|pip-compile with Python )(3\.\d+)", re.M)
_GIT = re.compile(r"git\+(.+)@([^@#/]+)(?:#(.*))?")


@dataclass
class _Pinned:
    package: Package
    marker: str | None
    line: Line
    comments: list[str] = field(default_factory=list)

    @property
    def needed_by(self) -> set[str]:
        words = " ".join(self.comments).replace(",", " ").split()
        return set(map(canonicalize_name, words[1:])) if words[:1] == ["via"] else set()


class RequirementsFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._options: dict[str, list[str]] = defaultdict(list)
        self._pinned: list[_Pinned] = []
        self._read(path, ())
        if not self._pinned:
            raise BadInputError(f"{path}: it pins no package")
        self.declares = Declarations(
            name=path.name,
            requires_python=_python_of(path),
            forks=tuple(x.marker for x in self._pinned if x.marker),
            sources=Sources(
                index_url=next(reversed(self._options["--index-url"]), None),
                extra_index_urls=tuple(self._options["--extra-index-url"]),
                find_links=tuple(self._options["--find-links"]),
                no_index="--no-index" in self._options,
            ),
        )

    def everything(self) -> Sequence[Package]:
        return [x.package for x in self._pinned]

    def packages(self, selection: Selection, target: Target) -> dict[str, Package]:
        chosen: dict[str, Package] = {}
        for x in self._selected(target):
            if chosen.setdefault(x.package.name, x.package).version != x.package.version:
                raise BadInputError(f"{x.line}: {target.platform} already has another version")
        return chosen

    def graph(self, selection: Selection, target: Target) -> Graph | None:
        if not any(x.needed_by for x in self._pinned):
            return None
        graph = defaultdict(set)
        for x in self._selected(target):
            for parent in x.needed_by:
                graph[parent].add(x.package.name)
        return graph

    def lines(self, selection: Selection, target: Target) -> list[Line]:
        return [x.line for x in self._selected(target)]

    def staleness(self) -> list[Finding]:
        return []  # the file does not record the requirements that it was made from

    def _selected(self, target: Target) -> list[_Pinned]:
        return [x for x in self._pinned if target.meets(x.marker)]

    def _read(self, path: Path, including: tuple[Path, ...]) -> None:
        if path.resolve() in including:
            raise BadInputError(f"{path}: it includes itself")
        for number, text, comment in _logical_lines(read_text(path)):
            option = _OPTION.fullmatch(text)
            flag, value = (option[1], _unquoted(option[2])) if option else ("", text)
            flag = {"-i": "--index-url", "-f": "--find-links"}.get(flag, flag)
            if flag in ("-r", "--requirement"):
                self._read(path.parent / value, (*including, path.resolve()))
            elif flag in ("--index-url", "--extra-index-url", "--find-links", "--no-index"):
                self._options[flag].append(as_address(os.path.expandvars(value), path.parent))
            elif value and flag in ("", "-e", "--editable"):
                try:
                    self._pinned.append(_parse(value, path, number))
                except (BadInputError, ValueError) as error:
                    raise BadInputError(f"{path}:{number}: {error}") from None
            if comment and self._pinned:
                self._pinned[-1].comments.append(comment)


def _python_of(path: Path) -> SpecifierSet | None:
    """From the header that the compiling tool wrote, or else from the project beside the file."""
    if found := _HEADER.search(read_text(path)):
        return SpecifierSet(f"=={found[1]}.*")
    wanted = Pyproject(path.parent, ".").project.get("requires-python")
    try:
        return SpecifierSet(wanted) if isinstance(wanted, str) else None
    except InvalidSpecifier:
        return None


def _unquoted(text: str) -> str:
    return re.sub(r"""^(["'])(.*)\1$""", r"\2", text)


def _logical_lines(text: str) -> Iterator[tuple[int, str, str]]:
    """The first line's number, the text with its continuations, and the comment."""
    start, joined = 0, ""
    for number, line in enumerate([*text.split("\n"), ""], 1):
        start, comment = start or number, _COMMENT.search(line)
        joined += line[: comment.start()] if comment else line
        if joined.endswith("\\"):
            joined = joined[:-1] + " "
        else:
            yield start, joined.strip(), comment[1].strip() if comment else ""
            start, joined = 0, ""


def _parse(text: str, path: Path, number: int) -> _Pinned:
    hashes = frozenset(value for kind, value in _HASH.findall(text) if kind == "sha256")
    bare = _HASH.sub("", text).strip()
    if bare.startswith("git+") and (egg := re.search(r"[#&]egg=([\w.-]+)", bare)):
        bare = f"{egg[1]} @ {bare}"  # as pip freeze writes an editable checkout
    elif re.match(r"[./]|file:|https?:|[^\s@;=]+\.whl", bare):
        place, _, condition = (part.strip() for part in bare.partition(";"))
        address = as_address(place.partition("[")[0], path.parent)
        name = _name_at(place.partition("[")[0], path.parent)
        bare = f"{name} @ {address}" + (f" ; {condition}" if condition else "")
    requirement = parse_requirement(bare)
    name, marker = requirement.name, str(requirement.marker or "") or None
    if requirement.url:
        package = _direct(name, requirement.url, hashes, path.parent)
    else:
        exact = [x.version for x in requirement.specifier if x.operator == "=="]
        if len(exact) != 1 or "*" in exact[0]:
            raise BadInputError(f"{bare!r} is not pinned with ==, so this file is not a lock")
        package = Package(name, str(Version(exact[0])), "index", hashes=hashes)
    shown = re.sub(r"\s*@\s*\S+", " @ ...", bare)
    direct = bool(requirement.url)
    return _Pinned(
        package, marker, Line(name, requirement.specifier, direct, shown, path.name, number)
    )


def _direct(name: str, url: str, hashes: frozenset[str], base: Path) -> Package:
    if git := _GIT.fullmatch(url):
        return Package(name, UNVERSIONED, "git", f"{git[1]}?{git[3] or ''}#{git[2]}")
    if url.startswith("git+"):
        raise BadInputError(f"{name} names no commit, so this file is not a lock")
    file = file_at(as_address(url, base), url.partition("#sha256=")[2] or min(hashes, default=None))
    if file.path and not file.filename.endswith((".whl", ".tar.gz", ".zip")):
        return Package(name, UNVERSIONED, "folder", file.url)
    return single_file(name, version_in(file), file)


def _name_at(place: str, base: Path) -> str:
    """The name of a package that is given by its path alone."""
    file = file_at(as_address(place, base))
    if file.path and (name := Pyproject(file.path, ".").project.get("name")):
        return str(name)
    name = re.split(r"-\d", file.filename)[0]
    return re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-") or "project"
