"""Resources and resource templates."""

import base64
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from mcp import UriTemplate
from mcp.shared.uri_template import InvalidUriTemplate

from .arguments import Signature
from .errors import DefinitionError, Fault, check_texts
from .functions import AuthorFunction
from .media import PLAIN, is_binary, mime_for
from .text import Json, as_typed, present


@dataclass(frozen=True)
class Contents:
    uri: str
    mime: str
    data: str | bytes

    @property
    def base64(self) -> str:
        raw = self.data.encode("utf-8", "replace") if isinstance(self.data, str) else self.data
        return base64.b64encode(raw).decode()

    def wire(self) -> Json:
        body = {"text": self.data} if isinstance(self.data, str) else {"blob": self.base64}
        return {"uri": self.uri, "mimeType": self.mime, **body}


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
        self._content = content if isinstance(content, str) else AuthorFunction(content)
        self.function = function = None if isinstance(self._content, str) else self._content
        self.name = name or (function and function.name) or uri.partition(":")[2].strip("/")
        self.description = description or (function.description if function else None)
        self.signature = Signature(f"resource {uri!r}", function.declarations if function else {})
        self._check_variables(function)

    def _check_variables(self, function: AuthorFunction | None) -> None:
        variables = self.pattern.variable_names
        for name in variables:
            if not function:
                raise DefinitionError(f"Fixed text cannot fill {{{name}}}. Use @kit.resource on a function.")
            if name not in self.signature.arguments:
                raise DefinitionError(f"The URI has {{{name}}}. Add a parameter {name!r} to {function.name}().")
        for name, argument in self.signature.arguments.items():
            if argument.required and name not in variables:
                raise DefinitionError(f"Nothing fills the parameter {name!r}. Add {{{name}}} to the URI, or a default.")

    @property
    def is_template(self) -> bool:
        return bool(self.pattern.variable_names)

    def listing(self) -> Json:
        address = {"uriTemplate" if self.is_template else "uri": self.uri}
        mime = self.mime or (mime_for(self.uri) if isinstance(self._content, str) else None)
        return address | present(name=self.name, description=self.description, mimeType=mime)

    def ingredients(self) -> Any:
        return self._content if isinstance(self._content, str) else self._content.function

    def values(self, uri: str) -> dict[str, Any]:
        """The checked variables of a URI that this resource matches."""
        return self.signature.bind({name: as_typed(text) for name, text in (self.pattern.match(uri) or {}).items()})

    def read(self, uri: str) -> Contents:
        data = self._content if isinstance(self._content, str) else self._content(self.values(uri))
        if isinstance(data, bytearray | memoryview):
            data = bytes(data)
        if not isinstance(data, str | bytes):
            raise Fault(f"{self.name}() returned {type(data).__name__}. Return text or bytes, as json.dumps() gives.")
        by_suffix = mime_for(uri, data)
        return Contents(
            uri, self.mime or (PLAIN if isinstance(data, str) and is_binary(by_suffix) else by_suffix), data
        )


def parse_uri(uri: str) -> UriTemplate:
    try:
        return UriTemplate.parse(uri)
    except InvalidUriTemplate as error:
        raise DefinitionError(f"{uri!r} is not a URI template: {error}. Write slots as {{name}}.") from None


def fill_uri(pattern: UriTemplate, values: Mapping[str, Any]) -> str:
    slots: dict[str, str | list[str]] = {}
    for variable in pattern.variables:
        value = values.get(variable.name)
        if variable.explode and isinstance(value, list | tuple):
            slots[variable.name] = [as_typed(item) for item in value]
        elif text := as_typed(value):
            # {+path} lets ?, # and %20 through, and the resource would then read another value.
            reserved = variable.operator in ("+", "#")
            slots[variable.name] = quote(text, safe="/:@!$&'()*+,;=") if reserved else text
    uri = pattern.expand(slots)
    simple = {each.name: str(slots.get(each.name, "")) for each in pattern.variables if not each.operator}
    if len(simple) < 2 or simple.items() <= (pattern.match(uri) or {}).items():
        return uri
    # In {a}-{b}, a value's own dash would be read as the one between them, so encode that too.
    marks = {name: f"\0{index}\0" for index, name in enumerate(simple)}
    uri = pattern.expand(slots | marks)
    for name, mark in marks.items():
        uri = uri.replace(quote(mark), re.sub(r"[-._~]", lambda sign: f"%{ord(sign[0]):02X}", quote(simple[name], "")))
    return uri
