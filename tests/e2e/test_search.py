"""A job that leaves its network open is searched: candidates, folds, and a blend."""

import csv
import json
import math
import random
import statistics
import subprocess
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest

CPU = ["--backend=cpu", "--threads=1"]
BRIEF = {"train__epochs": 4, "search__folds": 3, "search__screening_folds": 1}


def search(nnrun, *words, out="run", **keys):
    done = nnrun("data.csv", "--targets=y", "--json", f"--out={out}", *(words or CPU), **keys)
    return json.loads(done.stdout)


def read(file):
    with open(file) as lines:
        return list(csv.DictReader(lines))


def test_the_default_is_a_good_blend(nnrun):
    summary = search(nnrun)
    metrics, trials = summary["metrics"], read("run/trials.csv")
    assert metrics["test"]["rmse"] < 0.02 * metrics["baseline"]["rmse"]
    assert metrics["validation"]["rows"] == metrics["train"]["rows"] == 85
    assert {"adamw", "lm_bayes"} == {it["train.optimizer"] for it in trials}
    assert "[]" in {it["model.hidden"] for it in trials}
    assert sum(float(it["weight"]) for it in trials) == pytest.approx(1)
    assert metrics["validation"]["rmse"] <= 1.001 * min(float(it["error"]) for it in trials)
    assert [it["weight"] for it in summary["trials"]] == [float(it["weight"]) for it in trials]
    assert nnrun("predict", "run", "data.csv", *CPU).stdout.startswith("y\n")
    page = Path("run/report.html").read_text()
    ElementTree.fromstring(page)
    assert "Screening error" in page


def test_noise_is_not_learned_out_of_fold(nnrun):
    draw = random.Random(1)
    nnrun.write_table("data.csv", "abcy", [[draw.gauss(0, 1) for _ in "abcy"] for _ in range(120)])
    metrics = search(nnrun, train__epochs=60, search__folds=3, data__test=0)["metrics"]
    assert metrics["baseline"]["split"] == "validation"
    assert metrics["validation"]["rmse"] > 0.93 * metrics["baseline"]["rmse"]


def test_coin_flips_are_not_learned_on_small_folds(nnrun):
    draw = random.Random(7)
    rows = [[draw.random(), draw.random(), draw.random(), draw.choice("ht")] for _ in range(60)]
    nnrun.write_table("data.csv", "abcy", rows)
    metrics = search(nnrun, train__epochs=100, data__test=0)["metrics"]
    assert metrics["validation"]["accuracy"] < 0.72


def test_no_member_trains_on_its_future(nnrun):
    draw = random.Random(8)
    rows = [[step, step / 10, 0.3 * step + draw.gauss(0, 1)] for step in range(200)]
    nnrun.write_table("data.csv", "txy", rows)
    metrics = search(nnrun, data__time="t", search__folds=2)["metrics"]
    assert metrics["validation"]["rows"] < 30 and metrics["test"]["rmse"] < 2


def test_targets_share_max_parameters(nnrun):
    keys = {"data__targets": "b,y", "ensemble__per_target": "true", "search__max_parameters": 100}
    summary = json.loads(nnrun("data.csv", "--json", *CPU, **keys, **BRIEF).stdout)
    assert summary["parameters"] <= 50


def test_folds_keep_a_group_together(nnrun):
    # Each subject has a level of its own, which only its other rows could give away.
    draw, rows = random.Random(2), []
    for subject in range(30):
        mark, level = draw.random(), draw.gauss(0, 1)
        rows += [[f"s{subject}", mark, level + draw.gauss(0, 0.01)] for _ in range(6)]
    nnrun.write_table("data.csv", ["subject", "mark", "y"], rows)
    keys = {"data__group": "subject", "data__test": 0, "search__folds": 3, "train__epochs": 60}
    metrics = search(nnrun, **keys)["metrics"]
    assert metrics["validation"]["rmse"] > 0.8 * metrics["baseline"]["rmse"]


def test_weak_candidates_are_dropped(nnrun):
    summary = search(nnrun, search__finalists=2, search__blend="false", **BRIEF)
    trials = read("run/trials.csv")
    assert sorted(it["folds"] for it in trials) == ["1"] * (len(trials) - 2) + ["3", "3"]
    assert all((it["error"] == "") == (it["folds"] == "1") for it in trials)
    dropped = [it for it in summary["members"] if it["stop"] == "dropped"]
    assert len(dropped) == 2 * (len(trials) - 2) and not any(it["epochs_run"] for it in dropped)


def test_a_candidate_that_the_blend_has_no_use_for_goes_on_only_if_it_is_cheap(nnrun):
    draw = random.Random(9)
    nnrun.write_table("data.csv", "xy", [[x := draw.random(), x * x] for _ in range(800)])
    search(nnrun, data__test=0, train__epochs=4)
    trials = read("run/trials.csv")
    assert {it["folds"] for it in trials if it["model.hidden"] == "[64, 64, 64]"} == {"4"}
    assert {it["folds"] for it in trials if it["parameters"] == "2"} == {"10"}


