"""`%%prompt`, `%%resource`, `%%partial` and `%prompt`."""

import io
import os
import re
import sys
import tokenize
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from IPython.core.magic import no_var_expand
from IPython.display import display

from ..authoring.cells import PARSERS, PromptCell
from ..authoring.journal import DIRECTIVE
from ..authoring.magic_line import HelpAsked, split_words
from ..authoring.peer import Preview
from ..authoring.session import Session
from ..runtime.api import kit
from ..runtime.errors import DefinitionError, KitError, Place
from ..runtime.registry import CELL_KINDS, Kind
from ..runtime.results import PromptResult
from ..runtime.text import mended
from ..views.conversation import conversation
from ..views.markup import page, small
from .recorder import Recorder
from .sqlite import share_connections
from .stage import Stage
from .tab_completion import install_matcher
from .verbs import read_verb
from .verbs.verb import Answer, FileVerb, Live

_CELL_MAGIC = re.compile(
    r"(?P<above>(?:[ \t]*(?:#.*)?\r?\n)*)[ \t]*%%(?P<kind>prompt|resource|partial)(?=\s|\Z)(?P<line>.*)\n?"
)
_MAGIC_BELOW = re.compile(r"^%%(prompt|resource|partial) ", re.MULTILINE)
_VERB_LINE = re.compile(r"%prompt[ \t]+(\S.*\?)\s*")


class PromptError(KitError):
    """A magic failed. Its message is all there is to see."""

    def _render_traceback_(self) -> list[str]:
        return [f"\x1b[31mPromptError\x1b[0m: {self}"]


class Magics:
    def __init__(self, shell: Any) -> None:
        self.session = Session(kit, shell.user_ns, shell.user_ns_hidden)
        self.session.registry.folder.path = Path(shell.starting_dir)
        self.session.notebook_name = Path(os.environ.get("JPY_SESSION_NAME", "")).name or None
        self.unattended = False
        """True under `prompt-kit`, where nobody looks at previews and the command gives the verb."""
        self._recorder = Recorder(shell, self.session)
        self.stage = Stage(shell, self.session)
        self._has_front_end = hasattr(shell, "kernel")
        install_matcher(shell, self.session)
        share_connections()
        for kind in CELL_KINDS:
            self._register(shell, "cell", kind, self._cell_magic(kind), PARSERS[kind]().format_help())
            self._register(shell, "line", f"%{kind}", _misplaced(kind), f"%%{kind} must start its cell.")
        self._register(
            shell, "line", "prompt", lambda line: self._verb(line), "Verbs on the collection: see `%prompt --help`."
        )
        shell.input_transformers_cleanup.insert(0, _reach_the_magic)
        shell.display_formatter.formatters["text/html"].for_type(PromptResult, _result_html)

    def _register(self, shell: Any, where: str, name: str, function: Callable[..., None], help_text: str) -> None:
        function.__doc__ = help_text
        shell.register_magic_function(no_var_expand(function), where, name)

    def _cell_magic(self, kind: Kind) -> Callable[[str, str], None]:
        def magic(line: str, body: str) -> None:
            with _explained():
                cell, warnings = self.session.run_cell(kind, *self._as_typed(kind, line, body))
                for warning in warnings:
                    print(f"Warning: {warning}", file=sys.stderr)
                if isinstance(cell, PromptCell) and not (cell.quiet or self.unattended):
                    self._run_verb(["show", cell.name])

        return magic

    def _as_typed(self, kind: Kind, line: str, body: str) -> tuple[str, str]:
        """IPython has already stripped `>>> ` and more from what it hands to a magic."""
        typed = self.session.current_run.typed if self.session.current_run else ""
        found = _CELL_MAGIC.match(typed)
        if not found or found["kind"] != kind:
            return line, body
        if comment := found["above"].strip():
            raise _not_first(kind, Place("this cell", 1, comment.partition("\n")[0]))
        return found["line"].strip(), typed[found.end() :]

    def _verb(self, line: str) -> None:
        with _explained():
            if not self.unattended or line.split()[:1] == ["remove"]:
                words = split_words(line)
                self._run_verb(["list", *words] if words in ([], ["--json"]) else words)

    def _run_verb(self, words: list[str]) -> None:
        verb, options = read_verb(words, command=False)
        options.live = self._has_front_end and not options.json
        answer = verb.run(options) if isinstance(verb, FileVerb) else verb.run(self.session, options)
        if isinstance(answer, Live):
            self.stage.show(answer.subject, answer.build(self.stage.vacate(answer.subject)), answer.patience)
        else:
            _show(Answer(answer.printed(options)) if options.json else answer)
            if answer.failed:
                raise KitError(f"%prompt {verb.name} failed. The report above says why.")


def _show(answer: Answer) -> None:
    if answer.html is None:
        print(mended(answer.text))
    else:
        display({"text/plain": mended(answer.text), "text/html": page(answer.html)}, raw=True)
    if answer.aside:
        display(
            {"text/plain": answer.aside, "text/html": page("".join(map(small, answer.aside.split("\n"))))}, raw=True
        )


def _result_html(result: PromptResult) -> str:
    return page(conversation(Preview(result.name, result.arguments, result.wire)))


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except HelpAsked as asked:
        print(asked)
    except KitError as error:
        raise PromptError(mended(error.explain())) from None


def _not_first(kind: str, place: Place | None) -> DefinitionError:
    return DefinitionError(f"%%{kind} must come first in its cell. Move what is above it to another cell.", place)


def _misplaced(kind: Kind) -> Callable[[str], None]:
    def magic(line: str) -> None:
        raise PromptError(str(_not_first(kind, None)))

    return magic


def _reach_the_magic(lines: list[str]) -> list[str]:
    """Gets a cell to its magic where IPython would not: below a comment, with no body, or ending in `?`."""
    text = "".join(lines)
    if (directive := DIRECTIVE.match(text)) and re.match(r"%%(?!prompt|resource|partial)", text[directive.end() :]):
        return text[directive.end() :].splitlines(keepends=True)  # IPython wants a cell magic on the first line.
    if found := _CELL_MAGIC.match(text):
        body = text[found.end() :] or "\n"
        return [f"get_ipython().run_cell_magic({found['kind']!r}, {found['line'].strip()!r}, {body!r})\n"]
    below = _MAGIC_BELOW.search(text)
    if below and not text.lstrip().startswith("%%") and not _ends_inside_a_string(text[: below.start()]):
        return [f"get_ipython().run_line_magic('%{below[1]}', '')\n"]
    asks = (_VERB_LINE.fullmatch(line) for line in lines)
    return [
        f"get_ipython().run_line_magic('prompt', {ask[1]!r})\n" if ask else line
        for ask, line in zip(asks, lines, strict=True)
    ]


def _ends_inside_a_string(code: str) -> bool:
    try:
        list(tokenize.generate_tokens(io.StringIO(code).readline))
    except (tokenize.TokenError, SyntaxError):
        return True
    return False


def install(shell: Any) -> Magics:
    """Loading the extension again keeps the collection and its record."""
    if not hasattr(shell, "prompt_kit_magics"):
        shell.prompt_kit_magics = Magics(shell)
    magics: Magics = shell.prompt_kit_magics
    return magics
