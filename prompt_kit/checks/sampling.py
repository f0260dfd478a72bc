"""Asks one prompt's or resource's sources for their values, and picks the requests to try with them."""

import random
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import TypeVar

from ..clients.connection import CatalogEntry, Completion, Connection, Values, without_blanks
from ..clients.stand_ins import fill_required, of_type, whole_values
from ..runtime.arguments.signature import Signature
from ..runtime.catalog.registry import Registry
from ..runtime.errors import RequestError

T = TypeVar("T")
Asking = tuple[str, frozenset[tuple[str, str]]]
"""An argument, and the values that its source depends on."""

MOST_VALUES = 200
MOST_COMBINATIONS = 50
SECONDS_EACH = 10
"""For one argument's completions, and again for its renders."""
_SEARCHES = ("a", "e", "1", "it's (")


class Sampler:
    def __init__(self, connection: Connection, entry: CatalogEntry, signature: Signature, registry: Registry) -> None:
        self._connection, self._entry, self._signature, self._registry = connection, entry, signature, registry
        self._offered: dict[Asking, list[str]] = {}
        self.completions: dict[str, list[Completion]] = {}
        self.was_sampled = self.ran_out_of_time = False
        # Each after those that it depends on.
        self._fields = {each.name: each for each in sorted(entry.fields, key=lambda each: len(each.follows))}
        self.sourced = [name for name, field in self._fields.items() if field.completes]
        self._example = entry.examples[0] if entry.examples else {}
        self._given = {pair for example in entry.examples for pair in example.items()}
        self._failed: set[Asking] = set()
        self.base = self.filled(self._example)

    def offered(self, name: str, values: Values) -> list[str]:
        """All of a source's values. It is asked once for each setting of the arguments that it depends on."""
        if (key := self._asking(name, values)) not in self._offered:
            context = {other: text for other, text in values.items() if (other, text) in key[1]}
            first = self._complete(name, "", context)
            if first.error:
                self._failed.add(key)
            found = first.values
            if first.result and first.result["completion"]["hasMore"]:
                found = self._beyond_the_reply(name, context) or found
            source = self._signature.arguments[name].type.completer
            # Only a search sees the typed text, so for the others one setting is enough.
            is_search = bool(source and source.search)
            if is_search or len(self.completions[name]) == 1:
                # In a list, a comma would start the next item.
                starts = [value[: len(value) // 2 or 1].partition(",")[0] for value in found[:1]]
                for typed in [*(starts or ["a"]), *(_SEARCHES if is_search else ())]:
                    found = found + self._complete(name, typed, context).values
            distinct = [value for value in dict.fromkeys(found) if value.strip()]
            self._offered[key] = whole_values(self._signature.arguments[name].type, distinct)
        return self._offered[key]

    def _asking(self, name: str, values: Values) -> Asking:
        return name, frozenset(pair for pair in values.items() if pair[1] and pair[0] in self._fields[name].follows)

    def has_failed_source(self, values: Values) -> bool:
        return any(self._asking(name, values) in self._failed for name in self.sourced if name in values)

    def _complete(self, name: str, typed: str, context: Values) -> Completion:
        asked = self._connection.complete(self._entry, name, typed, context)
        self.completions.setdefault(name, []).append(asked)
        return asked

    def _beyond_the_reply(self, name: str, context: Values) -> list[str]:
        with suppress(RequestError):
            work, seconds = partial(self._signature.offered, name, context), self._registry.limits.completion_seconds
            return self._registry.calls.new(self._entry.target, work, seconds).result()
        return []

    def filled(self, values: Values) -> Values:
        return values | fill_required(self._signature, values, self.offered)

    def extras(self, values: Values) -> Values:
        """A value for each optional argument that is absent, but for those that would change another's choices."""
        followed = {name for field in self._fields.values() for name in field.follows}
        from_examples = {name: text for example in self._entry.examples for name, text in example.items() if text}
        return {
            name: next(iter(self._known(name, values)), "")
            or from_examples.get(name)
            or of_type(name, self._signature.arguments[name].type)
            for name, field in self._fields.items()
            if not (field.required or name in values or name in followed)
        }

    def made_up(self, values: Values) -> Values:
        """Those that come from no example and no source."""
        return {
            name: text
            for name, text in values.items()
            if text and (name, text) not in self._given and text not in self._known(name, values)
        }

    def _known(self, name: str, values: Values) -> list[str]:
        return self.offered(name, values) if name in self.sourced else []

    def varied(self, base: Values, changes: Values) -> Values:
        """`base` with the changes, less the values that those make invalid."""
        values = base | changes
        for name in self.sourced:
            if name in values and name not in changes and self._fields[name].follows & changes.keys():
                offered = self.offered(name, self.filled(values))
                source = self._signature.arguments[name].type.completer
                if values[name] not in offered and (offered or (source and source.closed)):
                    del values[name]
        return self.filled(without_blanks(values))

    def settings(self, names: Iterable[str], most: int = MOST_VALUES) -> list[Values]:
        """Combinations of what these arguments can be, in which each fits those before it."""
        found: list[Values] = [{}]
        wanted = set(names)
        for name in (each for each in self._fields if each in wanted):
            grown = [each | {name: text} for each in self.in_time(found) for text in self._options(name, each)]
            found = self._sample(grown, most)
        return found

    def _options(self, name: str, values: Values) -> list[str]:
        field, source = self._fields[name], self._signature.arguments[name].type.completer
        options = self._sample(self._known(name, values), MOST_VALUES)
        if name in self.base and not (source and source.closed) and (name in self._example or not options):
            options = [*options, self.base[name]]
        return list(dict.fromkeys(options if field.required else [*options, ""]))

    def each_value(self, name: str) -> list[Values]:
        """An argument's values, each with the choices that it is offered under."""
        self.offered(name, {})  # Older clients send no other arguments.
        contexts = self.in_time(self.settings(self._fields[name].follows))
        found = [each | {name: text} for each in contexts for text in self._sample(self.offered(name, each))]
        return self._sample(found)

    def _sample(self, items: list[T], most: int = MOST_VALUES) -> list[T]:
        """Always with the first and the last, and the same on every run."""
        if len(items) <= most:
            return items
        self.was_sampled = True
        inner = random.Random(self._entry.target).sample(range(1, len(items) - 1), most - 2)
        return [items[index] for index in (0, len(items) - 1, *inner)]

    def in_time(self, items: Iterable[T]) -> Iterator[T]:
        deadline = time.monotonic() + SECONDS_EACH
        for item in items:
            if time.monotonic() > deadline:
                self.ran_out_of_time = True
                return
            yield item
