"""An environment that is changed from one case to the next, and checked file by file each time.

Small distributions are copied in, so an edit to them stays here. Large ones are hard links into
uv's cache: an edit to those is noticed, and the cache's copy is dropped.
"""

import logging
import os
import secrets
import shutil
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from smokegrid.engine.environments.bytecode import BytecodeStore, source_of
from smokegrid.engine.environments.snapshot import Snapshot, matches_record, stamp, take_snapshot
from smokegrid.model.errors import UndecidedError
from smokegrid.packages.install import InstallPlan, content_key, create, site_packages, synchronise
from smokegrid.packages.installed import Distribution, Environment, InstalledPackages
from smokegrid.packages.settings import Settings
from smokegrid.packages.uv import UvError, run_uv
from smokegrid.system.cache import CacheEntry, cache_dir
from smokegrid.system.files import digest, remove_tree, write_whole

log = logging.getLogger(__name__)

LARGEST_COPY = 32 * 2**20
UV_CACHE_PATIENCE = 20  # seconds to wait for other uv processes to leave its cache


class PackageState(Struct):
    """One distribution, as it was left."""

    content: str
    signature: str  # of its files
    linked: bool  # to uv's cache


class EnvironmentState(Struct):
    """What is known of an environment between two uses."""

    name: str = ""  # of its folder: a new one after any trouble, in case a stray process writes
    site: str = ""
    skeleton: list[str] = []  # the files that it had when it was empty
    packages: dict[str, PackageState] = {}
    bytecode: str = ""  # a signature of all of it
    overlapping: bool = False  # taking one package out would damage another
    in_use: bool = False  # still true when it is next taken: the run was killed


class Damage(Struct):
    """What probes did to the installed files."""

    paths: list[str]
    owners: list[str]
    shared: bool  # the change reached uv's cache, and so it may have come from another cell


class _Unfit(Exception):
    """An earlier use left a trace here or in uv's cache, so the environment must be made anew."""


