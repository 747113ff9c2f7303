"""One environment that is changed from cell to cell, and checked file by file each time.

Small distributions are copied in, so an edit to them stays here. Large ones are hard links into
uv's cache: an edit to those is noticed, and the cache's copy is thrown away.
"""

import os
import secrets
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from smokegrid.environments.bytecode import BytecodeStore, source_of
from smokegrid.environments.contents import Contents
from smokegrid.environments.install import Environment, Recipe, create, site_packages, synchronise
from smokegrid.environments.tree import Tree, make_private, matches_record, scan
from smokegrid.errors import UndecidedError
from smokegrid.files import CacheEntry, cache_dir, remove_tree, write_whole
from smokegrid.resolve.settings import Settings
from smokegrid.resolve.uv import UvError, run_uv

LARGEST_COPY = 32 * 2**20


class Held(Struct):
    content: str
    signature: str
    linked: bool


class State(Struct):
    folder: str = ""  # a new name after any trouble, in case a stray process still writes there
    site: str = ""
    skeleton: list[str] = []  # the files of an empty environment
    held: dict[str, Held] = {}
    in_use: bool = False  # still true when the slot is next taken: the run was killed


class Damage(Struct):
    paths: list[str]
    owners: list[str]
    shared: bool  # the change reached uv's cache, and so it may have come from another cell


