"""`list`: a collection's prompts and resources."""

from typing import TYPE_CHECKING

from .verb import LiveOutput, Options, Output, SessionVerb, Several, add_json

if TYPE_CHECKING:
    from ..export.definitions import Definitions
    from ..runtime.text import Json
    from ..session.session import Session


def _list(session: "Session", options: Options) -> Output | LiveOutput:
    from ..views import plain
    from ..views.widgets.browser import Browser

    if options.live:
        return LiveOutput("list", lambda _: Browser(session.connection, session.model_choice))
    listing = session.connection.catalog()
    return Output(plain.catalog_text(listing), data=listing)


def _gather(session: "Session", options: Options) -> "tuple[Json, Definitions]":
    from ..export.definitions import definitions_of

    return session.connection.catalog(), definitions_of(session.registry)


def _join(notebooks: "dict[str, tuple[Json, Definitions]]", options: Options) -> Output:
    from ..export.definitions import refuse_clashes
    from ..runtime.catalog.handlers import LISTS, target_of
    from ..views import plain

    refuse_clashes({name: definitions for name, (_, definitions) in notebooks.items()})
    listing = {}
    for key in LISTS.values():
        entries = {target_of(entry): entry for catalog, _ in notebooks.values() for entry in catalog[key]}
        listing[key] = [entries[target] for target in sorted(entries)]
    return Output(plain.catalog_text(listing), data=listing)


LIST = SessionVerb(
    name="list", summary="List the prompts and resources.", declare=add_json, run=_list, several=Several(_gather, _join)
)
