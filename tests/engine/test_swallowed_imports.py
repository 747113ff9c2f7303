import json

import pytest
from support.cells import notes


def caught(statement):
    return f"try:\n    {statement}\nexcept Exception:\n    pass"


CASES = {  # the code of app and of lib, and what the note must say
    "a moved module": (caught("import lib"), "import core.moved", "No module named 'core.moved'"),
    "a missing submodule": (caught("import lib.gone"), "", "'lib.gone'"),
    "a missing name": (caught("from lib import gone"), "", "cannot import name 'gone'"),
    "a name missing from a lazy module": (
        caught("from lib import gone"),
        "def __getattr__(name): raise AttributeError(name)",
        "cannot import name 'gone'",
    ),
    "any exception": (caught("import lib"), "raise OSError('no libcuda')", "OSError: no libcuda"),
    "by name": (caught("__import__('importlib').import_module('lib')"), "1 / 0", "ZeroDivision"),
    "an undeclared need": (caught("import lib"), "import scipy", "'scipy'"),
    "its own broken part": (caught("from . import fast"), "", "undefined symbol"),
    "a name that is only set to None": (
        "try:\n    from lib import kernel\nexcept ImportError:\n    kernel = None",
        *("", "cannot import name 'kernel'"),
    ),
    "a broken package with a stand-in": (
        "try:\n    from lib import Error\nexcept ImportError:\n    class Error(Exception): ...",
        *("import core.moved", "'core.moved'"),
    ),
    "an optional back end": (
        "try:\n    from lib import Error\nexcept ImportError:\n    class Error(Exception): ...",
        *("", None),
    ),
    "an optional package": (caught("import scipy"), "", None),
    "an optional package of lib": ("import lib", caught("import scipy"), None),
    "its own optional part": (caught("from . import plots"), "", None),
    "its own absent part": (caught("from ._version import v"), "", None),
    "a package outside the matrix": (caught("import core.moved"), "", None),
    "an attribute taken for a module": (caught("import lib.Thing"), "Thing = 1", None),
}


@pytest.fixture(scope="module")
def cells(shared_lab):
    lab = shared_lab
    lab.wheel("core")
    parts = {"app/fast.py": "raise ImportError('undefined symbol')", "app/plots.py": "import mpl"}
    for number, (app, lib, _) in enumerate(CASES.values()):
        lab.wheel("app", str(number), {"app/__init__.py": app, **parts})
        lab.wheel("lib", str(number), lib, requires=["core"])
    rows = json.dumps([[str(n), str(n)] for n in range(len(CASES))])
    lab.matrix(f'imports = "app"\n[axes]\n"app + lib" = {rows}')
    return dict(zip(CASES, lab.run(), strict=True))


@pytest.mark.parametrize("case", CASES)
def test_note(cells, case):
    cell, words = cells[case], CASES[case][2]
    assert cell["verdict"] == "pass"
    found = notes(cell, "swallowed-import")
    assert len(found) == bool(words)
    assert not words or (words in found[0] and "app/__init__.py:2" in found[0])


def test_an_error_that_fails_the_probe_was_not_swallowed(lab):
    lab.wheel("lib")
    lab.wheel("app", files="from lib import gone")
    lab.matrix('requires = ["app", "lib"]\nimports = "app"')
    (cell,) = lab.run()
    assert notes(cell) == []
    assert cell["reason"] == (
        "ImportError: cannot import name 'gone' from 'lib' "
        "(asked by app 1.0 at app/__init__.py:1; lib 1.0 lacks it)"
    )


def test_a_matrix_can_make_the_note_fatal(lab):
    lab.wheel("lib", files="raise ImportError('broken')")
    lab.wheel("app", files=caught("import lib"))
    lab.matrix('requires = ["app", "lib"]\nimports = "app"\nfatal-notes = "swallowed-import"')
    (cell,) = lab.run()
    assert cell["verdict"] == "fail"
    assert "ImportError: broken" in cell["reason"]
