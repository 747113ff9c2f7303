"""The English for what reading source code finds: changes to an API, and doubts about them."""

import sys

from smokegrid.model.results import Finding
from smokegrid.model.text import count, listed
from smokegrid.static.api.signatures import CallMismatch
from smokegrid.static.compare.changes import ApiChange, Difference, DifferenceKind, SymbolSummary
from smokegrid.static.doubts import Doubt, DoubtKind, ParseFailure
from smokegrid.workflows.drift.check import AffectedUse

_MOST_NAMES = 5
_DIFFERENCES: dict[DifferenceKind, str] = {
    "name-gone": "{name} is gone",
    "module-gone": "the module {name} is gone",
    "import-raises": "importing {name} now raises {others}",
    "assigned-name-gone": "{name} is gone, so assigning to it may have no effect",
    "overridden-name-gone": "{name} is gone, so overriding it may have no effect",
    "name-never-existed": "{name} does not exist, and did not in {old_version} either",
    "module-never-existed": "the module {name} does not exist, and did not in {old_version} either",
    "submodule-not-loaded": "importing {others} may no longer load {name}",
    "now-method": "{name} is now a method",
    "now-abstract": "{name} can no longer be called: it is abstract, lacking {others}",
    "not-callable": "{name} can no longer be called: it is now {now}",
    "not-a-class": "{name} is used as a class, and is now {now}",
    "new-abstract-methods": "{name} has new abstract methods that the subclass lacks: {others}",
    "no-longer-binds": "the call no longer binds: {mismatch}",
    "never-bound": "the call binds in neither release: {mismatch}",
    "does-not-bind": "the call does not bind: {mismatch}",
    "argument-moved": "{argument} now lands on '{now}'; it was '{was}'",
    "argument-retyped": "{argument} is now '{now}'; it was '{was}'",
    "now-required": "'{name}' is now required; check that the * or ** arguments pass it",
    "now-async": "it is now an async function",
    "no-longer-async": "it is no longer an async function",
    "override-lacks-parameter": "the method that this overrides now takes '{name}'",
    "override-has-old-parameter": "the method that this overrides no longer takes '{name}'",
    "may-be-gone": "{name} may be gone: {obstacle}",
    "may-not-exist": "cannot tell whether {name} exists: {obstacle}",
    "no-longer-readable": "{name} was {was} and is now {now}, so its use cannot be checked",
    "parameters-unreadable": "the parameters of {name} can no longer be read",
    "inside-computed-value": "{name} is a computed value, so its attributes cannot be checked",
    "nested-too-deeply": "its definition is nested too deeply",
}
_DOUBTS: dict[DoubtKind, str] = {
    "compiled": "{subject} is compiled",
    "not-in-stub": "{subject} is compiled, and its stub does not have the name",
    "makes-modules": "{subject} adds modules while it runs",
    "getattr": "{subject} has a __getattr__",
    "writes-globals": "{subject} writes to globals()",
    "replaces-itself": "{subject} changes itself through sys.modules",
    "makes-names": "{subject} makes names while it is imported",
    "metaclass": "{subject} has the metaclass {other}",
    "sets-attributes": "{subject} sets attributes by name",
    "sets-on-class": "{subject} sets it while it runs",
    "foreign-base": "it may be inherited from {subject}",
    "unreadable-base": "it may be inherited from a base that cannot be read",
    "foreign-wildcard": "it may come from 'from {subject} import *'",
    "only-stub": "{subject} is compiled, and only its stub was read",
    "several-definitions": "it has several definitions, and the first was read",
    "wrapped": "{subject} wraps it",
    "hidden-fields": "a base that cannot be read may add fields",
    "model-fields": "a model may ignore or rename it",
    "new-decorator": "the new decorator @{subject} may allow it",
    "changed-annotation": "that rests on an annotation, which went from {subject} to {other}",
    "type-checking": "only type checkers see it",
    "version-check": "it is behind a version check",
    "feature-check": "it is behind a {subject}() check",
    "forgiving-call": "{subject}() hides the failure",
    "other-base": "another base class may provide it",
    "other-wildcard": "another wildcard import may provide it",
    "fallback": "it is only a fallback",
    "after-import": "it is skipped when an earlier import fails",
    "guarded-import": "its import is guarded",
    "edited-call": "the call has changed too",
}
_MISMATCHES = {
    "too-many": "it passes {given} by position, and at most {limit} fit",
    "unknown-keyword": "it passes the keyword {name!r}, which is not accepted",
    "given-twice": "{name!r} gets both a positional and a keyword argument",
    "not-given": "it does not pass {name!r}, which is required",
}
_SYMBOLS = {
    "module": "a module",
    "class": "a class",
    "instance": "an instance of {name}",
    "function": "a function",
    "foreign": "{name}, from another package",
    "computed": "a computed value",
    "none": "None",
    "constant": "a constant",
    "builtin-type": "a value of type {name}",
    "property": "a property",
    "declared-in-stub": "a name that only a stub declares",
}


