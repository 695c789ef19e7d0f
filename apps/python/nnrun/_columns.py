"""A NumPy array or a pandas column, as the engine takes its cells."""

import sys
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError

Array: TypeAlias = NDArray[Any]

# The engine reads these where they lie.
PLAIN_TYPES = frozenset(map(np.dtype, "dfeqihbQIHB"))
_TICKS = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


class Column(NamedTuple):
    cells: Array  # Numbers, ticks since 1970, or indices of words
    words: list[str] | None = None
    has_categories: bool = False
    ticks_per_second: int = 0


def is_a(value: object, module: str, kind: str) -> bool:
    """Without importing the module: whoever has such a value has done that."""
    return isinstance(value, getattr(sys.modules.get(module), kind, ()))


def array_of(values: Any, name: str) -> Array:
    if is_a(values, "numpy.ma", "MaskedArray"):
        is_real = values.dtype.kind == "f"
        return np.where(values.mask, np.nan, values.data if is_real else values.data.astype(object))
    try:
        array = np.asarray(values)
        # NumPy would write a list's numbers, and its NaN, as texts.
        if array.dtype.kind in "US" and not isinstance(values, np.ndarray):
            array = np.asarray(values, dtype=object)
    except ValueError as error:
        raise InputError(f"{name}: {error}") from None
    if array.ndim == 0:
        raise InputError(f"{name}: expected an array or a table, found {type(values).__name__}")
    return array


def numbers_of(array: Array) -> Array:
    """An array of booleans, integers or floats in a form that the engine reads. Seldom a copy."""
    if array.dtype.kind == "b":
        return array.view(np.uint8)
    if array.dtype not in PLAIN_TYPES:
        return array.astype(np.float64 if array.dtype.kind == "f" else array.dtype.kind + "8")
    return array.copy() if any(step % array.itemsize for step in array.strides) else array


def checked_text(text: str, name: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InputError(f"{name}: {text!a} has a lone surrogate, so it is no UTF-8") from None
    return text


def _text_of(value: object, name: str) -> str:
    if isinstance(value, str):
        return checked_text(value, name)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, complex):
        raise InputError(f"{name}: it holds complex numbers; give their parts as columns")
    return "" if value is None or (text := str(value)) in ("nan", "NaT", "<NA>") else text


def _texts(array: Array, name: str) -> Column:
    index: dict[object, int] = {}
    try:
        codes = [index.setdefault(value, len(index)) for value in array.tolist()]
    except TypeError as error:
        raise InputError(f"{name}: it holds no numbers, texts or times ({error})") from None
    return Column(np.array(codes, np.int64), [_text_of(value, name) for value in index])


def _times(array: Array) -> Column:
    unit = np.datetime_data(array.dtype)[0]
    unit = unit if unit in _TICKS else "ns" if unit in ("ps", "fs", "as") else "s"
    ticks = array.astype(f"datetime64[{unit}]", copy=False).view(np.int64)
    return Column(numbers_of(ticks), ticks_per_second=_TICKS[unit])


def _without_pandas(series: Any) -> Array:
    """For one of pandas's own types, which have missing values of their own."""
    kind = series.dtype.kind
    plain: Array
    if kind == "M":
        times = sys.modules["pandas"].DatetimeIndex(series)
        plain = (times.tz_convert(None) if times.tz else times).to_numpy()
    elif kind == "m":
        plain = sys.modules["pandas"].TimedeltaIndex(series).to_numpy()
    elif kind in "iuf":
        plain = series.to_numpy(np.float64, na_value=np.nan)
    # A long identifier keeps its digits.
    if kind not in "Mmiuf" or (kind in "iu" and (np.abs(plain) >= 2**53).any()):
        plain = series.to_numpy(object, na_value=None)
    return plain


def column_of(values: Any, name: str) -> Column:
    if is_a(values, "pandas", "Index") or is_a(values, "pandas", "Categorical"):
        values = sys.modules["pandas"].Series(values)
    if is_a(values, "pandas", "Series") and not isinstance(values.dtype, np.dtype):
        if values.dtype.name == "category":
            words = [_text_of(value, name) for value in values.cat.categories]
            return Column(values.cat.codes.to_numpy(), words, has_categories=True)
        values = _without_pandas(values)
    array = array_of(values, name)
    if array.ndim != 1:
        raise InputError(f"{name}: it has {array.ndim} axes, and must have 1")
    match array.dtype.kind:
        case "b":
            return Column(numbers_of(array), ["False", "True"])
        case "i" | "u" | "f":
            return Column(numbers_of(array))
        case "M":
            return _times(array)
        case "m":
            return Column(array / np.timedelta64(1, "s"))
    return _texts(array, name)
