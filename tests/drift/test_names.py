"""Following a name through a release, and finding where it went."""

import pytest

F = "def f(x): ..."
LAZY = "TABLE = {'f': '.impl:f'}\ndef __getattr__(name): ..."
TYPED = "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n from .impl import f\n"
ADD = "def add(x): __all__.append(x.__name__)"
BINARY = "impl.cpython-312-x86_64-linux-gnu.so"


@pytest.mark.parametrize(
    ("init", "others", "expected"),
    [
        ("", {}, "break: pkg.f is gone"),
        (F + "\ndel f", {}, "break: is gone"),
        ("f: int", {}, "break: is gone"),
        ("if __name__ == '__main__':\n " + F, {}, "break: is gone"),
        ("from typing import *", {}, "break: is gone"),
        ("from .impl import f", {"impl.py": F}, None),
        ("from pkg.impl import g as f", {"impl.py": "def g(x): ..."}, None),
        ("from . import impl\nf = impl.f", {"impl.py": "def f(): ..."}, "break: no longer binds"),
        ("from .impl import f", {"impl.py": ""}, "break: is gone"),
        ("from .impl import f", {"impl.py": "from . import f"}, "break: is gone"),
        ("from .impl import *", {"impl.py": "from .deep import *", "deep.py": F}, None),
        ("from .impl import *", {"impl.py": "from . import *"}, "break: is gone"),
        ("from .impl import *", {"impl.py": f"__all__ = ['g']\n{F}"}, "break: moved to pkg.impl.f"),
        ("from .impl import *", {"impl.py": f"__all__ = []\n__all__ += ['f']\n{F}"}, None),
        ("from .impl import *", {"impl.py": f"__all__ = names()\n{F}"}, None),
        ("from .impl import *", {"impl.py": f"__all__ = []\n{ADD}\n@add\n{F}"}, None),
        (F + "\nfrom .impl import *", {"impl.py": "def f(): ..."}, "break: no longer binds"),
        ("try:\n from .impl import f\nexcept ImportError:\n f = None", {"impl.py": F}, None),
        ("if x:\n def f(): ...\nelse:\n " + F, {}, "review: several definitions"),
        (TYPED, {"impl.py": F}, "break: is gone"),
        (LAZY, {"impl.py": F}, None),
        (LAZY, {"impl.py": "def f(): ..."}, "break: no longer binds"),
        (TYPED + "NAMES = ['f']\ndef __getattr__(name): ...", {"impl.py": F}, None),
        (TYPED + "def __getattr__(name): ...", {"impl.py": F}, "review: __getattr__"),
        ("globals().update(table)", {}, "review: globals()"),
        ("from other import *", {}, "review: from other import *"),
        ("from .impl import f", {BINARY: "\x7fELF"}, "review: pkg.impl is compiled"),
        ("from .impl import *", {BINARY: "\x7fELF"}, "review: pkg.impl is compiled"),
        ("from .impl import f", {BINARY: "", "impl.pyi": F}, None),
        ("from .impl import f", {BINARY: "", "impl.pyi": "def f(): ..."}, "review: its stub"),
        ("from .impl.inner import f", {BINARY: "", "impl/__init__.pyi": ""}, "review: compiled"),
        ("__import__('os')._exit(9)\n" + F, {}, None),  # nothing is run
    ],
)
def test_a_function_in_a_new_layout(drift, init, others, expected):
    drift.releases(F, {"__init__.py": init, **others})
    drift.expect("from pkg import f\nf(1)", expected)


A = "class A:\n def m(self): ..."
FIELD = "class A:\n def __init__(self): self.{} = 1"


@pytest.mark.parametrize(
    ("old", "new", "code", "expected"),
    [
        (A, "def A(): ...", "isinstance(x, (int, A))", "break: now a function"),
        (A, "def A(): ...", "class B(A): ...", "break: used as a class"),
        (A, "def A(): ...", "try: ...\nexcept A: ...", "break: used as a class"),
        (A, "def A(): ...", "A()", None),
        (A, "A = make()", "isinstance(x, A)", "review: cannot be checked"),
        (A, "class B: ...\nA = B", "isinstance(x, A)", None),
        (A, "class A: ...", "A.m", "break: pkg.A.m is gone"),
        (A, "class B:\n def m(self): ...\nclass A(B): ...", "A().m()", None),
        (A, "class A(dict): ...", "A().m()", "break: A.m is gone"),
        (A, "import lib\nclass A(lib.B): ...", "A().m()", "review: inherited from lib.B"),
        (A, "class A:\n def __getattr__(self, n): ...", "A().m()", "review: __getattr__"),
        (A, "class A: ...", "A.m = mine", "review: assigning to it"),
        (A, "class A: ...", "A.extra = mine", None),
        (A, "class A: ...", "class B(A):\n def m(self): ...", "review: overriding it"),
        (A, "class A: ...", "class B(A):\n def n(self): self.m()", "break: A.m is gone"),
        (A, A + "\n @abstractmethod\n def n(self): ...", "class B(A): ...", "review: abstract"),
        (A, A, "def g(a: A): a.of_a_subclass()", None),
        (FIELD.format("x"), FIELD.format("y"), "A().x", "break: A.x is gone"),
        (FIELD.format("x"), "class A:\n @property\n def x(self): ...", "A().x", None),
        ("class A(Enum): ...", "class A(A): ...", "A.__name__", None),
        (
            "import enum\nclass A(enum.Enum):\n X = 1",
            "import enum\nclass A(enum.Enum):\n Y = 1",
            "A.X.value",
            "break: pkg.A.X is gone",
        ),
    ],
)
def test_a_changed_class(drift, old, new, code, expected):
    drift.releases(old, new)
    drift.expect(f"from pkg import A\n{code}", expected)


