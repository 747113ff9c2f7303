"""The Markdown reads the same on GitHub, in MkDocs with its defaults, and in Sphinx with MyST."""

import random
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from support.reporting import awkward_results, cell, results

from smokegrid.model.results import Finding, MatrixInfo
from smokegrid.reports.markdown import markdown
from smokegrid.results.store import load_results

PUBLISHED = Path(__file__).parents[2] / "reports"
# No backslash: Sphinx's smart quotes drop one before punctuation, however it is written.
PIECES = [*"`*_[]()<>|&~#!-+=.:1a $%{}^", "<b>", "&lt;", "http://a.b", "www.a.b", "{a}", "1. "]
AWKWARD_LINES = ["% comment", "(label)=", "+++", "::: note", "C# #", "~1~ $a$", "[^1]: a", "= a"]
BLOCKS = {"h2", "h3", "ul", "li", "table", "tr", "th", "td", "blockquote", "pre"}
INLINE = {"strong", "em", "code", "s", "del"}
# Sphinx sets quotes, dashes and dots as a typesetter would.
TYPESET = str.maketrans(
    {"\u201c": '"', "\u201d": '"', "\u2018": "'", "\u2019": "'", "\u2026": "..."}
    | {"\u2013": "--", "\u2014": "---", "\u00b6": ""}
)


def made_up_text():
    """Results whose errors and findings are random runs of Markdown's special characters."""
    chooser = random.Random(0)
    texts = ["".join(chooser.choices(PIECES, k=6)) for _ in range(300)]
    cells = [cell("fail", extra=text, reason=text) for text in texts[:60]]
    findings = [Finding("skew", None, text, text) for text in texts]
    return results(*cells, findings=findings)


def documents():
    """Each table to be built, by its page's name."""
    found = {}
    for file in sorted(PUBLISHED.glob("*/results.json")):
        found[file.parent.name] = markdown(load_results(file))
    found["full"] = markdown(load_results(PUBLISHED / "tilelang"), full=True)
    found["awkward"] = markdown(awkward_results(), full=True)
    found["made-up"] = markdown(made_up_text(), full=True)
    described = [MatrixInfo(name=line, description=line) for line in AWKWARD_LINES]
    found["lines"] = "\n".join(markdown(results(matrix=matrix)) for matrix in described)
    return found


class Outline(HTMLParser):
    """A page between the words START and FINISH, as one line for each block, with its markup."""

    def __init__(self, html):
        super().__init__()
        self._text, self._open = "", []
        self.feed(html[html.index("<p>START</p>") : html.index("<p>FINISH</p>")])
        text = self._text.translate(TYPESET)
        self.lines = [" ".join(line.split()) for line in text.split("\0")]

    def handle_starttag(self, tag, attrs):
        if tag in BLOCKS:
            self._open.append(tag)
            self._text += f"\0{'/'.join(self._open)}: "
        elif tag in INLINE and "pre" not in self._open:
            self._text += f"«{tag}»"
        elif tag == "a" and "headerlink" not in dict(attrs).get("class", ""):
            self._text += "«link»"

    def handle_endtag(self, tag):
        if tag in BLOCKS:
            self._open.pop()
            self._text += "\0"

    def handle_data(self, data):
        self._text += data


def build_mkdocs(root):
    (root / "mkdocs.yml").write_text("site_name: test\nuse_directory_urls: false\n")
    return ["mkdocs", "build", "--strict"]


def build_sphinx(root):
    (root / "docs/conf.py").write_text("extensions = ['myst_parser']\n")
    (root / "docs/index.md").write_text("# Test\n\n```{toctree}\n:glob:\n*\n```\n")
    return ["sphinx", "--fail-on-warning", "--quiet", "docs", "site"]


@pytest.mark.parametrize("configure", [build_mkdocs, build_sphinx])
def test_a_site_shows_what_github_shows(tmp_path, configure):
    (tmp_path / "docs").mkdir()
    pages = {name: f"# Page\n\nSTART\n\n{text}\nFINISH\n" for name, text in documents().items()}
    for name, text in pages.items():
        (tmp_path / "docs" / f"{name}.md").write_text(text, encoding="utf-8")
    command = [sys.executable, "-m", *configure(tmp_path)]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

    github = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    assert "tilelang" in pages
    for name, text in pages.items():
        built = (tmp_path / "site" / f"{name}.html").read_text(encoding="utf-8")
        assert Outline(built).lines == Outline(github.render(text)).lines, name
