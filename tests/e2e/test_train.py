"""Training, its run folder, and what the user sees of it."""

import hashlib
import json
import math
import os
import pty
import re
import subprocess
from pathlib import Path

import pytest
from conftest import RUN_FILES


def test_a_run_leaves_its_folder_and_summary(nnrun):
    summary = nnrun.train(train__epochs=60, train__patience=0)
    assert sorted(os.listdir("runs/001")) == RUN_FILES
    assert json.loads(Path("runs/001/run.json").read_text()) == summary
    model = Path("runs/001/model.safetensors").read_bytes()
    assert summary["fingerprint"] == hashlib.sha256(model).hexdigest()
    assert summary["members"][0]["fingerprint"] == summary["fingerprint"]
    assert summary["data"][0]["sha256"] == hashlib.sha256(Path("data.csv").read_bytes()).hexdigest()
    expected = {"backend": "reference", "optimizer": "adam", "precision": "f32", "math": "exact"}
    expected.update(parameters=25, epochs_run=60, stop="epochs", arithmetic_version=1)
    assert {key: summary[key] for key in expected} == expected
    assert summary["seconds_per_step"] > 0
    assert summary["metrics"]["test"]["per_target"]["y"]["rmse"] < 1.5
    assert len({row["digest"] for row in nnrun.history("runs/001")}) == 60


def test_the_folders_job_gives_the_same_model_from_anywhere(nnrun):
    first = nnrun.train(model__dropout=0.1)
    os.mkdir("elsewhere")
    os.chdir("elsewhere")
    again = json.loads(nnrun("../runs/001/job.toml", "--json").stdout)
    assert again["fingerprint"] == first["fingerprint"]
    other = json.loads(nnrun("../runs/001/job.toml", "--json", seed=2).stdout)
    assert (other["folder"], other["fingerprint"] != first["fingerprint"]) == ("runs/002", True)


def test_a_named_network_trains_with_defaults(nnrun):
    done = nnrun("--backend=reference", "data.csv", "--targets=y", "--inputs=a", model__hidden=16)
    assert "1-16-1" in done.stderr and 'train.optimizer="lm"' in done.stderr
    assert "the optimizer is lm" in done.stderr and "the backend is" not in done.stderr
    assert "fingerprint" in done.stdout
    job = Path("runs/001/job.toml").read_text()
    assert '# optimizer = "lm"' in job and "[search]" not in job


def test_check_shows_the_plan_and_writes_nothing(nnrun):
    plan = nnrun("check", "job.toml").stdout
    for fact in ["a, b", "70 training, 15 validation and 15 test rows", "2-6-1", "memory"]:
        assert fact in plan
    assert json.loads(nnrun("check", "job.toml", "--json").stdout)["inputs"] == "a, b"
    assert not Path("runs").exists()


def test_the_model_is_that_of_the_best_epoch(nnrun):
    keys = {"train__learning_rate": 0.2, "train__patience": 5}
    stopped = nnrun.train("--out=stopped", train__epochs=500, **keys)
    best = stopped["best_epoch"]
    losses = [float(row["validation_loss"]) for row in nnrun.history("stopped")]
    assert (stopped["stop"], stopped["epochs_run"]) == ("patience", best + 5)
    assert losses.index(min(losses)) + 1 == best
    at_limit = nnrun.train(train__epochs=best + 3, **keys)
    assert (at_limit["stop"], at_limit["best_epoch"]) == ("epochs", best)
    ended_there = nnrun.train(train__epochs=best, **keys)
    assert stopped["fingerprint"] == at_limit["fingerprint"] == ended_there["fingerprint"]


def test_a_short_last_batch_counts_for_its_rows_alone(nnrun):
    # With inputs of 0 and no hidden layer, the first output is 0, and this rate leaves it there.
    nnrun.write_table("data.csv", ["a", "y"], [[0, 0]] * 4 + [[0, math.sqrt(10)]])
    keys = {
        "precision": "f64",
        "model__hidden": "[]",
        "train__batch": 4,
        "train__learning_rate": 1e-100,
    }
    data = {"data__scale": "none", "data__validation": "data.csv", "data__test": 0}
    summary = nnrun.train("--out=run", **keys, **data)
    for row in nnrun.history("run"):
        assert [float(row["train_loss"]), float(row["validation_loss"])] == pytest.approx([2, 2])
    assert summary["metrics"]["train"]["rmse"] ** 2 == pytest.approx(2)
    assert summary["metrics"]["test"] is None


