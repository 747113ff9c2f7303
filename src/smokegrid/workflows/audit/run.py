"""``audit``: from a lock to its findings and, with probes, a verdict for each cell."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import structs

from smokegrid.model.cause import Cause
from smokegrid.model.errors import Status, exit_status
from smokegrid.model.results import (
    FORMAT,
    CellResult,
    Finding,
    MatrixInfo,
    Note,
    Results,
    timestamp,
)
from smokegrid.model.text import count, join_words, listed
from smokegrid.model.version import __version__
from smokegrid.packages.locks.model import Lock, LockedCell
from smokegrid.results.gate import Gate, stored_policy
from smokegrid.results.store import load_results
from smokegrid.workflows.audit.cells import locked_cells, unprobed_result
from smokegrid.workflows.audit.config import KINDS, AuditConfig
from smokegrid.workflows.audit.findings import (
    find_missing_wheels,
    find_splits,
    merge_occurrences,
    unchecked_wheels,
)
from smokegrid.workflows.audit.known import KnownResults

if TYPE_CHECKING:  # the pre-commit hook only reads the lock, and starts faster without the engine
    from smokegrid.engine.engine import Engine
    from smokegrid.workflows.audit.probes import ProbeSuite

_NOT_PROBED = Cause("no-probe", "the lock was only read")


@dataclass
class Audit:
    """What an audit found."""

    results: Results
    status: Status
    remarks: list[str]  # on what was left out
    unchecked_wheels: str  # says for which packages and platforms, if there are any


class LockReading:
    """A lock's cells, and all that is known of them before anything is installed."""

    def __init__(self, lock: Lock, config: AuditConfig) -> None:
        self.lock = lock
        self.config = config
        self.cells = locked_cells(lock, config)
        self.remarks: list[str] = []
        self._notes: dict[LockedCell, list[Note]] = {cell: [] for cell in self.cells}
        self.findings = self._find()

    def without_probes(self) -> Audit:
        """The audit of the lock alone. Only a finding that is not accepted makes it fail."""
        verdicts = {cell: unprobed_result(cell, "untested", _NOT_PROBED) for cell in self.cells}
        refused = any(finding.accepted is None for finding in self.findings)
        status = exit_status(refused=refused)
        return Audit(self._results(verdicts), status, self.remarks, self._unchecked(verdicts))

    def with_probes(self, engine: "Engine", suite: "ProbeSuite") -> Audit:
        """The audit with a verdict for each cell. Its status is the gate's on the same results."""
        from smokegrid.workflows.audit.probing import LockProber

        config = structs.replace(self.config, build=[*self.config.build, *suite.build])
        prober = LockProber(engine, self.lock, config, suite, self.findings)
        verdicts = prober.probe(self.cells)
        results = self._results(verdicts)
        results.hosts = engine.hosts_of(results.cells)
        # A matrix's supported set and expected failures do not carry over: the lock is what ships.
        results.matrix = structs.replace(
            results.matrix,
            description=". ".join(filter(None, (results.matrix.description, *prober.remarks))),
            build=config.build,
            require_probes=list(suite.policy.require_probes),
            require_level=suite.policy.level,
            require_targets=list(suite.policy.require_targets),
        )
        status = Gate(stored_policy(results.matrix)).decide(results).status
        return Audit(results, status, self.remarks + prober.remarks, self._unchecked(verdicts))

    def _unchecked(self, verdicts: Mapping[LockedCell, CellResult]) -> str:
        """Say which packages may lack a wheel: the lock names none, and no probe installed one."""
        names: dict[str, None] = {}
        platforms = []
        for cell, result in verdicts.items():
            for name in unchecked_wheels(cell):
                if name not in result.installed:
                    names[name] = None
                    platforms.append(result.platform)
        if not names:
            return ""
        return (
            f"Wheels were not checked for {count(len(names), 'package')} ({listed(list(names))}) "
            f"on {join_words(platforms)}: {self.lock.path.name} does not name their files"
        )

    def _find(self) -> list[Finding]:
        occurrences = [*find_splits(self.cells), *find_missing_wheels(self.cells)]
        for path in dict.fromkeys(self.config.known):
            known = KnownResults(load_results(Path(path)))
            if not any(cell.packages.keys() & known.packages for cell in self.cells):
                about = join_words(list(known.packages)[:6]) or "no package"
                self.remarks.append(
                    f"the {known.name} results do not apply: they are about {about}, "
                    "and no audited cell locks any"
                )
            for cell in self.cells:
                failures, note = known.look_up(cell)
                occurrences += failures
                if note:
                    self._notes[cell].append(note)

        findings = [*self.lock.staleness(), *merge_occurrences(occurrences, self.cells)]
        for finding in findings:
            for acceptance in self.config.accept:
                if finding.accepted is None and acceptance.covers(finding):
                    finding.accepted = acceptance.reason
        findings.sort(key=lambda found: (KINDS.index(found.kind), found.extra or "", found.package))
        return findings

    def _results(self, verdicts: Mapping[LockedCell, CellResult]) -> Results:
        cells = []
        for cell, result in verdicts.items():
            cells.append(structs.replace(result, notes=[*result.notes, *self._notes[cell]]))
        groups = ""
        if self.config.groups:
            groups = f"With the groups {', '.join(self.config.groups)}"
        description = ". ".join(filter(None, (groups, self._unchecked(verdicts))))
        return Results(
            format=FORMAT,
            kind="audit",
            created=timestamp(),
            smokegrid=__version__,
            matrix=MatrixInfo(name=self.lock.scope.name, description=description, size=len(cells)),
            findings=self.findings,
            cells=cells,
        )
