"""Bounds, long tails, zeros and ones, class weights, and several columns of labels."""

import csv
import io
import math
import random
import statistics
from pathlib import Path

import pytest
from test_report import Page

CPU = {"backend__name": "cpu", "backend__threads": 1}
LINE = {"model__hidden": "[]", "train__optimizer": "lm", **CPU}


@pytest.fixture(autouse=True)
def plain_job(nnrun):
    Path("job.toml").write_text(
        '[data]\ntrain = "data.csv"\ntargets = ["y"]\n[model]\nhidden = [6]\n'
    )


def write(nnrun, count, **columns):
    """Each column is a function of the inputs a and b, which are uniform from -1 to 1."""
    draw = random.Random(1)
    inputs = [(draw.uniform(-1, 1), draw.uniform(-1, 1)) for _ in range(count)]
    rows = [[a, b, *(value(a, b) for value in columns.values())] for a, b in inputs]
    nnrun.write_table("data.csv", ["a", "b", *columns], rows)


def table(text):
    return list(csv.DictReader(io.StringIO(text)))


def predicted(nnrun, *options, file="data.csv"):
    return table(nnrun("predict", "run", file, "--backend=cpu", *options).stdout)


def numbers(rows, name="y"):
    return [float(row[name]) for row in rows]


def test_a_load_that_is_mostly_off_is_never_negative(nnrun):
    write(nnrun, 200, y=lambda a, b: max(0, 100 * a - 50))
    free = nnrun.train("--out=run", model__bounds="[-inf, inf]", **LINE)
    unbounded = numbers(predicted(nnrun))
    bounded = nnrun.train("--out=run", "--overwrite", **LINE)
    assert min(unbounded) < 0
    assert numbers(predicted(nnrun)) == [max(value, 0) for value in unbounded]
    assert bounded["metrics"]["test"]["rmse"] < free["metrics"]["test"]["rmse"]
    assert min(numbers(table(Path("run/predictions.csv").read_text()))) == 0


def test_a_target_that_stays_away_from_zero_may_pass_it(nnrun):
    write(nnrun, 100, y=lambda a, b: 20 + 8 * a)
    nnrun.train("--out=run", **LINE)
    nnrun.write_table("winter.csv", ["a", "b"], [[-3, 0]])
    assert numbers(predicted(nnrun, file="winter.csv")) == pytest.approx([-4])


def test_test_rows_have_no_say_in_the_bounds(nnrun):
    write(nnrun, 100, y=lambda a, b: max(0, a))
    fingerprints = set()
    for value in [1, -1]:
        nnrun.write_table("test.csv", ["a", "b", "y"], [[0, 0, value]])
        fingerprints.add(nnrun.train(data__test="test.csv", **LINE)["fingerprint"])
    assert len(fingerprints) == 1


@pytest.mark.parametrize("per_target", ["false", "true"])
def test_listed_bounds_leave_other_targets_their_default(nnrun, per_target):
    write(nnrun, 100, y=lambda a, b: a, z=lambda a, b: int(b > 0))
    keys = {"model__bounds": "{ y = [-0.5, 0.25] }", "ensemble__per_target": per_target}
    first = nnrun.train("--out=run", "--targets=y,z", **keys, **LINE)
    rows = predicted(nnrun)
    assert (min(numbers(rows)), max(numbers(rows))) == (-0.5, 0.25)
    assert (min(numbers(rows, "z")), max(numbers(rows, "z"))) == (0, 1)
    assert nnrun.resume("run")["fingerprint"] == first["fingerprint"]


