"""`predict -`, several files, and long files of sequences, against one small file's predictions."""

import math
import random
import shutil
import subprocess
from datetime import datetime, timedelta
from pathlib import Path

import pytest

CPU = ["--backend=cpu", "--threads=1"]
HEADER = ["t", "s", "a", "b", "kind", "y", "z"]
CAUSAL = '[{size=3,kernel=3,dilation=2,padding="causal"},{size=2,kernel=2,padding="causal"}]'
STRIDED = '[{size=3,kernel=3,stride=2,padding="valid"},{size=2,kernel=2,pool=2,padding="causal"}]'
NETWORKS = {
    "table": {},
    "taps": {"model__delays": "-2:3", "ensemble__members": 2},
    "dropped rows": {"model__delays": "0:2", "data__missing": "drop"},
    "convolved taps": {"model__delays": "-3:3", "model__conv": "[{size=2,kernel=3}]"},
    "feedback": {"model__delays": "0:1", "model__feedback": "1:3", "precision": "f64"},
    "own targets": {
        "model__feedback": "1",
        "data__targets": "y,z",
        "ensemble__per_target": "true",
        "ensemble__members": 2,
    },
    "lstm": {"model__cell": "lstm", "model__delays": "-1:1", "model__warmup": 2},
    "causal": {"model__conv": CAUSAL, "model__cell": "gru"},
    "mean": {"model__cell": "gru", "model__readout": "mean", "data__targets": "z"},
    "strided": {"model__conv": STRIDED, "model__readout": "last", "data__targets": "z"},
}


def logged_rows(count, names="uvw", seed=0):
    """Interleaved sequences with holes, short and long gaps, a code and a repeated time."""
    draw, rows = random.Random(seed), []
    for step in range(count):
        for number, name in enumerate(names):
            if step % 50 == 20 + number or 70 <= step % 100 < 80:
                continue
            when = datetime(2024, 3, 1, 23) + timedelta(minutes=step)
            a, b = round(math.sin(step / 5) + draw.random(), 3), round(draw.random(), 3)
            a = "" if step % 40 == 7 or 30 <= step % 90 < 38 else a
            rows.append(
                [f"{when:%d/%m/%Y %H:%M}", name, a, b, "pq"[step % 2], b + step % 3, number]
            )
    return rows


def train(nnrun, **keys):
    nnrun.write_table("data.csv", HEADER, logged_rows(120, "uvwx"))
    shared = {"data__time": "t", "data__sequence": "s", "data__inputs": "a,b,kind"}
    nnrun.train("--out=run", *CPU, train__epochs=1, data__date_order="dmy", **shared | keys)


def piped(nnrun, text, *words, status=0):
    done = subprocess.run(
        nnrun.command("predict", "run", "-", *CPU, *words),
        input=text,
        capture_output=True,
        text=True,
    )
    assert done.returncode == status, done.stderr
    return done


def live(nnrun, *words):
    pipe = subprocess.PIPE
    command = nnrun.command("predict", "run", "-", *CPU, *words)
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, bufsize=1)


@pytest.mark.parametrize("keys", NETWORKS.values(), ids=NETWORKS)
def test_a_stream_gives_the_files_predictions(nnrun, keys):
    train(nnrun, **keys)
    rows = logged_rows(1100, seed=1)  # Several reads from the pipe
    rows[40][3], rows[50][4], rows[61][0] = -9999, "r", rows[58][0]
    nnrun.write_table("new.csv", HEADER, rows)
    for words in [[], ["--one-step"]][: 2 if "model__feedback" in keys else 1]:
        whole = nnrun("predict", "run", "new.csv", *CPU, *words).stdout
        assert piped(nnrun, Path("new.csv").read_text(), *words).stdout == whole


@pytest.mark.parametrize("name, lag", [("table", 0), ("feedback", 0), ("lstm", 1), ("taps", 2)])
def test_each_prediction_comes_as_soon_as_it_is_known(nnrun, name, lag):
    train(nnrun, **NETWORKS[name])
    nnrun.write_table("new.csv", HEADER, logged_rows(18, "u"))
    header, *lines = Path("new.csv").read_text().splitlines(keepends=True)
    first, *expected = nnrun("predict", "run", "new.csv", *CPU).stdout.splitlines(keepends=True)
    with live(nnrun) as process:
        process.stdin.write(header)
        for index, line in enumerate(lines):
            for part in line[:5], line[5:]:
                process.stdin.write(part)
                process.stdin.flush()
            if index == 0:
                assert process.stdout.readline() == first
            if index >= lag:
                assert process.stdout.readline() == expected[index - lag]
        process.stdin.close()
        assert process.stdout.readlines() == expected[len(lines) - lag :]
    assert process.returncode == 0


