"""Pins what the examples give, and compares later runs with that."""

import difflib
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from mcp.types import INVALID_PARAMS

from ..clients.connection import Values, without_blanks
from ..notebook.session.session import Session
from ..progress import with_progress
from ..runtime.catalog.tools import Tool
from ..runtime.content.results import Failed, text_message
from ..runtime.errors import RequestError
from ..runtime.hints import shorten
from ..runtime.text import Json, as_arguments, encodable, to_json
from .findings import Finding, values_text
from .locations import Location
from .secrets import SecretFinder
from .snapshot_file import Snapshot, Snapshots, pinned_message, read_snapshots, write_snapshots

MOST_TRIES = 12
TRYING_SECONDS = 2
CLOCK_SECONDS = 1.05
"""Between the first try and the last, so that a clock which shows whole seconds has moved."""
MOST_DIFF_LINES = 60
_DATE_FORMATS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%H:%M"),
    *("%d %B %Y", "%d %b %Y", "%B %d, %Y", "%b %d, %Y", "%A, %B %d", "%A %d %B"),
)
_UPDATE = "run check --update"


@dataclass
class _Case:
    prompt: str
    values: Values
    location: Location
    index: int
    ask: Callable[[], list[Json]]
    """Gives the messages to pin."""
    now: Snapshot | None = None
    """None where it does not render."""
    error: RequestError | None = None

    def finding(self, rule: str, problem: str, fix: str, detail: str = "") -> Finding:
        place = self.location.of_example(self.index) if self.values else self.location.place
        return Finding(rule, self.prompt, f"The result with {values_text(self.values)} {problem}.", fix, place, detail)

    def varying(self) -> Finding:
        fix = f"To pin it, make what varies an argument, give that a value in the example, and {_UPDATE}."
        return self.finding("result-varies", "varies by itself, so it is not pinned", fix)

    def failing(self, *, has_older: bool) -> Finding:
        assert self.error
        outcome = "keeps its old snapshot" if has_older else "is not pinned"
        fault = "the example's values" if self.error.code == INVALID_PARAMS and self.values else "what fails"
        problem = f"{outcome}, since it does not render: {self.error.message.rstrip('.')}"
        return self.finding("not-pinned", problem, f"Fix {fault}, and {_UPDATE} again.")


