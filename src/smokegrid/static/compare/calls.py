"""Whether a call still means what it meant."""

import re
from collections.abc import Iterator
from dataclasses import replace

from smokegrid.static.compare.change import Change
from smokegrid.static.release.api import Api
from smokegrid.static.release.signatures import Parameter, Signature
from smokegrid.static.release.types import accepts, spelling, type_of
from smokegrid.static.uses import Arguments

_TRANSPARENT = re.compile(
    r"(\w+\.)*(staticmethod|classmethod|abstractmethod|cache|lru_cache|(async)?contextmanager"
    r"|dataclass|deprecated|final|overload|override|total_ordering|wraps)\b"
)


def compare_call(
    call: Arguments, old: Api, before: list[Signature], new: Api, after: list[Signature]
) -> Change | None:
    was, now = _fitting(before, call), _fitting(after, call)
    if refusal := now.refusal(call):
        if not was.refusal(call):
            change = Change("break", f"the call no longer binds: {refusal}", "TypeError")
        elif _wrappers(was.decorators) or was.doubt:
            return None  # it works in a way that cannot be seen
        else:
            text = f"the call binds in neither release: {refusal}"
            change = Change("review", text, "TypeError", standing=True)
    else:
        changes = [] if was.refusal(call) else list(_differences(call, old, was, new, now))
        if not changes:
            return None
        worst = [c for c in changes if c.severity == "break"] or changes
        change = replace(worst[0], text="; ".join(dict.fromkeys(c.text for c in worst[:3])))
    added = _wrappers(now.decorators - was.decorators)
    doubt = f"the new decorator @{added[0].partition('(')[0]} may allow it" if added else now.doubt
    return replace(change, old=str(was), new=str(now)).softened(doubt)


def _wrappers(decorators: frozenset[str]) -> list[str]:
    """The decorators that may change which arguments are accepted."""
    return sorted(text for text in decorators if not _TRANSPARENT.match(text))


def _fitting(options: list[Signature], call: Arguments) -> Signature:
    return next((one for one in options if not one.refusal(call)), options[0])


def _differences(
    call: Arguments, old: Api, was: Signature, new: Api, now: Signature
) -> Iterator[Change]:
    def retyped(before: Parameter, after: Parameter) -> bool:
        if spelling(before.annotation) <= spelling(after.annotation):
            return False
        wanted = type_of(new, after.annotation, after.module)
        given = type_of(old, before.annotation, before.module)
        return not accepts(wanted, given, promote=before.name == after.name)

    pairs = [(f"argument {i + 1}", was.at(i), now.at(i)) for i in range(call.positional)]
    pairs += [(f"the keyword {name!r}", was.named(name), now.named(name)) for name in call.keywords]
    for label, before, after in pairs:
        if before is None or after is None:
            continue
        gathered = [parameter.kind in ("*", "**") for parameter in (before, after)]
        renamed = before.name != after.name and not any(gathered)
        shift = f"{label} now lands on '{_brief(after)}'; it was '{_brief(before)}'"
        if renamed:
            yield Change("break" if retyped(before, after) else "review", shift)
        elif gathered == [False, True]:
            yield Change("review", shift)
        elif retyped(before, after):
            yield Change("review", f"{label} is now '{_brief(after)}'; it was '{_brief(before)}'")
    hidden = {parameter.name for parameter in was.unfilled(call)}
    for parameter in now.unfilled(call):
        if parameter.name not in hidden:
            text = f"{parameter.name!r} is now required; check that the * or ** arguments pass it"
            yield Change("review", text, "TypeError")
    if was.is_async != now.is_async:
        yield Change("review", f"it is {'now' if now.is_async else 'no longer'} an async function")


def _brief(parameter: Parameter) -> str:
    return str(replace(parameter, optional=False))


def compare_override(names: tuple[str, ...], was: Signature, now: Signature) -> Change | None:
    """The package calls an override as it would call the method that it replaces."""
    before, after = ([p.name for p in one.unfilled(Arguments())] for one in (was, now))
    known = {parameter.name for parameter in was.parameters}
    added = [name for name in after if name not in names and name not in known]
    kept = {parameter.name for parameter in now.parameters}
    dropped = [name for name in before if name in names and name not in kept]
    if "*" in names or not (added or dropped):
        return None
    how = f"now takes {added[0]!r}" if added else f"no longer takes {dropped[0]!r}"
    return Change("review", f"the method that this overrides {how}", old=str(was), new=str(now))
