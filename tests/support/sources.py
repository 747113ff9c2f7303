"""Asking plain uv, smokegrid's uv and smokegrid's HTTP client the same question."""

import re
import subprocess
import sys

from smokegrid.model.errors import UndecidedError
from smokegrid.packages.index import list_releases
from smokegrid.packages.settings import Settings
from smokegrid.packages.uv import UV, run_uv

COMPILE = ("pip", "compile", "-", "--no-deps", "--refresh", f"--python={sys.executable}")


def newest(name="app", sources=None):
    """The version that each of the three ways takes for the newest, or None where it fails."""
    settings = Settings.load(sources)
    flags = [f"--exclude-newer={settings.exclude_newer}"] if settings.exclude_newer else []
    plain = subprocess.run([UV, *COMPILE, *flags], input=name, text=True, capture_output=True)
    ours = run_uv(settings, *COMPILE, *flags, stdin=name)
    try:
        listed = str(list_releases(name, settings)[-1].version)
    except UndecidedError:
        listed = None
    return {"plain uv": _version(plain.stdout), "pin": _version(ours.stdout), "range": listed}


def everywhere(version):
    return dict.fromkeys(("plain uv", "pin", "range"), version)


def _version(output):
    found = re.search(r"^[\w-]+==(\S+)", output, re.MULTILINE)
    return found and found[1]
