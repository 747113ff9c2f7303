"""Running a cell's discovered probes, and telling a break from what is only for review."""

import re
import sys
from collections import defaultdict
from contextlib import closing
from functools import partial

from msgspec import structs

from smokegrid.engine.probing.discovery.importer import Failure, Importer
from smokegrid.engine.probing.discovery.results import DiscoveryResults
from smokegrid.engine.probing.discovery.starts import (
    Breaks,
    Start,
    entry_point_starts,
    module_starts,
    project_starts,
    subpackage_starts,
)
from smokegrid.engine.probing.emulated import is_emulators_fault
from smokegrid.engine.probing.prober import Prober
from smokegrid.engine.probing.steps import Caught
from smokegrid.engine.probing.swallowed import caught_result, has_stand_in, loses_public_name
from smokegrid.model.case import Discovery, Target
from smokegrid.model.cause import Blame, Cause
from smokegrid.model.results import Host, ProbeResult
from smokegrid.packages.dependencies import DependencyGraph
from smokegrid.static.files import InstalledFiles
from smokegrid.static.imports import imports_module, top_level
from smokegrid.static.links import Crossing, Link, LinkReader
from smokegrid.static.markers import for_target
from smokegrid.static.native import NativeFiles, NativeLinker, NativeProblem
from smokegrid.static.project import is_auxiliary_path
from smokegrid.static.reach import Reachability

READ = "read from the installed files"
MOST_PARSED_BYTES = 1_000_000  # of a direct dependency's source, for all of it to be parsed

_PROGRAM_ERRORS = ("SystemExit", "EOFError")  # of a script that starts its work on being imported
_NEEDS_SETTING_UP = re.compile(r"Configur|Settings|NotReady|NotInitiali")  # in an error's class


def run_discovery(
    prober: Prober, discovery: Discovery, python: str, host: Host, limit: float
) -> list[ProbeResult]:
    """Choose probes from what is installed, and run them. Breaks come first in the results."""
    target = Target(python, host.platform)
    discovery = for_target(discovery, target)
    with closing(Importer(prober, limit)) as importer:
        run = _DiscoveryRun(prober, importer, discovery, target)
        run.read_native_code(host, python)
        run.import_starts()
        run.report_caught_errors()
        reachability = run.check_links()
        run.check_native_code(reachability)
        run.retry_imports()
    return run.results.listed()


