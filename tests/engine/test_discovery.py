"""Probes that are chosen from what is installed, and what counts as a break."""

import subprocess
import sys

import pytest
from support.discovery import breaks, discover, not_checked, project, reviews
from uv import find_uv_bin

from smokegrid.model.case import Existing

LAZY = "def load():\n    import core.gone\ndef other(): ...\ndef _unused():\n    import core.old"


def stack(lab, app, core="", requires=("core",), entry_points=""):
    files = app if isinstance(app, dict) else {"app/__init__.py": app}
    if entry_points:
        files = {**files, "app-1.0.dist-info/entry_points.txt": entry_points}
    lab.wheel("app", files=files, requires=requires)
    lab.wheel("core", files=core)


def test_what_nothing_else_requires_is_imported(lab):
    stack(lab, "from core import gone")
    cell = discover(lab)
    assert cell.verdict == "fail"
    assert breaks(cell) == [("app", "app/__init__.py:1", "core", "core:gone")]
    assert reviews(cell) == []


def test_a_healthy_set_passes_and_its_stray_files_are_not_run(lab):
    files = {"app/__init__.py": "from core import made", "tests/__init__.py": "1 / 0"}
    stack(lab, files, core="globals()['made'] = 1")
    cell = discover(lab)
    assert (cell.verdict, cell.level) == ("pass", "import")
    assert [probe.outcome for probe in cell.probes] == ["pass", "pass"]


def test_one_distribution_cannot_make_another_pass(lab):
    lab.wheel("aa", files="import builtins; builtins.helper = 1")
    lab.wheel("bb", files="helper")
    assert breaks(discover(lab, "aa", "bb")) == [("bb", "bb/__init__.py:1", None, None)]


def test_a_back_end_may_need_its_package_imported_first(lab):
    extra = "app-binary; extra == 'binary'"
    lab.wheel("app", requires=[extra], metadata="Provides-Extra: binary")
    lab.wheel("app-binary", files="import sys; assert 'app' in sys.modules")
    assert discover(lab, "app[binary]").verdict == "pass"


@pytest.mark.parametrize(
    ("files", "verdict"),
    [
        ({"a.py": "import app.one", "b.py": "import app.two"}, "pass"),
        ({"a.py": "import app.one, app.two"}, "fail"),
    ],
)
def test_two_modules_clash_only_if_one_file_imports_both(lab, files, verdict):
    clash = "import app; assert not app.used; app.used = True"
    stack(lab, {"app/__init__.py": "used = False", "app/one.py": clash, "app/two.py": clash})
    assert discover(lab, discovery=project(files)).verdict == verdict


def test_a_crash_does_not_hide_the_next_break(lab):
    stack(lab, {"app/__init__.py": "", "app/one.py": "import os; os.abort()", "app/two.py": "1/0"})
    cell = discover(lab, discovery=project("import app.one, app.two"))
    assert cell.verdict == "crash"
    assert [where for _, where, _, _ in breaks(cell)] == ["app/one.py:1", "app/two.py:1"]


def test_a_crash_at_exit_is_a_break(lab):
    stack(lab, "import atexit, os; atexit.register(os.abort)")
    assert discover(lab).verdict == "crash"


def test_a_project_s_imports_break_unless_they_are_guarded(lab):
    stack(lab, "", core="new = 1")
    source = """
def main(wanted):
    if wanted:
        from core import gone
try:
    from core import old
except ImportError:
    from core import new
try:
    from core import new
except ImportError:
    from core import older
try:
    from core import first
except ImportError:
    from core import second
def plot():
    import absent
"""
    cell = discover(lab, discovery=project(source))
    assert breaks(cell) == [
        ("mine", "main.py:4", "core", "core:gone"),
        ("mine", "main.py:16", "core", "core:second"),
    ]
    assert [missing for *_, missing in reviews(cell)] == ["core:old", "core:first", "absent"]
    assert "asked by mine at main.py:4; core 1.0 lacks it" in cell.reason


@pytest.mark.parametrize(
    ("file", "partial", "verdict"),
    [("main.py", False, "fail"), ("main.py", True, "pass"), ("docs/conf.py", False, "pass")],
)
def test_an_absent_package_breaks_only_what_surely_needs_it(lab, file, partial, verdict):
    stack(lab, "")
    cell = discover(lab, discovery=project("import absent", file, partial=partial))
    assert cell.verdict == verdict
    assert breaks(cell) + reviews(cell) == [("mine", f"{file}:1", None, "absent")]


