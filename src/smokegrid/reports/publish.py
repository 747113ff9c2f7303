"""Every format of a report, and the folder that holds them all."""

from collections.abc import Callable
from pathlib import Path

from smokegrid.model.results import Results
from smokegrid.reports.badge import badge
from smokegrid.reports.junit import junit
from smokegrid.reports.markdown import markdown
from smokegrid.reports.page import page
from smokegrid.results.store import FILE_NAME, dump_results
from smokegrid.system.files import write_together

FORMATS: dict[str, tuple[str, Callable[[Results], str]]] = {
    "md": ("table.md", markdown),
    "html": ("index.html", page),
    "junit": ("junit.xml", junit),
    "badge": ("badge.svg", badge),
}


def publish(results: Results, folder: Path) -> None:
    """Write results.json and every report to ``folder``.

    If a write fails, the files in the folder still all come from one run.
    """
    contents: dict[Path, str | bytes] = {folder / FILE_NAME: dump_results(results)}
    for name, render in FORMATS.values():
        contents[folder / name] = render(results)
    write_together(contents)
