"""Carrying a case's local files and uv settings to a node that shares no disk with the driver.

A task lists the files by their hashes. The node takes those that it lacks from Ray's object store,
and then puts its own paths in the place of the driver's.
"""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple
from urllib.parse import quote, unquote, urlsplit

from filelock import FileLock
from msgspec import structs

from smokegrid.engine.options import EngineOptions
from smokegrid.engine.probing.portable import common_folder, portable_files, with_paths
from smokegrid.engine.probing.variables import host_variables
from smokegrid.model.case import Case, Exact, Existing, LockedPackage, Probes, Resolve
from smokegrid.model.errors import BadInputError, UndecidedError
from smokegrid.packages.logins import netrc_login
from smokegrid.packages.memo import Memo
from smokegrid.packages.settings import DEFAULT, Index, Settings, local_path
from smokegrid.packages.uv import UvError, run_uv
from smokegrid.system.cache import cache_dir
from smokegrid.system.files import digest, file_digest

StoredFiles = Callable[[str], Iterable[bytes] | None]  # gives the parts of a file, by its hash
PathRole = Literal["index", "find-links", "file", "probes"]
Move = Callable[[PathRole, Path], Path]

_DISTRIBUTION = re.compile(r".+\.(whl|zip|tgz|tar(\.\w+)?)")
_FILE_ADDRESS = re.compile(r"(^|@\s*)(\w+\+)?(file:[^\s#]+)")
# Variables and keys of uv.toml. The driver's say which packages there are, or how to log in.
_THE_DRIVERS = re.compile(
    r"UV_(INDEX_\w+|KEYRING_PROVIDER|NATIVE_TLS|SYSTEM_CERTS|INSECURE_HOST|OFFLINE|HTTP_\w+"
    r"|REQUEST_TIMEOUT|\w+_ENDPOINT_URL)|index-strategy|keyring-provider|native-tls|system-certs"
    r"|allow-insecure-host|offline|preview-features"
)
_NEVER_THE_NODES = ("UV_INDEX_STRATEGY", "index-strategy")
_UNLESS_THE_NODE_HAS_ONE = re.compile(r"(?i:\w+[_-]proxy)|SSL_CERT_FILE")


class SentFile(NamedTuple):
    name: str  # below its folder
    sha256: str
    executable: bool


class SentFolder(NamedTuple):
    """The files that stand for one of the driver's paths."""

    files: tuple[SentFile, ...]
    entry: str = ""  # the file among them that the path becomes; by default, the folder


@dataclass(frozen=True)
class Task:
    """A case, with all that a node needs from the driver."""

    case: Case
    settings: Settings
    folders: dict[tuple[PathRole, Path], SentFolder]
    pass_env: dict[str, str]
    options: EngineOptions
    on_gpu: bool = False


class MissingFiles(NamedTuple):
    """A node's answer if it lacks files that are not yet in the object store."""

    hashes: set[str]


class TaskPacker:
    """Makes the tasks on the driver. Each path is read, and each project built, only once."""

    def __init__(self, scratch: Path) -> None:
        self.paths: dict[str, Path] = {}  # where to read each file, by its hash
        self._scratch = scratch
        self._memo = Memo()

    def pack(self, case: Case, options: EngineOptions) -> Task:
        if isinstance(case.packages, Existing):
            raise BadInputError(f"{case.packages.python} is on this machine, so it takes no --ray")
        if case.probes.env.get("CUDA_VISIBLE_DEVICES"):
            raise BadInputError("the matrix sets CUDA_VISIBLE_DEVICES, but Ray assigns the GPUs")
        probes, settings = case.probes, self._memo.call(Settings.load, case.packages.sources)
        folders: dict[tuple[PathRole, Path], SentFolder] = {}

        def note(role: PathRole, path: Path) -> Path:
            if role == "probes":
                paths = (probes.files, probes.inputs, probes.folder)
                folders[role, path] = self._memo.call(self._read_probes, path, *paths)
            else:
                folders[role, path] = self._memo.call(self._read, role, path, settings)
            return path

        sent = _settings_to_send(settings)
        _relocate(case, sent, note)
        return Task(case, sent, folders, _passed_variables(probes), options)

    def _read(self, role: PathRole, path: Path, settings: Settings) -> SentFolder:
        if role == "file":
            file = _build_sdist(path, self._new_folder(), settings) if path.is_dir() else path
            return SentFolder(self._hashed(file.parent, [file]), file.name)
        if not path.is_dir():
            raise BadInputError(f"{path}: with --ray, a local index or find-links must be a folder")
        found = path.rglob("*") if role == "index" else filter(_is_distribution, path.iterdir())
        return SentFolder(self._hashed(path, filter(Path.is_file, found)))

    def _read_probes(
        self, root: Path, files: tuple[Path, ...], inputs: tuple[Path, ...], folder: Path | None
    ) -> SentFolder:
        """Copy the probes' files, since one such as a log may change before it is sent."""
        copies = self._new_folder()
        for file in portable_files(Probes(files=files, inputs=inputs, folder=folder)):
            copy = copies / file.relative_to(root)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, copy)
        return SentFolder(self._hashed(copies, filter(Path.is_file, copies.rglob("*"))))

    def _new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._scratch))

    def _hashed(self, root: Path, files: Iterable[Path]) -> tuple[SentFile, ...]:
        listed = []
        for file in sorted(files):
            sha256 = file_digest(file)
            self.paths[sha256] = file
            listed.append(SentFile(str(file.relative_to(root)), sha256, os.access(file, os.X_OK)))
        return tuple(listed)


