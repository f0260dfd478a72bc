"""A template: parsed and compiled on first use, and rendered to messages."""

import linecache
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any, ClassVar

import jinja2
from jinja2 import nodes
from jinja2.runtime import Context

from ..content.composing import Composer
from ..content.parts import Turn
from ..content.results import text_message
from ..errors import DefinitionError, Fault
from ..kit_error import TEMPLATE_FILE, Place
from ..text import Json, without_blank_edges
from .output import Inserted, Tagged, parts_of
from .parser import RAW_FIX, ExplainedSyntaxError, Parsed, TemplateParser
from .rendering import OBJECT_SIZE, RENDERING, Rendering, check_size
from .sandbox import INSERTIONS, SANDBOX, MissingPartial


@dataclass(eq=False)
class Template:
    owner: str
    text: str
    first_line: int = 1
    """Where the text starts in its cell."""
    raw: bool = False
    is_partial: bool = False
    explain_slips: ClassVar[Callable[[Place], DefinitionError | None] | None] = None
    """A notebook sets this, to say more about a syntax error than a server needs to."""

    def __post_init__(self) -> None:
        if not isinstance(self.text, str):
            raise DefinitionError(f"The template of {self.owner} is {type(self.text).__name__}. Give a string.")

    def source(self) -> Any:
        return self.text, self.raw

    @cached_property
    def _lines(self) -> list[str]:
        return self.text.split("\n")

    def place(self, line: int) -> Place:
        index = min(max(line - self.first_line, 0), len(self._lines) - 1)
        return Place(self.owner, self.first_line + index, self._lines[index])

    @cached_property
    def parsed(self) -> Parsed:
        if self.raw:
            return Parsed(nodes.Template([]))
        # The newline that a partial loses must be its own, never the end of a value.
        ending = "\n" if self.is_partial and not self.text.endswith("\n") else ""
        with self._explaining_syntax():
            return TemplateParser(SANDBOX, self.text + ending, self.first_line).parsed()

    @property
    def files(self) -> dict[str, tuple[str, int]]:
        return self.parsed.files if "file" in self.text else {}  # Spares most templates the parse.

    @cached_property
    def compiled(self) -> jinja2.Template:
        filename = f"{TEMPLATE_FILE}{self.owner} #{id(self)}>"  # Another collection may have one of this name.
        with self._explaining_syntax():
            code = SANDBOX.compile(self.parsed.tree, None, filename)
        lines = [""] * (self.first_line - 1) + self._lines
        linecache.cache[filename] = (len(self.text), None, lines, filename)
        weakref.finalize(self, linecache.cache.pop, filename, None).atexit = False
        compiled = jinja2.Template.from_code(SANDBOX, code, SANDBOX.globals)  # make_globals() is slow to read.
        if self.is_partial:
            compiled.root_render_func = _as_partial(compiled.root_render_func)
        return compiled

    @contextmanager
    def _explaining_syntax(self) -> Iterator[None]:
        try:
            yield
        except jinja2.TemplateSyntaxError as error:
            if Template.explain_slips and (slip := Template.explain_slips(self.place(error.lineno))):
                raise slip from None
            if isinstance(error, ExplainedSyntaxError):
                raise DefinitionError(str(error.message), self.place(error.lineno)) from None
            reason = str(error.message).replace("end of print statement", "}}").replace("end of statement block", "%}")
            problem = f"This is not template syntax: {reason.rstrip('.')}. {RAW_FIX}"
            raise DefinitionError(problem, self.place(error.lineno)) from None
        except AssertionError:  # Jinja cannot compile {% set x | f(variable) %}.
            fix = "Apply a filter that takes a variable after the {% endset %}."
            raise DefinitionError(f"Jinja cannot compile this template. {fix}", self.place(1)) from None
        except (RecursionError, SyntaxError):
            raise DefinitionError("This template nests too deep. Split it into partials.", self.place(1)) from None

    def render(self, variables: dict[str, Any], composer: Composer, partials: Mapping[str, "Template"]) -> list[Json]:
        rendering = Rendering(composer, partials, marks_values=INSERTIONS.get() is not None)
        reset = RENDERING.set(rendering)
        try:
            if self.raw:
                return _messages([self.text], rendering)
            chunks: Any = self.compiled.generate(variables)
            try:
                return _messages(chunks, rendering)
            except Fault as error:
                chunks.throw(error)  # A limit on the output then names the line that the template had reached.
                raise
        except MissingPartial as error:
            raise DefinitionError(str(error.message)).with_traceback(error.__traceback__) from None
        except jinja2.UndefinedError as error:
            error.add_note("Check the spelling. For a key or an attribute that may be absent, use | default(...).")
            raise
        finally:
            RENDERING.reset(reset)


class _EndOfPartial(str):
    """Tells a partial that the one it extends has already lost the final newline."""


def _as_partial(render: Callable[[Context], Iterator[Any]]) -> Callable[[Context], Iterator[Any]]:
    def render_partial(context: Context) -> Iterator[Any]:
        rendering = RENDERING.get()
        deepest = rendering.limits.partial_depth
        if rendering.partial_depth >= deepest:
            raise Fault(f"partials nest beyond the limit of {deepest}. Does one include itself?")
        rendering.partial_depth += 1
        try:
            held: Any = ""
            for part in parts_of(render(context)):
                if part or isinstance(part, _EndOfPartial):
                    yield held if isinstance(held, str) else Tagged([held])
                    held = part
            if isinstance(held, str) and held.endswith("\n"):
                held = type(held)(held[:-1].removesuffix("\r"))
            yield held if isinstance(held, str) else Tagged([held])
            yield _EndOfPartial()
        finally:
            rendering.partial_depth -= 1

    return render_partial


def _messages(chunks: Iterable[Any], rendering: Rendering) -> list[Json]:
    messages: list[Json] = []
    role, size = "user", 0
    pending: list[str] = []

    def end_text() -> None:
        text = "".join(pending)
        start, end = without_blank_edges(text)
        if end:
            if (insertions := INSERTIONS.get()) is not None:
                offsets = zip(accumulate(map(len, pending), initial=-start), pending, strict=False)
                insertions += [(len(messages), at, str.__str__(each)) for at, each in offsets if type(each) is Inserted]
            messages.append(text_message(role, text[start:end]))
        pending.clear()

    for part in parts_of(chunks):
        if not isinstance(part, str):
            check_size(len(messages) * OBJECT_SIZE)
            end_text()
            if isinstance(part, Turn):
                role = part.role
            else:
                messages.append({"role": role, "content": part})
        elif part or type(part) is Inserted:  # No limit would stop a loop from piling up empty texts.
            size += len(part)
            rendering.limits.check_result(size)
            pending.append(part)
    end_text()
    return messages
