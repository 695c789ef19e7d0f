"""nnrun.Regressor and nnrun.Classifier, as scikit-learn's users and its own checks use them."""

import pickle
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("sklearn", minversion="1.6")
pd = pytest.importorskip("pandas")
import nnrun  # noqa: E402
import numpy as np  # noqa: E402
from sklearn.exceptions import NotFittedError  # noqa: E402
from sklearn.model_selection import GridSearchCV, cross_val_score  # noqa: E402
from sklearn.pipeline import make_pipeline  # noqa: E402
from sklearn.preprocessing import StandardScaler  # noqa: E402
from sklearn.utils.estimator_checks import parametrize_with_checks  # noqa: E402

DRAW = np.random.default_rng(0)
X = DRAW.uniform(-1, 1, (120, 3))
Y = X[:, 0] * X[:, 1] + X[:, 2]
KINDS = DRAW.choice(["oak", "yew"], len(X))
EXCUSED = {"check_sample_weight_equivalence_on_dense_data": "rows are scaled and split unweighted"}


@parametrize_with_checks(
    [nnrun.Regressor(hidden=[8]), nnrun.Classifier(hidden=[8])],
    expected_failed_checks=lambda _: EXCUSED,
)
def test_scikit_learns_own(estimator, check):
    check(estimator)


def test_importing_nnrun_leaves_scikit_learn_alone():
    script = "import sys, nnrun; assert 'sklearn' not in sys.modules; nnrun.Regressor"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_parameters_are_the_jobs_keys():
    job = {"data.train": {"x": X, "y": Y}, "data.test": 0, "model.hidden": [5], "seed": 2}
    expected = nnrun.train(job | {"model.norm": "layer", "train.epochs": 4}, quiet=True)
    fitted = nnrun.Regressor(hidden=(5,), seed=2, epochs=np.int64(4), job={"model.norm": "layer"})
    assert fitted.fit(X, Y).model_.fingerprint == expected.fingerprint
    assert np.array_equal(pickle.loads(pickle.dumps(fitted)).predict(X), expected.predict(X))


def test_the_default_is_a_search():
    fitted = nnrun.Regressor().fit(X[:90], Y[:90])
    assert len(fitted.model_.summary["trials"]) > 1
    assert fitted.score(X[90:], Y[90:]) > 0.95


def test_workers_give_the_scores_of_one_process():
    pipeline = make_pipeline(StandardScaler(), nnrun.Regressor(hidden=[6]))
    alone = cross_val_score(pipeline, X, Y, cv=3)
    assert min(alone) > 0.95
    assert np.array_equal(cross_val_score(pipeline, X, Y, cv=3, n_jobs=2), alone)
    grid = GridSearchCV(pipeline, {"regressor__hidden": [[], [6]]}, cv=3, n_jobs=2).fit(X, Y)
    assert grid.best_params_ == {"regressor__hidden": [6]}
    assert grid.best_score_ == pytest.approx(alone.mean(), abs=1e-15)


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_a_frame_keeps_its_categories_and_missing_values(library):
    columns = {"y1": np.where(np.arange(len(X)) % 20, X[:, 0], np.nan), "kind": KINDS}
    frame = pytest.importorskip(library).DataFrame(columns)
    y = np.nan_to_num(columns["y1"]) + 3 * (KINDS == "oak")
    fitted = nnrun.Regressor(hidden=[]).fit(frame, y, sample_weight=np.ones(len(X)))
    assert list(fitted.feature_names_in_) == list(fitted.model_.inputs) == ["y1", "kind"]
    assert fitted.predict(frame) == pytest.approx(y, abs=1e-3)


def test_frames_and_arrays_stand_in_for_each_other():
    frame = pd.DataFrame(X, columns=["a", "b", "c"])
    named = nnrun.Regressor(hidden=[3], job={"data.inputs": ["c", "a"]}).fit(frame, Y)
    with pytest.warns(UserWarning, match="feature names"):
        assert np.array_equal(named.predict(X), named.predict(frame))
    plain = nnrun.Regressor(hidden=[3]).fit(X, Y)
    with pytest.warns(UserWarning, match="feature names"):
        assert np.array_equal(plain.predict(frame), plain.predict(X))


