"""Decides which of a command's `$0` to `$9` are arguments, and which are a price or belong to its code."""

import re
from bisect import bisect
from collections.abc import Iterable, Iterator

from .records import distinct

NUMBERED = r"(?P<digit>[0-9])(?![A-Za-z0-9_]|[.,][0-9])"
"""What follows the `$`. $20, $2M and $1.50 are always prices."""

_USE = re.compile(rf"(?<!(?<!\\)\\)\${NUMBERED}")
_MOST_LINES = 5
_AS_SHELL = "the parameters of a shell script or function"
_COUNTING = (
    "They count from 0, as in Claude Code, so $1 is the second.",
    "They count from 1, so $1 is the first. Claude Code now counts from 0, but nothing in this file does.",
)

# A Markdown parser would miss the fences inside a prompt's XML tags, and take its indented prose for code.
_BLOCK = r"(?m:^[ \t>]*+(?:(?:[-*+]|\d+\.)[ \t]+)?(`{3,}+(?!.*`)|~{3,}+)(?s:.*?)(?:^[ \t>]*+\1[`~ \t]*$|\Z))"
_CODE = re.compile(rf"{_BLOCK}|`++[^`\n]++`++")
_IN_ANOTHER_LANGUAGE = re.compile(r"[^`~]*+[`~]++ *+(?!(?i:(?:ba|z)?sh|shell|console)\b)\w")
_FUNCTION = re.compile(
    r"(?<![\w-])(?:function +[\w:-]++(?: *\(\))?|[\w-]++ *\(\))\s*+\{(?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+\}"
)
_SIGNS_IN_CODE = {
    "part of a program such as awk's": r"\A\W*(?:```|~~~) *(?i:awk|perl|swift|nginx|apache|tcl)\b",
    _AS_SHELL: (
        r"#!/|\$[#@]|\bgetopts\b|(?m:^[ \t]*shift\b)|\bcase +\"?\$\{?\d.{0,30} in\b"
        r"|(?i:usage):.{0,20}\$0|\b(?:dirname|basename) +\"?\$0|\blocal +\w+=\"?\$\d"
    ),
    "SQL parameters": (
        r"(?s)(?:\b(?:SELECT|INSERT INTO|UPDATE|WHERE|VALUES)\b|\bwhere +[\w.]+ *(?==)|```\w*sql).{0,500}?"
        r"(?:[=<>(,]|\b(?i:limit|offset|i?like|between))\s*\$\d"
    ),
    "the groups of a regular expression": (
        r"(?:\.(?:replace(?:All|First)?|sub)\(|\b(?i:rewrite)(?:Rule)? +\^|\b(?:replacement|destination):).{0,200}\$\d"
    ),
}
"""A block or a span of code that has one of these has numbers of its own."""
_NEVER_ARGUMENTS = {
    # Only the program counts: in `awk -v name="$1" '{print $2}'`, the $1 may be an argument.
    "part of a program such as awk's": (
        r"\b(?:[gmn]?awk|perl(?= +-)|rename(?=(?: +-[\w.-]+){0,12}+ +'(?:(?:s|y|tr)[/|#{!]|\$_))|(?:ba|z)?sh(?= +-c))"
        r"(?: +-[Fv] *(?:'[^'\n]*'|\"[^\"\n]*\"|\S)++| +-[\w.-]+){0,12}+[ \\\n]+('[^']*+'|\"\{[^\"]*+\")"
    ),
    "a price": (
        r"(\bUS\$\d|\$\d\d+ ?[-\u2013] ?\$\d|\bcosts +\$\d(?:,| to| or| and) +\$\d\d"
        r"|\$\d(?:[-\u2013]\$\d\d|/(?:mo|month|year|yr)\b(?![/.-]\w)))"
    ),
}
"""Wherever they stand. Each pattern's group holds the numbers."""
_LIKELY_PRICE = re.compile(
    r"\b(?i:costs|costing|priced at)(?: only| just| about)? +\$\d"
    r"|\$\d(?: +per +| +a +|/)(?:seat|user|hour|day|week|month|year)\b(?![/.-]\w)"
)
# These only suggest a price or a query: "Turn $1 off" and "fix/$1-2024" have them too.
_DOUBTFUL = re.compile(
    r"(?i:\b(?:worth|spen[dt]|pays?|charges?|for (?:only|just|every))|\b(?:cost|price|fees?|budget)(?: is| of|[*:]+))"
    r"(?: only| just| about)? +\$\d"
    r"|\$\d(?:[-\u2013]\d+(?![\w.-]*\.\w)|\+|/(?:hr|M|GB|1[KkM])\b(?![/.-]\w)"
    r"| +(?:per|each|apiece|[mb]illion|dollars?|USD|fee|off|spent|bill)\b)"
    r"|\b(?:WHERE +[\w.]+ *[=<>]|VALUES *\(|SET +\w+ *=).*|\.(?:replace|sub)\(.*|(?i:usage): *\$0"
)
_NO_SIGN = re.compile(
    rf"{_BLOCK}|(?m:^[ \t]*\|.*)|\b(?i:under|than|at most|at least|m(?:in|ax)imum) +\$\d"
    r"|\$\d(?:(?:,| to| or| and) +\$\d\d|[`'\")]* +(?:placeholder|bind|capture|syntax))"
)
"""These may be arguments, but do not show that the file has any."""


