"""The package with manifests: a plugin for coding agents, or a bundle, which Claude Desktop installs."""

from dataclasses import replace

from ...clients.processes import typed
from ...clients.settings import SETTINGS
from ...runtime.package import INHERITED, OPTIONAL
from ...runtime.text import Json, encodable, to_json
from ..contents import ExportContents, Variable
from ..writing.module import Written, inside
from ..writing.skills import files_of, joined_skills, notes_on
from .names import checked_name, plugin_name
from .package import uses_project, write_package
from .readme import SEE_README, UV, summary

_SCHEMAS = "https://agent-plugins.org/schemas/1.0.0"
_INSTALLING = """\
{uv} `SOURCE` is the full path of this folder, or the address of a Git repository that has it at its top.

| Client | To install | To update, before you restart the client |
|---|---|---|
| Claude Code | `claude plugin marketplace add SOURCE`, then `claude plugin install {plugin}@{plugin}` \
| `claude plugin marketplace update {plugin}`, then `claude plugin update {plugin}@{plugin}` |
| Gemini CLI, from a repository | `gemini extensions install SOURCE` | `gemini extensions update {plugin}` |
| Gemini CLI, from a folder | `gemini extensions link SOURCE` | Nothing |{portable}
| Any other | Have it run `uvx --from SOURCE {name}`, with `git+` in front of a repository's address. | Nothing |"""
_PORTABLE = """
| Copilot CLI | `copilot plugin marketplace add SOURCE`, then `copilot plugin install {plugin}@{plugin}` \
| `copilot plugin update {plugin}@{plugin}` |
| Codex | `codex plugin marketplace add SOURCE`, then `codex plugin add {plugin}@{plugin}` | Remove and add it. |
| VS Code, Cursor and other clients of Agent Plugins | Add `SOURCE` as a plugin. | Remove and add it. |"""
_NO_PROJECT = (
    "Copilot CLI and Codex cannot start this plugin's server, since it uses project() and they tell a plugin of none. "
    "Give them the settings that `config` prints."
)
_NO_SETTINGS = """

Claude Code and Gemini CLI ask for the settings below. With any other client, set the variables in the client's own
environment."""
_ENTRY_POINT = "src/server.py"
_OPENING = (
    "Open the `.mcpb` file with Claude Desktop, or another client that installs MCP bundles. It asks for any settings. "
    "To update, uninstall it there first, and then open the new file."
)
_PROJECT = {
    "type": "directory",
    "title": "Project",
    "description": "The folder that the prompts are about.",
    "required": True,
}


def write_plugin(contents: ExportContents) -> Written:
    name = checked_name(contents)
    plugin, variables = plugin_name(name, contents.first.server_name), contents.variables
    # With no version, a client tells one release from the next by its commit. Only Gemini CLI requires one.
    about = {"name": plugin, "description": summary(contents)}

    skills, refused = joined_skills([each.skills for each in contents.notebooks if each.skills])
    fetched = sorted(each.prompt for each in skills.values() if each.calls_tool)

    def servers(root: str, *flags: str, **more: object) -> Json:
        flags += ("--tools", *fetched) if fetched else ()
        # uvx leaves the working folder as the client's, which is what project() means.
        return {"mcpServers": {plugin: {"command": "uvx", "args": ["--from", f"${{{root}}}", name, *flags], **more}}}

    # Copilot CLI falls back on this manifest. It fills in no such variable, so the server stops before it misreads.
    project = ["--project", "${CLAUDE_PROJECT_DIR}"] if uses_project(contents) else []
    claude = (
        about
        | {"author": {"name": plugin}}
        | servers("CLAUDE_PLUGIN_ROOT", *project, **_variables_from_user_config(variables, inherits=True))
    )
    gemini = about | {"version": contents.first.version} | servers("extensionPath", *SETTINGS["gemini-cli"].flags)
    flatten = ["--flatten"] if fetched else []  # Codex gives its model a tool's embedded resource as raw JSON.
    portable = {
        "plugin.json": {"$schema": f"{_SCHEMAS}/plugin.schema.json", **about},
        "mcp.json": {"$schema": f"{_SCHEMAS}/mcp.schema.json", **servers("PLUGIN_ROOT", *flatten, type="stdio")},
    }
    if project:  # Those clients start a server in the plugin's folder, which project() would then read.
        portable = {}
    manifests: dict[str, Json] = portable | {
        ".claude-plugin/plugin.json": claude | ({"userConfig": _user_config(variables)} if variables else {}),
        ".claude-plugin/marketplace.json": {
            "name": plugin,
            "description": summary(contents),
            "owner": {"name": plugin},
            "plugins": [{"name": plugin, "source": "./"}],
        },
        "gemini-extension.json": gemini | {"settings": list(map(_gemini_setting, variables))},
    }
    rows = _PORTABLE.format(plugin=plugin) if portable else ""
    installing = _INSTALLING.format(uv=UV, plugin=plugin, name=name, portable=rows)
    written = write_package(contents, installing + (_NO_SETTINGS if variables else ""))
    return replace(
        written,
        files=written.files
        | {file: _json_file(manifest) for file, manifest in manifests.items()}
        | inside("skills", files_of(skills.values())),
        skills=sorted(skills),
        notes=[*notes_on(skills.values(), refused), *([_NO_PROJECT] if project else [])],
        next_step=f"Try it with `claude --plugin-dir {typed(contents.path)}`. {SEE_README}",
    )


