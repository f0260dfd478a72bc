"""Short outputs: what a cell defined, a result as one client passes it on, and a client's settings."""

from dataclasses import replace
from html import escape

from ...clients.connection import Connection, Preview
from ...clients.delivery import Delivery, seen_by
from ...clients.profiles import Client
from ...clients.settings_advice import Advice
from ...notebook.syntax.cells import PartialCell, ResourceCell
from ...notebook.syntax.literals import inline
from .conversation import View, conversation
from .markup import exact, finding_box, small, warning_box, with_code

# The text travels in the page as text; this script is the same for every button.
_COPY = (
    "getSelection().selectAllChildren(this.nextElementSibling);"
    "this.textContent = document.execCommand('copy') ? 'Copied' : 'Press Ctrl+C'"
)
_STRUCTURED = {
    "alone": "{0.title} sends any structured content in place of the text. Evidence for {0.evidence}.",
    "too": "{0.title} sends both the text and the structured content. Evidence for {0.evidence}.",
    "never": "{0.title} sends the text and not the structured content. Evidence for {0.evidence}.",
    "unknown": "It is not known whether {0.title} sends the text or the structured content. This is the text.",
}


def config_html(settings: str, advice: Advice) -> str:
    card = f'<div class="pk-card pk-label pk-settings"><button onclick="{_COPY}">Copy</button>{exact(settings)}</div>'
    head = f'<div class="pk-head">{with_code(advice.place)}</div>'
    return head + "".join(map(warning_box, advice.warnings)) + card + "".join(map(small, advice.notes))


def as_client(client: Client, delivery: Delivery, view: View) -> str:
    losses = "".join(
        finding_box(loss.rule.level, f"{escape(loss.problem)} {with_code(loss.rule.fix)}") for loss in delivery.losses
    )
    received = Preview(delivery.entry.target, delivery.values, {"messages": delivery.messages})
    body = conversation(received, view) if delivery.messages else "<div><b>Nothing reaches the model.</b></div>"
    if delivery.fetched:
        result = replace(received, result={"messages": delivery.fetched})
        body += small("If the model calls that tool with these values, it gets this:") + conversation(result, view)
    return losses + body + small(f"{client.remark} Evidence for {client.evidence}.".strip())


def result_as_client(client: Client, called: Preview, view: View) -> str:
    assert called.result
    seen = {"content": seen_by(client, called.result), "isError": called.result.get("isError", False)}
    return conversation(replace(called, result=seen), view) + small(_STRUCTURED[client.structured].format(client))


def confirmation(cell: ResourceCell | PartialCell, connection: Connection) -> tuple[str, str]:
    """As plain text and as HTML."""
    tag = "include" if isinstance(cell, PartialCell) else "embed"
    words = f"Defined the {cell.kind} `{cell.name}`. A prompt uses it with `{{% {tag} {inline(cell.name)} %}}`."
    html = f'<div class="pk-head">{with_code(words)}</div>'
    if isinstance(cell, ResourceCell):
        html += conversation(connection.preview(connection.entry(cell.name), {}, fill=False))
    return words, html
