"""Opening a set of packages for reading, so that many cells share what is read of each release."""

import re
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from urllib.parse import urlsplit

from smokegrid.model.case import Target
from smokegrid.model.cause import Blame, Cause
from smokegrid.model.errors import UndecidedError
from smokegrid.model.text import without_addresses, without_credentials
from smokegrid.model.values import requirement_name
from smokegrid.packages.index import File
from smokegrid.packages.installed import InstalledPackages
from smokegrid.packages.locks.contents import CONNECTIONS, LockFiles
from smokegrid.packages.locks.model import Lock, LockedCell, LockEntry
from smokegrid.packages.locks.targets import best_wheel
from smokegrid.packages.memo import Memo
from smokegrid.packages.wheels import Wheel
from smokegrid.static.api.classes import forget_parsed_files
from smokegrid.static.api.reader import ApiReader
from smokegrid.static.api.symbols import MissingSymbol, UnknownSymbol
from smokegrid.static.doubts import Doubt, ParseFailure
from smokegrid.static.files import InstalledFiles, MergedFiles, ModuleFiles, WheelFiles
from smokegrid.static.imports import top_level
from smokegrid.static.links import Crossing, Link, LinkReader
from smokegrid.static.native import NativeFiles
from smokegrid.static.reach import Reachability
from smokegrid.static.scan import scan_module_level
from smokegrid.static.uses import Use
from smokegrid.workflows.audit.config import AuditConfig

_EDITS_PATH = re.compile(rb"sys\.path\.(insert|append|extend)|addsitedir")
_VENDORED = re.compile(r"vendor|third_?party|extern")
_NO_WHEEL = {
    "git": "it is built from git, so it has no wheel to read",
    "folder": "it is built from a folder, so it has no wheel to read",
}


class PythonCode:
    """The modules of one release. Wheels for several platforms share it if theirs are the same."""

    def __init__(self, name: str, version: str, files: ModuleFiles, fingerprint: int = 0) -> None:
        self.name, self.version, self.files = name, version, files
        self.fingerprint = fingerprint  # of the source in a wheel; 0 for installed files
        self.top_modules = {module for module in files.modules if "." not in module}
        self.unread: list[ParseFailure] = []
        self._imports: dict[str, list[Crossing]] | None = None
        self._loads: dict[str, list[str]] = {}
        self._links: dict[Crossing, list[Link]] = {}
        self.reaches = cache(self._reaches)

    @cached_property
    def _reader(self) -> LinkReader:
        return LinkReader({self.name: self.files}, {self.name: self.version})

    def imports(self) -> Mapping[str, list[Crossing]]:
        """What it imports from outside itself, by top-level module. Raises UndecidedError."""
        if self._imports is None:
            outside = self._reader.absent_modules(self.name) - sys.stdlib_module_names
            for top in self.top_modules:
                if self.files.modules[top].is_namespace:
                    outside.add(top)
            imports = defaultdict(list)
            for crossing in self._reader.crossings(self.name, outside):
                imports[top_level(crossing.spec)].append(crossing)
            self._reader.save()
            self._imports, self.unread = dict(imports), list(self._reader.unread)
        return self._imports

    def vendors(self, top: str) -> bool:
        """Whether it has its own copy of a top-level module, which it may put on the path."""
        for module in self.files.modules:
            folder, _, name = module.rpartition(".")
            if name == top and _VENDORED.search(folder):
                return True
        return False

    @cached_property
    def edits_path(self) -> bool:
        """Whether one of its uppermost modules may add a folder to ``sys.path``."""
        paths = []
        for name, module in self.files.modules.items():
            if module.source and name.count(".") < 2:
                paths.append(module.source)
        try:
            self.files.prefetch(paths)
            return any(_EDITS_PATH.search(self.files.read(path)) for path in paths)
        except UndecidedError:
            return True

    def locate(self, crossing: Crossing) -> list[Link]:
        """Where one of its modules makes an import, if it does."""
        if crossing not in self._links:
            self._links[crossing] = self._reader.locate(crossing)
        return self._links[crossing]

    def loads(self, modules: Collection[str]) -> list[str]:
        """What importing some of its modules imports, whatever happens. Raises UndecidedError."""
        new, paths = {}, []
        for name in modules:
            if name not in self._loads:
                new[name] = module = self.files.modules[name]
                if module.source:
                    paths.append(module.source)
        if paths:
            self.files.prefetch(paths)
        for name, module in new.items():
            code = self.files.read(module.source) if module.source else b""
            self._loads[name] = scan_module_level(code, name, module.is_package)
        loaded = []
        for name in modules:
            loaded += self._loads[name]
        return loaded

    def _reaches(self, link: Link, loaded: frozenset[str], called: tuple[str, ...]) -> bool:
        """Whether calls lead to one of its imports: from its loaded modules, or the project."""
        files = MergedFiles([self.files], only={link.module, *loaded})
        reader = LinkReader({self.name: files}, {self.name: self.version})
        return Reachability(reader, [], loaded, called).reaches(link)


