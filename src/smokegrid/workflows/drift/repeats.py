"""Saying once, and not on every line, that something cannot be decided."""

from collections import defaultdict
from dataclasses import replace

from smokegrid.model.text import count
from smokegrid.results.summary import some
from smokegrid.static.compare.change import Change
from smokegrid.static.uses import Use

_FEW_NAMES = 5


def without_repeats(changes: dict[Use, Change]) -> dict[Use, Change]:
    """One finding for each name; one for all, where many were hidden in the old release too."""
    blind = {use: c for use, c in changes.items() if c.blind and not c.follows}
    texts: dict[str, set[str]] = defaultdict(set)
    for change in blind.values():
        texts[change.blind] |= {change.text} if change.standing else set()
    groups: dict[str, list[Use]] = defaultdict(list)
    for use in sorted(blind, key=lambda use: (use.file, use.line)):
        change = blind[use]
        many = change.standing and len(texts[change.blind]) > _FEW_NAMES
        groups[change.blind if many else change.text].append(use)

    kept = {use: change for use, change in changes.items() if use not in blind}
    for key, uses in groups.items():
        change = blind[uses[0]]
        others = []
        if key != change.text:
            names = sorted({use.symbol for use in uses} - {uses[0].symbol})
            others.append(f"nor for {some(names, _FEW_NAMES)}")
        if lines := len({(use.file, use.line) for use in uses}) - 1:
            others.append(f"the same on {count(lines, 'more line')}")
        kept[uses[0]] = replace(change, note="; ".join(others))
    return kept
