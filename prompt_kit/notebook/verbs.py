"""The verbs, each written once for both `%prompt` and `prompt-kit`."""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..authoring.magic_line import HelpAsked, Parser, UsageError, read_pairs
from ..authoring.preview import first_example, preview
from ..authoring.session import Session
from ..export.exporting import export
from ..runtime.errors import hint
from ..runtime.handlers import completion_params
from ..runtime.text import Json
from ..views import conversation, listings, plain


@dataclass
class Answer:
    text: str
    html: str | None = None
    data: Json | None = None
    """For --json: the protocol's own result."""


@dataclass(frozen=True)
class Verb:
    name: str
    summary: str
    declare: Callable[[Parser, bool], None]
    """Adds the options. The flag says whether they are the command's, not the magic's."""
    run: Callable[[Session, argparse.Namespace], Answer]
    is_command: bool = True

    def parser(self, *, command: bool) -> Parser:
        parser = Parser(prog=f"{'prompt-kit' if command else '%prompt'} {self.name}", description=self.summary)
        parser.set_defaults(command=command, json=False)
        if command:
            parser.add_argument("notebook", metavar="NOTEBOOK", type=Path, help="run first, in a fresh kernel")
        self.declare(parser, command)
        return parser


def _add_json(parser: Parser, command: bool = False) -> None:
    parser.add_argument("--json", action="store_true", help="print the protocol's result")


def _list(session: Session, options: argparse.Namespace) -> Answer:
    listing: Json = {}
    for method in ("prompts/list", "resources/list", "resources/templates/list"):
        listing |= session.handlers.request(method)
    return Answer(plain.catalogue_text(listing), listings.catalogue(listing), listing)


def _declare_show(parser: Parser, command: bool) -> None:
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("pairs", metavar="ARG=VALUE", nargs="*", default=[], help="default: the first example")
    _add_json(parser)


def _show(session: Session, options: argparse.Namespace) -> Answer:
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
    _add_json(parser)


def typed_and_others(words: list[str]) -> tuple[str, dict[str, str]]:
    if words and not (words[0].partition("=")[0].isidentifier() and "=" in words[0]):
        return words[0], read_pairs(words[1:])
    return "", read_pairs(words)


def _complete(session: Session, options: argparse.Namespace) -> Answer:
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


def _declare_export(parser: Parser, command: bool) -> None:
    if command:
        parser.add_argument("-o", "--output", dest="file", metavar="FILE", type=Path, required=True)
    else:
        parser.add_argument("file", metavar="FILE", type=Path)
    parser.add_argument("--thin", action="store_true", help="import the runtime from prompt_kit")
    parser.add_argument("--force", action="store_true", help="replace a file that is foreign or was edited")


def _export(session: Session, options: argparse.Namespace) -> Answer:
    path = options.file.expanduser()
    return Answer(plain.export_text(export(session, path, thin=options.thin, force=options.force)))


def _declare_remove(parser: Parser, command: bool) -> None:
    parser.add_argument("name", metavar="NAME", help="a prompt, a resource's URI or a partial")


def _remove(session: Session, options: argparse.Namespace) -> Answer:
    return Answer(f"Removed the {session.remove(options.name)} {options.name!r}.")


VERBS = {
    verb.name: verb
    for verb in [
        Verb("list", "List the prompts and resources.", _add_json, _list),
        Verb("show", "Show a prompt's messages.", _declare_show, _show),
        Verb("complete", "Show the suggestions for an argument.", _declare_complete, _complete),
        Verb("export", "Write the collection as a server, in one file.", _declare_export, _export),
        Verb("remove", "Forget a definition.", _declare_remove, _remove, is_command=False),
    ]
}


def read_verb(words: list[str], verbs: dict[str, Verb], *, command: bool) -> tuple[Verb, argparse.Namespace]:
    """Raises `HelpAsked` or `UsageError` where the words ask for no work."""
    program = "prompt-kit" if command else "%prompt"
    if not words or words[0] in ("-h", "--help"):
        lines = [f"  {verb.name:<10}{verb.summary}" for verb in verbs.values()]
        usage = [f"usage: {program} VERB ...", "", *lines, "", f"`{program} VERB --help` says more."]
        raise (HelpAsked if words else UsageError)("\n".join(usage))
    if words[0] not in verbs:
        elsewhere = f"It acts on a live kernel: write `%prompt {words[0]}` in a cell." if words[0] in VERBS else ""
        raise UsageError(f"{program} has no verb {words[0]!r}. {elsewhere or hint(words[0], verbs, 'verbs')}")
    options = verbs[words[0]].parser(command=command).read(words[1:])
    # Now, and not after a notebook has run.
    read_pairs(getattr(options, "pairs", []))
    typed_and_others(getattr(options, "words", []))
    return verbs[words[0]], options
