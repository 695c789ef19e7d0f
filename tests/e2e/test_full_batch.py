"""rprop, scg and lbfgs as a user meets them, and the choice that optimizer = "auto" makes."""

import json
from pathlib import Path

import pytest

OPTIMIZERS = ["rprop", "scg", "lbfgs"]


@pytest.fixture(autouse=True)
def job(nnrun):
    Path("job.toml").write_text(
        '[data]\ntrain = "data.csv"\ntargets = ["y"]\n[model]\nhidden = [16]\n'
    )


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_a_resumed_run_equals_an_unbroken_one(nnrun, optimizer):
    keys = {"train__optimizer": optimizer, "train__patience": 0, "model__feedback": "[1]"}
    keys.update(train__open_epochs=4, model__hidden=4)
    whole = nnrun.train("--out=whole", train__epochs=20, **keys)
    nnrun.train("--out=halves", train__epochs=10, **keys)
    assert nnrun.resume("halves", train__epochs=20)["fingerprint"] == whole["fingerprint"]
    assert nnrun.history("halves") == nnrun.history("whole")
    assert (whole["stop"], whole["epochs_run"], whole["steps_per_epoch"]) == ("epochs", 20, 1)


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_a_linear_model_reaches_the_least_squares_solution_and_says_why_it_stops(nnrun, optimizer):
    # The errors are orthogonal to 1, a and b, so the best fit is 1 + 2a - b.
    rows = [[a, b, 1 + 2 * a - b + a * b] for a in (-2, -1, 1, 2) for b in (-3, 3)]
    nnrun.write_table("data.csv", ["a", "b", "y"], rows)
    keys = {"train__optimizer": optimizer, "model__hidden": "[]", "precision": "f64"}
    keys.update(data__validation=0, data__test=0, data__scale="none", train__epochs=500)
    run = nnrun.train(train__min_gradient=1e-4, **keys)
    assert run["stop"] == "min_gradient"
    answers = [float(row[0]) for row in nnrun.predict(run["folder"], "data.csv")[1:]]
    assert answers == pytest.approx([1 + 2 * a - b for a, b, _ in rows], abs=1e-3)

    run = nnrun.train(train__goal=23, **keys)
    losses = [float(row["train_loss"]) for row in nnrun.history(run["folder"])]
    assert run["stop"] == "goal" and losses[-1] <= 23 < min(losses[:-1], default=24)


@pytest.mark.parametrize("optimizer", ["scg", "lbfgs"])
def test_the_loss_never_rises_and_the_run_ends_where_rounding_hides_every_step(nnrun, optimizer):
    keys = {"model__hidden": 1, "data__validation": 0, "train__epochs": 5000}
    run = nnrun.train(train__optimizer=optimizer, train__min_gradient=0, **keys)
    losses = [float(row["train_loss"]) for row in nnrun.history(run["folder"])]
    assert run["stop"] == "min_step" and losses == sorted(losses, reverse=True)


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_classes_and_losses_with_kinks(nnrun, optimizer):
    keys = {"train__optimizer": optimizer, "data__validation": 0, "train__epochs": 200}
    loss = "huber" if optimizer == "scg" else "mae"  # scg needs some curvature.
    run = nnrun.train(train__loss=loss, model__activation="relu", **keys)
    assert run["metrics"]["train"]["mae"] < 0.5
    rows = [[a, b, "high" if y > 5 else "low"] for a, b, y in nnrun.rows]
    nnrun.write_table("data.csv", ["a", "b", "y"], rows)
    assert nnrun.train(**keys)["metrics"]["train"]["accuracy"] == 1


@pytest.mark.parametrize(
    "name, alias", [("rprop", "trainrp"), ("scg", "trainscg"), ("lm", "auto"), ("lm", "trainlm")]
)
def test_another_name_gives_the_same_model(nnrun, name, alias):
    runs = [nnrun.train(train__optimizer=it, train__epochs=3) for it in (name, alias)]
    assert runs[0]["fingerprint"] == runs[1]["fingerprint"] and runs[1]["optimizer"] == name


@pytest.mark.parametrize(
    "keys, complaint",
    [
        ("train.optimizer=scg train.batch=16", "takes all rows"),
        ("train.optimizer=scg train.learning_rate=0.1", "the optimizer is scg"),
        ("train.optimizer=trainrp model.dropout=0.1", "the optimizer is rprop"),
        ("train.optimizer=lbfgs train.mu=1", "only lm and lm_bayes"),
        ("train.optimizer=adam train.goal=1", "the optimizer is adam"),
        ("train.learning_rate=0.1 train.mu=1", "the optimizer is adam"),
        ("model.initial_weights=nguyen_widow", 'did you mean "nguyen_widrow"'),
        ("model.activation=relu model.initial_weights=nguyen_widrow", "there is none"),
    ],
)
def test_a_key_that_the_optimizer_cannot_use_is_refused(nnrun, keys, complaint):
    message = nnrun("job.toml", *(f"--set={key}" for key in keys.split()), status=2).stderr
    assert complaint in message and keys.split()[-1].split("=")[0] in message


@pytest.mark.parametrize(
    "keys, choice",
    [
        ("", "lm, since a least-squares fit of 65 weights to 70 target values is small"),
        ("train.batch=full ensemble.members=500", "lm, since"),
        ("model.hidden=624", "lm, since a least-squares fit of 2497 weights"),
        ("model.hidden=625", "adam, since 2501 weights are more than 2500"),
        ("model.hidden=625 train.mu=1", "lm, since train.mu is given"),
        ("model.hidden=2 data.train=long.csv", "adam, since 50050 target values are more than"),
        ("train.batch=8", "adam, since train.batch is given"),
        ("model.dropout=0.1", "adam, since model.dropout is given"),
        ("train.loss=huber", "adam, since the loss is huber"),
        ("data.train=classes.csv", "adam, since the targets are classes"),
    ],
)
def test_auto_says_what_it_chose_and_why(nnrun, keys, choice):
    if "long.csv" in keys:
        nnrun.write_table("long.csv", ["a", "b", "y"], nnrun.rows * 715)
    nnrun.write_table("classes.csv", ["a", "y"], [[a, f"k{a > 0}"] for a, _, _ in nnrun.rows])
    words = [f"--set={key}" for key in keys.split()]
    plan = json.loads(nnrun("check", "job.toml", "--json", *words).stdout)
    assert f"the optimizer is {choice}" in plan["auto"]
    is_lm = choice.startswith("lm")
    assert ("in f64" in plan["network"]) == ("nguyen_widrow" in plan["defaults"]) == is_lm
