"""Tells whether two notebooks that define one prompt, tool or URI define it alike."""

from collections.abc import Iterator, Mapping
from types import CodeType
from typing import Any

from ..notebook.session.journal import definition_key
from ..runtime.catalog.prompts import Prompt, TemplatePrompt
from ..runtime.catalog.registry import LISTED_KINDS, Registry
from ..runtime.catalog.resources import Resource
from ..runtime.catalog.tools import Tool
from ..runtime.content.files import FILES_URI, file_uri
from ..runtime.content.literal_paths import nested_code
from ..runtime.errors import Fault
from ..runtime.kit_error import KitError
from ..skills.logic import templates_of
from .refusal import listed
from .verification.fingerprints import digest

Definitions = dict[str, str]
"""A digest of each, by its key."""
CLASH_FIX = "Rename one, or keep one definition in a notebook that both load with %run."


def definitions_of(registry: Registry) -> Definitions:
    tables = {kind: registry.table(kind) for kind in LISTED_KINDS}
    found = {definition_key(kind, name): _described(each) for kind in tables for name, each in tables[kind].items()}
    for name, mime in registry.template_files().items():
        try:
            found[definition_key("resource", file_uri(name))] = [registry.read_file(name, mime).wire()]
        except Fault:
            continue  # Check and export each report a missing file in their own words.
    return {key: digest(repr(parts)) for key, parts in found.items()}


def clashes(notebooks: Mapping[str, Definitions]) -> Iterator[str]:
    first: dict[str, tuple[str, str]] = {}
    for notebook, definitions in notebooks.items():
        for key, described in definitions.items():
            other, known = first.setdefault(key, (notebook, described))
            if known != described and FILES_URI in key:
                yield f"{other} and {notebook} attach different files of one name, as the {key}. Rename one file."
            elif known != described:
                yield f"{other} and {notebook} define the {key} differently."


def refuse_clashes(notebooks: Mapping[str, Definitions]) -> None:
    if found := list(clashes(notebooks)):
        raise KitError(f"These notebooks cannot be one collection. {CLASH_FIX}{listed(found)}")


def _described(definition: Prompt | Tool | Resource) -> list[Any]:
    """By its source. The data behind it is for verification to compare."""
    source = definition.source()
    parts = [definition.listing(), _code_of(source) if callable(source) else source]
    return parts + ([each.text for each in templates_of(definition)] if isinstance(definition, TemplatePrompt) else [])


def _code_of(function: Any) -> list[Any]:
    code = getattr(function, "__code__", None)
    return [
        (each.co_code, each.co_names, [_constant(one) for one in each.co_consts if not isinstance(one, CodeType)])
        for each in (nested_code(code) if code else ())
    ]


def _constant(value: object) -> object:
    return sorted(map(repr, value)) if isinstance(value, frozenset) else value
