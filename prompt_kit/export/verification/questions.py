"""What the kernel and the export are both asked, and the kernel's answers."""

import json
import math
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from mcp.types import INTERNAL_ERROR

from ...checks.audit import Audit
from ...checks.locations import Location
from ...clients.connection import CatalogEntry, Connection, without_blanks
from ...clients.stand_ins import stand_ins
from ...notebook.selection.selection import Selection
from ...notebook.selection.statements import CellDefinition
from ...notebook.session.journal import definition_key
from ...notebook.session.session import Session
from ...progress import with_progress
from ...runtime import api
from ...runtime.catalog.handlers import LISTS, completion_params
from ...runtime.catalog.registry import SERVED_KINDS
from ...runtime.catalog.tools import Tool
from ...runtime.errors import Fault, RequestError, is_timeout
from ...runtime.text import Json, encodable
from .fingerprints import Moved, digest, moved_back

EXAMPLE, VARIABLE, DEFINITION, COMPLETION, OTHER = "example", "variable", "definition", "completion", "other result"
OVERRAN = "overran"
STAND_IN_SECONDS = 5
SECONDS_AFTER_OVERRUN = 1
_FROM_IPYTHON = {"exit", "get_ipython", "open", "quit"}


@dataclass(frozen=True, eq=False)
class Question:
    sort: str
    """What the report counts it as."""
    about: str
    """The variable, or the key of the definition."""
    label: str
    """How a message names it. Never with a value, which may be a secret."""
    asking: list[Any]
    """A request's method and parameters, or a subject for `State`."""
    should_work: bool = False
    """Unlike a `kit.get` call, which may be a test of a failure."""
    made_up: bool = False
    """The author never asked for it."""


class Answer(NamedTuple):
    digest: str
    code: int | None = None
    message: str = ""
    """With `code`, an error reply."""


def answer_in(reply: Json, moved: Moved = ()) -> Answer:
    if error := reply.get("error"):
        failed = Answer("error", error["code"], moved_back(error["message"], moved))
        return Answer(OVERRAN) if is_timeout(error) else failed
    if reply["result"].get("isError"):
        return Answer("error", INTERNAL_ERROR, moved_back(reply["result"]["content"][0].get("text", ""), moved))
    return Answer(digest(moved_back(json.dumps(reply["result"], sort_keys=True, ensure_ascii=False), moved)))


def on_variables(session: Session, wanted: set[str]) -> list[Question]:
    # An export has its own of each.
    own = {id(sys.modules["prompt_kit"]), *(id(getattr(api, name)) for name in api.__all__)}
    names = sorted(wanted & session.namespace.keys() - _FROM_IPYTHON)
    names = [name for name in names if id(session.namespace[name]) not in own]
    return [Question(VARIABLE, name, f"the variable {name}", ["variable", name]) for name in names]


def on_state(session: Session, selection: Selection, exported: list[list[Any]]) -> list[Question]:
    """Causes before effects. `exported` holds the kind and the name of each of the export's definitions."""
    settings = ["version", "instructions", "limits", *(["name"] if session.kit.name else [])]
    own = {definition_key(*each): each for each in session.registry.defined(SERVED_KINDS)}
    every = own | {definition_key(*each): each for each in exported}
    from_cells = {each.key for each in selection.kept if isinstance(each, CellDefinition)}
    return [
        *(Question("setting", "kit", f"kit.{name}", ["setting", name]) for name in settings),
        *on_variables(session, selection.variables),
        *(Question("held", key, f"a value inside {key}", ["held", *own[key]]) for key in own if key not in from_cells),
        *(Question(DEFINITION, key, key, ["definition", *each]) for key, each in every.items()),
    ]


