"""The process in which pytest runs one folder's probe files against one cell."""

import logging
import os
import sys
import threading
import traceback
from collections.abc import Sequence
from logging.handlers import BufferingHandler
from pathlib import Path
from types import FrameType

import msgspec
import pytest

from smokegrid.engine.probing.agent import inputs
from smokegrid.engine.probing.collector import Collector
from smokegrid.engine.probing.files import ProbeFolder, written_probes
from smokegrid.engine.probing.marks import Circumstances
from smokegrid.engine.probing.process import Supervisor, SupervisorPool
from smokegrid.engine.probing.run import ProbeReport, ProbeRequest, open_prober
from smokegrid.engine.probing.steps import Input
from smokegrid.model.errors import BadInputError, UndecidedError
from smokegrid.packages.installed import InstalledPackages
from smokegrid.system.files import write_whole

_HARNESS = str(Path(__file__).parents[2])


class _BeforeProbesLoad:
    """Returns to the working folder, and stops writing bytecode.

    pytest's own bytecode is kept. A probe's is not: two edits in a second would look alike.
    """

    def __init__(self, working_folder: Path) -> None:
        self._working_folder = working_folder

    @pytest.hookimpl(tryfirst=True)
    def pytest_load_initial_conftests(self) -> None:
        os.chdir(self._working_folder)
        sys.dont_write_bytecode = True


def main() -> None:
    """Read a request from standard input, and write the report into its scratch folder."""
    request, folder = msgspec.json.decode(
        sys.stdin.buffer.readline(),
        type=tuple[ProbeRequest, ProbeFolder],
        dec_hook=lambda _, text: Path(text),
    )
    threading.Thread(target=_leave_with_the_harness, args=(os.dup(0),), daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    log, records = logging.getLogger("smokegrid"), BufferingHandler(sys.maxsize)
    log.addHandler(records)
    log.setLevel(logging.DEBUG)
    log.propagate = False
    try:
        report = _run(request, folder)
    except BadInputError as error:
        report = ProbeReport(mistake=str(error))
    except (UndecidedError, OSError) as error:
        report = ProbeReport(trouble=str(error))
    report.log = [record.getMessage() for record in records.buffer]
    write_whole(request.scratch / "report.json", msgspec.json.encode(report))
    os._exit(0)  # its supervisors then end whatever still runs in the cell


def call_pytest(folder: ProbeFolder, plugin: object, flags: Sequence[str] = ()) -> int:
    """Run pytest in this process on one folder's probe files, with none of the user's settings."""
    for path in reversed(folder.folders_to_root):  # where a probe's helpers are
        is_package = (path / "__init__.py").exists()
        sys.path.insert(0, str(path.parent if is_package else path))
    arguments = [
        *("-c", os.devnull, f"--rootdir={folder.path}", f"--confcutdir={folder.root}"),
        *("--disable-plugin-autoload", "-p", "no:cacheprovider", "-p", "no:faulthandler"),
        *("-p", "smokegrid.pytest_plugin", "--strict-markers", "--import-mode=importlib"),
        *("--tb=short", "--quiet", "--color=no", "--show-capture=no"),
        *("-W", "error::pytest.PytestReturnNotNoneWarning"),
        *("-W", "error::pytest.PytestCollectionWarning"),
        *("-W", "error::pytest.PytestUnhandledThreadExceptionWarning"),
        *flags,
        *(f"./{file.name}" for file in folder.files),  # pytest takes a [ in a path for a parameter
    ]
    start = _BeforeProbesLoad(Path.cwd())
    os.chdir(folder.path)
    return pytest.main(arguments, plugins=[plugin, start])


def _run(request: ProbeRequest, folder: ProbeFolder) -> ProbeReport:
    prober = open_prober(request, InstalledPackages(*request.sites), SupervisorPool())
    circumstances = Circumstances(request.facts, request.level, request.machine)
    collector = Collector(prober, circumstances, request.probes.timeout, folder.root, request.only)

    def note_input(record: bytes) -> None:
        prober.inputs.add(Input.parse(record.decode(errors="replace")[:-1]))

    inputs.watch(note_input, str(request.scratch), _is_a_probes_doing)
    status = call_pytest(folder, collector)

    report = ProbeReport(dict(collector.results), list(prober.notes), list(prober.inputs))
    names = ", ".join(file.name for file in folder.files)
    empty = [file for file in folder.files if file not in collector.files]
    written = {name for file in folder.files for name in written_probes(file)}
    unrun = [probe.id for probe in collector.planned if probe.id not in collector.results]
    if collector.mistake:
        report.mistake = collector.mistake
    elif collector.trouble:
        report.trouble = str(collector.trouble)
    elif status == pytest.ExitCode.USAGE_ERROR:
        sys.stderr.flush()
        words = (request.scratch / "pytest.log").read_text(errors="replace")[-2000:].strip()
        report.mistake = f"pytest cannot run {names}:\n{words}"
    elif empty:
        report.mistake = f"{empty[0]} has no probe: a probe is a function named test_..."
    elif passed_over := written - collector.names:
        report.mistake = f"pytest passes over {min(passed_over)}; name its class Test..."
    elif unrun:
        report.trouble = f"pytest stopped before it had run {unrun[0]}"
    elif status in (pytest.ExitCode.INTERNAL_ERROR, pytest.ExitCode.INTERRUPTED):
        report.trouble = f"pytest did not finish {names}"
    return report


def _is_a_probes_doing(kind: str) -> bool:
    """Whether a use of a file counts. Every read does, since probe files are read by pytest.

    pytest, the import system and the harness also list and look at paths, whatever the probes are.
    """
    if kind == "r":
        return True
    if kind in ("x", "n"):  # but for the harness's own start of a cell's process
        callers = {frame.f_code for frame, _ in traceback.walk_stack(sys._getframe())}
        return Supervisor.__init__.__code__ not in callers
    frame: FrameType | None = sys._getframe(1)
    while frame:
        file = frame.f_code.co_filename
        if file != inputs.__file__:
            if "importlib" in file or "/_pytest/" in file or file.startswith(_HARNESS):
                return False
            if not file.startswith((sys.prefix + "/lib/", sys.base_prefix + "/lib/", "<")):
                return True
        frame = frame.f_back
    return False


def _leave_with_the_harness(pipe: int) -> None:
    os.read(pipe, 1)
    os._exit(1)
