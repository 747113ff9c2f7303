"""Finding out which probes need a GPU, before any cell is placed.

pytest collects the probe files in a process of its own, since a mark can be computed.
"""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from subprocess import TimeoutExpired
from typing import TYPE_CHECKING

from smokegrid.matrix.model import LEVELS, Level, Probes
from smokegrid.probing.surroundings import host_variables
from smokegrid.processes import capture

if TYPE_CHECKING:
    import pytest


def gpu_needs(probes: Probes, top: Level, scratch: Path) -> list[str]:
    """For each probe up to ``top`` that needs a GPU, the capabilities that will do."""
    if not probes.files:
        return []
    answer = scratch / "needs.json"
    given = {k: v for k, v in os.environ.items() if k.startswith("PYTHON")}
    variables = {k: v for k, v in host_variables(probes).items() if not k.startswith("PYTEST_")}
    with suppress(TimeoutExpired, OSError):
        files = map(str, probes.files)
        command = [sys.executable, "-B", "-P", "-m", __name__, str(answer), top, *files]
        capture(command, env={**given, **variables, "HOME": str(scratch)}, timeout=300)
        return list(json.loads(answer.read_text()))
    return [""]  # A node will say what is wrong with the files. If nothing is, it may need a GPU.


class _Reader:
    def __init__(self, top: Level) -> None:
        self.needs: list[str] = []
        self._levels = LEVELS[: LEVELS.index(top) + 1]

    def pytest_itemcollected(self, item: "pytest.Item") -> None:
        from smokegrid.probing.marks import capability_range, gpu_wanted, level_of

        capabilities = gpu_wanted(item)
        if capabilities is not None and level_of(item) in self._levels:
            self.needs.append(str(capability_range(capabilities)))


def _collect(answer: str, top: str, *files: str) -> None:
    import pytest

    reader = _Reader(next(level for level in LEVELS if level == top))
    root = os.path.commonpath([x if os.path.isdir(x) else os.path.dirname(x) for x in files])
    flags = ["--collect-only", "-c", os.devnull, f"--rootdir={root}", f"--confcutdir={root}"]
    plugins = ["--disable-plugin-autoload", "-pno:cacheprovider", "-psmokegrid.pytest_plugin"]
    if pytest.main([*flags, *plugins, *files], plugins=[reader]) == pytest.ExitCode.OK:
        Path(answer).write_text(json.dumps(reader.needs))


if __name__ == "__main__":
    _collect(*sys.argv[1:])
