"""The table of what recommended pins were seen to do, on each platform and for each GPU target."""

from collections.abc import Sequence

from smokegrid.model.results import CellResult, Results
from smokegrid.reports.document import Table
from smokegrid.results.recommend import Recommendation
from smokegrid.results.targets import gpu_targets, probes_for, target_level, with_run_targets

NOT_TESTED = "not tested"


def evidence_table(results: Results, recommended: Sequence[Recommendation]) -> Table | None:
    """A row for each recommended cell and platform. None if it would only say that they ran."""
    results = with_run_targets(results)
    targets = gpu_targets(results)
    platforms = _platforms(results)
    if not recommended or (not targets and len(platforms) < 2):
        return None
    cells = {cell.key: cell for cell in results.cells}
    rows = []
    for item in recommended:
        line = item.line.name if len(recommended) > 1 else ""
        for chosen in item.cells:
            python = chosen.python if len(item.cells) > 1 else ""
            for platform in platforms:
                cell = cells.get((*chosen.key[:3], platform))
                rows.append([line, python, platform, *_evidence(cell, targets)])
    return Table(
        ["Pins for", "Python", "Platform", "Import", *targets], rows
    ).without_empty_columns()


def _platforms(results: Results) -> list[str]:
    """Those that something ran on natively come first."""
    native, every = set(), set()
    for cell in results.cells:
        every.add(cell.platform or "")
        if cell.evidence == "ran":
            native.add(cell.platform or "")
    return sorted(every, key=lambda platform: (platform not in native, platform))


def _evidence(cell: CellResult | None, targets: list[str]) -> list[str]:
    if cell is None:
        return [NOT_TESTED] * (len(targets) + 1)
    words: list[str] = [cell.evidence]
    for target in targets:
        word = _for_target(cell, target)
        if word != NOT_TESTED and cell.evidence in ("emulated", "replayed"):
            word += f" ({cell.evidence})"
        words.append(word)
    return words


def _for_target(cell: CellResult, target: str) -> str:
    """``ran``, ``compiled``, ``read`` or ``not tested``, and whether a probe for it failed."""
    probes = [probe for probe in probes_for(cell, target) if probe.outcome != "skipped"]
    failed = [probe for probe in probes if probe.failed and not probe.fact]
    if level := target_level(cell, target):
        word = "ran" if level == "run" else "compiled"
        return f"{word}, with a caveat" if failed else word
    if failed:
        return "fails (read)" if all(probe.method for probe in failed) else "fails"
    if any(probe.method and not probe.failed for probe in probes):
        return "read"
    return NOT_TESTED
