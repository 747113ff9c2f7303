"""[tool.smokegrid.audit]: what to audit, and which findings the project accepts."""

from pathlib import Path

import msgspec
from msgspec import Struct
from packaging.utils import canonicalize_name

from smokegrid.matrix.bundled import bundled_results
from smokegrid.model.errors import BadInputError, suggest
from smokegrid.model.results import Finding
from smokegrid.model.values import parse_import, parse_package, parse_requirement
from smokegrid.packages.locks.pyproject import table_at
from smokegrid.results.store import FILE_NAME
from smokegrid.system.files import read_toml

KINDS = ("version-skew", "partial-pin", "no-wheel", "known-broken", "known-advisory", "stale-lock")
NO_EXTRA = "none"


class Acceptance(Struct, forbid_unknown_fields=True):
    """A finding that the project has decided to live with."""

    kind: str
    package: str
    reason: str
    extra: str | None = None  # left out: in every extra

    def covers(self, finding: Finding) -> bool:
        if (self.kind, canonicalize_name(self.package)) != (finding.kind, finding.package):
            return False
        return not self.extra or split_extras(self.extra) == split_extras(finding.extra or NO_EXTRA)


class AuditConfig(Struct, rename="kebab"):
    """The table's keys. An empty list leaves the choice to the lock."""

    extras: list[str] = []
    groups: list[str] = []
    platforms: list[str] = []
    python: list[str] = []
    glibc: str | dict[str, str] = msgspec.field(default_factory=dict)
    known: list[str] = []
    imports: list[str] = []
    matrix: str | None = None
    provides: dict[str, str] = {}
    substitute: list[str] = []
    auto_substitute: bool = True
    build: list[str] = []
    accept: list[Acceptance] = []

    @property
    def substitutes(self) -> dict[str, str]:
        """The version to probe in place of each substituted package."""
        return dict(text.split("==") for text in self.substitute)


def split_extras(text: str) -> tuple[str, ...]:
    """The extras in ``a+b``, ``a,b`` or ``none``."""
    names = {canonicalize_name(name.strip()) for name in text.replace(",", "+").split("+")}
    return tuple(sorted(names - {NO_EXTRA}))


def parse_name(text: str) -> str:
    return parse_package(text)[0]


def parse_substitute(text: str) -> str:
    requirement = parse_requirement(text)
    operators = [part.operator for part in requirement.specifier]
    if operators != ["=="] or "*" in text or requirement.marker:
        raise BadInputError(f"{text!r} is not a substitute such as '{requirement.name}==1.2'")
    return f"{requirement.name}{requirement.specifier}"


def locate_results(text: str, base: Path) -> str:
    """The path of results that are given by path, or by the name of a bundled matrix."""
    path, bundled = base / text, bundled_results()
    if path.is_file() or (path / FILE_NAME).is_file():
        return str(path)
    if text in bundled:
        return str(bundled[text])
    if "/" not in text and not path.suffix and not path.exists():
        hint = suggest(text, bundled)
        raise BadInputError(f"{text!r} is neither a path nor the name of bundled results; {hint}")
    return str(path)


def load_config(path: Path, required: bool = False) -> AuditConfig:
    """Read the table in ``path``. Paths in it are relative to that file."""
    if not required and not path.is_file():
        return AuditConfig()
    table = table_at(read_toml(path), "tool", "smokegrid")
    if required and "audit" not in table:
        raise BadInputError(f"{path}: it has no [tool.smokegrid.audit] table")
    try:
        return _convert(table.get("audit", {}), path.parent)
    except (msgspec.ValidationError, BadInputError) as error:
        raise BadInputError(f"{path}: [tool.smokegrid.audit]: {error}") from None


def _convert(table: object, base: Path) -> AuditConfig:
    config = msgspec.convert(table, AuditConfig)
    keys = AuditConfig.__struct_encode_fields__
    for key in msgspec.convert(table, dict):
        if key not in keys:
            raise BadInputError(f"unknown key {key!r}: {suggest(key, keys)}")
    config.imports = list(map(parse_import, config.imports))
    config.substitute = list(map(parse_substitute, config.substitute))
    config.build = list(map(parse_name, config.build))
    config.known = [locate_results(text, base) for text in config.known]
    if config.matrix and (config.matrix.endswith(".toml") or "/" in config.matrix):
        config.matrix = str(base / config.matrix)
    for acceptance in config.accept:
        if acceptance.kind not in KINDS:
            hint = suggest(acceptance.kind, KINDS)
            raise BadInputError(f"{acceptance.kind!r} is not a kind of finding: {hint}")
        if not acceptance.reason.strip():
            raise BadInputError(f"accepting {acceptance.package} takes a reason")
    return config
