"""The part of a cell that its probes need, as things to install on this host."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from smokegrid.model.errors import UndecidedError
from smokegrid.model.results import Note
from smokegrid.packages.locks.model import LockedCell, reachable
from smokegrid.packages.locks.targets import PLATFORMS
from smokegrid.system.host import this_platform
from smokegrid.workflows.audit.findings.places import join
from smokegrid.workflows.audit.probing.catalogue import Catalogue
from smokegrid.workflows.audit.probing.installs import Install, Installer, NoWheelError


@dataclass(frozen=True)
class Closure:
    installs: tuple[Install, ...]
    notes: tuple[Note, ...]


def is_replayed(cell: LockedCell) -> bool:
    return cell.target.platform != this_platform()


def closure_of(subjects: Iterable[str], cell: LockedCell, installer: Installer) -> Closure:
    installs = _choose(_needed(subjects, cell, installer.catalogue), cell, installer)
    added = _for_host_builds(installs, cell, installer) if is_replayed(cell) else []
    notes = [install.note for install in (*installs, *added) if install.note]
    if foreign := [install.name for install in added if install.name not in cell.packages]:
        notes.append(Note("added", f"this host's builds also need {join(foreign)}"))
    return Closure((*installs, *added), tuple(notes))


def _needed(roots: Iterable[str], cell: LockedCell, catalogue: Catalogue) -> set[str]:
    """Where the lock does not record who needs whom, the wheels do. Failing that, it is all."""
    if (graph := cell.graph) is not None:
        return reachable(graph, roots) & cell.packages.keys()
    needed, pending = set(), set(roots) & cell.packages.keys()
    while pending:
        needed.add(name := pending.pop())
        if (more := catalogue.needs(cell.packages[name], cell.target)) is None:
            return set(cell.packages)
        pending |= (more & cell.packages.keys()) - needed
    return needed


def _choose(names: Iterable[str], cell: LockedCell, installer: Installer) -> list[Install]:
    """A missing wheel is a fact about the lock, so it goes before what could not be found out."""
    installs, unknown, lacking = [], [], []
    for name in sorted(names):
        try:
            installs.append(installer.choose(cell.packages[name], cell.target, is_replayed(cell)))
        except UndecidedError as error:
            unknown.append(str(error))
        except NoWheelError as error:
            lacking.append(error)
    if lacking:
        raise NoWheelError(_first(lacking), *(name for x in lacking for name in x.packages))
    if unknown:
        raise UndecidedError(_first(unknown))
    return installs


def _first(errors: Sequence[object]) -> str:
    return f"{errors[0]}" + (f" (and {len(errors) - 1} more)" if errors[1:] else "")


def _on_this_host(cell: LockedCell) -> LockedCell | None:
    """The same extra and Python on this host's platform, if the lock covers it."""
    target = replace(cell.target, platform=this_platform())
    environments = cell.lock.declares.environments or [""]
    if target.platform not in PLATFORMS or not any(map(target.meets, environments)):
        return None
    return replace(cell, target=target, packages=cell.lock.packages(cell.selection, target))


def _for_host_builds(
    installs: Sequence[Install], cell: LockedCell, installer: Installer
) -> list[Install]:
    """A host's binary can need libraries that the target's does not.

    A pure wheel gets nothing: a dependency that it declares for one platform only is a real fault.
    """
    swapped = [install.name for install in installs if install.stands_in]
    if not (swapped and (native := _on_this_host(cell))):
        return []
    present, graph = {install.name for install in installs}, native.graph
    direct: set[str] = set()
    for name in swapped:
        if graph is not None:
            direct |= graph.get(name, set())
        elif name in native.packages:
            direct |= installer.catalogue.needs(native.packages[name], native.target) or set()
    needs = _needed(direct - present, native, installer.catalogue) - present
    try:
        own = _choose(needs & cell.packages.keys(), cell, installer)
        return own + _choose(needs - cell.packages.keys(), native, installer)
    except NoWheelError as error:
        raise UndecidedError(f"cannot replay it here: {error}") from error
