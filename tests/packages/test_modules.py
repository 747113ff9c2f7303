"""Which modules a list of files provides."""

import pytest

from smokegrid.packages.modules import list_modules, pth_folders

CODE = "import os, sys, dsl; sys.path.insert(0, os.path.join(dsl.__path__[0], 'code'))"


@pytest.mark.parametrize(
    ("pth", "paths", "expected"),
    [
        ("", ["a/b.py", "a-1.data/purelib/c.py", "a-1.data/scripts/d.py"], "a a.b c"),
        ("dsl/code\r\n", ["dsl/code/cut/__init__.py", "dsl/code/cut/sub.py"], "cut cut.sub"),
        ("# dsl\n./dsl/code/", ["dsl/code/cut.py", "dsl/own.py"], "cut dsl dsl.own"),
        (CODE, ["dsl/__init__.py", "dsl/code/cut.py"], "cut dsl"),
        ("import hook; hook.install('code')", ["code/cut.py"], "code code.cut"),
        ("win\nwin/lib", ["win/api.py", "win/lib/con.py"], "api con lib lib.con"),
        ("a/vendor", ["a/vendor/__init__.py", "a/vendor/six.py"], "a a.vendor a.vendor.six six"),
        ("../outside\n/elsewhere", ["a.py"], "a"),
    ],
)
def test_a_pth_file_adds_roots(pth, paths, expected):
    paths = ["a.pth", *paths]
    assert sorted(list_modules(paths, pth_folders(paths, lambda _: pth))) == expected.split()
