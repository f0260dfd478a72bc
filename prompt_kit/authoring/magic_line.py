"""Reads the words after a magic, by the same rules on every platform."""

import argparse
import re
from itertools import takewhile
from typing import IO, Any, NoReturn

from ..runtime.errors import KitError, nearest

# A quote opens only at the start of a word or a value, and closes only at the end of one.
_WORD = re.compile(r"""(?P<key>[\w-]+=)?(?:(?P<quote>["'])(?P<quoted>.*?)(?P=quote)(?!\S)|(?P<open>["'])|\S*)""")


class UsageError(KitError):
    """A command or a magic was called wrongly."""


class HelpAsked(Exception):
    """Carries the text for `--help`."""


def split_words(line: str) -> list[str]:
    words = []
    rest = line.strip()
    while rest and (word := _WORD.match(rest)):
        if word["open"]:
            raise UsageError(f"The quote in {rest!r} is never closed. End the word with {word['open']}.")
        words.append((word["key"] or "") + word["quoted"] if word["quote"] else word[0])
        rest = rest[word.end() :].lstrip()
    return words


def read_pairs(words: list[str]) -> dict[str, str]:
    pairs = {}
    for word in words:
        name, equals, value = word.partition("=")
        if not (equals and name):
            raise UsageError(f'{word!r} is not ARG=VALUE. Put quotes around a value with spaces: name="two words".')
        pairs[name] = value
    return pairs


class Parser(argparse.ArgumentParser):
    """An argument parser that raises, since a kernel must not exit."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(allow_abbrev=False, **settings)
        self._passes_on = False
        self.color = self.suggest_on_error = False  # Newer Pythons would change the words that `error` reads.

    def pass_on_options(self, epilog: str) -> None:
        """The words from the first option on are for another program, and come back as `passed_on`."""
        self._passes_on, self.epilog = True, epilog

    def read(self, words: list[str]) -> argparse.Namespace:
        if self._passes_on and not {"-h", "--help"} & set(words):
            own = list(takewhile(lambda word: not word.startswith("-"), words))
            return self.parse_args(own, argparse.Namespace(passed_on=words[len(own) :]))
        if any(action.nargs == argparse.REMAINDER for action in self._actions):
            return self.parse_args(words)
        # Intermixed parsing keeps the usage as a %-format, which a magic's name would break.
        self.usage = self.usage or self.format_usage().removeprefix("usage: ").replace("%", "%%")
        return self.parse_intermixed_args(words)

    def choices_after(self, words: list[str]) -> list[str]:
        """What the next word can be, where that is a closed set."""
        positionals = [action for action in self._actions if not action.option_strings]
        action = self._option_string_actions.get(words[-1]) if words else next(iter(positionals), None)
        return list(map(str, action.choices or ())) if action else []

    def error(self, message: str) -> NoReturn:
        unknown = re.search(r"unrecognized arguments: (--[\w-]+)", message)
        match = unknown and nearest(unknown[1], self._option_string_actions)
        if wrong := re.search(r"invalid choice: '(.*?)' \(choose from (.*)\)", message):
            match = nearest(wrong[1], re.findall(r"[\w-]+", wrong[2]))
        guess = f" Did you mean {match}?" if match else ""
        raise UsageError(f"{message[0].upper()}{message[1:]}.{guess}\n{self.format_usage().strip()}")

    def print_help(self, file: IO[str] | Any = None) -> NoReturn:
        raise HelpAsked(self.format_help().rstrip())
