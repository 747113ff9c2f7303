"""Doing a piece of work once, however many threads ask for it."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from smokegrid.model.errors import SmokegridError

T = TypeVar("T")


class Memo:
    """Remembers what each piece of work returned or raised. A second thread waits for the first."""

    def __init__(self) -> None:
        self._outcomes: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, threading.Lock] = {}

    def call(self, work: Callable[..., T], *arguments: Hashable) -> T:
        """Return ``work(*arguments)``, which is run only the first time."""
        key = (work, arguments)
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._outcomes:
                try:
                    self._outcomes[key] = work(*arguments)
                except SmokegridError as error:
                    self._outcomes[key] = error
        outcome: T | SmokegridError = self._outcomes[key]
        if isinstance(outcome, SmokegridError):
            raise outcome
        return outcome
