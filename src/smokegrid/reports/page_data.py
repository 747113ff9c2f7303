"""The cells as the page's script reads them."""

from collections.abc import Hashable

from smokegrid.model.results import CellResult, HostRun, ProbeResult, Results
from smokegrid.model.text import clip, printable
from smokegrid.reports.failures import failure_keys
from smokegrid.reports.layout import Layout
from smokegrid.reports.marks import MEANINGS, chief_first, differences, flags, mark, notes, state
from smokegrid.results.causes import blame_sentence, cause_of, probe_cause, steady
from smokegrid.results.summary import level_reached

_MOST_TEXT = 20_000


class _Pool:
    """Cells share most of their probes and versions, so each is stored once, under a number."""

    def __init__(self) -> None:
        self.items: dict[Hashable, int] = {}

    def add(self, item: Hashable) -> int:
        return self.items.setdefault(item, len(self.items))


def page_data(layout: Layout) -> dict[str, object]:
    pool, keys = _Pool(), failure_keys(layout)
    cells = [_cell(cell, layout, pool, keys.get(id(cell), "")) for cell in layout.cells]
    return {
        "axes": [_clean((axis.name, tuple(axis.values))) for axis in layout.axes],
        "fixed": _clean(tuple((d.name, d.values[0]) for d in layout.fixed)),
        "audit": layout.audit,
        "cells": cells,
        "pool": [_clean(item) for item in pool.items],
    }


def _cell(cell: CellResult, layout: Layout, pool: _Pool, key: str) -> dict[str, object]:
    versions = {**cell.installed, **cell.pins}
    fields = {
        "state": state(cell),
        "key": key,
        "level": level_reached(cell),
        "flags": flags(cell),
    }
    return {
        "at": layout.point(cell),
        **{name: value for name, value in fields.items() if value},
        "mark": pool.add(mark(cell, key)),
        "reason": pool.add(cell.reason or cause_of(cell)),
        "detail": pool.add(cell.detail),
        "facts": pool.add(_facts(cell, layout.results)),
        "probes": [pool.add(_probe(probe)) for probe in cell.probes],
        "versions": [
            pool.add((name, versions[name] or "absent", name in cell.borrowed))
            for name in sorted(versions)
        ],
    }


def _facts(cell: CellResult, results: Results) -> tuple[tuple[str, str], ...]:
    borrowed = ", ".join(chief_first(cell.borrowed, results))
    facts = [
        ("Involved", blame_sentence(cell.blame)),
        ("Level reached", level_reached(cell) or ""),
        *((f"Note: {note.kind}", note.message) for note in notes(cell)),
        *((flag.capitalize(), MEANINGS[flag]) for flag in flags(cell) if flag != "forced"),
        ("Borrowed", borrowed and f"{borrowed}, from an existing interpreter"),
        ("Host", "" if cell.runs else cell.host),
        *(("Host", _run(run, cell, results)) for run in cell.runs),
    ]
    return tuple(fact for fact in facts if fact[1])


def _run(run: HostRun, cell: CellResult, results: Results) -> str:
    level = f" ({run.level})" if run.level else ""
    differs = ", ".join(differences(run, cell, results))
    return f"{run.host}: {run.verdict}{level}" + (f", with {differs}" if differs else "")


def _probe(probe: ProbeResult) -> tuple[object, ...]:
    skipped = "not known" if probe.unknown else "not tested"
    traits = (probe.level, "" if probe.decides else "advisory", probe.method, probe.host)
    return (
        probe.name,
        skipped if probe.outcome == "skipped" else probe.outcome,
        " · ".join(filter(None, traits)),
        probe_cause(probe),
        steady("\n\n".join(filter(None, (probe.error, probe.log)))),
        tuple(sorted(probe.recorded.items())),
    )


def _clean(item: object) -> object:
    if isinstance(item, tuple):
        return [_clean(part) for part in item]
    return clip(printable(item), _MOST_TEXT) if isinstance(item, str) else item
