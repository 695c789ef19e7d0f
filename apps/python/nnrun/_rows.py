"""Whatever holds rows, as the engine's data: a file, arrays, a frame or a dict of columns."""

import os
from collections.abc import Container, Iterator, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from . import _core
from ._columns import Array, Column, array_of, checked_text, column_of, is_a, numbers_of
from ._errors import InputError


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def is_frame(value: object) -> bool:
    """A single column has an Arrow stream too, and a dtype or a type."""
    return is_a(value, "pandas", "DataFrame") or (
        hasattr(type(value), "__arrow_c_stream__")
        and not (hasattr(type(value), "dtype") or hasattr(type(value), "type"))
    )


def is_structured(value: object) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.names is not None


def _is_table(value: object) -> bool:
    return is_frame(value) or isinstance(value, Mapping) or is_structured(value)


def _is_cell(value: object) -> bool:
    return isinstance(value, str | bytes) or not hasattr(value, "__len__")


def index_columns(frame: Any) -> dict[str, Any]:
    """A pandas index is data only if it has times. Another one may well give the target away."""
    if frame.index.dtype.kind in "iuf":
        return {}
    levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    has_times = [it.dtype.kind == "M" or is_a(it, "pandas", "PeriodIndex") for it in levels]
    if not any(has_times):
        return {}
    columns = {
        "time" if level.name is None else str(level.name): level
        for level, is_time in zip(levels, has_times, strict=True)
        if is_time or level.name is not None
    }
    return {name: level for name, level in columns.items() if name not in frame.columns}


def _named_columns(table: Any, name: str, default: str | Sequence[str]) -> Iterator[Any]:
    """Pairs of a name and values. An array's are called by `default`: a letter, or each name."""
    if is_a(table, "pandas", "DataFrame"):
        yield from table.items()
    elif isinstance(table, Mapping):
        yield from ((own, [it] if _is_cell(it) else it) for own, it in table.items())
    elif is_structured(table):
        yield from ((own, table[own]) for own in table.dtype.names)
    elif is_frame(table):
        names = getattr(table, "column_names", None) or table.columns
        yield from ((own, table[own]) for own in names)
    else:
        array = array_of(table, name)
        if array.ndim > 2:
            raise InputError(f"{name}: an array of {array.ndim} axes must hold numbers")
        columns = [table] if array.ndim == 1 else list(array.T)
        if isinstance(default, str) or len(default) != len(columns):
            letter = default if isinstance(default, str) else "y"
            default = [f"{letter}{number + 1}" for number in range(len(columns))]
            if letter == "y" and isinstance(own := getattr(table, "name", None), str) and own:
                default = [own]
        yield from zip(default, columns, strict=True)


def _add_columns(data: _core.Data, columns: Any, name: str, is_target: bool = False) -> None:
    for own, values in columns:
        text = checked_text(str(own), name)
        data.add_column(text, *column_of(values, f'{name}: column "{own}"'), is_target)


def _targets_beside_numbers(y: Any, name: str) -> Column | None:
    """None where only a table can hold them."""
    if _is_table(y):
        return None
    array = array_of(y, name)
    is_categorical = str(getattr(y, "dtype", "")) == "category"
    if array.dtype.kind in "biuf" and not is_categorical:
        return Column(numbers_of(array))
    if array.shape[1:] not in ((), (1,)):
        return None
    if not is_categorical and all(it is None or isinstance(it, Real) for it in array.flat):
        return Column(array.astype(np.float64))
    column = column_of(y if array.ndim == 1 else array[:, 0], name)
    return None if column.words is None else column


def _without(table: Any, names: Container[str]) -> Any:
    if is_a(table, "pandas", "DataFrame"):
        return table.drop(columns=[own for own in table.columns if str(own) in names])
    if is_frame(table):
        if not hasattr(table, "select"):
            return table  # A bare stream
        columns = getattr(table, "column_names", None) or table.columns
        kept = [own for own in columns if own not in names]
        return table if len(kept) == len(columns) else table.select(kept)
    return {own: it for own, it in _named_columns(table, "", "x") if own not in names}


def in_memory(
    x: Any, y: Any, name: str, inputs: Sequence[str] = (), targets: Sequence[str] = ()
) -> _core.Data:
    """`y` may be None. The last two name the columns of arrays that have to become a table.

    With a model's `targets`, `y` beats those columns in `x`.
    """
    data = _core.Data(name)
    if targets and y is not None and _is_table(x):
        y = dict(_named_columns(y, f"the y of {name}", targets))
        x = _without(x, y)
    if is_a(x, "pandas", "DataFrame"):
        _add_columns(data, [*index_columns(x).items(), *x.items()], name)
    elif is_frame(x):
        data.set_stream(x.__arrow_c_stream__())
    elif _is_table(x):
        _add_columns(data, _named_columns(x, name, "x"), name)
    else:
        array: Array = array_of(x, name)
        if array.dtype.kind in "biuf":
            column = None if y is None else _targets_beside_numbers(y, f"the y of {name}")
            if y is None or column:
                data.set_x(numbers_of(array))
                if column:
                    data.set_y(column.cells, column.words)
                return data
        fits = len(inputs) == np.prod(array.shape[1:])
        _add_columns(data, _named_columns(array, name, inputs if fits else "x"), name)
    if y is not None:
        _add_columns(data, _named_columns(y, f"the y of {name}", targets or "y"), name, True)
    return data


def for_model(rows: Any, inputs: Sequence[str], targets: Sequence[str]) -> _core.Data:
    """The rows that a model with those columns is asked about."""
    if is_path(rows):
        data = _core.Data(os.path.basename(os.fsencode(rows)).decode(errors="replace"))
        data.set_file(os.fsencode(rows))
        return data
    x, y = (rows["x"], rows.get("y")) if is_pair(rows, inputs) else (rows, None)
    if is_a(x, "pandas", "Series") and inputs and all(name in x.index for name in inputs):
        x = x.to_dict()  # A frame's row
    if len(inputs) > 1 and not _is_table(x):
        array = array_of(x, "the data")
        if array.shape == (len(inputs),):
            x = array[np.newaxis]  # It can't be a column, so it is one row.
        elif array.ndim == 1:
            raise InputError(
                f"the data: a vector is one row of the model's {len(inputs)} inputs, "
                f"and this one has {len(array)}"
            )
    return in_memory(x, y, "the data", inputs, targets)


def is_pair(rows: object, inputs: Sequence[str]) -> bool:
    """Whether it is {"x": inputs, "y": targets}, and not two columns that have those names."""
    if not (isinstance(rows, Mapping) and "x" in rows and rows.keys() <= {"x", "y"}):
        return False
    return "x" not in inputs or _is_table(rows["x"]) or np.ndim(rows["x"]) > 1
