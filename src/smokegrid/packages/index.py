"""Listing a package's releases on the configured indexes and find-links."""

import hashlib
import re
import sys
import tempfile
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path, PurePosixPath
from typing import IO, Any, Self
from urllib.parse import parse_qsl, unquote, urljoin, urlsplit

import msgspec
from packaging.utils import (
    InvalidSdistFilename,
    InvalidWheelFilename,
    canonicalize_name,
    parse_sdist_filename,
    parse_wheel_filename,
)
from packaging.version import Version

from smokegrid.model.errors import BadInputError, UndecidedError
from smokegrid.packages.client import StatusError, explain, http_client
from smokegrid.packages.settings import Index, Settings, local_path
from smokegrid.packages.uv import run_uv

_HASH_ALGORITHMS = hashlib.algorithms_guaranteed - {"shake_128", "shake_256"}
_JSON = "application/vnd.pypi.simple.v1+json"
_PAGE_HEADERS = {
    "Accept": f"{_JSON}, application/vnd.pypi.simple.v1+html;q=0.2, text/html;q=0.01",
    "Accept-Encoding": "gzip",
    "Cache-Control": "max-age=0",  # a proxy's copy may lack the newest release
}
_DURATION_PART = re.compile(r"(\d+(?:\.\d+)?)\s*([wdhms])")
_DURATION_UNITS = {"w": "weeks", "d": "days", "h": "hours", "m": "minutes", "s": "seconds"}

_looked_past: set[tuple[Index, Settings]] = set()


class NoReleaseError(UndecidedError):
    """The indexes answered, and none has the package."""


@dataclass(frozen=True)
class File:
    """A wheel or source archive, as an index or a lock names it."""

    filename: str
    url: str  # http(s) or file
    hashes: tuple[str, ...] = ()  # of this one file, each as algorithm:hex
    uploaded: datetime | None = None
    yanked: bool = False
    requires_python: str | None = None

    @classmethod
    def at(
        cls,
        location: str | Path,
        hashes: Mapping[str, str] | Iterable[str] = (),
        filename: str | None = None,
    ) -> Self:
        """The file at an address or a path. A hash in the address's fragment is taken too.

        ``hashes`` maps algorithms to values, or lists them as ``algorithm:hex``.
        """
        if "://" not in str(location):
            location = Path(location).absolute().as_uri()
        url, _, fragment = str(location).partition("#")
        if isinstance(hashes, Mapping):
            hashes = [f"{algorithm}:{value}" for algorithm, value in hashes.items()]
        found = {text.lower() for text in hashes}
        for key, value in parse_qsl(fragment.lower()):
            if key in _HASH_ALGORITHMS:
                found.add(f"{key}:{value}")
        filename = filename or PurePosixPath(unquote(urlsplit(url).path)).name
        return cls(filename, url, tuple(sorted(found)))

    @property
    def path(self) -> Path | None:
        """Where the file is, if it is on this machine."""
        return local_path(self.url)

    @property
    def sha256(self) -> str | None:
        for text in self.hashes:
            if text.startswith("sha256:"):
                return text.removeprefix("sha256:")
        return None

    def matches(self, content: IO[bytes]) -> bool:
        """Whether ``content`` has each of the file's hashes whose algorithm is known."""
        for text in self.hashes:
            algorithm, _, expected = text.partition(":")
            if algorithm in _HASH_ALGORITHMS and not has_hash(content, algorithm, expected):
                return False
        return True


@dataclass(frozen=True)
class Release:
    """One version of a package, with its files."""

    version: Version
    files: tuple[File, ...]

    @property
    def wheels(self) -> list[File]:
        return [file for file in self.files if file.filename.endswith(".whl")]

    @property
    def yanked(self) -> bool:
        return all(file.yanked for file in self.files)

    @property
    def uploaded(self) -> datetime | None:
        return min((file.uploaded for file in self.files if file.uploaded), default=None)


