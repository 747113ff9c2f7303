"""The locks of Poetry, PDM and Pipenv. test_lock_tools.py compares with the tools themselves."""

import hashlib
import json
import logging

import pytest
from support.index import LoopbackIndex
from support.projects import HERE, ON_HERE, ON_THERE, PYTHON, TAG_HERE, THERE, audit
from support.wheels import build_wheel

from smokegrid.cli.main import main
from smokegrid.model.case import Sources, Target
from smokegrid.model.errors import BadInputError
from smokegrid.packages.locks.contents import LockFiles
from smokegrid.packages.locks.formats import open_lock
from smokegrid.packages.locks.model import ExtrasAndGroups
from smokegrid.packages.settings import DEFAULT, Index
from smokegrid.workflows.audit.cells import targets_of
from smokegrid.workflows.audit.config import AuditConfig
from smokegrid.workflows.audit.run import LockReading

POETRY_PROJECT = f"""
[tool.poetry]
name = "app"
[tool.poetry.dependencies]
python = "^3.9"
Web_Kit = {{ version = "^1.0", extras = ["fast"] }}
core = [{{ version = "<2", markers = "{ON_HERE}" }}, {{ version = "*", markers = "{ON_THERE}" }}]
old = {{ version = "*", python = "<3.10", platform = "linux" }}
plot = {{ version = "~1.0 || ^3", optional = true }}
[tool.poetry.extras]
Plot = ["plot"]
[tool.poetry.group.test.dependencies]
tester = "*"
"""
WEB_KIT = """
[package.dependencies]
core = "(>=1,<9) || early"
colour = { version = "*", markers = "os_name == 'nt'" }
speedups = { version = "*", optional = true }
[package.extras]
fast = ["speedups (>=1)"]
"""
STANDARD_PROJECT = """
[project]
name = "app"
requires-python = ">=3.9"
dependencies = ["web-kit[fast]"]
[project.optional-dependencies]
plot = ["plot"]
all = ["app[inner]"]
inner = ["app[plot]"]
unlocked = ["other"]
[dependency-groups]
test = ["tester", "-e file:///${PROJECT_ROOT}/lib#egg=lib"]
"""


def package(name, version="1.0", rest=""):
    return f'[[package]]\nname = "{name}"\nversion = "{version}"\n{rest}\n'


def poetry_lock(lab, *packages, version="2.1", python="^3.9", rest="", name="poetry.lock"):
    metadata = f'lock-version = "{version}"\npython-versions = "{python}"\ncontent-hash = "0"'
    return lab.write(name, f"{''.join(packages)}{rest}\n[metadata]\n{metadata}\n")


def pdm_lock(lab, *packages, metadata="", name="pdm.lock"):
    return lab.write(name, f'[metadata]\nlock_version = "4.5.0"\n{metadata}\n{"".join(packages)}')


def pipfile_lock(lab, sources=(), python=PYTHON, **categories):
    meta = {"requires": {"python_version": python}, "sources": list(sources)}
    return lab.write("Pipfile.lock", json.dumps({"_meta": meta, **categories}, indent=4))


def sha256(wheel):
    return f"sha256:{hashlib.sha256(wheel.read_bytes()).hexdigest()}"


def files(*wheels):
    tables = [f'{{ file = "{wheel.name}", hash = "{sha256(wheel)}" }}' for wheel in wheels]
    return f"files = [{', '.join(tables)}]\n"


def pins(path, platform=HERE, python="3.12", extras=(), groups=()):
    cell = open_lock(path).cell(ExtrasAndGroups(extras, groups), Target(python, platform))
    return " ".join(f"{name}={version}".removesuffix("=1.0") for name, version in cell.pins.items())


def findings(path, **settings):
    return LockReading(open_lock(path), AuditConfig(**settings)).findings


def old_poetry_lock(lab, version="2.0"):
    packages = [package("web-kit", rest=WEB_KIT), package("core"), package("core", "2.0")]
    packages += [package(name) for name in ("speedups", "colour", "old")]
    packages.append(package("plot", rest="optional = true"))
    packages.append(package("tester", rest='category = "dev"\ndependencies.colour = "*"'))
    return poetry_lock(lab, *packages, version=version, rest='[extras]\nPlot = ["plot"]')


