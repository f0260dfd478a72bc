"""A value of front matter as its author meant it, where YAML would drop or change a part without a word."""

import re
from dataclasses import dataclass

import yaml

from ..runtime.hints import quoted

_COMMENT = re.compile(r"[ \t]+#.*")
# "# " starts a remark, but "#42", "the # sign" and "# of rows" are text.
_REMARK = re.compile(r"(?<!\bthe)(?<!\ba)[ \t]#+(?![^ \t])(?! of\b).*")
_PROPERTY = re.compile(r"&(?P<anchor>\S+)|!(?!!)")
_DRIVE = re.compile(r"(?<![\w\\])[A-Za-z]:\\(?![\\\"]|n(?![a-z]))|[\s\"]\.\.?\\[a-z](?<!\\n)")
_ODD_ESCAPE = re.compile(r"(?<!\\)\\[0abefvNLP_]|(?<!\\)\\r(?!\\n)")


@dataclass(frozen=True)
class Reading:
    text: str
    change: str | None = None


def written(node: yaml.Node) -> str:
    return _block(node)[node.start_mark.index : node.end_mark.index]


def reading(node: yaml.Node) -> Reading:
    """A list or a mapping is given as it is written, since `[file]` is a hint."""
    source, style = written(node), getattr(node, "style", None)
    text, cause = source, None
    if isinstance(node, yaml.ScalarNode):
        text = "" if not style and node.value in ("~", "null") else node.value
        if (start := _PROPERTY.match(source)) and not (start["anchor"] and f"*{start['anchor']}" in _block(node)):
            text, cause = " ".join(source.split()), "drop its first word"
        elif style == '"' and (_DRIVE.search(source) or _ODD_ESCAPE.search(source)):
            text, cause = " ".join(source[1:-1].split()), "take its backslashes for escapes"
    ends_within_a_line = style not in ("|", ">") and getattr(node, "flow_style", True)
    comment = _COMMENT.match(_block(node), node.end_mark.index) if ends_within_a_line else None
    if comment:
        whole = source + comment[0].rstrip()
        remark = _REMARK.search(whole, len(source))
        if kept := "" if style else whole[len(source) : remark.start() if remark else None].rstrip():
            text, cause = (text + kept).strip(), "cut it at the #"
        if left := whole[len(source) + len(kept) :].strip():
            return Reading(text, f"{quoted(left)} was taken for a comment. To keep it, put the whole value in quotes.")
    return Reading(text, cause and f"{quoted(text)} was kept as it is written, though YAML would {cause}.")


def changes_within(node: yaml.Node) -> list[str]:
    """Each node is read once: aliases can make a small block stand for a huge one."""
    nodes, seen = [node], {node}
    for each in nodes:
        children = each.value if isinstance(each, yaml.CollectionNode) else []
        for child in [value for _, value in children] if isinstance(each, yaml.MappingNode) else children:
            if child not in seen:
                seen.add(child)
                nodes.append(child)
    return [change for each in nodes if (change := reading(each).change)]


def _block(node: yaml.Node) -> str:
    return (node.start_mark.buffer or "").removesuffix("\0")
