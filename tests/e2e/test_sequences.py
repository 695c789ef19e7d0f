"""Networks with taps and state, as a user meets them."""

import json
import math
import random
import re
import struct
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples/custom-network"
HEADER = ["run", "t", "u", "y"]
NARX = {"model__delays": "0:1", "model__feedback": "1:2"}
NETWORKS = {
    "taps": {"model__delays": "-2:3"},
    "narx": NARX,
    "gru": {"model__cell": "gru"},
    "lstm": {"model__cell": "lstm", "model__hidden": "4,3", "model__delays": "0:1"},
}
each_network = pytest.mark.parametrize("network", NETWORKS.values(), ids=NETWORKS)


def records(lengths):
    """Runs of a first-order lag."""
    draw, rows = random.Random(3), []
    for run, length in enumerate(lengths):
        y = draw.uniform(-1, 1)
        for step in range(length):
            u = draw.uniform(-1, 1)
            y = 0.6 * y + u
            rows.append([f"r{run}", step, u, y])
    return rows


ROWS = records([12, 30, 7, 19, 25, 9, 14, 21, 8, 16, 11, 27])


def train(nnrun, *words, rows=ROWS, **keys):
    nnrun.write_table("data.csv", HEADER, rows)
    return nnrun.train(*words, **{"data__sequence": "run", "data__time": "t", **keys})


def ask(nnrun, rows, *options):
    nnrun.write_table("query.csv", HEADER, rows)
    return nnrun.predict("run", "query.csv", *options)[1:]


def rmse(answers, rows):
    errors = [
        float(answer[2]) - row[3]
        for answer, row in zip(answers, rows, strict=True)
        if answer[2] and row[3] != ""
    ]
    return math.sqrt(sum(error**2 for error in errors) / len(errors))


@each_network
def test_a_sequence_predicts_the_same_bits_in_any_company(nnrun, network):
    train(nnrun, "--out=run", **network)
    together = ask(nnrun, ROWS)
    assert [answer[:2] for answer in together] == [[str(row[1]), row[0]] for row in ROWS]
    for run in ("r0", "r2", "r11"):
        alone = ask(nnrun, [row for row in ROWS if row[0] == run])
        assert alone == [answer for answer in together if answer[1] == run]
    interleaved = ask(nnrun, sorted(ROWS, key=lambda row: row[1]))
    assert interleaved == sorted(together, key=lambda answer: int(answer[0]))


@each_network
def test_a_gap_or_a_dropped_row_ends_a_sequence(nnrun, network):
    train(nnrun, "--out=run", data__missing="drop", **network)
    before, lost, after = ROWS[12:22], ROWS[22], ROWS[23:42]
    first, second = ask(nnrun, before), ask(nnrun, after)
    assert ask(nnrun, before + after) == first + second
    assert ask(nnrun, [*before, [*lost[:2], "", 0], *after]) == [*first, ["10", "r1", ""], *second]
    assert ask(nnrun, [*before, lost, *after])[11:] != second


@each_network
def test_held_out_rows_do_not_reach_training(nnrun, network):
    rows = records([100])
    split = train(nnrun, rows=rows, data__validation=0, data__test=0.3, **network)
    nnrun.write_table("end.csv", HEADER, rows[70:])
    apart = train(nnrun, rows=rows[:70], data__validation=0, data__test="end.csv", **network)
    assert split["fingerprint"] == apart["fingerprint"]
    assert split["metrics"]["train"] == apart["metrics"]["train"]


def test_free_run_reads_only_the_warmups_outputs(nnrun):
    train(nnrun, "--out=run", model__warmup=3, **NARX)
    rows = ROWS[:12]
    free = ask(nnrun, rows)
    assert [answer[2] != "" for answer in free] == [False] * 3 + [True] * 9
    for later in ("", 99, 1e300, "inf", "broken"):
        assert ask(nnrun, rows[:3] + [[*row[:3], later] for row in rows[3:]]) == free
    assert ask(nnrun, [*rows[:2], [*rows[2][:3], 0.5], *rows[3:]])[3] != free[3]

    one_step = ask(nnrun, rows, "--one-step")
    changed = ask(nnrun, [*rows[:6], [*rows[6][:3], 0.5], *rows[7:]], "--one-step")
    assert one_step[3] == free[3] and one_step[4] != free[4]
    assert [step for step in range(12) if changed[step] != one_step[step]] == [7, 8]

    for step, options in ((2, []), (6, ["--one-step"])):
        nnrun.write_table("broken.csv", HEADER, [*rows[:step], [*rows[step][:3], "?!"], rows[9]])
        refused = nnrun("predict", "run", "broken.csv", *options, status=2)
        assert f"broken.csv:{step + 2}" in refused.stderr

    nnrun.write_table("two.csv", [*HEADER, "u2", "y2"], [[*row, 0, 0] for row in rows])
    renamed = ["predict", "run", "two.csv", "--column=u=u2"]
    assert "--column y=NAME" in nnrun(*renamed, status=2).stderr
    assert "warning" not in nnrun(*renamed, "--column=y=y").stderr
    assert "warning" not in nnrun(*renamed, "--column=y=y2").stderr

    nnrun.write_table("inputs.csv", HEADER[:3], [row[:3] for row in rows])
    assert "warm-up" in nnrun("predict", "run", "inputs.csv").stderr
    assert '"y"' in nnrun("predict", "run", "inputs.csv", "--one-step", status=2).stderr


