"""Splits a docstring into its description and what it says of each argument: Google, NumPy, Sphinx or epydoc style."""

import inspect
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

_OF_ARGUMENTS = r"(?:keyword |other )?(?:args?|arguments?|params?|parameters?)|kwargs"
_OF_OUTCOMES = r"returns?|yields?|raises?|throws"
_TITLES = (
    rf"{_OF_ARGUMENTS}|{_OF_OUTCOMES}|receives?|exceptions?|warns?|warnings?|attributes|methods|examples?|usage|notes?"
    r"|see also|references|todo|deprecated|attention|caution|danger|hint|important|tip"
)
_ARGUMENT_TAGS = r"param|parameter|arg|argument|key|keyword|kwarg|kwparam"
_TAGS = (
    rf"{_ARGUMENT_TAGS}|{_OF_OUTCOMES}|[ry]?type|returntype|except|exception|[ic]?var|vartype|meta|note|see|seealso"
    r"|example|warning|todo|author|version|since|deprecated"
)

_GOOGLE = re.compile(rf"({_TITLES}) ?:$|({_OF_ARGUMENTS}|{_OF_OUTCOMES}): +(\S.*)", re.IGNORECASE)
_NUMPY = re.compile(rf"({_TITLES}):?$", re.IGNORECASE)
_UNDERLINE = re.compile(r"(-{3,}|={3,})$")
_SPHINX = re.compile(rf":({_TAGS})\b([^:`]*):(?!`)(.*)", re.IGNORECASE)
_EPYDOC = re.compile(rf"@({_TAGS})\b((?: +[*\w.]+)?) *:?(.*)", re.IGNORECASE)
_DIRECTIVE = re.compile(r"\.\. [\w-]+::|>>> ")
_NAMES = r"(?:[-*] +)?([*`]*\w+[*`]*(?:, *[*`]*\w+[*`]*)*)"
_GOOGLE_ENTRY = re.compile(rf"{_NAMES} *(?:\(.*?\))? *(?::| --? )(.*)")
_NUMPY_ENTRY = re.compile(rf"{_NAMES} *(?::(.*))?$")


@dataclass
class Docstring:
    description: str | None = None
    arguments: dict[str, str] = field(default_factory=dict)


def read_docstring(text: str) -> Docstring:
    lines = inspect.cleandoc(text).splitlines()
    found, prose, at = Docstring(), [], 0
    while at < len(lines):
        end, entries = _numpy_section(lines, at) or _google_section(lines, at) or _field(lines, at) or (at, {})
        if end == at:
            prose.append(lines[at])
        elif not lines[end - 1].strip() and prose and prose[-1].strip():
            prose.append("")  # The paragraphs on either side stay apart.
        found.arguments |= {name: " ".join(words.split()) for name, words in entries.items() if words.strip()}
        at = max(end, at + 1)
    found.description = "\n".join(prose).strip() or None
    return found


Section = tuple[int, dict[str, str]]
"""The line after its end, and the arguments that it describes."""


def _numpy_section(lines: list[str], at: int) -> Section | None:
    title = _NUMPY.match(lines[at].strip())
    if not (title and _is_underlined(lines, at)):
        return None
    ends = (each for each in range(at + 2, len(lines)) if _is_underlined(lines, each))
    end = next(ends, len(lines))
    entries: dict[str, str] = {}
    for head, below in _entries(lines[at + 2 : end]) if _is_of_arguments(title[1]) else ():
        if entry := _NUMPY_ENTRY.match(head):
            # What follows the colon is the type, unless it is all there is and reads as a sentence.
            beside = entry[2] if entry[2] and entry[2].endswith(".") else ""
            entries |= dict.fromkeys(re.findall(r"\w+", entry[1]), below.strip() or beside)
    return end, entries


def _google_section(lines: list[str], at: int) -> Section | None:
    title = _GOOGLE.match(lines[at].strip())
    if not title:
        return None
    is_of_arguments = _is_of_arguments(title[1] or title[2])
    if title[3] and at == 0 and not is_of_arguments:
        return None  # "Returns: the rules." is this function's summary.
    end = _end_of_block(lines, at)
    if not title[3] and not "".join(lines[at + 1 : end]).strip():
        # Entries lose their indent where the section opens the docstring, and some people give them none.
        while _continues(lines, end) and (not is_of_arguments or _GOOGLE_ENTRY.match(lines[end].strip())):
            end = _end_of_block(lines, end)
            if not lines[end - 1].strip():
                break
    body = lines[at + 1 : end]
    if title[3]:
        margin = _indent(body[0]) if body and _GOOGLE_ENTRY.match(body[0].strip()) else 0
        body = [" " * margin + title[3], *body]
    entries: dict[str, str] = {}
    for head, below in _entries(body) if is_of_arguments else ():
        if entry := _GOOGLE_ENTRY.match(head):
            entries |= dict.fromkeys(re.findall(r"\w+", entry[1]), f"{entry[2]} {below}")
    return end, entries


def _field(lines: list[str], at: int) -> Section | None:
    """One of Sphinx's or epydoc's, or else a directive or a doctest."""
    line = lines[at].strip()
    found = _SPHINX.match(line) or _EPYDOC.match(line)
    if not (found or _DIRECTIVE.match(line)):
        return None
    end = _end_of_block(lines, at)
    while lines[end - 1].strip() and _continues(lines, end):  # Its paragraph goes on, with no indent.
        end = _end_of_block(lines, end)
    if not found:
        return end, {}
    tag, subject, words = found.groups()
    names = re.findall(r"\w+", re.sub(r"\(.*\)", "", subject))[-1:] if re.fullmatch(_ARGUMENT_TAGS, tag.lower()) else []
    return end, dict.fromkeys(names, " ".join([words, *lines[at + 1 : end]]))


def _entries(lines: list[str]) -> Iterator[tuple[str, str]]:
    """The first line of each, and what is indented below it."""
    at = 0
    while at < len(lines):
        end = _end_of_block(lines, at) if lines[at].strip() else at + 1
        yield lines[at].strip(), " ".join(lines[at + 1 : end])
        at = end


def _end_of_block(lines: list[str], at: int) -> int:
    """Past the lines below that are blank, or indented further."""
    margin = _indent(lines[at])
    ends = (each for each in range(at + 1, len(lines)) if lines[each].strip() and _indent(lines[each]) <= margin)
    return next(ends, len(lines))


def _continues(lines: list[str], at: int) -> bool:
    if at == len(lines):
        return False
    line = lines[at].strip()
    return not (_GOOGLE.match(line) or _SPHINX.match(line) or _EPYDOC.match(line) or _is_underlined(lines, at))


def _is_underlined(lines: list[str], at: int) -> bool:
    return bool(lines[at].strip() and at + 1 < len(lines) and _UNDERLINE.match(lines[at + 1].strip()))


def _is_of_arguments(title: str) -> bool:
    return bool(re.fullmatch(_OF_ARGUMENTS, title.lower()))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
