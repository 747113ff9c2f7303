"""What a name in the user's code may stand for, and the scopes that hold names."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from smokegrid.static.uses import Guard, Path

_MOST_VALUES = 64


@dataclass(frozen=True)
class Ref:
    """Something imported, or reached from something imported. The fields are those of Use."""

    path: Path
    modules: int = 1
    checked: int = 0
    guessed: bool = False
    guards: tuple[Guard, ...] = ()
    starred: bool = False

    def then(self, *steps: str) -> "Ref":
        return replace(self, path=(*self.path, *steps))

    def through_wildcard(self, name: str) -> "Ref":
        return replace(self.then(name), guessed=True, starred=True)

    def settled(self) -> "Ref":
        return replace(self, checked=len(self.path))


@dataclass(frozen=True)
class Text:
    text: str
    file: str
    line: int


@dataclass(frozen=True)
class Items:
    """A list or a tuple."""

    items: tuple["Values", ...]


@dataclass(frozen=True)
class Keys:
    """A dictionary that could be passed as keyword arguments."""

    keys: tuple[str, ...]
    more: bool = False


@dataclass(frozen=True)
class Flag:
    """A truth value that says something about the package: the guards of each branch."""

    if_true: tuple[Guard, ...]
    if_false: tuple[Guard, ...]


@dataclass(eq=False)
class Function:
    """One of the user's functions."""

    is_property: bool = False
    returns: "Values" = ()


@dataclass(eq=False)
class Class:
    """One of the user's classes."""

    bases: "Values" = ()
    mixed_with: "Values" = ()  # bases that follow this class in its subclasses
    members: dict[str, "Values"] = field(default_factory=dict)
    fields: dict[str, "Values"] = field(default_factory=dict)  # assigned through self
    generated_init: bool = False

    def lineage(self) -> Iterator["Class | Ref"]:
        """This class and its bases, as far as the first that are not the user's."""
        seen: set[Class | Ref] = set()
        waiting: list[Value] = [self]
        while waiting:
            item = waiting.pop(0)
            if isinstance(item, Class | Ref) and item not in seen:
                seen.add(item)
                yield item
                waiting[:0] = item.bases if isinstance(item, Class) else ()


@dataclass(frozen=True)
class Instance:
    of: Class


@dataclass(frozen=True)
class Super:
    of: Class


Value = Ref | Text | Items | Keys | Flag | Function | Class | Instance | Super
Values = tuple[Value, ...]
"""Everything that a name is known to be on some way through the code. Often nothing."""
Names = dict[str, Values]


def join(groups: Iterable[Values]) -> Values:
    return tuple(dict.fromkeys(value for group in groups for value in group))[:_MOST_VALUES]


def add_to(names: Names, name: str, values: Values) -> None:
    names[name] = join([names.get(name, ()), values])


def merge(branches: list[Names]) -> Names:
    """The names after any one of several branches has run."""
    merged = dict(branches[0])
    for branch in branches[1:]:
        for name, values in branch.items():
            if merged.get(name) is not values:
                add_to(merged, name, values)
    return merged


@dataclass(eq=False)
class Scope:
    parent: "Scope | None" = None
    names: Names = field(default_factory=dict)
    owner: Class | None = None  # the class whose body or method this is
    is_class_body: bool = False
    function: Function | None = None
    outer: dict[str, "Scope"] = field(default_factory=dict)  # global and nonlocal names
    from_inside: Names = field(default_factory=dict)  # assigned through global or nonlocal
    stars: list[Ref] = field(default_factory=list)

    @property
    def module(self) -> "Scope":
        return self.parent.module if self.parent else self

    @property
    def enclosing(self) -> "Scope":
        """What a function that is defined here can see: never a class's body."""
        return self.parent.enclosing if self.is_class_body and self.parent else self

    def find(self, name: str) -> Values | None:
        if name in self.names or name in self.from_inside:
            return join([self.names.get(name, ()), self.from_inside.get(name, ())])
        above = self.outer.get(name) or self.parent
        return above.enclosing.find(name) if above else None

    def bind(self, name: str, values: Values) -> None:
        self.names[name] = values
        if name in self.outer:
            add_to(self.outer[name].from_inside, name, values)
