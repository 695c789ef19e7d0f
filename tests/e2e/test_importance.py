"""What a run says of its inputs, and of outputs that ignore them."""

import json
import math
import random
from pathlib import Path

import pytest
from test_report import Page

CPU = ["--backend=cpu", "--threads=1"]


def write(nnrun, header, cells_of, count=1500):
    draw = random.Random(0)
    nnrun.write_table(
        "data.csv", header, [cells_of(lambda: draw.gauss(0, 1)) for _ in range(count)]
    )


def linear(normal):
    a, b, kind = normal(), normal(), normal() > 0
    return [a / 1000, b * 1000, normal(), "pq"[kind], 3 * a + b + kind + normal() / 2]


def test_importance_is_what_shuffling_adds_to_the_error(nnrun):
    write(nnrun, ["a", "b", "idle", "kind", "y"], linear, 4000)
    shown = nnrun("job.toml", "--out=run", *CPU, model__hidden="[]", data__test=0.5).stdout
    summary = json.loads(Path("run/run.json").read_text())
    variances = {"a": 9, "b": 1, "idle": 0, "kind": 0.25}
    expected = {name: math.sqrt(0.25 + 2 * it) - 0.5 for name, it in variances.items()}
    assert summary["importance"] == pytest.approx(expected, rel=0.1, abs=0.005)
    assert summary["leaks"] == summary["warnings"] == []
    assert f"importance  a {summary['importance']['a']:.3g}, b " in shown
    assert [it[0] for it in Page().rows("importance")] == ["a", "b", "kind", "idle"]
    assert nnrun.train(model__hidden="[]", data__test=0.5)["importance"] == summary["importance"]


@pytest.mark.parametrize(
    "keys",
    [
        {"model__delays": "0:2"},
        {"model__cell": "gru", "train__window": 20},
        {"model__delays": "0:2", "model__feedback": "1", "train__window": 20},
        {"model__delays": "0:2", "data__targets": "y,z", "ensemble__per_target": "true"},
        {"model__delays": "0:2", "data__targets": "sign", "data__test": 0},
    ],
)
def test_an_input_counts_through_taps_and_state(nnrun, keys):
    draw = random.Random(0)
    a = [draw.gauss(0, 1) for _ in range(800)]
    rows = [[a[t], draw.random(), a[t - 1], -a[t - 2], "np"[a[t - 1] > 0]] for t in range(800)]
    nnrun.write_table("data.csv", ["a", "idle", "y", "z", "sign"], rows)
    found = nnrun.train(*CPU, data__inputs="a,idle", train__epochs=30, **keys)["importance"]
    assert found["a"] > 0.5 > 10 * abs(found["idle"])


@pytest.mark.parametrize("limit", [{}, {"search__max_parameters": 300}])
def test_a_search_without_test_rows_measures_it_out_of_fold(nnrun, limit):
    write(nnrun, ["a", "b", "idle", "kind", "y"], linear, 600)
    words = ["data.csv", "--targets=y", "--json", *CPU]
    done = nnrun(*words, data__test=0, search__folds=2, train__epochs=8, **limit)
    variances = {"a": 9, "b": 1, "idle": 0, "kind": 0.25}
    expected = {name: math.sqrt(0.25 + 2 * it) - 0.5 for name, it in variances.items()}
    assert json.loads(done.stdout)["importance"] == pytest.approx(expected, rel=0.2, abs=0.02)


def test_training_rows_give_no_importance(nnrun):
    assert nnrun.train(data__test=0, data__validation=0)["importance"] is None


