"""Calling uv, with the user's sources and none of their other settings."""

import re
import subprocess
from pathlib import Path

from uv import find_uv_bin

from smokegrid.model.errors import UndecidedError
from smokegrid.model.text import (
    one_line,
    printable,
    without_addresses,
    without_credentials,
    without_paths,
)
from smokegrid.packages.settings import DEFAULT, Index, Settings
from smokegrid.system.processes import capture

UV = find_uv_bin()  # now, since sysconfig is not safe to start up in two threads at once


class UvError(UndecidedError):
    """uv failed for a reason that says nothing about the packages."""

    def __init__(self, doing: str, words: str) -> None:
        super().__init__(f"cannot {doing}: {summarise(words)}")
        self.words = words


def run_uv(
    settings: Settings, *arguments: str | Path, stdin: str = "", env: dict[str, str] | None = None
) -> "subprocess.CompletedProcess[str]":
    """The result's stderr is fit to publish."""
    done = capture(
        [UV, "--no-config", "--color=never", "--no-progress", *arguments],
        env={**settings.environ, **_index_variables(settings), **_FIXED, **(env or {})},
        cwd=Path("/"),
        stdin=stdin,
    )
    words = without_credentials(printable(_IDLE_LOG.sub("", done.stderr)), settings.secrets)
    done.stderr = without_paths(without_addresses(words)).strip()
    if done.returncode < 0:
        done.stderr += f"\nerror: uv was ended by signal {-done.returncode}"
    return done


def source_flags(settings: Settings) -> list[str]:
    return [] if settings.indexes else ["--no-index"]


def summarise(words: str) -> str:
    """uv's error on one line: what failed, its deepest cause, and any hint."""
    lines = [line.strip() for line in words.splitlines()]
    errors, causes, hints = (
        [line.partition(": ")[2] for line in lines if line.startswith(start)]
        for start in ("error:", ("cause:", "Caused by:"), "hint:")
    )
    return one_line(": ".join([*errors[:1], *causes[-1:], *hints[:1]]) or words, 500)


# uv steps back to an older release, without a word, if it cannot look up a newer one's dependency.
LOG_LOOKUPS = {"RUST_LOG": "uv_resolver::resolver=debug,uv_client::registry_client=debug"}
_IDLE_LOG = re.compile(
    r"^(?:DEBUG|INFO|WARN) (?!Indexes search failed|No compatible version found for).*\n", re.M
)
_FIXED = {"UV_NO_WRAP": "1", "UV_PYTHON_DOWNLOADS": "never"}


def _index_variables(settings: Settings) -> dict[str, str]:
    """Not flags: an address may hold a password, and a command line is public."""

    def spelt(index: Index) -> str:
        return str(index).replace(" ", "%20")

    variables = {}
    if others := settings.indexes[:-1]:
        variables["UV_INDEX"] = " ".join(map(spelt, others))
    if settings.indexes and settings.indexes[-1].url != DEFAULT:
        variables["UV_DEFAULT_INDEX"] = spelt(settings.indexes[-1])
    if links := settings.find_links:
        variables["UV_FIND_LINKS"] = ",".join(x if "://" in x else Path(x).as_uri() for x in links)
    return variables
