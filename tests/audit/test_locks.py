"""Reading each format of lock into cells."""

import shutil

import pytest
from support.projects import (
    HERE,
    ON_HERE,
    ON_THERE,
    PYTHON,
    THERE,
    lock_project,
    lock_split,
    run_uv,
)

from smokegrid.model.case import Sources
from smokegrid.model.errors import BadInputError
from smokegrid.packages.locks.formats import open_lock
from smokegrid.workflows.audit.cells import locked_cells
from smokegrid.workflows.audit.config import AuditConfig
from smokegrid.workflows.audit.run import LockReading


def cells(project, **settings):
    return locked_cells(open_lock(project), AuditConfig(**settings))


def pins(project, **settings):
    return {(cell.extra, cell.target.platform): cell.pins for cell in cells(project, **settings)}


def test_markers_are_evaluated_for_the_target(lab):
    assert pins(lock_split(lab)) == {
        **{(extra, p): {"core": "2.0"} for extra in (None, "serve") for p in (HERE, THERE)},
        ("train", HERE): {"core": "1.0", "user": "1.0"},
        ("train", THERE): {"core": "2.0", "user": "1.0"},
    }


def test_combinations_groups_and_conflicts(lab):
    for name in "abcg":
        lab.wheel(name)
    conflicts = 'conflicts = [[{extra = "a"}, {extra = "c"}], [{extra = "c"}, {group = "dev"}]]'
    extras = {name: [name] for name in "abc"}
    project = lock_project(lab, [], extras, conflicts, '[dependency-groups]\ndev = ["g"]')
    found = pins(project, extras=["b+A", "none"], platforms=[HERE])
    assert found == {("a+b", HERE): {"a": "1.0", "b": "1.0"}, (None, HERE): {}}
    with_group = cells(project, groups=["dev"])
    assert {cell.extra for cell in with_group} == {None, "a", "b"}
    assert all("g" in cell.pins for cell in with_group)
    with pytest.raises(BadInputError, match="extra a and extra c conflict"):
        cells(project, extras=["a+c"])


@pytest.mark.parametrize(
    ("python", "tag", "expected"),
    [
        (">=3.10,<3.13", "py3-none-any", ["3.10", "3.11", "3.12"]),
        (">=3.11.4,<=3.12", "py3-none-any", ["3.11", "3.12"]),
        (">=3.11,<4", "py3-none-any", ["3.11", "3.12", "3.13", "3.14"]),
        (">=3.11", "cp312-cp312-manylinux_2_17_x86_64", ["3.11", "3.12"]),
    ],
)
def test_pythons(lab, python, tag, expected):
    lab.wheel("a", tag=tag)
    project = lock_project(lab, ["a"], python=python)
    assert [cell.target.python for cell in cells(project, platforms=[HERE])] == expected


def test_platforms_come_from_the_locks_environments(lab):
    lab.wheel("mac")
    uv = """environments = ["sys_platform == 'darwin'", "sys_platform == 'win32'"]"""
    project = lock_project(lab, ["mac; platform_system == 'Darwin'"], uv=uv)
    assert pins(project) == {(None, "macos-arm64"): {"mac": "1.0"}, (None, "windows-amd64"): {}}
    with pytest.raises(BadInputError, match="do not cover linux-x86_64"):
        cells(project, platforms=["linux-x86_64"])


def test_a_workspace_member_and_one_that_is_not_checked_out(lab):
    lab.wheel("a")
    member = '[project]\nname = "sub"\nversion = "1"\noptional-dependencies.x = ["a"]\n'
    folder = lab.write("project/sub/pyproject.toml", member).parent
    uv = 'workspace.members = ["sub"]\nsources.sub.workspace = true'
    project = lock_project(lab, ["sub[x]"], uv=uv)
    assert pins(folder, platforms=[HERE])["x", HERE] == {"a": "1.0", "sub": "1"}
    shutil.rmtree(folder)
    shutil.rmtree(lab.wheels)
    assert pins(project, platforms=[HERE]) == {(None, HERE): {"a": "1.0", "sub": "1"}}


@pytest.mark.parametrize("name", ["pylock.toml", "requirements.txt"])
def test_exported_locks_give_the_same_pins_and_skew(lab, name):
    project = lock_split(lab)
    run_uv(project, "export", "--frozen", "--extra", "train", "-o", name)
    expected = {(None, p): found for (extra, p), found in pins(project).items() if extra == "train"}
    assert pins(project / name) == expected
    [finding] = LockReading(open_lock(project / name), AuditConfig()).findings
    assert (finding.kind, finding.package) == ("version-skew", "core")
    assert name in finding.message


