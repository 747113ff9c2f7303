"""Keeping another host's evidence when a run writes over results that hold it.

Evidence is kept only from a host that can test more than this run's, such as one with a GPU, and
only while it is still true of the cell: with the same packages, and the same probes. A cell that
was emulated beside a native run is kept while the same holds of that native cell.
"""

from collections import Counter
from dataclasses import dataclass

from msgspec.structs import replace

from smokegrid.model.results import (
    BROKEN,
    FAILED,
    UNINSTALLABLE,
    CellResult,
    Gpu,
    Host,
    HostRun,
    Results,
)
from smokegrid.model.text import listed
from smokegrid.results.causes import probe_names
from smokegrid.results.compare import changed_probes
from smokegrid.results.join import NOTE_KIND, CellRun, indirectness, join_cells, runs_of
from smokegrid.results.selection import moved


@dataclass(frozen=True)
class KeptEvidence:
    """A run's results with the evidence that was kept, and a count of cells for each outcome."""

    results: Results
    kept: Counter[str]  # by host
    dropped: Counter[tuple[str, str]]  # by host and reason


def keep_evidence(results: Results, earlier: Results) -> KeptEvidence:
    """Add to ``results`` what other hosts found in ``earlier``, where it still holds."""
    cells = {cell.key: cell for cell in results.cells}
    own_cells = dict(cells)
    kept: Counter[str] = Counter()
    dropped: Counter[tuple[str, str]] = Counter()
    probe_change = _probe_change(earlier, results)
    kept_hosts: set[str] = set()
    for old, native in _emulated_elsewhere(earlier, results):
        source = f"emulated {old.platform}"
        if reason := probe_change or _native_change(native, own_cells.get(native.key)):
            dropped[source, reason] += 1
        else:
            kept[source] += 1
            kept_hosts.update(run.host for run in runs_of(old))
            cells[old.key] = replace(old, reused=True)
    for old in earlier.cells:
        own = own_cells.get(old.key)
        shares = []
        for run in runs_of(old):
            if run.host in results.hosts or not run.installed or old.emulated:
                continue
            share = _share_of(old, run)
            if not _tests_more(earlier.hosts.get(run.host, Host()), share, results, own):
                continue
            if reason := probe_change or _package_change(old, own):
                dropped[run.host, reason] += 1
            else:
                kept[run.host] += 1
                shares.append(share)
        if own and shares:
            cells[old.key] = _with_shares(own, shares)
    if not kept:
        return KeptEvidence(results, kept, dropped)
    hosts = dict(results.hosts)
    for key, host in earlier.hosts.items():
        if key in kept or key in kept_hosts:
            hosts.setdefault(key, host)
    joined = replace(results, cells=list(cells.values()), hosts=dict(sorted(hosts.items())))
    return KeptEvidence(joined, kept, dropped)


def _emulated_elsewhere(earlier: Results, results: Results) -> list[tuple[CellResult, CellResult]]:
    """Each earlier emulated cell of a platform that this run lacks, with its native counterpart."""
    platforms = {cell.platform for cell in results.cells}
    natives = {}
    for cell in earlier.cells:
        if cell.platform in platforms and not indirectness(cell):
            natives[cell.key[:3]] = cell
    pairs = []
    for cell in earlier.cells:
        if cell.emulated and cell.platform not in platforms and cell.key[:3] in natives:
            pairs.append((cell, natives[cell.key[:3]]))
    return pairs


def _native_change(old: CellResult, own: CellResult | None) -> str:
    """Why a native cell no longer vouches for an emulated one. Empty if it still does."""
    if own and not old.installed and own.verdict == old.verdict in UNINSTALLABLE:
        return ""
    return _package_change(old, own)


def _tests_more(host: Host, share: CellResult, results: Results, own: CellResult | None) -> bool:
    """Whether a host has a platform, GPU or compiler that this run lacks, or ran more probes.

    Any other host's evidence is simply replaced, as is this machine's own from before an upgrade.
    """
    platforms: set[str] = set()
    gpus: set[Gpu] = set()
    has_nvcc = False
    for here in results.hosts.values():
        platforms.add(here.platform)
        gpus.update(here.gpus)
        has_nvcc |= bool(here.nvcc)
    if host.platform and host.platform not in platforms:
        return True
    if not gpus.issuperset(host.gpus) or (host.nvcc and not has_nvcc):
        return True
    if own is None:
        return False
    ran_there = probe_names(share, "pass", *FAILED)
    return not ran_there.isdisjoint(probe_names(own, "skipped"))


def _probe_change(earlier: Results, results: Results) -> str:
    """Why the earlier probes cannot be taken for today's. Empty if they can."""
    old, new = earlier.matrix, results.matrix
    if old.probes:
        changed = changed_probes(old, new)
        return f"the probes changed ({listed(changed)})" if changed else ""
    if old.digest and old.digest == new.digest:  # results from before each file had its hash
        return ""
    return "the matrix or its probes changed"


def _package_change(old: CellResult, own: CellResult | None) -> str:
    """Why a cell's earlier packages cannot be taken for today's. Empty if they can."""
    if own is None:
        return "this run has no such cell"
    if not own.installed:
        return f"nothing was installed here ({own.verdict})"
    before, now = old.installed, own.installed
    if old.borrowed:  # only the borrowing host ran it, and what it borrowed was never the cell's
        before, now = {}, {}
        for name in old.installed.keys() - set(old.borrowed):
            before[name] = old.installed[name]
            if name in own.installed:
                now[name] = own.installed[name]
    changes = moved(before, now)
    for name, content in own.builds.items():
        if name in before and before[name] == now[name] and old.builds.get(name) != content:
            changes.append(f"another build of {name}")
    return f"the packages changed ({listed(changes, 3)})" if changes else ""


def _share_of(cell: CellResult, run: CellRun) -> CellResult:
    """One run's part of a cell that may have been merged, as a result of its own."""
    probes = [probe for probe in cell.probes if (probe.host or cell.host) == run.host]
    notes = [note for note in cell.notes if note.kind not in (NOTE_KIND, "flaky")]
    share = replace(
        cell,
        verdict=run.verdict,
        level=run.level,
        probes=probes,
        notes=notes,
        installed=run.installed,
        borrowed=run.borrowed,
        host=run.host,
        runs=[HostRun(run.host, run.verdict, run.level, borrowed=run.borrowed, kept=True)],
        reused=True,
        flaky=cell.flaky and run.verdict in BROKEN,
    )
    for probe in probes:
        if run.verdict == probe.outcome and probe.decides and probe.why:
            return share.concluded(run.verdict, probe.why)
    if run.verdict in BROKEN or run.verdict == cell.verdict:
        return share
    return replace(share, reason="", cause="", blame=None, why=None, detail="")


def _with_shares(own: CellResult, shares: list[CellResult]) -> CellResult:
    """A cell of this run joined with other hosts' results, which never hide a failure here."""
    joined = replace(join_cells([own, *shares]), seconds=own.seconds)
    if own.verdict in ("pass", "untested"):
        return joined
    if own.verdict == "undecided" and joined.verdict in BROKEN:
        return joined
    return replace(
        joined,
        verdict=own.verdict,
        reason=own.reason,
        cause=own.cause,
        blame=own.blame,
        why=own.why,
        level=own.level,
    )