class SnapshotChecker:
    """Make it first: a file that cannot be read should stop a check before the long part."""

    def __init__(self, session: Session, path: Path, secret_finder: SecretFinder) -> None:
        self._session, self._secret_finder = session, secret_finder
        self.path = path
        self.saved = read_snapshots(path)
        self.pinned = 0
        self._cases: list[_Case] = []

    def add(self, prompt: str, examples: list[Values], location: Location) -> None:
        for index, values in enumerate(map(without_blanks, examples)):
            self._cases.append(_Case(prompt, values, location, index, partial(self._get, prompt, values)))

    def add_tool(self, tool: Tool, location: Location) -> None:
        """The names have a space, which no prompt's has."""
        definition = [text_message("definition", to_json(tool.listing(), indent=2))]
        self._cases.append(_Case(f"definition of {tool.name}", {}, location, 0, lambda: definition))
        for index, example in enumerate(tool.examples if tool.read_only else ()):
            asking = partial(self._call, tool.name, example)
            self._cases.append(_Case(f"tool {tool.name}", as_arguments(example), location, index, asking))

    def location_of(self, subject: str) -> Location:
        return next((each.location for each in self._cases if each.prompt == subject), Location())

    def _get(self, name: str, values: Values) -> list[Json]:
        return list(self._session.connection.request("prompts/get", {"name": name, "arguments": values})["messages"])

    def _call(self, name: str, arguments: Json) -> list[Json]:
        result = self._session.connection.request("tools/call", {"name": name, "arguments": arguments})
        if isinstance(result, Failed):
            raise result.error
        return [{"role": "tool", "content": each} for each in result.get("content", ())]

    def update(self) -> Iterator[Finding]:
        for case in self._cases:
            case.now = self._take(case)
        time.sleep(CLOCK_SECONDS)
        snapshots: Snapshots = {}
        for case in with_progress(self._cases, "Pinning results"):
            if case.now and self._varies(case):
                case.now = Snapshot(arguments=case.now.arguments, varies=True)
                yield case.varying()
            if not case.now:
                yield case.failing(has_older=self._saved_for(case) is not None)
            # An example that is broken for now keeps what it had.
            if kept := case.now or self._saved_for(case):
                snapshots.setdefault(case.prompt, []).append(kept)
                self.pinned += not kept.varies
        if snapshots != self.saved:
            write_snapshots(self.path, snapshots)

    def compare(self) -> Iterator[Finding]:
        unmatched = {prompt: list(snapshots) for prompt, snapshots in (self.saved or {}).items()}
        for case in self._cases:
            if (saved := self._saved_for(case)) and saved in unmatched[case.prompt]:
                unmatched[case.prompt].remove(saved)
        for case in with_progress(self._cases, "Comparing snapshots"):
            others = unmatched.get(case.prompt)
            saved = self._saved_for(case) or (others.pop(0) if others else None)  # The example itself was edited.
            if saved is None:
                yield case.finding("snapshot-missing", f"is not in {self.path.name}", f"To pin it, {_UPDATE}.")
            elif saved.varies:
                yield case.varying()
            elif now := self._take(case):
                self.pinned += 1
                if now != saved:
                    fix = f"If that is meant, {_UPDATE}."
                    yield case.finding("snapshot-changed", "differs from its snapshot", fix, _diff(saved, now))
        for prompt, snapshots in unmatched.items():
            for saved in snapshots:
                problem = f"The snapshot with {values_text(saved.arguments)} has lost its example or its prompt."
                yield Finding("snapshot-changed", prompt, problem, f"If that is meant, {_UPDATE}.")

    def _saved_for(self, case: _Case) -> Snapshot | None:
        arguments = self._arguments(case)
        return next((each for each in (self.saved or {}).get(case.prompt, ()) if each.arguments == arguments), None)

    def _arguments(self, case: _Case) -> Values:
        return {name: self._scrubbed(text) for name, text in case.values.items()}

    def _take(self, case: _Case) -> Snapshot | None:
        try:
            messages = [pinned_message(message, self._scrubbed) for message in case.ask()]
        except RequestError as error:
            case.error = error
            return None
        return Snapshot(arguments=self._arguments(case), messages=messages)

    def _scrubbed(self, text: str) -> str:
        """The file is committed, and compared on other machines."""
        folder = self._session.registry.folder.path
        text = text.replace(str(folder), "‹notebook folder›") if len(folder.parts) > 2 else text
        return encodable(self._secret_finder.masked(text))

    def _varies(self, case: _Case) -> bool:
        deadline = time.monotonic() + TRYING_SECONDS
        for _ in range(MOST_TRIES):
            if self._take(case) != case.now:
                return True
            if time.monotonic() > deadline:
                break
        return _tells_the_time(case)


def _tells_the_time(case: _Case) -> bool:
    """No number of tries would catch today's date, so look for it."""
    assert case.now
    shown = "\n".join(case.now.lines())
    written = case.location.cell.text if case.location.cell else ""
    stamps = {moment.strftime(form) for moment in (datetime.now(), datetime.now(UTC)) for form in _DATE_FORMATS}
    stamps |= {re.sub(r"(?<!\S)0(?=\d[ ,]|\d$)", "", stamp) for stamp in stamps}  # May 5, as well as May 05.
    return any(stamp in shown and stamp not in written for stamp in stamps)


def _diff(saved: Snapshot, now: Snapshot) -> str:
    lines = list(difflib.unified_diff(_visible(saved), _visible(now), "snapshot", "now", n=2, lineterm=""))
    more = [f"… and {len(lines) - MOST_DIFF_LINES:,} more lines"] if len(lines) > MOST_DIFF_LINES else []
    return "\n".join([*(shorten(line, 2000) for line in lines[:MOST_DIFF_LINES]), *more])


def _visible(snapshot: Snapshot) -> list[str]:
    """So that a change in white space alone can be seen."""
    return [re.sub(r"(?<!\s)\s+\Z", lambda space: repr(space[0]), line) for line in snapshot.lines()]
