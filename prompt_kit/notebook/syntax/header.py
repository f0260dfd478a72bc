"""The header of a prompt cell: its description, arguments, examples, globals and what only a skill has."""

import ast
import inspect
import keyword
import re
import tokenize
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from ...runtime.catalog.skill import EXACT
from ...runtime.errors import DefinitionError
from ...runtime.kit_error import Place
from .expressions import Expression, Qualify
from .python_names import SourceText

AS_TEXT = "If this is text and not a header, begin the cell with a --- line."
_QUOTES = 'A description, a choice or any other text needs straight quotes, as in "warm".'
_KEYWORD_MARK = "_is_a_keyword_"
_STRING_START = re.compile(r"""[rRuU]?["']""")
_ARGUMENT_START = re.compile(r"(\w+)\s*:")
_TYPED_NAME = re.compile(r"\w+ ?:\s*([\w.]+)(?:[\[(]|\s*(?:[=#|]|$))")


@dataclass
class ArgumentLine:
    name: str
    type: Expression
    default: Expression | None
    description: str | None
    place: Place
    is_settled: bool = False
    """It uses none of the notebook's names, so it is evaluated once."""
    default_is_field: bool = False
    """A pydantic Field belongs to the declaration: it is no value to compute for each request."""

    @property
    def declaring(self) -> list[Expression]:
        return [self.type, self.default] if self.default and self.default_is_field else [self.type]

    def source(self, qualify: Qualify, quote: Callable[[str], str] = repr) -> str:
        """The declaration as `add_template` takes it."""
        declared = self.type.source(qualify)
        if self.description:
            declared = f"{qualify('Annotated')}[{declared}, {quote(self.description)}]"
        if self.default is None:
            return declared
        default = self.default.source(qualify)
        if not (self.default.is_constant or self.default_is_field):
            default = f"{qualify('later')}(lambda: {default})"
        return f"({declared}, {default})"


@dataclass
class Header:
    description: str | None = None
    arguments: dict[str, ArgumentLine] = field(default_factory=dict)
    examples: list[tuple[dict[str, Expression], Place]] = field(default_factory=list)
    globals: dict[str, Place] = field(default_factory=dict)
    skill: dict[str, Any] | None = None
    skill_place: Place | None = None

    @property
    def is_empty(self) -> bool:
        return self.description is None and not (self.arguments or self.examples or self.globals or self.skill_place)


def split_cell(owner: str, body: str, is_type: Callable[[str], bool], *, raw: bool) -> tuple[Header, str, int]:
    """The header, the template, and the cell's line at which the template starts."""
    lines = [Place(owner, number, text) for number, text in enumerate(body.split("\n"), start=2)]
    rules = [index for index, line in enumerate(lines) if line.text.rstrip(" \t") == "---"]
    if not rules:
        if not raw:
            _refuse_missing_rule(lines, is_type)
        return Header(), body, 2
    header = _read_header(lines[: rules[0]])
    if header.is_empty:
        _refuse_lone_comments(lines[: rules[0]])
        if len(rules) > 1 and not raw:
            _refuse_front_matter(lines[rules[0] + 1 : rules[1]])
    template = "\n".join(line.text for line in lines[rules[0] + 1 :])
    return header, template, lines[rules[0]].number + 1


def _refuse_lone_comments(lines: list[Place]) -> None:
    for line in lines:
        if line.text.strip():
            raise DefinitionError(f"The header above --- holds only # lines, which would not be sent. {AS_TEXT}", line)


def _refuse_front_matter(lines: list[Place]) -> None:
    for line in lines:
        if re.match(r"(name|description)\s*:", line.text):
            raise DefinitionError(
                'This is YAML front matter, but a header is Python: write "The description." on the line after '
                "the magic, then ---. To send the front matter as text, put one more --- line above it.",
                line,
            )


def _refuse_missing_rule(lines: list[Place], is_type: Callable[[str], bool]) -> None:
    opening = [line for line in lines if line.text.strip()]
    if opening and _STRING_START.match(opening[0].text.strip()):  # A description may come first.
        opening = opening[len(_take_statement(opening)[0]) :]
    if not opening:
        return
    text = opening[0].text.strip()
    typed = _TYPED_NAME.match(text)
    if (typed and is_type(typed[1])) or re.match(r"example\(|skill\(|global\s+\w+(\s*,\s*\w+)*\s*(#|$)", text):
        raise DefinitionError(
            f"This looks like a header, but no --- line ends it. Add one below it. {AS_TEXT}", opening[0]
        )


def _take_statement(lines: list[Place]) -> tuple[list[Place], list[tokenize.TokenInfo]]:
    """The lines of the first statement and its tokens; one line and no tokens if it is not Python."""

    def texts() -> Iterator[str]:
        yield lines[0].text.lstrip() + "\n"
        yield from (line.text + "\n" for line in lines[1:])

    tokens: list[tokenize.TokenInfo] = []
    try:
        for token in tokenize.generate_tokens(texts().__next__):
            if token.type == tokenize.NEWLINE:
                return lines[: token.start[0]], tokens
            tokens.append(token)
    except (tokenize.TokenError, SyntaxError):
        pass
    return lines[:1], []


