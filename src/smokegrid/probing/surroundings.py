"""The environment variables that a probe sees. Whatever is not named here stays outside."""

import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path

from smokegrid.matrix.model import Probes

_HOST = re.compile(
    r"CUDA_(HOME|PATH|VISIBLE_DEVICES|DEVICE_ORDER)|NVIDIA_(VISIBLE_DEVICES|DRIVER_CAPABILITIES)"
    r"|ROCM_(HOME|PATH)|(HIP|ROCR)_VISIBLE_DEVICES|SSL_CERT_(FILE|DIR)|USER|LOGNAME"
)


def host_variables(probes: Probes) -> dict[str, str]:
    """What a probe takes from this machine, with the matrix's own variables on top."""
    given = os.environ
    return {
        "LANG": "C.UTF-8" if sys.platform == "linux" else "en_US.UTF-8",
        **{name: value for name, value in given.items() if _HOST.fullmatch(name)},
        **{
            name: _outside_pythons(given[name])
            for name in ("PATH", "LD_LIBRARY_PATH")
            if name in given
        },
        **{name: given[name] for name in probes.pass_env if name in given},
        **probes.env,
    }


def cell_variables(root: Path, scratch: Path, variables: Mapping[str, str]) -> dict[str, str]:
    """JIT compilers keep their caches under the home or the temp folder, so these cover them."""
    folders = {"HOME": "home", "TMPDIR": "tmp", "XDG_CACHE_HOME": "home/.cache"}
    for folder in folders.values():
        (scratch / folder).mkdir(parents=True, exist_ok=True)
    return {
        **{name: str(scratch / folder) for name, folder in folders.items()},
        "VIRTUAL_ENV": str(root),
        **{name: value for name, value in variables.items() if value or name != "LD_LIBRARY_PATH"},
        "PATH": os.pathsep.join([str(root / "bin"), variables.get("PATH") or os.defpath]),
    }


def _outside_pythons(search_path: str) -> str:
    """Without the folders of virtual environments and installed packages, such as the harness's."""
    return os.pathsep.join(
        folder
        for folder in dict.fromkeys(search_path.split(os.pathsep))
        if os.path.isabs(folder)
        and not re.search(r"/(site|dist)-packages(/|$)", folder)
        and not os.path.exists(os.path.join(folder, "..", "pyvenv.cfg"))
    )
