import json
import shutil

import pytest
from support.cells import notes, outcomes, verdicts

from smokegrid.system.host import this_platform


@pytest.fixture
def container(lab):
    """An interpreter with its own build of ``heavy``, and a package that must stay out."""
    wheels = [
        lab.wheel("heavy", "1.5+own", "own = True", requires=["small", "heavy-libs==9"]),
        lab.wheel("heavy-libs", "1"),
        lab.wheel("stranger"),
    ]
    lab.wheel("small")
    lab.write(
        "c.toml", 'imports = "x"\nrequires = ["heavy", "stranger"]\noverrides = "heavy-libs==1"'
    )
    sources = ("--no-index", "--find-links=wheels")
    lab.cli("run", "c.toml", *sources, "--env=container", status=0)
    for wheel in wheels:
        wheel.unlink()
    lab.wheel("heavy", "2", requires=["small"])
    lab.wheel("app", "1", "from heavy import own", requires=["heavy"])
    lab.wheel("app", "2", requires=["heavy>=2"])
    return ("--borrow=heavy,heavy-*", "--borrow-from=container/bin/python")


def test_named_packages_are_borrowed_and_nothing_else(lab, container):
    lab.matrix('requires = "heavy==2"\nimports = ["app", "stranger"]\naxes = {app = ["1", "2"]}')
    one, two = lab.run("matrix.toml", *container)
    assert outcomes(one) == {"app": "pass", "stranger": "fail"}
    assert one["borrowed"] == ["heavy", "heavy-libs"]
    assert one["installed"] == {"app": "1", "heavy": "1.5+own", "heavy-libs": "1", "small": "1.0"}
    assert two["verdict"] == "untested"
    assert two["reason"] == "the borrowed heavy is 1.5+own, but app==2 requires heavy>=2"

    cell = lab.run("matrix.toml", *container, "--axis=heavy=2", status=3)[0]
    assert cell["reason"] == "the borrowed heavy is 1.5+own, not 2"
    cell = lab.run("matrix.toml", *container, "--borrow=gone", status=3)[0]
    assert "cannot borrow gone" in cell["reason"]


def test_a_bundle_leaves_out_what_the_node_lends(lab, container):
    lab.matrix('requires = "heavy==2"\nimports = "app"\naxes = {app = ["1"]}')
    lab.cli("bundle", "matrix.toml", container[0], "--out=bundle", status=0)
    assert {file.name.split("-")[0] for file in (lab.root / "bundle/wheels").iterdir()} == {
        "app",
        "small",
    }
    (cell,) = lab.run("bundle", container[1])
    assert (cell["verdict"], cell["installed"]["heavy"]) == ("pass", "1.5+own")


def test_a_bundle_runs_elsewhere_with_no_index(lab, index):
    index.login = "me:s3cr3t"
    index.url = index.url.replace("://", f"://{index.login}@")
    for version, needs in (("1", "lib"), ("2", "lib"), ("3", "lib<1"), ("4", "lib")):
        lab.wheel("app", version, f"value = {version}", requires=[needs])
    lab.wheel("lib", "1")
    lab.wheel("lib", "0.5")
    index.yanked.add("app-1-py3-none-any.whl")
    shutil.move(lab.wheel("mine"), lab.root)
    lab.write("smoke/test_it.py", "def test_it(cell): assert cell.call('k/k.py:f') == 1")
    lab.write("smoke/k/k.py", "import app, mine\ndef f(): return app.value")
    lab.matrix(
        """
        requires = ["lib==1", "./mine-1.0-py3-none-any.whl"]
        probes = "smoke/test_it.py"
        axes = {app = ["1", ">=2"]}
        """,
        index=index,
    )
    online = lab.run("matrix.toml", "--only=app<4", out="online")
    lab.cli("bundle", "matrix.toml", "--only=app<4", "--out=made", status=0)
    manifest = (lab.root / "made/bundle.json").read_text()
    assert not any(word in manifest for word in ("s3cr3t", "127.0.0.1", str(lab.root)))

    index.close()
    (lab.root / "made").rename(lab.root / "moved")
    for folder in ("smoke", "wheels", "../cache", "../uv-cache"):
        shutil.rmtree(lab.root / folder)
    offline = lab.run("moved", env={"UV_OFFLINE": "1"})
    assert verdicts(offline) == verdicts(online) == ["pass", "fail", "conflict"]
    assert notes(offline[0]) == ["app==1 is yanked"]
    assert lab.results()["matrix"] == lab.results("online")["matrix"]

    (lab.root / "moved/wheels/app-2-py3-none-any.whl").write_bytes(b"damaged")
    for folder in ("../cache", "../uv-cache"):
        shutil.rmtree(lab.root / folder)
    assert lab.run("moved", status=3)[1]["verdict"] == "undecided"