def unpack(task: Task, stored: StoredFiles) -> tuple[Case, Settings] | MissingFiles:
    """On a node: the case and the settings, with the files in place in the node's cache."""
    cache_dir().mkdir(parents=True, exist_ok=True)
    places, missing = {}, set()
    with FileLock(cache_dir() / "transfer.lock"):
        for key, folder in task.folders.items():
            root = _kept_folder(digest(folder)) / "files"
            root.mkdir(exist_ok=True)
            places[key] = root / folder.entry
            for file in folder.files:
                if not _put_in_place(file, root / file.name, stored):
                    missing.add(file.sha256)
    if missing:
        return MissingFiles(missing)
    case, sent = _relocate(task.case, task.settings, lambda role, path: places[role, path])
    if case.probes.folder:
        case.probes.folder.mkdir(parents=True, exist_ok=True)  # it may have no file
    own = Settings.load()
    environ, options = _joined(own.environ, sent.environ), _joined(own.options, sent.options)
    return case, replace(sent, environ=environ, options=options)


def _relocate(case: Case, settings: Settings, move: Move) -> tuple[Case, Settings]:
    """The case and the settings, with each local path replaced by what ``move`` gives."""

    def address(text: str) -> str:
        """``text`` is an address, or a requirement that may have one."""
        if not (found := _FILE_ADDRESS.search(text)):
            return text
        if found[2]:
            raise BadInputError(f"{text}: --ray can send a project's folder, but not a repository")
        return text.replace(found[3], move("file", local_path(found[3]) or Path()).as_uri())

    def locked(package: LockedPackage) -> LockedPackage:
        wheels = tuple(map(address, package.wheels))
        return structs.replace(package, direct=address(package.direct), wheels=wheels)

    def index(given: Index) -> Index:
        if not (folder := local_path(given.url)):
            return given
        return replace(given, url=move("find-links" if given.is_flat else "index", folder).as_uri())

    def link(location: str) -> str:
        if not (folder := local_path(location)):
            return location
        return str(move("find-links", folder))

    packages, probes, environ = case.packages, case.probes, dict(settings.environ)
    assert not isinstance(packages, Existing)
    local = tuple(replace(project, path=move("file", project.path)) for project in packages.local)
    if isinstance(packages, Exact):
        packages = replace(packages, local=local, packages=tuple(map(locked, packages.packages)))
    elif isinstance(packages, Resolve):
        requirements = tuple(map(address, packages.requirements))
        overrides = tuple(map(address, packages.overrides))
        packages = replace(packages, local=local, requirements=requirements, overrides=overrides)
    if probes.files or probes.inputs or probes.folder:
        root = common_folder(probes).parent  # so that a package of probes keeps its name
        new_root = move("probes", root)
        probes = with_paths(probes, lambda path: new_root / path.relative_to(root))
    if certificates := environ.get("SSL_CERT_FILE"):
        environ["SSL_CERT_FILE"] = str(move("file", Path(certificates)))
    indexes, links = tuple(map(index, settings.indexes)), tuple(map(link, settings.find_links))
    settings = replace(settings, indexes=indexes, find_links=links, environ=environ)
    return replace(case, packages=packages, probes=probes), settings


