"""The matrices that ship with smokegrid, and their published results."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent


def bundled_matrices() -> dict[str, Path]:
    """Each bundled matrix's file by name: in the installed package, or else in the checkout."""
    in_wheel = _PACKAGE / "bundled" / "matrices"
    folder = in_wheel if in_wheel.is_dir() else _PACKAGE.parent.parent / "matrices"
    return {file.stem: file for file in sorted(folder.glob("*.toml"))}


def bundled_results() -> dict[str, Path]:
    """The results.json of each bundled matrix that has one."""
    found = {}
    for name, matrix in bundled_matrices().items():
        path = matrix.parent.parent / "reports" / name / "results.json"
        if path.is_file():
            found[name] = path
    return found
