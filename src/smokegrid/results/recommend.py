"""What to install: the advice for each line of a stack, and which cells are supported."""

import shlex
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from packaging.requirements import InvalidRequirement, Requirement
from packaging.version import Version

from smokegrid.model.case import Level, level_rank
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
    found = []
    for line in stack_lines(results):
        if recommendation := recommend(results, line):
            found.append(recommendation)
    return found


def recommend(results: Results, line: Line) -> Recommendation | None:
    """The pins for one line, or None if ``advise`` has none to give."""
    try:
        advice = advise(results, Selector.parse(line.keep))
    except (BadInputError, RefusedError, UndecidedError):
        return None
    requirements = _requirements(advice.constraints, _extras(results))
    if not requirements:
        return None
    named = set(map(requirement_name, advice.constraints))
    absent = sorted(named - set(map(requirement_name, requirements)))
    caveats: set[Caveat] = set()
    for cell in advice.cells:
        caveats.update(cell_caveats(cell))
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
    ranked = []
    for cell, constraints in ranked_constraints(results):
        ranked.append((cell, _requirements(constraints, extras)))
    return ranked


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
    keys = set()
    for cells in _supported_sets(results):
        for cell in cells:
            keys.add(cell.key)
    return keys


def _supported_sets(results: Results) -> list[list[CellResult]]:
    sets = []
    for texts in results.matrix.supported:
        sets.append(select_cells(results.cells, Selector.parse(texts)))
    return sets


def stack_lines(results: Results) -> list[Line]:
    """The lines of the first package that has several.

    They are its major versions that pass. If no package has two, they are the groups of its
    versions that the supported sets keep apart.
    """
    names = axis_names(results)
    for name in names:
        lines = _major_lines(name, _passing_releases(name, results.cells))
        if len(lines) > 1:
            return lines[-_MOST_LINES:]
    sets = _supported_sets(results)
    splits = []
    for name in names:
        lines = _supported_lines(name, sets)
        if len(lines) > 1:
            splits.append(lines)
    return min(splits, key=len, default=[Line()])[-_MOST_LINES:]


def _passing_releases(name: str, cells: Sequence[CellResult]) -> list[Version]:
    """The versions of ``name`` that the passing cells pin, oldest first."""
    releases = set()
    for cell in cells:
        kind, version, _ = version_order(cell.pins.get(name))
        if kind == 1 and passes(cell):
            releases.add(version)
    return sorted(releases)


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
    of_each_set = []
    for cells in sets:
        if releases := _passing_releases(name, cells):
            of_each_set.append(releases)
    spans: list[list[Version]] = []
    for releases in sorted(of_each_set):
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
    on_axes = []
    for name, names in results.matrix.extras.items():
        on_axes.append(f"{name}[{','.join(names)}]")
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
    return min(map(level_reached, cells), key=level_rank)