class Providers:
    """The releases that together provide a top-level module. Mostly there is one."""

    def __init__(self, releases: tuple[PythonCode, ...]) -> None:
        self.releases = releases
        self.names = [release.name for release in releases]
        self._lacks: dict[str, Cause | None] = {}
        self.doubts: dict[str, Doubt] = {}  # why a spec that was looked up may or may not exist

    @cached_property
    def files(self) -> ModuleFiles:
        if len(self.releases) == 1:
            return self.releases[0].files
        return MergedFiles(release.files for release in self.releases)

    def owner(self, spec: str) -> PythonCode | None:
        """The release that has what a spec names or, failing that, its closest parent."""
        name = spec.replace(":", ".")
        while name:
            for release in self.releases:
                module = release.files.modules.get(name)
                if module and (module.source or module.compiled):
                    return release
            name = name.rpartition(".")[0]
        return None

    def lacking(self, specs: Collection[str]) -> dict[str, Cause]:
        """Those of the specs that surely cannot be imported, with causes that name no asker."""
        if new := set(specs) - self._lacks.keys():
            self._look_up(new)
        causes = {}
        for spec in specs:
            if cause := self._lacks[spec]:
                causes[spec] = cause
        return causes

    def _look_up(self, specs: set[str]) -> None:
        """Note what each spec lacks. The readers are not kept: their trees would fill memory."""
        files, versions = {}, {}
        for release in self.releases:
            files[release.name], versions[release.name] = release.files, release.version
        links = LinkReader(files, versions)
        api = ApiReader(self.files)
        api.prefetch({spec.partition(":")[0] for spec in specs if ":" in spec})
        for spec in specs:
            is_present = links.presence(spec) == "present"
            self._lacks[spec] = None if is_present else self._cause(spec, api)
        links.save()
        forget_parsed_files()

    def _cause(self, spec: str, api: ApiReader) -> Cause | None:
        module, _, name = spec.partition(":")
        steps = tuple(module.split("."))
        use = Use("", 0, "import", (*steps, *filter(None, [name])), module_steps=len(steps))
        found = api.follow(use)
        if isinstance(found[-1], UnknownSymbol):
            self.doubts[spec] = found[-1].reason
        if not isinstance(found[-1], MissingSymbol):
            return None
        owner = self.owner(spec)
        lacker = owner.name if owner else None
        if len(found) > len(steps):
            message = f"cannot import name {name!r} from {module!r}"
            return Cause("missing-name", message, blame=Blame(lacker=lacker, missing=spec))
        module = ".".join(steps[: len(found)])
        blame = Blame(lacker=lacker, missing=module)
        return Cause("missing-module", f"No module named {module!r}", blame=blame)


@dataclass(frozen=True, eq=False)
class ReadableRelease:
    """What can be read of one package."""

    code: PythonCode
    native: NativeFiles
    requires: frozenset[str]  # with any extra, on any platform
    native_bytes: int = 0  # that have to be fetched to read its shared objects
    substitute: str = ""  # says what was read in place of the locked wheel, and why


@dataclass
class ReadablePackages:
    """The packages of one cell or environment."""

    versions: dict[str, str]  # of all, with the commit of one from git
    releases: dict[str, ReadableRelease] = field(default_factory=dict)
    providers: dict[str, Providers] = field(default_factory=dict)  # by top-level module
    unread: dict[str, str] = field(default_factory=dict)  # the others, and why
    failed: set[str] = field(default_factory=set)  # those among them that do have a wheel

    def left_out(self, name: str) -> str:
        """Why the very files of a package were not read; nothing if they were."""
        if name in self.releases:
            return self.releases[name].substitute
        return self.unread.get(name, "")


