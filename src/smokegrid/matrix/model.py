"""A matrix and its combinations, once read and checked."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from smokegrid.model.case import Borrow, Level, Local, NoteKind, Pins, Probes, Sources
from smokegrid.model.selectors import ABSENT, Facts, Selector

Row = tuple[str | None, ...]
"""A value for each package of an axis: a version, a source's label, or None for absent."""

LATEST, PRE = "latest", "pre"  # stand in a row until the index has said which release they are


@dataclass(frozen=True)
class Axis:
    """One package's versions, or rows of versions of packages that move together."""

    names: tuple[str, ...]
    rows: tuple[Row, ...] = ()
    ranges: tuple[str, ...] = ()  # still to be expanded from the index

    @property
    def needs_index(self) -> bool:
        """Whether it has a range, ``latest`` or ``pre``."""
        return bool(self.ranges) or any(LATEST in row or PRE in row for row in self.rows)

    def pins(self, row: Row) -> Pins:
        return dict(zip(self.names, row, strict=True))


def python_axis(pythons: Iterable[str]) -> Axis:
    return Axis(("python",), tuple((python,) for python in pythons))


def names_on(axes: Iterable[Axis]) -> list[str]:
    """The packages on ``axes``, in order."""
    names: list[str] = []
    for axis in axes:
        names += axis.names
    return names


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


@dataclass(frozen=True)
class ReplacedAxes:
    """Axes as the matrix file has them, where flags have changed them."""

    axes: tuple[Axis, ...] = ()
    exclude_newer: str | None = None  # the file's, under which its ranges are listed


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
    require_targets: tuple[str, ...] = ()  # "sm90:run"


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
    # The working copy or git address behind each label on the axes: name -> label -> source.
    direct: dict[str, dict[str, Local | str]] = field(default_factory=dict)
    # Set by ``expand_ranges``: the rows that were not listed by version, and the cells that
    # were added so that those are probed.
    new_releases: tuple[Pins, ...] = ()
    added: tuple[Combination, ...] = ()
    replaced: ReplacedAxes = ReplacedAxes()

    @property
    def axis_names(self) -> list[str]:
        return names_on(self.axes)

    def excludes(self, cell: Combination) -> bool:
        return any(rule.holds(cell.facts) for rule in self.exclude)
