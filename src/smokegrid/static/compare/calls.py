"""Whether a call, or an override, still means what it meant."""

import re
from dataclasses import replace

from smokegrid.static.api.reader import ApiReader
from smokegrid.static.api.signatures import Signature
from smokegrid.static.compare.annotations import is_retyped
from smokegrid.static.compare.changes import ApiChange, Difference
from smokegrid.static.doubts import Doubt
from smokegrid.static.uses import CallArguments

_MOST_DIFFERENCES = 3  # that are kept for one call
_TRANSPARENT_DECORATOR = re.compile(
    r"(\w+\.)*(staticmethod|classmethod|abstractmethod|cache|lru_cache|(async)?contextmanager"
    r"|dataclass|deprecated|final|overload|override|total_ordering|wraps)\b"
)


def compare_call(
    call: CallArguments,
    old: ApiReader,
    old_signatures: list[Signature],
    new: ApiReader,
    new_signatures: list[Signature],
) -> ApiChange | None:
    """Judge a call by the signatures that its function has in two releases."""
    was = _best_overload(old_signatures, call)
    now = _best_overload(new_signatures, call)
    mismatch = now.mismatch(call)
    change: ApiChange | None
    if was.mismatch(call):
        if not mismatch or _wrappers(was.decorators) or was.doubt:
            return None  # it is mended, or it works in a way that cannot be seen
        difference = Difference("never-bound", mismatch=mismatch)
        change = ApiChange("review", difference, "TypeError", preexisting=True)
    elif mismatch:
        change = ApiChange("break", Difference("no-longer-binds", mismatch=mismatch), "TypeError")
    else:
        change = _worst(
            _argument_changes(call, old, was, new, now) + _other_changes(call, was, now)
        )
    if change is None:
        return None

    doubt = now.doubt
    if added := _wrappers(now.decorators - was.decorators):
        doubt = Doubt("new-decorator", added[0].partition("(")[0])
    return replace(change, old_signature=str(was), new_signature=str(now)).softened(doubt)


def compare_override(names: tuple[str, ...], was: Signature, now: Signature) -> ApiChange | None:
    """Judge an override with the parameters ``names``, which is called as its base method is."""
    if "*" in names:
        return None
    old_names = {parameter.name for parameter in was.parameters}
    new_names = {parameter.name for parameter in now.parameters}
    differences = []
    for parameter in now.unfilled(CallArguments()):
        if parameter.name not in names and parameter.name not in old_names:
            differences.append(Difference("override-lacks-parameter", parameter.name))
    for parameter in was.unfilled(CallArguments()):
        if parameter.name in names and parameter.name not in new_names:
            differences.append(Difference("override-has-old-parameter", parameter.name))
    if not differences:
        return None
    return ApiChange("review", differences[0], old_signature=str(was), new_signature=str(now))


def _best_overload(overloads: list[Signature], call: CallArguments) -> Signature:
    for signature in overloads:
        if not signature.mismatch(call):
            return signature
    return overloads[0]


def _wrappers(decorators: frozenset[str]) -> list[str]:
    """The decorators that may change which arguments are accepted."""
    return sorted(text for text in decorators if not _TRANSPARENT_DECORATOR.match(text))


def _argument_changes(
    call: CallArguments, old: ApiReader, was: Signature, new: ApiReader, now: Signature
) -> list[ApiChange]:
    """The arguments that now reach another parameter, or one of another type."""
    changes = []
    arguments: list[int | str] = [*range(call.positional), *call.keywords]
    for argument in arguments:
        before, after = was.receiver(argument), now.receiver(argument)
        if before is None or after is None:
            continue
        moved = Difference(
            "argument-moved",
            argument=argument,
            was=before.without_default,
            now=after.without_default,
        )
        if after.is_variadic and not before.is_variadic:
            changes.append(ApiChange("review", moved))
        elif before.name != after.name and not before.is_variadic:
            is_break = is_retyped(old, before, new, after)
            changes.append(ApiChange("break" if is_break else "review", moved))
        elif is_retyped(old, before, new, after):
            changes.append(ApiChange("review", replace(moved, kind="argument-retyped")))
    return changes


def _other_changes(call: CallArguments, was: Signature, now: Signature) -> list[ApiChange]:
    changes = []
    unpacked_before = {parameter.name for parameter in was.unfilled(call)}
    for parameter in now.unfilled(call):
        if parameter.name not in unpacked_before:
            difference = Difference("now-required", parameter.name)
            changes.append(ApiChange("review", difference, "TypeError"))
    if now.is_async and not was.is_async:
        changes.append(ApiChange("review", Difference("now-async")))
    if was.is_async and not now.is_async:
        changes.append(ApiChange("review", Difference("no-longer-async")))
    return changes


def _worst(changes: list[ApiChange]) -> ApiChange | None:
    """One change that stands for the breaks or, if there are none, for all."""
    if not changes:
        return None
    first, *rest = [change for change in changes if change.is_break] or changes
    further = tuple(change.difference for change in rest[: _MOST_DIFFERENCES - 1])
    return replace(first, further=further)
