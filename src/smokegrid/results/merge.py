"""Joining shards, and runs from different hosts. Order and repetition change nothing."""

import re
from collections import defaultdict
from collections.abc import Hashable, Mapping
from itertools import chain
from typing import NamedTuple

from msgspec import UNSET, UnsetType, json
from msgspec.structs import replace
from packaging.utils import canonicalize_name

from smokegrid.model.case import Pins
from smokegrid.model.errors import BadInputError
from smokegrid.model.results import (
    DECLARED_PROBES,
    FORMAT,
    CellKey,
    CellResult,
    Finding,
    Host,
    MatrixInfo,
    Results,
    Shards,
)
from smokegrid.model.selectors import source_label, version_order
from smokegrid.model.text import listed
from smokegrid.results.compare import changed_probes, finding_key
from smokegrid.results.coverage import combinations, covered, has_every_cell
from smokegrid.results.join import join_cells

_NO_MATRIX = MatrixInfo()  # as in a file that another tool wrote


class _ShardedRun(NamedTuple):
    """What the shards of one run have in common."""

    total: int
    only: tuple[str, ...]

    def __str__(self) -> str:
        return " --only ".join([f"N={self.total}", *self.only])


class _BuildKey(NamedTuple):
    """One thing about a package's code in which runs are compared."""

    package: str
    release: str  # its version, or its path or address on an axis
    scope: Hashable


def merge_results(named: Mapping[str, Results]) -> Results:
    """Join several runs' results. ``named`` gives each a name for error messages."""
    parts = list(named.values())
    matrix = _common_matrix(named)
    _check_same_builds(named)
    by_key: dict[CellKey, list[CellResult]] = defaultdict(list)
    for part in parts:
        for cell in part.cells:
            by_key[cell.key].append(cell)
    merged = Results(
        format=FORMAT,
        kind=min(part.kind for part in parts),
        created=max(part.created for part in parts),
        smokegrid=max((part.smokegrid for part in parts), key=version_order),
        matrix=matrix,
        hosts=_join_hosts(parts),
        findings=_join_findings(parts),
        cells=_in_order(list(map(join_cells, by_key.values())), matrix),
    )
    _check_one_lock(merged)
    return _with_coverage(merged, parts)


def _common_matrix(named: Mapping[str, Results]) -> MatrixInfo:
    """The matrix as it is on a host that installs everything itself."""

    def fullest_first(name: str) -> tuple[object, ...]:
        info = named[name].matrix
        borrows = _borrows(named[name])
        return (info == _NO_MATRIX, borrows, -info.size, not info.probes, json.encode(info))

    first = min(named, key=fullest_first)
    for name, part in named.items():
        if changed := _changed_probe_files(named[first], part):
            raise BadInputError(
                f"{first} and {name} tested different code: their probes differ in "
                f"{listed(changed)}. Nothing was merged; run both with the same probe files"
            )
        if difference := _matrix_difference(named[first], part):
            raise BadInputError(
                f"{first} and {name} come from different matrices: {difference}. "
                "Nothing was merged; run one matrix file on every host"
            )

    matrix = named[first].matrix
    own: set[object] = set()
    of_variants: set[object] = set()
    left_out: dict[bytes, Pins] = {}
    for part in named.values():
        if part.matrix.digest == matrix.digest:
            own |= combinations(part.cells)
            for row in part.matrix.left_out:
                left_out[json.encode(row)] = row
        else:
            of_variants |= combinations(part.cells)
    matrix = replace(matrix, left_out=[left_out[key] for key in sorted(left_out)])
    if not matrix.size:
        return matrix
    # Cells that only a variant of the matrix has must not stand in for cells that are missing.
    return replace(matrix, size=matrix.size + len(of_variants - own))


def _borrows(results: Results) -> bool:
    installed = [cell for cell in results.cells if cell.installed]
    return bool(installed) and all(cell.borrowed for cell in installed)


def _may_be_a_variant(first: Results, other: Results) -> bool:
    """Whether ``other`` may come from a cut-down matrix, as that of a host that borrows may."""
    return _borrows(other) and not _borrows(first)


def _changed_probe_files(first: Results, other: Results) -> list[str]:
    mine, theirs = first.matrix, other.matrix
    if not (mine.probes and theirs.probes) or mine.name != theirs.name:
        return []
    changed = []
    for name in changed_probes(mine, theirs):
        # A bundle or a cut-down matrix may lack a file. Only a conftest.py acts by being there.
        is_in_both = name in mine.probes and name in theirs.probes
        if name != DECLARED_PROBES and (is_in_both or name.endswith("conftest.py")):
            changed.append(name)
    return changed


def _matrix_difference(first: Results, other: Results) -> str | None:
    """Why two results cannot be of one matrix, if they cannot."""
    mine, theirs = first.matrix, other.matrix
    if theirs == _NO_MATRIX:  # the cells are all there is to compare
        my_axes, their_axes = _pinned_names(first), _pinned_names(other)
        return "their axes differ" if my_axes and their_axes and my_axes != their_axes else None
    if first.kind != other.kind:
        return "one is an audit"
    if mine.name != theirs.name:
        return f"one is {mine.name!r}, the other {theirs.name!r}"
    if first.kind == "audit":  # each host audits its own platforms; the pins are compared later
        return None
    if _may_be_a_variant(first, other):
        return None if _axis_names(theirs) <= _axis_names(mine) else "their axes differ"
    if mine.digest != theirs.digest:
        return "their cells, probes or settings differ"
    if _settings(mine) != _settings(theirs):
        return "what they support, expect or require differs"
    return None


