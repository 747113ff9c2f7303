"""Reading the project or published release whose bounds are checked, and choosing its probes."""

import logging
import os
import sys
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from packaging.requirements import Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from smokegrid.model.case import Discovery, Local, Probes, Resolve, Sources, Target
from smokegrid.model.errors import BadInputError, UndecidedError
from smokegrid.model.selectors import version_order
from smokegrid.model.values import (
    is_project,
    parse_requirement,
    pinned_version,
    requirement_line,
)
from smokegrid.packages.dependencies import extras_in_marker
from smokegrid.packages.index import File
from smokegrid.packages.interpreters import any_interpreter, find_interpreter
from smokegrid.packages.local import group_requirements, local_dependencies, local_requirement
from smokegrid.packages.locks.pyproject import Pyproject, python_range
from smokegrid.packages.locks.targets import LAST_PATCH, meets
from smokegrid.packages.request import spell
from smokegrid.packages.settings import Settings
from smokegrid.packages.uv import UvError
from smokegrid.packages.wheels import Wheel
from smokegrid.static.files import WheelFiles, source_files
from smokegrid.static.project import ProjectLayout, read_folder, read_project
from smokegrid.system.host import this_platform
from smokegrid.workflows.check.findings import NotChecked, unread_source
from smokegrid.workflows.check.targets import (
    CheckOptions,
    has_build_system,
    import_from_folder,
)
from smokegrid.workflows.drift.releases import PackageReleases

log = logging.getLogger(__name__)

ACCEPTED = "bounds takes a project's folder, or a published release as NAME==VERSION"
OWN_PYTHON = "{}.{}".format(*sys.version_info)
_MINORS = range(9, 16)  # of Python 3, on which probes run
_TEST_GROUPS = ("test", "tests", "dev")


@dataclass(frozen=True)
class DeclaredDependency:
    """One line of a library's requirements."""

    text: str  # as it is written
    extra: str = ""
    platform: str | None = None  # for which its marker is read; default: this machine's

    @cached_property
    def requirement(self) -> Requirement:
        return parse_requirement(self.text)

    @property
    def name(self) -> str:
        return self.requirement.name

    @property
    def declared(self) -> str:
        """Its range, with the bounds from the lowest to the highest."""
        return spell_range(self.requirement.specifier)

    def applies(self, python: str) -> bool:
        marker = self.requirement.marker
        return meets(
            Target(python, self.platform or this_platform()), str(marker or ""), self.extra
        )


@dataclass
class Library:
    """A project or a published release, with all that its cells have in common."""

    name: str
    dependencies: list[DeclaredDependency]
    requires_python: SpecifierSet | None
    sources: Sources
    folder: Path | None = None  # None for a published release
    version: str = ""  # of a published release
    package: Local | None = None  # the project, if it is installed
    members: list[str] = field(default_factory=list)  # of its workspace, that it may need
    tools: tuple[str, ...] = ()  # further requirements: its groups, and --require
    build: tuple[str, ...] = ()
    probes: Probes = field(default_factory=Probes)
    is_static: bool = False  # its pyproject.toml lists its dependencies
    not_checked: list[NotChecked] = field(default_factory=list)

    @property
    def own_names(self) -> set[str]:
        """The packages that come from the project, and have no releases to try."""
        return {self.name, *self.members}

    @cached_property
    def pythons(self) -> list[str]:
        """The Pythons to search by default. If it names none, that is the one running here."""
        return [OWN_PYTHON] if self.requires_python is None else self.allowed_pythons

    @cached_property
    def allowed_pythons(self) -> list[str]:
        """The Pythons that it allows and that are installed here, the oldest first."""
        found = []
        for python in filter(self.allows, (f"3.{minor}" for minor in _MINORS)):
            with suppress(UndecidedError):
                find_interpreter(python)
                found.append(python)
        return found

    def allows(self, python: str) -> bool:
        allowed = self.requires_python or SpecifierSet()
        return f"{python}.{LAST_PATCH}" in allowed or f"{python}.0" in allowed

    def needs(self, extra: str) -> list[DeclaredDependency]:
        """What installing it with an extra asks for. An extra may name others."""
        extras = ["", extra]
        for one in extras:
            for dependency in self.dependencies:
                if dependency.extra == one and dependency.name == self.name:
                    named = map(canonicalize_name, dependency.requirement.extras)
                    extras += [name for name in named if name not in extras]
        return [one for one in self.dependencies if one.extra in extras and one.name != self.name]

    def packages(self, extra: str) -> Resolve:
        """What a cell with an extra installs, before any version is chosen."""
        extras = (extra,) if extra else ()
        requirements, local = list(self.tools), []
        if self.folder:
            local = local_dependencies([Local(self.folder, extras)], self.tools)
        if self.package:
            local.insert(0, replace(self.package, extras=extras))
        elif self.version:
            requirements.append(f"{requirement_line(self.name, extras)}=={self.version}")
        else:
            requirements += [dependency.text for dependency in self.needs(extra)]
        return Resolve(
            tuple(requirements), local=tuple(local), build=self.build, sources=self.sources
        )