class Slot:
    """To be used only while its lock is held."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._entry = CacheEntry(folder / "state.json")
        self.state = self._entry.read(State) or State()
        self._tree, self._contents = Tree(), Contents()
        self._fetched_again: set[str] = set()

    def distance(self, recipe: Recipe) -> int:
        """Roughly the work of becoming ``recipe``."""
        held = self.state.held
        wanted = {package.name: package.content for package in recipe.lock.packages}
        dropped = [x for name, x in held.items() if wanted.get(name) != x.content]
        return len(wanted) - len(held) + sum(10 if x.linked else 2 for x in dropped)

    def recover(self, settings: Settings) -> None:
        """After a killed run, what its probes did has still to be looked at."""
        if self.state.in_use:
            root, site = self.folder / self.state.folder, Path(self.state.site)
            if root.exists():
                self._evict_edited(Contents(site), scan(root, site), settings)
            self.wipe()

    def wipe(self) -> None:
        self.state = State()
        remove_tree(self.folder)

    def prepare(self, recipe: Recipe, share_bytecode: bool = True) -> Environment:
        if self.state.folder and not (self.folder / self.state.folder / "bin/python").exists():
            self.wipe()
        try:
            with suppress(UvError):  # another cell may just have dropped a wheel from uv's cache
                self._become(recipe, share_bytecode)
            while not self.state.in_use:
                self.wipe()
                self._become(recipe, share_bytecode)
        except BaseException:
            self.wipe()
            raise
        return Environment(self.folder / self.state.folder / "bin" / "python", self._contents)

    def release(self, recipe: Recipe) -> Damage | None:
        """Look at what the probes left. A changed environment is not used again."""
        root, site = self.folder / self.state.folder, Path(self.state.site)
        before, after = self._tree, scan(root, site)
        if paths := after.changes_since(before):
            shared = self._evict_edited(self._contents, after, recipe.settings)
            owners = {self._owner(path) for path in paths} - {""}
            self.wipe()
            return Damage(paths, sorted(owners), shared)
        written = after.bytecode.items() - before.bytecode.items()
        fresh = {x for x, _ in written if x not in before.bytecode and x.endswith(".pyc")}
        for path in (path for path, _ in written if path not in fresh):  # as a JIT's cache
            (site / path).unlink()
        if not self._contents.overlaps():
            BytecodeStore(recipe.interpreter, site).collect(fresh, self._contents, after)
        self.state.in_use = False
        self._entry.write(self.state)
        return None

    def _become(self, recipe: Recipe, share_bytecode: bool) -> None:
        """Gives up, and is not in use, if an earlier cell left a trace here or in uv's cache."""
        state = self.state
        if not state.folder:
            remove_tree(self.folder)
            state.folder = secrets.token_hex(4)
        root = self.folder / state.folder
        site = site_packages(root, recipe.interpreter)
        self._entry.path.unlink(missing_ok=True)  # until it is true again
        if not state.site:
            create(root, recipe)
            (root / ".lock").touch()  # as uv will
            state.site, state.skeleton = str(site), list(scan(root, site).files)

        wanted = {package.name: package for package in recipe.lock.packages}
        kept = {n for n, x in state.held.items() if n in wanted and wanted[n].content == x.content}
        contents = synchronise(root, recipe, sorted(state.held.keys() & wanted.keys() - kept))
        tree, found = scan(root, site), contents.distributions
        overlaps = bool(contents.overlaps())
        intact = all(tree.signature(found[n].files) == state.held[n].signature for n in kept)
        if state.held and (overlaps or not intact):
            return
        if state.held and not self._tidy(site, contents, tree, kept):
            return

        linked = {name for name in kept if state.held[name].linked}
        for name in found.keys() - kept:
            files, content = found[name].files, wanted[name].content
            if not overlaps and self._is_spoilt(name, content, files, tree, recipe.settings):
                return
            if tree.size(files) <= LARGEST_COPY or _mark("edited", content).exists():
                make_private(site, files, tree)
            else:
                linked.add(name)
        store = BytecodeStore(recipe.interpreter, site)
        for name in found if share_bytecode and not overlaps else ():
            store.supply(found[name], tree)
        state.held = {
            name: Held(wanted[name].content, tree.signature(x.files), name in linked)
            for name, x in found.items()
        }
        if overlaps:  # taking one of them out would damage the other
            state.held[""] = Held("", "", False)
        state.in_use = True
        self._entry.write(state)
        self._tree, self._contents = tree, contents

    def _is_spoilt(
        self, name: str, content: str, files: dict[str, str], tree: Tree, settings: Settings
    ) -> bool:
        """An edit in any environment that is hard-linked to uv's cache reaches every later one."""
        inexact = _mark("inexact-record", content)
        if inexact.exists() or matches_record(Path(self.state.site), files, tree):
            return False
        if content in self._fetched_again:  # so the wheel came that way
            write_whole(inexact, "")
            return False
        if settings.offline and settings.indexes:
            raise UndecidedError(f"{name} differs from its RECORD, and cannot be fetched again")
        self._fetched_again.add(content)
        _evict({name: content}, settings)
        return True

    def _tidy(self, site: Path, contents: Contents, tree: Tree, kept: Collection[str]) -> bool:
        """Remove what uninstalling leaves: bytecode, and folders that import as namespaces."""
        owned = set(self.state.skeleton).union(*(x.files for x in contents.distributions.values()))
        if "" in self.state.held or owned != tree.files.keys() | owned & tree.bytecode.keys():
            return False
        still = set().union(*(contents.distributions[name].files for name in kept))
        for path in [x for x in tree.bytecode if source_of(x) not in still and x not in owned]:
            (site / path).unlink()
            del tree.bytecode[path]
        needed = {path.rpartition("/")[0] for path in owned}
        for folder in reversed(tree.folders.copy()):
            if folder in needed or folder.startswith(".."):
                needed.add(folder.rpartition("/")[0])
            elif folder != ".":
                remove_tree(site / folder)
                tree.folders.remove(folder)
        return True

    def _evict_edited(self, contents: Contents, tree: Tree, settings: Settings) -> bool:
        edited = {
            name: held.content
            for name, held in self.state.held.items()
            if held.linked
            and (
                name not in contents.distributions
                or tree.signature(contents.distributions[name].files) != held.signature
            )
        }
        if edited:
            _evict(edited, settings)
        return bool(edited)

    def _owner(self, path: str) -> str:
        module = os.path.dirname(path).replace("/", ".")
        return self._contents.owner(path) or self._contents.nearest_owner(module) or ""


def _evict(contents: dict[str, str], settings: Settings) -> None:
    run_uv(settings, "cache", "clean", "--force", "--", *contents)
    for content in contents.values():
        write_whole(_mark("edited", content), "")


def _mark(kind: str, content: str) -> Path:
    """A file that, by existing, says something of a wheel. One that was edited is always copied."""
    return cache_dir() / "marks" / f"{kind}-{content}"
