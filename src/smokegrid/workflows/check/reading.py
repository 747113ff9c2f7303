"""Link checks that run nothing: for ``--no-probe``, and for another platform's native code."""

import math
import posixpath
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

from msgspec import structs

from smokegrid.model.case import Discovery, SourceImport, Target
from smokegrid.model.cause import Blame, Cause
from smokegrid.model.errors import UndecidedError
from smokegrid.model.results import ProbeResult
from smokegrid.model.text import count, without_addresses, without_credentials
from smokegrid.packages.locks.model import reachable
from smokegrid.static.imports import top_level
from smokegrid.static.links import Crossing, Link
from smokegrid.static.native import NativeLinker, NativeProblem
from smokegrid.static.project import NOT_IN_EVERY_PYTHON, is_auxiliary_path
from smokegrid.workflows.check.findings import failed_probe, skipped_probe, unread_source
from smokegrid.workflows.check.readable import Providers, ReadablePackages

READ = "read from the files"
MOST_NATIVE_BYTES = 100_000_000  # that are fetched of one wheel, and with --no-probe of one cell
_MOST_SEARCHED_MODULES = 100  # for a call that imports a further one; more would take too long
_THREADS = 4  # that fetch and scan packages


class LinkReading:
    """Reads one set of packages. A fault is a break only if the program surely reaches it.

    Only the code of ``askers`` is read, and of the other packages what that code imports.
    """

    def __init__(
        self,
        packages: ReadablePackages,
        discovery: Discovery,
        target: Target,
        askers: Collection[str] | None = None,
    ) -> None:
        self._packages, self._discovery, self._target = packages, discovery, target
        self._askers = [name for name in packages.releases if askers is None or name in askers]
        self.failures: dict[str, str] = {}  # the packages whose files could not be fetched

    def python_results(self) -> list[ProbeResult]:
        """The project's imports, and those that cross between the packages."""
        results = list(self.project_results())
        checked = len(self._discovery.uses)
        for top, crossings in self.crossings.items():
            if providers := self._packages.providers.get(top):
                checked += len(crossings)
                for crossing, cause in self.broken(crossings, providers):
                    if cause.blame and cause.blame.lacker:
                        results += self.link_results(crossing, cause)
            elif not self._packages.unread:
                results += self._absent_module_results(top, crossings)
        recorded = {"checked": count(checked, "import")}
        passed = ProbeResult("imports", "pass", method=READ, recorded=recorded)
        return [*results, *self.unread_results(), passed]

    @cached_property
    def crossings(self) -> dict[str, list[Crossing]]:
        """What the askers import from outside themselves, by top-level module."""
        with ThreadPoolExecutor(_THREADS) as pool:
            futures = {}
            for name in self._askers:
                futures[name] = pool.submit(self._packages.releases[name].code.imports)
        found: dict[str, list[Crossing]] = defaultdict(list)
        for name, future in futures.items():
            try:
                for top, crossings in future.result().items():
                    found[top] += crossings
            except UndecidedError as error:
                self.note_failure([name], error)
        return dict(found)

    def broken(
        self, crossings: list[Crossing], providers: Providers
    ) -> list[tuple[Crossing, Cause]]:
        """The imports that ``providers`` cannot meet."""
        lacking = self._lacking({crossing.spec for crossing in crossings}, providers)
        return [(one, lacking[one.spec]) for one in crossings if one.spec in lacking]

    def link_results(self, crossing: Crossing, cause: Cause) -> list[ProbeResult]:
        """A failure for each place where a file makes an import that cannot be met."""
        code = self._packages.releases[crossing.asker].code
        has_a_copy = code.vendors(top_level(crossing.spec))
        results = []
        for link in code.locate(crossing):
            is_break = not has_a_copy and self._reaches(link.failing_with(cause))
            results.append(_import_failure(link.spec, cause, link.asker, link.where, is_break))
        return results

    def _absent_module_results(self, top: str, crossings: list[Crossing]) -> list[ProbeResult]:
        """The imports of a module that nothing provides. Only those that surely run are named."""
        results: list[ProbeResult] = []
        for crossing in crossings:
            if not _may_be_pythons(top) and self.runs_on_import(crossing):
                for result in self.link_results(crossing, _absent(top)):
                    result.decides &= self._cannot_do_without(crossing.asker)
                    results.append(result)
        return results

    def _cannot_do_without(self, asker: str) -> bool:
        """Whether a module that no wheel lists surely stops the program when ``asker`` wants it.

        The asker may put a copy on the path, and a package that requires it may catch the error.
        """
        releases, direct = self._packages.releases, self._discovery.distributions
        if direct is None:
            is_direct = not any(asker in release.requires for release in releases.values())
        else:
            is_direct = asker in direct
        return is_direct and not releases[asker].code.edits_path

    def runs_on_import(self, crossing: Crossing) -> bool:
        """Whether the program makes an import as it starts. No file is parsed to tell."""
        if crossing.module not in self._loaded:
            return False
        code = self._packages.releases[crossing.asker].code
        return crossing.spec.replace(":", ".") in code.loads([crossing.module])

    def unread_results(self) -> list[ProbeResult]:
        """The files and packages that reading has had to leave out so far."""
        results = []
        for name in self._askers:
            for failure in self._packages.releases[name].code.unread:
                results.append(skipped_probe(name, unread_source(name, failure).why))
        for name, why in self.failures.items():
            results.append(skipped_probe(name, why, decides=True))
        return results

    def note_failure(self, names: Iterable[str], error: UndecidedError) -> None:
        why = without_addresses(without_credentials(str(error)))
        for name in names:
            self.failures.setdefault(name, f"its files were not read: {why}")

    def _lacking(self, specs: Collection[str], providers: Providers) -> dict[str, Cause]:
        try:
            return providers.lacking(specs)
        except UndecidedError as error:
            self.note_failure(providers.names, error)
            return {}

    def project_results(self) -> Iterator[ProbeResult]:
        """A failure for each import of the project that its package cannot meet."""
        by_top = defaultdict(list)
        for use in self._discovery.uses:
            by_top[top_level(use.spec)].append(use)
        for top, uses in sorted(by_top.items()):
            providers = self._packages.providers.get(top)
            lacking = self._lacking({use.spec for use in uses}, providers) if providers else {}
            for use in uses:
                cause = lacking.get(use.spec)
                if not providers and self._needs_absent_module(use):
                    cause = _absent(top)
                elif not (cause and cause.blame and cause.blame.lacker):
                    continue
                is_caught = use.caught and not use.escapes_its_try(cause)
                is_guarded = is_caught or use.conditional or use.fallback_for
                asker, where = self._discovery.project, f"{use.file}:{use.line}"
                yield _import_failure(use.spec, cause, asker, where, not is_guarded)

    def _needs_absent_module(self, use: SourceImport) -> bool:
        """Whether the project cannot do without a module that no wheel has."""
        if use.caught or use.conditional or use.fallback_for or self._packages.unread:
            return False
        if use.need == "optional" or (use.need == "needed" and self._discovery.partial):
            return False
        return not _may_be_pythons(top_level(use.spec))

    # What the program reaches

    def _reaches(self, link: Link) -> bool:
        if link.site.guarded:
            return False
        if link.module in self._loaded and not link.site.function:
            return True
        code = self._packages.releases[link.asker].code
        loaded = frozenset(self._loaded & code.files.modules.keys())
        if link.module not in loaded and len(loaded) > _MOST_SEARCHED_MODULES:
            return False
        return code.reaches(link, loaded, self._discovery.calls)

    @cached_property
    def _loaded(self) -> set[str]:
        """The modules that the project's imports and the direct dependencies surely import."""
        waiting = self._started_modules()
        seen: set[str] = set()
        loaded: set[str] = set()
        while waiting:
            seen |= waiting
            by_owner = defaultdict(list)
            for module in waiting:
                providers = self._packages.providers.get(top_level(module))
                owner = providers.owner(module) if providers else None
                if owner and module in owner.files.modules:
                    by_owner[owner].append(module)
            waiting = {module.rpartition(".")[0] for module in waiting}
            for owner, modules in by_owner.items():
                loaded.update(modules)
                try:
                    waiting.update(owner.loads(modules) if owner.name in self._askers else ())
                except UndecidedError as error:
                    self.note_failure([owner.name], error)
            waiting -= seen
        return loaded

    def _started_modules(self) -> set[str]:
        """The project's imports, and the top-level modules of the direct dependencies."""
        names = self._discovery.distributions
        modules = set()
        for use in self._discovery.uses:
            if not (use.caught or use.conditional or use.fallback_for):
                modules.add(use.spec.replace(":", "."))
        for name, release in self._packages.releases.items():
            if names is None or name in names:
                for top in release.code.top_modules:
                    if top[0] != "_" and not is_auxiliary_path([top]):
                        modules.add(top)
        return modules

    # Native code

    def native_results(self, budget: float = math.inf) -> list[ProbeResult]:
        """What would stop a shared object from loading on the target.

        Of remote wheels, the smallest are read first, as far as ``budget`` bytes go.
        """
        releases, platform = self._packages.releases, str(self._target.platform)
        system, _, processor = platform.partition("-")
        results = []
        if system != "linux":
            for name in self._askers:
                if any(module.compiled for module in releases[name].native.modules.values()):
                    why = f"its native code for {platform}; only Linux's can be read"
                    results.append(skipped_probe(name, why))
            return results

        chosen, too_large = self._choose_native(budget)
        for name in sorted(too_large):
            why = f"its native code for {platform}, which is too large to fetch"
            results.append(skipped_probe(name, why))
        linker = NativeLinker({name: releases[name].native for name in chosen})
        problems = linker.problems(processor, self._target.glibc, self._target.python)
        for problem in self._certain(problems, releases.keys() - chosen):
            module = next(iter(problem.modules), problem.blame.where or "")
            cause = structs.replace(problem.cause, subject=module)
            results.append(failed_probe(module, cause, READ, decides=self._stops_program(problem)))
        for path, (name, why) in linker.unread.items():
            results.append(skipped_probe(name, f"{path} cannot be read: {without_addresses(why)}"))
        return results

    def _choose_native(self, budget: float) -> tuple[list[str], list[str]]:
        """The askers with shared objects and all that they require: those to read, and the rest."""
        releases = self._packages.releases
        graph, roots = {}, []
        for name, release in releases.items():
            graph[name] = set(release.requires)
            if name in self._askers and release.native.stamps:
                roots.append(name)
        sizes = {}
        for name in reachable(graph, roots) & releases.keys():
            sizes[name] = releases[name].native_bytes
        chosen, too_large = [], []
        for name in sorted(sizes, key=lambda name: (sizes[name], name)):
            if sizes[name] > min(budget, MOST_NATIVE_BYTES):
                too_large.append(name)
            else:
                budget -= sizes[name]
                chosen.append(name)
        return chosen, too_large

    def _certain(
        self, problems: list[NativeProblem], left_out: Iterable[str]
    ) -> Iterator[NativeProblem]:
        """Those that no unread library could explain, and that are not about the system alone."""
        unread: set[str] = set()
        for name in left_out:
            unread.update(map(posixpath.basename, self._packages.releases[name].native.stamps))
        users = {problem.blame.where for problem in problems if problem.blame.missing in unread}
        for problem in problems:
            is_link = problem.cause.kind in ("missing-symbol", "missing-library")
            if not is_link or (problem.blame.lacker and problem.blame.where not in users):
                yield problem

    def _stops_program(self, problem: NativeProblem) -> bool:
        if not problem.is_break or not self._discovery.uses:
            return problem.is_break
        return not self._loaded.isdisjoint(problem.modules)


def _may_be_pythons(top: str) -> bool:
    """Whether some Python has a module. Which ones the target's has is for running to tell."""
    is_ours = top in sys.stdlib_module_names or top == "__main__"
    return is_ours or bool(NOT_IN_EVERY_PYTHON.fullmatch(top))


def _absent(top: str) -> Cause:
    return Cause("missing-module", f"No module named {top!r}", blame=Blame(missing=top))


def _import_failure(spec: str, cause: Cause, asker: str, where: str, is_break: bool) -> ProbeResult:
    assert cause.blame
    blame = structs.replace(cause.blame, asker=asker, where=where)
    cause = structs.replace(cause, subject=spec, blame=blame)
    return failed_probe(f"{spec} at {where}", cause, READ, decides=is_break)
