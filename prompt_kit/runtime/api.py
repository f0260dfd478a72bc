"""The names that authors import."""

from .arguments.signature import later
from .arguments.sources import files, one_of, suggest
from .arguments.value_types import Text
from .collection import Collection
from .content.files import here, project
from .content.parts import assistant, audio, embed, image, link, user
from .errors import InvalidArgument, ToolError

__all__ = [
    "Collection",
    "InvalidArgument",
    "Text",
    "ToolError",
    "assistant",
    "audio",
    "embed",
    "files",
    "here",
    "image",
    "kit",
    "later",
    "link",
    "one_of",
    "project",
    "suggest",
    "user",
]

kit = Collection()
"""The collection that the magics fill."""
