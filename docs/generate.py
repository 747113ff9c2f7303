"""The generated parts of the manual: python docs/generate.py [--check]

MkDocs also loads this file as a hook, to put the published reports in the site.
"""

import argparse
import sys
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

import smokegrid
from smokegrid.cli.main import COMMANDS, build_parser
from smokegrid.reports.markdown import markdown
from smokegrid.reports.markup import escape
from smokegrid.reports.publish import with_block

DOCS = Path(__file__).parent
REPORTS = DOCS.parent / "reports"


def on_files(files: Files, config: MkDocsConfig) -> None:
    for page in sorted(REPORTS.glob("*/index.html")):
        address = page.relative_to(REPORTS.parent).as_posix()
        files.append(File.generated(config, address, abs_src_path=str(page)))


def on_page_markdown(text: str, **_: object) -> str:
    """In the repository the reports are beside docs/, and in the site they are inside it."""
    return text.replace("](../reports/", "](reports/")


def command_reference() -> str:
    lines = []
    for name, summary in COMMANDS.items():
        parser = subparser(name)
        lines += [f"## {name}", "", f"{summary[0].upper()}{summary[1:]}.", ""]
        lines += ["```text", short_usage(parser), "```", ""]
        lines += ["| Argument | Does |", "|---|---|", *argument_rows(parser), ""]
    return "\n".join(lines)


def subparser(name: str) -> argparse.ArgumentParser:
    (commands,) = build_parser(name)._subparsers._group_actions
    return commands.choices[name]


def short_usage(parser: argparse.ArgumentParser) -> str:
    """The command with only the arguments that it needs."""
    words = [parser.prog]
    for action in parser._actions:
        if action.required or not action.option_strings:
            words.append(spelling(action))
    return " ".join([*words, "[OPTIONS]"])


def argument_rows(parser: argparse.ArgumentParser) -> list[str]:
    rows = []
    for action in parser._actions:
        if action.dest not in ("help", "verbose") and action.help != argparse.SUPPRESS:
            text = (action.help or "") % vars(action)
            name = spelling(action).replace("|", "\\|")
            rows.append(f"| `{name}` | {escape(text)} |")
    return rows


def spelling(action: argparse.Action) -> str:
    """Such as ``--jobs, -j N``."""
    formatter = argparse.HelpFormatter("")
    value = formatter._format_args(action, action.dest.upper()) if action.nargs != 0 else ""
    return f"{', '.join(action.option_strings)} {value}".strip()


def pins(table: str) -> str:
    """The first section of a table, without its heading."""
    return table.split("\n### ")[1].partition("\n\n")[2]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="exit 1 if a page is stale")
    check = parser.parse_args().check
    table = markdown(smokegrid.load(REPORTS / "tilelang"))
    blocks = {"index": pins(table), "compatibility": table, "commands": command_reference()}
    status = 0
    for name, content in blocks.items():
        page = DOCS / f"{name}.md"
        fresh = with_block(page.read_bytes(), content, page)
        if not check:
            page.write_bytes(fresh)
        elif fresh != page.read_bytes():
            print(f"docs/{name}.md is stale; run nox -s docs", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