class _DiscoveryRun:
    def __init__(
        self, prober: Prober, importer: Importer, discovery: Discovery, target: Target
    ) -> None:
        self.results = DiscoveryResults()
        self._reader, self._installed = prober.reader, prober.installed
        self._importer, self._discovery = importer, discovery
        self._graph = DependencyGraph(self._installed, target)
        roots = discovery.distributions
        if roots is None:
            roots = tuple(self._graph.roots())
        self._roots = [name for name in roots if name in self._installed.distributions]
        versions = self._installed.versions
        packages = {name: InstalledFiles(self._installed, [name]) for name in versions}
        self._links = LinkReader(packages, versions)
        self._starts: list[Start] = []
        self._problems: list[NativeProblem] = []
        self._native_files = 0
        # Of the starts only: what is imported later, to confirm a suspect, is not reached by that.
        self._loaded: set[str] = set()

    @property
    def _has_source(self) -> bool:
        return bool(self._discovery.uses)

    def read_native_code(self, host: Host, python: str) -> None:
        installed = self._installed
        packages = {name: NativeFiles.of_installed(installed, name) for name in installed.versions}
        system, _, processor = host.platform.partition("-")
        if system != "linux":
            for name, files in packages.items():
                if files.stamps:
                    self.results.not_checked(name, "native code", "only Linux's can be read")
            return
        linker = NativeLinker(packages)
        library, _, version = host.libc.partition(" ")
        self._problems = linker.problems(processor, version if library == "glibc" else None, python)
        self._native_files = len(linker.libraries)
        for path, (name, why) in linker.unread.items():
            self.results.not_checked(name, path, f"it cannot be read: {self._reader.clean(why)}")

    def import_starts(self) -> None:
        """Import the project's starts in one interpreter, and each distribution's in another."""
        self._starts = self._choose_starts()
        groups = defaultdict(list)
        for start in self._starts:
            groups["" if start.use else start.owner].append(start)
        for owner, group in groups.items():
            ordered = sorted(group, key=lambda start: -start.breaks)
            specs = [start.spec for start in ordered]
            matters = partial(self._breaks_any, group)
            failures = self._importer.run(specs, matters, partial(_imported_before, ordered))
            exit_failure = self._importer.exit()
            self._report_failures(group, failures)
            if exit_failure:
                blame = exit_failure.cause.blame or Blame(owner or None)
                name = f"exit after {owner or self._discovery.project}"
                result = _with_blame(exit_failure.result, blame)
                self.results.fault("imports", name, result, ordered[0].breaks != Breaks.NEVER)
        self._loaded = set(self._importer.loaded)
        entry_points = sum(start.is_entry_point for start in self._starts)
        self.results.checked("imports", len(self._starts) - entry_points, "import")
        self.results.checked("entry points", entry_points, "entry point")

    def _report_failures(self, starts: list[Start], failures: dict[str, Failure]) -> None:
        """Report each start that failed, but for a fallback that the program has no need of."""
        failed: set[tuple[str, str]] = set()  # by file and spec
        for start in starts:
            use, failure = start.use, failures.get(start.spec)
            tried = {(use.file, spec) for spec in use.fallback_for} if use else set()
            if not failure or (tried and not tried & failed) or self._works_as_a_part(start):
                continue
            if start.kind != "read":
                failed.add((use.file if use else "", start.spec))
            elif any(imports_module(start.spec, spec.replace(":", ".")) for _, spec in failed):
                continue  # its import has been reported
            if start.kind != "read" and _needs_setting_up(failure.cause):
                why = f"it has to be configured first: {failure.cause.message}"
                self.results.not_checked(start.owner, start.spec.partition(":")[0], why)
            elif start.kind != "read" or self._breaks(start, failure):
                self._report_start(start, failure)

    def _works_as_a_part(self, start: Start) -> bool:
        """Whether a module imports after a package whose extra brings it, as a back end may."""
        if start.kind != "module" or start.breaks != Breaks.ALWAYS:
            return False
        for name in self._graph.offered_by(start.owner):
            first = [other.spec for other in module_starts(name, self._installed)[:1]]
            if first and not self._importer.run([*first, start.spec]):
                return True
        return False

    def _choose_starts(self) -> list[Start]:
        starts = list(project_starts(self._discovery, self._installed))
        certain = [start.spec for start in starts if _must_pass(start)]
        for name in self._roots:
            found = module_starts(name, self._installed)
            files = self._installed.distributions[name].files
            has_code = any(path.endswith(".py") for path in files)
            if not found and (has_code or not self._installed.lists_its_modules(name)):
                self.results.not_checked(name, "the modules", "no top-level module was found")
            for start in found:
                if not any(imports_module(spec, start.spec) for spec in certain):
                    starts.append(start)
                if start.breaks == Breaks.ALWAYS and not self._has_source:
                    starts += subpackage_starts(start, self._links)
        starts += entry_point_starts(self._roots, self._installed)
        return starts

    def _report_start(self, start: Start, failure: Failure) -> None:
        result = self._explained(failure)
        blame = result.blame or Blame()
        if start.use and not blame.asker:
            where = f"{start.use.file}:{start.use.line}"
            blame = structs.replace(blame, asker=self._discovery.project or None, where=where)
        elif not blame.asker:
            blame = structs.replace(blame, asker=start.owner)
        kind = "entry points" if start.is_entry_point else "imports"
        if start.kind == "read" and blame.missing and failure.is_plain_miss:
            result = _about(blame.missing, result)
        elif not start.is_entry_point:
            result = _about(start.spec, result)
        self.results.fault(
            kind, start.name, _with_blame(result, blame), self._breaks(start, failure)
        )

    def _breaks_any(self, starts: list[Start], spec: str, failure: Failure) -> bool:
        return any(start.spec == spec and self._breaks(start, failure) for start in starts)

    def _breaks(self, start: Start, failure: Failure) -> bool:
        if start.use and start.use.escapes_its_try(failure.cause):
            return True
        if start.breaks == Breaks.NEVER or _needs_setting_up(failure.cause):
            return False
        cause = self._explained(failure).why or failure.cause
        blame = cause.blame or Blame()
        lacker = blame.lacker
        if start.breaks == Breaks.ALWAYS:
            return not (self._is_script(start) and cause.error in _PROGRAM_ERRORS and not lacker)
        if start.kind == "read":
            name = re.split(r"[:.]", blame.missing or "")[-1]
            return bool(lacker and lacker != blame.asker and not self._links.assigns(lacker, name))
        if lacker and (lacker != start.owner or start.breaks == Breaks.UNLESS_OPTIONAL):
            return True
        if start.kind == "script" and (cause.error in _PROGRAM_ERRORS or cause.kind == "timeout"):
            return False
        if cause.kind == "missing-library":
            return False
        if self._wants_absent_package(failure):
            askers = (start.owner, *cause.involved)
            is_required = bool(start.owner) and not any(map(self._graph.lacks_extras, askers))
            return is_required and start.breaks == Breaks.UNLESS_OPTIONAL
        if start.breaks == Breaks.IF_PROVIDER_LACKS:
            involves_another = bool(set(cause.involved) - {start.owner})
            return start.kind == "script" and (involves_another or cause.kind == "crash")
        return True

    def _is_script(self, start: Start) -> bool:
        """Whether a top-level module is that of a script, and so may only be meant to be run."""
        scripts = [other.spec for other in self._starts if other.kind == "script"]
        return not start.use and any(spec.partition(":")[0] == start.spec for spec in scripts)

    def _wants_absent_package(self, failure: Failure) -> bool:
        for message in failure.messages:
            blame = self._reader.blame(message, ())
            if blame and blame.missing and not blame.lacker:
                return True
        return False

    def _explained(self, failure: Failure) -> ProbeResult:
        """A failure's result, with the blame from the native code if the loader refused a file."""
        if is_emulators_fault(failure.result):
            return failure.result
        text = "\n".join(failure.messages)
        asker = failure.cause.blame.asker if failure.cause.blame else None
        missing = failure.cause.blame.missing if failure.cause.blame else None
        is_pythons = failure.cause.kind in ("missing-module", "missing-name")
        matches = []
        for problem in self._problems:
            # Python does not even see a file whose name has the tag of another processor.
            is_unseen = problem.cause.kind == "wrong-processor" and missing in problem.modules[:1]
            word = "" if is_pythons else problem.word_in(text)
            if word or is_unseen:
                file = (problem.blame.where or "").rpartition("/")[2]
                fit = (file in text, problem.blame.asker == asker, bool(problem.modules))
                matches.append((fit, word, problem))
        if not matches:
            return failure.result
        _, word, problem = max(matches, key=lambda match: match[0])
        blame, message = problem.blame, failure.cause.message
        if problem.cause.kind == "missing-symbol":
            blame = structs.replace(blame, missing=word)
        elif problem.cause.kind == "wrong-processor":  # the loader says that there is no such file
            message = problem.cause.message
        cause = structs.replace(
            failure.cause, kind=problem.cause.kind, message=message, external=not blame.lacker
        )
        return _with_blame(structs.replace(failure.result, why=cause), blame)

    def report_caught_errors(self) -> None:
        """Report the errors that a package caught, where one of its modules was lost to them."""
        for error in self._importer.caught:
            if len(error.modules) < 2 and len(error.frames) < 2 and not self._is_native(error):
                continue  # the import that failed is itself in a try block, so it is a link
            failure = Failure(caught_result(error, self._reader), (error.message,))
            result = self._explained(failure)
            blame = result.blame
            if blame and blame.asker and blame.lacker not in (None, blame.asker):
                is_break = self._caught_error_breaks(error, blame)
                lost = error.modules[-1]
                self.results.fault("imports", f"{lost}, caught", _about(lost, result), is_break)

    def _is_native(self, error: Caught) -> bool:
        return any(problem.word_in(error.message) for problem in self._problems)

    def _caught_error_breaks(self, error: Caught, blame: Blame) -> bool:
        """Whether a direct dependency lost a public name or a required package for good."""
        catcher = next(iter(self._reader.owners([error.catcher])), "")
        if catcher not in self._roots or has_stand_in(error.catcher):
            return False
        if blame.lacker not in self._graph.closure([blame.asker or ""]):
            return False
        lost = set(map(self._installed.nearest_owner, error.modules))
        if blame.asker in lost & self._graph.closure([catcher]) - {catcher}:
            return True
        path = self._installed.relative(error.catcher[0])
        tops = module_starts(catcher, self._installed)
        modules = self._installed.modules_of(catcher)
        is_top = any(start.spec in modules and modules[start.spec].source == path for start in tops)
        return is_top and loses_public_name(error.catcher)

    def check_links(self) -> Reachability:
        """Run the crossing imports that reading cannot vouch for, in one interpreter."""
        installed, reader = self._installed, self._links
        crossings = []
        for name, distribution in sorted(installed.distributions.items()):
            crossings += reader.crossings(name, self._undeclared_candidates(name))
            sizes = [size for path, size in distribution.sizes.items() if path.endswith(".py")]
            if name in self._roots and sum(sizes) <= MOST_PARSED_BYTES:
                reader.parse_all(name, skipped=self._loaded)
            if not installed.lists_its_modules(name):
                why = "its metadata does not list its files"
                self.results.not_checked(name, "the imports", why)
        suspects = [crossing for crossing in crossings if _is_suspect(crossing, reader)]
        reachability = Reachability(reader, crossings, self._loaded, self._called_names())

        failures = self._importer.run(sorted(suspect.spec for suspect in suspects))
        for suspect in suspects:
            for link in reader.locate(suspect) if suspect.spec in failures else ():
                if link.provider or self._needs_undeclared(link):
                    self._report_link(link, failures[link.spec], reachability)
        reader.save()
        for failure, name in reader.unread.items():
            why = self._reader.clean(failure.message) or "it is nested too deeply"
            self.results.not_checked(name, failure.file, f"it cannot be parsed: {why}")
        self.results.checked("links", len(crossings), "crossing import", READ)
        return reachability

    def _undeclared_candidates(self, name: str) -> set[str]:
        """Absent modules that are worth trying: a direct dependency has no extra to bring them."""
        if name not in self._roots or self._graph.lacks_extras(name):
            return set()
        return self._links.absent_modules(name) - sys.stdlib_module_names

    def _needs_undeclared(self, link: Link) -> bool:
        """Whether a public module of a direct dependency needs an absent package to import."""
        site, parts = link.site, link.module.split(".")
        is_private = any(part.startswith("_") for part in parts)
        if site.guarded or site.function or is_private or is_auxiliary_path(parts):
            return False
        return link.asker in self._roots

    def _called_names(self) -> set[str]:
        """What the program calls. With no source, all that its top-level modules offer."""
        called = set(self._discovery.calls)
        for start in self._starts:
            if start.kind == "script":
                called.add(start.spec.replace(":", "."))
            elif start.kind == "module" and not self._has_source:
                names = self._links.names_of(start.spec)
                called.update(f"{start.spec}.{name}" for name in names if name[0] != "_")
        return called

    def _report_link(self, link: Link, failure: Failure, reachability: Reachability) -> None:
        result = self._explained(failure)
        blame = result.blame or Blame()
        link = link.failing_with(failure.cause)
        site, where = link.site, link.where
        if not blame.asker:
            blame = structs.replace(blame, asker=link.asker, where=where)
        if not site.guarded and not site.function and link.module in self._loaded:
            return  # it has passed where it stands
        is_required = self._has_source or link.provider in self._graph.closure([link.asker])
        is_break = bool(blame.lacker) and is_required and reachability.reaches(link)
        if is_break and not self._fails_in_place(link):
            return
        name = f"{link.spec} at {where}"
        result = _about(link.spec if site.function or site.guarded else link.module, result)
        self.results.fault("links", name, _with_blame(result, blame), is_break)

    def _fails_in_place(self, link: Link) -> bool:
        """Whether an import fails with its own module imported first, and no other suspect."""
        last = link.spec if link.site.function else link.module
        return last in self._importer.run([link.module, last])

    def check_native_code(self, reachability: Reachability) -> None:
        """Import the extension modules that reading has doubts about, and that did not load."""
        suspects = defaultdict(list)
        for problem in self._problems:
            for module in problem.modules:
                if module not in self._loaded:
                    suspects[self._installed.module_owner(module) or ""].append(module)
            if not problem.modules and problem.blame.lacker not in (None, problem.blame.asker):
                self._report_unloaded_library(problem)
        for owner, modules in suspects.items():
            breaks = partial(self._extension_breaks, reachability, owner)
            for module, failure in self._importer.run(modules, breaks).items():
                result = self._explained(failure)
                result = _with_blame(result, result.blame or Blame(owner))
                self.results.fault(
                    "native code", module, _about(module, result), breaks(module, failure)
                )
        self.results.checked("native code", self._native_files, "shared object", READ)

    def retry_imports(self) -> None:
        """Run the imports that broke before a change, of which reading may have no doubt left."""
        started = {start.spec for start in self._starts}
        specs = [spec for spec in self._discovery.retried if spec not in started]
        for spec, failure in self._importer.run(specs).items():
            owner = self._installed.nearest_owner(spec.replace(":", ".")) or ""
            breaks = Breaks.UNLESS_OPTIONAL if owner else Breaks.ALWAYS
            self._report_start(Start(spec, spec, owner, breaks, "use"), failure)

    def _report_unloaded_library(self, problem: NativeProblem) -> None:
        """No import loads it, so only its package knows whether and how it is used."""
        result = ProbeResult.failure("fail", problem.cause, problem.cause.message)
        result.method = READ
        name = f"{problem.blame.missing} for {problem.blame.where}"
        self.results.fault("native code", name, result, is_break=False)

    def _extension_breaks(
        self, reachability: Reachability, owner: str, module: str, failure: Failure
    ) -> bool:
        cause = self._explained(failure).why
        if not cause or not cause.blame:
            return False
        if cause.kind == "missing-library":
            is_broken = cause.blame.lacker in self._graph.closure([owner])
        else:
            is_broken = cause.kind in ("wrong-processor", "old-glibc", "missing-symbol")
            is_broken &= bool(cause.blame.lacker or cause.blame.missing)
        return is_broken and (not self._has_source or reachability.reaches_module(owner, module))


