"""What indexes and wheels tell about a lock's packages: their files, requirements and modules."""

import hashlib
import re
import tempfile
from collections.abc import Collection, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import IO, Literal
from urllib.parse import urlsplit

import requests
from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from smokegrid.model.case import Sources, Target
from smokegrid.model.errors import UndecidedError
from smokegrid.packages.client import explain, http_client
from smokegrid.packages.index import File, Release, has_hash, list_releases
from smokegrid.packages.locks.model import UNVERSIONED, Lock, LockEntry
from smokegrid.packages.locks.targets import best_wheel, extras_in
from smokegrid.packages.modules import Module, list_modules
from smokegrid.packages.settings import Index, Settings, local_path
from smokegrid.packages.wheels import Wheel

Availability = Literal["available", "refused", "unreachable"]

CONNECTIONS = 8
_CHECKED_BY_UV = re.compile(r"(sha256|sha384|sha512):\w+")
_REFUSALS = (401, 403, 404, 410)
_LARGEST_DOWNLOAD = 100_000_000  # for a wheel's names, from a server that serves no ranges


class LockFiles:
    """Finds the files that a lock does not name, and reads those that it does.

    ``sources`` applies where the lock has none of its own. Each question is asked once, and what
    cannot be found out raises UndecidedError.
    """

    def __init__(self, lock: Lock, sources: Sources) -> None:
        self._lock = lock
        # The lock has chosen every version, so a cut-off date has nothing to decide.
        sources = replace(sources, exclude_newer=None)
        # A substitute stands in for the project's own index, so no project's settings apply to it.
        self._default_settings = Settings.load(replace(sources, project=Path("/")))
        if lock.scope.sources != Sources():
            sources = lock.scope.sources
        self.sources = replace(sources, project=lock.path.parent.resolve())
        self.settings = Settings.load(self.sources)
        self._unreachable_hosts: set[str] = set()
        self._releases = cache(self._list_releases)
        self.wheel = cache(self._open_wheel)
        self.installer_hashes = cache(self._hashes_for_uv)
        self.availability = cache(self._request)

    def with_files(self, entry: LockEntry, target: Target | None = None) -> LockEntry:
        """``entry`` with its files, each holding the hashes that the lock has for it.

        Of several builds that match a pin, the first with a wheel for ``target`` is taken.
        """
        own = [*entry.wheels, *filter(None, [entry.sdist])]
        builds = {entry.version: own}
        if entry.source == "index" and not own:
            builds = {}
            for release in self._releases(entry, self.settings):
                builds[str(release.version)] = list(release.files)
        candidates = []
        for version, files in builds.items():
            if entry.hashes:
                files = _listed(files, entry.hashes)
            if files or not entry.hashes:
                candidates.append(replace(entry, version=version).with_files(files))
        if not candidates:
            raise UndecidedError(f"no file of {entry} has a hash that the lock lists")
        for candidate in candidates:
            if target and best_wheel(candidate.wheels, target):
                return candidate
        return candidates[0]

    def all_wheels(self, entry: LockEntry) -> list[File]:
        """Its wheels for every platform. uv locks only those of platforms that get the version."""
        if entry.source == "index":
            return self._releases(replace(entry, exact=True), self.settings)[0].wheels
        wheels: list[File] = []
        for other in self._lock.entries():
            if (other.name, other.version) == (entry.name, entry.version):
                wheels += other.wheels
        return wheels

    def from_default_index(self, name: str, version: str) -> LockEntry:
        """That very version, as the user's own default index has it."""
        entry = LockEntry(name, version, "index", exact=True)
        return entry.with_files(self._releases(entry, self._default_settings)[0].files)

    def dependencies(self, entry: LockEntry, target: Target) -> set[str] | None:
        """What its wheel can require on ``target``, with any extra. None if that cannot be read."""
        try:
            wheel = best_wheel(self.with_files(entry, target).wheels, target)
            if not wheel:
                return None
            declared = list(map(Requirement, self.wheel(wheel).metadata.get("requires_dist", [])))
        except (UndecidedError, InvalidRequirement):
            return None
        names: set[str] = set()
        for requirement in declared:
            marker = str(requirement.marker or "")
            extras = ["", *extras_in(marker)]
            if any(self._lock.meets(target, marker, extra) for extra in extras):
                names.add(canonicalize_name(requirement.name))
        return names

    def _hashes_for_uv(self, file: File, entry: LockEntry) -> tuple[str, ...]:
        """The hashes with which uv is to check one of an entry's files.

        A local file is checked here, and so is one whose hash uv cannot compute. uv then gets the
        sha256 of what was checked.
        """
        given = file.hashes or tuple(sorted(entry.hashes))
        usable = tuple(filter(_CHECKED_BY_UV.fullmatch, given))
        if not file.path and (usable == given or (usable and file.hashes)):
            return usable
        try:
            with file.path.open("rb") if file.path else tempfile.TemporaryFile() as content:
                if not file.path:
                    http_client(self.settings).download(file.url, content)
                if given and not (_has_any(content, given) and file.matches(content)):
                    raise UndecidedError(
                        f"{file.filename} is not the locked file: its hash differs"
                    )
                content.seek(0)
                return (f"sha256:{hashlib.file_digest(content, 'sha256').hexdigest()}",)
        except FileNotFoundError:
            raise UndecidedError(f"the locked file {file.filename} is no longer there") from None
        except OSError as error:
            cause = explain(error, self.settings)
            raise UndecidedError(f"cannot read {file.filename}: {cause}") from error

    def _open_wheel(self, file: File) -> Wheel:
        return Wheel(file, self.settings, _LARGEST_DOWNLOAD)

    def _request(self, file: File) -> Availability:
        """Ask for a remote file's first byte. Any other fault is left for the installer to name."""
        host = urlsplit(file.url).netloc
        if file.path or self.settings.offline:
            return "available"
        if host in self._unreachable_hosts:
            return "unreachable"
        try:
            client = http_client(self.settings)
            response = client.get(file.url, headers={"Range": "bytes=0-0"}, stream=True)
        except (requests.ConnectionError, requests.Timeout):
            self._unreachable_hosts.add(host)
            return "unreachable"
        except OSError:
            return "available"
        response.close()
        return "refused" if response.status_code in _REFUSALS else "available"

    def _list_releases(self, entry: LockEntry, settings: Settings) -> list[Release]:
        """The releases that match an entry's version, best first: 2.1+cpu matches ==2.1."""
        if entry.version == UNVERSIONED:
            raise UndecidedError(f"the lock pins no version of {entry}; lock on that platform")
        choices = [settings]
        logins = replace(settings, explicit_indexes=settings.known_indexes)
        if entry.location:  # the lock does not say whether it is an index or a flat list of files
            choices = [
                replace(logins, indexes=(Index(entry.location),), find_links=()),
                replace(logins, indexes=(), find_links=(entry.location,)),
            ]
        elif entry.hashes and len(settings.indexes) > 1:  # the hashes say which index is meant
            for index in settings.indexes:
                choices.append(replace(logins, indexes=(index,)))
        wanted = SpecifierSet(f"=={entry.version}", prereleases=True)
        errors = []
        namesakes: list[Release] = []
        for choice in choices:
            try:
                releases = list_releases(entry.name, choice)
            except UndecidedError as error:
                errors.append(error)
                continue
            matching = []
            for release in reversed(releases):
                adds_suffix = release.version.local and "+" not in entry.version
                if release.version in wanted and not (entry.exact and adds_suffix):
                    matching.append(release)
            if any(not entry.hashes or _listed(one.files, entry.hashes) for one in matching):
                return matching
            namesakes = namesakes or matching
        if namesakes:
            return namesakes
        if errors:
            raise errors[0]
        raise UndecidedError(f"{entry} is not on the index")


