"""A matrix and its combinations, once read and checked."""

from dataclasses import dataclass, field
from pathlib import Path

from smokegrid.model.case import Borrow, Level, Local, NoteKind, Pins, Probes, Sources
from smokegrid.model.selectors import ABSENT, Facts, Selector

Row = tuple[str | None, ...]


@dataclass(frozen=True)
class Axis:
    """One package's versions, or rows of versions of packages that move together."""

    names: tuple[str, ...]
    rows: tuple[Row, ...] = ()
    ranges: tuple[str, ...] = ()  # still to be expanded from the index


@dataclass(frozen=True)
class Expectation:
    """Cells that are known to fail, and text that their error must contain."""

    when: Selector
    reason: str


@dataclass(frozen=True)
class Policy:
    """What the gate demands. A cell is supported if any one selector holds for it."""

    supported: tuple[Selector, ...] = ()
    expected: tuple[Expectation, ...] = ()
    require_probes: tuple[str, ...] = ()
    level: Level | None = None


@dataclass(frozen=True)
class Matrix:
    """A matrix file's content. A bundle stores it as JSON, so a field keeps its name and type."""

    name: str
    pythons: tuple[str, ...]
    probes: Probes
    description: str = ""
    axes: tuple[Axis, ...] = ()
    extras: dict[str, tuple[str, ...]] = field(default_factory=dict)  # per axis package
    requires: tuple[str, ...] = ()  # PEP 508
    local: tuple[Local, ...] = ()
    overrides: tuple[str, ...] = ()  # PEP 508; an axis's bare name forces the cell's pin
    build: tuple[str, ...] = ()  # packages that may be built from source
    borrow: Borrow = field(default_factory=Borrow)
    sources: Sources = field(default_factory=Sources)
    bundle: Path | None = None  # the folder whose resolutions stand in for the index
    exclude: tuple[Selector, ...] = ()
    fatal_notes: tuple[NoteKind, ...] = ()
    policy: Policy = Policy()

    @property
    def axis_names(self) -> list[str]:
        return [name for axis in self.axes for name in axis.names]


@dataclass(frozen=True)
class Combination:
    """One cell of a matrix: a Python, and a version from each axis."""

    python: str
    pins: Pins

    @property
    def facts(self) -> Facts:
        """What selectors are matched against."""
        return {**self.pins, "python": self.python}

    def __str__(self) -> str:
        return " ".join(f"{name}=={value or ABSENT}" for name, value in self.facts.items())
