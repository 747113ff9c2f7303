import codecs
import json

import pytest
from support.reporting import awkward_results, stack

from smokegrid.cli.main import main
from smokegrid.reports.markdown import markdown
from smokegrid.reports.publish import END, START
from smokegrid.results.store import dump_results
from smokegrid.system.files import write_whole


@pytest.fixture
def doc(tmp_path, monkeypatch):
    """A file for ``--into``, beside results in ``out``."""
    monkeypatch.chdir(tmp_path)
    write_whole(tmp_path / "out" / "results.json", dump_results(stack()))
    return tmp_path / "doc.md"


def into(*flags):
    return main(["report", "out", "--into", "doc.md", *flags])


@pytest.mark.parametrize(
    ("kind", "start"),
    [("md", "## "), ("html", "<!doctype html>"), ("junit", "<?xml"), ("badge", "<svg")],
)
def test_prints_minimal_results_whatever_the_locale(lab, kind, start):
    cells = [{"pins": {"A_b": "1"}, "python": "3.12", "verdict": "pass", "reason": None}]
    lab.write("results.json", json.dumps({"format": 1, "cells": cells}))
    done = lab.cli("report", ".", "--format", kind, env={"PYTHONIOENCODING": "ascii"}, status=0)
    assert done.stdout.startswith(start)
    assert ('name="a-b==1 python==3.12" />' if kind == "junit" else "1 pass") in done.stdout


@pytest.mark.parametrize(
    ("prefix", "encoding", "newline"),
    [
        (b"", "utf-8", "\n"),
        (codecs.BOM_UTF8, "utf-8", "\r\n"),
        (b"caf\xe9 ", "utf-8", "\n"),
        (codecs.BOM_UTF16_LE, "utf-16-le", "\r\n"),
    ],
)
def test_only_the_block_changes(doc, prefix, encoding, newline):
    def file(block):
        middle = f"{START}{block}{END}".replace("\n", newline)
        return prefix + f"top \r\n\n{middle}\rend\t".encode(encoding)

    doc.write_bytes(file("\nold\n"))
    assert into() == 0
    assert doc.read_bytes() == file(f"\n\n{markdown(stack())}\n")
    assert into("--check") == 0


def test_full_is_kept_up_to_date_like_the_short_table(doc, capsys):
    doc.write_text(f"{START}{END}")
    assert (into("--full"), into("--check", "--full"), into("--check")) == (0, 0, 1)
    assert "### What works" in doc.read_text()
    assert (into(), into("--check", "--full")) == (0, 1)
    assert "--into doc.md --full" in capsys.readouterr().err


def test_check_says_no_and_changes_nothing(doc, capsys):
    doc.write_text(f"{START}\nold\n{END}\n")
    assert into("--check") == 1
    assert doc.read_text() == f"{START}\nold\n{END}\n"
    assert "smokegrid report out --into doc.md" in capsys.readouterr().err


@pytest.mark.parametrize("flags", [[], ["--check"]])
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", f"no {START}"),
        (START, f"no {END}"),
        (END, f"no {START}"),
        (f"{END}\n{START}", "comes before"),
        (f"{START}\n{END}\n{START}\n{END}", "more than once (lines 1, 3)"),
        (f"{START}\n{END}\n{END}", "more than once (lines 2, 3)"),
        (f"{START}\n<!-- smokegrid:start other -->\n{END}", "line 2 has another block"),
        (f"{START}{END}<!-- smokegrid:start demo -->", "no <!-- smokegrid:end demo -->"),
    ],
)
def test_wrong_markers_are_refused(doc, capsys, flags, text, cause):
    doc.write_text(text)
    assert into(*flags) == 2
    assert cause in capsys.readouterr().err
    assert doc.read_text() == text


def test_a_block_with_the_matrixs_name_is_preferred(doc):
    doc.write_text(f"{START}kept{END}\n<!-- smokegrid:start demo --><!-- smokegrid:end demo -->")
    assert into() == 0
    assert doc.read_text().startswith(f"{START}kept{END}\n<!-- smokegrid:start demo -->\n\n## demo")


def test_markers_in_an_error_do_not_break_the_block(doc):
    write_whole(doc.parent / "out" / "results.json", dump_results(awkward_results()))
    doc.write_text(f"{START}{END}")
    assert (into(), into("--check")) == (0, 0)
    assert doc.read_text().count("<!--") == 2


def test_a_link_stays_a_link(doc):
    (doc.parent / "real.md").write_text(f"{START}{END}")
    doc.symlink_to("real.md")
    assert into() == 0
    assert doc.is_symlink()
    assert "## demo" in doc.read_text()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("out --check", "--check needs --into"),
        ("out --into doc.md", "doc.md: cannot read it"),
        ("out --into out", "out: cannot read it"),
        ("out --format html --into doc.md", "--into writes Markdown"),
        ("nowhere", "nowhere: cannot read it"),
    ],
)
def test_bad_arguments(doc, capsys, arguments, cause):
    assert main(["report", *arguments.split()]) == 2
    assert cause in capsys.readouterr().err
    assert not doc.exists()


@pytest.mark.parametrize("flags", [[], ["--full"]])
def test_commands_write_the_table_that_report_prints(lab, flags):
    lab.wheel("lib")
    cells = ["--axis", "lib=1.0", "--import", "lib", "--no-index", "--find-links", "wheels"]
    lab.cli("run", *cells, "--out", "ran", *flags, status=0)
    lab.cli("merge", "ran", "--out", "merged", *flags, status=0)
    printed = lab.cli("report", "ran", *flags, status=0).stdout
    assert ("### Probes" in printed) == bool(flags)
    assert (lab.root / "ran/table.md").read_text() == printed
    assert (lab.root / "merged/table.md").read_text() == printed
