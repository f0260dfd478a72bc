"""The settings that register an exported server with each client."""

import ast
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import yaml
from mcp.client.stdio import DEFAULT_INHERITED_ENV_VARS

from ..runtime.errors import KitError
from ..runtime.text import Json, present, to_json


@dataclass
class Launch:
    name: str
    args: list[str]
    env: dict[str, str] | None
    command: str = sys.executable
    """Not resolved: a virtual environment's Python is a link, and its target lacks the packages."""

    @property
    def usual(self) -> Json:
        return present(command=self.command, args=self.args, env=self.env)


def _json(key: str, entry: Callable[[Launch], Json]) -> Callable[[Launch], str]:
    return lambda launch: to_json({key: {launch.name: entry(launch)}}, indent=2)


def _codex(launch: Launch) -> str:
    """JSON's strings and arrays of strings are TOML too."""
    table = f"mcp_servers.{launch.name}"
    lines = [f"[{table}]", f"command = {to_json(launch.command)}", f"args = {to_json(launch.args)}"]
    if launch.env:
        lines += ["", f"[{table}.env]", *(f"{to_json(name)} = {to_json(text)}" for name, text in launch.env.items())]
    return "\n".join(lines)


def _goose(launch: Launch) -> str:
    entry = present(type="stdio", name=launch.name, enabled=True, cmd=launch.command, args=launch.args, envs=launch.env)
    return yaml.safe_dump({"extensions": {launch.name: entry}}, sort_keys=False, allow_unicode=True, width=999).rstrip()


def _opencode(launch: Launch) -> Json:
    return present(type="local", command=[launch.command, *launch.args], environment=launch.env)


_USUAL = _json("mcpServers", lambda launch: launch.usual)
SETTINGS: dict[str, tuple[str, Callable[[Launch], str]]] = {
    "vscode": (".vscode/mcp.json", _json("servers", lambda launch: {"type": "stdio"} | launch.usual)),
    "claude-code": (".mcp.json", _json("mcpServers", lambda launch: {"type": "stdio"} | launch.usual)),
    "claude-desktop": (
        "claude_desktop_config.json, in ~/Library/Application Support/Claude/ or %APPDATA%\\Claude\\",
        _USUAL,
    ),
    "cursor": (".cursor/mcp.json", _USUAL),
    "gemini-cli": (".gemini/settings.json", _USUAL),
    "zed": ("~/.config/zed/settings.json", _json("context_servers", lambda each: each.usual | {"env": each.env or {}})),
    "codex": ("~/.codex/config.toml", _codex),
    "goose": ("~/.config/goose/config.yaml", _goose),
    "opencode": ("opencode.json", _json("mcp", _opencode)),
}
"""For each client, the file that they go in and what writes them."""


def launch_of(server: Path, flags: list[str]) -> Launch:
    """Reads the file and does not run it. Clients start servers from any folder, so every path is absolute."""
    try:
        module = ast.parse(server.read_bytes())
    except OSError as error:
        raise KitError(f"{server} cannot be read: {error.strerror}. Export the server first.") from None
    except (SyntaxError, ValueError):
        module = ast.Module([], [])
    about = ast.get_docstring(module) or ""
    if not about.startswith("An MCP prompt server"):
        raise KitError(f"{server.name} is not an exported server. Give the .py file that export wrote.")
    listed = re.search(r"^Environment variables that it reads: (.*)", about, re.MULTILINE)
    env = {name: "" for name in (listed[1].split(", ") if listed else ()) if name not in DEFAULT_INHERITED_ENV_VARS}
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