def test_an_undeclared_need_of_a_submodule_breaks_those_who_import_it(lab):
    stack(lab, {"app/__init__.py": "", "app/api.py": "import six"})
    fault = [("app", "app/api.py:1", None, "six")]
    assert reviews(discover(lab)) == fault
    assert breaks(discover(lab, discovery=project("def f():\n    import app.api"))) == fault


def test_a_miss_that_nothing_reaches_is_for_review(lab):
    typed = "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    from core import Typed"
    stack(lab, {"app/__init__.py": typed, "app/sandbox.py": "from core import gone"})
    cell = discover(lab)
    assert cell.verdict == "pass"
    assert reviews(cell) == [("app", "app/sandbox.py:1", "core", "core:gone")]


@pytest.mark.parametrize(
    ("source", "is_reached"),
    [(None, True), ("import app\napp.load()", True), ("import app\napp.other()", False)],
)
def test_a_lazy_import_breaks_if_its_function_is_called(lab, source, is_reached):
    stack(lab, LAZY)
    cell = discover(lab, discovery=source and project(source))
    assert breaks(cell) == [("app", "app/__init__.py:2", "core", "core.gone")] * is_reached
    assert ("app", "app/__init__.py:5", "core", "core.old") in reviews(cell)


@pytest.mark.parametrize(
    ("statement", "verdict"),
    [("from core import gone", "fail"), ("from core.gone import name", "pass")],
)
def test_a_try_for_a_missing_module_does_not_guard_a_missing_name(lab, statement, verdict):
    code = f"def main():\n try:\n  {statement}\n except ModuleNotFoundError:\n  pass"
    stack(lab, code)
    assert discover(lab).verdict == verdict
    assert discover(lab, "core", discovery=project(code)).verdict == verdict


def test_calls_and_lazy_imports_are_followed(lab):
    files = {
        "app/__init__.py": "from app._run import step\nclass Job:\n    def go(self): step()",
        "app/_run.py": "def step():\n    from . import _late",
        "app/_late.py": "from core import gone",
    }
    stack(lab, files)
    cell = discover(lab, discovery=project("from app import Job\nJob().go()"))
    assert breaks(cell) == [("app", "app/_late.py:1", "core", "core:gone")]


def swallowing(handler):
    return {
        "app/__init__.py": f"try:\n    from .paths import Path\nexcept ImportError:\n    {handler}",
        "app/paths.py": "from core import NOTHING\nclass Path: ...",
        "app/plain.py": "class Path: ...",
    }


@pytest.mark.parametrize("source", [None, "import app\nfrom app import Path"])
def test_a_swallowed_error_is_the_headline(lab, source):
    stack(lab, swallowing("import sys; problem = sys.exc_info()"))
    cell = discover(lab, discovery=source and project(source))
    assert breaks(cell) == [("app", "app/paths.py:1", "core", "core:NOTHING")]
    assert cell.cause.startswith("ImportError: cannot import name 'NOTHING' from 'core'")


def test_a_swallowed_error_is_the_headline_of_a_declared_import_too(lab):
    stack(lab, swallowing("pass"))
    lab.matrix('requires = ["app"]\nimports = ["app:Path"]\n[axes]\ncore = ["1.0"]')
    [cell] = lab.run()
    assert cell["blame"]["lacker"] == "core"
    assert "'NOTHING' from 'core'; it was caught, and then" in cell["cause"]


def test_a_swallowed_error_with_a_stand_in_is_for_review(lab):
    stack(lab, swallowing("from .plain import Path"))
    cell = discover(lab)
    assert cell.verdict == "pass"
    assert reviews(cell) == [("app", "app/paths.py:1", "core", "core:NOTHING")]


@pytest.mark.parametrize("holder", ["core.Base", "core.Base()", "Mine"])
def test_a_missing_attribute_blames_the_class_s_distribution(lab, holder):
    stack(lab, f"import core\nclass Mine(core.Base): ...\n{holder}.GONE", "class Base: ...")
    assert breaks(discover(lab)) == [("app", "app/__init__.py:3", "core", "core:Base.GONE")]


