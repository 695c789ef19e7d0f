"""Each member of an ensemble is the lone run with its seed, and the model combines them."""

import json
import math
import os
import shutil
import signal
import statistics
import subprocess
import sys
from pathlib import Path

import pytest

ADAM = {"train__optimizer": "adam", "train__learning_rate": 0.2, "train__batch": 16}
EARLY = {"train__epochs": 60, "train__patience": 3}


@pytest.fixture(autouse=True)
def job(nnrun):
    Path("job.toml").write_text('[data]\ntrain = "data.csv"\ntargets = "y"\n[model]\nhidden = [4]')


def lone_runs(nnrun, members, *words, **keys):
    return [nnrun.train(f"--out=lone{i}", *words, seed=1 + i, **keys) for i in range(members)]


def assert_members_are(nnrun, folder, summary, lone):
    for number, (member, alone) in enumerate(zip(summary["members"], lone, strict=True)):
        for key in ["fingerprint", "seed", "epochs_run", "best_epoch", "stop", "validation_loss"]:
            assert member[key] == alone["members"][0][key]
        rows = [row for row in nnrun.history(folder) if row.pop("member") == str(number)]
        assert rows == nnrun.history(alone["folder"])


def numbers(nnrun, folder, *words, column=0):
    rows = nnrun.predict(folder, "data.csv", *words)[1:]
    return [float(row[column]) for row in rows if row[column]]


def mean_in_order(values):
    total = 0.0
    for value in values:
        total += value
    return total / len(values)


@pytest.mark.parametrize(
    "keys",
    [
        ADAM | {"model__dropout": 0.1},
        ADAM | {"model__cell": "gru", "train__window": 20},
        {"train__optimizer": "lm", "train__goal": 1e-3},
    ],
)
def test_member_i_is_the_lone_run_with_seed_plus_i(nnrun, keys):
    lone = lone_runs(nnrun, 4, **keys, **EARLY)
    assert len({run["epochs_run"] for run in lone}) > 1
    fingerprints = set()
    for backend in ["reference", "cpu"]:
        words = [f"--out={backend}", f"--backend={backend}"]
        summary = nnrun.train(*words, ensemble__members=4, **keys, **EARLY)
        assert_members_are(nnrun, backend, summary, lone)
        assert summary["epochs_run"] == max(run["epochs_run"] for run in lone)
        fingerprints.add(summary["fingerprint"])
    assert len(fingerprints) == 1
    assert json.loads(nnrun("verify", "cpu", "--json").stdout)["identical"]


def test_members_that_do_not_fit_run_in_waves(nnrun):
    keys = {"ensemble__members": 40, "train__epochs": 3, **ADAM}
    whole = nnrun.train("--out=whole", **keys)
    done = nnrun("job.toml", "--out=waves", "--json", backend__memory_limit=0.5, **keys)
    assert "members at a time" in done.stderr
    assert json.loads(done.stdout)["fingerprint"] == whole["fingerprint"]
    assert nnrun.history("waves") == nnrun.history("whole")


@pytest.mark.parametrize(
    "keys", [ADAM, *({"train__optimizer": name} for name in ["lm", "lbfgs", "scg", "rprop"])]
)
def test_with_more_patience_each_member_goes_on_as_it_would_alone(nnrun, keys):
    first = nnrun.train(
        "--out=run", ensemble__members=4, train__patience=1, train__epochs=30, **keys
    )
    assert len({member["epochs_run"] for member in first["members"]}) > 1
    assert nnrun.resume("run")["fingerprint"] == first["fingerprint"]
    more = {"train__patience": 8, "train__epochs": 40}
    resumed = nnrun.resume("run", **more)
    assert_members_are(nnrun, "run", resumed, lone_runs(nnrun, 4, **keys, **more))
    assert "ensemble.members was 4" in nnrun("resume", "run", ensemble__members=5, status=2).stderr


