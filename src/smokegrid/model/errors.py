"""Exit statuses, and one error class for each that is not success."""

from collections.abc import Iterable
from difflib import get_close_matches
from enum import IntEnum


class Status(IntEnum):
    DONE = 0
    REFUSED = 1
    BAD_INPUT = 2
    UNDECIDED = 3


def exit_status(*, refused: bool = False, undecided: bool = False) -> Status:
    """The rule of every command: a no outranks what is not known, which is never a yes."""
    if refused:
        return Status.REFUSED
    return Status.UNDECIDED if undecided else Status.DONE


class SmokegridError(Exception):
    """An error that the command prints as a message, with no traceback."""

    status: Status


class RefusedError(SmokegridError):
    """A check ran, and its answer is no."""

    status = Status.REFUSED


class BadInputError(SmokegridError):
    """A file or an argument is wrong."""

    status = Status.BAD_INPUT


class UndecidedError(SmokegridError):
    """The harness could not find out: index, credentials, disk or interpreter."""

    status = Status.UNDECIDED


def suggest(word: str, choices: Iterable[str]) -> str:
    """The end of an error message about a word that is not one of ``choices``."""
    known = sorted(choices)
    if close := get_close_matches(word, known, n=1):
        return f"did you mean {close[0]!r}?"
    return f"choose from: {', '.join(known)}" if known else "there is none to choose from"
