"""Where the first run's time went, from the seconds in its results."""

from collections import defaultdict

from tabulate import tabulate

from smokegrid.model.results import Results


def breakdown(results: Results, job_seconds: float) -> str:
    """The seconds of a probe that was forked from tilelang's import include that import."""
    spent: dict[str, float] = defaultdict(float)
    for cell in (cell for cell in results.cells if cell.probes):
        ffi, tilelang, target, kernels = (probe.seconds for probe in cell.probes)
        own = {
            "import tvm_ffi, and exit": ffi,
            "import tilelang": tilelang,
            "then tilelang.utils.target": target - tilelang,
            "then tile_kernels, and exit": kernels - tilelang,
        }
        rest = cell.seconds - sum(own.values())
        for name, seconds in {**own, "tilelang's exit, installing and file checks": rest}.items():
            spent[name] += seconds
    spent["start-up, reports, and idle jobs"] = job_seconds - sum(spent.values())
    rows = [[name, f"{x:.0f}", f"{x / job_seconds:.0%}"] for name, x in spent.items()]
    return tabulate(rows, ["First run", "Job-seconds", "Share"], "github")
