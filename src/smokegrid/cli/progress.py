"""Showing cells as they finish: a bar on a terminal, plain lines anywhere else."""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from smokegrid.engine.engine import Engine, Progress
from smokegrid.engine.options import EngineOptions
from smokegrid.model.results import VERDICTS, CellResult
from smokegrid.model.text import count, one_line
from smokegrid.results.selection import label
from smokegrid.system.host import this_platform


class LineProgress(Progress):
    """A line for each cell that says something new. Conflicts and reused cells are only counted."""

    def __init__(self, brief: bool = False) -> None:
        self._brief = brief  # no reasons, and no lines for a single cell
        self._total = 0
        self._counts: Counter[str] = Counter()

    def start(self, total: int) -> None:
        self._total += total
        if self._shows_lines:
            self._print(f"Running {count(total, 'cell')}")

    def done(self, result: CellResult) -> None:
        self._counts[result.verdict] += 1
        if self._shows_lines and result.verdict != "conflict" and not result.reused:
            place = f"[{self._counts.total():>{len(str(self._total))}}/{self._total}]"
            text = _describe(result, "" if self._brief else result.reason)
            self._print(f"{place} {result.verdict:<9} {text}", result.verdict)

    def close(self) -> None:
        if self._total and not self._brief:
            self._print(f"[{self._counts.total()}/{self._total}] {self._tally()}")
        self._total = 0
        self._counts.clear()

    @property
    def _shows_lines(self) -> bool:
        return self._total > 1 or not self._brief

    def _tally(self) -> str:
        parts = []
        for verdict in VERDICTS:
            if self._counts[verdict]:
                parts.append(f"{self._counts[verdict]} {verdict}")
        return ", ".join(parts) or "none finished"

    def _print(self, line: str, verdict: str = "") -> None:
        print(line, file=sys.stderr, flush=True)


class BarProgress(LineProgress):
    """The same lines, above a bar with the counts."""

    def __init__(self, brief: bool = False) -> None:
        from rich import console, progress  # slow to import

        super().__init__(brief)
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

    def done(self, result: CellResult) -> None:
        super().done(result)
        self._bar.update(self._task, advance=1, description=self._tally())

    def close(self) -> None:
        self._bar.stop()

    def _print(self, line: str, verdict: str = "") -> None:
        style = {"pass": "green", "undecided": "yellow"}.get(verdict, "red")
        self._bar.console.print(
            line, style=style, markup=False, emoji=False, highlight=False, no_wrap=True
        )


@contextmanager
def engine_with_progress(options: EngineOptions, *, brief: bool = False) -> Iterator[Engine]:
    """An engine whose work is shown on standard error; ``brief`` if a report will give reasons."""
    progress = BarProgress(brief) if sys.stderr.isatty() else LineProgress(brief)
    try:
        with Engine(options, progress) as engine:
            yield engine
    finally:
        progress.close()


def _describe(result: CellResult, reason: str) -> str:
    text = label(result)
    if result.platform not in (None, this_platform()) and str(result.platform) not in text:
        text += f" on {result.platform}"
    if result.seconds:
        text += f" ({result.seconds:g} s)"
    if reason:
        text += f": {reason}"
    return one_line(text, 400)
