"""Reading a project's source, for the probes that are chosen from it."""

import ast
import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from pathlib import Path

from packaging.utils import canonicalize_name

from smokegrid.model.case import Discovery, SourceImport
from smokegrid.packages.dependencies import FOR_DEVELOPERS
from smokegrid.packages.locks.pyproject import Pyproject, table_at
from smokegrid.static.doubts import ParseFailure
from smokegrid.static.files import SourceFile, python_files
from smokegrid.static.imports import (
    Place,
    calls_in,
    import_specs,
    imported_by_call,
    is_about_the_environment,
    statements,
    top_level,
)
from smokegrid.static.markers import marker_of
from smokegrid.static.source.project import find_uses
from smokegrid.static.syntax import UnparsableError, last_name, parse
from smokegrid.static.uses import Use

_BUILD_OUTPUT = ("build", "dist")  # stale copies of the source
_SOURCE_FOLDERS = ("src", "lib", "python")
_PROJECT_FILES = ("pyproject.toml", "setup.py")
# These run with packages of their own.
_RUN_ELSEWHERE = ("setup.py", "noxfile.py", "hatch_build.py", "pdm_build.py")
_TESTS = re.compile(r"tests?|testing|test_\w+|\w+_tests?|conftest")
_EXAMPLES = re.compile(r"docs?|doc_src|docs_src|examples|samples|demos|tutorials|benchmarks?")
# Files and folders that a package works without.
_AUXILIARY = re.compile(
    rf"{_TESTS.pattern}|{_EXAMPLES.pattern}|example|sample|demo|scripts?|tools|setup|noxfile"
    r"|build|ci|contrib|extras|sandbox|experimental|legacy|_?vendor(ed)?|third_party"
)
# The modules that Python has gained or lost since 3.8, and that a project may well import.
NOT_IN_EVERY_PYTHON = re.compile(
    r"annotationlib|asynchat|asyncore|audioop|cgi|cgitb|compression|crypt|distutils|graphlib"
    r"|imghdr|imp|lib2to3|pipes|smtpd|telnetlib|tomllib|zoneinfo"
)


class _Reach(IntEnum):
    """How surely a file runs."""

    MAYBE = 0  # an example, or imported only behind a guard
    OPTIONAL = 1  # a test or a tool, or imported only in a function
    PROGRAM = 2
    ALWAYS = 3  # whenever the project's package is imported


@dataclass(frozen=True)
class ProjectLayout:
    """What a project's files other than its source say of it."""

    name: str = ""
    extra_packages: tuple[str, ...] = ()  # those that its extras for users bring
    scripts: tuple[str, ...] = ()  # the modules of its entry points
    nested: tuple[str, ...] = ()  # the folders that hold a project of their own
    group_packages: tuple[str, ...] = ()  # those that its dependency groups bring


def read_folder(
    folder: Path, *, imports_only: bool = False
) -> tuple[Discovery, list[ParseFailure]]:
    """What the source in a folder imports from other packages, and the files that were not read."""
    files, unread = folder_sources(folder)
    discovery, unparsed = read_project(files, _layout(folder, files), imports_only=imports_only)
    return discovery, [*unread, *unparsed]


def folder_sources(folder: Path) -> tuple[list[SourceFile], list[ParseFailure]]:
    """A project's source files, and those that cannot be read."""
    unread = []

    def note(error: OSError) -> None:
        unread.append(ParseFailure(os.path.relpath(error.filename, folder), 0, str(error.strerror)))

    files = []
    for path in python_files(folder, note):
        relative = path.relative_to(folder)
        if relative.parts[0] not in _BUILD_OUTPUT:
            try:
                files.append(_source_file(relative, path.read_bytes()))
            except OSError as error:
                note(error)
    return files, unread


def read_project(
    files: list[SourceFile], layout: ProjectLayout | None = None, *, imports_only: bool = False
) -> tuple[Discovery, list[ParseFailure]]:
    """What a project's source takes from other packages, and the files that do not parse.

    ``imports_only`` leaves out its attributes and calls, which take most of the time.
    """
    reader = _ProjectReader(files, layout or ProjectLayout())
    return reader.discovery(imports_only), reader.failures


