"""The pytest plugin that gives probes their ``cell`` fixture.

pytest loads this wherever smokegrid is installed, so it imports the rest only when it is used.
"""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from smokegrid.engine.probing.fixture import Cell, CellError

__all__ = ["Cell", "CellError"]

_MARKS = (
    'level(name, target): "import" (the default), "compile" or "run"; target is a GPU, as "sm90"',
    "decides(when): the probe decides only in cells that meet these requirements",
    "advisory: the probe is shown, and never decides",
    "fact: where it does not decide, the probe only records how things are",
    "needs(package, nvcc, gpu, capability): skip the probe where one is missing",
    "control(name): a probe that must pass, or else this one's outcome is not known",
    "interpreter(name): the probes of a file that give the same name share one interpreter",
    "method(text): how the probe finds out, where that is not by running",
)


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(name)
    from smokegrid.engine.probing import fixture

    return getattr(fixture, name)


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("smokegrid", "the cell that probes run against")
    group.addoption("--cell-python", metavar="PYTHON", help="an interpreter that already exists")
    group.addoption("--cell-matrix", metavar="MATRIX", help="a matrix file or bundled name")
    group.addoption(
        "--cell",
        action="append",
        default=[],
        metavar="NAME==V",
        help="with --cell-matrix, once for each axis: the cell to build",
    )


def pytest_configure(config: pytest.Config) -> None:
    for mark in _MARKS:
        config.addinivalue_line("markers", mark)


def pytest_sessionstart(session: pytest.Session) -> None:
    config = session.config
    given = [config.getoption(name) for name in ("--cell-python", "--cell-matrix", "--cell")]
    if any(given):
        from smokegrid.model.errors import SmokegridError
        from smokegrid.workflows.single_cell import open_collector

        cleanup = ExitStack()
        config.add_cleanup(cleanup.close)
        try:
            config.pluginmanager.register(open_collector(cleanup, *given))
        except SmokegridError as error:
            raise pytest.UsageError(str(error)) from None


@pytest.fixture
def cell(request: pytest.FixtureRequest) -> Iterator["Cell"]:
    """Runs imports, statements and functions in the cell's interpreter."""
    from smokegrid.engine.probing.collector import Collector

    plugins = request.config.pluginmanager.get_plugins()
    collector = next((plugin for plugin in plugins if isinstance(plugin, Collector)), None)
    if not collector:
        pytest.exit(
            "probes need a cell: pass --cell-python PYTHON, "
            "or --cell-matrix MATRIX with --cell NAME==V for each axis",
            pytest.ExitCode.USAGE_ERROR,
        )
    yield from collector.open_cell(request.node)
