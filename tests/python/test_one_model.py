"""Python, C and the command give one model, and each opens what the others saved."""

import json
import os
import subprocess
from pathlib import Path

import nnrun
import numpy as np
import pytest
from samples import BRIEF, CPU, fit, matrix, plant, table, write_csv

SEARCH = {**CPU, "train.epochs": 3, "search.folds": 2}
JOBS = {
    "table": (table, BRIEF),
    "search": (table, SEARCH),
    "simulation": (plant, {**SEARCH, "data.task": "simulation"}),
}


def from_c(model, keys=None):
    words = [word for key, value in (keys or {}).items() for word in (key, json.dumps(value))]
    lines = subprocess.check_output([os.environ["FROM_C"], "data.csv", model, *words], text=True)
    fingerprint, *predictions = lines.split()
    return fingerprint, np.array(predictions, float)


@pytest.mark.parametrize("job", JOBS)
def test_three_ways_in(job, command):
    columns, keys = JOBS[job][0](), {**JOBS[job][1], "data.targets": "y"}
    write_csv(columns)
    fingerprint = command.train('"data.csv"', keys)["fingerprint"]
    model = nnrun.train({"data.train": columns, **keys}, quiet=True)
    model.save("python.safetensors")
    assert model.fingerprint == fingerprint
    assert from_c("c.safetensors", keys)[0] == fingerprint
    assert job == "table" or len(model.summary["trials"]) > 1

    expected = model.predict(columns)["y"]
    assert np.isfinite(expected[-1])
    for saved in ["run", "python.safetensors", "c.safetensors"]:
        printed = command("predict", saved, "data.csv").splitlines()[1:]
        by_command = [float(cell.strip('"') or "nan") for cell in printed]
        for found in (by_command, from_c(saved)[1], nnrun.load(saved).predict("data.csv")["y"]):
            np.testing.assert_array_equal(found, expected)


def test_a_job_file_and_its_run_folder(command):
    write_csv(table())
    expected = command.train('"data.csv"', {**BRIEF, "data.targets": "y"}, "--set=seed=2")
    model = nnrun.train("job.toml", {"seed": 2}, out=Path("own"), quiet=True)
    assert model.fingerprint == expected["fingerprint"]
    assert model.summary["metrics"] == expected["metrics"]
    assert sorted(os.listdir("own")) == sorted(os.listdir("run"))
    assert nnrun.load("own").summary == model.summary
    assert nnrun.load("own").report == model.report == Path("own/report.html").read_text()
    command("verify", "own")
    with pytest.raises(nnrun.InputError, match="own"):
        nnrun.train("job.toml", out="own", quiet=True)


LAYOUTS = {
    "plain": lambda x: x,
    "fortran": np.asfortranarray,
    "reversed": lambda x: x[::-1, ::-1],
    "strided": lambda x: np.repeat(x, 2, axis=1)[:, ::2],
    "float32": lambda x: x.astype("f4"),
    "float16": lambda x: x.astype("f2"),
    "int16": lambda x: (100 * x).astype("i2"),
    "big-endian": lambda x: x.astype(">f8"),
    "three axes": lambda x: np.stack([x, x**2], axis=2),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_arrays_give_the_model_of_npy_files(layout, command):
    x, y = LAYOUTS[layout](matrix(table(), "a", "b")), table()["y"]
    np.save("x.npy", x)
    np.save("y.npy", y)
    model = fit({"x": x, "y": y})
    assert model.fingerprint == command.train('{ x = "x.npy", y = "y.npy" }', BRIEF)["fingerprint"]
    expected = np.array(command("predict", "run", "x.npy").split()[1:], float)
    np.testing.assert_array_equal(model.predict(x), expected)


def test_sources_in_memory_take_a_files_keys(command):
    columns = table()
    write_csv(columns)
    write_csv(later := {name: cells[:30] + 0.5 for name, cells in columns.items()}, "later.csv")
    keys = {"data.targets": "y"}
    by_command = command.train(
        '{ file = "data.csv", rows = "11:100" }', BRIEF | keys | {"data.test": ["later.csv"]}
    )
    model = fit({"file": columns, "rows": "11:100"}, {"data": {"targets": "y", "test": [later]}})
    assert model.fingerprint == by_command["fingerprint"]
    assert model.summary["metrics"] == by_command["metrics"]


def test_a_run_from_memory_resumes():
    keys = {"data.targets": "y", "train.schedule": "constant"}
    fit(table(), keys, out="run")
    resumed = nnrun.resume("run", {"data.train": table(), "train.epochs": 6}, quiet=True)
    assert resumed.fingerprint == fit(table(), keys | {"train.epochs": 6}).fingerprint
    with pytest.raises(nnrun.InputError, match="<train>"):
        nnrun.resume("run", {"data.train": table(121), "train.epochs": 9}, quiet=True)
    with pytest.raises(nnrun.InputError, match="<train>"):
        nnrun.resume("run", {"train.epochs": 9}, quiet=True)
