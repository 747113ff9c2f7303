"""A wheel as a zip file: its list of entries, and single entries by HTTP range."""

import hashlib
import io
import struct
import zipfile
from typing import IO

import remotezip
import requests
from msgspec import Struct
from requests.adapters import HTTPAdapter, Retry

from smokegrid.packages.index import TIMEOUT, File, http_session
from smokegrid.packages.settings import Settings

CONNECTIONS = 8
_CODE = (".py", ".pyi", ".pyc", ".so", ".pyd")
_HEADER = struct.Struct("<26xHH")  # the lengths of the name and of the extra field


class Entry(Struct, frozen=True, array_like=True):
    start: int
    end: int
    method: int
    packed: int
    size: int
    crc: int


def list_entries(archive: zipfile.ZipFile) -> dict[str, Entry]:
    """The files that Python could import, and their stubs."""
    infos = sorted(archive.infolist(), key=lambda info: info.header_offset)
    ends = [info.header_offset for info in infos[1:]] + [archive.start_dir]
    return {
        i.filename: Entry(
            i.header_offset, end, i.compress_type, i.compress_size, i.file_size, i.CRC
        )
        for i, end in zip(infos, ends, strict=False)
        if i.filename.endswith(_CODE)
    }


def unpack(name: str, entry: Entry, record: bytes) -> bytes:
    """The content in the bytes from an entry's start to its end, if its checksum is right."""
    if len(record) != entry.end - entry.start:
        raise zipfile.BadZipFile(f"{name} came with the wrong length")
    info = zipfile.ZipInfo(name)
    info.compress_type, info.compress_size = entry.method, entry.packed
    info.file_size, info.CRC = entry.size, entry.crc
    data = record[_HEADER.size + sum(_HEADER.unpack_from(record)) :]
    return zipfile.ZipExtFile(io.BytesIO(data), "r", info).read()


class Remote:
    """Methods that return None found that the server does not serve ranges."""

    def __init__(self, file: File, settings: Settings) -> None:
        self._file, self._session = file, http_session(settings, file.url)
        self._session.headers["Accept-Encoding"] = "identity"
        again = Retry(2, backoff_factor=0.2, status_forcelist=(502, 503), raise_on_status=False)
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, HTTPAdapter(max_retries=again, pool_maxsize=CONNECTIONS))

    def entries(self) -> dict[str, Entry] | None:
        for from_end in (True, False):  # some servers take only ranges that count from the start
            try:
                with remotezip.RemoteZip(
                    self._file.url,
                    session=self._session,
                    support_suffix_range=from_end,
                    timeout=TIMEOUT,
                    allow_redirects=True,
                ) as archive:
                    return list_entries(archive)
            except (remotezip.RemoteZipError, zipfile.BadZipFile):
                continue  # if the fault is not the ranges', the download will name it
        return None

    def record(self, entry: Entry) -> bytes | None:
        with self._get({"Range": f"bytes={entry.start}-{entry.end - 1}"}) as response:
            return response.content if response.status_code == 206 else None

    def download(self, target: IO[bytes]) -> None:
        seen = hashlib.sha256()
        with self._get({}) as response:
            for chunk in response.iter_content(1 << 20):
                seen.update(chunk)
                target.write(chunk)
        if self._file.sha256 and seen.hexdigest() != self._file.sha256.lower():
            raise zipfile.BadZipFile("the download does not have the hash that the index gives")

    def _get(self, headers: dict[str, str]) -> requests.Response:
        response = self._session.get(self._file.url, headers=headers, stream=True, timeout=TIMEOUT)
        if not response.ok:
            response.close()
            raise OSError(f"the server answered {response.status_code} {response.reason}")
        return response
