"""scikit-learn's estimators. A parameter that is None is a key that the job leaves open."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._columns import is_a
from ._model import Model
from ._training import train

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.utils import Tags, check_array, check_consistent_length, column_or_1d
    from sklearn.utils.class_weight import compute_class_weight
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data
except ImportError as error:
    raise ImportError("nnrun's Regressor and Classifier need scikit-learn 1.6 or later") from error

if TYPE_CHECKING:
    from typing_extensions import Self


def _key(name: str) -> Any:
    return field(default=None, metadata={"key": name})


def _threads_of_this_worker() -> int | None:
    """With `n_jobs`, joblib tells each worker its share of the cores."""
    share = os.environ.get("OMP_NUM_THREADS", "")
    return int(share) if share.isdecimal() else None


def _has_names(x: Any) -> bool:
    return all(isinstance(name, str) for name in getattr(x, "columns", [None]))


def _new_name(name: str, frame: Any) -> str:
    return _new_name(f"{name}_", frame) if name in frame.columns else name


def _with_weights(x: Any, weights: NDArray[Any]) -> tuple[Any, str]:
    """The rows with one more column, and its name."""
    if not _has_names(x):
        return np.column_stack([x, weights]), f"x{x.shape[1] + 1}"
    name = _new_name("sample_weight", x)
    add_columns = x.assign if is_a(x, "pandas", "DataFrame") else x.with_columns
    return add_columns(**{name: weights}), name


@dataclass(kw_only=True, repr=False, eq=False)
class _Estimator(BaseEstimator):  # type: ignore[misc]
    hidden: Sequence[int] | int | None = _key("model.hidden")
    activation: str | None = _key("model.activation")
    dropout: float | None = _key("model.dropout")
    optimizer: str | None = _key("train.optimizer")
    loss: str | None = _key("train.loss")
    epochs: int | None = _key("train.epochs")
    batch: int | str | None = _key("train.batch")
    learning_rate: float | None = _key("train.learning_rate")
    weight_decay: float | None = _key("train.weight_decay")
    patience: int | None = _key("train.patience")
    members: int | None = _key("ensemble.members")
    effort: str | None = _key("search.effort")
    folds: int | None = _key("search.folds")
    max_parameters: int | None = _key("search.max_parameters")
    validation: float | None = _key("data.validation")
    seed: int | None = _key("seed")
    precision: str | None = _key("precision")
    backend: str | None = _key("backend.name")
    threads: int | None = _key("backend.threads")
    job: Mapping[str, Any] | None = None
    verbose: bool = False

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def _numbers(self, x: Any, least_rows: int = 1) -> Any:
        return check_array(
            x, ensure_all_finite="allow-nan", ensure_min_samples=least_rows, estimator=self
        )

    def _start_fit(self, x: Any, y: ArrayLike | None, dtype: str | None) -> tuple[Any, Any]:
        # A fit that fails must not leave the last model beside the new columns and classes.
        if self.__sklearn_is_fitted__():
            del self.model_
        # A frame goes to the engine as it is, with its categories and times.
        x = x if _has_names(x) else self._numbers(x, least_rows=2)
        validate_data(self, x, y, skip_check_array=True)
        y = check_array(y, ensure_2d=False, dtype=dtype, input_name="y", estimator=self)
        check_consistent_length(x, y)
        return x, y

    def _train(self, x: Any, y: Any, weights: ArrayLike | None, keys: dict[str, Any]) -> None:
        if weights is not None:
            x, keys["data.sample_weight"] = _with_weights(x, _check_sample_weight(weights, x))
        if _has_names(x):
            columns = enumerate(y.reshape(len(y), -1).T, 1)
            y = {_new_name(f"y{number}", x): column for number, column in columns}
        keys["data.train"] = {"x": x, "y": y}
        keys["data.test"] = 0  # The caller holds those out.
        keys["backend.threads"] = _threads_of_this_worker()
        for it in fields(self):
            if it.metadata and getattr(self, it.name) is not None:
                keys[it.metadata["key"]] = getattr(self, it.name)
        self.model_: Model = train(keys, self.job, quiet=not self.verbose)
        self._configured: dict[str, Any] = {}
        self._configure()

    def _configure(self) -> None:
        """The model follows the parameters, which `set_params` may change after `fit`."""
        job = self.job or {}
        threads = _threads_of_this_worker() if self.threads is None else self.threads
        keys = {}
        for name, own in ("name", self.backend), ("threads", threads):
            given = job.get(f"backend.{name}", (job.get("backend") or {}).get(name))
            keys[f"backend.{name}"] = own if given is None else given
        if keys != self._configured:
            self.model_.configure(keys)
            self._configured.update(keys)

    def _predict(self, x: Any, probabilities: bool = False) -> NDArray[np.float64]:
        check_is_fitted(self)
        names = getattr(self, "feature_names_in_", None)
        rows = x if names is not None and _has_names(x) else self._numbers(x)
        validate_data(self, x, reset=False, skip_check_array=True)
        if names is None:
            in_order = [f"x{number + 1}" for number in range(rows.shape[1])]
            names = None if self.model_.inputs == in_order else in_order
        if names is not None and isinstance(rows, np.ndarray):
            rows = dict(zip(names, rows.T, strict=True))
        self._configure()
        return np.asarray(self.model_.predict({"x": rows}, probabilities=probabilities))


class Regressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    """Predicts one or several numbers. With no parameters, it searches for its network.

    Each parameter is the job file's key of that name, and `job` holds any others, such as
    `{"model.norm": "layer"}`. After `fit`, `model_` is the `nnrun.Model`.
    """

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> "Self":
        X, targets = self._start_fit(X, y, "float64")
        self._train(X, targets, sample_weight, {"data.task": "regression"})
        self._target_shape = targets.shape[1:]
        return self

    def predict(self, X: Any) -> NDArray[np.float64]:
        return self._predict(X).reshape(-1, *self._target_shape)


@dataclass(kw_only=True, repr=False, eq=False)
class Classifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """Predicts a class, and each class's probability. Its parameters are those of `Regressor`,
    and `class_weight`. The labels of `model_` are indices into `classes_`.
    """

    class_weight: Mapping[Any, float] | str | None = None

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> "Self":
        X, labels = self._start_fit(X, y, None)
        labels = column_or_1d(labels, warn=True)
        check_classification_targets(labels)
        # As texts, "NA" would be missing, and "On" and "on" would be one class.
        self.classes_, indices = np.unique(labels, return_inverse=True)
        keys = {"data.task": "classification", "data.class_weight": self._weights_by_index()}
        self._train(X, indices, sample_weight, keys)
        return self

    def _weights_by_index(self) -> dict[str, float] | str | None:
        if not isinstance(self.class_weight, Mapping):
            return self.class_weight
        classes = self.classes_
        by_class = compute_class_weight(dict(self.class_weight), classes=classes, y=classes)
        return {str(index): weight for index, weight in enumerate(by_class)}

    def predict(self, X: Any) -> NDArray[Any]:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        known = self._predict(X, probabilities=True)
        # The model sorts its labels as texts, and lacks any that only held-out rows had.
        probabilities = np.zeros((len(known), len(self.classes_)))
        probabilities[:, np.asarray(self.model_.labels, int)] = known
        return probabilities

    def predict_log_proba(self, X: Any) -> NDArray[np.float64]:
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))
