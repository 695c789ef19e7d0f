"""A model with taps or state, step by step."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _answers, _core, _rows
from ._audience import QUIET
from ._columns import Array, is_a
from ._errors import InputError
from ._question import Columns


def _vector(values: Any, name: str) -> Array:
    try:
        return np.ascontiguousarray(values, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name}: {error}") from None


class State:
    """From `Model.start`. Each method returns the predictions that have become known, in order.

    Taps that look n steps ahead hold back n of them. Feedback carries the measured targets
    wherever they are given, and elsewhere the model's own.
    """

    __module__ = "nnrun"

    def __init__(self, state: _core.State, columns: Columns, flags: int) -> None:
        self._state, self._columns, self._flags = state, columns, flags

    def feed(self, data: Any) -> Any:
        """Takes rows in any form that `Model.predict` takes, and answers in that form."""
        table = self._state.feed(self._columns.rows(data), QUIET)
        return self._columns.answer(table, data, self._flags, row_by_row=False)

    def step(self, u: Any, measured: Any = None) -> Array:
        """Takes one step: the inputs, and the targets if they are known, in order or by name."""
        columns = self._columns
        if is_a(u, "pandas", "Series") and all(name in u.index for name in columns.inputs):
            u = u.to_dict()
        if measured is not None:
            measured = self._in_order(measured)
        if isinstance(u, Mapping) or _rows.is_frame(u):
            table = self._feed(u, measured)
        elif columns.has_categories:
            table = self._feed(np.array(u, dtype=object, ndmin=2), measured)
        elif (inputs := _vector(u, "u")).ndim > 1:
            table = self._feed(inputs, measured)
        else:
            known = None if measured is None else _vector(measured, "measured").ravel()
            table = self._state.step(inputs, known, QUIET)
        return _answers.as_array(table, columns.labels, self._flags)

    def flush(self) -> Array:
        """Ends the sequences, and gives the predictions that were held back."""
        return _answers.as_array(self._state.flush(QUIET), self._columns.labels, self._flags)

    def _in_order(self, measured: Any) -> Any:
        """Of targets by name, one that is left out is not known."""
        targets = self._columns.targets
        if is_a(measured, "pandas", "Series") and all(name in measured.index for name in targets):
            return [measured[name] for name in targets]
        if not isinstance(measured, Mapping):
            return measured
        if others := [name for name in measured if name not in targets]:
            raise InputError(f"measured: {others[0]!r} is none of the targets, {targets}")
        return [measured.get(name, np.nan) for name in targets]

    def _feed(self, x: Any, measured: Any) -> _core.Table:
        inputs, targets = self._columns.inputs, self._columns.targets
        y = None if measured is None else _vector(measured, "measured")
        if y is not None and y.size % len(targets) == 0:
            y = y.reshape(-1, len(targets))
        return self._state.feed(_rows.in_memory(x, y, "the step", inputs, targets), QUIET)
