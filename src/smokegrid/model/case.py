"""A case: everything that the engine needs in order to test one combination of packages."""

from collections.abc import Collection
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal, get_args

from msgspec import UNSET, Struct, UnsetType

from smokegrid.model.cause import Cause, Declared

Level = Literal["import", "compile", "run"]
LEVELS: tuple[Level, ...] = get_args(Level)


def level_rank(level: Level | None) -> int:
    """A sort key for levels, lowest first. Having reached none comes before them all."""
    return LEVELS.index(level) if level else -1


NoteKind = Literal[
    "swallowed-import", "overlap", "yanked", "forced", "modified-files", "requires-python"
]
NOTE_KINDS: tuple[NoteKind, ...] = get_args(NoteKind)

Pins = dict[str, str | None]
"""Each package's version. None keeps the package out."""


@dataclass(frozen=True)
class Coordinates:
    """Where a case stands in a table."""

    pins: Pins = field(default_factory=dict)
    extra: str | UnsetType | None = UNSET  # set for a cell of a project; None is "no extra"


@dataclass(frozen=True)
class Target:
    """The interpreter and machine that a case is about."""

    python: str  # 3.12, or 3.12.1
    platform: str | None = None  # linux-aarch64; None is wherever the case runs
    glibc: str | None = None  # 2.36


@dataclass(frozen=True)
class Sources:
    """Where packages come from, over and above the user's own uv settings."""

    index_url: str | None = None
    extra_index_urls: tuple[str, ...] = ()
    find_links: tuple[str, ...] = ()  # absolute folders, or addresses
    no_index: bool = False
    exclude_newer: str | None = None  # RFC 3339, in UTC
    project: Path | None = None  # whose uv.toml or [tool.uv] applies; None is the working folder


@dataclass(frozen=True)
class Local:
    """A project folder, source archive or wheel on disk."""

    path: Path
    extras: tuple[str, ...] = ()
    name: str = ""  # the package that it has to be, where that is known


@dataclass(frozen=True)
class Borrow:
    """Which packages are taken from an existing interpreter in place of the index."""

    patterns: tuple[str, ...] = ()  # normalised names, with * as a wildcard
    python: str = ""  # default: the python3 on PATH

    def takes(self, name: str, pinned: Collection[str]) -> bool:
        """Whether ``name`` is borrowed. Only its full name takes a package that is pinned."""
        if name in self.patterns:
            return True
        return name not in pinned and any(fnmatchcase(name, pattern) for pattern in self.patterns)


class LockedPackage(Struct, frozen=True):
    """One package to install, down to its files."""

    name: str
    version: str
    # Of each file that may be installed for it, as "sha512:hex". Bare hex digits are a sha256.
    hashes: tuple[str, ...] = ()
    direct: str = ""  # an address, for what does not come from an index
    built: bool = False  # from source
    wheels: tuple[str, ...] = ()  # their addresses
    # Where no remote index has it: a short hash of its wheels or source, equal on every machine.
    content: str = ""

    @property
    def digests(self) -> list[tuple[str, str]]:
        """``hashes``, each as its algorithm and its hex digits."""
        pairs = (text.rpartition(":") for text in self.hashes)
        return [(algorithm or "sha256", digits) for algorithm, _, digits in pairs]


class Resolution(Struct, frozen=True, tag="lock"):
    """What a set of requirements resolves to."""

    packages: tuple[LockedPackage, ...]
    yanked: tuple[str, ...] = ()  # uv's words on each
    forced: str = ""  # the conflict that an override set aside

    @property
    def versions(self) -> dict[str, str]:
        return {package.name: package.version for package in self.packages}

    @property
    def builds(self) -> dict[str, str]:
        """The content of each package whose name and version do not say what code it holds."""
        return {package.name: package.content for package in self.packages if package.content}


class Refusal(Struct, frozen=True, tag="refusal"):
    """Why a set of requirements does not resolve."""

    verdict: Literal["conflict", "no-wheel", "undecided"]
    reason: str  # uv's argument, on one line
    detail: str = ""  # all of its words
    declared: tuple[Declared, ...] = ()  # the requirements that the argument rests on
    # uv stopped with an error, or the index withheld a package: it is down, or lacks or guards it.
    failure: Literal["uv", "index"] | None = None
    unpublished: tuple[str, ...] = ()  # packages of which the index lacks a release that is needed
    wheelless: tuple[str, ...] = ()  # packages that would have to be built from source
    counts_releases: bool = False  # the argument rests on which releases the index has