def is_auxiliary_path(parts: list[str]) -> bool:
    """Whether a module is, or lies in, something like ``tests``, ``tools`` or ``contrib``."""
    return any(map(_AUXILIARY.fullmatch, parts))


def letters(name: str) -> str:
    """A name in the form in which a module is compared with a distribution."""
    return re.sub(r"[\W_]", "", name.lower())


def _source_file(relative: Path, code: bytes) -> SourceFile:
    is_package = relative.stem == "__init__"
    parts = list(relative.parent.parts)
    if not is_package:
        parts.append(relative.stem)
    module = ".".join(part.replace(".", "_") for part in parts)
    return SourceFile(relative.as_posix(), module, is_package, code)


def _layout(folder: Path, files: list[SourceFile]) -> ProjectLayout:
    pyproject = Pyproject(folder)
    packages, in_groups = [], []
    for where, written in pyproject.requirements.items():
        if where.extra and not FOR_DEVELOPERS.match(where.extra):
            packages += [one.requirement.name for one in written]
        elif where.kind == "group":
            in_groups += [one.requirement.name for one in written]
    scripts = []
    for table in ("scripts", "gui-scripts"):
        scripts += [
            str(spec).partition(":")[0] for spec in table_at(pyproject.project, table).values()
        ]
    nested = []
    folders: set[Path] = set()
    for file in files:
        folders.update(Path(file.name).parents[:-1])
    for inner in folders:
        is_project = any(os.path.isfile(folder / inner / name) for name in _PROJECT_FILES)
        if is_project and not os.path.exists(folder / inner / "__init__.py"):
            nested.append(f"{inner.as_posix()}/")
    name = canonicalize_name(str(pyproject.project.get("name") or folder.resolve().name))
    nested.sort()
    return ProjectLayout(name, tuple(packages), tuple(scripts), tuple(nested), tuple(in_groups))


