"""Pins to use.

Specifiers cannot say "1.2 or 1.4", and any range admits releases that were never tried, if only
tomorrow's 1.2.post1. So advice is the exact versions of one cell that passed.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, product

from smokegrid.model.case import level_rank
from smokegrid.model.errors import BadInputError, RefusedError, UndecidedError
from smokegrid.model.results import NOT_KNOWN, CellResult, Results
from smokegrid.model.selectors import WORD_NAMES, Selector, source_label, version_order
from smokegrid.model.text import count
from smokegrid.model.values import parse_package, parse_python, parse_version, requirement_name
from smokegrid.results.caveats import (
    cell_caveats,
    is_forced,
    prerelease_count,
    severity,
    shared_caveats,
)
from smokegrid.results.compare import combination, passes
from smokegrid.results.join import indirectness
from smokegrid.results.selection import check_names, select_cells, values_seen

NO_VERSION = "<0"  # as a constraint, this keeps a package out

Flaws = Callable[[CellResult], tuple[int, ...]]  # less is better


@dataclass(frozen=True)
class Advice:
    """Constraints for pip or uv, and the cells behind them."""

    constraints: list[str]
    cells: list[CellResult]  # what they admit: one cell for each Python
    others: list[CellResult]  # other cells that passed and meet --keep
    needed: list[str]  # packages without which these versions were tried, and did not pass


def advise(results: Results, keep: Selector, everything: bool = False) -> Advice:
    """Pin the best passing cell that meets ``keep``: the fewest flaws, then the newest.

    ``everything`` pins each installed distribution, not only those that the matrix names or that
    a broken cell blames.
    """
    if results.kind == "audit" or any(cell.extra is None or cell.extra for cell in results.cells):
        raise BadInputError("these are an audit's results, and its lock already pins every package")
    check_names(results.cells, keep)
    axes = axis_names(results)
    kept = select_cells(results.cells, keep)
    safe, flaws = _best_first(_safe(results, kept, keep, axes), axes)
    if not safe:
        raise _refusal(results, kept, keep)
    pythons = sorted({cell.python for cell in results.cells}, key=version_order)
    chosen = _choose(safe, pythons, axes, flaws)
    lines, blamed = {}, _blamed_versions(results)
    for cell in chosen:
        more = cell.installed if everything else [*keep.names, *_avoided(blamed, cell)]
        names = _names(results, cell, axes, more)
        lines[cell.python] = _pins(cell, names, results.cells)
    chosen_pins = [cell.pins for cell in chosen]
    others = [cell for cell in safe if cell.pins not in chosen_pins]
    return Advice(_with_markers(lines, pythons), chosen, others, _needed(results, chosen))


def ranked_constraints(results: Results) -> list[tuple[CellResult, list[str]]]:
    """Each cell that ``advise`` would choose from, best first, with its own constraints."""
    anything, axes = Selector(()), axis_names(results)
    safe, _ = _best_first(_safe(results, results.cells, anything, axes), axes)
    local_builds = {}  # one cell for each, so that a pin is not compared with every cell
    for cell in results.cells:
        for name, version in cell.pins.items():
            if version_order(version)[1].local:
                local_builds[name, version] = cell
    ranked, blamed = [], _blamed_versions(results)
    for cell in safe:
        names = _names(results, cell, axes, _avoided(blamed, cell))
        with suppress(BadInputError):  # a pin that is not a version cannot be offered
            ranked.append((cell, _pins(cell, names, list(local_builds.values()))))
    return ranked


def axis_names(results: Results) -> list[str]:
    """The pinned packages, in the order of the matrix file."""
    names = list(chain(*results.matrix.axes))
    for cell in results.cells:
        names += cell.pins
    return list(dict.fromkeys(names))


def _needed(results: Results, chosen: list[CellResult]) -> list[str]:
    """Packages whose absence was tried and did not pass. No constraint can ask for them."""
    names = set()
    for cell, other in product(chosen, results.cells):
        if passes(other) or other.python != cell.python:
            continue
        differing = {name for name, version in cell.pins.items() if other.pins.get(name) != version}
        if not any(map(other.pins.get, differing)):
            names |= differing
    return sorted(names)


def _identity(cell: CellResult, axes: Sequence[str], python: str) -> object:
    return combination({name: cell.facts.get(name) for name in axes}, python)


def _safe(
    results: Results, kept: list[CellResult], keep: Selector, axes: list[str]
) -> list[CellResult]:
    """Cells that passed, and whose versions did not do otherwise on another platform."""
    places = Selector(tuple(test for test in keep.conditions if test.name in WORD_NAMES))
    unsafe = set()
    for cell in results.cells:
        if not passes(cell) and places.holds(cell.facts):
            unsafe.add(_identity(cell, axes, cell.python))
    safe = []
    for cell in filter(passes, kept):
        if unreleased(cell):
            continue
        if keep.holds(cell.facts) and _identity(cell, axes, cell.python) not in unsafe:
            safe.append(cell)
    return safe


def _best_first(cells: list[CellResult], axes: list[str]) -> tuple[list[CellResult], Flaws]:
    flaws = _flaws_among(cells)
    return sorted(cells, key=lambda cell: _merit(cell, axes, flaws), reverse=True), flaws


def _flaws_among(cells: list[CellResult]) -> Flaws:
    """Make a sort key for these cells' flaws.

    Among caveats of one severity, a cell is worse only if it has all of another's, and more.
    """

    caveats_of = shared_caveats(cells)

    def failed(cell: CellResult) -> frozenset[str]:
        return frozenset(caveat.probe for caveat in caveats_of(cell))

    seen = set(map(failed, cells))
    cleaner = {}
    for mine in seen:
        cleaner[mine] = sum(theirs < mine for theirs in seen)

    def flaws(cell: CellResult) -> tuple[int, ...]:
        yanked = any(note.kind == "yanked" for note in cell.notes)
        caveats = (severity(caveats_of(cell)), cleaner[failed(cell)])
        return (is_forced(cell), *caveats, yanked, prerelease_count(cell))

    return flaws


def _merit(cell: CellResult, axes: list[str], flaws: Flaws) -> tuple[object, ...]:
    newest = [version_order(cell.facts.get(name)) for name in axes]
    # Of one set of versions, the platform that shows the most stands for the others.
    own = cell_caveats(cell)
    shown = (severity(own), len(own), -indirectness(cell), level_rank(cell.level))
    return ([-flaw for flaw in flaws(cell)], newest, shown, cell.key)


def _choose(
    safe: list[CellResult], pythons: list[str], axes: list[str], flaws: Flaws
) -> list[CellResult]:
    """One set for every Python if that costs no flaw; otherwise the best for each."""
    best = {cell.python: cell for cell in reversed(safe)}
    shared: dict[object, dict[str, CellResult]] = defaultdict(dict)
    for cell in safe:
        if flaws(cell) == flaws(best[cell.python]):
            shared[_identity(cell, axes, "")].setdefault(cell.python, cell)
    chosen = next((cells for cells in shared.values() if len(cells) == len(best)), best)
    return [chosen[python] for python in pythons if python in chosen]


def direct_references(results: Results) -> set[str]:
    """Packages that came from a path or an address, and so are on no index."""
    return {
        requirement_name(line) for line in results.matrix.requires if "@" in line.partition(";")[0]
    }


def unreleased(cell: CellResult) -> set[str]:
    """The packages that a cell's axes take from a working copy or a git address."""
    return {name for name, value in cell.pins.items() if value and source_label(value)}


