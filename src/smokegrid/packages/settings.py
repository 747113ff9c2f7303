"""The user's uv settings, without those that could change a pin, joined with a case's sources.

What says *where* packages come from is kept. What says *which* (overrides, constraints, resolution
modes) is left out. uv and smokegrid's HTTP client both work from the result, so they agree.
"""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote, urlsplit

from smokegrid.model.case import Sources
from smokegrid.model.text import without_credentials
from smokegrid.model.values import check_address
from smokegrid.packages.uv_config import Config, absolute_location, is_true, read_uv_config
from smokegrid.system.files import digest

DEFAULT = "default://"  # stands for the public index, whose address uv and pypi-simple know

_KEPT_VARIABLES = re.compile(
    r"UV_(INDEX_\w+_(USERNAME|PASSWORD)|INDEX_STRATEGY|KEYRING_PROVIDER|CREDENTIALS_DIR|NATIVE_TLS"
    r"|SYSTEM_CERTS|INSECURE_HOST|OFFLINE|CACHE_DIR|HTTP_\w+|REQUEST_TIMEOUT|CONCURRENT_\w+"
    r"|PYTHON_INSTALL_DIR|LOCK_TIMEOUT|(S3|GCS|AZURE)_ENDPOINT_URL|API_KEY|AUTH_TOKEN"
    r"|GITHUB_TOKEN|NO_HF_TOKEN|NO_GITHUB_FAST_PATH|GIT_LFS)"
)
_DROPPED_VARIABLES = re.compile(
    r"UV_.*|PYTHON.*|VIRTUAL_ENV|CONDA_PREFIX|RUST_LOG|CLICOLOR_FORCE|FORCE_COLOR"
)
_PATH_VARIABLES = (
    "UV_CACHE_DIR",
    "UV_CREDENTIALS_DIR",
    "SSL_CERT_FILE",
    "SSL_CLIENT_CERT",
    "NETRC",
)
_LOGIN_PREVIEWS = ("native-auth", "s3-endpoint", "gcs-endpoint", "azure-endpoint")
_SOURCE_KEYS = ("index", "index-url", "extra-index-url", "find-links", "no-index")
_NAMED_INDEX = re.compile(r"([\w.-]+)=(.+)")


