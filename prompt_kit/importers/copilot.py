"""GitHub Copilot's prompt files."""

import re

from .front_matter import read_document
from .records import FoundPrompt, ImportedArgument, SourceFile, Use, Variables, distinct, first_prose, split, user_text

_SHELL = r"[-=+?]|[0-9]+[:}]"  # ${input:-none} and ${input:0:2} belong to a script.
_WORDS = r"(?:[^{}\n]|\{[^{}\n]*+\})*+"  # A hint may hold braces: /users/{id}.
# Copilot does not document `|default`, but authors write it.
_PLACEHOLDER = re.compile(
    r"\$\{(?:(?P<editor>selection|file)"
    rf"|input:[ \t]*+(?!{_SHELL})(?P<name>[^:|{{}}\n]+)(?::(?P<hint>{_WORDS})|\|(?P<default>{_WORDS}))?)\}}"
)
_DIRECTIVE = re.compile(
    r"\$\{(?:workspaceFolder(?:Basename)?|selectedText|fileBasename(?:NoExtension)?|fileDirname)\}"
    r"|(?<!\w)#(?:file|tool):[\w./~-]*\w"
    r"|\[[^\[\]\n]*+\]\([\w./~%-]+\.\w+(?:#[\w-]*)?\)"  # Copilot attaches a linked file.
)


def read(source: SourceFile) -> list[FoundPrompt]:
    document = read_document(source.text)
    variables = Variables()
    editors = {
        "file": ImportedArgument("file", "The file to work on", default=""),
        "selection": user_text("selection", "The selected text"),
    }
    from_editor: dict[str, ImportedArgument] = {}

    def use(match: re.Match[str]) -> Use:
        if name := match["editor"]:
            return Use([from_editor.setdefault(name, editors[name])])
        default = match["default"] and match["default"].strip()
        return variables.use(match["name"].strip(), hint=match["hint"] or "", default=default)

    parts = split(document.body, _PLACEHOLDER, use)
    inputs = variables.awaited()
    found = FoundPrompt(
        name=document.text("name") or source.name,
        description=document.text("description") or first_prose(document.body),
        parts=parts,
        arguments=[*inputs, *from_editor.values()],
        changes=document.changes_using("name", "description", *([] if inputs else ["argument-hint"])),
        left_as_text=distinct(_DIRECTIVE.findall(document.body)),
    )
    if not inputs:
        found.append("\n\n", user_text("input", document.text("argument-hint")))
    return [found]