@pytest.mark.parametrize("noise, epochs", [(0.3, 48), (0, 96)])
def test_a_finalist_that_overfits_stops_halfway(nnrun, noise, epochs):
    draw = random.Random(9)
    points = [[draw.uniform(-1, 1) for _ in "abc"] for _ in range(640)]
    rows = [[a, b, c, "pq"[a * b + noise * draw.gauss(0, 1) > 0]] for a, b, c in points]
    nnrun.write_table("data.csv", "abcy", rows)
    keys = {"search__folds": 2, "search__finalists": 1, "data__test": 0, "train__epochs": 96}
    keys |= {"model__embedding": "periodic", "train__optimizer": "adamw", "model__dropout": 0}
    summary = search(nnrun, **keys)
    (place,) = (place for place, it in enumerate(summary["trials"]) if it["weight"] > 0)
    first, second = summary["members"][2 * place : 2 * place + 2]
    assert (first["epochs_run"], second["epochs_run"]) == (96, epochs)
    # Every sixth epoch is validated, with the first and those where the rate dips.
    lines = [it for it in read("run/history.csv") if it["member"] == str(2 * place)]
    losses = {
        int(it["epoch"]): float(it["validation_loss"]) for it in lines if it["validation_loss"]
    }
    assert sorted(losses) == sorted({1, 19, 45, *range(6, 97, 6)})
    assert first["best_epoch"] == min(losses, key=losses.get)
    assert nnrun.resume("run")["fingerprint"] == summary["fingerprint"]
    nnrun("verify", "run", "--backend=cpu")


def test_the_test_rows_targets_change_nothing(nnrun):
    first = search(nnrun, **BRIEF)
    for line in read("run/predictions.csv"):
        nnrun.rows[int(line["row"]) - 1][2] = -1e4
    nnrun.write_table("data.csv", ["a", "b", "y"], nnrun.rows)
    second = search(nnrun, out="other", **BRIEF)
    assert second["fingerprint"] == first["fingerprint"] and second["metrics"] != first["metrics"]


def test_every_device_gives_one_model(nnrun, has_opencl):
    keys = BRIEF | {"model__hidden": 8, "search__blend": "true", "train__optimizer": "adamw"}
    keys |= {"search__folds": 2, "model__embedding": "periodic"}
    keys["search__over"] = '{ "model.frequency" = [0.2, 1] }'
    ways = [CPU, ["--backend=reference"], ["--backend=cpu", "--threads=3"]]
    ways += [["--backend=opencl"]] * has_opencl
    runs = [search(nnrun, *words, out=f"run{n}", **keys) for n, words in enumerate(ways)]
    assert len({it["fingerprint"] for it in runs}) == 1
    nnrun("verify", "run0", "--backend=cpu")


def test_a_killed_search_resumes_to_the_same_model(nnrun):
    keys = BRIEF | {"train__epochs": 12}
    words = ["data.csv", "--targets=y", "--out=killed", "--quiet", *CPU]
    with subprocess.Popen(nnrun.command(*words, train__checkpoint_every=0, **keys)) as process:
        while not Path("killed/checkpoint.safetensors").exists() and process.poll() is None:
            time.sleep(0.002)
        process.kill()
    resumed = nnrun.resume("killed", train__checkpoint_every=30)
    assert resumed["fingerprint"] == search(nnrun, **keys)["fingerprint"]
    assert read("killed/trials.csv") == read("run/trials.csv")


def test_more_epochs_give_the_longer_search(nnrun):
    keys = BRIEF | {"train__optimizer": "adamw", "train__schedule": "constant"}
    keys["train__fade"] = "false"
    search(nnrun, out="halves", **keys)
    whole = search(nnrun, **keys | {"train__epochs": 8})
    assert nnrun.resume("halves", train__epochs=8)["fingerprint"] == whole["fingerprint"]


def test_given_keys_are_obeyed(nnrun):
    search(nnrun, model__activation="relu", train__learning_rate=0.02, **BRIEF)
    record = json.loads(Path("run/run.json").read_text())["record"]
    assert not any(
        key.endswith(("model.activation", "learning_rate")) for key in record if "cand" in key
    )
    assert not any("lm" in value for key, value in record.items() if key.endswith("optimizer"))


def test_a_grid_of_ones_own(nnrun):
    over = '{ "model.hidden" = [[3], [16, 16]], "train.learning_rate" = [1e-9, 1e-2, 1e30] }'
    summary = search(nnrun, search__over=over, train__optimizer="sgd", train__epochs=30)
    trials = read("run/trials.csv")
    assert len(trials) == 6 and sum(it["error"] == "" for it in trials) == 2
    (best,) = (it for it in trials if it["weight"] != "0")
    assert best["train.learning_rate"] == "0.01" and summary["parameters"] == int(
        best["parameters"]
    )


