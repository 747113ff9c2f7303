"""Each session sets up what it needs and calls the package. Arguments after -- are passed on."""

import sys
from pathlib import Path

import nox

nox.needs_version = ">=2025.5.1"
nox.options.default_venv_backend = "uv|virtualenv"
nox.options.reuse_venv = "yes"

ROOT = Path(__file__).parent
MATRICES = sorted(file.stem for file in (ROOT / "matrices").glob("*.toml"))
GROUPS = nox.project.load_toml(ROOT / "pyproject.toml")["dependency-groups"]
PYTEST = ("pytest", "--numprocesses=auto", "--dist=loadfile")


def install(session: nox.Session, *groups: str, extras: str = "") -> None:
    """Settings that steer an installer are for the cells, if anything, and not for the harness."""
    unset = dict.fromkeys(("UV_OVERRIDE", "UV_CONSTRAINT", "UV_EXCLUDE_NEWER", "PYTHONPATH"))
    tools = [tool for group in groups for tool in GROUPS[group]]
    session.install("--editable", f".{extras}", *tools, env=unset)


def smokegrid(session: nox.Session, *arguments: str) -> None:
    install(session)
    session.run("smokegrid", *arguments, *session.posargs, stderr=sys.stderr)


def run_matrix(session: nox.Session, name: str, *arguments: str) -> None:
    """If a bundled matrix's Python is nowhere on this machine, uv is asked to download it."""
    install(session)
    file = ROOT / "matrices" / f"{name}.toml"
    for version in nox.project.load_toml(file).get("python", []) if name in MATRICES else []:
        session.run("python", "-m", "smokegrid.packages.interpreters", version, log=False)
    session.run("smokegrid", "run", name, *arguments, *session.posargs, stderr=sys.stderr)


@nox.session
def matrix(session: nox.Session) -> None:
    """Run the tilelang matrix, and write reports/tilelang."""
    run_matrix(session, "tilelang")


def add_matrix_session(name: str) -> None:
    def run(session: nox.Session) -> None:
        run_matrix(session, name)

    run.__doc__ = f"Run the {name} matrix, and write reports/{name}."
    nox.session(name=name, default=False)(run)


for name in MATRICES:
    add_matrix_session(name)


@nox.session(default=False)
def cell(session: nox.Session) -> None:
    """Run one cell: nox -s cell -- [MATRIX] NAME==V ..."""
    if not session.posargs:
        session.error("name the cell, as in: nox -s cell -- tilelang==0.1.11 tile-kernels==1.0.0")
    name = "tilelang" if "=" in session.posargs[0] else session.posargs.pop(0)
    run_matrix(session, name, "--only")


@nox.session(default=False)
def gate(session: nox.Session) -> None:
    """Run the cells that matter, then gate: nox -s gate -- [MATRIX] [--baseline RESULTS]"""
    named = session.posargs and not session.posargs[0].startswith("-")
    smokegrid(session, "gate", "--run", session.posargs.pop(0) if named else "tilelang")


@nox.session(default=False)
def audit(session: nox.Session) -> None:
    """Audit a project's lock: nox -s audit -- PROJECT [--import MODULE]"""
    smokegrid(session, "audit")


@nox.session(default=False)
def incidents(session: nox.Session) -> None:
    """Replay public incidents on the real packages."""
    install(session)
    session.run("pytest", "examples/incidents", *session.posargs)


@nox.session(default=False)
def upgrades(session: nox.Session) -> None:
    """Run check on both sides of public breaks, and confirm each fix with plain uv."""
    install(session)
    session.run("pytest", "examples/upgrades", "-rxf", *session.posargs)


@nox.session(default=False)
def bench(session: nox.Session) -> None:
    """Time smokegrid beside plain nox and tox-uv. Takes about an hour on 2 cores."""
    install(session, "bench", extras="[emulate]")
    session.run("python", "benchmarks/bench.py", *session.posargs)


@nox.session(default=False)
def docs(session: nox.Session) -> None:
    """Refresh the manual's generated pages, or check them with -- --check, and build site/."""
    install(session, "docs")
    session.run("python", "docs/generate.py", *session.posargs)
    session.run("mkdocs", "build", "--strict")


@nox.session(default=False)
def tests(session: nox.Session) -> None:
    """Run the harness's tests, on tiny wheels."""
    install(session, "test", extras="[ray,emulate]")
    session.run(*PYTEST, *session.posargs)


@nox.session(default=False, venv_backend="uv")
def floors(session: nox.Session) -> None:
    """Run the tests with each of smokegrid's dependencies at its declared floor."""
    # create_tmp() would move TMPDIR into this checkout, and the tests' folders into its project.
    lowest = session.cache_dir / "floors.txt"
    resolve = (
        "pip",
        "compile",
        "--quiet",
        "--resolution=lowest-direct",
        "--all-extras",
        "--no-deps",
    )
    session.run_install("uv", *resolve, "--upgrade", "pyproject.toml", f"--output-file={lowest}")
    session.install("--editable", ".[ray,emulate]", *GROUPS["test"], f"--constraint={lowest}")
    session.run(*PYTEST, *session.posargs)


@nox.session(default=False)
def bounds(session: nox.Session) -> None:
    """Check smokegrid's own declared ranges with smokegrid bounds. -- --write corrects them."""
    smokegrid(session, "bounds", str(ROOT))


@nox.session(name="slice", default=False)
def real_slice(session: nox.Session) -> None:
    """Check four real tilelang cells, and some emulated ones, against their known verdicts."""
    install(session, "test", extras="[emulate]")
    files = ("tests/test_real_slice.py", "tests/test_real_emulation.py")
    session.run("pytest", "-m", "real", *files, *session.posargs)


@nox.session(default=False)
def agreement(session: nox.Session) -> None:
    """Compare with plain uv on 30 popular packages and Python 3.9 to 3.13. Narrow with -- -k."""
    install(session, "test")
    session.run("pytest", "-m", "real", "tests/test_agreement.py", *session.posargs)


@nox.session(name="lock-tools", default=False)
def lock_tools(session: nox.Session) -> None:
    """Compare the lock readers with what Poetry, PDM and Pipenv install."""
    install(session, "test")
    session.run("pytest", "-m", "real", "tests/test_lock_tools.py", *session.posargs)


@nox.session(default=False)
def lint(session: nox.Session) -> None:
    """Run ruff on all code, and mypy and import-linter on the source."""
    install(session, "lint", extras="[emulate]")
    session.run("ruff", "check", ".")
    session.run("ruff", "format", "--check", ".")
    session.run("mypy")
    session.run("lint-imports")
