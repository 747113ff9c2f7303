"""From a cell of a lock to the ``Exact`` packages of a case: its very files, or stand-ins."""

import re
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from smokegrid.engine.engine import Engine
from smokegrid.model.case import Exact, Local, LockedPackage, Target
from smokegrid.model.errors import UndecidedError
from smokegrid.model.results import Note
from smokegrid.model.text import join_words
from smokegrid.model.values import is_project
from smokegrid.packages.index import File
from smokegrid.packages.local import copy_project
from smokegrid.packages.locks.contents import CONNECTIONS, LockFiles
from smokegrid.packages.locks.model import UNVERSIONED, LockedCell, LockEntry, reachable, version_of
from smokegrid.packages.locks.targets import PLATFORMS, best_wheel
from smokegrid.packages.settings import local_path
from smokegrid.packages.wheelless import none_either
from smokegrid.system.files import digest
from smokegrid.system.processes import capture
from smokegrid.workflows.audit.config import AuditConfig
from smokegrid.workflows.audit.findings import missing_wheel

_ACCELERATOR = re.compile(r"cpu|xpu|cu\d+|rocm[\d.]+")


class NoWheelError(Exception):
    """The target could not install ``packages`` from wheels."""

    def __init__(self, message: str, *packages: str, has_source: bool = False) -> None:
        super().__init__(message)
        self.packages = set(packages)
        self.has_source = has_source


class NoStandInError(UndecidedError):
    """``packages`` have a wheel for the cell's platform, and none for the host that replays it."""

    def __init__(self, message: str, *packages: str) -> None:
        super().__init__(message)
        self.packages = set(packages)


@dataclass(frozen=True)
class Placement:
    """Where a cell is probed."""

    platform: str
    local: bool  # natively on this machine, whose own wheel tags are known

    @classmethod
    def of(cls, cell: LockedCell, engine: Engine) -> Self:
        """The cell's own platform if the engine has it, and otherwise the engine's default."""
        platforms = engine.platforms()
        platform = platforms[0]
        if cell.target.platform and cell.target.platform in platforms:
            platform = cell.target.platform
        return cls(platform, local=engine.options.ray is None and platform == platforms[0])

    def replays(self, cell: LockedCell) -> bool:
        """Whether the cell's versions run on another platform than its own."""
        return self.platform != cell.target.platform

    def target(self, cell: LockedCell) -> Target:
        """What the wheels have to fit. Any other host is taken to have the cell's glibc."""
        if self.local:
            return Target(cell.target.python)
        return replace(cell.target, platform=self.platform)


@dataclass(frozen=True)
class _ChosenPackage:
    """What gets installed for one entry of the lock."""

    name: str
    package: LockedPackage | Local
    stands_in: bool = False  # for the file that the cell's own platform would get
    note: Note | None = None


