"""Finding and merging uv's configuration files, in the order in which uv does."""

import glob
import logging
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import msgspec

from smokegrid.model.errors import BadInputError
from smokegrid.model.text import one_line, without_credentials
from smokegrid.system.files import read_toml

log = logging.getLogger(__name__)

Config = dict[str, Any]


class _IndexTable(msgspec.Struct, rename="kebab"):
    """The keys of an ``[[index]]`` table that smokegrid reads too. uv gets the others as well."""

    url: str
    name: str = ""
    default: bool = False
    explicit: bool = False
    format: Literal["simple", "flat"] = "simple"
    authenticate: Literal["auto", "always", "never"] = "auto"
    ignore_error_codes: list[int] = []
    exclude_newer: str | bool = False


class _UsedKeys(msgspec.Struct, rename="kebab"):
    """The keys that say where packages come from, and how to get there.

    Every other key is left out, so one that a later uv adds cannot change a pin either.
    """

    index: list[_IndexTable] = []
    index_url: str = ""
    extra_index_url: list[str] = []
    find_links: list[str] = []
    no_index: bool = False
    index_strategy: Literal["first-index", "unsafe-first-match", "unsafe-best-match"] | None = None
    keyring_provider: Literal["disabled", "subprocess"] = "disabled"
    native_tls: bool = False
    system_certs: bool = False
    allow_insecure_host: list[str | dict[str, Any]] = []
    http_proxy: str = ""
    https_proxy: str = ""
    no_proxy: list[str] = []
    offline: bool = False
    cache_dir: str = ""
    concurrent_builds: int = 1
    concurrent_downloads: int = 1
    concurrent_installs: int = 1
    preview: bool = False
    preview_features: list[str] | bool = False


def read_uv_config(folder: Path) -> Config:
    """The keys that smokegrid uses, of the configuration that ``uv pip`` has in ``folder``."""
    top: Config = {}
    pip: Config = {}
    for file, table in _config_tables(folder):
        log.debug("reading uv settings from %s", one_line(str(file)))
        _add_weaker(top, _used_keys(table, file))
        _add_weaker(pip, _used_keys(table.get("pip", {}), file))
    _add_weaker(pip, top)
    return pip


def is_true(value: object) -> bool:
    """Whether a variable or key is switched on, in any of the spellings that uv accepts."""
    return str(value).lower() in ("1", "true", "t", "yes", "y", "on")


def absolute_location(location: str, base: Path) -> str:
    """An address as it is, or a path made absolute."""
    if "://" in location:
        return location
    return os.path.abspath(base / location)


def _config_tables(folder: Path) -> Iterator[tuple[Path, Config]]:
    """Each file that applies, with its settings, from the strongest to the weakest."""
    if chosen := os.environ.get("UV_CONFIG_FILE"):
        yield Path(chosen), read_toml(Path(chosen))
        return
    if is_true(os.environ.get("UV_NO_CONFIG")):
        return

    start = workspace_root(folder)
    for parent in (start, *start.parents):
        if os.path.isfile(parent / "uv.toml"):
            yield parent / "uv.toml", read_toml(parent / "uv.toml")
            break
        if (table := _tool_table(parent)) is not None:
            yield parent / "pyproject.toml", table
            break

    levels = [[os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")]]
    if not is_true(os.environ.get("UV_NO_SYSTEM_CONFIG")):
        levels.append([*(os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(":"), "/etc"])
    for roots in levels:
        for root in roots:
            file = Path(root, "uv", "uv.toml")
            if os.path.isfile(file):
                yield file, read_toml(file)
                break


def workspace_root(folder: Path) -> Path:
    """Where uv starts to look: at the root of the workspace or project that holds ``folder``."""
    projects = []
    for parent in (folder, *folder.parents):
        if os.path.isfile(parent / "pyproject.toml"):
            projects.append(parent)
    for root in projects[:2]:
        if projects[0] in workspace_members(root):
            return root
    return projects[0] if projects else folder


def workspace_members(root: Path) -> set[Path]:
    """The folders of a workspace's projects, with its root. Empty if ``root`` is no workspace."""
    workspace = (_tool_table(root, quiet=True) or {}).get("workspace")
    if not isinstance(workspace, dict):
        return set()
    members = _matching(root, workspace.get("members"))
    return {root} | (members - _matching(root, workspace.get("exclude")))


def _matching(root: Path, patterns: object) -> set[Path]:
    found = set()
    if isinstance(patterns, list):
        for pattern in patterns:
            for match in glob.glob(str(pattern), root_dir=root, recursive=True):
                found.add(Path(os.path.abspath(root / match)))
    return found


def _tool_table(folder: Path, quiet: bool = False) -> Config | None:
    """The ``[tool.uv]`` table in ``folder``. Like uv, this passes over a file that is not TOML."""
    file = folder / "pyproject.toml"
    if not os.path.isfile(file):
        return None
    try:
        tools = read_toml(file).get("tool")
    except BadInputError as error:
        if not quiet:
            log.warning("%s; its uv settings are not used", error)
        return None
    if isinstance(tools, dict) and isinstance(table := tools.get("uv"), dict):
        return table
    return None


def _used_keys(table: Config, file: Path) -> Config:
    """The keys of ``table`` that are used, checked, with their paths made absolute."""
    try:
        msgspec.convert(table, _UsedKeys)
    except msgspec.ValidationError as error:
        raise BadInputError(f"{file}: {without_credentials(str(error))}") from error
    used = {key: table[key] for key in _UsedKeys.__struct_encode_fields__ if key in table}
    base = file.absolute().parent
    for index in used.get("index", []):
        index["url"] = absolute_location(index["url"], base)
    if used.get("index-url"):
        used["index-url"] = absolute_location(used["index-url"], base)
    for key in used.keys() & {"extra-index-url", "find-links"}:
        used[key] = [absolute_location(location, base) for location in used[key]]
    return used


def _add_weaker(config: Config, weaker: Config) -> None:
    """Merge as uv does: lists are joined, and otherwise the stronger value stays."""
    for key, value in weaker.items():
        if key not in config:
            config[key] = value
        elif isinstance(value, list) and isinstance(config[key], list):
            config[key] = config[key] + value
