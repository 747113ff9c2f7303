"""Whether pyproject.toml has moved on since the lock was made, found with no resolver."""

from collections.abc import Iterator, Sequence

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from smokegrid.model.results import Finding
from smokegrid.model.text import without_addresses
from smokegrid.packages.locks.pyproject import (
    SAMPLES,
    Pyproject,
    Section,
    Written,
    specifier_of,
    spell,
)
from smokegrid.packages.locks.targets import Target
from smokegrid.packages.locks.uv_format import Declared, Entry, LockData

_DYNAMIC = {"project": "dependencies", "extra": "optional-dependencies"}


def compare_with_lock(
    data: LockData, root: Pyproject, projects: Sequence[tuple[Entry, Pyproject]]
) -> list[Finding]:
    """One finding for each package whose requirements are not those that were locked."""
    samples = [x for x in SAMPLES if x.full_version in SpecifierSet(data.requires_python)]
    findings = list(_settings(data, root))
    pairs: list[tuple[Pyproject, Section, list[Declared]]] = []
    for kind, rules in (
        ("constraint", data.manifest.constraints),
        ("override", data.manifest.overrides),
    ):
        # These can also come from a uv.toml, so only what pyproject.toml names can be compared.
        named = {written.requirement.name for written in root.sections[kind, ""]}
        pairs.append((root, (kind, ""), [rule for rule in rules if rule.name in named]))
    for entry, pyproject in projects:
        pairs += [(pyproject, *pair) for pair in _sections(entry, pyproject, data)]
    for pyproject, section, locked in pairs:
        written = pyproject.sections.get(section, [])
        for name in sorted({x.requirement.name for x in written} | {x.name for x in locked}):
            now = [x for x in written if x.requirement.name == name]
            then = [x for x in locked if x.name == name]
            if not _agree(now, then, section, samples):
                findings.append(_changed(name, now, then, pyproject, section))
    return findings


def _sections(
    entry: Entry, pyproject: Pyproject, data: LockData
) -> Iterator[tuple[Section, list[Declared]]]:
    if not pyproject.project:
        return
    requires = entry.metadata.requires_dist if entry.metadata else []
    groups = entry.metadata.requires_dev if entry.metadata else {}
    if set(_DYNAMIC.values()) & set(pyproject.project.get("dynamic", [])):
        return  # the build backend decides, and it may rewrite the static half too
    optional = [x for x in requires if "extra ==" in (x.marker or "")]
    yield ("project", ""), [x for x in requires if x not in optional]
    sections = [*pyproject.sections, *(("extra", x) for x in entry.extras)]
    for kind, name in dict.fromkeys([*sections, *(("group", x) for x in groups)]):
        if kind == "extra":
            yield (kind, name), [x for x in optional if f"extra == '{name}'" in (x.marker or "")]
        elif kind == "group" and (entry.folder == "." or entry.name in data.manifest.members):
            yield (kind, name), groups.get(name, [])


def _agree(
    now: list[Written], then: list[Declared], section: Section, samples: list[Target]
) -> bool:
    """A requirement that tool.uv.sources redirects is locked without its versions."""
    extra = section[1] if section[0] == "extra" else ""
    markers = {x.marker for x in now} | {x.marker for x in then}
    for target in samples if any(markers) else samples[:1]:
        locked = [x for x in then if target.meets(x.marker, extra)]
        wanted = [x.requirement for x in now if target.meets(x.marker, extra)]
        if {e for x in locked for e in x.extras} != {
            canonicalize_name(e) for x in wanted for e in x.extras
        } or bool(locked) != bool(wanted):
            return False
        if any(x.direct for x in locked):
            continue
        if any(x.url for x in wanted) or {x.specifier for x in wanted} != set(
            map(specifier_of, locked)
        ):
            return False
    return True


def _changed(
    name: str, now: list[Written], then: list[Declared], pyproject: Pyproject, section: Section
) -> Finding:
    number = pyproject.number(now[0].text, section) if now else None
    place = f"{pyproject.name}:{number}" if number else pyproject.name
    asks = " and ".join(f'"{x.text}"' for x in now)
    was = " and ".join(f'"{spell(x)}"' for x in then)
    message = (
        f"{place} {f'asks for {asks}' if now else f'no longer asks for {name}'}, "
        f"but uv.lock was made {f'for {was}' if then else 'without it'}"
    )
    return _stale(name, message, section[1] if section[0] == "extra" else None)


def _settings(data: LockData, root: Pyproject) -> Iterator[Finding]:
    """The lock of a workspace has the Pythons that all members allow, which may be fewer."""
    try:
        wanted = SpecifierSet(str(root.project.get("requires-python", data.requires_python)))
    except InvalidSpecifier:
        return
    locked = SpecifierSet(data.requires_python)
    versions = [f"3.{minor}.{patch}" for minor in range(6, 20) for patch in (0, 99)]
    now, then = ({v for v in versions if v in allowed} for allowed in (wanted, locked))
    if not (then <= now if data.manifest.members else then == now):
        yield _stale(
            "python", f"{root.name} requires Python {wanted}, but uv.lock was made for {locked}"
        )
    if declared := root.uv.get("environments"):
        markers = [declared] if isinstance(declared, str) else declared
        samples = [x for x in SAMPLES if x.full_version in locked]
        covered = data.supported_markers or [""]
        if any(any(map(x.meets, markers)) != any(map(x.meets, covered)) for x in samples):
            yield _stale("environments", f"{root.name} has other environments than uv.lock")


def _stale(package: str, difference: str, extra: str | None = None) -> Finding:
    message = f"the lock is out of date: {without_addresses(difference)}; run `uv lock`"
    return Finding("stale-lock", extra, package, message)
