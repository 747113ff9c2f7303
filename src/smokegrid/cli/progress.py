"""Showing cells as they finish: a bar on a terminal, plain lines anywhere else."""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from smokegrid.matrix.model import Cell
from smokegrid.probing.host import this_platform
from smokegrid.results.model import VERDICTS, CellResult
from smokegrid.text import count, one_line


class Lines:
    def __init__(self) -> None:
        self._total = 0
        self._counts: Counter[str] = Counter()

    def start(self, total: int) -> None:
        self._total += total
        print(f"Running {count(total, 'cell')}", file=sys.stderr, flush=True)

    def done(self, result: CellResult) -> None:
        self._counts[result.verdict] += 1
        place = f"[{self._counts.total():>{len(str(self._total))}}/{self._total}]"
        self._show(result, f"{place} {result.verdict:<9} {_describe(result)}")

    def close(self) -> None:
        pass

    def _show(self, result: CellResult, line: str) -> None:
        print(line, file=sys.stderr, flush=True)


class Bar(Lines):
    """Conflicts, which are most of a grid, only move the counts."""

    def __init__(self) -> None:
        from rich import console, progress  # slow to import

        super().__init__()
        self._bar = progress.Progress(
            progress.SpinnerColumn(),
            progress.BarColumn(20),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
            progress.TextColumn("{task.description}"),
            console=console.Console(stderr=True),
            transient=True,
        )
        self._task = self._bar.add_task("")

    def start(self, total: int) -> None:
        self._total += total
        self._bar.update(self._task, total=self._total)
        self._bar.start()

    def close(self) -> None:
        self._bar.stop()

    def _show(self, result: CellResult, line: str) -> None:
        counts = ", ".join(f"{self._counts[x]} {x}" for x in VERDICTS if self._counts[x])
        self._bar.update(self._task, advance=1, description=counts)
        if result.verdict != "conflict" and not result.reused:
            style = {"pass": "green", "undecided": "yellow"}.get(result.verdict, "red")
            self._bar.console.print(
                line, style=style, markup=False, emoji=False, highlight=False, no_wrap=True
            )


@contextmanager
def show_progress() -> Iterator[Lines]:
    progress = Bar() if sys.stderr.isatty() else Lines()
    try:
        yield progress
    finally:
        progress.close()


def _describe(result: CellResult) -> str:
    pins = (
        str(Cell(result.python, result.pins))
        if len(result.pins) < 8
        else f"{len(result.pins)} pins"
    )
    pins += "" if result.platform in (None, this_platform()) else f" on {result.platform}"
    how = " (reused)" if result.reused else f" ({result.seconds:g} s)" if result.seconds else ""
    return one_line(f"{pins}{how}{': ' if result.reason else ''}{result.reason}", 400)
