"""Notes on what was installed in a cell, and on what its probes did to it."""

from collections.abc import Sequence

from smokegrid.environments.install import Environment, Recipe
from smokegrid.environments.slot import Damage
from smokegrid.probing.outcome import Note
from smokegrid.resolve.lock import Lock
from smokegrid.text import one_line


def lock_notes(lock: Lock) -> list[Note]:
    notes = [Note("yanked", one_line(words)) for words in lock.yanked]
    if lock.forced:
        notes.append(Note("forced", f"forced by an override: {lock.forced}"))
    return notes


def overlap_notes(environment: Environment, recipe: Recipe) -> list[Note]:
    notes = []
    for names, paths in environment.contents.overlaps().items():
        last = next((name for name in reversed(recipe.order) if name in names), names[-1])
        text = f"{' and '.join(names)} install different bytes at {_some(paths)}"
        notes.append(Note("overlap", f"{text}; {last} was installed last"))
    return notes


def damage_note(damage: Damage) -> Note:
    whose = f" of {', '.join(damage.owners)}" if damage.owners else ""
    return Note("modified-files", f"probing modified installed files{whose}: {_some(damage.paths)}")


def _some(paths: Sequence[str]) -> str:
    more = f" and {len(paths) - 3} more" if len(paths) > 3 else ""
    return one_line(", ".join(paths[:3])) + more
