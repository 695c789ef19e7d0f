"""What a model's and a state's methods share: their options, and the forms of rows and answers."""

from collections.abc import Mapping
from typing import Any, Literal, TypeAlias

import numpy as np

from . import _answers, _core, _rows
from ._columns import PLAIN_TYPES, Array
from ._errors import InputError

Precision: TypeAlias = Literal["f32"] | None


def flags_of(precision: Precision, probabilities: bool = False, one_step: bool = False) -> int:
    if precision not in (None, "f32"):
        raise InputError(f'precision: expected "f32" or None, found {precision!r}')
    return (
        (_core.IN_F32 if precision else 0)
        | (_core.PROBABILITIES if probabilities else 0)
        | (_core.ONE_STEP if one_step else 0)
    )


def level_of(interval: float | None) -> float:
    """The C library takes 0 for none."""
    if interval == 0:
        raise InputError("interval: expected a level between 0 and 1, such as 0.9, or None")
    return float(interval or 0)


class Columns:
    """A model's inputs and targets."""

    def __init__(self, model: _core.Model) -> None:
        inputs, targets = model.inputs(), model.targets()
        self.inputs = [name for name, _, _ in inputs]
        self.targets = [name for name, _, _ in targets]
        self.has_categories = any(labels for _, _, labels in inputs)
        self.labels = [_answers.values_of(labels) for _, _, labels in targets if labels]

    def rows(self, data: Any) -> _core.Data | Array:
        if type(data) is np.ndarray and data.dtype in PLAIN_TYPES and data.flags.aligned:
            if data.ndim == 2:
                return data
            if data.shape == (len(self.inputs),):
                return data[np.newaxis]
        return _rows.for_model(data, self.inputs, self.targets)

    def answer(self, table: _core.Table, data: Any, flags: int, row_by_row: bool = True) -> Any:
        """In the form of `data`."""
        if type(data) is not np.ndarray and self._has_names(data):
            return _answers.as_frame(table, data, row_by_row)
        values = _answers.as_array(table, self.labels, flags)
        shape: Any = getattr(data, "shape", ())
        if len(shape) == 3 and row_by_row and shape[0] < len(values) == shape[0] * shape[1]:
            return values.reshape(shape[:2] + values.shape[1:])  # Sequences of steps
        return values

    def _has_names(self, data: Any) -> bool:
        if isinstance(data, Mapping):
            return not _rows.is_pair(data, self.inputs)
        return _rows.is_frame(data) or _rows.is_path(data)