def test_test_rows_have_no_effect_on_the_model(nnrun):
    nnrun.write_table("test.csv", ["a", "b", "y"], [[0, 1, 2]])
    plain = nnrun.train("--out=plain", data__test="test.csv")
    nnrun.write_table(
        "test.csv",
        ["a", "b", "y"],
        [[1e6, 1, 1], [-9999, 1, 999], *[[*row[:2], 0] for row in nnrun.rows]],
    )
    assert nnrun.train("--out=odd", data__test="test.csv")["fingerprint"] == plain["fingerprint"]
    assert nnrun.history("odd") == nnrun.history("plain")


def test_a_batch_without_weight_does_no_harm(nnrun):
    rows = [[*row, int(index % 10 == 0)] for index, row in enumerate(nnrun.rows)]
    nnrun.write_table("data.csv", ["a", "b", "y", "w"], rows)
    nnrun.train(
        "--out=run", data__sample_weight="w", train__batch=2, data__validation=0, data__test=0
    )
    losses = [float(row["train_loss"]) for row in nnrun.history("run")]
    assert losses[-1] < losses[0]


@pytest.mark.parametrize("activation", ["tansig", "sigmoid"])
def test_a_bounded_output_reaches_all_targets(nnrun, activation):
    summary = nnrun.train(model__output_activation=activation, train__epochs=150)
    assert summary["metrics"]["train"]["rmse"] < 1.5


def test_progress_is_plain_lines_or_nothing(nnrun):
    lines = nnrun("job.toml").stderr
    assert "\nepoch 1/5 " in lines and "\nepoch 5/5 " in lines and "\x1b" not in lines
    assert nnrun("job.toml", "--quiet").stderr == ""


def test_progress_is_a_bar_on_a_terminal(nnrun, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    try:
        screen, terminal = pty.openpty()
    except OSError:
        pytest.skip("this system has no pseudo-terminals")
    subprocess.run(nnrun.command("job.toml"), stdout=subprocess.PIPE, stderr=terminal, check=True)
    shown = b""
    while b"epoch 5/5" not in shown or not shown.endswith(b"\n"):
        shown += os.read(screen, 65536)
    os.close(terminal)
    os.close(screen)
    last_line = shown.decode().split("\r\n")[-2]
    assert last_line.startswith("\r[###-------------] epoch 1/5")
    assert "\x1b[K\r[################] epoch 5/5" in last_line


def test_help_version_and_backends(nnrun, monkeypatch):
    assert "Examples:" in nnrun("--help").stdout
    assert "--probabilities" in nnrun("predict", "--help").stdout
    assert nnrun("--version").stdout.startswith("nnrun 0.")
    Path("nnrun-broken.so").write_text("no library")
    monkeypatch.setenv("NNRUN_PLUGIN_PATH", str(nnrun.folder))
    listed = nnrun("backends").stdout
    assert "nnrun-broken.so)\n  unavailable: " in listed
    assert "nnrun-reference.so)\n  device 0: " in listed


def test_the_plan_names_the_feedback_of_a_series_without_inputs(nnrun):
    nnrun.write_table("data.csv", ["y"], [[y] for *_, y in nnrun.rows])
    assert "feedback [1:2]" in nnrun("check", "job.toml", model__feedback="1:2").stdout


def test_a_checkpoint_from_before_a_key_existed_resumes(nnrun):
    nnrun.train("--out=run")
    checkpoint = Path("run/checkpoint.safetensors")
    stored, removed = re.subn(
        rb',"train\.(beta1|beta2)":"[^"]*"', lambda it: b" " * len(it[0]), checkpoint.read_bytes()
    )
    start = stored.index(b'"checksum":"') + len('"checksum":"')
    rest = stored[start + 64 :]
    checkpoint.write_bytes(stored[:start] + hashlib.sha256(rest).hexdigest().encode() + rest)
    assert removed == 2
    assert "train.beta1 was unset" in nnrun("resume", "run", train__beta1=0.5, status=2).stderr
    assert nnrun.resume("run", train__epochs=6)["epochs_run"] == 6
