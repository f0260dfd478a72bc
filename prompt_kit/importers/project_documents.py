"""The Markdown and text files that a repository holds for other purposes than prompts."""

import re
from collections.abc import Callable
from pathlib import Path

from .formats import COMMANDS
from .records import Unreadable

# In small letters, these are as likely the names of commands: /security, /todo.
_IN_CAPITALS = re.compile(
    r"(?:AGENTS?|CLAUDE|GEMINI|QWEN|SECURITY|SUPPORT|AUTHORS|CONTRIBUTORS|MAINTAINERS|CODEOWNERS|GOVERNANCE|CREDITS"
    r"|NOTICES?|COPYING|COPYRIGHT|PATENTS|CHANGES|HISTORY|NEWS|RELEASES?|RELEASE[-_]NOTES|INSTALL|TODO|ROADMAP|FAQ)"
    r"(?:\..+)?|(?:README|LICEN[CS]E|CHANGELOG|CONTRIBUTING|THIRD[-_]PARTY)(?:[-_.].+)?"
)
_IN_ANY_CASE = re.compile(
    r"(?:readme|(?:un)?licen[cs]e|changelog|contributing|code[-_]of[-_]conduct|copilot-instructions"
    r"|(?:pull_request|issue)_template)(?:\.[\w-]+)?\.\w+|(?:requirements[\w.-]*|constraints|cmakelists|robots)\.txt",
    re.IGNORECASE,
)
_FOLDERS = ("ISSUE_TEMPLATE", "PULL_REQUEST_TEMPLATE", "LICENSES")
_SIGN_OF_A_PROMPT = re.compile(
    r"\A\s*---[^\S\n]*\n(?:.+\n){0,20}?(?:description|argument-hint|allowed-tools):|(?<!`)\$ARGUMENTS\b"
)


def is_project_document(path: Path, read: Callable[[], str]) -> bool:
    if _IN_CAPITALS.fullmatch(path.stem) or path.parent.name in _FOLDERS:
        return True
    # A command may be called /changelog, or even /readme. Its place or its text shows that.
    is_among_prompts = {COMMANDS, "prompts"} & set(path.parts[-3:-1]) and not path.name.lower().startswith("readme.")
    if not _IN_ANY_CASE.fullmatch(path.name) or is_among_prompts:
        return False
    try:
        return not _SIGN_OF_A_PROMPT.search(read())
    except Unreadable:
        return True
