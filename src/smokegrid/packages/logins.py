"""Finding the login for an address, in the places where uv looks and in the same order."""

import base64
import json
import netrc
import os
import re
import threading
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from urllib.parse import quote, urlsplit, urlunsplit

from smokegrid.packages.settings import DEFAULT, Index, Settings, login_in
from smokegrid.packages.uv import run_uv
from smokegrid.system.processes import capture

Origin = tuple[str, str | None, int | None]

_LOOKUP_LIFETIME = 300  # seconds; a keyring may give tokens that expire


@dataclass(frozen=True)
class LoginScope:
    """The addresses that share one login: those of an index, or else those of a server."""

    origin: Origin
    index: Index | None
    login: tuple[str, str] | None


class Logins:
    """Gives the Authorization headers to try for an address. A login stays with its server."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._indexes = [index for index in settings.known_indexes if index.url != DEFAULT]
        self._given: dict[Origin, str] = {}  # the last password that was used on each server
        self._accepted: dict[LoginScope, str] = {}
        self._looked_up: dict[LoginScope, tuple[float, str | None]] = {}
        self._lock = threading.Lock()

    def headers_for(self, url: str) -> Iterator[str | None]:
        """The headers to try in turn, while the server refuses. None is no login at all."""
        scope = self._scope_of(url)
        policy = _policy(scope.index)
        if policy == "never":
            yield None
            return
        if scope.login and scope.login[1]:
            self._given[scope.origin] = _basic(*scope.login)
            yield _basic(*scope.login)
            return

        tried = []
        for header in self._candidates(url, scope, policy):
            if header not in tried:
                tried.append(header)
                yield header
        if not tried:
            raise OSError('the index has authenticate = "always", and no login for it was found')

    def accept(self, url: str, header: str) -> None:
        """Note that a header worked, so that later requests start with it."""
        self._accepted[self._scope_of(url)] = header

    def _candidates(self, url: str, scope: LoginScope, policy: str) -> Iterator[str | None]:
        if accepted := self._accepted.get(scope):
            yield accepted
        if scope.login:  # a user name alone: its password is stored somewhere, or it is a token
            yield self._stored(url, scope) or _basic(*scope.login)
            return
        if policy != "always":
            yield None
        if given := self._given.get(scope.origin):
            yield given
        # An index's files often lie outside its own path, on the same server.
        for index in self._indexes:
            if _origin(index.url) == scope.origin and _policy(index) != "never":
                yield from self._of_index(index)
        if stored := self._stored(url, scope):
            yield stored

    def _of_index(self, index: Index) -> Iterator[str]:
        scope = self._scope_of(index.url)
        if scope.login and scope.login[1]:
            yield _basic(*scope.login)
        elif stored := self._stored(index.url, scope):
            yield stored
        elif scope.login:
            yield _basic(*scope.login)

    def _scope_of(self, url: str) -> LoginScope:
        """The closest index that holds ``url``, and the login that was given for either."""
        holders = []
        for index in self._indexes:
            is_inside = f"{urlsplit(url).path}/".startswith(_root_path(index))
            if is_inside and _origin(index.url) == _origin(url):
                holders.append(index)
        holders.sort(key=lambda index: (-len(_root_path(index)), not index.options))

        login = login_in(url)
        for index in holders:
            if _root_path(index) == _root_path(holders[0]):
                given = self._settings.login(index)
                if given and (not login or login == login_in(index.url)):
                    login = given
                    break
        return LoginScope(_origin(url), holders[0] if holders else None, login)

    def _stored(self, url: str, scope: LoginScope) -> str | None:
        """Ask netrc, uv's credential store and the keyring. Each scope keeps its answer a while."""
        with self._lock:
            expiry, header = self._looked_up.get(scope, (0, None))
            if time.monotonic() < expiry:
                return header
            user = scope.login[0] if scope.login else ""
            service = without_login(scope.index.url if scope.index else url)
            header = (
                self._from_netrc(service, user)
                or self._from_uv_store(service, user)
                or self._from_keyring(service, user, _policy(scope.index))
            )
            self._looked_up[scope] = (time.monotonic() + _LOOKUP_LIFETIME, header)
            return header

    def _from_netrc(self, url: str, user: str) -> str | None:
        login = netrc_login(url, user, self._settings.environ)
        return _basic(*login) if login else None

    def _from_uv_store(self, url: str, user: str) -> str | None:
        """What ``uv auth login`` saved. uv is asked, since the store's format is its own."""
        if user:
            url = url.replace("://", f"://{quote(user, safe='')}@", 1)
        arguments = ("auth", "helper", "--protocol=bazel", "get")
        done = run_uv(self._settings, *arguments, stdin=json.dumps({"uri": url}))
        if done.returncode:
            return None
        headers: list[str] = json.loads(done.stdout)["headers"].get("Authorization", [])
        return next(iter(headers), None)

    def _from_keyring(self, url: str, user: str, policy: str) -> str | None:
        if self._settings.option("keyring-provider") != "subprocess":
            return None
        if not user and policy != "always":
            return None
        parts = urlsplit(url)
        services = [url, parts.netloc]
        if parts.scheme != "https":
            services.append(f"{parts.scheme}://{parts.netloc}")
        secrets = self._settings.secrets  # a user name with no password may be a token
        wanted = [user] if user else ["--mode", "creds"]
        for service in services:
            command = ["keyring", "get", service, *wanted]
            try:
                done = capture(command, env=self._settings.environ, secrets=secrets)
            except OSError:  # there is no keyring command
                return None
            lines = done.stdout.splitlines()
            if user:
                lines = [user, done.stdout.rstrip()]
            if not done.returncode and len(lines) >= 2:
                return _basic(lines[0], lines[1])
        return None


def netrc_login(url: str, user: str, environ: Mapping[str, str]) -> tuple[str, str] | None:
    """The user name and password that netrc has for an address. ``user`` may be empty."""
    file = os.path.expanduser(environ.get("NETRC") or "~/.netrc")
    try:
        entry = netrc.netrc(file).authenticators(urlsplit(url).hostname or "")
    except (OSError, ValueError, netrc.NetrcParseError):  # uv goes on without it too
        return None
    if not entry or user not in ("", entry[0]):
        return None
    return entry[0], entry[2]


def without_login(url: str) -> str:
    """An address with its user name and password removed."""
    parts = urlsplit(url)
    return urlunsplit(parts._replace(netloc=parts.netloc.rpartition("@")[2]))


def _origin(url: str) -> Origin:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or {"http": 80, "https": 443}.get(parts.scheme)


def _root_path(index: Index) -> str:
    """The path that holds both an index's pages and its files."""
    path = urlsplit(index.url).path.rstrip("/")
    return re.sub(r"/\+?simple$", "", path, flags=re.IGNORECASE) + "/"


def _policy(index: Index | None) -> str:
    return str(index.options.get("authenticate", "auto")) if index else "auto"


def _basic(user: str, password: str) -> str:
    return f"Basic {base64.b64encode(f'{user}:{password}'.encode()).decode()}"
