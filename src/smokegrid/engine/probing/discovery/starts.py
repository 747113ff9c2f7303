"""Choosing what to import: the project's uses, top-level modules and entry points."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Literal

from packaging.utils import canonicalize_name

from smokegrid.model.case import Discovery, SourceImport
from smokegrid.packages.installed import InstalledPackages
from smokegrid.static.imports import bound_names, statements, top_level
from smokegrid.static.links import LinkReader
from smokegrid.static.project import is_auxiliary_path, letters

_SPEC = re.compile(r"(?P<module>\w+(?:\.\w+)*) *(?:: *(?P<name>\w+(?:\.\w+)*))? *(?P<extras>\[.*)?")
_SCRIPT_GROUPS = ("console_scripts", "gui_scripts")
_NAMESPACE_NAMES = {
    "version",
    "pkgutil",
    "extend_path",
}  # that say nothing of what a package offers


class Breaks(IntEnum):
    """Which failures of an import are breaks. The others are for review."""

    NEVER = 0
    IF_PROVIDER_LACKS = 1  # another installed distribution lacks what was asked for
    UNLESS_OPTIONAL = 2  # any, but for an absent package or system library that may be optional
    ALWAYS = 3


@dataclass(frozen=True)
class Start:
    """Something that a program may begin by importing."""

    name: str  # of its result
    spec: str
    owner: str  # the distribution that should provide it; nothing if none is installed
    breaks: Breaks
    kind: Literal["use", "read", "module", "script", "plugin"] = "module"
    use: SourceImport | None = None

    @property
    def is_entry_point(self) -> bool:
        return self.kind in ("script", "plugin")


def project_starts(discovery: Discovery, installed: InstalledPackages) -> Iterator[Start]:
    """The project's imports, and then the attributes that it reads of installed packages."""
    certain = set()  # after any other import, a name may stand for another package's module
    for use in discovery.uses:
        if not (use.caught or use.conditional or use.fallback_for):
            certain.add(top_level(use.spec))
        if use.caught or use.conditional:
            breaks = Breaks.NEVER
        elif use.need == "optional" or (use.need == "needed" and discovery.partial):
            breaks = Breaks.UNLESS_OPTIONAL
        else:
            breaks = Breaks.ALWAYS
        owner = installed.nearest_owner(use.spec.replace(":", ".")) or ""
        yield Start(f"{use.spec} at {use.file}:{use.line}", use.spec, owner, breaks, "use", use)
    for use in discovery.reads:
        owner = installed.nearest_owner(use.spec.replace(":", ".")) or ""
        if owner and top_level(use.spec) in certain:
            name = f"{use.spec} at {use.file}:{use.line}"
            yield Start(name, use.spec, owner, Breaks.IF_PROVIDER_LACKS, "read", use)


def module_starts(name: str, installed: InstalledPackages) -> list[Start]:
    """A distribution's top-level modules. The one that is named after it has to import."""
    modules = _top_modules(name, installed)
    public = [module for module in modules if _is_public(module)]
    main = [module for module in public if _is_named_after(module, name)]
    main = main or [module for module in modules if _is_named_after(module, name)]
    others = []
    for module in public:
        if module not in main and not is_auxiliary_path(module.split(".")):
            others.append(module)
    if not main and len(others) == 1:
        main, others = others, []
    breaks = Breaks.IF_PROVIDER_LACKS if main else Breaks.UNLESS_OPTIONAL
    starts = [Start(module, module, name, Breaks.ALWAYS) for module in main]
    return starts + [Start(module, module, name, breaks) for module in others]


def subpackage_starts(top: Start, reader: LinkReader) -> list[Start]:
    """The subpackages of a package that holds nothing else, and so serves as a namespace.

    It has no public name and no public module, so a program has to import one of them.
    """
    starts = []
    for dotted, module in reader.packages[top.owner].modules.items():
        parent, _, last = dotted.rpartition(".")
        if parent != top.spec or not _is_public(last) or last in _NAMESPACE_NAMES:
            continue
        if not module.is_package:
            return []
        if not module.is_namespace and not is_auxiliary_path([last]):
            starts.append(Start(dotted, dotted, top.owner, Breaks.UNLESS_OPTIONAL))
    return starts if len(starts) > 1 and not _offers_names(top.spec, reader) else []


