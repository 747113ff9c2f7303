"""Signatures: what breaks a call, what is worth a look, and what is no news."""

import ast

import pytest
from hypothesis import given
from hypothesis import strategies as st

from smokegrid.static.api.signatures import signature_of
from smokegrid.static.uses import CallArguments


@pytest.mark.parametrize(
    ("old", "new", "call", "expected"),
    [
        ("a, b", "a", "1, 2", "break: at most 1 fit"),
        ("a", "a, b", "1", "break: 'b', which is required"),
        ("a, b=1", "a, b", "1", "break: 'b', which is required"),
        ("a, b=1", "a, c=1", "1, b=2", "break: keyword 'b'"),
        ("a, b=1", "a, *, b=1", "1, 2", "break: at most 1 fit"),
        ("a", "a, /", "a=1", "break: keyword 'a'"),
        ("a, b", "b, a", "1, b=2", "break: 'b' gets both"),
        ("a, b=1", "a", "1, **{'b': 2}", "break: keyword 'b'"),
        ("w: Tensor", "shape: tuple[int, int]", "x", "break: 'shape: tuple[int, int]'"),
        ("a: int, b: str", "b: str, a: int", "1, 's'", "break: argument 1"),
        ("a: list[int]", "b: list[str]", "x", "break: argument 1"),
        ("count: int", "ratio: float", "1", "break: argument 1"),
        ("a: int", "a: float", "1", None),
        ("a: int", "b: int", "1", "review: argument 1 now lands on 'b: int'"),
        ("a", "b", "1", "review: argument 1"),
        ("a: int", "b: int | None", "1", "review: argument 1"),
        ("a: int", "a: str", "1", "review: is now 'a: str'"),
        ("a: int | None", "a: int", "a=x", "review: the keyword 'a'"),
        ("a=1", "**rest", "a=2", "review: '**rest'"),
        ("a", "a, b", "1, **x", "review: 'b' is now required"),
        ("a", "a", "1, 2", "review: binds in neither"),
        ("a", "a, b=1, *, c=2", "1", None),
        ("a, b: int = 1", "a, c: str = ''", "1", None),
        ("a, b", "b, a", "a=1, b=2", None),
        ("a, b", "a, b", "*x, **y", None),
        ("**rest", "a=1, **rest", "a=2", None),
        ("a", "a: int", "1", None),
        ("a: Optional[List[int]]", "a: 'list[int] | None'", "x", None),
        ("a: Union[int, str]", "a: str | int", "x", None),
        ("a: torch.Tensor", "a: Tensor", "x", None),
        ("a: list", "a: list[int]", "x", None),
        ("a: list[int]", "a: Sequence[int] | None", "x", None),
        ("a: Literal['x']", "a: Literal['x', 'y']", "x", None),
        ("a: tuple[int, int]", "a: Shape", "x", None),
        ("a: Child", "a: Parent", "x", None),
        ("a: int", "a: T", "x", None),
        ("a: int", "a: Annotated[Any, 'doc']", "x", None),
    ],
)
def test_a_changed_function(drift, old, new, call, expected):
    head = (
        "import torch\nfrom torch import Tensor\nfrom typing import *\nShape = tuple[int, int]\n"
        "T = TypeVar('T')\nclass Parent: ...\nclass Child(Parent): ...\n"
    )
    drift.releases(f"{head}def f({old}): ...", f"{head}def f({new}): ...")
    drift.expect(f"from pkg import f\nf({call})", expected)


DATA = "from dataclasses import *\n@dataclass\nclass A:\n"
BASE = "class B:\n def __init__(self, {}): ...\nclass A(B): ..."
NEW = "class B:\n def __init__(self): ...\nclass A(B):\n def __new__(cls, {}): ..."
METHOD = "class A:\n {}\n def m({}): ..."
WRAPPED = "import dataclasses\ndef record(c): return dataclasses.dataclass(c)\n@record\nclass A:\n"
STRUCT = "import msgspec\nclass A(msgspec.Struct):\n"
MODEL = "import pydantic\nclass A(pydantic.BaseModel):\n"
MAKER = "class E:\n def m(self, {}): ...\n"