@pytest.mark.parametrize(
    ("targets", "key", "said"),
    [
        ("y", "model.bounds=[1, 0]", "must be below"),
        ("y", "model.bounds=[0, nan]", "must be below"),
        ("y", "model.bounds=5", "a lower and an upper bound"),
        ("y", "model.bounds.yy=[0, 1]", 'unknown name "yy"'),
        ("y", "model.bounds=[5, 6]", "wholly outside"),
        ("pump", "model.bounds=[0, 1]", "the targets are classes"),
        ("y", "data.class_weight=balanced", "the targets are numbers"),
        ("pump", "data.class_weight.onn=2", 'unknown name "onn"'),
        ("pump", "data.class_weight.on=-1", "above 0"),
        ("pump,fan", "data.class_weight.on=2", 'column "fan" has no label "on"'),
        ("pump,fan", "ensemble.per_target=false", "networks of its own"),
        ("y,pump", "seed=1", '"pump" holds labels and "y" numbers'),
    ],
)
def test_what_cannot_be_meant_is_refused(nnrun, targets, key, said):
    write(nnrun, 60, y=lambda a, b: a, pump=pump, fan=fan)
    done = nnrun("check", "job.toml", f"--targets={targets}", f"--set={key}", status=2, **CPU)
    assert said in done.stderr


def cost(a, b):
    return math.exp(3 * a + 3 * b)


def test_a_named_network_fits_the_small_values_of_a_long_tail_too(nnrun):
    draw = random.Random(2)
    write(nnrun, 500, y=lambda a, b: cost(a, b) * math.exp(draw.gauss(0, 0.1)))
    summary = nnrun.train("--out=run", **CPU)
    assert (summary["loss"], summary["optimizer"]) == ("gamma", "lbfgs")
    tested = table(Path("run/predictions.csv").read_text())
    assert (
        statistics.median(abs(float(it["y"]) / float(it["y_measured"]) - 1) for it in tested) < 0.1
    )
    assert nnrun.resume("run")["fingerprint"] == summary["fingerprint"]


@pytest.mark.parametrize(
    ("columns", "key", "loss"),
    [
        ({"y": lambda a, b: round(cost(a, b))}, "seed=1", "poisson"),
        ({"y": cost}, "train.optimizer=adam", "gamma"),
        ({"y": cost}, "train.optimizer=lm", "mse"),
        ({"y": cost}, "model.hidden=[]", "mse"),
        ({"y": lambda a, b: cost(a, b) - 1}, "seed=1", "mse"),
        ({"size": cost, "y": lambda a, b: 3 * cost(a, b) + 1}, "seed=1", "mse"),
        ({"y": lambda a, b: 2000 * (a > 0.7)}, "seed=1", "mse"),
    ],
)
def test_only_a_tail_of_the_targets_own_changes_the_loss(nnrun, columns, key, loss):
    write(nnrun, 500, **columns)
    assert f" on {loss}," in nnrun("check", "job.toml", f"--set={key}", **CPU).stdout


def test_zeros_and_ones_are_classes_however_they_are_spelled(nnrun):
    write(nnrun, 100, y=lambda a, b: "" if b > 0.9 else int(a > 0))
    asked = nnrun.train(data__task="classification", train__epochs=3, **CPU)
    write(nnrun, 100, y=lambda a, b: "NaN" if b > 0.9 else float(a > 0))
    nnrun.train("--out=run", train__epochs=2, **CPU)
    assert nnrun.resume("run", train__epochs=3)["fingerprint"] == asked["fingerprint"]
    assert list(predicted(nnrun, "--probabilities")[0]) == ["y", "p_0", "p_1"]


@pytest.mark.parametrize(
    "key",
    [
        "data.task=regression",
        "train.loss=mse",
        "train.optimizer=trainlm",
        "model.output_activation=sigmoid",
        "model.feedback=1",
    ],
)
def test_zeros_and_ones_stay_numbers_for_a_key_that_needs_them(nnrun, key):
    write(nnrun, 100, y=lambda a, b: int(a > 0))
    assert "y (regression)" in nnrun("check", "job.toml", f"--set={key}", **CPU).stdout


