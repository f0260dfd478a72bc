"""What can be told of a value from the code alone: the constants that it can be, and what it can hold."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

ANY_KEY = object()


@dataclass(frozen=True)
class Known:
    """A value that is computed, or that comes from outside, adds nothing to it."""

    constants: frozenset[Hashable] = frozenset()
    entries: frozenset[tuple[Hashable, "Known"]] = frozenset()
    """Of a container, each under its key or its position."""
    spelling: str = field(default="", compare=False)
    """As in `prompt_kit.embed`."""

    @property
    def texts(self) -> set[str]:
        paths = (each for each in self.constants if isinstance(each, PurePath))
        return {each for each in self.constants if isinstance(each, str)} | {each.as_posix() for each in paths}

    def at(self, key: "Known") -> "Known":
        """A key that is not known may pick any entry."""
        keys = {ANY_KEY, *key.constants}
        is_exact = key.constants and not any(isinstance(each, int) and each < 0 for each in keys)
        return either(value for each, value in self.entries if each in keys or not is_exact)

    def iterated(self) -> "Known":
        """A dict gives its keys."""
        return either(constant(key) if isinstance(key, str) else value for key, value in self.entries)

    def keywords(self) -> dict[str, "Known"]:
        return {key: self.at(constant(key)) for key, _ in self.entries if isinstance(key, str)}


def constant(value: Any) -> Known:
    """Only what cannot change: a request could add to a list."""
    if isinstance(value, tuple | frozenset):
        return sequence(map(constant, value))
    return Known(frozenset([value])) if isinstance(value, str | int | PurePath) else Known()


def either(values: Iterable[Known]) -> Known:
    found = list(values)
    constants = frozenset[Hashable]().union(*(each.constants for each in found))
    entries = frozenset[tuple[Hashable, Known]]().union(*(each.entries for each in found))
    return Known(constants, entries, max((each.spelling for each in found), key=len, default=""))


def sequence(items: Iterable[Known]) -> Known:
    return Known(entries=frozenset(enumerate(items)))


def unordered(item: Known) -> Known:
    return Known(entries=frozenset([(ANY_KEY, item)]))


def mapping(keys: Iterable[Known], values: Iterable[Known]) -> Known:
    pairs = zip(keys, values, strict=False)
    return Known(entries=frozenset((each, value) for key, value in pairs for each in key.constants or [ANY_KEY]))


def returned(callee: Known, arguments: list[Known], keywords: dict[str, Known]) -> Known:
    """For the functions that hand back what they were given. A method's `callee` holds its object's entries."""
    first = arguments[0] if arguments else Known()
    named = mapping(map(constant, keywords), keywords.values())
    match callee.spelling.rpartition(".")[2]:
        case "get" | "getenv" | "pop":
            return either([callee.at(first), *arguments[1:], keywords.get("default", Known())])
        case "values":
            return unordered(callee.at(Known()))
        case "items":
            return sequence(sequence([constant(key), value]) for key, value in callee.entries)
        case "choice" | "next" | "min" | "max":
            return first.iterated()
        case "sorted" | "reversed" | "list" | "tuple" | "set" | "iter" | "sample":
            return unordered(first.iterated())
        case "enumerate":
            return unordered(sequence([Known(), first.iterated()]))
        case "zip":
            return unordered(sequence(each.iterated() for each in arguments))
        case "dict" | "partial":
            return named
    return Known()
