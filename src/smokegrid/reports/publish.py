"""Every format of a report, and the folder that holds them all."""

from collections.abc import Callable
from pathlib import Path

from smokegrid.model.results import Results
from smokegrid.reports.badge import badge
from smokegrid.reports.junit import junit
from smokegrid.reports.markdown import markdown
from smokegrid.reports.page import page
from smokegrid.results.store import save_results
from smokegrid.system.files import write_whole

FORMATS: dict[str, tuple[str, Callable[[Results], str]]] = {
    "md": ("table.md", markdown),
    "html": ("index.html", page),
    "junit": ("junit.xml", junit),
    "badge": ("badge.svg", badge),
}


def publish(results: Results, folder: Path) -> None:
    """results.json comes first: the other files can be made again from it."""
    save_results(results, folder)
    for name, render in FORMATS.values():
        write_whole(folder / name, render(results))
