"""Getting at releases: ranges, the cache, and indexes that misbehave."""

import random
import shutil

import pytest

F, CODE = "def f(x): ...", "from pkg import f\nf(1)"
WHEEL = "pkg-{}.0-py3-none-any.whl"


@pytest.fixture
def heavy(drift, lab):
    ballast = random.Random(0).randbytes(1_000_000)
    for version, text in (("1.0", F), ("2.0", "def f(): ...")):
        lab.wheel("pkg", version, {"pkg/__init__.py": text, "pkg/big.so": ballast})
    drift.last = "2.0"


def severities(drift, index):
    return [item["severity"] for item in drift.findings(CODE, index=index)]


def fetched(index):
    return [path for path in index.requests if "/files/" in path]


@pytest.mark.usefixtures("heavy")
@pytest.mark.parametrize(("ranges", "most_bytes"), [(True, 200_000), (False, 10_000_000)])
def test_a_release_is_fetched_once(drift, index, ranges, most_bytes):
    index.ranges = ranges
    assert severities(drift, index) == ["break"]
    assert index.bytes_sent < most_bytes
    index.requests.clear()
    assert severities(drift, index) == ["break"]
    assert fetched(index) == []


@pytest.mark.parametrize("hashes", [True, False])
@pytest.mark.parametrize("ranges", [True, False])
def test_a_replaced_wheel_is_read_again(drift, index, hashes, ranges):
    index.hashes, index.ranges = hashes, ranges
    drift.releases(F, F)
    assert severities(drift, index) == []
    drift.releases(F, "def g(x): ...")
    assert severities(drift, index) == ["break"]


@pytest.mark.usefixtures("heavy")
@pytest.mark.parametrize("ranges", [True, False])
def test_a_damaged_cache_is_mended(drift, index, tmp_path, ranges):
    severities(drift, index)
    index.ranges = ranges
    for pattern in ("[0-9a-f]" * 32, "*"):
        files = list((tmp_path / "cache" / "wheel-contents").glob(f"*/{pattern}"))
        assert files
        for file in files:
            file.write_text(F + "#")
        assert severities(drift, index) == ["break"]


def test_an_index_with_a_login_from_uvs_variables(drift, index, lab):
    drift.releases(F, "")
    lab.write("app.py", CODE)
    index.login = "user:s3cret-word"
    arguments = ("drift", "app.py", "--package", "PKG", "--from", "1", "--to", "v2.0")
    address = index.url.replace("://", "://user:s3cret-word@")
    done = lab.cli(*arguments, env={"UV_DEFAULT_INDEX": address}, status=1)
    assert "app.py:1: break: pkg.f" in done.stdout
    done = lab.cli(*arguments, env={"UV_DEFAULT_INDEX": address.replace("user", "x")}, status=3)
    assert "s3cret" not in done.stderr


@pytest.mark.parametrize("fault", ["403", "404", "500", "truncated", "listing"])
def test_an_end_that_cannot_be_read_is_undecided(drift, index, lab, fault):
    drift.releases(F, F)
    lab.write("app.py", CODE)
    if fault.isdigit():
        index.statuses[WHEEL.format(2)] = int(fault)
    index.statuses |= {"/simple/": 503} if fault == "listing" else {}
    index.truncated |= {WHEEL.format(2)} if fault == "truncated" else set()
    assert (drift.run("--json", index=index), drift.out) == (3, "")
    assert "cannot " in drift.err


def test_a_release_with_no_wheel_is_undecided(drift, lab):
    drift.releases(F)
    lab.write("wheels/pkg-2.0.tar.gz", "")
    lab.write("app.py", CODE)
    drift.last = "2.0"
    assert drift.run() == 3
    assert "pkg 2.0 has no wheel" in drift.err


def test_a_release_that_leaves_its_code_to_another_package_is_undecided(drift, lab):
    drift.releases(F)
    lab.wheel("pkg", "2.0", {}, requires=["pkg-libs==2.0"])
    lab.write("app.py", CODE)
    drift.last = "2.0"
    assert drift.run() == 3
    assert "holds no module" in drift.err
    assert "one that it requires: pkg-libs" in drift.err


