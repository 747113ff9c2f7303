"""Reading uv's "No solution found", which it also says of an index that is down.

A conflict needs positive evidence: a declared requirement, and no sign of anything missing.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

from packaging.requirements import InvalidRequirement, Requirement

from smokegrid.model.case import Refusal
from smokegrid.model.cause import Declared
from smokegrid.model.text import one_line
from smokegrid.model.values import requirement_name
from smokegrid.packages.uv import summarise

Pins = Mapping[str, str | None]

_NOT_KNOWN = re.compile(
    r"was not found in|were not found in|there is no version of|there are no versions of"
    r"|(?:was|were) yanked|needs? to be downloaded|network was disabled|could not be queried"
    r"|\b40[13]\b (?:Unauthorized|Forbidden)|authentication credentials"
    r"|ha(?:s|ve) (?:invalid|inconsistent) metadata|invalid package format|could not be fetched"
    r"|missing an upload date|was published after|were published after|no publish time"
)
_NO_WHEEL = re.compile(
    r"(?:Because |and )((?:all versions of )?\S+ ha(?:s|ve) no (?:usable wheels|wheels with a "
    r"matching [\w ]+?(?: \(e\.g\., `[^`]*`\))?))(?= and |, |\.)"
)
_DECLARED = re.compile(
    r"(?P<asker>(?:all versions of )?(?P<name>[A-Za-z0-9][\w.-]*)(?:\[[^\]]*\])?\S*) "
    r"depends? on (?P<asked>one of:(?:\n +\S+(?=\n|$))+"
    r"|[^\s{]+(?:\{[^}]*\}\S*)?(?: and \S+(?=, we))?)"
)
_SCARCE = re.compile(r"\bonly \S+ (?:is|are) available|only the following versions")


def read_refusal(words: str, pins: Pins) -> Refusal:
    if "No solution found" not in words:
        if re.search(r"[Bb]uilding source distributions.* is disabled|has no binary", words):
            return Refusal("no-wheel", summarise(words), words)
        return Refusal("undecided", summarise(words), words)
    argument = words.partition("Because ")[2].partition("\nhint:")[0]
    if direct := pin_against_pin(words, pins):
        return Refusal("conflict", one_line(direct), words, declared_in(words, pins))
    if _NOT_KNOWN.search(words):
        return Refusal("undecided", _not_known(argument, words), words)
    if missing := _NO_WHEEL.search(f"Because {argument}"):
        return Refusal("no-wheel", one_line(missing[1]), words)
    if declared := _declarations(argument, pins):
        return Refusal(
            "conflict", one_line("; ".join(declared[:3])), words, declared_in(words, pins)
        )
    asked_twice = argument.startswith("you require") and not _SCARCE.search(words)
    if asked_twice or "dependency on itself" in argument:
        return Refusal("conflict", one_line(_premise(argument)), words)
    return Refusal("undecided", _not_known(argument, words), words)


def pin_against_pin(words: str, pins: Pins) -> str | None:
    """What one pinned release declares against another pin, which holds on any index."""
    for found in _declared(words):
        asked = _asked(found).partition(" and ")[0]
        with suppress(InvalidRequirement):
            choices = [Requirement(choice) for choice in asked.split(" or ")]
            asker, pin = pins.get(found["name"]), pins.get(choices[0].name)
            # A pin of 1.0 may install 1.0+local, which a requirement can ask for.
            if not asker or not pin or "+" in asked:
                continue
            if not any(choice.specifier.contains(pin, prereleases=True) for choice in choices):
                return f"{found['name']}=={asker} requires {asked}"
    return None


def declared_in(words: str, pins: Pins) -> tuple[Declared, ...]:
    """The requirements that uv's argument rests on."""
    found = []
    for match in _declared(words):
        for asked in _asked(match).split(" and "):
            name = requirement_name(asked)
            found.append(Declared(match["name"], pins.get(match["name"]), name, asked))
    return tuple(dict.fromkeys(found))


def rests_on_scarcity(refusal: Refusal) -> bool:
    """Whether the argument counts on which releases the index has."""
    return bool(_SCARCE.search(refusal.detail))


def rests_on_pins(refusal: Refusal, pins: Pins) -> bool:
    """Whether the conflict follows from what the pinned releases declare, and nothing else."""
    askers = {found["name"] for found in _declared(refusal.detail)}
    return bool(pin_against_pin(refusal.detail, pins)) or (
        refusal.verdict == "conflict"
        and not rests_on_scarcity(refusal)
        and all(pins.get(name) for name in askers)
    )


def _declarations(argument: str, pins: Pins) -> list[str]:
    """uv widens a pin to the gap around it, as in ``a<=1``; these name the pin."""
    found = []
    for match in _declared(argument):
        pin = pins.get(match["name"])
        asker = f"{match['name']}=={pin}" if pin else match["asker"]
        found.append(f"{asker} requires {_asked(match)}")
    return list(dict.fromkeys(found))


def _declared(words: str) -> Iterator[re.Match[str]]:
    """In uv's premises only: its conclusions are worded alike, but nobody declared them."""
    conclusion = r", we can conclude that .*?(?=\n\s*(?:And because|Because)|$)"
    premises = re.sub(conclusion, ", we", words, flags=re.DOTALL)
    return _DECLARED.finditer(premises.replace(" requires Python ", " depends on Python"))


def _asked(declared: re.Match[str]) -> str:
    asked = " ".join(re.sub(r"\{[^}]*\}", "", declared["asked"]).split()).rstrip(",.")
    return " or ".join(asked.split()[2:]) if asked.startswith("one of:") else asked


def _premise(argument: str) -> str:
    return argument.partition(", we can conclude")[0].replace("you require", "the cell requires")


def _not_known(argument: str, words: str) -> str:
    steps = [step for step in argument.split("And because ") if _NOT_KNOWN.search(step)]
    hints = [hint for hint in re.findall(r"hint: (.*)", words) if _NOT_KNOWN.search(hint)]
    return one_line("; ".join([_premise(steps[0] if steps else argument), *hints[:1]]), 500)
