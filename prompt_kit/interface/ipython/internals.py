"""Hooks that can be taken out again, and all that the kit uses of IPython and ipykernel beyond what they document."""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial, update_wrapper
from typing import Any

from ipykernel.iostream import OutStream


def wrap_method(owner: Any, name: str, wrapper: Callable[..., Any], undo: ExitStack) -> None:
    """`wrapper` gets the method first. IPython has no event for a statement, nor for the cells that `%run` runs."""
    method = getattr(owner, name)
    # ipykernel reads the signature of `run_cell`, to see whether it may pass the cell's id.
    setattr(owner, name, update_wrapper(partial(wrapper, method), method))
    undo.callback(setattr, owner, name, method)


def listen(shell: Any, undo: ExitStack, **callbacks: Callable[..., None]) -> None:
    for event, callback in callbacks.items():
        shell.events.register(event, callback)
        undo.callback(shell.events.unregister, event, callback)


def on_control_message(shell: Any, kind: str, hear: Callable[[Any], None], undo: ExitStack) -> None:
    """`hear` gets its content, on a thread that is free while a cell runs."""
    handlers = getattr(getattr(shell, "kernel", None), "control_handlers", {})
    handlers[kind] = lambda _stream, _sender, message: hear(message["content"])
    undo.callback(handlers.pop, kind, None)


def running_cell(shell: Any) -> str | None:
    """Its id. Colab has a place of its own for that, which ipykernel does not pass on."""
    metadata = _request(shell).get("metadata", {})
    cell_id: str | None = metadata.get("cellId") or metadata.get("colab", {}).get("cell_id")
    return cell_id


def deleted_cells(shell: Any) -> list[str] | None:
    """JupyterLab names them once, with the next run; other front ends give None."""
    deleted: list[str] | None = _request(shell).get("metadata", {}).get("deletedCells")
    return deleted


def has_keyboard(shell: Any) -> bool:
    """False under nbconvert. The kernel keeps this for `input()`, in a private attribute."""
    return bool(_request(shell).get("content", {}).get("allow_stdin"))


def is_captured() -> bool:
    """True under `%%capture` or `redirect_stdout`, where code is waiting for what is printed."""
    return not isinstance(sys.stdout, OutStream)


def past_errors(shell: Any) -> dict[int, list[str]]:
    """Each failed cell's traceback, by its count. IPython keeps them from 9.0 on, for its `%notebook`."""
    failures = getattr(shell.history_manager, "exceptions", {})
    return {number: failure.get("traceback", []) for number, failure in failures.items()}


def hurry_exit() -> None:
    """One exit in four, ipykernel flushes to a thread that it has stopped, and waits for it until it is killed."""
    OutStream.flush_timeout = 0.2  # type: ignore[assignment]


def _request(shell: Any) -> dict[str, Any]:
    return getattr(shell, "parent_header", None) or {}
