"""Reading a matrix file."""

import ast
import logging
import math
import re
import sys
import textwrap
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from smokegrid.matrix.axes import AxesTable, replace_axes
from smokegrid.matrix.bundled import bundled_matrices
from smokegrid.matrix.cells import check_names
from smokegrid.matrix.describe import local_name
from smokegrid.matrix.model import Expectation, Matrix, Policy
from smokegrid.model import values
from smokegrid.model.case import (
    LEVELS,
    NOTE_KINDS,
    Borrow,
    Discovery,
    Local,
    Probes,
    Sources,
    Submodules,
)
from smokegrid.model.errors import BadInputError, suggest
from smokegrid.model.selectors import Selector
from smokegrid.model.text import one_line, without_credentials
from smokegrid.packages.local import group_requirements, local_dependencies
from smokegrid.packages.locks.pyproject import DependencyList, Pyproject
from smokegrid.system.fields import (
    TomlTable,
    as_flag,
    as_list,
    as_lists,
    as_text,
    as_texts,
    as_word,
    at,
)
from smokegrid.system.files import read_text

log = logging.getLogger(__name__)

KEYS = (
    *("description", "python", "axes", "exclude", "requires", "overrides", "build"),
    *("index-url", "extra-index-url", "find-links", "no-index", "exclude-newer"),
    *("borrow", "borrow-from", "imports", "checks", "probes", "probe-inputs", "import-orders"),
    *("submodules", "discover", "commands", "groups", "timeout", "env", "pass-env", "fatal-notes"),
    *("supported", "expect", "require-probes", "require-level", "require-targets"),
)
MOST_ORDERED_MODULES = 5
LONGEST_TIMEOUT = 7 * 24 * 3600
# Keys that are unlikely to be the name of a package or a check.
_SELDOM_NAMES = ("imports", "probes", "requires", "timeout", *(key for key in KEYS if "-" in key))


def find_matrix(name_or_path: str) -> Path:
    """Find a matrix by its path, or by its name: in ./matrices, and then among the bundled."""
    path = Path(name_or_path)
    named = bundled_matrices()
    for file in Path("matrices").glob("*.toml"):
        named[file.stem] = file
    if not path.is_file() and name_or_path in named:
        return named[name_or_path]
    if not path.exists():
        raise BadInputError(
            f"{name_or_path}: no such file or bundled matrix, and ./matrices has none of that "
            f"name; {suggest(name_or_path, named)}"
        )
    return path


def load_matrix(name_or_path: str, changes: Mapping[str, Any] | None = None) -> Matrix:
    """Read a matrix. ``changes`` adds to its requires and probes, and replaces other values."""
    path = find_matrix(name_or_path)
    text = read_text(path)
    with at(path):
        try:
            data = tomllib.loads(text)
        except tomllib.TOMLDecodeError as error:
            raise BadInputError(f"not valid TOML: {error}{_faulty_line(error, text)}") from None
        return parse_matrix(_changed(data, changes or {}), path.stem, path.resolve().parent)


def _faulty_line(error: tomllib.TOMLDecodeError, text: str) -> str:
    """Quote the line that an error is about, so that an invisible character shows."""
    place = re.search(r"at line (\d+)", str(error))
    if not place:
        return ""
    line = text.split("\n")[int(place[1]) - 1].rstrip("\r")
    return f": {without_credentials(line)[:120]!r}"


