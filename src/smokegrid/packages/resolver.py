"""From a case's packages to the plan that installs them, or to why there is none."""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from msgspec import Struct, structs
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from smokegrid.model.case import Exact, Local, Refusal, Resolution, Resolve, Sources, Target
from smokegrid.model.errors import UndecidedError
from smokegrid.model.results import Host
from smokegrid.model.values import requirement_line, requirement_name, without_version
from smokegrid.packages.borrow import BorrowedPackages, borrow_packages
from smokegrid.packages.emulator import EMULATED_PLATFORM, Emulation, open_emulator
from smokegrid.packages.frozen import frozen_entry
from smokegrid.packages.install import InstallPlan
from smokegrid.packages.interpreters import (
    Interpreter,
    any_interpreter,
    find_interpreter,
    inspect_interpreter,
)
from smokegrid.packages.local import local_requirement
from smokegrid.packages.memo import Memo
from smokegrid.packages.request import Request, ResolverAnswer
from smokegrid.packages.settings import Settings
from smokegrid.packages.solver import Solver
from smokegrid.system.cache import cache_dir

SettingsLoader = Callable[[Sources], Settings]  # a Ray node uses the driver's settings


class _StoredAnswer(Struct):
    answer: Resolution | Refusal


class Resolver:
    """Resolves cases for one host. Work that cases have in common is done once, in any thread."""

    def __init__(
        self,
        host: Host,
        load_settings: SettingsLoader = Settings.load,
        emulation: Emulation | None = None,
    ) -> None:
        self._host = host
        self._load_settings = load_settings
        self._emulation = emulation
        self._memo = Memo()

    def emulates(self, target: Target) -> bool:
        """Whether a case for ``target`` runs under the emulator."""
        return bool(self._emulation) and target.platform == EMULATED_PLATFORM != self._host.platform

    def plan(
        self, packages: Resolve | Exact, target: Target, use_cache: bool = True
    ) -> InstallPlan | Refusal:
        """Say how to install ``packages`` here. Another platform is emulated or replayed."""
        if isinstance(packages, Exact):
            named = None
            if packages.interpreter:
                named = self._memo.call(inspect_interpreter, Path(packages.interpreter))
            plan = self._plan_exact(packages, named or find_interpreter(target.python), target)
        else:
            plan = self._plan_resolved(packages, target, use_cache)
        if isinstance(plan, Refusal) or not self.emulates(target):
            return plan
        emulator = self._memo.call(open_emulator, self._emulation, target, plan.interpreter)
        return replace(plan, emulator=emulator, target=self._foreign(target, plan.interpreter))

    def _plan_resolved(
        self, packages: Resolve, target: Target, use_cache: bool
    ) -> InstallPlan | Refusal:
        borrowed = self._borrowed(packages)
        interpreter = _interpreter_for(target, borrowed)
        foreign = self._foreign(target, interpreter)
        if foreign and borrowed:
            raise UndecidedError(f"borrowed packages are this machine's, not {target.platform}'s")
        request = Request(interpreter, self._roots(packages, interpreter), target=foreign)
        if foreign:
            _check_builds_are_pure(packages.local, request)
        if packages.bundled:
            answer = self._from_bundle(packages, request, packages.bundled)
        else:
            answer = self._resolve(packages, request, use_cache)
        if isinstance(answer, Refusal):
            return answer

        # What was only borrowed along is not under test.
        borrowed_names = tuple(self.borrowed_versions(packages))
        asked = {*packages.pins, *map(requirement_name, packages.requirements)}
        subjects = []
        for root in request.requirements:
            if root.name in asked or root.name not in borrowed_names:
                subjects.append(root.name)
        settings = self.settings(packages.sources)
        plan = InstallPlan(interpreter, answer, settings, tuple(subjects), borrowed_names)
        if foreign and not self.emulates(target):
            return self._replay(plan, packages, use_cache)
        return plan

    def _foreign(self, target: Target, interpreter: Interpreter) -> Target | None:
        """What to tell uv of a target that is not this host."""
        if target.platform in (None, self._host.platform):
            return None
        return replace(target, python=interpreter.version)

    def _replay(self, plan: InstallPlan, packages: Resolve, use_cache: bool) -> InstallPlan:
        """Put this host's builds in place of another platform's, with what only they need.

        A pure wheel gets nothing: a dependency that it declares for one platform is a real fault.
        """
        kept, pins, overrides = [], [], []
        for package in plan.resolution.packages:
            if package.built or package.direct or all(map(_is_pure, package.wheels)):
                kept.append(package)
                overrides.append(f"{package.name}; sys_platform == 'none'")  # leaves it out
            else:
                pins.append(f"{package.name}=={package.version}")
        if not pins:
            return plan
        request = Request(plan.interpreter, tuple(pins), (*pins, *overrides))
        stand_ins = self._resolve(Resolve(sources=packages.sources), request, use_cache)
        if isinstance(stand_ins, Refusal):
            raise UndecidedError(f"cannot replay it here (try --emulate): {stand_ins.reason}")
        added = sorted(stand_ins.versions.keys() - plan.resolution.versions.keys())
        resolution = structs.replace(plan.resolution, packages=(*kept, *stand_ins.packages))
        return replace(plan, resolution=resolution, added=tuple(added))

    def resolve_for(
        self, packages: Resolve, target: Target, use_cache: bool = True
    ) -> tuple[tuple[str, ...], ResolverAnswer]:
        """Resolve on behalf of another machine or Python. Also returns all that was asked for."""
        interpreter = any_interpreter(target.python)
        request = Request(interpreter, self._roots(packages, interpreter), target=target)
        return request.roots, self._resolve(packages, request, use_cache)

    def settings(self, sources: Sources) -> Settings:
        """The user's uv settings, with ``sources`` laid over them."""
        return self._memo.call(self._load_settings, sources)

    def borrowed_versions(self, packages: Resolve) -> dict[str, str]:
        """The version of each package that the case borrows."""
        borrowed = self._borrowed(packages)
        if not borrowed:
            return {}
        return {name: wheel.version for name, wheel in borrowed.packages.items()}

    def _plan_exact(
        self, packages: Exact, interpreter: Interpreter, target: Target
    ) -> InstallPlan | Refusal:
        # A lock has already chosen its files, so no cutoff applies.
        settings = replace(self.settings(packages.sources), exclude_newer=None)
        locked = packages.packages
        if packages.local:
            roots = self._local_roots(packages.local, interpreter, packages.sources)
            request = Request(interpreter, tuple(roots), no_deps=True)
            if self.emulates(target):
                request = replace(request, target=self._foreign(target, interpreter))
                _check_builds_are_pure(packages.local, request)
            answer = request.ask(settings)
            if isinstance(answer, Refusal):
                return answer
            locked += answer.packages
        subjects = packages.subjects or tuple(package.name for package in locked)
        return InstallPlan(interpreter, Resolution(locked), settings, subjects)

    def _solver(self, packages: Resolve) -> Solver:
        return self._memo.call(self._new_solver, packages.sources)

    def _new_solver(self, sources: Sources) -> Solver:
        return Solver(self.settings(sources))

    def _borrowed(self, packages: Resolve) -> BorrowedPackages | None:
        if not packages.borrow.patterns:
            return None
        return self._memo.call(borrow_packages, packages.borrow, tuple(packages.pins))

    def _local_roots(
        self, projects: Iterable[Local], interpreter: Interpreter, sources: Sources
    ) -> list[str]:
        """A requirement for the wheel of each local project. No cutoff applies to its build."""
        sources = replace(sources, exclude_newer=None)
        return [self._memo.call(self._build, local, interpreter, sources) for local in projects]

    def _build(self, local: Local, interpreter: Interpreter, sources: Sources) -> str:
        return local_requirement(local, interpreter, self.settings(sources))

    def _roots(self, packages: Resolve, interpreter: Interpreter) -> tuple[str, ...]:
        """All that is asked for. A borrowed package takes the place of a requirement, not a pin."""
        roots = list(packages.requirements)
        if not packages.bundled:
            roots += self._local_roots(packages.local, interpreter, packages.sources)
            for name, version in packages.pins.items():
                if version:
                    roots.append(_pin(packages, name))
        borrowed = self._borrowed(packages)
        if not borrowed:
            return tuple(roots)

        extras = {root.name: sorted(root.extras) for root in map(Requirement, roots)}
        taken = []
        for name, wheel in borrowed.packages.items():
            pin = packages.pins.get(name, wheel.version)
            if pin and not SpecifierSet(f"=={pin}").contains(wheel.version, prereleases=True):
                raise UndecidedError(f"the borrowed {name} is {wheel.version}, not {pin}")
            if pin:
                taken.append(requirement_line(name, extras.get(name, ()), wheel.wheel.as_uri()))
        others = [root for root in roots if requirement_name(root) not in borrowed.packages]
        return (*taken, *others)

    def _from_bundle(
        self, packages: Resolve, request: Request, stored: ResolverAnswer
    ) -> ResolverAnswer:
        """Take a bundle's answer. With borrowed packages, resolve again within its versions."""
        borrowed = self.borrowed_versions(packages)
        if isinstance(stored, Refusal) or not borrowed:
            return stored
        own, constraints = {}, []
        for package in stored.packages:
            if package.name not in borrowed:
                own[package.name] = package
                constraints.append(f"{package.name}==={package.version}")
        request = replace(request, constraints=tuple(constraints))
        if stored.forced:
            request = replace(request, overrides=_overrides(packages, request))
        answer = request.ask(self.settings(packages.sources))
        if isinstance(answer, Refusal):  # another version, which is not here, might have done
            advice = "; bundle again with --borrow NAME==VERSION"
            return Refusal("undecided", answer.reason + advice, answer.detail)
        chosen = tuple(own.get(package.name, package) for package in answer.packages)
        return structs.replace(stored, packages=chosen)

    def _resolve(self, packages: Resolve, request: Request, use_cache: bool) -> ResolverAnswer:
        """Resolve, or reuse the answer of an earlier run if the sources cannot have changed."""
        entry = None
        lines = (*packages.requirements, *packages.overrides)
        if not any(re.search(r"@\s*(?!file:.*\.whl)", line) for line in lines):
            rules = (packages.pins, packages.overrides, packages.build, packages.loosen)
            question = (self._host.platform, self._host.libc, request, rules)
            entry = frozen_entry(self.settings(packages.sources), *question)
        if use_cache and entry and (stored := entry.read(_StoredAnswer)):
            return stored.answer
        answer = self._with_named_builds(packages, request)
        if entry and not (isinstance(answer, Refusal) and answer.verdict == "undecided"):
            entry.write(_StoredAnswer(answer))
        return answer

    def _with_named_builds(self, packages: Resolve, request: Request) -> ResolverAnswer:
        """Resolve so that a pin of 1.0 installs 1.0+local only if plain 1.0 has no wheel."""
        answer = self._without_absent(packages, request)
        for loose, root in zip(request.roots, request.requirements, strict=True):
            if isinstance(answer, Refusal):
                break
            pin = request.pins.get(root.name, "+")
            if "+" in pin or "+" not in answer.versions.get(root.name, ""):
                continue
            if str(root.specifier) != f"=={pin}" or root.marker:
                continue
            exact = f"{requirement_line(root.name, sorted(root.extras))}==={pin}"
            plain = self._solver(packages).alone(request, exact)
            if isinstance(plain, Resolution):
                roots = tuple(exact if line == loose else line for line in request.roots)
                return self._with_named_builds(packages, replace(request, roots=roots))
            if plain.failure:
                return plain
        return answer

    def _without_absent(self, packages: Resolve, request: Request) -> ResolverAnswer:
        """Resolve so that no package which must be absent is installed."""
        answer = self._with_loosening(packages, request)
        if isinstance(answer, Refusal):
            return answer
        absent = [name for name, version in packages.pins.items() if version is None]
        present = next(filter(answer.versions.__contains__, absent), None)
        if not present:
            return answer

        # An older release of something unpinned may do without it.
        barred = replace(request, constraints=tuple(f"{name}<0.dev0" for name in absent))
        answer = self._with_loosening(packages, barred)
        if isinstance(answer, Resolution) or answer.failure:
            return answer
        for root in request.roots:
            alone = self._solver(packages).alone(request, root, no_deps=False)
            if isinstance(alone, Resolution) and present in alone.versions:
                asker = root.partition("@")[0].strip().replace("===", "==")
                return Refusal("conflict", f"{asker} requires {present}, which must be absent")
        return Refusal("conflict", f"the other packages require {present}, which must be absent")

    def _with_loosening(self, packages: Resolve, request: Request) -> ResolverAnswer:
        """Resolve, dropping the version of a requirement that a package in ``loosen`` rules out."""
        first = answer = self._with_overrides(packages, request)
        while isinstance(answer, Refusal) and answer.verdict == "conflict":
            ruled_out = set()
            for item in answer.declared:
                if item.asker in packages.loosen and item.name not in packages.pins:
                    ruled_out.add(item.name)
            roots = _loosened(request.roots, ruled_out)
            if roots == request.roots:
                break
            request = replace(request, roots=roots)
            answer = self._with_overrides(packages, request)
        if isinstance(first, Refusal) and isinstance(answer, Resolution):
            return structs.replace(answer, forced=first.reason)
        return answer

    def _with_overrides(self, packages: Resolve, request: Request) -> ResolverAnswer:
        """Resolve, with the overrides only if the packages' own metadata leaves no way."""
        solver = self._solver(packages)
        plain = solver.solve(request, packages.build)
        overrides = _overrides(packages, request)
        if not overrides or isinstance(plain, Resolution):
            return plain
        # A package may also declare a release that was never published.
        unpublished = any(requirement_name(line) in plain.unpublished for line in overrides)
        if plain.verdict != "conflict" and not unpublished:
            return plain
        forced = solver.solve(replace(request, overrides=overrides), packages.build)
        if isinstance(forced, Refusal):
            return forced
        return structs.replace(forced, forced=plain.reason)


