"""Marks the exercise that ends each lesson."""

from collections.abc import Iterator
from contextlib import contextmanager

from mcp import MCPError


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
