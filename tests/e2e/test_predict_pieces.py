"""`predict` takes many rows a piece at a time, and says and gives what it would for all at once."""

import os
import subprocess
from pathlib import Path

import pytest

REPEATS = 1500  # Of 100 rows: several pieces


def predict(nnrun, *words, status=0, **keys):
    return nnrun("predict", "run", *words, "--backend=cpu", "--threads=1", status=status, **keys)


def write_repeated(last_line=""):
    header, *lines = Path("data.csv").read_text().splitlines(keepends=True)
    Path("many.csv").write_text(header + "".join(lines) * REPEATS + last_line)


@pytest.mark.parametrize(
    "keys, words",
    [
        ({"data__time": "when", "data__missing": "drop"}, []),
        ({"data__targets": "y,z", "ensemble__per_target": "true", "ensemble__members": 2}, []),
        ({"precision": "f64"}, ["--precision=f32"]),
        ({}, ["--set=backend.memory_limit=0.6"]),
    ],
    ids=["times and dropped rows", "targets with their own scaling", "narrowed", "streamed"],
)
def test_pieces_give_the_answers_of_few_rows(nnrun, keys, words):
    rows = [
        [row, "" if row == 7 else a, b, y, "" if row % 9 == 0 else a * b]
        for row, (a, b, y) in enumerate(nnrun.rows)
    ]
    nnrun.write_table("data.csv", ["when", "a", "b", "y", "z"], rows)
    nnrun.train("--out=run", data__inputs="a,b", **keys)
    write_repeated()
    few, many = predict(nnrun, "data.csv", *words), predict(nnrun, "many.csv", *words)
    header, *lines = few.stdout.splitlines()
    assert many.stdout.splitlines() == [header, *lines * REPEATS]
    assert f"{REPEATS} rows with a missing input" in many.stderr
    if words == ["--precision=f32"]:
        costs = few.stderr.splitlines()[-1].replace(
            "100 predictions", f"{100 * REPEATS} predictions"
        )
        assert many.stderr.splitlines()[-1] == costs


@pytest.mark.parametrize(
    "line, keys, words, message",
    [
        ("1,oops,1\n", {}, [], f'many.csv:{100 * REPEATS + 2}: "oops"'),
        ("1e39,1,1\n", {"data__scale": "none"}, [], "is too large for the precision"),
        ("1e39,1,1\n", {"data__scale": "none", "precision": "f64"}, ["--precision=f32"], "large"),
    ],
)
def test_a_bad_last_row_is_refused_before_any_answer(nnrun, line, keys, words, message):
    nnrun.train("--out=run", data__missing_codes="[]", **keys)
    write_repeated(line)
    done = predict(nnrun, "many.csv", *words, status=2)
    assert message in done.stderr and done.stdout == ""


def test_rows_beyond_the_memory_wait_in_a_temporary_file(nnrun, monkeypatch):
    """Held, they would take 64 MB, and as much again once scaled."""
    names = [f"x{column}" for column in range(400)]
    rows = [[row * (column + 1) % 7 for column in range(401)] for row in range(50)]
    rows[0][0] = 0.1234567890123  # So that all are stored in f64.
    nnrun.write_table("data.csv", [*names, "y"], rows)
    nnrun.train("--out=run", data__replicates="true", train__epochs=1, precision="f64")
    header, *lines = Path("data.csv").read_text().splitlines(keepends=True)
    Path("many.csv").write_text(header + "".join(lines) * 400)
    header, *answers = predict(nnrun, "data.csv").stdout.splitlines()

    def peak_with(folder):
        monkeypatch.setenv("TMPDIR", folder)
        command = nnrun.command("predict", "run", "many.csv", "--backend=cpu", "--threads=1")
        with open("out.csv", "w") as out:
            _, status, usage = os.wait4(subprocess.Popen(command, stdout=out).pid, 0)
        assert status == 0 and Path("out.csv").read_text().split() == [header, *answers * 400]
        return usage.ru_maxrss

    Path("spill").mkdir()
    assert peak_with("spill") + 30_000 < peak_with("absent")
    assert list(Path("spill").iterdir()) == []
