"""The engine's tables, in the form that the rows came in."""

import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import _core
from ._columns import Array, is_a
from ._rows import index_columns

_EVERY_ROLE = 0xFF
_PREDICTED = 1 << _core.PREDICTION | 1 << _core.LOW | 1 << _core.HIGH
_BOOLEANS = {"False": False, "True": True}


def values_of(texts: Sequence[str]) -> Array:
    """Booleans or numbers if that is what all the texts spell, and else the texts."""
    parsers: list[Callable[[str], object]] = [_BOOLEANS.__getitem__, int, float]
    for parse in parsers:
        try:
            values = [parse(text) for text in texts]
        except (KeyError, ValueError):
            continue
        # A code such as 007 is no number.
        if all(str(it) in (text, f"{text}.0") for it, text in zip(values, texts, strict=True)):
            return np.array(values)
    return np.array(texts, dtype=object)


def labelled(indices: Array, labels: Array) -> Array:
    """A row without a prediction gets NaN among numbers, and else None."""
    is_missing = np.isnan(indices)
    if not np.count_nonzero(is_missing):
        return labels[indices.astype(np.intp)]
    filler = np.nan if labels.dtype.kind in "if" else None
    padded = np.append(labels, np.array([filler]))
    return padded[np.where(is_missing, -1, indices).astype(np.intp)]


def as_array(table: _core.Table, labels: Sequence[Array], flags: int) -> Array:
    """The probabilities if they were asked for. Else the targets, then any intervals' ends."""
    if flags & _core.PROBABILITIES:
        return table.select(1 << _core.PROBABILITY)
    values = table.select(_PREDICTED)
    if not labels:
        return values
    if len(labels) == 1:
        return labelled(values, labels[0])
    return np.stack([labelled(*pair) for pair in zip(values.T, labels, strict=True)], axis=1)


def _columns(table: _core.Table) -> dict[str, Array]:
    headings = table.headings()
    values = table.select(_EVERY_ROLE).reshape(len(table), len(headings))
    return {
        name: labelled(cells, values_of(labels)) if labels else cells
        for (name, _, labels), cells in zip(headings, values.T, strict=True)
    }


def _times(texts: list[str]) -> Array:
    return np.array([text.removesuffix("+00:00") for text in texts], dtype="datetime64")


def _pandas_key(texts: list[str], like: Any) -> Any:
    pandas = sys.modules["pandas"]
    if like.dtype.kind == "M":
        times = pandas.DatetimeIndex(_times(texts))
        zone = getattr(like.dtype, "tz", None)
        return (times.tz_localize("UTC").tz_convert(zone) if zone else times).astype(like.dtype)
    if like.dtype.kind == "m":
        return pandas.to_timedelta(np.array(texts, np.float64), unit="s")
    is_text = like.dtype.kind == "O" and like.dtype.name != "category"
    values = pandas.Index(texts if is_text else values_of(texts))
    return values.astype(like.dtype) if is_text else values


def _as_pandas(table: _core.Table, frame: Any, is_aligned: bool) -> Any:
    pandas = sys.modules["pandas"]
    levels = index_columns(frame)
    names = table.key_names()
    given = levels | {str(name): frame[name] for name in frame.columns if str(name) in names}
    if is_aligned:
        keys = {name: given[name].array for name in names if name in given and name not in levels}
        return pandas.DataFrame(keys | _columns(table), index=frame.index)
    keys = {
        name: _pandas_key(table.key(i), given[name]) if name in given else values_of(table.key(i))
        for i, name in enumerate(names)
    }
    result = pandas.DataFrame(keys | _columns(table))
    in_index = [name for name in levels if name in keys]
    return result.set_index(in_index) if in_index else result


def _arrow_key(texts: list[str], is_time: bool) -> Any:
    return _times(texts).astype("datetime64[us]") if is_time else [it or None for it in texts]


def _as_polars(table: _core.Table, frame: Any, is_aligned: bool) -> Any:
    polars = sys.modules["polars"]
    columns = []
    for i, name in enumerate(table.key_names()):
        if is_aligned and name in frame.columns:
            columns.append(frame[name])
            continue
        kind = frame.schema.get(name, polars.String)
        cells = _arrow_key(table.key(i), kind in (polars.Date, polars.Datetime))
        columns.append(polars.Series(name, cells).cast(kind))
    for name, cells in _columns(table).items():
        values = cells.tolist() if cells.dtype.kind == "O" else cells
        columns.append(polars.Series(name, values, nan_to_null=True))
    return polars.DataFrame(columns)


def _as_arrow(table: _core.Table, frame: Any, is_aligned: bool) -> Any:
    arrow = sys.modules["pyarrow"]
    columns = {}
    for i, name in enumerate(table.key_names()):
        is_given = name in frame.column_names
        if is_aligned and is_given:
            columns[name] = frame[name]
            continue
        kind = frame[name].type if is_given else arrow.string()
        is_time = arrow.types.is_timestamp(kind) or arrow.types.is_date(kind)
        columns[name] = arrow.array(_arrow_key(table.key(i), is_time)).cast(kind)
    for name, cells in _columns(table).items():
        columns[name] = arrow.array(cells, from_pandas=True)
    return arrow.table(columns)


_FRAMES = [
    ("pandas", "DataFrame", _as_pandas),
    ("polars", "DataFrame", _as_polars),
    ("pyarrow", "Table", _as_arrow),
]


def as_frame(table: _core.Table, rows: Any, row_by_row: bool) -> Any:
    """The command's columns, in a frame of the kind of `rows`, or else in a dict.

    With `row_by_row`, as many answers as there are rows are those rows' answers.
    """
    for module, kind, convert in _FRAMES:
        if is_a(rows, module, kind):
            return convert(table, rows, row_by_row and len(table) == len(rows))
    keys = {name: values_of(table.key(i)) for i, name in enumerate(table.key_names())}
    return keys | _columns(table)
