"""Watches one top-level statement at a time."""

import dis
import re
import sys
import threading
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import PurePath
from types import CodeType, FunctionType
from typing import Any

from ...runtime.content.files import Folder
from .digests import Digest, digest_of
from .files import FileWatch
from .modules import is_local, is_text, module_key, package_of
from .outside import Act, listening
from .process import ProcessState, variable_of
from .readers import names_in_code

STEPS_FOR_A_VALUE = 500
STEPS_FOR_A_CELL = 3000
"""Together these keep what the kit adds to a cell under 20 ms. Where they run out, the source is read instead."""

_RUNS_TEXT = frozenset({"eval", "exec", "get_ipython", "globals", "locals", "vars", "__main__", "_getframe"})
_WORD = re.compile(r"[^\W\d]\w*")
_KERNELS_OWN = re.compile(r"In|Out|exit|quit|get_ipython|_{1,3}|_i{1,3}|_[dio]h|_i?\d+|_exit_code|__\w+__")
_MODULE = module_key("")


@dataclass
class Observation:
    """What a statement was seen to do. A name is a variable's, a definition's key, or that of process state."""

    bound: set[str] = field(default_factory=set)
    deleted: set[str] = field(default_factory=set)
    changed: set[str] = field(default_factory=set)
    changed_inside: set[str] = field(default_factory=set)
    """Only inside a library's objects or a local module."""
    seen_whole: set[str] = field(default_factory=set)
    seen_in_part: set[str] = field(default_factory=set)
    """Too large, or partly opaque: these may have changed unseen."""
    looks_up: dict[str, set[str]] = field(default_factory=dict)
    """For each name that it bound or changed, what the code in its value can look up."""
    asked_kit: bool = False
    files_read: set[str] = field(default_factory=set)
    files_written: set[str] = field(default_factory=set)
    acts: dict[tuple[Act, tuple[int, ...]], str] = field(default_factory=dict)
    """What it did outside the process, and to what. With the line in it and in each cell that it ran, if known."""
    unheard: set[str] = field(default_factory=set)
    """The files that changed with no word from Python."""
    stores: set[str] = field(default_factory=set)
    """Those of them that it did not spell out: a library keeps them for itself."""

    @property
    def touched(self) -> set[str]:
        return self.bound | self.deleted | self.changed | self.changed_inside


