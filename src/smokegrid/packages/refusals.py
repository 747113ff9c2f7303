"""Reading what uv's resolver prints. No other module depends on its wording.

uv says "No solution found" of a true conflict, and also of an index that is down. So a conflict
needs positive evidence: a declared requirement, and no sign of anything missing. Wording that is
not recognised gives an undecided cell, never a conflict.
"""

import re
from collections.abc import Iterable, Mapping

from msgspec import structs
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from smokegrid.model.case import Refusal
from smokegrid.model.cause import Declared
from smokegrid.model.text import one_line
from smokegrid.model.values import requirement_name
from smokegrid.packages.uv import summarise

_INDEX_FAILED = re.compile(
    r"(?:was|were) not found in|needs? to be downloaded|network was disabled"
    r"|could not be (?:queried|fetched)|\b40[13]\b (?:Unauthorized|Forbidden)"
    r"|authentication credentials"
)
_OUT_OF_REACH = re.compile(
    r"needs? to be downloaded|network was disabled|not found in the cache|Failed to fetch"
    r"|could not be (?:queried|fetched)|\b40[13]\b (?:Unauthorized|Forbidden)"
    r"|authentication credentials|invalid package format|No space left"
)
_UNPUBLISHED = re.compile(r"there (?:is no version|are no versions) of ([\w.-]+)")
_NOT_KNOWN = re.compile(
    rf"{_INDEX_FAILED.pattern}|{_UNPUBLISHED.pattern}|(?:was|were) (?:yanked|published after)"
    r"|ha(?:s|ve) (?:invalid|inconsistent) metadata|invalid package format"
    r"|missing an upload date|no publish time"
)
_NO_WHEEL = re.compile(
    r"(?:all versions of )?(?P<release>\S+)\s+ha(?:s|ve) no (?:usable wheels|wheels with a "
    r"matching [\w ]+?(?: \(e\.g\., `[^`]*`\))?)(?= and |, |\.)"
)
_BUILD_DISABLED = re.compile(r"[Bb]uilding source distributions.* is disabled|has no binary")
_DECLARED = re.compile(
    r"(?P<asker>(?:all versions of )?(?P<name>[A-Za-z0-9][\w.-]*)(?:\[[^\]]*\])?\S*) "
    r"depends? on (?P<asked>one of:(?:\n +\S+(?=\n|$))+"
    r"|[^\s{]+(?:\{[^}]*\}\S*)?(?: and \S+(?=, we))?)"
)
_CONCLUSION = re.compile(r", we can conclude that .*?(?=\n\s*(?:And because|Because)|$)", re.DOTALL)
_COUNTS_RELEASES = re.compile(r"\bonly \S+ (?:is|are) available|only the following versions")


def read_refusal(output: str, pins: Mapping[str, str]) -> Refusal:
    """Classify the output of a resolution that failed. ``pins`` are its exact versions."""
    if "No solution found" not in output:
        return _read_error(output)
    declared, sentences = _read_declarations(output, pins)
    if conflict := pin_conflict(declared, pins):
        return structs.replace(conflict, detail=output)

    argument = output.partition("Because ")[2].partition("\nhint:")[0]
    # A package whose requirements uv could read has a wheel in some release, so it comes last.
    askers = {requirement_name(item.asker) for item in declared}
    without_wheels = list(_NO_WHEEL.finditer(argument))
    without_wheels.sort(key=lambda match: requirement_name(match["release"]) in askers)
    undecided = Refusal(
        "undecided",
        _what_is_missing(argument, output),
        output,
        declared,
        failure="index" if _INDEX_FAILED.search(output) else None,
        unpublished=_names(_UNPUBLISHED.findall(output)),
        wheelless=_names(match["release"] for match in without_wheels),
        counts_releases=bool(_COUNTS_RELEASES.search(output)),
    )
    if _NOT_KNOWN.search(output):
        return undecided
    if without_wheels:
        return structs.replace(undecided, verdict="no-wheel", reason=one_line(without_wheels[0][0]))
    if sentences:
        reason = one_line("; ".join(sentences[:3]))
        return structs.replace(undecided, verdict="conflict", reason=reason)
    asked_twice = argument.startswith("you require") and not undecided.counts_releases
    if asked_twice or "dependency on itself" in argument:
        return structs.replace(undecided, verdict="conflict", reason=one_line(_premise(argument)))
    return undecided


