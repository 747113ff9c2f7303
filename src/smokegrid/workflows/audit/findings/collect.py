"""Every finding of a lock, each with the project's reason if it accepts it."""

from collections.abc import Sequence
from pathlib import Path

from smokegrid.model.results import Finding
from smokegrid.packages.locks.model import Lock, LockedCell
from smokegrid.results.store import load_results
from smokegrid.workflows.audit.config import KINDS, Config
from smokegrid.workflows.audit.findings.known import find_known
from smokegrid.workflows.audit.findings.places import gather
from smokegrid.workflows.audit.findings.splits import find_splits
from smokegrid.workflows.audit.findings.wheels import find_missing_wheels


def collect_findings(lock: Lock, cells: Sequence[LockedCell], config: Config) -> list[Finding]:
    known = [load_results(Path(place)) for place in dict.fromkeys(config.known)]
    sightings = [*find_splits(cells), *find_missing_wheels(cells), *find_known(cells, known)]
    findings = [*lock.staleness(), *gather(sightings, cells)]
    for finding in findings:
        finding.accepted = next((x.reason for x in config.accept if x.covers(finding)), None)
    return sorted(findings, key=lambda x: (KINDS.index(x.kind), x.extra or "", x.package))
