"""smokegrid beside plain nox and tox-uv. Run it on a quiet machine: nox -s bench"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import peers
from breakdown import breakdown
from measure import Cost, measure
from tabulate import tabulate
from uv import find_uv_bin

from smokegrid.engine.options import default_jobs
from smokegrid.matrix.load import load_matrix
from smokegrid.packages.interpreters import find_interpreter
from smokegrid.results.store import load_results

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from support.wheels import build_wheel

GRID = Path(__file__).with_name("grid.toml").resolve()
PARTS = ("smokegrid", "nox", "tox-uv", "scale")
ADDED = "0.1.8.post2"  # a release of apache-tvm-ffi that the grid lacks


class Bench:
    def __init__(self, root: Path, jobs: int) -> None:
        self.root, self.jobs, self.matrix = root, jobs, load_matrix(str(GRID))
        self.python = find_interpreter(self.matrix.pythons[0]).path
        self.costs: dict[str, Cost] = {}
        self.remarks: dict[str, str] = {}
        programs = (sys.executable, self.python)
        self.env = {
            **{name: value for name, value in os.environ.items() if not name.startswith("PYTHON")},
            "PATH": os.pathsep.join([*map(os.path.dirname, programs), *os.get_exec_path()]),
            "UV_EXCLUDE_NEWER": self.matrix.sources.exclude_newer or "",
        }

    def download(self) -> None:
        """Install every cell once, so that each contestant finds the wheels in uv's cache."""
        uv, venv = find_uv_bin(), self.root / "warm"
        subprocess.run([uv, "venv", "-q", f"--python={self.python}", venv], check=True)
        for cell in peers.requirements(self.matrix):
            command = [uv, "pip", "install", f"--python={venv}", "--only-binary=:all:", *cell]
            subprocess.run(command, env=self.env, capture_output=True)

    def peer(self, name: str) -> None:
        folder = self.root / name
        self._record(
            name, measure(peers.set_up(name, self.matrix, folder, self.jobs), folder, self.env)
        )
        self.remarks[name] = f"last import works in {len(list((folder / 'passed').iterdir()))}"
        subprocess.run(["rm", "-rf", folder], check=True)

    def smokegrid(self, name: str, folder: Path, *arguments: str | Path) -> None:
        folder.mkdir(exist_ok=True)
        command = [
            sys.executable,
            "-m",
            "smokegrid",
            "run",
            *arguments,
            "--out=out",
            f"-j{self.jobs}",
        ]
        env = {**self.env, "SMOKEGRID_CACHE_DIR": str(folder / "cache")}
        self._record(name, measure(command, folder, env))
        cells = load_results(folder / "out").cells
        counts = Counter(cell.verdict for cell in cells)
        probed = sum(bool(cell.probes) and not cell.reused for cell in cells)
        verdicts = ", ".join(f"{number} {verdict}" for verdict, number in sorted(counts.items()))
        last = sum(bool(cell.probes) and cell.probes[-1].outcome == "pass" for cell in cells)
        self.remarks[name] = f"{verdicts}; {probed} probed; last import works in {last}"

    def grid(self) -> None:
        folder, axis = self.root / "smokegrid", self.matrix.axes[-1]
        longer = ",".join([ADDED, *(str(version) for (version,) in axis.rows)])
        self.smokegrid("smokegrid, first run", folder, GRID)
        job_seconds = self.costs["smokegrid, first run"].seconds * self.jobs
        print(breakdown(load_results(folder / "out"), job_seconds), end="\n\n")
        self.smokegrid("smokegrid, nothing changed", folder, GRID)
        self.smokegrid(
            "smokegrid, one release added", folder, GRID, f"--axis={axis.names[0]}={longer}"
        )

    def scale(self) -> None:
        for size in (10, 100):
            folder = self.root / f"scale-{size}"
            for name, versions in (("left", size), ("right", 10)):
                for version in range(versions):
                    build_wheel(folder / "wheels", name, str(version))
            axes = ("--axis=left=*", "--axis=right=*", "--import=left", "--import=right")
            sources = ("--no-index", "--find-links=wheels")
            self.smokegrid(f"{size * 10} tiny cells", folder, *axes, *sources)

    def table(self) -> str:
        fastest = min(
            (self.costs[x].seconds for x in ("nox", "tox-uv") if x in self.costs), default=0
        )
        rows = [
            [
                name,
                f"{cost.seconds:.1f}",
                f"{fastest / cost.seconds:.2f}x" if fastest and "tiny" not in name else "",
                *(f"{size / 1e6:,.0f}" for size in (cost.own_memory, cost.all_memory, cost.disk)),
                self.remarks[name],
            ]
            for name, cost in self.costs.items()
        ]
        headers = [
            "Run",
            "Seconds",
            "Against the faster peer",
            "Own MB",
            "All MB",
            "Disk MB",
            "Cells",
        ]
        return tabulate(rows, headers, "github", disable_numparse=True)

    def _record(self, name: str, cost: Cost) -> None:
        self.costs[name] = cost
        print(f"{name}: {cost.seconds:.1f} s", file=sys.stderr, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--jobs", type=int, default=default_jobs())
    parser.add_argument("--downloaded", action="store_true", help="uv's cache has the wheels")
    args = parser.parse_args()
    # Beside uv's cache, since hard links do not cross file systems.
    cache = subprocess.check_output([find_uv_bin(), "cache", "dir"], text=True).strip()
    Path(cache).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="bench-", dir=Path(cache).parent) as root:
        bench = Bench(Path(root), args.jobs)
        if not args.downloaded and set(args.only) != {"scale"}:
            bench.download()
        for part in args.only:
            if part == "smokegrid":
                bench.grid()
            elif part == "scale":
                bench.scale()
            else:
                bench.peer(part)
    print(bench.table())


if __name__ == "__main__":
    main()
