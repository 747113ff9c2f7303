"""Reading a wheel without installing it, from a disk or a server.

Of a remote wheel, only the list of members and the members that are asked for are fetched, by HTTP
range, and they are kept in the cache. If the server serves no ranges, the wheel is downloaded.
"""

import io
import os
import struct
import tempfile
import threading
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import remotezip
from msgspec import Struct
from packaging.metadata import RawMetadata, parse_email
from urllib3.exceptions import HTTPError

from smokegrid.model.errors import UndecidedError
from smokegrid.packages.client import explain, http_client, is_unreachable
from smokegrid.packages.index import File
from smokegrid.packages.memo import Memo
from smokegrid.packages.modules import Module, list_modules, pth_folders
from smokegrid.packages.settings import Settings
from smokegrid.system.cache import CacheEntry, cache_dir
from smokegrid.system.files import digest, write_whole

_CONNECTIONS = 8
_WIDEST_GAP = 16_000  # bytes between two members that are fetched along, to save a request
_LONGEST_RANGE = 2_000_000
_LOCAL_HEADER = struct.Struct("<26xHH")  # the lengths of a member's name and of its extra field
_KEPT_AFTER_DOWNLOAD = (".py", ".pyi", ".pth", ".dist-info/METADATA")
_READ_ERRORS = (
    OSError,
    EOFError,
    NotImplementedError,  # an unknown compression method
    UnicodeDecodeError,  # of a member's name
    HTTPError,
    remotezip.RemoteZipError,
    struct.error,
    zipfile.BadZipFile,
    zlib.error,
)


class WheelMember(Struct, frozen=True, array_like=True):
    """Where one file lies in a wheel, and how it is packed."""

    start: int
    end: int
    method: int
    packed_size: int
    size: int
    crc: int


