"""What a cell's probes show of each GPU target."""

from msgspec.structs import replace

from smokegrid.model.case import Level
from smokegrid.model.results import CellResult, Host, ProbeResult, Results


def with_run_targets(results: Results) -> Results:
    """Give a run probe from before there were targets its host's GPU, if it had only one kind."""
    cells = []
    for cell in results.cells:
        probes = [_with_run_target(probe, cell, results) for probe in cell.probes]
        cells.append(cell if probes == cell.probes else replace(cell, probes=probes))
    return replace(results, cells=cells)


def _with_run_target(probe: ProbeResult, cell: CellResult, results: Results) -> ProbeResult:
    if probe.level != "run" or probe.target or probe.method or probe.outcome == "skipped":
        return probe
    if cell.runs and not probe.host:
        return probe
    host = results.hosts.get(probe.host or cell.host, Host())
    kinds = {gpu.target for gpu in host.gpus}
    return replace(probe, target=kinds.pop()) if len(kinds) == 1 else probe


def gpu_targets(results: Results) -> list[str]:
    """Every target that a probe names or the matrix requires, oldest first."""
    names = {text.partition(":")[0] for text in results.matrix.require_targets}
    for cell in results.cells:
        names.update(probe.target for probe in cell.probes)
    return sorted(names - {""}, key=lambda name: (len(name), name))


def probes_for(cell: CellResult, target: str) -> list[ProbeResult]:
    return [probe for probe in cell.probes if probe.target == target]


def target_level(cell: CellResult, target: str) -> Level | None:
    """The highest level at which a passing cell has a pass for ``target``.

    At each level the deciding probes count or, if none ran, the advisory ones. Reading is no pass.
    """
    levels: tuple[Level, ...] = ("run", "compile")
    for level in levels:
        ran = []
        for probe in probes_for(cell, target):
            if probe.level == level and probe.outcome != "skipped" and not probe.method:
                ran.append(probe)
        counted = list(filter(cell.decided_by, ran)) or ran
        if counted and not any(probe.failed for probe in counted):
            return level
    return None
