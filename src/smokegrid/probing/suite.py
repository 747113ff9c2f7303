"""Running all of a matrix's probes in one cell."""

import subprocess
import sys
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

import msgspec
from msgspec import Struct

from smokegrid.environments.contents import Contents
from smokegrid.environments.install import Environment
from smokegrid.errors import BadInputError, UndecidedError
from smokegrid.files import cache_dir
from smokegrid.matrix.model import Level, Probes
from smokegrid.probing.declared import declared_probes
from smokegrid.probing.outcome import Note, ProbeResult
from smokegrid.probing.prober import Prober
from smokegrid.processes import child
from smokegrid.text import one_line, without_paths


class Order(Struct):
    """Everything that probing a cell depends on, in a form that another process can take."""

    python: Path
    site: Path
    scratch: Path
    probes: Probes
    facts: dict[str, str | None]
    variables: dict[str, str]
    subjects: list[str]
    secrets: list[str]
    level: Level
    share: bool
    gpu_locks: Path
    only: list[str] | None = None  # the names of the probes to run


class Findings(Struct):
    probes: list[ProbeResult] = []
    notes: list[Note] = []
    opened: list[str] = []  # files that the probes read
    doubtful: bool = False  # to be run again without sharing
    mistake: str = ""  # in a probe file
    trouble: str = ""  # why nothing can be said


def probe_cell(order: Order, contents: Contents) -> Findings:
    findings = _in_worker(order) if order.probes.files else run_here(order, contents)
    if findings.mistake:
        raise BadInputError(findings.mistake)
    if findings.trouble:
        raise UndecidedError(findings.trouble)
    return findings


def run_here(order: Order, contents: Contents) -> Findings:
    environment = Environment(order.python, contents)
    prober = Prober(
        environment, order.scratch, order.variables, order.share, order.subjects, order.secrets
    )
    works = declared_probes(order.probes, contents)
    names = [name for name in works if order.only is None or name in order.only]
    findings = Findings()
    with closing(prober.session) as session:
        if not order.probes.files:
            session.expect(works[name] for name in names)
        results = {
            name: prober.attempt(name, works[name], order.probes.timeout)[0]
            for name in sorted(names, key=lambda name: session.prefix(works[name]))
        }
        findings.probes = [results[name] for name in names]
        if order.probes.files:
            from smokegrid.probing.worker import run_files  # pytest is slow to import

            run_files(order, prober, findings)
    findings.notes, findings.opened = list(prober.notes), sorted(prober.opened)
    findings.doubtful = prober.session.doubtful
    return findings


def decode_order(data: bytes) -> Order:
    return msgspec.json.decode(data, type=Order, dec_hook=lambda _, text: Path(text))


def _in_worker(order: Order) -> Findings:
    """pytest gets a process per cell, and none of the user's settings."""
    answer, log = order.scratch / "findings.json", order.scratch / "pytest.log"
    home = order.scratch / "pytest"
    home.mkdir(exist_ok=True)
    bytecode = f"pycache_prefix={cache_dir() / 'bytecode' / 'harness' / 'all'}"
    start = "import sys; sys.path += sys.argv[2:]; import smokegrid.probing.worker as w; w.main()"
    variables = {k: v for k, v in order.variables.items() if not k.startswith("PYTEST_")}
    with (
        log.open("wb") as output,
        child(
            [sys.executable, "-I", "-X", bytecode, "-c", start, answer, *_harness_path()],
            env={**variables, "HOME": str(home), "TMPDIR": str(home)},
            cwd=home,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
        ) as worker,
    ):
        assert worker.stdin
        worker.stdin.write(msgspec.json.encode(order, enc_hook=str) + b"\n")
        worker.stdin.flush()  # and left open: the worker ends when it closes
        worker.wait()
    if not answer.exists():
        words = one_line(without_paths(log.read_text(errors="replace")[-300:]))
        raise UndecidedError(f"pytest ended with status {worker.returncode} and no result: {words}")
    return msgspec.json.decode(answer.read_bytes(), type=Findings)


def _harness_path() -> list[str]:
    """Where smokegrid and its dependencies are, which may be outside the usual places."""
    specs = filter(None, map(find_spec, ("smokegrid", "pytest", "msgspec", "packaging")))
    return list(dict.fromkeys(str(Path(spec.origin or "").parent.parent) for spec in specs))
