"""Finding out why a resolution has an older release of a package than the newest.

Usually another package bounds it. But uv also passes over a release without a word if it cannot
look up one of its dependencies: on 401, 403 and 404, and offline. The cell would then test
something that its users do not get.
"""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace

from packaging.requirements import Requirement
from packaging.version import Version

from smokegrid.model.case import LockedPackage, Refusal, Resolution
from smokegrid.packages.request import Request, ResolverAnswer, spell

Ask = Callable[[Request], ResolverAnswer]


class HeldBack:
    """Checks resolutions. What holds for more than one of them is asked only once."""

    def __init__(self, ask: Ask, ask_offline: Ask) -> None:
        self._ask, self._ask_offline = ask, ask_offline
        self._lock = threading.Lock()
        self._alone: dict[Request, ResolverAnswer] = {}
        # For the newer releases of a package, each set of releases that rules them out.
        self._bounded_by: dict[tuple[Request, str], list[dict[str, str]]] = {}

    def unexplained(self, request: Request, resolution: Resolution) -> list[str]:
        """List, as requirements, the newer releases that no declared bound is known to rule out."""
        newer = self._newer_releases(request, resolution)
        bounding = {}
        for name, line in newer.items():
            bounding[name] = self._bounding(request, resolution, name, line)
        # A bound counts only if whoever declares it is at its newest, or is explained in turn.
        while explained := [name for name in newer if _is_settled(bounding[name], newer)]:
            for name in explained:
                del newer[name]
        return list(newer.values())

    def index_fault(self, request: Request, resolution: Resolution) -> Refusal | None:
        """Find a newer release that was passed over because the index withheld its dependency."""
        newer = self.unexplained(request, resolution)
        for line, by_itself in self._ask_each(request, newer, no_deps=False).items():
            if isinstance(by_itself, Refusal) and by_itself.failure == "index":
                answer = self._ask(replace(request, constraints=(*request.constraints, line)))
                if isinstance(answer, Refusal) and answer.failure == "index":
                    return answer
        return None

    def _newer_releases(self, request: Request, resolution: Resolution) -> dict[str, str]:
        """For each package that is not at its newest, a requirement for its newer releases."""
        roots = {root.name: root for root in request.requirements}
        unpinned = {}
        for package in resolution.packages:
            if not package.direct and package.name not in request.pins:
                unpinned[spell(roots.get(package.name) or Requirement(package.name))] = package

        newer = {}
        for line, answer in self._ask_each(request, list(unpinned), no_deps=True).items():
            package = unpinned[line]
            chosen = _public(package)
            if isinstance(answer, Resolution):
                newest = next(found for found in answer.packages if found.name == package.name)
                if _public(newest) <= chosen:
                    continue
            requirement = Requirement(line)
            requirement.specifier &= f">={chosen},!={chosen}"
            newer[package.name] = spell(requirement)
        return newer

    def _bounding(
        self, request: Request, resolution: Resolution, name: str, line: str
    ) -> dict[str, str] | None:
        """Find the releases in ``resolution`` whose requirements rule out ``line``, if any do."""
        versions = resolution.versions
        with self._lock:
            known = self._bounded_by.setdefault((replace(request, roots=()), line), [])
            for askers in known:
                if askers.items() <= versions.items():
                    return askers

            constraints = [*request.constraints, line]
            for package in resolution.packages:
                if package.name != name and not package.direct:
                    constraints.append(f"{package.name}==={package.version}")
            answer = self._ask_offline(replace(request, constraints=tuple(constraints)))
            if isinstance(answer, Resolution) or answer.verdict != "conflict":
                return None
            askers = {}
            for item in answer.declared:
                askers[item.asker] = versions.get(item.asker, "")
            reaches_a_root = any(root.name in askers for root in request.requirements)
            if not reaches_a_root or not askers.items() <= versions.items():
                return None
            known.append(askers)
            return askers

    def _ask_each(
        self, request: Request, lines: Sequence[str], no_deps: bool
    ) -> dict[str, ResolverAnswer]:
        """Resolve each of ``lines`` by itself, in one call of uv if all of them resolve."""
        blank = replace(request, roots=(), overrides=(), constraints=(), no_deps=no_deps)
        singles = {line: replace(blank, roots=(line,)) for line in lines}
        with self._lock:
            unknown = tuple(line for line in lines if singles[line] not in self._alone)
            if unknown:
                # As overrides, they are not held back by each other's bounds.
                overrides = () if no_deps else unknown
                together = self._ask(replace(blank, roots=unknown, overrides=overrides))
                for line in unknown:
                    answer = together
                    if isinstance(together, Refusal) and len(unknown) > 1:
                        answer = self._ask(singles[line])
                    self._alone[singles[line]] = answer
        return {line: self._alone[singles[line]] for line in lines}


def _public(package: LockedPackage) -> Version:
    """A package's version, less any +local part."""
    return Version(package.version.partition("+")[0])


def _is_settled(askers: dict[str, str] | None, unexplained: dict[str, str]) -> bool:
    return askers is not None and unexplained.keys().isdisjoint(askers)
