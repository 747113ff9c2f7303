"""Resolving requirements with uv, and checking that no fault of the index shaped the answer."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

from packaging.markers import UndefinedComparison, UndefinedEnvironmentName
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion

from smokegrid.model.case import LockedPackage, Refusal, Resolution
from smokegrid.model.cause import Declared
from smokegrid.model.errors import UndecidedError
from smokegrid.model.selectors import version_order
from smokegrid.packages.held_back import HeldBack
from smokegrid.packages.memo import Memo
from smokegrid.packages.refusals import pin_conflict
from smokegrid.packages.request import Request, ResolverAnswer, spell
from smokegrid.packages.settings import Settings, local_path

LARGEST_DOWNLOAD = 16 * 2**20  # for a wheel's metadata, from a server that serves no ranges


class Solver:
    """Answers requests against one set of sources, from any number of threads."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._memo = Memo()
        self._refreshed: set[str] = set()  # packages whose index page was fetched in this run
        self._has_seen_conflict = False
        self._held_back = HeldBack(self._ask, self._ask_offline)

    def solve(self, request: Request, may_build: Collection[str] = ()) -> ResolverAnswer:
        """Resolve ``request``. A package in ``may_build`` is built only if it has no wheel."""
        # Most cells of a grid tend to conflict, and the pins' metadata shows that without uv.
        if self._has_seen_conflict:
            refusal = self._refusal_from_roots(request)
            if refusal and refusal.verdict == "conflict":
                return refusal

        cached = self._from_uv_cache(request)
        if isinstance(cached, Resolution):
            return cached
        answer = cached or self._ask(request)
        while isinstance(answer, Refusal):
            to_build = set(may_build).intersection(answer.wheelless).difference(request.build)
            if not to_build:
                return self._name_wheelless(
                    request, self._confirm_refusal(request, answer), may_build
                )
            request = replace(request, build=(*request.build, *sorted(to_build)))
            answer = self._ask(request)
        if self.settings.offline:
            return answer
        return self._held_back.index_fault(request, answer) or answer

    def alone(self, request: Request, root: str, *, no_deps: bool = True) -> ResolverAnswer:
        """Resolve one requirement by itself, once for all requests that have it."""
        return self._memo.call(self._ask_alone, request.alone(root, no_deps=no_deps))

    def _ask_alone(self, request: Request) -> ResolverAnswer:
        return self._from_uv_cache(request) or self._ask(request)

    def _from_uv_cache(self, request: Request) -> ResolverAnswer | None:
        """Answer with no network, if the index would surely give the same answer.

        That is so when every page was fetched in this run, and no newer release was left out for
        want of something that is not in uv's cache.
        """
        if not self._uses_network(request) or not self._has_pages_for(request):
            return None
        if not all(local_path(str(root.url)) for root in request.direct):
            return None
        answer = self._ask_offline(request)
        if not self._refreshed.issuperset(_packages_in(answer)):
            return None
        if isinstance(answer, Refusal):
            return answer if answer.verdict == "conflict" else None
        return None if self._held_back.unexplained(request, answer) else answer

    def _ask_offline(self, request: Request) -> ResolverAnswer:
        return request.ask(self.settings, "offline")

    def _ask(self, request: Request) -> ResolverAnswer:
        """Return uv's own answer, from index pages that were fetched in this run.

        A refresh is slow, since uv then also inspects the interpreter anew. So it is asked for only
        when a package that has had none takes part.
        """
        if not self._uses_network(request):
            return request.ask(self.settings)
        if self._has_pages_for(request):
            answer = request.ask(self.settings)
            if self._refreshed.issuperset(_packages_in(answer)):
                return answer
        answer = request.ask(self.settings, "refresh")
        if isinstance(answer, Resolution) or not answer.failure:
            self._refreshed.update(_packages_in(answer))
        return answer

    def _uses_network(self, request: Request) -> bool:
        return not self.settings.offline and request.needs_network(self.settings)

    def _has_pages_for(self, request: Request) -> bool:
        return self._refreshed.issuperset(root.name for root in request.requirements)

    def _confirm_refusal(self, request: Request, refusal: Refusal) -> Refusal:
        """Check a refusal. uv stops at the first conflict, which may hide something missing."""
        if certain := self._refusal_from_roots(request):
            self._has_seen_conflict |= certain.verdict == "conflict"
            return certain
        if refusal.verdict != "conflict" or not refusal.counts_releases:
            return refusal
        given = {"python", *(root.name for root in request.direct)}  # no index could have others
        for root in request.roots:
            answer = self.alone(request, root, no_deps=False)
            if isinstance(answer, Resolution):
                continue
            if answer.verdict == "undecided":
                return answer
            is_about_given = any(item.name in given for item in answer.declared)
            if answer.verdict == "conflict" and answer.counts_releases and not is_about_given:
                reason = f"{answer.reason}, which the index lacks"
                return Refusal("undecided", reason, answer.detail)
        return refusal

    def _name_wheelless(
        self, request: Request, refusal: Refusal, may_build: Collection[str]
    ) -> Refusal:
        """Have a refusal for want of a wheel name every package that lacks one."""
        if refusal.verdict != "no-wheel":
            return refusal
        from smokegrid.packages.wheelless import with_all_wheelless  # slow to import

        return with_all_wheelless(refusal, request, self._ask, self.settings, may_build)

    def _refusal_from_roots(self, request: Request) -> Refusal | None:
        """Find a root that the index does not have, or else two pins that rule each other out."""
        answers = [self.alone(request, root) for root in request.roots]
        for answer in answers:
            if isinstance(answer, Refusal) and answer.verdict == "undecided":
                return answer
        if request.overrides:  # they replace what the pins declare
            return None
        for root, answer in zip(request.requirements, answers, strict=True):
            if isinstance(answer, Refusal):
                if answer.verdict == "conflict":
                    return answer
            elif root.name in request.pins and answer.packages:
                declared = self._declared_by(request, root, answer.packages[0])
                if conflict := pin_conflict(declared, request.pins):
                    return conflict
        return None

    def _declared_by(
        self, request: Request, root: Requirement, package: LockedPackage
    ) -> list[Declared]:
        """List what a pinned release surely requires of the other pins."""
        pin = request.pins[root.name]
        if version_order(package.version) != version_order(pin):  # a local build, one of several
            return []
        declared = []
        for needed in self._memo.call(self._read_requirements, package):
            if needed.name in request.pins and _applies(needed, root.extras, request):
                declared.append(Declared(root.name, pin, needed.name, spell(needed)))
        return declared

    def _read_requirements(self, package: LockedPackage) -> list[Requirement]:
        """Read the requirements that all of a package's wheels declare.

        What cannot be read here is left out, and so it is left to uv.
        """
        from smokegrid.packages.index import File  # slow to import
        from smokegrid.packages.wheels import Wheel

        if package.built:
            return []
        hashes = dict(package.digests) if len(package.wheels) == 1 else {}
        lists = []
        try:
            for address in package.wheels:
                wheel = Wheel(File.at(address, hashes), self.settings, LARGEST_DOWNLOAD)
                lists.append(wheel.metadata.get("requires_dist", []))
            common = sorted(set(lists[0]).intersection(*lists))
            return list(map(_normalised, common))
        except (UndecidedError, InvalidRequirement):
            return []


def _packages_in(answer: ResolverAnswer) -> set[str]:
    """The packages whose index pages an answer rests on."""
    if isinstance(answer, Resolution):
        return set(answer.versions)
    names = {*answer.unpublished, *answer.wheelless}
    for item in answer.declared:
        names.update((item.asker, item.name))
    return names


def _normalised(line: str) -> Requirement:
    requirement = Requirement(line)
    requirement.name = canonicalize_name(requirement.name)
    return requirement


def _applies(requirement: Requirement, extras: Collection[str], request: Request) -> bool:
    """Whether a requirement's marker surely holds where ``request`` will be installed."""
    if not requirement.marker:
        return True
    if request.target:
        return False
    version = request.interpreter.version
    environment = {
        "python_version": version.rpartition(".")[0],
        "python_full_version": version,
        "implementation_version": version,
    }
    with suppress(InvalidVersion, UndefinedComparison, UndefinedEnvironmentName):
        for extra in ("", *extras):
            if requirement.marker.evaluate(environment | {"extra": extra}):
                return True
    return False
