"""Which installed distributions require which, by their metadata."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress

from packaging.markers import Marker, UndefinedComparison, UndefinedEnvironmentName
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from smokegrid.model.case import Target
from smokegrid.packages.installed import InstalledPackages

_EXTRA = re.compile(r"""extra == ["']([^"']+)""")
FOR_DEVELOPERS = re.compile(r"test|dev(?!ice)|doc(?!k|x)|lint|typ(e(?!r)|ing)|check|cover|bench")


class DependencyGraph:
    """The requirements that hold between the distributions of one environment."""

    def __init__(self, installed: InstalledPackages, target: Target) -> None:
        self._names = sorted(installed.distributions)
        self._required: dict[str, set[str]] = defaultdict(set)
        self._optional: dict[str, set[str]] = defaultdict(set)
        markers = {"python_version": ".".join(target.python.split(".")[:2])}
        markers["python_full_version"] = target.python
        if target.platform:  # under emulation, not this machine's
            markers["platform_machine"] = target.platform.partition("-")[2]
        for name in self._names:
            for requirement in _requirements(installed, name):
                wanted, marker = canonicalize_name(requirement.name), requirement.marker
                extras = extras_in_marker(marker)
                with suppress(UndefinedComparison, UndefinedEnvironmentName):
                    if marker and not marker.evaluate({**markers, "extra": "".join(extras[:1])}):
                        continue
                if not extras:
                    self._required[name].add(wanted)
                elif not FOR_DEVELOPERS.match(extras[0]):
                    self._optional[name].add(wanted)

    def roots(self) -> list[str]:
        """The distributions that nothing else requires, and one of each cycle that is left."""
        required: set[str] = set()
        for name in self._names:
            required |= self._required[name] - {name}
        roots = [name for name in self._names if name not in required]
        reached = self.closure(roots)
        for name in sorted(self._names, key=lambda name: -len(self.closure([name]))):
            if name not in reached:
                roots.append(name)
                reached |= self.closure([name])
        return roots

    def closure(self, names: Iterable[str]) -> set[str]:
        """Distributions, and all that they require without an extra."""
        found = set(names)
        waiting = list(found)
        while waiting:
            new = self._required[waiting.pop()] - found
            found |= new
            waiting += new
        return found

    def offered_by(self, name: str) -> list[str]:
        """The distributions that have an extra which brings this one."""
        return [other for other in self._names if other != name and name in self._optional[other]]

    def lacks_extras(self, name: str) -> bool:
        """Whether a distribution offers its users an extra whose packages are not all installed."""
        return not self._optional[name].issubset(self._names)


def extras_in_marker(marker: Marker | None) -> list[str]:
    """The extras to which a requirement in a package's metadata belongs."""
    return _EXTRA.findall(str(marker))


def _requirements(installed: InstalledPackages, name: str) -> Iterator[Requirement]:
    for line in installed.metadata_of(name).requires or ():
        with suppress(InvalidRequirement):
            yield Requirement(line)
