"""What the Tab key can know of a prompt cell that is still being written."""

import re
from collections.abc import Callable
from contextlib import suppress

from ..runtime.arguments.signature import Signature
from ..runtime.kit_error import KitError
from ..runtime.templates.names import needs_of
from ..runtime.templates.template import Template
from ..session.session import Session
from ..syntax.expressions import HEADER_NAMES, evaluate, in_kernel
from ..syntax.header import ArgumentLine, split_cell

Suggest = Callable[[str, str, dict[str, str]], list[str]]
"""From an argument's name, the typed text and the other arguments, to its values."""

RULE = re.compile(r"^---[ \t]*$", re.MULTILINE)
_TEXT = re.compile(r'''""".*?(?:"""|\Z)|\'\'\'.*?(?:\'\'\'|\Z)|"[^"\n]*"|'[^'\n]*'|#[^\n]*''', re.DOTALL)
_BRACKETS = re.compile(r"[(\[{][^()\[\]{}]*(?:[)\]}]|\Z)")
_STATEMENT = re.compile(
    r"\s*(?:|example\0|global [\w, ]*|(?P<name>\w+) ?: *(?P<type>[\w.]*)(?P<rest>\0.*| *[=|].*)?)\s*"
)


def reads_as_header(body: str) -> bool:
    """For the text above the cursor in a cell that has no --- line yet."""
    outline, count = _TEXT.sub("", body), 1
    if "{{" in outline or "{%" in outline:
        return False
    while count:
        outline, count = _BRACKETS.subn("\0", outline)
    *above, last = outline.split("\n")
    return all(map(_is_statement, above)) and (last.isidentifier() or _is_statement(last))


def _is_statement(line: str) -> bool:
    if not (found := _STATEMENT.fullmatch(line)):
        return False
    is_label = found["name"] and found["name"][0].isupper() and not found["rest"]  # As in "Role: editor".
    return not is_label or any(each.startswith(found["type"]) for each in ("str", "int", *HEADER_NAMES))


def arguments_as_defined(session: Session, target: str) -> tuple[list[str], Suggest]:
    entry = session.connection.entry(target)

    def suggest(name: str, typed: str, others: dict[str, str]) -> list[str]:
        return session.connection.complete(entry, name, typed, others).values

    return [each.name for each in entry.fields], suggest


def arguments_in_cell(session: Session, name: str, body: str) -> tuple[list[str], Suggest]:
    """The cell may never have run, or have been edited since. Where it cannot be read, its last run counts."""
    owner = f"prompt {name!r}"
    is_all_header = not RULE.search(body) and reads_as_header(body + "\n")
    with suppress(KitError):
        header, template, _ = split_cell(owner, f"{body}\n---" if is_all_header else body, lambda _: False, raw=True)
        if header.arguments:
            return list(header.arguments), _from_header(session, owner, header.arguments)
        if variables := needs_of(Template(owner, template), session.registry.partials.get).variables:
            return [each for each in variables if each not in header.globals], lambda *_: []
    return arguments_as_defined(session, name) if name in session.registry.prompts else ([], lambda *_: [])


def _from_header(session: Session, owner: str, lines: dict[str, ArgumentLine]) -> Suggest:
    def complete(name: str, typed: str, others: dict[str, str]) -> list[str]:
        declarations = {}
        for each, line in lines.items():
            with suppress(Exception):  # Another argument's line may be half written.
                declarations[each] = evaluate(line.source(in_kernel), session.namespace, line.place)
        return list(Signature(owner, declarations).complete(name, typed, others)["values"])

    def suggest(name: str, typed: str, others: dict[str, str]) -> list[str]:
        # It runs the author's sources, so it has the time limit of a request.
        session.context_settings.apply()
        seconds = session.kit.limits.completion_seconds
        with suppress(KitError):
            return list(session.registry.calls.start(owner, lambda: complete(name, typed, others), seconds).result())
        return []

    return suggest
