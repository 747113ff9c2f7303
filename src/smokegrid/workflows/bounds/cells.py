"""The cells of a library on one Python, and the releases that can be installed in them."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache

from msgspec import structs
from packaging.specifiers import InvalidSpecifier, SpecifierSet

from smokegrid.engine.engine import Engine
from smokegrid.model.case import Case, Coordinates, Target
from smokegrid.model.cause import Blame, Cause
from smokegrid.model.errors import UndecidedError
from smokegrid.model.results import BROKEN, UNINSTALLABLE, CellResult
from smokegrid.packages.index import Release
from smokegrid.packages.locks.resolved import UnresolvedError, resolve_entries
from smokegrid.packages.locks.targets import LAST_PATCH, best_wheel
from smokegrid.packages.refusals import is_fault_of_a_release
from smokegrid.packages.request import binary_flags, spell
from smokegrid.results.selection import outcome_of
from smokegrid.workflows.bounds.library import Library, is_pure
from smokegrid.workflows.check.findings import breaks_of
from smokegrid.workflows.check.variants import PublishedReleases
from smokegrid.workflows.search import Side


@dataclass(frozen=True)
class VersionChoice:
    """The versions that a cell asks for. Every other package is at its newest."""

    pins: Mapping[str, str] = field(default_factory=dict)
    caps: Mapping[str, str] = field(default_factory=dict)  # the newest that each may be

    @property
    def requirements(self) -> tuple[str, ...]:
        lines = [f"{name}=={version}" for name, version in self.pins.items()]
        for name in self.caps.keys() - self.pins.keys():
            lines.append(f"{name}<={self.caps[name]}")
        return tuple(sorted(lines))


@dataclass
class CellLog:
    """What the cells of one run have in common, and every result so far."""

    engine: Engine
    library: Library
    published: PublishedReleases
    on_result: Callable[[str, CellResult], None]
    results: dict[tuple[str, str, tuple[str, ...]], CellResult] = field(default_factory=dict)
    cells_run: int = 0  # those that were installed, with the second runs


class LibraryCells:
    """Runs the cells of one Python and extra. Each is run once, unless it is to be confirmed."""

    def __init__(self, log: CellLog, python: str, extra: str) -> None:
        self.log, self.library, self.python, self.extra = log, log.library, python, extra
        self.needs = [one for one in self.library.needs(extra) if one.applies(python)]
        self.releases = cache(self._releases)
        names = {one.name for one in self.needs if not one.requirement.url}
        self._from_index = sorted(names - self.library.own_names)

    def _releases(self, name: str) -> dict[str, Release]:
        """The releases of a package that the library admits, by version, the oldest first."""
        admitted = SpecifierSet()
        for dependency in self.needs:
            if dependency.name == name:
                admitted &= dependency.requirement.specifier
        published = {release.version: release for release in self.log.published.of(name)}
        releases: dict[str, Release] = {}
        for version in admitted.filter(published):
            releases.setdefault(version.public, published[version])  # one of its local builds
        return releases

    def obstacle(self, name: str, version: str) -> str:
        """Why a release cannot be installed, as far as the index tells; else nothing."""
        release = self.releases(name)[version]
        if release.yanked:
            return "yanked"
        needed = release.files[0].requires_python
        with suppress(InvalidSpecifier):  # uv will judge it
            if f"{self.python}.{LAST_PATCH}" not in SpecifierSet(needed or ""):
                return f"not for Python {self.python}"
        has_source = len(release.wheels) < len(release.files)
        if self._has_wheel(release) or (has_source and name in self.library.build):
            return ""
        if not release.wheels and self._is_pure(name):
            return ""
        return f"no wheel for Python {self.python}"

    def candidates(self, name: str) -> list[str]:
        """The versions that a search may move a package to: with a wheel, or with ``--build``."""
        versions = []
        for version, release in self.releases(name).items():
            is_at_hand = self._has_wheel(release) or name in self.library.build
            if is_at_hand and not self.obstacle(name, version):
                versions.append(version)
        return versions

    def _has_wheel(self, release: Release) -> bool:
        return bool(best_wheel(release.wheels, self.log.engine.options.target(self.python)))

    def _is_pure(self, name: str) -> bool:
        """Whether a package's newest wheels have no compiled code, so that a build is quick."""
        for release in reversed(self.log.published.of(name)):
            if release.wheels:
                return all(map(is_pure, release.wheels))
        return True

    def run(self, choice: VersionChoice) -> CellResult:
        return self.run_all([choice])[0]

    def run_all(self, choices: Sequence[VersionChoice]) -> list[CellResult]:
        keys = list(map(self._key, choices))
        results = self.log.results
        new = {key: choice for key, choice in zip(keys, choices, strict=True) if key not in results}
        results.update(zip(new, self._evaluate(list(new.values()), fresh=False), strict=True))
        return [results[key] for key in keys]

    def confirm(self, good: VersionChoice, bad: VersionChoice) -> None:
        """Run both sides of a boundary again, without the cache. Raises UndecidedError."""
        for choice, again in zip((good, bad), self._evaluate([good, bad], fresh=True), strict=True):
            first = self.run(choice)
            if side_of(again) == side_of(first):
                continue
            worse = again if first.verdict == "pass" else first
            self.log.results[self._key(choice)] = structs.replace(worse, flaky=bool(again.probes))
            raise UndecidedError(
                f"{' '.join(choice.requirements)} gave {first.verdict}, and on a second try "
                f"{outcome_of(again)}; mend the flaky probe, or run again"
            )

    def resolve(self, choice: VersionChoice, names: Collection[str]) -> list[str]:
        """What ``choice`` and the dependencies ``names`` bring along. Raises UnresolvedError."""
        needs = [spell(one.requirement) for one in self.needs if one.name in names]
        built = list(self.library.build)
        built += [name for name, pin in choice.pins.items() if pin not in self.candidates(name)]
        entries = resolve_entries(
            self.log.published.settings,
            self.log.engine.options.target(self.python),
            ["-", "--no-sources", *binary_flags(built)],
            requirements=[*choice.requirements, *needs],
        )
        return list(entries)

    def is_ruled_out_by_tests(self, choice: VersionChoice) -> bool:
        """Whether users could install ``choice``, but the requirements of the tests conflict."""
        result = self.run(choice)
        if result.verdict != "conflict" or not result.why or not self.library.tools:
            return False
        if any(one.asker in self.library.members for one in result.why.declared):
            return False
        try:
            self.resolve(choice, self._from_index)
        except UnresolvedError:
            return False
        return True

    def _key(self, choice: VersionChoice) -> tuple[str, str, tuple[str, ...]]:
        """Pins that a cell has met without being asked make no new cell."""
        loose = (self.python, self.extra, VersionChoice({}, choice.caps).requirements)
        known = self.log.results.get(loose)
        if known and choice.pins.items() <= known.installed.items():
            return loose
        return self.python, self.extra, choice.requirements

    def _evaluate(self, choices: Sequence[VersionChoice], fresh: bool) -> list[CellResult]:
        results = self.log.engine.evaluate_all(list(map(self._case, choices)), fresh=fresh)
        for choice, result in zip(choices, results, strict=True):
            self.log.cells_run += bool(result.installed)
            words = [f"Python {self.python}", f"extra {self.extra}" if self.extra else ""]
            words.append(" ".join(choice.requirements) or "the newest releases")
            self.log.on_result(", ".join(filter(None, words)), result)
        return results

    def _case(self, choice: VersionChoice) -> Case:
        packages = self.library.packages(self.extra)
        build = filter(self._is_pure, self._from_index)
        packages = replace(
            packages,
            requirements=(*packages.requirements, *choice.requirements),
            build=(*packages.build, *build),
        )
        coordinates = Coordinates({**choice.caps, **choice.pins})
        return Case(coordinates, packages, Target(self.python), self.library.probes)


def side_of(result: CellResult) -> Side:
    """Where a result lies for a search that starts from a pass."""
    if result.verdict == "pass":
        return "near"
    return "far" if result.verdict in BROKEN else "skip"


def is_uninstallable(result: CellResult) -> bool:
    """Whether nobody could install a cell, as opposed to this machine at this time."""
    return result.verdict in UNINSTALLABLE or is_fault_of_a_release(result.detail)


def causes_in(result: CellResult) -> list[Cause]:
    """The causes of a broken cell, the one that gave its verdict first."""
    return list(dict.fromkeys(filter(None, (result.why, *breaks_of(result)))))


def blames_in(result: CellResult) -> list[Blame]:
    return [cause.blame for cause in causes_in(result) if cause.blame]
