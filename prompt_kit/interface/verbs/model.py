"""`model`, which chooses the models, and `run`, which gets their replies. `eval` has the options of `run` too."""

from typing import TYPE_CHECKING

from ...notebook.syntax.magic_line import Parser, UsageError, read_pairs
from ...runtime.kit_error import KitError
from ...runtime.options import Serving
from .verb import Options, Output, SessionVerb, add_json, add_remedies, number

if TYPE_CHECKING:
    from ...clients.profiles import Client
    from ...models.reply import Sampling, ToolCall
    from ...notebook.session.model_choice import ChosenModel
    from ...notebook.session.session import Session


def add_model_options(parser: Parser) -> None:
    from ...clients.profiles import LENSES

    add = parser.add_argument
    add("--model", metavar="M", action="append", default=[], help="as in anthropic:claude-haiku-4-5; may repeat")
    about = f"send the model only what this client would pass on: {', '.join(LENSES)}"
    add("--client", metavar="C", action="append", default=[], choices=list(LENSES), help=about)
    add_remedies(parser, "with --client: as if served with")
    add("--max-tokens", metavar="N", type=number(int, 1), help="the most tokens in a reply")
    about = "turns in which to call tools (default 10); 0 offers none"
    add("--max-turns", metavar="N", type=number(int, 0), default=10, help=about)
    add("--temperature", metavar="T", type=number(float, 0), help="how freely the model chooses its words")
    about = "seconds that a model may be silent (default 300)"
    add("--timeout", metavar="S", type=number(float, 1), default=300, help=about)


def sampling_of(options: Options) -> "Sampling":
    from ...models.reply import Sampling

    return Sampling(options.max_tokens, options.temperature, options.timeout)


def clients_of(options: Options) -> "list[Client]":
    from ...clients.profiles import LENSES

    return [LENSES[name].served_with(Serving.of(options.flatten, options.tools)) for name in options.client]


def models_named(session: "Session", words: list[str]) -> "list[ChosenModel]":
    """A word is a model's name, or that of a variable which holds a `Model`."""
    from ...notebook.session.model_choice import ChosenModel

    given = (session.namespace.get(word) for word in words)
    return [
        ChosenModel.of(each if hasattr(each, "model_id") else word) for word, each in zip(words, given, strict=True)
    ]


class ModelVerb(SessionVerb):
    name = "model"
    summary = "Choose the models to run prompts on, or show them."
    is_command = False

    def declare(self, parser: Parser) -> None:
        about = "a name such as anthropic:claude-haiku-4-5, or a variable that holds a Model; the first is the base"
        parser.add_argument("models", metavar="M", nargs="*", default=[], help=about)

    def run(self, session: "Session", options: Options) -> Output:
        from ...models.extra import require_extra
        from ...notebook.session.model_choice import EXAMPLE

        models = models_named(session, options.models)
        if not session.skips_model_calls:  # An export must work where the extra is missing.
            require_extra()
            from ...models.provider import check_name

            for each in models:
                check_name(each)
        if models:
            session.model_choice.choose(models)
        names = [each.name for each in session.model_choice.models]
        if not names:
            return Output(f"No model is chosen. Choose one, as in `%prompt model {EXAMPLE}`.")
        return Output(f"Model{'s' if len(names) > 1 else ''}: {', '.join(names)}")


class RunVerb(SessionVerb):
    name = "run"
    summary = "Send a prompt to a model, and stream the reply."

    def declare(self, parser: Parser) -> None:
        parser.add_argument("name", metavar="NAME", help="a prompt")
        parser.add_argument("pairs", metavar="ARG=VALUE", nargs="*", default=[], help="default: the first example")
        add_model_options(parser)
        add_json(parser)

    def validate(self, options: Options) -> None:
        options.values = read_pairs(options.pairs)
        if len(options.client) > 1:
            raise UsageError("A run takes one --client. To compare several, use eval.")

    def run(self, session: "Session", options: Options) -> Output:
        from ...models.extra import require_extra
        from ...models.running import messages_for, opening, prompt_entry, stream_reply
        from ...models.toolbox import Toolbox
        from ..views.replies import ReplyView, replies_html, replies_text

        require_extra()
        models = session.model_choice.or_given(models_named(session, options.model))
        entry = prompt_entry(session, options.name)
        values = options.values or next(iter(entry.examples), {})
        toolbox = Toolbox(session, client=next(iter(clients_of(options)), None), max_turns=options.max_turns)
        dialogue = opening(session, entry, values, messages_for(session.connection, entry, values), toolbox)
        views, errors = list[ReplyView](), list[str]()

        def output() -> Output:
            return Output(replies_text(views, with_names=len(models) > 1), replies_html(dialogue.messages, views))

        def show(text: str, calls: "list[ToolCall]") -> None:
            views[-1].advance(text, calls)
            options.show_partial(output())

        for model in models:
            views.append(view := ReplyView(model.name))
            try:
                view.finish(stream_reply(model, dialogue, sampling_of(options), show))
            except KeyboardInterrupt:
                view.stop()
                break
            except KitError as error:
                view.stop()
                errors.append(error.explain())
        answer = output()
        if errors and not any(each.reply for each in views):
            options.show_partial(answer)
            raise KitError("\n".join(errors))
        answer.data = {"replies": [each.reply.as_json() for each in views if each.reply]}
        answer.note, answer.status = "\n".join(errors), int(bool(errors))  # One failure must not cost the others.
        return answer
