"""Finding where a module or a name went, without reading the whole release."""

import re
from collections.abc import Iterator
from difflib import get_close_matches

from smokegrid.static.api.namespace import Namespace
from smokegrid.static.api.reader import ApiReader
from smokegrid.static.api.symbols import (
    ClassSymbol,
    FunctionSymbol,
    ModuleSymbol,
    Symbol,
    is_found,
)
from smokegrid.static.uses import Use

_BATCH_SIZES = (4, 12, 32)  # files, the likeliest first
_SHARE_OF_NAMES = 0.5  # that a module's successor must have
_LEAST_SIMILARITY = 0.65


def find_new_home(use: Use, gone_at: int, old: ApiReader, new: ApiReader) -> str | None:
    """The dotted name in ``new`` of the module or top-level name that a use has lost."""
    steps = old.follow(use)
    for step in range(max(gone_at, 1), len(steps)):
        holder, was = steps[step - 1], steps[step]
        if isinstance(holder, ModuleSymbol) and is_found(was) and not isinstance(was, ModuleSymbol):
            moved = _moved_name(old, new, holder.name, use.path[step], was)
            # A module that raises may still hold the definition.
            return None if moved == f"{holder.name}.{use.path[step]}" else moved
    for symbol in reversed(steps[gone_at:]):
        if isinstance(symbol, ModuleSymbol):
            return _moved_module(old, new, symbol.name)
    return None


def find_similar_name(use: Use, gone_at: int, old: ApiReader, new: ApiReader) -> str | None:
    """A name that the same module has gained, and that may be the lost one respelt."""
    if gone_at == 0:
        return None
    holder = new.follow(use)[gone_at - 1]
    if not isinstance(holder, ModuleSymbol):
        return None
    before = old.namespace_if_readable(holder.name)
    after = new.namespace_if_readable(holder.name)
    if before is None or after is None:
        return None
    gained = [name for name in after.bindings if after.defines(name) and not before.find(name)]
    return next(iter(get_close_matches(use.path[gone_at], gained, 1, _LEAST_SIMILARITY)), None)


def _moved_name(old: ApiReader, new: ApiReader, module: str, name: str, was: Symbol) -> str | None:
    if isinstance(was, ClassSymbol | FunctionSymbol):  # it may have been a re-export, or an alias
        module, name = was.module, was.node.name
        if module in new.modules:
            kept = new.import_from(module, name)
            if isinstance(kept, ClassSymbol | FunctionSymbol):
                return f"{module}.{name}"
    for candidate in _candidates(old, new, module, {name}):
        if _has_gained(old, candidate, name):
            return f"{candidate.module}.{name}"
    return None


def _moved_module(old: ApiReader, new: ApiReader, module: str) -> str | None:
    """The module that has gained most of the public names or, with none, a new namesake."""
    names = _public_names(old.namespace_if_readable(module))
    if not names:
        ending = "." + module.rpartition(".")[2]
        added = [name for name in new.modules.keys() - old.modules if name.endswith(ending)]
        return added[0] if len(added) == 1 else None
    for candidate in _candidates(old, new, module, names):
        gained = sum(_has_gained(old, candidate, name) for name in names)
        if gained >= _SHARE_OF_NAMES * len(names):
            return candidate.module
    return None


def _public_names(namespace: Namespace | None) -> set[str]:
    names = set()
    if namespace:
        for name in namespace.bindings:
            if namespace.defines(name) and not name.startswith("_") and name != "logger":
                names.add(name)
    return names


def _has_gained(old: ApiReader, namespace: Namespace, name: str) -> bool:
    if not namespace.defines(name):
        return False
    before = old.namespace_if_readable(namespace.module)
    return before is None or not before.defines(name)


def _candidates(old: ApiReader, new: ApiReader, home: str, names: set[str]) -> Iterator[Namespace]:
    """The new and changed modules that mention one of the names, the likeliest first."""
    words = _words(" ".join([home.rpartition(".")[2], *names]))
    ranked = []
    for name, module in new.modules.items():
        if module.source and name != home and _has_changed(old, new, name, module.source):
            score = _likeness(name, home, words) + (name not in old.modules)
            ranked.append((-score, name, module.source))
    ranked.sort()

    for size in _BATCH_SIZES:
        batch, ranked = ranked[:size], ranked[size:]
        new.files.prefetch(path for _, _, path in batch)
        for _, module_name, path in batch:
            code = new.files.read(path)
            is_mentioned = any(name.encode() in code for name in names)
            if is_mentioned and (namespace := new.namespace_if_readable(module_name)):
                yield namespace


def _has_changed(old: ApiReader, new: ApiReader, module: str, path: str) -> bool:
    before = old.modules.get(module)
    if before is None or before.source is None:
        return True
    return old.files.checksum(before.source) != new.files.checksum(path)


def _likeness(module: str, home: str, words: set[str]) -> float:
    """A score for having the same last name, sharing words, and lying close to ``home``."""
    steps, home_steps = module.split("."), home.split(".")
    shared_steps = 0
    for step, home_step in zip(steps, home_steps, strict=False):
        if step != home_step:
            break
        shared_steps += 1
    own_words = _words(steps[-1])
    shared_words = len(own_words & words) / max(len(own_words), 1)
    is_namesake = steps[-1] == home_steps[-1]
    return 3 * is_namesake + 2 * shared_words + shared_steps - 0.3 * (len(steps) - shared_steps)


def _words(text: str) -> set[str]:
    """The words of identifiers in snake or camel case."""
    return set(map(str.lower, re.findall(r"[A-Z]?[a-z0-9]+|[A-Z]+(?![a-z])", text)))
