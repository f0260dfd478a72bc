"""The author's side: `evaluation` and `run`."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from ..clients.profiles import LENSES, Client
from ..models.dialogue import Dialogue
from ..models.reply import MAX_TURNS, Reply, Sampling
from ..models.running import messages_for, prompt_entry, stream_reply
from ..models.toolbox import Stubs, Toolbox
from ..notebook.session.model_choice import ChosenModel
from ..notebook.session.session import Session, current_session
from ..progress import CallsBar
from ..runtime.hints import hint
from ..runtime.kit_error import KitError
from ..runtime.options import Serving
from ..runtime.text import as_arguments
from .asking import INTERRUPTED
from .cases import read_cases
from .evaluating import evaluate
from .improving.budget import MAX_CALLS
from .improving.improvement import Improvement
from .improving.searching import SearchOptions, improve
from .judging import Judge
from .plan import EvalOptions, EvalSource, argument_types
from .results import Results
from .scores import ScoreFunction

S = TypeVar("S", bound=Callable[..., Any] | Judge)


class Evaluation:
    """A prompt, its cases and its scores."""

    def __init__(self, source: EvalSource) -> None:
        self._source = source

    def __repr__(self) -> str:
        return f"<Evaluation of {self._source.prompt}, with the scores: {', '.join(self._source.scores) or 'none'}>"

    def score(self, score: S | None = None, /, *, name: str | None = None) -> Any:
        """Adds a function of `reply` and any columns, or a judge. A score of the same name is replaced."""
        if score is None:
            return lambda function: self.score(function, name=name)
        if isinstance(score, Judge):
            name = name or score.criterion
            self._source.scores[name] = score
            return None  # A notebook would show anything else.
        if not callable(score):
            raise KitError(f"score() takes a function or judge(...), not {type(score).__name__}.")
        if not (name := name or getattr(score, "__name__", "").strip("<>")) or name == "lambda":
            raise KitError(
                'This score has no name of its own. Give it one, as in score(lambda reply: ..., name="short").'
            )
        self._source.scores[name] = ScoreFunction(name, score)
        return score

    def run(self, **options: Any) -> Results:
        """What `%prompt eval` does. `model` may be a list, whose first is the base.

        The other options are repeat, against, client, flatten, tools, judge, max_tokens, temperature, timeout,
        concurrency, max_calls, max_turns, offline, fresh and record.
        """
        session = current_session()
        session.before_model_call()
        with CallsBar() as bar:
            results = evaluate(session, [self._source], _options(session, **options), bar)
        if results.why_stopped == INTERRUPTED:  # It still ends the author's cell, which may be a loop of runs.
            raise KeyboardInterrupt(f"{INTERRUPTED} So far: {results!r}")
        if results.why_stopped:
            raise KitError(f"{results.why_stopped} In Python, that is max_calls=. So far: {results!r}")
        return results

    def improve(
        self, *, writer: Any = None, score: str | None = None, answer: str | None = None, **options: Any
    ) -> Improvement:
        """What `%prompt improve` does. It takes the options of `run` too."""
        session = current_session()
        session.before_model_call()
        asked = SearchOptions(None if writer is None else ChosenModel.of(writer), score, answer)
        options.setdefault("max_calls", MAX_CALLS)
        with CallsBar() as bar:
            return improve(session, self._source, _options(session, **options), asked, bar)


def _options(
    session: Session,
    *,
    model: Any = None,
    against: str | list[str] | None = None,
    client: str | list[str] | None = None,
    flatten: bool = False,
    tools: bool = False,
    judge: Any = None,
    max_tokens: int | None = None,
    temperature: float | None = None,
    timeout: float = Sampling.timeout,
    record: str | Path | None = None,
    **others: Any,
) -> EvalOptions:
    return EvalOptions(
        models=session.model_choice.or_given(model),
        against=_listed(against),
        clients=[_client(name).served_with(Serving.of(flatten, tools)) for name in _listed(client)],
        judge=None if judge is None else ChosenModel.of(judge),
        sampling=Sampling(max_tokens, temperature, timeout),
        record=None if record is None else session.registry.folder.here(record),
        **others,
    )


def evaluation(prompt: str, cases: Any = None, *, stubs: Stubs = None) -> Evaluation:
    """Begins the evaluation of a prompt, in place of any earlier one. `cases` defaults to the prompt's examples.

    `stubs` gives a function or a value in place of a tool. A tool that may write runs only if it is given there.
    """
    session = current_session()
    name = getattr(prompt, "__name__", prompt)
    session.registry.prompt(str(name))
    if isinstance(cases, Iterator):
        cases = list(cases)
    if cases is not None:  # Now, so that a fault shows at the cell that made it.
        read_cases(cases, session.registry.folder.path, argument_types(session, name))
    source = session.evaluations[name] = EvalSource(name, cases, stubs=stubs)
    return Evaluation(source)


def run(
    name: str, /, *, model: Any = None, stubs: Stubs = None, max_turns: int | None = None, **arguments: Any
) -> Reply:
    """A model's reply to the prompt with these arguments. `stubs` is as for `evaluation`."""
    session = current_session()
    session.before_model_call()
    entry = prompt_entry(session, name)
    options = {"model": model, "stubs": stubs, "max_turns": max_turns}
    for own in (each.name for each in entry.fields if options.get(each.name) is not None):
        raise KitError(f"{name} has an argument named {own}, which run() cannot pass. Use `%prompt run`, or rename it.")
    messages = messages_for(session.connection, entry, as_arguments(arguments))
    dialogue = Dialogue(messages, Toolbox(session, stubs, max_turns=MAX_TURNS if max_turns is None else max_turns))
    return stream_reply(session.model_choice.or_given(model)[0], dialogue, Sampling(), lambda text, calls: None)


def _listed(given: str | list[str] | None) -> list[str]:
    return [given] if isinstance(given, str) else list(given or ())


def _client(name: str) -> Client:
    if name not in LENSES:
        raise KitError(f"There is no client {name!r}. {hint(name, LENSES, 'clients')}")
    return LENSES[name]
