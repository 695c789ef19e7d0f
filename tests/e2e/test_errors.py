"""Each failure has its message and exit status, and leaves no half-written model."""

import os
import resource
import subprocess
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    "line, complaint",
    [
        ('optimizer = "adma"', 'did you mean "adam"'),
        ('loss = "msee"', 'did you mean "mse"'),
        ('schedule = "cosin"', 'did you mean "cosine"'),
        ("momentum = 0.9", "only sgd"),
        ("huber_delta = 2", "only the loss"),
        ("decay = 0.5", "no use for it"),
        ("schedule_epochs = 3", "no use for it"),
        ('warmup_epochs = 5\nschedule = "linear"', "leaves none"),
        ('beta1 = 0.5\noptimizer = "sgd"', "only adam"),
    ],
)
def test_a_bad_key_is_refused_at_its_line(nnrun, line, complaint):
    job = Path("job.toml").read_text()
    Path("job.toml").write_text(job + line + "\n")
    message = nnrun("job.toml", status=2).stderr
    assert f"job.toml:{len(job.splitlines()) + 1}: train.{line.split()[0]}: " in message
    assert complaint in message
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    "words, status, complaint",
    [
        ("", 2, "a job file or a command is needed"),
        ("job.toml --fast", 2, "--fast"),
        ("job.toml other.toml", 2, "other.toml"),
        ("absent.toml", 2, "absent.toml"),
        ("chek", 2, "no such file or command"),
        ("data.csv", 2, "--targets"),
        ("job.toml --threads=many", 2, "--threads"),
        ("job.toml --out=", 2, "--out"),
        ("job.toml --devices=0,1", 3, "no device 1"),
        ("job.toml --set model.activation=rleu", 2, 'did you mean "relu"'),
        ("job.toml --set model.hidden=[] --set model.dropout=0.1", 2, "no hidden layer"),
        ("job.toml --set model.hidden=[99999,99999]", 2, "2^30 weights"),
        ("job.toml --set data.validation=0 --set train.patience=3", 2, "no validation rows"),
        ("resume nowhere", 2, "not a run folder"),
        ("predict job.toml data.csv", 2, "not a usable model"),
        ("predict absent data.csv", 2, "absent: can't read"),
        ("job.toml --backend=absent", 3, 'no backend named "absent"'),
        ("job.toml --devices=7", 3, "no device 7"),
        ("job.toml --out=data.csv/run", 3, "can't make the folder"),
    ],
)
def test_bad_usage(nnrun, words, status, complaint):
    done = nnrun(*words.split(), status=status)
    assert complaint in done.stderr
    assert done.stdout == ""
    assert sorted(set(os.listdir()) - {"cache"}) == ["data.csv", "job.toml"]


@pytest.mark.parametrize("activation", ["relu", "linear", "gelu"])
def test_divergence_ends_the_run(nnrun, activation):
    keys = {"train__optimizer": "sgd", "train__learning_rate": 50, "model__activation": activation}
    message = nnrun("job.toml", "--out=run", status=4, **keys).stderr
    assert f"diverged in epoch {len(nnrun.history('run')) + 1}" in message
    assert "train.learning_rate" in message
    assert sorted(os.listdir("run")) == ["history.csv", "job.toml", "report.html"]


@pytest.mark.parametrize("rate", [1e30, 1e39])
def test_divergence_in_the_very_last_step_leaves_no_model(nnrun, rate):
    keys = {
        "train__epochs": 1,
        "train__batch": "full",
        "data__validation": 0,
        "model__activation": "relu",
    }
    nnrun("job.toml", "--out=run", status=4, train__learning_rate=rate, **keys)
    assert not Path("run/model.safetensors").exists()


def test_a_run_is_replaced_only_on_request_and_by_a_job_that_can_start(nnrun):
    nnrun.train("--out=run")
    Path("run/notes.txt").write_text("mine")
    before = Path("run/model.safetensors").read_bytes()
    assert "--overwrite" in nnrun("job.toml", "--out=run", status=2).stderr
    nnrun("job.toml", "--out=run", "--overwrite", "--backend=absent", status=3)
    assert Path("run/model.safetensors").read_bytes() == before
    nnrun.train("--out=run", "--overwrite", seed=2)
    assert Path("run/model.safetensors").read_bytes() != before
    assert Path("run/notes.txt").read_text() == "mine"


@pytest.mark.parametrize("flags", [[], ["--overwrite"]])
@pytest.mark.parametrize(
    "name", ["job.toml", "history.csv", "model.safetensors", "report.html", "run.json"]
)
def test_a_file_that_no_run_wrote_is_never_replaced(nnrun, name, flags):
    mine = Path("project", name)
    mine.parent.mkdir()
    notes = 'My nnrun report, with its "fingerprint"'
    mine.write_text(notes)
    message = nnrun("job.toml", "--out=project", *flags, status=2).stderr
    assert f"{mine}: a run would replace this file" in message and "--overwrite" not in message
    assert list(mine.parent.iterdir()) == [mine] and mine.read_text() == notes


def test_a_job_file_alone_does_not_make_a_folder_a_run(nnrun):
    nnrun.train("--out=run")
    Path("project").mkdir()
    Path("project/job.toml").write_text(Path("run/job.toml").read_text())
    Path("project/report.html").write_text("mine")
    for command in (["resume", "project"], ["job.toml", "--out=project", "--overwrite"]):
        assert "report.html: a run would replace" in nnrun(*command, status=2).stderr
    assert Path("project/report.html").read_text() == "mine"


def test_each_file_of_a_run_is_known_as_one(nnrun):
    nnrun.train("--out=run")
    for file in Path("run").iterdir():
        alone = Path(f"only-{file.stem}", file.name)
        alone.parent.mkdir()
        alone.write_bytes(file.read_bytes())
        assert "--overwrite" in nnrun("job.toml", f"--out={alone.parent}", status=2).stderr


def test_a_run_never_replaces_its_own_data(nnrun):
    nnrun.train("--out=run")
    before = Path("run/history.csv").read_bytes()
    done = nnrun("run/history.csv", "--targets=2", "--out=run", "--overwrite", status=2)
    assert "would replace its own data" in done.stderr
    assert Path("run/history.csv").read_bytes() == before
    Path("run/job.toml").write_text('[data]\ntrain = "history.csv"\ntargets = [2]')
    for file in Path("run").glob("*.safetensors"):
        file.unlink()
    assert "would replace its own data" in nnrun("resume", "run", status=2).stderr
    assert Path("run/history.csv").read_bytes() == before


def test_a_failed_write_leaves_the_last_good_state(nnrun):
    nnrun.train("--out=run", model__hidden="[200]")
    kept = ["checkpoint.safetensors", "model.safetensors"]
    before = [Path("run", name).read_bytes() for name in kept]
    done = subprocess.run(
        nnrun.command("resume", "run", train__epochs=8),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 3 and "can't write" in done.stderr
    assert [Path("run", name).read_bytes() for name in kept] == before
    assert not list(Path("run").glob("*.partial"))
    unbroken = nnrun.train(model__hidden="[200]", train__epochs=8)
    assert nnrun.resume("run", train__epochs=8)["fingerprint"] == unbroken["fingerprint"]


def test_output_that_is_lost_is_an_error(nnrun):
    with open("data.csv") as unwritable:
        done = subprocess.run(
            nnrun.command("backends"), stdout=unwritable, stderr=subprocess.PIPE, check=False
        )
    assert done.returncode == 3 and b"can't write the output" in done.stderr
