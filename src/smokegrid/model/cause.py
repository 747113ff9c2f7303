"""Why a cell or a probe did not pass, as data."""

from typing import Literal

from msgspec import Struct

CauseKind = Literal[
    # A probe failed.
    "missing-module",
    "missing-name",
    "missing-symbol",  # of a native library
    "missing-library",
    "wrong-processor",  # a native file was built for another one
    "old-glibc",
    "exception",  # any other
    "crash",
    "timeout",
    "fatal-note",
    # Nothing could be installed.
    "conflict",
    "no-wheel",
    # Nothing is known.
    "borrowed-conflict",  # a borrowed version is ruled out; the one that was asked for may not be
    "probe-unknown",  # a deciding probe could not tell
    "no-probe",  # no deciding probe ran
    "not-applicable",  # the cell has none of the probed packages
    "harness",  # the index, the disk, an interpreter or smokegrid itself
]


class Blame(Struct, frozen=True, omit_defaults=True):
    """Who stands on either side of an error. Distributions go by their normalised names."""

    asker: str | None = None  # the distribution whose code was running
    where: str | None = None  # its file:line, relative to site-packages
    lacker: str | None = None  # the distribution that lacks the name
    missing: str | None = None  # the module, module:attribute, library or symbol that is not there


class Declared(Struct, frozen=True):
    """A requirement in a package's metadata."""

    asker: str
    version: str | None  # the asker's, where it is one release
    name: str  # of the package that it requires
    requirement: str


class SuiteCounts(Struct, frozen=True):
    """How many of a suite's tests ran, how many failed, and how many did so for this cause."""

    total: int
    failed: int
    sharing: int


class Cause(Struct, frozen=True, omit_defaults=True):
    """What went wrong. Code reads these fields, and never the sentences that are made of them."""

    kind: CauseKind
    message: str = ""  # on one line: the error, the last words of a process, or uv's argument
    error: str = ""  # the exception's type, or the signal
    blame: Blame | None = None
    declared: tuple[Declared, ...] = ()  # the requirements that a conflict rests on
    subject: str = ""  # the probe, the kind of note or the borrowed package that it is about
    tests: SuiteCounts | None = None
    external: bool = False  # it may lie outside the cell: the network, a limit, a system file
    involved: tuple[str, ...] = ()  # the distributions in its traceback, the innermost first
