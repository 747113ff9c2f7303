"""results.json, format 1. A field that is left out has its default."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Literal, Self, get_args

from msgspec import UNSET, Struct, UnsetType, field, structs

from smokegrid.model.case import Level
from smokegrid.model.cause import Blame, Cause
from smokegrid.model.selectors import ABSENT, Facts
from smokegrid.model.wording import cause_line, reason_line

FORMAT = 1

Verdict = Literal[
    "pass", "fail", "crash", "timeout", "conflict", "no-wheel", "undecided", "untested"
]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
BROKEN: tuple[Verdict, ...] = ("crash", "timeout", "fail")  # installs, and does not work
UNINSTALLABLE: tuple[Verdict, ...] = ("conflict", "no-wheel")
NOT_KNOWN: tuple[Verdict, ...] = ("undecided", "untested")


DECLARED_PROBES = "the matrix file"  # a key of MatrixInfo.probes

Outcome = Literal["pass", "fail", "crash", "timeout", "skipped"]
FAILED: tuple[Outcome, ...] = ("crash", "timeout", "fail")  # worst first

Evidence = Literal["ran", "emulated", "replayed", "read"]
FindingSeverity = Literal["break", "review"]  # only a break makes a check say no

CellKey = tuple[tuple[tuple[str, str], ...], str, str, str]


def timestamp() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class Gpu(Struct, frozen=True):
    name: str
    capability: str  # "9.0"

    @property
    def target(self) -> str:
        """Such as sm90. Empty if the driver gave no capability."""
        major, _, minor = self.capability.partition(".")
        return f"sm{major}{minor}" if major.isdecimal() and minor.isdecimal() else ""


class Host(Struct, frozen=True, omit_defaults=True):
    """What a machine offers to probes."""

    platform: str = ""  # linux-x86_64
    libc: str = ""  # glibc 2.36
    nvcc: str | None = None
    driver: str | None = None
    gpus: tuple[Gpu, ...] = ()
    gpu_problem: str = ""  # why its GPUs are not known

    @property
    def key(self) -> str:
        """A short name that says what kind of machine this is, and nothing of whose it is."""
        gpu = "GPUs not known" if self.gpu_problem else "no GPU"
        if self.gpus:
            gpu = f"{self.gpus[0].name} (driver {self.driver})"
        nvcc = f"nvcc {self.nvcc}" if self.nvcc else "no nvcc"
        return ", ".join(filter(None, (self.platform, self.libc, nvcc, gpu)))


class Note(Struct, frozen=True):
    """Something about a cell that should be seen even if it passes."""

    kind: str
    message: str


class ProbeResult(Struct, omit_defaults=True):
    """What one probe found in one cell."""

    name: str
    outcome: Outcome
    error: str = ""  # the full evidence; for a skipped probe, why
    cause: str = ""  # the error on one line, the same in every cell that has this fault
    blame: Blame | None = None
    level: Level = "import"
    decides: bool = True  # False: advisory
    unknown: bool = False  # skipped because it could not tell, not because it does not apply
    method: str = ""  # how it found out, where that is not by running: "read from the binary"
    recorded: dict[str, str] = {}  # what the probe noted with ``cell.record``
    log: str = ""  # the end of the output of a probe that did not pass
    seconds: float = 0.0
    host: str = ""  # set by merge: the key of the host that ran it
    why: Cause | None = None  # of a failure or an unknown; ``cause`` and ``blame`` are made from it
    title: str = ""  # the first paragraph of its docstring
    fact: bool = False  # it only records how things are, so either outcome is as good as the other
    target: str = ""  # the GPU that it compiled for or ran on: sm90

    @classmethod
    def failure(cls, outcome: Outcome, why: Cause, evidence: str) -> Self:
        """A failed probe that has yet to be given its name."""
        return cls("", outcome, evidence, cause_line(why), why.blame, why=why)

    @property
    def failed(self) -> bool:
        return self.outcome in FAILED


class HostRun(Struct, omit_defaults=True):
    """One host's share of a merged cell."""

    host: str
    verdict: Verdict
    level: Level | None = None
    differs: dict[str, str | None] = {}  # its installed versions, where not the cell's
    borrowed: list[str] = []
    kept: bool = False  # carried over from the results that a later run wrote over


