"""The files that an export carries."""

import ast
import base64
import textwrap
from dataclasses import dataclass
from typing import Any

from ..authoring.python_names import root_name
from ..runtime import api
from ..runtime.errors import Fault, Place
from ..runtime.folder import file_content, relative_path
from ..runtime.media import is_binary, mime_for
from ..runtime.prompts import is_url
from ..runtime.registry import Registry
from .literals import block, inline
from .refusal import ExportRefused
from .statements import Code


@dataclass
class PackedFile:
    name: str
    mime: str
    content: str | bytes

    def source(self) -> str:
        if isinstance(self.content, str):
            body = block(self.content)
        else:
            body = "encoded=" + block("\n".join(textwrap.wrap(base64.b64encode(self.content).decode(), 100)) + "\n")
        mime = "" if self.mime == mime_for(self.name) else f"    mime={inline(self.mime)},\n"
        return f"prompt_kit.pack(\n    {inline(self.name)},\n    {body},\n{mime})"


def files_to_pack(registry: Registry, code: list[Code], namespace: dict[str, Any]) -> list[PackedFile]:
    uses: dict[str, list[tuple[str, str | Place]]] = {}
    for template in registry.templates():
        for name, (mime, line) in template.files.items():
            uses.setdefault(name, []).append((mime, template.place(line)))
    for _, prompt in sorted(registry.prompts.items()):
        if prompt.icon and not is_url(prompt.icon):
            uses.setdefault(prompt.icon, []).append((mime_for(prompt.icon), f"the icon of {prompt.label}"))
    for statement in code:
        for name, mime in _named_in_python(statement.node, namespace):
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
            literal = {each.arg: getattr(each.value, "value", None) for each in call.keywords}
            if isinstance(file := literal.get("file"), str) and "within" not in literal:
                mime = literal.get("mime")
                found.append((relative_path(file), mime if isinstance(mime, str) else mime_for(file)))
    return found


def _attaches(callee: ast.expr, namespace: dict[str, Any]) -> bool:
    name = root_name(callee) or ""
    # A name that the notebook lacks was imported inside the function.
    value = namespace.get(name, getattr(api, name, None))
    if isinstance(callee, ast.Attribute) and getattr(value, "__name__", None) == "prompt_kit":
        value = getattr(value, callee.attr, None)
    return any(value is each for each in (api.embed, api.image, api.audio))
