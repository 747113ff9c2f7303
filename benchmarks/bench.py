"""smokegrid beside plain nox, tox-uv and bare uv. Run it on a quiet machine: nox -s bench"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import peers
from measure import Cost, measure
from tabulate import tabulate
from uv import find_uv_bin

import smokegrid
from smokegrid.engine.options import default_jobs
from smokegrid.matrix.load import load_matrix
from smokegrid.packages.index import list_releases
from smokegrid.packages.interpreters import find_interpreter
from smokegrid.packages.settings import Settings

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from support.wheels import build_wheel

GRID = Path(__file__).with_name("grid.toml").resolve()
PARTS = ("shared", "separate", "tiny", "check", "bounds", "emulated")
PEERS = ("nox", "tox-uv")
MARKED = "tile_kernels"  # every contestant must find that it imports in the same number of cells
CHECKED = ("torch==2.13.0", "tile-kernels==1.0.0", "apache-tvm-ffi==0.1.11")
MOST_READING_CPU = 15  # CPU-seconds, for reading that environment with an empty cache
MOST_IMPORTS = 5  # checking it takes at most as long as this many imports of MARKED
MOST_EMULATED = 1.3  # times the bare emulated import
LIBRARY, DEPENDENCY, LIBRARY_PYTHON = "rich-click==1.8.3", "typing-extensions", "3.10"


@dataclass
class Row:
    name: str
    cost: Cost
    remark: str = ""
    ratio: str = ""


class Bench:
    def __init__(self, root: Path, jobs: int, peer_names: list[str], releases: list[str]) -> None:
        self.root, self.jobs, self.peer_names = root, jobs, peer_names
        self.grid, text = root / GRID.name, GRID.read_text()
        if releases:
            text = re.sub(r"(?ms)^tilelang = .*?\]", f"tilelang = {json.dumps(releases)}", text)
        self.grid.write_text(text)
        self.matrix = load_matrix(str(self.grid))
        self.python = find_interpreter(self.matrix.pythons[0]).path
        self.rows: list[Row] = []
        self.env = {name: os.environ[name] for name in os.environ if not name.startswith("PYTHON")}
        folders = [os.path.dirname(sys.executable), os.path.dirname(self.python)]
        self.env["PATH"] = os.pathsep.join([*folders, *os.get_exec_path()])
        self.peer_env = {**self.env, "UV_EXCLUDE_NEWER": self.matrix.sources.exclude_newer or ""}

    def download(self) -> None:
        """Install every cell once, so that each contestant finds the wheels in uv's cache."""
        uv, venv = find_uv_bin(), self.root / "warm"
        subprocess.run([uv, "venv", "-q", f"--python={self.python}", venv], check=True)
        for cell in peers.requirements(self.matrix):
            command = [uv, "pip", "install", f"--python={venv}", "--only-binary=:all:", *cell]
            subprocess.run(command, env=self.peer_env, capture_output=True)

    def shared(self) -> None:
        """The grid with four imports in one interpreter, and its floor."""
        ours = self.run_smokegrid("smokegrid, one interpreter", "shared", self.grid)
        again = self.run_smokegrid("smokegrid, nothing changed", "shared", self.grid)
        theirs = []
        for peer in self.peer_names:
            folder = self.root / peer
            theirs.append(self.run_peer(f"{peer}, one interpreter", peer, self.grid, folder))
            if peer == self.peer_names[0]:
                command = peers.only_imports(self.matrix, folder, self.jobs)
                cells = len((folder / "commands").read_text().splitlines())
                floor = self.add("Only the imports", command, folder, self.env, f"{cells} cells")
            subprocess.run(["rm", "-rf", folder], check=True)
        ours.ratio = f"{as_fast(ours, theirs)}; {of_the_time(ours, floor)} of only the imports"
        again.ratio = as_fast(again, theirs)
        self.peer_names = [self.peer_names[theirs.index(min(theirs, key=seconds))]]

    def separate(self) -> None:
        """An interpreter for each import. After ``shared``, only against its faster peer."""
        grid = self.root / "separate.toml"
        imports = f"imports = {json.dumps(self.matrix.probes.import_specs)}"
        grid.write_text(re.sub(r"(?m)^imports = .*", imports, self.grid.read_text()))
        ours = self.run_smokegrid("smokegrid, four interpreters", "separate", grid)
        theirs = []
        for peer in self.peer_names:
            folder = self.root / peer
            theirs.append(self.run_peer(f"{peer}, four interpreters", peer, grid, folder))
            subprocess.run(["rm", "-rf", folder], check=True)
        ours.ratio = as_fast(ours, theirs)

    def tiny(self) -> None:
        """100 cells of two empty packages."""
        folder, names, versions = self.root / "tiny", ["left", "right"], list(map(str, range(10)))
        for name, version in product(names, versions):
            build_wheel(folder / "wheels", name, version)
        cells = [[f"left=={one}", f"right=={other}"] for one, other in product(versions, versions)]
        command = peers.bare_loop(cells, names, folder, self.jobs)
        bare = self.add("Bare loop, 100 tiny cells", command, folder, self.env)
        subprocess.run(["rm", "-rf", folder / "venvs"], check=True)

        flags = ["--no-index", "--find-links=wheels"]
        for name in names:
            flags += [f"--axis={name}={','.join(versions)}", f"--import={name}"]
        for title in ("smokegrid, 100 tiny cells", "The same, nothing changed"):
            ours = self.run_smokegrid(title, "tiny", *flags)
            ours.ratio = f"{of_the_time(ours, bare)} of the bare loop"

    def check(self) -> None:
        """``smokegrid check`` on a torch environment, beside one import in it."""
        folder, venv = self.root / "check", self.root / "checked"
        folder.mkdir()
        python = venv / "bin" / "python"
        subprocess.run([find_uv_bin(), "venv", "-q", f"--python={self.python}", venv], check=True)

        def install(tilelang: str) -> None:
            """With the bytecode of an environment that has been used."""
            command = [find_uv_bin(), "pip", "install", "-q", f"--python={venv}"]
            subprocess.run([*command, *CHECKED, tilelang], env=self.peer_env, check=True)
            subprocess.run([python, "-c", f"import {MARKED}"], env=self.env, capture_output=True)

        def run(title: str, cache: str, flag: str) -> Row:
            env = {**self.env, "SMOKEGRID_CACHE_DIR": str(folder / cache)}
            row = self.add(
                title, [sys.executable, "-m", "smokegrid", "check", venv, flag], folder, env
            )
            row.remark = (folder / "log").read_text().splitlines()[-1].partition(" in ")[0]
            return row

        install("tilelang==0.1.11")
        one = self.add(
            f"One import of {MARKED}", [python, "-c", f"import {MARKED}"], folder, self.env
        )
        first = run("Reading it, first time", "read", "--no-probe")
        first.ratio = f"limit: {MOST_READING_CPU} CPU-seconds"
        first.ratio += missed(first.cost.cpu_seconds, MOST_READING_CPU)
        run("Reading it again", "read", "--no-probe")
        rows = [run("Checking it, first time", "run", "--no-fix")]
        install("tilelang==0.1.12")
        rows.append(run("Checking it with tilelang 0.1.12", "broken", "--no-fix"))
        for row in rows:
            row.ratio = f"{of_the_time(row, one)} of one import; limit: {MOST_IMPORTS}x"
            row.ratio += missed(seconds(row) / seconds(one), MOST_IMPORTS)

    def bounds(self) -> None:
        """A false floor: ``smokegrid bounds`` beside a full scan, and beside the floor alone."""
        folder, uv, sources = self.root / "bounds", find_uv_bin(), self.matrix.sources
        folder.mkdir()
        python = find_interpreter(LIBRARY_PYTHON).path
        install = [uv, "pip", "install", "-q", "--only-binary=:all:", LIBRARY]
        for release in list_releases(DEPENDENCY, Settings.load(sources)):  # into uv's cache
            pin = f"{DEPENDENCY}=={release.version}"
            command = [*install, pin, f"--python={python}", f"--target={self.root / 'fetched'}"]
            subprocess.run(command, env=self.peer_env, capture_output=True)

        def run(title: str, out: str, *flags: str) -> Row:
            command = [sys.executable, "-m", "smokegrid", "bounds", LIBRARY, f"-j{self.jobs}"]
            command += [f"--package={DEPENDENCY}", f"--python={LIBRARY_PYTHON}", f"--out={out}"]
            command += [f"--exclude-newer={sources.exclude_newer}", *flags]
            env = {**self.env, "SMOKEGRID_CACHE_DIR": str(folder / out / "cache")}
            row = self.add(title, command, folder, env)
            answer = json.loads((folder / out / "bounds.json").read_text())
            advised = answer["dependencies"][0]["advised"]
            row.remark = f"{answer['cells_run']}; advises {DEPENDENCY}{advised}"
            return row

        ours = run("smokegrid bounds", "search")
        scan = run("A full scan (--all)", "scan", "--all")
        steps = [
            [uv, "venv", "-q", f"--python={python}", "lowest"],
            [*install, DEPENDENCY, "--python=lowest", "--resolution=lowest-direct"],
            ["lowest/bin/python", "-c", "import rich_click; print('it imports')"],
        ]
        command = ["sh", "-c", " && ".join(map(shlex.join, steps))]
        lowest = self.add("uv --resolution lowest-direct", command, folder, self.peer_env)
        outcome = (folder / "log").read_text().splitlines()[-1].partition(":")[0]
        lowest.remark = f"1; {outcome} at the declared floor, and no advice"
        ours.ratio = f"{of_the_time(ours, scan)} of the scan; {of_the_time(ours, lowest)} of uv"

    def emulated(self) -> None:
        """A cell under QEMU, beside the bare import in its environment, which has its bytecode."""
        folder, cutoff = self.root / "emulated", self.matrix.sources.exclude_newer
        flags = ["--platform=linux-aarch64", "--emulate", f"--exclude-newer={cutoff}"]
        flags += [f"--python={self.matrix.pythons[0]}", "--require=pandas", "--import=pandas"]
        env = {**self.env, "SMOKEGRID_CACHE_DIR": str(folder / "cache")}
        command = [sys.executable, "-m", "smokegrid"]
        fetch = [*command, "run", *flags, f"--env={self.root / 'fetched'}"]
        subprocess.run(fetch, env=env, check=True, stdout=sys.stderr)  # QEMU and the wheels

        rows = [self.run_smokegrid("An emulated cell, no stored bytecode", "emulated", *flags)]
        subprocess.run([*command, "cache", "clean", "environments", "results"], env=env, check=True)
        rows.append(self.run_smokegrid("An emulated cell, new environment", "emulated", *flags))
        (python,) = folder.glob("cache/environments/*/*/*/bin/python")
        bare = self.add("The bare emulated import", [python, "-c", "import pandas"], folder, env)
        for row in rows:
            row.ratio = f"{of_the_time(row, bare)} of the bare import"
        rows[1].ratio += f"; limit: {MOST_EMULATED}x"
        rows[1].ratio += missed(seconds(rows[1]) / seconds(bare), MOST_EMULATED)

    def run_peer(self, title: str, peer: str, grid: Path, folder: Path) -> Row:
        command = peers.set_up(peer, load_matrix(str(grid)), MARKED, folder, self.jobs)
        row = self.add(title, command, folder, self.peer_env)
        row.remark = f"{MARKED} imports in {len(list((folder / 'passed').iterdir()))}"
        return row

    def run_smokegrid(self, title: str, folder_name: str, *arguments: str | Path) -> Row:
        folder = self.root / folder_name
        folder.mkdir(exist_ok=True)
        command = [sys.executable, "-m", "smokegrid", "run", *arguments, f"-j{self.jobs}"]
        env = {**self.env, "SMOKEGRID_CACHE_DIR": str(folder / "cache")}
        row = self.add(title, [*command, "--out=out"], folder, env)

        cells = smokegrid.load(folder / "out").cells
        verdicts = Counter(cell.verdict for cell in cells)
        row.remark = ", ".join(f"{verdicts[verdict]} {verdict}" for verdict in sorted(verdicts))
        row.remark += f"; {sum(cell.reused for cell in cells)} reused"
        marked = [probe for cell in cells for probe in cell.probes if probe.name == MARKED]
        if marked:
            row.remark += f"; {MARKED} imports in {sum(p.outcome == 'pass' for p in marked)}"
        if not any(cell.reused for cell in cells):
            probing = sum(probe.seconds for cell in cells for probe in cell.probes)
            row.remark += f"; {probing:.0f} job-seconds in probes"
        return row

    def add(self, title: str, command, folder: Path, env: dict[str, str], remark: str = "") -> Row:
        row = Row(title, measure(command, folder, env), remark)
        self.rows.append(row)
        print(f"{title}: {row.cost.seconds:.1f} s", file=sys.stderr, flush=True)
        return row

    def table(self) -> str:
        lines = []
        for row in self.rows:
            sizes = (row.cost.own_memory, row.cost.all_memory, row.cost.disk)
            megabytes = [f"{size / 1e6:,.0f}" for size in sizes]
            times = [f"{row.cost.seconds:.1f}", f"{row.cost.cpu_seconds:.1f}"]
            lines.append([row.name, *times, row.ratio, *megabytes, row.remark])
        headers = ["Run", "Seconds", "CPU-seconds", "Ratio", "Own MB", "All MB", "Disk MB", "Cells"]
        return tabulate(lines, headers, "github", disable_numparse=True)


