"""Resolving the cells of one matrix."""

import re
import threading
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any, TypeVar

from msgspec import Struct, structs
from packaging.requirements import Requirement

from smokegrid.errors import UndecidedError
from smokegrid.matrix.model import Cell, Matrix
from smokegrid.resolve.frozen import frozen_entry
from smokegrid.resolve.interpreters import Interpreter
from smokegrid.resolve.local import local_requirement
from smokegrid.resolve.lock import Lock, Refusal
from smokegrid.resolve.refusals import rests_on_pins, rests_on_scarcity
from smokegrid.resolve.request import Request
from smokegrid.resolve.settings import Settings

T = TypeVar("T")


class _Stored(Struct):
    answer: Lock | Refusal


class Resolver:
    """Safe to call from several threads. ``host`` names what decides which wheels fit."""

    def __init__(self, matrix: Matrix, host: str, use_cache: bool = True) -> None:
        self.settings = Settings.load(matrix.sources)
        self._matrix, self._host, self._use_cache = matrix, host, use_cache
        self._answers: dict[Hashable, Any] = {}
        self._turns: dict[Hashable, threading.Lock] = {}
        self._refreshed: set[str] = set()

    def request(self, cell: Cell, interpreter: Interpreter) -> Request:
        matrix = self._matrix
        local = [
            self._once((x, interpreter), local_requirement, x, interpreter, self.settings)
            for x in matrix.local
        ]
        pins = [self._pin(name, version) for name, version in cell.pins.items() if version]
        return Request(interpreter, (*matrix.requires, *local, *pins), no_deps=matrix.locked)

    def resolve(self, cell: Cell, request: Request) -> Lock | Refusal:
        matrix = self._matrix
        question = (self._host, request, cell, matrix.overrides, matrix.build)
        moving = any(re.search(r"@\s*(?!file:)", x) for x in (*matrix.requires, *matrix.overrides))
        entry = None if moving else frozen_entry(self.settings, *question)
        if self._use_cache and entry and (stored := entry.read(_Stored)):
            return stored.answer
        answer = self._forcing(cell, request)
        if isinstance(answer, Lock):
            answer = self._without_absent(cell, request, answer)
        if entry and not (isinstance(answer, Refusal) and answer.verdict == "undecided"):
            entry.write(_Stored(answer))
        return answer

    def _pin(self, name: str, version: str) -> str:
        extras = ",".join(self._matrix.extras.get(name, ()))
        return f"{name}[{extras}]=={version}" if extras else f"{name}=={version}"

    def _forcing(self, cell: Cell, request: Request) -> Lock | Refusal:
        """Overrides apply only where the packages' own metadata leaves no way."""
        plain = self._building(request)
        overrides = tuple(filter(None, (self._override(x, cell) for x in self._matrix.overrides)))
        if not (overrides and isinstance(plain, Refusal) and plain.verdict == "conflict"):
            return plain
        forced = self._building(replace(request, overrides=overrides))
        if isinstance(forced, Refusal):
            return forced
        return structs.replace(forced, forced=plain.reason)

    def _override(self, text: str, cell: Cell) -> str | None:
        """An override of an axis's package could only replace the pin by another version."""
        name = Requirement(text).name
        if name not in cell.pins:
            return text
        version = cell.pins[name]
        return self._pin(name, version) if version else None

    def _building(self, request: Request) -> Lock | Refusal:
        """A package in ``build`` is built only where it has no wheel."""
        while isinstance(answer := self._checked(request), Refusal):
            lacking = [
                name
                for name in self._matrix.build
                if name not in request.build
                and answer.verdict == "no-wheel"
                and re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w-])", answer.detail)
            ]
            if not lacking:
                break
            request = replace(request, build=(*request.build, *lacking))
        return answer

    def _checked(self, request: Request) -> Lock | Refusal:
        """uv stops at the first conflict, which may hide a pin that the index does not have."""
        answer = self._ask(request)
        if isinstance(answer, Lock) or answer.verdict != "conflict":
            return answer
        for root in request.roots:
            deep = rests_on_scarcity(answer)
            alone = replace(request, roots=(root,), overrides=(), no_deps=not deep)
            found = self._once(alone, alone.ask, self.settings, *self._refresh)
            if isinstance(found, Refusal) and found.verdict == "undecided":
                return found
            if (
                isinstance(found, Refusal)
                and found.verdict == "conflict"
                and rests_on_scarcity(found)
            ):
                return Refusal("undecided", f"{found.reason}, which the index lacks", found.detail)
        return answer

    def _ask(self, request: Request) -> Lock | Refusal:
        """Pins that were already looked up can show their conflict with no network."""
        if len(request.roots) > 1 and self._refreshed.issuperset(request.roots):
            quick = request.ask(self.settings, "--offline")
            if isinstance(quick, Refusal) and rests_on_pins(quick, request.pins):
                return quick
        answer = request.ask(self.settings, *self._refresh)
        self._refreshed.update(request.roots)
        return answer

    @property
    def _refresh(self) -> list[str]:
        """uv's copy of an index page may lack the newest release."""
        return [] if self.settings.offline else ["--refresh"]

    def _without_absent(self, cell: Cell, request: Request, lock: Lock) -> Lock | Refusal:
        """A package that must be absent, yet is required, rules the cell out."""
        absent = [name for name, version in cell.pins.items() if version is None]
        if not (present := [x.name for x in lock.packages if x.name in absent]):
            return lock
        # An older release of something unpinned may do without it.
        barred = replace(request, constraints=tuple(f"{name}<0.dev0" for name in absent))
        answer = barred.ask(self.settings)
        if isinstance(answer, Lock):
            return answer
        if "No solution found" not in answer.detail:
            return answer
        for root in request.roots:
            alone = replace(request, roots=(root,))
            found = self._once(alone, alone.ask, self.settings)
            if isinstance(found, Lock) and any(x.name == present[0] for x in found.packages):
                asker = root.partition("@")[0].strip()
                return Refusal("conflict", f"{asker} requires {present[0]}, which must be absent")
        return Refusal("conflict", f"the other packages require {present[0]}, which must be absent")

    def _once(self, key: Hashable, work: Callable[..., T], *arguments: object) -> T:
        with self._turns.setdefault(key, threading.Lock()):
            if key not in self._answers:
                try:
                    self._answers[key] = work(*arguments)
                except UndecidedError as error:
                    self._answers[key] = error
        answer: T | UndecidedError = self._answers[key]
        if isinstance(answer, UndecidedError):
            raise answer
        return answer
