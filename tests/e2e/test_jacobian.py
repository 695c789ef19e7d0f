"""`predict --jacobian` against finite differences of `predict`."""

import csv
import io

import pytest

STEP, ROW = 1e-5, 12
CPU = ["--backend=cpu", "--threads=1"]
MEDIAN = {"ensemble__members": 3, "ensemble__combine": "median"}


def predict(nnrun, rows, *words):
    nnrun.write_table("new.csv", ["kind", "a", "b", "y", "z"], rows)
    text = nnrun("predict", "run", "new.csv", *CPU, *words).stdout
    return list(csv.DictReader(io.StringIO(text)))


def train(nnrun, **keys):
    rows = [["pq"[a > 0], a, b, y, "low" if y < 4 else "high"] for a, b, y in nnrun.rows]
    nnrun.write_table("data.csv", ["kind", "a", "b", "y", "z"], rows)
    nnrun.train("--out=run", *CPU, **{"data__inputs": "kind,a,b", "precision": "f64"} | keys)
    return rows[:20]


@pytest.mark.parametrize(
    "keys, words, count",
    [
        ({"ensemble__members": 3, "model__norm": "layer"}, [], 2),
        ({**MEDIAN, "data__targets": "y,b", "data__inputs": "a", "train__epochs": 2}, [], 2),
        ({"model__hidden": "[]"}, [], 2),
        ({"model__embedding": "periodic", "model__activation": "mish"}, [], 2),
        ({"data__targets": "z"}, ["--probabilities"], 4),
        ({"data__targets": "y,b", "data__inputs": "a", "ensemble__per_target": "true"}, [], 2),
        ({"model__delays": "[-1,0,3]", "ensemble__members": 2}, [], 6),
        ({"model__delays": "-2:2", "model__conv": "[{size=2,kernel=2,pool=2}]"}, [], 10),
        ({"model__cell": "gru"}, [], 2),
        ({"model__delays": "0:1", "model__feedback": "1:2"}, ["--one-step"], 4),
    ],
    ids=[
        "ensemble",
        "median",
        "linear",
        "embedding",
        "classes",
        "per target",
        "taps",
        "conv",
        "gru",
        "feedback",
    ],
)
def test_derivatives_are_those_of_the_predictions(nnrun, keys, words, count):
    rows = train(nnrun, **keys)
    plain, found = predict(nnrun, rows, *words), predict(nnrun, rows, "--jacobian", *words)
    assert [{name: it[name] for name in plain[0]} for it in found] == plain
    names = [name for name in found[0] if name not in plain[0]]
    assert len(names) == count
    moved = {}
    for name in names:
        target, tap = name[2:].split("/d_")
        column, _, delay = tap.partition("@")
        for step in STEP, -STEP:
            if (tap, step) not in moved:
                other = [list(row) for row in rows]
                other[ROW - int(delay or 0)][" ab".index(column)] += step
                moved[tap, step] = predict(nnrun, other, *words)[ROW]
        slope = (float(moved[tap, STEP][target]) - float(moved[tap, -STEP][target])) / (2 * STEP)
        assert float(found[ROW][name]) == pytest.approx(slope, rel=1e-6, abs=1e-8), name


def test_a_clipped_input_has_no_slope(nnrun):
    nnrun.rows[3][1] = 1e6
    rows = train(nnrun, precision="f32", data__test=0, data__validation=0)
    rows[0][2] = 5e5
    first, second = predict(nnrun, rows, "--jacobian")[:2]
    assert float(first["d_y/d_b"]) == 0 and 0 not in [
        float(first["d_y/d_a"]),
        float(second["d_y/d_b"]),
    ]


def test_every_backend_gives_the_same_bits(nnrun, usable_backends):
    rows = train(nnrun, model__delays="0:2", model__cell="gru", ensemble__members=2)
    nnrun.write_table("new.csv", ["kind", "a", "b", "y", "z"], rows)
    outputs = {
        nnrun("predict", "run", "new.csv", "--jacobian", f"--backend={name}").stdout
        for name in usable_backends
    }
    assert len(outputs) == 1


def test_convolutions_along_the_steps_are_refused(nnrun):
    train(nnrun, model__conv='[{size=2,kernel=3,padding="causal"}]')
    assert "along the steps" in nnrun("predict", "run", "data.csv", "--jacobian", status=2).stderr
