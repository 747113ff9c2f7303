"""Wherever uv reaches an index, so does smokegrid's own client, and with the same care."""

import hashlib
import os
import ssl
import subprocess
import sys

import pytest
import trustme
from support.sources import everywhere, newest
from support.wheels import build_wheel

from smokegrid.model.case import LockedPackage
from smokegrid.model.errors import UndecidedError
from smokegrid.packages.download import download
from smokegrid.packages.index import File, list_releases
from smokegrid.packages.settings import Settings
from smokegrid.packages.uv import UV
from smokegrid.packages.wheels import Wheel

SECRET = "s3cr3t/t0k%en"
QUOTED = "s3cr3t%2Ft0k%25en"
WHEEL = "app-1-py3-none-any.whl"
KEYRING = f"""\
    #!/bin/sh
    case "$2 $3" in
        "127.0.0.1:"*" me") echo '{SECRET}' ;;
        "127.0.0.1:"*" --mode") printf '%s\\n' me '{SECRET}' ;;
        *) exit 1 ;;
    esac
"""
LOGINS = [
    "address",
    "token",
    "variables",
    "uv.toml",
    "pyproject.toml",
    "explicit index",
    "find-links",
    "netrc",
    "netrc with a user",
    "store",
    "store with a user",
    "keyring",
    "keyring with no user",
]


def log_in(way, index, lab, monkeypatch):
    """Guard ``index``, and make it the user's index with one way of logging in."""
    index.login = f"me:{SECRET}"
    full, named = (index.url.replace("://", f"://{who}@") for who in (f"me:{QUOTED}", "me"))
    variables = {"UV_INDEX_MY_CORP_USERNAME": "me", "UV_INDEX_MY_CORP_PASSWORD": SECRET}
    table = f'[[index]]\nname = "my-corp"\nurl = "{index.url}"\n'
    env = {"UV_DEFAULT_INDEX": named if way.endswith("a user") else index.url}
    match way.split()[0]:
        case "address":
            env = {"UV_DEFAULT_INDEX": full}
        case "token":
            index.login = f"{SECRET}:"
            env = {"UV_DEFAULT_INDEX": index.url.replace("://", f"://{QUOTED}@")}
        case "variables":
            env = {"UV_DEFAULT_INDEX": f"my-corp={index.url}", **variables}
        case "uv.toml":
            env = {}
            lab.write("../config/uv/uv.toml", f'index-url = "{full}"')
        case "pyproject.toml":
            env = variables
            lab.write("pyproject.toml", table.replace("[[", "[[tool.uv.") + "default = true")
        case "explicit":
            env |= variables
            lab.write("uv.toml", table + "explicit = true")
        case "find-links":
            env = {"UV_FIND_LINKS": full.replace("/simple/", "/flat/")}
            lab.write("uv.toml", "no-index = true")
        case "netrc":
            lab.write("netrc", f"machine 127.0.0.1 login me password {SECRET}")
        case "store":
            command = [UV, "auth", "login", index.url, "--username=me", "--password=-"]
            subprocess.run(command, input=SECRET, text=True, check=True)
        case "keyring":
            env = {"UV_DEFAULT_INDEX": named}
            if way == "keyring with no user":
                env = {"UV_DEFAULT_INDEX": "my-corp"}
                lab.write("uv.toml", table + 'authenticate = "always"')
    if way in ("token", "keyring", "keyring with no user"):
        lab.write("bin/keyring", KEYRING).chmod(0o755)
        env |= {"PATH": f"{lab.root}/bin:{os.environ['PATH']}", "UV_KEYRING_PROVIDER": "subprocess"}
    for name, value in env.items():
        monkeypatch.setenv(name, value)


def fetch(url, folder, *hashes):
    download(LockedPackage("app", "1", hashes, wheels=(url,)), folder, Settings.load())
    return (folder / WHEEL).read_bytes()


@pytest.mark.parametrize("way", LOGINS)
def test_every_login_works_for_pages_and_files(lab, serve, monkeypatch, way):
    log_in(way, index := serve("1"), lab, monkeypatch)
    assert newest() == everywhere("1")
    url = f"{index.root}/files/{WHEEL}"
    assert Wheel(File.at(url), Settings.load()).metadata["version"] == "1"
    assert fetch(url, lab.wheels) == (index.folder / WHEEL).read_bytes()


@pytest.mark.parametrize("way", LOGINS)
def test_verbose_shows_each_uv_command_and_no_login(lab, serve, monkeypatch, way):
    log_in(way, serve("1"), lab, monkeypatch)
    done = lab.cli("run", "--axis=app>=1", "--import=app", "--out=out", "--verbose", status=0)
    for command in (" pip compile ", " venv ", " pip "):
        assert any(UV in line and command in line for line in done.stderr.splitlines())
    assert "GET http://127.0.0.1:" in done.stderr
    written = [*(lab.root / "out").iterdir(), *(lab.root.parent / "cache").rglob("*.json")]
    for text in (done.stdout, done.stderr, *(file.read_text() for file in written)):
        assert "s3cr3t" not in text