@pytest.mark.parametrize("version", ["1.1", "2.0"])
def test_an_old_poetry_lock_is_walked_from_the_project(lab, version):
    lab.write("pyproject.toml", POETRY_PROJECT)
    lock = old_poetry_lock(lab, version)
    assert pins(lock) == "core speedups web-kit"
    assert pins(lock, THERE, "3.9") == "core=2.0 old speedups web-kit"
    everything = pins(lock, extras=("plot",), groups=("test",))
    assert everything == "colour core plot speedups tester web-kit"
    (skew,) = findings(lock, python=["3.12"], extras=["none"])
    assert skew.kind == "version-skew"
    assert f'"core<2; {ON_HERE}" (pyproject.toml:7) holds only on {HERE}' in skew.message


def test_an_old_poetry_lock_with_no_project_says_what_it_assumes(lab, caplog):
    assert pins(old_poetry_lock(lab), extras=("plot",)) == "core=2.0 old plot speedups web-kit"
    assert "no pyproject.toml" in caplog.text


def test_one_version_from_two_sources(lab):
    choices = '{ version = "1", source = "cpu", platform = "linux" }, '
    choices += '{ version = "1", source = "PyPI", platform = "darwin" }'
    lab.write("pyproject.toml", f"[tool.poetry.dependencies]\ncore = [{choices}]")
    source = 'source = { type = "legacy", url = "https://cpu.invalid", reference = "cpu" }'
    lock = poetry_lock(lab, package("core"), package("core", "1.0+cpu", source), version="2.0")
    assert (pins(lock), pins(lock, "macos-arm64")) == ("core=1.0+cpu", "core")


def test_a_recent_poetry_lock_says_who_gets_what(lab):
    main_group = 'groups = ["main"]\nmarkers = '
    lock = poetry_lock(
        lab,
        package("core", "1.0", f"{main_group}\"extra == 'cpu' and extra != 'gpu'\""),
        package("core", "2.0", f"{main_group}\"extra == 'gpu'\""),
        package("colour", rest='groups = ["main", "dev"]\nmarkers.main = "os_name == \'nt\'"'),
        rest='[extras]\ncpu = ["core"]\ngpu = ["core"]',
    )
    assert [pins(lock, extras=extras) for extras in ((), ("cpu",), ("cpu", "gpu"))] == [
        *("", "core", "core=2.0")
    ]
    assert pins(lock, groups=("dev",)) == pins(lock, "windows-amd64") == "colour"
    assert (open_lock(lock).scope.extras, open_lock(lock).scope.groups) == (
        ("cpu", "gpu"),
        ("dev",),
    )


@pytest.mark.parametrize(
    ("python", "expected"),
    [
        ("~3.11", ["3.11"]),
        (">=3.9,<3.9.7 || >3.9.7,<3.11", ["3.9", "3.10"]),
        ("~2.7 || 3.9.* || ~3.11", ["3.9", "3.11"]),
    ],
)
def test_poetrys_pythons(lab, python, expected):
    lock = open_lock(poetry_lock(lab, python=python))
    assert [one.python for one in targets_of(lock, AuditConfig(platforms=[HERE]))] == expected


def test_where_packages_come_from(lab):
    git, wheel = "git@git.invalid:team/a.git", "https://files.invalid/c-1.0-py3-none-any.whl"
    poetry = [
        package("a", rest=f'source = {{ type = "git", url = "{git}", resolved_reference = "ab" }}'),
        package("b", rest='source = { type = "directory", url = "lib" }'),
        package("c", rest=f'source = {{ type = "url", url = "{wheel}" }}'),
    ]
    pdm = [package("a", rest=f'git = "{git}"\nref = "main"\nrevision = "ab"')]
    pdm += [package("b", rest='url = "file:///${PROJECT_ROOT}/lib"')]
    pdm += [package("c", rest=f'url = "{wheel}"')]
    pipenv = {"a": {"git": git, "ref": "ab"}, "b": {"path": "./lib"}, "c": {"file": wheel}}
    for path in (poetry_lock(lab, *poetry), pdm_lock(lab, *pdm), pipfile_lock(lab, default=pipenv)):
        a, b, c = open_lock(path).entries()
        assert (a.source, a.location, a.revision) == (
            "git",
            "ssh://git@git.invalid/team/a.git",
            "ab",
        )
        assert (b.source, b.location) == ("folder", (lab.root / "lib").as_uri())
        assert (c.source, c.version, c.wheels[0].url) == ("file", "1.0", wheel)