def _is_suspect(crossing: Crossing, reader: LinkReader) -> bool:
    is_pythons = top_level(crossing.spec) in sys.stdlib_module_names
    return not is_pythons and reader.presence(crossing.spec) != "present"


def _must_pass(start: Start) -> bool:
    """Whether any failure of one of the project's imports is a break."""
    return start.breaks == Breaks.ALWAYS and not (start.use and start.use.fallback_for)


def _imported_before(starts: list[Start], spec: str) -> list[str]:
    """What the first file that needs a spec has imported by then."""
    use = next(start.use for start in starts if start.spec == spec)
    if not use:
        return []
    earlier = []
    for start in starts:
        other = start.use
        if start.kind != "use" or not other or other.file != use.file or other.conditional:
            continue
        if not other.in_function and (use.in_function or other.line <= use.line):
            earlier.append(other)
    specs = [other.spec for other in sorted(earlier, key=lambda other: other.line)]
    return specs[: specs.index(spec)] if spec in specs else specs


def _needs_setting_up(cause: Cause) -> bool:
    """Whether a module refuses to be imported before the program has configured its package."""
    is_miss = bool(cause.blame and cause.blame.lacker)
    return not is_miss and bool(_NEEDS_SETTING_UP.search(cause.error))


def _about(spec: str, result: ProbeResult) -> ProbeResult:
    """A failure whose cause says what could not be imported."""
    assert result.why
    return structs.replace(result, why=structs.replace(result.why, subject=spec))


def _with_blame(result: ProbeResult, blame: Blame) -> ProbeResult:
    assert result.why
    why = structs.replace(result.why, blame=blame)
    return structs.replace(result, why=why, blame=blame, cause=why.message)
