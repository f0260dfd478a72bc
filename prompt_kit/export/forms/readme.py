"""A package's README. It counts nothing, so that branches which change different prompts change different lines."""

import re
from collections.abc import Iterator

from ...clients.profiles import CLIENTS
from ...clients.settings import SETTINGS, registration_commands, toml_value
from ...runtime.catalog.tools import only_reads
from ...runtime.exported.lasting_files import USUAL_PLACE, VARIABLE
from ...runtime.text import Json
from ..contents import ExportContents, identifier

SEE_README = "Its README says how each client installs it."
UV = "It needs [uv](https://docs.astral.sh/uv/) 0.10.10 or later, which fetches Python and the libraries."
UVX_UPDATES = (
    "`uvx` takes the latest contents of `SOURCE` at each start, so restart the client to update. For a repository it "
    "asks the Git host each time; to work offline, use a clone's folder."
)
_SAVED = f"""\
## Saved files

The server works in `{USUAL_PLACE}/{{}}/files`, so what its tools save there outlasts an update. An update \
replaces only the files that no tool has changed. `{VARIABLE}` names a folder to use for `{USUAL_PLACE}`."""


def summary(contents: ExportContents) -> str:
    names = ", ".join(" ".join(each.split()) for each in contents.notebook_names if each)
    return f"An MCP prompt server, exported from {names or 'a notebook'}."


def readme(contents: ExportContents, name: str, installing: str) -> str:
    refreshes = any(each.refreshes for each in contents.notebooks)
    sections = [
        f"# {_text(name)}",
        f"{_text(summary(contents))} prompt_kit wrote these files, so change the notebook and export it again.",
        f"## Installing\n\n{installing}",
        _settings(contents),
        _SAVED.format(identifier(name)) if contents.may_write else "",
        "## Prompts",
        "It also offers prompts that change while it runs." if refreshes else "",
        *map(_prompt, contents.listed("prompts")),
        "## Tools" if contents.listed("tools") else "",
        *map(_tool, contents.listed("tools")),
    ]
    return "\n\n".join(filter(None, sections)) + "\n"


def package_installing(contents: ExportContents, name: str) -> str:
    required = [each.name for each in contents.variables if each.is_required]
    commands = registration_commands(name, ["uvx", "--from", "SOURCE", name], required)
    return "\n\n".join(
        [
            f"{UV} `SOURCE` is the full path of this folder, or `git+` and the address of its repository. "
            "The commands are for a POSIX shell, which on Windows is Git Bash.",
            *(paragraph for client, command in commands.items() for paragraph in _registering(client, command)),
            f"Have any other client run `uvx --from SOURCE {name}`. `prompt-kit config` prints the settings for that.",
            UVX_UPDATES,
            # Without the flag, pip keeps what it has from a repository until the version changes.
            f"Without uv, run `pip install --force-reinstall SOURCE` in a virtual environment of its own, both to "
            f"install and to update. It installs the command `{name}`, whose `--help` says how it serves.",
        ]
    )


def _registering(client: str, command: str) -> Iterator[str]:
    yield f"For {CLIENTS[client].title}:\n\n```sh\n{command}\n```"
    settings = SETTINGS[client]
    if settings.more:  # Codex's command cannot write all that it needs.
        yield f"Then add these lines to the server's table in `{settings.file}`. {settings.about_more}"
        yield "\n".join(["```toml", *(f"{key} = {toml_value(value)}" for key, value in settings.more.items()), "```"])


def _settings(contents: ExportContents) -> str:
    rows = [
        f"| {_text(each.name)} | {'Yes' if each.is_required else 'No'} | {'Yes' if each.is_secret else 'No'} |"
        for each in contents.variables
    ]
    about = "The server reads these environment variables. Leave an optional one unset, not blank, to get its default."
    table = "\n".join(["| Variable | Required | Secret |", "|---|---|---|", *rows])
    return f"## Settings\n\n{about}\n\n{table}" if rows else ""


def _prompt(prompt: Json) -> str:
    arguments = [
        f"- `{each['name']}`{'' if each.get('required') else ' (optional)'}"
        + (f": {_text(each['description'])}" if each.get("description") else "")
        for each in prompt["arguments"]
    ]
    about = _text(prompt.get("description") or prompt.get("title") or "")
    return "\n\n".join(filter(None, [f"### `{prompt['name']}`", about, "\n".join(arguments)]))


def _tool(tool: Json) -> str:
    effect = "It only reads." if only_reads(tool) else "It may make changes."
    return f"### `{tool['name']}`\n\n" + f"{_text(tool.get('description', ''))} {effect}".lstrip()


def _text(text: str) -> str:
    """On one line, and with no markup."""
    return re.sub(r"[\\`*\[\]<>|&~]|(?<![^\W_])_|_(?![^\W_])|^[#+=-]", r"\\\g<0>", " ".join(text.split()))
