"""The state of reading one file: its scope and guards, and the uses found so far."""

import ast
import builtins
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Protocol

from smokegrid.static.source.files import SourceFile
from smokegrid.static.source.guards import OTHER_BASE, OTHER_STAR
from smokegrid.static.source.values import (
    Class,
    Function,
    Instance,
    Ref,
    Scope,
    Super,
    Value,
    Values,
    join,
)
from smokegrid.static.uses import CALL, Guard, Kind, Path, Use


class Project(Protocol):
    package: str
    roots: frozenset[str]  # the package's import names
    # These outlive a reading, so that the next one knows what later code assigns and returns.
    classes: dict[ast.AST, Class]
    functions: dict[ast.AST, Function]

    def own(self, path: Path) -> Values | None:
        """What a dotted name stands for, if one of the user's own modules defines it."""


class Context:
    def __init__(self, file: SourceFile, project: Project, scope: Scope) -> None:
        self.file, self.project, self.scope = file, project, scope
        self.guards: tuple[Guard, ...] = ()
        self.uses: list[Use] = []
        self.imported: set[Path] = set()  # modules that an import statement answers for

    @contextmanager
    def within(self, *guards: Guard, scope: Scope | None = None) -> Iterator[None]:
        before = self.guards, self.scope
        self.guards, self.scope = (*self.guards, *guards), scope or self.scope
        try:
            yield
        finally:
            self.guards, self.scope = before

    def ours(self, values: Values) -> list[Ref]:
        return [v for v in values if isinstance(v, Ref) and v.path[0] in self.project.roots]

    def record(self, kind: Kind, values: Values, line: int, **details: Any) -> Values:
        """Note a use of each value that is the package's. Later uses need not repeat it."""
        for ref in self.ours(values):
            if kind == "read" and ref.checked >= len(ref.path):
                continue
            guards = tuple(dict.fromkeys((*ref.guards, *self.guards)))
            place = (self.file.name, line, kind, ref.path)
            use = Use(*place, ref.modules, ref.checked, ref.guessed, guards, ref.starred)
            self.uses.append(replace(use, **details) if details else use)
        return tuple(value.settled() if isinstance(value, Ref) else value for value in values)

    def lasting(self, values: Values) -> Values:
        """What is chosen on one side of a version check stays behind that check."""
        guards = tuple(g for g in self.guards if g.catches is None and not g.typing)
        return tuple(_guarded(value, guards) for value in values)

    def bind(self, name: str, values: Values) -> None:
        self.scope.bind(name, self.lasting(values))

    def lookup(self, name: str) -> Values:
        found = self.scope.find(name)
        if found is not None or hasattr(builtins, name):
            return found or ()
        stars = self.scope.module.stars
        for star in reversed(stars):
            if (own := self.project.own((*star.path, name))) is not None:
                return own
        guards = (OTHER_STAR,) if len(stars) > 1 else ()
        return tuple(replace(s.through_wildcard(name), guards=guards) for s in stars)

    def attribute(self, values: Values, name: str) -> Values:
        return join(self._attribute(value, name) for value in values)

    def _attribute(self, value: Value, name: str) -> Values:
        match value:
            case Ref():
                ref = value.then(name)
                own = self.project.own(ref.path)
                if own is not None:
                    return own
                return (ref.settled() if ref.path in self.imported else ref,)
            case Class():
                return _member(list(value.lineage()), name, ())
            case Instance(of=cls):
                return _member(list(cls.lineage()), name, (CALL,))
            case Super(of=cls):
                later = Class(bases=(*cls.bases, *cls.mixed_with))
                return _member(list(later.lineage()), name, (CALL,))
        return ()


def _member(lineage: list[Class | Ref], name: str, steps: Path) -> Values:
    own = [cls for cls in lineage if isinstance(cls, Class)]
    members = next((cls.members[name] for cls in own if name in cls.members), None)
    fields = [cls.fields[name] for cls in own if name in cls.fields]
    if members is not None or fields:
        found = join([members or (), *fields])
        return join(v.returns if isinstance(v, Function) and v.is_property else (v,) for v in found)
    bases = [b for b in lineage if isinstance(b, Ref) and b.path[0] not in ("abc", "typing")]
    guards = (OTHER_BASE,) if len(bases) > 1 else ()
    return tuple(
        _guarded(replace(base.then(*steps).settled().then(name), guessed=True), guards)
        for base in (bases[:1] if name == "__init__" else bases)
    )


def _guarded(value: Value, guards: tuple[Guard, ...]) -> Value:
    if guards and isinstance(value, Ref):
        return replace(value, guards=tuple(dict.fromkeys((*value.guards, *guards))))
    return value