def _settings(matrix: MatrixInfo) -> MatrixInfo:
    return replace(matrix, size=0, description="", probes={}, left_out=[])


def _axis_names(matrix: MatrixInfo) -> set[str]:
    return set(chain(*matrix.axes))


def _pinned_names(results: Results) -> set[str]:
    names: set[str] = set()
    for cell in results.cells:
        if cell.extra is UNSET:
            names.update(cell.pins)
    return names


def _check_same_builds(named: Mapping[str, Results]) -> None:
    """Refuse runs in which a local project, a wheel or a git checkout held different code."""
    seen: dict[_BuildKey, tuple[str, set[str]]] = {}
    for name in sorted(named):
        for key, contents in _builds(named[name]).items():
            first, first_contents = seen.setdefault(key, (name, contents))
            if contents.isdisjoint(first_contents):
                raise BadInputError(
                    f"{first} and {name} tested different code: they have different builds of "
                    f"{key.package}. Nothing was merged; run the older one again, or build one "
                    "wheel and give it to every host"
                )


def _builds(results: Results) -> dict[_BuildKey, set[str]]:
    """What must be the same in every run, for each package that came from no remote index."""
    local = set()
    for line in results.matrix.requires:
        if "@" in line.partition(";")[0]:
            local.add(canonicalize_name(re.split(r"[\[\s@]", line)[0]))
    builds: dict[_BuildKey, set[str]] = defaultdict(set)
    for cell in results.cells:
        for name, content in cell.builds.items():
            version, pin = cell.installed.get(name, ""), cell.pins.get(name) or ""
            if name not in local and not source_label(pin):
                builds[_BuildKey(name, version, (cell.python, cell.platform))].add(content)
                continue
            # It comes from one place, so another version is other code too. Its wheel may differ
            # by Python, but shards that have none in common have nothing to show that they agree.
            builds[_BuildKey(name, pin, (cell.python, cell.platform))].add(content)
            builds[_BuildKey(name, pin, "version")].add(version)
            if results.shards:
                builds[_BuildKey(name, pin, "shards")].add(content)
    return builds


def _check_one_lock(merged: Results) -> None:
    """Refuse audits that have different pins for one extra, Python and platform."""
    places = set()
    for cell in merged.cells:
        if cell.extra is UNSET:
            continue
        if cell.key[1:] in places:
            raise BadInputError(
                f"the audits come from different locks: extra {cell.extra or 'none'} has "
                f"different pins on {cell.platform}. Nothing was merged; audit one lock everywhere"
            )
        places.add(cell.key[1:])


def _with_coverage(merged: Results, parts: list[Results]) -> Results:
    """Record which shards are here and, if cells are missing, which are known not to be."""
    present: dict[_ShardedRun, set[int]] = defaultdict(set)
    for part in parts:
        if part.shards:
            run = _ShardedRun(part.shards.total, tuple(sorted(part.only)))
            present[run].update(part.shards.present)
    finished, unfinished = [], []
    for run in sorted(present):
        if len(present[run]) >= run.total:
            finished.append(run)
        else:
            unfinished.append(run)
    if len(unfinished) > 1:
        raise BadInputError(
            f"these are shards of different runs: {', and '.join(map(str, unfinished))}. "
            "Nothing was merged; merge each run's shards by themselves"
        )
    if present:
        run = (unfinished or finished)[0]
        shards = Shards(run.total, sorted(present[run]))
        merged = replace(merged, only=list(run.only), shards=shards)
    # With no size to count against, only a complete part shows that no cell is missing.
    candidates = [merged] if merged.matrix.size else parts
    if any(map(has_every_cell, candidates)):
        return merged

    joined_runs = []
    for run in finished:
        joined_runs.append(replace(merged, only=list(run.only), shards=None))
    regions = set()
    for part in (*parts, *joined_runs):
        for region in covered(part):
            regions.add(tuple(region.texts))
    return replace(merged, covers=list(map(list, sorted(regions))))


def _join_hosts(parts: list[Results]) -> dict[str, Host]:
    entries: list[tuple[str, Host]] = []
    for part in parts:
        entries += part.hosts.items()
    return dict(sorted(entries, key=json.encode))


def _join_findings(parts: list[Results]) -> list[Finding] | UnsetType:
    """Each finding once. One that any host has not accepted stays unaccepted."""
    if all(part.findings is UNSET for part in parts):
        return UNSET
    every: list[Finding] = []
    for part in parts:
        every += part.findings or []
    findings: dict[tuple[str, ...], Finding] = {}
    for finding in sorted(every, key=lambda finding: finding.accepted or ""):
        findings.setdefault(finding_key(finding), finding)
    return [findings[key] for key in sorted(findings)]


def _in_order(cells: list[CellResult], matrix: MatrixInfo) -> list[CellResult]:
    """The cells by place and Python, and then by version along each axis."""
    axes = list(chain(*matrix.axes))

    def place(cell: CellResult) -> tuple[object, ...]:
        versions = []
        for name in (*axes, *sorted(cell.pins)):
            versions.append(version_order(cell.pins.get(name)))
        return (cell.key[2:], version_order(cell.python), versions, cell.key)

    return sorted(cells, key=place)
