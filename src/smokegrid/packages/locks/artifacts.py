"""The files that a lock names."""

from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from packaging.utils import (
    InvalidSdistFilename,
    InvalidWheelFilename,
    parse_sdist_filename,
    parse_wheel_filename,
)

from smokegrid.packages.settings import local_path

UNVERSIONED = "unversioned"  # a folder or repository whose version the lock does not record


@dataclass(frozen=True)
class File:
    filename: str
    url: str  # http(s) or file
    sha256: str | None = None

    @property
    def path(self) -> Path | None:
        return local_path(self.url)


def as_address(location: str, base: Path) -> str:
    return location if "://" in location else (base / location).resolve().as_uri()


def file_at(address: str, sha256: str | None = None, name: str | None = None) -> File:
    bare = address.partition("#")[0]
    return File(name or unquote(urlsplit(bare).path.rpartition("/")[2]), bare, sha256)


def version_in(file: File) -> str:
    parse = parse_wheel_filename if file.filename.endswith(".whl") else parse_sdist_filename
    try:
        return str(parse(file.filename)[1])
    except (InvalidWheelFilename, InvalidSdistFilename):
        return UNVERSIONED
