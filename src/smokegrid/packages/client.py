"""The one HTTP client. It reaches a server as uv does: logins, TLS, proxies and retries."""

import ipaddress
import logging
import os
import ssl
import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property, lru_cache
from http.cookiejar import DefaultCookiePolicy
from pathlib import Path, PurePosixPath
from typing import IO, Any
from urllib.parse import urlsplit

import certifi
import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry
from urllib3.exceptions import ConnectTimeoutError, InsecureRequestWarning, InvalidHeader

from smokegrid.model.errors import BadInputError
from smokegrid.model.text import one_line, publishable
from smokegrid.packages.logins import Logins, without_login
from smokegrid.packages.settings import Settings
from smokegrid.packages.uv_config import is_true

log = logging.getLogger(__name__)

_CONNECTIONS = 32
_LONGEST_WAIT = 60  # seconds, whatever Retry-After asks for
_TRANSIENT_STATUSES = {408, 429, *range(500, 600)} - {501}
_LOGIN_STATUSES = (401, 403, 404)  # some servers hide what they do not allow


class StatusError(OSError):
    """A server answered with an error status."""

    def __init__(self, response: requests.Response) -> None:
        self.status = response.status_code
        message = f"the server answered {self.status} {response.reason}".strip()
        if self.status in (401, 403):
            message += "; check the login for this index"
        super().__init__(message)


class HttpClient(requests.Session):
    """A session for any address and thread. Get it from ``http_client``.

    A request that fails raises OSError, which ``explain`` words for the user.
    """

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings
        self._retries = _number(settings, 3, "UV_HTTP_RETRIES")
        self.trust_env = False  # requests has variables of its own, which uv does not read
        self.auth = lambda request: request  # logins are the adapter's business
        self.cookies.set_policy(DefaultCookiePolicy(allowed_domains=[]))
        self.headers["Accept-Encoding"] = "identity"  # or ranges would count other bytes
        adapter = _UvAdapter(settings, self._retries)
        self.mount("http://", adapter)
        self.mount("https://", adapter)

    def fetch(self, url: str, headers: Mapping[str, str]) -> requests.Response:
        """Get a page whole. A transfer that breaks off is started again."""
        for _ in range(self._retries):
            with suppress(requests.exceptions.ChunkedEncodingError):
                return _checked(self.get(url, headers=headers))
        return _checked(self.get(url, headers=headers))

    def fetch_range(self, url: str, start: int, end: int) -> bytes | None:
        """The bytes from ``start`` up to ``end``, or None if the server does not give them."""
        headers = {"Range": f"bytes={start}-{end - 1}"}
        with self.get(url, headers=headers, stream=True) as response:
            if response.status_code == 206:
                with suppress(requests.RequestException):
                    return response.content
        return None

    def download(self, url: str, target: IO[bytes], limit: int | None = None) -> None:
        """Write a file of at most ``limit`` bytes. A transfer that breaks off is started again."""
        for retries_left in range(self._retries, -1, -1):
            target.seek(0)
            target.truncate()
            with self.get(url, stream=True) as response:
                _checked(response)
                try:
                    for block in response.iter_content(2**20):
                        target.write(block)
                        if limit is not None and target.tell() > limit:
                            raise OSError("it is too large to download whole")
                except requests.RequestException:
                    if not retries_left:
                        raise
                else:
                    return


@lru_cache(maxsize=32)
def http_client(settings: Settings) -> HttpClient:
    """The client for these settings, which keeps its connections and logins for the next use."""
    return HttpClient(settings)


def explain(error: BaseException, settings: Settings) -> str:
    """Why a request or a read failed, on one line, with no credential, address or local path."""
    cause, causes = error, list(_causes(error))
    if any(isinstance(layer, requests.RequestException) for layer in causes):
        cause = causes[-1]  # the outer layers repeat the address
    text = str(cause)
    if isinstance(cause, ssl.SSLCertVerificationError):
        text = (
            f"the server's certificate is not trusted ({cause.verify_message}); "
            "name its authority with SSL_CERT_FILE, or set UV_SYSTEM_CERTS=1"
        )
    elif any(isinstance(layer, requests.exceptions.ProxyError) for layer in causes):
        text = f"the proxy failed: {text}"
    return one_line(publishable(text, settings.secrets))


