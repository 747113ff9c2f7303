"""Compiling each source file once: what one cell's interpreter wrote, the next cell is given.

Bytecode is stored under the hash of its source, so versions share the files that they have in
common. Python still checks each copy against the source's size and time before it uses it.
"""

import os
import struct
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from smokegrid.environments.contents import Contents, Distribution
from smokegrid.environments.tree import Stamp, Tree, has_hash, stamp
from smokegrid.files import cache_dir
from smokegrid.resolve.interpreters import Interpreter


class BytecodeStore:
    def __init__(self, interpreter: Interpreter, site: Path) -> None:
        self._folder = cache_dir() / "bytecode" / interpreter.identity
        self._suffix, self._site = f".{interpreter.cache_tag}.pyc", site

    def supply(self, distribution: Distribution, tree: Tree) -> None:
        folder = self._folder / distribution.name
        try:
            stored = set(os.listdir(folder))
            os.utime(folder)
        except OSError:
            return
        for path, sha in distribution.files.items():
            if sha in stored and path.endswith(".py") and path in tree.files:
                parent, name = os.path.split(path)
                compiled = os.path.join(parent, "__pycache__", name[:-3] + self._suffix)
                if compiled not in tree.bytecode and has_hash(self._site / path, sha):
                    with suppress(FileNotFoundError):  # the cache is being cleaned
                        self._place((folder / sha).read_bytes(), compiled, tree.files[path], tree)

    def collect(self, compiled: Iterable[str], contents: Contents, tree: Tree) -> None:
        for path in compiled:
            source = source_of(path)
            owner = contents.owner(source) if path.endswith(self._suffix) else None
            sha = contents.distributions[owner].files[source] if owner else ""
            if not (owner and sha and "/" not in sha and source in tree.files):
                continue
            target = self._folder / owner / sha
            with suppress(OSError):
                data = (self._site / path).read_bytes()
                fits = data[4:16] == _header(tree.files[source])
                if fits and not target.exists() and has_hash(self._site / source, sha):
                    target.parent.mkdir(parents=True, exist_ok=True)
                    draft = self._site.parent / "bytecode.draft"
                    try:
                        draft.write_bytes(data)
                        draft.replace(target)
                    finally:
                        draft.unlink(missing_ok=True)

    def _place(self, data: bytes, compiled: str, source: Stamp, tree: Tree) -> None:
        file = self._site / compiled
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(data[:4] + _header(source) + data[16:])
        tree.bytecode[compiled] = stamp(file.stat())


def source_of(compiled: str) -> str:
    parent, _, name = compiled.rpartition("__pycache__/")
    return f"{parent}{name.partition('.cpython-')[0]}.py"


def _header(source: Stamp) -> bytes:
    """PEP 552: no flags, then the source's time and size."""
    return struct.pack("<III", 0, source[2] // 10**9 & 0xFFFFFFFF, source[1] & 0xFFFFFFFF)
