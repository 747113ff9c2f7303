"""Taking one case to its result on this machine: resolve, install, probe and judge."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, replace

from msgspec import structs

from smokegrid.engine import notes
from smokegrid.engine.environments.pool import EnvironmentPool, contents_of
from smokegrid.engine.environments.reusable import Damage, ReusableEnvironment
from smokegrid.engine.options import EngineOptions
from smokegrid.engine.probing.process import SupervisorPool
from smokegrid.engine.probing.run import ProbeReport, ProbeRequest, run_probes
from smokegrid.engine.probing.variables import host_variables, passed_secrets
from smokegrid.engine.result_cache import Observation, ResultCache
from smokegrid.engine.verdict import blank_result, judge, refused, undecided
from smokegrid.model.case import Case, Existing, Refusal, Resolve
from smokegrid.model.cause import Cause
from smokegrid.model.errors import UndecidedError
from smokegrid.model.results import CellResult, Host
from smokegrid.packages.borrow import existing_environment
from smokegrid.packages.emulator import EMULATED_PLATFORM, SLOWDOWN
from smokegrid.packages.install import InstallPlan
from smokegrid.packages.installed import Environment
from smokegrid.packages.resolver import Resolver, SettingsLoader
from smokegrid.packages.settings import Settings
from smokegrid.system.files import scratch_folder
from smokegrid.system.host import inspect_machine


@dataclass(frozen=True)
class Pending:
    """A case that has still to be probed."""

    case: Case
    plan: InstallPlan | None  # None for an environment that exists
    contents: frozenset[str] = frozenset()


class Evaluator:
    """Evaluates cases in two steps, from any number of threads."""

    def __init__(
        self, options: EngineOptions, load_settings: SettingsLoader = Settings.load
    ) -> None:
        self.machine = inspect_machine()
        self._options = options
        self._resolver = Resolver(self.machine.host, load_settings, options.emulation)
        self._cache = ResultCache(self.machine.host, options)
        self._environments = EnvironmentPool()
        self._supervisors = SupervisorPool()

    def close(self) -> None:
        self._supervisors.close()
        self._environments.close()

    def resolve(self, case: Case, use_cache: bool) -> CellResult | Pending:
        """The result, if it takes no probing: the case cannot be installed, or is in the cache."""
        if isinstance(case.packages, Existing):
            return Pending(case, None)
        try:
            plan = self._resolver.plan(case.packages, case.target, use_cache)
            if isinstance(plan, Refusal):
                return self._refusal(case, plan)
        except (UndecidedError, OSError) as error:
            return undecided(self._blank(case), error)
        if use_cache and (stored := self._cache.get(case, plan)):
            return structs.replace(self._judge(case, plan, stored), reused=True)
        return Pending(case, plan, contents_of(plan))

    def probe(self, pending: Pending) -> CellResult:
        """Install and probe a case that ``resolve`` has left."""
        case, plan = pending.case, pending.plan
        started = time.time()
        try:
            if plan:
                observation, report = self._install_and_probe(case, plan)
                if plan.emulator and any(probe.failed for probe in observation.probes):
                    plan.emulator.self_test()  # it may have been damaged since its first
            else:
                observation = self._probe_existing(case)
        except (UndecidedError, OSError) as error:
            return undecided(self._blank(case), error)
        observation.seconds = round(time.time() - started, 1)
        if plan:
            self._cache.put(case, plan, observation, report.inputs, started)
        return self._judge(case, plan, observation)

    def effort(self, pending: Pending, running: Iterable[Pending]) -> tuple[int, int]:
        """A sort key for which case to probe next.

        First come those nearest to an idle environment. Of them, first the least like the running
        ones, since two cells that meet a new package at once would both compile it.
        """
        shared = sum(len(pending.contents & other.contents) for other in running)
        return self._environments.distance(pending.contents), shared

    def _probe_existing(self, case: Case) -> Observation:
        assert isinstance(case.packages, Existing)
        _, environment = existing_environment(case.packages.python)
        report = self._run_probes(case, environment, case.packages.subjects)
        return Observation(report.named_results(), report.notes, environment.installed.versions)

    def _install_and_probe(self, case: Case, plan: InstallPlan) -> tuple[Observation, ProbeReport]:
        """Probe the plan's packages, and again where the probes changed the installed files."""
        with self._environments.lease(plan) as reusable:
            environment, report, damage = self._attempt(case, plan, reusable)
            if damage and damage.shared:  # the change may have come from another cell
                environment, report, damage = self._attempt(case, plan, reusable)
            if damage:
                report.notes.append(notes.damage_note(damage))
            if damage and len(report.results) > 1:  # one probe's edit may sway the next
                for probe_id, first in report.results.items():
                    _, alone, _ = self._attempt(case, plan, reusable, only=probe_id)
                    report.results[probe_id] = alone.results.get(probe_id, first)
                    report.inputs += alone.inputs
        installed = environment.installed
        found = [*report.notes, *notes.install_notes(installed, plan)]
        return Observation(report.named_results(), found, installed.versions), report

    def _attempt(
        self, case: Case, plan: InstallPlan, reusable: ReusableEnvironment, only: str | None = None
    ) -> tuple[Environment, ProbeReport, Damage | None]:
        if self._options.plain:
            reusable.wipe()
        environment = reusable.prepare(plan, share_bytecode=not self._options.plain)
        try:
            report = self._run_probes(case, environment, plan.subjects, plan, only)
        finally:
            damage = reusable.release(plan)
        return environment, report, damage

    def _run_probes(
        self,
        case: Case,
        environment: Environment,
        subjects: tuple[str, ...],
        plan: InstallPlan | None = None,
        only: str | None = None,
    ) -> ProbeReport:
        installed = environment.installed
        absent = dict.fromkeys(name for name, pin in case.coordinates.pins.items() if not pin)
        variables = host_variables(case.probes)
        probes, machine, secrets = case.probes, self.machine, passed_secrets(case.probes)
        if plan:
            secrets.update(plan.settings.secrets)
        else:  # the environment is the user's
            variables["PYTHONDONTWRITEBYTECODE"] = "1"
        if plan and plan.emulator:  # which can use neither this machine's compiler nor its GPUs
            guest = Host(EMULATED_PLATFORM, f"glibc {plan.emulator.glibc}")
            machine = structs.replace(machine, host=guest, devices={})
            probes = replace(probes, timeout=probes.timeout * SLOWDOWN)
        with scratch_folder() as scratch:
            request = ProbeRequest(
                python=environment.python,
                sites=installed.sites,
                scratch=scratch,
                probes=probes,
                facts={**absent, **installed.versions, "python": case.target.python},
                variables=variables,
                subjects=subjects,
                secrets=sorted(secrets),
                level=self._options.level,
                machine=machine,
                only=only,
                emulated=machine is not self.machine,
            )
            return run_probes(request, installed, self._supervisors)

    def _judge(self, case: Case, plan: InstallPlan | None, observation: Observation) -> CellResult:
        result = structs.replace(
            self._blank(case),
            probes=observation.probes,
            notes=observation.notes,
            installed=observation.installed,
            seconds=observation.seconds,
        )
        if plan:
            result.notes = [*notes.resolution_notes(plan.resolution), *notes.platform_notes(plan)]
            result.notes += observation.notes
            result.builds = plan.resolution.builds
            result.borrowed = [name for name in observation.installed if name in plan.borrowed]
        return judge(result, case.fatal_notes)

    def _refusal(self, case: Case, refusal: Refusal) -> CellResult:
        """A conflict with a borrowed version says nothing of the version that was asked for."""
        if refusal.verdict == "conflict" and isinstance(case.packages, Resolve):
            borrowed = self._resolver.borrowed_versions(case.packages)
            for declared in refusal.declared:
                if declared.name in borrowed and declared.name not in case.packages.pins:
                    why = Cause("borrowed-conflict", refusal.reason, subject=declared.name)
                    return refused(self._blank(case), refusal).concluded("untested", why, borrowed)
        return refused(self._blank(case), refusal)

    def _blank(self, case: Case) -> CellResult:
        return blank_result(case, self.machine.host, self._resolver.emulates(case.target))
