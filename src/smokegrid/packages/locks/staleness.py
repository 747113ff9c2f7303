"""Comparing a pyproject.toml with the requirements that uv.lock was made from, with no resolver."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from smokegrid.model.case import Target
from smokegrid.model.results import Finding
from smokegrid.model.text import without_addresses
from smokegrid.packages.locks.model import RequirementLine, without_location
from smokegrid.packages.locks.pyproject import (
    DependencyList,
    Pyproject,
    WrittenRequirement,
    python_range,
)
from smokegrid.packages.locks.targets import LAST_PATCH, PLATFORMS, meets
from smokegrid.packages.locks.uv_schema import UvDocument, UvPackage, UvRequirement

# Two markers count as the same if they agree on all of these.
_SAMPLES = [Target(f"3.{minor}", platform) for platform, minor in product(PLATFORMS, range(8, 17))]


def written_line(
    pyproject: Pyproject, locked: UvRequirement, where: DependencyList
) -> RequirementLine:
    """A requirement of the lock, in the project's own words if they are still there."""
    specifier = locked.specifier_set
    alike = []
    for written in pyproject.requirements.get(where, []):
        requirement = written.requirement
        same_versions = locked.direct or requirement.specifier == specifier
        if requirement.name == locked.name and same_versions:
            alike.append(written)
    if len(alike) > 1:
        reach = _reach(locked.marker, where.extra)
        alike = [written for written in alike if _reach(written.marker, "") == reach]
    text, number = str(locked), None
    if alike:
        text = without_location(alike[0].text)
        number = pyproject.line_number(alike[0].text, where)
    return RequirementLine(locked.name, specifier, locked.direct, text, pyproject.name, number)


def find_differences(
    document: UvDocument, root: Pyproject, projects: Sequence[tuple[UvPackage, Pyproject]]
) -> list[Finding]:
    """One finding for each package or setting that is not as it was locked."""
    allowed = SpecifierSet(document.requires_python)
    samples = [target for target in _SAMPLES if f"{target.python}.{LAST_PATCH}" in allowed]
    findings = [*_compare_pythons(document, root), *_compare_environments(document, root, samples)]
    for where, locked in _workspace_lists(document, root):
        findings += _compare_list(root, where, locked, samples)
    for package, pyproject in projects:
        for where, locked in _project_lists(document, package, pyproject):
            findings += _compare_list(pyproject, where, locked, samples)
    return findings


def _workspace_lists(
    document: UvDocument, root: Pyproject
) -> Iterator[tuple[DependencyList, list[UvRequirement]]]:
    """The locked constraints and overrides of the packages that pyproject.toml has a rule for.

    Others may have come from a uv.toml.
    """
    overrides: list[UvRequirement] = []
    for override in document.manifest.overrides:
        overrides += override.dependencies or [override]
    for kind, rules in (("constraint", document.manifest.constraints), ("override", overrides)):
        where = DependencyList(kind)
        named = {written.requirement.name for written in root.requirements[where]}
        yield where, [rule for rule in rules if rule.name in named]


def _project_lists(
    document: UvDocument, package: UvPackage, pyproject: Pyproject
) -> Iterator[tuple[DependencyList, list[UvRequirement]]]:
    """Each list of a local project that can be compared, with what was locked for it."""
    dynamic = pyproject.project.get("dynamic", [])
    if not pyproject.project or "dependencies" in dynamic or "optional-dependencies" in dynamic:
        return  # the build backend decides, and it may rewrite the static half too
    requires, groups = package.metadata.requires_dist, package.metadata.requires_dev
    base = [locked for locked in requires if "extra ==" not in (locked.marker or "")]
    yield DependencyList("project"), base

    lists = list(pyproject.requirements)
    for name in package.extras:
        lists.append(DependencyList("extra", name))
    for name in groups:
        lists.append(DependencyList("group", name))
    is_member = package.folder == "." or package.name in document.manifest.members
    for where in dict.fromkeys(lists):
        if where.kind == "extra":
            condition = f"extra == '{where.name}'"
            yield where, [locked for locked in requires if condition in (locked.marker or "")]
        elif where.kind == "group" and is_member:
            yield where, groups.get(where.name, [])