def _changed(data: dict[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    for key, value in changes.items():
        if key in ("imports", "groups") and value:
            data[key] = [*as_list(data.get(key, [])), *value]
        elif key == "commands" and value:
            data[key] = {**TomlTable(data.get(key, {})).data, **value}
        elif key == "requires" and value:
            replaced = set(map(_package_of, value)) - {None}
            lines = as_list(data.get(key, []))
            data[key] = [line for line in lines if _package_of(line) not in replaced] + value
        elif key == "axes" and value:
            data[key] = replace_axes(TomlTable(data.get(key, {})).data, value)
        elif value not in ([], {}):
            data[key] = value
            if isinstance(data.get("axes"), dict):
                data["axes"].pop(key, None)
    return data


def _package_of(requirement: object) -> str | None:
    found = re.match(r"\s*([A-Za-z0-9][\w.-]*)\s*(?:[\[<>=!~@;]|$)", str(requirement))
    return canonicalize_name(found[1]) if found else None


def parse_matrix(data: Mapping[str, Any], name: str, base: Path) -> Matrix:
    """Check a matrix file's content. Paths in it are relative to ``base``."""
    table = TomlTable(data, KEYS)
    axis_table: dict[str, Any] = table.one("axes", _section, {})
    if "python" in axis_table:
        if "python" in data:
            raise BadInputError("python is given twice: at the top and under [axes]")
        table = TomlTable({**data, "python": axis_table.pop("python")})
    with at("axes"):
        axes = AxesTable(axis_table, base)
    pythons = table.texts("python", values.parse_python) or ("{}.{}".format(*sys.version_info),)
    on_axes = {"python", *axes.names}
    requires, local = _requires(table, base)
    project = _project_folder(local) or base
    with at("groups"):
        grouped = group_requirements(project, table.texts("groups", str.strip))
    given = [*axes.names, *map(values.requirement_name, requires)]
    members = local_dependencies(local, grouped, [*given, *map(local_name, local)])
    requires += grouped
    named = [*axes.names, *map(values.requirement_name, requires)]
    source = _project_folder(local)
    discovery = table.one("discover", lambda value: _discovery(value, base, source, named), None)
    return Matrix(
        name=name,
        description=table.one("description", as_text, ""),
        pythons=pythons,
        axes=tuple(axes.axes),
        extras=axes.extras,
        direct=axes.direct,
        requires=tuple(requires),
        local=(*local, *members),
        overrides=table.texts("overrides", lambda text: _override(text, on_axes)),
        build=table.texts("build", lambda text: values.parse_package(text)[0]),
        borrow=Borrow(
            table.texts("borrow", values.parse_name_pattern),
            table.one("borrow-from", lambda value: values.parse_program(as_text(value), base), ""),
        ),
        sources=_sources(table, base),
        exclude=table.each("exclude", lambda value: _selector(value, on_axes)),
        fatal_notes=table.each("fatal-notes", lambda value: as_word(value, NOTE_KINDS)),
        probes=_probes(table, base, pythons, project, discovery),
        policy=_policy(table),
    )


def _requires(table: TomlTable, base: Path) -> tuple[list[str], list[Local]]:
    """The entries of ``requires``: requirements, and local projects or wheels."""
    requirements, local = [], []
    for item in table.texts("requires", lambda text: values.parse_install(text, base)):
        if isinstance(item, Local):
            local.append(item)
        else:
            requirements.append(item)
    return requirements, local


def _project_folder(local: list[Local]) -> Path | None:
    for item in local:
        if item.path.is_dir():
            return item.path
    return None


def _section(value: object, misplaced: Collection[str] = _SELDOM_NAMES) -> dict[str, Any]:
    """Read a table with free keys, refusing a top-level key that was typed below its header."""
    data = TomlTable(value).data
    for key in data:
        if key in misplaced:
            raise BadInputError(f"{key!r} belongs at the top of the file, above the first [table]")
    return dict(data)


def _sources(table: TomlTable, base: Path) -> Sources:
    def location(value: object) -> str:
        return values.parse_location(as_text(value), base)

    def cutoff(value: object) -> str:
        return values.parse_cutoff(value if isinstance(value, date) else as_text(value))

    return Sources(
        index_url=table.one("index-url", location, None),
        extra_index_urls=table.each("extra-index-url", location),
        find_links=table.each("find-links", location),
        no_index=table.one("no-index", as_flag, False),
        exclude_newer=table.one("exclude-newer", cutoff, None),
    )


def _override(text: str, on_axes: Collection[str]) -> str:
    requirement = values.parse_requirement(text)
    if not (requirement.specifier or requirement.url or requirement.name in on_axes):
        raise BadInputError(f"{text!r} is not on an axis, so it needs a version")
    if (folder := re.match(r"file://(.*)", requirement.url or "")) and Path(folder[1]).is_dir():
        raise BadInputError(f"{text!r} is a folder; build its wheel, and name that")
    return str(requirement)


def _selector(value: object, names: Collection[str] | None = None) -> Selector:
    selector = Selector.parse(as_texts(value))
    if not selector.conditions:
        raise BadInputError("an empty list of conditions would match every cell")
    if names is not None:
        check_names(selector, names)
    return selector


def _policy(table: TomlTable) -> Policy:
    def supported(value: object) -> tuple[Selector, ...]:
        return tuple(map(_selector, as_lists(value)))

    def expectation(value: object) -> Expectation:
        entry = TomlTable(value, ("when", "reason"))
        when, reason = entry.one("when", _selector, None), entry.one("reason", as_text, "")
        if when is None or not reason.strip():
            raise BadInputError("an expected failure needs 'when', and the 'reason' it fails for")
        return Expectation(when, reason)

    return Policy(
        supported=table.one("supported", supported, ()),
        expected=table.each("expect", expectation),
        require_probes=table.texts("require-probes", str.strip),
        level=table.one("require-level", lambda value: as_word(value, LEVELS), None),
        require_targets=table.texts("require-targets", values.parse_required_target),
    )


def _discovery(
    value: object, base: Path, project: Path | None, named: list[str]
) -> Discovery | None:
    """Read ``discover``: a flag, or the folder whose source says what to import."""
    if isinstance(value, str):
        project = (base / value).resolve()
        if not project.is_dir():
            raise BadInputError(f"there is no folder {value!r}; it is relative to the matrix file")
    elif not as_flag(value):
        return None
    discovery = Discovery()
    if project:
        from smokegrid.static.project import read_folder  # slow to import

        discovery, unread = read_folder(project)
        for failure in unread:
            log.warning("%s cannot be read, so its imports are not probed", one_line(failure.file))
        written = Pyproject(project).requirements[DependencyList("project")]
        named = [*named, *(one.requirement.name for one in written)]
    return replace(discovery, distributions=tuple(dict.fromkeys(named)) or None)


def _probes(
    table: TomlTable,
    base: Path,
    pythons: tuple[str, ...],
    project: Path,
    discovery: Discovery | None,
) -> Probes:
    def existing(text: str) -> Path:
        if not (base / text).exists():
            raise BadInputError(f"there is no file {text!r}; paths are relative to the matrix file")
        return (base / text).resolve()

    def orders(value: object) -> tuple[tuple[str, ...], ...]:
        return tuple(map(_order, as_lists(value)))

    commands: dict[str, str] = table.one("commands", _commands, {})
    probes = Probes(
        imports=table.each("imports", _import_entry),
        checks=table.one("checks", lambda value: _checks(value, pythons), {}),
        import_orders=table.one("import-orders", orders, ()),
        submodules=table.each("submodules", _submodules),
        files=table.texts("probes", existing),
        inputs=table.texts("probe-inputs", existing),
        timeout=table.one("timeout", _seconds, 120.0),
        env=table.one("env", _variables, {}),
        pass_env=table.texts("pass-env", _variable_name),
        discover=discovery,
        commands=commands,
        folder=project if commands else None,
    )
    if not probes:
        raise BadInputError(
            "the matrix has no probe: give it 'imports', 'checks', 'commands', 'probes' "
            "or 'discover'"
        )
    if twice := set(probes.import_specs) & set(probes.checks):
        raise BadInputError(f"{min(twice)!r} names both an import and a check")
    if twice := {*probes.import_specs, *probes.checks} & set(commands):
        raise BadInputError(f"{min(twice)!r} names both a command and another probe")
    return probes


def _commands(value: object) -> dict[str, str]:
    table = TomlTable(_section(value))
    commands = {}
    for name in table.data:
        commands[name] = table.one(name, as_text, "").strip()
        if not commands[name] or "\0" in commands[name]:
            raise BadInputError(f"{name}: expected a shell command, such as 'pytest tests'")
    return commands


def _import_entry(value: object) -> str | tuple[str, ...]:
    """One import, or an inner list of imports that share an interpreter."""
    if not isinstance(value, list):
        return values.parse_import(as_text(value))
    if not value:
        raise BadInputError("an inner list is empty; name the modules that share an interpreter")
    return tuple(dict.fromkeys(map(values.parse_import, as_texts(value))))


def _checks(value: object, pythons: tuple[str, ...]) -> dict[str, str]:
    newest = max(int(python.split(".")[1]) for python in pythons)
    checks = {}
    for name, lines in _section(value).items():
        with at(name):
            if name in KEYS and isinstance(lines, list):
                raise BadInputError("it belongs at the top of the file, above the first [table]")
            checks[name] = textwrap.dedent("\n".join(as_texts(lines))).strip()
            try:
                if not ast.parse(checks[name]).body:
                    raise BadInputError("the check has no statement")
            except SyntaxError as error:
                if newest <= sys.version_info.minor:  # else it may be syntax that is new to us
                    raise BadInputError(f"not Python: {error.msg} (line {error.lineno})") from None
    return checks


def _order(value: object) -> tuple[str, ...]:
    modules = tuple(dict.fromkeys(map(values.parse_import, as_texts(value))))
    if not 2 <= len(modules) <= MOST_ORDERED_MODULES:
        raise BadInputError(f"give 2 to {MOST_ORDERED_MODULES} modules, not {len(modules)}")
    return modules


def _submodules(value: object) -> Submodules:
    entry = TomlTable({"package": value} if isinstance(value, str) else value, ("package", "skip"))
    package = values.parse_import(entry.one("package", as_text, ""))
    return Submodules(package, entry.texts("skip", str.strip))


def _seconds(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value < math.inf:
        raise BadInputError(f"expected a number of seconds above 0, found {value!r}")
    return float(min(value, LONGEST_TIMEOUT))


def _variable_name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", text):
        raise BadInputError(f"{text!r} is not the name of an environment variable")
    return text


def _variables(value: object) -> dict[str, str]:
    table = TomlTable(_section(value, KEYS))
    variables = {}
    for name, given in table.data.items():
        if type(given) is int:
            variables[_variable_name(name)] = str(given)
        else:
            variables[_variable_name(name)] = table.one(name, as_text, "")
    return variables
