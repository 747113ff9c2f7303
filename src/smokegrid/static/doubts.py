"""Why source code leaves a question open, as data."""

from dataclasses import dataclass
from typing import Literal

DoubtKind = Literal[
    # A name may exist although the source does not show it. The subject is a module or a class.
    "unparsed",
    "compiled",
    "not-in-stub",
    "makes-modules",
    "getattr",
    "writes-globals",
    "replaces-itself",
    "makes-names",
    "metaclass",
    "sets-attributes",
    "sets-on-class",
    "foreign-base",
    "unreadable-base",
    "foreign-wildcard",
    # A name may stand for something other than what was read.
    "only-stub",
    "several-definitions",
    "wrapped",
    "hidden-fields",
    "model-fields",
    "new-decorator",
    "changed-annotation",
    # The program may survive the failure of a use.
    "type-checking",
    "version-check",
    "feature-check",
    "except-clause",
    "forgiving-call",
    "other-base",
    "other-wildcard",
    "fallback",
    "after-import",
    "guarded-import",
    "edited-call",
]


@dataclass(frozen=True, order=True)
class ParseFailure:
    """A file that could not be parsed."""

    file: str
    line: int
    message: str  # the parser's; empty if the code is nested too deeply


@dataclass(frozen=True)
class Doubt:
    """One reason not to be sure."""

    kind: DoubtKind
    subject: str = ""  # the module, class, function or exception that it is about
    other: str = ""  # a second name, for the kinds that have one
    failure: ParseFailure | None = None  # for "unparsed"