def _compare_list(
    pyproject: Pyproject, where: DependencyList, locked: list[UvRequirement], samples: list[Target]
) -> Iterator[Finding]:
    by_name: dict[str, tuple[list[WrittenRequirement], list[UvRequirement]]] = {}
    for written in pyproject.requirements.get(where, []):
        by_name.setdefault(written.requirement.name, ([], []))[0].append(written)
    for requirement in locked:
        by_name.setdefault(requirement.name, ([], []))[1].append(requirement)
    for name in sorted(by_name):
        now, then = by_name[name]
        has_markers = any(one.marker for one in now) or any(one.marker for one in then)
        targets = samples if has_markers else samples[:1]
        for target in targets:
            if not _agree(now, then, target, where.extra):
                yield stale_finding(name, _describe(name, now, then, pyproject, where), where.extra)
                break


def _agree(
    now: list[WrittenRequirement], then: list[UvRequirement], target: Target, extra: str
) -> bool:
    """Whether the written and the locked requirements on one package ask the same of a target."""
    wanted, locked = [], []
    wanted_extras: set[str] = set()
    locked_extras: set[str] = set()
    for written in now:
        if meets(target, written.marker, extra):
            wanted.append(written.requirement)
            wanted_extras.update(map(canonicalize_name, written.requirement.extras))
    for recorded in then:
        if meets(target, recorded.marker, extra):
            locked.append(recorded)
            locked_extras.update(recorded.extras)
    if bool(wanted) != bool(locked) or wanted_extras != locked_extras:
        return False
    if any(one.direct for one in locked):  # tool.uv.sources redirects it, and drops its versions
        return True
    if any(requirement.url for requirement in wanted):
        return False
    return {one.specifier for one in wanted} == {one.specifier_set for one in locked}


def _describe(
    name: str,
    now: list[WrittenRequirement],
    then: list[UvRequirement],
    pyproject: Pyproject,
    where: DependencyList,
) -> str:
    place, asks, made = pyproject.name, f"no longer asks for {name}", "without it"
    if now:
        asks = "asks for " + " and ".join(f'"{written.text}"' for written in now)
        if number := pyproject.line_number(now[0].text, where):
            place += f":{number}"
    if then:
        made = "for " + " and ".join(f'"{locked}"' for locked in then)
    return f"{place} {asks}, but uv.lock was made {made}"


def _compare_pythons(document: UvDocument, root: Pyproject) -> Iterator[Finding]:
    wanted, locked = python_range(root.project), SpecifierSet(document.requires_python)
    if wanted is None:
        return
    versions = [f"3.{minor}.{patch}" for minor, patch in product(range(6, 20), (0, LAST_PATCH))]
    now, then = set(wanted.filter(versions)), set(locked.filter(versions))
    # The lock of a workspace has the Pythons that all members allow, which may be fewer.
    if then == now or (document.manifest.members and then <= now):
        return
    difference = f"{root.name} requires Python {wanted}, but uv.lock was made for {locked}"
    yield stale_finding("python", difference)


def _compare_environments(
    document: UvDocument, root: Pyproject, samples: list[Target]
) -> Iterator[Finding]:
    markers = root.uv.get("environments")
    if not markers:
        return
    if isinstance(markers, str):
        markers = [markers]
    for target in samples:
        wanted = any(meets(target, marker) for marker in markers)
        locked = any(meets(target, marker) for marker in document.supported_markers or [""])
        if wanted != locked:
            yield stale_finding("environments", f"{root.name} has other environments than uv.lock")
            return


def stale_finding(package: str, difference: str, extra: str = "", tool: str = "uv") -> Finding:
    message = f"the lock is out of date: {without_addresses(difference)}; run `{tool} lock`"
    return Finding("stale-lock", extra or None, package, message)


@cache
def _reach(marker: str | None, extra: str) -> list[bool]:
    return [meets(target, marker, extra) for target in _SAMPLES]
