"""Finding out which probes need a GPU, before there is a cell to run them in.

pytest collects the probe files in a process of its own, since a mark can be computed.
"""

import os
import sys
from pathlib import Path
from subprocess import TimeoutExpired

import msgspec
import pytest

from smokegrid.engine.probing.files import ProbeFolder, probe_folders
from smokegrid.engine.probing.marks import capability_range, gpu_wanted, level_of
from smokegrid.engine.probing.pytest_worker import call_pytest
from smokegrid.engine.probing.run import harness_command
from smokegrid.engine.probing.variables import host_variables
from smokegrid.model.case import LEVELS, Level, Probes
from smokegrid.system.files import scratch_folder
from smokegrid.system.processes import capture

_ANSWER = "needs.json"


def gpu_needs(probes: Probes, top_level: Level) -> list[str]:
    """For each probe up to ``top_level`` that needs a GPU, the capabilities that will do."""
    variables = host_variables(probes)
    variables = {name: variables[name] for name in variables if not name.startswith("PYTEST_")}
    needs = []
    for folder in probe_folders(probes.files):
        with scratch_folder() as scratch:
            try:
                capture(
                    harness_command(__name__),
                    env={**variables, "HOME": str(scratch), "TMPDIR": str(scratch)},
                    cwd=scratch,
                    stdin=msgspec.json.encode((folder, top_level), enc_hook=str).decode(),
                    timeout=300,
                )
                needs += msgspec.json.decode((scratch / _ANSWER).read_bytes(), type=list[str])
            except (TimeoutExpired, OSError):
                # A cell will show what is wrong with the files. If nothing is, it may need a GPU.
                needs.append("")
    return needs


class _NeedsReader:
    """A pytest plugin that reads the marks of each probe."""

    def __init__(self, top_level: Level) -> None:
        self.needs: list[str] = []
        self._levels = LEVELS[: LEVELS.index(top_level) + 1]

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        capabilities = gpu_wanted(item)
        if capabilities is not None and level_of(item) in self._levels:
            self.needs.append(str(capability_range(capabilities)))


def main() -> None:
    """Read a folder and a level from standard input, and write the needs to the working folder."""
    folder, top_level = msgspec.json.decode(
        sys.stdin.buffer.read(), type=tuple[ProbeFolder, Level], dec_hook=lambda _, text: Path(text)
    )
    answer, reader = Path(_ANSWER).absolute(), _NeedsReader(top_level)
    if call_pytest(folder, reader, ["--collect-only"]) == pytest.ExitCode.OK:
        answer.write_bytes(msgspec.json.encode(reader.needs))
    os._exit(0)  # a probe file may have left a thread running
