"""A model's reply, as it streams in and once it is whole."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from html import escape

from ...clients.connection import Preview
from ...models.reply import Reply, ToolCall
from ...runtime.hints import shorten
from ...runtime.text import Json
from .conversation import View, conversation
from .markup import exact, markdown, small, with_code
from .plain import harmless

MOST_CALLS = 30
MOST_RESULT_CHARACTERS = 1500


@dataclass
class ReplyView:
    model: str
    text: str = ""
    reply: Reply | None = None
    calls: list[ToolCall] = field(default_factory=list)
    error: str = ""
    is_running: bool = True
    seconds: int = 0
    _started: float = field(default_factory=time.monotonic)

    def advance(self, text: str, calls: list[ToolCall]) -> bool:
        """Takes what has come so far. True if there is something new to show, if only the time."""
        before = self.text, self.calls, self.seconds
        self.text, self.calls, self.seconds = text, calls, int(time.monotonic() - self._started)
        return before != (self.text, self.calls, self.seconds)

    def finish(self, reply: Reply) -> None:
        self.text, self.calls, self.reply, self.is_running = reply.text, reply.calls, reply, False

    def stop(self, error: str = "") -> None:
        self.error, self.is_running = error, False


def cost_text(dollars: float | None) -> str:
    if dollars is None:
        return "cost unknown"
    return f"${dollars:,.2f}" if dollars >= 0.1 or not dollars else f"${dollars:.6f}".rstrip("0").ljust(5, "0")


def reply_facts(reply: Reply) -> str:
    tokens = f"{reply.usage.input_tokens:,} tokens in, {reply.usage.output_tokens:,} out"
    cut = ["cut short at the limit on tokens"] if reply.is_cut else []
    cut += ["still calling tools at the limit on turns"] if reply.is_out_of_turns else []
    return " · ".join([reply.model, tokens, cost_text(reply.cost), f"{reply.seconds:.1f} s", *cut])


def replies_text(views: Sequence[ReplyView], *, with_names: bool) -> str:
    """While a reply streams in, this only grows."""
    blocks = (
        (f"── {each.model} ──\n" if with_names else "")
        + "".join(map(_call_text, each.calls))
        + each.text
        + (f"\n\n({reply_facts(each.reply)})" if each.reply else "")
        for each in views
    )
    return harmless("\n\n".join(blocks))


def _call_text(call: ToolCall) -> str:
    asked, given = (shorten(each, MOST_RESULT_CHARACTERS) for each in (str(call), call.text))
    lines = [call.before, f"→ {asked}", f"← {'Error: ' * call.is_error}{given}", call.note]
    return "\n".join(filter(None, lines)) + "\n\n"


def _call_html(call: ToolCall) -> str:
    asked, given = (shorten(each, MOST_RESULT_CHARACTERS) for each in (str(call), call.text))
    said = f'<div class="pk-message">{exact(call.before)}</div>' if call.before else ""
    label = f'<span class="pk-tag">call</span> <code>{escape(asked)}</code>'
    label += ' <b class="pk-failed">error</b>' if call.is_error else ""
    note = f'<div class="pk-small">{exact(call.note)}</div>' if call.note else ""
    result = f'<div class="pk-body" tabindex="0">{exact(given) if given else small("No content.")}{note}</div>'
    return f'{said}<details class="pk-message pk-card" open><summary>{label}</summary>{result}</details>'


def reply_turn(shown: ReplyView, view: View = "text", *, title: str = "reply", note: str = "") -> str:
    words = markdown(shown.text) if view == "markdown" else exact(shown.text)
    if shown.reply:
        facts = small(reply_facts(shown.reply))
        words = words if shown.text else small("The reply is empty.")
    elif shown.error:
        facts = f'<div class="pk-error" role="alert">{with_code(shown.error)}</div>'
    else:
        writing = f"writing… {shown.seconds} s" if shown.seconds else "writing…"
        facts = small(f"{shown.model} · {writing if shown.is_running else 'stopped'}")
    body = f'<div class="pk-message">{words}</div>' if shown.text or shown.reply else ""
    calls = "".join(map(_call_html, shown.calls[:MOST_CALLS]))
    calls += small(f"And {len(shown.calls) - MOST_CALLS:,} more calls.") if shown.calls[MOST_CALLS:] else ""
    label = f'<b class="pk-role">{title}</b>' + (f' <span class="pk-tag">{escape(note)}</span>' if note else "")
    return f'<div class="pk-turn pk-assistant pk-reply">{label}{calls}{body}{facts}</div>'


def replies_html(messages: list[Json], views: Sequence[ReplyView]) -> str:
    sent = conversation(Preview("", {}, {"messages": messages}))
    return f'{sent}<div class="pk-replies">{"".join(map(reply_turn, views))}</div>'
