"""What a probe's marks say of it in one cell, on this host."""

import re
from dataclasses import dataclass
from difflib import get_close_matches

import pytest
from packaging.specifiers import InvalidSpecifier, SpecifierSet

from smokegrid.errors import BadInputError, suggest
from smokegrid.matrix.fields import as_texts, as_word, at
from smokegrid.matrix.model import LEVELS, Level
from smokegrid.matrix.selectors import Facts, Selector
from smokegrid.probing.host import this_host, visible_gpus

_NEEDS = ("package", "nvcc", "gpu", "capability")


@dataclass(frozen=True)
class Terms:
    level: Level
    decides: bool
    method: str
    control: str
    lacking: str  # why it cannot run here
    devices: tuple[str, ...]  # the GPUs that it may use, if it needs one


def terms_of(item: pytest.Item, facts: Facts, top: Level) -> Terms:
    with at(item.nodeid):
        level = level_of(item)
        when = _argument(item, "decides", "when")
        _check_spelling(Selector.parse(as_texts(when or [])), facts)
        decides = not item.get_closest_marker("advisory") and (
            when is None or Selector.parse(as_texts(when)).holds(facts)
        )
        lacking, devices = _needs(item, facts)
        if LEVELS.index(level) > LEVELS.index(top):
            lacking = f"the run stopped at the {top} level"
        method, control = _argument(item, "method", "text"), _argument(item, "control", "name")
        return Terms(level, decides, str(method or ""), str(control or ""), lacking, devices)


def level_of(item: pytest.Item) -> Level:
    return as_word(_argument(item, "level", "name") or "import", LEVELS)


def gpu_wanted(item: pytest.Item) -> list[str] | None:
    """The capabilities that it asks of a GPU, if any. None if it needs no GPU."""
    marks = list(item.iter_markers("needs"))
    capabilities = [x for mark in marks for x in as_texts(mark.kwargs.get("capability", []))]
    needed = level_of(item) == "run" or any(mark.kwargs.get("gpu") for mark in marks)
    return capabilities if needed or capabilities else None


def _argument(item: pytest.Item, name: str, keyword: str) -> object:
    if not (mark := item.get_closest_marker(name)):
        return None
    values = [*mark.args, *mark.kwargs.values()]
    if len(values) != 1 or set(mark.kwargs) - {keyword}:
        raise BadInputError(f"the mark is written {name}({keyword}=...)")
    return values[0]


def _check_spelling(selector: Selector, facts: Facts) -> None:
    """A misspelt name is in no cell, which would quietly take the probe out of every verdict."""
    for name in selector.names - facts.keys():
        for close in get_close_matches(name, facts, n=1, cutoff=0.85):
            if re.sub(r"\d", "", close) != re.sub(r"\d", "", name):  # not -cu12 beside -cu13
                raise BadInputError(f"{name} is not in the cell; did you mean {close!r}?")


def _needs(item: pytest.Item, facts: Facts) -> tuple[str, tuple[str, ...]]:
    packages, nvcc = [], False
    for mark in item.iter_markers("needs"):
        for name in [*map(str, mark.args), *mark.kwargs]:
            if name not in _NEEDS or mark.args:
                raise BadInputError(f"needs takes no {name!r}; {suggest(name, _NEEDS)}")
        packages += as_texts(mark.kwargs.get("package", []))
        nvcc = nvcc or mark.kwargs.get("nvcc", False)
    capabilities = gpu_wanted(item)
    _check_spelling(Selector.parse(packages), facts)
    wanted = capability_range(capabilities or [])
    for condition in Selector.parse(packages).conditions:
        if not condition.holds(facts):
            return f"needs {condition}", ()
    if nvcc and not this_host().nvcc:
        return "needs nvcc", ()
    if capabilities is None:
        return "", ()
    devices = tuple(name for name, x in visible_gpus().items() if x.capability in wanted)
    kind = f" of compute capability {', '.join(capabilities)}" if capabilities else ""
    return "" if devices else f"needs a GPU{kind}", devices


def capability_range(texts: list[str]) -> SpecifierSet:
    """A bare "9.0" is a least capability."""
    try:
        return SpecifierSet(",".join(f">={x}" if x[:1].isdigit() else x for x in texts))
    except InvalidSpecifier:
        raise BadInputError(f"{texts[0]!r} is not a capability such as '>=9.0'") from None
