"""What a lock shows without being installed: split versions, partial pins and missing wheels."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from packaging.version import Version

from smokegrid.model.case import Target
from smokegrid.model.results import Finding
from smokegrid.model.text import join_words
from smokegrid.packages.locks.model import LockedCell, LockEntry, RequirementLine
from smokegrid.packages.locks.targets import best_wheel, glibc_minor

PLATFORMS_MARK = "{platforms}"
_FUTURE_GLIBC = 99  # the minor version of a glibc that is new enough for any wheel


@dataclass(frozen=True)
class Occurrence:
    """A fault in one cell. Equal ones in several cells become one Finding."""

    kind: str
    package: str
    message: str  # PLATFORMS_MARK stands for the platforms of all those cells
    cell: LockedCell


def merge_occurrences(
    occurrences: Iterable[Occurrence], cells: Sequence[LockedCell]
) -> list[Finding]:
    """One finding for each fault and extra. What extras inherit is said once, of the base."""
    faults: dict[tuple[str, str, str], dict[str | None, list[LockedCell]]] = {}
    for found in occurrences:
        by_extra = faults.setdefault((found.kind, found.package, found.message), defaultdict(list))
        by_extra[found.cell.extra].append(found.cell)

    all_extras = {cell.extra for cell in cells} - {None}
    findings = []
    for (kind, package, text), by_extra in faults.items():
        messages = {extra: _place(text, some, cells) for extra, some in by_extra.items()}
        base = messages.pop(None, None)
        inheriting = []
        for extra, message in messages.items():
            if message == base:
                inheriting.append(extra)
            else:
                findings.append(Finding(kind, extra, package, message))
        if base is None:
            continue
        if inheriting and set(inheriting) == all_extras:
            base += " (also with every extra)"
        elif inheriting:
            base += f" (also with {join_words(inheriting)})"
        findings.append(Finding(kind, None, package, base))
    return findings


def find_missing_wheels(cells: Sequence[LockedCell]) -> Iterator[Occurrence]:
    """Packages that have wheels, but none for a cell's target."""
    for cell in cells:
        for entry in cell.packages.values():
            if message := missing_wheel(entry.as_named, cell.target, PLATFORMS_MARK):
                yield Occurrence("no-wheel", entry.name, message, cell)


def unchecked_wheels(cell: LockedCell) -> list[str]:
    """The packages of which the lock names no file, so that it cannot show a missing wheel."""
    names = []
    for name, entry in sorted(cell.packages.items()):
        if entry.source == "index" and not (entry.as_named.wheels or entry.as_named.sdist):
            names.append(name)
    return names


def missing_wheel(entry: LockEntry, target: Target, place: str | None = None) -> str | None:
    """Say that ``entry`` lacks a wheel for ``target``, if it does.

    A package with no wheel at all is built everywhere, which is no fault of one target.
    """
    if not entry.wheels or best_wheel(entry.wheels, target):
        return None
    message = f"{entry} has no wheel for {place or target.platform}"

    def installs_with(minor: int) -> bool:
        return bool(best_wheel(entry.wheels, replace(target, glibc=f"2.{minor}")))

    if installs_with(_FUTURE_GLIBC):
        needed = next(filter(installs_with, range(glibc_minor(target), _FUTURE_GLIBC + 1)))
        message += f" with glibc 2.{glibc_minor(target)} (it needs 2.{needed})"
    if entry.sdist:
        return f"{message}, so it would be built from source"
    return f"{message}, so it cannot be installed"


def find_splits(cells: Sequence[LockedCell]) -> Iterator[Occurrence]:
    """Platforms that get different versions of a package, or may at the lock's next update."""
    rows = defaultdict(list)  # the cells that differ only in their platform
    for cell in cells:
        rows[cell.selection, cell.target.python].append(cell)
    for row in rows.values():
        names: set[str] = set()
        unevenly_required = set()
        for cell in row:
            names.update(cell.packages)
            for line in set(cell.lines).symmetric_difference(row[0].lines):
                unevenly_required.add(line.name)
        for name in sorted(names):
            having = _cells_with(name, row)
            if len(_by_version(name, having)) > 1:
                yield Occurrence("version-skew", name, _describe_skew(name, row), having[0])
            elif name in unevenly_required and (message := _partial_pin(name, having)):
                yield Occurrence("partial-pin", name, message, having[0])


