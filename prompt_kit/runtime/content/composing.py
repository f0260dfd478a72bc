"""Turns the parts of one result into the protocol's messages."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, Protocol, TypeVar

from mcp import types
from pydantic_core import to_jsonable_python

from ..errors import ErrorKind, Fault, InvalidArgument
from ..hints import quoted
from ..host import HOST, HostResources
from ..limits import Limits
from ..text import Json, as_text, as_typed, byte_size, encodable
from ..workers import awaited
from .files import Folder, file_content, file_uri
from .media import mime_for
from .parts import ABSENT, Attachment, ResourceContents, Turn
from .results import text_message

T = TypeVar("T")


class Resources(Protocol):
    """What a prompt's attachments are read from."""

    folder: Folder
    limits: Limits
    attached_files: dict[str, str]

    def read(self, uri: str, *, embedding: bool = False) -> ResourceContents: ...
    def read_file(self, name: str, mime: str) -> ResourceContents: ...
    def describe(self, uri: str) -> Json: ...


class Composer:
    def __init__(self, resources: Resources, prompt_name: str) -> None:
        self._resources, self._prompt_name = resources, prompt_name
        self.limits = resources.limits
        self._unnamed_data = 0
        self._attached_size = 0

    def messages(self, returned: Any, role: str = "user") -> Iterator[Json]:
        """The messages for what a prompt's function returned."""
        if isinstance(returned, str):
            if returned.strip():
                yield text_message(role, returned)
        elif isinstance(returned, Turn):
            yield from self.messages(returned.parts, returned.role)
        elif isinstance(returned, Attachment):
            yield {"role": role, "content": self.attach(returned)}
        elif isinstance(returned, types.ContentBlock):
            # Its _meta can hold anything. Here, what is not JSON fails as this prompt's mistake.
            content = to_jsonable_python(encodable(returned.model_dump(by_alias=True, exclude_none=True)))
            yield {"role": role, "content": content}
        elif isinstance(getattr(returned, "content", None), types.ContentBlock) and hasattr(returned, "role"):
            yield from self.messages(returned.content, returned.role)  # One of the SDK's messages.
        elif isinstance(returned, list | tuple | Iterator):
            parts: Iterable[Any] = returned
            for part in parts:
                yield from self.messages(part, role)
        else:
            kind = "None" if returned is None else type(returned).__name__
            fix = "Return a string, user(...), assistant(...), embed(...) or a list of these."
            fault = Fault(f"it returned {kind}. {fix}")
            raise fault if returned is None else fault.of_kind(ErrorKind.MISTAKE)  # A lookup may have given None.

    def attach(self, wanted: Attachment) -> Json:
        content = self._link(wanted) if wanted.kind == "link" else self._content(wanted)
        self._attached_size += byte_size(content)
        self.limits.check_result(self._attached_size)
        return content

    def _content(self, wanted: Attachment) -> Json:
        contents = self._read(wanted)
        if wanted.kind == "embed":
            return {"type": "resource", "resource": contents.wire()}
        if not contents.mime.startswith(f"{wanted.kind}/"):
            example = "image/png" if wanted.kind == "image" else "audio/wav"
            raise Fault(f'{contents.mime} is not an {wanted.kind} type. Give one, as in mime="{example}".')
        return {"type": wanted.kind, "data": contents.base64, "mimeType": contents.mime}

    def _read(self, wanted: Attachment) -> ResourceContents:
        if wanted.data is not ABSENT:
            return self._data(wanted)
        if wanted.file is ABSENT:
            contents = _ours_or_hosts(
                as_typed(wanted.uri), partial(self._resources.read, embedding=True), _hosts_contents
            )
            return ResourceContents(contents.uri, wanted.mime or contents.mime, contents.data)
        name = self._resources.folder.name_of(wanted.file)
        mime = wanted.mime or mime_for(name)
        if wanted.within is ABSENT:
            self._resources.attached_files[name] = mime
            return self._resources.read_file(name, mime)
        data = self._resources.folder.chosen_bytes(name, wanted.within, self.limits.file_bytes)
        return ResourceContents(file_uri(self._resources.folder.as_on_disk(name)), mime, file_content(name, data, mime))

    def _data(self, wanted: Attachment) -> ResourceContents:
        data = bytes(wanted.data) if isinstance(wanted.data, bytes | bytearray | memoryview) else as_text(wanted.data)
        if wanted.uri is not ABSENT and (uri := as_typed(wanted.uri)):
            return ResourceContents(uri, wanted.mime or mime_for(uri, data), data)
        self._unnamed_data += 1
        uri = f"resource://data/{self._prompt_name}/{self._unnamed_data}"
        return ResourceContents(uri, wanted.mime or mime_for("", data), data)

    def _link(self, wanted: Attachment) -> Json:
        uri = as_typed(wanted.uri)
        listing = _ours_or_hosts(uri, self._resources.describe, _hosts_listing)
        return {"type": "resource_link", **listing, **({"mimeType": wanted.mime} if wanted.mime else {})}


def _ours_or_hosts(uri: str, ours: Callable[[str], T], hosts: Callable[[HostResources, str], T | None]) -> T:
    try:
        return ours(uri)
    except InvalidArgument as error:
        host = HOST.get()
        if not (host and error.kind is ErrorKind.UNKNOWN_NAME and error.data == {"uri": uri}):
            raise
        unknown = InvalidArgument(f"{error.message} The host does not have it either.", error.data).of_kind(error.kind)
    if (found := hosts(host.resources, uri)) is None:
        raise unknown
    return found


def _hosts_contents(resources: HostResources, uri: str) -> ResourceContents | None:
    parts = awaited(resources.read(uri))
    if parts is None:
        return None
    if len(parts) != 1:
        raise Fault(f"the host's {quoted(uri)} has {len(parts)} parts. Only a resource of one can be attached.")
    data, mime = parts[0]
    return ResourceContents(uri, mime or mime_for(uri, data), data)


def _hosts_listing(resources: HostResources, uri: str) -> Json | None:
    if listing := awaited(resources.listing(uri)):
        fields = ("name", "title", "description", "mimeType")
        return {"uri": uri} | {name: listing[name] for name in fields if listing.get(name)}
    return None if awaited(resources.read(uri)) is None else {"uri": uri, "name": uri}  # Not all are listed.
