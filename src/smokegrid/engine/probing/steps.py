"""What a probe asks of a cell's interpreter, and the raw account that comes back."""

from dataclasses import dataclass, field
from typing import Any, Literal, Self

from msgspec import Struct

Frame = tuple[str, int]  # a file and a line


@dataclass(frozen=True)
class Step:
    """A function of ``agent/steps.py``, and its arguments."""

    function: Literal["imports", "attempt", "import_each", "run", "call", "command"]
    arguments: tuple[Any, ...]

    @classmethod
    def imports(cls, *specs: str) -> Self:
        return cls("imports", (specs,))

    def __str__(self) -> str:
        if self.function == "imports":
            return f"import {', '.join(self.arguments[0])}" if self.arguments[0] else "exit"
        if self.function == "command":
            return str(self.arguments[0])
        return f"{self.function} {' '.join(map(repr, self.arguments))}"


EXIT = Step.imports()
"""Does nothing. As the last step, it shows how the interpreter exits."""


class Raised(Struct):
    """The exception that ended a step."""

    chain: list[tuple[str, str]]  # type and message, the outermost first
    families: list[str]  # the names of their classes and base classes
    traceback: str
    frames: list[Frame]
    errno: int
    others: list[str]
    # Of the class that lacks an attribute, and then of its bases: the module and the name.
    classes: list[tuple[str, str]] = []
    lookup: str = ""  # the module:name that a module's __getattr__ refused
    earlier_frames: list[list[Frame]] = []  # of each exception in the chain after the first


class Caught(Struct):
    """An import that failed without failing the step."""

    type: str
    message: str
    absent: bool  # the import system found no such module
    frames: list[Frame]
    modules: list[str]  # each import that it broke, the innermost first
    catcher: Frame


class Answer(Struct):
    """What the agent wrote when a step was over."""

    value: str | None = None  # JSON
    error: Raised | None = None
    swallowed: list[Caught] = []


class Input(Struct, frozen=True, array_like=True):
    """Something outside the cell that a probe used. ``agent/inputs.py`` lists the kinds."""

    kind: str
    path: str
    existed: bool

    @classmethod
    def parse(cls, record: str) -> Self:
        return cls(record[0], record[2:], record[1] == "1")


@dataclass
class Trace:
    """All that is known of one step."""

    answer: Answer | None = None
    ended: bool = False  # the process is gone
    status: int | None = None  # negative for a signal; None while it runs, or if nobody saw
    timed_out: float = 0  # the limit that it passed
    stack: str = ""
    stdout: str = ""  # the end of it
    stderr: str = ""
    inputs: list[Input] = field(default_factory=list)
    seconds: float = 0
    emulator_fault: str = ""  # why a failure would say nothing of the packages

    @property
    def passed(self) -> bool:
        if not self.answer or self.answer.error or self.timed_out:
            return False
        # 120 is Python's status for a stdout that could not be flushed.
        return not self.ended or self.status in (0, 120)
