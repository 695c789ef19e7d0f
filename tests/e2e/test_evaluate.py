"""`evaluate` and `runs`, and the scores against scikit-learn's."""

import csv
import io
import json
import math
import random
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from test_report import Page, number

CPU = ["--backend=cpu", "--threads=1"]
OWN_TEST = {"data__test": "test.csv", "data__validation": 0}


def evaluate(nnrun, *words, **keys):
    return json.loads(nnrun("evaluate", "run", *words, "--json", *CPU, **keys).stdout)


def predicted(nnrun, *words):
    return list(csv.DictReader(io.StringIO(nnrun("predict", "run", *words, *CPU).stdout)))


def write_files(nnrun, header, rows):
    nnrun.write_table("data.csv", header, rows[: len(rows) * 6 // 10])
    nnrun.write_table("test.csv", header, rows[len(rows) * 6 // 10 :])


def loads(count=300):
    draw, rows = random.Random(0), []
    for _ in range(count):
        a, b = draw.random(), draw.random()
        rows.append([a, b, max(0, 100 * (a - 0.6) + draw.gauss(0, 9)), 5 + a * b + draw.random()])
    return rows


@pytest.mark.parametrize("per_target", ["false", "true"])
def test_scores_of_numbers_are_those_of_scikit_learn(nnrun, per_target):
    metrics = pytest.importorskip("sklearn.metrics")
    write_files(nnrun, ["a", "b", "y", "z"], loads())
    keys = {"data__targets": "y,z", "data__on_above": "{y=10}", "ensemble__per_target": per_target}
    found = nnrun.train("--out=run", *CPU, **OWN_TEST, **keys)["metrics"]["test"]
    rows = predicted(nnrun, "test.csv", "--keep=y,z")
    actual, given = (
        [[float(row[name + ending]) for name in "yz"] for row in rows]
        for ending in ["_measured", ""]
    )

    def expected(columns):
        a, b = ([[row[it] for it in columns] for row in table] for table in (actual, given))
        total, error = sum(map(sum, a)), sum(map(sum, b)) - sum(map(sum, a))
        return {
            "rmse": math.sqrt(metrics.mean_squared_error(a, b)),
            "mae": metrics.mean_absolute_error(a, b),
            "r2": metrics.r2_score(a, b),
            "bias": error / len(rows) / len(columns),
            "total_error": error / total,
        }

    on = [[row[0] > 10 for row in table] for table in (actual, given)]
    *scores, _ = metrics.precision_recall_fscore_support(*on, average="binary")
    of_on = dict(zip(["precision", "recall", "f1"], scores, strict=True))
    assert 0 < of_on["f1"] < 1
    each = found.pop("per_target")
    assert found == pytest.approx(expected([0, 1]) | {"f1": of_on["f1"], "rows": 120})
    assert each["y"] == pytest.approx(expected([0]) | of_on)
    assert each["z"] == pytest.approx(expected([1]))


@pytest.mark.parametrize("classes", [2, 3])
def test_scores_of_classes_are_those_of_scikit_learn(nnrun, classes):
    metrics = pytest.importorskip("sklearn.metrics")
    labels = ["a", "b", "c"][:classes]
    # Rounded inputs give ties.
    rows = [[round(a, 1), round(b), labels[min(int(y / 9), classes - 1)]] for a, b, y, _ in loads()]
    write_files(nnrun, ["a", "b", "y"], rows)
    keys = {"precision": "f64", "train__epochs": 20, "data__replicates": "true"}
    summary = nnrun.train("--out=run", *CPU, **OWN_TEST, **keys)["metrics"]
    rows = predicted(nnrun, "test.csv", "--keep=y", "--probabilities")
    actual, given = ([row[name] for row in rows] for name in ["y_measured", "y"])
    shares = [[float(row[f"p_{label}"]) for label in labels] for row in rows]
    ranked = shares if classes > 2 else [it[1] for it in shares]
    found = summary["test"].pop("per_target")["y"]
    assert summary["test"] == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(actual, given),
            "f1": metrics.f1_score(actual, given, average="macro"),
            "auc": metrics.roc_auc_score(actual, ranked, multi_class="ovr"),
            "log_loss": metrics.log_loss(actual, shares),
            "rows": 120,
        }
    )
    report = metrics.classification_report(actual, given, output_dict=True, zero_division=0)
    for label in labels:
        expected = [report[label][it] for it in ["precision", "recall", "f1-score"]]
        assert list(found["per_class"][label].values()) == pytest.approx(expected)
    assert summary["baseline"]["auc"] == 0.5 and summary["baseline"]["log_loss"] > found["log_loss"]


@pytest.mark.parametrize(
    "keys",
    [
        {"data__targets": "y,z", "data__on_above": 6, "ensemble__members": 2},
        {"data__targets": "y,z", "ensemble__per_target": "true", "model__feedback": "1:2"},
        {"model__delays": "-1:2", "data__sequence": "s", "data__score_from": 4},
        {"data__targets": "kind,other"},
        {"data__targets": "other", "data__sequence": "s", "model__readout": "mean"},
    ],
    ids=["on and off", "feedback", "taps", "labels", "sequences"],
)
def test_evaluate_gives_a_runs_test_scores(nnrun, keys):
    rows = [
        [row // 10, a, b, "" if row % 17 == 3 else y, z, "xy"[a > b], "pqr"[row // 10 % 3]]
        for row, (a, b, y, z) in enumerate(loads())
    ]
    rows[-1][5] = "unseen"
    write_files(nnrun, ["s", "a", "b", "y", "z", "kind", "other"], rows)
    summary = nnrun.train("--out=run", *CPU, data__inputs="a,b", **OWN_TEST, **keys)
    assert evaluate(nnrun, "test.csv", "--report=new.html") == summary["metrics"]["test"]
    assert "evaluated" in Page(".", "new.html").text


def test_evaluate_takes_several_files_and_what_they_have(nnrun):
    rows = loads()
    write_files(nnrun, ["a", "b", "y", "z"], rows)
    nnrun.train("--out=run", *CPU, data__targets="y,z", **OWN_TEST)
    nnrun.write_table("all.csv", ["a", "b", "y", "z"], rows)
    assert evaluate(nnrun, "data.csv", "test.csv") == evaluate(nnrun, "all.csv")
    nnrun.write_table("part.csv", ["a", "b", "watts"], [row[:3] for row in rows])
    found = evaluate(nnrun, "part.csv", "--column=y=watts", data__on_above="{y=10}")["per_target"]
    assert found["y"]["rmse"] == evaluate(nnrun, "all.csv")["per_target"]["y"]["rmse"]
    assert found["y"]["f1"] > 0 and found["z"]["rmse"] is None
    assert "these rows' mean" in " ".join(nnrun("evaluate", "run", "all.csv").stdout.split())

    nnrun.write_table("empty.csv", ["a", "b", "y"], [[1, 1, ""]])
    nnrun.write_table("bad.csv", ["a", "b", "y"], [[1, 1, 1], [1, 1, 2], [1, 1, "oops"]])
    for words, cause in [
        (["part.csv"], "Scores need the measured targets"),
        (["empty.csv"], "nothing to score"),
        (["bad.csv"], 'bad.csv:4: "oops"'),
        (["all.csv", "--set=data.on_above.kettle=1"], 'unknown name "kettle"'),
        (["all.csv", "--set=train.epochs=1"], "evaluate has no use"),
        (["all.csv", "--report=all.csv"], "must end in .html"),
    ]:
        assert cause in nnrun("evaluate", "run", *words, status=2).stderr


@pytest.mark.parametrize("keys, is_unix", [({}, False), ({"model__delays": "0:1"}, True)])
def test_the_report_has_totals_by_day(nnrun, keys, is_unix):
    start = datetime(2024, 2, 20)
    times = [start + timedelta(minutes=30 * row) for row in range(480)]
    cells = [(it - datetime(1970, 1, 1)).total_seconds() if is_unix else it for it in times]
    rows = [[time, *row[:3]] for time, row in zip(cells, loads(480), strict=True)]
    write_files(nnrun, ["time", "a", "b", "y"], rows)
    nnrun.train("--out=run", *CPU, **OWN_TEST, **keys)
    nnrun("evaluate", "run", "test.csv", "--report=new.html")
    days = Page().rows("days")
    assert days == Page(".", "new.html").rows("days")
    assert [it[:2] for it in days] == [[f"2024-02-{day}", "48"] for day in range(26, 30)]
    last_day = predicted(nnrun, "test.csv", "--keep=y")[-48:]
    for cell, name in zip(days[-1][2:], ["y_measured", "y"], strict=True):
        assert number(cell) == pytest.approx(sum(float(it[name]) for it in last_day) / 2, rel=1e-3)
    *_, total = totals = predicted(nnrun, "test.csv", "--daily")
    assert [[it["day"], it["rows"], it["hours"]] for it in totals] == [
        [*it[:2], "24"] for it in days
    ]
    assert float(total["y"]) == pytest.approx(sum(float(it["y"]) for it in last_day) / 2)


def test_runs_are_compared(nnrun):
    assert "runs" in nnrun("runs", status=2).stderr
    scores = [
        nnrun.train(**keys)["metrics"]["test"]["rmse"]
        for keys in [{}, {"model__hidden": "3,3", "backend__threads": 1}, {"data__split_seed": 5}]
    ]
    runs = json.loads(nnrun("runs", "--json").stdout)["runs"]
    assert [it["metrics"]["test"]["rmse"] for it in runs] == scores
    assert [it["test_rows"] for it in runs] == ["A", "A", "B"]
    assert [it["keys"] for it in runs] == [
        {"data.split_seed": seed, "model.hidden": hidden}
        for seed, hidden in [("0", "[6]"), ("0", "[3, 3]"), ("5", "[6]")]
    ]
    header, first, *_, last = nnrun("runs").stdout.splitlines()
    assert header.split()[-3:] == ["test.rows", "data.split_seed", "model.hidden"]
    assert first.startswith("runs/001") and f"{scores[0]:.5g}" in first and "differ" in last
    assert "same test rows" in nnrun("runs", "runs/001", "runs/002").stdout

    nnrun.write_table("data.csv", ["a", "b", "y"], nnrun.rows[:90])
    nnrun.train()
    Path("runs/002/run.json").write_text("{")
    done = nnrun("runs")
    assert "runs/002/run.json: it is damaged" in done.stderr
    assert done.stdout.count('"data.csv" #') == 3
