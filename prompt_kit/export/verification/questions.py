"""What the kernel and the export are both asked."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from ...authoring.peer import without_blanks
from ...authoring.progress import tracked
from ...authoring.session import Session
from ...authoring.stand_ins import stand_ins
from ...runtime.arguments import Later
from ...runtime.errors import RequestError
from ...runtime.handlers import completion_params
from ...runtime.text import Json
from ..selection import Selection
from ..statements import key

EXAMPLE, VARIABLE, DEFINITION = "example", "variable", "definition"
STAND_IN_SECONDS = 5


@dataclass(frozen=True, eq=False)
class Question:
    sort: str
    """What the report counts it as."""
    about: str
    """The variable, or the key of the definition."""
    label: str
    """How a message names it. Never with a value, which may be a secret."""
    asking: list[Any]
    should_work: bool = False
    """Unlike a `kit.get` call, which may be a test of a failure."""
    made_up: bool = False
    """The author never asked for it."""

    @property
    def asking_briefly(self) -> list[Any]:
        """A value that the kit made up may be one that the code never ends on."""
        return [*self.asking, STAND_IN_SECONDS] if self.made_up else self.asking


def on_definitions(definitions: Iterable[tuple[Any, str]]) -> list[Question]:
    return [
        Question(DEFINITION, key(kind, name), key(kind, name), ["definition", kind, name]) for kind, name in definitions
    ]


def on_data(session: Session, selection: Selection) -> list[Question]:
    settings = ["version", "instructions", "limits", *["name"] * bool(session.kit.name)]
    return [
        *(Question("setting", "kit", f"kit.{name}", ["setting", name]) for name in settings),
        *(Question(VARIABLE, name, f"the variable {name}", ["variable", name]) for name in sorted(selection.lasting)),
        *(
            Question(VARIABLE, key("prompt", name), f"the global {each} of {prompt.label}", ["global", name, each])
            for name, prompt in sorted(session.registry.prompts.items())
            for each, value in getattr(prompt, "globals", {}).items()
            if not isinstance(value, Later)
        ),
    ]


def on_requests(session: Session) -> list[Question]:
    registry = session.registry
    targets = [*sorted(registry.prompts), *(resource.uri for resource in registry.public_resources())]
    unique: dict[str, Question] = {}
    for target in tracked(targets, "Choosing requests"):
        with suppress(RequestError):  # Its declarations fail, which the listings will show or not on both sides.
            for question in _requests(session, target):
                unique.setdefault(json.dumps(question.asking, sort_keys=True), question)
    return list(unique.values())


def _requests(session: Session, target: str) -> Iterator[Question]:
    entry = session.peer.entry(target)
    subject = key("prompt" if entry.is_prompt else "resource", target)

    def question(sort: str, label: str, method: str, params: Json) -> Question:
        return Question(sort, subject, f"{subject} ({label})", ["request", method, params])

    def result(sort: str, label: str, values: dict[str, str]) -> Question:
        return question(sort, label, *entry.request_for(without_blanks(values)))

    examples = [each | stand_ins(session.handlers, target, each) for each in entry.examples or [{}]]
    for number, values in enumerate(examples, start=1):
        if entry.examples:
            yield replace(result(EXAMPLE, f"example {number}", values), should_work=True)
        else:
            asked = result("other result", "with stand-in values" if values else "its result", values)
            is_authors = tuple(asked.asking[1:]) in session.asked.calls(target)
            yield replace(asked, should_work=True, made_up=bool(values) and not is_authors)
        for name in (field.name for field in entry.fields if field.completes):
            others = {other: text for other, text in values.items() if other != name}
            params = completion_params(target, name, "", others)
            asked = question("completion", f"the suggestions for {name}", "completion/complete", params)
            yield replace(asked, should_work=True)
    for method, params in session.asked.calls(target):
        sort, call = ("kit.get call", "kit.get") if method == "prompts/get" else ("completion", "kit.complete")
        yield question(sort, f"a {call} call in the notebook", method, params)
    if shown := session.peer.last_shown.get(target):
        yield result("other result", "the last preview", shown)
