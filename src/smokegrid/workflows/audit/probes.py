"""Choosing the probes that apply to a cell of a lock, and the packages that they need."""

import ast
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Self

from smokegrid.matrix.load import load_matrix
from smokegrid.matrix.model import Policy
from smokegrid.model.case import NoteKind, Probes, Sources
from smokegrid.model.errors import BadInputError, UndecidedError, suggest
from smokegrid.model.values import requirement_name
from smokegrid.packages.locks.contents import ModuleProviders
from smokegrid.packages.locks.model import Lock, LockedCell
from smokegrid.workflows.audit.config import AuditConfig

_MOST_SUGGESTIONS = 12


@dataclass(frozen=True)
class ProbeSuite:
    """The probes of an audit, with all else that it takes from a matrix."""

    probes: Probes
    tested: frozenset[str] = frozenset()  # the packages that the probe files are about
    required: frozenset[str] = frozenset()  # further ones that they need
    build: tuple[str, ...] = ()
    sources: Sources = field(default_factory=Sources)
    fatal_notes: tuple[NoteKind, ...] = ()
    policy: Policy = field(default_factory=Policy)

    def with_commands(self, commands: dict[str, str], folder: Path) -> Self:
        """The suite with further commands. All of them then run in ``folder``."""
        probes = replace(self.probes, commands={**self.probes.commands, **commands}, folder=folder)
        return replace(self, probes=probes)


@dataclass(frozen=True)
class CellProbes:
    """The probes that apply to one cell, and the packages that they are about."""

    probes: Probes
    subjects: frozenset[str]


def load_suite(config: AuditConfig, timeout: float | None = None) -> ProbeSuite:
    """The probes of the configured matrix, and the configured imports."""
    suite = ProbeSuite(Probes())
    if config.matrix:
        matrix = load_matrix(config.matrix)
        required = frozenset(map(requirement_name, matrix.requires))
        suite = ProbeSuite(
            matrix.probes,
            tested=frozenset(matrix.axis_names) or required,
            required=required,
            build=matrix.build,
            sources=matrix.sources,
            fatal_notes=matrix.fatal_notes,
            policy=matrix.policy,
        )
    probes = suite.probes
    imports = list(probes.imports)
    for spec in dict.fromkeys(config.imports):
        if spec in probes.checks:
            raise BadInputError(f"{spec!r} names both an import and a check")
        if spec not in probes.import_specs:
            imports.append(spec)
    probes = replace(probes, imports=tuple(imports), timeout=timeout or probes.timeout)
    return replace(suite, probes=probes)


class ProbeSelector:
    """Applies each probe to the cells that lock the packages which it imports."""

    def __init__(self, suite: ProbeSuite, lock: Lock, providers: ModuleProviders) -> None:
        self._suite = suite
        self._entries = set(lock.entries())
        self._providers = providers

    def require(self, spec: str) -> None:
        """Raise unless some locked package provides the module of an import."""
        module = spec.partition(":")[0]
        if self._providers.find(module, self._entries):
            return
        if unreadable := sorted(self._providers.unreadable):
            raise UndecidedError(
                f"cannot tell which package provides {module}: the wheels of "
                f"{', '.join(unreadable[:5])} cannot be read; name it under `provides` "
                "in [tool.smokegrid.audit]"
            )
        message = f"--import {spec}: no locked package provides {module}, so it applies to no cell"
        names = {entry.name.replace("-", "_") for entry in self._entries}
        top = module.partition(".")[0]
        if len(names) <= _MOST_SUGGESTIONS or get_close_matches(top, names):
            message += f"; {suggest(top, names)}"
        raise BadInputError(message)

    def select(self, cell: LockedCell) -> CellProbes | None:
        """The probes for one cell, or None if it locks none of the probed packages."""
        suite, given = self._suite, self._suite.probes
        subjects = cell.packages.keys() & (suite.tested | suite.required)

        def applies(specs: Iterable[str]) -> bool:
            providers = self._providers_in(cell, specs)
            subjects.update(providers)
            return bool(providers)

        imports = []
        for entry, group in zip(given.imports, given.import_groups, strict=True):
            if applies(group):
                imports.append(entry)
        checks = {}
        for name, code in given.checks.items():
            if applies(_unconditional_imports(code)):
                checks[name] = code
        probes = replace(
            given,
            imports=tuple(imports),
            checks=checks,
            import_orders=tuple(filter(applies, given.import_orders)),
            submodules=tuple(probe for probe in given.submodules if applies([probe.package])),
        )
        if (probes.files or probes.commands) and not applies([]):
            probes = replace(probes, files=(), commands={})
        if probes.commands:  # a command may use any package of the cell
            subjects.update(cell.packages)
        return CellProbes(probes, frozenset(subjects)) if probes else None

    def _providers_in(self, cell: LockedCell, specs: Iterable[str]) -> set[str]:
        """The cell's packages that provide ``specs``; none unless it has all of them."""
        found: set[str] = set()
        for spec in specs:
            module = spec.partition(":")[0]
            if module.partition(".")[0] in sys.stdlib_module_names:
                continue
            providers = self._providers.find(module, self._entries) & cell.packages.keys()
            if not providers:
                return set()
            found |= providers
        if found:
            return found
        # Only the matrix says what this probe is about.
        return cell.packages.keys() & (self._suite.tested or cell.packages)


def _unconditional_imports(code: str) -> list[str]:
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