def test_a_missing_wheel_is_found_from_the_names_of_the_files(lab):
    one, two = lab.wheel("qt", tag=TAG_HERE), lab.wheel("qt", "2.0")
    recent = poetry_lock(lab, package("qt", rest=f'groups = ["main"]\n{files(one)}'), name="a.lock")
    together = files(one, two).replace("files", "[metadata.files]\nqt", 1)
    old = poetry_lock(lab, package("qt"), version="1.1", rest=together, name="b.lock")
    pdm = pdm_lock(lab, package("qt", rest=f'groups = ["default"]\n{files(one)}'), name="c.lock")
    for lock in (recent, old, pdm):
        (finding,) = findings(lock, python=["3.12"])
        assert finding.message == f"qt 1.0 has no wheel for {THERE}, so it cannot be installed"


@pytest.mark.parametrize("has_groups", [True, False])
def test_pdm(lab, has_groups):
    def locked(name, groups, marker="", rest=""):
        inherited = f'groups = {groups}\nmarker = "{marker}"\n'
        return package(name, rest=inherited * has_groups + rest)

    lab.write("pyproject.toml", STANDARD_PROJECT)
    lock = pdm_lock(
        lab,
        locked("web-kit", ["default"], rest=f'dependencies = ["arm; {ON_THERE}"]'),
        locked("web-kit", ["default"], rest='extras = ["fast"]\ndependencies = ["speedups"]'),
        locked("speedups", ["default"]),
        locked("arm", ["default"], ON_THERE),
        locked("plot", ["plot", "all"]),
        locked("tester", ["test"]),
        locked("lib", ["test"], rest='path = "./lib"'),
        metadata='groups = ["default", "all", "plot", "test"]',
    )
    assert pins(lock) == "speedups web-kit"
    everything = pins(lock, THERE, extras=("all",), groups=("test",))
    assert everything == "arm lib plot speedups tester web-kit"
    read = open_lock(lock)
    assert (read.scope.extras, read.scope.groups) == (("all", "plot"), ("test",))
    assert read.graph(ExtrasAndGroups(), Target("3.12", HERE))["web-kit"] == {"speedups"}
    assert read.staleness() == []


def test_a_pdm_lock_holds_only_for_its_targets(lab):
    target = '[[metadata.targets]]\nrequires_python = "=={}.*"\nplatform = "{}"\n'
    both = target.format("3.10", "manylinux_2_17_aarch64") + target.format("3.12", "windows_amd64")
    found = targets_of(open_lock(pdm_lock(lab, metadata=both)), AuditConfig())
    assert [(one.python, one.platform) for one in found] == [
        *(("3.10", "linux-aarch64"), ("3.12", "windows-amd64"))
    ]


def test_pipenv(lab, monkeypatch):
    monkeypatch.setenv("SERVER", "private.invalid")
    sources = [{"name": "pypi", "url": Index(DEFAULT).address}]
    sources.append({"name": "own", "url": "https://${SERVER}/simple"})
    default = {"A_b": {"version": "==1.0", "index": "pypi"}}
    default["arm"] = {"version": "==1.0", "markers": ON_THERE, "index": "own"}
    default["win"] = {"version": "*", "sys_platform": "== 'win32'"}
    develop = {"a-b": {"version": "==2.0"}, "tester": {"version": "==1.0"}}
    develop["tester"]["markers"] = "('dev' in dependency_groups) and (python_version >= '3.10')"
    lock = pipfile_lock(lab, sources, "3.10", default=default, develop=develop, docs={})
    assert (pins(lock), pins(lock, THERE, groups=("dev",))) == ("a-b", "a-b arm tester")
    read = open_lock(lock)
    assert [one.location for one in read.entries()[:2]] == ["", "https://private.invalid/simple"]
    assert (read.scope.sources, read.scope.groups) == (Sources(), ("dev", "docs"))
    assert {one.python for one in targets_of(read, AuditConfig())} == {"3.10"}


def test_the_line_of_a_locked_version(lab):
    lab.write("pins/base.txt", "a==1\nWeb_Kit==2.0")
    entry = {"hashes": ["sha256:00"], "version": "==2.0"}
    for lock in (
        poetry_lock(lab, package("web-kit", rest=WEB_KIT), package("Web.Kit", "2.0")),
        pipfile_lock(lab, default={"a": {"version": "==1"}, "web_kit": entry}),
        lab.write("requirements.txt", "-r pins/base.txt"),
    ):
        path, number = open_lock(lock).place_of("web-kit", "2.0")
        assert "2.0" in path.read_text().splitlines()[number - 1]
        assert open_lock(lock).place_of("absent", "1") == (lock, None)


