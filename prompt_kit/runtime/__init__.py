"""Everything between a client's strings and its messages.

An export carries these files under a package name of its own, so they import each other
relatively, and otherwise only the standard library, mcp (with what it brings) and jinja2.
"""

import sys
from importlib.util import find_spec
from pathlib import Path

# Before an import from an old SDK fails on some missing name. importlib.metadata would slow `prompt-kit --help`.
_sdk = find_spec("mcp")
_records = sorted(Path(_sdk.origin).parents[1].glob("mcp-[0-9]*.dist-info")) if _sdk and _sdk.origin else []
if _records and (_version := _records[-1].stem.removeprefix("mcp-")).startswith(("0.", "1.")):
    raise ImportError(
        f'{sys.executable} has mcp {_version}, which is too old for prompt_kit: pip install "mcp>=2.4.1,<3". '
        "If other code there needs the old one, give the prompts an environment of their own, "
        "as `uv run server.py` does for an export."
    )

FIRST_FOLDER = Path.cwd()
"""Where the process was when it imported the kit. Outside a notebook, paths start from there."""
