"""The names that authors import."""

from .arguments import later
from .collection import Collection
from .content import assistant, audio, embed, image, link, user
from .errors import InvalidArgument
from .folder import here, project
from .sources import files, one_of, suggest
from .value_types import Text

__all__ = [
    "Collection",
    "InvalidArgument",
    "Text",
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
