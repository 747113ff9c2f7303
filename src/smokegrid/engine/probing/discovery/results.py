"""Gathering what discovered probes find, so that each fault is reported once."""

from msgspec import structs

from smokegrid.model.cause import Blame, Cause
from smokegrid.model.results import ProbeResult
from smokegrid.model.text import count, one_line


class DiscoveryResults:
    """Each fault once, what was not checked, and one pass for each kind of probe."""

    def __init__(self) -> None:
        self._breaks: dict[tuple[str | None, str], ProbeResult] = {}
        self._reviews: dict[tuple[str | None, str], ProbeResult] = {}
        self._others: list[ProbeResult] = []
        self._broken_kinds: set[str] = set()

    def fault(self, kind: str, name: str, result: ProbeResult, is_break: bool) -> None:
        assert result.why
        blame = result.blame or Blame()
        place = blame.asker  # one review stands for all its places
        if is_break and blame.where:
            place = blame.where
        key = (place, blame.missing or result.cause)
        if is_break:
            self._broken_kinds.add(kind)
        found = self._breaks if is_break else self._reviews
        named = structs.replace(result, name=one_line(name), decides=is_break)
        first = found.setdefault(key, named)
        if is_break and first.why:  # so that it shows if one more package runs into the fault
            involved = tuple(dict.fromkeys((*first.why.involved, *result.why.involved)))
            first.why = structs.replace(first.why, involved=involved)

    def checked(self, kind: str, number: int, noun: str, method: str = "") -> None:
        if number and kind not in self._broken_kinds:
            recorded = {"checked": count(number, noun)}
            self._others.append(ProbeResult(kind, "pass", method=method, recorded=recorded))

    def not_checked(self, package: str, what: str, why: str) -> None:
        text = one_line(f"{what}: {why}")
        cause = Cause("probe-unknown", text, subject=package)
        name = one_line(f"{what} of {package}")
        result = ProbeResult(name, "skipped", text, decides=False, unknown=True, why=cause)
        if result not in self._others:
            self._others.append(result)

    def listed(self) -> list[ProbeResult]:
        """Breaks, then the reviews that do not repeat one of them, then the rest."""
        known = {missing for _, missing in self._breaks}
        reviews = [result for (_, missing), result in self._reviews.items() if missing not in known]
        return [*self._breaks.values(), *reviews, *self._others]
