"""Which sections a full report has, and in what order."""

from smokegrid.reports.document import Section
from smokegrid.reports.failures import failures_section, uninstallable_section, unknown_section
from smokegrid.reports.findings import bounds_section, findings_sections
from smokegrid.reports.grid import grid_section
from smokegrid.reports.layout import Layout
from smokegrid.reports.passes import warnings_section, works_section
from smokegrid.reports.probes import probes_section, recorded_section
from smokegrid.reports.scope import tested_section, untested_section


def sections(layout: Layout) -> list[Section]:
    """An audit's grid already says what works, in about as few rows."""
    found = [
        *([] if layout.audit else [works_section(layout)]),
        grid_section(layout, signs=True),
        failures_section(layout),
        *findings_sections(layout),
        unknown_section(layout),
        bounds_section(layout),
        warnings_section(layout),
        tested_section(layout),
        untested_section(layout),
        uninstallable_section(layout),
        probes_section(layout),
        recorded_section(layout),
    ]
    return sorted(filter(None, found), key=lambda section: section.folded)
