"""Platforms that get different versions of a package, or will when the lock is next updated."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from packaging.version import Version

from smokegrid.packages.locks.model import Line, LockedCell
from smokegrid.workflows.audit.findings.places import Sighting, join, platforms


def find_splits(cells: Sequence[LockedCell]) -> Iterator[Sighting]:
    rows: dict[object, list[LockedCell]] = defaultdict(list)
    for cell in cells:
        rows[cell.selection, cell.target.python].append(cell)
    for row in rows.values():
        lines = [set(cell.lock.lines(cell.selection, cell.target)) for cell in row]
        pinned = {line.name for line in set.union(*lines) - set.intersection(*lines)}
        for name in sorted({name for cell in row for name in cell.packages}):
            having = [cell for cell in row if name in cell.packages]
            if len(_by_version(name, having)) > 1:
                yield Sighting("version-skew", name, _skew(name, having, row), having[0])
            elif name in pinned and (text := _partial_pin(name, having)):
                yield Sighting("partial-pin", name, text, having[0])


def uneven_lines(name: str, cells: Sequence[LockedCell]) -> list[Line]:
    """The requirements on a package's version that hold in some of the cells, and not in all."""
    lines = [cell.lines(name) for cell in cells]
    every = dict.fromkeys(line for some in lines for line in some)
    return [x for x in every if (x.specifier or x.direct) and not all(x in some for some in lines)]


def _by_version(name: str, cells: Sequence[LockedCell]) -> dict[Version, list[LockedCell]]:
    found = defaultdict(list)
    for cell in cells:
        if version := cell.packages[name].public_version:
            found[version].append(cell)
    return found


def _skew(name: str, having: Sequence[LockedCell], row: Sequence[LockedCell]) -> str:
    versions = [f"{v} on {platforms(cells)}" for v, cells in _by_version(name, having).items()]
    return f"{name} is {' but '.join(versions)}: {_cause(name, having, row)}"


def _cause(name: str, having: Sequence[LockedCell], row: Sequence[LockedCell]) -> str:
    """The project's own line for the package, or for the nearest package that needs it."""
    graphs = [cell.graph or {} for cell in having]
    level, seen = {name}, {name}
    parents: list[str] = []
    while level:
        if lines := [line for other in sorted(level) for line in _causes(other, name, row)]:
            start = "" if name in level else f"it follows {join(x.name for x in lines)}, and "
            return start + join(_reach(line, row) for line in lines)
        level = {parent for g in graphs for parent in g if g[parent] & level} - seen
        seen |= level
        parents = parents or sorted(level)
    needed = f"; look at the requirements of {join(parents)}" if parents else ""
    return f"no line of the project makes the split{needed}"


def _causes(other: str, name: str, row: Sequence[LockedCell]) -> list[Line]:
    having = [cell for cell in row if other in cell.packages]
    if other == name or len(_by_version(other, having)) > 1:
        return uneven_lines(other, having)
    absent = len(having) < len(row)  # a package that only some get can hold back what it needs
    return list(dict.fromkeys(x for cell in having for x in cell.lines(other))) if absent else []


def _reach(line: Line, row: Sequence[LockedCell]) -> str:
    return f"{line} holds only on {platforms(c for c in row if line in c.lines(line.name))}"


def _partial_pin(name: str, having: Sequence[LockedCell]) -> str | None:
    uneven = [line for line in uneven_lines(name, having) if line.holds_back]
    free = [cell for cell in having if not _is_held(cell, name, uneven)]
    if not uneven or not free:
        return None
    return (
        f"{join(_reach(line, having) for line in uneven)}, but {free[0].packages[name]} is also "
        f"locked for {platforms(free)}, where the next update can move it"
    )


def _is_held(cell: LockedCell, name: str, pins: Sequence[Line]) -> bool:
    """By a pin of this platform's own, an exact one, or one that says all that the others say."""
    if any(pin.is_exact for pin in pins):  # a mere bound lets it move away from an exact pin
        return any(line.is_exact for line in cell.lines(name))
    limits = {part for pin in pins for part in pin.specifier if part.operator not in (">", ">=")}
    lines = cell.lines(name)
    covered = bool(limits) and limits <= {part for line in lines for part in line.specifier}
    return covered or any(line in pins or line.is_exact for line in lines)
