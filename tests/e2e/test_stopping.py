"""A signal stops a run inside its epoch, and `resume` gives the bytes of an unbroken one.

The runs start on `reference`, where an epoch takes many seconds, and go on with `cpu`.
"""

import json
import math
import os
import random
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from conftest import PROGRAM
from test_several_devices import needs_mpi, together, with_pid_in

JOB = """\
backend.name = "cpu"
data = { train = "data.csv", targets = ["y"] }
model.hidden = [96, 96]
[train]
epochs = 2
optimizer = "adam"
"""


@pytest.fixture(autouse=True)
def long_job(nnrun):
    draw = random.Random(0)
    inputs = [(draw.uniform(-2, 2), draw.uniform(-2, 2)) for _ in range(40_000)]
    nnrun.write_table("data.csv", ["a", "b", "y"], [[a, b, a * math.sin(b)] for a, b in inputs])
    Path("job.toml").write_text(JOB)


def contents(path):
    return Path(path).read_bytes() if Path(path).exists() else None


def stop(command, sign="run/checkpoint.safetensors"):
    """Signals the run once that file has changed. Returns the epochs and steps that it has done."""
    before = contents(sign)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            while contents(sign) == before and process.poll() is None:
                time.sleep(0.01)
            os.kill(int(contents("pid") or process.pid), signal.SIGUSR1)
            errors = process.communicate(timeout=100)[1]
        finally:
            process.terminate()
    assert process.returncode == 128 + signal.SIGUSR1, errors
    assert Path("run/checkpoint.safetensors").exists()
    epochs, steps = re.search(r"stopped after epoch (\d+)(?: and (\d+) step)?", errors).groups()
    return int(epochs), int(steps or 0)


def slowly(nnrun, *words, **keys):
    return nnrun.command(*words, "--backend=reference", train__checkpoint_every=0, **keys)


def assert_resumes_to_unbroken_run(nnrun, **keys):
    nnrun("resume", "run", "--backend=cpu", "--devices=0", train__epochs=2)
    nnrun.train("--out=unbroken", **keys)
    for name in ["model.safetensors", "checkpoint.safetensors", "history.csv", "predictions.csv"]:
        assert contents(f"run/{name}") == contents(f"unbroken/{name}")


@pytest.mark.parametrize(
    "words, keys",
    [
        ([], {"model__dropout": 0.1}),
        (["--set=backend.memory_limit=1.3"], {}),
        (["--devices=0,0"], {"data__validation": 0}),
        (["--devices=0,0"], {"ensemble__members": 3}),
    ],
    ids=["alone", "streamed", "shared rows", "dealt members"],
)
def test_a_minibatch_epoch_keeps_its_steps(nnrun, words, keys):
    # A slice is sized by the time to shuffle the rows, so an epoch must be far longer than that.
    keys = keys | {"model__hidden": "192,192"}
    first = stop(slowly(nnrun, "job.toml", "--out=run", *words, **keys))
    second = stop(slowly(nnrun, "resume", "run", *words))
    assert (0, 0) < first < second < (1, 0) and nnrun.history("run") == []
    assert_resumes_to_unbroken_run(nnrun, **keys)


@needs_mpi
def test_processes_stop_at_one_step_when_any_has_a_signal(nnrun):
    command = slowly(nnrun, "job.toml", "--out=run")
    assert (0, 0) < stop(together(command, with_pid_in("pid", command))) < (1, 0)
    assert_resumes_to_unbroken_run(nnrun)


@pytest.mark.parametrize("keys", [{}, {"data__validation": 0}])
def test_a_run_can_end_with_the_epoch_before_its_stop(nnrun, keys):
    one_epoch = nnrun.train("--out=run", train__epochs=1, **keys)
    assert (1, 0) < stop(slowly(nnrun, "resume", "run", train__epochs=2)) < (2, 0)
    ended = nnrun("resume", "run", "--json", "--backend=cpu", train__epochs=1)
    assert json.loads(ended.stdout)["fingerprint"] == one_epoch["fingerprint"]
    assert_resumes_to_unbroken_run(nnrun, **keys)


@pytest.mark.parametrize(
    "keys",
    [
        {"train__optimizer": "rprop"},
        {"train__optimizer": "lm", "model__hidden": "16,12"},
        {"data__validation": 0.97, "data__test": 0.02, "model__hidden": "256,256"},
    ],
    ids=["rprop", "lm", "validation"],
)
def test_a_long_pass_is_given_up(nnrun, keys):
    command = nnrun.command("job.toml", "--out=run", "--backend=reference", **keys)
    assert stop(command, sign="run/history.csv")[0] == 0
    assert "This run has no model" in Path("run/report.html").read_text()
    assert_resumes_to_unbroken_run(nnrun, **keys)


def test_a_device_that_hangs_loses_no_checkpoint(nnrun, monkeypatch):
    keys = {"model__hidden": 2, "train__optimizer": "rprop"}
    monkeypatch.setenv("NNRUN_PLUGIN_PATH", str(Path(PROGRAM).parents[1] / "tests/faulty"))
    # This also passes the start-up check, which is then remembered.
    nnrun.train("--out=run", "--backend=lost_device", train__epochs=1, **keys)
    monkeypatch.setenv("LOST_AFTER", "1")
    monkeypatch.setenv("LOST_HANGS", "1")
    Path("run/history.csv").unlink()
    assert stop(nnrun.command("resume", "run", train__epochs=2), sign="run/history.csv") == (1, 0)
    assert_resumes_to_unbroken_run(nnrun, **keys)
