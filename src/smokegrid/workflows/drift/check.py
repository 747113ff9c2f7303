"""Checking one program against a span of releases."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import TypeVar

from packaging.version import Version

from smokegrid.model.case import Local
from smokegrid.model.errors import BadInputError, UndecidedError
from smokegrid.model.results import Verdict
from smokegrid.model.text import count
from smokegrid.packages.index import Release
from smokegrid.packages.settings import Settings
from smokegrid.static.api.reader import ApiReader
from smokegrid.static.api.symbols import MissingSymbol, ModuleSymbol, is_found
from smokegrid.static.compare.changes import ApiChange
from smokegrid.static.compare.judge import judge_use
from smokegrid.static.compare.moves import find_new_home, find_similar_name
from smokegrid.static.doubts import Doubt, ParseFailure
from smokegrid.static.source.project import find_uses
from smokegrid.static.uses import Use, uses_of
from smokegrid.workflows.drift.releases import PackageReleases
from smokegrid.workflows.drift.sources import load_sources

_THREADS = 6
_MOST_SEPARATE_NAMES = 5  # that one obstacle hides, before they are reported together
_InputT = TypeVar("_InputT")
_OutputT = TypeVar("_OutputT")

ChangesByUse = dict[Use, ApiChange]


@dataclass(frozen=True)
class AffectedUse:
    """A use that the last release breaks or puts in doubt, and what is known of its history."""

    use: Use
    change: ApiChange
    since: str | None = None  # the first release that is seen to have the change
    unread_before: tuple[str, ...] = ()  # releases just before that one, which may have it too
    broken_earlier: tuple[str, ApiChange] | None = None  # a release that broke it in another way
    gone_later: bool = False  # ``change`` is that of an earlier release; the last lacks the name
    moved_to: str | None = None
    similar_name: str | None = None
    repeats: tuple[Use, ...] = ()  # further uses that cannot be decided, for the same reason
    other_names: tuple[str, ...] = ()  # those among them that are about other names


@dataclass(frozen=True)
class DriftOutcome:
    """What the last release means for the program."""

    affected: list[AffectedUse]
    unchecked: list[str]  # names that the source of neither release shows
    parse_failures: list[ParseFailure]  # of files in the releases, unless ``affected`` has them


@dataclass(frozen=True)
class ReleaseColumn:
    """Every used name in one release."""

    version: str
    # For each name, the uses of it that the release affects, the worst first.
    names: dict[str, list[tuple[Use, ApiChange]]] = field(default_factory=dict)
    all_parsed: bool = True
    error: str = ""  # why the release cannot be read

    @property
    def verdict(self) -> Verdict:
        for changes in self.names.values():
            if changes and changes[0][1].is_break:
                return "fail"
        if self.all_parsed and not all(self.names.values()):
            return "pass"
        return "undecided"


class DriftCheck:
    """A program's uses of a package, and the releases from the one it works on to another."""

    def __init__(
        self,
        sources: list[str],
        package: str,
        first: Version | Local,
        last: Version | Local,
        settings: Settings,
    ) -> None:
        files = load_sources(sources, settings)
        self.package = package
        self.read_errors: dict[str, str] = {}  # by version, for the releases between the two ends
        self._catalog = PackageReleases(package, settings)
        self._releases = self._catalog.span(first, last)
        self._readers: dict[Release, ApiReader] = {}
        ends = [self._releases[0], self._releases[-1]]
        self.old_version, self.new_version = (str(release.version) for release in ends)
        self.old, self.new = _in_parallel(self._reader, ends)

        roots = self.old.roots | self.new.roots
        uses, self.source_failures = find_uses(files, roots)
        self.uses = []
        for use in uses_of(uses, roots, [package]):
            if not (is_from_a_neighbour(use, self.old) and is_from_a_neighbour(use, self.new)):
                self.uses.append(use)
        if not self.uses and not self.source_failures:
            raise BadInputError(
                f"no use of {package} (imported as {', '.join(sorted(roots))}) was found in "
                f"{count(len(files), 'file')}, so nothing was checked; "
                "give the files or folders that import it"
            )

    def outcome(self) -> DriftOutcome:
        """Judge the last release, and read those before it only to date each change."""
        affected, unchecked = affected_uses(self.uses, self.old, self.new)
        dated = [item.use for item in affected if _has_history(item)]
        history = self._judge_each(self._releases[1:-1], dated) if dated else {}
        reported = []
        for item in affected:
            item = self._with_history(item, history)
            if not item.change.is_consequence:
                reported.append(item)
        reported = _in_parallel(lambda item: with_new_home(item, self.old, self.new), reported)

        failures = self.old.parse_failures | self.new.parse_failures
        failures -= {item.change.parse_failure for item in reported}
        return DriftOutcome(reported, unchecked, sorted(failures))

    def columns(self) -> list[ReleaseColumn]:
        """Judge every use against every release."""
        uses_by_name = defaultdict(list)
        for use in self.uses:
            if not use.inferred or is_found(self.old.follow(use)[-1]):
                uses_by_name[use.symbol].append(use)
        history = self._judge_each(self._releases, self.uses)

        columns = []
        for release, (version, changes) in zip(self._releases, history.items(), strict=True):
            if changes is None:
                columns.append(ReleaseColumn(version, error=self.read_errors[version]))
                continue
            names = {}
            for name in sorted(uses_by_name):
                names[name] = _worst_first(uses_by_name[name], changes)
            failures = self.old.parse_failures | self._reader(release).parse_failures
            is_incomplete = any(change.is_incomplete for change in changes.values())
            all_parsed = not (self.source_failures or failures or is_incomplete)
            columns.append(ReleaseColumn(version, names, all_parsed))
        return columns

    def _reader(self, release: Release) -> ApiReader:
        if release not in self._readers:
            self._readers[release] = self._catalog.read_api(release)
        return self._readers[release]

    def _judge_each(
        self, releases: list[Release], uses: list[Use]
    ) -> dict[str, ChangesByUse | None]:
        """The changes by version. None stands for a release that cannot be read."""

        def judge_release(release: Release) -> tuple[str, ChangesByUse | None]:
            version = str(release.version)
            try:
                return version, _judge(uses, self.old, self._reader(release))
            except UndecidedError as error:
                self.read_errors[version] = str(error)
                return version, None

        return dict(_in_parallel(judge_release, releases))

    def _with_history(
        self, item: AffectedUse, history: dict[str, ChangesByUse | None]
    ) -> AffectedUse:
        """Add the first release that has the change."""
        change = item.change
        if change.preexisting:
            return item
        since = self.new_version
        unread: list[str] = []
        for version, changes in history.items():
            if changes is None:
                unread.append(version)
                continue
            then = changes.get(item.use)
            if then and then.same_as(change) and not change.is_consequence:
                since = version
                break
            if then and then.is_break and not then.is_consequence:
                # Behind an import that now fails, a call or an isinstance may have broken sooner.
                if change.is_consequence and change.gone_at is not None:
                    item = replace(item, change=then, gone_later=True)
                    since = version
                    break
                item = replace(item, broken_earlier=item.broken_earlier or (version, then))
            unread = []
        return replace(item, since=since, unread_before=tuple(unread))


