"""Scores under default settings are those that `predict` gives, and a run keeps its own record."""

import csv
import json
import math
import random
from pathlib import Path

import pytest

CPU = ["--backend=cpu", "--json", "--out=run"]
LINEAR = {"model__hidden": "[]", "train__optimizer": "lm"}


def record_of(steps, seed=0):
    draw, y, rows = random.Random(seed), 0.0, []
    for step in range(steps):
        u = math.sin(step / 9) + draw.gauss(0, 0.1)
        y = 0.9 * y + math.tanh(3 * u)
        rows.append([step, u, y])
    return rows


def train(nnrun, file, **keys):
    return json.loads(nnrun(file, "--targets=y", *CPU, **keys).stdout)


def predictions():
    with open("run/predictions.csv") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    "network",
    [
        {"model__delays": "-3:30"},
        {"model__cell": "gru", "train__window": 20},
        {"model__feedback": "1:2"},
    ],
)
def test_held_out_rows_are_scored_as_predict_scores_them(nnrun, network):
    rows = record_of(300)
    rows[280][1] = ""
    del rows[270:272]
    nnrun.write_table("log.csv", ["t", "u", "y"], rows)
    keys = {"data__time": "t", "model__hidden": 4, "train__epochs": 3}
    metrics = train(nnrun, "log.csv", **keys, **network)["metrics"]
    answers = [line[-1] for line in nnrun.predict("run", "log.csv")[1:]]
    end = len(rows)
    for split in "test", "validation":
        own = range(end - metrics[split]["rows"], end)
        squares = sum((float(answers[row]) - rows[row][2]) ** 2 for row in own)
        assert metrics[split]["rmse"] == pytest.approx(math.sqrt(squares / len(own)), rel=1e-9)
        end = own.start
    lines = predictions()
    assert [int(line["row"]) for line in lines] == list(range(254, 299))
    assert [line["y"] for line in lines] == answers[253:]


def test_context_is_not_in_the_validation_loss(nnrun):
    nnrun.write_table("log.csv", ["t", "u", "y"], record_of(200))
    keys = {"data__inputs": "u", "data__scale": "none", "model__feedback": 1, "train__epochs": 1}
    summary = train(nnrun, "log.csv", **keys, **LINEAR)
    loss = summary["members"][0]["validation_loss"]
    assert math.sqrt(loss) == pytest.approx(summary["metrics"]["validation"]["rmse"])


@pytest.mark.parametrize("hole", ["cell", "row"])
def test_holes_do_not_restart_a_free_run(nnrun, hole):
    whole = record_of(400, seed=1)
    holed = [[t, "" if t % 10 == 9 else u, y] for t, u, y in whole]
    holed = [row for row in holed if hole == "cell" or row[1] != ""]
    nnrun.write_table("log.csv", ["t", "u", "y"], record_of(400))
    scores = []
    for rows in whole, holed:
        nnrun.write_table("test.csv", ["t", "u", "y"], rows)
        keys = {"data__time": "t", "data__test": "test.csv", "model__feedback": 1}
        done = nnrun("log.csv", "--targets=y", *CPU, "--overwrite", **keys, **LINEAR)
        scores.append(json.loads(done.stdout)["metrics"]["test"]["rmse"])
    assert scores[1] == pytest.approx(scores[0], rel=0.1)


def test_a_class_that_only_the_test_has_is_a_mistake(nnrun):
    rows = [[row, row % 2, "new" if row in (75, 95) else "ab"[row % 2]] for row in range(100)]
    nnrun.write_table("log.csv", ["t", "x", "y"], rows)
    metrics = train(nnrun, "log.csv", data__time="t", model__hidden=4)["metrics"]
    assert metrics["validation"]["accuracy"] == metrics["test"]["accuracy"] == 14 / 15
    assert {"row": "96", "y": "b", "y_measured": "new"} in predictions()
    assert "new" in Path("run/report.html").read_text()


def test_predictions_name_each_rows_file_and_place(nnrun):
    rows = [[a, b, "" if number % 9 == 0 else y] for number, (a, b, y) in enumerate(nnrun.rows)]
    for name, own in ("part9.csv", rows[:50]), ("part10.csv", rows[50:]):
        nnrun.write_table(name, ["a", "b", "y"], own)
    train(nnrun, "part*.csv", **LINEAR)
    lines = predictions()
    assert {line["file"] for line in lines} == {"part9.csv", "part10.csv"}
    for line in lines:
        first = 0 if line["file"] == "part9.csv" else 50
        assert float(line["y_measured"]) == rows[first + int(line["row"]) - 1][2]


def test_a_small_table_gets_enough_steps(nnrun):
    nnrun.write_table(
        "xor.csv", ["a", "b", "y"], [[a, b, "ny"[a ^ b]] for a in (0, 1) for b in (0, 1)]
    )
    metrics = train(nnrun, "xor.csv")["metrics"]
    assert metrics["train"]["accuracy"] == 1 and metrics["test"] is None


def test_the_job_file_is_free_to_edit(nnrun):
    fingerprint = nnrun.train("--out=run")["fingerprint"]
    job = Path("run/job.toml")
    job.write_text("not even TOML")
    nnrun("verify", "run")
    Path("run/checkpoint.safetensors").rename("aside")
    nnrun("verify", "run")
    Path("aside").rename("run/checkpoint.safetensors")

    # What the job no longer gives comes from the record, not from today's defaults.
    job.write_text('[data]\ntrain = "../data.csv"\n')
    assert nnrun.resume("run")["fingerprint"] == fingerprint
    longer = nnrun.train("--out=longer", train__epochs=8)["fingerprint"]
    assert nnrun.resume("run", train__epochs=8)["fingerprint"] == longer


def test_each_target_keeps_its_own_choices(nnrun):
    draw = random.Random(0)
    rows = [[x := draw.random(), x * x, x if row % 4 == 0 else ""] for row in range(900)]
    nnrun.write_table("two.csv", ["x", "y", "z"], rows)
    done = nnrun("two.csv", "--targets=y,z", *CPU, ensemble__per_target="true", train__epochs=1)
    record = json.loads(done.stdout)["record"]
    assert record["target1.candidate1.train.batch"] != record["target2.candidate1.train.batch"]
    assert nnrun.resume("run", train__epochs=2)["epochs_run"] == 2
    nnrun("verify", "run")


def test_another_split_does_not_pass_unseen(nnrun):
    nnrun.train("--out=run")
    file = Path("run/run.json")
    summary = json.loads(file.read_text())
    summary["record"]["split.sha256"] = "0" * 64
    file.write_text(json.dumps(summary))
    assert (
        json.loads(nnrun("verify", "run", "--json", status=1).stdout)["verdict"] == "changed rules"
    )
