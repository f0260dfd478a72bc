"""The package as an MCP bundle, which Claude Desktop installs at a double click."""

from dataclasses import replace

from ...runtime.text import Json
from ..contents import ExportContents
from ..writing.module import Written
from .manifests import json_file, user_config, variables_from_user_config
from .names import checked_name
from .package import uses_project, write_package
from .readme import summary

_ENTRY_POINT = "src/server.py"
_INSTALLING = (
    "Open the `.mcpb` file with Claude Desktop, or another client that installs MCP bundles. It asks for any settings. "
    "To update, uninstall it there first, and then open the new file."
)
_PROJECT = {
    "type": "directory",
    "title": "Project",
    "description": "The folder that the prompts are about.",
    "required": True,
}


def write_bundle(contents: ExportContents) -> Written:
    name, written = checked_name(contents), write_package(contents, _INSTALLING)
    words, settings = ["run", "--directory", "${__dirname}", _ENTRY_POINT], user_config(contents.variables)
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
            "mcp_config": {"command": "uv", "args": words, **variables_from_user_config(contents.variables)},
        },
        # Claude Desktop rejects a prompt that differs from the text that a manifest declares, so none is declared.
        "prompts_generated": True,
        **({"tools_generated": True} if contents.listed("tools") else {}),
        "compatibility": {"runtimes": {"python": contents.python}},
        **({"user_config": settings} if settings else {}),
    }
    entry_point = f'from {written.module} import main\n\nif __name__ == "__main__":\n    main()\n'
    files = written.files | {"manifest.json": json_file(manifest), _ENTRY_POINT: entry_point.encode()}
    return replace(written, files=files, next_step="Send the file. Claude Desktop installs it at a double click.")