def test_metrics_are_those_of_the_predictions(nnrun):
    rows = [[*row[:3], "" if row[1] % 5 == 4 else row[3]] for row in ROWS]
    nnrun.write_table("test.csv", HEADER, rows[:42])
    keys = {"data__test": "test.csv", "data__validation": 0, "data__score_from": 6, **NARX}
    metrics = train(nnrun, "--out=run", rows=rows[42:], **keys)["metrics"]
    assert metrics["train"]["rmse"] == pytest.approx(rmse(ask(nnrun, rows[42:]), rows[42:]))
    scored = [[*row[:3], "" if row[1] < 5 else row[3]] for row in rows[:42]]
    assert metrics["test"]["rmse"] == pytest.approx(rmse(ask(nnrun, rows[:42]), scored))
    one_step = rmse(ask(nnrun, rows[:42], "--one-step"), scored)
    assert metrics["test"]["one_step_rmse"] == pytest.approx(one_step)


def test_what_the_warmup_uses_up_is_told_once(nnrun):
    nnrun.write_table("data.csv", [*HEADER, "w"], [[*row, int(row[1] < 8)] for row in ROWS])
    keys = {"data__sequence": "run", "data__validation": 0, "data__test": 0, "model__cell": "gru"}
    told = nnrun("job.toml", model__warmup=8, **keys).stderr
    assert told.count("warm-up") == 1 and "2 training sequences" in told
    refused = nnrun("job.toml", status=2, model__warmup=8, data__sample_weight="w", **keys)
    assert "no training sequence has a weight above 0" in refused.stderr


def test_a_loop_that_never_closes_draws_a_warning(nnrun):
    assert "closed loop" in nnrun("check", "job.toml", train__open_epochs=5, **NARX).stderr
    assert "closed loop" not in nnrun("check", "job.toml", train__open_epochs=4, **NARX).stderr


def test_a_simulation_that_blows_up_names_the_step(nnrun):
    doubling = [
        [f"r{run}", step, step % 2, (run - 5.5) * 2**step] for run in range(12) for step in range(4)
    ]
    keys = {"model__hidden": "[]", "model__feedback": 1, "train__learning_rate": 0.1}
    train(nnrun, "--out=run", rows=doubling, train__epochs=200, train__patience=0, **keys)
    rows = [["calm", 0, 0, 1], ["calm", 1, 1, ""]] + [
        ["long", step, step % 2, 4] for step in range(400)
    ]
    nnrun.write_table("query.csv", HEADER, rows)
    message = nnrun("predict", "run", "query.csv", status=4).stderr
    step = int(re.search(r"step (\d+)", message)[1])
    assert all(math.isfinite(float(answer[2])) for answer in ask(nnrun, rows[2 : step + 1])[1:])
    nnrun.write_table("query.csv", HEADER, rows[2 : step + 2])
    nnrun("predict", "run", "query.csv", status=4)


def test_a_member_whose_free_run_explodes_is_left_out_unless_all_do(nnrun):
    # After one large step a linear loop is stable for some seeds only. In f64 none overflows.
    keys = {"model__hidden": "[]", "model__feedback": "1:2", "train__feedback_mode": "open"}
    keys |= {"data__validation": 0, "data__test": 0, "precision": "f64", "train__epochs": 1}
    nnrun.write_table("data.csv", HEADER, records([200]))

    def run(*words, **more):
        done = nnrun("job.toml", "--json", *words, data__sequence="run", data__time="t", **more)
        return json.loads(done.stdout), done.stderr

    whole, warnings = run("--out=run", ensemble__members=8, train__learning_rate=0.5, **keys)
    lost = [member for member in whole["members"] if not member["in_model"]]
    assert 0 < len(lost) <= 5 and whole["metrics"]["train"]["rmse"] < 100
    for member in whole["members"]:
        alone, own_warnings = run(seed=member["seed"], train__learning_rate=0.5, **keys)
        assert alone["fingerprint"] == member["fingerprint"]
        is_named = f"(seed {member['seed']}) is left out" in warnings
        assert ("blows up at step" in own_warnings) == is_named == (member in lost)
    assert json.loads(nnrun("verify", "run", "--json").stdout)["identical"]

    hopeless, warnings = run(ensemble__members=8, train__learning_rate=1, **keys)
    assert all(member["in_model"] for member in hopeless["members"])
    assert "the simulation of the train rows blows up" in warnings


