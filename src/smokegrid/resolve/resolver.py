"""Resolving the cells of one matrix."""

import re
import threading
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any, TypeVar

from msgspec import Struct, structs
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from smokegrid.errors import UndecidedError
from smokegrid.matrix.model import Cell, Matrix
from smokegrid.resolve.borrow import Loan, take_loan
from smokegrid.resolve.bundle import read_manifest
from smokegrid.resolve.frozen import frozen_entry
from smokegrid.resolve.interpreters import Interpreter, find_interpreter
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
        self._bundled = read_manifest(matrix.bundle).cells if matrix.bundle else None

    @property
    def loan(self) -> Loan | None:
        borrow, names = self._matrix.borrow, self._matrix.axis_names
        return self._once(borrow, take_loan, borrow, names) if borrow.patterns else None

    def interpreter(self, cell: Cell) -> Interpreter:
        """Borrowed packages were built for their own interpreter."""
        if not (loan := self.loan):
            return find_interpreter(cell.python)
        if not f"{loan.interpreter.version}.".startswith(f"{cell.python}."):
            raise UndecidedError(
                f"the borrowed packages are for Python {loan.interpreter.version}, "
                f"not {cell.python}"
            )
        return loan.interpreter

    def request(self, cell: Cell, interpreter: Interpreter) -> Request:
        matrix = self._matrix
        if self._bundled is not None:
            if str(cell) not in self._bundled:
                raise UndecidedError("the bundle does not hold this cell")
            return Request(interpreter, self._lent(cell, self._bundled[str(cell)].roots))
        local = [
            self._once((x, interpreter), local_requirement, x, interpreter, self.settings)
            for x in matrix.local
        ]
        pins = [self._pin(name, version) for name, version in cell.pins.items() if version]
        roots = self._lent(cell, (*matrix.requires, *local, *pins))
        return Request(interpreter, roots, no_deps=matrix.locked)

    def resolve(self, cell: Cell, request: Request) -> Lock | Refusal:
        matrix = self._matrix
        if self._bundled is not None:
            return self._from_bundle(cell, request, self._bundled[str(cell)].answer)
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

    def _lent(self, cell: Cell, roots: tuple[str, ...]) -> tuple[str, ...]:
        """A borrowed package takes the place of a requirement, but never of a pin."""
        if not (loan := self.loan):
            return roots
        extras = {x.name: ",".join(sorted(x.extras)) for x in map(Requirement, roots)}
        lent = []
        for name, package in loan.packages.items():
            pin = cell.pins.get(name, package.version)
            if pin and not SpecifierSet(f"=={pin}").contains(package.version, prereleases=True):
                raise UndecidedError(f"the borrowed {name} is {package.version}, not {pin}")
            if pin:
                lent.append(f"{name}[{extras.get(name, '')}] @ {package.wheel.as_uri()}")
        kept = (root for root in roots if Requirement(root).name not in loan.packages)
        return (*lent, *kept)

    def _from_bundle(self, cell: Cell, request: Request, stored: Lock | Refusal) -> Lock | Refusal:
        """With borrowed packages the lock is resolved again, held to the bundle's versions."""
        if isinstance(stored, Refusal) or not (loan := self.loan):
            return stored
        held = [f"{x.name}=={x.version}" for x in stored.packages if x.name not in loan.packages]
        overrides = self._overrides(cell) if stored.forced else ()
        answer = replace(request, overrides=overrides, constraints=tuple(held)).ask(self.settings)
        if isinstance(answer, Refusal):  # another version, which is not here, might have done
            advice = "; bundle again with --borrow NAME==VERSION"
            return Refusal("undecided", answer.reason + advice, answer.detail)
        return structs.replace(stored, packages=answer.packages)

    def _pin(self, name: str, version: str) -> str:
        extras = ",".join(self._matrix.extras.get(name, ()))
        return f"{name}[{extras}]=={version}" if extras else f"{name}=={version}"

    def _forcing(self, cell: Cell, request: Request) -> Lock | Refusal:
        """Overrides apply only where the packages' own metadata leaves no way."""
        plain = self._building(request)
        overrides = self._overrides(cell)
        if not overrides or isinstance(plain, Lock):
            return plain
        # A package may also declare a release that was never published.
        unpublished = (f"there is no version of {Requirement(x).name}" for x in overrides)
        if plain.verdict != "conflict" and not any(x in plain.reason for x in unpublished):
            return plain
        forced = self._building(replace(request, overrides=overrides))
        if isinstance(forced, Refusal):
            return forced
        return structs.replace(forced, forced=plain.reason)

    def _overrides(self, cell: Cell) -> tuple[str, ...]:
        return tuple(filter(None, (self._override(x, cell) for x in self._matrix.overrides)))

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
        deep = rests_on_scarcity(answer) and not rests_on_pins(answer, request.pins)
        for root in request.roots:
            alone = request.alone(root, no_deps=not deep)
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
            alone = request.alone(root, no_deps=False)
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
