"""Calls that name a module or an attribute in a string."""

import ast
import re
from dataclasses import dataclass

from smokegrid.static.source.guards import silent
from smokegrid.static.source.values import Ref
from smokegrid.static.syntax import flag_of, keyword_of

_TARGET = re.compile(r"\w+(\.\w+)*(:\w+(\.\w+)*)?")
_MODULE_ONLY = {"import_module", "__import__", "find_spec", "importorskip"}
_PATCHES = {"patch", "patch.object", "patch.multiple", "patch.dict", "setattr", "delattr"}
_LOADER = re.compile(
    r"(^|_)imports?(_|$)|^locate$"
    r"|(^|_)(load|resolve|get)_(class|cls|obj|object|module|symbol|callable|name|method)(_|$)"
)
_FORGIVING = re.compile(r"(^|_)(safe|try|maybe|optional|can|is|has)_|^find_spec$|^importorskip$")


@dataclass(frozen=True)
class Helper:
    """A function that is given the name of something to import or to replace."""

    name: str
    call: ast.Call

    @property
    def known(self) -> bool:
        return self.name in _MODULE_ONLY or self.patches or bool(_LOADER.search(self.name.lower()))

    @property
    def patches(self) -> bool:
        return self.name in _PATCHES

    @property
    def forgiving(self) -> bool:
        if self.patches:
            return flag_of(self.call, "create", False) or not flag_of(self.call, "raising", True)
        return bool(_FORGIVING.search(self.name))

    @property
    def operands(self) -> list[ast.expr]:
        """The target, and then what may be the name of an attribute of it."""
        given = [*self.call.args, *(keyword.value for keyword in self.call.keywords)]
        if self.patches and (target := keyword_of(self.call, "target")):
            given = [target, *(node for node in given if node is not target)]
        # monkeypatch.setattr("a.b", value) has one argument fewer than setattr(a, "b", value).
        with_name = self.name in ("patch.object", "delattr") or len(self.call.args) == 3
        if self.patches and (self.name == "patch" or not with_name):
            return given[:1]
        return given[:1] if self.name in _MODULE_ONLY - {"import_module"} else given[:2]

    def target(self, first: str, second: str | None) -> Ref | None:
        if self.name == "import_module":
            first, second = _absolute(first, second), None
        if not _TARGET.fullmatch(first):
            return None
        module, colon, attribute = first.partition(":")
        path = tuple(module.split("."))
        strict = colon or self.name in _MODULE_ONLY
        rest = attribute.split(".") if colon else [second] if second else []
        guards = (silent(f"{self.name}()"),) if self.forgiving else ()
        ref = Ref(path, modules=len(path) if strict else 1, guards=guards)
        return ref.then(*rest) if all(step.isidentifier() for step in rest) else ref


def helper_name(dotted: str) -> str:
    """``patch.object`` for ``unittest.mock.patch.object``; otherwise the last name."""
    parts = dotted.split(".")
    return ".".join(parts[-2:]) if parts[-2:-1] == ["patch"] else parts[-1]


def _absolute(name: str, package: str | None) -> str:
    level = len(name) - len(name.lstrip("."))
    if not level or not package:
        return name
    return f"{package.rsplit('.', level - 1)[0]}.{name[level:]}".rstrip(".")
