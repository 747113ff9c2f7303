"""Reading the ``[axes]`` table."""

from collections.abc import Iterable, Mapping
from typing import Any

from smokegrid.matrix.model import Axis, Row
from smokegrid.model.errors import BadInputError
from smokegrid.model.selectors import version_order
from smokegrid.model.values import is_range, parse_package, parse_range, parse_version
from smokegrid.system.fields import as_list, as_text, as_texts, at


def parse_axes(table: Mapping[str, Any]) -> tuple[tuple[Axis, ...], dict[str, tuple[str, ...]]]:
    """The axes, and the extras of each package on them."""
    axes, extras = [], {}
    for key, value in table.items():
        with at(key):
            if isinstance(value, Mapping):
                raise BadInputError("expected versions; a name with a dot in it must be quoted")
            packages = [parse_package(part) for part in key.split("+")]
            for name, its_extras in packages:
                if name in extras:
                    raise BadInputError(f"{name} is on two axes")
                extras[name] = its_extras
            names = tuple(name for name, _ in packages)
            axis = _single(names, value) if len(names) == 1 else _together(names, value)
            if not axis.rows and not axis.ranges:
                raise BadInputError("the axis has no version")
            axes.append(axis)
    return tuple(axes), {name: found for name, found in extras.items() if found}


def replace_axes(table: Mapping[str, Any], others: Mapping[str, Any]) -> dict[str, Any]:
    """``table`` with the versions in ``others``. An axis keeps its place and old extras."""
    keys = {parse_package(key)[0]: key for key in table if "+" not in key}
    typed = {keys.get(parse_package(key)[0], key): key for key in others}
    values = {**table, **{key: others[given] for key, given in typed.items()}}
    return {typed[key] if "[" in typed.get(key, "") else key: x for key, x in values.items()}


def distinct(rows: Iterable[Row]) -> tuple[Row, ...]:
    """Without repeats, where 1.0 repeats 1.0.0."""
    first: dict[object, Row] = {}
    for row in rows:
        first.setdefault(tuple(map(version_order, row)), row)
    return tuple(first.values())


def _single(names: tuple[str, ...], value: object) -> Axis:
    texts = as_texts(value)
    listed = [part for text in texts if not is_range(text) for part in text.split(",")]
    return Axis(
        names,
        rows=distinct((parse_version(text),) for text in listed),
        ranges=tuple(parse_range(text) for text in texts if is_range(text)),
    )


def _together(names: tuple[str, ...], value: object) -> Axis:
    rows = as_list(value)
    if rows and not any(isinstance(row, list) for row in rows):
        rows = [rows]
    for row in rows:
        if not isinstance(row, list) or len(row) != len(names):
            raise BadInputError(f"each row needs {len(names)} versions, but one is {row!r}")
    return Axis(names, distinct(tuple(parse_version(as_text(x)) for x in row) for row in rows))