def spell_range(specifier: SpecifierSet) -> str:
    """A range with its bounds from the lowest to the highest."""
    return spell(Requirement(f"name{specifier}")).removeprefix("name")


def open_library(text: str, options: CheckOptions, requires: tuple[str, ...] = ()) -> Library:
    """Read what the user named. ``requires`` are installed in every cell."""
    path = Path(os.path.expanduser(text))
    if path.name in ("pyproject.toml", "setup.py", "setup.cfg") and path.is_file():
        path = path.parent
    if path.is_dir():
        library, wheel = _open_folder(path.resolve(), options)
    elif path.exists() or "==" not in text:
        what = "it is not a project" if path.exists() else "there is no such folder"
        raise BadInputError(f"{text}: {what}; {ACCEPTED}")
    else:
        library, wheel = _open_release(text, options.sources)

    folder = library.folder or Path.cwd()
    groups = list(options.groups)
    if library.folder and options.commands and not groups and not requires:
        groups = _test_group(library.folder)
    library.tools = (*group_requirements(folder, groups), *requires)
    library.build = options.build
    if library.folder:
        extras = tuple({one.extra for one in library.dependencies} - {""})
        members = local_dependencies([Local(folder, extras)], library.tools)
        library.members = [member.name for member in members]
    library.probes = _probes(library, wheel, options)
    return library


def _open_folder(folder: Path, options: CheckOptions) -> tuple[Library, Wheel | None]:
    """Read a project. Its wheel is built, which also tells any dynamic dependencies."""
    pyproject = Pyproject(folder)
    project = pyproject.project
    if not is_project(folder) or not (project or has_build_system(folder)):
        raise BadInputError(
            f"{folder}: it has no setup.py, and no pyproject.toml with a project; {ACCEPTED}"
        )
    dynamic = {"dependencies", "optional-dependencies"}.intersection(project.get("dynamic", ()))
    library = Library(
        name=canonicalize_name(str(project.get("name") or folder.name)),
        dependencies=[],
        requires_python=python_range(project),
        sources=replace(options.sources, project=folder),
        folder=folder,
        is_static=bool(project) and not dynamic,
    )
    for where, written in pyproject.requirements.items():
        if where.kind in ("project", "extra"):
            library.dependencies += [DeclaredDependency(one.text, where.extra) for one in written]
    if library.is_static and not has_build_system(folder):
        return library, None

    try:
        wheel = _build_wheel(library, folder, options)
    except UvError as error:
        if not library.is_static:
            raise
        why = f"it was not installed, and is imported from its folder: {error}"
        library.not_checked.append(NotChecked(library.name, why))
        return library, None
    built = _described_by(wheel, library.sources)
    library.name = built.name
    if library.requires_python is None:
        library.requires_python = built.requires_python
    if not library.is_static:
        library.dependencies = built.dependencies
    assert wheel.file.path
    library.package = Local(wheel.file.path if is_pure(wheel.file) else folder)
    return library, wheel


