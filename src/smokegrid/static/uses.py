"""What a program takes from a package, independent of any release."""

from dataclasses import dataclass
from typing import Literal

CALL = "()"
"""The step in a path that stands for the result of a call, or for an instance of a class."""

Path = tuple[str, ...]
Kind = Literal["import", "read", "write", "call", "class", "base", "override"]


@dataclass(frozen=True)
class Arguments:
    positional: int = 0
    keywords: tuple[str, ...] = ()
    more_positional: bool = False  # *args whose length is not known
    more_keywords: bool = False  # **kwargs whose keys are not all known
    awaited: bool = False


@dataclass(frozen=True)
class Guard:
    """Something around a use that may keep its failure from stopping the program."""

    reason: str
    catches: frozenset[str] | None = None  # names of exceptions; None is any failure
    tested: str = ""  # a name that is only known to exist, so that calling it is not guarded
    # For code that runs depending on how a try block went: that block's uses, and which way.
    attempt: tuple["Use", ...] = ()
    runs_on_failure: bool = False
    typing: bool = False  # only type checkers see the use


@dataclass(frozen=True)
class Use:
    file: str
    line: int
    kind: Kind
    path: Path
    modules: int = 1  # this many steps must be modules, as in an import statement
    checked: int = 0  # this many steps are another use's concern
    guessed: bool = False  # the name may just as well come from somewhere else
    guards: tuple[Guard, ...] = ()
    starred: bool = False  # the step after the modules comes through a wildcard import
    arguments: Arguments = Arguments()  # of a call
    names: tuple[str, ...] = ()  # what a subclass defines, or an override's parameters

    @property
    def symbol(self) -> str:
        return dotted(self.path)

    @property
    def inferred(self) -> bool:
        return self.guessed or CALL in self.path


def dotted(path: Path) -> str:
    return ".".join(step for step in path if step != CALL)