def is_unreachable(error: BaseException) -> bool:
    """Whether a request failed because no connection could be made at all."""
    return any(isinstance(cause, ConnectTimeoutError) for cause in _causes(error))


class _BoundedRetry(Retry):
    """Waits as long as Retry-After asks, within a limit."""

    def parse_retry_after(self, retry_after: str) -> float:
        try:
            return min(super().parse_retry_after(retry_after), _LONGEST_WAIT)
        except InvalidHeader:
            return 1


class _UvAdapter(HTTPAdapter):
    """Applies the settings to each request anew, so nothing follows a redirect to another host."""

    def __init__(self, settings: Settings, retries: int) -> None:
        policy = _BoundedRetry(
            total=retries,
            other=0,  # such as a certificate that is not trusted
            status_forcelist=_TRANSIENT_STATUSES,
            backoff_factor=0.5,
            raise_on_status=False,
        )
        super().__init__(pool_maxsize=_CONNECTIONS, max_retries=policy)
        self._settings = settings
        self._logins = Logins(settings)
        self._timeout = (
            _number(settings, 10, "UV_HTTP_CONNECT_TIMEOUT"),
            _number(settings, 30, "UV_HTTP_TIMEOUT", "UV_REQUEST_TIMEOUT", "HTTP_TIMEOUT"),
        )

    def send(  # type: ignore[override]
        self, request: requests.PreparedRequest, timeout: float | None = None, **_: Any
    ) -> requests.Response:
        if self._settings.offline:
            raise OSError("uv is set to be offline; unset UV_OFFLINE, or `offline` in uv.toml")
        url = request.url or ""
        verify = not _is_insecure_host(url, self._settings)
        if not verify:  # the user asked for this
            warnings.filterwarnings("ignore", category=InsecureRequestWarning)
        proxy = _proxy_for(url, self._settings)

        response = None
        for header in self._logins.headers_for(url):
            if response is not None:
                response.close()
            attempt = request.copy()
            attempt.url = without_login(url)
            attempt.headers.pop("Authorization", None)
            if header:
                attempt.headers["Authorization"] = header
            response = super().send(
                attempt,
                stream=True,
                timeout=timeout or self._timeout,
                verify=verify,
                proxies={"all": proxy} if proxy else {},
            )
            log.debug("%s %s: %s", attempt.method, _loggable(attempt.url), response.status_code)
            if response.status_code not in _LOGIN_STATUSES:
                if header and response.ok:
                    self._logins.accept(url, header)
                break
        assert response is not None
        return response

    def build_connection_pool_key_attributes(
        self, request: requests.PreparedRequest, verify: Any, cert: Any = None
    ) -> tuple[Any, Any]:
        host, _ = super().build_connection_pool_key_attributes(request, False)
        if host["scheme"] != "https":
            return host, {}
        context = self._verifying_context if verify else self._insecure_context
        return host, {"ssl_context": context, "cert_reqs": context.verify_mode}

    def cert_verify(self, conn: Any, url: str, verify: Any, cert: Any) -> None:
        """Do nothing: requests would add its own authorities to those of the context."""

    def proxy_manager_for(self, proxy: str, **proxy_kwargs: Any) -> Any:
        if proxy.startswith("https:"):
            proxy_kwargs["proxy_ssl_context"] = self._verifying_context
        return super().proxy_manager_for(proxy, **proxy_kwargs)

    @cached_property
    def _verifying_context(self) -> ssl.SSLContext:
        """Trusts SSL_CERT_FILE and SSL_CERT_DIR alone if set, else the system's or Mozilla's."""
        settings = self._settings
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        if settings.environ.get("SSL_CERT_FILE") or settings.environ.get("SSL_CERT_DIR"):
            for file in _authority_files(settings.environ):
                with suppress(OSError):  # uv passes over what is not a certificate, too
                    context.load_verify_locations(file)
        elif is_true(settings.option("system-certs") or settings.option("native-tls")):
            import truststore

            context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        else:
            context.load_verify_locations(certifi.where())
        return self._with_client_certificate(context)

    @cached_property
    def _insecure_context(self) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
        return self._with_client_certificate(context)

    def _with_client_certificate(self, context: ssl.SSLContext) -> ssl.SSLContext:
        if file := self._settings.environ.get("SSL_CLIENT_CERT"):
            try:
                context.load_cert_chain(file, password="")  # never prompt
            except OSError as error:  # uv warns, and goes on without it
                log.warning("SSL_CLIENT_CERT cannot be used: %s", error.strerror)
        return context


