"""Write, preview and test MCP prompts in Jupyter, then export them as a server."""

from typing import Any

from .runtime.api import (
    Collection,
    InvalidArgument,
    Text,
    assistant,
    audio,
    embed,
    files,
    here,
    image,
    kit,
    later,
    link,
    one_of,
    project,
    suggest,
    user,
)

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


def load_ipython_extension(shell: Any) -> None:
    """What `%load_ext prompt_kit` calls."""
    from .notebook.magics import install

    install(shell)
