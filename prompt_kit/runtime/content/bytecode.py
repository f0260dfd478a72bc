"""Follows the strings that a function was written with to the arguments of its calls."""

import dis
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import PurePath
from types import CodeType
from typing import Any

_NO_NEXT = re.compile(r"JUMP_FORWARD|JUMP_BACKWARD.*|RETURN_(VALUE|CONST)|RAISE_VARARGS|RERAISE")
_VARIABLES = re.compile(r"(LOAD|STORE)_(?:FAST|DEREF|NAME|GLOBAL)(?!_AND)")
"""From Python 3.13 on, one instruction can do two of these."""
_COMPUTING = re.compile(r"BUILD_STRING|FORMAT_.*|BINARY_(OP|SLICE)|COMPARE_OP|CONTAINS_OP|IS_OP")
_COLLECTING = re.compile(r"BUILD_(LIST|TUPLE|SET|MAP|CONST_KEY_MAP)|LIST_EXTEND|SET_UPDATE|DICT_(MERGE|UPDATE)")
_GIVING_AN_ARGUMENT = {"get", "getenv", "pop", "partial"}
"""These may give back any argument but their first."""


@dataclass(frozen=True)
class Written:
    """What the author wrote that one value can be."""

    texts: frozenset[str] = frozenset()
    items: frozenset[str] = frozenset()
    """Those among `texts` that stand in a container."""
    constants: frozenset[str] = frozenset()
    """Names of the module."""
    name: str = ""
    """How the code spells it, as in `prompt_kit.embed`."""


@dataclass(frozen=True)
class WrittenCall:
    function: str
    keywords: dict[str, Written]
    others: Written
    """What `**` or `partial` may add."""


def nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for each in code.co_consts:
        if isinstance(each, CodeType):
            yield from nested_code(each)


@lru_cache(maxsize=4096)
def calls_in(code: CodeType) -> dict[int, WrittenCall]:
    """By the offset of each. It runs the code on a stack of `Written`; what it does not know gives an empty one."""
    machine, at_target = _Machine(code), dict[int, list[Written]]()
    for instruction in dis.get_instructions(code):
        if other := at_target.pop(instruction.offset, None):
            machine.stack = _merged(machine.stack, other)
        if instruction.opcode in dis.hasjrel:
            jumped = _resized(machine.stack, dis.stack_effect(instruction.opcode, instruction.arg, jump=True))
            at_target[instruction.argval] = _merged(at_target.get(instruction.argval, []), jumped)
        machine.step(instruction)
    return machine.calls