@pytest.mark.parametrize(
    "leak, target",
    [
        (lambda y: math.exp(y / 3), lambda y: y),
        (lambda y: y, lambda y: "np"[y > 1]),
        (lambda y: "uvw"[(y > 1) + (y > 3)], lambda y: "np"[y > 1]),
    ],
    ids=["number", "class", "category"],
)
def test_an_input_that_gives_the_target_away_is_named(nnrun, leak, target):
    def cells_of(normal):
        *inputs, y = linear(normal)
        return [*inputs, leak(y), target(y)]

    write(nnrun, ["a", "b", "idle", "kind", "late", "y"], cells_of, 400)
    done = nnrun("job.toml", "--json", "--out=run", *CPU)
    assert json.loads(done.stdout)["leaks"] == [{"input": "late", "target": "y"}]
    assert '"late" alone gives "y" away' in done.stderr and "alone gives" in Page().text
    assert nnrun.train(*CPU, data__ignore="late")["leaks"] == []


def write_rare_loads(nnrun):
    def cells_of(normal):
        a, b = normal(), normal()
        return [a, b, 2000 * (a > 2.1), 800 * (b < -2.1)]

    write(nnrun, ["a", "b", "y", "z"], cells_of, 1000)


ADAM = {"train__learning_rate": 0.05, "train__epochs": 30}


@pytest.mark.parametrize(
    "activation, keys",
    [
        *[(it, ADAM) for it in ["relu", "gelu", "satlin", "hardtanh", "softplus", "sigmoid"]],
        ("relu", ADAM | {"train__loss": "mae"}),
        ("relu", ADAM | {"model__cell": "gru", "train__window": 10}),
        ("relu", {"train__optimizer": "lm", "train__epochs": 30}),
        ("relu", {"train__optimizer": "lm", "train__epochs": 30, "model__feedback": 1}),
        ("relu", {"train__optimizer": "lbfgs", "train__epochs": 100}),
    ],
)
def test_an_output_with_a_flat_end_learns_loads_that_are_mostly_off(nnrun, activation, keys):
    write_rare_loads(nnrun)
    keys = keys | {"model__hidden": 6, "model__output_activation": activation}
    words = ["data.csv", "--targets=y,z", "--json", *CPU]
    summary = json.loads(nnrun(*words, ensemble__members=6, data__test=0, **keys).stdout)
    assert not any("dead" in it for it in summary["warnings"])
    assert min(it["r2"] for it in summary["metrics"]["train"]["per_target"].values()) > 0.6


def test_a_dead_output_is_reported(nnrun):
    write_rare_loads(nnrun)
    keys = {"data__inputs": "a,b", "train__epochs": 0, "model__initial_weights": "lecun"}
    done = nnrun("job.toml", "--json", "--quiet", "--out=run", *CPU, **keys)
    [warning] = json.loads(done.stdout)["warnings"]
    assert 'dead output: the prediction of "y" is always' in warning
    assert warning in done.stderr and "dead output" in Page().text
    assert "dead output" in nnrun("evaluate", "run", "data.csv").stderr

    write(nnrun, ["a", "y"], lambda normal: [a := abs(normal()), 2000 * (a > 2.1)], 600)
    # Every input is positive, so an untrained member with negative weights gives only 0.
    keys = {"model__hidden": "[]", "model__output_activation": "relu", "train__epochs": 0}
    keys |= {"ensemble__members": 24, "data__scale": "none"}
    assert "under a tenth of the total" in nnrun("job.toml", *CPU, **keys).stderr
    nnrun.write_table("ramp.csv", ["a", "y"], [[it / 100, it / 100] for it in range(100)])
    keys["data__train"] = "ramp.csv"
    assert "of the 24 members is constant" in nnrun("job.toml", *CPU, **keys).stderr
    assert "never on" in nnrun("job.toml", *CPU, data__on_above=1999, train__epochs=1).stderr
    assert "dead" not in nnrun("job.toml", *CPU, data__on_above=500, train__epochs=40).stderr


def test_a_wild_target_makes_no_output_dead(nnrun):
    rows = [[it % 17, 1e9 if it == 40 else it % 17 - 8] for it in range(200)]
    nnrun.write_table("wild.csv", ["a", "y"], rows)
    assert "dead" not in nnrun("job.toml", *CPU, data__train="wild.csv").stderr
