"""How a client reaches an export: by a URL, or as a module's header or a package's pyproject.toml says."""

import ast
import os
import re
import sys
import tomllib
from argparse import Namespace
from pathlib import Path
from urllib.parse import SplitResult

from ..clients.git_files import GitAddress, GitFailed, file_in
from ..clients.processes import typed
from ..clients.profiles import CLIENTS
from ..clients.settings import SETTINGS, Launch, entry_name, not_inherited
from ..clients.settings_advice import Advice, launch_advice, url_advice
from ..notebook.selection.magics import parse_quietly
from ..notebook.syntax.magic_line import UsageError
from ..runtime.kit_error import KitError
from ..runtime.options import Serving
from .urls import checked_url, is_like_a_url, is_on_loopback, name_in
from .writing.header import PACKAGE_FORMAT, ExportFacts, facts_in, read_facts

# The file may be a stranger's, and uvx would take a name that starts with a dash for an option.
_NAME = re.compile(r"[A-Za-z0-9][\w.-]*")
_MAKE_ONE = "Give the folder that `export --as package` wrote."


def settings_for(options: Namespace) -> tuple[str, Advice]:
    """Takes the options of `config`."""
    if options.relative and SETTINGS[options.client].project_file is None:
        raise UsageError(f"{options.client} has no settings for one project, so leave out --relative.")
    is_url = is_like_a_url(options.target) and not os.path.exists(options.target)  # noqa: PTH110 (it never raises)
    url = checked_url(options.target) if is_url else None
    if (url.path if url else options.target).lower().endswith(".mcpb"):
        fix = "Open the file in Claude Desktop to install it. For another client, export with --as package."
        raise KitError(f"A bundle needs no settings. {fix}")
    is_running = url and not url.scheme.startswith("git+")
    settings, advice = _for_running(options, url) if url and is_running else _for_launch(options, is_git=is_url)
    if options.relative and (file := SETTINGS[options.client].project_file):
        advice.place = f"Merge these settings into {file}."
    return settings, advice


def _relative(path: str | Path) -> str:
    try:
        return f"./{Path(path).relative_to(Path.cwd().resolve()).as_posix()}"
    except ValueError:
        fix = "Run config in the project's top folder, and keep the export inside it."
        raise UsageError(f"--relative cannot reach {path}, which is outside {Path.cwd()}. {fix}") from None


def _for_launch(options: Namespace, *, is_git: bool) -> tuple[str, Advice]:
    flags, warnings = [], list[str]()
    if options.root:
        if not (root := options.root.expanduser().resolve()).is_dir():
            raise UsageError(f"There is no folder {str(options.root)!r} to be the root.")
        flags += ["--root", _relative(root) if options.relative else str(root)]
    settings = SETTINGS[options.client]
    needed = settings.flags
    flatten = "--flatten" in needed if options.flatten is None else options.flatten
    tools = "--tools" in needed if options.tools is None else options.tools
    flags += Serving.of(flatten, tools or tools == []).flags
    if is_git:
        launch, warnings = _launch_of_repository(options.target, options.name)
    else:
        path = Path(options.target).expanduser()
        launch = _launch_of_folder(path) if path.is_dir() else _launch_of_file(path)
        if options.relative:  # This Python is one person's. uv installs what the file's header names.
            near = _relative(path.resolve())
            program = launch.command[-1]
            launch.command = ["uvx", "--from", near, program] if path.is_dir() else ["uv", "run", "--script", near]
    launch.name, launch.command = entry_name(options.name or launch.name), launch.command + flags
    advice = launch_advice(CLIENTS[options.client], launch)
    advice.warnings[:0] = warnings
    if options.relative:
        advice.notes += [f"Paths start from {Path.cwd()}, so start {CLIENTS[options.client].title} in that folder."]
    return settings.for_launch(launch), advice


def _for_running(options: Namespace, url: SplitResult) -> tuple[str, Advice]:
    given = [flag for flag in ("root", "flatten", "tools") if getattr(options, flag) not in (None, False)]
    if flags := " and ".join(f"--{flag}" for flag in given):
        raise UsageError(
            f"A client does not start a server at a URL. Give {flags} where the server is started instead."
        )
    name, settings = entry_name(options.name or name_in(url)), SETTINGS[options.client]
    advice = url_advice(CLIENTS[options.client], name)
    if not url.path.strip("/"):
        advice.warnings += ["An exported server answers at /mcp, and this URL has no path. Add it."]
    if is_on_loopback(url) and not settings.remote:
        advice.warnings += ["A connector cannot reach this machine. Give config the exported file instead."]
    return settings.for_url(name, options.target), advice


def _launch_of_file(server: Path) -> Launch:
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


def _launch_of_folder(folder: Path) -> Launch:
    try:
        contents = (folder / "pyproject.toml").read_bytes()
    except OSError as error:
        problem = f"{folder} is not an exported package: its pyproject.toml cannot be read ({error.strerror})."
        raise KitError(f"{problem} {_MAKE_ONE} For a single-file export, give the .py file.") from None
    return _launch_of_package(contents, str(folder.resolve()), _MAKE_ONE)


def _launch_of_repository(url: str, name: str | None) -> tuple[Launch, list[str]]:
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