def _checked(response: requests.Response) -> requests.Response:
    if not response.ok:
        raise StatusError(response)
    return response


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__


def _loggable(url: str) -> str:
    """An address cut to its server and last part. A path or query may hold a token."""
    parts = urlsplit(url)
    return one_line(f"{parts.scheme}://{parts.netloc}/.../{PurePosixPath(parts.path).name}")


def _number(settings: Settings, default: int, *variables: str) -> int:
    """The value of the first of ``variables`` that is set."""
    for variable in variables:
        if text := settings.environ.get(variable):
            if not text.isdecimal():
                raise BadInputError(f"{variable} must be a whole number, not {text!r}")
            return int(text)
    return default


def _authority_files(environ: Mapping[str, str]) -> set[Path]:
    """Every file counts in a folder, where OpenSSL would take only those named by their hash."""
    files = set()
    if file := environ.get("SSL_CERT_FILE"):
        files.add(Path(file))
    for folder in filter(None, environ.get("SSL_CERT_DIR", "").split(":")):
        files.update(Path(folder).glob("*"))
    return {Path(os.path.realpath(file)) for file in files if os.path.isfile(file)}


def _is_insecure_host(url: str, settings: Settings) -> bool:
    """Whether allow-insecure-host names the server: by host, host and port, address, or ``*``."""
    parts = urlsplit(url)
    entries = settings.environ.get("UV_INSECURE_HOST", "").split()
    for entry in (*entries, *settings.options.get("allow-insecure-host", [])):
        if entry == "*":
            return True
        if isinstance(entry, dict):
            scheme, host, port = entry.get("scheme"), entry.get("host"), entry.get("port")
        else:
            named = urlsplit(entry if "://" in entry else f"//{entry}")
            try:
                scheme, host, port = named.scheme, named.hostname, named.port
            except ValueError:
                raise BadInputError(f"the insecure host {entry!r} has no valid port") from None
        same_port = port in (None, parts.port or 443)
        if host == parts.hostname and same_port and scheme in (None, "", parts.scheme):
            return True
    return False


def _proxy_for(url: str, settings: Settings) -> str | None:
    """Proxies in uv.toml replace those of the variables, as they do in uv."""
    parts, options, environ = urlsplit(url), settings.options, settings.environ
    if options.get("http-proxy") or options.get("https-proxy"):
        proxy, exceptions = options.get(f"{parts.scheme}-proxy"), options.get("no-proxy", [])
    else:
        proxy = _either_case(environ, f"{parts.scheme}_proxy") or _either_case(environ, "all_proxy")
        exceptions = _either_case(environ, "no_proxy").split(",")
    if any(_covers(entry.strip(), parts.hostname or "") for entry in exceptions):
        return None
    return proxy or None


def _either_case(environ: Mapping[str, str], name: str) -> str:
    return environ.get(name.upper(), environ.get(name, ""))


def _covers(entry: str, host: str) -> bool:
    """Whether an entry of no-proxy covers a host: as a network, a domain or ``*``."""
    with suppress(ValueError):
        return ipaddress.ip_address(host) in ipaddress.ip_network(entry, strict=False)
    return entry == "*" or (bool(entry) and f".{host}".endswith(f".{entry.lstrip('.').lower()}"))
