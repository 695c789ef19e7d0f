"""A job that names only its network gets it well trained."""

import json
import math
import random

import pytest


def rmse(nnrun, **keys):
    done = nnrun("data.csv", "--targets=y", "--backend=cpu", "--threads=1", "--json", **keys)
    return json.loads(done.stdout)["metrics"]["test"]["rmse"]


@pytest.mark.parametrize(
    "keys, most",
    [
        ({"train__optimizer": "adam"}, 0.05),
        ({"train__optimizer": "adam", "train__epochs": 200}, 0.15),
        ({"train__optimizer": "adam", "train__batch": 64}, 0.05),
        ({"train__optimizer": "sgd"}, 0.1),
        ({"train__optimizer": "scg"}, 0.05),
        ({"train__optimizer": "rprop"}, 0.1),
    ],
    ids=str,
)
def test_a_small_table(nnrun, keys, most):
    """The target's deviation is 0.8."""
    draw = random.Random(0)
    inputs = [(draw.uniform(-2, 2), draw.uniform(-2, 2)) for _ in range(400)]
    rows = [[a, b, math.sin(2 * a) + a * b / 4] for a, b in inputs]
    nnrun.write_table("data.csv", ["a", "b", "y"], rows)
    assert rmse(nnrun, model__hidden=16, **keys) < most


def test_a_recurrent_cell_on_one_record(nnrun):
    draw, position, speed, rows = random.Random(0), 0.0, 0.0, []
    for step in range(600):
        force = draw.uniform(-1, 1) if step % 5 == 0 else rows[-1][0]
        speed += 0.4 * (force - position - position**3 - 0.5 * speed)
        position += 0.4 * speed
        rows.append([force, position])
    nnrun.write_table("data.csv", ["u", "y"], rows)
    assert rmse(nnrun, model__cell="lstm", model__hidden=12, train__optimizer="adam") < 0.05


@pytest.mark.parametrize("slope, hidden", [(0.5, "[]"), (0, "[16]")])
def test_feedback_follows_a_trend_and_keeps_its_units_without_one(nnrun, slope, hidden):
    draw = random.Random(0)
    rows = [[slope * t + 3 * math.sin(t) + draw.gauss(0, 0.05)] for t in range(300)]
    nnrun.write_table("data.csv", ["y"], rows)
    assert rmse(nnrun, model__feedback="1:8") < 1
    assert f"# hidden = {hidden}" in (nnrun.folder / "runs/001/job.toml").read_text()
    nnrun("verify", "runs/001")


def test_a_longer_run_keeps_the_schedule_that_it_started_with(nnrun):
    nnrun("data.csv", "--targets=y", "--backend=cpu", "--out=run", model__hidden=4,
          train__optimizer="adam", train__patience=0)  # fmt: skip
    longer = nnrun.resume("run", train__epochs=1610)
    again = json.loads(nnrun("run/job.toml", "--json").stdout)
    assert again["fingerprint"] == longer["fingerprint"]


def test_very_few_noisy_rows_are_not_interpolated(nnrun):
    draw = random.Random(3)
    nnrun.write_table("data.csv", "xy", [[x, 2 * x + draw.gauss(0, 1)] for x in range(15)])
    nnrun.write_table("new.csv", "x", [[x + 0.5] for x in range(14)])
    nnrun("data.csv", "--targets=y", "--backend=cpu", "--out=run", model__hidden=10)
    predicted = map(float, nnrun("predict", "run", "new.csv").stdout.split()[1:])
    assert max(abs(y - 2 * (x + 0.5)) for x, y in enumerate(predicted)) < 1.5


def test_a_truth_table_is_fitted_exactly(nnrun):
    nnrun.write_table("data.csv", "aby", [[a, b, a ^ b] for a in (0, 1) for b in (0, 1)])
    nnrun("data.csv", "--targets=y", "--backend=cpu", "--out=run", data__task="regression")
    predicted = map(float, nnrun("predict", "run", "data.csv").stdout.split()[1:])
    assert list(predicted) == pytest.approx([0, 1, 1, 0], abs=1e-3)
