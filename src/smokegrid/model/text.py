"""Making text from packages and tools safe to store and show."""

import re
from collections.abc import Iterable, Mapping, Sequence

_ANSI = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))")
_CONTROL = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_ADDRESS = re.compile(r"\b[a-z][a-z0-9+]{1,15}://[^\s'\"`<>)]+", re.IGNORECASE)
_CREDENTIALS = re.compile(r"(?<=://)[^/\s]+@")
_PATH = re.compile(
    r"(?:(?<![\w./<>~-])|(?<=\B-[A-Za-z])|(?<=-isystem))/(?:[\w.+@~-]+/)+(?=[\w.+@~-])"
)


def printable(text: str) -> str:
    """Drop colour codes, and spell out every other control character but newline and tab."""
    plain = _ANSI.sub("", text).replace("\r\n", "\n")
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), plain)


def one_line(text: str, limit: int = 300) -> str:
    """``text`` on a single printable line of at most ``limit`` characters."""
    line = " ".join(printable(text).split())
    return line if len(line) <= limit else line[: limit - 3] + "..."


def clip(text: str, limit: int) -> str:
    """Bound a long text, keeping its start and, above all, its end."""
    if len(text) <= limit:
        return text
    head = limit // 4
    return f"{text[:head]}\n[{len(text) - limit} characters left out]\n{text[head - limit :]}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Sequence[str], limit: int = 6) -> str:
    """The first ``limit`` items with commas between them, and how many more there are."""
    shown = ", ".join(items[:limit])
    return f"{shown} and {len(items) - limit:,} more" if len(items) > limit else shown


def join_words(words: Iterable[object]) -> str:
    """``a, b and c``, with repeats left out."""
    distinct = list(dict.fromkeys(map(str, words)))
    if len(distinct) < 2:
        return "".join(distinct)
    return f"{', '.join(distinct[:-1])} and {distinct[-1]}"


def publishable(text: str, secrets: Iterable[str] = ()) -> str:
    """``text`` with no credential, address or local path."""
    return without_paths(without_addresses(without_credentials(text, secrets)))


def without_credentials(text: str, secrets: Iterable[str] = ()) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, "****")
    return _CREDENTIALS.sub("", text)


def without_addresses(text: str) -> str:
    return _ADDRESS.sub("<address>", text)


def without_paths(text: str, names: Mapping[str, str] | None = None) -> str:
    """Replace the folders in ``names`` by their names, and cut other paths to the file's name."""
    for folder, name in sorted((names or {}).items(), key=lambda item: -len(item[0])):
        text = text.replace(folder, name)
    return _PATH.sub(".../", text.replace("file://", ""))
