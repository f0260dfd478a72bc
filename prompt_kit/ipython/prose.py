"""Tells the text of a prompt from Python, for what stands below a `%prompt` line."""

import ast
import builtins
import keyword
import re
from collections.abc import Container

from IPython.core.inputtransformer2 import TransformerManager

from ..selection.magics import parse_quietly

_TEMPLATE_MARK = re.compile(r"^---[ \t\r]*$|\{\{ *[^\W\d][\w |.]*\}\}|\{%-? *\w+.*%\}", re.MULTILINE)
_STARTS_AS_CODE = re.compile(
    r"""[%!@]|print ["']|\w+\.\w+$|[\w.]+(?:[(\[]|(?:, *\w+)*(?: *: *[\w.\[\], |]+)? *[-+*/|]?=)"""
)
_QUESTION = re.compile(r"\w[\w'\u2019,]* +\w.*\?$")


def is_prose(body: str, names: Container[str], *, needs_marks: bool = False) -> bool:
    """`names` are the notebook's. With `needs_marks`, only a tag or a --- line counts."""
    first = next((line.strip() for line in body.split("\n") if line.strip() and not line.lstrip().startswith("#")), "")
    word = re.split(r"\W", first)[0]
    starts_as_code = keyword.iskeyword(word) or bool(_STARTS_AS_CODE.match(first))
    try:
        tree = parse_quietly(TransformerManager().transform_cell(body))
    except (SyntaxError, ValueError, RuntimeError):
        if re.search(r"^---[ \t\r]*$", body, re.MULTILINE) and not first.startswith("%"):
            return True
        return not starts_as_code and (not needs_marks or bool(_TEMPLATE_MARK.search(body)))
    if starts_as_code:
        return False
    if any(isinstance(each, ast.Set) and isinstance(each.elts[0], ast.Set) for each in ast.walk(tree)):
        return True  # Python can parse {{ name }}, but never run it.
    is_unknown_word = word.istitle() and word not in names and not hasattr(builtins, word)
    return not needs_marks and (is_unknown_word or bool(_QUESTION.match(first)))
