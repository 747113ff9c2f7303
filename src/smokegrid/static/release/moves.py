"""Finding where a module or a name went, without reading the whole release."""

import re
from collections.abc import Iterator

from smokegrid.static.release.api import Api
from smokegrid.static.release.namespace import Namespace
from smokegrid.static.release.things import Class, Function, Missing, Module, Thing

_BATCHES = (4, 12, 32)  # files, the likeliest first
_ENOUGH = 0.5  # the share of a module's names that its successor must have


def name_moved_to(old: Api, new: Api, module: str, name: str, was: Thing) -> str | None:
    """The dotted name in ``new`` of what was ``module.name``."""
    home, original = module, name
    if isinstance(was, Class | Function):  # it may have been a re-export, or an alias
        home, original = was.module, was.node.name
        kept = home in new.layout.modules and new.member(home, original)
        if isinstance(kept, Class | Function):
            return f"{home}.{original}"
    for candidate, space in _candidates(old, new, home, {original}):
        if space.defines(original) and not _had(old, candidate, original):
            return f"{candidate}.{original}"
    return None


def module_moved_to(old: Api, new: Api, was: Module) -> str | None:
    before = old.glance(was.name)
    bound = list(before.bindings) if isinstance(before, Namespace) else []
    names = {n for n in bound if isinstance(before, Namespace) and before.defines(n)}
    names = {name for name in names if not name.startswith("_") and name != "logger"}
    for candidate, space in _candidates(old, new, was.name, names) if names else ():
        gained = [n for n in names if space.defines(n) and not _had(old, candidate, n)]
        if len(gained) >= _ENOUGH * len(names):
            return candidate
    leaf = was.name.rpartition(".")[2]
    added = [
        m for m in new.layout.modules if m.endswith(f".{leaf}") and m not in old.layout.modules
    ]
    return added[0] if len(added) == 1 and not names else None


def _had(old: Api, module: str, name: str) -> bool:
    space = old.glance(module) if module in old.layout.modules else Missing()
    return isinstance(space, Namespace) and space.defines(name)


def _candidates(old: Api, new: Api, home: str, names: set[str]) -> Iterator[tuple[str, Namespace]]:
    """The new and changed modules that mention one of the names, nearest to ``home`` first."""
    files = {
        module: place.source
        for module, place in new.layout.modules.items()
        if place.source and module != home and _changed(old, new, place.source)
    }
    parts, words = home.split("."), _words(" ".join([home.rpartition(".")[2], *names]))

    def likelihood(module: str) -> tuple[float, str]:
        steps = module.split(".")
        shared = sum(steps[: end + 1] == parts[: end + 1] for end in range(len(parts)))
        alike = len(_words(steps[-1]) & words) / len(_words(steps[-1]) or "-")
        score = 3 * (steps[-1] == parts[-1]) + 2 * alike + shared - 0.3 * (len(steps) - shared)
        return -(score + (module not in old.layout.modules)), module

    waiting = sorted(files, key=likelihood)
    for size in _BATCHES:
        batch, waiting = waiting[:size], waiting[size:]
        new.prefetch(batch)
        for module in batch:
            code = new.wheel.read(files[module])
            space = new.glance(module) if any(n.encode() in code for n in names) else None
            if isinstance(space, Namespace):
                yield module, space


def _changed(old: Api, new: Api, filename: str) -> bool:
    before = old.wheel.entries.get(filename)
    return before is None or before.crc != new.wheel.entries[filename].crc


def _words(text: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z0-9]+|[A-Z]+(?![a-z])", text)}
