"""Taking a cell from its pins to its result."""

import re
from collections.abc import Callable

from msgspec import structs
from packaging.requirements import Requirement

from smokegrid.environments.install import Recipe
from smokegrid.errors import UndecidedError
from smokegrid.matrix.model import Cell, Matrix
from smokegrid.matrix.values import requirement_name
from smokegrid.probing.host import this_host
from smokegrid.resolve.lock import Refusal
from smokegrid.resolve.resolver import Resolver
from smokegrid.resolve.uv import UvError
from smokegrid.results.model import CellResult
from smokegrid.runner.memory import Memory, Probed
from smokegrid.runner.notes import lock_notes
from smokegrid.runner.options import RunOptions
from smokegrid.runner.trial import Trial
from smokegrid.runner.verdict import judge
from smokegrid.text import clip, one_line, without_paths


class CellRunner:
    """For the cells of one matrix, from any number of threads."""

    def __init__(self, matrix: Matrix, options: RunOptions) -> None:
        self._matrix, self._options, host = matrix, options, this_host()
        self._resolver = Resolver(matrix, f"{host.platform} {host.libc}", options.use_cache)
        self._memory = Memory(matrix.probes, options)

    def recipe(self, cell: Cell) -> Recipe | Refusal:
        interpreter = self._resolver.interpreter(cell)
        request = self._resolver.request(cell, interpreter)
        lock = self._resolver.resolve(cell, request)
        if isinstance(lock, Refusal):
            return lock
        order = tuple(Requirement(root).name for root in request.roots)
        if loan := self._resolver.loan:  # what was only borrowed along is not under test
            named = {*cell.pins, *map(requirement_name, self._matrix.requires)}
            order = tuple(name for name in order if name in named or name not in loan.packages)
        if self._matrix.locked and cell.pins:  # the rest of a lock is only their dependencies
            order = tuple(cell.pins)
        return Recipe(interpreter, lock, self._resolver.settings, order)

    def run(self, cell: Cell) -> CellResult:
        outcome = self.resolve(cell)
        return outcome if isinstance(outcome, CellResult) else outcome()

    def resolve(self, cell: Cell) -> CellResult | Callable[[], CellResult]:
        """The result, if it takes no probing. Otherwise the work that is left."""
        host = this_host()
        blank = CellResult(
            pins=cell.pins,
            python=cell.python,
            verdict="untested",
            platform=host.platform,
            host=host.key,
        )
        try:
            recipe = self.recipe(cell)
            if isinstance(recipe, Refusal):
                return self._unless_borrowed(_refused(blank, recipe))
        except (UndecidedError, OSError) as error:
            return _undecided(blank, error)
        if recalled := self._memory.recall(recipe, cell.python):
            return self._judge(structs.replace(blank, reused=True), recipe, recalled)
        return lambda: self._probe(blank, recipe)

    def _unless_borrowed(self, result: CellResult) -> CellResult:
        """That a borrowed version is ruled out says nothing of the one that the matrix names."""
        loan, asked = self._resolver.loan, re.findall(r"requires ([\w.-]+)", result.reason)
        lent = [x for x in asked if loan and x in loan.packages and x not in result.pins]
        if not (loan and lent and result.verdict == "conflict"):
            return result
        reason = f"the borrowed {lent[0]} is {loan.packages[lent[0]].version}, but {result.reason}"
        return structs.replace(result, verdict="untested", reason=reason)

    def _probe(self, blank: CellResult, recipe: Recipe) -> CellResult:
        absent = [name for name, version in blank.pins.items() if not version]
        trial = Trial(recipe, blank.python, self._matrix.probes, self._options, absent)
        try:
            probed = trial.run()
        except (UndecidedError, OSError) as error:
            return _undecided(blank, error)
        self._memory.remember(recipe, blank.python, probed, trial.opened)
        return self._judge(blank, recipe, probed)

    def _judge(self, blank: CellResult, recipe: Recipe, probed: Probed) -> CellResult:
        loan = self._resolver.loan
        result = structs.replace(
            blank,
            probes=probed.probes,
            notes=[*lock_notes(recipe.lock), *probed.notes],
            installed=probed.installed,
            borrowed=[name for name in probed.installed if loan and name in loan.packages],
            seconds=probed.seconds,
        )
        return judge(result, self._matrix.fatal_notes)


def _refused(blank: CellResult, refusal: Refusal) -> CellResult:
    return structs.replace(
        blank, verdict=refusal.verdict, reason=refusal.reason, detail=clip(refusal.detail, 4000)
    )


def _undecided(blank: CellResult, error: Exception) -> CellResult:
    detail = error.words if isinstance(error, UvError) else ""
    return _refused(blank, Refusal("undecided", one_line(without_paths(str(error)), 500), detail))