@dataclass(frozen=True)
class Resolve:
    """Requirements, which uv resolves."""

    requirements: tuple[str, ...] = ()  # PEP 508
    pins: Pins = field(default_factory=dict)
    extras: dict[str, tuple[str, ...]] = field(default_factory=dict)  # of the pinned packages
    local: tuple[Local, ...] = ()
    overrides: tuple[str, ...] = ()  # PEP 508; a pinned package's bare name forces its pin
    build: tuple[str, ...] = ()  # packages that may be built from source
    borrow: Borrow = Borrow()
    sources: Sources = Sources()
    # The answer that a bundle holds. With it, ``requirements`` is all that was asked for.
    bundled: Resolution | Refusal | None = None
    loosen: tuple[str, ...] = ()  # packages to whose needs a version in ``requirements`` gives way


@dataclass(frozen=True)
class Exact:
    """These very packages and no dependency of theirs, as a lock gives them."""

    packages: tuple[LockedPackage, ...]
    local: tuple[Local, ...] = ()
    subjects: tuple[str, ...] = ()  # those under test; the others are only their dependencies
    sources: Sources = Sources()
    interpreter: str = ""  # the path of the Python to use, where it has to be a certain one


@dataclass(frozen=True)
class Existing:
    """An environment that is already on disk. It is probed where it is, and nothing is cached."""

    python: str  # an interpreter, or a virtual environment's folder
    subjects: tuple[str, ...] = ()


@dataclass(frozen=True)
class Submodules:
    """A probe that imports every module below a package."""

    package: str
    skip: tuple[str, ...] = ()


@dataclass(frozen=True)
class SourceImport:
    """One name that an import statement asks for."""

    spec: str  # module, or module:name
    file: str
    line: int
    caught: bool = False  # the code carries on if it fails
    conditional: bool = False  # it may never run here, as under an if about the environment
    in_function: bool = False
    fallback_for: tuple[str, ...] = ()  # it runs only if one of these specs fails
    marker: str = ""  # of a conditional one: where it does run, if that is known
    # Whether its package has to be installed: perhaps not, unless an extra brings it, or always.
    need: Literal["optional", "needed", "essential"] = "needed"
    catches_only_modules: bool = False  # it surely runs, in a try for ModuleNotFoundError alone

    def escapes_its_try(self, cause: Cause) -> bool:
        """Whether a failure is not caught after all: a missing name raises a plain ImportError."""
        return self.catches_only_modules and cause.kind == "missing-name"


@dataclass(frozen=True)
class Discovery:
    """Probes that are chosen inside the cell, from what is installed there.

    A failed result is a break if it ``decides``, and otherwise is for review. One with a ``method``
    was read and not run. One that is skipped and ``unknown`` names what was not checked: the
    package is its cause's ``subject``.
    """

    # The direct dependencies, normalised. None stands for those that nothing else requires.
    distributions: tuple[str, ...] | None = None
    uses: tuple[SourceImport, ...] = ()  # what the project's source imports from other packages
    project: str = ""  # its name, which is the asker of ``uses``
    reads: tuple[SourceImport, ...] = ()  # the attributes that it takes from what it imports
    calls: tuple[str, ...] = ()  # the dotted names that it calls, which lead to lazy imports
    # Its extras or other platforms bring packages that this cell lacks, so some may be absent.
    partial: bool = False
    retried: tuple[str, ...] = ()  # imports that broke before a change: run, however they read


@dataclass(frozen=True)
class Probes:
    """Everything that is run in a cell."""

    imports: tuple[str | tuple[str, ...], ...] = ()  # an inner tuple shares one interpreter
    checks: dict[str, str] = field(default_factory=dict)
    import_orders: tuple[tuple[str, ...], ...] = ()
    submodules: tuple[Submodules, ...] = ()
    files: tuple[Path, ...] = ()
    inputs: tuple[Path, ...] = ()  # further files that the probes read
    timeout: float = 120
    env: dict[str, str] = field(default_factory=dict)
    pass_env: tuple[str, ...] = ()
    commands: dict[str, str] = field(default_factory=dict)  # for a shell, by name
    folder: Path | None = None  # where the commands run
    discover: Discovery | None = None

    @property
    def import_groups(self) -> list[tuple[str, ...]]:
        """The imports, with those of one interpreter together."""
        return [(entry,) if isinstance(entry, str) else entry for entry in self.imports]

    @property
    def import_specs(self) -> list[str]:
        """Every import, whichever interpreter it runs in."""
        return [spec for group in self.import_groups for spec in group]

    def __bool__(self) -> bool:
        declared = (self.imports, self.checks, self.import_orders, self.submodules)
        return any((*declared, self.commands, self.files, self.discover))


@dataclass(frozen=True)
class Case:
    """One combination of packages, and what to run in it."""

    coordinates: Coordinates
    packages: Resolve | Exact | Existing
    target: Target
    probes: Probes
    fatal_notes: tuple[NoteKind, ...] = ()  # notes of these kinds fail the cell
