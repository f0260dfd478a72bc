"""Valid and unique names for prompts and arguments."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Callable

from ..runtime.catalog.prompts import RESERVED_NAMES
from ..runtime.templates.jinja_internals import is_name_character
from .records import one_line

# With a number for a repeat, a name stays within the 64 characters that clients allow a tool.
_LONGEST = 58


def prompt_name(original: str) -> str:
    if re.fullmatch(r"[A-Za-z0-9_][A-Za-z0-9_-]*", original) and len(original) <= _LONGEST:
        return original
    folded = unicodedata.normalize("NFKD", one_line(original)).casefold()
    unaccented = "".join(each for each in folded if not unicodedata.combining(each) and each not in "'\u2019")
    name = "-".join(re.findall("[a-z0-9_]+", unaccented))[:_LONGEST].rstrip("-")
    # A digest, not a count, so that the name does not depend on what else is imported.
    return name or f"prompt-{digest(folded)[:6]}"


def argument_name(label: str) -> str:
    """Letters of any script stay, in the normal form that Python gives a name in a header."""
    normal = unicodedata.normalize("NFKC", label)[:_LONGEST]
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
