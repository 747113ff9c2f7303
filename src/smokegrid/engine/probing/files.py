"""Finding a matrix's probe files. It is not left to pytest, which passes over some in silence."""

import ast
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from smokegrid.model.errors import BadInputError

NAMED_AS_A_TEST = re.compile(r"test_.*\.py|.*_test\.py")
_FIXTURE = re.compile(rb"(?s)@(?:pytest\.)?fixture\b.*?\bdef (\w+)")
_TEST_PARAMETERS = re.compile(rb"(?m)^\s*(?:async )?def test\w*\(([^)]*)")
_Function = ast.FunctionDef | ast.AsyncFunctionDef


class ProbeFolder(Struct):
    """The probe files of one folder.

    Each folder gets a pytest process of its own, so its files and helpers may have any names.
    """

    root: Path  # the folder that all of the matrix's probes are in; no conftest above it is loaded
    files: list[Path]

    @property
    def path(self) -> Path:
        return self.files[0].parent

    @property
    def folders_to_root(self) -> list[Path]:
        """This folder, and those above it as far as the root."""
        return [folder for folder in self.files[0].parents if folder.is_relative_to(self.root)]


def probe_folders(paths: Sequence[Path]) -> list[ProbeFolder]:
    """The probe files among ``paths`` and below those that are folders, by their folder."""
    if not paths:
        return []
    root = Path(os.path.commonpath([path if path.is_dir() else path.parent for path in paths]))
    by_folder: dict[Path, dict[Path, None]] = defaultdict(dict)
    for path in paths:
        files = list(_probe_files(path)) if path.is_dir() else [path]
        if not files:
            raise BadInputError(f"{path} has no probe: a probe is a function named test_...")
        for file in files:
            by_folder[file.parent][file] = None
    return [ProbeFolder(root, list(files)) for files in by_folder.values()]


def walk_probes(top: Path) -> Iterator[tuple[Path, list[Path]]]:
    """Each folder in and below ``top`` with its files, but for hidden ones and environments."""
    for parent, folders, names in os.walk(top, followlinks=True):
        folders[:] = sorted(name for name in folders if _may_hold_probes(Path(parent, name)))
        files = [Path(parent, name) for name in sorted(names) if not name.startswith(".")]
        yield Path(parent), [file for file in files if file.is_file()]


def written_probes(file: Path) -> list[str]:
    """The names of the probes in a file's source, to compare with those that pytest found."""
    module = _parse(file) if file.is_file() else ast.Module([], [])
    names = []
    for body in [module.body, *(top.body for top in module.body if isinstance(top, ast.ClassDef))]:
        own = []
        for node in body:
            if isinstance(node, _Function) and node.name.startswith("test") and _takes_cell(node):
                if node.name in own:
                    raise BadInputError(f"{file}: {node.name} is defined twice; rename one")
                own.append(node.name)
        names += own
    return names


def _may_hold_probes(folder: Path) -> bool:
    if folder.name.startswith(".") or folder.name == "__pycache__":
        return False
    if folder.is_symlink() and folder.parent.resolve().is_relative_to(folder.resolve()):
        return False  # it leads back up
    return not any((folder / mark).exists() for mark in ("pyvenv.cfg", "conda-meta", "bundle.json"))


def _probe_files(top: Path) -> Iterator[Path]:
    """Files that define a probe, and those named as tests that no neighbour imports as a helper."""
    for _, files in walk_probes(top):
        sources = [file for file in files if file.suffix == ".py"]
        imported = {name for file in sources for name in _imported_names(_parse(file))}
        for file in sources:
            is_a_test = NAMED_AS_A_TEST.fullmatch(file.name) and file.stem not in imported
            if is_a_test or (file.name != "conftest.py" and _may_define_a_probe(file, top)):
                yield file


def _parse(file: Path) -> ast.Module:
    """An empty module for a file that cannot be parsed. If it matters, pytest will say why."""
    try:
        return ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):
        return ast.Module([], [])


def _may_define_a_probe(file: Path, top: Path) -> bool:
    """Whether it has a test that takes ``cell``, or a fixture that may lead to it.

    This reads text, so that a probe with a syntax error is reported and not passed over.
    """
    text = file.read_bytes()
    conftests = [folder / "conftest.py" for folder in file.parents if folder.is_relative_to(top)]
    fixtures = {b"cell"}
    for source in filter(Path.is_file, [file, *conftests]):
        fixtures.update(_FIXTURE.findall(source.read_bytes()))
    return not fixtures.isdisjoint(re.findall(rb"\w+", b" ".join(_TEST_PARAMETERS.findall(text))))


def _takes_cell(function: _Function) -> bool:
    return any(taken.arg == "cell" for taken in (*function.args.args, *function.args.kwonlyargs))


def _imported_names(tree: ast.Module) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield from (alias.name.rpartition(".")[2] for alias in node.names)
        if isinstance(node, ast.ImportFrom) and node.module:
            yield node.module.rpartition(".")[2]
