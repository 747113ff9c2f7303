"""What a probe's marks say of it in one cell, on this machine."""

import re
from dataclasses import dataclass
from difflib import get_close_matches

import pytest
from packaging.specifiers import InvalidSpecifier, SpecifierSet

from smokegrid.model.case import LEVELS, Level
from smokegrid.model.errors import BadInputError, suggest
from smokegrid.model.selectors import Facts, Selector
from smokegrid.model.values import parse_gpu_target
from smokegrid.system.fields import as_text, as_texts, as_word, at
from smokegrid.system.host import Machine

_NEEDS = ("package", "nvcc", "gpu", "capability")


@dataclass(frozen=True)
class Circumstances:
    """What marks are weighed against."""

    facts: Facts
    top_level: Level
    machine: Machine


@dataclass
class Marks:
    """One probe's marks, applied to one cell."""

    level: Level
    target: str  # the GPU that it compiles for or, once it has one, runs on
    decides: bool
    fact: bool
    method: str
    control: str
    interpreter: str  # the name of the one that it shares, if any
    skip: str = ""  # why it does not run here
    unknown: str = ""  # why it cannot be told whether it could
    devices: tuple[str, ...] = ()  # the GPUs that it may use, if it needs one


def read_marks(item: pytest.Item, circumstances: Circumstances) -> Marks:
    with at(item.nodeid):
        decides = _decides(item, circumstances.facts)
        marks = Marks(
            level=level_of(item),
            target=_target_of(item),
            decides=decides,
            fact=not decides and bool(item.get_closest_marker("fact")),
            method=str(_argument(item, "method", "text") or ""),
            control=str(_argument(item, "control", "name") or ""),
            interpreter=as_text(_argument(item, "interpreter", "name") or ""),
        )
        if marks.target and marks.level == "import" and not marks.method:
            raise BadInputError('an import shows nothing of a GPU target; use level("compile")')
        marks.skip = _unmet_need(item, circumstances)
        capabilities = gpu_wanted(item)
        wanted = capability_range(capabilities or [])

    if LEVELS.index(marks.level) > LEVELS.index(circumstances.top_level):
        marks.skip = f"the run stopped at the {circumstances.top_level} level"
    if capabilities is None or marks.skip:
        return marks

    machine = circumstances.machine
    marks.interpreter = ""  # a GPU is held for one probe, and chosen as an interpreter starts
    marks.devices = tuple(uuid for uuid, gpu in machine.devices.items() if gpu.capability in wanted)
    marks.unknown = machine.host.gpu_problem
    if not marks.devices and not marks.unknown:
        kind = f" of compute capability {', '.join(capabilities)}" if capabilities else ""
        marks.skip = f"needs a GPU{kind}"
    return marks


def level_of(item: pytest.Item) -> Level:
    mark = item.get_closest_marker("level")
    return _read_level(mark)[0] if mark else "import"


def _target_of(item: pytest.Item) -> str:
    """The target in the closest level mark, or in that of the probe's ``pytest.param``."""
    closest = item.get_closest_marker("level")
    if not closest:
        return ""
    level, target = _read_level(closest)
    for mark in item.own_markers:  # a parameter's marks come after the function's
        if mark.name == "level":
            own_level, own_target = _read_level(mark)
            if own_target and own_level != level:
                raise BadInputError(f"it is marked with two levels, {level} and {own_level}")
            target = own_target or target
    return target


def _read_level(mark: pytest.Mark) -> tuple[Level, str]:
    """A level mark's level and target."""
    options = dict(mark.kwargs)
    target = options.pop("target", None)
    names = [*mark.args, *options.values()]
    if len(names) != 1 or set(options) - {"name"}:
        raise BadInputError("the mark is written level(name=...) or level(name=..., target=...)")
    level = as_word(names[0] or "import", LEVELS)
    return level, "" if target is None else parse_gpu_target(as_text(target))


def gpu_wanted(item: pytest.Item) -> list[str] | None:
    """The capabilities that a probe asks of a GPU, if any. None if it needs no GPU."""
    capabilities: list[str] = []
    needed = level_of(item) == "run"
    if needed and (target := _target_of(item)):
        capabilities.append(f"=={target[2:-1]}.{target[-1]}")
    for mark in item.iter_markers("needs"):
        capabilities += as_texts(mark.kwargs.get("capability", []))
        needed = needed or bool(mark.kwargs.get("gpu"))
    return capabilities if needed or capabilities else None


def capability_range(texts: list[str]) -> SpecifierSet:
    """The compute capabilities that meet all of ``texts``. A bare "9.0" is a least capability."""
    bounds = [f">={text}" if text[:1].isdigit() else text for text in texts]
    try:
        return SpecifierSet(",".join(bounds))
    except InvalidSpecifier:
        raise BadInputError(f"{texts[0]!r} is not a capability such as '>=9.0'") from None


def _decides(item: pytest.Item, facts: Facts) -> bool:
    when = Selector.parse(as_texts(_argument(item, "decides", "when") or []))
    _check_spelling(when, facts)
    if item.get_closest_marker("fact") and not when.conditions:
        return False
    return when.holds(facts) and not item.get_closest_marker("advisory")


def _unmet_need(item: pytest.Item, circumstances: Circumstances) -> str:
    """The first package or compiler that the probe needs and does not have, in words."""
    packages: list[str] = []
    nvcc = False
    for mark in item.iter_markers("needs"):
        for name in [*map(str, mark.args), *mark.kwargs]:
            if name not in _NEEDS or mark.args:
                raise BadInputError(f"needs takes no {name!r}; {suggest(name, _NEEDS)}")
        packages += as_texts(mark.kwargs.get("package", []))
        nvcc = nvcc or mark.kwargs.get("nvcc", False)

    needed = Selector.parse(packages)
    _check_spelling(needed, circumstances.facts)
    for condition in needed.conditions:
        if not condition.holds(circumstances.facts):
            return f"needs {condition}"
    return "needs nvcc" if nvcc and not circumstances.machine.host.nvcc else ""


def _argument(item: pytest.Item, name: str, keyword: str) -> object:
    """The one argument of the closest mark called ``name``, or None without that mark."""
    if not (mark := item.get_closest_marker(name)):
        return None
    values = [*mark.args, *mark.kwargs.values()]
    if len(values) != 1 or set(mark.kwargs) - {keyword}:
        raise BadInputError(f"the mark is written {name}({keyword}=...)")
    return values[0]


def _check_spelling(selector: Selector, facts: Facts) -> None:
    """Refuse a misspelt package, which would quietly take the probe out of every verdict."""
    for name in selector.names - facts.keys():
        for close in get_close_matches(name, facts, n=1, cutoff=0.85):
            if re.sub(r"\d", "", close) != re.sub(r"\d", "", name):  # not -cu12 beside -cu13
                raise BadInputError(f"{name} is not in the cell; did you mean {close!r}?")
