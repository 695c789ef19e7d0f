"""A model's methods give what the commands do."""

import html
import json
import pickle
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nnrun
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from samples import fit, matrix, plant, printed_columns, table, write_csv

Y = {"data.targets": "y"}
X = matrix(table(), "a", "b")


@pytest.fixture
def model():
    write_csv(table())
    return fit(table(), Y, out="run")


def test_intervals_scores_and_derivatives(model, command):
    printed = printed_columns(command("predict", "run", "data.csv", "--interval=0.8", "--jacobian"))
    assert_array_equal(model.predict(X, interval=0.8), matrix(printed, "y", "y_low", "y_high"))
    assert_array_equal(model.jacobian(X), matrix(printed, "d_yd_a", "d_yd_b")[:, np.newaxis])
    scores = json.loads(command("evaluate", "run", "data.csv", "--json"))
    assert model.evaluate(table()) == model.evaluate({"x": X, "y": table()["y"]}) == scores


@pytest.mark.parametrize("keys", [{}, {"ensemble.members": 3}, {"precision": "f64"}])
def test_a_few_rows_have_the_bits_of_many(keys):
    model = fit(table(), Y | keys)
    x = np.tile(X, (3, 1))
    x[5, 0] = np.nan
    expected = model.predict(x)
    assert expected.shape == (360,)
    for rows in (slice(0, 1), slice(1, 2), slice(3, 8), slice(5, 6), slice(0, 200), slice(9, 10)):
        assert_array_equal(model.predict(x[rows]), expected[rows])
    assert model.predict(x[7]) == model.predict(x[7].tolist()) == expected[7]


def test_each_call_with_odd_rows_warns():
    model = fit({"x": X, "y": table()["y"]})
    for _ in range(2):
        with pytest.warns(nnrun.DataWarning, match="training range") as caught:
            model.predict(np.array([[1e6, 1]]))
        assert caught[0].filename == __file__
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        with pytest.raises(nnrun.DataWarning):
            model.predict(np.array([[1e6, 1]]))
        model.predict(X[:1])


def test_a_masked_number_is_missing(model):
    masked = np.ma.masked_greater(X, 45)
    assert_array_equal(model.predict(masked), model.predict(masked.filled(np.nan)))


def test_classes_of_arrays():
    y = np.where(X[:, 0] > 1, "high", np.where(X[:, 0] < -1, "low", "middle"))
    model = fit({"x": X, "y": y})
    assert model.fingerprint == fit({"x": X.tolist(), "y": y.tolist()}).fingerprint
    probabilities = model.predict(X, probabilities=True)
    assert_array_equal(model.labels[probabilities.argmax(axis=1)], model.predict(X))
    assert model.jacobian(X).shape == (120, 3, 2)
    assert model.evaluate({"x": X, "y": y})["accuracy"] == pytest.approx(
        np.mean(model.predict(X) == y)
    )


def test_weights_and_exports(model, command):
    stored = pytest.importorskip("safetensors.numpy").load_file("run/model.safetensors")
    assert model.weights.keys() == stored.keys()
    for name, values in model.weights.items():
        assert values.dtype == stored[name].dtype
        assert_array_equal(values, stored[name])
    Path("own").mkdir()
    model.export("own/net.c", double=True)
    command("export", "run", "net.c", "--double")
    for name in ("net.c", "net.h"):
        assert Path("own", name).read_text() == Path(name).read_text()


def test_it_pickles_whole(model):
    model.configure({"backend": {"name": "reference"}})
    copy = pickle.loads(pickle.dumps(model))
    for attribute in ("fingerprint", "summary", "report"):
        assert getattr(copy, attribute) == getattr(model, attribute)
    assert_array_equal(copy.predict(X), model.predict(X))
    assert html.escape(model.report) in copy._repr_html_()
    assert nnrun.load("run/model.safetensors")._repr_html_() is None


def test_threads_share_it(model):
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(model.predict, X[:, np.newaxis]))
    assert_array_equal(np.concatenate(found), model.predict(X))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda it: it.predict(np.zeros((2, 5))), "5"),
        (lambda it: it.predict(np.zeros((0, 2))), "the data"),
        (lambda it: it.predict(np.full((1, 2), np.inf)), "finite"),
        (lambda it: it.predict({"a": [1.0]}), '"b"'),
        (lambda it: it.predict(None), "NoneType"),
        (lambda it: it.predict([[1, 2], [3]]), "the data"),
        (lambda it: it.predict(X, interval=90), "between 0 and 1"),
        (lambda it: it.predict(X, interval=0), "between 0 and 1"),
        (lambda it: it.predict(X, probabilities=True), "not classes"),
        (lambda it: it.evaluate(X), '"y"'),
        (lambda it: it.configure({"train.epochs": 1}), "no use for this key"),
        (lambda it: it.export("net.txt"), "net.txt"),
    ],
)
def test_bad_calls_leave_it_usable(model, call, words):
    before = model.predict(X[:1])
    with pytest.raises(nnrun.InputError, match=words):
        call(model)
    assert model.predict(X[:1]) == before


@pytest.mark.parametrize(
    ("keys", "held_back"),
    [({"model.delays": "0:2"}, 0), ({"model.delays": "-2:1"}, 2), ({"model.cell": "gru"}, 0)],
)
def test_steps_have_the_bits_of_a_whole_record(keys, held_back):
    model, u = fit(plant(), Y | keys), plant()["u"]
    state = model.start(u[:20])
    steps = [state.step(it if step % 2 else {"u": it}) for step, it in enumerate(u[20:])]
    rest = state.flush()
    assert len(rest) == held_back
    assert_array_equal(np.concatenate([*steps, rest]), model.predict(u)[20 - held_back :])
    if "model.delays" in keys:
        assert model.jacobian(u).shape == (300, 1, 1, len(model.delays))


def test_feedback_carries_what_is_measured_and_else_its_own():
    record = plant()
    model = fit(record, Y | {"model.delays": "0:1", "model.feedback": "1:2", "model.warmup": 10})
    history = {name: cells[:10] for name, cells in record.items()}
    free, led = model.start(history), model.start(history)
    for step, (u, y) in enumerate(matrix(record)[10:], 10):
        assert free.step(u) == model.predict(record)["y"][step]
        assert led.step(u, measured=y) == model.predict(record, one_step=True)["y"][step]
        if step > 20:
            break


def test_a_step_takes_categories_as_they_are_written():
    record = plant() | {"gear": np.tile([5, 3, 0], 100)}
    model = fit(record, Y | {"model.delays": "0:1", "data.categorical": ["gear"]})
    state = model.start()
    steps = [state.step(row) for row in matrix(record, "u", "gear")[:9]]
    assert_array_equal(np.concatenate(steps), model.predict(record)["y"][:9])


def test_sequences_keep_their_axes():
    x = np.random.default_rng(0).normal(size=(20, 6, 2))
    model = fit({"x": x, "y": x[:, :, :1].cumsum(axis=1)}, {"model.cell": "gru"})
    assert_array_equal(model.predict(x), [model.predict(sequence) for sequence in x])


def test_a_forecast_from_an_array(model):
    y = plant()["y"]
    ahead = fit({"y": y}, Y | {"data.task": "forecast", "data.horizon": 4})
    assert ahead.forecast(y).shape == (4,)
    assert_array_equal(ahead.forecast(y), ahead.forecast({"y": y})["y"])
    assert_array_equal(ahead.forecast(y[:99]), ahead.predict(y[:99, np.newaxis])[-1])
    with pytest.raises(nnrun.InputError, match="no forecast"):
        model.forecast(X)
