"""Reads the objects of NumPy, pandas and polars, where the notebook has imported them."""

import itertools
import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

from .classes import attributes_of, is_a, mro
from .contents import BYTES_FOR_AN_ITEM, SAMPLE, Contents, Reader, is_over
from .modules import is_authors


def _array(value: Any, most: int | None) -> Contents:
    numpy = sys.modules["numpy"]
    mask = [numpy.asarray(each) for name, each in attributes_of(value).items() if name == "_mask"]
    owner, value = value, numpy.ndarray.view(value, numpy.ndarray)
    while is_a(base := numpy.ndarray.base.__get__(owner), numpy.ndarray):
        owner = base
    holds_objects = value.dtype.hasobject
    is_large = is_over(value.size if holds_objects else value.nbytes // BYTES_FOR_AN_ITEM, most)
    shown = value.flat[:: max(value.size // SAMPLE, 1)] if is_large else value
    data = shown.ravel().tolist() if holds_objects else [shown.tobytes()]
    if value.dtype.names and not holds_objects:  # The padding between fields holds whatever was in memory.
        data = [shown[name].tobytes() for name in value.dtype.names]
    facts = f"{value.dtype.str}{value.dtype.names}{value.shape}"
    return Contents([facts, *data, *mask], is_sample=is_large, is_copy=True, memory=owner)


def _table(base: Any, table: Any, most: int | None) -> Contents:
    value = object.__new__(base)  # The same data with no overrides.
    vars(value).update(attributes_of(table))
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


def _polars_table(value: Any, most: int | None) -> Contents:
    is_large = is_over(len(value) * (value.shape[1:] or [1])[0], most)
    shown = value.gather_every(max(len(value) // 10, 1)) if is_large else value
    columns = shown.get_columns() if len(value.shape) > 1 else [shown]
    facts = [str(value.shape), *(f"{each.name}: {each.dtype}" for each in columns)]
    return Contents([*facts, *(repr(each.to_list()) for each in columns)], is_sample=is_large, is_copy=True)


def library_readers(kind: type) -> Iterator[tuple[tuple[type, ...], Reader]]:
    numpy, draws, pandas, polars = map(sys.modules.get, ("numpy", "numpy.random", "pandas", "polars"))
    if numpy:
        yield (numpy.ndarray,), _array
    if pandas:
        yield from (((base,), partial(_table, base)) for base in (pandas.DataFrame, pandas.Series))
    if any(map(is_authors, mro(kind))):  # The other readers call the object's methods.
        return
    if numpy:
        yield (numpy.generic, numpy.dtype), lambda value, _: Contents([repr(value)])
        yield (numpy.ufunc,), lambda value, _: Contents([value.__name__])
    if draws:
        yield (draws.RandomState,), lambda value, _: Contents([value.get_state(legacy=False)], is_copy=True)
        yield (draws.Generator,), lambda value, _: Contents([value.bit_generator])
        yield (draws.BitGenerator,), lambda value, _: Contents([repr(value.state)])
    if pandas:
        yield (pandas.Index,), _index
        yield (pandas.api.extensions.ExtensionArray,), _column
    if polars:
        yield (polars.DataFrame, polars.Series), _polars_table
