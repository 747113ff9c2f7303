"""Which probes apply in a cell, and which of its packages they are about."""

import ast
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from packaging.requirements import Requirement

from smokegrid.matrix.model import Matrix
from smokegrid.model.case import Probes
from smokegrid.model.errors import BadInputError, UndecidedError, suggest
from smokegrid.packages.locks.model import LockedCell, Package
from smokegrid.workflows.audit.probing.providers import Providers


@dataclass(frozen=True)
class Plan:
    probes: Probes
    subjects: frozenset[str]


class Planner:
    def __init__(self, matrix: Matrix, locked: Sequence[Package], providers: Providers) -> None:
        self._probes, self._providers = matrix.probes, providers
        self._packages = set(locked)
        beside = {Requirement(text).name for text in matrix.requires}
        self._about = set(matrix.axis_names) or beside  # what the matrix's probe files test
        self._named = self._about | beside

    def require(self, spec: str) -> None:
        """An import that was asked for by name has to apply somewhere."""
        module = spec.partition(":")[0]
        if self._find(module):
            return
        if closed := self._providers.unreadable(self._packages):
            raise UndecidedError(
                f"cannot tell which package provides {module}: the wheels of "
                f"{', '.join(closed[:5])} cannot be read; name it under `provides`"
            )
        names = {package.name.replace("-", "_") for package in self._packages}
        hint = suggest(module.partition(".")[0], names)
        raise BadInputError(
            f"--import {spec}: no locked package provides {module}, so it applies to no cell"
            + (f"; {hint}" if hint.startswith("did") or len(names) <= 12 else "")
        )

    def plan(self, cell: LockedCell) -> Plan | None:
        subjects: set[str] = set()

        def applies(specs: Iterable[str]) -> bool:
            modules = [spec.partition(":")[0] for spec in specs]
            found = [self._find(m) & cell.packages.keys() for m in modules if not _is_standard(m)]
            if not found:  # nothing but the matrix says what this probe is about
                found = [(self._about or set(cell.packages)) & cell.packages.keys()]
            if all(found):
                subjects.update(*found)
            return all(found)

        given = self._probes
        probes = replace(
            given,
            imports=tuple(
                entry
                for entry, group in zip(given.imports, given.import_groups, strict=True)
                if applies(group)
            ),
            checks={name: code for name, code in given.checks.items() if applies(_imports(code))},
            import_orders=tuple(order for order in given.import_orders if applies(order)),
            submodules=tuple(x for x in given.submodules if applies([x.package])),
            files=given.files if given.files and applies([]) else (),
        )
        subjects |= self._named & cell.packages.keys()
        return Plan(probes, frozenset(subjects)) if probes else None

    def _find(self, module: str) -> set[str]:
        return self._providers.find(module, self._packages)


def _is_standard(module: str) -> bool:
    return module.partition(".")[0] in sys.stdlib_module_names


def _imports(code: str) -> list[str]:
    """The modules that a check imports whatever happens."""
    try:
        statements = ast.parse(code).body
    except SyntaxError:  # written for a newer Python
        return []
    modules = []
    for statement in statements:
        if isinstance(statement, ast.Import):
            modules += [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom) and statement.module:
            modules.append(statement.module)
    return modules
