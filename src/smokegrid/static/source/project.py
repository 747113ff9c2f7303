"""Reading all the files of a program together, as they import from each other."""

import ast
from collections import defaultdict
from dataclasses import replace

from smokegrid.static.doubts import ParseFailure
from smokegrid.static.files import SourceFile
from smokegrid.static.source.statements import StatementReader
from smokegrid.static.source.values import NameScope, UserClass, UserFunction, Values
from smokegrid.static.syntax import UnparsableError, parse
from smokegrid.static.uses import DottedPath, Use


def find_uses(
    files: list[SourceFile], roots: frozenset[str]
) -> tuple[list[Use], list[ParseFailure]]:
    """Find every use of the top-level modules ``roots``, and the files that do not parse.

    They may be those of many packages. ``uses_of`` then gives the part that concerns one.
    """
    reader = _ProgramReader(files, roots)
    # The first pass learns what is assigned to attributes and globals, and what is returned.
    reader.read([file for file in files if _mentions(file, roots)])
    uses = reader.read(files)

    assigned = {use.path for use in uses if use.kind == "write"}
    for index, use in enumerate(uses):
        if use.kind == "read" and use.path in assigned:  # the program may have added the name
            uses[index] = replace(use, guessed=True)
    return list(dict.fromkeys(uses)), list(reader.failures.values())


def own_top_modules(files: list[SourceFile]) -> set[str]:
    """The top-level names under which some of the files may be imported."""
    return {path[0] for path in _by_import_name(files)}


def _mentions(file: SourceFile, roots: frozenset[str]) -> bool:
    code = file.code.replace(b"\0", b"")  # UTF-16 too
    return any(root.encode() in code for root in roots)


class _ProgramReader:
    """Reads each file once in a pass, and on demand when another imports from it."""

    def __init__(self, files: list[SourceFile], roots: frozenset[str]) -> None:
        self.roots = roots
        self.classes: dict[ast.AST, UserClass] = {}
        self.functions: dict[ast.AST, UserFunction] = {}
        self.failures: dict[str, ParseFailure] = {}
        self._trees: dict[str, ast.Module] = {}
        self._assigned_globals: dict[str, dict[str, Values]] = defaultdict(dict)
        self._readers: dict[str, StatementReader] = {}
        self._modules = _by_import_name(files)

    def read(self, files: list[SourceFile]) -> list[Use]:
        """Make one pass over the files."""
        self._readers = {}
        uses = []
        for file in files:
            reader = self._read_top_level(file)
            try:
                reader.read_functions()
            except RecursionError:
                self.failures[file.name] = UnparsableError().in_file(file.name)
            uses += reader.uses
        return uses

    def own_name(self, path: DottedPath) -> Values | None:
        """What a dotted name stands for, if one of the program's own modules defines it."""
        files = self._modules.get(path[:-1], [])
        if len(files) != 1 or path[0] in self.roots:
            return None
        scope = self._read_top_level(files[0]).scope.module
        found = scope.find(path[-1])
        if found is not None or path in self._modules:
            return found
        guesses = []
        for module in scope.wildcards:
            if module.path[0] in self.roots:
                guesses.append(module.through_wildcard(path[-1]))
        return tuple(guesses) or None

    def _read_top_level(self, file: SourceFile) -> StatementReader:
        if file.name in self._readers:
            return self._readers[file.name]
        scope = NameScope(assigned_inside=self._assigned_globals[file.name])
        reader = self._readers[file.name] = StatementReader(file, self, scope)
        try:
            if file.name not in self._trees:
                self._trees[file.name] = parse(file.code)
            reader.read_top_level(self._trees[file.name])
        except UnparsableError as error:
            self.failures[file.name] = error.in_file(file.name)
        except RecursionError:
            self.failures[file.name] = UnparsableError().in_file(file.name)
        return reader


def _by_import_name(files: list[SourceFile]) -> dict[DottedPath, list[SourceFile]]:
    """Each file under every name that it may have: any folder but a package may be the root."""
    packages = {file.module for file in files if file.is_package}
    modules = defaultdict(list)
    for file in files:
        parts = tuple(file.module.split("."))
        for start in range(len(parts)):
            if ".".join(parts[:start]) not in packages:
                modules[parts[start:]].append(file)
    return dict(modules)
