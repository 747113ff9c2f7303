import re
from xml.etree import ElementTree

import pytest
import tabulate
from hypothesis import example, given
from hypothesis import strategies as st
from support.reporting import AWKWARD, Rendered, awkward_results

from smokegrid.model.text import one_line
from smokegrid.reports.badge import badge
from smokegrid.reports.github import annotation, append_step_summary
from smokegrid.reports.junit import junit
from smokegrid.reports.markdown import markdown
from smokegrid.reports.markup import Code, Phrase, escape, table
from smokegrid.reports.page import page
from smokegrid.reports.terminal import summary

PIECES = [*"\\`*_[]()<>|&~#!-+=.:1a \n", "<b>", "&lt;", "<1@a.b>", "---", "123. ", "é"]


@given(st.lists(st.sampled_from(PIECES), min_size=1).map("".join), st.sampled_from([str, Code]))
@example(AWKWARD, Code)
@example("123. a", str)
@example("1.", str)
@example("<1@a.b>1", str)
def test_markdown_renders_text_as_itself(text, kind):
    line = one_line(text, 2000)
    in_table = Rendered(table(["a", "b"], [[kind(text), "end"]], "markdown"))
    assert in_table.tables[""][1] == [line, "end"]
    in_list = Rendered(f"- {escape(kind(text))}")
    assert in_list.text.strip() == line
    assert in_list.tags <= {"ul", "li", "code"}


@given(st.lists(st.lists(st.sampled_from(PIECES), min_size=1).map("".join), min_size=3, max_size=3))
def test_a_phrase_renders_as_its_parts(texts):
    before, code, after = texts
    phrase = Phrase(f"{before} ", Code(code), f" {after}")
    assert Rendered(f"- {escape(phrase)}").text.split() == one_line(phrase, 2000).split()


def test_requirements_and_module_names_stay_readable_in_the_source():
    assert escape("tile_kernels needs a<0.2,>=0.1") == "tile_kernels needs a<0.2,>=0.1"


@pytest.mark.parametrize("render", [markdown, summary, page, junit, badge])
def test_no_format_carries_control_characters(render):
    assert not re.search(r"[\x00-\x08\x0b-\x1f]|\[31m", render(awkward_results()))


def test_markdown_holds_neither_markup_nor_markers_from_results():
    text = markdown(awkward_results())
    assert "<!--" not in text
    assert not Rendered(text).tags & {"script", "a", "em", "h1"}
    assert one_line(AWKWARD) in Rendered(text).text


def test_xml_stays_well_formed():
    (failure,) = ElementTree.fromstring(junit(awkward_results())).iter("failure")
    assert one_line(AWKWARD) in failure.get("message")
    assert "a|b `tick` <script>" in ElementTree.fromstring(badge(awkward_results()))[0].text


def test_tables_keep_versions_as_they_are():
    assert table(["v"], [["1.10"], ["1e3"], [None]], "text").split()[2:] == ["1.10", "1e3"]


def test_tables_do_not_depend_on_wcwidth(monkeypatch):
    monkeypatch.setattr(tabulate, "WIDE_CHARS_MODE", True)
    lines = table(["a"], [["✅ b"], ["four"]], "markdown").splitlines()
    assert lines[2:] == ["| ✅ b |", "| four |"]


def test_an_annotation_is_one_line():
    line = annotation("error", "100%\r\n::stop", title="a: b, c", file="x.py", line=3)
    assert line == "::error file=x.py,line=3,title=a%3A b%2C c::100%25%0A::stop"
    assert annotation("warning", "plain") == "::warning::plain"


def test_step_summaries_are_appended(tmp_path, monkeypatch):
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)
    append_step_summary("nowhere")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary"))
    append_step_summary("one")
    append_step_summary("two\n")
    assert (tmp_path / "summary").read_text() == "one\n\ntwo\n\n"
