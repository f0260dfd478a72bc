"""What a client would fill in, run or read in a skill's text."""

import re
from collections.abc import Collection, Iterable

COMMAND = re.compile(r"!`[^`]+`|```!")
"""opencode runs such a span anywhere, and neither it nor Claude Code has an escape."""
PATH = re.compile(r"(?<![^\s(])@(?:[\w~-]*(?:[./][\w./~-]*[\w/]|/)|\$[\w/.-]*\w|(?:\w*file|[A-Z]{4,})\b)")
"""After an @, only what looks like a path: @param and @someone are no files."""


def placeholder_pattern(names: Iterable[str] = ()) -> re.Pattern[str]:
    """`names` are those under `arguments` in the front matter. The first group holds the backslashes before it."""
    named = "".join(rf"|{re.escape(name)}(?!\w)" for name in sorted(names, key=len, reverse=True))
    return re.compile(rf"(\\*)(\$(?:ARGUMENTS(?:\[[0-9]+\])?|[0-9]+|\{{CLAUDE_\w+\}}{named}))")


def escaped(text: str, pattern: re.Pattern[str], exempt: Collection[str]) -> str:
    """With exactly one backslash, since a second would make it live again."""
    return pattern.sub(lambda found: found[0] if found[2] in exempt else f"\\{found[2]}", text)


def filled(text: str, pattern: re.Pattern[str], values: dict[str, str]) -> str:
    """As Claude Code reads it: one backslash makes a placeholder text, and is dropped. Two do not."""
    return pattern.sub(lambda each: each[2] if each[1] == "\\" else each[1] + values.get(each[2], each[2]), text)
