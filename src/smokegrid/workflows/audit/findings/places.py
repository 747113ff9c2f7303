"""One finding for what several cells share, and words for where it was seen."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from smokegrid.model.results import Finding
from smokegrid.packages.locks.model import LockedCell


@dataclass(frozen=True)
class Sighting:
    kind: str
    package: str
    text: str  # "{where}" stands for the platforms of the cells in which it was seen
    cell: LockedCell


def join(words: Iterable[object]) -> str:
    *most, last = dict.fromkeys(map(str, words))
    return f"{', '.join(most)} and {last}" if most else last


def platforms(cells: Iterable[LockedCell]) -> str:
    return join(cell.target.platform for cell in cells)


def gather(sightings: Iterable[Sighting], cells: Sequence[LockedCell]) -> list[Finding]:
    """What an extra merely inherits from the base is said once, of the base."""
    seen: dict[tuple[str, str, str], dict[str | None, list[LockedCell]]] = {}
    for x in sightings:
        seen.setdefault((x.kind, x.package, x.text), defaultdict(list))[x.cell.extra].append(x.cell)
    findings = []
    for (kind, package, text), by_extra in seen.items():
        messages = {extra: _message(text, found, cells) for extra, found in by_extra.items()}
        heirs = [extra for extra in messages if extra and messages[extra] == messages.get(None)]
        for extra, message in messages.items():
            if extra is None and heirs:
                everywhere = len(heirs) + 1 == len({cell.extra for cell in cells})
                message += f" (also with {'every extra' if everywhere else join(heirs)})"
            if extra not in heirs:
                findings.append(Finding(kind, extra, package, message))
    return findings


def _message(text: str, found: Sequence[LockedCell], cells: Sequence[LockedCell]) -> str:
    message = text.replace("{where}", platforms(found), 1)
    pythons = dict.fromkeys(cell.target.python for cell in found)
    if len(pythons) < len({cell.target.python for cell in cells}):
        message += f" (Python {join(pythons)})"
    return message