def test_a_moved_module_names_its_successor(drift):
    drift.releases({"utils/target.py": F}, {"utils/other.py": "", "backend/target.py": F})
    found = drift.findings("import pkg.utils.target\nfrom pkg.utils.target import f")
    assert [(item["line"], item["symbol"], item["moved_to"]) for item in found] == [
        (1, "pkg.utils.target", "pkg.backend.target"),
        (2, "pkg.utils.target.f", "pkg.backend.target.f"),
    ]


def test_a_namesake_that_was_always_there_is_not_a_move(drift):
    drift.releases({"a.py": F, "b.py": F}, {"a.py": "", "b.py": F + "\n# edited"})
    assert drift.findings("from pkg.a import f")[0]["moved_to"] is None


def test_a_respelt_name_is_pointed_out(drift):
    drift.releases("class OpenServer: ...", "class Server: ...")
    drift.expect("from pkg import OpenServer", "break: Server is new beside it")


def test_a_submodule_that_is_no_longer_loaded(drift):
    drift.releases({"__init__.py": "from . import sub", "sub.py": F}, {"sub.py": F})
    drift.expect("import pkg\npkg.sub.f(1)", "review: may no longer load pkg.sub")
    drift.expect("import pkg.sub\npkg.sub.f(1)", None)
    drift.expect("from pkg import sub\nsub.f(1)", None)


def test_a_module_that_may_be_an_alias(drift):
    drift.releases({"old.py": F}, "import sys\nsys.modules['pkg.old'] = thing")
    drift.expect("import pkg.old", "review: adds modules")


def test_what_was_never_there_or_never_readable_is_not_clean(drift):
    drift.releases({BINARY: "1"}, {BINARY: "2"})
    drift.expect("from pkg import typo", "review: did not in 1.0 either")
    drift.expect("from pkg.impl import f\nf(1)", "review: cannot tell")
    drift.expect("import pkg.impl", None)


def test_what_cannot_be_decided_is_said_once(drift):
    lazy = {"__init__.py": "def __getattr__(name): ...", "__init__.pyi": "declared: int"}
    drift.releases(lazy, lazy)
    drift.expect("import pkg\npkg.declared", None)
    drift.expect("import pkg" + "\npkg.a" * 3, "review: the same on 2 more lines")
    many = "import pkg" + "".join(f"\npkg.{name}" for name in "abcdefgh")
    drift.expect(many, "review: nor for pkg.b, pkg.c, pkg.d, pkg.e, pkg.f and 2 more")


def test_import_names_come_from_the_wheel(drift, lab):
    lab.wheel("pkg", "1.0", {"space/mine/__init__.py": F, "single.py": F, "tests/x.py": ""})
    lab.wheel("pkg", "2.0", {"space/mine/__init__.py": "", "pkg-2.0.data/purelib/single.py": F})
    drift.last = "2.0"
    code = "from space.mine import f\nimport space.theirs, tests.x\nfrom single import f"
    drift.expect(code, "break: space.mine.f is gone")


def test_an_attribute_that_neither_release_shows_is_listed_and_is_no_finding(drift):
    drift.releases({"reactor.py": "install()"}, {"reactor.py": "install()"})
    drift.expect("from pkg import reactor\nreactor.run()\nreactor.stop", None)
    assert "Not checked" in drift.err
    assert "pkg.reactor.run, pkg.reactor.stop" in drift.err


def test_an_attribute_of_a_computed_value_is_listed_and_is_no_pass(drift, lab):
    text = "Validator = create()\nVERSION = '1'"
    drift.releases(text, text)
    lab.write("app.py", "import pkg\npkg.Validator.CHECKER\npkg.VERSION.split()")
    assert drift.run("--out", "out") == 0
    assert drift.out.splitlines()[1].split() == ["pkg.Validator.CHECKER"]
    outcomes = {probe["name"]: probe["outcome"] for probe in lab.results()["cells"][1]["probes"]}
    assert outcomes == {
        "pkg": "pass",
        "pkg.VERSION.split": "pass",
        "pkg.Validator.CHECKER": "skipped",
    }


@pytest.mark.parametrize("line", ["root/code", "import sys; sys.path.append(here / 'code')"])
def test_code_that_a_pth_file_places(drift, lab, line):
    lab.wheel("pkg", "1.0", {"pkg.pth": line, "root/code/cut/__init__.py": F})
    lab.wheel("pkg", "2.0", {"pkg.pth": line, "root/code/cut/__init__.py": ""})
    lab.wheel("pkg", "3.0", {"cut/__init__.py": F})
    drift.last = "2.0"
    drift.expect("from cut import f", "break: cut.f is gone")
    drift.last = "3.0"
    drift.expect("from cut import f", None)