def _blamed_versions(results: Results) -> set[tuple[str, str]]:
    """The name and version of each package that lacked something in a cell."""
    blamed = set()
    for cell in results.cells:
        if cell.blame and (lacker := cell.blame.lacker) and lacker in cell.installed:
            blamed.add((lacker, cell.installed[lacker]))
    return blamed


def _avoided(blamed: set[tuple[str, str]], cell: CellResult) -> list[str]:
    """The packages of which the cell has another version than one that was blamed."""
    return [name for name, version in blamed if cell.installed.get(name) != version]


def _names(results: Results, cell: CellResult, axes: list[str], more: Iterable[str]) -> list[str]:
    """What to pin: the axes, then what else the matrix names and ``more``, where installed."""
    named = {*map(requirement_name, (*results.matrix.requires, *results.matrix.overrides)), *more}
    others = (named & cell.installed.keys()) - direct_references(results) - set(axes)
    return [*axes, *sorted(others)]


def _pins(cell: CellResult, names: list[str], tested: list[CellResult]) -> list[str]:
    lines = []
    for name in names:
        text, package = cell.facts.get(name), parse_package(name)[0]
        version = text and parse_version(text)
        if not version:
            lines.append(package + NO_VERSION)
        elif _has_local_build(name, version, tested):  # ==1.0 would also admit 1.0+cpu
            lines.append(f"{package}==={version}")
        else:
            lines.append(f"{package}=={version}")
    return lines


def _has_local_build(name: str, version: str, tested: list[CellResult]) -> bool:
    for cell in tested:
        other = version_order(cell.pins.get(name))[1]
        if other.local and version_order(other.public) == version_order(version):
            return True
    return False


def _with_markers(lines: dict[str, list[str]], pythons: list[str]) -> list[str]:
    """Join each Python's pins. If they differ, a Python with none admits no version at all."""
    first = next(iter(lines.values()))
    if all(lines.get(python) == first for python in pythons):
        return first
    marked = []
    for python, pins in lines.items():
        marked += [f"{pin} ; {_only(python, pythons)}" for pin in pins]
    elsewhere = " and ".join(_other_than(python, pythons) for python in lines)
    names = dict.fromkeys(map(requirement_name, marked))
    return marked + [f"{name}{NO_VERSION} ; {elsewhere}" for name in names]


def _only(python: str, pythons: list[str]) -> str:
    """A marker for one Python. 3.12 leaves out a 3.12.4 that has cells of its own."""
    patches = [_marker(other, "!=") for other in pythons if other.startswith(f"{python}.")]
    return " and ".join([_marker(python, "=="), *patches])


def _other_than(python: str, pythons: list[str]) -> str:
    patches = [_marker(other, "==") for other in pythons if other.startswith(f"{python}.")]
    either = " or ".join([_marker(python, "!="), *patches])
    return f"({either})" if patches else either


def _marker(python: str, operator: str) -> str:
    variable = "python_full_version" if python.count(".") > 1 else "python_version"
    return f'{variable} {operator} "{parse_python(python)}"'


def _refusal(results: Results, kept: list[CellResult], keep: Selector) -> Exception:
    among = f" with {keep}" if keep.conditions else ""
    if not kept:
        seen = values_seen(results.cells, keep) or "the results are empty"
        return RefusedError(f"no cell{among} was tested: {seen}")
    if any(passes(cell) and unreleased(cell) for cell in kept):
        return RefusedError(f"no release{among} passed, only a working copy or a git address")
    if unknown := sum(cell.verdict in NOT_KNOWN for cell in kept):
        return UndecidedError(
            f"no cell{among} is known to pass, and {count(unknown, 'cell')} had no verdict"
        )
    return RefusedError(f"no combination{among} passed, of {count(len(kept), 'cell')} tested")
