"""The files that an export carries."""

import ast
import base64
from dataclasses import dataclass
from typing import Any

from ..authoring.python_names import root_name
from ..runtime import api
from ..runtime.errors import Fault, Place
from ..runtime.folder import file_content, relative_path
from ..runtime.media import is_binary, mime_for
from ..runtime.prompts import is_url
from ..runtime.registry import Registry
from ..selection.selection import Selection
from .literals import block, inline
from .refusal import ExportRefused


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
        mime = "" if self.mime == mime_for(self.name) else f"    mime={inline(self.mime)},\n"
        return f"prompt_kit.pack(\n    {inline(self.name)},\n    {body},\n{mime})"


def files_to_pack(registry: Registry, selection: Selection, namespace: dict[str, Any]) -> list[PackedFile]:
    uses: dict[str, list[tuple[str, str | Place]]] = {}
    for template in registry.templates():
        for name, (mime, line) in template.files.items():
            uses.setdefault(name, []).append((mime, template.place(line)))
    for _, prompt in sorted(registry.prompts.items()):
        if prompt.icon and not is_url(prompt.icon):
            uses.setdefault(prompt.icon, []).append((mime_for(prompt.icon), f"the icon of {prompt.label}"))
    for statement in selection.code:
        for name, mime in _named_in_python(selection.node_of(statement), namespace):
            uses.setdefault(name, []).append((mime, statement.where))
    return [_read(registry, name, each) for name, each in sorted(uses.items())]


def _read(registry: Registry, name: str, uses: list[tuple[str, str | Place]]) -> PackedFile:
    mime, where = max(uses, key=lambda use: is_binary(use[0]))  # Bytes can serve as text, but not the reverse.
    try:
        data = registry.folder.literal_bytes(name, registry.limits.file_bytes)
        return PackedFile(name, mime, file_content(name, data, mime))
    except Fault as error:
        raise ExportRefused(f"A file cannot be packed: {error.message}\n  {where}") from None


def _named_in_python(statement: ast.stmt, namespace: dict[str, Any]) -> list[tuple[str, str]]:
    found = []
    for call in ast.walk(statement):
        if isinstance(call, ast.Call) and _attaches(call.func, namespace):
            given = {each.arg: _literals(each.value) for each in call.keywords}
            for file in () if "within" in given else given.get("file", ()):
                found += [(relative_path(file), mime) for mime in given.get("mime") or [mime_for(file)]]
    return found


def _literals(node: ast.expr) -> list[str]:
    """Each text that the expression can be, where it is written out."""
    match node:
        case ast.Constant(value=str(text)):
            return [text]
        case ast.IfExp(body=one, orelse=other):
            return _literals(one) + _literals(other)
        case ast.BoolOp(values=choices) | ast.Subscript(value=ast.Dict(values=choices) | ast.Tuple(elts=choices)):
            return [text for each in choices for text in _literals(each)]
    return []


def _attaches(callee: ast.expr, namespace: dict[str, Any]) -> bool:
    name = root_name(callee) or ""
    # A name that the notebook lacks was imported inside the function.
    value = namespace.get(name, getattr(api, name, None))
    if isinstance(callee, ast.Attribute) and getattr(value, "__name__", None) == "prompt_kit":
        value = getattr(value, callee.attr, None)
    return any(value is each for each in (api.embed, api.image, api.audio))