class PackageChooser:
    """Chooses what to install for a part of a cell.

    Its methods raise NoWheelError if the cell's own platform could not install that part, and
    UndecidedError if there is nothing faithful to install in its place. ``scratch`` takes copies of
    the local projects, and has to outlive the cases.
    """

    def __init__(self, files: LockFiles, config: AuditConfig, scratch: Path) -> None:
        self._files = files
        self._config = config
        self._scratch = scratch

    def closure(
        self, cell: LockedCell, roots: Iterable[str], placement: Placement
    ) -> tuple[Exact, list[Note]]:
        """``roots`` with their dependencies, and notes on all that is not as it was locked."""
        chosen = self._choose_all(self._needed(roots, cell), cell, placement)
        if placement.replays(cell):
            chosen += self._for_stand_ins(chosen, cell, placement)
        notes, added = [], []
        for choice in chosen:
            if choice.note:
                notes.append(choice.note)
            if choice.name not in cell.packages:
                added.append(choice.name)
        if added:
            notes.append(Note("added", f"this host's builds also need {join_words(added)}"))

        locked, local = [], []
        for choice in sorted(chosen, key=lambda choice: choice.name):
            if isinstance(choice.package, Local):
                folder = choice.package.path
                local.append(Local(copy_project(folder, self._scratch / digest(folder))))
            else:
                locked.append(choice.package)
        return Exact(tuple(locked), tuple(local), sources=self._files.sources), notes

    def _needed(self, roots: Iterable[str], cell: LockedCell) -> set[str]:
        """What ``roots`` need, by the lock or else by their wheels. Failing both, all."""
        if cell.graph is not None:
            return reachable(cell.graph, roots) & cell.packages.keys()
        needed = set()
        pending = cell.packages.keys() & roots
        while pending:
            name = pending.pop()
            needed.add(name)
            dependencies = self._files.dependencies(cell.packages[name], cell.target)
            if dependencies is None:
                return set(cell.packages)
            pending |= (dependencies & cell.packages.keys()) - needed
        return needed

    def _for_stand_ins(
        self, chosen: Sequence[_ChosenPackage], cell: LockedCell, placement: Placement
    ) -> list[_ChosenPackage]:
        """What the binaries of a replay need, and those of the cell's own platform do not.

        A pure wheel gets nothing: a dependency that it declares for one platform is a real fault.
        """
        stand_ins = [choice.name for choice in chosen if choice.stands_in]
        target = replace(cell.target, platform=placement.platform)
        if not stand_ins or target.platform not in PLATFORMS or not cell.lock.covers(target):
            return []
        native = cell.lock.cell(cell.selection, target)
        direct: set[str] = set()
        for name in stand_ins:
            if native.graph is not None:
                direct |= native.graph.get(name, set())
            elif name in native.packages:
                direct |= self._files.dependencies(native.packages[name], target) or set()
        present = {choice.name for choice in chosen}
        missing = self._needed(direct - present, native) - present
        try:
            own = self._choose_all(missing & cell.packages.keys(), cell, placement)
            return own + self._choose_all(missing - cell.packages.keys(), native, placement)
        except NoWheelError as error:
            raise UndecidedError(f"cannot replay it here: {error}") from error

    def _choose_all(
        self, names: Iterable[str], cell: LockedCell, placement: Placement
    ) -> list[_ChosenPackage]:
        with ThreadPoolExecutor(CONNECTIONS) as pool:
            futures = [pool.submit(self._choose, name, cell, placement) for name in sorted(names)]
        chosen, undecided, no_wheel = [], [], []
        for future in futures:
            try:
                chosen.append(future.result())
            except UndecidedError as error:
                undecided.append(error)
            except NoWheelError as error:
                no_wheel.append(error)
        if no_wheel:  # a fact about the lock, so it goes before what could not be found out
            packages = set().union(*(error.packages for error in no_wheel))
            raise NoWheelError(_all_of(no_wheel), *packages)
        lacking = [error for error in undecided if isinstance(error, NoStandInError)]
        if lacking and lacking == undecided:
            packages = set().union(*(error.packages for error in lacking))
            raise NoStandInError(_first_of(lacking), *packages)
        if undecided:
            raise UndecidedError(_first_of(undecided))
        return chosen

    def _choose(self, name: str, cell: LockedCell, placement: Placement) -> _ChosenPackage:
        entry, host = cell.packages[name], placement.target(cell)
        if version := self._config.substitutes.get(name):
            _require_wheel(entry, cell.target)
            return self._substitute(entry, version, host, "as configured")
        if entry.source in ("git", "folder"):
            return _ChosenPackage(name, self._to_build(entry))

        entry = self._files.with_files(entry, cell.target)
        wanted = best_wheel(entry.wheels, cell.target)
        if not wanted and entry.sdist and name in self._config.build:
            return _ChosenPackage(name, self._from_file(entry, entry.sdist))
        _require_wheel(entry, cell.target)
        if not wanted:
            raise NoWheelError(f"{entry} has no wheel", name, has_source=bool(entry.sdist))
        if self._may_substitute(entry) and self._files.availability(wanted) == "unreachable":
            why = "as its own index cannot be reached"
            return self._substitute(entry, str(entry.public_version), host, why)

        wheel = best_wheel([wanted], host) or best_wheel(entry.wheels, host)
        if not wheel and placement.replays(cell):
            wheel = best_wheel(self._files.all_wheels(entry), host)
            entry = replace(entry, hashes=frozenset())  # they are those of other files
        if not wheel:
            advice = f"; audit on {cell.target.platform}" if placement.replays(cell) else ""
            raise NoStandInError(f"{entry} has no wheel that this host can install{advice}", name)
        return _ChosenPackage(name, self._from_file(entry, wheel), stands_in=wheel != wanted)

    def _from_file(self, entry: LockEntry, file: File) -> LockedPackage:
        """A package of one file. It has to be there still, even if a stored result is reused."""
        if self._files.availability(file) == "refused":
            raise UndecidedError(
                f"the server of {file.filename} refuses it or no longer has it; "
                f"check your login for that index, or pass --substitute {entry.name}==VERSION"
            )
        address = file.url
        if entry.subdirectory:
            address += f"#subdirectory={entry.subdirectory}"
        version = version_of(file).replace(UNVERSIONED, "")
        hashes = self._files.installer_hashes(file, entry)
        built = not file.filename.endswith(".whl")
        return LockedPackage(entry.name, version, hashes, address, built)

    def _may_substitute(self, entry: LockEntry) -> bool:
        """Whether it is an accelerator's build. A private package's namesake could be any code."""
        labels = (entry.version.partition("+")[2], entry.location.rstrip("/").rpartition("/")[2])
        is_build = entry.source == "index" and any(map(_ACCELERATOR.fullmatch, labels))
        return is_build and self._config.auto_substitute

    def _substitute(self, entry: LockEntry, version: str, host: Target, why: str) -> _ChosenPackage:
        try:
            release = self._files.from_default_index(entry.name, version)
        except UndecidedError as error:
            raise UndecidedError(f"{entry} needs a substitute, {why}, but {error}") from error
        wheel = best_wheel(release.wheels, host)
        if not wheel:
            raise UndecidedError(f"{release}, the substitute for {entry}, has no wheel here")
        note = None
        if not any(set(wheel.hashes) & set(locked.hashes) for locked in entry.wheels):
            text = f"{release} from the default index ran in place of the locked {entry}, {why}"
            note = Note("substituted", text)
        return _ChosenPackage(entry.name, self._from_file(release, wheel), True, note)

    def _to_build(self, entry: LockEntry) -> LockedPackage | Local:
        """A repository or a folder. Building runs its code, so the user has to ask for that."""
        name = entry.name
        if name not in self._config.build:
            origin = "a git repository" if entry.source == "git" else "a local folder"
            raise UndecidedError(
                f"{name} comes from {origin}; pass --build {name} or --substitute {name}==VERSION"
            )
        if entry.source == "git":
            address = f"git+{entry.location}@{_commit_of(entry)}"
            if entry.subdirectory:
                address += f"#subdirectory={entry.subdirectory}"
            return LockedPackage(name, "", direct=address, built=True)
        folder = local_path(entry.location) or Path()
        if not is_project(folder):
            raise UndecidedError(f"{name} cannot be built: its folder is not checked out")
        return Local(folder)


def _require_wheel(entry: LockEntry, target: Target) -> None:
    if message := missing_wheel(entry, target):
        raise NoWheelError(message, entry.name, has_source=bool(entry.sdist))


def _commit_of(entry: LockEntry) -> str:
    """The commit of a repository's revision. A branch moves, so no result is stored under one."""
    if re.fullmatch(r"[0-9a-f]{7,}", entry.revision):
        return entry.revision
    done = capture(["git", "ls-remote", "--", entry.location, entry.revision], timeout=60)
    if not done.stdout.split():
        raise UndecidedError(f"cannot find {entry.revision} in the repository of {entry.name}")
    return done.stdout.split()[0]


def _all_of(errors: Sequence[NoWheelError]) -> str:
    """Name every package that has no wheel, and those that can be built."""
    message = str(errors[0])
    if others := [min(error.packages) for error in errors[1:]]:
        message += f"; {none_either(others)}"
    if buildable := [min(error.packages) for error in errors if error.has_source]:
        message += f"; to build from source, pass --build {' '.join(buildable)}"
    return message


def _first_of(errors: Sequence[Exception]) -> str:
    if len(errors) > 1:
        return f"{errors[0]} (and {len(errors) - 1} more)"
    return str(errors[0])
