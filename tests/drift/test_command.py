"""What the command prints and writes, and input that must not look like a clean result."""

import re
import tomllib

import pytest

F, CODE = "def f(x): ...", "from pkg import f\nf(1)"


def test_text_and_annotations(drift, lab, monkeypatch):
    drift.releases(F, "def f(): ...")
    lab.write("app.py", CODE)
    assert drift.run() == 1
    assert drift.out.splitlines() == [
        "app.py:2: break: pkg.f",
        "    the call no longer binds: it passes 1 by position, and at most 0 fit (since 2.0)",
        "    old: f(x)",
        "    new: f()",
        "pkg 1.0 to 2.0: 1 break, 0 to review. Checked 2 lines in 1 file.",
    ]
    annotation = "::error file=app.py,line=2,title=break%3A pkg.f::the call no longer binds"
    drift.run("--format", "github")
    assert drift.out.startswith(annotation)
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    drift.run()
    assert annotation in drift.out
    assert len(drift.findings()) == 1  # JSON stays JSON


def test_a_source_that_does_not_parse(drift, lab):
    drift.releases(F, F, "")
    lab.write("src/bad.py", "\ndef (:")
    drift.last = "2.0"
    (found,) = drift.findings(sources=["src"])
    assert (found["file"], found["line"], drift.status) == ("src/bad.py", 2, 3)
    lab.write("src/good.py", CODE)
    assert drift.run("--out", "out", sources=["src"]) == 3
    assert {cell["verdict"] for cell in lab.results()["cells"]} == {"undecided"}
    drift.last = "3.0"
    assert [item["severity"] for item in drift.findings(sources=["src"])] == ["review", "break"]


BAD = "def (:"
BAD_BASE = {"__init__.py": "from .base import B\nclass f(B): ...", "base.py": BAD}


@pytest.mark.parametrize("versions", [(F, BAD), (BAD, BAD), (BAD, F), (BAD_BASE, BAD_BASE)])
def test_a_release_that_does_not_parse(drift, versions):
    drift.releases(*versions)
    drift.expect(CODE, "review: .py:1 does not parse")
    assert drift.status == 3


@pytest.mark.parametrize(
    ("source", "flags", "words"),
    [
        ("other.py", [], "no use of pkg"),
        ("absent.py", [], "is not a file"),
        ("wheels", [], "no Python file"),
        ("pkg>=1", [], "is not a file"),
        ("app.py", ["--to", "9"], "no release 9; the nearest: 1.0, 2.0"),
        ("app.py", ["--from", "soon"], "--from 'soon' is not a version"),
        ("app.py", ["--out", "app.py"], "is a file"),
    ],
)
def test_bad_input(drift, lab, source, flags, words):
    drift.releases(F, F)
    lab.write("app.py", CODE)
    lab.write("other.py", "import os")
    assert (drift.run("--json", *flags, sources=[source]), drift.out) == (2, "")
    assert words in drift.err


def rows(markdown):
    lines = [line for line in markdown.splitlines() if re.match(r"\|[^:]", line)]
    return [[re.sub(r"^\W ", "", part.strip()) for part in line.split("|")[1:-1]] for line in lines]


def test_the_table_has_each_use_in_each_release(drift, lab, index):
    drift.releases(F + "\ng = h = 1", F + "\ng = h = 1", "g = h = 1", F + "\nh = 1", "")
    index.statuses["pkg-3.0"] = 500
    lab.write("app.py", CODE + "\nfrom pkg import h\ntry: from pkg import g\nexcept: g = 0\ng.real")
    assert drift.run("--format", "table", "--out", "out", index=index) == 1
    assert rows(drift.out) == [
        ["Use", "1.0 to 2.0", "3.0", "4.0", "5.0"],
        ["`pkg.f`", "ok", "not read", "ok", "break"],
        ["`pkg.h`", "ok", "not read", "ok", "break"],
        ["`pkg.g`", "ok", "not read", "review", "review"],
        ["`pkg.g.real`", "ok", "not read", "review", "review"],
    ]
    assert (lab.root / "out" / "uses.md").read_text() == drift.out
    verdicts = [cell["verdict"] for cell in lab.results()["cells"]]
    assert verdicts == ["pass", "pass", "undecided", "pass", "fail"]
    assert lab.cli("report", "out", status=0).stdout == (lab.root / "out" / "table.md").read_text()


def test_results_hold_no_local_path(drift, lab, tmp_path):
    drift.releases(F, "")
    (tmp_path / "outside.py").write_text(CODE)
    assert drift.run("--out", "out", sources=[str(tmp_path / "outside.py")]) == 1
    assert lab.results()["cells"][1]["probes"][0]["error"].startswith(".../outside.py:1: ")


def test_the_uses_become_a_matrixs_imports(drift, lab):
    old = {"sub.py": "class A:\n x: int\n def m(self): ...\ndef f(): ...", "extra.py": ""}
    drift.releases(old, {"sub.py": "class A:\n def m(self): ...\n"})
    code = """
        from pkg import sub
        from pkg.sub import A
        A.m, A().x, sub.f()
        try: import pkg.extra
        except ImportError: pass
    """
    lab.write("app.py", code)
    assert drift.run("--format", "imports") == 0
    assert tomllib.loads(drift.out) == {"imports": ["pkg.sub:A.m", "pkg.sub:f"]}
    lab.matrix(f'{drift.out}\n[axes]\npkg = ["1.0", "2.0"]')
    assert [cell["verdict"] for cell in lab.run()] == ["pass", "fail"]


def test_a_pass_that_was_only_read_meets_no_level(drift, lab):
    drift.releases(F, F)
    lab.write("app.py", CODE)
    assert drift.run("--out", "out") == 0
    assert "nothing was imported or run" in lab.cli("gate", "out", status=0).stdout
    assert "nothing was imported or run" in lab.cli("advise", "out", status=0).stdout
    assert "reached none" in lab.cli("gate", "out", "--require-level=import", status=3).stdout