def test_a_wrong_login_says_so(lab, serve, monkeypatch):
    log_in("address", index := serve("1"), lab, monkeypatch)
    index.login = "me:changed"
    with pytest.raises(UndecidedError, match="401 Unauthorized; check the login") as caught:
        list_releases("app", Settings.load())
    assert "s3cr3t" not in str(caught.value)


@pytest.mark.parametrize("way", ["address", "variables", "store"])
def test_a_login_stays_with_its_server(lab, serve, monkeypatch, way):
    index, other = serve("1"), serve("1")
    log_in(way, index, lab, monkeypatch)
    index.redirects["/files/"] = f"{other.root}/files/"
    assert fetch(f"{index.root}/files/{WHEEL}", lab.wheels)
    other.login = index.login
    with pytest.raises(UndecidedError, match="401"):
        fetch(f"{index.root}/files/{WHEEL}", lab.wheels)
    assert other.logins_seen == set()


def test_the_login_in_a_files_address_follows_a_redirect_on_its_server(lab, serve):
    index = serve("1")
    index.login = "me:pässword€"
    index.redirects["/moved/"] = f"{index.root}/files/"
    assert fetch(index.root.replace("://", f"://{index.login}@") + f"/moved/{WHEEL}", lab.wheels)


def test_two_indexes_on_one_server_each_get_their_own_login(lab, serve, monkeypatch):
    index = serve("1")
    first, second = (
        f"{index.root}/{name}/simple/".replace("://", f"://{name}:x@") for name in "ab"
    )
    monkeypatch.setenv("UV_INDEX", first)
    monkeypatch.setenv("UV_DEFAULT_INDEX", second)
    fetch(f"{index.root}/b/files/{WHEEL}", lab.wheels)
    assert index.logins_seen == {"b:x"}


@pytest.mark.parametrize("policy", ["never", "always"])
def test_the_authentication_policy_is_followed(lab, serve, policy):
    index = serve("1")
    if policy == "never":
        index.login = "me:password"
        lab.write("netrc", "machine 127.0.0.1 login me password password")
    table = f'[[index]]\nurl = "{index.url}"\ndefault = true\nauthenticate = "{policy}"'
    lab.write("uv.toml", table)
    assert newest() == everywhere(None)
    assert index.logins_seen == set()


@pytest.fixture(scope="module")
def authority():
    return trustme.CA()


