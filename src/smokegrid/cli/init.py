"""smokegrid init"""

import argparse
import re
import shlex
import sys
from importlib.resources import files
from pathlib import Path

from smokegrid.model.errors import BadInputError, Status
from smokegrid.system.files import write_whole


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", type=Path, default=Path(), metavar="DIR")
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
    matrix, noxfile = folder / "matrices" / f"{name}.toml", folder / "noxfile.py"
    probe = folder / "smoke" / f"test_{words['MODULE']}.py"
    for path in (matrix, probe):
        if path.exists():
            raise BadInputError(f"{path} already exists, so nothing was written; try --name")
    for path, starter in ((matrix, "matrix.toml"), (probe, "probe.py"), (noxfile, "noxfile.py")):
        text = (files("smokegrid.cli") / "starter" / f"{starter}.txt").read_text()
        text = re.sub(r"@([A-Z]+)@", lambda found: words[found[1]], text)
        if path.exists():
            print(f"Kept {path}. These sessions could go in it:\n\n{text}")
        else:
            write_whole(path, text)
            print(f"Wrote {path}")
    print(f"Run it with: smokegrid run {shlex.quote(str(matrix))}")
    return Status.DONE
