"""`config`: a client's settings for an exported server."""

import os
from argparse import BooleanOptionalAction
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import SplitResult

from ...notebook.syntax.magic_line import Parser, UsageError
from ...runtime.kit_error import KitError
from ...runtime.options import Serving
from .verb import FileVerb, Options, Output

if TYPE_CHECKING:
    from ...clients.settings_advice import Advice


def _relative(path: str | Path) -> str:
    try:
        return f"./{Path(path).relative_to(Path.cwd().resolve()).as_posix()}"
    except ValueError:
        fix = "Run config in the project's top folder, and keep the export inside it."
        raise UsageError(f"--relative cannot reach {path}, which is outside {Path.cwd()}. {fix}") from None


def _for_launch(options: Options, *, is_git: bool) -> "tuple[str, Advice]":
    from ...clients.profiles import CLIENTS
    from ...clients.settings import SETTINGS, entry_name
    from ...clients.settings_advice import launch_advice
    from ...export.launch import launch_of_file, launch_of_folder, launch_of_repository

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
        launch, warnings = launch_of_repository(options.target, options.name)
    else:
        path = Path(options.target).expanduser()
        launch = launch_of_folder(path) if path.is_dir() else launch_of_file(path)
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


def _for_running(options: Options, url: SplitResult) -> "tuple[str, Advice]":
    from ...clients.profiles import CLIENTS
    from ...clients.settings import SETTINGS, entry_name
    from ...clients.settings_advice import url_advice
    from ...export.urls import is_on_loopback, name_in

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


class ConfigVerb(FileVerb):
    name = "config"
    summary = "Print a client's settings for an exported server."

    def declare(self, parser: Parser) -> None:
        from ...clients.profiles import CLIENTS

        parser.add_argument("client", metavar="CLIENT", choices=list(CLIENTS), help=", ".join(CLIENTS))
        targets = "an exported file, a package's folder or git+ URL, or a running server's https URL"
        parser.add_argument("target", metavar="TARGET", help=targets)
        parser.add_argument("--name", help="the server's name; also the package's, if its repository cannot be read")
        parser.add_argument("--root", metavar="DIR", type=Path, help="the folder that the server's paths start from")
        parser.add_argument("--relative", action="store_true", help="give paths from this folder, for a team to commit")
        usual = "by default, if the client needs it"
        parser.add_argument("--flatten", action=BooleanOptionalAction, help=f"start the server with --flatten; {usual}")
        tools = parser.add_mutually_exclusive_group()
        about = f"offer these prompts, or all, as tools too; {usual}"
        tools.add_argument("--tools", metavar="NAME", nargs="*", action="extend", help=about)
        tools.add_argument(
            "--no-tools", dest="tools", action="store_const", const=False, help="offer no prompt as a tool"
        )

    def validate(self, options: Options) -> None:
        from ...clients.settings import SETTINGS

        if options.relative and SETTINGS[options.client].project_file is None:
            raise UsageError(f"{options.client} has no settings for one project, so leave out --relative.")

    def run(self, options: Options) -> Output:
        from ...clients.settings import SETTINGS
        from ...export.urls import checked_url, is_like_a_url
        from ..views.notices import config_html

        is_url = is_like_a_url(options.target) and not os.path.exists(options.target)  # noqa: PTH110 (it never raises)
        url = checked_url(options.target) if is_url else None
        if (url.path if url else options.target).lower().endswith(".mcpb"):
            fix = "Open the file in Claude Desktop to install it. For another client, export with --as package."
            raise KitError(f"A bundle needs no settings. {fix}")
        if url and not url.scheme.startswith("git+"):
            settings, advice = _for_running(options, url)
        else:
            settings, advice = _for_launch(options, is_git=is_url)
        if options.relative and (file := SETTINGS[options.client].project_file):
            advice.place = f"Merge these settings into {file}."
        words = "\n".join([advice.place, *advice.warnings, *advice.notes])
        if options.attended:
            return Output(f"{settings}\n\n{words}", config_html(settings, advice))
        return Output(settings, note=words)
