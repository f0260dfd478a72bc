"""The settings that register an exported server with each client."""

import re
import shlex
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import yaml
from mcp.client.stdio import DEFAULT_INHERITED_ENV_VARS

from ..notebook.syntax.literals import toml_string
from ..runtime.text import Json, to_json


@dataclass
class Launch:
    """A server that the client starts."""

    name: str
    command: list[str]
    required: list[str] = field(default_factory=list)
    """The environment variables that it needs."""
    optional: list[str] = field(default_factory=list)
    """Those that it can do without. They are never set: any value, a blank too, would replace the code's default."""


def _usual(command: list[str], variables: Json) -> Json:
    return {"command": command[0], "args": command[1:]} | variables


def _typed(command: list[str], variables: Json) -> Json:
    return {"type": "stdio"} | _usual(command, variables)


def _referring(pattern: str, key: str = "env") -> Callable[[list[str]], Json]:
    return lambda names: {key: {name: pattern.replace("NAME", name) for name in names}}


def _header(token: str) -> Json:
    return {"headers": {"Authorization": f"Bearer {token}"}}


@dataclass(frozen=True, kw_only=True)
class ClientSettings:
    """The defaults are what most clients take."""

    file: str
    project_file: str | None = ""
    """The file for one project's settings, if that is not `file`. None if it has none."""
    section: str = "mcpServers"
    local: Callable[[list[str], Json], Json] = _usual
    """A server's entry, from its command line and its variables."""
    variables: Callable[[list[str]], Json] = _referring("${NAME}")  # noqa: RUF009 (a function is immutable)
    """The part of an entry that passes these on from the client's environment."""
    values_key: str = "env"
    """Where an entry gives a variable a value."""
    remote: Callable[[str], Json] | None = lambda url: {"type": "http", "url": url}
    """A server's entry, from its URL."""
    sign_in: str = "follow the client's request to do so"
    """How OAuth starts, for the server `{name}`."""
    bearer: Json | None = field(default_factory=lambda: _header("${MCP_TOKEN}"))
    """The part of an entry that sends a token."""
    flags: dict[str, str] = field(default_factory=dict)
    """The server's flags without which prompts do not arrive whole, each with the reason."""
    more: Json = field(default_factory=dict)
    """What else every entry needs."""
    about_more: str = ""
    write: Callable[[str, str, Json], str] = lambda section, name, entry: to_json({section: {name: entry}}, indent=2)

    def for_launch(self, launch: Launch) -> str:
        variables = self.variables(launch.required) if launch.required else {}
        return self.write(self.section, launch.name, self.local(launch.command, variables) | self.more)

    def for_url(self, name: str, url: str) -> str:
        """Only the URL, for a client that has no file for it."""
        return self.write(self.section, name, self.remote(url) | self.more) if self.remote else url


def not_inherited(variables: Iterable[str]) -> list[str]:
    """Less those that every client passes on, such as PATH."""
    return [name for name in variables if name not in DEFAULT_INHERITED_ENV_VARS]


def _toml(section: str, name: str, entry: Json) -> str:
    return "\n".join([f"[{section}.{name}]", *(f"{key} = {toml_value(value)}" for key, value in entry.items())])


def toml_value(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{toml_string(key)} = {toml_value(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(toml_value, value))}]"
    return toml_string(value) if isinstance(value, str) else to_json(value)


def _goose(section: str, name: str, entry: Json) -> str:
    entry = {"type": entry["type"], "name": name, "enabled": True} | entry
    return yaml.safe_dump({section: {name: entry}}, sort_keys=False, allow_unicode=True, width=999).rstrip()


