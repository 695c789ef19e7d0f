"""A run that was stopped and resumed equals one that never was."""

import contextlib
import os
import random
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from conftest import JOB, PROGRAM, RUN_FILES

ENDLESS = {"train__epochs": 10**8, "train__patience": 0}


@contextlib.contextmanager
def running(command, sign=b"epoch "):
    """The process, once it has finished an epoch or printed another sign."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            assert any(line.startswith(sign) for line in process.stderr)
            yield process
        finally:
            process.kill()


def checkpoint_bytes():
    checkpoint = Path("run/checkpoint.safetensors")
    return checkpoint.read_bytes() if checkpoint.exists() else None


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


def test_best_epoch_37_with_a_limit_of_40_and_patience_5(nnrun):
    # Only the bias learns. Each epoch takes it 2% of the way to 1, and validation wants the 37th.
    best = 1 - 0.98**37
    nnrun.write_table("data.csv", ["a", "y"], [[0, 1]] * 4)
    nnrun.write_table("best.csv", ["a", "y"], [[0, best]])
    keys = {"data__validation": "best.csv", "data__test": 0, "data__scale": "none"}
    keys.update(model__hidden="[]", train__optimizer="sgd", train__momentum=0, train__patience=5)
    run = nnrun.train("--out=run", train__epochs=40, **keys)
    assert (run["best_epoch"], run["epochs_run"], run["stop"]) == (37, 40, "epochs")
    assert float(nnrun.predict("run", "best.csv")[1][0]) == pytest.approx(best, rel=1e-5)
    assert nnrun.train(train__epochs=37, **keys)["fingerprint"] == run["fingerprint"]
    resumed = nnrun.resume("run", train__epochs=99)
    assert (resumed["epochs_run"], resumed["fingerprint"]) == (42, run["fingerprint"])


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


def test_a_key_that_is_gone_is_a_change(nnrun):
    layers = """
[inputs]
p = ["a", "b"]
[layers.first]
size = 1
from = { p = [0] }
targets = ["y"]
"""
    second = '[layers.second]\nsize = 1\nfrom = { p = [0] }\ntargets = ["z"]\n'
    nnrun.write_table("data.csv", ["a", "b", "y", "z"], [[*row, row[0]] for row in nnrun.rows])
    start = '[backend]\nname = "reference"\n[data]\ntrain = "{}"\n[train]\nepochs = 2\n'
    Path("job.toml").write_text(start.format("data.csv") + layers + second)
    nnrun.train("--out=run")
    Path("run/job.toml").write_text(start.format("../data.csv") + layers)
    assert "layers.second.size was 1 and is now unset" in nnrun("resume", "run", status=2).stderr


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


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGXCPU])
def test_a_signal_leaves_a_checkpoint(nnrun, stop):
    with running(nnrun.command("job.toml", "--out=run", **ENDLESS)) as process:
        process.send_signal(stop)
        assert b"nnrun resume run" in process.stderr.read()
        assert process.wait() == 128 + stop
    assert not Path("run/model.safetensors").exists()
    done = len(nnrun.history("run"))
    assert f"after epoch {done}\n" in nnrun("resume", "run", train__epochs=done).stderr
    assert_equals_unbroken_run(nnrun, "run", done + 3, train__patience=0)


def test_checkpoints_come_by_time(nnrun):
    command = nnrun.command("job.toml", "--out=run", train__checkpoint_every=0.05, **ENDLESS)
    with running(command) as process:
        seen = {None}
        while len(seen) < 3 and process.poll() is None:
            seen.add(checkpoint_bytes())
            time.sleep(0.01)
    assert process.returncode == -signal.SIGKILL
    refusal = nnrun("resume", "run", train__epochs=1, status=2).stderr
    done = int(refusal.removesuffix(" have already run\n").split()[-1])
    assert_equals_unbroken_run(nnrun, "run", done + 2, train__patience=0)


def test_a_run_outlives_the_reader_of_its_progress_and_under_nohup_its_terminal(nnrun):
    with running(["nohup", *nnrun.command("job.toml", "--out=run", **ENDLESS)]) as process:
        process.stderr.close()
        process.send_signal(signal.SIGHUP)
        process.send_signal(signal.SIGTERM)
        assert process.wait() == 128 + signal.SIGTERM
    assert Path("run/checkpoint.safetensors").exists()


def test_a_second_signal_quits_in_the_middle_of_an_epoch(nnrun, monkeypatch):
    nnrun.train("--out=run")
    checkpoint = Path("run/checkpoint.safetensors").read_bytes()
    monkeypatch.setenv("NNRUN_PLUGIN_PATH", str(Path(PROGRAM).parents[1] / "tests/faulty"))
    nnrun.train("--backend=lost_device")  # For the start-up check, which is then remembered
    monkeypatch.setenv("LOST_AFTER", "1")
    monkeypatch.setenv("LOST_HANGS", "1")
    command = nnrun.command("resume", "run", "--backend=lost_device", **ENDLESS)
    with running(command, b"the device hangs") as process:
        process.send_signal(signal.SIGINT)
        assert any(b"stopping with a checkpoint" in line for line in process.stderr)
        time.sleep(0.3)
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) == 128 + signal.SIGINT
    assert Path("run/checkpoint.safetensors").read_bytes() == checkpoint
    nnrun("resume", "run", "--backend=reference", train__epochs=6)
    assert_equals_unbroken_run(nnrun, "run", 9, train__patience=0)


@pytest.mark.parametrize(
    "kills, keys",
    [
        (50, {"model__dropout": 0.1}),
        (12, {"ensemble__members": 3}),
        (12, {"train__optimizer": "lm", "model__hidden": "4,3", "train__min_gradient": 0}),
    ],
)
def test_a_run_survives_being_killed_on_changing_backends(nnrun, has_opencl, kills, keys):
    if "train__optimizer" in keys:
        Path("job.toml").write_text(JOB.split("batch =")[0])
    places = ["--backend=reference --devices=0", "--backend=reference --devices=0,0"]
    if Path(PROGRAM).parents[1].joinpath("lib/nnrun/nnrun-cpu.so").exists():
        places += ["--backend=cpu --devices=0 --threads=1", "--backend=cpu --devices=0 --threads=2"]
    command = nnrun.command("job.toml", "--out=run", train__checkpoint_every=0, **ENDLESS, **keys)
    draw = random.Random(1)
    for kill in range(kills):
        is_opencl = has_opencl and kill in (21, 39)
        place = "--backend=opencl --devices=0" if is_opencl else draw.choice(places)
        before = checkpoint_bytes()
        # The kills come in turn after a new checkpoint, after an epoch, and during the start.
        sign = b"resuming" if kill % 3 == 2 else b"epoch "
        with running([*command, *place.split()], sign) as process:
            while kill % 3 == 0 and checkpoint_bytes() == before and process.poll() is None:
                time.sleep(0.001)
            time.sleep(draw.uniform(0, 0.015))
        assert process.returncode == -signal.SIGKILL
        command = nnrun.command("resume", "run")
    with running([*command, *places[0].split()]) as process:
        process.terminate()
        process.wait()
    epochs = max(int(row["epoch"]) for row in nnrun.history("run")) + 1
    assert_equals_unbroken_run(nnrun, "run", epochs, train__patience=0, **keys)
    assert sorted(os.listdir("run")) == RUN_FILES


def test_two_runs_cannot_share_a_folder(nnrun):
    with running(nnrun.command("job.toml", "--out=run", **ENDLESS)):
        assert "another run" in nnrun("job.toml", "--out=run", "--overwrite", status=2).stderr
        assert "another run" in nnrun("resume", "run", status=2).stderr
