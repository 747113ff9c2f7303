"""What ``bounds`` prints: which ranges are false, what to declare, and what was left open."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from itertools import chain

from smokegrid.model.results import CellResult
from smokegrid.model.selectors import version_order
from smokegrid.model.text import count, join_words, one_line, without_credentials
from smokegrid.results.ranges import version_ranges
from smokegrid.workflows.bounds.companions import ReleaseTrial, lacked_by
from smokegrid.workflows.bounds.ranges import CompanionFault, TestedRange
from smokegrid.workflows.bounds.run import BoundsAnswer

_LONGEST_LINE = 600
_MOST_REASONS = 4  # for stepping over releases, of one range


def answer_lines(answer: BoundsAnswer) -> list[str]:
    """The verdict and the advice for each range, and then the rest of what was found."""
    verdicts: list[str] = []
    for dependency, advice in answer.advice.items():
        for found in answer.ranges:
            if found.dependency == dependency:
                verdicts += _verdict_lines(found, answer)
        if advice.is_change:
            verdicts += [f"Advised: {line.strip()}" for line in advice.lines]
    if not answer.ranges:
        verdicts.append(f"{answer.library.name} has no dependency whose range can be searched.")

    apart: list[str] = []
    skipped: list[str] = []
    for found in answer.ranges:
        if not found.problem:
            apart += _others_faults(found, answer)
        skipped += _stepped_over(found, answer)
    left = [f"{one.package}: {one.why}" for one in answer.not_checked]
    blocks = [
        list(map(_clean, verdicts)),
        _section(f"Not the fault of {answer.library.name}, so no bound was moved:", apart),
        _section("Stepped over:", skipped),
        _section("Not checked:", left),
        list(map(_clean, _closing_lines(answer))),
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block).split("\n")


def as_json(answer: BoundsAnswer) -> dict[str, object]:
    return {
        "project": answer.library.name,
        "dependencies": [_range_as_json(found, answer) for found in answer.ranges],
        "floors_together": list(map(asdict, answer.floors)),
        "not_checked": list(map(asdict, answer.not_checked)),
        "cells_run": answer.cells_run,
    }


def _range_as_json(found: TestedRange, answer: BoundsAnswer) -> dict[str, object]:
    def failure(version: str | None) -> dict[str, str] | None:
        if not version:
            return None
        return {"version": version, "reason": found.trials[version].result.reason}

    skipped = {**found.skipped, **found.unknown}
    return {
        "name": found.dependency.name,
        "python": found.python,
        "extra": found.dependency.extra or None,
        "declared": found.dependency.declared,
        "holds": found.holds,
        "lowest": found.lowest,
        "highest": found.highest,
        "advised": answer.advice[found.dependency].ranges.get(found.python),
        "below": failure(found.below),
        "above": failure(found.above),
        "passed": found.passed,
        "broken": list(map(failure, found.broken)),
        "skipped": [
            {"version": version, "reason": skipped[version]}
            for version in sorted(skipped, key=version_order)
        ],
        "not_tried": len(_not_tried(found)),
        "lowest_with_newest_companions": found.lowest_today,
        "companion_faults": list(map(_fault_as_json, found.companion_faults)),
        "runs_on_another_python": found.runs_elsewhere,
        "problem": _problem(found) or None,
    }


def _fault_as_json(fault: CompanionFault) -> dict[str, object]:
    needs = [bound.requirement for bound in fault.bounds]
    return {"version": fault.version, "reason": fault.reason, "needs": needs}


def _verdict_lines(found: TestedRange, answer: BoundsAnswer) -> Iterator[str]:
    subject = f"{found.dependency.name}{found.dependency.declared}{_place(found, answer)}"
    if found.holds:
        yield f"{subject} holds: {_ends(found)}"
    for words in _breaks(found, answer.library.name):
        yield f"{subject} is too wide: {words}"
    if problem := _problem(found):
        yield f"{subject} is not decided: {problem}"


def _place(found: TestedRange, answer: BoundsAnswer) -> str:
    """The extra and the Python of a range, where they tell it from others."""
    place = f" in the extra {found.dependency.extra}" if found.dependency.extra else ""
    if len({other.python for other in answer.ranges}) > 1:
        place += f" on Python {found.python}"
    return place


def _ends(found: TestedRange) -> str:
    if found.lowest == found.highest:
        return f"{found.lowest} passes"
    return f"{found.lowest} and {found.highest} pass"


def _problem(found: TestedRange) -> str:
    if found.problem or found.is_known or not found.unknown:
        return found.problem
    version, *others = sorted(found.unknown, key=version_order)
    problem = f"{version} is {found.unknown[version]}"
    if others:
        problem += f"; {version_ranges(others, found.releases)} gave no verdict either"
    return problem


def _breaks(found: TestedRange, library: str) -> Iterator[str]:
    """The releases that break the library: under those that work, among them, and over them."""
    if not found.lowest or not found.highest:
        if found.broken:
            tried = count(len(found.broken), "release")
            yield f"of {tried} tried, {_how(found, found.broken[-1:], library)}"
        return
    lowest, highest = version_order(found.lowest), version_order(found.highest)
    under = [version for version in found.broken if version_order(version) < lowest]
    over = [version for version in found.broken if version_order(version) > highest]
    if under:
        yield _how(found, under[::-1], library, "earlier" * (under[-1] != found.releases[0]))
    for version in found.broken:
        if version not in under and version not in over:
            yield _how(found, [version], library)
    if over:
        yield _how(found, over, library, "later" * (over[0] != found.releases[-1]))


def _how(found: TestedRange, side: list[str], library: str, beyond: str = "") -> str:
    """How the first of ``side`` fails. ``beyond`` says where the others lie, if there are any."""
    version = side[0]
    trial, name = found.trials[version], found.dependency.name
    if version == found.fails_together:
        others = [f"{one} {pin}" for one, pin in trial.asked.pins.items() if one != name]
        return f"{version} fails with the floors {join_words(others)}: {trial.result.reason}"
    missing = _missing(trial.result, name, library)
    if not beyond:
        return f"{version} has no {missing}" if missing else f"{version} fails: {_why(trial)}"
    if missing and all(_missing(found.trials[one].result, name, library) for one in side):
        return f"{version} and {beyond} have no {missing}"
    if missing:
        return f"{version} has no {missing}, and {beyond} releases fail too"
    return f"{version} and {beyond} fail: {_why(trial)}"


def _missing(result: CellResult, name: str, library: str) -> str:
    cause = lacked_by(result, [name], library)
    return (cause.blame.missing or "").replace(":", ".") if cause and cause.blame else ""


def _why(trial: ReleaseTrial) -> str:
    if trial.companions:
        return f"{trial.result.reason}, also with older companions"
    return trial.result.reason


def _others_faults(found: TestedRange, answer: BoundsAnswer) -> Iterator[str]:
    name, place = found.dependency.name, _place(found, answer)
    for fault in found.companion_faults:
        needs = join_words(bound.requirement for bound in fault.bounds) or "older companions"
        yield f"{name} {fault.version}{place} needs {needs}, and does not say so: {fault.reason}"
    if found.lowest and (companions := found.trials[found.lowest].companions):
        installed = found.trials[found.lowest].result.installed
        used = join_words(f"{one} {installed[one]}" for one in companions if one in installed)
        today = "in no release that was tried"
        if found.lowest_today:
            today = f"from {found.lowest_today}"
        yield (
            f"{name} {found.lowest}{place} passes with {used}; "
            f"with the newest companions, {name} passes {today}"
        )
    for version in filter(found.runs_elsewhere.__contains__, found.failed):
        if version == found.below or _is_between(found, version):
            yield (
                f"{name} {version} runs on Python {found.runs_elsewhere[version]}, but not on "
                f"{found.python}: {found.trials[version].result.reason}"
            )


def _is_between(found: TestedRange, version: str) -> bool:
    return version_order(found.lowest) < version_order(version) < version_order(found.highest)


def _stepped_over(found: TestedRange, answer: BoundsAnswer) -> Iterator[str]:
    by_reason = defaultdict(list)
    unknown = found.unknown if found.is_known or found.problem else {}  # else the verdict has them
    for version, reason in {**found.skipped, **unknown}.items():
        by_reason[reason].append(version)
    groups = list(by_reason.items())
    if len(groups) > _MOST_REASONS + 1:
        others = list(chain.from_iterable(versions for _, versions in groups[_MOST_REASONS:]))
        groups[_MOST_REASONS:] = [("cannot be installed; --json has each reason", others)]
    for reason, versions in groups:
        spelt = version_ranges(versions, found.releases)
        yield f"{found.dependency.name} {spelt}{_place(found, answer)}: {reason}"


def _not_tried(found: TestedRange) -> set[str]:
    return set(found.releases).difference(found.trials, found.skipped, found.unknown)


def _closing_lines(answer: BoundsAnswer) -> Iterator[str]:
    for trial in answer.floors:
        place = f"Python {trial.python}" + f", with the extra {trial.extra}" * bool(trial.extra)
        floors = ", ".join(f"{name} {version}" for name, version in trial.versions.items())
        if trial.problem:
            yield f"Not decided on {place}: {trial.problem}"
        else:
            yield f"The floors pass together on {place}: {floors}."
    if not answer.ranges:
        return
    pythons = join_words(sorted((found.python for found in answer.ranges), key=version_order))
    line = f"Ran {count(answer.cells_run, 'cell')} on Python {pythons}."
    if left := sum(len(_not_tried(found)) for found in answer.ranges):
        line += f" The releases between were not all tried: --all tries the other {left:,}."
    yield line


def _section(title: str, entries: list[str]) -> list[str]:
    return [title, *(f"  {_clean(entry)}" for entry in entries)] if entries else []


def _clean(line: str) -> str:
    return one_line(without_credentials(line), _LONGEST_LINE)