def seconds(row: Row) -> float:
    return row.cost.seconds


def as_fast(ours: Row, theirs: list[Row]) -> str:
    fastest = min(theirs, key=seconds)
    return f"{seconds(fastest) / seconds(ours):.2f}x as fast as {fastest.name.partition(',')[0]}"


def of_the_time(ours: Row, other: Row) -> str:
    return f"{seconds(ours) / seconds(other):.2f}x the time"


def missed(value: float, limit: float) -> str:
    return f", MISSED by {value / limit - 1:.0%}" if value > limit else ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS))
    parser.add_argument("--tilelang", nargs="+", default=[], help="only these releases")
    parser.add_argument("--jobs", type=int, default=default_jobs())
    parser.add_argument("--downloaded", action="store_true", help="uv's cache has the wheels")
    args = parser.parse_args()

    # Beside uv's cache, since hard links do not cross file systems.
    cache = Path(subprocess.check_output([find_uv_bin(), "cache", "dir"], text=True).strip())
    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="bench-", dir=cache.parent) as root:
        bench = Bench(Path(root), args.jobs, args.peers, args.tilelang)
        if not args.downloaded and set(args.only) - {"tiny", "check", "bounds", "emulated"}:
            bench.download()
        for part in args.only:
            getattr(bench, part)()
            print(bench.table(), end="\n\n", flush=True)
            bench.rows.clear()


if __name__ == "__main__":
    main()
