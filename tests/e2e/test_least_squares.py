"""lm and lm_bayes, as a user meets them."""

import json
import math
import random
from pathlib import Path

import pytest

JOB = """\
[backend]
name = "reference"

[data]
train = "data.csv"
targets = ["y"]
validation = 0
test = 0

[model]
hidden = [4]

[train]
optimizer = "lm"
epochs = 20
"""
BOTH = ["lm", "lm_bayes"]


@pytest.fixture(autouse=True)
def job(nnrun):
    Path("job.toml").write_text(JOB)


def losses(nnrun, folder):
    return [float(row["train_loss"]) for row in nnrun.history(folder)]


def test_a_linear_model_reaches_the_weighted_least_squares_solution(nnrun):
    draw = random.Random(1)
    rows = [(x, 3 * x + draw.gauss(1, 2), draw.uniform(0, 5)) for x in range(50)]
    nnrun.write_table("data.csv", ["x", "y", "w"], rows)
    total = sum(w for _, _, w in rows)
    mean_x, mean_y = (sum(row[at] * row[2] for row in rows) / total for at in (0, 1))
    slope = sum(w * (x - mean_x) * (y - mean_y) for x, y, w in rows)
    slope /= sum(w * (x - mean_x) ** 2 for x, _, w in rows)

    summary = nnrun.train("--out=run", model__hidden="[]", data__sample_weight="w")
    assert (summary["stop"], summary["precision"]) == ("min_gradient", "f64")
    assert summary["epochs_run"] < 6
    answers = [float(row[0]) for row in nnrun.predict("run", "data.csv")[1:]]
    assert answers == pytest.approx([mean_y + slope * (x - mean_x) for x, _, _ in rows], abs=1e-7)


@pytest.mark.parametrize("precision", ["f32", "f64"])
@pytest.mark.parametrize("optimizer", BOTH)
def test_duplicate_columns_four_rows_and_ten_units_end_cleanly(nnrun, optimizer, precision):
    nnrun.write_table("data.csv", ["a", "b", "y"], [[x, x, x * x + 0.5] for x in range(4)])
    summary = nnrun.train(
        model__hidden=10,
        precision=precision,
        train__optimizer=optimizer,
        train__epochs=1000,
        train__min_gradient=0,
    )
    assert summary["stop"] in ("mu_max", "goal", "min_gradient")
    assert summary["metrics"]["train"]["rmse"] < (1e-5 if optimizer == "lm" else 3.6)


def test_the_loss_falls_to_the_goal(nnrun):
    summary = nnrun.train("--out=run", train__goal=1e-3, train__optimizer="trainlm")
    history = losses(nnrun, "run")
    assert (summary["stop"], summary["optimizer"]) == ("goal", "lm")
    assert history == sorted(history, reverse=True)
    assert history[-1] <= 1e-3 < history[-2]


def test_bayesian_regularization_keeps_a_large_network_off_the_noise(nnrun):
    draw = random.Random(1)
    places = [step / 5 for step in range(30)]
    nnrun.write_table(
        "data.csv", ["x", "y"], [[x, math.sin(x) + draw.gauss(0, 0.2)] for x in places]
    )
    nnrun.write_table("clean.csv", ["x", "y"], [[x + 0.1, math.sin(x + 0.1)] for x in places[:-1]])
    keys = {"model__hidden": 15, "train__epochs": 100, "data__test": "clean.csv"}
    plain, bayesian = (
        nnrun.train(train__optimizer=name, **keys)["metrics"]["test"]["rmse"] for name in BOTH
    )
    assert bayesian < 0.1 < 0.15 < plain


@pytest.mark.parametrize("optimizer", BOTH)
@pytest.mark.parametrize("keys", [{}, {"model__feedback": "1:2", "train__open_epochs": 12}])
def test_ten_and_ten_resumed_epochs_equal_twenty(nnrun, optimizer, keys):
    whole = nnrun.train(train__optimizer=optimizer, **keys)
    nnrun.train("--out=run", train__optimizer=optimizer, train__epochs=10, **keys)
    assert whole["epochs_run"] == 20
    assert nnrun.resume("run", train__epochs=20)["fingerprint"] == whole["fingerprint"]


