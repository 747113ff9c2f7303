"""Running all of a case's probes in one environment."""

import logging
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from fnmatch import fnmatchcase
from importlib.util import find_spec
from itertools import permutations
from pathlib import Path

import msgspec
from msgspec import Struct, structs

from smokegrid.engine.probing.commands import run_command
from smokegrid.engine.probing.emulated import as_not_tested
from smokegrid.engine.probing.files import ProbeFolder, probe_folders
from smokegrid.engine.probing.prober import Prober, SharedInterpreter
from smokegrid.engine.probing.process import SupervisorPool
from smokegrid.engine.probing.steps import Input, Step
from smokegrid.model.case import Discovery, Level, Probes, Submodules
from smokegrid.model.errors import BadInputError, UndecidedError
from smokegrid.model.results import Note, ProbeResult
from smokegrid.model.text import one_line, without_paths
from smokegrid.packages.installed import Environment, InstalledPackages
from smokegrid.system.host import Machine
from smokegrid.system.processes import child

log = logging.getLogger(__name__)

NamedSteps = list[tuple[str, Step]]
"""Probes that run in one interpreter, in this order."""


class ProbeRequest(Struct):
    """Everything that probing a cell depends on, in a form that another process can take."""

    python: Path
    sites: tuple[Path, ...]
    scratch: Path
    probes: Probes
    facts: dict[str, str | None]
    variables: dict[str, str]
    subjects: tuple[str, ...]
    secrets: list[str]
    level: Level
    machine: Machine
    only: str | None = None  # a probe's id: run just that one, and what it shares or relies on
    emulated: bool = False


class ProbeReport(Struct):
    """What the probes of one cell found."""

    results: dict[str, ProbeResult] = {}  # by id, which is unique where a name need not be
    notes: list[Note] = []
    inputs: list[Input] = []
    log: list[str] = []  # of another process, for --verbose
    mistake: str = ""  # in a probe file
    trouble: str = ""  # why nothing can be said

    def named_results(self) -> list[ProbeResult]:
        """The results, with their ids for names where two have the same name."""
        uses = Counter(result.name for result in self.results.values())
        named = []
        for probe_id, result in self.results.items():
            name = result.name if uses[result.name] == 1 else one_line(without_paths(probe_id))
            named.append(structs.replace(as_not_tested(result), name=name))
        return named


def open_prober(
    request: ProbeRequest, installed: InstalledPackages, supervisors: SupervisorPool
) -> Prober:
    environment = Environment(request.python, installed)
    return Prober(
        environment,
        request.scratch,
        request.variables,
        supervisors,
        request.subjects,
        request.secrets,
        request.emulated,
    )


def run_probes(
    request: ProbeRequest, installed: InstalledPackages, supervisors: SupervisorPool
) -> ProbeReport:
    """Run the probes that the matrix spells out, and then its probe files."""
    prober = open_prober(request, installed, supervisors)
    report = ProbeReport()
    if request.probes.discover and request.only is None:
        report.results |= _discovered(prober, request, request.probes.discover)
    for group in _declared_groups(request.probes, installed):
        if request.only is None or request.only in dict(group):
            for result in _run_group(prober, group, request.probes.timeout):
                report.results[result.name] = result
    probes = request.probes
    for name, command in probes.commands.items():
        if request.only in (None, name):
            if probes.discover:  # which has compiled the packages, so the project is spared it
                command = f"export PYTHONDONTWRITEBYTECODE=1; {command}"
            result = run_command(prober, command, probes.folder, probes.timeout)
            report.results[name] = structs.replace(result, name=name)
    report.notes, report.inputs = list(prober.notes), list(prober.inputs)

    for folder in probe_folders(request.probes.files):
        found = run_pytest(request, folder)
        report.results |= found.results
        report.notes += [note for note in found.notes if note not in report.notes]
        report.inputs += found.inputs
    return report


def _discovered(
    prober: Prober, request: ProbeRequest, discovery: Discovery
) -> dict[str, ProbeResult]:
    from smokegrid.engine.probing.discovery.run import run_discovery  # it is slow to import

    python, host = request.facts["python"] or "", request.machine.host
    results: dict[str, ProbeResult] = {}
    for result in run_discovery(prober, discovery, python, host, request.probes.timeout):
        probe_id = f"discovered: {result.name}"
        if probe_id in results:
            probe_id += f" ({len(results)})"
        results[probe_id] = result
    return results


