"""Marks the exercise that ends each lesson."""

from collections.abc import Iterator
from contextlib import contextmanager

from mcp import MCPError

from prompt_kit import Collection, InvalidArgument, here, kit
from prompt_kit.runtime.collection import handlers_of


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


def is_described(name: str) -> bool:
    """Whether a client is given a description of each of that prompt's arguments."""
    listing = handlers_of(kit).registry.prompt(name).listing()
    return all(each.get("description") for each in listing["arguments"])


@contextmanager
def new_service(team: str) -> Iterator[None]:
    """For a moment, the folder of services has one more."""
    path = here("services/marking-demo.toml")
    path.write_text(f'team = "{team}"\nobjective = "Be read"\nfirst_steps = []\n')
    try:
        yield
    finally:
        path.unlink()
