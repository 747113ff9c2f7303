"""Installing one cell and probing it, again where the first time cannot be trusted."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from smokegrid.environments.install import Recipe
from smokegrid.environments.pool import lease
from smokegrid.environments.slot import Damage, Slot
from smokegrid.files import remove_tree
from smokegrid.matrix.model import Probes
from smokegrid.probing.gpu import lock_folder
from smokegrid.probing.outcome import Note
from smokegrid.probing.suite import Findings, Order, probe_cell
from smokegrid.probing.surroundings import host_variables
from smokegrid.runner.memory import Probed
from smokegrid.runner.notes import damage_note, overlap_notes
from smokegrid.runner.options import RunOptions


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """In the system's temp folder, where a socket's path is still short enough."""
    folder = Path(tempfile.mkdtemp(prefix="smokegrid-"))
    try:
        yield folder
    finally:
        remove_tree(folder)


@dataclass
class Trial:
    recipe: Recipe
    python: str
    probes: Probes
    options: RunOptions
    absent: list[str]
    opened: set[str] = field(default_factory=set)
    _notes: dict[Note, None] = field(default_factory=dict)
    _installed: dict[str, str] = field(default_factory=dict)

    def run(self) -> Probed:
        started = time.monotonic()
        with lease(self.recipe) as slot:
            findings, damage = self._once(slot, share=not self.options.plain)
            if findings.doubtful or (damage and damage.shared):
                findings, damage = self._once(slot)
            results, notes = findings.probes, findings.notes
            if damage:
                self._notes[damage_note(damage)] = None
            if damage and len(results) > 1:  # one probe's edit may have helped or harmed the next
                alone = [(x.name, self._once(slot, only=[x.name])[0]) for x in results]
                results = [x for name, found in alone for x in found.probes if x.name == name]
        seconds = round(time.monotonic() - started, 1)
        return Probed(results, [*notes, *self._notes], self._installed, seconds=seconds)

    def _once(
        self, slot: Slot, share: bool = False, only: list[str] | None = None
    ) -> tuple[Findings, Damage | None]:
        recipe, plain = self.recipe, self.options.plain
        if plain:
            slot.wipe()
        environment = slot.prepare(recipe, share_bytecode=not plain)
        self._installed = environment.contents.versions
        self._notes |= dict.fromkeys(overlap_notes(environment, recipe))
        try:
            with scratch_folder() as scratch:
                order = Order(
                    python=environment.python,
                    site=environment.contents.sites[0],
                    scratch=scratch,
                    probes=self.probes,
                    facts={**dict.fromkeys(self.absent), **self._installed, "python": self.python},
                    variables=host_variables(self.probes),
                    subjects=list(recipe.order),
                    secrets=sorted(recipe.settings.secrets | _passed_on(self.probes)),
                    level=self.options.level,
                    share=share,
                    gpu_locks=lock_folder(),
                    only=only,
                )
                findings = probe_cell(order, environment.contents)
        finally:
            damage = slot.release(recipe)
        self.opened.update(x for x in findings.opened if not x.startswith(str(scratch)))
        return findings, damage


def _passed_on(probes: Probes) -> set[str]:
    """What a matrix lets through from the user's environment may well be a token."""
    variables = host_variables(probes)
    return {value for name in probes.pass_env if len(value := variables.get(name, "")) >= 8}
