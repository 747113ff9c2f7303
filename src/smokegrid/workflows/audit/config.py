"""[tool.smokegrid.audit]: what to audit, and which findings the project lives with."""

from pathlib import Path

import msgspec
from msgspec import Struct
from packaging.utils import canonicalize_name

from smokegrid.model.errors import BadInputError, suggest
from smokegrid.model.results import Finding
from smokegrid.model.values import parse_import, parse_package, parse_requirement
from smokegrid.packages.locks.toml import read_toml, table_at

KINDS = ("version-skew", "partial-pin", "no-wheel", "known-broken", "known-advisory", "stale-lock")
NO_EXTRA = "none"


class Acceptance(Struct, forbid_unknown_fields=True):
    kind: str
    package: str
    reason: str
    extra: str | None = None  # left out: in every extra

    def covers(self, finding: Finding) -> bool:
        extra = extra_label(self.extra) if self.extra else finding.extra
        mine = (self.kind, canonicalize_name(self.package), extra)
        return mine == (finding.kind, finding.package, finding.extra)


class Config(Struct, rename="kebab"):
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


def split_extras(text: str) -> tuple[str, ...]:
    names = {canonicalize_name(name.strip()) for name in text.replace(",", "+").split("+")}
    return tuple(sorted(names - {NO_EXTRA}))


def extra_label(text: str) -> str | None:
    return "+".join(split_extras(text)) or None


def parse_name(text: str) -> str:
    return parse_package(text)[0]


def parse_substitute(text: str) -> str:
    requirement = parse_requirement(text)
    name, parts = requirement.name, list(requirement.specifier)
    if [part.operator for part in parts] != ["=="] or "*" in text or requirement.marker:
        raise BadInputError(f"{text!r} is not a substitute such as '{name}==1.2'")
    return f"{name}{parts[0]}"


def load_config(path: Path, required: bool = False) -> Config:
    """Paths in the table are relative to its file."""
    table = table_at(read_toml(path), "tool", "smokegrid") if required or path.is_file() else {}
    if required and "audit" not in table:
        raise BadInputError(f"{path}: it has no [tool.smokegrid.audit] table")
    try:
        config = _convert(table.get("audit", {}))
    except (msgspec.ValidationError, BadInputError) as error:
        raise BadInputError(f"{path}: [tool.smokegrid.audit]: {error}") from None
    config.known = [str(path.parent / place) for place in config.known]
    if config.matrix and (config.matrix.endswith(".toml") or "/" in config.matrix):
        config.matrix = str(path.parent / config.matrix)
    return config


def _convert(table: object) -> Config:
    keys = Config.__struct_encode_fields__
    for key in table if isinstance(table, dict) else ():
        if key not in keys:
            raise BadInputError(f"unknown key {key!r}: {suggest(key, keys)}")
    config = msgspec.convert(table, Config)
    config.imports = list(map(parse_import, config.imports))
    config.substitute = list(map(parse_substitute, config.substitute))
    config.build = list(map(parse_name, config.build))
    for acceptance in config.accept:
        if acceptance.kind not in KINDS:
            hint = suggest(acceptance.kind, KINDS)
            raise BadInputError(f"{acceptance.kind!r} is not a kind of finding: {hint}")
        if not acceptance.reason.strip():
            raise BadInputError(f"accepting {acceptance.package} takes a reason")
    return config