def _offers_names(module: str, reader: LinkReader) -> bool:
    """Whether a module may have a public name, by whatever way it gets it."""
    parsed = reader.parsed(module)
    if not parsed or b"__getattr__" in parsed[0].code or b"sys.modules" in parsed[0].code:
        return True
    names: set[str] = set()
    for statement, place in statements(parsed[1].body):
        if not place.scope:
            names.update(bound_names(statement))
    return "*" in names or any(map(_is_public, names - _NAMESPACE_NAMES))


def entry_point_starts(roots: list[str], installed: InstalledPackages) -> Iterator[Start]:
    """The scripts and plugins of ``roots``, and the plugins that others have for ``roots``."""
    for name in installed.distributions:
        points = installed.entry_points_of(name)
        scripts = [point.name for point in points if point.group in _SCRIPT_GROUPS]
        for point in points:
            target = _SPEC.fullmatch(point.value)
            host = None if point.group in _SCRIPT_GROUPS else _host(point.group, installed)
            if not target or (name not in roots and host not in roots):
                continue
            spec = ":".join(filter(None, (target["module"], target["name"])))
            most = Breaks.IF_PROVIDER_LACKS if target["extras"] else Breaks.UNLESS_OPTIONAL
            if point.group in _SCRIPT_GROUPS:
                is_main = len(scripts) == 1 or _is_named_after(point.name, name)
                breaks = most if is_main else Breaks.IF_PROVIDER_LACKS
                yield Start(f"script {point.name}", spec, name, breaks, "script")
            else:
                breaks = min(most, _plugin_breaks(name, host, roots))
                yield Start(f"plugin {point.name} in {point.group}", spec, name, breaks, "plugin")


def _plugin_breaks(name: str, host: str | None, roots: list[str]) -> Breaks:
    if host not in (None, name) and name in roots:
        return Breaks.UNLESS_OPTIONAL
    return Breaks.IF_PROVIDER_LACKS


def _host(group: str, installed: InstalledPackages) -> str | None:
    """The distribution that loads a group of plugins, which by custom is named after it."""
    first = group.partition(".")[0]
    for word in (first, first.rstrip("0123456789"), re.split(r"[_-]", first)[0]):
        if canonicalize_name(word) in installed.distributions:
            return canonicalize_name(word)
        if owner := installed.module_owner(word):
            return owner
    return None


def _top_modules(name: str, installed: InstalledPackages) -> list[str]:
    """A distribution's modules that have only namespace packages above them."""
    if not installed.lists_its_modules(name):
        return _unlisted_modules(name, installed)
    modules = installed.modules_of(name)
    found = []
    for dotted, module in modules.items():
        parent = dotted.rpartition(".")[0]
        while parent and modules[parent].is_namespace:
            parent = parent.rpartition(".")[0]
        is_untagged = module.compiled == f"{name.replace('-', '_')}.so" and name[:3] != "lib"
        if (module.is_certain or is_untagged) and not parent:
            found.append(dotted)
    return sorted(found)


def _unlisted_modules(name: str, installed: InstalledPackages) -> list[str]:
    """What top_level.txt names, or else the namesake in the folder of an editable install."""
    if declared := installed.metadata_of(name).read_text("top_level.txt"):
        return [module for module in declared.split() if module.isidentifier()]
    module = name.replace("-", "_")
    for path in installed.distributions[name].files:
        file = installed.site_of(name) / path
        if file.suffix != ".pth" or not file.is_file():
            continue
        for folder in map(Path, file.read_text(errors="replace").splitlines()):
            if folder.is_absolute() and (folder / module).is_dir():
                return [module]
    return []


def _is_public(module: str) -> bool:
    return all(part.isidentifier() and part[0] != "_" for part in module.split("."))


def _is_named_after(module: str, distribution: str) -> bool:
    return letters(distribution) in (letters(module), letters(module.rpartition(".")[2]))
