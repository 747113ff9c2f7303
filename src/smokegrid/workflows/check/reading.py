"""Link checks that run nothing: for ``--no-probe``, and for another platform's native code."""

import posixpath
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Self

from msgspec import structs

from smokegrid.model.case import Discovery, Target
from smokegrid.model.cause import Blame, Cause
from smokegrid.model.errors import UndecidedError
from smokegrid.model.results import ProbeResult
from smokegrid.model.text import count, without_addresses, without_credentials
from smokegrid.packages.installed import InstalledPackages
from smokegrid.packages.locks.contents import CONNECTIONS, LockFiles
from smokegrid.packages.locks.model import LockedCell, LockEntry
from smokegrid.packages.locks.targets import best_wheel
from smokegrid.packages.wheels import Wheel
from smokegrid.static.api.reader import ApiReader
from smokegrid.static.api.symbols import MissingSymbol
from smokegrid.static.files import InstalledFiles, ModuleFiles, WheelFiles
from smokegrid.static.links import LinkReader, Reachability
from smokegrid.static.native import NativeFiles, NativeLinker, NativeProblem
from smokegrid.static.uses import Use
from smokegrid.workflows.check.findings import failed_probe, skipped_probe, unread_source

READ = "read from the files"
MOST_NATIVE_BYTES = 100_000_000  # that are fetched of one remote wheel


@dataclass
class ReadablePackages:
    """The files of a set of packages, installed or in wheels."""

    versions: dict[str, str] = field(default_factory=dict)
    modules: dict[str, ModuleFiles] = field(default_factory=dict)
    native: dict[str, NativeFiles] = field(default_factory=dict)
    too_large: dict[str, NativeFiles] = field(default_factory=dict)
    unread: list[ProbeResult] = field(default_factory=list)

    @classmethod
    def installed(cls, installed: InstalledPackages) -> Self:
        packages = cls(installed.versions)
        for name in installed.versions:
            packages.modules[name] = InstalledFiles(installed, [name])
            packages.native[name] = NativeFiles.of_installed(installed, name)
        return packages

    @classmethod
    def locked(cls, cell: LockedCell, files: LockFiles) -> Self:
        """The wheels that the cell's own platform gets. One that cannot be opened is undecided."""

        def open_wheel(entry: LockEntry) -> Wheel | None:
            if entry.source in ("git", "folder"):
                return None
            file = best_wheel(files.with_files(entry).wheels, cell.target)
            return files.wheel(file) if file else None

        packages = cls()
        with ThreadPoolExecutor(CONNECTIONS) as pool:
            wheels = {name: pool.submit(open_wheel, entry) for name, entry in cell.packages.items()}
        for name, future in wheels.items():
            try:
                packages._add(name, cell.packages[name].version, future.result())
            except UndecidedError as error:
                why = without_addresses(without_credentials(str(error)))
                packages.unread.append(skipped_probe(name, f"its wheel was not read: {why}"))
        return packages

    def _add(self, name: str, version: str, wheel: Wheel | None) -> None:
        if not wheel:
            self.unread.append(skipped_probe(name, "it has no wheel to read"))
            return
        self.versions[name] = version
        self.modules[name] = WheelFiles(wheel)
        native = NativeFiles.of_wheel(wheel, version)
        size = sum(wheel.members[path].packed_size for path in native.stamps)
        is_large = size > MOST_NATIVE_BYTES and not wheel.file.path
        (self.too_large if is_large else self.native)[name] = native