class Wheel:
    """The contents of one wheel. Whatever cannot be read raises UndecidedError.

    ``download_limit`` is the most bytes to take from a server that serves no ranges.
    """

    def __init__(self, file: File, settings: Settings, download_limit: int | None = None) -> None:
        self.file = file
        self._settings = settings
        self._download_limit = download_limit
        self._memo = Memo()  # in Python 3.11, cached_property has one lock for all wheels
        self._download_lock = threading.Lock()
        self._folder = cache_dir() / "wheel-contents" / digest(file.hashes or file.url)
        with self._explaining_errors():
            self.members: dict[str, WheelMember] = self._list_members()

    @property
    def metadata(self) -> RawMetadata:
        """The fields of METADATA, such as ``requires_dist``. An absent field has no key."""
        return self._memo.call(self._read_metadata)

    @property
    def modules(self) -> dict[str, Module]:
        """The modules that the wheel provides, by name, with those behind a .pth file."""
        return self._memo.call(self._list_modules)

    def _read_metadata(self) -> RawMetadata:
        for name in self.members:
            if name.count("/") == 1 and name.endswith(".dist-info/METADATA"):
                return parse_email(self.read(name))[0]
        raise UndecidedError(f"cannot read {self.file.filename}: it has no METADATA file")

    def _list_modules(self) -> dict[str, Module]:
        folders = pth_folders(self.members, lambda name: self.read(name).decode(errors="replace"))
        return list_modules(self.members, folders)

    def read(self, name: str) -> bytes:
        """The content of the member ``name``."""
        member = self.members[name]
        with self._explaining_errors():
            if self.file.path:
                with self.file.path.open("rb") as file:
                    file.seek(member.start)
                    return _unpack(name, member, file.read(member.end - member.start))
            content = self._read_cached(name)
            if content is None:
                content = self._fetch_member(name)
            return content

    def prefetch(self, names: Iterable[str]) -> None:
        """Fetch members in parallel, and neighbours together: a request costs more than bytes."""
        if self.file.path:
            return
        with self._explaining_errors():
            self._folder.mkdir(parents=True, exist_ok=True)
            cached = set(os.listdir(self._folder))
            wanted = [name for name in set(names) if digest(name) not in cached]
            with ThreadPoolExecutor(_CONNECTIONS) as pool:
                list(pool.map(self._fetch_neighbours, self._group_neighbours(wanted)))

    def _group_neighbours(self, names: list[str]) -> list[list[str]]:
        groups: list[list[str]] = []
        start = end = 0
        for name in sorted(names, key=lambda name: self.members[name].start):
            member = self.members[name]
            is_near = member.start - end <= _WIDEST_GAP and member.end - start <= _LONGEST_RANGE
            if not groups or not is_near:
                groups.append([])
                start = member.start
            groups[-1].append(name)
            end = member.end
        return groups

    def _fetch_neighbours(self, names: list[str]) -> None:
        start, end = self.members[names[0]].start, self.members[names[-1]].end
        records = http_client(self._settings).fetch_range(self.file.url, start, end)
        for name in names:
            member = self.members[name]
            if records is None:
                self.read(name)
            else:
                record = records[member.start - start : member.end - start]
                # Written in place, which is five times quicker: a torn file fails its checksum.
                self._cache_path(name).write_bytes(_unpack(name, member, record))

    def _list_members(self) -> dict[str, WheelMember]:
        if self.file.path:
            with zipfile.ZipFile(self.file.path) as archive:
                return _members_of(archive)
        entry = CacheEntry(self._folder / "members.json")
        # A wheel with no hash may have been replaced, so it is listed anew.
        if self.file.hashes and (cached := entry.read(dict[str, WheelMember])):
            return cached
        members = self._list_by_range() or self._download()
        entry.write(members)
        return members

    def _list_by_range(self) -> dict[str, WheelMember] | None:
        """The members, or None if the server serves no ranges."""
        for suffix_range in (True, False):  # some servers take only ranges from the start
            try:
                with remotezip.RemoteZip(
                    self.file.url,
                    session=http_client(self._settings),
                    support_suffix_range=suffix_range,
                    allow_redirects=True,
                ) as archive:
                    return _members_of(archive)
            except (remotezip.RemoteZipError, zipfile.BadZipFile, HTTPError, OSError) as error:
                # If any other fault is not with ranges, the download will name it.
                if is_unreachable(error):
                    raise
        return None

    def _fetch_member(self, name: str) -> bytes:
        member = self.members[name]
        record = http_client(self._settings).fetch_range(self.file.url, member.start, member.end)
        if record is not None:
            content = _unpack(name, member, record)
            write_whole(self._cache_path(name), content)
            return content
        with self._download_lock:
            if self._read_cached(name) is None:
                self._download(wanted=name)
        downloaded = self._read_cached(name)
        if downloaded is None:
            raise OSError("it changed on the server while it was being read")
        return downloaded

    def _download(self, wanted: str | None = None) -> dict[str, WheelMember]:
        """Fetch the whole wheel, and cache its source files. The rest is mostly compiled code."""
        self._folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=self._folder) as copy:
            http_client(self._settings).download(self.file.url, copy, self._download_limit)
            if not self.file.matches(copy):
                raise OSError("the download does not have the hash that the index gives")
            with zipfile.ZipFile(copy) as archive:
                members = _members_of(archive)
                for name in members:
                    if name == wanted or name.endswith(_KEPT_AFTER_DOWNLOAD):
                        write_whole(self._cache_path(name), archive.read(name))
        return members

    def _read_cached(self, name: str) -> bytes | None:
        try:
            content = self._cache_path(name).read_bytes()
        except OSError:
            return None
        member = self.members[name]
        if len(content) != member.size or zlib.crc32(content) != member.crc:
            return None
        return content

    def _cache_path(self, name: str) -> Path:
        return self._folder / digest(name)  # a name from a wheel is never used as a path

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except _READ_ERRORS as error:
            message = f"cannot read {self.file.filename}: {explain(error, self._settings)}"
            raise UndecidedError(message) from error


def _members_of(archive: zipfile.ZipFile) -> dict[str, WheelMember]:
    members = {}
    infos = sorted(archive.infolist(), key=lambda info: info.header_offset)
    ends = [info.header_offset for info in infos[1:]] + [archive.start_dir]
    for info, end in zip(infos, ends, strict=False):
        if not info.filename.endswith("/"):
            members[info.filename] = WheelMember(
                start=info.header_offset,
                end=end,
                method=info.compress_type,
                packed_size=info.compress_size,
                size=info.file_size,
                crc=info.CRC,
            )
    return members


def _unpack(name: str, member: WheelMember, record: bytes) -> bytes:
    """Decompress the bytes from a member's start to its end, and check their checksum."""
    if len(record) != member.end - member.start:
        raise zipfile.BadZipFile(f"{name} came with the wrong length")
    info = zipfile.ZipInfo(name)
    info.compress_type = member.method
    info.compress_size = member.packed_size
    info.file_size = member.size
    info.CRC = member.crc
    header_size = _LOCAL_HEADER.size + sum(_LOCAL_HEADER.unpack_from(record))
    return zipfile.ZipExtFile(io.BytesIO(record[header_size:]), "r", info).read()
