"""An audit from start to end: cells, findings and, if there are probes, verdicts."""

from collections.abc import Callable, Sequence

from smokegrid.matrix.model import Policy
from smokegrid.model.errors import Status
from smokegrid.model.results import (
    BROKEN,
    FORMAT,
    UNINSTALLABLE,
    CellResult,
    Finding,
    MatrixInfo,
    Results,
    timestamp,
)
from smokegrid.model.version import __version__
from smokegrid.packages.locks.model import Lock, LockedCell
from smokegrid.system.host import inspect_machine
from smokegrid.workflows.audit.cells import list_cells
from smokegrid.workflows.audit.config import Config
from smokegrid.workflows.audit.findings.collect import collect_findings

Probe = Callable[[Sequence[LockedCell], Sequence[Finding]], list[CellResult]]


def run_audit(
    lock: Lock, config: Config, probe: Probe | None = None, policy: Policy | None = None
) -> Results:
    cells = list_cells(lock, config)
    findings = collect_findings(lock, cells, config)
    verdicts = (
        probe(cells, findings) if probe else [x.result("untested", "not probed") for x in cells]
    )
    return Results(
        format=FORMAT,
        kind="audit",
        created=timestamp(),
        smokegrid=__version__,
        matrix=_info(lock, config, policy or Policy(), len(verdicts)),
        hosts={host.key: host for host in [inspect_machine().host]}
        if any(x.host for x in verdicts)
        else {},
        findings=findings,
        cells=verdicts,
    )


def _info(lock: Lock, config: Config, policy: Policy, size: int) -> MatrixInfo:
    """A matrix's supported set and expected failures do not carry over: the lock is what ships."""
    return MatrixInfo(
        name=lock.declares.name,
        description=f"With the groups {', '.join(config.groups)}" if config.groups else "",
        size=size,
        build=config.build,
        require_probes=list(policy.require_probes),
        require_level=policy.level,
    )


def status_of(results: Results, probed: bool) -> Status:
    """Probing in which no cell passed has shown nothing, even if none failed."""
    verdicts = {cell.verdict for cell in results.cells}
    unaccepted = any(finding.accepted is None for finding in results.findings or [])
    if unaccepted or verdicts & {*BROKEN, *UNINSTALLABLE}:
        return Status.REFUSED
    unknown = "undecided" in verdicts or (probed and "pass" not in verdicts)
    return Status.UNDECIDED if unknown else Status.DONE
