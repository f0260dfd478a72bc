"""Refuses an export that would write or call a model again at each start."""

from collections.abc import Iterable
from pathlib import Path

from ..notebook.selection.statements import Code, Statement
from ..notebook.selection.steps import Step
from ..notebook.tracking.outside import Act
from .refusal import AFRESH, FREEZE, KEEP, ExportRefused, listed

WAYS_OUT = f"""Change each in one of these ways, and then {AFRESH}:
- To ship its result, {FREEZE}.
- If it should run at each start, {KEEP}.
- A vector store or a database cannot be frozen. Build it on disk in one cell, and open it in another:
    Chroma.from_documents(chunks, embeddings, persist_directory="store")
  and then
    #| keep
    store = Chroma(persist_directory="store", embedding_function=embeddings)
  The second cell needs `#| keep` only if opening the store touches its files or its server, as with Chroma."""
LOAD_FIRST = f"Move `%load_ext prompt_kit` to the top of the notebook, and {AFRESH}."


def in_words(act: Act, subject: str, folder: Path) -> str:
    path = Path(subject)
    return f"{act} {path.relative_to(folder).as_posix() if path.is_relative_to(folder) else subject}"


def quoted(steps: Iterable[tuple[Code, Step]], folder: Path) -> list[str]:
    return [
        f"{code.where_is(step.node)}  ({'; '.join(in_words(*each, folder) for each in step.harm.items())})"
        + frozen_note(code)
        for code, step in steps
    ]


def frozen_note(statement: Statement | None) -> str:
    if isinstance(statement, Code) and statement.cell.frozen is not None:
        return " (its cell is frozen, but this line travels as code: bind the result to a name on the line above)"
    return ""


def refuse_harm(steps: list[tuple[Code, Step]], folder: Path) -> None:
    if unknown := [(code, step) for code, step in steps if Act.UNKNOWN in step.acts]:
        problem = "the server needs these lines, and the kit did not see whether they wrote files or called a model"
        raise ExportRefused(f"Nothing was written or run: {problem}.{listed(quoted(unknown, folder))}\n{LOAD_FIRST}")
    if steps:
        problem = "the server needs these lines, so each start would write or pay again"
        lines = listed(quoted(steps, folder), len(steps))
        raise ExportRefused(f"Nothing was written or run: {problem}.{lines}\n{WAYS_OUT}")
