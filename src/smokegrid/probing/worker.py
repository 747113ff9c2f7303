"""The process in which pytest runs one cell's probe files."""

import os
import sys
import threading
from pathlib import Path
from types import FrameType
from typing import Any

import msgspec
import pytest

from smokegrid.environments.contents import Contents
from smokegrid.errors import UndecidedError
from smokegrid.files import write_whole
from smokegrid.probing.collector import Collector, Setting
from smokegrid.probing.prober import Prober
from smokegrid.probing.suite import Findings, Order, decode_order, run_here

_LIBRARIES = (sys.prefix, sys.base_prefix, str(Path(__file__).parent.parent), "<")


class _NoProbeBytecode:
    """pytest's own bytecode is kept. A probe's is not: two edits in a second would look alike."""

    @pytest.hookimpl(tryfirst=True)
    def pytest_load_initial_conftests(self) -> None:
        sys.dont_write_bytecode = True


def main() -> None:
    answer, order = Path(sys.argv[1]), decode_order(sys.stdin.buffer.readline())
    threading.Thread(target=_leave_with_the_harness, args=(os.dup(0),), daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    try:
        findings = run_here(order, Contents(order.site))
    except (UndecidedError, OSError) as error:
        findings = Findings(trouble=str(error))
    write_whole(answer, msgspec.json.encode(findings))
    os._exit(0)


def run_files(order: Order, prober: Prober, findings: Findings) -> None:
    files = order.probes.files
    root = os.path.commonpath([file if file.is_dir() else file.parent for file in files])
    collector = Collector(
        prober, Setting(order.facts, order.probes.timeout, order.level, order.gpu_locks)
    )
    collector.only = order.only
    _watch_files(prober.opened)
    status = pytest.main(
        [
            *("-c", os.devnull, f"--rootdir={root}", f"--confcutdir={root}"),
            *("--disable-plugin-autoload", "-p", "no:cacheprovider", "-p", "no:faulthandler"),
            *("-p", "smokegrid.pytest_plugin", "--strict-markers", "--runxfail"),
            *("--tb=short", "--quiet", "--color=no", "--show-capture=no"),
            *("-W", "error::pytest.PytestReturnNotNoneWarning"),
            *("-W", "error::pytest.PytestCollectionWarning"),
            *map(str, files),
        ],
        plugins=[collector, _NoProbeBytecode()],
    )
    findings.probes += collector.results.values()
    names = ", ".join(file.name for file in files)
    if collector.mistake:
        findings.mistake = collector.mistake
    elif collector.trouble:
        findings.trouble = str(collector.trouble)
    elif status == pytest.ExitCode.USAGE_ERROR:
        sys.stderr.flush()
        words = (order.scratch / "pytest.log").read_text(errors="replace")[-2000:].strip()
        findings.mistake = f"pytest cannot run {names}:\n{words}"
    elif order.only is None and (empty := _without_probes(files, collector)):
        findings.mistake = f"{empty} has no probe: a probe is a function named test_..."
    elif unrun := [name for name in collector.planned if name not in collector.results]:
        findings.trouble = f"pytest stopped before it had run {unrun[0]}"
    elif status in (pytest.ExitCode.INTERNAL_ERROR, pytest.ExitCode.INTERRUPTED):
        findings.trouble = f"pytest did not finish {names}"


def _without_probes(files: tuple[Path, ...], collector: Collector) -> Path | None:
    found = collector.files
    return next((x for x in files if not any(file.is_relative_to(x) for file in found)), None)


def _watch_files(opened: set[str]) -> None:
    """Note the files that the probes depend on, for the cache."""

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        listing = event in ("os.listdir", "os.scandir")
        wanted = event == "open" or (listing and _asked_by_a_probe(sys._getframe(1)))
        if wanted and isinstance(arguments[0], str | Path):
            opened.add(os.path.abspath(arguments[0]))

    sys.addaudithook(note)


def _asked_by_a_probe(frame: FrameType | None) -> bool:
    """pytest and the import system list folders too, whatever else is in them."""
    while frame:
        file = frame.f_code.co_filename
        if "importlib" in file or "/_pytest/" in file:
            return False
        if not file.startswith(_LIBRARIES):
            return True
        frame = frame.f_back
    return False


def _leave_with_the_harness(pipe: int) -> None:
    os.read(pipe, 1)
    os._exit(1)
