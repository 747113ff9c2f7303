"""What a probe asks of a cell's interpreter, and the raw account that comes back."""

import ast
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct


@dataclass(frozen=True)
class Work:
    """A function of ``agent/steps.py`` and its arguments."""

    step: Literal["imports", "each", "run", "call"]
    arguments: tuple[Any, ...]

    @classmethod
    def imports(cls, *specs: str) -> "Work":
        return cls("imports", (specs,))

    @property
    def first_import(self) -> str | None:
        """The top-level module that this work imports before it does anything else."""
        if self.step == "run":
            return leading_import(self.arguments[0])
        if self.step == "call" and self.arguments[0].endswith(".py"):
            return leading_import(Path(self.arguments[0]))
        if self.step == "each":
            return None
        spec = self.arguments[0] if self.step == "call" else self.arguments[0][0]
        return str(spec).partition(":")[0].partition(".")[0]


def leading_import(source: str | Path) -> str | None:
    with suppress(SyntaxError, ValueError, OSError, RecursionError):
        module = ast.parse(source if isinstance(source, str) else source.read_bytes())
        for statement in module.body[1 if ast.get_docstring(module) is not None else 0 :]:
            if isinstance(statement, ast.Import):
                return statement.names[0].name.partition(".")[0]
            if not isinstance(statement, ast.ImportFrom) or statement.level:
                break
            if statement.module != "__future__":
                return (statement.module or "").partition(".")[0]
    return None


Frame = tuple[str, int]


class Raised(Struct):
    chain: list[tuple[str, str]]  # type and message, the outermost first
    traceback: str
    frames: list[Frame]
    absent: bool  # the import system found no such module
    errno: int
    others: list[str]


class Caught(Struct):
    """An import that failed without failing the probe."""

    type: str
    message: str
    absent: bool
    frames: list[Frame]
    modules: list[str]  # each import that it broke, the innermost first
    catcher: Frame


class Answer(Struct):
    value: str | None = None  # JSON
    error: Raised | None = None
    swallowed: list[Caught] = []
    reached: list[str] = []  # top-level modules that it imported, or tried to
    serving: bool = False


@dataclass
class Trace:
    """All that is known of one process."""

    answer: Answer | None = None
    status: int | None = None  # negative for a signal; None while it runs, or if nobody saw
    timed_out: float = 0  # the limit that it passed
    stack: str = ""
    output: dict[str, str] = field(default_factory=dict)  # "out" and "err"
    opened: list[str] = field(default_factory=list)
    seconds: float = 0

    def reached(self, module: str) -> bool:
        if self.answer:
            return module in self.answer.reached
        return f"/{module}/" in self.stack or f"/{module}.py" in self.stack

    @property
    def passed(self) -> bool:
        if not self.answer or self.answer.error or self.timed_out:
            return False
        # 120 is Python's word for a stdout that could not be flushed.
        return self.status in (0, 120) or (self.status is None and self.answer.serving)
