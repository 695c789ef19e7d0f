"""Predictions come back in the user's names, units and labels."""

import math
from pathlib import Path

import pytest


def test_answers_are_those_that_the_metrics_scored(nnrun):
    summary = nnrun.train("--out=run", data__test="data.csv", data__replicates="true")
    header, *answers = nnrun.predict("run/model.safetensors", "data.csv")
    errors = [float(answer[0]) - row[2] for answer, row in zip(answers, nnrun.rows, strict=True)]
    assert header == ["y"]
    scores = summary["metrics"]["test"]
    assert scores["rmse"] == pytest.approx(math.sqrt(sum(e * e for e in errors) / 100), rel=1e-13)
    assert scores["mae"] == pytest.approx(sum(map(abs, errors)) / 100, rel=1e-13)


def test_a_rows_answer_does_not_depend_on_the_other_rows(nnrun):
    nnrun.train("--out=run")
    answers = nnrun.predict("run", "data.csv")[1:]
    for rows, expected in [(nnrun.rows[7:8], answers[7:8]), (nnrun.rows * 200, answers * 200)]:
        nnrun.write_table("asked.csv", ["a", "b", "y"], rows)
        assert nnrun.predict("run", "asked.csv")[1:] == expected


def test_columns_are_found_by_name(nnrun):
    nnrun.train("--out=run")
    answers = nnrun.predict("run", "data.csv")
    nnrun.write_table("swapped.csv", ["b", "a"], [[b, a] for a, b, _ in nnrun.rows])
    assert nnrun.predict("run", "swapped.csv") == answers
    nnrun.write_table("renamed.csv", ["a", "other"], [row[:2] for row in nnrun.rows])
    assert nnrun.predict("--column", "b=other", "run", "renamed.csv") == answers
    assert '"b"' in nnrun("predict", "run", "renamed.csv", status=2).stderr
    assert "not classes" in nnrun("predict", "run", "data.csv", "--probabilities", status=2).stderr
    assert "no use" in nnrun("predict", "run", "data.csv", train__epochs=3, status=2).stderr


def test_a_row_without_an_answer_keeps_its_place_and_time(nnrun):
    times = [f"2020-01-01T{index // 60:02}:{index % 60:02}:00" for index in range(100)]
    rows = [[time, *row] for time, row in zip(times, nnrun.rows, strict=True)]
    nnrun.write_table("data.csv", ["when", "a", "b", "y"], rows)
    nnrun.train("--out=run", data__time="when", data__missing="drop")
    nnrun.write_table("timed.csv", ["when", "a", "b"], [[times[0], "", 1], [times[1], 1, 1]])
    header, unanswered, answered = nnrun.predict("run", "timed.csv")
    assert (header, unanswered, answered[0]) == (["when", "y"], [times[0], ""], times[1])
    nnrun.write_table("plain.csv", ["a", "b"], [["", 1], [1, 1]])
    assert nnrun.predict("run", "plain.csv") == [["y"], [""], answered[1:]]


def test_a_constant_column_is_named_and_harmless(nnrun):
    nnrun.write_table("data.csv", ["five", "a", "b", "y"], [[5, *row] for row in nnrun.rows])
    assert 'training rows: column "five"' in nnrun("job.toml", "--out=run").stderr
    assert all(math.isfinite(float(row[0])) for row in nnrun.predict("run", "data.csv")[1:])


@pytest.mark.parametrize("labels", [["1", "2", "3"], ["off", "on"], ['a "b", c', "zwölf"]])
def test_labels_come_back(nnrun, labels):
    truth = [labels[index * len(labels) // 90] for index in range(90)]
    rows = [[labels.index(label) + index / 900, label] for index, label in enumerate(truth)]
    nnrun.write_table("data.csv", ["a", "y"], rows)
    summary = nnrun.train("--out=run", data__task="classification", train__epochs=60)
    assert (summary["loss"], summary["metrics"]["test"]["accuracy"]) == ("cross_entropy", 1)
    assert nnrun.predict("run", "data.csv") == [["y"], *([label] for label in truth)]
    header, *answers = nnrun.predict("run", "data.csv", "--probabilities")
    assert header == ["y", *(f"p_{label}" for label in labels)]
    for label, *shares in answers:
        assert sum(map(float, shares)) == pytest.approx(1, abs=1e-6)
        assert float(shares[labels.index(label)]) > 0.5
    keys = {"data__task": "classification", "train__loss": "mae"}
    assert "doesn't suit classes" in nnrun("job.toml", status=2, **keys).stderr


def test_a_spreadsheet_finds_no_formula(nnrun):
    written = {it: it for it in ["-1", "+2", "-1.5e-3", "-0,5", "+", "a-b", "x;y"]}
    written |= {it: "'" + it for it in ["=1+1", "-2+3", "--1", "@A1", "-inf", "＝1", "-1;x"]}
    written |= {"a;=b": "a;'=b", "a\n+b\t@c": "a\n'+b\t'@c", 'a;"=b': "a;'\"=b"}
    labels = list(written)
    rows = [[f"=run{row}", f"kind{row % 17}", labels[row % 17]] for row in range(170)]
    nnrun.write_table("data.csv", ["@run", "kind", "=y"], rows)
    keys = {"data__sequence": "@run", "model__readout": "last", "train__epochs": 60}
    nnrun.train("--out=run", data__targets='["=y"]', data__delimiter='","', **keys)
    header, *answers = nnrun.predict("run", "data.csv", '--set=data.delimiter=","')
    assert header == ["'@run", "'=y"]
    assert answers == [["'" + run, written[label]] for run, _, label in rows]


def test_signed_labels_and_numbers_read_back(nnrun):
    nnrun.write_table("data.csv", ["a", "y"], [[a, -1 if a < 0 else 1] for a, *_ in nnrun.rows])
    nnrun.train("--out=run", data__task="classification", train__epochs=40)
    Path("labels.csv").write_text(
        nnrun("predict", "run", "data.csv", "--probabilities", "--backend=reference").stdout
    )
    keys = {"data__train": "labels.csv", "data__task": "classification", "train__epochs": 40}
    assert "y (classes: -1, 1)" in nnrun("job.toml", "--out=again", **keys).stderr
    assert nnrun.predict("again", "labels.csv", "--probabilities")[0] == ["y", "p_-1", "p_1"]
