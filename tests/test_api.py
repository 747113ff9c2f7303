"""The public Python API, and engines that share a process."""

import logging
import sys
import threading
import time

import pytest

import smokegrid
from smokegrid.engine.engine import Engine
from smokegrid.engine.options import EngineOptions
from smokegrid.model.case import Case, Coordinates, Probes, Resolve, Sources, Target

PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"


def test_the_public_names():
    assert smokegrid.__all__ == [
        "BadInputError",
        "CellResult",
        "Decision",
        "Results",
        "SmokegridError",
        "UndecidedError",
        "__version__",
        "gate",
        "load",
        "run",
    ]
    assert all(getattr(smokegrid, name) for name in smokegrid.__all__)


@pytest.fixture
def matrix(lab, monkeypatch):
    monkeypatch.chdir(lab.root)
    lab.wheel("lib", "1")
    lab.wheel("lib", "2", "raise ValueError('broken')")
    return lab.matrix('imports = "lib"\naxes = {lib = ["1", "2"]}')


def test_run_gate_and_load_print_nothing(lab, matrix, capfd):
    before = sorted(lab.root.iterdir())
    results = smokegrid.run(matrix)
    assert [cell.verdict for cell in results.cells] == ["pass", "fail"]
    assert sorted(lab.root.iterdir()) == before
    assert smokegrid.gate(results, supported=["lib==1"]).status == 0
    assert smokegrid.gate(results, supported=["lib>=1"]).status == 1

    narrowed = smokegrid.run("matrix.toml", only=["lib==1"], out="out")
    assert [cell.pins for cell in narrowed.cells] == [{"lib": "1"}]
    assert smokegrid.load("out") == narrowed
    assert smokegrid.gate("out", supported=["lib==2"]).status == 3
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: smokegrid.run("absent.toml"), "absent.toml"),
        (lambda: smokegrid.run("matrix.toml", only=["lbi==1"]), "lbi"),
        (lambda: smokegrid.run("matrix.toml", jobs=0), "above 0"),
        (lambda: smokegrid.run("matrix.toml", level="compiled"), "'compile'"),
        (lambda: smokegrid.load("nowhere"), "nowhere"),
    ],
)
def test_bad_input_raises(matrix, call, words):
    with pytest.raises(smokegrid.BadInputError, match=words):
        call()


def test_commands_are_logged(matrix, caplog):
    with caplog.at_level(logging.DEBUG, "smokegrid"):
        smokegrid.run(matrix, only="lib==1")
    assert "pip compile" in caplog.text
    assert "import lib" in caplog.text


def case_of(lab, name):
    sources = Sources(find_links=(str(lab.wheels),), no_index=True)
    packages = Resolve(requirements=(name,), sources=sources)
    return Case(Coordinates(), packages, Target(PYTHON), Probes(imports=(name,)))


def test_an_error_in_one_engine_leaves_another_alone(lab):
    started, may_end = lab.root / "started", lab.root / "may-end"
    waiting = f"import os, time\nos.mkdir({str(started)!r})\n"
    waiting += f"while not os.path.exists({str(may_end)!r}): time.sleep(0.05)"
    lab.wheel("slow", files=waiting)
    lab.wheel("quick")
    results = []

    def run_slow():
        with Engine(EngineOptions()) as engine:
            results.extend(engine.evaluate([case_of(lab, "slow")]))

    def cases_then_an_error():
        yield case_of(lab, "quick")
        raise RuntimeError("in the workflow")

    thread = threading.Thread(target=run_slow)
    thread.start()
    while thread.is_alive() and not started.exists():
        time.sleep(0.05)
    with pytest.raises(RuntimeError), Engine(EngineOptions()) as engine:
        list(engine.evaluate(cases_then_an_error()))
    may_end.touch()
    thread.join()
    assert [result.verdict for result in results] == ["pass"]


def test_cases_are_taken_only_as_there_is_room(lab):
    lab.wheel("quick")
    taken = []

    def endless():
        while True:
            taken.append(None)
            yield case_of(lab, "quick")

    with Engine(EngineOptions(jobs=1)) as engine:
        results = engine.evaluate(endless())
        assert next(results).verdict == "pass"
        results.close()
    assert len(taken) < 200
