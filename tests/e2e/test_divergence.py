"""A run that diverges late keeps its best epoch; one that never had a sound epoch has no model."""

import json
import math
from pathlib import Path

import pytest

# The rate climbs until SGD blows up, some 10 to 30 epochs in.
LATE = {"train__optimizer": "sgd", "train__learning_rate": 3, "train__warmup_epochs": 60}
LATE |= {"train__batch": 8, "train__patience": 0, "train__epochs": 100}
WITH_AND_WITHOUT_VALIDATION = pytest.mark.parametrize(
    "split, column", [({}, "validation_loss"), ({"data__validation": 0}, "train_loss")]
)


@WITH_AND_WITHOUT_VALIDATION
def test_the_model_is_that_of_the_best_epoch(nnrun, split, column):
    keys = LATE | split
    done = nnrun("job.toml", "--out=run", "--json", **keys)
    run = json.loads(done.stdout)
    losses = [float(row[column]) for row in nnrun.history("run")]
    best = losses.index(min(losses)) + 1
    assert (run["stop"], run["best_epoch"]) == ("diverged", best) and best < len(losses) < 100
    assert run["metrics"]["baseline"]["beaten"]
    assert "training diverged in epoch" in done.stderr and f"that of epoch {best}." in done.stderr
    assert f"best epoch {best}," in Path("run/report.html").read_text()
    assert nnrun.train(**keys | {"train__epochs": best})["fingerprint"] == run["fingerprint"]

    assert json.loads(nnrun("verify", "run", "--json").stdout)["identical"]
    nnrun("compare", "job.toml", "--backends=reference,cpu", **keys)
    assert nnrun.resume("run", train__epochs=200)["members"] == run["members"]
    nnrun.train("--out=parted", **keys | {"train__epochs": best + 1})
    assert nnrun.resume("parted", train__epochs=100)["members"] == run["members"]
    assert nnrun.train("--devices=0,0", **keys)["members"] == run["members"]


def test_a_loss_that_explodes_but_stays_finite_keeps_it_too(nnrun):
    keys = LATE | {"data__validation": 0, "precision": "f64"}
    whole = nnrun.train("--out=whole", **keys)
    huge = next(row for row in nnrun.history("whole") if float(row["train_loss"]) > 1e9)
    cut = nnrun.train(**keys | {"train__epochs": huge["epoch"]})
    assert (cut["stop"], cut["fingerprint"]) == ("diverged", whole["fingerprint"])


def test_a_healthy_run_without_validation_keeps_its_last_epoch(nnrun):
    nnrun.train("--out=run", data__validation=0, train__learning_rate=0.5, train__epochs=30)
    losses = [float(row["train_loss"]) for row in nnrun.history("run")]
    worse = next(epoch for epoch in range(2, 31) if losses[epoch - 1] > min(losses[:epoch]))
    run = nnrun.train(data__validation=0, train__learning_rate=0.5, train__epochs=worse)
    assert (run["stop"], run["best_epoch"]) == ("epochs", worse)


@WITH_AND_WITHOUT_VALIDATION
def test_finite_epochs_that_learned_nothing_are_no_model(nnrun, split, column):
    keys = {"train__optimizer": "sgd", "train__learning_rate": 5, "train__batch": "full"}
    nnrun("job.toml", "--out=run", status=4, train__epochs=999, train__patience=0, **keys, **split)
    assert math.isfinite(float(nnrun.history("run")[0][column]))
    assert not Path("run/model.safetensors").exists()


@WITH_AND_WITHOUT_VALIDATION
@pytest.mark.parametrize("combine", ["mean", "best"])
def test_members_keep_theirs_as_they_would_alone(nnrun, split, column, combine):
    keys = LATE | split | {"ensemble__members": 4, "ensemble__combine": combine}
    run = nnrun.train("--out=run", **keys)
    members = run["members"]
    assert {it["stop"] for it in members} == {"diverged"} and run["metrics"]["baseline"]["beaten"]
    assert members[3]["fingerprint"] == nnrun.train(seed=4, **LATE, **split)["fingerprint"]
    limit = min(it[column] for it in members) * (2 if combine == "mean" else 1)
    assert [it["in_model"] for it in members] == [it[column] <= limit for it in members]
    assert json.loads(nnrun("verify", "run", "--json").stdout)["identical"]
    assert nnrun.train("--devices=0,0", **keys)["members"] == members
