"""Reads from an export how a client should start it: from a module's header, or from a package's pyproject.toml."""

import ast
import re
import sys
import tomllib
from pathlib import Path

from ..clients.git_files import GitAddress, GitFailed, file_in
from ..clients.processes import typed
from ..clients.settings import Launch, entry_name, not_inherited
from ..notebook.selection.magics import parse_quietly
from ..runtime.kit_error import KitError
from .writing.header import PACKAGE_FORMAT, ExportFacts, facts_in, read_facts

# The file may be a stranger's, and uvx would take a name that starts with a dash for an option.
_NAME = re.compile(r"[A-Za-z0-9][\w.-]*")
_MAKE_ONE = "Give the folder that `export --as package` wrote."


def launch_of_file(server: Path) -> Launch:
    """Reads the file and does not run it. Clients start servers from any folder, so every path is absolute."""
    source = ""
    try:
        source = server.read_text(encoding="utf-8-sig")
        facts, module = read_facts(source), parse_quietly(source)
    except OSError as error:
        raise KitError(f"{server} cannot be read: {error.strerror}. Export the server first.") from None
    except (SyntaxError, ValueError):
        facts = None
    if not facts and source.startswith("# Written by prompt_kit"):
        raise KitError(f"An earlier prompt-kit exported {server.name}, or its header was edited. Export it again.")
    if not facts:
        export = typed("prompt-kit", "export", server, "-o", "server.py")
        fix = f"Give the .py file that export wrote. If this is the notebook, run `{export}`."
        raise KitError(f"{server.name} is not an exported server. {fix}")
    name = server.stem
    for node in ast.walk(module):
        match node:
            case ast.Assign([ast.Attribute(ast.Name("kit"), "name")], ast.Constant(str(given))):
                name = given
    # The interpreter is not resolved: a virtual environment's is a link, and its target lacks the packages.
    return _launch(name, [sys.executable, str(server.resolve())], facts)


def launch_of_folder(folder: Path) -> Launch:
    try:
        contents = (folder / "pyproject.toml").read_bytes()
    except OSError as error:
        problem = f"{folder} is not an exported package: its pyproject.toml cannot be read ({error.strerror})."
        raise KitError(f"{problem} {_MAKE_ONE} For a single-file export, give the .py file.") from None
    return _launch_of_package(contents, str(folder.resolve()), _MAKE_ONE)


def launch_of_repository(url: str, name: str | None) -> tuple[Launch, list[str]]:
    """With any warning. `name` is the package's, if the person knows it."""
    address = GitAddress.read(url)
    try:
        contents = file_in(address, "pyproject.toml")
    except GitFailed as error:
        program = name or address.last_name
        if not _NAME.fullmatch(program):
            raise KitError(f"The package's pyproject.toml could not be read: {error}. Add --name NAME.") from None
        guess = "" if name else f" The name {program} is a guess from the URL: if it is wrong, add --name NAME."
        unknown = "The settings pass on no environment variables: see the package's README for those."
        warning = f"The package's pyproject.toml could not be read: {error}.{guess} {unknown}"
        return _launch(program, ["uvx", "--from", url, program], ExportFacts()), [warning]
    fix = "If the package is in a folder there, end the URL with #subdirectory=FOLDER."
    return _launch_of_package(contents, url, fix), []


def _launch_of_package(contents: bytes, source: str, fix: str) -> Launch:
    try:
        project = tomllib.loads(text := contents.decode("utf-8-sig"))
    except ValueError as error:
        raise KitError(f"The pyproject.toml of {source} is damaged: {error}. Export the package again.") from None
    match project:
        case {"tool": {"prompt-kit": {"format": int(number)}}} if number > PACKAGE_FORMAT:
            raise KitError(f"A newer prompt-kit exported {source}. Upgrade prompt-kit to read it.")
        case {"project": {"name": str(name)}} if _NAME.fullmatch(name) and (facts := facts_in(text)):
            return _launch(name, ["uvx", "--from", source, name], facts)
        case {"tool": {"prompt-kit": _}}:
            raise KitError(f"The pyproject.toml of {source} is not as export wrote it. Export the package again.")
    raise KitError(f"{source} is not an exported package: its pyproject.toml has no [tool.prompt-kit]. {fix}")


def _launch(name: str, command: list[str], facts: ExportFacts) -> Launch:
    optional = [each for each in facts.environment if each not in facts.required]
    return Launch(entry_name(name), command, not_inherited(facts.required), not_inherited(optional))