class _JsonFile(msgspec.Struct, rename="kebab"):
    filename: str
    url: str
    hashes: dict[str, str] = {}
    requires_python: str | None = None
    upload_time: str | None = None
    yanked: bool | str | None = None


class _JsonPage(msgspec.Struct):
    files: list[_JsonFile]


def has_hash(content: IO[bytes], algorithm: str, expected: str) -> bool:
    """Whether all of ``content`` has the hash. One of an unknown algorithm never matches."""
    if algorithm == "blake2b":  # indexes use shorter digests than Python's default
        hasher: Any = hashlib.blake2b(digest_size=min(len(expected) // 2, 64) or 64)
    elif algorithm in _HASH_ALGORITHMS:
        hasher = hashlib.new(algorithm)
    else:
        return False
    content.seek(0)
    while block := content.read(2**20):
        hasher.update(block)
    return bool(hasher.hexdigest() == expected.lower())


def list_releases(name: str, settings: Settings) -> list[Release]:
    """Every release, yanked ones too, from old to new. Raises UndecidedError if there is none.

    As in uv, the first index that has the package is the only one that counts, unless the index
    strategy says otherwise. Find-links always count.
    """
    name = canonicalize_name(name)
    files: list[File] = []
    try:
        for index in settings.indexes:
            listed = _from_index(name, index, settings)
            if listed is None:
                continue
            files += _before_cutoff(listed, index, settings)
            if not _searches_every_index(settings):
                break
        for link in settings.find_links:
            files += _read_listing(link, settings)
    except (OSError, ValueError) as error:
        message = f"cannot list the releases of {name}: {explain(error, settings)}"
        raise UndecidedError(message) from error

    by_version: dict[Version, list[File]] = defaultdict(list)
    for file in files:
        if version := _version_of(file.filename, name):
            by_version[version].append(file)
    if not by_version:
        raise NoReleaseError(f"no release of {name} was found on the index or in find-links")
    return [Release(version, tuple(by_version[version])) for version in sorted(by_version)]


def _from_index(name: str, index: Index, settings: Settings) -> list[File] | None:
    """The files that an index lists for a package, or None if it does not have the package."""
    if index.is_flat:
        files = []
        for file in _read_listing(index.url, settings):
            if _version_of(file.filename, name):
                files.append(file)
        return files or None
    if folder := local_path(index.url):
        page = folder / name / "index.html"
        return _read_listing(page.as_uri(), settings) if page.exists() else None

    parts = urlsplit(index.address)
    url = parts._replace(path=f"{parts.path.rstrip('/')}/{name}/").geturl()
    try:
        return _read_listing(url, settings)
    except StatusError as error:
        if _means_absent(error.status, name, index, settings):
            return None
        raise


def _searches_every_index(settings: Settings) -> bool:
    return str(settings.option("index-strategy")).startswith("unsafe")


def _means_absent(status: int, name: str, index: Index, settings: Settings) -> bool:
    """Whether uv takes an error status to mean that the index lacks the package."""
    if status == 404 or status in index.options.get("ignore-error-codes", ()):
        return True
    if _searches_every_index(settings):
        return status in (401, 403, 407, 511)
    return status == 403 and uv_looks_past(index, name, settings)


def uv_looks_past(index: Index, name: str, settings: Settings) -> bool:
    """Whether uv goes on to the next index when it asks ``index`` for a package.

    uv knows of public indexes that answer 403 for whatever they lack. To find out whether this is
    one, it is given a stub of the package as the next index.
    """
    if (index, settings) in _looked_past:
        return True
    stem = f"{name.replace('-', '_')}-0+stub"
    with tempfile.TemporaryDirectory(prefix="smokegrid-stub-") as folder:
        with zipfile.ZipFile(Path(folder, f"{stem}-py3-none-any.whl"), "w") as stub:
            metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: 0+stub\n"
            stub.writestr(f"{stem}.dist-info/METADATA", metadata)
        following = Index(Path(folder).as_uri(), options={"format": "flat"})
        done = run_uv(
            replace(settings, indexes=(index, following), find_links=()),
            *("pip", "compile", "-", "--no-deps", f"--python={sys.executable}"),
            stdin=f"{name}==0+stub",
        )
    if not done.returncode:
        _looked_past.add((index, settings))
    return not done.returncode


def _read_listing(location: str, settings: Settings) -> list[File]:
    """The files in a folder, or on a page in HTML or JSON."""
    if path := local_path(location):
        if path.is_dir():
            return [File(file.name, file.as_uri()) for file in sorted(path.iterdir())]
        return _parse_html(path.read_bytes(), path.as_uri())
    response = http_client(settings).fetch(location, _PAGE_HEADERS)
    if response.headers.get("Content-Type", "").startswith(_JSON):
        return _parse_json(response.content, response.url)
    return _parse_html(response.content, response.url)


def _parse_json(content: bytes, page_url: str) -> list[File]:
    try:
        page = msgspec.json.decode(content, type=_JsonPage)
    except msgspec.DecodeError as error:
        raise ValueError(f"the index's page is not valid: {error}") from error
    files = []
    for entry in page.files:
        file = replace(
            File.at(urljoin(page_url, entry.url), entry.hashes, entry.filename),
            uploaded=_parse_time(entry.upload_time),
            yanked=entry.yanked not in (None, False),
            requires_python=entry.requires_python,
        )
        files.append(file)
    return files


def _parse_html(content: bytes, page_url: str) -> list[File]:
    """A file's name comes from its address, since a server may shorten the text of a link."""
    from pypi_simple import RepositoryPage, UnsupportedRepoVersionError  # slow to import

    try:
        with warnings.catch_warnings(action="ignore"):  # about minor versions of the index's API
            page = RepositoryPage.from_html(content, page_url)
    except UnsupportedRepoVersionError as error:
        raise ValueError(str(error)) from error
    files = []
    for link in page.links:
        file = replace(
            File.at(link.url),
            uploaded=_parse_time(link.get_str_attrib("data-upload-time")),
            yanked="data-yanked" in link.attrs,
            requires_python=link.get_str_attrib("data-requires-python"),
        )
        files.append(file)
    return files


def _parse_time(text: str | None) -> datetime | None:
    try:
        moment = datetime.fromisoformat(text or "")
    except ValueError:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _before_cutoff(files: list[File], index: Index, settings: Settings) -> list[File]:
    """Apply an index's own exclude-newer, or else the general one. uv applies none to a flat one.

    A file with no upload time stays. uv will refuse it and say why, where leaving it out here
    would shorten a range without a word.
    """
    text = index.options.get("exclude-newer", settings.exclude_newer)
    if not text or index.is_flat:
        return files
    cutoff = _parse_cutoff(str(text))
    return [file for file in files if not file.uploaded or file.uploaded < cutoff]


def _parse_cutoff(text: str) -> datetime:
    """Read a time, a date, or an age such as "7 days" or "P7D", as uv does."""
    with suppress(ValueError):
        next_day = date.fromisoformat(text) + timedelta(days=1)
        return datetime.combine(next_day, time()).astimezone()
    if moment := _parse_time(text):
        return moment
    parts = _DURATION_PART.findall(text.lower())
    if not parts or re.search(r"\d\s*(mo|y)|^p[^t]*m", text.lower()):
        raise BadInputError(
            f"exclude-newer = {text!r} of an index in your uv settings is not valid; "
            'give a date, a time, or an age such as "7 days"'
        )
    age = timedelta()
    for number, unit in parts:
        age += timedelta(**{_DURATION_UNITS[unit]: float(number)})
    return datetime.now(UTC) - age


def _version_of(filename: str, name: str) -> Version | None:
    parse = parse_wheel_filename if filename.endswith(".whl") else parse_sdist_filename
    try:
        parsed = parse(filename)
    except (InvalidWheelFilename, InvalidSdistFilename):
        return None
    return parsed[1] if parsed[0] == name else None
