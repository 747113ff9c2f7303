"""Putting text into Markdown so that it stays text, in a table, a list or a marked block."""

import re

from smokegrid.model.text import one_line

_LIMIT = 2000
# What is left alone is what Markdown leaves alone: tile_kernels, tilelang<0.1.12, torch>=2.
_SPECIAL = re.compile(
    r"[\\`*\[\]|~$&]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[#+=-]"
    r"|<(?!=?\d)|<(?=\S*@)|(?<![\w,])>|>(?!=?\d)"
)
_LIST_NUMBER = re.compile(r"^\d+(?=[.)](?: |$))")
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
_UNFIT_FOR_BACKTICKS = re.compile(r"\||<(?!=?\d)")


class Code(str):
    """Text that is best shown in a fixed-width font."""


def escape(text: str) -> str:
    """``text`` as one line of Markdown that renders as itself."""
    line = one_line(text, _LIMIT)
    is_code = isinstance(text, Code) and line
    if is_code and not _UNFIT_FOR_BACKTICKS.search(line):
        fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
        return f"`{line}`" if fence == "`" else f"{fence} {line} {fence}"
    escaped = _SPECIAL.sub(lambda found: _ENTITIES.get(found[0], "\\" + found[0]), line)
    return f"<code>{escaped}</code>" if is_code else _LIST_NUMBER.sub(r"\g<0>\\", escaped)


def plain(text: str) -> str:
    """``text`` as one line for a terminal."""
    return one_line(text, _LIMIT)
