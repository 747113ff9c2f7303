"""The environment variables that a probe sees. Whatever is not named here stays outside."""

import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path

from smokegrid.model.case import Probes

SEARCH_PATHS = ("PATH", "LD_LIBRARY_PATH")

_FROM_THE_HOST = re.compile(
    r"CUDA_(HOME|PATH|VISIBLE_DEVICES|DEVICE_ORDER)|NVIDIA_(VISIBLE_DEVICES|DRIVER_CAPABILITIES)"
    r"|ROCM_(HOME|PATH)|(HIP|ROCR)_VISIBLE_DEVICES|SSL_CERT_(FILE|DIR)|USER|LOGNAME"
)


def host_variables(probes: Probes) -> dict[str, str]:
    """What a probe takes from this machine, with the matrix's own variables on top."""
    variables = {"LANG": "C.UTF-8" if sys.platform == "linux" else "en_US.UTF-8"}
    for name in os.environ:
        if name in probes.pass_env or _FROM_THE_HOST.fullmatch(name):
            variables[name] = os.environ[name]
        elif name in SEARCH_PATHS:
            variables[name] = _without_python_folders(os.environ[name])
    return variables | probes.env


def passed_secrets(probes: Probes) -> set[str]:
    """The values that ``pass-env`` lets through, where they are long enough to be a token."""
    values = {os.environ.get(name, "") for name in probes.pass_env}
    return {value for value in values if len(value) >= 8}


def cell_variables(root: Path, scratch: Path, variables: Mapping[str, str]) -> dict[str, str]:
    """``variables``, with a cell's own home and temp folders, where JIT compilers keep caches."""
    own = {"VIRTUAL_ENV": str(root)}
    for name, folder in (("HOME", "home"), ("TMPDIR", "tmp"), ("XDG_CACHE_HOME", "home/.cache")):
        (scratch / folder).mkdir(parents=True, exist_ok=True)
        own[name] = str(scratch / folder)
    own |= variables
    own["PATH"] = os.pathsep.join([str(root / "bin"), variables.get("PATH") or os.defpath])
    if not own.get("LD_LIBRARY_PATH"):  # an empty one means the working folder
        own.pop("LD_LIBRARY_PATH", None)
    return own


def _without_python_folders(search_path: str) -> str:
    """Drop the folders of virtual environments and installed packages, such as the harness's."""
    kept = []
    for folder in dict.fromkeys(search_path.split(os.pathsep)):
        in_packages = re.search(r"/(site|dist)-packages(/|$)", folder)
        in_environment = os.path.exists(os.path.join(folder, "..", "pyvenv.cfg"))
        if os.path.isabs(folder) and not in_packages and not in_environment:
            kept.append(folder)
    return os.pathsep.join(kept)
