"""A crash, a full disk, a damaged file or a lost device leaves a state that resumes."""

import hashlib
import itertools
import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from conftest import JOB, PROGRAM, RUN_FILES

TESTS = Path(PROGRAM).parents[1] / "tests"
FAILING_DISK = TESTS / "e2e/libfailing_disk.so"
EVERY_EPOCH = {"train__checkpoint_every": 0, "train__epochs": 2}

# All lead to one run: the keys of an earlier run in the folder, and the command to interrupt.
STARTS = {
    "new": (None, ["job.toml", "--out=run"]),
    "resumed": ({"train__epochs": 1}, ["resume", "run"]),
    "overwriting": ({"seed": 2}, ["job.toml", "--out=run", "--overwrite"]),
}


def files_of(folder):
    return {file.name: file.read_bytes() for file in Path(folder).glob("*")}


def on_failing_disk(command, fault, call, path="run"):
    """The finished process, and the calls that it made on the disk."""
    disk = {"DISK_PATH": path, "DISK_FAULT": fault, "DISK_FAILS_AT": str(call)}
    environment = {**os.environ, **disk, "LD_PRELOAD": str(FAILING_DISK)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    lines = done.stderr.replace(f"{Path.cwd()}/", "").splitlines()
    return done, [line.removeprefix("disk: ") for line in lines if line.startswith("disk: ")]


def in_folder(nnrun, words):
    """With the run folder's whole path, which no other file's path contains."""
    folder = str(Path("run").absolute())
    return nnrun.command(*(word.replace("run", folder) for word in words), **EVERY_EPOCH), folder


def assert_run_is(expected):
    files = files_of("run")
    assert sorted(files) == RUN_FILES
    for name in ["model.safetensors", "checkpoint.safetensors", "history.csv"]:
        assert files[name] == expected[name]
    fingerprint = hashlib.sha256(files["model.safetensors"]).hexdigest()
    assert json.loads(files["run.json"])["fingerprint"] == fingerprint


@pytest.mark.parametrize(
    "fault, start", [*(("kill", it) for it in STARTS), ("full", "new"), ("full", "overwriting")]
)
def test_a_fault_at_any_call_on_the_disk_loses_nothing(nnrun, fault, start):
    earlier_keys, words = STARTS[start]
    nnrun.train("--out=unbroken", **EVERY_EPOCH)
    expected = files_of("unbroken")
    if earlier_keys:
        nnrun.train("--out=earlier", **earlier_keys)
    earlier = files_of("earlier")
    command, folder = in_folder(nnrun, words)
    for call in itertools.count(1):
        shutil.rmtree("run", ignore_errors=True)
        if earlier:
            shutil.copytree("earlier", "run")
        done, calls = on_failing_disk(command, fault, call, folder)
        if done.returncode == 0:
            break
        left = files_of("run")
        if fault == "kill":
            assert done.returncode == -signal.SIGKILL, done.stderr
        else:
            assert done.returncode == 3 and f"nnrun: {folder}" in done.stderr, done.stderr
            assert "No space left" in done.stderr
            assert ".partial" not in " ".join(left) + done.stderr.split("nnrun: ")[-1]
        models = [it.get("model.safetensors") for it in [earlier, expected]]
        assert left.get("model.safetensors") in models, calls

        if start == "overwriting" and "run.pending.json" not in left:
            is_replaced = left["run.json"] != earlier["run.json"]
            assert is_replaced or earlier.items() <= left.items(), calls
            has_begun = is_replaced or "job.pending.toml" in left
        else:
            has_begun = "job.toml" in left
        if has_begun:
            assert fault == "kill" or f"nnrun resume {folder}" in done.stderr
            nnrun.resume("run", **EVERY_EPOCH)
        else:
            nnrun(*words, **EVERY_EPOCH)
        assert_run_is(expected)
    assert_run_is(expected)
    written = {it.replace(".pending", "") for it in calls if it.startswith("write ")}
    assert written == {f"write run/{name}.partial" for name in RUN_FILES}
    assert call == len(calls) + 1


def test_a_file_is_synced_before_it_takes_its_place_and_its_folder_after(nnrun):
    command = nnrun.command("job.toml", f"--out={Path.cwd()}/new/run", **EVERY_EPOCH)
    _, calls = on_failing_disk(command, "full", 10**9, f"{Path.cwd()}/new")
    assert calls[0] == "fsync new"
    unsynced = set()
    for line, next_line in itertools.pairwise([*calls, ""]):
        call, path = line.split()
        if call == "rename":
            assert path not in unsynced and next_line == "fsync new/run"
        (unsynced.add if call == "write" else unsynced.discard)(path)
    assert calls[-2] == "rename new/run/run.json.partial"


def test_a_full_disk_leaves_no_half_row_in_the_history(nnrun):
    command = nnrun.command("job.toml", "--out=run", train__epochs=10**8, train__patience=0)
    # The file's first two calls write its header.
    done, calls = on_failing_disk(command, "full", 4, "run/history.csv")
    assert (done.returncode, calls[-1]) == (3, "write run/history.csv")
    assert "run/history.csv: can't write it: No space left" in done.stderr
    assert Path("run/history.csv").read_text() == "epoch,train_loss,validation_loss,digest\n"


def test_an_overwriting_run_that_fails_can_be_given_up_for_another(nnrun):
    nnrun.train("--out=run")
    earlier = files_of("run")
    diverging = {"train__optimizer": "sgd", "train__learning_rate": 50, "model__activation": "relu"}
    message = nnrun("job.toml", "--out=run", "--overwrite", status=4, **diverging).stderr
    assert "earlier run stays" in message
    assert earlier.items() < files_of("run").items()
    nnrun("verify", "run")
    nnrun.train("--out=run", "--overwrite", seed=2)
    nnrun.train("--out=unbroken", seed=2)
    assert_run_is(files_of("unbroken"))


def test_results_that_meet_a_full_disk_are_an_error(nnrun):
    for words in [("job.toml", "--out=run"), ("predict", "run", "data.csv", "--backend=reference")]:
        with open("/dev/full", "w") as full:
            done = subprocess.run(
                nnrun.command(*words), stdout=full, stderr=subprocess.PIPE, text=True, check=False
            )
        assert done.returncode == 3 and "can't write the output: No space left" in done.stderr
        assert sorted(os.listdir("run")) == RUN_FILES


def damaged_forms(whole):
    flipped = whole[:-9] + bytes([whole[-9] ^ 1]) + whole[-8:]
    return [whole[:-1], whole[:100], b"", flipped, bytes(len(whole))]


def test_a_damaged_or_missing_checkpoint_is_refused(nnrun):
    nnrun.train("--out=run")
    checkpoint = Path("run/checkpoint.safetensors")
    for damaged in damaged_forms(checkpoint.read_bytes()):
        checkpoint.write_bytes(damaged)
        before = files_of("run")
        message = nnrun("resume", "run", status=2).stderr
        assert f"{checkpoint}: not a usable checkpoint" in message
        assert "nnrun run/job.toml" in message and files_of("run") == before
    checkpoint.unlink()
    assert "is gone" in nnrun("resume", "run", status=2).stderr
    assert len(nnrun.history("run")) == 5


def test_a_damaged_model_is_refused_and_resume_writes_it_again(nnrun):
    nnrun.train("--out=run")
    expected = files_of("run")
    for damaged in damaged_forms(expected["model.safetensors"]):
        Path("run/model.safetensors").write_bytes(damaged)
        done = nnrun("predict", "run", "data.csv", "--backend=reference", status=2)
        assert "run/model.safetensors: not a usable model" in done.stderr and done.stdout == ""
    Path("run/history.csv").write_text("epoch,tr")
    Path("run/run.json").unlink()
    nnrun.resume("run")
    assert_run_is(expected)


def test_trouble_with_the_kernel_cache_costs_only_a_warning(nnrun, has_opencl):
    if not has_opencl:
        pytest.skip("there is no OpenCL device")
    # As few kernels as a job can have.
    job = JOB.replace("[6]", "[]").replace("[data]", "[data]\nvalidation = 0\ntest = 0")
    Path("job.toml").write_text(job + 'optimizer = "sgd"\n')
    nnrun.train("--out=unbroken")
    nnrun.train("--backend=opencl")
    entries = sorted(Path("cache/opencl").iterdir())
    for index, entry in enumerate(entries):
        entry.write_bytes(damaged_forms(entry.read_bytes())[index % 5])
    warnings = nnrun("job.toml", "--backend=opencl", "--out=run", "--quiet").stderr
    assert "is damaged; compiling its kernels again" in warnings
    assert_run_is(files_of("unbroken"))
    assert nnrun("job.toml", "--backend=opencl", "--quiet").stderr == ""

    shutil.rmtree("cache/opencl")
    command = nnrun.command("job.toml", "--backend=opencl", "--out=run", "--overwrite")
    done, _ = on_failing_disk(command, "full", 1, ".kernels")
    assert done.returncode == 0 and "cache/opencl: No space left" in done.stderr
    assert not os.listdir("cache/opencl")
    assert_run_is(files_of("unbroken"))


@pytest.mark.parametrize("words", [[], ["--devices=0,0"], ["--set=ensemble.members=3"]])
def test_a_run_goes_on_elsewhere_when_its_device_is_lost(nnrun, monkeypatch, words):
    keys = {"train__checkpoint_every": 0, "train__epochs": 4, "train__batch": 70}
    monkeypatch.setenv("NNRUN_PLUGIN_PATH", str(TESTS / "faulty"))
    # This also passes the start-up check, which is then remembered.
    nnrun.train("--out=unbroken", "--backend=lost_device", *words, **keys)
    command = nnrun.command("job.toml", "--out=run", "--backend=lost_device", *words, **keys)
    checkpoints = set()
    for programs in itertools.count(0, 3):
        shutil.rmtree("run", ignore_errors=True)
        monkeypatch.setenv("LOST_AFTER", str(programs))
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode == 0:
            break
        assert done.returncode == 3 and "lost_device: the device has fallen off" in done.stderr
        if not Path("run").exists():
            continue
        assert "nnrun resume run" in done.stderr and "model.safetensors" not in files_of("run")
        checkpoints.add(files_of("run").get("checkpoint.safetensors"))
        nnrun("resume", "run", "--backend=reference", "--devices=0")
        assert_run_is(files_of("unbroken"))
    assert len(checkpoints) >= 4