def test_a_signal_parks_all_members(nnrun):
    keys = {"ensemble__members": 3, "train__patience": 0, **ADAM}
    command = nnrun.command("job.toml", "--out=run", train__epochs=10**8, **keys)
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        assert any(b"3/3 members" in line for line in process.stderr)
        process.send_signal(signal.SIGTERM)
        assert process.wait() == 128 + signal.SIGTERM
    epochs = len(nnrun.history("run")) // 3 + 2
    unbroken = nnrun.train(train__epochs=epochs, **keys)
    assert nnrun.resume("run", train__epochs=epochs)["fingerprint"] == unbroken["fingerprint"]


@pytest.mark.parametrize("feedback", [{}, {"model__feedback": "1:2"}])
def test_the_mean_has_one_order_and_the_spread_beside_it(nnrun, feedback):
    # Unscaled, a lone run's answers are its outputs. With feedback, each is a free run.
    keys = {"data__scale": "none", "data__test": "data.csv", "train__epochs": 3, **feedback, **ADAM}
    keys["data__replicates"] = "true"
    each = [numbers(nnrun, run["folder"]) for run in lone_runs(nnrun, 3, **keys)]
    each = list(zip(*each, strict=True))
    summary = nnrun.train("--out=run", ensemble__members=3, **keys)
    assert nnrun.predict("run", "data.csv")[0] == ["y", "y_std"]
    means = numbers(nnrun, "run")
    assert means == [mean_in_order(answers) for answers in each]
    assert numbers(nnrun, "run", column=1) == pytest.approx(list(map(statistics.pstdev, each)))
    truth = [row[2] for row in nnrun.rows[-len(means) :]]
    rmse = math.dist(means, truth) / math.sqrt(len(means))
    assert summary["metrics"]["test"]["rmse"] == pytest.approx(rmse, rel=1e-12)


@pytest.mark.parametrize("members", [3, 4])
def test_the_median(nnrun, members):
    keys = {"data__scale": "none", "data__test": "data.csv", "train__epochs": 3, **ADAM}
    keys |= {"data__replicates": "true", "model__feedback": "1:2"}
    each = [numbers(nnrun, run["folder"]) for run in lone_runs(nnrun, members, **keys)]
    keys |= {"ensemble__members": members, "ensemble__combine": "median"}
    summary = nnrun.train("--out=run", **keys)
    medians = numbers(nnrun, "run")
    assert medians == list(map(statistics.median, zip(*each, strict=True)))
    truth = [row[2] for row in nnrun.rows[-len(medians) :]]
    rmse = math.dist(medians, truth) / math.sqrt(len(medians))
    assert summary["metrics"]["test"]["rmse"] == pytest.approx(rmse, rel=1e-12)
    assert summary["combine"] == "median"


def test_classes_take_the_mean_probabilities(nnrun):
    rows = [[a, b, "high" if y > 5 else "low"] for a, b, y in nnrun.rows]
    nnrun.write_table("data.csv", ["a", "b", "y"], rows)
    lone = lone_runs(nnrun, 2, train__epochs=2, **ADAM)
    each = [numbers(nnrun, run["folder"], "--probabilities", column=1) for run in lone]
    nnrun.train("--out=run", ensemble__members=2, train__epochs=2, **ADAM)
    assert nnrun.predict("run", "data.csv")[0] == ["y"]
    header, *answers = nnrun.predict("run", "data.csv", "--probabilities")
    assert header == ["y", "p_high", "p_low", "p_high_std", "p_low_std"]
    for (label, high, _, spread, _), first, second in zip(answers, *each, strict=True):
        assert float(high) == (first + second) / 2
        assert float(spread) == pytest.approx(abs(first - second) / 2)
        assert label == ("high" if float(high) > 0.5 else "low")
    refusal = nnrun("job.toml", ensemble__members=3, ensemble__combine="median", status=2)
    assert "don't add up to 1" in refusal.stderr


