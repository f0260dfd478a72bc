"""Says so when the installed SDK is too old, before an import from it fails on some missing name."""

import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

_NEEDED = "mcp>=2.4.1,<3"


def check_sdk_version() -> None:
    versions = _installed_versions()
    if versions and all(each.startswith(("0.", "1.")) for each in versions):
        raise ImportError(
            f"prompt_kit and its exports need {_NEEDED}, but {sys.executable} has mcp {versions[0]}. "
            f'Upgrade it: pip install "{_NEEDED}". '
            "If other code there needs the old one, give the prompts an environment of their own, "
            "as `uv run server.py` does for an export."
        )


def _installed_versions() -> list[str]:
    """From the names of the folders beside it. Importing it, or importlib.metadata, would slow `prompt-kit --help`."""
    with suppress(OSError, ValueError):
        if (spec := find_spec("mcp")) and spec.origin:
            records = Path(spec.origin).parent.parent.glob("mcp-[0-9]*.dist-info")
            return [each.stem.removeprefix("mcp-") for each in records]
    return []
