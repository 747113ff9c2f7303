"""The releases of one package, and which wheel of each to read."""

from functools import cache

from packaging.tags import Tag, sys_tags
from packaging.utils import parse_wheel_filename
from packaging.version import Version

from smokegrid.model.errors import BadInputError, UndecidedError
from smokegrid.model.values import parse_version
from smokegrid.packages.index import File, Release, list_releases
from smokegrid.packages.settings import Settings
from smokegrid.static.release.wheel import Wheel


class Catalog:
    def __init__(self, name: str, settings: Settings) -> None:
        self.name, self._settings = name, settings
        self._releases = list_releases(name, settings)

    def find(self, text: str) -> Release:
        """As with ``==``, 2.1 also stands for 2.1+cpu."""
        spelt = parse_version(text)
        if spelt is None:
            raise BadInputError(f"{text!r} is not a version")
        wanted = Version(spelt)
        found = [release for release in self._releases if release.version == wanted]
        found += [x for x in reversed(self._releases) if Version(x.version.public) == wanted]
        if found:
            return found[0]
        versions = [release.version for release in self._releases]
        near = [v for v in versions if v < wanted][-2:] + [v for v in versions if v > wanted][:2]
        listed = ", ".join(map(str, near))
        raise BadInputError(f"{self.name} has no release {wanted}; the nearest: {listed}")

    def span(self, first: Release, last: Release) -> list[Release]:
        """From ``first`` to ``last``, with the releases between that an installer would pick."""
        low, high = sorted((first.version, last.version))
        between = [
            release
            for release in self._releases
            if low < release.version < high
            and not release.yanked
            and (not release.version.is_prerelease or low.is_prerelease or high.is_prerelease)
        ]
        between.sort(key=lambda release: release.version, reverse=first.version > last.version)
        return [first] if first == last else [first, *between, last]

    def wheel(self, release: Release) -> Wheel:
        if not release.wheels:
            raise UndecidedError(f"{self.name} {release.version} has no wheel to read")
        return Wheel(min(release.wheels, key=_preference), self._settings)


def _preference(file: File) -> tuple[bool, int, bool, bool, str]:
    """This machine's wheel if there is one; otherwise the same platform's for every release."""
    name, ranks = file.filename, _ranks()
    rank = min(ranks.get(tag, len(ranks)) for tag in parse_wheel_filename(name)[3])
    return file.yanked, rank, "linux" not in name, "x86_64" not in name, name


@cache
def _ranks() -> dict[Tag, int]:
    return {tag: rank for rank, tag in enumerate(sys_tags())}
