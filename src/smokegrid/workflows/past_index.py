"""Trials against the index as it was, with the releases that have been yanked since."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from packaging.version import Version

from smokegrid.engine.engine import Engine
from smokegrid.model.case import Case, LockedPackage, Resolve, Target
from smokegrid.model.results import CellResult
from smokegrid.model.text import join_words
from smokegrid.model.values import requirement_name
from smokegrid.packages.download import download
from smokegrid.packages.index import File, NoReleaseError, Release, list_releases
from smokegrid.packages.locks.targets import best_wheel
from smokegrid.packages.settings import Settings
from smokegrid.system.files import digest
from smokegrid.workflows.search import OnTrial, Trials

log = logging.getLogger(__name__)


class PastTrials(Trials):
    """Runs a case as of several moments. ``scratch`` has to outlive it.

    uv passes over a yanked release even before the day that it was yanked, and an index does not
    say which day that was. So if a moment has a yanked release that is newer than the installed
    one, it is run again with that wheel in a folder of find-links, where uv sees no such mark.

    A release that would break ``good`` must have been yanked by then, and stays out.
    """

    def __init__(
        self,
        engine: Engine,
        case_at: Callable[[str], Case],
        on_trial: OnTrial,
        good: str,
        settings: Settings,
        scratch: Path,
    ) -> None:
        super().__init__(engine, self.case_at, on_trial)
        self._plain_case_at, self._good = case_at, good
        self._settings, self._scratch = settings, scratch
        self._platform = engine.options.platform
        if engine.options.ray and not self._platform:
            self._platform = engine.platforms()[0]
        self._listed: dict[str, list[Release]] = {}
        self._restored: dict[str, dict[str, File]] = {}  # by moment, and then by name==version
        self._yanked_by_then: set[str] = set()

    def at(self, point: str) -> CellResult:
        if point in self.results:
            return self.results[point]
        restored = self._restored[point] = {}
        first = result = super().at(point)
        while new := self._passed_over(point, result):
            log.info("trying that again with %s, which is yanked now", join_words(new))
            restored.update(new)
            del self.results[point]
            result = super().at(point)
        if point == self._good and first.verdict == "pass" and result.verdict != "pass":
            self._yanked_by_then.update(restored)
            restored.clear()
            self.results[point] = first
        return self.results[point]

    def yanked_in(self, point: str) -> list[str]:
        """The yanked releases that a moment installs, as name==version."""
        pins = {f"{name}=={version}" for name, version in self.at(point).installed.items()}
        return sorted(pins.intersection(self._restored[point]))

    def releases(self, name: str) -> list[Release]:
        """A package's releases, up to the later end of the search."""
        if name not in self._listed:
            try:
                self._listed[name] = list_releases(name, self._settings)
            except NoReleaseError:  # a local project, or one from an address
                self._listed[name] = []
        return self._listed[name]

    def case_at(self, point: str, requirements: Iterable[str] = ()) -> Case:
        """The case of a moment, with any further requirements."""
        case = self._plain_case_at(point)
        assert isinstance(case.packages, Resolve)
        sources = case.packages.sources
        if restored := self._restored[point]:
            folder = self._scratch / digest(sorted(restored))
            for wheel in restored.values():
                package = LockedPackage("", "", wheel.hashes, wheels=(wheel.url,))
                download(package, folder, self._settings)
            sources = replace(sources, find_links=(*sources.find_links, str(folder)))
        asked = (*case.packages.requirements, *requirements)
        return replace(case, packages=replace(case.packages, requirements=asked, sources=sources))

    def _passed_over(self, moment: str, result: CellResult) -> dict[str, File]:
        """The wheels of yanked releases that were there at that moment, and might have been taken.

        Where nothing could be installed, any package that the search has met may be the reason.
        """
        case = self._plain_case_at(moment)
        assert isinstance(case.packages, Resolve)
        versions = dict(result.installed)
        if not versions:
            names = [*map(requirement_name, case.packages.requirements), *self._listed]
            versions = dict.fromkeys(names, "0")
        target = Target(".".join(case.target.python.split(".")[:2]), self._platform)
        found = {}
        for name in sorted(versions.keys() - case.packages.pins.keys()):
            for release in self.releases(name):
                pin = f"{name}=={release.version}"
                if pin in self._restored[moment] or pin in self._yanked_by_then:
                    continue
                if release.yanked and release.version > Version(versions[name]):
                    there = [file for file in release.wheels if _was_there(file, moment)]
                    if wheel := best_wheel(there, target):
                        found[pin] = wheel
        return found


def _was_there(file: File, moment: str) -> bool:
    return file.uploaded is not None and file.uploaded < datetime.fromisoformat(moment)
