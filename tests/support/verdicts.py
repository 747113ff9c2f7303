"""Results written by hand, for testing what is decided from them."""

import json

import msgspec

from smokegrid.cli.main import main
from smokegrid.model.results import Results


def cell(verdict="pass", pins=None, python="3.12", **fields):
    """``pins`` is a mapping, or one version of ``lib``."""
    pins = pins if isinstance(pins, dict) else {"lib": pins or "1.0"}
    reason = "" if verdict == "pass" else f"it is {verdict}"
    return {"pins": pins, "python": python, "verdict": verdict, "reason": reason, **fields}


def probe(name, outcome="pass", **fields):
    return {"name": name, "outcome": outcome, **fields}


def results(*cells, **fields):
    return msgspec.convert({"format": 1, "cells": list(cells), **fields}, Results)


def save(folder, *cells, **fields):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "results.json").write_text(json.dumps({"format": 1, "cells": cells, **fields}))
    return folder


def call(capsys, *arguments):
    """Run the command in this process. Returns its status, stdout and stderr."""
    status = main(list(map(str, arguments)))
    return status, *capsys.readouterr()
