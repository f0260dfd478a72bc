"""`list`: a collection's prompts and resources."""

from typing import TYPE_CHECKING

from .verb import LiveOutput, Options, Output, SessionVerb, add_json

if TYPE_CHECKING:
    from ..session.session import Session


def _list(session: "Session", options: Options) -> Output | LiveOutput:
    from ..views import plain
    from ..views.widgets.browser import Browser

    if options.live:
        return LiveOutput("list", lambda _: Browser(session.connection))
    listing = session.connection.catalog()
    return Output(plain.catalog_text(listing), data=listing)


LIST = SessionVerb(name="list", summary="List the prompts and resources.", declare=add_json, run=_list)
