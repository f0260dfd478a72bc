"""The settings that register an exported server with each client."""

import sys
from collections.abc import Callable
from dataclasses import dataclass

import yaml

from ..runtime.text import Json, to_json, without_none


@dataclass
class Launch:
    name: str
    args: list[str]
    env: dict[str, str] | None
    command: str = sys.executable
    """Not resolved: a virtual environment's Python is a link, and its target lacks the packages."""

    @property
    def usual(self) -> Json:
        return without_none(command=self.command, args=self.args, env=self.env)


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
    entry = without_none(
        type="stdio", name=launch.name, enabled=True, cmd=launch.command, args=launch.args, envs=launch.env
    )
    return yaml.safe_dump({"extensions": {launch.name: entry}}, sort_keys=False, allow_unicode=True, width=999).rstrip()


def _opencode(launch: Launch) -> Json:
    return without_none(type="local", command=[launch.command, *launch.args], environment=launch.env)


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
