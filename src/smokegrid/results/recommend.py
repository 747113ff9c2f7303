"""What to install: the advice for each line of a stack, and which cells are supported."""

import shlex
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from packaging.requirements import InvalidRequirement, Requirement
from packaging.version import Version

from smokegrid.model.case import LEVELS, Level
from smokegrid.model.errors import BadInputError, RefusedError, UndecidedError
from smokegrid.model.results import CellKey, CellResult, Results
from smokegrid.model.selectors import Selector, version_order
from smokegrid.model.values import requirement_name
from smokegrid.results.advice import NO_VERSION, advise, axis_names, ranked_constraints
from smokegrid.results.caveats import Caveat, cell_caveats, gravest_first
from smokegrid.results.compare import passes
from smokegrid.results.selection import select_cells
from smokegrid.results.summary import is_audit, level_reached

_MOST_LINES = 4  # the newest are kept


@dataclass(frozen=True)
class Line:
    """A series of releases that people stay on, such as one major version of a package."""

    name: str = ""  # "kernels 2.x"; empty if the stack has only one line
    keep: tuple[str, ...] = ()  # selects it, as advise --keep does


@dataclass(frozen=True)
class Recommendation:
    """The pins that ``advise`` gives for one line."""

    line: Line
    requirements: list[str]  # PEP 508, with extras, and with markers if the Pythons differ
    absent: list[str]  # packages that must not be installed
    cells: list[CellResult]  # the evidence: one passing cell for each Python
    level: Level | None  # the level that all of those cells reached
    caveats: list[Caveat]
    supported: bool | None  # None if the matrix has no supported set

    @property
    def arguments(self) -> str:
        """The requirements, quoted for a shell."""
        return shlex.join(self.requirements)


def recommendations(results: Results) -> list[Recommendation]:
    """Pins for each line of the stack, oldest line first.

    There are none for an audit, whose lock has the pins, or for drift, which runs nothing.
    """
    if is_audit(results) or results.kind == "drift":
        return []
    found = (recommend(results, line) for line in stack_lines(results))
    return [recommendation for recommendation in found if recommendation]


def recommend(results: Results, line: Line) -> Recommendation | None:
    """The pins for one line, or None if ``advise`` has none to give."""
    try:
        advice = advise(results, Selector.parse(line.keep))
    except (BadInputError, RefusedError, UndecidedError):
        return None
    requirements = _requirements(advice.constraints, _extras(results))
    if not requirements:
        return None
    named = {requirement_name(constraint) for constraint in advice.constraints}
    absent = sorted(named - set(map(requirement_name, requirements)))
    caveats = {caveat for cell in advice.cells for caveat in cell_caveats(cell)}
    supported = None
    if results.matrix.supported:
        keys = supported_keys(results)
        supported = all(cell.key in keys for cell in advice.cells)
    return Recommendation(
        line,
        requirements,
        absent,
        advice.cells,
        _lowest_level(advice.cells),
        sorted(caveats, key=gravest_first),
        supported,
    )


def ranked_pins(results: Results) -> list[tuple[CellResult, list[str]]]:
    """Each cell that could be recommended, best first, with the requirements that install it."""
    if is_audit(results) or results.kind == "drift":
        return []
    extras = _extras(results)
    return [(cell, _requirements(pins, extras)) for cell, pins in ranked_constraints(results)]


def pinned_requirements(results: Results, cell: CellResult) -> list[str]:
    """The cell's pins as requirements with their extras, in the order of the axes."""
    extras = _extras(results)
    requirements = []
    for name in axis_names(results):
        if version := cell.pins.get(name):
            requirements.append(_with_extras(f"{name}=={version}", extras))
    return requirements


def supported_keys(results: Results) -> set[CellKey]:
    """The ``key`` of each cell in the matrix's supported set. Empty if it declares none."""
    return {cell.key for cell in chain(*_supported_sets(results))}


def _supported_sets(results: Results) -> list[list[CellResult]]:
    return [
        select_cells(results.cells, Selector.parse(texts)) for texts in results.matrix.supported
    ]


def stack_lines(results: Results) -> list[Line]:
    """The lines of the first package that has several.

    They are its major versions that pass. If no package has two, they are the groups of its
    versions that the supported sets keep apart.
    """
    passing = [cell for cell in results.cells if passes(cell)]
    names = axis_names(results)
    for name in names:
        if len(lines := _major_lines(name, _releases(name, passing))) > 1:
            return lines[-_MOST_LINES:]
    sets = [list(filter(passes, cells)) for cells in _supported_sets(results)]
    splits = [_supported_lines(name, sets) for name in names]
    splits = [lines for lines in splits if len(lines) > 1]
    return min(splits, key=len, default=[Line()])[-_MOST_LINES:]


def _releases(name: str, cells: Sequence[CellResult]) -> list[Version]:
    """The versions of ``name`` that the cells pin, oldest first."""
    orders = {version_order(cell.pins.get(name)) for cell in cells}
    return sorted(version for kind, version, _ in orders if kind == 1)


def _major_lines(name: str, releases: list[Version]) -> list[Line]:
    by_major: dict[str, list[Version]] = defaultdict(list)
    for release in releases:
        epoch = f"{release.epoch}!" if release.epoch else ""
        by_major[f"{epoch}{release.major}"].append(release)
    lines = []
    for major, members in by_major.items():
        if len(members) == 1:
            lines.append(_line_between(name, members[0], members[0]))
        else:
            lines.append(Line(f"{name} {major}.x", (f"{name}=={major}.*",)))
    return lines


def _supported_lines(name: str, sets: list[list[CellResult]]) -> list[Line]:
    """One line for each span of versions that overlaps no other supported set's."""
    spans: list[list[Version]] = []
    for releases in sorted(filter(None, (_releases(name, cells) for cells in sets))):
        if spans and releases[0] <= spans[-1][1]:
            spans[-1][1] = max(spans[-1][1], releases[-1])
        else:
            spans.append([releases[0], releases[-1]])
    return [_line_between(name, first, last) for first, last in spans]


def _line_between(name: str, first: Version, last: Version) -> Line:
    if first == last:
        return Line(f"{name} {first}", (f"{name}=={first}",))
    return Line(f"{name} {first} to {last}", (f"{name}>={first.public},<={last.public}",))


def _extras(results: Results) -> dict[str, set[str]]:
    """The extras with which each package was installed."""
    extras: dict[str, set[str]] = defaultdict(set)
    on_axes = [f"{name}[{','.join(names)}]" for name, names in results.matrix.extras.items()]
    for text in [*on_axes, *results.matrix.requires]:
        try:
            extras[requirement_name(text)] |= Requirement(text).extras
        except InvalidRequirement:  # "name @ <local>", which gets no pin
            continue
    return extras


def _requirements(constraints: list[str], extras: dict[str, set[str]]) -> list[str]:
    """The constraints that ask for a version, with their extras."""
    requirements = []
    for constraint in constraints:
        if not constraint.partition(" ;")[0].endswith(NO_VERSION):
            requirements.append(_with_extras(constraint, extras))
    return requirements


def _with_extras(constraint: str, extras: dict[str, set[str]]) -> str:
    """Add a package's extras, which a requirement needs and a constraint may not have."""
    name = requirement_name(constraint)
    if not extras.get(name):
        return constraint
    return f"{name}[{','.join(sorted(extras[name]))}]{constraint.removeprefix(name)}"


def _lowest_level(cells: list[CellResult]) -> Level | None:
    reached = {level_reached(cell) for cell in cells}
    if None in reached:
        return None
    return next(level for level in LEVELS if level in reached)
