"""Calling uv, with the user's configuration less whatever would change a pin."""

import re
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

import tomli_w
from uv import find_uv_bin

from smokegrid.model.errors import BadInputError, UndecidedError
from smokegrid.model.text import one_line, printable, publishable
from smokegrid.packages.settings import Settings
from smokegrid.system.processes import capture

UV = find_uv_bin()  # now, since sysconfig is not safe to start up in two threads at once
_FIXED_VARIABLES = {"UV_NO_WRAP": "1", "UV_PYTHON_DOWNLOADS": "never"}


class UvError(UndecidedError):
    """uv failed for a reason that says nothing about the packages."""

    def __init__(self, doing: str, words: str) -> None:
        super().__init__(f"cannot {doing}: {summarise(words)}")
        self.words = words


def run_uv(
    settings: Settings, *arguments: str | Path, stdin: str = "", env: dict[str, str] | None = None
) -> "subprocess.CompletedProcess[str]":
    """Run uv to its end. The stderr of the result holds no credential, address or local path."""
    # An address may hold a password, and a command line is public. The file has no name, so no
    # other user can read it and nothing is left behind after a crash.
    with tempfile.TemporaryFile() as config:
        tomli_w.dump(settings.uv_config(), config)
        config.seek(0)
        config_path = f"/dev/fd/{config.fileno()}"
        done = capture(
            [UV, f"--config-file={config_path}", "--color=never", "--no-progress", *arguments],
            env={**settings.environ, **_FIXED_VARIABLES, **(env or {})},
            cwd=Path("/"),
            stdin=stdin,
            pass_fds=[config.fileno()],
        )
    config_is_wrong = re.match(rf"error: .*{config_path[1:]}\b", done.stderr)
    done.stderr = publishable(printable(done.stderr), settings.secrets).strip()
    if config_is_wrong:  # uv's position is in the merged file, so only its last line helps
        problem = one_line(done.stderr.splitlines()[-1])
        raise BadInputError(f"uv rejects a value in your uv.toml or [tool.uv]: {problem}")
    if done.returncode < 0:
        done.stderr += f"\nerror: uv was ended by signal {-done.returncode}"
    return done


def summarise(words: str) -> str:
    """uv's error on one line: what failed, its deepest cause, and any hint."""
    found: dict[str, list[str]] = defaultdict(list)
    for line in words.splitlines():
        label, _, text = line.strip().partition(": ")
        found[label].append(text)
    causes = found["cause"] or found["Caused by"]
    parts = [*found["error"][:1], *causes[-1:], *found["hint"][:1]]
    return one_line(": ".join(parts) or words, 500)
