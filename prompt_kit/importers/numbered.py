"""Decides which of a command's `$0` to `$9` are arguments, and which are a price or belong to its code."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

from .records import distinct

NUMBERED = r"(?P<digit>[0-9])(?![A-Za-z0-9_]|[.,][0-9])"
"""What follows the `$`. $20, $2M and $1.50 are always prices."""

_USE = re.compile(rf"(?<!(?<!\\)\\)\${NUMBERED}")
_FENCE = re.compile(
    r"^[ \t>]*+(?:(?:[-*+]|\d+\.)[ \t]+)?(?P<mark>`{3,}+(?!.*`)|~{3,}+)[ \t]*+(?P<label>\S*)", re.MULTILINE
)
_NEAR = 200
_MOST_LINES = 5
_COUNTING = (
    "They count from 0, as in Claude Code, so $1 is the second.",
    "They count from 1, so $1 is the first. Claude Code now counts from 0, but nothing in this file does.",
)

_SHELLS = ("", "!", "sh", "bash", "zsh", "shell", "console")
_WITH_OWN_NUMBERS = ("awk", "perl", "swift", "nginx", "apache", "tcl")
# Only the program counts: in `awk -v name="$1" '{print $2}'`, the $1 may be an argument.
_PROGRAM = re.compile(
    r"\b(?:[gmn]?awk|perl|rename|(?:ba|z)?sh(?= +-c))"
    r"(?: +-[Fv] *(?:'[^'\n]*'|\"[^\"\n]*\"|\S)++| +-[\w.-]+){0,12}+[ \\\n]+"
    r"(?P<program>'[^']*+'|\"\{[^\"]*+\")"
)
_FUNCTION = re.compile(
    r"(?<![\w-])(?:function +[\w:-]++(?: *\(\))?|[\w-]++ *\(\))\s*+\{(?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+\}"
)
_SCRIPT = re.compile(
    r"^[ \t]*#!/|\$[#@]|\bgetopts\b|^[ \t]*shift\b|\bcase +\"?\$\{?\d.{0,30} in\b"
    r"|(?i:usage):.{0,20}\$0|\b(?:dirname|basename) +\"?\$0|\blocal +\w+=\"?\$\d",
    re.MULTILINE,
)
_SQL = re.compile(r"\b(?:SELECT|INSERT INTO|UPDATE|DELETE FROM|WHERE|VALUES)\b|\bwhere +[\w.]+ *=")
_BEFORE_PARAMETER = re.compile(r"(?:[=<>(,]|\b(?i:limit|offset|i?like|between|and|select))\s*\Z")
_REPLACEMENT = re.compile(
    r"\.(?:replace(?:All|First)?|sub)\(|\b(?:replacement|destination):|\b(?i:rewrite)(?:Rule)? +\^"
)

_BEFORE_PRICE = re.compile(
    r"(?:(?:\b(?:costs|costing|priced at|worth|spend|spent|pays?|charges?|for (?:only|just|every))"
    r"|\b(?:cost|price|fees?|budget)(?: is| of|[*:]+))(?: (?:only|just|about))? +|\bUS|\$\d\d+ ?[-\u2013] ?)\Z",
    re.IGNORECASE,
)
_AFTER_PRICE = re.compile(
    r"[-\u2013]\d+(?![\w.-]*\.\w)|[-\u2013]\$\d\d|\+|/(?:mo|month|year|yr|day|week|hour|hr|user|seat|M|GB|1[KkM])\b(?![/.-]\w)"
    r"| +(?:per|each|apiece|a (?:month|year|day|week)|[mb]illion|dollars?|USD|fee|off|spent|bill)\b"
)
_SURE_PRICE = re.compile(r"\$\d(?:\d|[.,]\d|[KkMB]\b)")
_JOINING = r"(?:,| to| or| and| vs\.?) +"
# These leave a doubt: a row of a table, "under $5", and "$5 or $20".
_BEFORE_DOUBT = re.compile(
    rf"^\s*\||(?:\b(?:at most|at least|m(?:in|ax)imum|than)|\bunder) +\Z|{_SURE_PRICE.pattern}\d*{_JOINING}\Z",
    re.IGNORECASE,
)
_AFTER_DOUBT = re.compile(rf"{_JOINING}{_SURE_PRICE.pattern}|[`'\")]* +(?:placeholder|bind|capture|syntax)")


@dataclass
class _Use:
    start: int
    digit: int
    line: int
    is_telling: bool
    """It stands in prose, where nothing suggests another meaning."""
    text_because: str | None


class NumberedUses:
    """`declared` is how many arguments the front matter names. `asked` is --positional, or None if not given."""

    def __init__(self, body: str, *, first_line: int, declared: int, has_others: bool, asked: bool | None) -> None:
        self._uses, self._asked = list(_uses(body, first_line)), asked
        open_uses = [use for use in self._uses if not use.text_because]
        chosen = open_uses if asked else []
        # A text that is mostly about money and names no argument has none.
        if asked is None and (declared or len(_SURE_PRICE.findall(body)) <= len(open_uses) + 1):
            chosen = _likely(open_uses, declared, has_others=has_others)
        self.starts = {use.start for use in chosen}
        self.digits = sorted({use.digit for use in chosen})

    def changes(self, first: int) -> Iterator[str]:
        """For the report. `first` is the number of the first argument."""
        if self.digits:
            yield f"Taken for arguments: {_listed(self.digits)}. {_COUNTING[first]}"
        left: dict[str | None, list[_Use]] = {}
        for use in self._uses:
            if use.start not in self.starts:
                left.setdefault(use.text_because, []).append(use)
        for reason, uses in left.items():
            lines = distinct(str(use.line) for use in uses)
            more = f" and {len(lines) - _MOST_LINES:,} more" if len(lines) > _MOST_LINES else ""
            place = f"line{'s' if len(lines) > 1 else ''} {', '.join(lines[:_MOST_LINES])}{more}"
            advice = ". If these are arguments, use --positional" if self._asked is None else ""
            ending = f", as {reason}" if reason else advice
            yield f"Taken for text: {_listed(sorted({use.digit for use in uses}))} on {place}{ending}."


def _listed(digits: list[int]) -> str:
    return ", ".join(f"${digit}" for digit in digits)


def _likely(uses: list[_Use], declared: int, *, has_others: bool) -> list[_Use]:
    """Arguments run on from $0 or $1 with no gap, unless the front matter names more."""
    # Beside $ARGUMENTS, a hint may describe only that. Without it, nothing but the numbers can take the arguments.
    trusts_hint = declared and not has_others
    signs = {use.digit for use in uses if trusts_hint or use.is_telling}
    digits, last = {use.digit for use in uses}, max(declared, 1)
    if min(signs, default=10) > (last if trusts_hint else 1):
        return []
    while last in digits and last + 1 in digits:
        last += 1
    # A stray $0 would shift every other argument, so it needs a sign of its own.
    return [use for use in uses if use.digit <= last and (use.digit or 0 in signs)]


def _uses(body: str, first_line: int) -> Iterator[_Use]:
    if not _USE.search(body):
        return
    line, counted = first_line, 0
    for offset, text, language in _stretches(body):
        if not (matches := list(_USE.finditer(text))):
            continue
        stretch = _Stretch(text, language)
        for match in matches:
            start = offset + match.start()
            line, counted = line + body.count("\n", counted, start), start
            before = text[max(match.start() - _NEAR, 0) : match.start()].rpartition("\n")[2]
            after = text[match.end() : match.end() + _NEAR].partition("\n")[0]
            is_telling = language is None and not (_BEFORE_DOUBT.search(before) or _AFTER_DOUBT.match(after))
            reason = stretch.other_meaning(match, before, after)
            yield _Use(start, int(match["digit"]), line, is_telling, reason)


def _stretches(body: str) -> Iterator[tuple[int, str, str | None]]:
    """Prose and fenced blocks in turn, each with its offset and a block's language.

    A Markdown parser would miss the fences inside a prompt's XML tags, and take its indented prose for code.
    """
    start, opening = 0, None
    for fence in _FENCE.finditer(body):
        if opening and (fence["label"] or not fence["mark"].startswith(opening["mark"])):
            continue
        yield start, body[start : fence.start()], opening["label"].lower() if opening else None
        start, opening = fence.end(), None if opening else fence
    yield start, body[start:], opening["label"].lower() if opening else None


class _Stretch:
    def __init__(self, text: str, language: str | None) -> None:
        self._language = language
        self._programs = [edge for each in _PROGRAM.finditer(text) for edge in each.span("program")]
        has_shell = language is None or language in _SHELLS
        self._functions = [edge for each in _FUNCTION.finditer(text) for edge in each.span()] if has_shell else []
        self._is_script = language is not None and bool(_SCRIPT.search(text))
        self._has_sql = language is not None and ("sql" in language or bool(_SQL.search(text)))

    def other_meaning(self, match: re.Match[str], before: str, after: str) -> str | None:
        line = before + match[0] + after
        if bisect_right(self._programs, match.start()) % 2 or self._language in _WITH_OWN_NUMBERS:
            return "part of a program such as awk's"
        # In prose, only the code span around it counts.
        code = before.rpartition("`")[2] + match[0] + after.partition("`")[0]
        if self._is_script or bisect_right(self._functions, match.start()) % 2 or _SCRIPT.search(code):
            return "the parameters of a shell script or function"
        if (self._has_sql or _SQL.search(before)) and _BEFORE_PARAMETER.search(before):
            return "SQL parameters"
        if _REPLACEMENT.search(line):
            return "the groups of a regular expression"
        if _BEFORE_PRICE.search(before[-40:]) or _AFTER_PRICE.match(after):
            return "a price"
        return None