class ReusableEnvironment:
    """To be used only while its lock is held; see ``pool.py``."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._entry = CacheEntry(folder / "state.json")
        self.state = self._entry.read(EnvironmentState) or EnvironmentState()
        self._snapshot, self._installed = Snapshot(), InstalledPackages()
        self._fetched_again: set[str] = set()

    @property
    def _root(self) -> Path:
        return self.folder / self.state.name

    @property
    def _site(self) -> Path:
        return Path(self.state.site)

    def distance(self, wanted: Collection[str]) -> int:
        """Roughly the work of changing it to hold the packages with these content keys."""
        work = len(wanted) - len(self.state.packages)
        for package in self.state.packages.values():
            if package.content not in wanted:
                work += 10 if package.linked else 2
        return work

    def recover(self, settings: Settings) -> None:
        """After a killed run, look at what its probes did, and remove the environment."""
        if self.state.in_use:
            if self._root.exists():
                snapshot = take_snapshot(self._root, self._site)
                self._drop_edited(InstalledPackages(self._site), snapshot, settings)
            self.wipe()

    def wipe(self) -> None:
        self.state = EnvironmentState()
        self._snapshot, self._installed = Snapshot(), InstalledPackages()
        remove_tree(self.folder)

    def prepare(self, plan: InstallPlan, share_bytecode: bool = True) -> Environment:
        """Make it hold exactly the plan's packages, as they came. Call ``release`` afterwards."""
        try:
            # UvError: another cell may just have dropped a wheel from uv's cache.
            with suppress(_Unfit, UvError):
                return self._change_into(plan, share_bytecode)
            while True:
                self.wipe()
                with suppress(_Unfit):
                    return self._change_into(plan, share_bytecode)
        except BaseException:
            self.wipe()
            raise

    def release(self, plan: InstallPlan) -> Damage | None:
        """Look at what the probes left. A changed environment is not used again."""
        before, after = self._snapshot, take_snapshot(self._root, self._site)
        if paths := after.changes_since(before):
            shared = self._drop_edited(self._installed, after, plan.settings)
            owners = {self._owner(path) for path in paths} - {""}
            self.wipe()
            return Damage(paths, sorted(owners), shared)

        written = []
        for path, _ in after.bytecode.items() - before.bytecode.items():
            if path.endswith(".pyc") and path not in before.bytecode:
                written.append(path)
            else:  # such as a JIT compiler's cache
                (self._site / path).unlink()
                del after.bytecode[path]
        if not self.state.overlapping:
            BytecodeStore(plan.interpreter, self._site).collect(written, self._installed, after)
        self.state.bytecode, self.state.in_use = digest(after.bytecode), False
        self._entry.write(self.state)
        self._snapshot = after
        return None

    def _change_into(self, plan: InstallPlan, share_bytecode: bool) -> Environment:
        self._entry.remove()  # until it is true again
        if self.state.overlapping:
            raise _Unfit
        if self.state.name:
            self._check_untouched(plan)
        else:
            self._create(plan)

        before = self.state.packages
        wanted = {package.name: content_key(package) for package in plan.resolution.packages}
        kept = {name for name in before if before[name].content == wanted.get(name)}
        installed = synchronise(self._root, plan, sorted(before.keys() & wanted.keys() - kept))
        kept -= self._reinstalled(installed)
        untouched = _folders_of_only(kept, self._installed, installed)
        snapshot = take_snapshot(self._root, self._site, self._snapshot, untouched)
        if before:
            self._check_kept(kept, installed, snapshot)
            self._remove_leftovers(kept, installed, snapshot)

        packages = {name: before[name] for name in kept}
        for name in installed.distributions.keys() - kept:
            distribution = installed.distributions[name]
            if not installed.overlaps:
                self._check_as_shipped(distribution, wanted[name], snapshot, plan.settings)
            packages[name] = self._take_in(distribution, wanted[name], snapshot)
        store = BytecodeStore(plan.interpreter, self._site)
        share_bytecode = share_bytecode and not installed.overlaps
        if share_bytecode:
            for distribution in installed.distributions.values():
                store.supply(distribution, snapshot)
        if plan.emulator:
            store.compile(installed, snapshot, keep=share_bytecode)

        self.state.packages, self.state.overlapping = packages, bool(installed.overlaps)
        self.state.in_use = True
        self._entry.write(self.state)
        self._snapshot, self._installed = snapshot, installed
        return Environment(self._root / "bin" / "python", installed)

    def _reinstalled(self, installed: InstalledPackages) -> set[str]:
        """What uv has just written. Unasked, it replaces a wheel with a wrong tag inside."""
        names = set()
        for name, distribution in installed.distributions.items():
            for path in distribution.files:
                is_record = path.endswith(".dist-info/RECORD") and path.count("/") == 1
                if is_record and stamp((self._site / path).stat()) != self._snapshot.files.get(
                    path
                ):
                    names.add(name)
        return names

    def _create(self, plan: InstallPlan) -> None:
        remove_tree(self.folder)
        self.state.name = secrets.token_hex(4)
        create(self._root, plan)
        (self._root / ".lock").touch()  # as uv will
        self.state.site = str(site_packages(self._root, plan.interpreter))
        self.state.skeleton = list(take_snapshot(self._root, self._site).files)

    def _check_untouched(self, plan: InstallPlan) -> None:
        """On its first use in a run, check that it is where it was, and its bytecode as it was."""
        if self._snapshot.files:
            return
        moved = self._site != site_packages(self._root, plan.interpreter)
        if moved or not (self._root / "bin" / "python").exists():
            raise _Unfit
        self._snapshot = take_snapshot(self._root, self._site)
        self._installed = InstalledPackages(self._site)
        if digest(self._snapshot.bytecode) != self.state.bytecode:
            raise _Unfit

    def _check_kept(
        self, kept: Collection[str], installed: InstalledPackages, snapshot: Snapshot
    ) -> None:
        """Check that the distributions which stayed are as they were, and that all else is new."""
        if installed.overlaps:
            raise _Unfit
        owned = set(self.state.skeleton)
        for name, distribution in installed.distributions.items():
            owned.update(distribution.files)
            signature = self.state.packages[name].signature if name in kept else None
            if signature and snapshot.signature(distribution.files) != signature:
                raise _Unfit
        if owned - snapshot.bytecode.keys() != snapshot.files.keys():
            raise _Unfit

    def _remove_leftovers(
        self, kept: Collection[str], installed: InstalledPackages, snapshot: Snapshot
    ) -> None:
        """Remove what uninstalling leaves: bytecode, and folders that import as namespaces."""
        for path in list(snapshot.bytecode):
            if installed.owner(source_of(path)) not in kept and not installed.owner(path):
                (self._site / path).unlink()
                del snapshot.bytecode[path]
        needed = {path.rpartition("/")[0] for path in (*snapshot.files, *snapshot.bytecode)}
        needed |= {folder.removesuffix("/__pycache__") for folder in needed}
        for folder in reversed(snapshot.folders.copy()):
            if folder in needed or folder.startswith(".."):
                needed.add(folder.rpartition("/")[0])
            elif folder != ".":
                remove_tree(self._site / folder)
                snapshot.folders.remove(folder)

    def _check_as_shipped(
        self, distribution: Distribution, content: str, snapshot: Snapshot, settings: Settings
    ) -> None:
        """Check a new distribution, since an edit in any hard-linked environment reaches it."""
        name, inexact = distribution.name, _mark("inexact-record", content)
        if inexact.exists() or matches_record(self._site, distribution, snapshot):
            return
        if content in self._fetched_again:  # so the wheel came that way
            write_whole(inexact, "")
            return
        if settings.offline and settings.indexes:
            raise UndecidedError(f"{name} differs from its RECORD, and cannot be fetched again")
        if not _drop_from_uv_cache({name: content}, settings):
            raise UndecidedError(
                f"{name} differs from its RECORD in uv's cache, which another uv is using; "
                f"run `uv cache clean {name}` when that has ended"
            )
        self._fetched_again.add(content)
        raise _Unfit

    def _take_in(
        self, distribution: Distribution, content: str, snapshot: Snapshot
    ) -> PackageState:
        """Copy a new distribution if it is small, or has been seen to be edited."""
        files = distribution.files
        linked = snapshot.size(files) > LARGEST_COPY and not _mark("edited", content).exists()
        if not linked:
            _replace_links_by_copies(self._site, files, snapshot)
        return PackageState(content, snapshot.signature(files), linked)

    def _drop_edited(
        self, installed: InstalledPackages, snapshot: Snapshot, settings: Settings
    ) -> bool:
        """Drop each hard-linked distribution that has changed from uv's cache. True if any had."""
        edited = {}
        for name, package in self.state.packages.items():
            now = installed.distributions.get(name)
            if package.linked and (not now or snapshot.signature(now.files) != package.signature):
                edited[name] = package.content
        if edited:
            _drop_from_uv_cache(edited, settings)
        return bool(edited)

    def _owner(self, path: str) -> str:
        module = os.path.dirname(path).replace("/", ".")
        return self._installed.owner(path) or self._installed.nearest_owner(module) or ""


