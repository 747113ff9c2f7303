"""Tiny wheels for tests."""

import base64
import hashlib
import zipfile
from pathlib import Path

BACKEND = """
import glob, os, shutil, tarfile

def build_wheel(out, config_settings=None, metadata_directory=None):
    return os.path.basename(shutil.copy(glob.glob("*.whl")[0], out))

def build_sdist(out, config_settings=None):
    with tarfile.open(out + "/mine-1.tar.gz", "w:gz") as archive:
        archive.add(".", "mine-1")
    return "mine-1.tar.gz"
"""
PYPROJECT = """
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]
[project]
name = "mine"
version = "1"
"""


def build_wheel(
    folder, name, version="1.0", files=None, requires=(), tag="py3-none-any", metadata=""
):
    """Write a wheel. ``files`` maps paths to text, or is the text of the package's __init__."""
    module = name.replace("-", "_")
    if not isinstance(files, dict):
        files = {f"{module}/__init__.py": files or ""}
    info = f"{module}-{version}.dist-info"
    lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    lines += [f"Requires-Dist: {requirement}" for requirement in requires]
    contents = {
        **files,
        f"{info}/METADATA": "\n".join([*lines, *metadata.splitlines()]) + "\n",
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
    }
    path = Path(folder) / f"{module}-{version}-{tag}.whl"
    path.parent.mkdir(parents=True, exist_ok=True)
    record = []
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for member, content in contents.items():
            data = content.encode() if isinstance(content, str) else content
            archive.writestr(member, data)
            sha = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
            record.append(f"{member},sha256={sha},{len(data)}")
        archive.writestr(f"{info}/RECORD", "\n".join([*record, f"{info}/RECORD,,"]) + "\n")
    return path


def build_project(folder, code="", requires=(), name="mine"):
    """Write a project whose build needs no other package."""
    build_wheel(folder, name, "1", code, requires)
    pyproject = f"{PYPROJECT.replace('mine', name)}dependencies = {list(requires)}\n"
    (folder / "pyproject.toml").write_text(pyproject)
    (folder / "backend.py").write_text(BACKEND.replace("mine", name))