@pytest.mark.parametrize(("validation", "loss"), [(0.2, "validation"), (0, "train")])
def test_the_best_member_is_the_model(nnrun, validation, loss):
    keys = {"ensemble__members": 5, "ensemble__combine": "best", "data__validation": validation}
    shown = nnrun("job.toml", "--out=run", train__epochs=4, **keys, **ADAM).stdout
    summary = json.loads(Path("run/run.json").read_text())
    best = min(summary["members"], key=lambda member: member[f"{loss}_loss"])
    assert [member for member in summary["members"] if member["in_model"]] == [best]
    assert summary["fingerprint"] == best["fingerprint"]
    assert f"(seed {best['seed']}), which has the lowest {loss}" in shown


@pytest.mark.parametrize(
    "keys", [{"ensemble__combine": "mean"}, {"ensemble__combine": "best", "model__feedback": "1"}]
)
def test_each_target_is_the_lone_run_with_that_target_alone(nnrun, keys):
    rows = [[a, y, b, "" if i % 7 == 6 else a * b] for i, (a, b, y) in enumerate(nnrun.rows)]
    nnrun.write_table("data.csv", ["a", "y", "b", "z"], rows)
    nnrun.write_table("test.csv", ["a", "y", "b", "other"], rows[:20])
    keys = {"ensemble__members": 2, "train__epochs": 4, **keys, **ADAM}
    renamed = '{file="test.csv",columns={z="other"}}'
    alone = [
        nnrun.train(f"--out={name}", f"--targets={name}", "--inputs=a,b", data__test=test, **keys)
        for name, test in [("z", renamed), ("y", "test.csv")]
    ]
    keys |= {"ensemble__per_target": "true", "data__test": renamed}
    summary = nnrun.train("--out=run", "--targets=z,y", **keys)
    assert summary["members"] == [
        member | {"target": name}
        for name, run in zip("zy", alone, strict=True)
        for member in run["members"]
    ]
    z, y = (nnrun.predict(name, "data.csv") for name in "zy")
    expected = [
        [*left[:1], *right[:1], *left[1:], *right[1:]] for left, right in zip(z, y, strict=True)
    ]
    assert nnrun.predict("run", "data.csv") == expected

    scores = [run["metrics"]["test"] for run in alone]
    test, warmup = summary["metrics"]["test"], int("model__feedback" in keys)
    assert test["per_target"] == scores[0]["per_target"] | scores[1]["per_target"]
    squares = (18 - warmup) * scores[0]["rmse"] ** 2 + (20 - warmup) * scores[1]["rmse"] ** 2
    assert test["rmse"] == pytest.approx(math.sqrt(squares / (38 - 2 * warmup)))

    again = json.loads(nnrun("run/job.toml", "--json", train__epochs=6).stdout)
    assert nnrun.resume("run", train__epochs=6)["fingerprint"] == again["fingerprint"]
    assert "identical" in nnrun("compare", "run/job.toml", "--backends=reference,cpu").stdout


def test_a_pipe_cannot_be_read_for_each_target(nnrun):
    os.mkfifo("pipe.csv")
    done = nnrun("pipe.csv", "--targets=b,y", ensemble__per_target="true", status=2)
    assert "pipe.csv is a pipe" in done.stderr


def test_the_demo_tells_each_device_to_a_hundredth_of_a_watt(nnrun):
    example = Path(__file__).parents[2] / "examples/three-devices"
    subprocess.run([sys.executable, example / "generate.py", "."], check=True)
    shutil.copy(example / "job.toml", ".")
    done = nnrun("job.toml", "--out=run")
    assert "3 members: the training loss reached train.goal" in done.stdout
    assert "warning" not in done.stderr
    scores = json.loads(Path("run/run.json").read_text())["metrics"]["test"]["per_target"]
    assert list(scores) == ["kettle", "heater", "fridge"]
    assert all(device["rmse"] < 0.01 for device in scores.values())


def test_without_an_epoch_no_member_is_called_the_best(nnrun):
    shown = nnrun("job.toml", ensemble__members=2, ensemble__combine="best", train__epochs=0).stdout
    assert "member 0 (seed 1), since no epoch has run" in shown


