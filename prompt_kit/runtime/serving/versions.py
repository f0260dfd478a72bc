"""Fits a result to an older protocol version, whose clients reject one that holds an unknown kind of content."""

from ..content.results import in_words
from ..text import Json

_CONTENT_SINCE = {"audio": "2025-03-26", "resource_link": "2025-06-18"}
_FIELDS_SINCE = {"title": "2025-06-18", "icons": "2025-11-25"}
_NEWEST = max(*_CONTENT_SINCE.values(), *_FIELDS_SINCE.values())


def for_version(result: Json, version: str) -> Json:
    if version >= _NEWEST:  # Versions are dates.
        return result
    fitted = dict(result)
    if "messages" in result:
        fitted["messages"] = [each | {"content": _content(each["content"], version)} for each in result["messages"]]
    if "content" in result:
        fitted["content"] = [_content(each, version) for each in result["content"]]
    for key in result.keys() & {"prompts", "tools"}:
        fitted[key] = [
            {name: value for name, value in entry.items() if version >= _FIELDS_SINCE.get(name, "")}
            for entry in result[key]
        ]
    return fitted


def _content(content: Json, version: str) -> Json:
    return (
        content if version >= _CONTENT_SINCE.get(content["type"], "") else {"type": "text", "text": in_words(content)}
    )
