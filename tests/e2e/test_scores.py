"""Scores stand beside their baseline, and predictions.csv has what they were computed from."""

import csv
import json
import math
import random
import statistics
from pathlib import Path

import pytest

SHORTFALL = "beat the baseline on the test rows"
OWN_TEST = {"data__test": "test.csv", "data__validation": 0}


def predictions(folder="run"):
    with open(f"{folder}/predictions.csv", newline="") as file:
        return list(csv.DictReader(file))


def rmse(pairs):
    return math.sqrt(statistics.fmean((float(a) - float(b)) ** 2 for a, b in pairs))


def write_files(nnrun, header, rows):
    nnrun.write_table("data.csv", header, rows[:70])
    nnrun.write_table("test.csv", header, rows[70:])


def test_the_baseline_is_the_training_rows_mean(nnrun):
    write_files(nnrun, ["a", "b", "y"], nnrun.rows)
    shown = nnrun("job.toml", "--out=run", train__epochs=30, **OWN_TEST).stdout
    metrics = json.loads(Path("run/run.json").read_text())["metrics"]
    baseline, mean = metrics["baseline"], statistics.fmean(row[2] for row in nnrun.rows[:70])
    assert baseline["rmse"] == pytest.approx(rmse((row[2], mean) for row in nnrun.rows[70:]))
    assert set(baseline) == {*metrics["test"], "kind", "split", "beaten"}
    assert (baseline["kind"], baseline["split"], baseline["beaten"]) == ("mean", "test", True)
    assert f"baseline    rmse {baseline['rmse']:.5g}" in shown
    assert SHORTFALL not in shown + Path("run/report.html").read_text()


def test_a_high_accuracy_that_is_only_the_commonest_class_is_called_so(nnrun):
    rows = [[a, b, "ok" if index % 15 else "fault"] for index, (a, b, _) in enumerate(nnrun.rows)]
    write_files(nnrun, ["a", "b", "y"], rows)
    shown = nnrun("job.toml", "--out=run", train__epochs=20, **OWN_TEST).stdout
    baseline = json.loads(Path("run/run.json").read_text())["metrics"]["baseline"]
    assert (baseline["kind"], baseline["accuracy"]) == ("commonest_class", 28 / 30)
    assert not baseline["beaten"]
    assert SHORTFALL in shown and SHORTFALL in Path("run/report.html").read_text()


def test_a_target_that_gains_nothing_is_named(nnrun):
    rows = [[*row, 0.5] for row in nnrun.rows]
    write_files(nnrun, ["a", "b", "y", "idle"], rows)
    shown = nnrun("job.toml", data__targets="y,idle", train__epochs=30, **OWN_TEST).stdout
    assert f"{SHORTFALL} for idle\n" in shown


@pytest.mark.parametrize("validation, split", [(0.2, "validation"), (0, "train")])
def test_without_test_rows_it_is_of_those_that_training_saw_least_of(nnrun, validation, split):
    metrics = nnrun.train("--out=run", data__test=0, data__validation=validation)["metrics"]
    assert (metrics["baseline"]["split"], metrics["baseline"]["rows"]) == (
        split,
        metrics[split]["rows"],
    )
    assert Path("run/predictions.csv").read_text() == "row,y,y_measured\n"


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"ensemble__members": 3},
        {"ensemble__members": 2, "ensemble__per_target": "true"},
        {"model__delays": "0:2", "model__feedback": "1:2"},
        {"model__cell": "gru"},
    ],
)
def test_predictions_are_those_of_predict_and_give_the_scores(nnrun, keys):
    rows = [[a, b, y, a * b] for a, b, y in nnrun.rows]
    write_files(nnrun, ["a", "b", "y", "z"], rows)
    scores = nnrun.train("--out=run", data__targets="y,z", **OWN_TEST, **keys)["metrics"]["test"]
    lines = predictions()
    assert list(lines[0]) == ["row", "y", "y_measured", "z", "z_measured"]
    predicted = enumerate(nnrun.predict("run", "test.csv")[1:], start=1)
    assert [[it["row"], it["y"], it["z"]] for it in lines] == [
        [str(row), *cells[:2]] for row, cells in predicted if cells[0]
    ]
    assert all(float(it["z_measured"]) == rows[69 + int(it["row"])][3] for it in lines)
    own = rmse((it["y"], it["y_measured"]) for it in lines)
    assert own == pytest.approx(scores["per_target"]["y"]["rmse"], rel=1e-12)


@pytest.mark.parametrize("members", [1, 2])
def test_many_blocks_of_rows_give_the_predictions_of_predict(nnrun, members):
    draw = random.Random(0)
    rows = [[draw.random(), draw.random(), f"c{row % 600}"] for row in range(9000)]
    nnrun.write_table("data.csv", ["a", "b", "y"], rows[:1200])
    nnrun.write_table("test.csv", ["a", "b", "y"], rows[1200:])
    nnrun.train("--out=run", "--backend=cpu", ensemble__members=members, **OWN_TEST)
    predicted = nnrun("predict", "run", "test.csv", "--backend=cpu").stdout.splitlines()[1:]
    assert [it["y"] for it in predictions()] == predicted and len(set(predicted)) > 3


def test_labels_and_names_are_safe_in_a_spreadsheet(nnrun):
    rows = [[a, b, "=1+1" if a > 0 else "x,y"] for a, b, _ in nnrun.rows]
    write_files(nnrun, ["a", "b", "row"], rows)
    nnrun.train("--out=run", data__targets="row", **OWN_TEST)
    assert list(predictions()[0]) == ["row_", "row", "row_measured"]
    assert {it["row_measured"] for it in predictions()} == {"'=1+1", "x,y"}
    assert "no run wrote" not in nnrun("resume", "run").stderr


def test_the_users_own_predictions_are_never_replaced(nnrun):
    own = "row,y_measured,y\n1,2,3\n"
    Path("mine").mkdir()
    Path("mine/predictions.csv").write_text(own)
    assert "no run wrote it" in nnrun("job.toml", "--out=mine", "--overwrite", status=2).stderr

    nnrun.train("--out=run")
    first = predictions()
    nnrun.train("--out=run", "--overwrite", train__epochs=6)
    assert predictions() != first
    Path("run/predictions.csv").write_text(own)
    for words in [("resume", "run"), ("job.toml", "--out=run", "--overwrite")]:
        assert "no run wrote this file, so it stays" in nnrun(*words).stderr
        assert Path("run/predictions.csv").read_text() == own
    Path("run/predictions.csv").unlink()
    nnrun.resume("run")
    assert predictions() == first
