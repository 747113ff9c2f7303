"""The user's index and network settings, without the settings that could change a verdict.

uv always runs with its configuration files off and a filtered environment. What says *where*
packages come from is carried over; what says *which* (overrides, constraints, link modes) is not.
"""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote, urlsplit

import msgspec

from smokegrid.model.case import Sources
from smokegrid.model.errors import BadInputError
from smokegrid.model.values import check_address
from smokegrid.system.files import read_text

_KEPT = re.compile(
    r"UV_(INDEX_\w+_(USERNAME|PASSWORD)|INDEX_STRATEGY|KEYRING_PROVIDER|CREDENTIALS_DIR|NATIVE_TLS"
    r"|SYSTEM_CERTS|INSECURE_HOST|OFFLINE|CACHE_DIR|HTTP_\w+|REQUEST_TIMEOUT|CONCURRENT_\w+"
    r"|PYTHON_INSTALL_DIR|LOCK_TIMEOUT)"
)
_DROPPED = re.compile(
    r"UV_.*|PYTHON.*|VIRTUAL_ENV|CONDA_PREFIX|RUST_LOG|(CLICOLOR_FORCE|FORCE_COLOR)"
)
_FROM_FILE = {
    "index-strategy": "UV_INDEX_STRATEGY",
    "keyring-provider": "UV_KEYRING_PROVIDER",
    "native-tls": "UV_NATIVE_TLS",
    "system-certs": "UV_SYSTEM_CERTS",
    "allow-insecure-host": "UV_INSECURE_HOST",
    "offline": "UV_OFFLINE",
    "cache-dir": "UV_CACHE_DIR",
    "http-proxy": "HTTP_PROXY",
    "https-proxy": "HTTPS_PROXY",
    "no-proxy": "NO_PROXY",
}
_PATHS = ("UV_CACHE_DIR", "SSL_CERT_FILE", "SSL_CLIENT_CERT", "NETRC")
DEFAULT = "default://"  # stands for the public index, whose address uv and pypi-simple know
_NAMED = re.compile(r"([\w.-]+)=(.+)")


class _IndexShape(msgspec.Struct):
    url: str


class _Shape(msgspec.Struct, rename="kebab"):
    """The keys of uv.toml whose types matter here."""

    index: list[_IndexShape] = []
    index_url: str = ""
    extra_index_url: list[str] = []
    find_links: list[str] = []
    allow_insecure_host: list[str] = []


@dataclass(frozen=True)
class Index:
    url: str
    name: str | None = None

    @classmethod
    def parse(cls, text: str) -> Self:
        named = _NAMED.fullmatch(text)
        url = named[2] if named else text
        return cls(
            url if "://" in url else Path(url).resolve().as_uri(), named[1] if named else None
        )

    @property
    def address(self) -> str:
        """``url``, with the public index spelt out."""
        if self.url != DEFAULT:
            return self.url
        from pypi_simple import PYPI_SIMPLE_ENDPOINT  # slow to import, and seldom needed

        return PYPI_SIMPLE_ENDPOINT

    def __str__(self) -> str:
        return f"{self.name}={self.url}" if self.name else self.url


