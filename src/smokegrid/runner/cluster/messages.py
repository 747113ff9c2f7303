"""What the command, its Ray driver and the nodes tell each other."""

from functools import cache
from pathlib import Path

from msgspec import Struct

from smokegrid.files import digest, file_digest, harness_digest
from smokegrid.matrix.model import Cell
from smokegrid.probing.host import Host
from smokegrid.results.model import CellResult
from smokegrid.runner.options import RunOptions

HOLD = "/smokegrid-cargo-hold"  # in a job, stands for the folder where a node keeps what it is sent
UNREACHABLE = "the Ray cluster cannot be reached"
Tree = dict[str, str]  # a folder: each file's relative path, and its hash


class Job(Struct, frozen=True):
    """A matrix as a node runs it. It holds credentials, so it is never written or shown."""

    matrix: bytes
    probes: str  # the name of the probes' folder
    variables: dict[str, str]
    fallbacks: dict[str, str]  # variables for a node that has no such setting of its own
    options: RunOptions


class Survey(Struct, tag=True):
    """Asks a node for its ``Traits``."""


class Stock(Struct, tag=True):
    """Lays out folders on a node, which answers with the files that are ``Lacking``."""

    trees: dict[str, Tree]
    written: dict[str, dict[str, bytes]]  # small folders, with their content


class Piece(Struct, tag=True):
    sha: str
    name: str
    offset: int
    data: bytes  # empty at the end of the file


class Run(Struct, tag=True):
    job: Job
    folders: list[str]  # those that the job needs kept
    cell: Cell


class Trim(Struct, tag=True):
    """Asks a node to keep its cache under the limit."""


class Traits(Struct, tag=True):
    cache: str  # tells this node's cache from any other, also after Ray is restarted
    platform: str
    capabilities: list[str]  # of its GPUs


class Lacking(Struct, tag=True):
    files: list[tuple[str, str]] = []  # hash and name


class Ran(Struct, tag=True):
    result: CellResult
    host: Host | None = None  # None where no node ran it
    cache: str = ""  # as in the node's traits


class Failed(Struct, tag=True):
    reason: str
    mistake: bool = False  # the user's, which ends the run
    lost: bool = False  # the worker went away, so another try may work


Request = Survey | Stock | Piece | Run | Trim
Reply = Traits | Lacking | Ran | Failed


class Cargo(Struct):
    job: Job
    stock: Stock
    sources: dict[str, str]  # where the file with each hash is, on the driver
    likeness: str  # equal in runs whose cells a node's cache may answer


class Plan(Struct):
    address: str
    cargo: Cargo
    cells: list[Cell]
    platforms: list[str]  # none: the driver chooses one
    gpu_needs: list[str]  # for each probe that needs a GPU, the capabilities that will do


class Finished(Struct, tag=True):
    cell: int  # its place in the plan
    ran: Ran


class Notice(Struct, tag=True):
    text: str = ""  # empty: only a sign of life


Event = Finished | Notice | Failed


def undecided(cell: Cell, platform: str, reason: str) -> Ran:
    return Ran(
        CellResult(
            pins=cell.pins,
            python=cell.python,
            verdict="undecided",
            reason=reason,
            platform=platform,
        )
    )


@cache
def code_digest() -> str:
    """Equal on two machines whose smokegrids give the same verdicts and understand each other."""
    here = Path(__file__).parent
    files = [*sorted(here.glob("*.py")), here.parent.parent / "results" / "model.py"]
    return digest(harness_digest(), [file_digest(file) for file in files])
