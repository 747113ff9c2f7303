"""Notes on what was installed in a cell, and on what its probes did to it."""

from collections.abc import Iterator, Sequence

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from smokegrid.engine.environments.reusable import Damage
from smokegrid.model.case import Resolution
from smokegrid.model.results import Note
from smokegrid.model.text import join_words, one_line
from smokegrid.packages.install import InstallPlan
from smokegrid.packages.installed import InstalledPackages


def resolution_notes(resolution: Resolution) -> Iterator[Note]:
    for words in resolution.yanked:
        yield Note("yanked", one_line(words))
    if resolution.forced:
        yield Note("forced", f"forced by an override: {resolution.forced}")


def platform_notes(plan: InstallPlan) -> Iterator[Note]:
    """How a replayed or emulated cell differs from its own platform."""
    if plan.added:
        yield Note("added", f"this host's builds also need {join_words(plan.added)}")
    if plan.emulator and plan.target and plan.emulator.glibc != plan.target.glibc:
        text = f"glibc {plan.emulator.glibc} ran in place of glibc {plan.target.glibc}"
        yield Note("substituted", text)


def install_notes(installed: InstalledPackages, plan: InstallPlan) -> Iterator[Note]:
    for names, paths in installed.overlaps.items():
        last = next((name for name in reversed(plan.subjects) if name in names), names[-1])
        text = f"{' and '.join(names)} install different bytes at {_first_few(paths)}"
        yield Note("overlap", f"{text}; {last} was installed last")

    python = plan.interpreter.version
    for name, found in sorted(installed.distributions.items()):
        if not _admits(found.requires_python, python):  # uv ignores an upper bound
            text = f"{name} {found.version} requires Python {found.requires_python}"
            yield Note("requires-python", one_line(f"{text}, so pip refuses it on {python}"))


def damage_note(damage: Damage) -> Note:
    whose = f" of {', '.join(damage.owners)}" if damage.owners else ""
    paths = _first_few(damage.paths)
    return Note("modified-files", f"probing modified installed files{whose}: {paths}")


def _admits(requires_python: str, python: str) -> bool:
    try:
        return SpecifierSet(requires_python).contains(python, prereleases=True)
    except InvalidSpecifier:  # pip ignores it too
        return True


def _first_few(paths: Sequence[str]) -> str:
    more = f" and {len(paths) - 3} more" if len(paths) > 3 else ""
    return one_line(", ".join(paths[:3])) + more
