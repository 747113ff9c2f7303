"""Locked combinations that earlier results know to be broken, or to fail an advisory probe."""

import re
from collections.abc import Iterator, Mapping, Sequence

from packaging.utils import canonicalize_name

from smokegrid.model.results import BROKEN, CellResult, ProbeResult, Results
from smokegrid.model.text import one_line, without_addresses, without_credentials, without_paths
from smokegrid.packages.locks.model import LockedCell, public_version
from smokegrid.results.nearest import nearest_passing
from smokegrid.workflows.audit.findings.places import Sighting

Pins = Mapping[str, str | None]


def find_known(cells: Sequence[LockedCell], known: Sequence[Results]) -> Iterator[Sighting]:
    for results in known:
        probed = [x for x in results.cells if x.verdict in ("pass", *BROKEN) and _subject(x)]
        for cell in cells:
            yield from _sightings(cell, probed)


def spell_pins(pins: Pins) -> str:
    return " ".join(f"{name}=={version or 'absent'}" for name, version in pins.items())


def _subject(result: CellResult) -> Pins:
    """What a cell tested. An audit's pins are the whole lock, of which it installed a part."""
    if isinstance(result.extra, str | None) and result.installed:
        return {name: v for name, v in result.pins.items() if name in result.installed}
    return result.pins


def _sightings(cell: LockedCell, probed: Sequence[CellResult]) -> Iterator[Sighting]:
    alike = [result for result in probed if _agrees(cell, _subject(result))]
    alike = [result for result in alike if _same_python(result, cell)] or alike
    alike = [result for result in alike if result.platform == cell.target.platform] or alike
    exact = [result for result in alike if not _lacking(cell, result)]
    if not (witnesses := exact or alike):
        return
    first = witnesses[0]
    if exact and all(result.verdict in BROKEN for result in exact):
        failed = next((p for p in first.probes if p.failed and p.decides), None)
        yield _sighting("known-broken", cell, first, failed, probed)
        return
    shared = [
        probe
        for probe in first.probes
        if all(any(p.failed and p.name == probe.name for p in x.probes) for x in witnesses)
        and (exact or _needs_only_what_is_locked(probe, cell, first))
    ]
    if deciding := [probe for probe in shared if probe.decides]:
        yield _sighting("known-broken", cell, first, deciding[0], probed)
    else:
        for probe in shared:
            if not _merely_moved(probe, first, probed):
                yield _sighting("known-advisory", cell, first, probe, probed)


def _merely_moved(probe: ProbeResult, result: CellResult, probed: Sequence[CellResult]) -> bool:
    """Probes for a name's old and new place: every cell fails one, and nothing is wrong."""
    failing = {p.name for p in result.probes if p.failed}
    others = [
        x for x in probed if any(p.name == probe.name and p.outcome == "pass" for p in x.probes)
    ]
    traded = (any(_misses_a_name(p) and p.name not in failing for p in x.probes) for x in others)
    return _misses_a_name(probe) and bool(others) and all(traded)


def _misses_a_name(probe: ProbeResult) -> bool:
    return probe.failed and bool(probe.blame and probe.blame.missing)


def _same_python(result: CellResult, cell: LockedCell) -> bool:
    return result.python.split(".")[:2] == cell.target.python.split(".")


def _agrees(cell: LockedCell, pins: Pins) -> bool:
    """The lock has some of these packages, and each of those at that version."""
    shared = [name for name in pins if name in cell.packages]
    return bool(shared) and all(_same(cell.packages[name].version, pins[name]) for name in shared)


def _same(locked: str, tested: str | None) -> bool:
    version = public_version(locked)
    return locked == tested or (version is not None and version == public_version(tested or ""))


def _lacking(cell: LockedCell, result: CellResult) -> set[str]:
    return {name for name, v in _subject(result).items() if v and name not in cell.packages}


def _involved(probe: ProbeResult, result: CellResult) -> list[str]:
    """The tested packages that a failure names, the one that lacks something first."""
    blame = (probe.blame.lacker, probe.blame.asker) if probe.blame else ()
    words = canonicalize_name(
        " ".join((*filter(None, blame), probe.name, probe.cause, probe.error))
    )
    found = {
        name: match.start()
        for name in _subject(result)
        if (match := re.search(rf"(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])", words))
    }
    return sorted(found, key=found.__getitem__)


def _needs_only_what_is_locked(probe: ProbeResult, cell: LockedCell, result: CellResult) -> bool:
    """Whether a failure carries over to a lock that has only some of the tested packages."""
    if probe.blame and probe.blame.missing and not probe.blame.asker:
        return False  # only the probe wanted that name, perhaps on behalf of an absent package
    involved = set(_involved(probe, result))
    return bool(involved) and not involved & _lacking(cell, result)


def _sighting(
    kind: str,
    cell: LockedCell,
    result: CellResult,
    probe: ProbeResult | None,
    probed: Sequence[CellResult],
) -> Sighting:
    pins = {name: v for name, v in _subject(result).items() if name in cell.packages}
    involved = [name for name in (_involved(probe, result) if probe else []) if name in pins]
    cause = (probe.cause or probe.error) if probe else ""
    if kind == "known-broken":
        what, cause = "is known to be broken", cause or result.reason or result.verdict
    else:
        what = f"is known to fail the advisory probe {probe.name if probe else ''}"
    shown = pins if len(pins) <= 6 else {name: pins[name] for name in involved or list(pins)[:6]}
    text = f"{spell_pins(shown)}, locked for {{where}}, {what}"
    text += "" if _same_python(result, cell) else f" (seen on Python {result.python})"
    text += f": {one_line(cause, 200)}" if cause else ""
    name = probe.name if probe else None
    clear = [x for x in probed if not any(p.failed and p.name == name for p in x.probes)]
    better = nearest_passing(result, clear) or result
    if change := {n: v for n, v in better.pins.items() if n in pins and v != pins[n]}:
        text += f"; it passes with {spell_pins(change)}"
    public = without_paths(without_addresses(without_credentials(text)))
    return Sighting(kind, (involved or list(pins))[0], public, cell)
