"""The three kinds of cell, read from their text into plain records."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from typing import ClassVar

from ...runtime.catalog.prompts import check_name
from ...runtime.catalog.registry import Kind
from ...runtime.errors import DefinitionError
from ...runtime.kit_error import Place
from .header import Header, split_cell
from .magic_line import Parser, UsageError, read_pairs, split_words

CELL_MAGIC = re.compile(r"\s*%%(?P<kind>prompt|resource|partial)(?=\s|\Z)(?P<line>[ \t]*(?P<name>\S*).*)\n?")


@dataclass
class PromptCell:
    kind: ClassVar[Kind] = "prompt"
    name: str
    magic: Place
    body: str
    header: Header
    template: str
    template_line: int
    example: dict[str, str]
    title: str | None
    icon: str | None
    raw: bool
    quiet: bool

    @property
    def has_rule(self) -> bool:
        """Whether a --- line ends a header, be it an empty one."""
        return self.template_line > 2


@dataclass
class ResourceCell:
    kind: ClassVar[Kind] = "resource"
    name: str
    """The URI."""
    magic: Place
    text: str
    mime: str | None
    label: str | None
    description: str | None


@dataclass
class PartialCell:
    kind: ClassVar[Kind] = "partial"
    name: str
    magic: Place
    template: str


Cell = PromptCell | ResourceCell | PartialCell


def source_of(cell: Cell) -> str:
    body = cell.body if isinstance(cell, PromptCell) else cell.template if isinstance(cell, PartialCell) else cell.text
    return f"{cell.magic.text}\n{body}"


@cache  # Making it is a tenth of what a cell costs.
def _prompt_parser() -> Parser:
    parser = Parser(prog="%%prompt", description="Define a prompt: an optional header, a --- line, then the template.")
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("pairs", metavar="ARG=VALUE", nargs="*", default=[], help="its first example")
    parser.add_argument("--title", metavar="T", help="what clients show in place of the name")
    parser.add_argument("--icon", metavar="FILE_OR_URL")
    parser.add_argument("--raw", action="store_true", help="the template is literal text")
    parser.add_argument("--quiet", action="store_true", help="no preview")
    return parser


def _resource_parser() -> Parser:
    parser = Parser(prog="%%resource", description="Define a fixed text resource. The body is literal.")
    parser.add_argument("uri", metavar="URI")
    parser.add_argument("--mime", metavar="TYPE")
    parser.add_argument("--name", metavar="N")
    parser.add_argument("--description", metavar="D")
    return parser


def _partial_parser() -> Parser:
    parser = Parser(prog="%%partial", description="Define a piece for include, import and extends.")
    parser.add_argument("words", metavar="NAME", nargs="+")
    return parser


PARSERS: dict[Kind, Callable[[], Parser]] = {
    "prompt": _prompt_parser,
    "resource": _resource_parser,
    "partial": _partial_parser,
}


@contextmanager
def blaming(place: Place) -> Iterator[None]:
    """Gives a line to the errors that have none."""
    try:
        yield
    except UsageError as error:
        raise DefinitionError(str(error), place) from None
    except DefinitionError as error:
        raise DefinitionError(error.problem, error.place or place) from None


def read_cell(kind: Kind, line: str, body: str, is_type: Callable[[str], bool]) -> Cell:
    body = body.replace("\r\n", "\n")
    magic = Place("this cell", 1, f"%%{kind} {line}")
    with blaming(magic):
        options = PARSERS[kind]().read(split_words(line))
        if kind == "resource":
            return ResourceCell(options.uri, magic, body, options.mime, options.name, options.description)
        if kind == "partial":
            return PartialCell(check_name(" ".join(options.words)), magic, body)
        if options.pairs and not any("=" in word for word in options.pairs) and not (options.title or options.icon):
            check_name(" ".join([options.name, *options.pairs]))
        name, example = check_name(options.name), read_pairs(options.pairs)
        magic = replace(magic, owner=f"prompt {name!r}")
        header, template, template_line = split_cell(magic.owner, body, is_type, raw=options.raw)
        flags = options.title, options.icon, options.raw, options.quiet
        return PromptCell(name, magic, body, header, template, template_line, example, *flags)
