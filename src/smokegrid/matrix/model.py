"""A matrix and its cells, once read and checked."""

from collections.abc import Collection
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal, get_args

from smokegrid.matrix.selectors import ABSENT, Facts, Selector

Level = Literal["import", "compile", "run"]
LEVELS: tuple[Level, ...] = get_args(Level)

NoteKind = Literal["swallowed-import", "overlap", "yanked", "forced", "modified-files"]
NOTE_KINDS: tuple[NoteKind, ...] = get_args(NoteKind)


@dataclass(frozen=True)
class Sources:
    """Where a matrix gets packages, over and above the user's own settings."""

    index_url: str | None = None
    extra_index_urls: tuple[str, ...] = ()
    find_links: tuple[str, ...] = ()  # absolute folders, or addresses
    no_index: bool = False
    exclude_newer: str | None = None  # RFC 3339, in UTC


@dataclass(frozen=True)
class Axis:
    """One package's versions, or rows of versions of packages that move together."""

    names: tuple[str, ...]
    rows: tuple[tuple[str | None, ...], ...] = ()
    ranges: tuple[str, ...] = ()  # still to be expanded from the index


@dataclass(frozen=True)
class Expectation:
    """Cells that are known to fail, and text that their error must contain."""

    when: Selector
    reason: str


@dataclass(frozen=True)
class Submodules:
    """A probe that imports every module below a package."""

    package: str
    skip: tuple[str, ...] = ()


@dataclass(frozen=True)
class Probes:
    """Everything that is run in a cell."""

    imports: tuple[str, ...] = ()
    checks: dict[str, str] = field(default_factory=dict)
    import_orders: tuple[tuple[str, ...], ...] = ()
    submodules: tuple[Submodules, ...] = ()
    files: tuple[Path, ...] = ()
    inputs: tuple[Path, ...] = ()  # further files that the probes read
    timeout: float = 120
    env: dict[str, str] = field(default_factory=dict)
    pass_env: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return any((self.imports, self.checks, self.import_orders, self.submodules, self.files))


@dataclass(frozen=True)
class Policy:
    """What the gate demands. A cell is supported if any one selector holds for it."""

    supported: tuple[Selector, ...] = ()
    expected: tuple[Expectation, ...] = ()
    require_probes: tuple[str, ...] = ()
    level: Level | None = None


@dataclass(frozen=True)
class Local:
    """A project folder or a wheel on disk that goes into every cell."""

    path: Path
    extras: tuple[str, ...] = ()


@dataclass(frozen=True)
class Borrow:
    """Packages taken from an existing interpreter in place of the index."""

    patterns: tuple[str, ...] = ()  # normalised names, with * as a wildcard
    python: str = ""  # default: the python3 on PATH

    def takes(self, name: str, on_axes: Collection[str]) -> bool:
        """A pattern passes over the packages on the axes: only a full name takes one of those."""
        matches = any(fnmatchcase(name, pattern) for pattern in self.patterns)
        return name in self.patterns or (matches and name not in on_axes)


@dataclass(frozen=True)
class Matrix:
    name: str
    pythons: tuple[str, ...]
    probes: Probes
    description: str = ""
    axes: tuple[Axis, ...] = ()
    extras: dict[str, tuple[str, ...]] = field(default_factory=dict)  # per axis package
    requires: tuple[str, ...] = ()  # PEP 508
    local: tuple[Local, ...] = ()
    locked: bool = False  # ``requires`` is a whole closure: add no dependency to it
    overrides: tuple[str, ...] = ()  # PEP 508; an axis's bare name forces the cell's pin
    build: tuple[str, ...] = ()  # packages that may be built from source
    borrow: Borrow = Borrow()
    sources: Sources = Sources()
    bundle: Path | None = None  # the folder whose locks stand in for the index
    exclude: tuple[Selector, ...] = ()
    fatal_notes: tuple[NoteKind, ...] = ()
    policy: Policy = Policy()

    @property
    def axis_names(self) -> list[str]:
        return [name for axis in self.axes for name in axis.names]


@dataclass(frozen=True)
class Cell:
    """One combination. A pin of None keeps the package out."""

    python: str
    pins: dict[str, str | None]

    @property
    def facts(self) -> Facts:
        return {**self.pins, "python": self.python}

    def __str__(self) -> str:
        return " ".join(f"{name}=={value or ABSENT}" for name, value in self.facts.items())
