"""Workflow commands in a CI log: giving smokegrid's own, and letting no other text act as one.

GitHub's runner obeys a line that starts with ``::``, and ``##[`` anywhere in a line. Azure's obeys
``##vso[``. While a command runs, its standard output and error break each of these with a space.
"""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO, cast

from smokegrid.model.text import printable

_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\n": "%0A"})
_PROPERTY_ESCAPES = str.maketrans({"%": "%25", "\n": "%0A", ":": "%3A", ",": "%2C"})
_SUMMARY_BYTES = 1_000_000  # GitHub drops the whole of a summary over 1 MiB

# A match ends just before the character that would complete a command's prefix.
_PREFIX = re.compile(r"^\s*:(?=:)|##(?:vso)?(?=\[)", re.IGNORECASE)
_ANY_POSITION = re.compile(r"##(?:vso)?(?=\[)", re.IGNORECASE)
_LINE = re.compile(r"[^\r\n]*[\r\n]|[^\r\n]+")
_LONGEST_PREFIX = len("##vso[")

_own_commands: set[str] = set()  # the exact lines that are let through


def annotation(
    level: str,
    message: str,
    *,
    title: str | None = None,
    file: str | None = None,
    line: int | None = None,
) -> str:
    """Return one workflow command, to be printed as a line of its own and unchanged.

    ``level`` is error, warning or notice.
    """
    properties = []
    for name, value in (("file", file), ("line", line), ("title", title)):
        if value:
            properties.append(f"{name}={printable(str(value)).translate(_PROPERTY_ESCAPES)}")
    head = f"::{level} {','.join(properties)}".rstrip()
    command = f"{head}::{printable(message).translate(_MESSAGE_ESCAPES)}"
    _own_commands.add(command)
    return command


def append_step_summary(markdown: str) -> None:
    """Add to the step's summary, if there is one. Failing to do so changes no exit status."""
    path = os.environ.get("GITHUB_STEP_SUMMARY")
    if not path:
        return
    data = markdown.rstrip().encode(errors="replace")
    if len(data) > _SUMMARY_BYTES:
        data = data[:_SUMMARY_BYTES].rpartition(b"\n")[0] + b"\n\nThe rest did not fit."
    try:
        with open(path, "ab") as file:
            file.write(data + b"\n\n")
    except OSError as error:
        print(f"smokegrid: cannot write the step summary: {error.strerror}", file=sys.stderr)


@contextmanager
def guarded_output() -> Iterator[None]:
    """Guard all that is written to ``sys.stdout`` and ``sys.stderr``, as text or as bytes."""
    stdout = cast(TextIO, _GuardedStream(sys.stdout))
    stderr = cast(TextIO, _GuardedStream(sys.stderr, may_be_json=False))
    with redirect_stdout(stdout), redirect_stderr(stderr):
        yield


class _GuardedStream:
    """A text stream that breaks command prefixes, even one that is split over several writes."""

    def __init__(self, stream: TextIO, *, may_be_json: bool = True) -> None:
        self._stream = stream
        self._is_json: bool | None = None if may_be_json else False
        self._line_so_far = ""  # only its end, and without leading space

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    @property
    def buffer(self) -> "_GuardedBuffer":
        return _GuardedBuffer(self, self._stream)

    def write(self, text: str) -> int:
        self._stream.write(self.defuse(text))
        return len(text)

    def writelines(self, lines: list[str]) -> None:
        self.write("".join(lines))

    def defuse(self, text: str) -> str:
        """Return the next piece of output with its command prefixes broken."""
        if self._is_json is None and text:
            self._is_json = text.startswith(("{", "["))
        return "".join(self._defuse_line(line) for line in _LINE.findall(text))

    def _defuse_line(self, text: str) -> str:
        written = self._line_so_far
        line = written + text
        pattern = _ANY_POSITION if line.rstrip("\r\n") in _own_commands else _PREFIX
        pieces = []
        start = len(written)
        for match in pattern.finditer(line):
            if match.end() >= start:
                pieces += [line[start : match.end()], self._broken(line[match.end()])]
                start = match.end() + 1
        pieces.append(line[start:])
        self._line_so_far = _line_end(line)
        return "".join(pieces)

    def _broken(self, character: str) -> str:
        """In JSON, an escape breaks the prefix and keeps the value."""
        if self._is_json and character == "[":
            return "\\u005b"
        return f" {character}"


class _GuardedBuffer:
    """The bytes under a guarded stream."""

    def __init__(self, guard: _GuardedStream, stream: TextIO) -> None:
        self._guard = guard
        self._buffer = stream.buffer

    def __getattr__(self, name: str) -> Any:
        return getattr(self._buffer, name)

    def write(self, data: bytes) -> int:
        text = self._guard.defuse(data.decode(errors="surrogateescape"))
        self._buffer.write(text.encode(errors="surrogateescape"))
        return len(data)


def _line_end(line: str) -> str:
    """As much of an unfinished line as the next write could extend to a prefix."""
    if line.endswith(("\r", "\n")):
        return ""
    line = line.lstrip()
    if len(line) <= _LONGEST_PREFIX:
        return line
    return "..." + line[-_LONGEST_PREFIX:]
