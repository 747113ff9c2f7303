from pathlib import Path

import pytest

from smokegrid.matrix.cells import packages_of
from smokegrid.matrix.load import parse_matrix
from smokegrid.model.errors import BadInputError

ROOT = """
    [project]
    name = "app"
    dependencies = ["Core[fast]", "lib"]
    optional-dependencies = { plot = ["charts"], all = ["app[plot]"] }
    [dependency-groups]
    test = ["fixtures"]
    [tool.uv.workspace]
    members = ["packages/*"]
    [tool.uv.sources]
    core = { workspace = true }
    charts = { workspace = true }
    fixtures = { workspace = true }
    speedups = [{ path = "vendor/speedups" }]
    lib = { index = "elsewhere" }
"""


@pytest.fixture
def local_folders(lab):
    lab.write("pyproject.toml", ROOT)
    for folder, name in (("one", "core"), ("two", "charts"), ("three", "fixtures")):
        extras = 'optional-dependencies = { fast = ["speedups"] }'
        lab.write(f"packages/{folder}/pyproject.toml", f'[project]\nname = "{name}"\n{extras}')
    lab.write("vendor/speedups/setup.py", "")

    def local_folders(pins=None, **table):
        matrix = parse_matrix({"imports": ["app"], **table}, "m", lab.root)
        local = packages_of(matrix, pins or {}).local
        return [project.path.relative_to(lab.root).name for project in local]

    return local_folders


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ({"requires": ["."]}, ["", "one", "speedups"]),
        ({"requires": [".[all]"]}, ["", "one", "speedups", "two"]),
        ({"requires": ["."], "groups": ["test"]}, ["", "three", "one", "speedups"]),
        ({"requires": ["./packages/one[fast]"]}, ["one", "speedups"]),
        ({"requires": [".", "core==1"]}, [""]),
        ({"requires": ["."], "axes": {"core": ["1"]}}, [""]),
    ],
)
def test_the_members_that_a_project_needs_come_along(local_folders, table, expected):
    assert local_folders(**table) == expected


def test_a_working_copy_on_an_axis_brings_its_members(lab, local_folders):
    matrix = parse_matrix({"imports": ["app"], "axes": {"app": ["1", "."]}}, "m", lab.root)
    (label,) = matrix.direct["app"]
    names = [project.name for project in packages_of(matrix, {"app": label}).local]
    assert names == ["app", "core", "speedups"]
    assert packages_of(matrix, {"app": "1"}).local == ()


def test_a_member_that_is_not_there_is_not_taken_from_the_index(lab, local_folders):
    Path(lab.root, "packages/one/pyproject.toml").unlink()
    with pytest.raises(BadInputError, match=r"takes core from .* which does not exist"):
        local_folders(requires=["."])
