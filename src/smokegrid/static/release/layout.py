"""Which modules a wheel installs, told from its list of files alone."""

import re
from dataclasses import dataclass

from smokegrid.static.release.wheel import Wheel

_FILE = re.compile(
    r"(?:[^/]+\.data/(?:pure|plat)lib/)?(?P<stem>(?:\w+/)*\w+)"
    r"\.(?P<kind>py|pyi|pyc|(?:[\w-]+\.)?(?:so|pyd))"
)
_LEFTOVERS = {"benchmarks", "build", "doc", "docs", "examples", "scripts", "test", "tests", "tools"}


@dataclass
class Place:
    source: str | None = None
    stub: str | None = None
    compiled: bool = False
    is_package: bool = False

    @property
    def readable(self) -> str | None:
        return self.source or self.stub

    @property
    def is_namespace(self) -> bool:
        """A folder with no __init__, to which other distributions may add."""
        return self.is_package and not (self.source or self.compiled)


class Layout:
    def __init__(self, wheel: Wheel) -> None:
        self.modules: dict[str, Place] = {}
        found = filter(None, map(_FILE.fullmatch, wheel.entries))
        # A package comes last, since it hides a module of the same name.
        for file in sorted(found, key=lambda file: file["stem"].endswith("/__init__")):
            parts = file["stem"].split("/")
            if "__pycache__" not in parts:
                self._add(parts, file["kind"], file[0])
        self.stubs = {name: place.stub for name, place in self.modules.items() if place.stub}
        for name, place in list(self.modules.items()):
            if not (place.source or place.compiled or place.is_package):
                del self.modules[name]  # a stub alone cannot be imported

    def _add(self, parts: list[str], kind: str, filename: str) -> None:
        for end in range(1, len(parts)):
            self.modules.setdefault(".".join(parts[:end]), Place(is_package=True))
        is_package = parts[-1] == "__init__"
        place = self.modules.setdefault(".".join(parts[:-1] if is_package else parts), Place())
        place.is_package = is_package
        if kind == "py":
            place.source = filename
        elif kind == "pyi":
            place.stub = filename
        else:
            place.compiled = True

    @property
    def roots(self) -> frozenset[str]:
        """The import names, without folders that wheels ship by accident and users have too."""
        names = frozenset(name for name in self.modules if name and "." not in name)
        return names - _LEFTOVERS or names
