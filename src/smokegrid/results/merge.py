"""Joining shards, and runs from different hosts. Order and repetition change nothing."""

from collections import defaultdict
from collections.abc import Mapping

from msgspec import UNSET, UnsetType, json
from msgspec.structs import replace

from smokegrid.model.errors import BadInputError
from smokegrid.model.results import FORMAT, CellResult, Finding, MatrixInfo, Results, Shards
from smokegrid.model.selectors import version_order
from smokegrid.results.coverage import combinations, covered, is_whole
from smokegrid.results.join import join_cells


def merge_results(named: Mapping[str, Results]) -> Results:
    """``named`` maps a name for error messages to each run's results."""
    parts = list(named.values())
    matrix = _common_matrix(named)
    by_key = defaultdict(list)
    for cell in (cell for part in parts for cell in part.cells):
        by_key[cell.key].append(cell)
    merged = Results(
        format=FORMAT,
        kind=min(part.kind for part in parts),
        created=max(part.created for part in parts),
        smokegrid=max((part.smokegrid for part in parts), key=version_order),
        matrix=matrix,
        hosts=dict(sorted((x for part in parts for x in part.hosts.items()), key=json.encode)),
        findings=_join_findings(parts),
        cells=_in_order([join_cells(cells) for cells in by_key.values()], matrix),
    )
    _check_one_lock(merged)
    return _with_coverage(merged, named)


def _common_matrix(named: Mapping[str, Results]) -> MatrixInfo:
    """The matrix as it is on a host that installs everything itself."""

    def standing(name: str) -> tuple[object, ...]:
        info = named[name].matrix
        return (info == MatrixInfo(), _borrows(named[name]), -info.size, json.encode(info))

    first = min(named, key=standing)
    for name, part in named.items():
        if difference := _difference(named[first], part):
            raise BadInputError(
                f"{first} and {name} come from different matrices: {difference}. "
                "Nothing was merged; run one matrix file on every host"
            )
    matrix = named[first].matrix
    cells = [(part.matrix.digest, cell) for part in named.values() for cell in part.cells]
    own = combinations(cell for digest, cell in cells if digest == matrix.digest)
    # Cells that only a variant of the matrix has must not stand in for cells that are missing.
    added = len(combinations(cell for _, cell in cells) - own)
    return replace(matrix, size=matrix.size + added) if matrix.size else matrix


def _borrows(results: Results) -> bool:
    installed = [cell for cell in results.cells if cell.installed]
    return bool(installed) and all(cell.borrowed for cell in installed)


def _difference(first: Results, other: Results) -> str | None:
    mine, theirs = first.matrix, other.matrix
    if theirs == MatrixInfo():  # written by another tool: the cells are all there is to compare
        pinned = [_axes_of(first), _axes_of(other)]
        return "their axes differ" if all(pinned) and pinned[0] != pinned[1] else None
    if first.kind != other.kind:
        return "one is an audit"
    if mine.name != theirs.name:
        return f"one is {mine.name!r}, the other {theirs.name!r}"
    if first.kind == "audit":  # each host audits its own platforms; the pins are compared later
        return None
    if _borrows(other) and not _borrows(first):  # borrowing may change the digest
        names = [{name for axis in info.axes for name in axis} for info in (mine, theirs)]
        return None if names[1] <= names[0] else "their axes differ"
    if mine.digest != theirs.digest:
        return "their cells, probes or settings differ"
    if replace(mine, size=0, description="") != replace(theirs, size=0, description=""):
        return "what they support, expect or require differs"
    return None


def _axes_of(results: Results) -> set[str]:
    return {name for cell in results.cells if cell.extra is UNSET for name in cell.pins}


def _check_one_lock(merged: Results) -> None:
    seen = set()
    for cell in (cell for cell in merged.cells if cell.extra is not UNSET):
        if cell.key[1:] in seen:
            raise BadInputError(
                f"the audits come from different locks: extra {cell.extra or 'none'} has "
                f"different pins on {cell.platform}. Nothing was merged"
            )
        seen.add(cell.key[1:])


def _with_coverage(merged: Results, named: Mapping[str, Results]) -> Results:
    """Record which shards are here and, if cells are missing, which are known not to be."""
    splits: dict[tuple[int, tuple[str, ...]], set[int]] = defaultdict(set)
    for part in named.values():
        if part.shards:
            splits[part.shards.total, tuple(sorted(part.only))] |= set(part.shards.present)
    unfinished = sorted(split for split, present in splits.items() if len(present) < split[0])
    if len(unfinished) > 1:
        shown = (f"N={total}" + "".join(f" --only {x}" for x in only) for total, only in unfinished)
        raise BadInputError(f"these are shards of different runs: {', and '.join(shown)}")
    if splits:
        total, only = split = unfinished[0] if unfinished else min(splits)
        merged = replace(merged, only=list(only), shards=Shards(total, sorted(splits[split])))
    if is_whole(merged) if merged.matrix.size else any(map(is_whole, named.values())):
        return merged
    finished = [
        replace(merged, only=list(s[1]), shards=None) for s in splits if s not in unfinished
    ]
    regions = {
        tuple(region.texts) for part in (*named.values(), *finished) for region in covered(part)
    }
    return replace(merged, covers=[list(region) for region in sorted(regions)])


def _join_findings(parts: list[Results]) -> list[Finding] | UnsetType:
    """A finding that any host has not accepted stays unaccepted."""
    if all(part.findings is UNSET for part in parts):
        return UNSET
    findings: dict[tuple[str, ...], Finding] = {}
    for f in sorted((f for p in parts for f in p.findings or []), key=lambda f: f.accepted or ""):
        findings.setdefault((f.kind, f.extra or "", f.package, f.message), f)
    return [findings[key] for key in sorted(findings)]


def _in_order(cells: list[CellResult], matrix: MatrixInfo) -> list[CellResult]:
    axes = [name for axis in matrix.axes for name in axis]

    def place(cell: CellResult) -> tuple[object, ...]:
        versions = [version_order(cell.pins.get(name)) for name in (*axes, *sorted(cell.pins))]
        return (cell.key[2:], version_order(cell.python), versions, cell.key)

    return sorted(cells, key=place)
