"""Puts worked examples into a template, as text."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from ...runtime.templates.lexer import OPENING
from ..results import Trial
from .candidates import Rules


@dataclass(frozen=True)
class Example:
    case: str
    trial: Trial
    answer: str


def drawn(examples: Sequence[Example], seed: int) -> list[Example]:
    """Each answer comes once before any comes again, since a model leans towards the one that it is shown most."""
    by_answer: dict[str, list[Example]] = {}
    for each in random.Random(seed).sample(examples, len(examples)):
        by_answer.setdefault(each.answer, []).append(each)
    return [each for row in zip_longest(*by_answer.values()) for each in row if each]


def with_examples(
    text: str, examples: Sequence[Example], most: int, rules: Rules, *, as_turns: bool
) -> tuple[str, list[str]]:
    """The template with as many as the rules allow, and their cases. They stand ahead of its first tag or value."""
    first = OPENING.search(text)
    head = "".join(text[: first.start() if first else 0].rpartition("\n" if as_turns else "\n\n")[:2])
    tail, shown, cases = text[len(head) :], "" if as_turns else "Here are examples of good replies.\n\n", list[str]()
    for case, block in _as_turns(examples, head) if as_turns else _as_paragraphs(examples):
        if len(cases) < most and not rules.fault_in(head + shown + block + tail):
            shown += block
            cases.append(case)
    return head + shown + tail, cases


def _as_paragraphs(examples: Sequence[Example]) -> Iterator[tuple[str, str]]:
    for each in examples:
        lines = [f"{name}: {text.strip()}" for name, text in [*each.trial.values.items(), ("reply", each.answer)]]
        if text := _as_text("\n".join(lines)):
            yield each.case, f"<example>\n{text}\n</example>\n\n"


def _as_turns(examples: Sequence[Example], head: str) -> Iterator[tuple[str, str]]:
    """The instructions at the top are said once, and attached content is not repeated."""
    for each in examples:
        messages = each.trial.intended
        said = "\n".join(one["content"]["text"] for one in messages if one["content"]["type"] == "text")
        question, answer = _as_text(said.strip().removeprefix(head.strip()).strip()), _as_text(each.answer)
        if question and answer and all(one["role"] == "user" for one in messages):
            yield each.case, f"{question}\n{{% assistant %}}\n{answer}\n{{% user %}}\n"


def _as_text(text: str) -> str:
    """Empty for one that could end the raw block."""
    text = "\n".join(text.splitlines())
    return "" if "endraw" in text else f"{{% raw %}}{text}{{% endraw %}}" if "{" in text else text