def test_a_requirement_that_the_lock_does_not_meet(lab):
    lab.write("Pipfile", '[dev-packages]\na = "*"\n[packages]\na = ">=2"\nb = "*"\npip = "*"')
    lock = pipfile_lock(lab, default={"a": {"version": "==1.0"}})
    assert [finding.message.partition(": ")[2] for finding in findings(lock)] == [
        'Pipfile:4 asks for "a>=2", but Pipfile.lock has a 1.0; run `pipenv lock`',
        'Pipfile:5 asks for "b", but Pipfile.lock has no b; run `pipenv lock`',
    ]


def test_the_hashes_say_which_index_has_a_package(lab, index):
    wanted = lab.wheel("core")
    build_wheel(lab.root / "other", "core", files="namesake = True")
    other = LoopbackIndex(lab.root / "other")
    source = '[[tool.pdm.source]]\nname = "{}"\nurl = "{}"\n'
    lab.write("pyproject.toml", source.format("a", other.url) + source.format("pypi", index.url))
    lock = open_lock(pdm_lock(lab, package("core", rest=f'groups = ["default"]\n{files(wanted)}')))
    try:
        (wheel,) = LockFiles(lock, Sources()).with_files(lock.entries()[0]).wheels
    finally:
        other.close()
    assert wheel.url.startswith(index.root)


@pytest.mark.parametrize("command", ["poetry add --group dev", "pdm add", "pipenv install"])
def test_check_installs_the_locked_files_and_gives_the_tools_own_fix(lab, command):
    lab.wheel("core", "1.0", "name = 1")
    core = lab.wheel("core", "2.0")
    lab.write("app.py", "from core import name")
    develop = ["--group=dev"]
    if command.startswith("poetry"):
        poetry_lock(lab, package("core", "2.0", f'groups = ["dev"]\n{files(core)}'))
    elif command.startswith("pdm"):
        pdm_lock(lab, package("core", "2.0", f'groups = ["default"]\n{files(core)}'))
        develop = []
    else:
        locked = {"core": {"version": "==2.0", "hashes": [sha256(core)]}}
        pipfile_lock(lab, default=locked, develop=locked)
    flags = ("--no-index", "--find-links=wheels", f"--platform={HERE}", "--json")
    answer = json.loads(lab.cli("check", *flags, *develop, status=1).stdout)
    assert [fix["command"] for fix in answer["fixes"]] == [f"{command} core==1.0"]


def test_an_upgrade_keeps_to_the_projects_own_ranges(lab):
    locked = []
    for name in ("capped", "pinned", "free"):
        locked.append(package(name, rest=f'groups = ["main"]\n{files(lab.wheel(name))}'))
        lab.wheel(name, "2.0")
    lab.wheel("capped", "1.5")
    poetry_lock(lab, *locked)
    needs = 'capped = "^1"\npinned = "1.0"\nfree = "*"'
    lab.write("pyproject.toml", f"[tool.poetry.dependencies]\n{needs}")
    flags = ("--no-index", "--find-links=wheels", f"--platform={HERE}", "--json", "--no-probe")
    changes = json.loads(lab.cli("check", "--upgrade", *flags, status=0).stdout)["changes"]
    assert {one["package"]: one["new"] for one in changes} == {"capped": "1.5", "free": "2.0"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_locks_as_windows_saves_them(lab, encoding):
    for lock in (
        poetry_lock(lab, package("a", rest='groups = ["main"]'), name="old.lock"),
        pdm_lock(lab, package("a", rest='groups = ["default"]')),
        pipfile_lock(lab, default={"a": {"version": "==1.0"}}),
    ):
        lock.write_bytes(lock.read_text().replace("\n", "\r\n").encode(encoding))
        assert pins(lock) == "a"


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("poetry.lock", "[[package]]", "not a lock that Poetry wrote"),
        ("poetry.lock", '[metadata]\nlock-version = "3.0"', "lock version is 3.0"),
        ("pdm.lock", '[metadata]\nlock_version = "5.0"', "lock version is 5.0"),
        ("pdm.lock", "<<<<<<< HEAD", "not valid TOML"),
        ("Pipfile.lock", "<<<<<<< HEAD", "not valid JSON"),
        ("Pipfile.lock", '{"default": {}}', "no _meta"),
        ("Pipfile.lock", '{"_meta": {}, "default": {"a": {}}}', "a is locked at '\\*'"),
        ("Pipfile.lock", '{"_meta": {}, "default": {"-r a": "==1"}}', "not a package's name"),
        ("Pipfile", "[packages]", "run `pipenv lock`"),
        ("old.lock", "version = 1\n[[package]]", "has to be called uv.lock"),
    ],
)
def test_bad_locks(lab, name, text, words):
    with pytest.raises(BadInputError, match=words):
        open_lock(lab.write(name, text))


