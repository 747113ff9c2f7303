"""A gate's decision for a terminal, and for GitHub Actions."""

from collections import Counter
from collections.abc import Iterator

from smokegrid.model.case import LEVELS
from smokegrid.model.errors import Status
from smokegrid.model.text import count
from smokegrid.reports.github import annotation
from smokegrid.reports.markup import Code, escape, plain
from smokegrid.results.compare import KINDS, Change, passes
from smokegrid.results.demands import Weight
from smokegrid.results.gate import Decision
from smokegrid.results.selection import label, outcome_of

_TITLES: dict[Weight, str] = {
    "warning": "Warnings",
    "not known": "Not known",
    "blocks": "Blocks the release",
}
_ANSWERS = {
    Status.DONE: "Gate passed",
    Status.REFUSED: "Gate failed",
    Status.UNDECIDED: "Gate could not decide",
}
_CELLS_SHOWN = 20
_ANNOTATIONS_SHOWN = 9  # GitHub keeps ten of each level for a step

Groups = dict[str, list[str]]  # a message, and the cells that it is about


def headline(decision: Decision) -> str:
    stopping = [problem for problem in decision.problems if problem.weight != "warning"]
    stopped = {id(problem.cell) for problem in stopping}
    good = [cell for cell in decision.cells if passes(cell) and id(cell) not in stopped]
    levels = Counter(cell.level for cell in good)
    reached = ", ".join(f"{levels[level]} at level {level}" for level in LEVELS if levels[level])
    share = f"{len(good):,} of {count(len(decision.cells), 'required cell')} passed"
    share += f" ({reached})" if reached else ""
    required = set(map(id, decision.cells))
    if others := sum(id(problem.cell) not in required for problem in stopping):
        share += f"; {count(others, 'other problem')}"
    return f"{_ANSWERS[decision.status]}: {share}."


def text(decision: Decision) -> str:
    """What matters most comes last, where a terminal leaves it in view."""
    lines = []
    for title, groups in _sections(decision):
        lines.append(f"{title}:")
        for message, cells in groups.items():
            # The dashes keep a package's words from being read as a workflow command.
            lines += [f"  - {plain(message)}", *(f"      - {plain(x)}" for x in _first(cells))]
        lines.append("")
    # GitHub's runner obeys the older form of command, ##[name], anywhere in a line.
    return "\n".join([*lines, headline(decision)]).replace("##[", "## [")


def markdown(decision: Decision) -> str:
    lines = [f"## {escape(headline(decision))}"]
    for title, groups in reversed(list(_sections(decision))):
        lines += ["", f"### {title}", ""]
        for message, cells in groups.items():
            lines += [f"- {escape(message)}", *(f"  - {escape(Code(x))}" for x in _first(cells))]
    return "\n".join(lines)


def annotations(decision: Decision) -> Iterator[str]:
    level = "notice" if decision.status == Status.DONE else "error"
    yield annotation(level, headline(decision), title="smokegrid gate")
    for weight, title in reversed(_TITLES.items()):
        level = "warning" if weight == "warning" else "error"
        for message, cells in list(_problems(decision, weight).items())[:_ANNOTATIONS_SHOWN]:
            yield annotation(level, "\n".join([message, *_first(cells)]), title=title)


def _sections(decision: Decision) -> Iterator[tuple[str, Groups]]:
    for kind in reversed(KINDS):
        changes = [change for change in decision.changes if change.kind == kind]
        groups: Groups = {}
        for change in changes:
            groups.setdefault(_describe(change), []).append(label(change.cell))
        if groups:
            yield f"Since the baseline, {kind} ({count(len(changes), 'cell')})", groups
    for weight, title in _TITLES.items():
        if groups := _problems(decision, weight):
            yield title, groups


def _problems(decision: Decision, weight: Weight) -> Groups:
    groups: Groups = {}
    for problem in decision.problems:
        if problem.weight == weight:
            groups.setdefault(problem.message, []).extend(
                [label(problem.cell)] if problem.cell else []
            )
    return groups


def _describe(change: Change) -> str:
    now, before = outcome_of(change.cell), change.before
    if change.kind == "gone":
        return f"was {change.cell.verdict}"
    if not before:
        return now
    if change.kind != "regressed":
        return f"{now} (was {outcome_of(before)})"
    if change.moved:
        return f"{now} (moved: {', '.join(change.moved)})"
    return f"{now} (no dependency moved)" if before.installed and change.cell.installed else now


def _first(cells: list[str]) -> list[str]:
    rest = len(cells) - _CELLS_SHOWN
    return [*cells[:_CELLS_SHOWN], f"and {rest:,} more"] if rest > 0 else cells
