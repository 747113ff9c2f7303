"""From tested ranges to the requirements to declare, and writing those into pyproject.toml."""

import codecs
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, permutations
from pathlib import Path

import tomlkit
from packaging.specifiers import Specifier, SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version
from tomlkit.exceptions import ParseError
from tomlkit.items import Array, String

from smokegrid.model.errors import BadInputError, UndecidedError
from smokegrid.results.missing_bounds import separating_specifier
from smokegrid.system.files import read_toml, write_whole
from smokegrid.workflows.bounds.library import DeclaredDependency, spell_range
from smokegrid.workflows.bounds.ranges import TestedRange

_PARTS = re.compile(
    r"(?P<name>\s*[\w.-]+(?:\s*\[[^\]]*\])?\s*\(?)(?P<range>[^;)]*?)(?P<gap>\s*\)?\s*)"
    r"(?:(?P<semicolon>;\s*)(?P<marker>.*))?"
)
_WIDE = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


@dataclass(frozen=True)
class RangeAdvice:
    """What to declare in place of one line. A Python on which nothing passed has no range."""

    dependency: DeclaredDependency
    ranges: Mapping[str, str]  # by Python, the oldest first

    @property
    def is_change(self) -> bool:
        return any(advised != self.dependency.declared for advised in self.ranges.values())

    @property
    def lines(self) -> list[str]:
        """The requirement, or one for each run of Pythons that need a range of their own."""
        starts = [next(run) for _, run in groupby(self.ranges, key=self.ranges.__getitem__)]
        lines = []
        for number, python in enumerate(starts):
            conditions = [("<", following) for following in starts[number + 1 : number + 2]]
            if number:
                conditions.insert(0, (">=", python))
            lines.append(_rewritten(self.dependency, self.ranges[python], conditions))
        return lines


def advise(tested: Sequence[TestedRange]) -> RangeAdvice:
    """One range for all Pythons, unless a release that works on one breaks the library on another.

    ``tested`` are of one dependency, the oldest Python first.
    """
    dependency = tested[0].dependency
    working = [found for found in tested if found.passed]
    if any(_contradicts(one, other) for one, other in permutations(working, 2)):
        ranges = {}
        for found in working:
            ranges[found.python] = narrowed(dependency, found.passed, found.broken)
        return RangeAdvice(dependency, ranges)

    passed = {version for found in working for version in found.passed}
    broken = {version for found in working for version in found.broken}
    for floor in filter(None, (found.fails_together for found in working)):
        passed = {version for version in passed if Version(version) > Version(floor)}
    advised = narrowed(dependency, passed, broken)
    return RangeAdvice(dependency, {found.python: advised for found in working})


def _contradicts(one: TestedRange, other: TestedRange) -> bool:
    """Whether a release that breaks on one Python lies among those that work on the other."""
    lowest, highest = Version(other.passed[0]), Version(other.passed[-1])
    for version in set(one.broken) - set(other.broken) - {one.fails_together}:
        if lowest <= Version(version) <= highest:
            return True
    return False


def narrowed(
    dependency: DeclaredDependency, passed: Collection[str], broken: Collection[str]
) -> str:
    """The declared range, less what broke. A bound that no break calls for stays as it is."""
    if not broken:
        return dependency.declared
    new = SpecifierSet(separating_specifier(set(passed), set(broken))[0])
    replaced = {part.operator[0] for part in new} & {"<", ">"}
    kept = []
    for part in _spelt_out(dependency.requirement.specifier):
        is_moot = part.operator == "!=" and "*" not in part.version and part.version not in new
        if part.operator[0] not in replaced and not is_moot:
            kept.append(part)
    return spell_range(SpecifierSet([*kept, *new]))


def _spelt_out(specifier: SpecifierSet) -> Iterable[Specifier]:
    """Each part of a range, with ``~=1.2`` and ``==1.*`` as a floor and a ceiling."""
    for part in specifier:
        if part.operator == "~=":
            floor = Version(part.version)
            *leading, last = floor.release[:-1]
        elif part.operator == "==" and part.version.endswith(".*"):
            floor = Version(part.version.removesuffix(".*"))
            *leading, last = floor.release
        else:
            yield part
            continue
        ceiling = Version(f"{floor.epoch}!{'.'.join(map(str, [*leading, last + 1]))}")
        yield from (Specifier(f">={floor}"), Specifier(f"<{ceiling}"))


def _rewritten(
    dependency: DeclaredDependency, advised: str, pythons: Sequence[tuple[str, str]]
) -> str:
    """A requirement with another range, and all else as it was spelt."""
    parts = _PARTS.fullmatch(dependency.text)
    assert parts
    if advised == dependency.declared:
        advised = parts["range"]
    marker = parts["marker"] or ""
    quote = '"' if '"' in marker else "'"
    conditions = [f"python_version {test} {quote}{python}{quote}" for test, python in pythons]
    if conditions and re.search(r"\bor\b", marker):
        marker = f"({marker})"
    if marker := " and ".join(filter(None, (marker, *conditions))):
        marker = (parts["semicolon"] or "; ") + marker
    return f"{parts['name']}{advised}{parts['gap']}{marker}"


def write_advice(path: Path, advice: Iterable[RangeAdvice]) -> None:
    """Replace requirements in a pyproject.toml. Every other byte stays as it is."""
    read_toml(path)  # it may have been edited during the search
    data = path.read_bytes()
    encoding = _WIDE.get(data[:2], "utf-8")
    text = data.decode(encoding)
    mark = "\ufeff" * text.startswith("\ufeff")
    try:
        document = tomlkit.parse(text.removeprefix(mark))
    except ParseError as error:  # read_toml forgives a carriage return by itself
        raise BadInputError(f"{path}: not valid TOML, so nothing was written: {error}") from error
    project = document.get("project", {})
    lists = {"": project.get("dependencies")}
    for extra, lines in project.get("optional-dependencies", {}).items():
        lists[canonicalize_name(extra)] = lines

    for one in advice:
        written = lists.get(one.dependency.extra)
        if not isinstance(written, Array) or one.dependency.text not in written:
            raise UndecidedError(
                f"{path} no longer has {one.dependency.text!r}, so nothing was written; run again"
            )
        while one.dependency.text in written and one.dependency.text not in one.lines:
            _replace(written, written.index(one.dependency.text), one.lines)
    edited = document.as_string()
    if "\r\n" in text and "\n" not in text.replace("\r\n", ""):  # tomlkit's own lines end in LF
        edited = edited.replace("\r\n", "\n").replace("\n", "\r\n")
    write_whole(path, (mark + edited).encode(encoding))


def _replace(array: Array, place: int, lines: Sequence[str]) -> None:
    """Put ``lines`` in the place of one string, in its kind of quotes if they allow it."""
    old: String = array[place]
    is_literal = old.as_string().startswith("'")
    strings = [tomlkit.string(line, literal=is_literal and "'" not in line) for line in lines]
    array[place] = strings.pop()
    for string in reversed(strings):  # before it, since after it may stand the next one's comment
        array.insert(place, string)
