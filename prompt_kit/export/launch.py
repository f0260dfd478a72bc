"""Reads from an exported file how a client should start it."""

import ast
import re
from pathlib import Path

from mcp.client.stdio import DEFAULT_INHERITED_ENV_VARS

from ..clients.settings import Launch
from ..runtime.kit_error import KitError
from .writing.header import read_facts


def launch_of(server: Path, flags: list[str]) -> Launch:
    """Reads the file and does not run it. Clients start servers from any folder, so every path is absolute."""
    try:
        source = server.read_text(encoding="utf-8-sig")
        facts, module = read_facts(source), ast.parse(source)
    except OSError as error:
        raise KitError(f"{server} cannot be read: {error.strerror}. Export the server first.") from None
    except (SyntaxError, ValueError):
        facts = None
    if not facts:
        raise KitError(f"{server.name} is not an exported server. Give the .py file that export wrote.")
    env = {name: "" for name in facts.environment if name not in DEFAULT_INHERITED_ENV_VARS}
    name = server.stem
    for node in ast.walk(module):
        match node:
            case ast.Call(args=[ast.Constant(str(variable)), ast.Constant(str(default) | int(default))]) if (
                variable in env
            ):
                env[variable] = str(default)  # Left empty, it would override the default in the code.
            case ast.Assign([ast.Attribute(ast.Name("kit"), "name")], ast.Constant(str(given))):
                name = given
    # Gemini CLI takes no underscore, and a dot would nest a TOML table.
    plain = re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-") or "prompts"
    return Launch(plain, [str(server.resolve()), *flags], env or None)
