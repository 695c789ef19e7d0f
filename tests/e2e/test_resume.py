"""A run that was stopped and resumed equals one that never was."""

import contextlib
import random
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

ENDLESS = {"train__epochs": 10**8, "train__patience": 0}


@contextlib.contextmanager
def running(command):
    """The process, once it has finished an epoch."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            assert any(line.startswith(b"epoch ") for line in process.stderr)
            yield process
        finally:
            process.kill()


def assert_equals_unbroken_run(nnrun, folder, epochs, **keys):
    resumed = nnrun.resume(folder, train__epochs=epochs)
    unbroken = nnrun.train("--out=unbroken", train__epochs=epochs, **keys)
    assert resumed["fingerprint"] == unbroken["fingerprint"]
    assert resumed["epochs_run"] == epochs
    assert nnrun.history(folder) == nnrun.history("unbroken")


@pytest.mark.parametrize(
    "keys",
    [
        {"train__optimizer": "sgd", "data__validation": 0},
        {"train__optimizer": "sgd", "train__momentum": 0.9, "train__schedule": "step"},
        {"train__optimizer": "adam", "model__dropout": 0.2, "precision": "f64"},
        {"train__optimizer": "adamw", "train__schedule": "cosine", "train__schedule_epochs": 20},
    ],
)
def test_ten_and_ten_epochs_equal_twenty(nnrun, keys):
    nnrun.train("--out=run", train__epochs=10, **keys)
    assert_equals_unbroken_run(nnrun, "run", 20, **keys)


def test_the_schedule_is_fixed_at_the_first_start(nnrun):
    nnrun.train("--out=run", train__schedule="cosine")
    assert_equals_unbroken_run(nnrun, "run", 9, train__schedule="cosine", train__schedule_epochs=5)
    nnrun("run/job.toml", "--out=again")
    assert nnrun.history("again") == nnrun.history("run")


def test_patience_counts_on_and_may_grow(nnrun):
    stopped = nnrun.train(
        "--out=run", train__learning_rate=0.2, train__patience=2, train__epochs=99
    )
    assert stopped["stop"] == "patience"
    assert nnrun.resume("run")["epochs_run"] == stopped["epochs_run"]
    Path("run/job.toml").write_text(
        Path("run/job.toml").read_text().replace("patience = 2", "patience = 0")
    )
    assert_equals_unbroken_run(nnrun, "run", 99, train__learning_rate=0.2, train__patience=0)


def test_changes_are_refused_by_name(nnrun):
    nnrun.train("--out=run")
    job = Path("run/job.toml").read_text()
    message = nnrun("resume", "run", train__learning_rate=0.5, seed=3, status=2).stderr
    assert "train.learning_rate was 0.01 and is now 0.5" in message and "seed was 1" in message
    assert "5 have already run" in nnrun("resume", "run", train__epochs=3, status=2).stderr
    shutil.copy("data.csv", "moved.csv")
    nnrun.write_table("data.csv", ["a", "b", "y"], [[0, 0, 0], *nnrun.rows[1:]])
    assert "data.csv: can't resume" in nnrun("resume", "run", status=2).stderr
    assert Path("run/job.toml").read_text() == job
    assert nnrun.resume("run", data__train="moved.csv", train__epochs=6)["epochs_run"] == 6


def test_a_damaged_or_missing_checkpoint_is_refused(nnrun):
    nnrun.train("--out=run")
    checkpoint = Path("run/checkpoint.safetensors")
    whole = checkpoint.read_bytes()
    for damaged in [whole[:-1], whole[:100], b"", whole[:-9] + bytes([whole[-9] ^ 1]) + whole[-8:]]:
        checkpoint.write_bytes(damaged)
        assert "not a usable checkpoint" in nnrun("resume", "run", status=2).stderr
    checkpoint.unlink()
    assert "is gone" in nnrun("resume", "run", status=2).stderr
    assert len(nnrun.history("run")) == 5


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_a_checkpoint(nnrun, stop):
    with running(nnrun.command("job.toml", "--out=run", **ENDLESS)) as process:
        process.send_signal(stop)
        assert b"nnrun resume run" in process.stderr.read()
        assert process.wait() == 128 + stop
    assert not Path("run/model.safetensors").exists()
    done = len(nnrun.history("run"))
    assert f"after epoch {done}\n" in nnrun("resume", "run", train__epochs=done).stderr
    assert_equals_unbroken_run(nnrun, "run", done + 3, train__patience=0)


@pytest.mark.parametrize("every", [0, 1000])
def test_a_run_survives_being_killed(nnrun, every):
    command = nnrun.command("job.toml", "--out=run", train__checkpoint_every=every, **ENDLESS)
    draw = random.Random(1)
    for _ in range(5):
        with running(command):
            time.sleep(draw.uniform(0, 0.02))
        command = nnrun.command("resume", "run")
    with running(command) as process:
        process.terminate()
        process.wait()
    assert_equals_unbroken_run(nnrun, "run", len(nnrun.history("run")) + 1, train__patience=0)


def test_two_runs_cannot_share_a_folder(nnrun):
    with running(nnrun.command("job.toml", "--out=run", **ENDLESS)):
        assert "another run" in nnrun("job.toml", "--out=run", "--overwrite", status=2).stderr
        assert "another run" in nnrun("resume", "run", status=2).stderr