def test_another_platforms_wheel_will_do(drift):
    drift.releases(F, "", tag="cp39-cp39-win_arm64")
    drift.expect(CODE, "break: is gone")


def test_the_first_release_with_the_change(drift, index):
    drift.releases(F, "", F, "def f(): ...", "def f(): ...", "def f(x, y): ...")
    index.yanked.add(WHEEL.format(2))
    drift.last = "5.0"
    (found,) = drift.findings(CODE, index=index)
    assert (found["since"], found["old"], found["new"]) == ("4.0", "f(x)", "f()")
    drift.last = "6.0"
    (found,) = drift.findings(index=index)
    assert found["since"] == "6.0"
    assert "already in 4.0, the call no longer binds: it passes 1" in found["message"]


def test_an_unread_release_between_is_owned_up_to(drift, index):
    drift.releases(F, F, "", "")
    index.statuses[WHEEL.format(2)] = 500
    (found,) = drift.findings(CODE, index=index)
    assert "since 3.0, or earlier: 2.0 could not be read" in found["message"]


def test_a_class_that_became_a_function_and_then_went(drift):
    drift.releases("class A: ...", "def A(): ...", "")
    found = drift.findings("from pkg import A\nisinstance(x, A)\nprint(A)")
    assert [(item["line"], item["since"]) for item in found] == [(1, "3.0"), (2, "2.0")]


def test_a_downgrade(drift):
    drift.releases("", "", F, F)
    drift.last = "1.0"
    assert drift.findings(CODE, first="4.0")[0]["since"] == "2.0"


def test_a_module_is_not_dated_by_the_loss_of_one_name(drift):
    drift.releases({"utils.py": F}, {"utils.py": ""}, {}, {})
    (found,) = drift.findings("from pkg.utils import f")
    assert found["since"] == "3.0"
    assert found["message"] == (
        "the module pkg.utils is gone (since 3.0); already in 2.0, pkg.utils.f is gone"
    )


def test_a_version_as_a_lock_spells_it(drift):
    drift.releases(F, "")
    assert drift.findings(CODE, first="1.0+cu130")[0]["since"] == "2.0"
    assert "pkg 1.0 to 2.0: 1 break" in drift.err


def test_the_very_build_is_read_if_the_index_has_it(drift, lab):
    drift.releases("", F)
    lab.wheel("pkg", "1.0+cpu", F)
    assert drift.findings(CODE, first="1.0+cpu") == []
    assert "pkg 1.0+cpu to 2.0" in drift.err


BACKEND = """
    import shutil
    def build_sdist(out, *_):
        return shutil.make_archive(out + "/pkg-2.0", "gztar", "..", "copy").rpartition("/")[2]
    def build_wheel(out, *_):
        return shutil.copy("pkg-2.0-py3-none-any.whl", out).rpartition("/")[2]
"""
PYPROJECT = """
    project = { name = "pkg", version = "2.0" }
    build-system = { requires = [], build-backend = "backend", backend-path = ["."] }
"""


@pytest.mark.parametrize("path", ["./copy", f"copy/{WHEEL.format(2)}"])
def test_a_working_copy_that_shares_its_version_with_a_release(drift, lab, path):
    lab.write("copy/backend.py", BACKEND)
    lab.write("copy/pyproject.toml", PYPROJECT)
    shutil.move(lab.wheel("pkg", "2.0", "def f(): ..."), lab.root / "copy")
    drift.releases(F, F)
    drift.last = path
    for first in ("1.0", "2.0"):
        (found,) = drift.findings(CODE, first=first)
        assert (found["severity"], found["since"]) == ("break", "2.0+local")


def test_a_wheel_of_another_package_is_refused(drift, lab):
    drift.releases(F)
    lab.write("app.py", CODE)
    drift.last = str(lab.wheel("other"))
    assert drift.run() == 2
    assert "is the package other, and not pkg" in drift.err