def _folders_of_only(
    kept: Collection[str], before: InstalledPackages, after: InstalledPackages
) -> set[str]:
    """The top-level folders in which only ``kept`` distributions have files.

    They need no new look before the probes: the one after them would still find any change.
    """
    alone: set[str] = set()
    touched = {"..", "__pycache__"}
    for installed in (before, after):
        for name, distribution in installed.distributions.items():
            (alone if name in kept else touched).update(distribution.top_folders)
    return alone - touched


def _replace_links_by_copies(site: Path, paths: Iterable[str], snapshot: Snapshot) -> None:
    for path in paths:
        if path not in snapshot.files or path in snapshot.change_times:
            continue
        file, draft = f"{site}/{path}", f"{site}/{path}.smokegrid"
        status = os.lstat(file)
        shutil.copyfile(file, draft, follow_symlinks=False)
        os.chmod(draft, status.st_mode)
        os.utime(draft, ns=(status.st_atime_ns, status.st_mtime_ns))
        os.replace(draft, file)
        status = os.lstat(file)
        snapshot.files[path], snapshot.change_times[path] = stamp(status), status.st_ctime_ns


def _drop_from_uv_cache(contents: dict[str, str], settings: Settings) -> bool:
    """Have uv drop these distributions, and say so. False if another uv keeps using its cache."""
    for content in contents.values():
        write_whole(_mark("edited", content), "")
    patience = {"UV_LOCK_TIMEOUT": str(UV_CACHE_PATIENCE)}
    done = run_uv(settings, "cache", "clean", "--", *contents, env=patience)
    names = " ".join(contents)
    if done.returncode:
        log.warning(
            "the files of %s in uv's cache were changed, and could not be dropped while another "
            "uv uses it; run `uv cache clean %s`",
            *(names, names),
        )
    else:
        log.warning("dropped %s from uv's cache, where its files had been changed", names)
    return not done.returncode


def _mark(kind: str, content: str) -> Path:
    """A file that, by existing, says something of a wheel."""
    return cache_dir() / "marks" / f"{kind}-{content}"
