"""The pieces of a template's output.

Role and content tags put objects into the output, never marker text, which is why no
argument's value can start a message.
"""

import re
from collections.abc import Iterable, Iterator
from operator import length_hint
from typing import Any, NoReturn

from ..content.parts import Turn
from ..errors import Fault
from ..text import Json
from .rendering import ITEM_SIZE, OBJECT_SIZE, RENDERING, check_size
from .values import shown

Part = str | Turn | Json

_BEFORE_A_LINE_OF_TEXT = re.compile(r"(?<=\n)(?=[^\r\n])")


def _refuse_flattening(_self: Any, *_others: Any) -> NoReturn:
    raise Fault("a filter or an operator would drop the role or content tags here. Apply it to the text between them.")


class Tagged:
    """Output that holds tags. It is no string, so that nothing can flatten it by accident."""

    def __init__(self, parts: list[Part]) -> None:
        self.parts = parts

    def __length_hint__(self) -> int:
        return sum(len(part) if isinstance(part, str) else OBJECT_SIZE for part in self.parts)

    __str__ = __repr__ = __html__ = __add__ = __radd__ = _refuse_flattening


class Inserted(str):
    """What a `{{ }}` gave, where that must be told from the template's own text."""


class _Captured(str):
    """The output of a macro or a block inside an indented partial. It remembers which of its parts are values."""

    parts: list[Part]


def inserted(value: Any) -> Any:
    if isinstance(value, (Tagged, _Captured)):
        return value
    return Inserted(shown(value)) if RENDERING.get().marks_values else shown(value)


def parts_of(chunks: Iterable[Any]) -> Iterator[Part]:
    for chunk in chunks:
        if type(chunk) is str:
            yield chunk
        elif isinstance(chunk, (Tagged, _Captured)):
            yield from chunk.parts
        else:
            yield chunk if isinstance(chunk, str) else shown(chunk)


class Buffer:
    """Holds the output of a macro or a block, up to the limit on a value."""

    __slots__ = ("_size", "chunks")

    def __init__(self) -> None:
        self.chunks: list[Any] = []
        self._size = 0

    def append(self, chunk: Any) -> None:
        self.extend((chunk,))

    def extend(self, chunks: tuple[Any, ...]) -> None:
        self.chunks += chunks
        self._size += sum(map(length_hint, chunks)) or ITEM_SIZE
        check_size(self._size)


def captured(output: Buffer | Iterable[Any]) -> Any:
    """The output of a macro or a block, as one value."""
    if not isinstance(output, Buffer):
        chunks, output = output, Buffer()
        for chunk in chunks:
            output.append(chunk)
    parts: list[Any] = list(parts_of(output.chunks))
    if not all(isinstance(part, str) for part in parts):
        return Tagged(parts)
    if not RENDERING.get().is_indenting:
        return "".join(parts)
    text = _Captured("".join(parts))
    text.parts = parts
    return text


def indented(chunks: Iterable[Any], indent: str) -> Iterator[Any]:
    """Puts the indent before each line of the template's own text. A blank line and a value's later lines get none."""
    rendering = RENDERING.get()
    before = rendering.marks_values, rendering.is_indenting
    rendering.marks_values = rendering.is_indenting = starts_a_line = True
    try:
        for part in parts_of(chunks):
            if not (isinstance(part, str) and part):
                yield part if isinstance(part, str) else Tagged([part])
                continue
            if starts_a_line and part[0] not in "\r\n":
                yield indent
            is_value = type(part) is Inserted
            starts_a_line = not is_value and part.endswith("\n")
            yield part if is_value else _BEFORE_A_LINE_OF_TEXT.sub(indent, part)
    finally:
        rendering.marks_values, rendering.is_indenting = before
