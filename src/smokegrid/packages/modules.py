"""Which modules a list of files provides, whether they are in a wheel or installed."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

_SUFFIXES = (".py", ".pyi", ".pyc", ".so", ".pyd")
_DATA_FOLDER = re.compile(r"[^/]+\.data/(?:pure|plat)lib/")
_NESTED_SITE = re.compile(r"(.+?/lib/python[\d.]+/site-packages)/")
_MODULE_FILE = re.compile(r"(?P<stem>(?:\w+/)*\w+)\.(?P<kind>py|pyi|pyc|(?:[\w-]+\.)?(?:so|pyd))")


@dataclass
class Module:
    """The files of one module, by their paths in the list."""

    source: str | None = None
    stub: str | None = None
    compiled: str | None = None
    is_package: bool = False

    @property
    def is_namespace(self) -> bool:
        """Whether it is a folder with no __init__, to which other distributions may add."""
        return self.is_package and not (self.source or self.compiled)

    @property
    def is_certain(self) -> bool:
        """Whether it is surely a module. A .so file with no ABI tag may be any library."""
        return bool(self.source or re.search(r"\.(cpython-[^.]+|abi3)\.so$", self.compiled or ""))


def pth_folders(paths: Collection[str], read: Callable[[str], str]) -> tuple[str, ...]:
    """The folders within site-packages that the .pth files among ``paths`` put on the module path.

    A line of code is not run. It counts for a folder if it touches sys.path and quotes its name.
    A prefix's own site-packages folder is there to be put on the path, so it always counts.
    """
    folders: list[str] = []
    for path in paths:
        if "/site-packages/" in path and (nested := _NESTED_SITE.match(installed_path(path))):
            folders.append(nested[1])
        if not path.endswith(".pth") or "/" in installed_path(path):
            continue
        for line in read(path).splitlines():
            if line.startswith(("import ", "import\t")):
                folders += _folders_named_by(line, paths)
            elif line.strip() and not line.startswith("#"):
                folders.append(posixpath.normpath(line.strip()))
    return tuple(folder for folder in dict.fromkeys(folders) if not folder.startswith((".", "/")))


def list_modules(paths: Iterable[str], folders: Collection[str] = ()) -> dict[str, Module]:
    """The modules that ``paths`` provide, by name. ``folders`` are further roots of the path.

    A name that has only a stub is among them, although it cannot be imported.
    """
    files = []
    for path in paths:
        if path.endswith(_SUFFIXES) and "__pycache__/" not in path:
            files.append(path)
    found = _by_module_path(files, folders)
    found.sort(key=lambda file: file[0][-1] == "__init__")  # a package hides a module of its name

    modules: dict[str, Module] = {}
    for parts, kind, path in found:
        for end in range(len(parts) - 1, 0, -1):
            if (parent := ".".join(parts[:end])) in modules:
                break
            modules[parent] = Module(is_package=True)
        is_package = parts[-1] == "__init__"
        module = modules.setdefault(".".join(parts[:-1] if is_package else parts), Module())
        module.is_package = is_package
        if kind == "py":
            module.source = path
        elif kind == "pyi":
            module.stub = path
        else:
            module.compiled = path
    return modules


def installed_path(path: str) -> str:
    """Where a wheel's member is installed, relative to site-packages."""
    prefix = _DATA_FOLDER.match(path)
    return path[prefix.end() :] if prefix else path


def _by_module_path(files: list[str], folders: Collection[str]) -> list[tuple[list[str], str, str]]:
    """Each file's steps from each root that it can be imported from, with its kind and its path.

    A file in a further root does not also count from site-packages, unless that root is a package.
    """
    installed = set(map(installed_path, files))
    found = []
    for path in files:
        inner = installed_path(path)
        roots = [f"{folder}/" for folder in folders if inner.startswith(f"{folder}/")]
        if all(f"{root}__init__.py" in installed for root in roots):
            roots.append("")
        for root in roots:
            file = _MODULE_FILE.fullmatch(inner, len(root))
            if file and file["stem"] != "__init__":
                found.append((file["stem"].split("/"), file["kind"], path))
    return found


def _folders_named_by(code: str, paths: Collection[str]) -> list[str]:
    """The folders among ``paths`` whose name ends with the last string in a line of code."""
    if "sys.path" not in code and "addsitedir" not in code:
        return []
    quoted = re.findall(r"""['"]([\w/-]+)['"]""", code)
    if not quoted:
        return []
    ending = re.compile(rf"((?:.*?/)??{re.escape(quoted[-1].strip('/'))})/")
    folders = set()
    for path in paths:
        if match := ending.match(installed_path(path)):
            folders.add(match[1])
    return sorted(folders)
