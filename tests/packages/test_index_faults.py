"""Nothing that goes wrong with an index is a conflict, and none of it is remembered."""

import json
import os
import resource
import subprocess

import pytest
from support.cells import notes, verdicts

MATRIX = 'imports = "app"\nexclude-newer = "2024-01-01"\naxes = {app = ["1"], lib = ["1", "2"]}'


@pytest.fixture
def stack(lab, index):
    lab.wheel("app", "1", requires=["lib<2", "dep"])
    for name, version in (("lib", "1"), ("lib", "2"), ("dep", "1")):
        lab.wheel(name, version)
    lab.matrix(MATRIX, index=index)


@pytest.mark.usefixtures("stack")
@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("/", 401, "401"),
        ("/", 403, "403"),
        ("/", 404, "not found"),
        ("/", 503, "503"),
        ("/simple/lib", 401, "401"),
        ("/simple/lib", 404, "not found"),
        ("/files/app", 404, "404"),
    ],
)
def test_an_error_status_is_undecided(lab, index, path, status, words):
    index.statuses[path] = status
    cells = lab.run(status=3)
    assert verdicts(cells) == ["undecided"] * 2
    assert words in cells[0]["reason"]
    assert "127.0.0.1" not in json.dumps(cells)
    index.statuses.clear()
    assert verdicts(lab.run()) == ["pass", "conflict"]


@pytest.mark.usefixtures("stack")
def test_a_missing_dependency_is_undecided(lab, index):
    index.statuses["/simple/dep"] = 404
    cell = lab.run(status=3)[0]
    assert (cell["verdict"], "dep was not found" in cell["reason"]) == ("undecided", True)


@pytest.mark.parametrize("status", [401, 403, 404])
def test_uv_may_not_step_back_from_a_release_that_it_cannot_look_into(lab, index, status):
    lab.wheel("mid", "1")
    lab.wheel("mid", "2", "raise ValueError", requires=["deep"])
    lab.wheel("deep")
    lab.matrix('requires = "mid"\nimports = "mid"\nexclude-newer = 2024-01-01', index=index)
    index.statuses["/simple/deep"] = status
    assert verdicts(lab.run(status=3)) == ["undecided"]
    index.statuses.clear()
    assert verdicts(lab.run()) == ["fail"]


def test_what_was_resolved_offline_is_not_taken_for_the_indexs_answer(lab, index):
    lab.wheel("app", "1")
    lab.matrix('requires = "app"\nimports = "app"', index=index)
    lab.run()
    lab.wheel("app", "2", "raise ValueError")
    frozen = ("matrix.toml", "--exclude-newer=2024-01-01")
    assert verdicts(lab.run(*frozen, env={"UV_OFFLINE": "1"})) == ["pass"]
    assert verdicts(lab.run(*frozen)) == ["fail"]


@pytest.mark.usefixtures("stack")
def test_a_truncated_wheel_is_undecided(lab, index):
    index.truncated.add("dep-1-py3-none-any.whl")
    assert lab.run(status=3)[0]["verdict"] == "undecided"
    index.truncated.clear()
    assert lab.run()[0]["verdict"] == "pass"


@pytest.mark.usefixtures("stack")
def test_offline_is_undecided(lab, index):
    assert verdicts(lab.run(env={"UV_OFFLINE": "1"}, status=3)) == ["undecided"] * 2
    index.close()
    assert verdicts(lab.run(status=3)) == ["undecided"] * 2


@pytest.mark.usefixtures("stack")
@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--axis=lib=9"], "no version of lib==9"),  # though app would rule it out
        (["--require=dep>=9"], "dep"),
        (["--require=dep[typo]"], "extra named"),
        (["--python=3.99"], "Python 3.99 was not found"),
    ],
)
def test_what_does_not_exist_is_undecided(lab, flags, words):
    cell = lab.run("matrix.toml", *flags, status=3)[0]
    assert (cell["verdict"], words in cell["reason"]) == ("undecided", True)


def test_a_disk_that_takes_no_more_is_undecided(lab):
    lab.wheel("app", files={"app/__init__.py": "", "app/big": bytes(3_000_000)})
    lab.wheel("jit", files="import os; os.write(os.open('/dev/full', os.O_WRONLY), b'x')")
    lab.matrix('requires = "app"\nimports = "app"')
    done = subprocess.run(
        lab.command("run", "matrix.toml", "--out=out"),
        cwd=lab.root,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2_000_000, 2_000_000)),
    )
    assert (done.returncode, verdicts(lab.results()["cells"])) == (3, ["undecided"])
    assert verdicts(lab.run()) == ["pass"]
    (cell,) = lab.run("matrix.toml", "--require=jit", "--import=jit", status=3)
    assert "disk is full" in cell["reason"]


@pytest.mark.parametrize("way", ["address", "variables", "uv.toml", "netrc"])
def test_credentials_work_and_reach_nothing(lab, index, way):
    secret, index.login = "s3cr3t-t0ken", "me:s3cr3t-t0ken"
    lab.wheel("app", "1", "import os\nraise ValueError(str(dict(os.environ)).replace('-', '+'))")
    lab.write("matrix.toml", 'imports = "app"\naxes = {app = ["9", ">=1"]}')
    address = index.url.replace("://", f"://{index.login}@")
    env = {
        "address": {"UV_DEFAULT_INDEX": address},
        "variables": {
            "UV_DEFAULT_INDEX": f"corp={index.url}",
            "UV_INDEX_CORP_USERNAME": "me",
            "UV_INDEX_CORP_PASSWORD": secret,
        },
        "uv.toml": {},
        "netrc": {"UV_DEFAULT_INDEX": index.url, "NETRC": str(lab.root / "netrc")},
    }[way]
    if way == "uv.toml":
        lab.write("../config/uv/uv.toml", f'[[index]]\nurl = "{address}"\ndefault = true')
    if way == "netrc":
        lab.write("netrc", f"machine 127.0.0.1 login me password {secret}")
    done = lab.cli("run", "matrix.toml", "--out=out", env=env, status=3)
    assert verdicts(lab.results()["cells"]) == ["fail", "undecided"]
    written = [*(lab.root / "out").iterdir(), *(lab.root.parent / "cache").rglob("*.json")]
    assert "s3cr3t" not in done.stdout + done.stderr + "".join(file.read_text() for file in written)


def test_the_users_proxy_is_used(lab, index):
    lab.wheel("app")
    lab.write("matrix.toml", 'requires = "app"\nimports = "app"')
    env = {name: "" for name in os.environ if name.lower().endswith("_proxy")}
    env |= {"HTTP_PROXY": index.url.removesuffix("/simple/"), "NO_PROXY": "none"}
    address = index.url.replace("/simple/", "/behind/simple/")
    assert verdicts(lab.run("matrix.toml", f"--index-url={address}", env=env)) == ["pass"]
    assert index.requests[0] == f"{address}app/"  # only a proxy is sent the whole address


@pytest.mark.usefixtures("stack")
def test_a_yanked_release_is_noted(lab, index):
    index.yanked.add("app-1-py3-none-any.whl")
    cell = lab.run()[0]
    assert (cell["verdict"], notes(cell, "yanked")) == ("pass", ["app==1 is yanked"])
