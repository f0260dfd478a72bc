"""Write, preview and test MCP prompts in Jupyter, then export them as a server."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .runtime.api import *  # noqa: F403


def __getattr__(name: str) -> Any:
    """Loads the names of `runtime.api` at first use. They bring the SDK, which `--help` should not wait for."""
    from .runtime import api

    if name not in ("__all__", *api.__all__):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals().update({each: getattr(api, each) for each in ("__all__", *api.__all__)})
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*__getattr__("__all__"), *globals()})


def load_ipython_extension(shell: Any) -> None:
    """What `%load_ext prompt_kit` calls."""
    from .interface.ipython.magics import install

    install(shell)
