"""The state of reading one file: its scope and guards, and the uses found so far."""

import ast
import builtins
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Protocol

from smokegrid.static.files import SourceFile
from smokegrid.static.source.guards import OTHER_BASE_GUARD, OTHER_WILDCARD_GUARD
from smokegrid.static.source.values import (
    DictValue,
    NameScope,
    Reference,
    SuperProxy,
    UserClass,
    UserFunction,
    UserInstance,
    Value,
    Values,
    join,
    keys_of,
    only,
)
from smokegrid.static.uses import CALL, CallArguments, DottedPath, Guard, Use, UseKind

_NO_ARGUMENTS = CallArguments()


class ProgramContext(Protocol):
    """What the files of one program share."""

    roots: frozenset[str]  # the import names of the packages whose uses are wanted
    # These outlive a pass, so that the next one knows what later code assigns and returns.
    classes: dict[ast.AST, UserClass]
    functions: dict[ast.AST, UserFunction]

    def own_name(self, path: DottedPath) -> Values | None:
        """What a dotted name stands for, if one of the program's own modules defines it."""


class FileContext:
    """Looks names up, binds them, and records uses."""

    def __init__(self, file: SourceFile, program: ProgramContext, scope: NameScope) -> None:
        self.file = file
        self.program = program
        self.scope = scope
        self.guards: tuple[Guard, ...] = ()
        self.uses: list[Use] = []
        self.imported: set[DottedPath] = set()  # modules that an import statement answers for

    @contextmanager
    def within(self, *guards: Guard, scope: NameScope | None = None) -> Iterator[None]:
        """Add guards or enter a scope, until the end of the block."""
        outer_guards, outer_scope = self.guards, self.scope
        self.guards += guards
        self.scope = scope or self.scope
        try:
            yield
        finally:
            self.guards, self.scope = outer_guards, outer_scope

    def in_package(self, values: Iterable[Value]) -> list[Reference]:
        """The values that come from the package."""
        return [value for value in only(Reference, values) if value.path[0] in self.program.roots]

    def record(
        self,
        kind: UseKind,
        values: Sequence[Value],
        line: int,
        arguments: CallArguments = _NO_ARGUMENTS,
        names: tuple[str, ...] = (),
    ) -> Values:
        """Record a use of each of the package's values, and return the values as checked."""
        if not values:
            return ()
        for reference in self.in_package(values):
            if kind == "read" and reference.checked_steps >= len(reference.path):
                continue
            use = Use(
                file=self.file.name,
                line=line,
                kind=kind,
                path=reference.path,
                module_steps=reference.module_steps,
                checked_steps=reference.checked_steps,
                guessed=reference.guessed,
                guards=reference.guarded_by(*self.guards).guards,
                starred=reference.starred,
                arguments=arguments,
                names=names,
            )
            self.uses.append(use)
        return tuple(map(_checked, values))

    def with_conditions(self, values: Values) -> Values:
        """Attach the current conditions to values, so that they stay behind a version check."""
        conditions = []
        for guard in self.guards:
            if guard.is_condition and not guard.is_type_checking:
                conditions.append(guard)
        if not conditions:
            return values
        guarded = []
        for value in values:
            guarded.append(value.guarded_by(*conditions) if isinstance(value, Reference) else value)
        return tuple(guarded)

    def bind(self, name: str, values: Values) -> None:
        self.scope.bind(name, self.with_conditions(values))

    def lookup(self, name: str) -> Values:
        """What a bare name stands for. One that nothing binds may come from a wildcard import."""
        found = self.scope.find(name)
        if found is not None or hasattr(builtins, name):
            return found or ()
        wildcards = self.scope.module.wildcards
        for module in reversed(wildcards):
            own = self.program.own_name((*module.path, name))
            if own is not None:
                return own
        guards = (OTHER_WILDCARD_GUARD,) if len(wildcards) > 1 else ()
        return tuple(replace(module.through_wildcard(name), guards=guards) for module in wildcards)

    def peek(self, node: ast.expr) -> Values:
        """What a dotted name stands for, with no use recorded."""
        match node:
            case ast.Attribute(value=holder, attr=name):
                return self.attribute(self.peek(holder), name)
            case ast.Name(id=name):
                return self.lookup(name)
        return ()

    def attribute(self, holders: Values, name: str) -> Values:
        """What an attribute of any of the values stands for."""
        if not holders:
            return ()
        return join(self._attribute(holder, name) for holder in holders)

    def add_keys(self, node: ast.expr, keys: list[str]) -> None:
        """Note that keys were put into a dictionary."""
        if isinstance(node, ast.Name) and only(DictValue, self.peek(node)):
            all_keys = dict.fromkeys([*keys_of(self.peek(node)), *keys])
            self.scope.names[node.id] = (DictValue(tuple(all_keys), more_keys=True),)

    def forget_keys(self, node: ast.expr) -> None:
        """Note that keys were taken out of a dictionary, so that none of them is certain."""
        if isinstance(node, ast.Name) and only(DictValue, self.peek(node)):
            self.scope.names[node.id] = ()

    def _attribute(self, holder: Value, name: str) -> Values:
        match holder:
            case Reference():
                reference = holder.then(name)
                own = self.program.own_name(reference.path)
                if own is not None:
                    return own
                if reference.path in self.imported:
                    return (reference.checked(),)
                return (reference,)
            case UserClass():
                return _member(holder, name, ())
            case UserInstance(cls=cls):
                return _member(cls, name, (CALL,))
            case SuperProxy(cls=cls):
                return _member(UserClass(bases=(*cls.bases, *cls.mixed_with)), name, (CALL,))
        return ()


def _checked(value: Value) -> Value:
    return value.checked() if isinstance(value, Reference) else value


def _member(cls: UserClass, name: str, steps: DottedPath) -> Values:
    """A member of a class, or of an instance if ``steps`` is a call."""
    ancestry = cls.ancestry()
    own = _own_member(only(UserClass, ancestry), name)
    if own is not None:
        return own
    bases = [base for base in only(Reference, ancestry) if base.path[0] not in ("abc", "typing")]
    guards = (OTHER_BASE_GUARD,) if len(bases) > 1 else ()
    if name == "__init__":
        bases = bases[:1]
    inherited = []
    for base in bases:
        inherited.append(base.then(*steps).checked().then(name).as_guess().guarded_by(*guards))
    return tuple(inherited)


def _own_member(classes: list[UserClass], name: str) -> Values | None:
    """A member that the program's classes define or assign, or None if they do neither."""
    groups = []
    for cls in classes:
        if name in cls.members:
            groups.append(cls.members[name])
            break
    for cls in classes:
        if name in cls.fields:
            groups.append(cls.fields[name])
    if not groups:
        return None
    found = []
    for value in join(groups):
        if isinstance(value, UserFunction) and value.is_property:
            found.append(value.returns)
        else:
            found.append((value,))
    return join(found)