def test_any_other_error_names_all_in_its_traceback(lab):
    stack(lab, "import core\ncore.get()", "def get(): raise KeyError('home-page')")
    assert discover(lab).why.involved == ("core", "app")


def test_entry_points_are_loaded_and_not_called(lab):
    files = {
        "app/__init__.py": "def main(): raise SystemError('called')",
        "app/server.py": "import absent",
        "app/plugin.py": "from core import hook",
        "app/unhosted.py": "import its_host",
    }
    points = "[console_scripts]\napp = app:main\nserve = app.server:main\n"
    points += "[core.plugins]\nit = app.plugin\n[nobody]\nit = app.unhosted\n"
    stack(lab, files, entry_points=points)
    cell = discover(lab)
    assert breaks(cell) == [("app", "app/plugin.py:1", "core", "core:hook")]
    assert {missing for *_, missing in reviews(cell)} == {"absent", "its_host"}


@pytest.mark.parametrize(("extra", "verdict"), [("cli", "pass"), ("test", "fail")])
def test_a_main_script_may_need_an_extra(lab, extra, verdict):
    files = {"app/__init__.py": "", "app/cli.py": "import absent"}
    points = "[console_scripts]\napp = app.cli:main\n"
    stack(lab, files, requires=[f"absent; extra == '{extra}'"], entry_points=points)
    assert discover(lab).verdict == verdict


def test_a_script_that_starts_on_import_is_for_review(lab):
    points = "[console_scripts]\napp = app:main\n"
    stack(lab, {"app.py": "def main(): raise SystemExit('usage')\nmain()"}, entry_points=points)
    cell = discover(lab)
    assert (breaks(cell), len(reviews(cell))) == ([], 1)


def test_namespaces_cycles_and_nested_prefixes_have_their_modules_imported(lab):
    lab.wheel("ns-one", files={"ns/one/__init__.py": "1 / 0"}, requires=["ns-two"])
    lab.wheel("ns-two", files={"ns/two.py": ""}, requires=["ns-one"])
    nested = "a.prefix/lib/python3.12/site-packages"
    hook = f"import os, sys; sys.path.append(os.path.dirname(__file__) + '/{nested}')"
    files = {"hook.pth": "import _hook", "_hook.py": hook, f"{nested}/robot.py": "1 / 0"}
    lab.wheel("arm", files=files)
    cell = discover(lab, "ns-one", "arm")
    assert [probe.name for probe in cell.probes if probe.failed] == ["robot", "ns.one"]


def test_a_file_that_cannot_be_parsed_is_listed(lab):
    stack(lab, {"app/__init__.py": "", "app/old.py": "import core\ndef broken(:"})
    cell = discover(lab)
    assert cell.verdict == "pass"
    [(package, why)] = not_checked(cell)
    assert package == "app"
    assert why.startswith("app/old.py: it cannot be parsed")


def test_an_environment_is_left_as_it_is_and_an_edit_is_seen(lab):
    stack(lab, "def load():\n    from core import name", "name = 1")
    root = lab.root / "venv"
    uv = [find_uv_bin(), "-q"]
    subprocess.run([*uv, "venv", "-p", sys.executable, root], check=True)
    install = ["pip", "install", "-p", root, "--link-mode=copy", "--no-index", "-f", lab.wheels]
    subprocess.run([*uv, *install, "app"], check=True)
    before = sorted(root.rglob("*"))
    assert discover(lab, packages=Existing(str(root))).verdict == "pass"
    assert sorted(root.rglob("*")) == before

    next(root.glob("lib/*/site-packages/core/__init__.py")).write_text("nome = 1")
    assert discover(lab, packages=Existing(str(root))).blame.missing == "core:name"


