"""Run folders that release 0.1 wrote with its defaults, which are no longer today's."""

import csv
import json
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import PROGRAM
from record_defaults import FAULTY_RUNS, HERE, MORE, SOUND_RUNS, data_of


@pytest.fixture(autouse=True)
def stored(nnrun):
    shutil.copytree(HERE / "defaults-0.1.0", ".", dirs_exist_ok=True)


def attempt(*words):
    return subprocess.run([PROGRAM, *words], capture_output=True, text=True, check=False)


def summary_of(run):
    return json.loads(Path(run, "run.json").read_text())


@pytest.mark.parametrize("run", SOUND_RUNS | FAULTY_RUNS)
def test_the_model_predicts_the_same_bits(nnrun, run):
    assert nnrun("predict", run, data_of(run)) == Path(run, "answers.csv").read_text()


def test_a_model_without_held_out_errors_has_no_intervals():
    refused = attempt("predict", "defaults", data_of("defaults"), "--interval=0.9")
    assert refused.returncode == 2 and "release 0.1" in refused.stderr


@pytest.mark.parametrize("run", SOUND_RUNS)
def test_a_sound_run_verifies_and_resumes_to_the_releases_model(nnrun, run):
    nnrun("verify", run)
    resumed = attempt("resume", run, "--json", *MORE)
    assert "corrected" not in resumed.stderr
    fingerprint = Path(run, "resumed.sha256").read_text().strip()
    assert json.loads(resumed.stdout)["fingerprint"] == fingerprint
    # Now from the migrated record.
    nnrun("verify", run)
    assert json.loads(nnrun("resume", run, "--json"))["fingerprint"] == fingerprint


@pytest.mark.parametrize("run", ["defaults", "dropout", "by-time"])
def test_it_verifies_after_an_edit_and_without_a_checkpoint(nnrun, run):
    job = Path(run, "job.toml")
    text = job.read_text()
    job.write_text("seed = 77\n" + text.replace("[model]", '[model]\nactivation = "relu"'))
    nnrun("verify", run)
    assert "seed was 1 and is now 77" in attempt("resume", run).stderr
    job.write_text(text)
    Path(run, "checkpoint.safetensors").unlink()
    nnrun("verify", run)


def test_a_run_without_a_checkpoint_starts_again_as_it_was(nnrun):
    fingerprint = summary_of("sgd")["fingerprint"]
    for file in Path("sgd").iterdir():
        if file.name != "job.toml":
            file.unlink()
    assert json.loads(nnrun("resume", "sgd", "--json"))["fingerprint"] == fingerprint


@pytest.mark.parametrize(
    ("run", "said"),
    [
        ("coded", "trains again from the first epoch with the corrected rule:\n  -9999 in"),
        ("identifier", 'corrected rule:\n  column "id" differs in most rows'),
        ("lost-past", "goes on with the corrected rule:\n  validation rows keep their past"),
        ("dated", "keeps its split of format 1, which ignores the rows' time"),
    ],
)
def test_a_faulty_run_resumes_on_its_own_split_and_says_so(nnrun, run, said):
    verdict = json.loads(attempt("verify", run, "--json").stdout)["verdict"]
    assert verdict == ("identical" if run == "dated" else "changed rules")
    resumed = attempt("resume", run, *MORE)
    assert resumed.returncode == 0 and said in resumed.stderr
    with open(Path(run, "predictions.csv")) as file:
        tested = {int(row["row"]) for row in csv.DictReader(file)}

    # Its model, which the release scored on those rows, gives that score again.
    if run != "coded":
        before = HERE / "defaults-0.1.0" / run
        with open("log.csv") as data, open(before / "answers.csv") as answers:
            pairs = zip(csv.DictReader(data), csv.DictReader(answers), strict=True)
            errors = [abs(float(a["y"]) - float(b["y"])) for a, b in pairs]
        stored = json.loads((before / "run.json").read_text())["metrics"]["test"]
        if run == "lost-past":
            assert tested == set(range(52, 61)) and stored["rows"] == 9
        else:
            assert sum(errors[row - 1] for row in tested) / 9 == pytest.approx(stored["mae"])
    else:
        assert summary_of(run)["metrics"]["test"]["rmse"] < 0.1
    assert "trains again" not in attempt("resume", run).stderr


def test_a_run_that_trains_again_keeps_its_model(nnrun):
    nnrun("resume", "coded")
    answers = Path("coded/answers.csv").read_text()
    assert nnrun("predict", "coded/format-1", data_of("coded")) == answers
    assert nnrun("predict", "coded", data_of("coded")) != answers


def test_the_key_that_the_warning_names_keeps_a_run_as_it_was(nnrun):
    fingerprint = summary_of("coded")["fingerprint"]
    resumed = nnrun("resume", "coded", "--json", "--set=data.missing_codes=[]")
    assert json.loads(resumed)["fingerprint"] == fingerprint
    assert not Path("coded/format-1").exists()
    nnrun("verify", "coded")
