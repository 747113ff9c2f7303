"""Reading the ``[axes]`` table."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from smokegrid.matrix.describe import declared_name
from smokegrid.matrix.model import LATEST, PRE, Axis, Row
from smokegrid.model.case import Local
from smokegrid.model.errors import BadInputError
from smokegrid.model.selectors import source_label, version_order
from smokegrid.model.values import (
    is_range,
    parse_install,
    parse_package,
    parse_range,
    parse_requirement,
    parse_version,
)
from smokegrid.system.fields import as_lists, as_text, as_texts, at


class AxesTable:
    """The checked content of ``[axes]``. Paths in it are relative to ``base``."""

    def __init__(self, table: Mapping[str, Any], base: Path) -> None:
        self.names: list[str] = []
        self.axes: list[Axis] = []
        self.extras: dict[str, tuple[str, ...]] = {}
        self.direct: dict[str, dict[str, Local | str]] = {}
        self._base = base
        for key, value in table.items():
            with at(key):
                self._add_axis(key, value)

    def _add_axis(self, key: str, value: object) -> None:
        if isinstance(value, Mapping):
            raise BadInputError("expected versions; a name with a dot in it must be quoted")
        names = tuple(map(self._add_package, key.split("+")))
        axis = self._single(names[0], value) if len(names) == 1 else self._together(names, value)
        if not axis.rows and not axis.ranges:
            raise BadInputError("the axis has no version")
        self.axes.append(axis)

    def _add_package(self, text: str) -> str:
        name, extras = parse_package(text)
        if name in self.names:
            raise BadInputError(f"{name} is on two axes")
        self.names.append(name)
        if extras:
            self.extras[name] = extras
        return name

    def _single(self, name: str, value: object) -> Axis:
        """Read the values of one package. A comma parts them, unless it is within a range."""
        rows, ranges = [], []
        for text in as_texts(value):
            parts = text.split(",")
            rest = ",".join(part for part in parts if not _is_word_or_source(part))
            if is_range(rest):
                ranges.append(parse_range(rest))
                parts = list(filter(_is_word_or_source, parts))
            for part in parts:
                rows.append((self._value(name, part),))
        return Axis((name,), distinct(rows), tuple(ranges))

    def _together(self, names: tuple[str, ...], value: object) -> Axis:
        """Read rows of packages that move together. One row may stand for a list of one."""
        rows = []
        for row in as_lists(value):
            if not isinstance(row, list) or len(row) != len(names):
                raise BadInputError(f"each row needs {len(names)} versions, but one is {row!r}")
            rows.append(tuple(map(self._value, names, map(as_text, row))))
        return Axis(names, distinct(rows))

    def _value(self, name: str, text: str) -> str | None:
        text = text.strip()
        if text.lower() in (LATEST, PRE):
            return text.lower()
        if "://" in text and not text.startswith("git+"):
            raise BadInputError("an address on an axis must be git's, as in git+https://HOST/REPO")
        label = source_label(text)
        if not label:
            try:
                return parse_version(text)
            except BadInputError as error:
                raise BadInputError(f"{error}, nor 'latest', 'pre' or a path like ./name") from None
        source = self._source(name, text)
        if self.direct.setdefault(name, {}).setdefault(label, source) != source:
            raise BadInputError(
                f"two entries would both be shown as {label}; "
                "give relative paths, or different git revisions"
            )
        return label

    def _source(self, name: str, text: str) -> Local | str:
        """Check a git address, or find the project or wheel at a path."""
        if text.startswith("git+"):
            if "://" not in text or len(text.split()) > 1:
                raise BadInputError("a git address is written as git+https://HOST/REPO@REVISION")
            return str(parse_requirement(f"{name} @ {text}").url)
        local = parse_install(text, self._base)
        if not isinstance(local, Local):
            raise BadInputError(f"{text!r} is not a path; start it with ./")
        if (declared := declared_name(local)) not in (None, name):
            raise BadInputError(f"{text!r} is the package {declared}, not {name}")
        return replace(local, name=name, extras=self.extras.get(name, ()))


def replace_axes(table: Mapping[str, Any], others: Mapping[str, Any]) -> dict[str, Any]:
    """Lay the axes in ``others`` over ``table``. One keeps its place, and its extras by default."""
    replacements = {parse_package(key)[0]: key for key in others}
    merged = {}
    for key, value in table.items():
        typed = None
        if "+" not in key:
            typed = replacements.pop(parse_package(key)[0], None)
        if typed is None:
            merged[key] = value
        elif "[" in typed:
            merged[typed] = others[typed]
        else:
            merged[key] = others[typed]
    for typed in replacements.values():
        merged[typed] = others[typed]
    return merged


def distinct(rows: Iterable[Row]) -> tuple[Row, ...]:
    """Drop repeated rows, where 1.0 repeats 1.0.0."""
    first: dict[object, Row] = {}
    for row in rows:
        first.setdefault(row_order(row), row)
    return tuple(first.values())


def row_order(row: Iterable[str | None]) -> tuple[Any, ...]:
    """A sort key for rows, from old to new."""
    return tuple(map(version_order, row))


def _is_word_or_source(text: str) -> bool:
    return text.strip().lower() in (LATEST, PRE) or bool(source_label(text))