def test_a_pylock_with_extras(lab):
    file = lab.write(
        "pylock.toml",
        f"""
        lock-version = "1.0"
        created-by = "hand"
        requires-python = "=={PYTHON}.*"
        extras = ["x"]
        [[packages]]
        name = "a"
        marker = "'x' in extras and {ON_THERE}"
        wheels = [{{ path = "a-2-py3-none-any.whl", hashes.sha256 = "00" }}]
        """,
    )
    assert {place: found for place, found in pins(file).items() if found} == {
        ("x", THERE): {"a": "2"}
    }


def test_requirements_as_people_write_them(lab):
    lab.write("base.txt", "My_Pkg[fast] == 1.0  # why\n")
    text = f"# pip-compile with Python 3.10\n-r base.txt\n-e ./lib ; {ON_HERE}\n"
    text += "b==2 \\\n --hash=sha256:ab"
    found = cells(lab.write("requirements.txt", text))
    assert {cell.target.python for cell in found} == {"3.10"}
    assert {cell.target.platform: cell.pins for cell in found} == {
        HERE: {"b": "2", "lib": "unversioned", "my-pkg": "1.0"},
        THERE: {"b": "2", "my-pkg": "1.0"},
    }


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("requirements.txt", "a==1\nb>=2", r"requirements.txt:2: 'b>=2' is not pinned"),
        ("requirements.txt", "a==1\na==2", "another version"),
        ("requirements.txt", "-r requirements.txt", "includes itself"),
        ("requirements.txt", "# nothing", "pins no package"),
        ("uv.lock", "<<<<<<< HEAD", "not valid TOML"),
        ("uv.lock", "version = 1", "not a lock that uv wrote"),
        ("uv.lock", 'version = 99\nrequires-python = ">=3.9"', "uv cannot export it"),
        ("pylock.toml", "a = 1", "not a valid pylock.toml"),
        ("pyproject.toml", "", "run `uv lock`"),
    ],
)
def test_bad_locks(lab, name, text, words):
    with pytest.raises(BadInputError, match=words):
        cells(lab.write(name, text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a===1.0", {"a": "1.0"}),
        ("a==1.0,>=0.9", {"a": "1.0"}),
        ("a>=0.5\na==1.0\na==1.0.0", {"a": "1.0"}),
        ("a==1.0\na==1.0+cpu", {"a": "1.0+cpu"}),
        ("-c pins.txt\na", {"a": "3"}),
        ("-c absent.txt\n--pre --only-binary :all:\n--require-hashes\na==1", {"a": "1"}),
        ("--no-index -r ${FOLDER}/pins.txt", {"a": "3", "unused": "1"}),
        ("a==1 --config-settings=key=value --hash sha512:ab", {"a": "1"}),
        ("a[fast] @ ${SERVER}/a-2-py3-none-any.whl ; os_name == 'posix'", {"a": "2"}),
        ("a @ https://files.invalid/a-2-py3-none-any.whl ; os_name == 'nt'\nb==1", {"b": "1"}),
        ("dist/My_Pkg-2-py3-none-any.whl[fast]", {"my-pkg": "2"}),
        ("https://files.invalid/main.zip#egg=a", {"a": "unversioned"}),
        ("git+ssh://git@git.invalid/team/a.git", {"a": "unversioned"}),
        ("-e file:lib[test]", {"the-library": "unversioned"}),
    ],
)
def test_the_syntax_of_requirements_files(lab, monkeypatch, text, expected):
    monkeypatch.setenv("FOLDER", str(lab.root))
    monkeypatch.setenv("SERVER", "https://files.invalid")
    lab.write("pins.txt", "a==3\nunused==1")
    lab.write("lib/pyproject.toml", 'project.name = "The_Library"')
    assert pins(lab.write("requirements.txt", text))[None, HERE] == expected


def test_several_options_on_one_line(lab):
    text = "-i https://one.invalid --extra-index-url=https://two.invalid -f 'wheels'\na==1"
    assert open_lock(lab.write("r.txt", text)).scope.sources == Sources(
        "https://one.invalid", ("https://two.invalid",), (lab.wheels.as_uri(),)
    )


def test_a_path_is_also_looked_for_in_the_working_folder(lab, monkeypatch):
    lab.write("pyproject.toml", 'project.name = "app"')
    monkeypatch.chdir(lab.root)
    assert pins(lab.write("requirements/dev.txt", "-e ."))[None, HERE] == {"app": "unversioned"}


@pytest.mark.parametrize("name", ["pylock.dev.toml", "requirements-dev.txt"])
def test_a_folder_with_only_a_named_lock(lab, name):
    project = lock_split(lab)
    run_uv(project, "export", "--frozen", "-o", name)
    (project / "uv.lock").unlink()
    assert pins(project)[None, HERE] == {"core": "2.0"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_requirements_file_as_windows_saves_it(lab, encoding):
    file = lab.root / "requirements.txt"
    file.write_bytes("a==1 \\\r\n  --hash=sha256:ab\r\nb==2\r\n".encode(encoding))
    assert pins(file)[None, HERE] == {"a": "1", "b": "2"}