@pytest.mark.parametrize("command", ["audit", "check"])
@pytest.mark.parametrize(
    ("name", "text", "target"),
    [
        ("pixi.lock", "version: 6", "pixi.lock"),
        ("pixi.lock", "version: 6", "."),
        ("environment.yml", "dependencies:\n- numpy", "."),
        ("conda-lock.yml", "version: 1", "conda-lock.yml"),
        ("spec.txt", "@EXPLICIT\nhttps://channel.invalid/a-1-0.conda", "spec.txt"),
        ("requirements.txt", "numpy=2.1.0=py312h58c1407_0", "."),
    ],
)
def test_conda_files_point_to_the_environment(lab, capsys, command, name, text, target):
    lab.write(name, text)
    assert main([command, str(lab.root / target)]) == 2
    assert "smokegrid check ENVIRONMENT" in capsys.readouterr().err


def test_of_several_locks_the_one_that_is_read_is_named(lab, caplog):
    caplog.set_level(logging.INFO)
    lab.write("requirements.txt", "a==1")
    open_lock(lab.root)
    assert not caplog.text
    pipfile_lock(lab, default={})
    poetry_lock(lab)
    assert open_lock(lab.root).path.name == "requirements.txt"  # as the first release chose
    assert "requirements.txt, and not poetry.lock and Pipfile.lock" in caplog.text
    (lab.root / "requirements.txt").unlink()
    assert open_lock(lab.root).path.name == "poetry.lock"


@pytest.mark.parametrize(
    "header",
    ["This file is autogenerated by pip-compile with python 3.9", "uv pip compile a.in -p 3.9"],
)
def test_the_python_comes_from_an_included_file(lab, header):
    lab.write("requirements/base.txt", f"# {header}\na==1")
    lock = open_lock(lab.write("requirements.txt", "-r requirements/base.txt"))
    assert {one.python for one in targets_of(lock, AuditConfig())} == {"3.9"}


def test_every_package_without_a_wheel_is_named(lab):
    for name in "ab":
        lab.wheel(name, tag="py3-none-win_amd64")
    lab.wheel("app", requires=["a", "b"])
    lab.write("loose.txt", "app")
    done = lab.cli("check", "loose.txt", "--no-index", "--find-links=wheels", "--json", status=1)
    assert sorted(finding["lacker"] for finding in json.loads(done.stdout)["findings"]) == [
        "a",
        "b",
    ]

    lab.write("wheels/b-1.0.tar.gz", "")
    lab.write("pinned.txt", "--no-index -f wheels\napp==1.0\na==1.0\nb==1.0")
    reason = audit(lab, "--import=app", project="pinned.txt", status=1)["at"][None, HERE]["reason"]
    assert reason.endswith("installed; b has none either; to build from source, pass --build b")


def test_an_audit_says_which_wheels_it_could_not_check(lab, capsys):
    listed = lab.write("requirements.txt", "qt==1\nsip==2")
    assert main(["audit", str(listed), "--platform", THERE, "--out", str(lab.root / "out")]) == 0
    shown = capsys.readouterr().out
    sentence = f"Wheels were not checked for 2 packages (qt, sip) on {THERE}"
    assert sentence in shown
    assert f"smokegrid check {listed} --no-probe --platform {THERE}" in shown
    assert sentence in lab.results()["matrix"]["description"]

    named = poetry_lock(lab, package("qt", rest=f'groups = ["main"]\n{files(lab.wheel("qt"))}'))
    assert main(["audit", str(named), "--no-probe"]) == 0
    assert "not checked" not in capsys.readouterr().out
