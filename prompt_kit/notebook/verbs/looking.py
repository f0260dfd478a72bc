"""The verbs that question a collection, and `remove`."""

from ...authoring.magic_line import Parser, read_pairs
from ...authoring.session import Session
from ...views import plain
from ...views.widgets.browser import Browser
from ...views.widgets.tester import Tester
from ...views.widgets.workbench import Workbench
from .verb import Answer, Live, Options, SessionVerb, add_json


def _list(session: Session, options: Options) -> Answer | Live:
    if options.live:
        return Live("list", lambda _: Browser(session.peer))
    listing = session.peer.catalogue()
    return Answer(plain.catalogue_text(listing), data=listing)


def _declare_show(parser: Parser, command: bool) -> None:
    parser.add_argument("name", metavar="NAME", help="a prompt, or a resource's URI")
    parser.add_argument("pairs", metavar="ARG=VALUE", nargs="*", default=[], help="default: the first example")
    add_json(parser)


def _show(session: Session, options: Options) -> Answer | Live:
    name, given = options.name, read_pairs(options.pairs) or None
    if ":" not in name:
        session.registry.prompt(name)
    if options.live:
        subject = ("show", name, *options.pairs)
        return Live(subject, lambda memory: Workbench(session.peer, name, given, memory))
    entry = session.peer.entry(name)
    # Scripts get what a client would: made-up values and errors on display are for a person's eyes.
    for_a_person = not (options.command or options.json)
    shown = session.peer.preview(entry, given or next(iter(entry.examples), {}), fill=for_a_person and not given)
    if shown.error and not for_a_person:
        raise shown.error
    return Answer(plain.preview_text(shown), data=shown.result)


def _declare_complete(parser: Parser, command: bool) -> None:
    parser.add_argument("name", metavar="NAME", help="a prompt, or a resource template's URI")
    parser.add_argument("argument", metavar="ARG")
    about = "the text so far, and the other arguments"
    parser.add_argument("words", metavar="[TYPED] [ARG=VALUE ...]", nargs="*", default=[], help=about)
    add_json(parser)


def typed_and_others(words: list[str]) -> tuple[str, dict[str, str]]:
    if words and not (words[0].partition("=")[0].isidentifier() and "=" in words[0]):
        return words[0], read_pairs(words[1:])
    return "", read_pairs(words)


def _complete(session: Session, options: Options) -> Answer | Live:
    typed, others = typed_and_others(options.words)
    values = {options.argument: typed} | others  # ARG=TYPED is the way to type text that has an = in it.
    signature = session.handlers.signature_of(options.name)
    for name in values:
        signature.argument(name)
    if options.live:
        subject = ("complete", options.name, options.argument, *options.words)
        return Live(subject, lambda _: Tester(session.peer, options.name, options.argument, values))
    asked = session.peer.complete(session.peer.entry(options.name), options.argument, values[options.argument], values)
    if asked.error:
        raise asked.error
    return Answer(plain.completion_text(asked), data=asked.result)


def _declare_remove(parser: Parser, command: bool) -> None:
    parser.add_argument("name", metavar="NAME", help="a prompt, a resource's URI, a partial or a refresher")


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
