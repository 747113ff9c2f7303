"""One source checked against a span of releases."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TypeVar

from smokegrid.model.errors import BadInputError, UndecidedError
from smokegrid.model.text import count
from smokegrid.packages.index import Release
from smokegrid.packages.settings import Settings
from smokegrid.static.compare.change import Change
from smokegrid.static.compare.judge import destination, judge, look_alike
from smokegrid.static.release.api import Api
from smokegrid.static.release.catalog import Catalog
from smokegrid.static.release.things import Missing, Module
from smokegrid.static.source.files import load_sources
from smokegrid.static.source.project import find_uses
from smokegrid.static.uses import Use
from smokegrid.workflows.drift.findings import Finding, about_unread, about_use
from smokegrid.workflows.drift.repeats import without_repeats

_AT_ONCE = 6
Item = TypeVar("Item")
Result = TypeVar("Result")
Column = dict[Use, Change]
"""The uses that one release changes."""


class Survey:
    def __init__(
        self, sources: list[str], package: str, first: str, last: str, settings: Settings
    ) -> None:
        self.package, self.files = package, load_sources(sources, settings)
        self._catalog = Catalog(package, settings)
        self.releases = self._catalog.span(self._catalog.find(first), self._catalog.find(last))
        self.unreadable: dict[str, str] = {}  # why, for the releases between the two ends
        self._apis: dict[Release, Api] = {}
        self.old, self.new = _each(self._api, [self.releases[0], self.releases[-1]])
        roots = self.old.layout.roots | self.new.layout.roots
        if not roots:
            raise UndecidedError(f"the wheels of {package} hold no module to check against")
        uses, self.unread = find_uses(self.files, package, roots)
        self.uses = [use for use in uses if not self._belongs_elsewhere(use)]
        if not self.uses and not self.unread:
            raise BadInputError(
                f"no use of {package} (imported as {', '.join(sorted(roots))}) was found in "
                f"{count(len(self.files), 'file')}, so nothing was checked"
            )
        _each(lambda api: api.prefetch(_modules(self.uses)), [self.old, self.new])

    def findings(self) -> list[Finding]:
        changes = without_repeats(self._judge(self.new, self.uses))
        # Behind a name that is gone, a call or an isinstance may have broken sooner.
        traced = [use for use, change in changes.items() if _has_history(use, change)]
        history = self._columns(self.releases[1:-1] if traced else [], traced)

        def finding(use: Use) -> Finding | None:
            change, since = self._first(use, changes[use], history)
            if change.follows:
                return None
            moved = destination(use, change, self.old, self.new)
            similar = None if moved else look_alike(use, change, self.old, self.new)
            hint = f"; {similar} is new beside it" if similar else ""
            return about_use(use, replace(change, text=change.text + hint), since, moved)

        found = [*filter(None, _each(finding, changes)), *map(about_unread, self.unread)]
        for cause in self.unparsed(self.new.version):  # such as the module of a base class
            if not any(cause in finding.message for finding in found):
                change = Change("review", f"not every use was checked: {cause}", unparsed=True)
                found.append(about_use(self.uses[0], change, [], None))
        return sorted(set(found), key=lambda x: (x.file, x.line, x.severity, x.symbol, x.message))

    def columns(self) -> dict[str, Column | None]:
        """Every use against every release. None stands for a release that cannot be read."""
        return self._columns(self.releases, self.uses)

    def unparsed(self, version: str) -> list[str]:
        """About the files that a comparison with this release needed, and that do not parse."""
        apis = [api for api in self._apis.values() if api.version in (self.old.version, version)]
        return sorted({cause for api in apis for cause in api.unparsed})

    def _first(
        self, use: Use, change: Change, history: dict[str, Column | None]
    ) -> tuple[Change, list[str]]:
        """The change to report, and the releases of which one was the first to have it."""
        since: list[str] = []
        sooner = ""
        for version, column in [*history.items(), (self.new.version, {use: change})]:
            since.append(version)
            if column is None:
                continue
            then = column.get(use)
            broken = then if then and then.severity == "break" and not then.follows else None
            if change.follows and change.gone_at is not None and broken:
                return replace(
                    broken, text=f"{broken.text}; {self.new.version} does not have it at all"
                ), since
            if then and _alike(then, change) and not change.follows:
                break
            since, sooner = [], sooner or (version if broken else "")
        text = f"{change.text}; {sooner} already broke it in another way" if sooner else change.text
        return replace(change, text=text), [] if change.standing else since

    def _columns(self, releases: list[Release], uses: list[Use]) -> dict[str, Column | None]:
        def column(release: Release) -> Column | None:
            try:
                api = self._api(release)
                api.prefetch(_modules(uses))
                return self._judge(api, uses)
            except UndecidedError as error:
                self.unreadable[str(release.version)] = str(error)
                return None

        versions = [str(release.version) for release in releases]
        return dict(zip(versions, _each(column, releases), strict=True))

    def _judge(self, api: Api, uses: list[Use]) -> Column:
        def change(use: Use) -> Change | None:
            try:
                return judge(use, self.old, api)
            except RecursionError:
                return Change("review", "its definition is nested too deeply", unparsed=True)

        return {use: found for use, found in zip(uses, _each(change, uses), strict=True) if found}

    def _api(self, release: Release) -> Api:
        if release not in self._apis:
            self._apis[release] = Api(str(release.version), self._catalog.wheel(release))
        return self._apis[release]

    def _belongs_elsewhere(self, use: Use) -> bool:
        """Distributions can share a namespace package, as in google.protobuf and google.auth."""
        for api in (self.old, self.new):
            root = api.layout.modules.get(use.path[0])
            *holders, end = api.follow(use) if root and root.is_namespace else [None]
            folders = [x for x in holders if isinstance(x, Module)]
            shared = all(api.layout.modules[folder.name].is_namespace for folder in folders)
            if not (isinstance(end, Missing) and shared):
                return False
        return True


def _has_history(use: Use, change: Change) -> bool:
    return not change.standing and (not change.follows or use.kind in ("call", "class", "base"))


def _alike(one: Change, other: Change) -> bool:
    return one.text == other.text or None not in (one.gone_at, other.gone_at)


def _modules(uses: list[Use]) -> set[str]:
    """The modules in which the uses' names will be looked up first."""
    return {".".join(use.path[:n]) for use in uses for n in range(use.modules, len(use.path))}


def _each(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Side by side, as most of the time goes to waiting for the index."""
    pool = ThreadPoolExecutor(_AT_ONCE)
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(cancel_futures=True)