@pytest.mark.filterwarnings("ignore:.*feature names")
def test_an_array_has_the_columns_of_fit_whatever_their_names():
    frame = pd.DataFrame(X, columns=["x", "y", "z"])
    assert nnrun.Regressor(hidden=[]).fit(frame, X[:, 0]).predict(X) == pytest.approx(
        X[:, 0], abs=1e-3
    )
    fitted = nnrun.Regressor(hidden=[], job={"data.inputs": ["x3", "x1", "x2"]}).fit(X, X[:, 0])
    assert fitted.predict(X) == pytest.approx(X[:, 0], abs=1e-3)


def test_predictions_use_the_backend_of_the_parameters():
    fitted = nnrun.Regressor(hidden=[], backend="cpu", threads=1).fit(X, Y)
    expected = fitted.predict(X)
    with pytest.raises(nnrun.Error, match="absent"):
        fitted.set_params(backend="absent").predict(X)
    loaded = pickle.loads(pickle.dumps(fitted))
    assert np.array_equal(loaded.set_params(backend=None).predict(X), expected)


@pytest.mark.parametrize("shape", [(-1,), (-1, 1), (-1, 2)])
def test_an_ensemble_predicts_in_the_shape_of_its_targets(shape):
    y = X[:, : max(shape[-1], 1)].reshape(shape)
    predicted = nnrun.Regressor(hidden=[], members=2).fit(X, y).predict(X)
    assert predicted == pytest.approx(y, abs=1e-3)


def test_rows_of_weight_zero_teach_nothing():
    is_wrong = np.arange(len(X)) % 3 == 0
    fitted = nnrun.Regressor(hidden=[]).fit(X, X[:, 2] + is_wrong, sample_weight=~is_wrong)
    assert fitted.predict(X) == pytest.approx(X[:, 2], abs=1e-3)


@pytest.mark.parametrize("labels", [range(12), ["NA", "", "On", "on", "2", "2.0"], [False, True]])
def test_any_labels_come_back_with_their_probabilities(labels):
    index = np.arange(240) % len(labels)
    x, y = np.eye(len(labels))[index] + DRAW.normal(0, 0.01, (240, 1)), np.array(labels)[index]
    fitted = nnrun.Classifier(hidden=[]).fit(x, y)
    assert np.array_equal(fitted.predict(x), y)
    assert np.array_equal(fitted.classes_[fitted.predict_proba(x).argmax(axis=1)], y)


def test_class_weights_go_by_label():
    def share_of_yews(weights):
        fitted = nnrun.Classifier(hidden=[], class_weight=weights).fit(X, KINDS)
        return np.mean(fitted.predict(X) == "yew")

    assert share_of_yews({"oak": 50}) < 0.1 and share_of_yews({"yew": 50}) > 0.9


def test_a_fit_that_fails_leaves_no_older_model():
    fitted = nnrun.Classifier(hidden=[]).fit(X, KINDS)
    with pytest.raises(nnrun.InputError, match="activation"):
        fitted.set_params(activation="relux").fit(X, Y > 0)
    with pytest.raises(NotFittedError):
        fitted.predict(X)


@pytest.mark.filterwarnings("ignore::nnrun.DataWarning")
@pytest.mark.parametrize("weights", [None, np.ones(len(X))])
def test_a_column_without_values_keeps_the_others_in_their_places(weights):
    x = np.column_stack([np.full(len(X), np.nan), X])
    fitted = nnrun.Regressor(hidden=[]).fit(x, X[:, 1], sample_weight=weights)
    assert fitted.predict(x) == pytest.approx(X[:, 1], abs=1e-3)


@pytest.mark.parametrize("page", ["README.md", "docs/scikit-learn.md"])
def test_the_first_example_of_a_page_runs(page):
    for name in "table.csv", "new.csv":
        pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "y": Y})[:60].to_csv(name, index=False)
    text = (Path(__file__).parents[2] / page).read_text()
    exec(text.split("```python\n")[1].split("```")[0], {})
