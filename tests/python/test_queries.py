"""Rows mean the same to a model in every form."""

import os
import pickle
import signal
import threading
import warnings

import nnrun
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from samples import fit, matrix, table

pd = pytest.importorskip("pandas")
Y = {"data.targets": "y"}
FEEDBACK = {**Y, "model.delays": "0:2", "model.feedback": "1:2"}
FRAME = pd.DataFrame(table())
X, TARGET = matrix(table(), "a", "b"), table()["y"]


def test_booleans_are_ones_and_zeros():
    frame = FRAME.assign(f=FRAME.a > 0, y=FRAME.y > 5)
    model, x = fit(frame, Y), frame[["a", "b", "f"]].to_numpy(float)
    expected = model.predict(frame, probabilities=True).to_numpy()[:, -2:].astype(float)
    for times in 1, 3:
        given = model.predict(np.tile(x, (times, 1)), probabilities=True)
        assert_array_equal(given[: len(x)], expected)
    assert model.evaluate({"x": x, "y": TARGET > 5}) == model.evaluate(frame)
    assert_array_equal(model.start(probabilities=True).step(x[0]), expected[:1])


def test_categories_that_spell_both_stay_apart():
    frame = FRAME.assign(f=np.resize(["true", "1", "no"], len(X)))
    model = fit(frame, Y)
    at = {word: model.predict({"a": 0, "b": 9, "f": word})["y"] for word in ("true", "TRUE", "1")}
    assert at["true"] == at["TRUE"] != at["1"] == model.predict([0, 9, 1])


def test_a_tables_names_dont_reorder_an_array():
    frame = FRAME.rename(columns={"a": "x2", "b": "x1"})
    model = fit(frame, Y)
    assert_array_equal(model.predict(X), model.predict(frame).y)
    assert model.evaluate({"x": X, "y": TARGET}) == model.evaluate(frame)


def test_an_array_that_may_be_in_either_order_is_refused():
    model = fit({"x": X, "y": TARGET}, {"data.inputs": ["x2", "x1"]})
    with pytest.raises(nnrun.InputError, match="by name"):
        model.predict(X)
    assert model.predict({"x1": X[0, 0], "x2": X[0, 1]})["y1"] == model.start().step(X[0, ::-1])


def test_a_model_of_arrays_takes_the_training_columns_or_its_inputs():
    wide = np.column_stack([TARGET**2, X])
    model = fit({"x": wide, "y": TARGET}, {"data.ignore": ["x1"]})
    assert_array_equal(model.predict(wide), model.predict(X))


@pytest.mark.filterwarnings("error::nnrun.DataWarning")
@pytest.mark.parametrize("times", [1, 3])
def test_an_array_of_the_inputs_or_of_training_draws_no_warning(times):
    x, y = np.tile(X, (times, 1)), np.tile(TARGET, times)
    for model in fit(FRAME, Y), fit(FRAME, FEEDBACK), fit({"x": X, "y": TARGET}):
        assert len(model.predict({"x": x, "y": y})) == len(x)
        assert model.evaluate({"x": x, "y": y})["rows"] > 0
    assert fit(FRAME, Y).predict(x).shape == y.shape
    wide = np.column_stack([x[:, ::-1] ** 2, x])
    model = fit({"x": wide, "y": y}, {"data.ignore": ["x1", "x2"]})
    assert_array_equal(model.predict(wide), model.predict(x))


def test_an_array_with_columns_to_spare_draws_a_warning():
    with pytest.warns(nnrun.DataWarning, match="4 unnamed columns"):
        fit({"x": X, "y": TARGET}).predict(np.tile(X, 2))
    with pytest.warns(nnrun.DataWarning, match="then its targets"):
        fit(FRAME, FEEDBACK).predict(np.column_stack([X, TARGET]))


def test_an_unknown_category_is_told_in_its_own_call():
    model = fit(FRAME.assign(c=pd.Categorical(np.arange(len(X)) % 3)), Y)
    for category in 1, 7, 1, 7, 7:
        with warnings.catch_warnings(record=True) as said:
            warnings.simplefilter("always")
            model.predict(np.array([[0.0, 9, category]]))
        assert any("no training row" in str(it.message) for it in said) == (category == 7)


@pytest.mark.parametrize("name", [None, "id"])
@pytest.mark.parametrize("has_times", [False, True])
def test_an_index_in_an_arrow_table_is_read_as_in_pandas(name, has_times):
    arrow = pytest.importorskip("pyarrow")
    index = pd.date_range("2020", periods=len(X)) if has_times else pd.Index(TARGET.round(1))
    frame = FRAME.set_index(index.rename(name))
    keys = {**Y, "data.time": (name or "time") if has_times else None}
    assert fit(arrow.Table.from_pandas(frame), keys).fingerprint == fit(frame, keys).fingerprint


def test_a_sequence_model_takes_its_targets_in_every_form():
    model, pair = fit(FRAME, FEEDBACK), {"x": X, "y": TARGET}
    assert_array_equal(model.predict(pair), model.predict(FRAME).y)
    assert model.evaluate(pair) == model.evaluate(FRAME)
    assert model.evaluate({"x": FRAME.assign(y=0.0), "y": FRAME.y}) == model.evaluate(FRAME)

    def after(u, measured):
        state = model.start({"x": X[:20], "y": TARGET[:20]})
        state.step(u, measured)
        return state.step(X[21])

    expected = after(X[20], 1.0)
    assert expected != after(X[20], None)
    for u in X[20], FRAME.iloc[20], FRAME[20:21]:
        assert after(u, 1.0) == after(u, {"y": 1.0}) == expected
    for u, measured in ([np.inf, 1], None), (X[20], -np.inf):
        with pytest.raises(nnrun.InputError, match="infinite"):
            after(u, measured)
    with pytest.raises(nnrun.InputError, match="none of the targets"):
        after(X[20], {"z": 1.0})


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_during_another_threads_call_gives_an_error(monkeypatch):
    model = fit(FRAME, Y)
    is_inside, may_leave = threading.Event(), threading.Event()

    def wait(*_):
        is_inside.set()
        may_leave.wait()

    monkeypatch.setattr(type(nnrun._audience.QUIET), "warn", wait)
    thread = threading.Thread(target=model.predict, args=[X * 1e3])
    thread.start()
    assert is_inside.wait(60)
    if (child := os.fork()) == 0:
        signal.alarm(60)
        try:
            model.predict(FRAME)
        except nnrun.SystemFailure as error:
            pickle.loads(pickle.dumps(model)).predict(FRAME)
            os._exit(0 if "forked" in str(error) else 1)
        finally:
            os._exit(2)
    may_leave.set()
    thread.join()
    assert os.waitpid(child, 0)[1] == 0


def test_messages_say_what_to_do():
    model = fit(FRAME, Y, out="run")
    for call, advice in [
        (lambda: nnrun.resume("run", quiet=True), 'give it again: .*"data.train"'),
        (lambda: fit(FRAME.set_axis([7, 8, 9], axis=1), {"data.targets": 9}), 'as a text: "9"'),
        (lambda: model.predict([1.0, 2, 3]), "2 inputs, and this one has 3"),
        (lambda: model.configure({"backend": "cpu"}), "backend.name"),
        (lambda: fit({**table(), "c": ["\udc80", "a"] * 60}, Y), "surrogate"),
        (lambda: fit({**table(), "\udc80": TARGET}, Y), "surrogate"),
    ]:
        with pytest.raises(nnrun.InputError, match=advice):
            call()
