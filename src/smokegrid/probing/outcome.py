"""What a probe found. These records are stored in results.json as they are."""

from typing import Literal

from msgspec import Struct

from smokegrid.matrix.model import Level

Outcome = Literal["pass", "fail", "crash", "timeout", "skipped"]
FAILED: tuple[Outcome, ...] = ("crash", "timeout", "fail")  # worst first


class Blame(Struct, frozen=True, omit_defaults=True):
    """Who stands on either side of an error. Distributions go by their normalised names."""

    asker: str | None = None  # the distribution whose code was running
    where: str | None = None  # its file:line, relative to site-packages
    lacker: str | None = None  # the distribution that lacks the name
    missing: str | None = None  # the module, or module:attribute, that was not there


class Note(Struct, frozen=True):
    """Something about a cell that should be seen even if it passes."""

    kind: str
    message: str


class ProbeResult(Struct, omit_defaults=True):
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

    @property
    def failed(self) -> bool:
        return self.outcome in FAILED