def test_a_bundle_for_another_platform_has_its_wheels(lab):
    other = "aarch64" if this_platform() == "linux-x86_64" else "x86_64"
    for machine in ("x86_64", "aarch64"):
        lab.wheel("app", tag=f"cp313-cp313-manylinux_2_34_{machine}")
    lab.matrix('python = "3.13"\nimports = "app"\naxes = {app = ["1.0"]}')
    bundle = ("bundle", "matrix.toml", f"--platform=linux-{other}", "--out=b")
    lab.cli(*bundle, "--glibc=2.28", status=0)
    (cell,) = json.loads((lab.root / "b/bundle.json").read_text())["cells"].values()
    assert cell["answer"]["verdict"] == "no-wheel"
    lab.cli(*bundle, "--glibc=2.35", status=0)
    assert [file.name.split("_34_")[1] for file in (lab.root / "b/wheels").iterdir()] == [
        f"{other}.whl"
    ]
    assert f"is for linux-{other}" in lab.cli("run", "b", status=2).stderr


def test_a_borrowed_package_cannot_open_the_interpreters_folders(lab, container):
    site = next(lab.root.glob("container/lib/*/site-packages"))
    lab.write(site / "broken-1.dist-info/METADATA", "")
    lab.write(site / "heavy_libs-1.dist-info/direct_url.json", "{")
    record = site / "heavy_libs-1.dist-info/RECORD"
    record.write_text(record.read_text() + "libs.pth,,\n")
    lab.matrix('imports = "stranger"\naxes = {app = ["1"]}')
    lab.write(site / "libs.pth", "heavy_libs\nimport os\n")
    assert verdicts(lab.run("matrix.toml", *container)) == ["fail"]
    lab.write(site / "libs.pth", f"{site}\n")
    (cell,) = lab.run("matrix.toml", *container, status=3)
    assert cell["reason"] == "cannot borrow heavy-libs: libs.pth would let other packages in"


@pytest.mark.parametrize("probes", ["smoke", "smoke/test_it.py"])
def test_a_bundle_takes_no_settings_with_a_login(lab, probes):
    lab.wheel("app")
    for name in ("test_it.py", "data.txt", ".env", ".git/config"):
        lab.write(f"smoke/{name}", "")
    lab.write("smoke/pip.conf", "index-url = https://me:s3cr3t@index.invalid/simple")
    lab.matrix(f'probes = "{probes}"\naxes = {{app = ["1.0"]}}')
    lab.cli("bundle", "matrix.toml", "--out=b", status=0)
    taken = {file.name for file in (lab.root / "b/probes").rglob("*") if file.is_file()}
    assert taken == {"test_it.py", "data.txt"}


def test_what_only_looks_like_a_bundle_is_refused_and_kept(lab):
    lab.wheel("app")
    lab.write("test_it.py", "")
    lab.matrix('probes = "test_it.py"\naxes = {app = ["1.0"]}')
    lab.write("web/bundle.json", "{}")
    mine = lab.write("web/probes/mine.py", "")
    assert "not a smokegrid" in lab.cli("bundle", "matrix.toml", "--out=web", status=2).stderr
    assert mine.exists()

    lab.cli("bundle", "matrix.toml", "--out=b", status=0)
    lab.matrix('probes = "b/probes/test_it.py"\naxes = {app = ["1.0"]}')
    assert "would replace" in lab.cli("bundle", "matrix.toml", "--out=b", status=2).stderr
    (lab.root / "b/probes/test_it.py").unlink()
    assert "lacks probes/test_it.py" in lab.cli("run", "b", status=2).stderr
    manifest = lab.root / "b/bundle.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"matrix": {}}))
    assert "matrix is damaged" in lab.cli("run", "b", status=2).stderr