class LinkReading:
    """Reads one set of packages. A fault is a break only if the program surely reaches it."""

    def __init__(self, packages: ReadablePackages, discovery: Discovery, target: Target) -> None:
        self._packages, self._discovery, self._target = packages, discovery, target
        self._api = cache(lambda name: ApiReader(packages.modules[name]))

    @cached_property
    def _reader(self) -> LinkReader:
        return LinkReader(self._packages.modules, self._packages.versions)

    def python_results(self) -> list[ProbeResult]:
        """The project's imports, and those that cross between the packages."""
        crossings = []
        for name in self._packages.modules:
            crossings += self._reader.crossings(name)
        reachability = Reachability(self._reader, crossings, self._started_modules(), {})
        results = list(self._project_results())
        for crossing in crossings:
            if not self._missing(crossing.spec, crossing.asker, ""):
                continue
            for link in self._reader.locate(crossing):
                if cause := self._missing(crossing.spec, link.asker, link.where):
                    is_break = reachability.reaches(link)
                    results.append(_import_failure(crossing.spec, cause, is_break))
        self._reader.save()
        for failure, name in self._reader.unread.items():
            results.append(skipped_probe(name, unread_source(name, failure).why))
        recorded = {"checked": count(len(crossings) + len(self._discovery.uses), "import")}
        return [*results, ProbeResult("imports", "pass", method=READ, recorded=recorded)]

    def native_results(self) -> list[ProbeResult]:
        """What would stop a shared object from loading on the target."""
        system, _, processor = str(self._target.platform).partition("-")
        results = []
        for name, files in self._packages.too_large.items():
            why = f"{count(len(files.stamps), 'shared object')} for {self._target.platform}"
            results.append(skipped_probe(name, f"its {why}, which are too large to fetch"))
        if system != "linux":
            for name, files in self._packages.native.items():
                if any(module.compiled for module in files.modules.values()):
                    why = f"its native code for {self._target.platform}; only Linux's can be read"
                    results.append(skipped_probe(name, why))
            return results

        linker = NativeLinker(self._packages.native)
        problems = linker.problems(processor, self._target.glibc, self._target.python)
        for problem in self._certain(problems):
            module = next(iter(problem.modules), problem.blame.where or "")
            cause = structs.replace(problem.cause, subject=module)
            results.append(failed_probe(module, cause, READ, decides=self._stops_program(problem)))
        for path, (name, why) in linker.unread.items():
            results.append(skipped_probe(name, f"{path} cannot be read: {without_addresses(why)}"))
        return results

    def _certain(self, problems: list[NativeProblem]) -> Iterator[NativeProblem]:
        """Those that no unread library could explain, and that are not about the system alone."""
        unread: set[str] = set()
        for files in self._packages.too_large.values():
            unread.update(map(posixpath.basename, files.stamps))
        users = {problem.blame.where for problem in problems if problem.blame.missing in unread}
        for problem in problems:
            is_link = problem.cause.kind in ("missing-symbol", "missing-library")
            if not is_link or (problem.blame.lacker and problem.blame.where not in users):
                yield problem

    def _stops_program(self, problem: NativeProblem) -> bool:
        if not problem.is_break or not self._discovery.uses:
            return problem.is_break
        reachability = Reachability(self._reader, [], self._started_modules(every=True), {})
        for module in problem.modules:
            if reachability.reaches_module(self._reader.provider(module) or "", module):
                return True
        return False

    def _started_modules(self, *, every: bool = False) -> set[str]:
        """The top-level modules of the direct dependencies or of all, and the project's imports."""
        names = self._discovery.distributions
        modules: set[str] = set()
        for name, files in self._packages.modules.items():
            if every or names is None or name in names:
                modules.update(module for module in files.modules if "." not in module)
        for use in self._discovery.uses:
            dotted = "" if use.caught or use.conditional else use.spec.replace(":", ".")
            while dotted:
                modules.add(dotted)
                dotted = dotted.rpartition(".")[0]
        return modules

    def _project_results(self) -> Iterator[ProbeResult]:
        for use in self._discovery.uses:
            where = f"{use.file}:{use.line}"
            if cause := self._missing(use.spec, self._discovery.project, where):
                is_guarded = use.caught or use.conditional or use.fallback_for
                yield _import_failure(use.spec, cause, not is_guarded)

    def _missing(self, spec: str, asker: str, where: str) -> Cause | None:
        """The cause, if the package that should have what a spec names surely lacks it."""
        provider = self._reader.provider(spec)
        if not provider or self._reader.presence(spec) == "present":
            return None
        module, _, name = spec.partition(":")
        steps = tuple(module.split("."))
        use = Use("", 0, "import", (*steps, *filter(None, [name])), module_steps=len(steps))
        found = self._api(provider).follow(use)
        if not isinstance(found[-1], MissingSymbol):
            return None
        if len(found) > len(steps):
            message = f"cannot import name {name!r} from {module!r}"
            return Cause("missing-name", message, blame=Blame(asker, where, provider, spec))
        module = ".".join(steps[: len(found)])
        blame = Blame(asker, where, provider, module)
        return Cause("missing-module", f"No module named {module!r}", blame=blame)


def _import_failure(spec: str, cause: Cause, is_break: bool) -> ProbeResult:
    assert cause.blame
    name, cause = f"{spec} at {cause.blame.where}", structs.replace(cause, subject=spec)
    return failed_probe(name, cause, READ, decides=is_break)
