"""Taking typed values out of TOML, with errors that say where and why."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

from smokegrid.model.errors import BadInputError, suggest

T = TypeVar("T")
Word = TypeVar("Word", bound=str)


@contextmanager
def at(place: object) -> Iterator[None]:
    """Put ``place`` in front of the message of any input error."""
    try:
        yield
    except BadInputError as error:
        raise BadInputError(f"{place}: {error}") from None


def as_text(value: object) -> str:
    if isinstance(value, float):
        raise BadInputError(
            f"the number {value} must be quoted: without quotes, TOML reads 3.10 as 3.1"
        )
    if not isinstance(value, str):
        raise BadInputError(f"expected a quoted string, found {value!r}")
    if "\0" in value:
        raise BadInputError(f"{value!r} has a NUL character")
    return value


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def as_lists(value: object) -> list[Any]:
    """A list of lists, where one flat list may stand for a list of one."""
    items = as_list(value)
    if items and not any(isinstance(item, list) for item in items):
        return [items]
    return items


def as_texts(value: object) -> list[str]:
    return [as_text(item) for item in as_list(value)]


def as_flag(value: object) -> bool:
    if not isinstance(value, bool):
        raise BadInputError(f"expected true or false, found {value!r}")
    return value


def as_word(value: object, choices: Collection[Word]) -> Word:
    text = as_text(value).strip().lower()
    for choice in choices:
        if choice == text:
            return choice
    raise BadInputError(f"{text!r} is not known; {suggest(text, choices)}")


class TomlTable:
    """A TOML table. With ``keys``, any other key is an error."""

    def __init__(self, data: object, keys: Collection[str] | None = None) -> None:
        if not isinstance(data, Mapping):
            raise BadInputError(f"expected a table, found {data!r}")
        self.data: Mapping[str, Any] = data
        for key in data:
            if keys and key not in keys:
                raise BadInputError(f"unknown key {key!r}; {suggest(key, keys)}")

    def one(self, key: str, parse: Callable[[Any], T], default: T) -> T:
        with at(key):
            return parse(self.data[key]) if key in self.data else default

    def each(self, key: str, parse: Callable[[Any], T]) -> tuple[T, ...]:
        """A list's parsed items, without repeats. One item may stand for a list of one."""
        with at(key):
            items = map(parse, as_list(self.data.get(key, [])))
            return tuple(dict.fromkeys(items))

    def texts(self, key: str, parse: Callable[[str], T]) -> tuple[T, ...]:
        return self.each(key, lambda value: parse(as_text(value)))
