"""State-space models, and the search for a system's simulation."""

import csv
import json
import math
import random
import shutil
import subprocess
import time
from pathlib import Path

import pytest

JOB = '[backend]\nname = "cpu"\nthreads = 1\n[data]\ntrain = "data.csv"\ntest = "test.csv"\n'
STATE_SPACE = {"model__kind": "state_space"}
SIMULATION = {"data__task": "simulation"}
ONE = {**STATE_SPACE, "model__states": 2, "model__hidden": "[]"}


def held(draw, steps, length):
    levels = [draw.uniform(-1, 1) for _ in range(steps // length + 1)]
    return [levels[step // length] for step in range(steps)]


def resonance(draw, steps):
    y = [0.5, 0.4]
    for u in (inputs := held(draw, steps, 3))[:-1]:
        y.append(1.5 * y[-1] - 0.7 * y[-2] + 0.3 * u)
    return zip(inputs, y[1:], strict=True)


def saturation(draw, steps):
    return [(u, math.tanh(y)) for u, y in resonance(draw, steps)]


def dead_time(draw, steps):
    inputs, y = held(draw, steps + 20, 6), [0.0]
    for u in inputs:
        y.append(0.8 * y[-1] + 0.2 * max(-0.6, min(0.6, u)))
    return zip(inputs[20:], y, strict=False)


def integrator(draw, steps):
    position, speed, rows = draw.uniform(-9, 9), 0.0, []
    for u in held(draw, steps, 9):
        rows.append((u, position))
        position, speed = position + speed, 0.8 * speed + 0.2 * u
    return rows


def oversampled(draw, steps):
    fast, slow, rows = 0.0, 0.3, []
    for u in held(draw, steps, 150):
        rows.append((u, slow))
        fast, slow = fast + (u - fast) / 40, slow + (fast - slow) / 90
    return rows


def coupled(draw, steps):
    a, b, rows = 0.0, 0.0, []
    for u, v in zip(held(draw, steps, 7), held(draw, steps, 11), strict=True):
        rows.append((u, v, a, b))
        a, b = 0.8 * a + 0.2 * u + 0.1 * b, 0.7 * b + 0.3 * math.tanh(2 * v) - 0.2 * a
    return rows


def prepare(nnrun, system, steps, noise=0.0):
    """The test record has no noise."""
    for seed, name in enumerate(["data.csv", "test.csv"]):
        draw = random.Random(seed)
        rows = [list(row) for row in system(draw, steps)]
        header = ["u", "v", "y", "z"] if len(rows[0]) == 4 else ["u", "y"]
        for row in rows:
            row[-1] += draw.gauss(0, noise * (1 - seed))
        nnrun.write_table(name, header, rows)
    Path("job.toml").write_text(JOB + f"targets = {header[len(header) // 2 :]}\n")


def share_left(summary):
    """The free run's error on the test record, over that of the mean."""
    metrics = summary["metrics"]
    return metrics["test"]["rmse"] / metrics["baseline"]["rmse"]


def trials(folder="run"):
    with open(f"{folder}/trials.csv") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    ("system", "steps"), [(resonance, 300), (integrator, 400), (oversampled, 3000)]
)
def test_the_subspace_start_alone_finds_a_linear_system(nnrun, system, steps):
    prepare(nnrun, system, steps)
    keys = {**STATE_SPACE, "model__states": 2, "train__epochs": 0, "data__validation": 0}
    assert share_left(nnrun.train("--out=run", **keys)) < 1e-3


@pytest.mark.parametrize(
    ("system", "steps", "noise", "limit"),
    [
        (saturation, 200, 0.01, 0.08),
        (dead_time, 900, 0.005, 0.08),
        (oversampled, 3000, 0.02, 0.08),
        (coupled, 600, 0.002, 0.02),
    ],
)
def test_a_state_space_model_by_default(nnrun, system, steps, noise, limit):
    prepare(nnrun, system, steps, noise)
    assert share_left(nnrun.train("--out=run", **STATE_SPACE)) < limit
    if system is dead_time:
        assert "# delays = [0, 20]" in Path("run/job.toml").read_text()


def test_the_model_file_holds_the_equations(nnrun):
    np = pytest.importorskip("numpy")
    load_file = pytest.importorskip("safetensors.numpy").load_file
    prepare(nnrun, coupled, 200)
    keys = {"model__time_scale": 4, "model__warmup": 6, "model__delays": 0, "data__scale": "none"}
    nnrun.train("--out=run", train__epochs=4, **STATE_SPACE, **keys)
    w, rows = load_file("run/model.safetensors"), np.loadtxt("test.csv", delimiter=",", skiprows=1)

    def sums(layer, **sources):
        return w[f"{layer}.bias"] + sum(it @ w[f"{layer}.weight.{n}"] for n, it in sources.items())

    for options, measured in ([], 6), (["--one-step"], len(rows)):
        x, h, error, expected = np.zeros(4), np.zeros(4), np.zeros(2), []
        for step, row in enumerate(rows):
            x = x + sums("state", input=rows[max(step - 1, 0), :2], state=x, layer1=h) / 4
            x = x + error @ w["state.weight.output"]
            h = np.tanh(sums("layer1", input=row[:2], state=x))
            expected.append(sums("output", input=row[:2], state=x, layer1=h))
            error = (row[2:] - expected[-1]) * (step < measured)
        predicted = np.array(nnrun.predict("run", "test.csv", *options)[7:], float)
        assert predicted == pytest.approx(np.array(expected[6:]), abs=1e-9)


def test_spans_feed_back_a_warm_up_after_each(nnrun):
    prepare(nnrun, saturation, 60)
    keys = {"model__feedback": 1, "model__hidden": "[]", "model__warmup": 2, "data__scale": "none"}
    keys |= {"data__validation": 0, "train__optimizer": "lm", "train__epochs": 1}
    nnrun.train("--out=run", train__spans=3, **keys)
    w = pytest.importorskip("safetensors.numpy").load_file("run/model.safetensors")
    gain, pole, bias = (
        w[f"layer1.{it}"].item() for it in ["weight.input", "weight.layer1", "bias"]
    )
    last, errors = 0, []
    for step, (u, y) in enumerate(saturation(random.Random(0), 60)):
        own = gain * u + pole * last + bias
        errors.append(own - y)
        last = y if step % 5 < 2 else own
    loss = sum(it * it for it in errors[2:]) / 58
    assert float(nnrun.history("run")[0]["train_loss"]) == pytest.approx(loss)


def test_resume_within_the_spans_and_other_backends_give_the_same_model(nnrun, has_opencl):
    prepare(nnrun, saturation, 200, 0.01)
    keys = {**STATE_SPACE, "train__spans": "[2, 9]", "train__span_epochs": 3}
    whole = nnrun.train("--out=whole", train__epochs=9, **keys)["fingerprint"]
    nnrun.train("--out=run", "--backend=reference", train__epochs=4, **keys)
    assert nnrun.resume("run", train__epochs=9)["fingerprint"] == whole
    if has_opencl:
        assert nnrun.train("--backend=opencl", train__epochs=9, **keys)["fingerprint"] == whole


def test_the_search_tries_every_family_and_scores_out_of_fold(nnrun):
    prepare(nnrun, saturation, 200, 0.01)
    summary = nnrun.train("--out=run", train__epochs=30, search__folds=3, **SIMULATION)
    tried = trials()
    families = {(it["model.kind"], it["model.hidden"] == "[]", it["model.cell"]) for it in tried}
    assert families >= {
        ("state_space", True, ""),
        ("state_space", False, ""),
        ("chain", False, "dense"),
        ("chain", False, "gru"),
    }
    ranked = sorted((float(it["error"]), float(it["weight"])) for it in tried if it["error"])
    taken = sum(weight > 0 for _, weight in ranked)
    assert [weight for _, weight in ranked[:taken]] == pytest.approx([1 / taken] * taken)
    assert summary["metrics"]["validation"]["rmse"] == pytest.approx(ranked[0][0], rel=0.2)
    assert summary["combine"] == "median"
    assert share_left(summary) < 0.06


def train_kinds(nnrun, kinds, *options, **keys):
    keys |= {**SIMULATION, "train__epochs": 12, "search__folds": 2, "search__blend": "true"}
    return nnrun.train(*options, search__over=f'{{ "model.kind" = {kinds} }}', **keys)


def test_each_network_of_a_blend_runs_as_it_does_alone(nnrun):
    prepare(nnrun, saturation, 200, 0.03)
    runs = {"a": ["state_space"], "b": ["chain"], "both": ["state_space", "chain"]}
    for folder, kinds in runs.items():
        train_kinds(nnrun, kinds, f"--out={folder}", model__warmup=10)
    assert [float(it["weight"]) for it in trials("both")] == [0.5, 0.5]
    for options in [], ["--one-step"]:
        a, b, both = (
            [float(y) for (y,) in nnrun.predict(it, "test.csv", *options)[11:]] for it in runs
        )
        assert both == pytest.approx([(x + y) / 2 for x, y in zip(a, b, strict=True)])

    nnrun.write_table("blind.csv", ["u", "y"], [[0.1, ""]] * 12)
    assert "lacks 10 measured outputs" in nnrun("predict", "both", "blind.csv").stderr
    further = nnrun.train("--out=further", model__start_from="both", train__epochs=2)
    assert further["metrics_before"]["test"]["rmse"] == pytest.approx(
        json.loads(Path("both/run.json").read_text())["metrics"]["test"]["rmse"]
    )


def test_training_further_keeps_the_median(nnrun):
    prepare(nnrun, saturation, 200, 0.03)
    first = nnrun.train("--out=run", train__epochs=3, ensemble__members=3, **SIMULATION, **ONE)
    further = nnrun.train(model__start_from="run", train__epochs=2)
    assert further["combine"] == "median"
    before = further["metrics_before"]["test"]["rmse"]
    assert before == pytest.approx(first["metrics"]["test"]["rmse"])


def test_a_stretch_that_no_other_fold_foresees_counts_by_its_root(nnrun):
    prepare(nnrun, resonance, 420, 0.01)
    rows = list(resonance(random.Random(0), 420))
    # The last of the five stretches has a lasting error of 0.3.
    rows = [(u, y + 0.3 * (step >= 340)) for step, (u, y) in enumerate(rows)]
    nnrun.write_table("data.csv", ["u", "y"], rows)
    keys = {**SIMULATION, **ONE, "model__warmup": 20, "search__folds": 5, "train__epochs": 10}
    summary = nnrun.train("--out=run", **keys)
    assert float(trials()[0]["error"]) < 0.7 * summary["metrics"]["validation"]["rmse"]


def test_a_blend_is_the_same_on_other_backends_and_several_devices(nnrun):
    prepare(nnrun, saturation, 200, 0.03)
    places = [["--backend=cpu"], ["--backend=cpu", "--devices=0,0,0"], ["--backend=reference"]]
    runs = [train_kinds(nnrun, ["state_space", "chain"], *it, model__warmup=10) for it in places]
    assert len({it["fingerprint"] for it in runs}) == 1


@pytest.mark.parametrize(("noise", "weights"), [(0.25, [0, 1]), (0.05, [1, 0])])
def test_a_larger_model_must_be_clearly_better_to_be_a_finalist(nnrun, noise, weights):
    prepare(nnrun, saturation, 1500, noise)
    keys = {**SIMULATION, **STATE_SPACE, "model__states": 2, "train__epochs": 20}
    keys |= {"search__over": '{ "model.hidden" = [[8], []] }', "search__finalists": 1}
    nnrun.train("--out=run", search__folds=2, search__screening_folds=1, **keys)
    larger, smaller = trials()
    assert float(larger["screening_error"]) < float(smaller["screening_error"])
    assert [float(it["weight"]) for it in (larger, smaller)] == weights


def test_nothing_of_the_test_record_reaches_the_model(nnrun):
    prepare(nnrun, saturation, 120, 0.01)
    keys = {**SIMULATION, "train__epochs": 3, "search__folds": 2}
    with_test = nnrun.train(**keys)["fingerprint"]
    assert nnrun.train(data__test=0, **keys)["fingerprint"] == with_test


def test_a_candidate_that_blows_up_is_dropped(nnrun):
    prepare(nnrun, resonance, 300)
    keys = {**SIMULATION, "model__feedback": "1:2", "model__hidden": "[]", "train__epochs": 1}
    keys |= {"train__optimizer": "adam", "train__schedule": "constant", "train__window": 30}
    keys |= {"train__spans": 2, "train__batch": "full", "search__folds": 1}
    grid = '{ "train.learning_rate" = [3.0, 1e-4] }'
    nnrun.train("--out=run", search__over=grid, **keys)
    assert [(it["error"] != "", float(it["weight"])) for it in trials()] == [(False, 0), (True, 1)]
    nnrun("job.toml", search__over='{ "train.learning_rate" = [3.0] }', status=4, **keys)


def test_a_stopped_search_resumes_to_the_same_model(nnrun):
    prepare(nnrun, saturation, 150, 0.01)
    keys = {**SIMULATION, "train__epochs": 14, "search__folds": 2, "search__screening_folds": 1}
    keys |= {"search__screening_epochs": 6, "search__finalists": 2}
    whole = nnrun.train("--out=whole", **keys)
    epochs = sorted(it["epochs_run"] for it in whole["members"])
    assert epochs[0] == 0 and 6 in epochs and epochs[-1] == 14
    command = nnrun.command("job.toml", "--out=run", "--quiet", train__checkpoint_every=0, **keys)
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as running:
        while running.poll() is None and not Path("run/checkpoint.safetensors").exists():
            time.sleep(0.005)
        running.kill()
    assert nnrun.resume("run")["fingerprint"] == whole["fingerprint"]
    shutil.copytree("whole", "again")
    assert nnrun.resume("again")["fingerprint"] == whole["fingerprint"]


def test_records_with_holes_many_sequences_or_hardly_any_rows(nnrun):
    prepare(nnrun, saturation, 400, 0.01)
    rows = list(saturation(random.Random(3), 400))
    gappy = [[n // 40, u, "" if n % 7 == 3 else y] for n, (u, y) in enumerate(rows)]
    nnrun.write_table("runs.csv", ["run", "u", "y"], gappy)
    keys = {**SIMULATION, "search__effort": "quick"}
    own = {"data__train": "runs.csv", "data__sequence": "run", "data__test": 0.2}
    assert share_left(nnrun.train(**keys, **own)) < 0.1
    nnrun.write_table("data.csv", ["u", "y"], rows[:15])
    assert share_left(nnrun.train(**SIMULATION)) < 1


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"model__states": 2}, 'only model.kind = "state_space"'),
        ({**STATE_SPACE, "model__cell": "gru"}, "plain dense layers"),
        ({**STATE_SPACE, "model__warmup": 0}, "at least one measured output"),
        ({**STATE_SPACE, "data__task": "classification"}, "the targets are classes"),
        ({**SIMULATION, "model__readout": "last"}, "predicts every step"),
        ({**SIMULATION, "train__feedback_mode": "open"}, "judged by its free run"),
        ({**SIMULATION, "ensemble__per_target": "true"}, "share one state"),
        ({"model__cell": "gru", "train__spans": 5}, "no feedback"),
    ],
)
def test_refusals(nnrun, keys, cause):
    nnrun.write_table("data.csv", ["u", "y"], [[step % 7, step % 3] for step in range(60)])
    Path("job.toml").write_text('[data]\ntrain = "data.csv"\ntargets = ["y"]\n')
    assert cause in nnrun("check", "job.toml", status=2, **keys).stderr


def test_the_option_sets_the_task(nnrun):
    prepare(nnrun, resonance, 100)
    facts = nnrun("check", "data.csv", "--targets=y", "--task=simulation", "--json").stdout
    assert "linear state space of order 2" in json.dumps(json.loads(facts))
