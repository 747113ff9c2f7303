"""Annotations and step summaries for GitHub Actions."""

import os
import sys

from smokegrid.model.text import printable
from smokegrid.reports.ci_log import allow_command

_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\n": "%0A"})
_PROPERTY_ESCAPES = str.maketrans({"%": "%25", "\n": "%0A", ":": "%3A", ",": "%2C"})
_SUMMARY_BYTES = 1_000_000  # GitHub drops the whole of a summary over 1 MiB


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
    allow_command(command)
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
