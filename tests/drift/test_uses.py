"""The forms that a use can take in the user's code, and the guards around it."""

import pytest

OLD = {"sub.py": "def f(x): ...\ndef keep(x): ...\nclass A:\n def m(self): ...", "old.py": "x = 1"}
NEW = {"sub.py": "def keep(x, y): ...\nclass A: ...", "new.py": "x = 1"}
TRY = "try:\n {}\nexcept {}:\n {}"
PATCH = "from unittest import mock\n"


@pytest.fixture(autouse=True)
def _releases(drift):
    drift.releases(OLD, NEW)


@pytest.mark.parametrize(
    ("code", "line"),
    [
        ("class K:\n def g(self):\n  from pkg.sub import f", 3),
        ("import pkg.sub as s\ns.f(1)", 2),
        ("import pkg.sub\nlambda: pkg.sub.f", 2),
        ("from pkg import sub as s\nalias = s.keep\nalias(1)", 3),
        ("def g(): keep(1)\nfrom pkg.sub import keep", 1),
        ("from pkg.sub import *\nf(1)", 2),
        ("from pkg import sub\ngetattr(sub, 'f')", 2),
        ("from pkg.sub import keep\n@keep\ndef g(): ...", 2),
        ("from pkg.sub import A\nclass K:\n def g(s): s.a.m()\n def h(s): s.a = A()", 3),
        (PATCH + "mock.patch('pkg.sub.A.m')", 2),
        (PATCH + "@mock.patch(target='pkg.old.x')\ndef g(): ...", 2),
        (PATCH + "BASE = 'pkg.sub'\nname = f'{BASE}.f'\nmock.patch(name)", 3),
        (PATCH + "from pkg.sub import A\nmock.patch.object(A, 'm')", 3),
        ("def test(monkeypatch): monkeypatch.setattr('pkg.sub.f', 1)", 1),
        ("import importlib\nimportlib.import_module('pkg.old')", 2),
        ("from importlib import import_module as load\nload('.sub', 'pkg').keep(1)", 2),
    ],
)
def test_a_use_is_found(drift, code, line):
    assert [(item["line"], item["severity"]) for item in drift.findings(code)] == [(line, "break")]


@pytest.mark.parametrize(
    "code",
    [
        "from pkg.sub import keep\ndef g(keep): keep(1)",
        "from pkg.sub import keep\nkeep = print\nkeep(1)",
        "from pkg.sub import keep\n[keep(1) for keep in things]",
        "import pkg\nlogging.getLogger('pkg.old')  # pkg.sub.f",
        "import pkg\nfrom .pkg.sub import f\nimport pkgs.old",
        "from pkg.sub import *\nnot_theirs(1)",
        "from pkg import sub\nsub.mine = 1\nprint(sub.mine)",
    ],
)
def test_a_namesake_is_not_a_use(drift, code):
    drift.expect(code, None)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (TRY.format("import pkg.old", "ImportError", "pass"), "review: hides the failure"),
        (TRY.format("import pkg.old", "", "pass"), "review: hides the failure"),
        (TRY.format("import pkg.old", "ImportError", "raise Error"), "break: is gone"),
        (TRY.format("import pkg.old", "KeyError", "pass"), "break: is gone"),
        (TRY.format("from pkg.sub import f", "ModuleNotFoundError", "pass"), "break: is gone"),
        (TRY.format("from pkg.sub import keep; keep(1)", "ImportError", "pass"), "break: binds"),
        (TRY.format("from pkg.new import x", "ImportError", "from pkg.old import x"), None),
        (TRY.format("from pkg.old import x", "ImportError", "from pkg.new import x"), "review: "),
        (TRY.format("def g(): import pkg.old", "ImportError", "pass"), "break: is gone"),
        ("with suppress(ImportError):\n import pkg.old", "review: suppress()"),
        ("import pkg\nif pkg.__name__ and PKG_VERSION < 2:\n import pkg.old", "review: version"),
        ("if PKG_VERSION > 9:\n import pkg.future", None),
        ("if use_it:\n import pkg.old", "break: is gone"),
        ("if TYPE_CHECKING:\n import pkg.old", "review: type checkers"),
        ("ok, f = safe_import_from('pkg.sub', 'f')", "review: safe_import_from()"),
        (PATCH + "mock.patch('pkg.sub.f', create=True)", "review: patch()"),
        ("from pkg import sub\nif hasattr(sub, 'keep'): sub.keep(1)", "break: binds"),
    ],
)
def test_a_guard(drift, code, expected):
    drift.expect(code, expected)


def test_a_fallback_that_fails_too_is_a_break(drift):
    for fallback in ("from pkg.sub import f", "import pkg.ancient"):
        found = drift.findings(TRY.format("import pkg.old", "ImportError", fallback))
        assert [(item["line"], item["severity"]) for item in found] == [(2, "review"), (4, "break")]


def test_a_use_through_the_users_own_module(drift, lab):
    lab.write("app/__init__.py", "")
    lab.write("app/compat.py", "from pkg.sub import keep")
    lab.write("app/main.py", "from .compat import keep\nkeep(1)")
    lab.write("app/.venv/lib/x.py", "import pkg.old")
    assert [(item["file"], item["line"]) for item in drift.findings(sources=["app"])] == [
        ("app/main.py", 2)
    ]


def test_a_released_distribution_as_the_source(drift, lab):
    wheel = lab.wheel("user-app", "3.0", "\nimport pkg.old")
    for source in ("User_App==3.0", str(wheel)):
        found = drift.findings(sources=[source])
        assert [(item["file"], item["line"]) for item in found] == [("user_app/__init__.py", 2)]