@dataclass(frozen=True)
class Settings:
    indexes: tuple[Index, ...]  # in order of priority, the default last; none under no-index
    find_links: tuple[str, ...]
    exclude_newer: str | None
    environ: Mapping[str, str]

    @classmethod
    def load(cls, sources: Sources | None = None) -> Self:
        """Join a matrix's sources with the environment and the user's and system's uv.toml."""
        sources = sources or Sources()
        given, config = os.environ, _read_config()
        environ = {
            k: v for k, v in given.items() if _KEPT.fullmatch(k) or not _DROPPED.fullmatch(k)
        }
        for key, variable in _FROM_FILE.items():
            if key in config:
                environ.setdefault(variable, _as_variable(key, config[key]))
        for variable in _PATHS:  # uv does not run in the user's working folder
            if environ.get(variable):
                environ[variable] = os.path.abspath(os.path.expanduser(environ[variable]))

        tables = [table for table in config.get("index", []) if not table.get("explicit")]
        simple = [table for table in tables if table.get("format") != "flat"]
        default = (
            sources.index_url
            or given.get("UV_DEFAULT_INDEX")
            or given.get("UV_INDEX_URL")
            or next((_from_table(table) for table in simple if table.get("default")), None)
            or config.get("index-url")
            or given.get("PIP_INDEX_URL")
            or DEFAULT
        )
        others = [
            *sources.extra_index_urls,
            *given.get("UV_INDEX", "").split(),
            *given.get("UV_EXTRA_INDEX_URL", "").split(),
            *(_from_table(table) for table in simple if not table.get("default")),
            *config.get("extra-index-url", []),
        ]
        links = [
            *sources.find_links,
            *filter(None, given.get("UV_FIND_LINKS", "").split(",")),
            *config.get("find-links", []),
            *(table["url"] for table in tables if table not in simple),
        ]
        no_index = sources.no_index or (config.get("no-index") and not sources.index_url)
        for address in (*others, default, *links):
            check_address(Index.parse(address).url)
        return cls(
            indexes=() if no_index else tuple(map(Index.parse, [*others, default])),
            find_links=tuple(link if "://" in link else os.path.abspath(link) for link in links),
            exclude_newer=sources.exclude_newer,
            environ=environ,
        )

    @property
    def offline(self) -> bool:
        return self.environ.get("UV_OFFLINE", "").lower() in ("1", "true", "yes", "on")

    def login(self, index: Index) -> tuple[str, str] | None:
        """The user name and password for an index, from its address or uv's variables."""
        parts = urlsplit(index.url)
        if parts.username is not None:
            return unquote(parts.username), unquote(parts.password or "")
        prefix = f"UV_INDEX_{re.sub(r'[^A-Z0-9]', '_', (index.name or '').upper())}"
        user, password = (self.environ.get(f"{prefix}_{x}") for x in ("USERNAME", "PASSWORD"))
        return (user or "", password or "") if user or password else None

    @property
    def secrets(self) -> set[str]:
        """Strings that must be blanked out wherever they turn up."""
        proxies = [v for k, v in self.environ.items() if k.lower().endswith("_proxy")]
        found = {v for k, v in self.environ.items() if re.fullmatch(r"UV_INDEX_\w+_PASSWORD", k)}
        for url in (*(index.url for index in self.indexes), *self.find_links, *proxies):
            parts = urlsplit(url)
            secret = parts.password or parts.username or ""
            found |= {secret, unquote(secret)}
        return {secret for secret in found if len(secret) >= 4}


def local_path(location: str) -> Path | None:
    """The path that a ``file:`` address or a plain path names; None for a remote address."""
    if location.startswith("file:"):
        return Path(unquote(urlsplit(location).path))
    return None if "://" in location else Path(location)


def _from_table(table: Mapping[str, Any]) -> str:
    return str(Index(table["url"], table.get("name")))


def _as_variable(key: str, value: object) -> str:
    if isinstance(value, list):
        return ("," if key == "no-proxy" else " ").join(value)
    return str(value).lower() if isinstance(value, bool) else str(value)


def _config_files() -> Iterator[Path]:
    """From the weakest to the strongest. A project's own uv settings are never read."""
    if chosen := os.environ.get("UV_CONFIG_FILE"):
        yield Path(chosen)
    elif os.environ.get("UV_NO_CONFIG", "").lower() not in ("1", "true", "yes", "on"):
        system = [*os.environ.get("XDG_CONFIG_DIRS", "/etc/xdg").split(":"), "/etc"]
        user = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
        for folders in (system, [user]):
            files = [Path(folder, "uv", "uv.toml") for folder in folders]
            yield from [file for file in files if os.path.isfile(file)][:1]


def _read_config() -> dict[str, Any]:
    config: dict[str, Any] = {}
    for file in _config_files():
        try:
            data = tomllib.loads(read_text(file))
            for part in (data, data.get("pip", {})):
                msgspec.convert(part, _Shape)
        except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
            raise BadInputError(f"{file}: {error}") from error
        for key, value in (data | data.get("pip", {})).items():
            if key == "find-links":
                value = [link if "://" in link else str(file.parent / link) for link in value]
            config[key] = value + config.get(key, []) if isinstance(value, list) else value
    return config
