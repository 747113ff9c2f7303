"""Choosing the releases of a package to compare, and the wheel of each to read."""

import sys
from functools import cache, cached_property

from packaging.requirements import Requirement
from packaging.tags import Tag, sys_tags
from packaging.utils import parse_wheel_filename
from packaging.version import Version

from smokegrid.model.case import Local
from smokegrid.model.errors import BadInputError, UndecidedError
from smokegrid.model.values import requirement_name
from smokegrid.packages.index import File, Release, list_releases
from smokegrid.packages.interpreters import find_interpreter
from smokegrid.packages.local import local_requirement
from smokegrid.packages.settings import Settings
from smokegrid.packages.wheels import Wheel
from smokegrid.static.api.reader import ApiReader
from smokegrid.static.files import WheelFiles


class PackageReleases:
    """The releases of one package: those on the index, and any project or wheel on disk."""

    def __init__(self, name: str, settings: Settings) -> None:
        self.name = name
        self._settings = settings

    def span(self, first: Version | Local, last: Version | Local) -> list[Release]:
        """The two ends in order, and between them the releases that an installer would pick."""
        start = self._build(first, "local.old") if isinstance(first, Local) else self.find(first)
        if last == first:
            return [start]
        end = self._build(last, "local") if isinstance(last, Local) else self.find(last)
        if start == end:
            return [start]
        is_downgrade = start.version > end.version
        # A working copy's version may be a placeholder, so only a higher one is believed.
        if isinstance(first, Local) or (isinstance(last, Local) and is_downgrade):
            return [start, end]

        low, high = sorted((start.version, end.version))
        with_prereleases = first.is_prerelease or (isinstance(last, Version) and last.is_prerelease)
        between = []
        for release in self._published:
            is_picked = with_prereleases or not release.version.is_prerelease
            if low < release.version < high and is_picked and not release.yanked:
                between.append(release)
        if is_downgrade:
            between.reverse()
        return [start, *between, end]

    def find(self, wanted: Version) -> Release:
        """The release of a version.

        2.1 also stands for 2.1+cpu, as with ``==``. And 2.1+cu130, as a lock spells it, stands for
        2.1 if the index has no such build: builds differ in their compiled code.
        """
        public = Version(wanted.public)
        by_version = {release.version: release for release in self._published}
        if found := by_version.get(wanted) or by_version.get(public):
            return found
        for release in reversed(self._published):
            if Version(release.version.public) == public:
                return release
        older = [version for version in by_version if version < wanted]
        newer = [version for version in by_version if version > wanted]
        nearest = ", ".join(map(str, older[-2:] + newer[:2]))
        raise BadInputError(f"{self.name} has no release {wanted}; the nearest: {nearest}")

    def open(self, release: Release) -> WheelFiles:
        """The files of one of a release's wheels. Raises UndecidedError."""
        if not release.wheels:
            raise UndecidedError(f"{self.name} {release.version} has no wheel to read")
        return WheelFiles(Wheel(min(release.wheels, key=_wheel_order), self._settings))

    def read_api(self, release: Release) -> ApiReader:
        """A reader of the release's modules. Raises UndecidedError if it has none."""
        files = self.open(release)
        api = ApiReader(files)
        if api.roots:
            return api
        message = f"the wheel of {self.name} {release.version} holds no module to check against"
        required = sorted(set(map(requirement_name, files.wheel.metadata.get("requires_dist", []))))
        if required:
            message += f"; try --package with one that it requires: {', '.join(required)}"
        raise UndecidedError(message)

    @cached_property
    def _published(self) -> list[Release]:
        return list_releases(self.name, self._settings)

    def _build(self, local: Local, mark: str) -> Release:
        """Build a project, or take a wheel. Its version is marked, since a release may share it."""
        interpreter = find_interpreter("{}.{}".format(*sys.version_info))
        built = Requirement(local_requirement(local, interpreter, self._settings))
        if built.name != self.name:
            raise BadInputError(
                f"{local.path} is the package {built.name}, and not {self.name}; "
                "correct --package or the path"
            )
        file = File.at(str(built.url))
        version = parse_wheel_filename(file.filename)[1]
        return Release(Version(f"{version.public}+{mark}"), (file,))


def _wheel_order(file: File) -> tuple[bool, int, bool, bool, str]:
    """Prefer this machine's wheel. Otherwise take the same platform's for every release."""
    name = file.filename
    ranks = _tag_ranks()
    rank = min(ranks.get(tag, len(ranks)) for tag in parse_wheel_filename(name)[3])
    return file.yanked, rank, "linux" not in name, "x86_64" not in name, name


@cache
def _tag_ranks() -> dict[Tag, int]:
    return {tag: rank for rank, tag in enumerate(sys_tags())}
