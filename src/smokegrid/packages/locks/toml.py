"""Reading a project's TOML files."""

import tomllib
from pathlib import Path
from typing import Any

from smokegrid.model.errors import BadInputError
from smokegrid.system.files import read_text


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise BadInputError(f"{path}: not valid TOML: {error}") from error


def table_at(data: Any, *keys: str) -> dict[str, Any]:
    """The nested table, or an empty one."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}
