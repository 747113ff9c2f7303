"""The two lines of English that results.json stores with each cause: ``cause`` and ``reason``."""

from collections.abc import Mapping

from smokegrid.model.cause import Blame, Cause


def cause_line(cause: Cause) -> str:
    """The line that is the same in every cell with this fault."""
    if cause.kind == "fatal-note":
        return f"{cause.subject} is fatal in this matrix"
    if cause.kind == "probe-unknown":
        return f"{cause.subject} could not tell: {cause.message}"
    if cause.kind == "no-probe":
        return ": ".join(filter(None, ("no deciding probe ran", cause.message)))
    return cause.message


def reason_line(cause: Cause, versions: Mapping[str, str]) -> str:
    """The cause, and who is involved in one cell. ``versions`` are those of that cell."""
    line = cause_line(cause)
    if cause.kind == "fatal-note":
        return f"{line}: {cause.message}"
    if cause.kind == "borrowed-conflict":
        return f"the borrowed {cause.subject} is {versions[cause.subject]}, but {line}"
    if cause.blame and (parties := _parties(cause.blame, versions)):
        line += f" ({'; '.join(parties)})"
    if tests := cause.tests:
        line += f"; {tests.failed} of {tests.total} tests failed, {tests.sharing} with this error"
    return line


def _parties(blame: Blame, versions: Mapping[str, str]) -> list[str]:
    parties = []
    if blame.asker:
        verb = "asked by" if blame.missing else "in"
        words = [verb, blame.asker, versions.get(blame.asker), blame.where and f"at {blame.where}"]
        parties.append(" ".join(filter(None, words)))
    if blame.lacker and blame.missing:
        parties.append(f"{blame.lacker} {versions.get(blame.lacker)} lacks it")
    elif blame.asker and blame.missing and ":" not in blame.missing:
        parties.append("no installed distribution has it")
    return parties