def use_finding(item: AffectedUse, package: str, old_version: str, new_version: str) -> Finding:
    """An affected use as a finding."""
    use, change = item.use, item.change
    name = use.symbol.rpartition(".")[2]
    return Finding(
        kind=change.difference.kind,
        extra=None,
        package=package,
        message=_use_message(item, old_version, new_version),
        severity=change.severity,
        file=use.file,
        line=use.line,
        symbol=use.symbol,
        since=item.since,
        old=name + change.old_signature if change.old_signature else None,
        new=name + change.new_signature if change.new_signature else None,
        moved_to=item.moved_to,
        unread=change.is_incomplete,
    )


def describe_change(change: ApiChange, old_version: str) -> str:
    """Say what a release does to a use that worked with ``old_version``."""
    clauses = []
    for difference in (change.difference, *change.further):
        clauses.append(_describe_difference(difference, old_version))
    text = "; ".join(clauses)
    if change.fallback_needed:
        text += ", and this fallback is now needed"
    if change.doubt:
        text += f"; but {describe_doubt(change.doubt)}"
    return text


def describe_doubt(doubt: Doubt) -> str:
    """Say why the source leaves a question open."""
    if doubt.failure:
        return describe_parse_failure(doubt.failure)
    if doubt.kind == "except-clause":
        clause = f"except {doubt.subject}".strip()
        return f"'{clause}' hides the failure"
    return _DOUBTS[doubt.kind].format(subject=doubt.subject, other=doubt.other)


def describe_parse_failure(failure: ParseFailure, subject: str = "") -> str:
    """Say that a file does not parse, and on which Python: the code may be for a newer one."""
    subject = subject or f"{failure.file}:{failure.line}"
    python = "{}.{}".format(*sys.version_info)
    cause = failure.message or "it is nested too deeply"
    return f"{subject} does not parse on Python {python}: {cause}"


def _use_message(item: AffectedUse, old_version: str, new_version: str) -> str:
    message = describe_change(item.change, old_version)
    if item.gone_later:
        message += f"; {new_version} does not have it at all"
    if item.similar_name:
        message += f"; {item.similar_name} is new beside it"
    if item.moved_to:
        message += f"; it moved to {item.moved_to}"

    if item.unread_before:
        unread = ", ".join(item.unread_before)
        message += f" (since {item.since}, or earlier: {unread} could not be read)"
    elif item.since:
        message += f" (since {item.since})"

    if item.broken_earlier:
        version, change = item.broken_earlier
        message += f"; already in {version}, {describe_change(change, old_version)}"
    if item.other_names:
        message += f"; nor for {listed(item.other_names, _MOST_NAMES)}"
    other_lines = {(use.file, use.line) for use in item.repeats} - {(item.use.file, item.use.line)}
    if other_lines:
        message += f"; the same on {count(len(other_lines), 'more line')}"
    return message


def _describe_difference(difference: Difference, old_version: str) -> str:
    fields = {
        "name": difference.name,
        "others": ", ".join(difference.others),
        "was": _describe_symbol(difference.was),
        "now": _describe_symbol(difference.now),
        "old_version": old_version,
    }
    if isinstance(difference.argument, int):
        fields["argument"] = f"argument {difference.argument + 1}"
    elif difference.argument:
        fields["argument"] = f"the keyword {difference.argument!r}"
    if difference.mismatch:
        fields["mismatch"] = _describe_mismatch(difference.mismatch)
    if difference.obstacle:
        fields["obstacle"] = describe_doubt(difference.obstacle)
    return _DIFFERENCES[difference.kind].format_map(fields)


def _describe_mismatch(mismatch: CallMismatch) -> str:
    return _MISMATCHES[mismatch.kind].format_map(vars(mismatch))


def _describe_symbol(symbol: SymbolSummary | str) -> str:
    if isinstance(symbol, str):
        return symbol
    return _SYMBOLS[symbol.kind].format(name=symbol.name)
