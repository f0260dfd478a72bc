"""The files that an export carries."""

import ast
import base64
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from ...runtime import api
from ...runtime.catalog.prompts import is_url
from ...runtime.catalog.registry import Registry
from ...runtime.content.files import file_content, relative_path
from ...runtime.content.known_values import Known
from ...runtime.content.literal_paths import call_sites
from ...runtime.content.media import is_binary, mime_for
from ...runtime.errors import Fault
from ...runtime.kit_error import Place
from ...selection.selection import Selection
from ...syntax.literals import block, inline
from ..refusal import ExportRefused


@dataclass
class PackedFile:
    name: str
    mime: str
    content: str | bytes

    def source(self) -> str:
        if isinstance(self.content, str):
            body = block(self.content)
        else:
            body = f'encoded="""\n{base64.encodebytes(self.content).decode()}"""'
        return f"prompt_kit.pack(\n    {inline(self.name)},\n    {body},\n{self._mime_line})"

    def reference(self) -> str:
        """For an export that has the file itself beside its code."""
        return f"prompt_kit.pack_own(\n    {inline(self.name)},\n{self._mime_line})"

    @property
    def _mime_line(self) -> str:
        return "" if self.mime == mime_for(self.name) else f"    mime={inline(self.mime)},\n"


def files_to_pack(registry: Registry, selection: Selection, namespace: dict[str, Any]) -> list[PackedFile]:
    uses: dict[str, list[tuple[str, str | Place]]] = {}
    for template in registry.templates():
        for name, (mime, line) in template.files.items():
            uses.setdefault(name, []).append((mime, template.place(line)))
    for _, prompt in sorted(registry.prompts.items()):
        if prompt.icon and not is_url(prompt.icon):
            uses.setdefault(prompt.icon, []).append((mime_for(prompt.icon), f"the icon of {prompt.label}"))
    for statement in selection.code:
        for name, mime in _named_in_python(statement.node, registry, namespace):
            uses.setdefault(name, []).append((mime, statement.where))
    return [_read(registry, name, each) for name, each in sorted(uses.items())]


def _read(registry: Registry, name: str, uses: list[tuple[str, str | Place]]) -> PackedFile:
    mime, where = max(uses, key=lambda use: is_binary(use[0]))  # Bytes can serve as text, but not the reverse.
    try:
        data = registry.folder.literal_bytes(name, registry.limits.file_bytes)
        return PackedFile(name, mime, file_content(name, data, mime))
    except Fault as error:
        raise ExportRefused(f"A file cannot be packed: {error.message}\n  {where}") from None


def _named_in_python(statement: ast.stmt, registry: Registry, namespace: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Each literal file, with its type."""
    if not any(isinstance(node, ast.keyword) and node.arg == "file" for node in ast.walk(statement)):
        return
    code = compile(ast.Module([statement], []), "<cell>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    for call in call_sites(code, namespace):
        if _attaches(call.function, namespace) and "within" not in call.keywords:
            for text in sorted(call.keywords.get("file", Known()).texts):
                # A variable may also hold a word that is no file's name, such as "" for none.
                if PurePath(text).suffix or registry.folder.here(text).is_file():
                    mimes = sorted(call.keywords.get("mime", Known()).texts) or [mime_for(text)]
                    yield from ((relative_path(text), mime) for mime in mimes)


def _attaches(function: str, namespace: dict[str, Any]) -> bool:
    name, _, attribute = function.partition(".")
    # A name that the notebook lacks was imported inside the function.
    value = namespace.get(name, getattr(api, name, None))
    if attribute and getattr(value, "__name__", None) == "prompt_kit":
        value = getattr(value, attribute, None)
    return any(value is each for each in (api.embed, api.image, api.audio))
