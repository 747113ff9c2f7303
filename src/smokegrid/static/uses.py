"""What a program takes from a package, independent of any release."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Literal

from smokegrid.static.doubts import Doubt

CALL = "()"
"""The step in a path that stands for the result of a call, or for an instance of a class."""

DottedPath = tuple[str, ...]
UseKind = Literal["import", "read", "write", "call", "class", "base", "override"]


@dataclass(frozen=True)
class CallArguments:
    """What a call passes."""

    positional: int = 0
    keywords: tuple[str, ...] = ()
    more_positional: bool = False  # *args whose length is not known
    more_keywords: bool = False  # **kwargs whose keys are not all known


@dataclass(frozen=True)
class Guard:
    """Something around a use that may keep its failure from stopping the program."""

    doubt: Doubt
    catches: frozenset[str] | None = None  # names of exceptions; None for a condition
    tested: str = ""  # a name that is only known to exist, so that calling it is not guarded
    attempt: tuple["Use", ...] = ()  # the uses in a try block whose outcome decides if this runs
    about: str = ""  # the top-level module or distribution that a check looks at, if it shows

    @property
    def is_condition(self) -> bool:
        """Whether it decides if the code runs at all, rather than catching its exceptions."""
        return self.catches is None

    @property
    def is_type_checking(self) -> bool:
        return self.doubt.kind == "type-checking"

    @property
    def is_fallback(self) -> bool:
        """Whether the code runs when ``attempt`` fails, rather than when it works."""
        return self.doubt.kind == "fallback"


@dataclass(frozen=True)
class Use:
    """One place where a program imports, reads, calls or extends something of a package."""

    file: str
    line: int
    kind: UseKind
    path: DottedPath
    module_steps: int = 1  # this many steps must be modules, as in an import statement
    checked_steps: int = 0  # this many steps are another use's concern
    guessed: bool = False  # the name may just as well come from somewhere else
    guards: tuple[Guard, ...] = ()
    starred: bool = False  # the step after the modules comes through a wildcard import
    arguments: CallArguments = CallArguments()
    names: tuple[str, ...] = ()  # what a subclass defines, or an override's parameters

    @property
    def symbol(self) -> str:
        return dotted(self.path)

    @property
    def inferred(self) -> bool:
        """Whether the path rests on a guess or on an object's type, and is not written out."""
        return self.guessed or CALL in self.path

    @property
    def looks_inside(self) -> bool:
        """Whether it depends on what kind of object the name stands for."""
        return self.kind in ("call", "class", "base")


def dotted(path: DottedPath) -> str:
    """A path as a dotted name, without its calls."""
    return ".".join(step for step in path if step != CALL)


def uses_of(uses: Iterable[Use], roots: Collection[str], packages: Collection[str]) -> list[Use]:
    """The uses of some top-level modules, without the guards that are about other packages."""
    found = []
    for use in uses:
        if use.path[0] not in roots:
            continue
        guards = []
        for guard in use.guards:
            if guard.about and guard.about not in roots and guard.about not in packages:
                continue
            attempt = tuple(tried for tried in guard.attempt if tried.path[0] in roots)
            if attempt or guard.doubt.kind != "after-import":
                guards.append(replace(guard, attempt=attempt, about=""))
        found.append(replace(use, guards=tuple(dict.fromkeys(guards))))
    return list(dict.fromkeys(found))
