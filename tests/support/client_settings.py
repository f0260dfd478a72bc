"""Reads the settings that `config` prints, and starts a server from them as that client would."""

import json
import os
import re
import tomllib

import yaml
from mcp import StdioServerParameters
from servers import client_of

_SECTIONS = {
    "vscode": "servers",
    "zed": "context_servers",
    "codex": "mcp_servers",
    "goose": "extensions",
    "opencode": "mcp",
}
_REFERENCES = {
    "vscode": r"\$\{env:(\w+)\}",
    "cursor": r"\$\{env:(\w+)\}",
    "claude-code": r"\$\{(\w+)\}",
    "copilot": r"\$\{(\w+)\}",
    "gemini-cli": r"\$\{(\w+)\}",
    "opencode": r"\{env:(\w+)\}",
}


def entry_of(client, printed):
    """The server's name, and its entry."""
    settings = {"codex": tomllib.loads, "goose": yaml.safe_load}.get(client, json.loads)(printed)
    (only,) = settings[_SECTIONS.get(client, "mcpServers")].items()
    return only


def command_of(client, entry):
    return entry["command"] if client == "opencode" else [entry.get("cmd") or entry["command"], *entry["args"]]


def environment_of(client, entry, own):
    """What the server gets from a client whose own variables are `own`."""
    passed = own if client == "zed" else {name: own[name] for name in entry.get("env_vars", entry.get("env_keys", []))}
    given = entry.get({"goose": "envs", "opencode": "environment"}.get(client, "env"), {})
    reference = _REFERENCES.get(client, "(?!)")
    return passed | {name: re.sub(reference, lambda found: own[found[1]], text) for name, text in given.items()}


def started(client, entry, folder, own):
    program, *words = command_of(client, entry)
    env = {"PATH": os.defpath} | environment_of(client, entry, own)
    return client_of(StdioServerParameters(command=program, args=words, env=env, cwd=folder))
