"""The names of a package: its own, its module's, and the stricter one that plugins have."""

import keyword
import re
import shutil
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import InvalidName, canonicalize_name
from packaging.version import InvalidVersion, Version

from ...notebook.syntax.literals import inline
from ..contents import ExportContents, identifier
from ..refusal import ExportRefused
from ..targets.module import is_library

MOST_CHARACTERS = 64
# The plugin and its marketplace have one name, so the rules of both apply.
_RESERVED = re.compile(
    r"(claude|anthropics?)(-.*)?|(cc-plugin|claudeai)-.*|.*official-?(claude|anthropic).*|.*(claude|anthropic)-?official.*"
    r"|agent-skills|healthcare|life-sciences|(financial-services|first-party|knowledge-work)-plugins"
    r"|builtin|inline|skills-dir|synced"
)


def package_name(server_name: str | None, path: Path) -> str:
    name = str(server_name or path.name.removesuffix(".mcpb"))
    try:
        canonicalize_name(name, validate=True)
    except InvalidName:
        why = "it may have only ASCII letters and digits, with - _ or . between them"
        raise _refusal(name, server_name, why) from None
    if len(name) > MOST_CHARACTERS:
        raise _refusal(name, server_name, f"it may have at most {MOST_CHARACTERS} characters")
    if keyword.iskeyword(module := identifier(name)):
        raise _refusal(name, server_name, "that is a keyword of Python")
    if is_library(module):
        raise _refusal(name, server_name, f"Python would import it in place of the module {module}")
    return name


def checked_name(contents: ExportContents) -> str:
    """Also against all that the notebooks use."""
    given = contents.first.server_name
    name = package_name(given, contents.path)
    local = {Path(place).stem for each in contents.notebooks for place in each.requirements.local_modules}
    if identifier(name) in local or canonicalize_name(name) in {
        canonicalize_name(Requirement(each).name) for each in contents.packages
    }:
        raise _refusal(name, given, "the code imports another module of that name")
    run = re.compile(rf"""["']{re.escape(name)}["' ]""")
    if name in ("python", "uv", "uvx") or (
        shutil.which(name)
        and any(run.search(each.code.source.replace(f"name = {inline(name)}", "")) for each in contents.notebooks)
    ):
        raise _refusal(name, given, f"its command would take the place of the program {name}")
    return name


def checked_version(contents: ExportContents) -> str:
    try:
        Version(version := contents.first.version)
    except InvalidVersion:
        raise ExportRefused(
            f'No package may have the version {version!r}. Set one such as kit.version = "1.2.0".'
        ) from None
    return version


def plugin_name(name: str, server_name: str | None) -> str:
    if _RESERVED.fullmatch(plugin := canonicalize_name(name)):
        raise _refusal(name, server_name, "Claude Code keeps it for Anthropic's own plugins")
    return plugin


def _refusal(name: str, server_name: str | None, why: str) -> ExportRefused:
    fix = 'Set another in the notebook, as in kit.name = "team-prompts"' + ("" if server_name else ", or give -o one")
    return ExportRefused(f"No package may have the name {name!r}: {why}. {fix}.")
