"""Conditions on a cell's versions, as typed in ``--only``, ``supported`` and ``when``."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Self
from urllib.parse import urlsplit

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from smokegrid.model.errors import BadInputError

ABSENT = "absent"
# These name a cell's place in an audit, so their values are words and not versions.
WORD_NAMES = ("extra", "platform")

Facts = Mapping[str, str | None]
"""A cell's version of each package and of ``python``. None means absent."""

_CONDITION = re.compile(r"\s*([A-Za-z0-9][\w.-]*)\s*(?:\[[^\]]*\])?\s*(.*?)\s*", re.DOTALL)
_EQUALITY = re.compile(r"(==?|!=)\s*([\w.+,-]+)")
_SOURCE_TESTS = ("==.", "!=.", "==git+", "!=git+")


def source_label(text: str) -> str | None:
    """What stands for a path or a git address where a version would. None for any other text.

    It holds no host, login or absolute path, and it is never taken for a release.
    """
    text = text.strip()
    if text.startswith("git+"):
        if "://" not in text:
            return text
        address = urlsplit(re.sub(r"://[^/]*", "://", text, count=1))
        repository, at, revision = address.path.partition("@")
        name = posixpath.basename(repository.rstrip("/")).removesuffix(".git")
        return f"git+{name}{at}{revision}"
    if "://" in text or not re.search(r"^\.\.?$|/|\.whl$|\.tar\.gz$", text):
        return None
    path = posixpath.normpath(text)
    if path.startswith(("/", "~")):
        return f"./{posixpath.basename(path)}"
    return path if path.partition("/")[0] in (".", "..") else f"./{path}"


def pin_conditions(pins: Facts) -> list[str]:
    """``name==1.0`` or ``name==absent`` for each pin, as ``--only`` takes them."""
    return [f"{name}=={version or ABSENT}" for name, version in pins.items()]


@dataclass(frozen=True)
class Condition:
    """One of ``name``, ``name>=1,<2``, ``name==absent``, ``python==3.12``, ``extra==vllm``."""

    name: str
    test: str

    @classmethod
    def parse(cls, text: str) -> Self:
        found = _CONDITION.fullmatch(text)
        if not found:
            raise BadInputError(f"{text!r} is not a requirement such as 'name==1.2' or 'name<2'")
        name, test = canonicalize_name(found[1]), found[2]
        if re.match(r"=[^=]", test):
            test = f"={test}"
        if test.startswith(("==", "!=")) and (label := source_label(test[2:])):
            return cls(name, test[:2] + label)
        word = _EQUALITY.fullmatch(test)
        if word and word[2].lower() == ABSENT:
            return cls(name, word[1] + ABSENT)
        if word and name in WORD_NAMES:
            return cls(name, word[1] + word[2])
        try:
            return cls(name, str(SpecifierSet(test)))
        except InvalidSpecifier:
            raise BadInputError(
                f"{text!r} is not a requirement such as '{name}==1.2' or '{name}>=1,<2'"
            ) from None

    def holds(self, facts: Facts) -> bool:
        value = facts.get(self.name)
        if self.test[2:] == ABSENT:
            return (value is None) == self.test.startswith("==")
        if self.test.startswith(_SOURCE_TESTS):
            return (value == self.test[2:]) == self.test.startswith("==")
        if self.name in WORD_NAMES and self.test:
            same = canonicalize_name(value or "none") == canonicalize_name(self.test[2:])
            return same == self.test.startswith("==")
        if self.name == "python" and value and not re.search(r"\d\.\d+\.\d", self.test):
            value = ".".join(value.split(".")[:2])  # python==3.12 takes in 3.12.4
        return value is not None and _contains(self.test, value)

    def __str__(self) -> str:
        return self.name + self.test


@dataclass(frozen=True)
class Selector:
    """Conditions that must all hold."""

    conditions: tuple[Condition, ...]

    @classmethod
    def parse(cls, texts: str | Iterable[str]) -> Self:
        return cls(tuple(map(Condition.parse, [texts] if isinstance(texts, str) else texts)))

    def holds(self, facts: Facts) -> bool:
        return all(condition.holds(facts) for condition in self.conditions)

    def widened_holds(self, facts: Facts) -> bool:
        """As ``holds``, but of several conditions on one name, one is enough."""
        met: dict[str, bool] = defaultdict(bool)
        for condition in self.conditions:
            met[condition.name] |= condition.holds(facts)
        return all(met.values())

    def about(self, names: Container[str]) -> Self:
        """A selector with only the conditions on ``names``."""
        return type(self)(tuple(test for test in self.conditions if test.name in names))

    @property
    def names(self) -> set[str]:
        return {condition.name for condition in self.conditions}

    @property
    def texts(self) -> list[str]:
        return [str(condition) for condition in self.conditions]

    def __str__(self) -> str:
        return " ".join(self.texts)


@cache
def _contains(specifier: str, version: str) -> bool:
    if not specifier:
        return True
    try:
        return SpecifierSet(specifier).contains(Version(version), prereleases=True)
    except InvalidVersion:
        return False


@cache
def version_order(version: str | None) -> tuple[int, Version, str]:
    """A sort key: absent first, then versions from old to new, then anything else."""
    if version is None:
        return (0, Version("0"), "")
    try:
        return (1, Version(version), "")
    except InvalidVersion:
        return (2, Version("0"), version)