@pytest.mark.parametrize(
    ("weights", "share"), [("balanced", 0.5), ("{ rare = 11 }", 11 / 110), ("{ common = 1 }", 0.01)]
)
def test_a_class_has_its_share_even_if_most_batches_lack_it(nnrun, weights, share):
    rows = [[1, "common" if row % 100 else "rare"] for row in range(1000)]
    nnrun.write_table("data.csv", ["a", "y"], rows)
    keys = {"data__validation": 0, "data__test": 0, "data__class_weight": weights}
    keys |= {"train__batch": 8, "train__epochs": 60, "train__learning_rate": 0.01}
    nnrun.train("--out=run", model__hidden="[]", train__schedule="cosine", **keys, **CPU)
    assert numbers(predicted(nnrun, "--probabilities"), "p_rare")[0] == pytest.approx(share, 0.2)


def test_a_search_weighs_the_classes_of_each_column(nnrun):
    draw = random.Random(4)
    write(nnrun, 600, pump=pump, y=lambda a, b: int(b + draw.gauss(0, 0.5) > 1.2))
    keys = {"search__folds": 2, "train__epochs": 20, "data__class_weight": "balanced", **CPU}
    summary = nnrun.train("--out=run", "--targets=pump,y", **keys)
    assert summary["metrics"]["test"]["per_target"]["pump"]["accuracy"] > 0.9
    rows = zip(predicted(nnrun), table(Path("data.csv").read_text()), strict=True)
    found = [ours["y"] == "1" for ours, theirs in rows if theirs["y"] == "1"]
    assert len(found) < 60 and statistics.fmean(found) > 0.7


def test_a_weighted_model_is_not_judged_by_accuracy(nnrun):
    draw = random.Random(5)
    write(nnrun, 3000, y=lambda a, b: int(b + draw.gauss(0, 0.5) > 1.2))
    keys = {"model__hidden": "[]", "data__class_weight": "balanced", **CPU}
    metrics = nnrun.train("--out=run", "--targets=y", data__task="classification", **keys)[
        "metrics"
    ]
    assert metrics["test"]["accuracy"] < metrics["baseline"]["accuracy"]
    assert metrics["baseline"]["beaten"]


def pump(a, b):
    return "on" if a > 0 else "off"


def fan(a, b):
    return "slow" if b < -0.3 else "mid" if b < 0.3 else "fast"


def test_each_column_of_labels_is_learned_scored_and_drawn(nnrun):
    write(nnrun, 400, pump=pump, fan=fan, valve=lambda a, b: float(a > b))
    keys = {"train__learning_rate": 0.05, "data__class_weight": "{ fan = { mid = 1.5 } }", **CPU}
    summary = nnrun.train("--out=run", "--targets=pump,fan,valve", train__epochs=20, **keys)
    tested, rows = (
        table(Path("run/predictions.csv").read_text()),
        predicted(nnrun, "--probabilities"),
    )
    assert list(rows[0])[:5] == ["pump", "p_pump_off", "p_pump_on", "fan", "p_fan_fast"]
    for name in ["pump", "fan", "valve"]:
        assert [it[name] for it in tested] == [rows[int(it["row"]) - 1][name] for it in tested]
        accuracy = sum(it[name] == it[f"{name}_measured"] for it in tested) / len(tested)
        assert summary["metrics"]["test"]["per_target"][name]["accuracy"] == accuracy > 0.9
    assert len(Page().all("confusion")) == 3
    assert nnrun.resume("run")["fingerprint"] == summary["fingerprint"]
    nnrun("verify", "run")


def test_columns_of_class_numbers_can_be_declared(nnrun):
    write(nnrun, 60, y=lambda a, b: round(a), z=lambda a, b: round(3 * b))
    for key in ["data.task=classification", "data.categorical=y,z"]:
        plan = nnrun("check", "job.toml", "--targets=y,z", f"--set={key}", **CPU).stdout
        assert "y (classes: -1, 0, 1)" in plan and "z (classes: " in plan
