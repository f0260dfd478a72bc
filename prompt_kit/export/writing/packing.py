"""The files that an export carries."""

import ast
import base64
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from ...notebook.selection.selection import Selection
from ...notebook.syntax.literals import block, inline
from ...runtime import api
from ...runtime.catalog.prompts import is_url
from ...runtime.catalog.registry import Registry
from ...runtime.content.files import file_content, relative_path
from ...runtime.content.media import is_binary, mime_for
from ...runtime.errors import Fault
from ...runtime.kit_error import Place
from ...runtime.text import as_typed
from ..refusal import ExportRefused

Files = dict[str, bytes]
"""By their names in the export, with / between the parts."""
Placing = Callable[[str], str]
"""From an attached file's name to its path in the export."""


@dataclass
class PackedFile:
    name: str
    mime: str
    content: str | bytes

    @property
    def data(self) -> bytes:
        return self.content.encode() if isinstance(self.content, str) else self.content

    def source(self, placing: Placing | None) -> str:
        """With no place to be in, it holds its contents."""
        options = [] if self.mime == mime_for(self.name) else [f"mime={inline(self.mime)}"]
        if placing:
            return f"prompt_kit.pack({', '.join([inline(self.name), f'path={inline(placing(self.name))}', *options])})"
        if isinstance(self.content, str):
            body = block(self.content)
        else:
            body = f'encoded="""\n{base64.encodebytes(self.content).decode()}"""'
        lines = "".join(f"    {each},\n" for each in [inline(self.name), body, *options])
        return f"prompt_kit.pack(\n{lines})"


def files_to_pack(registry: Registry, selection: Selection, namespace: dict[str, Any]) -> list[PackedFile]:
    uses: dict[str, list[tuple[str, str | Place]]] = {}
    for template in registry.templates():
        for name, (mime, line) in template.files.items():
            uses.setdefault(name, []).append((mime, template.place(line)))
    for name, mime in registry.skill_files().items():
        uses.setdefault(name, []).append((mime, "the files of a skill"))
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
    nodes = list(ast.walk(statement))
    # A parameter or a variable may hide a constant of its name.
    hidden = {node.arg for node in nodes if isinstance(node, ast.arg)}
    hidden |= {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}

    def texts(node: ast.expr | None) -> list[str]:
        match node:
            case ast.Constant(str(text)):
                return [text]
            case ast.Name(name) if name not in hidden and isinstance(value := namespace.get(name), str | PurePath):
                return [as_typed(value)]
            case ast.IfExp():
                return texts(node.body) + texts(node.orelse)
            case ast.BoolOp():
                return [text for each in node.values for text in texts(each)]
        return []

    for call in (node for node in nodes if isinstance(node, ast.Call)):
        given = {each.arg: each.value for each in call.keywords}
        if "file" in given and "within" not in given and _attaches(ast.unparse(call.func), namespace):
            for text in filter(None, texts(given["file"])):  # A constant may be "" for no file.
                yield from ((relative_path(text), mime) for mime in texts(given.get("mime")) or [mime_for(text)])


def _attaches(function: str, namespace: dict[str, Any]) -> bool:
    name, _, attribute = function.partition(".")
    # A name that the notebook lacks was imported inside the function.
    value = namespace.get(name, getattr(api, name, None))
    if attribute and getattr(value, "__name__", None) == "prompt_kit":
        value = getattr(value, attribute, None)
    return any(value is each for each in (api.embed, api.image, api.audio))
