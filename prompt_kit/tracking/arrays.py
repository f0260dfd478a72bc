"""Reads the objects of NumPy and pandas, where the notebook has imported them."""

import itertools
import sys
from collections.abc import Iterator
from typing import Any

from .contents import BYTES_FOR_AN_ITEM, SAMPLE, Contents, Reader, is_over


def _array(value: Any, most: int | None) -> Contents:
    numpy = sys.modules["numpy"]
    mask = [numpy.asarray(value.mask)] if hasattr(value, "mask") else []
    owner, value = value, numpy.asarray(value)
    while isinstance(owner.base, numpy.ndarray):
        owner = owner.base
    holds_objects = value.dtype.hasobject
    is_large = is_over(value.size if holds_objects else value.nbytes // BYTES_FOR_AN_ITEM, most)
    shown = value.flat[:: max(value.size // SAMPLE, 1)] if is_large else value
    data = shown.ravel().tolist() if holds_objects else [shown.tobytes()]
    if value.dtype.names and not holds_objects:  # The padding between fields holds whatever was in memory.
        data = [shown[name].tobytes() for name in value.dtype.names]
    facts = f"{value.dtype.str}{value.dtype.names}{value.shape}"
    return Contents([facts, *data, *mask], is_sample=is_large, is_copy=True, memory=owner)


def _table(value: Any, most: int | None) -> Contents:
    if value.ndim == 1:
        return Contents([value.index, value.name, value.array], attributes=dict(value.attrs), is_copy=True)
    # The public ways make a Series for each column, which takes twenty times as long.
    columns = list(itertools.islice(value._iter_column_arrays(), most and most // 10))
    is_sample = len(columns) < len(value.columns)
    return Contents([value.index, value.columns, *columns], (), dict(value.attrs), is_sample=is_sample, is_copy=True)


def _index(value: Any, most: int | None) -> Contents:
    pandas = sys.modules["pandas"]
    if isinstance(value, pandas.RangeIndex):
        labels = [value.start, value.stop, value.step]
    else:
        labels = [*value.levels, *value.codes] if isinstance(value, pandas.MultiIndex) else [value.array]
    return Contents([*value.names, *labels], is_copy=True)


def _column(value: Any, most: int | None) -> Contents:
    if isinstance(value, sys.modules["pandas"].Categorical):
        return Contents([value.categories, value.codes, value.ordered], is_copy=True)
    is_large = is_over(len(value), most)
    shown = value[:: len(value) // SAMPLE] if is_large else value
    data = shown.asi8 if hasattr(shown, "asi8") else sys.modules["numpy"].asarray(shown)
    return Contents([str(value.dtype), len(value), data], is_sample=is_large, is_copy=True)


def library_readers() -> Iterator[tuple[Any, Reader]]:
    if numpy := sys.modules.get("numpy"):
        yield numpy.ndarray, _array
        yield (numpy.generic, numpy.dtype), lambda value, _: Contents([repr(value)])
        yield numpy.ufunc, lambda value, _: Contents([value.__name__])
    if draws := sys.modules.get("numpy.random"):
        yield draws.RandomState, lambda value, _: Contents([value.get_state(legacy=False)], is_copy=True)
        yield draws.Generator, lambda value, _: Contents([value.bit_generator])
        yield draws.BitGenerator, lambda value, _: Contents([repr(value.state)])
    if pandas := sys.modules.get("pandas"):
        yield (pandas.DataFrame, pandas.Series), _table
        yield pandas.Index, _index
        yield pandas.api.extensions.ExtensionArray, _column