class RecordingConnection(Connection):
    """Asks the kernel, and keeps each request with its answer, for the export to be asked the same."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.answers: dict[Question, Answer] = {}
        self._replies: dict[str, Json | RequestError] = {}
        """Those for the target in hand."""
        self._subject = ""
        self._has_overrun = False

    def entry(self, target: str, *, is_tool: bool = False) -> CatalogEntry:
        return self._session.connection.entry(target, is_tool=is_tool)

    def ask_everything(self) -> None:
        registry = self._session.registry
        for method in (each for each in LISTS if registry.tools or each != "tools/list"):
            self._put(Question("list", "kit", f"the reply to {method}", [method, {}]))
        for kind, target in with_progress(registry.offered(), "Asking the kernel"):
            self._subject, self._replies, self._has_overrun = definition_key(kind, target), {}, False
            if kind == "tool":
                self._try_tool(registry.tools[target])
                continue
            with suppress(RequestError):  # Its declarations fail, which the listings will show or not on both sides.
                entry, signature = self.entry(target), self._session.handlers.signature_of(target)
                for question in self._authors_questions(entry):
                    self._put(question)
                Audit(self._session, entry, signature, Location(), lambda *_: None, self).try_values()

    def _try_tool(self, tool: Tool) -> None:
        for number, example in enumerate(tool.examples if tool.read_only else (), start=1):
            params = {"name": tool.name, "arguments": example}
            self._put(self._question(EXAMPLE, f"example {number}", "tools/call", params, should_work=True))

    def again(self, question: Question) -> Answer:
        return self._answer(self._reply(question))

    def request(self, method: str, params: Json | None = None) -> Json:
        """For the audit."""
        if self._has_overrun:
            raise Fault("It has overrun once already.")
        assert params is not None
        given = ", ".join(params.get("arguments", ()))
        sort, label = OTHER, f"with a choice of {given}" if given else "its result"
        if method == "completion/complete":
            sort, label = COMPLETION, f"the suggestions for {params['argument']['name']}"
        if isinstance(reply := self._put(self._question(sort, label, method, params, made_up=True)), RequestError):
            raise reply
        return reply

    def _question(self, sort: str, label: str, method: str, params: Json, **marks: bool) -> Question:
        return Question(sort, self._subject, f"{self._subject} ({label})", [method, params], **marks)

    def _put(self, question: Question) -> Json | RequestError:
        if (key := json.dumps(question.asking, sort_keys=True)) not in self._replies:
            self._replies[key] = self._reply(question)
            self.answers[question] = self._answer(self._replies[key])
            self._has_overrun |= self.answers[question].digest == OVERRAN
        return self._replies[key]

    def _reply(self, question: Question) -> Json | RequestError:
        # A value that the kit made up may be one that the code never ends on.
        seconds = SECONDS_AFTER_OVERRUN if self._has_overrun else STAND_IN_SECONDS if question.made_up else math.inf
        method, params = question.asking
        try:
            return self._session.handlers.request(method, params, timeout=seconds)
        except RequestError as error:
            return error

    def _answer(self, reply: Json | RequestError) -> Answer:
        if isinstance(reply, RequestError):
            return answer_in({"error": {"code": reply.code, "message": encodable(reply.message), "data": reply.data}})
        return answer_in({"result": reply})

    def _authors_questions(self, entry: CatalogEntry) -> Iterator[Question]:
        session, target = self._session, entry.target
        examples = [each | stand_ins(session.handlers, target, each) for each in entry.examples or [{}]]
        for number, values in enumerate(examples, start=1):
            method, params = entry.request_for(without_blanks(values))
            if entry.examples:
                yield self._question(EXAMPLE, f"example {number}", method, params, should_work=True)
            else:
                label = "with stand-in values" if values else "its result"
                is_made_up = bool(values) and (method, params) not in session.request_log.calls(target)
                yield self._question(OTHER, label, method, params, should_work=True, made_up=is_made_up)
            for name in (field.name for field in entry.fields if field.completes):
                others = {other: text for other, text in values.items() if other != name}
                params = completion_params(target, name, "", others)
                label = f"the suggestions for {name}"
                yield self._question(COMPLETION, label, "completion/complete", params, should_work=True)
        for method, params in session.request_log.calls(target):
            sort, call = ("kit.get call", "kit.get") if method == "prompts/get" else (COMPLETION, "kit.complete")
            yield self._question(sort, f"a {call} call in the notebook", method, params)
        if shown := session.connection.last_shown.get(target):
            yield self._question(OTHER, "the last preview", *entry.request_for(without_blanks(shown)))
