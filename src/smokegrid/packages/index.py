"""Listing a package's releases on the configured indexes and find-links."""

import hashlib
import warnings
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import IO, Any, Self
from urllib.parse import parse_qsl, unquote, urlsplit

import requests
from packaging.utils import (
    InvalidSdistFilename,
    InvalidWheelFilename,
    canonicalize_name,
    parse_sdist_filename,
    parse_wheel_filename,
)
from packaging.version import Version
from pypi_simple import (
    DistributionPackage,
    NoSuchProjectError,
    ProjectPage,
    PyPISimple,
    UnsupportedContentTypeError,
    UnsupportedRepoVersionError,
)

from smokegrid.model.errors import UndecidedError
from smokegrid.model.text import one_line, without_addresses, without_credentials
from smokegrid.packages.settings import Index, Settings, local_path

__all__ = ["File", "Release", "http_session", "list_releases", "local_path"]

TIMEOUT = 60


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
            if key in hashlib.algorithms_guaranteed:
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
            if algorithm == "blake2b":  # indexes use shorter digests than Python's default
                hasher: Any = hashlib.blake2b(digest_size=min(len(expected) // 2, 64) or 64)
            elif algorithm in hashlib.algorithms_guaranteed and "shake" not in algorithm:
                hasher = hashlib.new(algorithm)
            else:
                continue
            content.seek(0)
            while block := content.read(2**20):
                hasher.update(block)
            if hasher.hexdigest() != expected:
                return False
        return True


@dataclass(frozen=True)
class Release:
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


def http_session(settings: Settings, url: str) -> requests.Session:
    """A session with the user's certificates, proxy, and the login for ``url``'s host."""
    if settings.offline:
        raise UndecidedError("UV_OFFLINE is set, so the index cannot be asked")
    session, environ, parts = requests.Session(), settings.environ, urlsplit(url)
    session.verify = environ.get("SSL_CERT_FILE") or environ.get("SSL_CERT_DIR") or True
    if {parts.hostname, parts.netloc} & set(environ.get("UV_INSECURE_HOST", "").split()):
        session.verify = False
    session.cert = environ.get("SSL_CLIENT_CERT")
    for scheme in ("http", "https"):
        proxy = environ.get(f"{scheme.upper()}_PROXY")
        if proxy and not requests.utils.should_bypass_proxies(url, environ.get("NO_PROXY")):
            session.proxies[scheme] = proxy
    for index in (*settings.indexes, *map(Index, settings.find_links)):
        other = urlsplit(index.address)
        if (other.scheme, other.hostname, other.port) == (parts.scheme, parts.hostname, parts.port):
            session.auth = session.auth or settings.login(index)
    return session


def list_releases(name: str, settings: Settings) -> list[Release]:
    """Every release, yanked ones too, from old to new. Raises UndecidedError if there is none.

    As in uv, the first index that has the package is the only one that counts.
    """
    name = canonicalize_name(name)
    every_index = settings.environ.get("UV_INDEX_STRATEGY", "").startswith("unsafe")
    files: list[File] = []
    try:
        for index in settings.indexes:
            files += _from_index(name, index, settings)
            if files and not every_index:
                break
        for link in settings.find_links:
            files += _from_links(name, link, settings)
    except (OSError, ValueError, UnsupportedContentTypeError, UnsupportedRepoVersionError) as error:
        cause = without_addresses(without_credentials(str(error), settings.secrets))
        raise UndecidedError(f"cannot list the releases of {name}: {one_line(cause)}") from error

    cutoff = datetime.fromisoformat(settings.exclude_newer) if settings.exclude_newer else None
    by_version: dict[Version, list[File]] = defaultdict(list)
    for file in files:
        version = _version_of(file.filename, name)
        if version and not (cutoff and file.uploaded and file.uploaded > cutoff):
            by_version[version].append(file)
    if not by_version:
        raise UndecidedError(f"no release of {name} was found on the index or in find-links")
    return [Release(version, tuple(by_version[version])) for version in sorted(by_version)]


def _from_index(name: str, index: Index, settings: Settings) -> list[File]:
    if folder := local_path(index.url):
        page = folder / name / "index.html"
        return _from_links(name, str(page), settings) if page.exists() else []
    url = without_credentials(index.address)
    with PyPISimple(url, session=http_session(settings, url)) as client, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about minor versions of the index's API
        try:
            return list(map(_file, client.get_project_page(name, timeout=TIMEOUT).packages))
        except NoSuchProjectError:
            return []


def _from_links(name: str, link: str, settings: Settings) -> list[File]:
    path = local_path(link)
    if path and path.is_dir():
        return [File(file.name, file.as_uri()) for file in sorted(path.iterdir())]
    if path:
        page = ProjectPage.from_html(name, path.read_bytes(), path.as_uri())
    else:
        url = without_credentials(link)
        with http_session(settings, url) as session:
            response = session.get(url, timeout=TIMEOUT)
        response.raise_for_status()
        page = ProjectPage.from_html(name, response.content, response.url)
    return list(map(_file, page.packages))


def _file(package: DistributionPackage) -> File:
    return replace(
        File.at(package.url, package.digests, package.filename),
        uploaded=package.upload_time,
        yanked=package.is_yanked,
        requires_python=package.requires_python,
    )


def _version_of(filename: str, name: str) -> Version | None:
    parse = parse_wheel_filename if filename.endswith(".whl") else parse_sdist_filename
    try:
        parsed = parse(filename)
    except (InvalidWheelFilename, InvalidSdistFilename):
        return None
    return parsed[1] if parsed[0] == name else None
