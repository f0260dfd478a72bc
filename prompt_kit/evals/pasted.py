"""Finds the cases whose text stands in a prompt. Its score on those says nothing of other cases."""

import re
from collections import Counter
from collections.abc import Collection, Mapping

from ..runtime.content.results import text_of
from ..runtime.spelling import folded
from .results import Trial

_SHORTEST, _LONG = 4, 20
_LOOKED_IN = 12
"""How many cases' messages. They may differ in the branches that they take."""
_LETTER = r"[^\W\u0e00-\U0010ffff]"
"""Of the scripts that put spaces between words."""


def plain(text: str) -> str:
    """The same for a text and for a careless copy of it."""
    return " ".join(folded(text).split()).strip(".!?\"' ")


def pasted_cases(trials: Mapping[str, Trial], with_choices: Collection[str]) -> list[str]:
    """It looks in the messages of other cases, so that partials, globals and attached files count too.

    `with_choices` names the arguments whose values a prompt may well list.
    """
    values = {case: {name: plain(text) for name, text in each.values.items()} for case, each in trials.items()}
    distinct = {frozenset(each.items()): case for case, each in values.items()}
    counts = Counter(pair for each in distinct for pair in each)
    others = [(_texts(trials[case]), values[case].values()) for case in sorted(distinct.values())[:_LOOKED_IN]]

    def is_pasted(given: dict[str, str]) -> bool:
        # A value that many cases share is no case's own, and a short one may stand there by chance.
        own = {name: text for name, text in given.items() if counts[name, text] <= max(len(distinct) // 10, 1)}
        longest = max(own, key=lambda name: len(own[name]), default=None)
        return any(
            _has_words(whole if len(text) >= _LONG else said, text) and not any(text in each for each in filled_in)
            for name, text in own.items()
            if len(text) >= (_SHORTEST if name == longest and name not in with_choices else _LONG)
            for (said, whole), filled_in in others
        )

    return [case for case, given in values.items() if is_pasted(given)]


def _texts(trial: Trial) -> tuple[str, str]:
    """Without the attachments, in which a short value is only what the model is to look up, and with them."""
    contents = [each["content"] for each in trial.intended]
    said = " ".join(each.get("text", "") for each in contents)
    return plain(said), plain(" ".join(text_of(each) or "" for each in contents))


def _has_words(text: str, words: str) -> bool:
    return words in text and bool(re.search(rf"(?<!{_LETTER}){re.escape(words)}(?!{_LETTER})", text))
