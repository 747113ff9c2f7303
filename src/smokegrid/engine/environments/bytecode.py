"""Compiling each source file once: what one cell's interpreter wrote, the next cell is given.

Bytecode is stored under the hash of its source, so versions share the files that they have in
common. Python still checks each copy against the source's size and time before it uses it.
"""

import os
import re
import struct
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from smokegrid.engine.environments.snapshot import MODIFIED, SIZE, Snapshot, Stamp, has_hash, stamp
from smokegrid.packages.installed import Distribution, InstalledPackages
from smokegrid.packages.interpreters import Interpreter, compile_bytecode
from smokegrid.system.cache import cache_dir, verified, with_checksum


class BytecodeStore:
    """The stored bytecode of one interpreter, as seen from one environment."""

    def __init__(self, interpreter: Interpreter, site: Path) -> None:
        self._interpreter = interpreter
        self._folder = cache_dir() / "bytecode" / interpreter.identity
        self._suffix, self._site = f".{interpreter.cache_tag}.pyc", site

    def supply(self, distribution: Distribution, snapshot: Snapshot) -> None:
        """Put the stored bytecode of a distribution's sources into the environment."""
        folder = self._folder / distribution.name
        try:
            stored = set(os.listdir(folder))
            os.utime(folder)
        except OSError:
            return
        for path, sha in distribution.files.items():
            if sha not in stored or not path.endswith(".py") or path not in snapshot.files:
                continue
            compiled = self._bytecode_of(path)
            if compiled not in snapshot.bytecode and has_hash(self._site / path, sha):
                with suppress(FileNotFoundError):  # the cache is being cleaned
                    self._place(folder / sha, compiled, snapshot.files[path], snapshot)

    def compile(self, installed: InstalledPackages, snapshot: Snapshot, keep: bool) -> None:
        """Compile the sources that have no bytecode, so that an emulator need not.

        Bytecode is the same on every processor. Packages' own tests are seldom imported.
        """
        missing = []
        for path in snapshot.files:
            is_module = path.endswith(".py") and not re.search(r"^\.\./|/tests?/", path)
            if is_module and self._bytecode_of(path) not in snapshot.bytecode:
                missing.append(path)
        compile_bytecode(self._interpreter, (f"{self._site}/{path}" for path in missing))
        written = list(map(self._bytecode_of, missing))
        for compiled in written:
            with suppress(FileNotFoundError):
                snapshot.bytecode[compiled] = stamp((self._site / compiled).stat())
        if keep:
            self.collect(written, installed, snapshot)

    def collect(
        self, written: Iterable[str], installed: InstalledPackages, snapshot: Snapshot
    ) -> None:
        """Store the bytecode that a cell's interpreters have written."""
        for compiled in written:
            source = source_of(compiled)
            owner = installed.owner(source)
            if not owner or not compiled.endswith(self._suffix) or source not in snapshot.files:
                continue
            sha = installed.distributions[owner].files[source]
            target = self._folder / owner / sha
            if not sha or "/" in sha or target.exists():
                continue
            with suppress(OSError):
                data = (self._site / compiled).read_bytes()
                is_current = data[4:16] == _header(snapshot.files[source])
                if is_current and has_hash(self._site / source, sha):
                    target.parent.mkdir(parents=True, exist_ok=True)
                    target.write_bytes(with_checksum(data))  # half written, it reads as damaged

    def _bytecode_of(self, source: str) -> str:
        parent, slash, name = source.rpartition("/")
        return f"{parent}{slash}__pycache__/{name[:-3]}{self._suffix}"

    def _place(self, entry: Path, compiled: str, source: Stamp, snapshot: Snapshot) -> None:
        data = verified(entry.read_bytes())
        if not data:
            entry.unlink()
            return
        file = self._site / compiled
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(data[:4] + _header(source) + data[16:])
        snapshot.bytecode[compiled] = stamp(file.stat())


def source_of(compiled: str) -> str:
    """The path of the source of a file in a __pycache__ folder."""
    parent, _, name = compiled.rpartition("__pycache__/")
    return f"{parent}{name.partition('.cpython-')[0]}.py"


def _header(source: Stamp) -> bytes:
    """PEP 552's header: no flags, then the source's time and size."""
    return struct.pack("<III", 0, source[MODIFIED] // 10**9 & 0xFFFFFFFF, source[SIZE] & 0xFFFFFFFF)