def _gemini_setting(variable: Variable) -> Json:
    name = variable.name
    return {"name": name, "description": _about_variable(variable), "envVar": name, "sensitive": variable.is_secret}


def write_bundle(contents: ExportContents) -> Written:
    name, written = checked_name(contents), write_package(contents, _OPENING)
    words, settings = ["run", "--directory", "${__dirname}", _ENTRY_POINT], _user_config(contents.variables)
    if uses_project(contents):
        # A desktop client has no folder of its own to start the server in.
        words, settings = (
            [*words, "--project", "${user_config.project_folder}"],
            settings | {"project_folder": _PROJECT},
        )
    manifest: Json = {
        "manifest_version": "0.4",
        "name": name,
        "version": contents.first.version,
        "description": summary(contents),
        "author": {"name": name},
        "server": {
            "type": "uv",
            "entry_point": _ENTRY_POINT,
            "mcp_config": {"command": "uv", "args": words, **_variables_from_user_config(contents.variables)},
        },
        # Claude Desktop rejects a prompt that differs from the text that a manifest declares, so none is declared.
        "prompts_generated": True,
        **({"tools_generated": True} if contents.listed("tools") else {}),
        "compatibility": {"runtimes": {"python": contents.python}},
        **({"user_config": settings} if settings else {}),
    }
    entry_point = f'from {written.module} import main\n\nif __name__ == "__main__":\n    main()\n'
    files = written.files | {"manifest.json": _json_file(manifest), _ENTRY_POINT: entry_point.encode()}
    return replace(written, files=files, next_step="Send the file. Claude Desktop installs it at a double click.")


def _json_file(data: Json) -> bytes:
    return f"{to_json(encodable(data), indent=2)}\n".encode()


def _about_variable(variable: Variable) -> str:
    default = "" if variable.is_required else " Leave it blank for the default."
    return f"The environment variable {variable.name}.{default}"


def _user_config(variables: list[Variable]) -> Json:
    return {
        each.name: {
            "type": "string",
            "title": each.name,
            "description": _about_variable(each),
            "required": each.is_required,
            "sensitive": each.is_secret,
        }
        for each in variables
    }


def _variables_from_user_config(variables: list[Variable], *, inherits: bool = False) -> Json:
    """The part of a server's entry that passes the settings on. `inherits`: the client expands `${NAME:-}` too."""
    passed = {each.name: f"${{user_config.{each.name}}}" for each in variables}
    if optional := [each.name for each in variables if not each.is_required]:
        passed[OPTIONAL] = " ".join(optional)
        passed |= {INHERITED + name: f"${{{name}:-}}" for name in optional if inherits}
    return {"env": passed} if passed else {}
