"""`nnrun bench` and the backend "auto". Where a choice hangs on timings, the tests forge them."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
from conftest import PROGRAM

BUILD = Path(PROGRAM).resolve().parents[1]
FAULTY = Path(os.environ.get("FAULTY_PLUGINS", BUILD / "tests/faulty"))
MOCK = os.environ.get("MOCK_GPU_PLUGIN", BUILD / "tests/e2e/nnrun-mock.so")
LONG = {"train__epochs": 10**9, "train__patience": 0}


@pytest.fixture
def machine(nnrun):
    """An installation with only cpu, reference and a mock of two equal GPUs."""
    plugins = nnrun.folder / "lib/nnrun"
    plugins.mkdir(parents=True)
    for name in ["cpu", "reference"]:
        (plugins / f"nnrun-{name}.so").symlink_to(BUILD / f"lib/nnrun/nnrun-{name}.so")
    (plugins / "survey-plugin").symlink_to(BUILD / "lib/nnrun/survey-plugin")
    shutil.copy(MOCK, plugins)
    (nnrun.folder / "bin").mkdir()
    nnrun.program = shutil.copy(PROGRAM, nnrun.folder / "bin")
    return nnrun


def choice(machine, *words, **keys):
    done = machine("check", "job.toml", "--backend=auto", "--json", *words, **keys)
    return json.loads(done.stdout)["auto"].splitlines()[-1].removeprefix("the backend is ")


def mock_events():
    """Since the last call."""
    log = Path("mock.log")
    events = log.read_text().split() if log.exists() else []
    log.unlink(missing_ok=True)
    return events


def forge(subject, plugin, text):
    notes = [
        note
        for note in Path("cache/auto").iterdir()
        if note.read_text("latin-1").startswith(subject)
        and f"nnrun-{plugin}.so" in note.read_text("latin-1")
    ]
    assert notes
    for note in notes:
        heading = note.read_text("latin-1").split("\n\n")[0]
        note.write_text(f"{heading}\n\n{text}\nend\n", "latin-1")


def age_notes(days):
    for note in Path("cache/auto").iterdir():
        os.utime(note, (note.stat().st_mtime - days * 86_400,) * 2)


def forge_steps(machine, cpu, gpu, opening=1):
    """A long job has cpu timed; once that looks slow, the GPU too."""
    choice(machine, **LONG)
    forge("seconds a step", "cpu", "1 1")
    choice(machine, **LONG)
    forge("seconds a step", "cpu", f"{cpu} 1")
    forge("seconds a step", "mock", f"{gpu} 1")
    forge("seconds to open", "mock", opening)
    mock_events()


def test_a_tiny_job_loads_no_other_plugin_and_stays_auto(machine):
    done = machine("job.toml", "--backend=auto")
    assert "the backend is cpu: the job is too short" in done.stderr
    assert mock_events() == [] and not Path("cache/auto").exists()
    assert 'name = "auto"' in Path("runs/001/job.toml").read_text()


def test_the_start_counts_and_a_loser_is_not_loaded(machine):
    forge_steps(machine, cpu=1e-3, gpu=1e-5, opening=200)
    # An epoch is 5 steps, and a fourteenth more for validation.
    assert re.match(
        r"cpu: about 107\.\d+ s for 20000 epochs, against 201\.\d+ s on mock:0$",
        choice(machine, train__epochs=20_000, train__patience=0),
    )
    assert choice(machine, train__epochs=10**9, train__patience=2000).startswith("cpu: about 107")
    assert mock_events() == []
    assert choice(machine, train__epochs=40_000, train__patience=0).startswith("mock:0: about 202")
    assert mock_events() == ["loaded", "opened"]


def test_a_slow_gpu_loses_and_other_threads_are_timed_anew(machine):
    forge_steps(machine, cpu=1e-3, gpu=2e-3)
    assert choice(machine, **LONG).startswith("cpu: about")
    notes = len(list(Path("cache/auto").iterdir()))
    choice(machine, "--threads=97", **LONG)
    assert len(list(Path("cache/auto").iterdir())) > notes


def test_a_run_on_a_named_gpu_spares_auto_the_trial(machine):
    forge_steps(machine, cpu=1, gpu=1e3)
    machine.train("--backend=mock", train__epochs=20_000, train__patience=0)
    assert choice(machine, **LONG).startswith("mock:0: about")


def test_a_run_on_cpu_notes_its_pace_for_auto(machine):
    keys = {"train__epochs": 20_000, "train__patience": 0}
    machine("job.toml", "--backend=cpu", **keys)
    (note,) = (note.read_text("latin-1") for note in Path("cache/auto").iterdir())
    assert note.startswith("seconds a step") and "nnrun-cpu" in note
    step, timed, warming_up = map(float, note.split("\n\n")[1].split()[:3])
    assert timed / step == pytest.approx(19_999 * 5) and warming_up >= 0


@pytest.mark.parametrize(
    ("warming_up", "chosen"),
    [
        (0, "cpu: about 1.07 s"),
        (0.3, "mock:0: about 1.26 s"),
        (3, "cpu: about 1.07 s"),  # That was a pause.
    ],
)
def test_the_warm_up_of_cpu_counts_as_its_start(machine, warming_up, chosen):
    forge_steps(machine, cpu=1e-5, gpu=1e-6, opening=1)
    forge("seconds a step", "cpu", f"1e-5 1 {warming_up}")
    forge("seconds a step", "mock", "1e-6 1 1")
    assert choice(machine, train__epochs=20_000, train__patience=0).startswith(chosen)


def test_a_pace_is_timed_again_after_a_week(machine):
    forge_steps(machine, cpu=1, gpu=1e3)
    age_notes(days=8)
    choice(machine, **LONG)
    assert not any(
        "\n\n1 1\n" in note.read_text("latin-1") for note in Path("cache/auto").iterdir()
    )


def test_patience_counts_from_the_end_of_the_open_epochs(machine):
    machine.write_table("data.csv", ["run", "a", "b", "y"], [[0, *row] for row in machine.rows])
    keys = {"data__sequence": "run", "data__split": "time", "model__feedback": 1}
    keys |= {"train__epochs": 10**9, "train__open_epochs": 10**8, "train__patience": 3}
    assert "for 100000030 epochs" in choice(machine, **keys)


def test_a_long_job_is_not_called_short_where_the_gpu_is_slow(machine):
    forge_steps(machine, cpu=1e-3, gpu=1)
    for note in Path("cache/auto").iterdir():
        if note.read_text("latin-1").startswith("seconds a step") and "nnrun-cpu" in note.read_text(
            "latin-1"
        ):
            note.unlink()
    assert re.match(r"cpu: at most .* against [\d.]+ s on mock:0$", choice(machine, **LONG))


def test_a_short_job_asks_only_until_it_finds_a_gpu(machine):
    shutil.copy(MOCK, machine.folder / "lib/nnrun/nnrun-other.so")
    keys = {"train__epochs": 20_000, "train__patience": 0}
    choice(machine, **LONG)
    forge("seconds a step", "cpu", "1 1")
    for note in Path("cache/auto").iterdir():
        if note.read_text("latin-1").startswith("devices"):
            note.unlink()
    assert choice(machine, **keys).startswith("mock:0")
    assert not any(
        "nnrun-other.so" in note.read_text("latin-1") for note in Path("cache/auto").iterdir()
    )


@pytest.mark.parametrize("keys", [{}, {"ensemble__members": 3}, {"model__dropout": 0.1}])
def test_cpu_is_timed_on_an_excerpt_of_many_batches(machine, keys):
    keys = {"train__batch": 2, **keys}
    assert "about" in choice(machine, **LONG, **keys)
    notes = [note.read_text("latin-1") for note in Path("cache").glob("auto/*")]
    assert any(note.startswith("seconds a step") and "nnrun-cpu" in note for note in notes)


def test_a_run_of_a_few_long_steps_is_not_timed_on_cpu(machine):
    keys = {"model__hidden": "4096,4096", "train__batch": 70, "train__patience": 0}
    assert "about" in choice(machine, "--threads=1", train__epochs=6, **keys)
    notes = [note.read_text("latin-1") for note in Path("cache").glob("auto/*")]
    assert not any(note.startswith("seconds a step") and "nnrun-cpu" in note for note in notes)


def test_the_choice_changes_no_bit_and_resume_chooses_for_what_is_left(machine):
    forge_steps(machine, cpu=1, gpu=1e-5)
    keys = {"train__epochs": 20_000, "train__patience": 0}
    chosen = machine.train("--backend=auto", **keys)
    assert chosen["backend"] == "mock"
    assert chosen["fingerprint"] == machine.train("--backend=cpu", **keys)["fingerprint"]
    assert machine.resume(chosen["folder"], train__epochs=20_001)["backend"] == "cpu"


@pytest.mark.parametrize(
    ("shortcoming", "reason"),
    [
        ("inexact", "; mock:0 can't compute f32 exactly (no subnormals)"),
        ("no_f32", "; mock:0 has no f32"),
        ("small", "; mock:0 has only 0.1 kB of memory"),
        ("crashing", "; mock can't run here"),
        ("a_cpu", ""),
    ],
)
def test_an_unfit_device_is_passed_over_and_asked_once(machine, monkeypatch, shortcoming, reason):
    monkeypatch.setenv("MOCK_GPU", shortcoming)
    choice(machine, **LONG)
    forge("seconds a step", "cpu", "1 1")
    for _ in range(2):
        assert choice(machine, **LONG) == "cpu: no other device can take the job" + reason
    assert mock_events() == ["loaded"]
    age_notes(days=2)
    choice(machine, **LONG)
    assert mock_events() == ["loaded"] * (shortcoming in ("crashing", "a_cpu"))


def test_a_winner_that_fails_is_passed_over_with_a_warning(machine, monkeypatch):
    forge_steps(machine, cpu=1, gpu=1e-5)
    monkeypatch.setenv("MOCK_GPU", "busy")
    done = machine("check", "job.toml", "--backend=auto", "--quiet", **LONG)
    assert re.search("auto passes over mock:0: .*the device is busy", done.stderr)
    assert "the backend is cpu" in done.stdout


def test_listed_devices_rule_out_backends_without_them(machine, monkeypatch):
    assert choice(machine, "--devices=0,0").startswith("cpu")
    monkeypatch.setenv("NNRUN_CACHE_DIR", "")
    assert re.match("mock:1: .*; cpu lacks a listed device$", choice(machine, "--devices=1"))
    done = machine("job.toml", "--backend=auto", "--devices=2", status=3)
    assert "no device can take this job" in done.stderr


def test_damaged_notes_are_measured_again(machine):
    forge_steps(machine, cpu=1, gpu=1e-5)
    forge("seconds a step", "mock", "nan")
    forge("devices", "mock", '"1" "" 99999999999')
    assert choice(machine, **LONG).startswith("mock:0")
    assert mock_events() == ["loaded", "loaded", "opened"]


def bench(machine, *words, status=0, **keys):
    return json.loads(machine("bench", "--json", *words, status=status, **keys).stdout)


def test_bench_counts_products_and_needs_no_temporary_folder(machine, monkeypatch):
    monkeypatch.setenv("TMPDIR", "absent")
    report = bench(machine, "--workload=small,matvec", "--backend=cpu")
    (small,), (matvec, plain) = (workload["results"] for workload in report["workloads"])
    # Forward, the weights' gradients, and back to all but the input.
    terms = 256 * (3 * (32 + 2 * 32 * 32 + 32) - 32)
    assert small["flops_per_second"] * small["seconds_per_step"] == pytest.approx(2 * terms, 0.02)
    for result in (matvec, plain):
        assert result["bytes_per_second"] * result["seconds_per_step"] == pytest.approx(2**26)
    ceiling = report["devices"][0]["bytes_per_second"]
    assert matvec["share_of_ceiling"] == pytest.approx(matvec["bytes_per_second"] / ceiling)
    assert plain["device"] == "plain C++ loop"
    assert 'did you mean "small"' in machine("bench", "--workload=smal", status=2).stderr
    machine("bench", "job.toml", "--workload=small", status=2)


def test_bench_shows_where_a_jobs_time_goes(machine):
    machine.write_table(
        "data.csv", ["run", "a", "b", "y"], [[i // 5, *row] for i, row in enumerate(machine.rows)]
    )
    keys = {"data__sequence": "run", "model__cell": "lstm"}
    (result,) = bench(machine, "job.toml", "--backend=cpu", **keys)["workloads"][0]["results"]
    run = {part["name"]: part["seconds"] for part in result["run"]}
    assert list(run)[:5] == [
        "reading data",
        "opening",
        "copying data",
        "compiling",
        "start-up check",
    ]
    assert run["steps"] == pytest.approx(5 * result["seconds_per_step"])
    assert run["validation"] == pytest.approx(5 * result["seconds_per_validation"])
    assert result["seconds_per_inference"] > 0
    Path("job.toml").write_text('data = { train = "data.csv", targets = ["y"] }')
    text = machine("bench", "job.toml", "--backend=cpu", train__optimizer="lm").stdout
    assert "in f64" in text and "... normal equations" in text


def test_bench_times_a_job_whose_memory_limit_is_too_small_for_the_ceiling(machine):
    done = machine("bench", "job.toml", "--backend=cpu", "--json", backend__memory_limit=1)
    (result,) = json.loads(done.stdout)["workloads"][0]["results"]
    assert result["seconds_per_step"] > 0 and result["share_of_ceiling"] is None
    assert "the ceiling of cpu can't be measured" in done.stderr


def test_bench_names_changed_keys(machine):
    words = "bench", "--workload=small", "--backend=cpu"
    assert "batch 256, but with model.hidden=4\n" in machine(*words, model__hidden=4).stdout


@pytest.mark.parametrize("math", ["exact", "fast"])
def test_fast_math_is_marked_wherever_a_result_is_shown(machine, math):
    done = machine("job.toml", "--out=run", math=math)
    plan = machine("check", "job.toml", math=math).stdout
    for text in (plan, done.stdout, Path("run/report.html").read_text()):
        assert ("fast, so another device may give another model" in text) == (math == "fast")
    assert bench(machine, "job.toml", "--backend=cpu", math=math)["workloads"][0]["math"] == math


def test_bench_sees_a_device_that_differs(machine, monkeypatch):
    monkeypatch.setenv("MOCK_GPU", "busy")
    shutil.copy(FAULTY / "nnrun-vendor_tanh.so", "lib/nnrun")
    report = bench(
        machine, "--workload=small", "--devices=0", status=1, train__epochs=2, model__hidden=4
    )
    assert [device["name"] for device in report["devices"]] == ["cpu", "vendor_tanh"]
    assert [plugin["name"] for plugin in report["left_out"]] == ["mock"]
    assert report["workloads"][0]["identical"] is False


def test_auto_goes_on_without_the_survey_and_asks_again_later(machine):
    survey = Path("lib/nnrun/survey-plugin")
    survey.rename("aside")
    choice(machine, **LONG)
    forge("seconds a step", "cpu", "1 1")
    assert re.match(r"cpu: .*mock can't run here", choice(machine, **LONG))
    assert mock_events() == []
    Path("aside").rename(survey)
    assert choice(machine, **LONG).startswith("mock:0")


def test_a_backend_without_a_device_still_has_a_version(machine, monkeypatch):
    def listed():
        backends = json.loads(machine("backends", "--json").stdout)["backends"]
        return next(it for it in backends if it["name"] == "mock")

    version = listed()["version"]
    monkeypatch.setenv("MOCK_GPU", "absent")
    assert version and listed()["version"] == version and not listed()["devices"]
