"""Imports the SDK more quickly, in a process that is an export's own or the kit's."""

import importlib
from contextlib import ExitStack

_BUILDS_SAFELY_SINCE = (2, 14)
"""An older pydantic can fail if two threads are the first to use a model."""


def import_sdk_lazily() -> None:
    """Each of its 500 types gets its validator when first used, and a server uses few of them.

    pydantic is put back as it was afterwards, so the author's own models are built as usual.
    """
    from pydantic import VERSION, BaseModel, TypeAdapter

    if tuple(map(int, VERSION.split(".")[:2])) < _BUILDS_SAFELY_SINCE or "defer_build" in BaseModel.model_config:
        return
    with ExitStack() as undoing:
        BaseModel.model_config["defer_build"] = True
        undoing.callback(lambda: BaseModel.model_config.pop("defer_build"))
        if theirs := vars(TypeAdapter).get("_defer_build"):  # An adapter has no default that could be set.
            TypeAdapter._defer_build = True  # type: ignore[assignment, method-assign]
            undoing.callback(setattr, TypeAdapter, "_defer_build", theirs)
        importlib.import_module("mcp")