def _interpreter_for(target: Target, borrowed: BorrowedPackages | None) -> Interpreter:
    """Find the case's interpreter. Borrowed packages were built for their own."""
    if not borrowed:
        return find_interpreter(target.python)
    version = borrowed.interpreter.version
    if not f"{version}.".startswith(f"{target.python}."):
        raise UndecidedError(f"the borrowed packages are for Python {version}, not {target.python}")
    return borrowed.interpreter


def _is_pure(wheel: str) -> bool:
    return "-any.whl" in wheel.rpartition("/")[2]


def _check_builds_are_pure(local: Collection[Local], request: Request) -> None:
    """Refuse a project that was built into a wheel for this host, which uv would blame on it."""
    given = {project.path.name for project in local}
    for root in request.direct:
        address = str(root.url)
        is_built = address.startswith((cache_dir() / "wheels").as_uri())
        if is_built and not _is_pure(address) and unquote(address).split("/")[-1] not in given:
            raise UndecidedError(
                f"{root.name} has native code, which cannot be built here for another platform; "
                "give a wheel that was built for it"
            )


def _pin(packages: Resolve, name: str) -> str:
    """Write an axis's pin as a requirement."""
    return f"{requirement_line(name, packages.extras.get(name, ()))}=={packages.pins[name]}"


def _overrides(packages: Resolve, request: Request) -> tuple[str, ...]:
    """The overrides to give uv.

    One that names a pin, a working copy or an address forces that very package. It can never put
    another in its place.
    """
    fixed = {*packages.pins, *(root.name for root in request.direct)}
    if packages.bundled:  # where a working copy has become a pin among the requirements
        fixed.update(request.pins)
    lines = []
    for line in packages.overrides:
        name = requirement_name(line)
        if name in fixed:
            lines += [root for root in request.roots if requirement_name(root) == name]
        else:
            lines.append(line)
    return tuple(lines)


def _loosened(roots: Iterable[str], names: Collection[str]) -> tuple[str, ...]:
    """``roots`` with no version for the packages in ``names``. An address stays."""
    lines = []
    for root in roots:
        if requirement_name(root) in names and not Requirement(root).url:
            root = without_version(root)
        lines.append(root)
    return tuple(lines)