@dataclass(frozen=True, repr=False)
class Index:
    """A package index, with the rest of its ``[[index]]`` table in ``options``."""

    url: str
    name: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict, hash=False)

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read an address or path, or ``name=address``."""
        if named := _NAMED_INDEX.fullmatch(text):
            return cls(_as_url(named[2]), named[1])
        return cls(_as_url(text))

    @classmethod
    def from_table(cls, table: Mapping[str, Any]) -> Self:
        options = dict(table)
        for key in ("url", "name", "default", "explicit"):
            options.pop(key, None)
        return cls(_as_url(table["url"]), table.get("name"), options)

    def to_table(self) -> Config:
        table = {"url": self.url, **self.options}
        if self.name:
            table["name"] = self.name
        return table

    @property
    def address(self) -> str:
        """``url``, with the public index spelt out."""
        if self.url != DEFAULT:
            return self.url
        from pypi_simple import PYPI_SIMPLE_ENDPOINT  # slow to import, and seldom needed

        return PYPI_SIMPLE_ENDPOINT

    @property
    def is_flat(self) -> bool:
        """Whether it is one folder or page of files, with no page for each package."""
        return self.options.get("format") == "flat"

    def __str__(self) -> str:
        return f"{self.name}={self.url}" if self.name else self.url

    def __repr__(self) -> str:
        return f"Index({without_credentials(str(self))!r})"


@dataclass(frozen=True)
class Settings:
    """Where packages come from and how to get there. It is plain data, and can be pickled."""

    indexes: tuple[Index, ...]  # in order of priority, the default last; none under no-index
    find_links: tuple[str, ...] = field(repr=False)
    exclude_newer: str | None
    environ: Mapping[str, str] = field(hash=False, repr=False)  # of a uv process
    # The other keys of uv.toml, such as index-strategy. A variable in ``environ`` outranks its key.
    options: Mapping[str, Any] = field(default_factory=dict, hash=False, repr=False)
    # Indexes that are defined but not searched. A lock's files may still need their logins.
    explicit_indexes: tuple[Index, ...] = ()

    @classmethod
    def load(cls, sources: Sources | None = None) -> Self:
        """Lay ``sources`` over uv's variables and configuration files. No process is started."""
        sources = sources or Sources()
        config = read_uv_config(Path(os.path.abspath(sources.project or ".")))
        searched, explicit = _choose_indexes(sources, config)
        if sources.no_index or (config.get("no-index") and not sources.index_url):
            searched, explicit = [], [*searched, *explicit]

        links = []
        from_variable = os.environ.get("UV_FIND_LINKS", "").split(",")
        for link in (*sources.find_links, *from_variable, *config.get("find-links", [])):
            if link:
                check_address(link)
                links.append(absolute_location(link, Path()))
        return cls(
            indexes=tuple(searched),
            find_links=tuple(links),
            exclude_newer=sources.exclude_newer,
            environ=_uv_environment(),
            options=_other_options(config),
            explicit_indexes=tuple(explicit),
        )

    def uv_config(self) -> Config:
        """The content of the one configuration file that uv is given."""
        tables = []
        for index in self.indexes:
            tables.append({**index.to_table(), "default": index is self.indexes[-1]})
        for number, index in enumerate(self.explicit_indexes):  # uv demands a name for each
            tables.append({"name": f"smokegrid-{number}", **index.to_table(), "explicit": True})
        return {
            **self.options,
            "no-index": not self.indexes,
            "find-links": [_as_url(link) for link in self.find_links],
            "index": [table for table in tables if table["url"] != DEFAULT],
        }

    def option(self, key: str) -> Any:
        """The value of a key of uv.toml, or of the variable that outranks it."""
        variable = f"UV_{key.upper().replace('-', '_')}"
        return self.environ.get(variable) or self.options.get(key)

    @property
    def offline(self) -> bool:
        return is_true(self.option("offline"))

    @property
    def fingerprint(self) -> str:
        """A hash of every setting that can change a resolution, for use in cache keys."""
        logins = [self.login(index) for index in self.known_indexes]  # users see different lists
        strategy = self.option("index-strategy")
        return digest(self.indexes, logins, self.find_links, strategy, self.exclude_newer)

    @property
    def known_indexes(self) -> tuple[Index, ...]:
        """Every place that may come with a login."""
        return (*self.indexes, *self.explicit_indexes, *map(Index, self.find_links))

    def login(self, index: Index) -> tuple[str, str] | None:
        """The user name and password for an index, from uv's variables or its address."""
        if index.name:
            prefix = f"UV_INDEX_{re.sub(r'[^A-Z0-9]', '_', index.name.upper())}"
            user = self.environ.get(f"{prefix}_USERNAME", "")
            password = self.environ.get(f"{prefix}_PASSWORD", "")
            if user or password:
                return user, password
        return login_in(index.url)

    @property
    def secrets(self) -> set[str]:
        """Strings that must be blanked out wherever they turn up."""
        found = set()
        addresses = [index.url for index in self.known_indexes]
        for name, value in (*self.environ.items(), *self.options.items()):
            if re.fullmatch(r"UV_(INDEX_\w+_PASSWORD|API_KEY|AUTH_TOKEN|GITHUB_TOKEN)", name):
                found.add(value)
            elif re.fullmatch(r"(https?|all)[_-]proxy", name.lower()):
                addresses.append(value if "://" in value else f"//{value}")
        for address in addresses:
            # A user name with no password is a token.
            if login := re.match(r"[^/]*//([^/:]*):?([^/]*)@", address):
                secret = login[2] or login[1]
                found |= {secret, unquote(secret)}
        return {secret for secret in found if len(secret) >= 4}


def local_path(location: str) -> Path | None:
    """The path that a ``file:`` address or a plain path names; None for a remote address."""
    if location.startswith("file:"):
        return Path(unquote(urlsplit(location).path))
    return None if "://" in location else Path(location)


