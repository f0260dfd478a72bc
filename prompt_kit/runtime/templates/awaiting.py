"""Gives the value of an awaitable that a template reaches without a call."""

from concurrent.futures import Future
from functools import lru_cache
from types import AsyncGeneratorType, CoroutineType
from typing import Any
from weakref import WeakKeyDictionary

from ..workers import awaited

ORDINARY = frozenset({str, int, float, bool, type(None), dict, list, tuple})
"""Most values are of these types, which are neither awaitable nor callable."""

# A coroutine runs only once, but one that a global holds is read by every request.
_outcomes: WeakKeyDictionary[Any, Future[Any]] = WeakKeyDictionary()


@lru_cache(maxsize=512)
def is_pending(kind: type) -> bool:
    """A connection or a pool is often awaitable too, and is left as it is so that its methods can be called."""
    return kind is AsyncGeneratorType or (hasattr(kind, "__await__") and not hasattr(kind, "__aenter__"))


def reached(value: Any) -> Any:
    kind: type = type(value)
    if not is_pending(kind):
        return value
    result = _once(value) if kind in (CoroutineType, AsyncGeneratorType) else awaited(value)
    return result if type(result) is kind and kind is not CoroutineType else reached(result)


def result_of_call(value: Any) -> Any:
    """What a call gives is awaited whatever else it is, as with `connect()`."""
    kind: type = type(value)
    return reached(value if is_pending(kind) else awaited(value))


def _once(value: Any) -> Any:
    mine: Future[Any] = Future()
    outcome = _outcomes.setdefault(value, mine)
    if outcome is mine:
        try:
            mine.set_result(awaited(value))
        except BaseException as error:
            del _outcomes[value]  # The error's frames hold the key, so the entry would never go.
            mine.set_exception(error)
            raise
    return outcome.result()