class Tracker:
    def __init__(self, namespace: dict[str, Any], folder: Folder) -> None:
        self._namespace = namespace
        self.files = FileWatch(folder)
        self._digests: dict[str, Digest] = {}
        self._held: dict[str, Any] = {}
        self._fresh: set[str] = set()
        """Looked at in this cell. Between cells, a request or a widget may have changed anything."""
        self._steps_left = 0
        self._process: ProcessState | None = None
        """As this cell's last statement left it."""
        self._open: list[Observation] = []
        self.thoroughness = 1
        """Multiplies the bounds, for where nobody is waiting on a cell."""

    def begin_cell(self) -> None:
        self._fresh.clear()
        self._process = None
        self.files.forget()
        self._steps_left = STEPS_FOR_A_CELL * self.thoroughness

    def hold(self, key: str, values: Any) -> None:
        """For a definition, which can keep hold of a list after the list's name is gone."""
        self._held[key] = values
        self._look(key)

    def release(self, key: str) -> None:
        self._held.pop(key, None)
        self._forget(key)

    def note_request(self) -> None:
        for observation in self._open:
            observation.asked_kit = True

    def note_act(self, act: Act, subject: str) -> None:
        """For what runs on the kit's own threads, where it is not heard."""
        for observation in self._open[-1:]:
            observation.acts.setdefault((act, ()), subject)

    @contextmanager
    def watching(self, code: CodeType, observation: Observation) -> Iterator[None]:
        """Adds what happens in the block to the observation."""
        before, mentioned = self._reach(code)
        is_open_ended = "*" in _constants(code) or not _RUNS_TEXT.isdisjoint(mentioned)
        ids = self._ids(self._namespace if is_open_ended else mentioned)
        size, modules, process = len(self._namespace), len(sys.modules), self._process or ProcessState()
        self._process = None  # A magic may run statements of its own.
        self._open.append(observation)
        try:
            with self._hearing(code, mentioned, observation):
                yield
        finally:
            self._open.pop()
            newest = islice(reversed(self._namespace), max(len(self._namespace) - size, 0))
            after = self._ids(self._namespace if is_open_ended else [*mentioned, *newest])
            bound = _authors(name for name, identity in after.items() if ids.get(name) != identity)
            deleted = _authors(ids.keys() - after.keys())
            observation.bound |= bound
            observation.deleted |= deleted
            imported = list(sys.modules)[modules:] if len(sys.modules) > modules else []
            self._process = ProcessState()
            observation.changed |= _authors_changes(self._process.changes_since(process), imported, mentioned)
            self._compare(before, bound | deleted, observation)

    @contextmanager
    def _hearing(self, code: CodeType, mentioned: set[str], observation: Observation) -> Iterator[None]:
        thread, earlier = threading.get_ident(), {*threading.enumerate()} - {threading.current_thread()}

        def note(act: Act, subject: str) -> None:
            if threading.current_thread() in earlier and not _is_waiting(thread):
                return  # As tracing does, it works for an earlier statement. If not, verification stops it.
            if act is Act.READ:
                observation.files_read.add(subject)
            elif act is not Act.WRITE or self.files.is_authors(subject):
                observation.acts.setdefault((act, _running_lines(thread, code)), subject)
                observation.files_written |= {subject} if act is Act.WRITE else set()

        if may_write := _makes_a_call(code):
            self.files.begin(texts := self._texts(code, mentioned))
        try:
            with listening(note):
                yield
        finally:
            for path in self.files.written() if may_write else ():
                if not any(path.startswith(each) or each.startswith(path) for each in observation.files_written):
                    observation.unheard.add(path)
                    observation.stores |= set() if any(PurePath(path).name in each for each in texts) else {path}

    def _texts(self, code: CodeType, mentioned: set[str]) -> list[str]:
        """In the statement, its variables and its functions."""
        values = [self._namespace.get(name) for name in mentioned]
        codes = [code, *(each.__code__ for each in values if type(each) is FunctionType)]
        values += [part for each in codes for part in _constants(each)]
        return list(map(str, filter(is_text, values)))

    def _ids(self, names: Iterable[str]) -> dict[str, int]:
        return {name: id(self._namespace[name]) for name in list(names) if name in self._namespace}

    def _reach(self, code: CodeType) -> tuple[dict[str, Digest | None], set[str]]:
        """The values that the code leads to, also through the author's functions; and every name on the way."""
        mentioned = set(names_in_code(code))
        if not _RUNS_TEXT.isdisjoint(mentioned):
            mentioned.update(word for text in _constants(code) if isinstance(text, str) for word in _WORD.findall(text))
        found: dict[str, Digest | None] = {}
        pending = sorted(mentioned, reverse=True)
        while pending:
            name = pending.pop()
            if self._has(name) and not _KERNELS_OWN.fullmatch(name):
                found[name] = self._digests.get(name) if name in self._fresh else self._look(name)
                further = self._digests[name].names - mentioned if name in self._digests else set()
                mentioned |= further
                pending += sorted(further)
        return found, mentioned

    def _compare(self, before: dict[str, Digest | None], rebound: set[str], observation: Observation) -> None:
        shared: set[int] = set()
        for name, old in before.items():
            if (name in rebound or self._has_changed(name, old, observation)) and old:
                shared |= old.ids
        # Other names for the same objects. Each is looked at again, since what changed may not be what they share.
        others = {name for name, each in self._digests.items() if not shared.isdisjoint(each.ids)} if shared else set()
        for name in sorted(filter(self._has, others - before.keys() - rebound)):
            self._has_changed(name, self._digests.get(name), observation)
        for name in sorted(rebound):
            self._forget(name)
            if self._has(name):
                new = self._look(name)
                (observation.seen_whole if new and new.is_complete else observation.seen_in_part).add(name)
                observation.looks_up |= {name: new.names} if new else {}

    def _has_changed(self, name: str, old: Digest | None, observation: Observation) -> bool:
        new = self._look(name) if old and self._has(name) else None
        is_whole = bool(old and new and old.is_complete and new.is_complete)
        key = module_key(package_of(name.removeprefix(_MODULE))) if name.startswith(_MODULE) else name
        (observation.seen_whole if is_whole else observation.seen_in_part).add(key)
        if not (old and new):
            self._forget(name)  # A change that went unseen must not be laid to a later statement.
            return False
        if (old.data, old.inside) == (new.data, new.inside):
            return False
        (observation.changed if old.data != new.data else observation.changed_inside).add(key)
        observation.looks_up[key] = new.names
        return True

    def _has(self, name: str) -> bool:
        return name in self._namespace or name in self._held or is_local(name.partition(_MODULE)[2])

    def _look(self, name: str) -> Digest | None:
        """None once the cell has had its share."""
        if self._steps_left <= 0:
            return None
        most = STEPS_FOR_A_VALUE * self.thoroughness
        if name.startswith(_MODULE):
            state = vars(sys.modules[name.removeprefix(_MODULE)])
            digest = digest_of({key: each for key, each in state.items() if key[:2] != "__"}, most, is_inside=True)
        else:
            digest = digest_of(self._held[name] if name in self._held else self._namespace.get(name), most)
        self._steps_left -= digest.steps
        self._digests[name] = digest
        self._fresh.add(name)
        return digest

    def _forget(self, name: str) -> None:
        self._fresh.discard(name)
        self._digests.pop(name, None)


def _makes_a_call(code: CodeType) -> bool:
    return any(dis.opname[each].startswith("CALL") for each in code.co_code[::2])


def _is_waiting(thread: int) -> bool:
    return sys._current_frames()[thread].f_globals.get("__name__") in ("selectors", "threading")


def _running_lines(thread: int, code: CodeType) -> tuple[int, ...]:
    """In the statement, and then in each cell or script that it is running."""
    lines: list[int] = []
    for frame, line in traceback.walk_stack(sys._current_frames()[thread]):
        lines[:0] = [line] if frame.f_code.co_name == "<module>" else []
        if frame.f_code is code:
            return tuple(lines)
    return ()


def _constants(code: CodeType) -> list[Any]:
    return [part for each in code.co_consts for part in (each if isinstance(each, tuple) else [each])]


def _authors(names: Iterable[str]) -> set[str]:
    return {name for name in names if not _KERNELS_OWN.fullmatch(name)}


def _authors_changes(changed: set[str], imported: list[str], mentioned: set[str]) -> set[str]:
    """A library may set environment variables as it loads. It will do so again wherever it is needed."""
    if not changed or not imported or any(map(is_local, imported)):
        return changed
    if any("env" in name.lower() for name in mentioned):
        return changed
    return {key for key in changed if not variable_of(key)}
