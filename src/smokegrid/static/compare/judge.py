"""The last word on a use: its change, weighed against the guards around it."""

from dataclasses import replace
from difflib import get_close_matches

from smokegrid.static.compare.change import Change
from smokegrid.static.compare.compare import Comparison
from smokegrid.static.release.api import Api
from smokegrid.static.release.moves import module_moved_to, name_moved_to
from smokegrid.static.release.things import Missing, Module, Unknown
from smokegrid.static.uses import Guard, Use


def judge(use: Use, old: Api, new: Api) -> Change | None:
    change = Comparison(use, old, new).change()
    if change is None:
        return None
    guards = []
    for guard in use.guards:
        fails = _fails(guard.attempt, old, new) if guard.attempt else None
        if fails is None:
            guards += [guard] if _covers(guard, use, change) else []
        elif fails != guard.runs_on_failure:
            return None  # with the new release, this code does not run
        elif fails and change.standing and change.error and not _fails(guard.attempt, old, old):
            text = f"{change.text}, and this fallback is now needed"
            change = replace(change, severity="break", text=text, standing=False)
    if guards and change.standing and change.error:
        return None  # written for some other release
    return change.softened(guards[0].reason if guards else "")


def _fails(attempt: tuple[Use, ...], old: Api, new: Api) -> bool | None:
    """Whether a try block raises with the new release; None if that cannot be told."""
    changes = list(filter(None, (Comparison(use, old, new).change() for use in attempt)))
    if any(change.error and (change.severity == "break" or change.standing) for change in changes):
        return True
    return None if changes else False


def _covers(guard: Guard, use: Use, change: Change) -> bool:
    if guard.catches is None:
        return not (guard.tested == use.path[-1] and use.kind == "call" and not change.follows)
    caught_by = {change.error, "Exception", "BaseException"}
    caught_by |= {"ImportError"} if change.error == "ModuleNotFoundError" else set()
    # A dotted string, as in patch("a.b"), fails with either.
    caught_by |= {"AttributeError"} if change.error == "ImportError" else set()
    return bool(guard.catches & caught_by)


def destination(use: Use, change: Change, old: Api, new: Api) -> str | None:
    """Where the module or the top-level name that is gone can be found now."""
    if change.gone_at is None:
        return None
    trail = old.follow(use)
    for step in range(max(change.gone_at, 1), len(trail)):
        holder, was = trail[step - 1], trail[step]
        if isinstance(holder, Module) and not isinstance(was, Module | Missing | Unknown):
            moved = name_moved_to(old, new, holder.name, use.path[step], was)
            # A module that raises may still hold the definition.
            return None if moved == f"{holder.name}.{use.path[step]}" else moved
    modules = [thing for thing in trail[change.gone_at :] if isinstance(thing, Module)]
    moved = module_moved_to(old, new, modules[-1]) if modules else None
    return None if modules and moved == modules[-1].name else moved


def look_alike(use: Use, change: Change, old: Api, new: Api) -> str | None:
    """A name that the same module has gained, and that may be the old one respelt."""
    holder = new.follow(use)[change.gone_at - 1] if change.gone_at else None
    if (
        not change.gone_at
        or not isinstance(holder, Module)
        or holder.name not in old.layout.modules
    ):
        return None
    before, after = old.namespace(holder.name), new.namespace(holder.name)
    if isinstance(before, Unknown) or isinstance(after, Unknown):
        return None
    gained = [name for name in after.bindings if after.defines(name) and not before.find(name)]
    return next(iter(get_close_matches(use.path[change.gone_at], gained, 1, 0.65)), None)
