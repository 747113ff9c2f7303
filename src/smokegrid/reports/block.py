"""The marked block of a user's file. Every byte outside it is left as it is."""

import codecs
import re
from pathlib import Path

from smokegrid.errors import BadInputError

START = "<!-- smokegrid:start -->"
END = "<!-- smokegrid:end -->"

_WIDE = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


def with_block(data: bytes, content: str, path: Path) -> bytes:
    """``data``, the bytes of ``path``, with ``content`` between its markers."""
    encoding = _WIDE.get(data[:2], "utf-8")
    errors = "surrogateescape" if encoding == "utf-8" else "surrogatepass"
    try:
        text = data.decode(encoding, errors)
    except UnicodeDecodeError:
        raise BadInputError(f"{path}: it is not whole UTF-16; save the file as UTF-8") from None
    start, end = _place(text, START, path) + len(START), _place(text, END, path)
    if end < start:
        raise BadInputError(f"{path}: {END} comes before {START}; swap them")
    ending = re.search(r"\r?\n", text[start:]) or re.search(r"\r?\n", text)
    block = f"\n\n{content}\n".replace("\n", ending[0] if ending else "\n")
    return (text[:start] + block + text[end:]).encode(encoding, errors)


def _place(text: str, marker: str, path: Path) -> int:
    places = [found.start() for found in re.finditer(re.escape(marker), text)]
    if not places:
        raise BadInputError(
            f"{path}: it has no {marker}; add the lines {START} and {END} where the table belongs"
        )
    if len(places) > 1:
        lines = ", ".join(str(text.count("\n", 0, place) + 1) for place in places[:5])
        raise BadInputError(f"{path}: {marker} is there more than once (lines {lines}); keep one")
    return places[0]