def test_one_label_for_a_sequence(nnrun):
    labelled = [[*row[:3], "odd" if int(row[0][1:]) % 2 else "even"] for row in ROWS]
    keys = {"model__cell": "gru", "model__readout": "last", "data__missing": "drop"}
    everywhere = train(nnrun, "--out=run", rows=labelled, **keys)
    is_last = [after[1] == 0 for after in ROWS[1:]] + [True]
    at_the_end = [
        [*row[:3], row[3] if last else ""] for row, last in zip(labelled, is_last, strict=True)
    ]
    assert train(nnrun, rows=at_the_end, **keys)["fingerprint"] == everywhere["fingerprint"]
    answers = ask(nnrun, labelled + [["lost", 0, "", ""]])
    assert [answer[1] for answer in answers] == [f"r{run}" for run in range(12)] + ["lost"]
    assert [answer[2] in ("odd", "even") for answer in answers] == [True] * 12 + [False]
    assert ask(nnrun, [*ROWS[:4], ["r0", 4, "", ""], *ROWS[5:12]]) == ask(nnrun, ROWS[5:12])


def test_a_model_without_feedback_reads_no_target(nnrun):
    train(nnrun, "--out=run", model__cell="gru", model__warmup=2)
    assert ask(nnrun, [[*row[:3], "unknown"] for row in ROWS]) == ask(nnrun, ROWS)


def write_npy(name, shape, numbers):
    header = f"{{'descr': '<f8', 'fortran_order': False, 'shape': {shape}, }}\n".encode()
    start = b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header
    Path(name).write_bytes(start + struct.pack(f"<{len(numbers)}d", *numbers))