def is_pure(wheel: File) -> bool:
    """Whether a wheel is for every platform, and so holds no compiled code."""
    return wheel.filename.endswith("-none-any.whl")


def _build_wheel(library: Library, folder: Path, options: CheckOptions) -> Wheel:
    log.info("building %s", library.name)
    settings = Settings.load(replace(library.sources, exclude_newer=None))
    pythons = [*options.pythons, *filter(library.allows, [OWN_PYTHON])] or library.pythons
    interpreter = any_interpreter(pythons[0] if pythons else OWN_PYTHON)
    built = Requirement(local_requirement(Local(folder), interpreter, settings))
    return Wheel(File.at(str(built.url)), settings)


def _open_release(text: str, sources: Sources) -> tuple[Library, Wheel]:
    wanted = parse_requirement(text)
    version = pinned_version(wanted.specifier)
    if not version or version_order(version)[0] != 1 or wanted.marker:
        raise BadInputError(f"{text} is not one release; {ACCEPTED}")
    if wanted.extras:
        raise BadInputError(f"{text}: name an extra with --extra")
    releases = PackageReleases(wanted.name, Settings.load(sources))
    release = releases.find(Version(version))
    wheel = releases.open(release).wheel
    return replace(_described_by(wheel, sources), version=str(release.version)), wheel


def _described_by(wheel: Wheel, sources: Sources) -> Library:
    """A library as its wheel's metadata has it."""
    metadata = wheel.metadata
    dependencies = []
    for line in metadata.get("requires_dist", []):
        requirement = parse_requirement(line)
        text = str(requirement)
        if not requirement.url:
            text = "; ".join(filter(None, (spell(requirement), str(requirement.marker or ""))))
        for extra in extras_in_marker(requirement.marker) or [""]:
            dependencies.append(DeclaredDependency(text, canonicalize_name(extra)))
    pythons = None
    with suppress(KeyError, InvalidSpecifier):
        pythons = SpecifierSet(metadata["requires_python"])
    name = canonicalize_name(wheel.file.filename.split("-")[0])
    return Library(name, dependencies, pythons, sources)


def _test_group(folder: Path) -> list[str]:
    """The group that a test command most likely needs, if the project has one."""
    for name in _TEST_GROUPS:
        with suppress(BadInputError):
            group_requirements(folder, [name])
            return [name]
    return []


def _probes(library: Library, wheel: Wheel | None, options: CheckOptions) -> Probes:
    """The probes of ``check``, chosen from the code that the library ships."""
    discovery = _discovery(library, wheel)
    names = {library.name, *(dependency.name for dependency in library.dependencies)}
    discovery = replace(discovery, project=library.name, distributions=tuple(sorted(names)))
    probes = options.probes(discovery, library.folder or Path.cwd())
    if wheel or not library.folder:
        return probes
    checks = {}
    specs, module = list(options.imports), library.name.replace("-", "_")
    # A lone file of that name may be a script, which importing would run.
    if has_build_system(library.folder) or not (library.folder / f"{module}.py").exists():
        specs.append(module)
    for spec in specs:
        if code := import_from_folder(spec, library.folder):
            checks[spec] = code
    imports = tuple(spec for spec in probes.imports if spec not in checks)
    return replace(probes, imports=imports, checks=checks)


def _discovery(library: Library, wheel: Wheel | None) -> Discovery:
    """A wheel may hold modules for optional packages, so there an absent package is no break."""
    if wheel and (files := source_files(WheelFiles(wheel))):
        optional = tuple(one.name for one in library.dependencies if one.extra)
        discovery, unread = read_project(files, ProjectLayout(library.name, optional))
        discovery = replace(discovery, partial=True)
    elif library.folder:
        discovery, unread = read_folder(library.folder)
    else:
        return Discovery()
    library.not_checked += [unread_source(library.name, failure) for failure in unread]
    return discovery