def _read_header(lines: list[Place]) -> Header:
    header = Header()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Python would warn of a backslash in a description.
        while lines:
            taken = lines[:1]
            if lines[0].text.strip() and not lines[0].text.lstrip().startswith("#"):
                taken, tokens = _take_statement(lines)
                _read_statement(header, taken, tokens)
            lines = lines[len(taken) :]
    return header


def _read_statement(header: Header, lines: list[Place], tokens: list[tokenize.TokenInfo]) -> None:
    place = lines[0]
    source = _without_keywords("\n".join(line.text for line in lines).lstrip(), tokens)
    text = SourceText(source)
    try:
        statements = ast.parse(source).body
    except (SyntaxError, ValueError) as error:
        statements = []
        if _ARGUMENT_START.match(source) or source.startswith(("example(", "skill(", "global ", '"', "'")):
            reason = str(getattr(error, "msg", error)).partition(" (detected")[0]
            raise DefinitionError(
                f"This header line is not valid Python: {reason}. {_QUOTES} {AS_TEXT}", place
            ) from None
    match statements:
        case [ast.Expr(ast.Constant(str(description)))]:
            if header.description is not None:
                raise DefinitionError('A header has one description. For several lines, use """...""".', place)
            if not header.is_empty:
                raise DefinitionError("In a header the description comes first. Move this up.", place)
            header.description = inspect.cleandoc(description).strip()
        case [ast.AnnAssign(target=ast.Name()) as node]:
            name = text.cut(*text.span(node.target)).removeprefix(_KEYWORD_MARK)  # As typed: Python folds µ to μ.
            if name in header.arguments:
                raise DefinitionError(f"The header declares {name!r} twice. Remove one.", place)
            edges = (1, len(lines))
            comments = [token.string for token in tokens if token.type == tokenize.COMMENT and token.start[0] in edges]
            about = comments[-1].removeprefix("#").strip() if comments else None
            default = Expression(node.value, text) if node.value else None
            declared = Expression(node.annotation, text, is_type=True)
            header.arguments[name] = ArgumentLine(name, declared, default, about, place)
        case [ast.Global(names)]:
            header.globals.update(dict.fromkeys(names, place))
        case [ast.Expr(ast.Call(ast.Name(id="example"), positional, keywords))]:
            if positional or not all(each.arg for each in keywords):
                raise DefinitionError('In a header, name each value of an example: example(code="x").', place)
            values = {str(each.arg).removeprefix(_KEYWORD_MARK): Expression(each.value, text) for each in keywords}
            header.examples.append((values, place))
        case [ast.Expr(ast.Call(ast.Name(id="skill")) as call)]:
            if header.skill_place:
                raise DefinitionError("A header has one skill(...). Join the two.", place)
            header.skill, header.skill_place = _skill_keywords(call, place), place
        case [ast.Assign(targets=[ast.Name(id=name)])]:
            raise DefinitionError(f"In a header, an argument needs a type: `{name}: str = ...`. {AS_TEXT}", place)
        case _:
            raise DefinitionError(
                'Lines above the first --- are the header, which holds a "description", `name: TYPE` lines, '
                f"example(...), skill(...) and `global name`. {_slip(source)}{AS_TEXT}",
                place,
            )


def _skill_keywords(call: ast.Call, place: Place) -> dict[str, Any]:
    """As `skill=` takes them."""
    if call.args:
        raise DefinitionError("In skill(...), name each value: skill(auto=True).", place)
    found: dict[str, Any] = {}
    for each in call.keywords:
        try:
            value = ast.literal_eval(each.value)
            found |= {each.arg: value} if each.arg else {EXACT: found.get(EXACT, {}) | value}
        except (ValueError, TypeError):
            problem = (
                f"In skill(...), write out the value of {each.arg or '**'}: text in quotes, True, a number or a list."
            )
            raise DefinitionError(problem, place) from None
    return found


def _slip(source: str) -> str:
    if named := re.match(r"(\w+(?:[ -]\w+)+) ?: *(?:str|int|float|bool|list|Text|Literal|one_of|suggest)\b", source):
        return f"An argument's name cannot hold a dash or a space: write {re.sub('[ -]', '_', named[1])}. "
    return f"{_QUOTES} " if re.match("f[\"']|[\u201c\u2018]", source) else ""


def _without_keywords(source: str, tokens: list[tokenize.TokenInfo]) -> str:
    """Python cannot parse `from: str` or `example(from="x")`, so such names get a mark."""
    lines = source.split("\n")
    for index, (token, following) in reversed(list(enumerate(pairwise(tokens)))):
        if keyword.iskeyword(token.string):
            declares = index == 0 and following.string == ":"
            exemplifies = following.string == "=" and tokens[0].string == "example"
            if declares or exemplifies:
                row, column = token.start
                lines[row - 1] = lines[row - 1][:column] + _KEYWORD_MARK + lines[row - 1][column:]
    return "\n".join(lines)