def is_fault_of_a_release(output: str) -> bool:
    """Whether uv failed on what a release declares or on its build, and not on reaching an index.

    A dependency that no index has counts, although an index may also hide one behind a 404.
    """
    if _OUT_OF_REACH.search(output):
        return False
    return "No solution found" in output or "Failed to build" in output


def read_yanked(output: str) -> tuple[str, ...]:
    """List the warnings about yanked releases in the output of a resolution that succeeded."""
    warnings = re.findall(r"warning: `([^`]+)` (is yanked.*)", output)
    return tuple(f"{pin} {words}" for pin, words in warnings)


def find_unknown_extra(output: str, roots: Iterable[Requirement]) -> Refusal | None:
    """Refuse an extra that was asked for and does not exist.

    uv only warns. A dependency that names such an extra is left alone, as installers leave it.
    """
    asked: set[tuple[str, str]] = set()
    for root in roots:
        asked.update((root.name, canonicalize_name(extra)) for extra in root.extras)
    warning = r"The package `([\w.-]+)[^`]*` does not have an extra named `([^`]+)`"
    for match in re.finditer(warning, output):
        if match.groups() in asked:
            return Refusal("undecided", f"{match[0]}; check its spelling", output)
    return None


def pin_conflict(declared: Iterable[Declared], pins: Mapping[str, str]) -> Refusal | None:
    """Find a pinned release that rules out another pin. That holds whatever else an index has."""
    for item in declared:
        if item.version and item.name in pins and _rules_out(item.requirement, pins[item.name]):
            reason = one_line(f"{item.asker}=={item.version} requires {item.requirement}")
            return Refusal("conflict", reason, declared=(item,))
    return None


def _rules_out(requirement: str, pin: str) -> bool:
    if "+" in requirement or "===" in requirement:  # a pin of 1.0 may install 1.0+local, or 1.0.0
        return False
    try:
        choices = [Requirement(choice) for choice in requirement.split(" or ")]
    except InvalidRequirement:
        return False
    return not any(choice.specifier.contains(pin, prereleases=True) for choice in choices)


def _read_error(output: str) -> Refusal:
    """Classify a failure that stopped uv before it could finish its search."""
    if _BUILD_DISABLED.search(output):
        quoted = _names(re.findall(r"`([^`]+)`", output))
        return Refusal("no-wheel", summarise(output), output, wheelless=quoted)
    return Refusal("undecided", summarise(output), output, failure="uv")


def _read_declarations(
    output: str, pins: Mapping[str, str]
) -> tuple[tuple[Declared, ...], list[str]]:
    """Return the requirements that uv's argument rests on, as data and as sentences."""
    # uv words its conclusions like its premises, but no package declared them.
    premises = _CONCLUSION.sub(", we", output).replace(" requires Python ", " depends on Python")
    declared, sentences = [], []
    for match in _DECLARED.finditer(premises):
        asked = " ".join(re.sub(r"\{[^}]*\}", "", match["asked"]).split()).rstrip(",.")
        if asked.startswith("one of:"):
            asked = " or ".join(asked.split()[2:])
        name, asker = match["name"], match["asker"]
        if name in pins:  # uv widens a pin to the gap around it, as in a<=1
            asker = f"{name}=={pins[name]}"
        sentences.append(f"{asker} requires {asked}")
        for line in asked.split(" and "):
            declared.append(Declared(name, pins.get(name), requirement_name(line), line))
    return tuple(dict.fromkeys(declared)), list(dict.fromkeys(sentences))


def _names(requirements: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(requirement_name, requirements)))


def _premise(step: str) -> str:
    return step.partition(", we can conclude")[0].replace("you require", "the cell requires")


def _what_is_missing(argument: str, output: str) -> str:
    """Quote the step of uv's argument, and the hint, that say what it could not get."""
    step = next(filter(_NOT_KNOWN.search, argument.split("And because ")), argument)
    hints = list(filter(_NOT_KNOWN.search, re.findall(r"hint: (.*)", output)))
    return one_line("; ".join([_premise(step), *hints[:1]]), 500)