@pytest.mark.parametrize(
    ("old", "new", "code", "expected"),
    [
        (BASE.format("x"), BASE.format("y"), "A(x=1)", "break: keyword 'x'"),
        (BASE.format("x"), BASE.format("y"), "A.__init__(a, x=1)", "break: keyword 'x'"),
        (BASE.format("x"), BASE.format("x, y"), "class C(A): ...\nC(1)", "break: 'y'"),
        (
            BASE.format("x"),
            BASE.format("x, y"),
            "class C(A):\n def __init__(self): super().__init__(1)",
            "break: 'y'",
        ),
        (NEW.format("x"), NEW.format("y"), "A(x=1)", "break: keyword 'x'"),
        (DATA + " x: int", DATA + " y: int", "A(x=1)", "break: keyword 'x'"),
        (DATA + " x: int", DATA + " x: int\n y: int = field(repr=False)", "A(1)", "break: 'y'"),
        (DATA + " x: int", DATA + " x: int\n y: list = field(default_factory=list)", "A(1)", None),
        (DATA + " x: int", DATA + " _: KW_ONLY\n x: int", "A(1)", "break: at most 0"),
        (WRAPPED + " x: int", WRAPPED + " y: int", "A(x=1)", "break: keyword 'x'"),
        (STRUCT + " x: int", STRUCT + " y: int", "A(x=1)", "break: keyword 'x'"),
        (MODEL + " x: int", MODEL + " y: int = 1", "A(x=1)", "review: a model may"),
        (METHOD.format("", "s, x"), METHOD.format("", "s"), "a = A()\na.m(1)", "break: at most 0"),
        (METHOD.format("", "s, x"), METHOD.format("@staticmethod", "x"), "A().m(1)", None),
        (
            METHOD.format("@staticmethod", "x"),
            METHOD.format("@classmethod", "c, x"),
            "A.m(1)",
            None,
        ),
        (METHOD.format("", "s"), METHOD.format("@property", "s"), "A().m()", "break: a property"),
        (METHOD.format("@property", "s"), METHOD.format("", "s"), "A().m", "review: now a method"),
        (
            METHOD.format("", "s, x"),
            METHOD.format("", "s"),
            "def g(a: A): a.m(1)",
            "break: at most 0",
        ),
        (
            MAKER.format("x") + "def A() -> E: ...",
            MAKER.format("") + "def A() -> E: ...",
            "A().m(1)",
            "break: at most 0",
        ),
        (
            METHOD.format("", "s, x"),
            METHOD.format("", "s, x, y"),
            "class C(A):\n def m(self, x): ...",
            "review: now takes 'y'",
        ),
        (
            "def A(x): ...",
            "from lib import old\n@old('x')\ndef A(y): ...",
            "A(x=1)",
            "review: @old",
        ),
        ("@d\ndef A(x): ...", "@d\ndef A(y): ...", "A(x=1)", "break: keyword 'x'"),
        ("@d\ndef A(context, x): ...", "@d\ndef A(context, x): ...", "A(1)", None),
        ("def f(x): ...\nA = d(f)", "def f(): ...\nA = d(f)", "A(1)", "review: d wraps it"),
        ("def A(x: Union[S, int]): ...", "S = str\ndef A(x: S | int): ...", "A(1)", None),
        ("def A(): ...", "async def A(): ...", "A()", "review: now an async"),
        ("def A(): ...", "A = 3", "A()", "break: no longer be called"),
        ("def A(x): ...", "from other import A", "A(1)", "review: from another package"),
        ("def A(x): ...", "class A:\n def __init__(self, x): ...", "A(1)", None),
        ("def A(x): ...", "def g(y): ...\nA = g", "A(x=1)", "break: keyword 'x'"),
        (
            "def A(x): ...",
            "def A(y): ...",
            "from functools import partial\npartial(A, x=1)",
            "break: ",
        ),
        ("def A(x=1): ...", "def A(): ...", "k = {}\nk['x'] = 1\nA(**k)", "break: keyword 'x'"),
        ("def A(x): ...", "def A(x, y): ...", "k = {'x': 1} | z\nk.update(y=2)\nA(**k)", None),
        ("def A(x=1): ...", "def A(): ...", "k = {'x': 1}\nk.pop('x')\nA(**k)", None),
    ],
)
def test_classes_methods_and_wrappers(drift, old, new, code, expected):
    drift.releases(old, new)
    drift.expect(f"from pkg import A\n{code}", expected)


@given(
    st.sampled_from(["", "a, /", "a=0, /"]),
    st.sampled_from(["", "b=0", "b=0, c=0"]),
    st.sampled_from(["", "*rest", "*, d", "*rest, d=0"]),
    st.sampled_from(["", "**more"]),
    st.integers(0, 4),
    st.sets(st.sampled_from(["a", "b", "c", "d", "rest", "more"])),
)
def test_binding_agrees_with_python(first, second, third, fourth, positional, keywords):
    text = f"def f({', '.join(filter(None, (first, second, third, fourth)))}): ..."
    exec(text, names := {})
    try:
        names["f"](*range(positional), **dict.fromkeys(keywords))
        binds = True
    except TypeError:
        binds = False
    signature = signature_of(ast.parse(text).body[0], "pkg", bound=False)
    assert binds == (not signature.mismatch(CallArguments(positional, tuple(keywords))))
