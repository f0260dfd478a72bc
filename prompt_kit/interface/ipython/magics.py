"""`%%prompt`, `%%resource`, `%%partial` and `%prompt`."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from IPython.core.magic import no_var_expand
from IPython.display import display

from ...notebook.session.journal import PythonRun
from ...notebook.session.session import Session, make_current
from ...notebook.syntax.cells import CELL_MAGIC, PARSERS, PromptCell
from ...notebook.syntax.magic_line import HelpAsked, split_words
from ...runtime import api
from ...runtime.catalog.registry import CELL_KINDS, Kind
from ...runtime.collection import Collection
from ...runtime.content.results import PromptResult, ToolResult
from ...runtime.kit_error import KitError
from ...runtime.sqlite import share_new_connections
from ...runtime.text import encodable
from ..verbs.dispatch import read_verb
from ..verbs.verb import FileVerb, LiveOutput, Output
from ..views.conversation import result_html
from ..views.markup import page, small
from ..views.notices import confirmation
from .front_end import FrontEnd
from .internals import has_keyboard, is_captured
from .panes import Panes
from .recorder import Recorder
from .tab_completion import answer_tab
from .transformer import REFUSE, reach_the_magic

MOST_FORMS = 4
"""A cell that defines more tools gets the browser instead."""


class PromptError(KitError):
    """A magic failed. Its message is all there is to see."""

    def _render_traceback_(self) -> list[str]:
        return [f"\x1b[31mPromptError\x1b[0m: {self}"]


class Magics:
    def __init__(self, shell: Any, kit: Collection) -> None:
        self._undo = undo = ExitStack()
        self.session = Session(kit, shell.user_ns, shell.user_ns_hidden)
        self.session.registry.folder.path = Path(shell.starting_dir)
        self.session.notebook_name = Path(os.environ.get("JPY_SESSION_NAME", "")).name or None
        self.headless = False
        """True under `prompt-kit`, where nobody looks at previews and the command gives the verb."""
        self._shell = shell
        self.panes = Panes(shell, self.session, undo)
        front_end, recorder = FrontEnd(shell, self.session, self.panes, undo), Recorder(shell, self.session, undo)
        recorder.before_cell += [front_end.before_cell, self.panes.before_cell]
        # In this order, or the cell would put its own forms in doubt.
        recorder.after_cell += [self.panes.after_cell, self._show_tools]
        self._has_front_end = hasattr(shell, "kernel")
        if self._has_front_end:
            answer_tab(shell.kernel, self.session, undo)
        share_new_connections()
        for kind in CELL_KINDS:
            self._register(shell, "cell", kind, self._cell_magic(kind), PARSERS[kind]().format_help())
        self._register(shell, "line", REFUSE, _refuse, "Explains a misplaced magic.")
        self._register(
            shell, "line", "prompt", lambda line: self._verb(line), "Verbs on the collection: see `%prompt --help`."
        )
        shell.input_transformers_cleanup.insert(0, reach_the_magic)
        undo.callback(shell.input_transformers_cleanup.remove, reach_the_magic)
        for result in (PromptResult, ToolResult):
            shell.display_formatter.formatters["text/html"].for_type(result, lambda each: page(result_html(each)))
        for module, name in (("results", "Results"), ("improving.improvement", "Improvement")):
            shell.display_formatter.mimebundle_formatter.for_type_by_name(f"prompt_kit.evals.{module}", name, _report)
        make_current(self.session)

    def close(self) -> None:
        """Takes the hooks out of the shell. `%reload_ext` must keep the collection, so nothing calls this on unload."""
        self.session.disconnect()
        self._undo.close()

    def _register(self, shell: Any, where: str, name: str, function: Callable[..., None], help_text: str) -> None:
        function.__doc__ = help_text
        shell.register_magic_function(no_var_expand(function), where, name)

    def _cell_magic(self, kind: Kind) -> Callable[[str, str], None]:
        def magic(line: str, body: str) -> None:
            with _explained():
                cell, warnings = self.session.run_cell(kind, *self._as_typed(kind, line, body))
                for warning in warnings:
                    print(f"Warning: {warning}", file=sys.stderr)
                if isinstance(cell, PromptCell) and not (cell.quiet or self.headless):
                    self._run_verb(["show", cell.name])
                elif not (isinstance(cell, PromptCell) or self.headless):
                    _show(Output(*confirmation(cell, self.session.connection)))

        return magic

    def _show_tools(self, run: PythonRun) -> None:
        if self.headless or run.failed_line is not None:
            return
        defined = dict.fromkeys(each.name for _, each in run.changes if (each.kind, each.cause) == ("tool", "author"))
        forms = [["show", "--tool", "--", name] for name in defined if name in self.session.registry.tools]
        for words in forms if len(forms) <= MOST_FORMS else [["list"]]:
            self._run_verb(words, run)

    def _as_typed(self, kind: Kind, line: str, body: str) -> tuple[str, str]:
        """IPython has already stripped `>>> ` and more from what it hands to a magic."""
        typed = self.session.current_run.typed if self.session.current_run else ""
        found = CELL_MAGIC.match(typed)
        return (found["line"].strip(), typed[found.end() :]) if found and found["kind"] == kind else (line, body)

    def _verb(self, line: str) -> None:
        with _explained():
            if not self.headless or line.split()[:1] in (["remove"], ["model"]):
                words = split_words(line)
                self._run_verb(["list", *words] if words in ([], ["--json"]) else words)

    def _run_verb(self, words: list[str], run: PythonRun | None = None) -> None:
        verb, options = read_verb(words, command=False)
        options.live = self._has_front_end and not options.json
        run = run or self.session.current_run
        options.attended = bool(run and run.cell_id) and has_keyboard(self._shell) and not is_captured()
        display_once = _Display()
        if options.live:
            options.show_partial = display_once
        answer = verb.run(options) if isinstance(verb, FileVerb) else verb.run(self.session, options)
        if isinstance(answer, LiveOutput):
            self.panes.show(answer, run)
        else:
            _show(Output(answer.printed(options)) if options.json else answer, display_once)
            if answer.failed:
                raise KitError(f"%prompt {verb.name} failed. The report above says why.")


class _Display:
    """One output of a cell, which each call replaces."""

    def __init__(self) -> None:
        self._handle: Any = None
        self._shown: Output | None = None

    def __call__(self, answer: Output, *, is_last: bool = False) -> None:
        if answer == self._shown:
            return
        self._shown, bundle = answer, {"text/plain": encodable(answer.text), "text/html": page(answer.html or "")}
        if self._handle:
            self._handle.update(bundle, raw=True)
        else:
            self._handle = display(bundle, raw=True, display_id=None if is_last else True)


def _show(answer: Output, where: _Display | None = None) -> None:
    if answer.html is None:
        print(encodable(answer.text))
    else:
        (where or _Display())(answer, is_last=True)
    if answer.note:
        display({"text/plain": answer.note, "text/html": page("".join(map(small, answer.note.split("\n"))))}, raw=True)


def _report(found: Any) -> dict[str, str]:
    """Of an evaluation or a search. Their libraries load only once there is one."""
    from ..views.eval_html import eval_html
    from ..views.eval_text import eval_text
    from ..views.improvement_report import improvement_html, improvement_text

    if hasattr(found, "template"):
        return {"text/plain": improvement_text(found), "text/html": page(improvement_html(found))}
    return {"text/plain": eval_text(found), "text/html": page(eval_html(found))}


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except HelpAsked as asked:
        print(asked)
    except KitError as error:
        raise PromptError(encodable(error.explain())) from None


def _refuse(problem: str) -> None:
    raise PromptError(encodable(problem))


def install(shell: Any) -> Magics:
    """Loading the extension again keeps the collection and its record."""
    if not hasattr(shell, "prompt_kit_magics"):
        shell.prompt_kit_magics = Magics(shell, api.kit)
    magics: Magics = shell.prompt_kit_magics
    return magics
