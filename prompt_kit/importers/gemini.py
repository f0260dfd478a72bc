"""Gemini CLI's commands."""

import re
import tomllib

from ..runtime.hints import hint
from .records import FoundPrompt, SourceFile, Unreadable, Use, distinct, first_prose, split, unused_settings, user_text

_PLACEHOLDER = re.compile(r"\{\{args\}\}")
_DIRECTIVE = re.compile(r"[!@]\{(?:[^{}]++|\{\{[^{}]*+\}\}|\{[^{}]*+\})++\}")


def read(source: SourceFile) -> list[FoundPrompt]:
    try:
        settings = tomllib.loads(source.text)
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"It is not valid TOML: {error}.") from None
    if "prompt" not in settings:
        raise Unreadable(f"It has no top-level `prompt` key. {hint('prompt', settings, 'keys')}")
    text, description = settings["prompt"], settings.get("description", "")
    for key, value in (("prompt", text), ("description", description)):
        if not isinstance(value, str):
            raise Unreadable(f"Its `{key}` is not a string. Put it in quotes.")
    args = user_text("args")
    found = FoundPrompt(
        name=source.name,
        description=description.strip() or first_prose(text),
        parts=split(text, _PLACEHOLDER, lambda _: Use([args])),
        arguments=[args] if _PLACEHOLDER.search(text) else [],
        changes=unused_settings(settings, ["prompt", "description"]),
        left_as_text=distinct(_DIRECTIVE.findall(text)),
    )
    if not found.arguments:
        found.append("\n\n", args)
    return [found]
