"""What a name in the program may stand for, and the scopes that hold names."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Self, TypeVar

from smokegrid.static.uses import CALL, DottedPath, Guard

MOST_VALUES = 64  # for one name


@dataclass(frozen=True)
class Reference:
    """Something imported, or reached from something imported. The fields are those of Use."""

    path: DottedPath
    module_steps: int = 1
    checked_steps: int = 0
    guessed: bool = False
    guards: tuple[Guard, ...] = ()
    starred: bool = False

    def then(self, *steps: str) -> Self:
        """The reference that goes some steps further."""
        return self._at((*self.path, *steps), self.checked_steps)

    def checked(self) -> Self:
        """The same, after a use has been recorded for the whole path."""
        return self._at(self.path, len(self.path))

    def called(self) -> Self:
        """The result of calling it, which for a class is an instance."""
        return self.then(CALL).checked()

    def as_guess(self) -> Self:
        return replace(self, guessed=True)

    def through_wildcard(self, name: str) -> Self:
        """A name that ``from module import *`` may have brought."""
        return replace(self.then(name), guessed=True, starred=True)

    def guarded_by(self, *guards: Guard) -> Self:
        if not guards:
            return self
        return replace(self, guards=tuple(dict.fromkeys((*self.guards, *guards))))

    def _at(self, path: DottedPath, checked_steps: int) -> Self:
        """As ``replace`` would give it, which is too slow for every name of a program."""
        return type(self)(
            path, self.module_steps, checked_steps, self.guessed, self.guards, self.starred
        )


@dataclass(frozen=True)
class StringValue:
    """A string whose text is known, and where it was written."""

    text: str
    file: str
    line: int


@dataclass(frozen=True)
class SequenceValue:
    """A list or a tuple."""

    items: tuple["Values", ...]


@dataclass(frozen=True)
class DictValue:
    """A dictionary that could be passed as keyword arguments."""

    keys: tuple[str, ...]
    more_keys: bool = False


@dataclass(frozen=True)
class TruthValue:
    """A condition that says something about the package: the guards that it puts on each branch."""

    if_true: tuple[Guard, ...]
    if_false: tuple[Guard, ...]


@dataclass(eq=False)
class UserFunction:
    """A function that the program defines."""

    is_property: bool = False
    returns: "Values" = ()


@dataclass(eq=False)
class UserClass:
    """A class that the program defines."""

    bases: "Values" = ()
    mixed_with: "Values" = ()  # bases that follow this class in its subclasses
    members: dict[str, "Values"] = field(default_factory=dict)
    fields: dict[str, "Values"] = field(default_factory=dict)  # assigned through self
    generated_init: bool = False

    def ancestry(self) -> list["UserClass | Reference"]:
        """This class and its bases, depth first, as far as the first that are imported."""
        found: list[UserClass | Reference] = []
        waiting: list[Value] = [self]
        while waiting:
            base = waiting.pop(0)
            if isinstance(base, UserClass | Reference) and base not in found:
                found.append(base)
                if isinstance(base, UserClass):
                    waiting[:0] = base.bases
        return found


@dataclass(frozen=True)
class UserInstance:
    """An instance of one of the program's classes."""

    cls: UserClass


@dataclass(frozen=True)
class SuperProxy:
    """What ``super()`` gives in one of the program's classes."""

    cls: UserClass


Value = (
    Reference
    | StringValue
    | SequenceValue
    | DictValue
    | TruthValue
    | UserFunction
    | UserClass
    | UserInstance
    | SuperProxy
)
Values = tuple[Value, ...]
"""Everything that a name is known to be on some way through the code. Often nothing."""

ValuesByName = dict[str, Values]
_ValueT = TypeVar("_ValueT", bound=Value)


def only(kind: type[_ValueT], values: Iterable[Value]) -> list[_ValueT]:
    """The values of one type."""
    return [value for value in values if isinstance(value, kind)]


def join(groups: Iterable[Sequence[Value]]) -> Values:
    """The values of all the groups, each once."""
    return tuple(dict.fromkeys(chain.from_iterable(groups)))[:MOST_VALUES]


def items_of(values: Values) -> Values:
    """What a loop over these values yields."""
    items: list[Values] = []
    for sequence in only(SequenceValue, values):
        items += sequence.items
    return join(items)


def flatten(values: Values) -> Values:
    """The values, with each tuple replaced by what is in it, as ``isinstance`` takes classes."""
    groups = []
    for value in values:
        if isinstance(value, SequenceValue):
            groups.append(flatten(join(value.items)))
        else:
            groups.append((value,))
    return join(groups)


def keys_of(values: Values) -> list[str]:
    """The known keys of the dictionaries among the values."""
    keys: list[str] = []
    for dictionary in only(DictValue, values):
        keys += dictionary.keys
    return keys


def instances_of(classes: Values) -> Values:
    """An instance of each value that may be a class."""
    instances: list[Value] = []
    for cls in classes:
        if isinstance(cls, UserClass):
            instances.append(UserInstance(cls))
        elif isinstance(cls, Reference):
            instances.append(cls.called())
    return tuple(instances)


def add_values(names: ValuesByName, name: str, values: Sequence[Value]) -> None:
    """Add to what a name may stand for."""
    names[name] = join([names.get(name, ()), values])


def merge_branches(branches: list[ValuesByName]) -> ValuesByName:
    """The names after any one of several branches has run."""
    merged = dict(branches[0])
    for branch in branches[1:]:
        for name, values in branch.items():
            if merged.get(name) is not values:
                add_values(merged, name, values)
    return merged


@dataclass(eq=False)
class NameScope:
    """The names of a module, a class body or a function."""

    parent: "NameScope | None" = None
    names: ValuesByName = field(default_factory=dict)
    owner: UserClass | None = None  # the class whose body or method this is
    is_class_body: bool = False
    function: UserFunction | None = None
    outer_names: dict[str, "NameScope"] = field(default_factory=dict)  # global and nonlocal
    assigned_inside: ValuesByName = field(default_factory=dict)  # through global or nonlocal
    wildcards: list[Reference] = field(default_factory=list)  # the modules of ``import *``

    @property
    def module(self) -> "NameScope":
        """The outermost scope."""
        return self.parent.module if self.parent else self

    @property
    def enclosing(self) -> "NameScope":
        """What a function that is defined here can see, which is never a class's body."""
        if self.is_class_body and self.parent:
            return self.parent.enclosing
        return self

    def find(self, name: str) -> Values | None:
        """What a name stands for here, or None if no scope binds it."""
        if name in self.names or name in self.assigned_inside:
            own, assigned = self.names.get(name, ()), self.assigned_inside.get(name)
            return join([own, assigned]) if assigned else own
        above = self.outer_names.get(name) or self.parent
        if above is None:
            return None
        return above.enclosing.find(name)

    def bind(self, name: str, values: Values) -> None:
        self.names[name] = values
        if name in self.outer_names:
            add_values(self.outer_names[name].assigned_inside, name, values)