class CellResult(Struct, kw_only=True, omit_defaults=True):
    """What was found for one case."""

    pins: dict[str, str | None]
    python: str
    verdict: Verdict
    reason: str = ""  # one line: the cause, and who is involved
    cause: str = ""  # the part of the reason that is the same in every cell with this fault
    blame: Blame | None = None
    why: Cause | None = None  # as data; ``reason``, ``cause`` and ``blame`` are made from it
    detail: str = ""  # the installer's full words, for a cell that was not installed
    level: Level | None = None  # the highest level that the cell got through
    probes: list[ProbeResult] = []
    notes: list[Note] = []
    installed: dict[str, str] = {}  # every distribution in the cell
    borrowed: list[str] = []  # those taken from an existing interpreter
    builds: dict[str, str] = {}  # a hash of the code of each that came from a folder or from git
    platform: str | None = None  # linux-x86_64, linux-aarch64, ...
    extra: str | UnsetType | None = UNSET  # audits only; None is "no extra"
    replayed: bool = False  # another platform's pins, run on this host
    emulated: bool = False  # the platform's own wheels, run on this host under an emulator
    host: str = ""  # a key of Results.hosts
    runs: list[HostRun] = []  # set when merge joined several hosts' runs of this cell
    reused: bool = False  # taken from the cache
    flaky: bool = False  # a second try gave another verdict; the worse one stands
    seconds: float = 0.0

    def concluded(
        self, verdict: Verdict, why: Cause, versions: Mapping[str, str] | None = None
    ) -> Self:
        """A copy with this verdict and cause. ``versions`` defaults to those installed."""
        reason = reason_line(why, versions or self.installed)
        return structs.replace(
            self, verdict=verdict, why=why, reason=reason, cause=cause_line(why), blame=why.blame
        )

    @property
    def key(self) -> CellKey:
        """Unique within one results file."""
        pins = tuple(sorted((name, value or ABSENT) for name, value in self.pins.items()))
        return (pins, self.python, self.extra or "", self.platform or "")

    @property
    def facts(self) -> Facts:
        """What selectors are matched against."""
        place = {"python": self.python, "extra": self.extra or None, "platform": self.platform}
        return {**self.installed, **self.pins, **place}

    @property
    def only_read(self) -> bool:
        """Whether every deciding probe that had an outcome only read, as in drift's results."""
        probes = filter(self.decided_by, self.probes)
        answered = [probe for probe in probes if probe.outcome != "skipped"]
        return bool(answered) and all(probe.method for probe in answered)

    @property
    def evidence(self) -> Evidence:
        """How the verdict was found."""
        return "read" if self.only_read else self.how_run

    @property
    def how_run(self) -> Evidence:
        """The kind of evidence that a probe gives if it runs in this cell."""
        if self.emulated:
            return "emulated"
        return "replayed" if self.replayed else "ran"

    def decided_by(self, probe: ProbeResult) -> bool:
        """Another writer's file does not say so, but a failure in a pass was advisory."""
        return probe.decides and not (probe.failed and self.verdict == "pass")


class Expected(Struct):
    when: list[str]
    reason: str


class MatrixInfo(Struct, frozen=True, omit_defaults=True):
    """What was asked for, so that results can be gated, explained and rebuilt by themselves."""

    name: str = ""
    description: str = ""
    digest: str = ""  # of the cells, probes and settings: equal in the shards of one run
    size: int = 0  # cells in the whole matrix, before --only and --shard
    left_out: list[dict[str, str | None]] = []  # rows of the file's axes that flags removed
    probes: dict[str, str] = {}  # a hash of each probe file, and one of the probes spelt out
    axes: list[list[str]] = []  # in the file's order; names in one list move together
    extras: dict[str, list[str]] = {}
    requires: list[str] = []  # addresses and paths are left out: "name @ <local>"
    overrides: list[str] = []
    build: list[str] = []
    exclude_newer: str | None = None
    supported: list[list[str]] = []  # a cell is supported if it meets all of any one list
    expected: list[Expected] = []
    require_probes: list[str] = []
    require_level: Level | None = None
    require_targets: list[str] = []  # "sm90:run"


class Shards(Struct):
    """Which of a split run's shards are here. All of 1..total makes the run whole."""

    total: int
    present: list[int]


class Finding(Struct, omit_defaults=True):
    """A problem that was found in a lock or in source code."""

    kind: str
    extra: str | None
    package: str
    message: str
    # The reason that the project gives for living with it. A factory has it written even if None.
    accepted: str | None = field(default_factory=lambda: None)
    severity: FindingSeverity = "break"
    file: str = ""  # with ``line`` and ``symbol``: the use of the package that it is about
    line: int = 0
    symbol: str = ""
    since: str | None = None  # the first release that is seen to have the change
    old: str | None = None  # the signature before the change
    new: str | None = None
    moved_to: str | None = None
    unread: bool = False  # a file could not be parsed, so the check is not complete
    evidence: Evidence | None = None  # this and the rest are set by ``check``
    asker: str | None = None
    lacker: str | None = None
    missing: str | None = None
    platform: str | None = None
    python: str | None = None
    is_new: bool | None = None  # in a comparison: the old side lacks it. None if that is not known
    culprits: list[str] = []  # the changed packages that bring it


class Results(Struct, kw_only=True, omit_defaults=True):
    format: int
    kind: Literal["matrix", "audit", "drift"] = "matrix"
    created: str = ""  # RFC 3339, UTC
    smokegrid: str = ""  # the version that wrote this
    matrix: MatrixInfo = MatrixInfo()
    only: list[str] = []  # the --only that narrowed the run
    covers: list[list[str]] = []  # in a partial run: selectors of which every cell is here
    shards: Shards | None = None
    hosts: dict[str, Host] = {}
    findings: list[Finding] | UnsetType = UNSET  # audits only
    cells: list[CellResult]
