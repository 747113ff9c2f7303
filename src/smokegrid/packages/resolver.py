"""From a case's packages to the plan that installs them, or to why there is none."""

import re
import threading
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any, TypeVar

from msgspec import Struct, structs
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from smokegrid.model.case import Exact, Local, Refusal, Resolution, Resolve, Sources, Target
from smokegrid.model.errors import UndecidedError
from smokegrid.model.results import Host
from smokegrid.model.values import requirement_name
from smokegrid.packages.borrow import BorrowedPackages, borrow_packages
from smokegrid.packages.frozen import frozen_entry
from smokegrid.packages.install import InstallPlan
from smokegrid.packages.interpreters import Interpreter, any_interpreter, find_interpreter
from smokegrid.packages.local import local_requirement
from smokegrid.packages.refusals import rests_on_pins, rests_on_scarcity
from smokegrid.packages.request import Request, target_flags
from smokegrid.packages.settings import Settings

T = TypeVar("T")
SettingsLoader = Callable[[Sources], Settings]  # a Ray node uses the driver's settings


class _Stored(Struct):
    answer: Resolution | Refusal


class Resolver:
    """Resolves cases for one host. Work that cases have in common is done once, in any thread."""

    def __init__(self, host: Host, load_settings: SettingsLoader = Settings.load) -> None:
        self._host = host
        self._load_settings = load_settings
        self._answers: dict[Hashable, Any] = {}
        self._turns: dict[Hashable, threading.Lock] = {}
        self._refreshed: set[str] = set()

    def plan(
        self, packages: Resolve | Exact, target: Target, use_cache: bool = True
    ) -> InstallPlan | Refusal:
        """How to install ``packages`` on this host."""
        settings = self.settings(packages.sources)
        if isinstance(packages, Exact):
            return self._plan_exact(packages, find_interpreter(target.python), settings)

        borrowed = self._borrowed(packages)
        interpreter = _interpreter_for(target, borrowed)
        request = Request(interpreter, self._roots(packages, interpreter))
        if packages.bundled:
            answer = self._from_bundle(packages, request, packages.bundled)
        else:
            answer = self._resolve(packages, request, use_cache)
        if isinstance(answer, Refusal):
            return answer

        # What was only borrowed along is not under test.
        names = tuple(borrowed.packages) if borrowed else ()
        asked = {*packages.pins, *map(requirement_name, packages.requirements)}
        roots = map(requirement_name, request.roots)
        subjects = tuple(name for name in roots if name in asked or name not in names)
        return InstallPlan(interpreter, answer, settings, subjects, names)

    def resolve_for(
        self, packages: Resolve, target: Target
    ) -> tuple[tuple[str, ...], Resolution | Refusal]:
        """Resolve on behalf of another machine. Also returns all that was asked for."""
        interpreter = any_interpreter(target.python)
        roots = self._roots(packages, interpreter)
        request = Request(interpreter, roots, target=target_flags(target))
        return roots, self._resolve(packages, request, use_cache=True)

    def settings(self, sources: Sources) -> Settings:
        return self._once(sources, self._load_settings, sources)

    def borrowed_versions(self, packages: Resolve) -> dict[str, str]:
        borrowed = self._borrowed(packages)
        return (
            {name: wheel.version for name, wheel in borrowed.packages.items()} if borrowed else {}
        )

    def _plan_exact(
        self, packages: Exact, interpreter: Interpreter, settings: Settings
    ) -> InstallPlan | Refusal:
        locked = packages.packages
        if packages.local:
            roots = tuple(
                self._built(local, interpreter, packages.sources) for local in packages.local
            )
            answer = Request(interpreter, roots, no_deps=True).ask(settings)
            if isinstance(answer, Refusal):
                return answer
            locked += answer.packages
        subjects = packages.subjects or tuple(package.name for package in locked)
        return InstallPlan(interpreter, Resolution(locked), settings, subjects)

    def _borrowed(self, packages: Resolve) -> BorrowedPackages | None:
        borrow, pinned = packages.borrow, tuple(packages.pins)
        if not borrow.patterns:
            return None
        return self._once((borrow, pinned), borrow_packages, borrow, pinned)

    def _built(self, local: Local, interpreter: Interpreter, sources: Sources) -> str:
        """A requirement for the wheel of a local project. A cut-off date does not apply to it."""
        sources = replace(sources, exclude_newer=None)
        key = (local, interpreter, sources)
        return self._once(key, local_requirement, local, interpreter, self.settings(sources))

    def _roots(self, packages: Resolve, interpreter: Interpreter) -> tuple[str, ...]:
        """All that is asked for. A borrowed package takes the place of a requirement, not a pin."""
        roots = list(packages.requirements)
        if not packages.bundled:
            roots += [self._built(local, interpreter, packages.sources) for local in packages.local]
            roots += [_pin(packages, name) for name, version in packages.pins.items() if version]
        if not (borrowed := self._borrowed(packages)):
            return tuple(roots)

        extras = {root.name: ",".join(sorted(root.extras)) for root in map(Requirement, roots)}
        taken = []
        for name, wheel in borrowed.packages.items():
            pin = packages.pins.get(name, wheel.version)
            if pin and not SpecifierSet(f"=={pin}").contains(wheel.version, prereleases=True):
                raise UndecidedError(f"the borrowed {name} is {wheel.version}, not {pin}")
            if pin:
                taken.append(f"{name}[{extras.get(name, '')}] @ {wheel.wheel.as_uri()}")
        return (
            *taken,
            *(root for root in roots if requirement_name(root) not in borrowed.packages),
        )

    def _resolve(
        self, packages: Resolve, request: Request, use_cache: bool
    ) -> Resolution | Refusal:
        settings, host = self.settings(packages.sources), self._host
        question = (
            host.platform,
            host.libc,
            request,
            packages.pins,
            packages.overrides,
            packages.build,
        )
        lines = (*packages.requirements, *packages.overrides)
        moving = any(re.search(r"@\s*(?!file:)", line) for line in lines)
        entry = None if moving else frozen_entry(settings, *question)
        if use_cache and entry and (stored := entry.read(_Stored)):
            return stored.answer
        answer = self._forcing(packages, request)
        if isinstance(answer, Resolution):
            answer = self._without_absent(packages, request, answer)
        if entry and not (isinstance(answer, Refusal) and answer.verdict == "undecided"):
            entry.write(_Stored(answer))
        return answer

    def _from_bundle(
        self, packages: Resolve, request: Request, stored: Resolution | Refusal
    ) -> Resolution | Refusal:
        """With borrowed packages the case is resolved again, held to the bundle's versions."""
        if isinstance(stored, Refusal) or not (borrowed := self._borrowed(packages)):
            return stored
        own = (package for package in stored.packages if package.name not in borrowed.packages)
        held = tuple(f"{package.name}=={package.version}" for package in own)
        overrides = _overrides(packages) if stored.forced else ()
        request = replace(request, overrides=overrides, constraints=held)
        answer = request.ask(self.settings(packages.sources))
        if isinstance(answer, Refusal):  # another version, which is not here, might have done
            advice = "; bundle again with --borrow NAME==VERSION"
            return Refusal("undecided", answer.reason + advice, answer.detail)
        return structs.replace(stored, packages=answer.packages)

    def _forcing(self, packages: Resolve, request: Request) -> Resolution | Refusal:
        """Resolve, with the overrides only if the packages' own metadata leaves no way."""
        plain = self._building(packages, request)
        overrides = _overrides(packages)
        if not overrides or isinstance(plain, Resolution):
            return plain
        # A package may also declare a release that was never published.
        unpublished = (f"there is no version of {requirement_name(line)}" for line in overrides)
        if plain.verdict != "conflict" and not any(words in plain.reason for words in unpublished):
            return plain
        forced = self._building(packages, replace(request, overrides=overrides))
        if isinstance(forced, Refusal):
            return forced
        return structs.replace(forced, forced=plain.reason)

    def _building(self, packages: Resolve, request: Request) -> Resolution | Refusal:
        """Resolve, building a package in ``build`` only where it has no wheel."""
        while isinstance(answer := self._checked(request, packages.sources), Refusal):
            lacking = [
                name
                for name in packages.build
                if name not in request.build
                and answer.verdict == "no-wheel"
                and re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w-])", answer.detail)
            ]
            if not lacking:
                break
            request = replace(request, build=(*request.build, *lacking))
        return answer

    def _checked(self, request: Request, sources: Sources) -> Resolution | Refusal:
        """uv stops at the first conflict, which may hide a pin that the index does not have."""
        settings = self.settings(sources)
        answer = self._ask(request, settings)
        if isinstance(answer, Resolution) or answer.verdict != "conflict":
            return answer
        deep = rests_on_scarcity(answer) and not rests_on_pins(answer, request.pins)
        for root in request.roots:
            alone = request.alone(root, no_deps=not deep)
            found = self._once((alone, sources), alone.ask, settings, *_refresh(settings))
            if isinstance(found, Resolution):
                continue
            if found.verdict == "undecided":
                return found
            if found.verdict == "conflict" and rests_on_scarcity(found):
                return Refusal("undecided", f"{found.reason}, which the index lacks", found.detail)
        return answer

    def _ask(self, request: Request, settings: Settings) -> Resolution | Refusal:
        """Pins that were already looked up can show their conflict with no network."""
        if (
            settings.indexes
            and len(request.roots) > 1
            and self._refreshed.issuperset(request.roots)
        ):
            quick = request.ask(settings, "--offline")
            if isinstance(quick, Refusal) and rests_on_pins(quick, request.pins):
                return quick
        answer = request.ask(settings, *_refresh(settings))
        self._refreshed.update(request.roots)
        return answer

    def _without_absent(
        self, packages: Resolve, request: Request, resolution: Resolution
    ) -> Resolution | Refusal:
        """A package that must be absent, yet is required, rules the cell out."""
        absent = [name for name, version in packages.pins.items() if version is None]
        present = [package.name for package in resolution.packages if package.name in absent]
        if not present:
            return resolution
        # An older release of something unpinned may do without it.
        settings = self.settings(packages.sources)
        barred = replace(request, constraints=tuple(f"{name}<0.dev0" for name in absent))
        answer = barred.ask(settings)
        if isinstance(answer, Resolution) or "No solution found" not in answer.detail:
            return answer
        for root in request.roots:
            alone = request.alone(root, no_deps=False)
            found = self._once((alone, packages.sources), alone.ask, settings)
            if isinstance(found, Resolution) and any(x.name == present[0] for x in found.packages):
                asker = root.partition("@")[0].strip()
                return Refusal("conflict", f"{asker} requires {present[0]}, which must be absent")
        return Refusal("conflict", f"the other packages require {present[0]}, which must be absent")

    def _once(self, key: Hashable, work: Callable[..., T], *arguments: object) -> T:
        """``work(*arguments)``, or what it gave or raised the first time for ``key``."""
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


def _interpreter_for(target: Target, borrowed: BorrowedPackages | None) -> Interpreter:
    """Borrowed packages were built for their own interpreter."""
    if not borrowed:
        return find_interpreter(target.python)
    version = borrowed.interpreter.version
    if not f"{version}.".startswith(f"{target.python}."):
        raise UndecidedError(f"the borrowed packages are for Python {version}, not {target.python}")
    return borrowed.interpreter


def _pin(packages: Resolve, name: str) -> str:
    extras, version = ",".join(packages.extras.get(name, ())), packages.pins[name]
    return f"{name}[{extras}]=={version}" if extras else f"{name}=={version}"


def _overrides(packages: Resolve) -> tuple[str, ...]:
    """An override of a pinned package forces its pin, and cannot put another version there."""
    lines = []
    for line in packages.overrides:
        name = requirement_name(line)
        if name not in packages.pins:
            lines.append(line)
        elif packages.pins[name]:
            lines.append(_pin(packages, name))
    return tuple(lines)


def _refresh(settings: Settings) -> list[str]:
    """uv's copy of an index page may lack the newest release."""
    return [] if settings.offline else ["--refresh"]