def affected_uses(
    uses: list[Use], old: ApiReader, new: ApiReader
) -> tuple[list[AffectedUse], list[str]]:
    """The uses that ``new`` breaks or puts in doubt, and the names that neither release shows."""
    unchecked = set()
    changes = {}
    for use, change in _judge(uses, old, new).items():
        if change.unchecked:
            unchecked.add(use.symbol)
        else:
            changes[use] = change
    return _merge_repeats(changes), sorted(unchecked)


def with_new_home(item: AffectedUse, old: ApiReader, new: ApiReader) -> AffectedUse:
    """Add where a name that is gone has moved to, or what may have replaced it."""
    step = item.change.gone_at
    if step is None:
        return item
    if moved_to := find_new_home(item.use, step, old, new):
        return replace(item, moved_to=moved_to)
    return replace(item, similar_name=find_similar_name(item.use, step, old, new))


def _judge(uses: list[Use], old: ApiReader, new: ApiReader) -> ChangesByUse:
    _in_parallel(lambda api: api.prefetch(_first_modules(uses)), [old, new])
    changes = _in_parallel(lambda use: judge_use(use, old, new), uses)
    return {use: change for use, change in zip(uses, changes, strict=True) if change}


def is_from_a_neighbour(use: Use, api: ApiReader) -> bool:
    """Whether a use is of another distribution in a shared namespace, such as ``google``."""
    if use.path[0] not in api.modules:
        return True
    if not api.is_namespace_package(use.path[0]):
        return False
    *holders, last = api.follow(use)
    for holder in holders:
        if isinstance(holder, ModuleSymbol) and not api.is_namespace_package(holder.name):
            return False
    return isinstance(last, MissingSymbol)


