"""Fabric's patterns."""

import re

from .records import FoundPrompt, SourceFile, Use, Variables, distinct, first_prose, split, user_text

_PLACEHOLDER = re.compile(r"\{\{(\w[\w-]*)\}\}")
_DIRECTIVE = re.compile(r"\{\{(?:plugin|ext):(?:[^{}\n]++|\{\{\w+\}\})++\}\}")


def read(source: SourceFile) -> list[FoundPrompt]:
    variables, given = Variables(), user_text("input")
    parts = split(source.text, _PLACEHOLDER, lambda at: Use([given]) if at[1] == "input" else variables.use(at[1]))
    found = FoundPrompt(
        name=source.name,
        description=first_prose(source.text),
        parts=parts,
        arguments=variables.awaited(),
        left_as_text=distinct(_DIRECTIVE.findall(source.text)),
    )
    if "{{input}}" in source.text:
        found.arguments.append(given)
    else:
        found.append("\n", given)
    return [found]
