"""Finding imports, by scanning and by parsing."""

import ast
from pathlib import Path

import pytest
from support.discovery import project

from smokegrid.model.case import Target
from smokegrid.static.files import SourceFile
from smokegrid.static.imports import import_specs, top_level
from smokegrid.static.markers import for_target
from smokegrid.static.project import ProjectLayout, read_project
from smokegrid.static.scan import imported_words, scan_imports

AWKWARD = [
    "import a.b as c, d",
    "from a import (b,  # c, d\n    e as f,\n)",
    "from a \\\n  import b, \\\n  c",
    "import a, \\\r\n  b\r\nfrom c import *\r\n",
    "try: import a\nexcept ImportError: from b import c; import d",
    "from zipimport import zipimporter\nreimport = important = 1",
    '"""\nimport a\n"""\nx = "import b \\" import c"  # import d\nimport e',
    "from . import a\nfrom .b import c\nfrom .import d",
    "def f():\n    raise E from None\n\nimport a",
    "\ufeffimport a",
]


def parsed_specs(code):
    file = SourceFile("m.py", "m", False, code)
    specs = set()
    for node in ast.walk(ast.parse(code)):
        if not getattr(node, "level", 0):
            specs.update(import_specs(node, file))
    return sorted(specs)


def assert_scan_agrees(code):
    specs = parsed_specs(code)
    assert scan_imports(code) == specs
    assert set(map(top_level, specs)) <= set(imported_words(code))


@pytest.mark.parametrize("code", AWKWARD)
def test_scanning_finds_what_parsing_finds(code):
    assert_scan_agrees(code.encode())


def test_scanning_agrees_with_parsing_on_a_real_package():
    files = sorted(Path(pytest.__file__).parent.parent.glob("_pytest/**/*.py"))
    assert len(files) > 50
    for file in files:
        assert_scan_agrees(file.read_bytes())


@pytest.mark.parametrize("code", ["import a\ndef f(:", "import a\nx = 'open"])
def test_scanning_gives_up_on_what_does_not_pair_up(code):
    assert scan_imports(code.encode()) is None


def read(**sources):
    files = []
    for module, code in sources.items():
        name = module.replace("__", "/")
        files.append(SourceFile(f"{name}.py", name.replace("/", "."), False, code.encode()))
    return read_project(files)


@pytest.mark.parametrize(
    ("code", "guards"),
    [
        ("import lib", set()),
        ("if __name__ == '__main__':\n    import lib", set()),
        ("if sys.platform == 'win32':\n    import lib", {"conditional"}),
        ("def f(plot):\n    if plot:\n        import lib", {"in_function"}),
        ("def f():\n    if not HAS_LIB: return\n    import lib", {"in_function", "conditional"}),
        ("def f():\n    importlib.import_module('lib')", {"in_function"}),
        ("try:\n    import lib\nexcept ImportError:\n    pass", {"caught"}),
        ("try:\n    import lib\nexcept ImportError:\n    raise Error", set()),
        ("try:\n    import lib\nexcept KeyError:\n    pass", set()),
        ("try:\n    import os\nexcept ImportError:\n    import lib", {"fallback_for"}),
        ("def f():\n    import lib\ntry: f()\nexcept ImportError: pass", {"caught", "in_function"}),
        ("if os.name != 'nt':\n    raise ImportError\nimport lib", {"conditional"}),
        ("def f(n):\n    if n < 0: raise Error\n    import lib", {"in_function"}),
        ("with suppress(ImportError):\n    import lib", {"caught"}),
    ],
)
def test_a_project_s_import_knows_its_guards(code, guards):
    [use] = [use for use in read(main=code)[0].uses if use.spec == "lib"]
    names = ("caught", "conditional", "in_function", "fallback_for")
    assert {name for name in names if getattr(use, name)} == guards


def test_only_other_packages_count_and_a_bad_file_is_named():
    discovery, failures = read(
        main="import os, mine, lib, tool\nif TYPE_CHECKING:\n    import typed",
        src__mine="",
        scripts__run="import tool",
        scripts__tool="def (",
    )
    assert [(use.file, use.spec) for use in discovery.uses] == [
        ("main.py", "lib"),
        ("main.py", "tool"),
    ]
    assert [failure.file for failure in failures] == ["scripts/tool.py"]


@pytest.mark.parametrize(
    ("test", "holds"),
    [
        ("sys.version_info >= (3, 12)", True),
        ("sys.version_info > (3, 12)", True),
        ("sys.version_info[:2] > (3, 12)", False),
        ("sys.version_info[:2] <= (3, 12)", True),
        ("sys.version_info[0] == 2", False),
        ("sys.version_info.major > 2", True),
        ("sys.platform.startswith('win')", False),
        ("not sys.platform == 'darwin' and os.name != 'nt'", True),
        ("platform.system() == 'Linux' or platform.machine() == 'arm64'", False),
    ],
)
def test_a_condition_about_python_or_the_platform_is_decided(test, holds):
    found = project(f"if {test}:\n    import yes\nelse:\n    import no")
    place = Target("3.12", "macos-x86_64" if "'win'" in test or "arm" in test else "linux-x86_64")
    [use] = for_target(found, place).uses
    assert (use.spec, use.conditional) == ("yes" if holds else "no", False)


def test_a_file_s_imports_are_as_sure_as_the_way_to_it():
    files = {
        "src/demo/__init__.py": "from . import core\nif WINDOWS:\n    from . import _win",
        "src/demo/core.py": "import always, gpu_lib\ndef plot():\n    from demo import charts",
        "src/demo/_win.py": "import guarded",
        "src/demo/charts.py": "import lazy",
        "src/demo/table.py": "if __name__ == '__main__':\n    import tried_out",
        "setup.py": "import builder",
        "src/demo/public.py": "import needed\nfrom helpers import tool",
        "helpers/tool.py": "import tomllib",
        "tests/test_it.py": "import demo.public, tested",
        "examples/old.py": "import shown",
        "plugin/main.py": "import nested",
    }
    uses = project(files, layout=ProjectLayout("demo", ("gpu-lib",), nested=("plugin/",))).uses
    assert {use.spec: "guarded" if use.conditional else use.need for use in uses} == {
        "always": "essential",
        "gpu_lib": "needed",
        "guarded": "guarded",
        "lazy": "optional",
        "tried_out": "optional",
        "builder": "guarded",
        "needed": "needed",
        "tomllib": "needed",
        "tested": "optional",
        "shown": "guarded",
        "nested": "optional",
    }
