"""A prompt's messages as pydantic-ai's."""

import base64
from itertools import groupby

from pydantic_ai import BinaryContent, ModelMessage, ModelRequest, ModelResponse, TextPart, UserPromptPart

from ..runtime.content.results import body_of, caption, in_words, kind_of, text_of
from ..runtime.text import Json
from .reply import ModelError

_MEDIA = ("image/", "audio/", "video/", "application/pdf")


def model_messages(messages: list[Json]) -> list[ModelMessage]:
    if not messages:
        raise ModelError("The prompt gives no message for these values, so there is nothing to send.")
    turns: list[ModelMessage] = []
    for role, turn in groupby(messages, key=lambda each: each["role"]):
        contents = [each["content"] for each in turn]
        if role == "assistant":
            turns.append(ModelResponse([TextPart("\n\n".join(map(_assistants_text, contents)))]))
        else:
            parts = list(map(_part, contents))
            texts = [each for each in parts if isinstance(each, str)]
            turns.append(ModelRequest([UserPromptPart("\n\n".join(texts) if texts == parts else parts)]))
    return turns


def _is_words(content: Json) -> bool:
    return text_of(content) is not None or kind_of(content) == "link"


def _assistants_text(content: Json) -> str:
    if not _is_words(content):
        raise ModelError(f"A model takes only text in the assistant's turns. Move {caption(content)} to the user's.")
    return in_words(content)


def _part(content: Json) -> str | BinaryContent:
    if _is_words(content):
        return in_words(content)
    body = body_of(content)
    if not (mime := body.get("mimeType") or "").startswith(_MEDIA):
        fix = "Attach it as text, an image, audio or a PDF, or give its type with mime=."
        raise ModelError(f"No model can take {caption(content)}. {fix}")
    return BinaryContent(base64.b64decode(body.get("data") or body.get("blob") or ""), media_type=mime)
