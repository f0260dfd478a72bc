"""Valid and unique names for prompts and arguments."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import takewhile

from ..runtime.catalog.prompts import RESERVED_NAMES
from ..runtime.templates.lexer import is_name_character
from .records import one_line

# With a number for a repeat, a name stays within the 64 characters that clients allow a tool.
LONGEST = 58
_KINDS = ("commands", "skills", "prompts", "patterns")


def prompt_name(original: str) -> str:
    if re.fullmatch(r"[A-Za-z0-9_][A-Za-z0-9_-]*", original) and len(original) <= LONGEST:
        return original
    folded = unicodedata.normalize("NFKD", one_line(original)).casefold()
    unaccented = "".join(each for each in folded if not unicodedata.combining(each) and each not in "'\u2019")
    name = "-".join(re.findall("[a-z0-9_]+", unaccented))[:LONGEST].rstrip("-")
    # A digest, not a count, so that the name does not depend on what else is imported.
    return name or f"prompt-{digest(folded)[:6]}"


def told_apart(names: list[str], folders: list[tuple[str, ...]]) -> list[str]:
    """A name that prompts of several folders want gets the folder's name in front. Other repeats are numbered."""
    groups: dict[str, list[int]] = {}
    for index, name in enumerate(names):
        groups.setdefault(name.lower(), []).append(index)  # Nobody could tell /Review from /review in a menu.
    results = list(names)
    for name, indexes in groups.items():
        # A skill's own folder only repeats its name.
        paths = [tuple(part for part in folders[index] if prompt_name(part).lower() != name) for index in indexes]
        for index, parts in zip(indexes, _distinguishing(paths), strict=True):
            if parts and (prefix := prompt_name("-".join(parts))[: max(LONGEST - len(name) - 1, 0)].rstrip("-")):
                results[index] = f"{prefix}-{names[index]}"
    # A name that a file has by right comes before one that was made here.
    order = sorted(range(len(names)), key=lambda index: results[index] != names[index])
    numbered = dict(zip(order, unique([results[index] for index in order], "-", str.lower), strict=True))
    return [numbered[index] for index in range(len(names))]


def _distinguishing(paths: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """The fewest last parts that tell the paths apart, with none that says only what kind of file is inside."""
    shared = shared_depth(paths)
    whole = [path[shared:] for path in paths]
    telling = [tuple(part for part in path if part not in _KINDS) for path in whole]
    depths = range(1, max(map(len, whole)) + 2)
    choices = [[path[-depth:] for path in each] for each in (telling, whole) for depth in depths]
    return max(choices, key=lambda choice: len(set(choice)))


def shared_depth(paths: Iterable[tuple[str, ...]]) -> int:
    return len(list(takewhile(lambda names: len(set(names)) == 1, zip(*paths, strict=False))))


def argument_name(label: str) -> str:
    """Letters of any script stay, in the normal form that Python gives a name in a header."""
    normal = unicodedata.normalize("NFKC", label)[:LONGEST]
    kept = "".join(each if _fits_a_name(each) else " " for each in normal)
    name = "_".join(kept.split()).strip("_") or "arg"
    if not name.isidentifier():
        name = f"arg_{name}"
    return f"{name}_" if name in RESERVED_NAMES else name


def _fits_a_name(character: str) -> bool:
    """For Python, which reads the header, and for Jinja, whose table of Unicode may be older."""
    return f"_{character}".isidentifier() and is_name_character(character)


def unique(names: list[str], separator: str, key: Callable[[str], str] = str) -> list[str]:
    """The first of a name keeps it. A repeat gets a number, but never a name that another has by right."""
    taken, numbers, results = set(map(key, names)), Counter[str](), []
    for name in names:
        result, kind = name, key(name)
        numbers[kind] += 1
        if numbers[kind] > 1:
            while key(result := f"{name}{separator}{numbers[kind]}") in taken:
                numbers[kind] += 1
            taken.add(key(result))
        results.append(result)
    return results


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
