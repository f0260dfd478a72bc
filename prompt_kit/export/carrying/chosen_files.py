"""Finds the files that a request could choose and that a package lacks. Verification tries only a few values."""

import ast
import glob
import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from ...checks.sampling import MOST_VALUES
from ...notebook.tracking.files import name_from
from ...runtime.content.files import Folder
from ...runtime.errors import RequestError
from ..verification.transcript import Transcript
from ..writing.layout import Layout

_LONGEST_NAME = 255
_WORD = r"[^\W\d_]+|\d+"


@dataclass
class FileChoosers:
    values: set[str] = field(default_factory=set)
    """The defaults and the tried values of the arguments that take others too."""
    choices: set[str] = field(default_factory=set)
    """The values of the other arguments."""
    names: set[str] = field(default_factory=set)
    """The last part of each text in the code."""

    def patterns(self, folder: Path, sought: Iterable[Path], taken: set[Path], picked: set[Path]) -> Iterator[str]:
        """`sought` is what requests looked for. Where the author has `picked` some files, the others are not meant."""
        for path in sorted(sought):
            name = name_from(folder, path)
            pattern = glob.escape(name)
            for value in sorted(self.values, key=len, reverse=True):
                pattern = _with_wildcard(pattern, value)
            is_own = path in taken - picked
            if pattern == glob.escape(name) and is_own and self.values and not self._is_explained(name):
                pattern = posixpath.join(posixpath.dirname(pattern), f"*{path.suffix}")  # From an index, say.
            if pattern not in (glob.escape(name), "*"):
                matches = {Path(os.path.normpath(folder / each)) for each in Folder(folder).glob(pattern)}
                yield from [pattern] if matches - taken and not matches & picked else []
            elif path.name in self.names and is_own:  # From a table of names, say.
                others = (each for each in path.parent.glob(f"*{path.suffix}") if each.name in self.names)
                yield from (posixpath.join(posixpath.dirname(name), each.name) for each in others if each not in taken)

    def _is_explained(self, name: str) -> bool:
        return PurePath(name).name in self.names or any(_with_wildcard(name, each) != name for each in self.choices)


def file_choosers(layout: Layout, transcript: Transcript) -> FileChoosers:
    session, tried = layout.session, defaultdict[tuple[str, str], set[str]](set)
    free: set[str] = set()
    for method, params in (question.asking for question, _, _ in transcript.requests):
        if method == "prompts/get":
            target, values = params["name"], params.get("arguments", {})
        elif method == "resources/read" and (resource := session.registry.matching(params["uri"])):
            target, values = resource.uri, resource.match(params["uri"]) or {}
        else:
            continue
        try:
            arguments = session.handlers.signature_of(target).arguments
        except RequestError:
            continue
        for name, argument in arguments.items():
            tried[target, name] |= {values.get(name, ""), argument.default_text} - {""}
            source = argument.type.source
            if not (source and source.closed) or len(tried[target, name]) >= MOST_VALUES:
                free |= tried[target, name]
    nodes = (node for each in layout.selection.imports.sources for node in ast.walk(each))
    texts = (node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str))
    return FileChoosers(
        {each for each in free if len(each) <= _LONGEST_NAME},
        set().union(*tried.values()) - free,
        {PurePath(each).name for each in texts if len(each) <= _LONGEST_NAME},
    )


def _with_wildcard(name: str, value: str) -> str:
    """In place of the value, as it is or as code would spell it in a file's name: `New York` as `new-york`."""
    words = re.findall(_WORD, value)
    if not words or words[0].casefold() not in name.casefold():
        return name
    start, end = (r"\d" if edge.isdigit() else r"[^\W\d_]" for edge in (words[0], words[-1]))
    for spelling in (re.escape(value), r"[\W_]*".join(words)):
        if found := [*re.finditer(f"(?i)(?<!{start}){spelling}(?!{end})", name)]:
            last = found[-1]
            suffix = PurePath(last[0]).suffix if last.end() == len(name) else ""
            return name[: last.start()] + posixpath.join(posixpath.dirname(last[0]), f"*{suffix}") + name[last.end() :]
    return name
