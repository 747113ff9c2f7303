"""``latest``, ``pre``, working copies and git addresses on an axis."""

import json
import shutil
import subprocess

import pytest
from support.cells import notes, verdicts
from support.wheels import build_project

from smokegrid.cli.main import main
from smokegrid.matrix.cells import cells_meeting
from smokegrid.matrix.load import load_matrix
from smokegrid.matrix.ranges import expand_ranges
from smokegrid.model.selectors import Selector, source_label

BROKEN = "raise ImportError('broken')"


@pytest.fixture
def listed(lab, monkeypatch, capsys):
    """The cells of a matrix, each without its Python."""
    monkeypatch.chdir(lab.root)

    def run(*flags, name="matrix.toml"):
        status = main(["run", name, "--list", *flags])
        printed = capsys.readouterr()
        if status:
            return printed.err
        return [line.rpartition(" ")[0] for line in printed.out.splitlines()]

    return run


def test_latest_and_pre_are_the_newest_releases_before_the_cutoff(lab, index, listed):
    for version in ("1", "2", "3", "3.1rc1", "4"):
        lab.wheel("app", version)
    index.yanked.add("app-3-py3-none-any.whl")
    index.uploaded["app-4-py3-none-any.whl"] = "2025-01-01T00:00:00Z"
    lab.matrix('imports = "app"\naxes = {app = ["1", "Latest", "pre"]}', index=index)
    assert listed("--exclude-newer=2024-01-01") == ["app==1", "app==2", "app==3.1rc1"]
    assert listed() == ["app==1", "app==4"]
    assert listed("--axis=app=latest,<2,>=1") == ["app==1", "app==4"]


@pytest.fixture
def outgrown(lab):
    """The newest lib needs an ffi that the matrix does not list."""
    lab.wheel("lib", "1", requires=["ffi<3"])
    lab.wheel("lib", "2", BROKEN, requires=["ffi>=3"])
    lab.wheel("app", "1", "import lib", requires=["lib", "ffi<4"])
    lab.wheel("app", "2", "import lib", requires=["lib"])
    for version in "1234":
        lab.wheel("ffi", version)
    lab.matrix('imports = "app"\naxes = {lib = ["1", "latest"], app = ["1", "2"], ffi = ["1"]}')


@pytest.mark.usefixtures("outgrown")
def test_a_new_release_is_probed_with_the_dependencies_that_it_needs(lab):
    cells = lab.run()
    assert verdicts(cells) == ["pass", "pass", "conflict", "conflict", "fail", "fail"]
    assert [cell["pins"] for cell in cells[4:]] == [
        {"lib": "2", "app": "1", "ffi": "3"},
        {"lib": "2", "app": "2", "ffi": "4"},
    ]
    assert lab.results()["matrix"]["size"] == 6


@pytest.mark.usefixtures("outgrown")
def test_added_cells_are_chosen_like_any_other(lab, listed):
    assert listed("--only=ffi==4") == ["lib==2 app==2 ffi==4"]
    matrix = expand_ranges(load_matrix("matrix.toml"))
    assert expand_ranges(matrix) == matrix
    met = cells_meeting(matrix, [Selector.parse(["lib>=2", "app==1"])])
    assert [cell.pins["ffi"] for cell in met] == ["1", "3"]


@pytest.mark.usefixtures("outgrown")
def test_no_cell_is_added_where_a_listed_one_installs(listed):
    assert len(listed("--axis=ffi=1,3")) == 8
    assert len(listed("--axis=lib=1,2,latest")) == 4


def test_rows_that_fit_only_one_by_one_are_all_left_to_uv(lab, listed):
    lab.wheel("lib", "1")
    lab.wheel("app", "1", requires=["ffi==2"])
    lab.wheel("ffi", "1")
    lab.wheel("ffi", "2")
    lab.matrix('imports = "app"\naxes = {lib = "latest", app = "1", ffi = "1"}')
    assert listed() == ["lib==1 app==1 ffi==1", "lib==1 app==1 ffi==2"]


@pytest.mark.usefixtures("outgrown")
def test_a_version_in_requires_gives_way_to_a_new_release_only(lab):
    lab.wheel("lib", "1.5", requires=["ffi>=3"])
    lab.matrix('imports = "lib"\nrequires = "ffi==1"\naxes = {lib = ["1.5", "latest"]}')
    listed_release, new = lab.run()
    assert (listed_release["verdict"], new["verdict"]) == ("conflict", "fail")
    assert new["installed"]["ffi"] == "4"
    assert "lib==2 requires ffi>=3" in notes(new, "forced")[0]


