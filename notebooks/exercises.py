"""Marks the exercise that ends each lesson."""

from collections.abc import Iterator
from contextlib import contextmanager

from mcp import MCPError

from prompt_kit import Collection, InvalidArgument, here, kit


@contextmanager
def marking() -> Iterator[None]:
    """Prints the verdict on the asserts inside it, and lets the notebook run on."""
    try:
        yield
    except AssertionError as error:
        print(f"✗ Not yet. {error}")
    except MCPError as error:
        print(f"✗ Not yet. The server answered with an error: {error.message}")
    else:
        print("✓ Solved.")


def is_refused(name: str, collection: Collection = kit) -> bool:
    """Whether a request for that prompt, with no arguments, gets an error."""
    try:
        collection.get(name)
    except InvalidArgument:
        return True
    return False


@contextmanager
def new_service(team: str) -> Iterator[None]:
    """For a moment, the folder of services has one more."""
    path = here("services/marking-demo.toml")
    path.write_text(f'team = "{team}"\nobjective = "Be read"\nfirst_steps = []\n')
    try:
        yield
    finally:
        path.unlink()