def test_each_kind_of_fault_in_an_environment_gets_its_severity_and_blame(lab):
    refuses = "def __getattr__(name):\n    raise {}(name + ' was removed')"
    core = {
        "core/__init__.py": refuses.format("AttributeError"),
        "core/moved.py": refuses.format("(ImportError if name == 'two' else AttributeError)"),
    }
    lab.wheel("core", files=core)
    lab.wheel("space", files={"space/there.py": ""})
    lab.wheel("middle", files="def go():\n    import core.far", requires=["core"])
    lab.wheel("kernel", files="import core.target", requires=["core"])
    attempt = "try:\n    {}\nexcept ImportError:\n    {}\n".format
    packages = {
        "getter": "import core\ncore.one",
        "mover": "from core.moved import two",
        "wrapper": attempt("import core.three", "raise RuntimeError('reinstall')"),
        "later": attempt("from core import Four", "pass") + "class Mine(Four): ...",
        "flagged": attempt("import core.five; OK = 1", "OK = 0") + "if not OK:\n    raise OSError",
        "spaced": "def run():\n    import space.six",
        "dynamic": "import importlib\ndef run():\n    importlib.import_module('core.seven')",
        "caller": "import middle\ndef run():\n    middle.go()",
        "catcher": attempt("import kernel", "kernel = None"),
        "roof": {"__init__": "", "api/__init__": "import six", "common/__init__": ""},
        # None of these is a break.
        "quick": {
            "__init__": "def f(): ...\n" + attempt("from ._c import f", "pass"),
            "_c": "from core import eight",
        },
        "ready": {
            "__init__": attempt("from ._c import f", "f = None") + "def g(): return f and f()",
            "_c": "from core import nine",
        },
        "twins": {
            "__init__": "from . import old\nfrom .new import load",
            "new": "def load(): ...",
            "old": "def load():\n    import core.ten",
        },
        "starry": {"__init__": "from os import *", "a/__init__": "1 / 0", "b/__init__": ""},
        "patcher": "import core\ncore.added = 1\ndef run():\n    from core import added",
        "hidden": {"__init__": "", "old": "print 'python 2'"},
    }
    for name, code in packages.items():
        modules = code if isinstance(code, dict) else {"__init__": code}
        files = {f"{name}/{module}.py": text for module, text in modules.items()}
        lab.wheel(name, files=files, requires=["core", "space", "middle", "kernel"])
    cell = discover(lab, *packages)
    assert set(breaks(cell)) == {
        ("getter", "getter/__init__.py:2", "core", "core:one"),
        ("mover", "mover/__init__.py:1", "core", "core.moved:two"),
        ("wrapper", "wrapper/__init__.py:2", "core", "core.three"),
        ("later", "later/__init__.py:2", "core", "core:Four"),
        ("flagged", "flagged/__init__.py:2", "core", "core.five"),
        ("spaced", "spaced/__init__.py:2", "space", "space.six"),
        ("dynamic", "dynamic/__init__.py:3", "core", "core.seven"),
        ("middle", "middle/__init__.py:2", "core", "core.far"),
        ("kernel", "kernel/__init__.py:1", "core", "core.target"),
        ("roof", "roof/api/__init__.py:1", None, "six"),
    }
    assert {asker for asker, *_ in reviews(cell)} == {"quick", "ready", "twins"}
    assert [package for package, _ in not_checked(cell)] == ["hidden"]


def test_a_project_breaks_on_what_it_surely_runs(lab):
    files = {
        "app/__init__.py": "class Base: ...\nsettings = Base()\ndef load():\n    import core.gone",
        "app/models.py": "class NotConfigured(Exception): ...\nraise NotConfigured",
        "app/late.py": "import sys; assert 'core' in sys.modules\ndef init():\n    global state",
    }
    stack(lab, {**files, "spare.py": ""})
    source = """import core, app.late, json, sys
from app.models import Model
app.removed()
app.Base.GONE
app.settings.set_later
json.load(sys.stdin)
if hasattr(app, "newer"):
    app.newer()
if sys.version_info >= (3,):
    from core import three
else:
    from core import two
app.late.state
three.attribute
if sys.version_info < (3,):
    import spare as json
json.loads
"""
    cell = discover(lab, discovery=project(source))
    assert {(where, missing) for _, where, _, missing in breaks(cell)} == {
        ("main.py:3", "app:removed"),
        ("main.py:4", "app:Base.GONE"),
        ("main.py:10", "core:three"),
    }
    assert [missing for *_, missing in reviews(cell)] == ["core.gone"]
    [(package, why)] = not_checked(cell)
    assert (package, why[:36]) == ("app", "app.models: it has to be configured ")
