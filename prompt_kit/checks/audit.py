"""The completion audit: tries one prompt or resource with what its sources offer, and finds the value at fault."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from urllib.parse import unquote

from jinja2 import UndefinedError
from mcp.types import INVALID_PARAMS

from ..clients.connection import CatalogEntry, Completion, Connection, Values, without_blanks
from ..notebook.session.choices import is_a_number_among
from ..notebook.session.session import Session
from ..runtime.arguments.signature import Argument, Signature
from ..runtime.arguments.value_types import InvalidValue
from ..runtime.errors import ErrorKind, RequestError
from ..runtime.hints import quoted, some_of
from ..runtime.text import Json, as_typed
from .findings import Finding, error_detail, values_text
from .locations import Location
from .sampling import MOST_COMBINATIONS, SECONDS_EACH, Sampler

SLOW_SECONDS = 1

Trial = frozenset[tuple[str, str]]
Failure = tuple[Values, RequestError]


class Audit:
    def __init__(
        self,
        session: Session,
        entry: CatalogEntry,
        signature: Signature,
        location: Location,
        on_result: Callable[[Values, Json], None],
        connection: Connection | None = None,
    ) -> None:
        self._session, self._entry, self._signature, self._location = session, entry, signature, location
        self._on_result, self._connection = on_result, connection or session.connection
        self._sampler = Sampler(self._connection, entry, signature, session.registry)
        self._errors: dict[Trial, RequestError | None] = {}

    @property
    def tried(self) -> Counter[str]:
        calls = sum(map(len, self._sampler.completions.values()))
        asked = Counter(example=len(self._entry.examples), source=len(self._sampler.sourced), completion=calls)
        asked.update(render=len(self._errors), sampled=int(self._sampler.was_sampled))
        return asked

    def run(self) -> Iterator[Finding]:
        examples = list(self._examples())
        self.try_values()
        sources = list(self._sources())
        yield from (*examples, *sources, *self._defaults())
        is_explained = any(each.level == "error" for each in (*examples, *sources))
        if None in self._errors.values() or not is_explained:
            yield from self._failures()
        if self._sampler.ran_out_of_time:
            problem = f"Not every value was tried: the audit gives each argument {SECONDS_EACH} s."
            yield Finding("cut-short", self._entry.target, problem, "Cache what is slow.", self._location.place)

    def _render(self, values: Values) -> RequestError | None:
        given = without_blanks(values)
        if (trial := frozenset(given.items())) not in self._errors:
            try:
                result = self._connection.request(*self._entry.request_for(given))
            except RequestError as error:
                self._errors[trial] = error
            else:
                self._errors[trial] = None
                self._on_result(given, result)
        return self._errors[trial]

    def _examples(self) -> Iterator[Finding]:
        for index, example in enumerate(self._entry.examples):
            if error := self._render(example):
                problem = f"Example {index + 1} does not render, with {values_text(example)}."
                fix = "Fix the example's values." if error.code == INVALID_PARAMS else "Fix the line that raised."
                place = self._location.of_example(index)
                yield Finding("example-fails", self._entry.target, problem, fix, place, error_detail(error))

    def try_values(self) -> None:
        sampler = self._sampler
        changes = [sampler.each_value(name) for name in sampler.sourced]
        if len(changes) > 1:
            changes.append(sampler.settings(sampler.sourced, MOST_COMBINATIONS))
        changes.append([{field.name: "" for field in self._entry.fields if not field.required}])

        def around(base: Values) -> Iterator[Values]:
            return (sampler.varied(base, change) for group in changes for change in sampler.in_time(group))

        # Around a base that fails, every other argument's values would look broken too.
        base: Values | None = sampler.base
        if self._render(sampler.base):
            base = next((values for values in around(sampler.base) if not self._render(values)), None)
        for values in around(base) if base is not None else ():
            self._render(values)
        self._try_optional(base)

    def _try_optional(self, base: Values | None) -> None:
        """Reaches the branches that only an optional argument opens, and the choices that need one."""
        sampler, tried = self._sampler, dict(self._errors)
        for trial, error in sampler.in_time(tried.items()):
            if error and error.kind is ErrorKind.REFUSED:
                for name, text in sampler.extras(dict(trial)).items():
                    if not self._render(dict(trial) | {name: text}):
                        break
        if base is None:
            return
        free = {name: text for name, text in sampler.extras(base).items() if name not in sampler.sourced}
        fit = {name: text for name, text in sampler.in_time(free.items()) if not self._render(base | {name: text})}
        sound = [dict(trial) for trial, error in tried.items() if not error]
        for values in sampler.in_time(sound[:MOST_COMBINATIONS] if fit else ()):
            self._render(fit | values)

    def _sources(self) -> Iterator[Finding]:
        for name, calls in self._sampler.completions.items():
            finding = partial(Finding, subject=self._entry.target, place=self._location.of_argument(name))
            if failed := [call for call in calls if call.error and not self._refuses_a_stand_in(call)]:
                assert failed[0].error
                cases = list(dict.fromkeys(map(_call_text, failed)))
                more = f" ({len(cases):,} cases in all)" if len(cases) > 5 else ""
                problem = f"The source of {name!r} fails {'; '.join(cases[:5])}{more}."
                fix = "Make it return a list, empty if need be, whatever has been typed."
                yield finding("source-fails", problem=problem, fix=fix, detail=error_detail(failed[0].error))
            if (slowest := max(calls, key=lambda call: call.seconds)).seconds > SLOW_SECONDS:
                problem = f"The source of {name!r} is slow: {slowest.seconds:.1f} s {_call_text(slowest)}."
                yield finding("slow-source", problem=problem, fix="It runs for each key. Cache its result.")

    def _refuses_a_stand_in(self, call: Completion) -> bool:
        return bool(call.error and call.error.code == INVALID_PARAMS and self._sampler.made_up(_context(call)))

    def _defaults(self) -> Iterator[Finding]:
        for field in self._entry.fields:
            argument = self._signature.arguments[field.name]
            if argument.required:
                continue
            contexts = self._sampler.settings(field.follows) if field.completes else [{}]
            offers = [(each, self._sampler.offered(field.name, each) if field.completes else []) for each in contexts]
            with suppress(RequestError):  # A default that raises shows when it is rendered.
                seconds = self._session.kit.limits.render_seconds
                work = partial(_unfit_default, argument, offers)
                if reason := self._session.registry.calls.new(self._entry.target, work, seconds).result():
                    fix = 'Give a value that a client could send, or "" for none.'
                    place = self._location.of_argument(field.name)
                    yield Finding("invalid-default", self._entry.target, reason, fix, place)

    def _failures(self) -> Iterator[Finding]:
        """A value is at fault if it never rendered while others did."""
        sound = {pair for trial, error in self._errors.items() if not error for pair in trial}
        blamed: dict[tuple[str, str], list[Failure]] = {}
        for trial, error in self._errors.items():
            values = {field.name: text for field in self._entry.fields if (text := dict(trial).get(field.name))}
            if error and (key := self._verdict(values, error, sound)):
                blamed.setdefault(key, []).append((values, error))
        return (self._finding(rule, argument, failures) for (rule, argument), failures in blamed.items())

    def _verdict(self, values: Values, error: RequestError, sound: set[tuple[str, str]]) -> tuple[str, str] | None:
        """The rule, and the argument at fault if there is one. None where there is nothing, or nothing new, to say."""
        sampler, some_render = self._sampler, None in self._errors.values()
        if some_render and sampler.has_failed_source(values):
            return None
        made_up = sampler.made_up(values)
        if empty := _argument_without_choices(error, self._signature):
            is_stand_in = bool(made_up.keys() & set(self._signature.dependencies_of(empty)))
        else:
            is_stand_in = _blames_a_stand_in(error, made_up, some_render)
        # Nobody owes an example for an optional argument, and a resource can have none.
        is_a_guess = any(not self._signature.arguments[name].required for name in made_up)
        is_a_guess |= bool(made_up) and not self._entry.is_prompt and not some_render
        if is_a_guess and (is_stand_in or not _is_a_bug(error)):
            return None
        if is_stand_in:
            return "needs-example", ""
        suspects = [
            name
            for name in sampler.sourced
            if name in values and (name, values[name]) not in sound and values[name] in sampler.offered(name, values)
        ]
        named = [name for name in suspects if _is_about(error, values[name])]
        if named or (suspects and (some_render or error.code == INVALID_PARAMS)):
            return "choice-fails", (named or suspects)[0]
        is_example = any(values == without_blanks(each) for each in self._entry.examples)
        if is_example or (some_render and error.code == INVALID_PARAMS):
            return None  # Reported already, or a combination that the author refuses on purpose.
        return "render-fails", empty

    def _finding(self, rule: str, argument: str, failures: list[Failure]) -> Finding:
        values, error = failures[0]
        made_up = self._sampler.made_up(values)
        add_example = f"The audit made up {', '.join(made_up)}: add an example with real values." if made_up else ""
        if rule == "needs-example":
            problem, fix = f"It does not take {values_text(made_up)}, so it is not tested.", add_example
        elif rule == "choice-fails":
            bad = list(dict.fromkeys(each[argument] for each, _ in failures))
            problem = f"{argument!r} offers {some_of(bad)}, but it does not render with {values_text(values)}."
            fix = f"Handle {quoted(bad[0])}, or take it out of the source. {add_example}"
        elif argument:
            problem = f"{argument!r} has no choices, so no request can succeed."
            fix = "Give its source a value, or the argument a default."
        else:
            more = f" ({len(failures):,} cases in all)" if len(failures) > 1 else ""
            problem = f"It does not render with {values_text(values)}{more}."
            fix = f"Fix the line that raised; for input that you refuse, raise InvalidArgument. {add_example}"
        place = self._location.of_argument(argument) if argument else self._location.place
        return Finding(rule, self._entry.target, problem, fix.strip(), place, error_detail(error))


def _context(call: Completion) -> Values:
    return dict(call.params.get("context", {}).get("arguments", {}))


def _call_text(call: Completion) -> str:
    typed, context = call.params["argument"]["value"], _context(call)
    given = f"{values_text(context)} and " if context else ""
    return f"with {given}{quoted(typed) if typed else 'nothing'} typed"


def _unfit_default(argument: Argument, offers: list[tuple[Values, list[str]]]) -> str:
    default, source = argument.default_value(), argument.type.completer
    is_closed = bool(source and source.closed)
    if (text := as_typed(default)) in ("", "[]"):
        return ""
    for context, choices in offers:
        if is_closed and (not choices or is_a_number_among(default, choices)):
            continue
        try:
            converted = argument.type.convert(text, choices.copy)
            if is_closed and isinstance(converted, str) and converted != text:
                raise InvalidValue(f"{quoted(text)} is spelt {quoted(converted)} there.")
        except InvalidValue as reason:
            fault = "is outside its choices" if is_closed else "does not fit its type"
            given = f" with {values_text(context)}" if context else ""
            return f"The default of {argument.name!r} {fault}{given}: {reason}"
    return ""


def _is_about(error: RequestError, value: str) -> bool:
    """Whether the error is about this value."""
    if error.code == INVALID_PARAMS:
        return _has_word(unquote(error.message), value)
    if value.lstrip("-").isdigit():  # A crash's words can hold any number by chance.
        return isinstance(error.cause, KeyError) and value in map(str, error.cause.args)
    return _has_word(str(error.cause if error.kind is ErrorKind.CRASH else error.message), value)


def _has_word(text: str, word: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text))


def _argument_without_choices(error: RequestError, signature: Signature) -> str:
    """Empty for any other error, and for the argument of a resource or a prompt that this one uses."""
    name = error.data["arguments"][0] if error.kind is ErrorKind.NO_CHOICES else ""
    return name if name in signature.arguments else ""


def _is_a_bug(error: RequestError) -> bool:
    """A mistake that no better value would avoid, such as a misspelt name."""
    cause = error.cause
    if isinstance(cause, AttributeError | UndefinedError):
        # A lookup of a made-up value gives None, and splitting it gives too short a list.
        name = getattr(cause, "name", None)
        return name is None or (isinstance(name, str) and getattr(cause, "obj", None) is not None)
    if isinstance(cause, TypeError):
        # So is `lookup(value)[0]`. Unlike the two above, a TypeError has no field for its object.
        return not str(cause).startswith("'NoneType' object is not")
    return error.kind is ErrorKind.MISTAKE or isinstance(cause, NameError | ImportError)


def _blames_a_stand_in(error: RequestError, made_up: Values, some_render: bool) -> bool:
    """An author's refusal, or a parser's, may not name the value."""
    if any(_is_about(error, text) for text in made_up.values()):
        return True
    return bool(made_up) and not some_render and (error.kind is ErrorKind.REFUSED or _is_from_a_parser(error.cause))


def _is_from_a_parser(cause: BaseException | None) -> bool:
    return isinstance(cause, json.JSONDecodeError | SyntaxError) or type(cause).__name__.endswith("ParseError")
