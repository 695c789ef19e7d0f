"""A trained model."""

import html
import json
import os
from collections.abc import Mapping
from functools import cached_property
from typing import Any, TypeAlias

from . import _core
from ._audience import QUIET
from ._columns import Array
from ._errors import InputError
from ._job import Job
from ._question import Columns, Precision, flags_of, level_of
from ._state import State

Path: TypeAlias = str | os.PathLike[str]


class Model:
    """From `train`, `resume` or `load`. It pickles, and threads may share it.

    Its methods take rows as an array, a frame of pandas, Polars or Arrow, a dict of columns, a
    file's path, or {"x": inputs, "y": targets}. Columns are found by name, an array's by order.
    """

    __module__ = "nnrun"

    def __init__(self, model: _core.Model) -> None:
        self._model = model
        self._columns = Columns(model)
        self._settings: list[tuple[str, str]] = []

    @property
    def fingerprint(self) -> str:
        """The SHA-256 of the model's file."""
        return self._model.fingerprint()

    @cached_property
    def summary(self) -> dict[str, Any] | None:
        """The run's run.json. None for a model that was loaded from a lone file."""
        text = self._model.summary()
        return None if text is None else dict(json.loads(text))

    @cached_property
    def report(self) -> str | None:
        """The run's report.html, which a notebook shows. None where `summary` is."""
        return self._model.report()

    @property
    def weights(self) -> dict[str, Array]:
        """Copies of the tensors in the model's file, by name."""
        return self._model.weights()

    @property
    def inputs(self) -> list[str]:
        return list(self._columns.inputs)

    @property
    def targets(self) -> list[str]:
        return list(self._columns.targets)

    @property
    def labels(self) -> Array | list[Array] | None:
        """The classes, in the order of their probabilities. Several targets have a list."""
        labels = [own.copy() for own in self._columns.labels]
        return labels[0] if len(labels) == 1 else labels or None

    @property
    def delays(self) -> list[int]:
        """Those of the taps on the inputs, along a Jacobian's last axis. [0] without taps."""
        return self._model.delays()

    @property
    def horizon(self) -> int | None:
        """The steps that a forecast looks ahead. None for any other model."""
        return self._model.horizon() or None

    def predict(
        self,
        data: Any,
        *,
        interval: float | None = None,
        probabilities: bool = False,
        one_step: bool = False,
        precision: Precision = None,
    ) -> Any:
        """For a frame, a frame with the columns that the command prints; for a file, a dict.

        For an array, an array with a column for each target, and with `interval` each one's low
        and high end after those. With `probabilities` it has only them. One column has one axis.
        """
        flags = flags_of(precision, probabilities, one_step)
        table = self._model.predict(self._columns.rows(data), flags, level_of(interval), QUIET)
        return self._columns.answer(table, data, flags)

    def forecast(
        self, data: Any, *, interval: float | None = None, precision: Precision = None
    ) -> Any:
        """The `horizon` rows after each series' last measured target, in the form of `predict`."""
        rows = self._columns.rows(data)
        table = self._model.forecast(rows, flags_of(precision), level_of(interval), QUIET)
        return self._columns.answer(table, data, 0, row_by_row=False)

    def evaluate(self, data: Any, *, precision: Precision = None) -> dict[str, Any]:
        """Scores the model on rows with their targets, as in `summary["metrics"]["test"]`."""
        scores = self._model.evaluate(self._columns.rows(data), flags_of(precision), QUIET)
        return dict(json.loads(scores))

    def jacobian(self, data: Any, *, one_step: bool = False, precision: Precision = None) -> Array:
        """Derivatives in the user's units: rows x targets x inputs, and x `delays` with taps.

        A model of classes has its probabilities in place of targets.
        """
        flags = flags_of(precision, one_step=one_step) | _core.JACOBIAN
        values = self._model.predict(self._columns.rows(data), flags, 0, QUIET).jacobian()
        return values[..., 0] if self.delays == [0] else values

    def start(
        self,
        history: Any = None,
        *,
        interval: float | None = None,
        probabilities: bool = False,
        precision: Precision = None,
    ) -> State:
        """A state that has seen the rows of `history`, and goes on from there."""
        flags = flags_of(precision, probabilities)
        state = self._model.start(flags, level_of(interval), QUIET)
        if history is not None:
            state.feed(self._columns.rows(history), QUIET)
        return State(state, self._columns, flags)

    def configure(self, settings: Mapping[str, Any]) -> None:
        """Keys for later predictions, in place of earlier ones: {"backend.name": "cuda"}."""
        for key in "backend", "data":
            if not isinstance(settings.get(key, {}), Mapping):
                raise InputError(f'{key}: expected a dict, or a dotted key such as "backend.name"')
        dotted = {
            f"{key}.{name}" if name else key: member
            for key, value in settings.items()
            for name, member in (value.items() if key in ("backend", "data") else [("", value)])
        }
        keys = Job(dotted).settings
        self._model.configure(keys)
        self._settings = keys

    def save(self, path: Path) -> None:
        """Writes the model's file, which the command and the C library read too."""
        self._model.save(os.fsencode(path))

    def export(
        self,
        path: Path,
        *,
        interval: float | None = None,
        precision: Precision = None,
        double: bool = False,
    ) -> None:
        """Writes NAME.c with NAME.h, NAME.m or NAME.onnx, as `nnrun export` does."""
        flags = flags_of(precision) | (_core.DOUBLE if double else 0)
        self._model.export(os.fsencode(path), flags, level_of(interval), QUIET)

    def __getstate__(self) -> dict[str, Any]:
        return {
            "file": self._model.file(),
            "summary": self._model.summary(),
            "report": self.report,
            "settings": self._settings,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        Model.__init__(self, _core.load_bytes(state["file"], state["summary"]))
        self.report = state["report"]
        self._model.configure(state["settings"])
        self._settings = state["settings"]

    def __repr__(self) -> str:
        return f"<nnrun.Model {self.fingerprint[:12]} for {', '.join(self.targets)}>"

    def _repr_html_(self) -> str | None:
        if self.report is None:
            return None
        return (
            f'<iframe sandbox="allow-scripts" srcdoc="{html.escape(self.report)}" '
            'style="width: 100%; height: 40em; border: 0; resize: vertical"></iframe>'
        )


def load(path: Path) -> Model:
    """The model in a run folder or a model file."""
    return Model(_core.load(os.fsencode(path)))