def test_a_working_copy_stands_beside_the_release_of_its_version(lab):
    lab.wheel("mine", "1")
    lab.wheel("lib", "1")
    lab.wheel("lib", "2")
    build_project(lab.root / "checkout", BROKEN, requires=["lib>=2"])
    lab.matrix('imports = "mine"\naxes = {mine = ["1", "./checkout"], lib = "1"}')
    cells = lab.run()
    assert [(*cell["pins"].values(), cell["verdict"]) for cell in cells] == [
        ("1", "1", "pass"),
        ("./checkout", "1", "conflict"),
        ("./checkout", "2", "fail"),
    ]
    assert str(lab.root) not in json.dumps(lab.results())
    explained = lab.cli("explain", "out", "mine==./checkout", "lib==2", status=0).stdout
    assert "ImportError: broken" in explained
    assert "# Left out, as local or borrowed: mine" in explained
    lab.cli("gate", "out", "--supported", "mine==1", status=0)
    lab.cli("gate", "out", "--supported", "mine==checkout/", "lib==2", status=1)

    lab.cli("bundle", "matrix.toml", "--out=bundle", status=0)
    assert str(lab.root) not in (lab.root / "bundle/bundle.json").read_text()


def test_a_working_copy_is_not_advised(lab):
    lab.wheel("mine", "1")
    build_project(lab.root / "checkout")
    lab.matrix('imports = "mine"\naxes = {mine = ["1", "./checkout"]}')
    assert verdicts(lab.run()) == ["pass", "pass"]
    assert lab.cli("advise", "out", status=0).stdout.endswith("\nmine==1\n")
    assert (
        "only a working copy"
        in lab.cli("advise", "out", "--keep=mine==./checkout", status=1).stderr
    )


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_git_branch_is_followed(lab):
    def commit(code):
        build_project(lab.root / "repo", code)
        git = ["git", "-C", lab.root / "repo", "-c", "user.name=a", "-c", "user.email=a@a.invalid"]
        for arguments in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "."]):
            subprocess.run([*git, *arguments], check=True, capture_output=True)

    lab.matrix(f'imports = "mine"\naxes = {{mine = "git+{(lab.root / "repo").as_uri()}@main"}}')
    commit("")
    (cell,) = lab.run()
    assert (cell["pins"], cell["verdict"]) == ({"mine": "git+repo@main"}, "pass")
    commit(BROKEN)
    assert verdicts(lab.run()) == ["fail"]


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("./checkout/", "./checkout"),
        ("..", ".."),
        ("dist/a-1-py3-none-any.whl", "./dist/a-1-py3-none-any.whl"),
        ("/home/me/src/lib", "./lib"),
        ("git+https://me:token@host.invalid/org/lib.git@fix/a", "git+lib@fix/a"),
        ("git+ssh://git@host.invalid/org/lib#subdirectory=python", "git+lib"),
        ("~=1.0", None),
        ("1.0+cu130", None),
    ],
)
def test_a_label_holds_no_host_login_or_absolute_path(text, label):
    assert source_label(text) == label
    assert label is None or source_label(label) == label


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ('"./gone"', "no such project"),
        ('"./checkout"', "is the package mine, not lib"),
        ('"https://host.invalid/lib"', "must be git's"),
        ('"git+lib"', "git+https://HOST/REPO"),
        ('["git+https://a.invalid/lib", "git+https://b.invalid/lib"]', "both be shown as git+lib"),
    ],
)
def test_a_source_that_cannot_be_meant_is_bad_input(lab, listed, values, words):
    build_project(lab.root / "checkout")
    lab.matrix(f'imports = "lib"\naxes = {{lib = {values}}}')
    assert words in listed()


def test_a_name_finds_the_file_in_matrices(lab, listed):
    build_project(lab.root / "checkout")
    lab.write("matrices/nightly.toml", 'imports = "mine"\naxes = {mine = "../checkout"}')
    assert listed(name="nightly") == ["mine==../checkout"]
    assert listed("--axis=mine=./checkout", name="nightly") == ["mine==./checkout"]
    assert "did you mean 'nightly'?" in listed(name="nigthly")