def _first_modules(uses: list[Use]) -> set[str]:
    """The modules in which the uses' names will be looked up first."""
    modules = set()
    for use in uses:
        for end in range(use.module_steps, len(use.path)):
            modules.add(".".join(use.path[:end]))
    return modules


def _has_history(item: AffectedUse) -> bool:
    if item.change.preexisting:
        return False
    return item.use.looks_inside or not item.change.is_consequence


def _merge_repeats(changes: ChangesByUse) -> list[AffectedUse]:
    """Say once for each name that it cannot be decided, or once for all where many are hidden."""
    affected = []
    undecidable = []
    hidden_names = defaultdict(set)
    for use, change in changes.items():
        if not change.is_undecidable or change.is_consequence:
            affected.append(AffectedUse(use, change))
            continue
        undecidable.append(use)
        if change.preexisting:
            hidden_names[change.difference.obstacle].add(change.difference.name)

    groups: dict[object, list[Use]] = defaultdict(list)
    for use in sorted(undecidable, key=lambda use: (use.file, use.line)):
        difference = changes[use].difference
        is_one_of_many = len(hidden_names[difference.obstacle]) > _MOST_SEPARATE_NAMES
        if changes[use].preexisting and is_one_of_many:
            groups[difference.obstacle].append(use)
        else:
            groups[difference].append(use)
    for reason, (first, *rest) in groups.items():
        item = AffectedUse(first, changes[first], repeats=tuple(rest))
        if isinstance(reason, Doubt):
            names = {use.symbol for use in rest} - {first.symbol}
            item = replace(item, other_names=tuple(sorted(names)))
        affected.append(item)
    return affected


def _worst_first(uses: list[Use], changes: ChangesByUse) -> list[tuple[Use, ApiChange]]:
    found = []
    for use in uses:
        change = changes.get(use)
        if change is None:
            continue
        if change.is_break and change.is_consequence and not _is_reported_as_break(change, changes):
            change = change.softened(Doubt("guarded-import"))
        found.append((use, change))
    return sorted(found, key=lambda pair: (not pair[1].is_break, pair[1].is_consequence))


def _is_reported_as_break(consequence: ApiChange, changes: ChangesByUse) -> bool:
    """Whether the import that a use depends on is itself a break, and not behind a guard."""
    for change in changes.values():
        is_same = change.difference == consequence.difference
        if is_same and change.is_break and not change.is_consequence:
            return True
    return False


def _in_parallel(work: Callable[[_InputT], _OutputT], items: Iterable[_InputT]) -> list[_OutputT]:
    """Map in threads, as most of the time goes to waiting for the index."""
    pool = ThreadPoolExecutor(_THREADS)
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(cancel_futures=True)
