"""The verbs that question a collection, and `remove`."""

from ...authoring.magic_line import Parser, read_pairs
from ...authoring.preview import first_example, preview
from ...authoring.session import Session
from ...runtime.handlers import completion_params
from ...runtime.text import Json
from ...views import conversation, listings, plain
from .verb import Answer, Options, SessionVerb, add_json


def _list(session: Session, options: Options) -> Answer:
    listing: Json = {}
    for method in ("prompts/list", "resources/list", "resources/templates/list"):
        listing |= session.handlers.request(method)
    return Answer(plain.catalogue_text(listing), listings.catalogue(listing), listing)


def _declare_show(parser: Parser, command: bool) -> None:
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("pairs", metavar="ARG=VALUE", nargs="*", default=[], help="default: the first example")
    add_json(parser)


def _show(session: Session, options: Options) -> Answer:
    prompt = session.registry.prompt(options.name)
    given = read_pairs(options.pairs) or first_example(session.handlers, options.name)
    # Scripts get what a client would: made-up values and errors on display are for a person's eyes.
    for_a_person = not (options.command or options.json)
    shown = preview(session.handlers, options.name, given, fill=for_a_person and not options.pairs)
    if shown.error and not for_a_person:
        raise shown.error
    html = conversation.heading(prompt.listing()) + conversation.conversation(shown)
    return Answer(plain.preview_text(shown), html, shown.result)


def _declare_complete(parser: Parser, command: bool) -> None:
    parser.add_argument("name", metavar="NAME", help="a prompt, or a resource template's URI")
    parser.add_argument("argument", metavar="ARG")
    parser.add_argument(
        "words",
        metavar="[TYPED] [ARG=VALUE ...]",
        nargs="*",
        default=[],
        help="the text so far, and the other arguments",
    )
    add_json(parser)


def typed_and_others(words: list[str]) -> tuple[str, dict[str, str]]:
    if words and not (words[0].partition("=")[0].isidentifier() and "=" in words[0]):
        return words[0], read_pairs(words[1:])
    return "", read_pairs(words)


def _complete(session: Session, options: Options) -> Answer:
    typed, others = typed_and_others(options.words)
    typed = others.pop(options.argument, typed)  # The way to type text that has an = in it.
    signature = session.handlers.signature_of(options.name)
    for name in others:
        signature.argument(name)
    result = session.handlers.request(
        "completion/complete", completion_params(options.name, options.argument, typed, others)
    )
    return Answer(
        plain.completion_text(result["completion"]), listings.completions(result["completion"], typed), result
    )


def _declare_remove(parser: Parser, command: bool) -> None:
    parser.add_argument("name", metavar="NAME", help="a prompt, a resource's URI or a partial")


def _remove(session: Session, options: Options) -> Answer:
    return Answer(f"Removed the {session.remove(options.name)} {options.name!r}.")


LIST = SessionVerb(name="list", summary="List the prompts and resources.", declare=add_json, run=_list)
SHOW = SessionVerb(name="show", summary="Show a prompt's messages.", declare=_declare_show, run=_show)
COMPLETE = SessionVerb(
    name="complete", summary="Show the suggestions for an argument.", declare=_declare_complete, run=_complete
)
REMOVE = SessionVerb(
    name="remove", summary="Forget a definition.", declare=_declare_remove, run=_remove, is_command=False
)