TOKEN_VARIABLE = "MCP_TOKEN"
SETTINGS = {
    "vscode": ClientSettings(
        file=".vscode/mcp.json",
        section="servers",
        local=_typed,
        variables=_referring("${env:NAME}"),
        bearer=_header("YOUR_TOKEN"),  # It is reported not to expand ${env:NAME} in a header.
    ),
    "claude-code": ClientSettings(
        file=".mcp.json",
        local=_typed,
        sign_in="type /mcp and choose {name}",
    ),
    "claude-desktop": ClientSettings(
        file="claude_desktop_config.json, in ~/Library/Application Support/Claude/ or %APPDATA%\\Claude\\",
        project_file=None,
        variables=_referring(""),  # It neither passes its variables on nor expands a reference.
        remote=None,
        sign_in="press Connect there",
        bearer=None,
    ),
    "cursor": ClientSettings(
        file=".cursor/mcp.json",
        variables=_referring("${env:NAME}"),
        remote=lambda url: {"url": url},
        bearer=_header("${env:MCP_TOKEN}"),
    ),
    "gemini-cli": ClientSettings(
        file=".gemini/settings.json",
        sign_in="type /mcp auth {name}",
        flags={"--flatten": "sends only the first message of a prompt"},
    ),
    "zed": ClientSettings(
        file="~/.config/zed/settings.json, or %APPDATA%\\Zed\\settings.json on Windows",
        project_file=".zed/settings.json",
        section="context_servers",
        local=lambda command, variables: _usual(command, {"env": {}}),
        variables=lambda names: {},  # It passes on all of its variables, and expands no reference.
        remote=lambda url: {"url": url},
        bearer=_header("YOUR_TOKEN"),
    ),
    "codex": ClientSettings(
        file="~/.codex/config.toml",
        project_file=".codex/config.toml, which Codex reads in a project that you trust",
        section="mcp_servers",
        variables=lambda names: {"env_vars": names},
        remote=lambda url: {"url": url},
        sign_in="run codex mcp login {name}",
        bearer={"bearer_token_env_var": TOKEN_VARIABLE},
        flags={"--flatten": "sends an embedded resource as raw JSON", "--tools": "has no prompts, only tools"},
        more={"required": True},
        about_more=(
            "`required` makes Codex wait for the server, and stop if it cannot start. Codex runs prompts and read-only "
            "tools without asking you, and also a tool that has both destructive=False and open_world=False. "
            'To be asked before that too, add default_tools_approval_mode = "writes".'
        ),
        write=_toml,
    ),
    "copilot": ClientSettings(
        file="~/.copilot/mcp-config.json",
        project_file=".github/mcp.json, which Copilot CLI reads in a folder that you trust",
        local=_typed,
        flags={"--flatten": "drops links, and runs the other parts together", "--tools": "has no prompts, only tools"},
    ),
    "goose": ClientSettings(
        file="~/.config/goose/config.yaml, or %APPDATA%\\Block\\goose\\config\\config.yaml on Windows",
        project_file=None,
        section="extensions",
        local=lambda command, variables: {"type": "stdio", "cmd": command[0], "args": command[1:]} | variables,
        variables=lambda names: {"env_keys": names},  # It looks in its environment, then in its keyring.
        values_key="envs",
        remote=lambda url: {"type": "streamable_http", "uri": url},
        bearer={"env_keys": [TOKEN_VARIABLE]} | _header("${MCP_TOKEN}"),
        write=_goose,
    ),
    "opencode": ClientSettings(
        file="opencode.json",
        section="mcp",
        local=lambda command, variables: {"type": "local", "command": command} | variables,
        variables=_referring("{env:NAME}", "environment"),
        values_key="environment",
        remote=lambda url: {"type": "remote", "url": url},
        sign_in="run opencode mcp auth {name}",
        bearer={"oauth": False} | _header("{env:MCP_TOKEN}"),
        flags={
            "--flatten": "drops links, and the embeds and roles of a prompt that is not fetched as a tool",
            "--tools": "gives your values only to a tool",
        },
    ),
}


def registration_commands(name: str, command: Sequence[str], required: Iterable[str] = ()) -> dict[str, str]:
    """For each client that has one, by its key in `SETTINGS`, the line that registers a server from a POSIX shell."""
    name, command, needed = entry_name(name), list(command), not_inherited(required)

    def started(client: str) -> list[str]:
        return command + [flag for flag in SETTINGS[client].flags if flag not in command]

    def passing(client: str, flag: str) -> list[str]:
        (references,) = SETTINGS[client].variables(needed).values()
        return [word for variable, reference in references.items() for word in (flag, f"{variable}={reference}")]

    variables = SETTINGS["vscode"].variables(needed) if needed else {}
    # Codex's command cannot write `env_vars`, so the shell gives it the value, and stops if there is none.
    values = "".join(f' --env "{variable}=${{{variable}:?}}"' for variable in needed if variable.isidentifier())
    # Claude Code's --env takes every word up to the next flag.
    claude = [*passing("claude-code", "--env"), "--transport", "stdio", "--scope", "user", name, "--", *command]
    gemini = ["-s", "user", *passing("gemini-cli", "-e"), name, command[0], "--", *started("gemini-cli")[1:]]
    return {
        "vscode": shlex.join(["code", "--add-mcp", to_json({"name": name} | _usual(command, variables))]),
        "claude-code": f"claude mcp add {shlex.join(claude)}",
        "gemini-cli": f"gemini mcp add {shlex.join(gemini)}",
        "opencode": f"opencode mcp add {shlex.join([name, *passing('opencode', '--env'), '--', *started('opencode')])}",
        "codex": f"codex mcp add {name}{values} -- {shlex.join(started('codex'))}",
    }


def entry_name(name: str) -> str:
    """Gemini CLI takes no underscore, and a dot would nest a TOML table."""
    return re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-") or "prompts"
