"""What the kit uses of Jinja beyond its documented interface, apart from what `parser.py` and `compiler.py` extend."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from jinja2 import Environment, Template
from jinja2.filters import make_attrgetter
from jinja2.lexer import Token, TokenStream, name_re  # type: ignore[attr-defined]
from jinja2.parser import Parser


def join_output_with(environment: Environment, concat: Callable[[Iterable[Any]], Any]) -> None:
    """Jinja joins the output of a macro or a block into a string, which would lose the role and content tags."""
    vars(environment)["concat"] = concat


def with_output_changed(template: Template, change: Callable[[Iterator[Any]], Iterator[Any]]) -> Template:
    """A copy for one include. The constructor would compile a source."""
    changed = object.__new__(Template)
    vars(changed).update(vars(template), root_render_func=lambda context: change(template.root_render_func(context)))
    return changed


def drop_scope_keywords(keywords: dict[str, Any]) -> None:
    """Jinja adds these to each call in a loop or a block, for functions that take the context."""
    if keywords:
        keywords.pop("_loop_vars", None)
        keywords.pop("_block_vars", None)


def feed_parser(parser: Parser, tokens: Iterable[Token]) -> None:
    """An extension may filter Jinja's tokens, but cannot keep its lexer away from the text."""
    parser.stream = TokenStream(tokens, None, None)


def is_name_character(character: str) -> bool:
    """By Jinja's own table of Unicode."""
    return bool(name_re.match(character))


def position_of_value(jinja_filter: Callable[..., Any]) -> int:
    """Some filters take the environment first, and only this mark says so."""
    return int(hasattr(jinja_filter, "jinja_pass_arg"))


def attribute_getter(environment: Environment, attribute: str | int | None) -> Callable[[Any], Any]:
    """Reads `attribute=` as Jinja's own filters do, dots and all."""
    return make_attrgetter(environment, attribute)
