"""Follows the constants that a function was written with to the arguments of its calls."""

import dis
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import zip_longest
from types import CodeType
from typing import Any

from .known_values import (
    Known,
    constant,
    either,
    mapping,
    returned,
    sequence,
    unordered,
)

_NO_NEXT = re.compile(r"JUMP_FORWARD|JUMP_BACKWARD.*|RETURN_(VALUE|CONST)|RAISE_VARARGS|RERAISE")
_VARIABLES = re.compile(r"(LOAD|STORE)_(?:FAST|DEREF|NAME|GLOBAL)(?!_AND)")
"""From Python 3.13 on, one instruction can do two of these."""
_COMPUTING = re.compile(r"BUILD_(STRING|SLICE)|FORMAT_.*|BINARY_(OP|SLICE)|COMPARE_OP|CONTAINS_OP|IS_OP")

Constants = frozenset[tuple[str, Known]]
"""Those of the module, by name."""


@dataclass(frozen=True)
class CallSite:
    function: str
    keywords: dict[str, Known]


def nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for each in code.co_consts:
        if isinstance(each, CodeType):
            yield from nested_code(each)


@lru_cache(maxsize=4096)
def calls_in(code: CodeType, constants: Constants) -> dict[int, CallSite]:
    """By the offset of each. It runs the code on `Known` values."""
    machine, at_target = _Machine(code), dict[int, _State]()
    for _ in range(2):  # The second pass brings in the jumps backward: loops, and the ends of `except` blocks.
        machine.state, is_reached = _State(variables=dict(constants)), True
        for instruction in dis.get_instructions(code):
            if jumped := at_target.get(instruction.offset):
                machine.state = jumped.merged(machine.state if is_reached else _State())
            if instruction.opcode in dis.hasjrel:
                effect = dis.stack_effect(instruction.opcode, instruction.arg, jump=True)
                jumping = replace(machine.state, stack=_resized(machine.state.stack, effect))
                at_target[instruction.argval] = jumping.merged(at_target.get(instruction.argval, _State()))
            machine.step(instruction)
            is_reached = not _NO_NEXT.fullmatch(instruction.opname)
    return machine.calls


@dataclass
class _State:
    stack: list[Known] = field(default_factory=list)
    variables: dict[str, Known] = field(default_factory=dict)

    def merged(self, other: "_State") -> "_State":
        pairs = zip_longest(reversed(self.stack), reversed(other.stack), fillvalue=Known())
        variables = self.variables | other.variables
        for name in self.variables.keys() & other.variables.keys():
            variables[name] = either([self.variables[name], other.variables[name]])
        return _State([either(pair) for pair in pairs][::-1], variables)


class _Machine:
    def __init__(self, code: CodeType) -> None:
        self.state = _State()
        self.calls: dict[int, CallSite] = {}
        self._code = code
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
            self.calls[instruction.offset] = CallSite(either(parts[:2]).spelling, either(parts).keywords())
            self._push(Known())
        elif actions := _VARIABLES.findall(name):
            for action, variable in zip(actions, value if len(actions) > 1 else [value], strict=True):
                if action == "LOAD":
                    found = replace(self.state.variables.get(variable, Known()), spelling=variable)
                    self._push(*[found] * (effect if len(actions) == 1 else 1))
                else:
                    (self.state.variables[variable],) = self._pop(1)
        elif name in ("LOAD_CONST", "LOAD_SMALL_INT"):
            self._push(constant(value))
        elif name in ("LOAD_ATTR", "LOAD_METHOD"):
            (owner,) = self._pop(1)
            self._push(*[Known(entries=owner.entries, spelling=f"{owner.spelling}.{value}")] * (1 + effect))
        elif (results := self._operate("[]" if instruction.argrepr == "[]" else name, count, effect)) is None:
            self.state.stack = [] if _NO_NEXT.fullmatch(name) else _resized(self.state.stack, effect)
        else:
            self._push(*results)
        if name != "EXTENDED_ARG":
            self._previous = instruction

    def _operate(self, name: str, count: int, effect: int) -> list[Known] | None:
        """Takes the operands and gives the results, or None for an instruction that is not followed."""
        match name:
            case "BUILD_LIST" | "BUILD_TUPLE" | "BUILD_SET":
                return [sequence(self._pop(count))]
            case "BUILD_MAP":
                parts = self._pop(2 * count)
                return [mapping(parts[::2], parts[1::2])]
            case "BUILD_CONST_KEY_MAP":
                return [mapping(map(constant, self._previous.argval), self._pop(count + 1))]
            case "MAP_ADD" if count == 1:
                container, key, value = self._pop(3)
                return [either([container, mapping([key], [value])])]
            case "LIST_APPEND" | "SET_ADD" if count == 1:
                container, item = self._pop(2)
                return [either([container, unordered(item)])]
            case "LIST_EXTEND" | "SET_UPDATE" | "DICT_MERGE" | "DICT_UPDATE":
                return [either(self._pop(2))]
            case "BINARY_SUBSCR" | "[]":
                container, key = self._pop(2)
                return [container.at(key)]
            case "GET_ITER":  # From Python 3.15 on, it takes two slots.
                return [self._pop(1)[0].iterated()] * (1 + effect)
            case "FOR_ITER":
                return self._pop(1) * 2
            case "UNPACK_SEQUENCE":
                (container,) = self._pop(1)
                return [container.at(constant(index)) for index in reversed(range(count))]
            case "COPY" | "SWAP":
                first, *rest = self._pop(count)
                return [first, *rest, first] if name == "COPY" else [rest[-1], *rest[:-1], first]
        if _COMPUTING.fullmatch(name):
            self._pop(1 - effect)
            return [Known()]
        return None

    def _call(self, instruction: dis.Instruction, count: int) -> None:
        if instruction.opname == "CALL_KW":
            self._keywords = self._previous.argval
            self._pop(1)
        keywords = dict(zip(self._keywords, self._pop(len(self._keywords)), strict=True))
        # A callee takes two slots, and which of them holds it depends on Python's version.
        arguments, callee = self._pop(count - len(keywords)), either(self._pop(2))
        self.calls[instruction.offset] = CallSite(callee.spelling, callee.keywords() | keywords)
        self._keywords = ()
        self._push(returned(callee, arguments, keywords))

    def _push(self, *values: Known) -> None:
        self.state.stack += values

    def _pop(self, count: int) -> list[Known]:
        """An `except` block starts on a stack that is not known."""
        stack = self.state.stack
        taken = stack[max(len(stack) - count, 0) :]
        del stack[len(stack) - len(taken) :]
        return [Known()] * (count - len(taken)) + taken


def _resized(stack: list[Known], effect: int) -> list[Known]:
    return stack[:effect] if effect < 0 else stack + [Known()] * effect
