"""compare, verify, the start-up check and the list of backends, on sound and faulty plugins."""

import json
import os
import shutil
import struct
from pathlib import Path

import pytest

FAULTY = Path(os.environ.get("FAULTY_PLUGINS", Path(__file__).parents[2] / "build/tests/faulty"))
FAST = {"math": "fast"}


@pytest.fixture(autouse=True)
def install(tmp_path, monkeypatch):
    """Puts faulty plugins into a folder on the path, and hides the slow compilers."""
    folder = tmp_path / "plugins"
    folder.mkdir()
    monkeypatch.setenv("NNRUN_PLUGIN_PATH", str(folder))
    monkeypatch.setenv("OCL_ICD_VENDORS", str(folder))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    return lambda *names: [shutil.copy(FAULTY / f"nnrun-{name}.so", folder) for name in names]


def report(nnrun, *words, status=0, **keys):
    return json.loads(nnrun(*words, "--json", status=status, **keys).stdout)


def difference(nnrun, install, fault, **keys):
    install(fault)
    found = report(nnrun, "compare", "job.toml", f"--backends=reference,{fault}", status=1, **keys)
    assert found["verdict"] == "different"
    return found["runs"][1]["difference"]


def replace(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


def test_compare_takes_every_device_that_works(nnrun, install):
    install("no_driver", "no_f64", "crash_at_loading")
    found = report(nnrun, "compare", "job.toml", precision="f64")
    assert not Path("runs").exists()
    fingerprint = nnrun.train(precision="f64")["fingerprint"]
    assert [run["backend"] for run in found["runs"]] == ["reference", "cpu"]
    assert {run["fingerprint"] for run in found["runs"]} == {fingerprint}
    text = nnrun("compare", "job.toml", precision="f64").stdout
    assert "\nidentical: both gave one model" in text and fingerprint in text
    assert "no_driver was left out: the driver isn't installed" in text
    assert "no_f64 was left out: a faulty device has no f64" in text
    assert "crash_at_loading was left out: it crashed" in text


@pytest.mark.parametrize(
    ("backends", "status", "message"),
    [
        ("cpu", 2, "two or more"),
        ("cpu,cpu:x", 2, "NAME:DEVICE"),
        ("cpu,cpu:-1", 2, "NAME:DEVICE"),
        ("cpu,cpu:4", 3, "no device 4"),
        ("cpu,gpu", 3, 'no backend named "gpu"'),
    ],
)
def test_compare_never_leaves_out_a_named_backend(nnrun, backends, status, message):
    done = nnrun("compare", "job.toml", f"--backends={backends}", status=status)
    assert message in done.stderr and "training on" not in done.stderr


@pytest.mark.parametrize(
    ("keys", "epoch", "step"),
    [
        ({"train__epochs": 70}, 60, 5),
        # Updates so small that rounding hides the wrong root from the weights for several steps.
        ({"train__epochs": 90, "train__learning_rate": 1e-3, "model__hidden": 2}, 60, 5),
        # More steps in an epoch than one round of the search looks at.
        ({"train__epochs": 1, "train__batch": 1, "data__train": "long.csv"}, 1, 300),
    ],
)
def test_compare_names_the_first_step_of_a_late_drift(nnrun, install, keys, epoch, step):
    nnrun.write_table("long.csv", ["a", "b", "y"], nnrun.rows * 9)
    found = difference(nnrun, install, "late_drift", train__patience=0, **keys)
    assert (found["step"], found["epoch"], found["step_in_epoch"]) == (300, epoch, step)
    assert found["instruction"]["text"].startswith("sqrt f32")
    assert found["instruction"]["label"] == "layer1.weight update"
    assert (found["element"], found["ulp"], found["fused_group_start"]) == ("m = 0, n = 0", 1, None)
    bits = struct.unpack("I", struct.pack("f", found["expected"]["value"]))[0]
    assert found["actual"]["bits"] == hex(bits + 1)


@pytest.mark.parametrize(
    ("fault", "instruction"),
    [("vendor_tanh", "tanh"), ("unfused_fma", "fma"), ("sum_order", "across the loop")],
)
def test_compare_names_the_instruction(nnrun, install, fault, instruction):
    found = difference(nnrun, install, fault, train__batch=70)
    assert found["step"] == 1 and instruction in found["instruction"]["text"]


def test_compare_looks_inside_a_loop_over_time(nnrun, install):
    found = difference(nnrun, install, "vendor_tanh", model__cell="gru")
    assert found["step"] == 1 and found["instruction"]["text"].startswith("tanh")
    assert "(forward in time) = " in found["element"]


@pytest.mark.parametrize("optimizer", ["scg", "lm_bayes"])
def test_compare_looks_inside_the_runs_that_the_host_drives(nnrun, install, optimizer):
    Path("job.toml").write_text('data.train = "data.csv"\ndata.targets = ["y"]\nmodel.hidden = [3]')
    keys = {"train__optimizer": optimizer, "train__epochs": 3, "precision": "f32"}
    found = difference(nnrun, install, "vendor_tanh", **keys)
    assert (found["epoch"], found["run_in_step"]) == (1, 1) and found["program"]
    assert found["instruction"]["text"].startswith("tanh") and "(rows) = " in found["element"]
    found = difference(nnrun, install, "unfused_fma", **keys)
    assert found["ulp"] > 0 and found["instruction"]["text"].startswith(("fma", "matmul"))

    assert report(nnrun, "compare", "job.toml", "--backends=reference,cpu", **keys)["identical"]
    folder = nnrun.train(ensemble__members=2, **keys)["folder"]
    assert report(nnrun, "verify", folder, "--backend=reference")["identical"]
    install("unwritten_tail")
    done = nnrun("job.toml", "--backend=unwritten_tail", status=3, model__hidden=99, **keys)
    assert "first step differs" in done.stderr and "run 1 of the step" in done.stderr


def test_compare_passes_over_what_lies_above_a_diagonal(nnrun, install):
    # reference leaves NaN there and cpu doesn't, in all that comes before the solve.
    Path("job.toml").write_text('data.train = "data.csv"\ndata.targets = ["y"]\nprecision = "f32"')
    install("reciprocal_solve")
    words = "compare", "job.toml", "--backends=cpu,reciprocal_solve"
    found = report(nnrun, *words, status=1, model__hidden=8)["runs"][1]["difference"]
    assert found["run_in_step"] == 2 and found["instruction"]["text"].startswith("solve")


def test_the_start_up_check_takes_all_members_within_its_bound(nnrun, install):
    install("unwritten_tail")
    words, keys = ("job.toml", "--backend=unwritten_tail"), {"model__hidden": 99}
    assert "that of seed 1" in nnrun(*words, status=3, ensemble__members=2, **keys).stderr
    # The first step of this job would take far too long to repeat.
    nnrun.write_table("long.csv", ["a", "b", "y"], nnrun.rows * 100)
    keys = {"data__train": "long.csv", "train__batch": "full", "model__hidden": "[99, 99]"}
    nnrun("job.toml", "--backend=cpu", train__epochs=0, **keys)
    passes = [file.read_text() for file in Path("cache/start-up").iterdir()]
    assert not any("first step" in text for text in passes)


def test_compare_names_the_group_where_looking_hides_the_fault(nnrun, install):
    found = difference(nnrun, install, "fused_sqrt")
    first, last = found["fused_group_start"], found["instruction"]
    assert found["step"] == 1 and first["index"] < last["index"]
    assert first["label"] == last["label"] == "layer1.weight update"
    text = nnrun("compare", "job.toml", "--backends=cpu,fused_sqrt", status=1).stdout
    assert f"instructions {first['index']} to {last['index']}" in text


def test_compare_sees_faults_outside_the_steps(nnrun, install):
    assert difference(nnrun, install, "wrong_evaluation")["element"] == "the validation loss"
    found = difference(nnrun, install, "wrong_evaluation", data__validation=0)
    assert found["element"] == "the train rmse"


def test_compare_and_divergence(nnrun, install, monkeypatch):
    keys = {"train__optimizer": "sgd", "train__learning_rate": 1e9}
    done = nnrun("compare", "job.toml", "--backends=cpu,reference", status=4, **keys)
    assert "on every device alike" in done.stderr
    monkeypatch.setenv("MOODY_FAULT", "1")
    keys = {"train__optimizer": "sgd", "train__learning_rate": 0.05, "train__epochs": 30}
    assert difference(nnrun, install, "moody", **keys)["instruction"]["text"].startswith("tanh")
    found = report(nnrun, "compare", "job.toml", "--backends=cpu,moody", status=1, **keys, **FAST)
    assert found["runs"][1]["fingerprint"] is None


def test_fast_math_is_measured_and_passes(nnrun, install):
    install("vendor_tanh")
    run = nnrun.train(**FAST)
    compared = report(nnrun, "compare", "job.toml", "--backends=reference,vendor_tanh", **FAST)
    verified = report(nnrun, "verify", run["folder"], "--backend=vendor_tanh")
    assert compared["verdict"] == verified["verdict"] == "apart"
    apart = verified["distance"]
    assert apart == compared["runs"][1]["distance"] and 0 < apart["weights_relative"] < 1e-4
    assert apart["metrics"]["test rmse"]["expected"] == run["metrics"]["test"]["rmse"]
    assert "of their norm" in nnrun("verify", run["folder"], "--backend=vendor_tanh").stdout


def test_verify_repeats_a_resumed_run_and_writes_nothing(nnrun):
    folder = Path(nnrun.train(train__schedule="cosine", train__patience=1)["folder"])
    run = nnrun.resume(folder, train__epochs=9, train__patience=0)

    def snapshot():
        return {path: path.stat().st_mtime_ns for path in [folder, *folder.iterdir()]}

    before = snapshot()
    found = report(nnrun, "verify", folder, "--backend=cpu")
    assert found["verdict"] == "identical" and found["run"]["fingerprint"] == run["fingerprint"]
    assert found["run"]["epochs_run"] == 9 and snapshot() == before
    (folder / "checkpoint.safetensors").unlink()
    Path("data.csv").rename("moved.csv")
    assert "\nidentical: " in nnrun("verify", folder, data__train="moved.csv").stdout


def test_verify_names_the_changed_file(nnrun):
    nnrun.write_table("more.csv", ["a", "b", "y"], nnrun.rows[:20])
    folder = nnrun.train(data__train='["data.csv", "more.csv"]')["folder"]
    nnrun.write_table("more.csv", ["a", "b", "y"], nnrun.rows[1:21])
    found = report(nnrun, "verify", folder, status=1)
    assert found["verdict"] == "changed data" and found["first_differing_epoch"] == 1
    assert [Path(file["path"]).name for file in found["changed_files"]] == ["more.csv"]
    assert "more.csv (data.train) has other contents" in nnrun("verify", folder, status=1).stdout


def test_verify_names_the_first_epoch_of_changed_arithmetic(nnrun, install):
    install("late_drift")
    folder = nnrun.train(train__epochs=70, train__patience=0, model__hidden=40)["folder"]
    found = report(nnrun, "verify", folder, "--backend=late_drift", status=1)
    assert (found["verdict"], found["first_differing_epoch"]) == ("changed arithmetic", 60)
    replace(f"{folder}/run.json", '"arithmetic_version": 1', '"arithmetic_version": 7')
    text = nnrun("verify", folder, "--backend=late_drift", status=1).stdout
    assert "The run has arithmetic version 7" in text


def test_verify_and_edited_runs(nnrun):
    folder = Path(nnrun.train()["folder"])
    assert "only [backend]" in nnrun("verify", folder, status=2, seed=2).stderr
    replace(folder / "job.toml", "learning_rate = 0.01", "learning_rate = 0.02")
    assert report(nnrun, "verify", folder)["verdict"] == "identical"
    (folder / "model.safetensors").write_text("another")
    assert report(nnrun, "verify", folder, status=1)["verdict"] == "changed model"
    replace(folder / "history.csv", "\n3,", "\n3,x")
    assert "history.csv:4: " in nnrun("verify", folder, status=2).stderr
    (folder / "run.json").write_text("[]")
    assert "run.json: not a usable summary" in nnrun("verify", folder, status=2).stderr
    (folder / "run.json").unlink()
    assert "not a finished run" in nnrun("verify", folder, status=2).stderr


@pytest.mark.parametrize(
    ("fault", "evidence"),
    [
        ("vendor_tanh", "  tanh: expected "),
        ("unfused_fma", "a fused multiply-add"),
        ("flushed_subnormals", "subnormals"),
        ("skipped_launch", "first step differs from cpu's"),
        ("unwritten_tail", "first step differs from cpu's"),
        ("crash", "crashed in the start-up check"),
    ],
)
def test_a_faulty_device_is_refused_every_time(nnrun, install, fault, evidence):
    install(fault)
    for _ in range(2):
        done = nnrun("job.toml", f"--backend={fault}", status=3, model__hidden=99)
        assert evidence in done.stderr and not Path("runs").exists()


def test_a_crash_outside_the_check_is_a_failed_backend_too(nnrun, install):
    install("crash", "crash_at_loading")
    assert "crashed" in nnrun("job.toml", "--backend=crash_at_loading", status=3).stderr
    done = nnrun("compare", "job.toml", "--backends=cpu,crash", status=3, model__hidden=99)
    assert "crashed while training on crash" in done.stderr


def test_divergence_on_another_device_points_to_compare(nnrun, install):
    install("no_f64")
    keys = {"train__optimizer": "sgd", "train__learning_rate": 1e9}
    done = nnrun("job.toml", "--backend=no_f64", status=4, **keys)
    assert "nnrun compare --backends=cpu,no_f64" in done.stderr
    assert "compare" not in nnrun("job.toml", status=4, **keys).stderr


def test_resume_and_predict_are_checked_too(nnrun, install):
    install("vendor_tanh")
    folder = nnrun.train()["folder"]
    job = Path(folder, "job.toml").read_text()
    for words in [("resume", folder), ("predict", folder, "data.csv")]:
        done = nnrun(*words, "--backend=vendor_tanh", status=3)
        assert "failed the start-up check" in done.stderr and not done.stdout
    assert Path(folder, "job.toml").read_text() == job


def test_fast_math_is_held_only_to_a_rough_loss(nnrun, install, monkeypatch):
    install("vendor_tanh", "moody")
    nnrun.train("--backend=vendor_tanh", **FAST)
    nnrun("job.toml", "--backend=vendor_tanh", status=3)
    monkeypatch.setenv("MOODY_FAULT", "1")
    assert "times as large" in nnrun("job.toml", "--backend=moody", status=3, **FAST).stderr


def test_a_pass_holds_for_one_build_driver_and_program(nnrun, install, monkeypatch):
    [plugin] = install("moody")
    words = ("job.toml", "--backend=moody")
    nnrun(*words)
    # From here on the device fails whichever check is run again.
    monkeypatch.setenv("MOODY_FAULT", "1")
    nnrun(*words)
    assert "first step" in nnrun(*words, status=3, model__hidden=7).stderr
    monkeypatch.setenv("MOODY_DRIVER", "newer")
    nnrun(*words, status=3)
    monkeypatch.delenv("MOODY_DRIVER")
    nnrun(*words)
    os.utime(plugin, (1, 1))
    nnrun(*words, status=3)


def test_a_damaged_or_unwritable_cache_is_harmless(nnrun, install, monkeypatch):
    install("moody")
    words = ("job.toml", "--backend=moody")
    nnrun(*words)
    passes = list(Path("cache/start-up").iterdir())
    assert len(passes) == 2
    passes[0].write_bytes(bytes(passes[0].stat().st_size))
    passes[1].unlink()
    passes[1].mkdir()
    with monkeypatch.context() as patch:
        patch.setenv("MOODY_FAULT", "1")
        nnrun(*words, status=3)
    nnrun(*words)
    assert all(file.read_text().startswith("passed: ") for file in passes)
    for cache in ["data.csv/cache", ""]:
        monkeypatch.setenv("NNRUN_CACHE_DIR", cache)
        assert "warning" not in nnrun(*words).stderr
    assert not Path("start-up").exists()


def test_a_broken_plugin_stops_no_other(nnrun, install):
    reasons = {
        "not_a_plugin": "not an nnrun plugin",
        "wrong_abi": "ABI version 2",
        "no_driver": "the driver isn't installed",
        "crash_at_loading": "it crashed (Segmentation fault)",
        "crash_at_listing": "it crashed (Aborted)",
    }
    install("no_f64", *reasons)
    listed = {backend["name"]: backend for backend in report(nnrun, "backends")["backends"]}
    text = nnrun("backends").stdout
    for name, reason in reasons.items():
        assert reason in listed[name]["error"] and reason in text and not listed[name]["devices"]
    assert listed["reference"]["error"] is None
    assert listed["no_f64"]["devices"][0]["types"] == ["f32", "i32"]
    assert nnrun.train("--backend=no_f64")["backend"] == "no_f64"
