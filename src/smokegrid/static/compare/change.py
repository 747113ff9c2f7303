"""What became of one use in one release."""

from dataclasses import dataclass, replace
from typing import Literal

Severity = Literal["break", "review"]


@dataclass(frozen=True)
class Change:
    severity: Severity
    text: str
    error: str = ""  # the exception that the use now raises, where that is known
    old: str = ""  # signatures
    new: str = ""
    gone_at: int | None = None  # the step of the path that no longer exists
    follows: bool = False  # another use, such as the import, has the same fault and reports it
    standing: bool = False  # it is the same in the old release
    blind: str = ""  # why the release's files cannot decide it
    note: str = ""  # about the other uses that this one stands for
    unparsed: bool = False  # a file of the release could not be read

    def softened(self, why: str) -> "Change":
        """A break that is not certain is one to review."""
        if not why or self.severity != "break":
            return self
        return replace(self, severity="review", text=f"{self.text}; but {why}")