class _ProjectReader:
    def __init__(self, files: list[SourceFile], layout: ProjectLayout) -> None:
        self.failures: list[ParseFailure] = []
        self._layout = layout
        self._modules = {file.module: file for file in files}
        self._own_words = set(".".join(self._modules).split("."))
        self._statements: dict[SourceFile, list[tuple[ast.stmt, Place]]] = {}
        self._imports: dict[SourceFile, list[tuple[str, ast.stmt, Place]]] = defaultdict(list)
        # Of each name that is called: whether an ImportError is expected at every call.
        self._is_tried: dict[str, bool] = {}
        for file in files:
            try:
                self._read(file)
            except UnparsableError as error:
                self.failures.append(error.in_file(file.name))
            except RecursionError:
                self.failures.append(UnparsableError().in_file(file.name))
        self._reach = self._find_reach()

    def discovery(self, imports_only: bool) -> Discovery:
        uses = []
        for file, imports in self._imports.items():
            for spec, statement, place in imports:
                is_own = getattr(statement, "level", 0) or self._own_files(spec, file)
                if not is_own and self._needs_probe(spec, place, file):
                    uses.append(self._use(spec, statement.lineno, place, file))
        reads, calls = ([], set()) if imports_only else self._attributes_and_calls(uses)
        layout = self._layout
        return Discovery(
            uses=tuple(uses),
            project=layout.name,
            reads=tuple(reads),
            calls=tuple(sorted(calls)),
            partial=bool(layout.extra_packages),
        )

    def _read(self, file: SourceFile) -> None:
        self._statements[file] = list(statements(parse(file.code).body))
        for statement, place in self._statements[file]:
            specs = import_specs(statement, file)
            for call in calls_in(statement):
                specs += imported_by_call(call)
                is_tried = bool(place.caught & {"ImportError", "ModuleNotFoundError"})
                name = last_name(call)
                self._is_tried[name] = is_tried and self._is_tried.get(name, True)
            self._imports[file] += [(spec, statement, place) for spec in specs]

    # The project's own modules

    def _own_files(self, spec: str, file: SourceFile) -> list[SourceFile]:
        """The project's files that an import in ``file`` runs."""
        folders = file.module.split(".")[: None if file.is_package else -1]
        roots = [[], *([name] for name in _SOURCE_FOLDERS)]
        roots += [folders[:end] for end in range(1, len(folders) + 1)]
        parts = spec.replace(":", ".").split(".")
        for root in roots:
            if root and ".".join(root) in self._modules and root != ["src"]:
                continue  # a package is not on the module path
            names = [".".join([*root, *parts[:end]]) for end in range(1, len(parts) + 1)]
            if found := [self._modules[name] for name in names if name in self._modules]:
                return found
        return []

    def _reach_by_path(self, file: SourceFile) -> _Reach:
        """What a file's place says, if nothing else in the project imports it."""
        parts = file.module.split(".")
        is_in_source = len(parts) > 1 and parts[0] in _SOURCE_FOLDERS
        top, *rest = parts[is_in_source:]
        is_namesake = letters(top) == letters(self._layout.name)
        is_example = len(parts) > 1 and _EXAMPLES.fullmatch(parts[0]) and not is_namesake
        if is_example or file.name in _RUN_ELSEWHERE:
            return _Reach.MAYBE
        if is_auxiliary_path(rest if is_namesake else parts):
            return _Reach.OPTIONAL
        if file.name.startswith(self._layout.nested):
            return _Reach.OPTIONAL
        if not rest and (is_namesake or (is_in_source and file.is_package)):
            return _Reach.ALWAYS
        return _Reach.PROGRAM

    def _find_reach(self) -> dict[SourceFile, _Reach]:
        """Follow the project's own imports from the files that nothing as important imports."""
        by_path = {file: self._reach_by_path(file) for file in self._statements}
        edges = defaultdict(list)
        imported, scripts = set(), set()
        for file in by_path:
            for other, most in self._own_imports(file):
                edges[file].append((other, most))
                is_parent = f"{file.module}.".startswith(f"{other.module}.")
                if not is_parent and by_path[file] >= by_path[other]:
                    imported.add(other)
            for script in self._layout.scripts:
                scripts.update(self._own_files(script, file))
        imported -= scripts

        reach: dict[SourceFile, _Reach] = {}
        for start in sorted(by_path, key=imported.__contains__):
            is_entry = start not in imported or by_path[start] == _Reach.ALWAYS
            waiting = [(start, by_path[start])] if is_entry or start not in reach else []
            while waiting:
                file, level = waiting.pop()
                if reach.get(file, -1) < level:
                    reach[file] = level
                    waiting += [(other, min(level, most)) for other, most in edges[file]]
        return reach

    def _own_imports(self, file: SourceFile) -> Iterator[tuple[SourceFile, _Reach]]:
        """Each file that a file imports, and the most that the import can say of its reach."""
        for spec, _, place in self._imports[file]:
            most = _Reach.OPTIONAL if self._is_deferred(place, file) else _Reach.ALWAYS
            if self._is_caught(place) or place.fallback_for or _guards(place):
                most = _Reach.MAYBE
            for other in self._own_files(spec, file):
                if other in self._statements:
                    yield other, most

    # What it takes from other packages

    def _needs_probe(self, spec: str, place: Place, file: SourceFile) -> bool:
        """Python's own modules need none, unless they may be absent or have a fallback."""
        top = top_level(spec)
        if top not in sys.stdlib_module_names or NOT_IN_EVERY_PYTHON.fullmatch(top):
            return top != "__main__"
        return bool(place.caught) and any(
            spec in _tried(other, file) for _, _, other in self._imports[file]
        )

    def _is_deferred(self, place: Place, file: SourceFile) -> bool:
        """Whether a place is in a function, or in the main block of a package's module."""
        package, _, name = file.module.rpartition(".")
        is_library = package in self._modules and name != "__main__"
        return place.in_function or (is_library and any(map(_is_main_test, place.conditions)))

    def _is_caught(self, place: Place) -> bool:
        return bool(place.caught) or self._is_called_in_a_try(place)

    def _is_called_in_a_try(self, place: Place) -> bool:
        return place.in_function and self._is_tried.get(place.scope[-1], False)

    def _use(self, spec: str, line: int, place: Place, file: SourceFile) -> SourceImport:
        reach, top = self._reach[file], top_level(spec)
        markers = list(map(marker_of, _guards(place)))
        use = SourceImport(
            spec,
            file.name,
            line,
            caught=self._is_caught(place),
            conditional=bool(markers) or reach == _Reach.MAYBE,
            in_function=place.in_function,
            fallback_for=_tried(place, file),
        )
        if not use.conditional and not self._is_called_in_a_try(place):
            use = replace(use, catches_only_modules=place.catches_only_modules)
        if all(markers) and reach != _Reach.MAYBE:
            use = replace(use, marker=" and ".join(markers))
        # A name of one of its files may be found through a folder that it puts on the path.
        if self._is_deferred(place, file) or reach < _Reach.PROGRAM or top in self._own_words:
            return replace(use, need="optional")
        is_of_a_group = letters(top) in map(letters, self._layout.group_packages)
        if is_of_a_group and reach == _Reach.PROGRAM and "/" not in file.name:
            return replace(use, need="optional")  # a developer's script, such as tasks.py
        is_of_an_extra = any(letters(top) in letters(name) for name in self._layout.extra_packages)
        if reach == _Reach.ALWAYS and not is_of_an_extra:
            return replace(use, need="essential")
        return use

    def _attributes_and_calls(
        self, uses: list[SourceImport]
    ) -> tuple[list[SourceImport], set[str]]:
        """The attributes that the program reads of what it imports, and what it calls."""
        files = {}
        for file, reach in self._reach.items():
            if reach != _Reach.MAYBE and not any(map(_TESTS.fullmatch, file.module.split("."))):
                files[file.name] = file
        roots = frozenset(top_level(use.spec) for use in uses) - sys.stdlib_module_names
        imported = {use.spec.replace(":", ".") for use in uses}
        found, _ = find_uses(list(files.values()), roots)
        written = tuple({f"{use.symbol}." for use in found if use.kind == "write"})
        reads: dict[tuple[str, str], SourceImport] = {}
        calls = set()
        for use in found:
            if use.kind in ("import", "write", "override") or use.file not in files:
                continue
            file = files[use.file]
            place = self._place_of(file, use.line)
            if _is_excused(use) or self._is_caught(place):
                continue
            if use.kind in ("call", "base") and not _guards(place):
                calls.add(use.symbol)
            is_known = use.symbol in imported or f"{use.symbol}.".startswith(written)
            if not use.inferred and not is_known and len(use.path) > use.module_steps:
                module, names = use.path[: use.module_steps], use.path[use.module_steps :]
                spec = f"{'.'.join(module)}:{'.'.join(names)}"
                reads.setdefault((spec, use.file), self._use(spec, use.line, place, file))
        return [use for use in reads.values() if use.marker or not use.conditional], calls

    def _place_of(self, file: SourceFile, line: int) -> Place:
        """The place of the innermost statement that has a line."""
        found = Place()
        for statement, place in self._statements[file]:
            if statement.lineno <= line <= (statement.end_lineno or 0):
                found = place
        return found


def _is_excused(use: Use) -> bool:
    """Whether the code around a use is ready for a package that lacks it."""
    forgiven = {
        "AttributeError",
        "ImportError",
        "ModuleNotFoundError",
        "Exception",
        "BaseException",
    }
    return any(guard.is_condition or forgiven & (guard.catches or set()) for guard in use.guards)


def _tried(place: Place, file: SourceFile) -> tuple[str, ...]:
    """The imports whose failure makes a place run."""
    specs = []
    for attempt in place.fallback_for:
        specs += import_specs(attempt, file)
    return tuple(specs)


def _guards(place: Place) -> list[ast.AST]:
    """The conditions that may keep a place from ever running.

    In a function, only one about the environment does. ``__name__ == "__main__"`` never does.
    """
    guards = []
    for condition in place.conditions:
        is_about_data = isinstance(condition, ast.expr) and not is_about_the_environment(condition)
        if not _is_main_test(condition) and not (place.in_function and is_about_data):
            guards.append(condition)
    return guards


def _is_main_test(condition: ast.AST) -> bool:
    match condition:
        case ast.Compare(left=ast.Name(id="__name__"), ops=[ast.Eq()]):
            return True
    return False