class PackageOpener:
    """Opens cells and environments. Each wheel is opened once, and each release read once."""

    def __init__(self, config: AuditConfig) -> None:
        self._config = config
        self._memo = Memo()
        self._wheels: dict[object, ReadableRelease] = {}
        self._code: dict[object, PythonCode] = {}
        self._unreachable_hosts: set[str] = set()
        self._providers = cache(Providers)
        self.files_of = cache(_lock_files)

    def installed(self, installed: InstalledPackages) -> ReadablePackages:
        """The distributions of an environment."""
        packages = ReadablePackages(dict(installed.versions))
        for name, version in installed.versions.items():
            packages.releases[name] = ReadableRelease(
                PythonCode(name, version, InstalledFiles(installed, [name])),
                NativeFiles.of_installed(installed, name),
                _names(installed.metadata_of(name).requires or ()),
            )
        return self._with_providers(packages)

    def locked(self, cell: LockedCell) -> ReadablePackages:
        """The wheels that the cell's own platform gets."""
        files = self.files_of(cell.lock)
        packages = ReadablePackages({name: _label(one) for name, one in cell.packages.items()})
        with ThreadPoolExecutor(CONNECTIONS) as pool:
            futures = {}
            for name, entry in sorted(cell.packages.items()):
                futures[name] = pool.submit(self._memo.call, self._open, entry, cell.target, files)
        for name, future in futures.items():
            try:
                release = future.result()
            except UndecidedError as error:
                why = without_addresses(without_credentials(str(error)))
                packages.unread[name] = f"its wheel was not read: {why}"
                packages.failed.add(name)
                continue
            if release:
                packages.releases[name] = release
            else:
                why = f"it has no wheel to read for {cell.target.platform}"
                packages.unread[name] = _NO_WHEEL.get(cell.packages[name].source, why)
        return self._with_providers(packages)

    def _with_providers(self, packages: ReadablePackages) -> ReadablePackages:
        by_top = defaultdict(list)
        for _, release in sorted(packages.releases.items()):
            for top in release.code.top_modules:
                by_top[top].append(release.code)
        for top, releases in by_top.items():
            packages.providers[top] = self._providers(tuple(releases))
        return packages

    def _open(self, entry: LockEntry, target: Target, files: LockFiles) -> ReadableRelease | None:
        if version := self._config.substitutes.get(entry.name):
            return self._substitute(entry, version, target, files, "as configured")
        if entry.source in _NO_WHEEL:
            return None
        file = best_wheel(files.with_files(entry, target).wheels, target)
        if not file:
            return None
        host = urlsplit(file.url).netloc
        if host not in self._unreachable_hosts:
            try:
                return self._read(entry.name, entry.version, file, files)
            except UndecidedError:
                may_substitute = self._config.auto_substitute and entry.public_version
                if not may_substitute or files.availability(file) != "unreachable":
                    raise
                self._unreachable_hosts.add(host)
        why = "whose address cannot be reached"
        return self._substitute(entry, str(entry.public_version), target, files, why)

    def _substitute(
        self, entry: LockEntry, version: str, target: Target, files: LockFiles, why: str
    ) -> ReadableRelease:
        try:
            release = files.from_default_index(entry.name, version)
        except UndecidedError as error:
            raise UndecidedError(f"{entry}, {why}, needs a substitute, but {error}") from error
        file = best_wheel(release.wheels, target)
        if not file:
            raise UndecidedError(f"{entry}, {why}, has no wheel on the default index")
        read = self._read(entry.name, version, file, files)
        if any(set(file.hashes) & set(locked.hashes) for locked in entry.wheels):
            return read
        note = f"{release} from the default index was read in place of the locked {entry}, {why}"
        return replace(read, substitute=note)

    def _read(self, name: str, version: str, file: File, files: LockFiles) -> ReadableRelease:
        key = file.hashes or file.url
        if key not in self._wheels:
            wheel = files.wheel(file)
            code = PythonCode(name, version, WheelFiles(wheel), _fingerprint(wheel))
            code = self._code.setdefault((name, version, code.fingerprint), code)
            native = NativeFiles.of_wheel(wheel, version)
            size = sum(wheel.members[path].packed_size for path in native.stamps)
            requires = _names(wheel.metadata.get("requires_dist", []))
            self._wheels[key] = ReadableRelease(code, native, requires, 0 if file.path else size)
        return self._wheels[key]


def _lock_files(lock: Lock) -> LockFiles:
    return LockFiles(lock, lock.scope.sources)


def _label(entry: LockEntry) -> str:
    if entry.source == "git" and entry.revision:
        return f"{entry.version} ({entry.revision[:9]})"
    return entry.version


def _names(requirements: Iterable[str]) -> frozenset[str]:
    return frozenset(map(requirement_name, requirements))


def _fingerprint(wheel: Wheel) -> int:
    """A number that differs for wheels whose modules or source files do."""
    parts = []
    for name, module in wheel.modules.items():
        checksums = [wheel.members[path].crc for path in (module.source, module.stub) if path]
        parts.append((name, bool(module.compiled), *checksums))
    return hash(frozenset(parts))
