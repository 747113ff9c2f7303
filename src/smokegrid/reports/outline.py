"""Which sections a written report has, and in what order."""

from smokegrid.reports import failures, passes, scope
from smokegrid.reports.document import Section
from smokegrid.reports.grid import grid_section
from smokegrid.reports.layout import Layout


def sections(layout: Layout, *, full: bool = True) -> list[Section]:
    """The sections that follow the pins. A full report adds the evidence behind them."""
    found = [
        grid_section(layout, signs=True, full=full),
        failures.failures_section(layout, full=full),
        *failures.findings_sections(layout),
        failures.caveats_section(layout, full=full),
        failures.uninstallable_section(layout, full=full),
        failures.unknown_section(layout, full=full),
        scope.hosts_section(layout),
        scope.untested_section(layout),
    ]
    if full:
        if not layout.audit:  # its grid already says what works, in about as few rows
            found += passes.works_sections(layout, full=True)
        found += [
            failures.bounds_section(layout),
            scope.tested_section(layout),
            scope.probes_section(layout),
            scope.recorded_section(layout),
        ]
    return sorted(filter(None, found), key=lambda section: section.folded)