def _build_sdist(project: Path, out: Path, settings: Settings) -> Path:
    """A project's sdist, from which each node builds a wheel for its own platform."""
    flags = ("--sdist", "--no-sources", f"--python={sys.executable}", f"--out-dir={out}")
    done = run_uv(replace(settings, exclude_newer=None), "build", *flags, project)
    if done.returncode or not (built := list(out.glob("*.tar.gz"))):
        raise UvError(f"build {project.name}", done.stderr)
    return built[0]


def _is_distribution(path: Path) -> bool:
    return bool(_DISTRIBUTION.fullmatch(path.name))


def _kept_folder(name: str) -> Path:
    """A folder in the part of the cache that is not trimmed while it is in use."""
    folder = cache_dir() / "wheels" / name
    folder.mkdir(parents=True, exist_ok=True)
    folder.touch()
    return folder


def _put_in_place(file: SentFile, path: Path, stored: StoredFiles) -> bool:
    """Make sure that the node has a file at ``path``. False if it must first be stored."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if _is_distribution(path):  # one copy serves every folder that has it
        link, path = path, _kept_folder(file.sha256[:32]) / path.name
        if not link.is_symlink():
            link.symlink_to(path)
        if path.is_file():
            return True
    elif path.is_file() and file_digest(path) == file.sha256:  # a probe may have changed it
        return True
    if (parts := stored(file.sha256)) is None:
        return False

    draft = path.with_name(f".{path.name}.part")
    with draft.open("wb") as output:
        output.writelines(parts)
    if file_digest(draft) != file.sha256:
        draft.unlink()
        raise UndecidedError(f"{path.name} changed while it was being sent; run again")
    draft.chmod(0o755 if file.executable else 0o644)
    draft.replace(path)
    return True


def _passed_variables(probes: Probes) -> dict[str, str]:
    """The values of ``pass-env``, but not those that describe a machine, such as PATH."""
    names = (os.environ.keys() & probes.pass_env) - host_variables(Probes()).keys()
    return {name: os.environ[name] for name in names}


def _settings_to_send(settings: Settings) -> Settings:
    """The driver's settings, without those that belong to its machine, such as uv's cache."""

    def wanted(values: Mapping[str, Any]) -> dict[str, Any]:
        names = [*filter(_THE_DRIVERS.fullmatch, values)]
        names += filter(_UNLESS_THE_NODE_HAS_ONE.fullmatch, values)
        return {name: values[name] for name in names}

    def with_login(index: Index) -> Index:
        _, password = settings.login(index) or ("", "")
        if password or index.options.get("authenticate") == "never":
            return index
        return replace(index, url=_with_netrc_login(index.url))

    environ = wanted(settings.environ)
    if not os.path.isfile(environ.get("SSL_CERT_FILE", "")):
        environ.pop("SSL_CERT_FILE", None)
    return replace(
        settings,
        indexes=tuple(map(with_login, settings.indexes)),
        explicit_indexes=tuple(map(with_login, settings.explicit_indexes)),
        find_links=tuple(map(_with_netrc_login, settings.find_links)),
        environ=environ,
        options=wanted(settings.options),
    )


def _joined(own: Mapping[str, Any], sent: Mapping[str, Any]) -> dict[str, Any]:
    """A node's own variables, or keys of uv.toml, with the driver's laid over them."""
    joined = {name: own[name] for name in own if name not in _NEVER_THE_NODES}
    own_names = set(map(str.upper, own))
    for name, value in sent.items():
        if not (_UNLESS_THE_NODE_HAS_ONE.fullmatch(name) and name.upper() in own_names):
            joined[name] = value
    return joined


def _with_netrc_login(url: str) -> str:
    """``url`` with its login from the netrc file. The rest of that file stays on this machine."""
    parts = urlsplit(url)
    if url == DEFAULT or not parts.hostname or parts.password:
        return url
    if not (found := netrc_login(url, unquote(parts.username or ""), os.environ)):
        return url
    login = ":".join(quote(part, safe="") for part in found)
    return parts._replace(netloc=f"{login}@{parts.netloc.rpartition('@')[2]}").geturl()
