"""smokegrid init"""

import argparse
import re
import shlex
import sys
from importlib.resources import files
from pathlib import Path

import tomli_w

from smokegrid.model.errors import BadInputError, Status
from smokegrid.system.files import write_whole
from smokegrid.workflows.check.starter import starter_matrix
from smokegrid.workflows.check.targets import is_project


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        nargs="?",
        type=Path,
        default=Path(),
        metavar="DIR",
        help="a project, whose dependencies the matrix tests; any other folder gets an example",
    )
    parser.add_argument("--name", default="stack", help="of the matrix (default: stack)")


def main(args: argparse.Namespace) -> int:
    name, folder = args.name, args.folder
    if not re.fullmatch(r"[A-Za-z0-9][\w-]*", name, re.ASCII):
        raise BadInputError(f"--name {name}: use letters, digits, - and _")
    if folder.exists() and not folder.is_dir():
        raise BadInputError(f"{folder} is a file, not a folder")
    words = {
        "NAME": name,
        "MODULE": name.replace("-", "_"),
        "PYTHON": "{}.{}".format(*sys.version_info),
    }
    matrix = folder / "matrices" / f"{name}.toml"
    starters = {matrix: "matrix.toml", folder / "smoke" / f"test_{words['MODULE']}.py": "probe.py"}
    if is_project(folder):
        starters = {matrix: "project.toml"}
        words |= _project_words(folder)
    for path in starters:
        if path.exists():
            raise BadInputError(f"{path} already exists, so nothing was written; try --name")
    for path, starter in {**starters, folder / "noxfile.py": "noxfile.py"}.items():
        text = (files("smokegrid.cli") / "starter" / f"{starter}.txt").read_text()
        text = re.sub(r"@([A-Z]+)@", lambda found: words[found[1]], text)
        if path.exists():
            print(f"Kept {path}. These sessions could go in it:\n\n{text}")
        else:
            write_whole(path, text.rstrip() + "\n")
            print(f"Wrote {path}")
    print(f"Run it with: smokegrid run {shlex.quote(str(matrix))}")
    return Status.DONE


def _project_words(folder: Path) -> dict[str, str]:
    """The parts of the matrix file that come from the project, as TOML."""
    matrix = starter_matrix(folder)
    supported = ""
    if matrix.supported:
        supported = (
            "\n# The cells that `smokegrid gate` demands: those that the project declares.\n"
        )
        supported += tomli_w.dumps({"supported": matrix.supported})
    return {
        "PROJECT": re.sub(r"[^\w.-]+", " ", matrix.project),
        "PYTHON": matrix.python,
        "SUPPORTED": supported,
        "REQUIRES": tomli_w.dumps({"requires": matrix.requires}),
        "AXES": tomli_w.dumps(matrix.axes),
    }