class ModuleProviders:
    """Finds the locked packages that provide a module, whose name need not be theirs.

    ``declared`` maps modules to packages, and is believed without reading any wheel.
    """

    def __init__(self, files: LockFiles, declared: Mapping[str, str]) -> None:
        self._files = files
        self._declared = declared
        self._modules: dict[LockEntry, Mapping[str, Module]] = {}
        self.unreadable: set[str] = set()  # the packages whose wheels were opened in vain

    def find(self, module: str, entries: Collection[LockEntry]) -> set[str]:
        """The names of the providers, so that a release which dropped the module counts too."""
        names = {entry.name for entry in entries}
        declared: set[str] = set()
        for outer, package in self._declared.items():
            if f"{module}.".startswith(f"{outer}."):
                declared.add(canonicalize_name(package))
        if declared:
            return declared & names

        top = module.partition(".")[0]
        namesake = canonicalize_name(top)
        if namesake in names:
            others = [entry for entry in entries if entry.name != namesake]
            return {namesake} | self.find_related(module, others)
        return self._containing(module, entries) or self._containing(top, entries)

    def find_related(self, module: str, entries: Collection[LockEntry]) -> set[str]:
        """Like ``find``, but opens only wheels that are local, or named after the module."""
        top = canonicalize_name(module.partition(".")[0])
        related = []
        for entry in entries:
            is_local = entry.source == "folder" or any(wheel.path for wheel in entry.wheels)
            if is_local or top in entry.name:
                related.append(entry)
        return self._containing(module, related)

    def _containing(self, module: str, entries: Collection[LockEntry]) -> set[str]:
        unread = list(set(entries) - self._modules.keys())
        with ThreadPoolExecutor(CONNECTIONS) as pool:
            self._modules.update(zip(unread, pool.map(self._read, unread), strict=True))
        return {entry.name for entry in entries if _provides(self._modules[entry], module)}

    def _read(self, entry: LockEntry) -> Mapping[str, Module]:
        """The modules in a package's wheel. For one that has to be built, the likely ones."""
        try:
            if wheels := self._files.with_files(entry).wheels:
                return self._files.wheel(wheels[0]).modules
        except UndecidedError:
            self.unreadable.add(entry.name)
            return {}
        paths = [f"{entry.name.replace('-', '_')}.py"]
        if entry.source == "folder" and (folder := local_path(entry.location)):
            for pattern in ("*.py", "*/__init__.py", "src/*.py", "src/*/__init__.py"):
                for file in folder.glob(pattern):
                    paths.append(str(file.relative_to(folder)))
        return list_modules(paths, ["src"])


def _provides(modules: Mapping[str, Module], name: str) -> bool:
    """Whether ``name`` is among ``modules``, or lies in one of them that is not a namespace."""
    if name in modules:
        return True
    while name := name.rpartition(".")[0]:
        if name in modules and not modules[name].is_namespace:
            return True
    return False


def _listed(files: Iterable[File], hashes: frozenset[str]) -> list[File]:
    """The files that may have one of ``hashes``.

    Where the index gives no hash of the same algorithm, only the download can tell.
    """
    listed = []
    for file in files:
        algorithms = {text.partition(":")[0] for text in file.hashes}
        if matching := hashes.intersection(file.hashes):
            listed.append(replace(file, hashes=tuple(sorted(matching))))
        elif file.path and file.path.is_file():
            with file.path.open("rb") as content:
                if _has_any(content, hashes):
                    listed.append(file)
        elif any(text.partition(":")[0] not in algorithms for text in hashes):
            listed.append(replace(file, hashes=()))
    return listed


def _has_any(content: IO[bytes], hashes: Iterable[str]) -> bool:
    for text in hashes:
        algorithm, _, digits = text.partition(":")
        if has_hash(content, algorithm, digits):
            return True
    return False
