"""What became of one use in one release, as data."""

from dataclasses import dataclass, replace
from typing import Literal, Self

from smokegrid.model.results import FindingSeverity
from smokegrid.static.api.signatures import CallMismatch
from smokegrid.static.api.symbols import (
    ClassSymbol,
    ForeignSymbol,
    InstanceSymbol,
    ModuleSymbol,
    Symbol,
    ValueKind,
    ValueSymbol,
)
from smokegrid.static.doubts import Doubt, ParseFailure

DifferenceKind = Literal[
    # Whether the name exists.
    "name-gone",
    "module-gone",
    "import-raises",
    "assigned-name-gone",
    "overridden-name-gone",
    "name-never-existed",
    "module-never-existed",
    "submodule-not-loaded",
    # What it is.
    "now-method",
    "now-abstract",
    "not-callable",
    "not-a-class",
    "new-abstract-methods",
    # How it is called.
    "no-longer-binds",
    "never-bound",
    "does-not-bind",
    "argument-moved",
    "argument-retyped",
    "now-required",
    "now-async",
    "no-longer-async",
    "override-lacks-parameter",
    "override-has-old-parameter",
    # The source cannot decide it.
    "may-be-gone",
    "may-not-exist",
    "no-longer-readable",
    "parameters-unreadable",
    "inside-computed-value",
    "nested-too-deeply",
]


@dataclass(frozen=True)
class SymbolSummary:
    """What sort of symbol something is, in a form that can be compared across releases."""

    kind: ValueKind | Literal["module", "class", "instance", "function", "foreign"]
    name: str = ""  # of its class or type, or the foreign name

    @classmethod
    def of(cls, symbol: Symbol) -> Self:
        match symbol:
            case ModuleSymbol():
                return cls("module")
            case ClassSymbol():
                return cls("class")
            case InstanceSymbol():
                return cls("instance", symbol.cls.node.name)
            case ValueSymbol():
                return cls(symbol.kind, symbol.type_name)
            case ForeignSymbol():
                return cls("foreign", symbol.name)
        return cls("function")


@dataclass(frozen=True)
class Difference:
    """One way in which a release does not suit a use. The kind says which fields are set."""

    kind: DifferenceKind
    name: str = ""  # of the module, attribute or parameter that it is about
    others: tuple[str, ...] = ()  # abstract methods, an exception or a parent module
    argument: int | str | None = None  # a position, from 0, or a keyword
    was: SymbolSummary | str = ""  # a string is a parameter, as source code
    now: SymbolSummary | str = ""
    mismatch: CallMismatch | None = None
    obstacle: Doubt | None = None  # why the source does not show whether the name exists


@dataclass(frozen=True)
class ApiChange:
    """The verdict on one use in one release."""

    severity: FindingSeverity
    difference: Difference
    error: str = ""  # the exception that the use now raises, where that is known
    further: tuple[Difference, ...] = ()  # of the same call
    old_signature: str = ""
    new_signature: str = ""
    gone_at: int | None = None  # the step of the path that no longer exists
    is_consequence: bool = False  # another use, such as the import, has the fault and reports it
    preexisting: bool = False  # it is the same in the old release
    fallback_needed: bool = False  # it is in a fallback that did not run with the old release
    doubt: Doubt | None = None  # why what would be a break is only to be reviewed
    unchecked: bool = False  # neither release shows the name, so it is listed and is no finding

    @property
    def is_break(self) -> bool:
        return self.severity == "break"

    @property
    def is_undecidable(self) -> bool:
        """Whether all that it says is that the source cannot decide the use."""
        kinds = ("may-be-gone", "may-not-exist", "no-longer-readable", "parameters-unreadable")
        return self.difference.kind in kinds

    @property
    def parse_failure(self) -> ParseFailure | None:
        """The file of the release that would have decided it, if that does not parse."""
        obstacle = self.difference.obstacle
        return obstacle.failure if obstacle else None

    @property
    def is_incomplete(self) -> bool:
        """Whether the release could not be read far enough to judge the use."""
        return self.parse_failure is not None or self.difference.kind == "nested-too-deeply"

    def same_as(self, other: Self) -> bool:
        """Whether two releases, or two uses, have the same fault."""
        if self.gone_at is not None and self.gone_at == other.gone_at:
            return self.difference.kind == other.difference.kind
        mine = (self.difference, self.further, self.doubt, self.fallback_needed)
        return mine == (other.difference, other.further, other.doubt, other.fallback_needed)

    def softened(self, doubt: Doubt | None) -> Self:
        """Turn a break into something to review, if there is a doubt about it."""
        if doubt is None or not self.is_break:
            return self
        return replace(self, severity="review", doubt=doubt)
