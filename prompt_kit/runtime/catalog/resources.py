"""Resources and resource templates."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from mcp.server.mcpserver import ResourceSecurity

from ..arguments.functions import AuthorFunction
from ..arguments.ranking import completion
from ..arguments.signature import Signature
from ..arguments.value_types import InvalidValue, split_items
from ..content.media import PLAIN, is_binary, mime_for
from ..content.parts import ResourceContents
from ..content.uris import parse_uri, repeated_keys
from ..errors import DefinitionError, ErrorKind, Fault, InvalidArgument, check_texts
from ..hints import hint, quoted, some_of
from ..text import Json, as_typed, without_none


class Resource:
    """Fixed text, or a function of the variables in its URI."""

    def __init__(
        self,
        uri: str,
        content: str | Callable[..., Any],
        *,
        mime: str | None = None,
        name: str | None = None,
        description: str | None = None,
        public: bool = True,
        exempt: Iterable[str] = (),
    ) -> None:
        if not isinstance(uri, str) or not re.fullmatch(r"[A-Za-z][A-Za-z0-9+.-]*:\S+", uri):
            raise DefinitionError(
                f"{uri!r:.80} is not a URI. Give it a scheme and no spaces, as in docs://style-guide."
            )
        if not (isinstance(content, str) or callable(content)):
            raise DefinitionError(f"The text of {uri!r} is {type(content).__name__}. For bytes, use @kit.resource.")
        check_texts(repr(uri), mime=mime, name=name, description=description)
        self.uri, self.mime, self.public = uri, mime, public
        self.pattern = parse_uri(uri)
        self.is_template = bool(self.pattern.variable_names)
        self.precedence = len(re.sub(r"\{.*?\}", "", uri)), uri
        """Of two templates that match, the one with more literal text answers."""
        self._content = content
        self.function = function = None if isinstance(content, str) else AuthorFunction(content)
        self.name = name or getattr(content, "__name__", None) or uri.partition(":")[2].strip("/")
        self.description = description or (function.description if function else None)
        self.signature = Signature(f"resource {uri!r}", function.declarations if function else {})
        self._security = ResourceSecurity(exempt_params={exempt} if isinstance(exempt, str) else set(exempt))
        self._check_variables(function)

    def _check_variables(self, function: AuthorFunction | None) -> None:
        variables = self.pattern.variable_names
        for name in variables:
            if not function:
                raise DefinitionError(f"Fixed text cannot fill {{{name}}}. Use @kit.resource on a function.")
            if name not in self.signature.arguments:
                raise DefinitionError(f"The URI has {{{name}}}. Add a parameter {name!r} to {function.name}().")
        for name in self._security.exempt_params:
            if name not in variables:
                raise DefinitionError(f"The URI has no {{{name}}} to exempt. {hint(str(name), variables, 'variables')}")
        for name, argument in self.signature.arguments.items():
            if argument.required and name not in variables:
                raise DefinitionError(f"Nothing fills the parameter {name!r}. Add {{{name}}} to the URI, or a default.")

    def match(self, uri: str) -> dict[str, str] | None:
        """The texts in its slots."""
        slots = self.pattern.match(uri)
        return None if slots is None else {name: as_typed(text) for name, text in slots.items()}

    def listing(self) -> Json:
        address = {"uriTemplate" if self.is_template else "uri": self.uri}
        mime = self.mime or (None if self.function else mime_for(self.uri))
        return address | without_none(name=self.name, description=self.description, mimeType=mime)

    def source(self) -> Any:
        return self._content

    def values(self, uri: str) -> dict[str, Any]:
        """The checked variables of a URI that this resource matches."""
        given = self.match(uri) or {}
        if "&" in uri:
            given = given | {name: self._joined(name, each) for name, each in repeated_keys(self.pattern, uri).items()}
        for name, text in given.items():
            if self._could_escape(name, text):
                raise _escape_refusal(name, text)
        return self._current_signature().bind(given)

    def _current_signature(self) -> Signature:
        if self.function:
            self.function.refuse_reloaded_types()
        return self.signature

    def complete(self, name: str, typed: str, others: Mapping[str, str]) -> Json:
        source = self.signature.argument(name).type.completer
        if source and source.search and self._could_escape(name, typed):
            return completion([], 0)
        others = {other: text for other, text in others.items() if not self._could_escape(other, text)}
        return self._current_signature().complete(name, typed, others)

    def _could_escape(self, name: str, text: str) -> bool:
        """Whether, as a path, it could leave its folder. Asked before any source or validator of the author sees it."""
        if name not in self.signature.arguments:
            return False
        declared = self.signature.arguments[name].type
        if (declared.completer and declared.completer.closed) or text.strip() in declared.literals:
            return False
        texts = [text, text.strip()] if declared.is_free_text else _texts_within(text, is_list=bool(declared.item))
        return self._security.validate({name: texts}) is not None

    def _joined(self, name: str, texts: list[str]) -> str:
        """One value for a key that the query repeats. `texts` are still percent-encoded."""
        if self.signature.arguments[name].type.item:
            return as_typed([item for text in texts for item in _items(text)])
        values = list(dict.fromkeys(map(unquote, texts)))
        if len(values) > 1:
            problem = f"Argument {name!r} takes one value, but the URI gives {some_of(values)}. Give it once."
            raise InvalidArgument(problem, {"arguments": [name]}).of_kind(ErrorKind.INVALID_VALUE)
        return values[0]

    def read(self, uri: str) -> ResourceContents:
        data = self.function(self.values(uri)) if self.function else self._content
        if isinstance(data, bytearray | memoryview):
            data = bytes(data)
        if not isinstance(data, str | bytes):
            raise Fault(f"{self.name}() returned {type(data).__name__}. Return text or bytes, as json.dumps() gives.")
        return ResourceContents(uri, self.mime or _mime_of(uri, data), data)


def _texts_within(text: str, *, is_list: bool) -> list[str]:
    """Every string that converting it could give: a list's items, or the keys and values of JSON."""
    parts: list[Any] = [text, *(text.split(",") if is_list else ())]
    with suppress(ValueError, RecursionError):
        parts.append(json.loads(text))
    for part in parts:
        if isinstance(part, list | dict):
            parts += [*part, *part.values()] if isinstance(part, dict) else part
    return [part.strip() for part in parts if isinstance(part, str)]


def _escape_refusal(name: str, text: str) -> InvalidArgument:
    problem = f"Argument {name!r}: {quoted(text)} could name a file outside its folder. Give a relative path within it."
    error = InvalidArgument(problem, {"arguments": [name]}).of_kind(ErrorKind.INVALID_VALUE)
    error.add_note(f'If {name} is not a path, or you check it yourself, give @kit.resource exempt=["{name}"].')
    return error


def _mime_of(uri: str, data: str | bytes) -> str:
    by_suffix = mime_for(uri, data)
    return PLAIN if isinstance(data, str) and is_binary(by_suffix) else by_suffix


def _items(text: str) -> list[str]:
    """An encoded comma is part of an item."""
    if unquote(text).startswith("["):
        with suppress(InvalidValue):
            return split_items(unquote(text))
    return [item for part in text.split(",") if (item := unquote(part).strip())]