@pytest.mark.parametrize("most", [3, 40, 300])
def test_max_parameters_bounds_the_stored_model(nnrun, most):
    load_file = pytest.importorskip("safetensors.numpy").load_file
    search(nnrun, search__max_parameters=most, **BRIEF)
    assert sum(it.size for it in load_file("run/model.safetensors").values()) <= most


def test_quick_is_one_network_and_members_show_their_spread(nnrun):
    assert len(search(nnrun, search__effort="quick", train__epochs=2)["members"]) == 1
    search(nnrun, out="seven", ensemble__members=7, **BRIEF)
    assert nnrun("predict", "seven", "data.csv", *CPU).stdout.startswith("y,y_std\n")


def test_a_long_tail_is_fitted_in_proportion(nnrun):
    draw = random.Random(3)
    rows = [[x := draw.gauss(0, 1), math.exp(2 * x + draw.gauss(0, 0.1))] for _ in range(400)]
    nnrun.write_table("data.csv", ["x", "y"], rows)
    search(nnrun, search__folds=2, train__epochs=60)
    ratios = [float(it["y"]) / float(it["y_measured"]) for it in read("run/predictions.csv")]
    assert min(ratios) > 0 and statistics.median(abs(it - 1) for it in ratios) < 0.2


def test_a_window_finds_a_load_that_is_mostly_off(nnrun):
    draw = random.Random(5)
    load = [0.0] * 1500
    for start in range(20, 1480, 50):
        first = start + draw.randrange(20)
        load[first : first + 3] = [2000.0] * 3
    rows = [[it + draw.uniform(50, 400), it] for it in load]
    nnrun.write_table("data.csv", ["mains", "y"], rows)
    summary = search(nnrun, model__delays="-8:8", search__folds=2, train__epochs=12)
    assert summary["metrics"]["test"]["rmse"] < 0.3 * summary["metrics"]["baseline"]["rmse"]
    assert "conv" in summary["trials"][0]["description"]
    assert "poisson" in summary["trials"][0]["description"]
    assert min(float(it["y"]) for it in read("run/predictions.csv")) >= 0


def test_a_tail_in_proportion_to_an_input_is_a_line(nnrun):
    draw = random.Random(6)
    rows = [[x := math.exp(draw.gauss(0, 1.6)), 3 * x] for _ in range(200)]
    nnrun.write_table("data.csv", ["x", "y"], rows)
    metrics = search(nnrun, search__folds=2, train__epochs=20)["metrics"]
    assert metrics["test"]["rmse"] < 0.01 * metrics["baseline"]["rmse"]


def test_probabilities_are_calibrated(nnrun):
    draw = random.Random(4)
    xs = [draw.uniform(0.1, 0.9) for _ in range(1500)]
    nnrun.write_table("data.csv", ["x", "y"], [[x, "ab"[draw.random() < x]] for x in xs])
    search(nnrun, search__folds=2, train__epochs=10)
    text = nnrun("predict", "run", "data.csv", "--probabilities", *CPU).stdout
    chances = [float(it["p_b"]) for it in csv.DictReader(text.splitlines())]
    assert statistics.mean(abs(p - x) for p, x in zip(chances, xs, strict=True)) < 0.04


@pytest.mark.parametrize(
    "key, complaint",
    [
        ("search.max_parameters=2", "the smallest model that this job allows has 3"),
        ('search.over={ "model.hiden" = [[2]] }', "the nearest is model.hidden"),
        ('search.over={ "data.test" = [0.1] }', "all candidates share their rows"),
        ('search.over={ "train.epochs" = [] }', "at least one value"),
    ],
)
def test_refusals(nnrun, key, complaint):
    assert complaint in nnrun("data.csv", "--targets=y", f"--set={key}", status=2).stderr


def test_trials_csv_is_only_ever_the_runs_own(nnrun):
    search(nnrun, **BRIEF)
    nnrun.train("--out=run", "--overwrite")
    assert not Path("run/trials.csv").exists()
    Path("mine").mkdir()
    Path("mine/trials.csv").write_text("subject,score\n1,2\n")
    search(nnrun, out="mine", **BRIEF)
    assert read("mine/trials.csv") == [{"subject": "1", "score": "2"}]


def test_a_table_too_small_to_search_takes_any_effort(nnrun):
    nnrun.write_table("data.csv", "aby", nnrun.rows[:12])
    fingerprint = search(nnrun, out="plain")["fingerprint"]
    assert search(nnrun, search__effort="quick")["fingerprint"] == fingerprint
    assert nnrun.resume("run")["fingerprint"] == fingerprint
    done = nnrun("data.csv", "--targets=y", search__folds=3, status=2)
    assert "no rows can be held out" in done.stderr


def test_a_blend_is_not_scored_on_the_few_rows_that_chose_it(nnrun):
    draw = random.Random(4)
    rows = [[draw.random(), draw.random(), draw.random(), draw.gauss(0, 1)] for _ in range(50)]
    nnrun.write_table("data.csv", "abcy", rows)
    metrics = search(nnrun, data__test=0)["metrics"]
    assert metrics["validation"]["rmse"] > 0.97 * metrics["baseline"]["rmse"]