def is_public_index(address: str) -> bool:
    """Whether an address is the public index's, today's or its former one under python.org."""
    host = (urlsplit(address).hostname or "").replace(".python.", ".")
    return host == urlsplit(Index(DEFAULT).address).hostname


def login_in(url: str) -> tuple[str, str] | None:
    """The user name and password that an address holds."""
    parts = urlsplit(url)
    if not parts.username and not parts.password:
        return None
    return unquote(parts.username or ""), unquote(parts.password or "")


def _as_url(location: str) -> str:
    if "://" not in location:
        return Path(location).resolve().as_uri()
    check_address(location)
    return location


def _choose_indexes(sources: Sources, config: Config) -> tuple[list[Index], list[Index]]:
    """The indexes to search, the default last, and those that are only defined.

    As in uv, the first default wins, and so does the first index of each name.
    """
    searched, explicit, defaults = [], [], []
    names, has_default = set(), False
    for table in _index_tables(sources, config):
        index = Index.from_table(table)
        if index.name in names:
            continue
        if index.name:
            names.add(index.name)
        if table.get("explicit") or (table.get("default") and has_default):
            explicit.append(index)
        elif table.get("default"):
            defaults.append(index)
        else:
            searched.append(index)
        has_default = has_default or table.get("default", False)
    if not has_default:
        defaults.append(Index.parse(os.environ.get("PIP_INDEX_URL") or DEFAULT))
    return [*searched, *defaults], explicit


def _index_tables(sources: Sources, config: Config) -> list[Config]:
    """Every index that is named anywhere, as an ``[[index]]`` table, from the strongest."""
    defined: list[Config] = config.get("index", [])
    tables = []

    def add(default: bool, *texts: str | None) -> None:
        for text in texts:
            if text:
                tables.append({**_table_for(text, defined), "default": default, "explicit": False})

    add(True, sources.index_url, os.environ.get("UV_DEFAULT_INDEX"))
    add(False, *sources.extra_index_urls)
    add(False, *os.environ.get("UV_INDEX", "").split())
    add(False, *os.environ.get("UV_EXTRA_INDEX_URL", "").split())
    add(True, os.environ.get("UV_INDEX_URL"))
    tables += defined
    add(False, *config.get("extra-index-url", []))
    add(True, config.get("index-url"))
    return tables


def _table_for(text: str, defined: list[Config]) -> Config:
    """The table of an index that is given by name or address. A defined one keeps its settings."""
    index = Index.parse(text)
    for table in defined:
        if table.get("name") == text and not os.path.isdir(text):
            return table
        other = Index.from_table(table)
        if other.url.rstrip("/") == index.url.rstrip("/"):
            return replace(other, name=index.name).to_table()
    return index.to_table()


def _uv_environment() -> dict[str, str]:
    """This process's variables, less those that are left out or have become configuration."""
    environ = {}
    for name, value in os.environ.items():
        if _KEPT_VARIABLES.fullmatch(name) or not _DROPPED_VARIABLES.fullmatch(name):
            environ[name] = value
    # uv does not run in the user's working folder.
    for name in _PATH_VARIABLES:
        if environ.get(name):
            environ[name] = _absolute_path(environ[name])
    if folders := environ.get("SSL_CERT_DIR"):
        environ["SSL_CERT_DIR"] = ":".join(map(_absolute_path, filter(None, folders.split(":"))))
    return environ


def _other_options(config: Config) -> Config:
    """The keys that name no source. Of preview features, only the ways of logging in are kept."""
    options = {key: value for key, value in config.items() if key not in _SOURCE_KEYS}
    if options.get("cache-dir"):
        options["cache-dir"] = _absolute_path(options["cache-dir"])

    preview, features = options.pop("preview", False), options.pop("preview-features", [])
    if is_true(os.environ.get("UV_PREVIEW") or preview) or features is True:
        features = _LOGIN_PREVIEWS
    asked = {*(features or ()), *re.split(r"[,\s]+", os.environ.get("UV_PREVIEW_FEATURES", ""))}
    if kept := sorted(asked.intersection(_LOGIN_PREVIEWS)):
        options["preview-features"] = kept
    return options


def _absolute_path(path: str) -> str:
    return os.path.abspath(os.path.expanduser(path))
