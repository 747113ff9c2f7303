"""Reading all of the user's files together, as they import from each other."""

import ast
from collections import defaultdict
from dataclasses import dataclass, replace

from smokegrid.static.source.files import SourceFile
from smokegrid.static.source.statements import Statements
from smokegrid.static.source.values import Class, Function, Scope, Values
from smokegrid.static.syntax import UnparsableError, parse
from smokegrid.static.uses import Path, Use


@dataclass(frozen=True)
class Unread:
    file: str
    line: int
    cause: str


def find_uses(
    files: list[SourceFile], package: str, roots: frozenset[str]
) -> tuple[list[Use], list[Unread]]:
    """Every use of the modules named ``roots``, and the files that could not be read."""
    project = Project(files, package, roots)
    # The first reading learns what is assigned to attributes and globals, and what is returned.
    project.read([file for file in files if project.mentions_package(file)])
    uses = project.read(files)
    assigned = {use.path for use in uses if use.kind == "write"}  # these may be the user's own
    uses = [
        replace(x, guessed=True) if x.kind == "read" and x.path in assigned else x for x in uses
    ]
    return list(dict.fromkeys(uses)), list(project.unread.values())


class Project:
    def __init__(self, files: list[SourceFile], package: str, roots: frozenset[str]) -> None:
        self.package, self.roots = package, roots
        self.classes: dict[ast.AST, Class] = {}
        self.functions: dict[ast.AST, Function] = {}
        self.unread: dict[str, Unread] = {}
        self._trees: dict[str, ast.Module] = {}
        self._scopes: dict[str, Scope] = defaultdict(Scope)
        self._readers: dict[str, Statements] = {}
        self._modules: dict[Path, list[SourceFile]] = defaultdict(list)
        packages = {file.module for file in files if file.is_package}
        for file in files:
            parts = tuple(file.module.split("."))
            for start in range(len(parts)):  # any folder that is not a package may be the root
                if ".".join(parts[:start]) not in packages:
                    self._modules[parts[start:]].append(file)

    def mentions_package(self, file: SourceFile) -> bool:
        code = file.code.replace(b"\0", b"")  # UTF-16 too
        return any(root.encode() in code for root in self.roots)

    def read(self, files: list[SourceFile]) -> list[Use]:
        self._readers = {}
        uses = []
        for file in files:
            reader = self._top_level(file)
            try:
                reader.read_functions()
            except RecursionError:
                self._give_up(file, UnparsableError("it is nested too deeply"))
            uses += reader.uses
        return uses

    def own(self, path: Path) -> Values | None:
        files = self._modules.get(path[:-1], [])
        if len(files) != 1 or path[0] in self.roots:
            return None
        scope = self._top_level(files[0]).scope.module
        found = scope.find(path[-1])
        if found is not None or path in self._modules:
            return found
        stars = [star for star in scope.stars if star.path[0] in self.roots]
        return tuple(star.through_wildcard(path[-1]) for star in stars) or None

    def _top_level(self, file: SourceFile) -> Statements:
        if file.name not in self._readers:
            scope = Scope(from_inside=self._scopes[file.name].from_inside)
            reader = self._readers[file.name] = Statements(file, self, scope)
            try:
                if file.name not in self._trees:
                    self._trees[file.name] = parse(file.code)
                reader.read_top_level(self._trees[file.name])
            except UnparsableError as error:
                self._give_up(file, error)
            except RecursionError:
                self._give_up(file, UnparsableError("it is nested too deeply"))
        return self._readers[file.name]

    def _give_up(self, file: SourceFile, error: UnparsableError) -> None:
        self.unread[file.name] = Unread(file.name, error.line, error.explained)