@pytest.mark.parametrize("units", [10, 30])
def test_bayesian_regularization_tells_a_wavy_signal_from_its_noise(nnrun, units):
    draw = random.Random(1)
    points = [[x / 20, math.sin(math.pi * x / 10) + draw.gauss(0, 0.1)] for x in range(-20, 21)]
    nnrun.write_table("wave.csv", ["x", "y"], points)
    keys = {"model__hidden": units, "data__test": 0, "ensemble__members": 6}
    done = nnrun("wave.csv", "--targets=y", "--json", train__optimizer="lm_bayes", **keys)
    # The noise is a fiftieth of the variance.
    assert all(0.005 < member["train_loss"] < 0.03 for member in json.loads(done.stdout)["members"])


@pytest.mark.parametrize(("rows", "units", "noise"), [(8, 20, 0), (20, 50, 0), (20, 50, 0.1)])
def test_bayesian_regularization_keeps_the_signal_of_a_few_rows(nnrun, rows, units, noise):
    draw = random.Random(1)
    places = [2 * row / (rows - 1) - 1 for row in range(rows)]
    nnrun.write_table("few.csv", ["x", "y"], [[x, x * x + draw.gauss(0, noise)] for x in places])
    keys = {"model__hidden": units, "data__test": 0, "ensemble__members": 6}
    done = nnrun("few.csv", "--targets=y", "--json", train__optimizer="lm_bayes", **keys)
    # A constant has a loss of 1, and the noise a tenth of that.
    assert all(it["train_loss"] < 0.001 + 2 * noise for it in json.loads(done.stdout)["members"])


@pytest.mark.parametrize("weight", [1e-30, 1e30])
def test_the_size_of_the_row_weights_ends_no_run(nnrun, weight):
    nnrun.write_table("data.csv", ["a", "b", "y", "w"], [[*row, weight] for row in nnrun.rows])
    summary = nnrun.train(precision="f32", data__sample_weight="w", train__epochs=8)
    assert summary["stop"] == "epochs" and summary["metrics"]["train"]["rmse"] < 0.5


def test_check_and_training_agree_on_what_fits(nnrun):
    for words in (["check", "job.toml"], ["job.toml"]):
        done = nnrun(*words, model__hidden="40,40", backend__memory_limit=20, status=3)
        assert "Use lbfgs, scg or adam" in done.stderr


def test_an_open_loop_that_has_converged_goes_on_to_be_closed(nnrun):
    keys = {"model__hidden": "[]", "model__feedback": 1}
    assert nnrun.train(train__feedback_mode="open", **keys)["epochs_run"] < 10
    assert nnrun.train(train__open_epochs=10, **keys)["epochs_run"] > 10


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"model__hidden": "[500, 500]"}, "5.1 TB of memory for this network's 252501 weights"),
        ({"train__loss": "mae"}, "lm minimizes mse alone; for mae use scg, lbfgs or adam"),
        ({"data__train": "classes.csv"}, "for classes use scg, lbfgs or adam"),
        ({"train__learning_rate": 0.1}, "train.learning_rate"),
        ({"model__dropout": 0.1}, "model.dropout"),
        ({"train__mu_increase": 1}, "must be above 1"),
        ({"train__mu": 1e11}, "is above mu_max"),
    ],
)
def test_what_does_not_suit_is_refused(nnrun, keys, words):
    nnrun.write_table("classes.csv", ["x", "y"], [[x, "ab"[x % 2]] for x in range(10)])
    assert words in nnrun("job.toml", "--out=run", status=2, **keys).stderr
    assert not Path("run").exists()


def test_cpu_gives_the_bits_of_reference_through_stretches_of_a_sequence(nnrun):
    if '"cpu"' not in nnrun("backends", "--json").stdout:
        pytest.skip("cpu wasn't built")
    keys = {"model__cell": "lstm", "model__feedback": "1:2", "train__epochs": 2}
    keys |= {"train__optimizer": "lm_bayes", "model__hidden": 2, "data__train": "long.csv"}
    nnrun.write_table("long.csv", ["a", "b", "y"], nnrun.rows * 3)
    in_stretches = nnrun.train("--backend=cpu", backend__memory_limit=2, **keys)
    assert in_stretches["fingerprint"] == nnrun.train(**keys)["fingerprint"]
