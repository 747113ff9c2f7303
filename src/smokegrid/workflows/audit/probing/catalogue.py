"""Files that the lock does not name: a pinned line's, another platform's, or a substitute's."""

import re
from dataclasses import replace
from functools import cache
from urllib.parse import urlsplit

import requests
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from smokegrid.model.case import Sources
from smokegrid.model.errors import UndecidedError
from smokegrid.model.text import without_credentials
from smokegrid.packages.index import http_session, list_releases
from smokegrid.packages.locks.artifacts import File
from smokegrid.packages.locks.model import Lock, Package
from smokegrid.packages.locks.targets import Target
from smokegrid.packages.settings import Index, Settings, local_path
from smokegrid.system.files import file_digest
from smokegrid.workflows.audit.probing.contents import wheel_requirements

_PATIENCE = 15  # seconds


class Catalogue:
    def __init__(self, lock: Lock, sources: Sources) -> None:
        self._lock = lock
        self._usual = Settings.load(replace(sources, exclude_newer=None))
        own = lock.declares.sources
        self._unnamed = Settings.load(own) if own != Sources() else self._usual
        named = tuple(map(Index.parse, lock.declares.indexes))
        # For requests to addresses in the lock: it has every login that is known.
        self.settings = replace(self._unnamed, indexes=(*named, *self._unnamed.indexes))
        self._list, self._answers = cache(self._read_listing), cache(self._ask)
        self._requirements = cache(lambda wheel: wheel_requirements(wheel, self.settings))

    def with_files(self, package: Package) -> Package:
        """A requirements file names none, so they come from its index, checked by its hashes."""
        if package.source != "index" or package.wheels or package.sdist:
            return package
        files = self._list(package.name, package.version, package.location)
        if package.hashes:
            files = [_checked(file, package.hashes) for file in files]
            if not (files := [file for file in files if file.sha256 in package.hashes]):
                raise UndecidedError(f"no file of {package} on the index has a listed hash")
        return _with(package, files)

    def other_wheels(self, package: Package) -> list[File]:
        """uv leaves out the wheels of platforms that do not get a version."""
        if package.source == "index":
            files = self._list(package.name, package.version, package.location)
            return list(_with(package, files).wheels)
        siblings = (p for p in self._lock.everything() if p.name == package.name)
        return [wheel for p in siblings if p.version == package.version for wheel in p.wheels]

    def release(self, name: str, version: str) -> Package:
        """From the user's usual index."""
        return _with(Package(name, version, "index"), self._list(name, version, None))

    def needs(self, package: Package, target: Target) -> set[str] | None:
        """What its wheel can require there, with any extra. None if that cannot be read."""
        try:
            wheel = target.best_wheel(self.with_files(package).wheels)
            if not wheel:
                return None
            lines = map(Requirement, self._requirements(wheel))
            return {canonicalize_name(x.name) for x in lines if _may_apply(x, target)}
        except (UndecidedError, InvalidRequirement):
            return None

    def is_unreachable(self, file: File) -> bool:
        """Only a host that cannot be reached at all counts. A refusal is an answer."""
        if file.path or self.settings.offline:
            return False
        return not self._answers(file.url)

    def logins_for(self, files: list[File]) -> tuple[str, ...]:
        """The project's indexes whose logins uv needs in order to fetch these files."""
        hosts = {_host(file.url) for file in files if not file.path}
        known = (*self.settings.indexes, *map(Index, self.settings.find_links))
        return tuple(str(x) for x in known if _host(x.address) in hosts and self.settings.login(x))

    def _read_listing(self, name: str, version: str, index: str | None) -> list[File]:
        choices = [self._usual if index is None else self._unnamed]
        if index:  # the lock does not say whether it is an index or a flat list of files
            logins = (x for x in self.settings.indexes if _host(x.address) == _host(index))
            name_of = next((x for x in logins if self.settings.login(x)), Index(index))
            address = urlsplit(index)._replace(netloc=urlsplit(name_of.address).netloc).geturl()
            choices = [
                replace(self.settings, indexes=(Index(address, name_of.name),), find_links=()),
                replace(self.settings, indexes=(), find_links=(address,)),
            ]
        errors = []
        for settings in choices:
            try:
                releases = [
                    x for x in list_releases(name, settings) if x.version == Version(version)
                ]
            except UndecidedError as error:
                errors.append(error)
                continue
            if releases:
                return [File(x.filename, x.url, x.sha256) for x in releases[0].files]
        raise errors[0] if errors else UndecidedError(f"{name} {version} is not on the index")

    def _ask(self, url: str) -> bool:
        with http_session(self.settings, url) as session:
            try:
                session.head(url, timeout=_PATIENCE, allow_redirects=True)
            except requests.RequestException as error:
                return not isinstance(error, requests.ConnectionError | requests.Timeout)
        return True


def _may_apply(requirement: Requirement, target: Target) -> bool:
    marker = str(requirement.marker or "")
    return any(target.meets(marker, x) for x in ("", *re.findall(r'extra == "([^"]*)"', marker)))


def _host(url: str) -> str:
    return urlsplit(without_credentials(url)).netloc


def _checked(file: File, hashes: frozenset[str]) -> File:
    path = local_path(file.url)
    if path:
        return replace(file, sha256=file_digest(path))
    return file if file.sha256 or len(hashes) > 1 else replace(file, sha256=min(hashes))


def _with(package: Package, files: list[File]) -> Package:
    wheels = tuple(file for file in files if file.filename.endswith(".whl"))
    return replace(package, wheels=wheels, sdist=next((x for x in files if x not in wheels), None))