@pytest.mark.parametrize(
    "readout, y_shape", [("step", (12, 5, 1)), ("step", (12, 5)), ("mean", (12,))]
)
def test_arrays_files_and_a_column_give_the_same_sequences(nnrun, readout, y_shape):
    rows = records([5] * 12)
    if readout == "mean":
        rows = [[*row[:3], rows[index // 5 * 5][3]] for index, row in enumerate(rows)]
    write_npy("x.npy", (12, 5, 2), [cell for row in rows for cell in row[1:3]])
    write_npy("y.npy", y_shape, [row[3] for row in rows][:: 5 if readout == "mean" else 1])
    nnrun.write_table("all.csv", ["run", "x1", "x2", "y1"], rows)
    for run in range(12):
        nnrun.write_table(
            f"run{run:02}.csv", ["x1", "x2", "y1"], [row[1:] for row in rows[5 * run : 5 * run + 5]]
        )
    keys = {"model__cell": "gru", "model__readout": readout, "data__targets": "y1"}
    keys |= {"data__split": "sequences", "data__test": 0.2}
    arrays = '{ x = "x.npy", y = "y.npy" }'
    from_arrays = nnrun.train("--out=arrays", data__train=arrays, **keys)
    assert nnrun.train(data__train="run*.csv", **keys)["fingerprint"] == from_arrays["fingerprint"]
    nnrun.train("--out=column", data__train="all.csv", data__sequence="run", **keys)
    assert nnrun.predict("arrays", "x.npy") == [
        row[1:] for row in nnrun.predict("column", "all.csv")
    ]
    if readout == "mean":
        refused = nnrun(
            "job.toml", status=2, data__train=arrays, data__targets="y1", model__cell="gru"
        )
        assert "model.readout" in refused.stderr


@pytest.mark.parametrize("missing", ["drop", "mean", "error"])
def test_padding_is_no_missing_input(nnrun, missing):
    draw, lengths = random.Random(1), [5, 2, 4, 1] * 3
    runs = [[draw.random() for _ in range(length)] for length in lengths]
    write_npy("x.npy", (12, 5, 1), [cell for run in runs for cell in (run + [math.nan] * 4)[:5]])
    write_npy("y.npy", (12,), lengths)
    rows = [[index, cell, len(run)] for index, run in enumerate(runs) for cell in run]
    nnrun.write_table("all.csv", ["run", "x1", "y1"], rows)
    keys = {"model__cell": "gru", "model__readout": "last", "data__targets": "y1"}
    keys |= {"data__missing": missing}
    arrays = '{ x = "x.npy", y = "y.npy", layout = "sequences" }'
    assert "24 steps of padding" in nnrun("job.toml", "--out=a", data__train=arrays, **keys).stderr
    nnrun.train("--out=b", data__train="all.csv", data__sequence="run", **keys)
    assert nnrun.predict("a", "x.npy") == [row[1:] for row in nnrun.predict("b", "all.csv")]


@pytest.mark.parametrize(
    "keys",
    [
        {**NARX, "train__open_epochs": 3, "train__batch": 3},
        {"model__cell": "lstm", "model__dropout": 0.2, "train__window": 8, "train__truncate": 3},
    ],
)
def test_resuming_changes_no_bit(nnrun, keys):
    whole = train(nnrun, train__epochs=6, **keys)
    train(nnrun, "--out=run", train__epochs=2, **keys)
    assert "train.truncate" in nnrun("resume", "run", status=2, train__truncate=2).stderr
    assert nnrun.resume("run", train__epochs=6)["fingerprint"] == whole["fingerprint"]


def custom(nnrun, *words, status=0, **keys):
    if not Path("sequences.csv").exists():
        subprocess.check_call(
            [sys.executable, EXAMPLE / "generate.py", ".", "--sequences=24", "--steps=70"]
        )
    return nnrun(
        EXAMPLE / "job.toml", "--json", *words, status=status, data__train="sequences.csv", **keys
    )


@pytest.mark.parametrize("backend", ["cpu", "opencl"])
def test_the_custom_example_has_one_fingerprint(nnrun, backend):
    if not re.search(rf"^{backend} .*\n  device", nnrun("backends").stdout, re.MULTILINE):
        pytest.skip(f"there is no {backend} device")
    expected = json.loads(custom(nnrun, "--backend=reference", "--out=run").stdout)
    assert expected["parameters"] == 48
    losses = [float(row["train_loss"]) for row in nnrun.history("run")]
    assert losses[-1] < losses[0] / 2
    assert (
        json.loads(custom(nnrun, f"--backend={backend}").stdout)["fingerprint"]
        == expected["fingerprint"]
    )


def test_a_custom_network_resumes_and_keeps_its_wiring(nnrun):
    keys = {"backend__name": "reference", "layers__l1__size": 2, "train__schedule_epochs": 4}
    whole = json.loads(custom(nnrun, train__epochs=4, **keys).stdout)
    custom(nnrun, "--out=run", train__epochs=2, **keys)
    assert "layers.l2.from" in nnrun("resume", "run", status=2, layers__l2__from__p2=2).stderr
    assert nnrun.resume("run", train__epochs=4)["fingerprint"] == whole["fingerprint"]
    assert Path("run/job.toml").read_text().count("# source = delays") == 1


@pytest.mark.parametrize(
    "keys, parts",
    [
        ({"layers__l1__from__l3": 0}, ["l1", "l3", "delay"]),
        ({"layers__l1__from__p3": 0}, ["l1", '"p3"']),
        ({"layers__l2__size": 2}, ["l2", "3"]),
        ({"layers__l3__from__l1": -1}, ["l3", "l1"]),
        ({"inputs__p2": "c,a"}, ["inputs.p2", "already listed in inputs.p1"]),
    ],
)
def test_mistakes_in_a_custom_network_name_the_layers(nnrun, keys, parts):
    message = custom(nnrun, status=2, **keys).stderr
    assert all(part in message for part in parts), message


def test_a_series_is_forecast_from_its_own_past_alone(nnrun):
    series = [[step, math.sin(step / 2)] for step in range(200)]
    nnrun.write_table("data.csv", ["t", "y"], series)
    keys = {"data__time": "t", "model__hidden": "[]", "train__learning_rate": 0.05}
    assert "model.feedback" in nnrun("job.toml", status=2, **keys).stderr

    keys |= {"model__feedback": "1:2", "train__feedback_mode": "open", "train__patience": 0}
    summary = nnrun.train("--out=run", train__epochs=600, train__batch="full", **keys)
    assert summary["parameters"] == 3
    future = [*series[:2], *([step, ""] for step in range(2, 12))]
    nnrun.write_table("future.csv", ["t", "y"], future)
    forecast = [float(row[1]) for row in nnrun.predict("run", "future.csv")[3:]]
    assert forecast == pytest.approx([row[1] for row in series[2:12]], abs=0.01)
