import json

from support.cells import outcomes, verdicts


def test_the_users_settings_change_no_verdict(lab):
    lab.wheel("pkg", "1", "import os\nassert not os.path.islink(__file__)")
    lab.wheel("pkg", "2", "import helper")
    lab.write("pkg.py", "raise SystemExit('the working folder')")
    lab.write("helper.py", "")
    lab.write("path/helper.py", "")
    lab.write("pin.txt", "pkg==1")
    lab.write("pyproject.toml", '[tool.uv]\noverride-dependencies = ["pkg==1"]')
    lab.write("../config/uv/uv.toml", 'constraint-dependencies = ["pkg==1"]\nlink-mode = "symlink"')
    lab.write("pytest.ini", "[pytest]\naddopts = --collect-only")
    lab.write("conftest.py", "def pytest_collection_modifyitems(items): items.clear()")
    lab.write("smoke/test_it.py", "def test_it(cell): cell.imports('pkg')")
    lab.matrix('imports = "pkg"\nprobes = "smoke/test_it.py"\naxes = {pkg = ["1", "2"]}')
    env = {
        "PYTHONPATH": str(lab.root / "path"),
        "PYTHONOPTIMIZE": "1",
        "PYTEST_ADDOPTS": "--collect-only",
        "UV_OVERRIDE": str(lab.root / "pin.txt"),
        "UV_CONSTRAINT": str(lab.root / "pin.txt"),
        "UV_LINK_MODE": "symlink",
        "UV_PYTHON": "3.8",
        "UV_SYSTEM_PYTHON": "1",
        "UV_EXCLUDE_NEWER": "2001-01-01",
    }
    one, two = cells = lab.run(env=env)
    assert verdicts(cells) == ["pass", "fail"]
    assert outcomes(two) == {"pkg": "fail", "test_it": "fail"}
    assert (one["installed"], two["installed"]) == ({"pkg": "1"}, {"pkg": "2"})


def test_each_cell_has_its_own_folders_and_only_the_variables_it_is_given(lab):
    code = """
import os, tempfile
for folder in (os.path.expanduser("~"), tempfile.gettempdir(), os.environ["XDG_CACHE_HOME"], "."):
    open(os.path.join(folder, "was-here"), "x")
assert not {"API_TOKEN", "TRITON_CACHE_DIR", "HTTPS_PROXY"} & set(os.environ)
raise ValueError(os.environ["ARCH"] + " " + os.environ["LICENCE"])
"""
    lab.wheel("pkg", "1", code)
    lab.wheel("pkg", "2", code)
    lab.matrix("""
        imports = "pkg"
        pass-env = "LICENCE"
        env = {ARCH = "sm_90"}
        axes = {pkg = ["1", "2"]}
    """)
    env = {"API_TOKEN": "x", "TRITON_CACHE_DIR": "x", "LICENCE": "very-secret-key"}
    cells = lab.run("matrix.toml", "--jobs=1", env=env)
    assert [cell["cause"] for cell in cells] == ["ValueError: sm_90 ****"] * 2
    assert "very-secret-key" not in json.dumps(cells)


def test_a_probe_starts_with_the_modules_of_a_fresh_interpreter(lab):
    loaded = "{'json', 're', 'traceback', 'typing', 'threading', 'importlib.util'} & {*sys.modules}"
    lab.wheel("pkg", files=f"import sys\nassert not {loaded}\nassert '' not in sys.path")
    lab.matrix('requires = "pkg"\nimports = "pkg"')
    assert verdicts(lab.run()) == ["pass"]