class NumberedUses:
    """`declared` is how many arguments the front matter names. `asked` is --positional, or None if not given."""

    def __init__(self, body: str, *, declared: int, has_others: bool, asked: bool | None) -> None:
        self._body, self._asked = body, asked
        self._digits = {use.start(): int(use["digit"]) for use in _USE.finditer(body)}
        """By the offset of each use, which stands for that use everywhere here."""
        self._reasons = dict(self._with_other_meanings()) if self._digits else {}
        self.starts = self._digits.keys() - self._reasons if asked is not False else set()
        if self.starts and not asked:
            self.starts = self._likely(self.starts - self._within(_LIKELY_PRICE.finditer(body)), declared, has_others)
        self.digits = self._digits_of(self.starts)

    def _within(self, matches: Iterable[re.Match[str]], group: int = 0) -> set[int]:
        found = (use.start() for each in matches for use in _USE.finditer(self._body, *each.span(group)))
        return self._digits.keys() & found

    def _digits_of(self, starts: Iterable[int]) -> set[int]:
        return {self._digits[start] for start in starts}

    def _with_other_meanings(self) -> Iterator[tuple[int, str]]:
        for reason, pattern in _NEVER_ARGUMENTS.items():
            yield from ((start, reason) for start in self._within(re.finditer(pattern, self._body), 1))
        no_shell = self._within(each for each in re.finditer(_BLOCK, self._body) if _IN_ANOTHER_LANGUAGE.match(each[0]))
        yield from ((start, _AS_SHELL) for start in self._within(_FUNCTION.finditer(self._body)) - no_shell)
        for reason, sign in _SIGNS_IN_CODE.items():
            code = (each for each in _CODE.finditer(self._body) if re.search(sign, each[0]))
            yield from ((start, reason) for start in self._within(code))

    def _likely(self, starts: set[int], declared: int, has_others: bool) -> set[int]:
        """The prose or the front matter must show that there are arguments. They run on from $0 or $1 with no gap."""
        doubtful = self._within(_DOUBTFUL.finditer(self._body))
        plain = self._digits_of(starts - doubtful - self._within(_NO_SIGN.finditer(self._body)))
        if has_others and not plain & {0, 1}:  # Then a hint may describe only $ARGUMENTS.
            return set()
        is_about_money = len(re.findall(r"\$\d[.,]?\d", self._body)) > len(starts) + 1
        if not declared and (is_about_money or not plain & {0, 1}):
            return set()
        sure = self._digits_of(starts - doubtful)
        # A stray $0 would shift every other argument, so it needs a sign of its own.
        is_hinted = declared and not has_others and (0 in sure or declared not in self._digits.values())
        first = 0 if 0 in plain or is_hinted else 1
        last = max(declared, 1)
        while last in sure and last + 1 in sure:
            last += 1
        hinted = range(first, first + declared)
        chosen = {start for start in starts if start not in doubtful or self._digits[start] in hinted}
        return {start for start in chosen if first <= self._digits[start] <= last}

    def changes(self, first: int, first_line: int) -> Iterator[str]:
        """For the report. `first` is the number of the first argument."""
        if self.digits:
            yield f"Taken for arguments: {_listed(self.digits)}. {_COUNTING[first]}"
        left: dict[str | None, list[int]] = {}
        for start in sorted(self._digits.keys() - self.starts):
            left.setdefault(self._reasons.get(start), []).append(start)
        line_ends = [each.start() for each in re.finditer("\n", self._body)] if left else []
        advice = ". If these are arguments, use --positional" if self._asked is None else ""
        for reason, starts in left.items():
            lines = distinct(str(first_line + bisect(line_ends, start)) for start in starts)
            more = f" and {len(lines) - _MOST_LINES:,} more" if len(lines) > _MOST_LINES else ""
            place = f"line{'s' if len(lines) > 1 else ''} {', '.join(lines[:_MOST_LINES])}{more}"
            ending = f", as {reason}" if reason else advice
            yield f"Taken for text: {_listed(self._digits_of(starts))} on {place}{ending}."


def _listed(digits: set[int]) -> str:
    return ", ".join(f"${digit}" for digit in sorted(digits))