def test_a_stream_takes_no_more_memory_as_it_goes_on(nnrun):
    nnrun.train("--out=run", model__delays="-2:2", model__cell="gru", model__hidden=2)
    header, *lines = Path("data.csv").read_text().splitlines(keepends=True)

    def peak_after(repeats):
        Path("many.csv").write_text(header + "".join(lines) * repeats)
        with open("many.csv") as rows, open("out.csv", "w") as out:
            command = nnrun.command("predict", "run", "-", *CPU)
            with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=out) as process:
                process.stdin.write(rows.read().encode())
                process.stdin.flush()
                status = Path(f"/proc/{process.pid}/status").read_text()
        assert len(Path("out.csv").read_text().splitlines()) == 1 + 100 * repeats
        return int(status.split("VmHWM:")[1].split()[0])

    assert peak_after(4000) < peak_after(400) + 1500


def test_what_a_stream_refuses(nnrun):
    train(nnrun, model__delays="0:1")
    nnrun.write_table("new.csv", HEADER, logged_rows(6, "u"))
    text = Path("new.csv").read_text()
    good = piped(nnrun, text).stdout
    for line, cause in [
        ("01/03/2024 23:06,u,oops,1,p,1,1", 'standard input:8: "oops"'),
        ("01/03/2024 20:00,u,1,1,p,1,1", "standard input:8: the time is earlier"),
    ]:
        done = piped(nnrun, text + line + "\n", status=2)
        assert cause in done.stderr and done.stdout == good
    nnrun.write_table("new.csv", HEADER, logged_rows(60, "u")[::3])
    assert "180 apart" in piped(nnrun, Path("new.csv").read_text(), status=2).stderr
    assert "empty" in piped(nnrun, "", status=2).stderr
    assert "beside files" in piped(nnrun, text, "new.csv", status=2).stderr
    shutil.rmtree("run")
    train(nnrun, model__conv='[{size=2,kernel=3,padding="same"}]')
    assert "look ahead" in piped(nnrun, text, status=2).stderr


def test_a_sequence_that_is_too_short_is_named(nnrun):
    train(nnrun, model__feedback="1:3")
    nnrun.write_table("new.csv", HEADER, logged_rows(6, "u") + logged_rows(3, "v"))
    for done in nnrun("predict", "run", "new.csv"), piped(nnrun, Path("new.csv").read_text()):
        assert "1 sequence too short for any prediction (" in done.stderr
        assert ":8): the model needs 3 steps to warm up" in done.stderr
        assert done.stdout.splitlines()[-1].endswith(",v,")


@pytest.mark.parametrize(
    "keys",
    [{"model__delays": "-2:3"}, {"model__delays": "-1:1", "model__feedback": "1:2"}],
    ids=["taps", "state"],
)
def test_a_long_file_is_taken_in_pieces(nnrun, keys):
    """Its 60 targets make a piece short. Its sequences are long, short and interleaved."""
    targets = [f"y{index}" for index in range(60)]
    nnrun.write_table(
        "data.csv", ["s", "a", *targets], [[0, a] + [y + a] * 60 for a, _, y in nnrun.rows]
    )
    nnrun.train("--out=run", *CPU, data__targets=",".join(targets), data__sequence="s", **keys)
    names = [0] * 14_000 + [1 + row // 70 for row in range(3500)] + [100, 101] * 5000
    rows = [[name, row * 37 % 101 / 50 - 1] for row, name in enumerate(names)]
    nnrun.write_table("long.csv", ["s", "a"], rows)
    lines = nnrun("predict", "run", "long.csv", *CPU).stdout.splitlines()[1:]
    assert len(lines) == len(rows)
    for chosen in {0}, {30, 31}, {101}:
        nnrun.write_table("part.csv", ["s", "a"], [it for it in rows if it[0] in chosen])
        alone = nnrun("predict", "run", "part.csv", *CPU).stdout.splitlines()[1:]
        assert [line for line, name in zip(lines, names, strict=True) if name in chosen] == alone


def test_several_files_and_globs(nnrun):
    nnrun.train("--out=run", model__delays="0:1")
    for day in 9, 10:
        nnrun.write_table(f"day{day}.csv", ["a", "b", "y"], nnrun.rows[day : 2 * day])
    each = [
        [file, *it] for file in ["day9.csv", "day10.csv"] for it in nnrun.predict("run", file)[1:]
    ]
    assert nnrun.predict("run", "day*.csv") == [["file", "y"], *each]
    assert nnrun.predict("run", "day9.csv", "day10.csv") == [["file", "y"], *each]
    assert "no file matches" in nnrun("predict", "run", "night*.csv", status=2).stderr


def test_kept_columns_stand_in_front(nnrun):
    train(nnrun, model__delays="0:1")
    rows = logged_rows(5)
    nnrun.write_table("new.csv", [*HEADER[:5], "watts", "z"], rows)
    words = ["--keep=z,s,watts", "--column=y=watts"]
    header, *kept = nnrun.predict("run", "new.csv", *words)
    assert header == ["z", "s", "y_measured", "t", "y"]
    assert [it[:4] for it in kept] == [[str(it[at]) for at in (6, 1, 5, 0)] for it in rows]
    assert piped(nnrun, Path("new.csv").read_text(), *words).stdout.startswith("z,s,y_measured,t,y")
    assert 'no column "id"' in nnrun("predict", "run", "new.csv", "--keep=id", status=2).stderr
