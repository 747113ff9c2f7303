"""Reading and writing results.json."""

from pathlib import Path
from typing import Any

import msgspec
from packaging.utils import canonicalize_name

from smokegrid.model.errors import BadInputError
from smokegrid.model.results import FORMAT, Results
from smokegrid.system.files import read_text, write_whole

FILE_NAME = "results.json"


def load_results(path: Path) -> Results:
    """Read a results.json, or the one in a folder."""
    file = path / FILE_NAME if path.is_dir() else path
    try:
        data = msgspec.json.decode(read_text(file))
        version = data.get("format") if isinstance(data, dict) else None
        if isinstance(version, int) and version != FORMAT:
            raise BadInputError(
                f"{file}: it has format {version}, and this smokegrid reads format {FORMAT}; "
                "upgrade smokegrid"
            )
        _drop_null_texts(data)
        results = msgspec.convert(data, Results)
    except msgspec.DecodeError as error:
        raise BadInputError(f"{file}: not a smokegrid results file: {error}") from error
    for cell in results.cells:
        cell.pins = {canonicalize_name(name): value for name, value in cell.pins.items()}
    return results


def _drop_null_texts(data: Any) -> None:
    """Other writers of this format say null for a reason or an error that is not there."""
    cells = data.get("cells") if isinstance(data, dict) else None
    for cell in cells if isinstance(cells, list) else []:
        probes = cell.get("probes") if isinstance(cell, dict) else None
        for record in [cell, *(probes if isinstance(probes, list) else [])]:
            for name in ("reason", "error"):
                if isinstance(record, dict) and record.get(name, "") is None:
                    del record[name]


def dump_results(results: Results) -> bytes:
    data = msgspec.to_builtins(results)
    for cell in data["cells"]:  # these are there even when empty
        cell.setdefault("reason", "")
        for probe in cell.setdefault("probes", []):
            probe.setdefault("error", "")
    return msgspec.json.format(msgspec.json.encode(data), indent=1) + b"\n"


def save_results(results: Results, folder: Path) -> Path:
    write_whole(folder / FILE_NAME, dump_results(results))
    return folder / FILE_NAME
