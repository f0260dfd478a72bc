"""Advice for a tag that was written as in another language, or by a word processor."""

import re

from ...runtime.errors import DefinitionError
from ...runtime.kit_error import Place

_STRING = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_TAG = re.compile(rf"\{{[{{%](?:{_STRING}|.)*?(?:%\}}|\}}\}}+|$)")
_PHRASE = re.compile(r"\{\{-? *([^\W\d][\w'\u2019-]*(?: +\w[\w'\u2019-]*)+) *(?:\||-?\}\})")
_VALID_PHRASE = re.compile(r"(?:not )?\S+(?: (?:and|or|in|not in|is|if|else)(?: not)? \S+)*")

# No valid tag fits a pattern. They are tried in order, on a tag whose strings have been emptied.
_ADVICE = {
    r"^\{\{-? *(?:[#/](?:if|each|unless|for|with)\b|(?:if|elif|else if|for|set) \w|end (?:if|for)\b)": (
        "Double braces only show a value. Write `{% if a %}`, `{% else %}` and `{% endif %}`, "
        "or `{% for item in items %}` and `{% endfor %}`."
    ),
    r"^\{\{> *([\w.-]+)": r'To use a partial, write `{% include "\1" %}`.',
    r"^\{\{!(?:--| )": "A comment stands between {# and #}.",
    r"^\{\{\{ *([\w.]+) *\}\}\}": r"A value has two braces on each side. Write `{{ \1 }}`.",
    r"^\{%[^{}]*[^%{}]\}": "A tag ends with %}.",
    r"^\{%.*\{\{ *([\w.]+) *\}\}": r"Inside a tag, a name needs no braces. Write `\1` for `{{ \1 }}`.",
    r"[\u201c\u201d\u2018\u2019](?<!\w\u2019)": "A template needs straight quotes: \" or '.",
    r"^\{%-? *(else[ _-]*if|elsif)\b": r"Write `elif` for `\1`.",
    r"^\{%-? *(end(?:[ _-]+\w+)?|/\w+|fi|done) *-?%": r"Write `endif` or `endfor` for `\1`, to fit the open tag.",
    r"^\{%-? *unless\b": "Write `if not` for `unless`.",
    r"^\{%-? *(?:each|for ?each|for \w+ of) ": "A loop is `{% for item in items %}`.",
    r"^\{%-? *(assign|let|var) ": r"Write `set` for `\1`.",
    r"([=!]=)=": r"Write `\1` for `\1=`.",
    r"^\{%-? *(?:if|elif) (?:(?!\w\().)*?(?<![=!<>])=(?!=)": "To compare, write `==` for `=`.",
    r"&&|\|\||!(?!=)|\w (?:AND|OR|NOT) \w": "A template says `and`, `or` and `not`, in lower-case words.",
    r"<>|=[<>]|[\u2260\u2264\u2265]|\w (?:eq|equals|ne|is) ['\"\d]": "The comparisons are ==, !=, <, <=, > and >=.",
    r"\w contains ['\"\w]": "Write `b in a` for `a contains b`.",
    r"\?.+:": "Write `b if a else c` for `a ? b : c`.",
    r"^[^\[(]*\| *(\w+): ": r"A filter's arguments go in parentheses. Write `\1(...)`.",
    r"^\{%-? *(?:embed|image|audio) (?!.*within *=).*\bfile *= *([\w-]*[./][\w./-]+)": (
        r'A path needs quotes. Write `file="\1"` for `file=\1`. If it is a variable, add its folder: within="docs".'
    ),
    r"\$([^\W\d]\w*)": r"Write `\1` for `$\1`.",
}


def explain_slips(place: Place) -> DefinitionError | None:
    """For the line of a syntax error: the error with a better fix, if that line has a known slip."""
    for tag in _TAG.findall(place.text[:2000]):
        for pattern, advice in _ADVICE.items():
            if found := re.search(pattern, re.sub(_STRING, '""', tag)):
                return DefinitionError(f"This is not template syntax. {found.expand(advice)}", place)
    for phrase in _PHRASE.findall(place.text[:2000]):
        if not _VALID_PHRASE.fullmatch(" ".join(phrase.split())):
            name = re.sub(r"[ -]+", "_", re.sub("['\u2019]", "", phrase))
            fix = f"Write `{name}` for `{phrase}`. If a word is meant as a filter, put a | before it."
            return DefinitionError(f"A name cannot hold a space. {fix}", place)
    return None
