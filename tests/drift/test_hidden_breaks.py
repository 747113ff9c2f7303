"""Breaks that neither a list of names nor an annotation shows."""

import pytest

ABSTRACT = "import abc\nclass K({}):\n @abc.abstractmethod\n def m(self): ..."
SUBCLASS = "import pkg\nclass S(pkg.K):\n def m(self): ...\nS()"
RAISES = "raise ImportError('use pkg.new')"
GUARDED = "try:\n import pkg.old\nexcept {}:\n {}"


@pytest.mark.parametrize(
    ("new", "code", "expected"),
    [
        (RAISES, "import pkg.old\npkg.old.f()", "break: importing pkg.old now raises ImportError"),
        (RAISES, "from pkg import old\nold.f()", "break: now raises"),
        (RAISES, "from pkg.old import f\nf()", "break: now raises"),
        (RAISES, GUARDED.format("ImportError", "pass"), "review: hides the failure"),
        (RAISES, GUARDED.format("ModuleNotFoundError", "pass"), "break: now raises"),
        (RAISES, GUARDED.format("ImportError", "if x: raise\n else: raise E"), "break: now raises"),
        (RAISES, GUARDED.format("ImportError", "if x: raise"), "review: hides the failure"),
        (f"if NO_GPU:\n {RAISES}", "import pkg.old", None),
    ],
)
def test_a_module_that_only_raises(drift, new, code, expected):
    drift.releases({"old.py": "def f(): ..."}, {"old.py": new})
    drift.expect(code, expected)


@pytest.mark.parametrize(
    ("bases", "code", "expected"),
    [
        ("abc.ABC", "import pkg\npkg.K()", "break: it is abstract, lacking m"),
        ("metaclass=abc.ABCMeta", "import pkg\npkg.K()", "break: it is abstract"),
        ("", "import pkg\npkg.K()", None),
        ("abc.ABC", SUBCLASS, None),
    ],
)
def test_a_class_that_became_abstract(drift, bases, code, expected):
    drift.releases("class K:\n def m(self): ...", ABSTRACT.format(bases))
    drift.expect(code, expected)


@pytest.mark.parametrize(
    ("method", "code", "expected"),
    [
        ("def __enter__(self): return self", "with K() as k: k.m()", "break: binds"),
        ("def to(self) -> 'Self': ...", "K().to().m()", "break: binds"),
        ("@classmethod\n def load(cls) -> Self: ...", "K.load().m()", "break: binds"),
        ("def __enter__(self): return self.other", "with K() as k: k.m()", None),
    ],
)
def test_a_method_that_returns_its_own_object(drift, method, code, expected):
    text = f"class Base:\n {method}\nclass K(Base):\n def m(self{{}}): ..."
    drift.releases(text.format(""), text.format(", x"))
    drift.expect(f"from pkg import K\n{code}", expected)


def test_nothing_moves_to_where_it_was(drift):
    drift.releases({"old.py": "def f(): ..."}, {"old.py": f"{RAISES}\ndef f(): ..."})
    found = drift.findings("import pkg.old\nfrom pkg.old import f")
    assert [(item["line"], item["moved_to"]) for item in found] == [(1, None), (2, None)]
