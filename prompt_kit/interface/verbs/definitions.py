"""`list`, `show`, `call`, `complete` and `remove`: the verbs on what a collection defines."""

import re
from typing import TYPE_CHECKING

from ...notebook.syntax.magic_line import Parser, read_pairs
from .verb import CollectionVerb, LiveOutput, Options, Output, SessionVerb, add_json

if TYPE_CHECKING:
    from ...export.definitions import Definitions
    from ...notebook.session.session import Session
    from ...runtime.text import Json


def _add_tool(parser: Parser) -> None:
    parser.add_argument("--tool", action="store_true", help="the tool, where a prompt has the same name")


class ListVerb(CollectionVerb):
    name = "list"
    summary = "List the prompts, tools and resources."

    def declare(self, parser: Parser) -> None:
        add_json(parser)

    def run(self, session: "Session", options: Options) -> Output | LiveOutput:
        from ..views import plain
        from ..views.widgets.browser import Browser

        if options.live:
            return LiveOutput("list", lambda _: Browser(session.connection, session.model_choice))
        listing = session.connection.catalog()
        return Output(plain.catalog_text(listing), data=listing)

    def gather(self, session: "Session", options: Options) -> "tuple[Json, Definitions]":
        from ...export.definitions import definitions_of

        return session.connection.catalog(), definitions_of(session.registry)

    def join(self, notebooks: "dict[str, tuple[Json, Definitions]]", options: Options) -> Output:
        from ...export.definitions import refuse_clashes
        from ...runtime.catalog.handlers import LISTS, target_of
        from ..views import plain

        refuse_clashes({name: definitions for name, (_, definitions) in notebooks.items()})
        listing = {}
        for key in LISTS.values():
            entries = {target_of(entry): entry for catalog, _ in notebooks.values() for entry in catalog[key]}
            listing[key] = [entries[target] for target in sorted(entries)]
        return Output(plain.catalog_text(listing), data=listing)


class ShowVerb(SessionVerb):
    name = "show"
    summary = "Show a prompt's messages, or a tool's definition."

    def declare(self, parser: Parser) -> None:
        parser.add_argument("name", metavar="NAME", completes="shown", help="a prompt, a tool, or a resource's URI")
        parser.add_argument("pairs", metavar="ARG=VALUE", nargs="*", default=[], help="default: the first example")
        _add_tool(parser)
        add_json(parser)

    def validate(self, options: Options) -> None:
        options.values = read_pairs(options.pairs)

    def run(self, session: "Session", options: Options) -> Output | LiveOutput:
        from ..views import plain
        from ..views.widgets.tool_bench import ToolBench
        from ..views.widgets.workbench import Workbench

        name, given, registry = options.name, options.values or None, session.registry
        is_tool = options.tool or (name in registry.tools and name not in registry.prompts)
        if is_tool or ":" not in name:
            (registry.tool if is_tool else registry.prompt)(name)
        if options.live:
            subject, pane = ("tool" if is_tool else "show", name, *options.pairs), ToolBench if is_tool else Workbench
            return LiveOutput(subject, lambda state: pane(session.connection, session.model_choice, name, given, state))
        entry = session.connection.entry(name, is_tool=is_tool)
        # Scripts get what a client would: made-up values and errors on display are for a person's eyes.
        for_a_person = not (options.command or options.json)
        shown = session.connection.preview(
            entry, given or next(iter(entry.examples), {}), fill=for_a_person and not given
        )
        if is_tool:
            return Output(plain.tool_text(entry, shown), data=entry.listing)
        if shown.error and not for_a_person:
            raise shown.error
        return Output(plain.preview_text(shown), data=shown.result)


class CallVerb(SessionVerb):
    name = "call"
    summary = "Call a tool, as a client would. It really runs."

    def declare(self, parser: Parser) -> None:
        parser.add_argument("name", metavar="NAME", completes="called", help="a tool")
        parser.add_argument("pairs", metavar="ARG=VALUE", nargs="*", default=[], help="text, or JSON for other types")
        add_json(parser)

    def validate(self, options: Options) -> None:
        options.values = read_pairs(options.pairs)

    def run(self, session: "Session", options: Options) -> Output:
        from ...clients.schemas import from_texts
        from ..views.conversation import result_html

        schema = session.connection.entry(options.name, is_tool=True).listing["inputSchema"]
        result = session.kit.call(options.name, **from_texts(schema, options.values))
        if not session.registry.tool(options.name).read_only:
            session.connection.after_call()
        return Output(repr(result), result_html(result), data=dict(result.wire), failed=result.is_error)


class CompleteVerb(SessionVerb):
    name = "complete"
    summary = "Show the suggestions for an argument."

    def declare(self, parser: Parser) -> None:
        parser.add_argument(
            "name", metavar="NAME", completes="completed", help="a prompt, or a resource template's URI"
        )
        parser.add_argument("argument", metavar="ARG")
        about = "the text so far, and the other arguments"
        parser.add_argument(
            "words", metavar="[TYPED] [ARG=VALUE ...]", completes="typed", nargs="*", default=[], help=about
        )
        add_json(parser)

    def validate(self, options: Options) -> None:
        """ARG=TYPED is the way to type text that has an = in it."""
        words = options.words
        has_typed = bool(words) and not re.match(r"[^\W\d]\w*=", words[0])
        options.values = {options.argument: words[0] if has_typed else ""} | read_pairs(words[has_typed:])

    def run(self, session: "Session", options: Options) -> Output | LiveOutput:
        from ..views import plain
        from ..views.widgets.tester import Tester

        values, signature = options.values, session.handlers.signature_of(options.name)
        for name in values:
            signature.argument(name)
        if options.live:
            subject = ("complete", options.name, options.argument, *options.words)
            return LiveOutput(subject, lambda _: Tester(session.connection, options.name, options.argument, values))
        asked = session.connection.complete(
            session.connection.entry(options.name), options.argument, values[options.argument], values
        )
        if asked.error:
            raise asked.error
        return Output(plain.completion_text(asked), data=asked.result)


class RemoveVerb(SessionVerb):
    name = "remove"
    summary = "Forget a definition."
    is_command = False

    def declare(self, parser: Parser) -> None:
        about = "a prompt, a tool, a resource's URI, a partial or a refresher"
        parser.add_argument("name", metavar="NAME", completes="defined", help=about)
        _add_tool(parser)

    def run(self, session: "Session", options: Options) -> Output:
        if options.tool:
            session.registry.tool(options.name)
        return Output(f"Removed the {session.remove(options.name, 'tool' if options.tool else None)} {options.name!r}.")
