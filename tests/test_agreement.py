"""smokegrid and plain uv must agree on popular packages: `nox -s agreement`."""

import json
import subprocess
import sys

import pytest
from packaging.utils import canonicalize_name
from uv import find_uv_bin

from smokegrid.packages.interpreters import find_interpreter

pytestmark = pytest.mark.real

PYTHONS = ["3.9", "3.10", "3.11", "3.12", "3.13"]
PACKAGES = """
    aiohttp attrs beautifulsoup4:bs4 black boto3 celery click cryptography django fastapi flask
    grpcio:grpc httpx ipython:IPython jinja2 jsonschema lxml matplotlib numpy pandas pillow:PIL
    protobuf:google.protobuf pydantic pytest pyyaml:yaml requests rich scipy sphinx sqlalchemy
""".split()  # noqa: SIM905


def run(*command, cwd):
    return subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)


def with_plain_uv(folder, python, requirement, module):
    """What a user gets: the verdict, and the installed versions."""
    uv, interpreter = find_uv_bin(), folder / "env/bin/python"
    run(uv, "venv", f"--python={find_interpreter(python).path}", "env", cwd=folder)
    target = f"--python={interpreter}"
    done = run(uv, "pip", "install", target, "--only-binary=:all:", requirement, cwd=folder)
    assert done.returncode == 0, done.stderr
    listed = json.loads(run(uv, "pip", "list", target, "--format=json", cwd=folder).stdout)
    installed = {canonicalize_name(item["name"]): item["version"] for item in listed}
    imported = run(interpreter, "-I", "-c", f"import {module}", cwd=folder)
    return ("fail" if imported.returncode else "pass"), installed


def with_smokegrid(folder, python, module, *flags):
    command = [sys.executable, "-m", "smokegrid", "run", f"--python={python}", f"--import={module}"]
    done = run(*command, *flags, "--out=out", cwd=folder)
    assert done.returncode == 0, done.stderr
    (cell,) = json.loads((folder / "out/results.json").read_text())["cells"]
    return cell["verdict"], cell["installed"]


@pytest.mark.parametrize("python", PYTHONS)
@pytest.mark.parametrize("package", PACKAGES)
def test_smokegrid_agrees_with_plain_uv(tmp_path, monkeypatch, package, python):
    monkeypatch.setenv("SMOKEGRID_CACHE_DIR", str(tmp_path / "cache"))
    name, _, module = package.partition(":")
    module = module or name
    expected = with_plain_uv(tmp_path, python, name, module)
    assert with_smokegrid(tmp_path, python, module, f"--require={name}") == expected
    pin = f"--axis={name}={expected[1][name]}"
    assert with_smokegrid(tmp_path, python, module, pin) == expected
