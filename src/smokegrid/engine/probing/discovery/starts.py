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

_SPEC = re.compile(r"(?P<module>\w+(?:\.\w+)*) *(?:: *(?P<name>\w+(?:\.\w+)*))? *(?P<extras>\[.*)?")
_SCRIPT_GROUPS = ("console_scripts", "gui_scripts")
# Files and folders that are for working on a package, and not part of it.
_AUXILIARY = re.compile(
    r"tests?|testing|test_\w+|\w+_tests?|conftest|docs?|examples?|samples?|demos?|benchmarks?"
    r"|scripts?|tools|setup|noxfile|build|ci"
)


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
    kind: Literal["use", "module", "script", "plugin"] = "module"
    use: SourceImport | None = None

    @property
    def is_entry_point(self) -> bool:
        return self.kind in ("script", "plugin")


def project_starts(discovery: Discovery, installed: InstalledPackages) -> Iterator[Start]:
    for use in discovery.uses:
        is_auxiliary = is_auxiliary_path(use.file.removesuffix(".py").split("/"))
        if use.caught or use.conditional:
            breaks = Breaks.NEVER
        elif use.in_function or is_auxiliary or discovery.partial:
            breaks = Breaks.UNLESS_OPTIONAL
        else:
            breaks = Breaks.ALWAYS
        owner = installed.nearest_owner(use.spec.replace(":", ".")) or ""
        yield Start(f"{use.spec} at {use.file}:{use.line}", use.spec, owner, breaks, "use", use)


def is_auxiliary_path(parts: list[str]) -> bool:
    return any(map(_AUXILIARY.fullmatch, parts))


def module_starts(name: str, installed: InstalledPackages) -> list[Start]:
    """A distribution's top-level modules. The one that is named after it has to import."""
    modules = _top_modules(name, installed)
    main = [module for module in modules if _is_named_after(module, name)]
    others = []
    for module in modules:
        parts = module.split(".")
        is_private = any(part.startswith("_") or not part.isidentifier() for part in parts)
        if module not in main and not is_private and not is_auxiliary_path(parts):
            others.append(module)
    if not main and len(others) == 1:
        main, others = others, []
    breaks = Breaks.IF_PROVIDER_LACKS if main else Breaks.UNLESS_OPTIONAL
    starts = [Start(module, module, name, Breaks.ALWAYS) for module in main]
    return starts + [Start(module, module, name, breaks) for module in others]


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
    if not host:
        return Breaks.NEVER  # nothing here would load it
    if host != name and name in roots:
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
        if module.is_certain and not parent:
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


def _is_named_after(module: str, distribution: str) -> bool:
    def letters(text: str) -> str:
        return re.sub(r"[\W_]", "", text.lower())

    return letters(distribution) in (letters(module), letters(module.rpartition(".")[2]))