def test_a_diverging_member_is_reported_and_left_out(nnrun):
    keys = {"train__optimizer": "sgd", "model__activation": "linear", "train__batch": 16}
    keys |= {"ensemble__members": 6, "train__epochs": 10}
    done = nnrun("job.toml", "--out=run", "--json", train__learning_rate=0.4, **keys)
    members = json.loads(done.stdout)["members"]
    lost = [member for member in members if member["stop"] == "diverged"]
    assert 0 < len(lost) < 5
    for member in members:
        assert member["in_model"] == (member not in lost) == (member["fingerprint"] is not None)
        assert (f"(seed {member['seed']}) is left out" in done.stderr) == (member in lost)
    assert all(map(math.isfinite, numbers(nnrun, "run")))
    assert json.loads(nnrun("verify", "run", "--json").stdout)["identical"]
    assert nnrun.resume("run")["members"] == members

    message = nnrun("job.toml", "--out=none", train__learning_rate=50, status=4, **keys).stderr
    assert "all 6 members diverged" in message
    assert not Path("none/model.safetensors").exists()


def test_a_loss_that_explodes_but_stays_finite_has_diverged(nnrun):
    keys = {"train__optimizer": "sgd", "train__batch": "full", "data__validation": 0}
    keys |= {"train__epochs": 12}
    done = nnrun("job.toml", precision="f64", train__learning_rate=2, status=4, **keys)
    assert "the training loss has grown to" in done.stderr


def test_a_spread_takes_no_target_s_name(nnrun):
    nnrun.write_table("data.csv", ["a", "y_std", "y"], nnrun.rows)
    nnrun.train("--out=run", data__targets="y,y_std", ensemble__members=2)
    assert nnrun.predict("run", "data.csv")[0] == ["y", "y_std", "y_std_", "y_std_std"]


def test_verify_refuses_devices_that_it_would_not_use(nnrun):
    nnrun.train("--out=run", "--devices=0,0", ensemble__members=2)
    assert json.loads(nnrun("verify", "run", "--json").stdout)["identical"]
    assert "only one device" in nnrun("verify", "run", "--devices=0,7", status=2).stderr


def test_the_hint_after_divergence_suits_the_optimizer(nnrun):
    nnrun.write_table("data.csv", ["a", "y"], [[row, 1e200 * row] for row in range(20)])
    message = nnrun("job.toml", train__optimizer="lm", data__scale="none", status=4).stderr
    assert "unscaled values" in message and "learning_rate" not in message.splitlines()[-1]


def test_keys_without_a_use_are_refused(nnrun):
    assert "ensemble.members" in nnrun("job.toml", ensemble__combine="best", status=2).stderr
    assert "last member" in nnrun("job.toml", ensemble__members=2, seed=2**63 - 1, status=2).stderr
    Path("job.toml").write_text(
        '[data]\ntrain = "data.csv"\n[inputs]\np = ["a"]\n[ensemble]\nper_target = true\n'
        '[layers.out]\nsize = 2\nfrom = { p = [0] }\ntargets = ["b", "y"]'
    )
    assert "job.toml:6: ensemble.per_target" in nnrun("job.toml", status=2).stderr


def test_a_table_that_is_kept_for_many_targets_reads_as_it_does_for_each(nnrun):
    """Only the last targets have decimal commas, far below the rows that set the layout."""
    names = [f"t{target}" for target in range(6)]
    lines = [";".join(["a", *names]), "# a remark"]
    for row in range(12_000):
        cells = [str((row * (column + 3)) % 101) for column in range(7)]
        if row > 11_000:
            cells[5:] = [cell + ",5" for cell in cells[5:]]
        lines.append(";".join(cells))
    Path("data.csv").write_text("\n".join(lines) + "\n")
    keys = {"backend__name": "cpu", "data__inputs": "a", "train__epochs": 1, "train__batch": 500}
    together = nnrun.train(data__targets=",".join(names), ensemble__per_target="true", **keys)
    for target in [2, 4, 5]:
        alone = nnrun.train(data__targets=names[target], **keys)
        assert together["members"][target]["fingerprint"] == alone["fingerprint"]