@pytest.fixture
def secure(lab, serve, authority, monkeypatch):
    """An index with a certificate from ``authority``, which is in certs/ca.pem."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.configure_trust(context)
    lab.write("certs/ca.pem", authority.cert_pem.bytes().decode())
    lab.write("certs/README", "not a certificate")
    index = serve("1", tls=context)
    index.context = context
    monkeypatch.setenv("UV_DEFAULT_INDEX", index.url)
    return index


@pytest.mark.parametrize(
    ("variable", "value", "version"),
    [
        ("SSL_CERT_FILE", "certs/ca.pem", "1"),
        ("SSL_CERT_DIR", "wheels:certs", "1"),
        ("UV_INSECURE_HOST", "127.0.0.1", "1"),
        ("UV_INSECURE_HOST", "{root}", "1"),
        ("UV_INSECURE_HOST", "*", "1"),
        ("UV_INSECURE_HOST", "127.0.0.1:1", None),
        ("UV_SYSTEM_CERTS", "1", None),
        ("REQUESTS_CA_BUNDLE", "certs/ca.pem", None),
    ],
)
def test_certificates_are_trusted_as_by_uv(secure, monkeypatch, variable, value, version):
    monkeypatch.setenv(variable, value.format(root=secure.root))
    assert newest() == everywhere(version)


def test_an_untrusted_certificate_says_what_to_do(lab, secure):
    with pytest.raises(UndecidedError, match=r"not trusted .* SSL_CERT_FILE"):
        list_releases("app", Settings.load())
    lab.write("uv.toml", 'allow-insecure-host = ["127.0.0.1"]')
    assert newest() == everywhere("1")


def test_a_client_certificate_is_presented(lab, secure, authority, monkeypatch):
    secure.context.verify_mode = ssl.CERT_REQUIRED
    monkeypatch.setenv("SSL_CERT_FILE", "certs/ca.pem")
    assert newest() == everywhere(None)
    authority.issue_cert("me").private_key_and_cert_chain_pem.write_to_path("me.pem")
    monkeypatch.setenv("SSL_CLIENT_CERT", "me.pem")
    assert newest() == everywhere("1")


def test_tls_goes_through_a_proxy_with_a_login(secure, serve, monkeypatch):
    proxy = serve()
    proxy.login = f"me:{SECRET}"
    monkeypatch.delenv("NO_PROXY")
    monkeypatch.setenv("SSL_CERT_FILE", "certs/ca.pem")
    monkeypatch.setenv("HTTPS_PROXY", proxy.root)
    with pytest.raises(UndecidedError, match=r"the proxy failed: .*407"):
        list_releases("app", Settings.load())
    monkeypatch.setenv("HTTPS_PROXY", proxy.root.replace("://", f"://me:{QUOTED}@"))
    assert newest() == everywhere("1")
    assert secure.logins_seen == set()


def test_every_command_reaches_a_demanding_index(lab, secure, monkeypatch):
    log_in("keyring", secure, lab, monkeypatch)
    monkeypatch.setenv("SSL_CERT_DIR", "certs")
    secure.html, secure.suffix_ranges = True, False
    build_wheel(secure.folder, "kit", "1", {"tools/__init__.py": "def old(): ..."})
    build_wheel(secure.folder, "kit", "2", {"tools/__init__.py": ""})

    lab.write("matrix.toml", 'imports = "tools"\naxes = {kit = ">=1"}')
    lab.cli("bundle", "matrix.toml", "--out=bundle", status=0)
    assert len(list((lab.root / "bundle").rglob("kit-*.whl"))) == 2

    lab.write("project/use.py", "from tools import old")
    done = lab.cli("drift", "project", "--package=kit", "--from=1", "--to=2", status=1)
    assert "tools.old" in done.stdout

    lab.write("project/requirements.txt", "kit==1")
    here = ("--platform=linux-x86_64", "--python={}.{}".format(*sys.version_info))
    lab.cli("audit", "project", "--import=tools", *here, "--out=audit", status=0)
    assert [cell["verdict"] for cell in lab.results("audit")["cells"]] == ["pass"]

    for file in (lab.root / "bundle").rglob("*"):
        assert file.is_dir() or b"s3cr3t" not in file.read_bytes()


@pytest.mark.parametrize(
    ("env", "config", "version"),
    [
        ({"HTTP_PROXY": "{proxy}"}, "", "2"),
        ({"all_proxy": "{proxy}"}, "", "2"),
        ({"HTTP_PROXY": "{proxy}", "NO_PROXY": "other, 127.0.0.0/8"}, "", "1"),
        ({"HTTP_PROXY": "{direct}"}, 'http-proxy = "{proxy}"', "2"),
        ({}, 'http-proxy = "{proxy}"\nno-proxy = ["127.0.0.1"]', "1"),
    ],
)
def test_proxies_are_used_as_by_uv(lab, serve, monkeypatch, env, config, version):
    """The proxy answers by itself, so its version shows that it was asked."""
    direct, proxy = serve("1"), serve("2")
    monkeypatch.delenv("NO_PROXY")
    for name, value in env.items():
        monkeypatch.setenv(name, value.format(proxy=proxy.root, direct=direct.root))
    lab.write("uv.toml", f'index-url = "{direct.url}"\n' + config.format(proxy=proxy.root))
    assert newest() == everywhere(version)


@pytest.fixture
def flaky(serve, monkeypatch):
    index = serve("1")
    monkeypatch.setenv("UV_DEFAULT_INDEX", index.url)
    monkeypatch.setenv("UV_HTTP_RETRIES", "2")
    return index


@pytest.mark.parametrize(("asked", "waited"), [("7", 7), ("86400", 60), ("soon", 1)])
def test_retry_after_is_obeyed_within_a_limit(flaky, monkeypatch, asked, waited):
    waits = []
    monkeypatch.setattr("urllib3.util.retry.time.sleep", waits.append)
    flaky.answers = [(429, {"Retry-After": asked})]
    assert list_releases("app", Settings.load())
    assert waits == [waited]


def test_retries_come_to_an_end(flaky, monkeypatch):
    monkeypatch.setattr("urllib3.util.retry.time.sleep", lambda seconds: None)
    flaky.statuses["/"] = 503
    with pytest.raises(UndecidedError, match="503"):
        list_releases("app", Settings.load())
    assert len(flaky.requests) == 3


def test_a_broken_transfer_is_started_again(lab, flaky):
    flaky.broken_transfers = 2
    (file,) = list_releases("app", Settings.load())[0].files
    flaky.broken_transfers = 2
    assert fetch(file.url, lab.wheels, *file.hashes) == (flaky.folder / WHEEL).read_bytes()


def test_a_download_is_checked_with_any_kind_of_hash(lab, flaky):
    url, content = f"{flaky.root}/files/{WHEEL}", (flaky.folder / WHEEL).read_bytes()
    with pytest.raises(UndecidedError, match="does not have the hash"):
        fetch(url, lab.wheels, "sha512:00", "unknown:00")
    assert list(lab.wheels.iterdir()) == []
    hashes = ("sha512:00", f"sha512:{hashlib.sha512(content).hexdigest()}")
    assert fetch(url, lab.wheels, *hashes) == content
    flaky.close()
    assert fetch(url, lab.wheels, *hashes) == content