def uneven_lines(name: str, cells: Sequence[LockedCell]) -> list[RequirementLine]:
    """The requirements on a package's version that hold in some of the cells, and not in all."""
    uneven = []
    for line in _lines_for(name, cells):
        if (line.specifier or line.direct) and not all(line in cell.lines for cell in cells):
            uneven.append(line)
    return uneven


def _place(message: str, some: Sequence[LockedCell], cells: Sequence[LockedCell]) -> str:
    """Put the platforms of ``some`` into a message, and their Pythons unless those are all."""
    message = message.replace(PLATFORMS_MARK, _platforms(some), 1)
    pythons = dict.fromkeys(cell.target.python for cell in some)
    if len(pythons) < len({cell.target.python for cell in cells}):
        message += f" (Python {join_words(pythons)})"
    return message


def _platforms(cells: Iterable[LockedCell]) -> str:
    return join_words(cell.target.platform for cell in cells)


def _cells_with(name: str, cells: Sequence[LockedCell]) -> list[LockedCell]:
    return [cell for cell in cells if name in cell.packages]


def _lines_for(name: str, cells: Sequence[LockedCell]) -> list[RequirementLine]:
    lines = []
    for cell in cells:
        lines += cell.lines_for(name)
    return list(dict.fromkeys(lines))


def _by_version(name: str, cells: Sequence[LockedCell]) -> dict[Version, list[LockedCell]]:
    found = defaultdict(list)
    for cell in cells:
        if version := cell.packages[name].public_version:
            found[version].append(cell)
    return found


def _describe_skew(name: str, row: Sequence[LockedCell]) -> str:
    versions = []
    for version, cells in _by_version(name, _cells_with(name, row)).items():
        versions.append(f"{version} on {_platforms(cells)}")
    return f"{name} is {' but '.join(versions)}: {_cause_of_skew(name, row)}"


def _cause_of_skew(name: str, row: Sequence[LockedCell]) -> str:
    """The project's own lines for the package, or for the nearest packages that need it."""
    having = _cells_with(name, row)
    if lines := uneven_lines(name, having):
        return _describe_reach(lines, row)
    parents = _dependents({name}, having) - {name}
    level, seen = parents, {name, *parents}
    while level:
        for other in sorted(level):
            lines += _splitting_lines(other, row)
        if lines:
            followed = join_words(line.name for line in lines)
            return f"it follows {followed}, and {_describe_reach(lines, row)}"
        level = _dependents(level, having) - seen
        seen |= level
    message = "no line of the project makes the split"
    if parents:
        message += f"; look at the requirements of {join_words(sorted(parents))}"
    return message


def _dependents(names: set[str], cells: Sequence[LockedCell]) -> set[str]:
    found = set()
    for cell in cells:
        for parent, needed in (cell.graph or {}).items():
            if needed & names:
                found.add(parent)
    return found


def _splitting_lines(name: str, row: Sequence[LockedCell]) -> list[RequirementLine]:
    """The lines by which a package differs between platforms, and so may split what it needs."""
    having = _cells_with(name, row)
    if len(_by_version(name, having)) > 1:
        return uneven_lines(name, having)
    if len(having) < len(row):
        return _lines_for(name, having)
    return []


def _describe_reach(lines: Sequence[RequirementLine], cells: Sequence[LockedCell]) -> str:
    clauses = []
    for line in lines:
        holding = [cell for cell in cells if line in cell.lines]
        clauses.append(f"{line} holds only on {_platforms(holding)}")
    return join_words(clauses)


def _partial_pin(name: str, having: Sequence[LockedCell]) -> str | None:
    pins = [line for line in uneven_lines(name, having) if line.direct or line.limits]
    free = [cell for cell in having if not _is_held(cell.lines_for(name), pins)]
    if not pins or not free:
        return None
    return (
        f"{_describe_reach(pins, having)}, but {free[0].packages[name]} is also "
        f"locked for {_platforms(free)}, where the next update can move it"
    )


def _is_held(own: Sequence[RequirementLine], pins: Sequence[RequirementLine]) -> bool:
    """Whether a platform's own lines hold a package back as far as ``pins`` hold it elsewhere."""
    if any(line.is_exact for line in own):
        return True
    if any(pin.is_exact for pin in pins):  # a mere bound lets it move away from an exact pin
        return False
    if any(line in pins for line in own):
        return True
    own_limits: set[str] = set()
    for line in own:
        own_limits |= line.limits
    return all(pin.limits <= own_limits for pin in pins)