def _declared_groups(probes: Probes, installed: InstalledPackages) -> list[NamedSteps]:
    """The imports, import orders, submodules and checks, each with a name of its own."""
    groups = [[(spec, Step.imports(spec)) for spec in group] for group in probes.import_groups]
    for modules in probes.import_orders:
        for order in permutations(modules):
            groups.append([(f"order: {', '.join(order)}", Step.imports(*order))])
    for entry in probes.submodules:
        step = Step("import_each", (_submodules(entry, installed),))
        groups.append([(f"submodules: {entry.package}", step)])
    for name, source in probes.checks.items():
        groups.append([(name, Step("run", (source,)))])

    uses: Counter[str] = Counter()
    for group in groups:
        for place, (name, step) in enumerate(group):
            uses[name] += 1
            if uses[name] > 1:
                group[place] = (f"{name} ({uses[name]})", step)
    return groups


def _run_group(prober: Prober, group: NamedSteps, limit: float) -> Iterator[ProbeResult]:
    """Run probes in one interpreter. Those after one that did not pass are skipped."""
    failed = None
    with closing(SharedInterpreter(prober, limit)) as interpreter:
        for place, (name, step) in enumerate(group, 1):
            if failed:
                yield ProbeResult(name, "skipped", f"{failed} did not pass in its interpreter")
                continue
            result, _ = interpreter.run(step, limit, is_last=place == len(group))
            yield structs.replace(result, name=name)
            if result.failed:
                failed = name


def _submodules(entry: Submodules, installed: InstalledPackages) -> tuple[str, ...]:
    """The package and the modules below it, but for scripts and what no import could name."""

    def is_wanted(module: str) -> bool:
        if module == entry.package:
            return True
        parent, _, last = module.rpartition(".")
        if not last.isidentifier() or last in ("__main__", "setup"):
            return False
        return is_wanted(parent) and not any(fnmatchcase(module, skip) for skip in entry.skip)

    below = [module for module in installed.modules if module.startswith(f"{entry.package}.")]
    return tuple(filter(is_wanted, [entry.package, *sorted(below)]))


def run_pytest(request: ProbeRequest, folder: ProbeFolder) -> ProbeReport:
    """Run one folder's probe files in a pytest process that has none of the user's settings."""
    answer, output = request.scratch / "report.json", request.scratch / "pytest.log"
    answer.unlink(missing_ok=True)
    home = request.scratch / "pytest"
    home.mkdir(exist_ok=True)
    variables = {
        name: value for name, value in request.variables.items() if not name.startswith("PYTEST_")
    }
    with (
        output.open("wb") as file,
        child(
            harness_command("smokegrid.engine.probing.pytest_worker"),
            env={**variables, "HOME": str(home), "TMPDIR": str(home)},
            cwd=home,
            stdin=subprocess.PIPE,
            stdout=file,
            stderr=file,
        ) as worker,
    ):
        assert worker.stdin
        worker.stdin.write(msgspec.json.encode((request, folder), enc_hook=str) + b"\n")
        worker.stdin.flush()  # and left open: the worker ends when it closes
        worker.wait()
    if not answer.exists():
        words = one_line(without_paths(output.read_text(errors="replace")[-300:]))
        raise UndecidedError(f"pytest ended with status {worker.returncode} and no result: {words}")

    report = msgspec.json.decode(answer.read_bytes(), type=ProbeReport)
    for line in report.log:
        log.debug("%s", line)
    if report.mistake:
        raise BadInputError(report.mistake)
    if report.trouble:
        raise UndecidedError(report.trouble)
    return report


def harness_command(module: str) -> Sequence[str]:
    """A command that calls ``module.main()`` in an isolated interpreter like this one."""
    # smokegrid and its dependencies may be outside the usual places.
    specs = filter(None, map(find_spec, ("smokegrid", "pytest", "msgspec", "packaging")))
    path = list(dict.fromkeys(str(Path(spec.origin or "").parent.parent) for spec in specs))
    code = f"import sys; sys.path += {path!r}; import {module}; {module}.main()"
    bytecode = [f"-Xpycache_prefix={sys.pycache_prefix}"] if sys.pycache_prefix else []
    return [sys.executable, "-I", *bytecode, "-c", code]
