"""The Python files of one wheel, local or remote, fetched when asked for and kept in the cache."""

import struct
import tempfile
import threading
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from urllib3.exceptions import HTTPError

from smokegrid.model.errors import UndecidedError
from smokegrid.model.text import one_line, without_addresses, without_credentials, without_paths
from smokegrid.packages.index import File
from smokegrid.packages.settings import Settings
from smokegrid.static.release.archive import CONNECTIONS, Entry, Remote, list_entries, unpack
from smokegrid.system.cache import cache_dir
from smokegrid.system.files import digest, write_whole

_FAULTS = (OSError, EOFError, NotImplementedError, HTTPError, zipfile.BadZipFile, zlib.error)


class Wheel:
    def __init__(self, file: File, settings: Settings) -> None:
        self.file, self._settings = file, settings
        self._downloading = threading.Lock()
        with self._reading():
            if file.path:
                with zipfile.ZipFile(file.path) as archive:
                    self.entries = list_entries(archive)
            else:
                self._remote = Remote(file, settings)
                self._list_remote()

    def read(self, name: str) -> bytes:
        entry = self.entries[name]
        with self._reading():
            if self.file.path:
                with self.file.path.open("rb") as file:
                    file.seek(entry.start)
                    return unpack(name, entry, file.read(entry.end - entry.start))
            content = self._cached(name)
            return self._fetch(name) if content is None else content

    def prefetch(self, names: Iterable[str]) -> None:
        """Fetch files side by side, since a request costs far more time than its bytes."""
        if not self.file.path:
            with ThreadPoolExecutor(CONNECTIONS) as pool:
                list(pool.map(self.read, set(names)))

    def _list_remote(self) -> None:
        """A wheel with no hash may have been replaced, so its cached list is never used."""
        listing = self._folder / "entries.json"
        if self.file.sha256:
            with suppress(OSError, msgspec.DecodeError):
                self.entries = msgspec.json.decode(listing.read_bytes(), type=dict[str, Entry])
                return
        entries = self._remote.entries()
        if entries is None:
            self._download()
        else:
            self.entries = entries
        write_whole(listing, msgspec.json.encode(self.entries))

    def _fetch(self, name: str) -> bytes:
        record = self._remote.record(self.entries[name])
        if record is not None:
            content = unpack(name, self.entries[name], record)
            write_whole(self._place(name), content)
            return content
        with self._downloading:
            if self._cached(name) is None:
                self._download()
        return self._place(name).read_bytes()

    def _download(self) -> None:
        """Keep the source files, and not the wheel, which is mostly compiled code."""
        self._folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=self._folder) as whole:
            self._remote.download(whole)
            with zipfile.ZipFile(whole) as archive:
                self.entries = list_entries(archive)
                for name in self.entries:
                    if name.endswith((".py", ".pyi")):
                        write_whole(self._place(name), archive.read(name))

    def _cached(self, name: str) -> bytes | None:
        try:
            content = self._place(name).read_bytes()
        except OSError:
            return None
        entry = self.entries[name]
        return content if (len(content), zlib.crc32(content)) == (entry.size, entry.crc) else None

    @property
    def _folder(self) -> Path:
        return cache_dir() / "drift" / digest(self.file.sha256 or self.file.url)

    def _place(self, name: str) -> Path:
        return self._folder / digest(name)  # a name from a wheel is never used as a path

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (*_FAULTS, struct.error) as error:
            cause = without_addresses(without_credentials(str(error), self._settings.secrets))
            message = f"cannot read {self.file.filename}: {one_line(without_paths(cause))}"
            raise UndecidedError(message) from error
