"""Resolving requirements with uv, and checking that no fault of the index shaped the answer."""

import threading
from collections.abc import Collection, Sequence
from dataclasses import replace

from packaging.markers import UndefinedComparison, UndefinedEnvironmentName
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from smokegrid.model.case import LockedPackage, Refusal, Resolution
from smokegrid.model.cause import Declared
from smokegrid.model.errors import UndecidedError
from smokegrid.model.selectors import version_order
from smokegrid.model.values import requirement_line
from smokegrid.packages.memo import Memo
from smokegrid.packages.refusals import pin_conflict
from smokegrid.packages.request import Answer, Request
from smokegrid.packages.settings import Settings

LARGEST_DOWNLOAD = 16 * 2**20  # for a wheel's metadata, from a server that serves no ranges


class Solver:
    """Answers requests against one set of sources, from any number of threads."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._memo = Memo()
        self._refreshed: set[str] = set()  # packages whose index page was fetched in this run
        self._has_seen_conflict = False
        self._batched: dict[Request, Answer] = {}
        self._batch_lock = threading.Lock()

    def solve(self, request: Request, may_build: Collection[str] = ()) -> Answer:
        """Resolve ``request``. A package in ``may_build`` is built only if it has no wheel."""
        # Most cells of a grid tend to conflict, and the pins' metadata shows that without uv.
        if self._has_seen_conflict:
            refusal = self._refusal_from_roots(request)
            if refusal and refusal.verdict == "conflict":
                return refusal

        answer = self.ask(request)
        while isinstance(answer, Refusal):
            to_build = set(may_build).intersection(answer.wheelless).difference(request.build)
            if not to_build:
                return self._confirm_refusal(request, answer)
            request = replace(request, build=(*request.build, *sorted(to_build)))
            answer = self.ask(request)
        return self._find_skipped_release(request, answer) or answer

    def alone(self, request: Request, root: str, *, no_deps: bool = True) -> Answer:
        """Resolve one requirement by itself, once for all requests that have it."""
        return self._memo.call(self.ask, request.alone(root, no_deps=no_deps))

    def ask(self, request: Request) -> Answer:
        """Return uv's own answer, from index pages that were fetched in this run.

        A refresh is slow, since uv then also inspects the interpreter anew. So it is asked for only
        when a package that has had none takes part.
        """
        if self.settings.offline or not request.needs_network(self.settings):
            return request.ask(self.settings)
        if self._refreshed.issuperset(root.name for root in request.requirements):
            answer = request.ask(self.settings)
            if self._refreshed.issuperset(_packages_in(answer)):
                return answer
        answer = request.ask(self.settings, refresh=True)
        self._refreshed.update(_packages_in(answer))
        return answer

    def _confirm_refusal(self, request: Request, refusal: Refusal) -> Refusal:
        """Check a refusal. uv stops at the first conflict, which may hide something missing."""
        if certain := self._refusal_from_roots(request):
            self._has_seen_conflict |= certain.verdict == "conflict"
            return certain
        if refusal.verdict != "conflict" or not refusal.counts_releases:
            return refusal
        for root in request.roots:
            answer = self.alone(request, root, no_deps=False)
            if isinstance(answer, Resolution):
                continue
            if answer.verdict == "undecided":
                return answer
            needs_other_python = any(item.name == "python" for item in answer.declared)
            if answer.verdict == "conflict" and answer.counts_releases and not needs_other_python:
                reason = f"{answer.reason}, which the index lacks"
                return Refusal("undecided", reason, answer.detail)
        return refusal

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
                declared.append(Declared(root.name, pin, needed.name, _spell(needed)))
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
            return [_normalised(line) for line in common]
        except (UndecidedError, InvalidRequirement):
            return []

    def _find_skipped_release(self, request: Request, resolution: Resolution) -> Refusal | None:
        """Find a newer release that uv passed over because the index withheld its dependency.

        uv does that without a word on 401, 403 and 404, and the cell would test the older release.
        """
        if self.settings.offline:
            return None
        newer = self._newer_releases(request, resolution)
        # Whatever bounds a package here, a newer release of it should resolve by itself.
        for line, by_itself in self._ask_each(request, newer, no_deps=False).items():
            if isinstance(by_itself, Refusal) and by_itself.failure == "index":
                answer = self.ask(replace(request, constraints=(*request.constraints, line)))
                if isinstance(answer, Refusal) and answer.failure == "index":
                    return answer
        return None

    def _newer_releases(self, request: Request, resolution: Resolution) -> list[str]:
        """For each package that is not at its newest, a requirement for its newer releases."""
        roots = {root.name: root for root in request.requirements}
        unpinned = {}
        for package in resolution.packages:
            if not package.direct and package.name not in request.pins:
                root = roots.get(package.name) or Requirement(package.name)
                unpinned[_spell(root)] = package

        lines = []
        for line, answer in self._ask_each(request, list(unpinned), no_deps=True).items():
            package = unpinned[line]
            chosen = Version(package.version).public
            newest = answer.versions.get(package.name) if isinstance(answer, Resolution) else None
            if newest and Version(Version(newest).public) > Version(chosen):
                requirement = Requirement(line)
                requirement.specifier &= f">={chosen},!={chosen}"
                lines.append(_spell(requirement))
        return lines

    def _ask_each(self, request: Request, lines: Sequence[str], no_deps: bool) -> dict[str, Answer]:
        """Resolve each of ``lines`` by itself, in one call of uv if all of them resolve."""
        blank = Request(request.interpreter, (), (), (), request.build, no_deps, request.target)
        singles = {line: replace(blank, roots=(line,)) for line in lines}
        with self._batch_lock:
            unknown = tuple(line for line in lines if singles[line] not in self._batched)
            if unknown:
                # As overrides, they are not held back by each other's bounds.
                together = self.ask(replace(blank, roots=unknown, overrides=unknown))
                for line in unknown:
                    answer = together
                    if isinstance(together, Refusal) and len(unknown) > 1:
                        answer = self.ask(singles[line])
                    self._batched[singles[line]] = answer
        return {line: self._batched[singles[line]] for line in lines}


def _packages_in(answer: Answer) -> set[str]:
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
    try:
        return any(requirement.marker.evaluate(environment | {"extra": e}) for e in ("", *extras))
    except (InvalidVersion, UndefinedComparison, UndefinedEnvironmentName):
        return False


def _spell(requirement: Requirement) -> str:
    """Write a requirement with no marker, and with its bounds from the lowest to the highest."""
    bounds = sorted(requirement.specifier, key=lambda b: (version_order(b.version), b.operator))
    return requirement_line(requirement.name, sorted(requirement.extras)) + ",".join(
        map(str, bounds)
    )