class _Machine:
    def __init__(self, code: CodeType) -> None:
        self.stack: list[Written] = []
        self.calls: dict[int, WrittenCall] = {}
        self._code = code
        self._variables: dict[str, Written] = {}
        self._keywords: tuple[str, ...] = ()
        self._previous: Any = None

    def step(self, instruction: dis.Instruction) -> None:
        name, value, count = instruction.opname, instruction.argval, instruction.arg or 0
        effect = dis.stack_effect(instruction.opcode, instruction.arg, jump=False)
        if name == "KW_NAMES":
            self._keywords = self._code.co_consts[count]
        elif name in ("PRECALL", "CALL", "CALL_KW"):
            if self._previous.opname != "PRECALL":  # Python 3.11 makes one call with two instructions.
                self._call(instruction, count)
        elif name == "CALL_FUNCTION_EX":
            parts = self._pop(1 - effect)
            self.calls[instruction.offset] = WrittenCall(_name_of(parts[:2]), {}, _held(parts))
            self.stack.append(Written())
        elif actions := _VARIABLES.findall(name):
            for action, variable in zip(actions, value if len(actions) > 1 else [value], strict=True):
                if action == "LOAD":
                    self._load(name, variable, slots=effect if len(actions) == 1 else 1)
                else:
                    self._store(variable)
        elif name == "LOAD_CONST":
            texts = fixed_texts(value)
            self.stack.append(Written(texts, frozenset() if isinstance(value, str) else texts))
        elif name in ("LOAD_ATTR", "LOAD_METHOD"):
            (owner,) = self._pop(1)
            self.stack += [Written(owner.items, owner.items, name=f"{owner.name}.{value}")] * (1 + effect)
        else:
            self._operate(instruction, effect)
        if name != "EXTENDED_ARG":
            self._previous = instruction

    def _operate(self, instruction: dis.Instruction, effect: int) -> None:
        name, count = instruction.opname, instruction.arg or 0
        if _NO_NEXT.fullmatch(name):
            self.stack = []
        elif _COLLECTING.fullmatch(name):
            parts = self._pop(1 - effect)
            self.stack.append(_held({"BUILD_MAP": parts[1::2], "BUILD_CONST_KEY_MAP": parts[:-1]}.get(name, parts)))
        elif _COMPUTING.fullmatch(name) and instruction.argrepr != "[]":
            self._pop(1 - effect)
            self.stack.append(Written())
        elif name in ("COPY", "SWAP"):
            first, *between = self._pop(count)
            self.stack += [first, *between, first] if name == "COPY" else [between[-1], *between[:-1], first]
        elif name in ("FOR_ITER", "UNPACK_SEQUENCE"):
            (container,) = self._pop(1)
            self.stack += [container] * (1 + effect)
        else:  # Among these, a subscript leaves its container's strings in place.
            self.stack = _resized(self.stack, effect)

    def _call(self, instruction: dis.Instruction, count: int) -> None:
        if instruction.opname == "CALL_KW":
            self._keywords = self._previous.argval
            self._pop(1)
        arguments, callee = self._pop(count), self._pop(2)
        function = _name_of(callee)
        keywords = dict(zip(reversed(self._keywords), reversed(arguments), strict=False))
        self.calls[instruction.offset], self._keywords = WrittenCall(function, keywords, _either(callee)), ()
        items = _either([*callee, *arguments]).items  # As `random.choice` or `sorted` passes on.
        given = arguments[1:] if function.rpartition(".")[2] in _GIVING_AN_ARGUMENT else []
        self.stack.append(_either([Written(items, items), *given]))

    def _load(self, opname: str, variable: str, slots: int) -> None:
        found = self._variables.get(variable, Written())
        if opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            found = _either([found, Written(constants=frozenset([variable]))])
        self.stack += [replace(found, name=variable)] * slots

    def _store(self, variable: str) -> None:
        self._variables[variable] = _either([self._variables.get(variable, Written()), *self._pop(1)])

    def _pop(self, count: int) -> list[Written]:
        """An `except` block starts on a stack that is not known."""
        taken = self.stack[max(len(self.stack) - count, 0) :]
        del self.stack[len(self.stack) - len(taken) :]
        return [Written()] * (count - len(taken)) + taken


def _name_of(callee: list[Written]) -> str:
    """A callee takes two slots, and which of them holds it depends on Python's version."""
    return max((each.name for each in callee), key=len)


def _either(values: Iterable[Written]) -> Written:
    found = Written()
    for each in values:
        found = Written(found.texts | each.texts, found.items | each.items, found.constants | each.constants, each.name)
    return found


def _held(values: Iterable[Written]) -> Written:
    found = _either(values)
    return Written(found.texts, found.texts, found.constants)


def _merged(one: list[Written], other: list[Written]) -> list[Written]:
    short, long = sorted([one, other], key=len)
    below = len(long) - len(short)
    return long[:below] + [_either(pair) for pair in zip(short, long[below:], strict=True)]


def _resized(stack: list[Written], effect: int) -> list[Written]:
    return stack[:effect] if effect < 0 else stack + [Written()] * effect


def fixed_texts(value: Any) -> frozenset[str]:
    """Only what cannot change: a request could add to a list."""
    if isinstance(value, tuple | frozenset):
        return frozenset().union(*map(fixed_texts, value))
    if isinstance(value, PurePath):
        return frozenset([value.as_posix()])
    return frozenset([value] if isinstance(value, str) else [])
