"""`predict --interval`, and what a run says of its intervals and probabilities."""

import math
import random
import statistics
import subprocess
from pathlib import Path

import pytest
from test_report import Page
from test_targets import CPU, LINE, numbers, plain_job, predicted, table, write  # noqa: F401


def noisy(seed=2):
    """The noise grows from 0.1 to 2.1 with the value."""
    draw = random.Random(seed)
    return lambda a, b: 10 * a + (1.1 + a) * draw.gauss(0, 1)


def covers(row, measured, name="y"):
    return float(row[f"{name}_low"]) <= measured <= float(row[f"{name}_high"])


def width(row):
    return float(row["y_high"]) - float(row["y_low"])


@pytest.mark.parametrize(
    "keys", [{"data__validation": 0.4}, {"search__folds": 3}], ids=["validation", "folds"]
)
def test_intervals_cover_their_level_and_the_run_says_so(nnrun, keys):
    write(nnrun, 4000, y=noisy())
    summary = nnrun.train("--out=run", data__test=0.4, **keys, **LINE)
    tested, page = table(Path("run/predictions.csv").read_text()), Page()
    drawn = page.marks("coverage", "dots")
    for level in [0.5, 0.99, 0.9]:
        rows = predicted(nnrun, "--interval", level)
        own = [(rows[int(it["row"]) - 1], float(it["y_measured"])) for it in tested]
        share = statistics.fmean(covers(*it) for it in own)
        assert share == pytest.approx(level, abs=0.1 * math.sqrt(level * (1 - level)))
        assert pytest.approx((level, share), abs=0.002) in drawn
    assert list(rows[0]) == ["y", "y_low", "y_high", "outside_range"]
    assert summary["intervals"]["coverage"] == share
    mean_width = statistics.fmean(width(row) for row, _ in own)
    assert summary["intervals"]["per_target"]["y"]["mean_width"] == pytest.approx(mean_width)
    rows.sort(key=lambda row: float(row["y"]))
    assert width(rows[-400]) > 3 * width(rows[400])


@pytest.mark.parametrize("keys", [{}, {"search__folds": 3}], ids=["validation", "folds"])
def test_test_rows_have_no_say_in_them(nnrun, keys):
    write(nnrun, 200, y=noisy())
    first = nnrun.train("--out=run", **keys, **LINE)
    rows = table(Path("data.csv").read_text())
    for it in table(Path("run/predictions.csv").read_text()):
        rows[int(it["row"]) - 1]["y"] = 11
    nnrun.write_table("data.csv", ["a", "b", "y"], [row.values() for row in rows])
    later = nnrun.train(**keys, **LINE)
    assert later["fingerprint"] == first["fingerprint"]
    assert later["intervals"]["coverage"] < 0.5 < first["intervals"]["coverage"]


def test_they_stay_within_the_bounds_and_take_no_name_that_is_taken(nnrun):
    write(nnrun, 200, y=noisy(), y_low=lambda a, b: max(0, b))
    nnrun.train("--out=run", "--targets=y,y_low", model__bounds="{ y = [-inf, 9] }", **LINE)
    rows = predicted(nnrun, "--interval=0.9")
    assert list(rows[0])[:5] == ["y", "y_low", "y_low_", "y_high", "y_low_low"]
    assert max(numbers(rows, "y_high")) == 9 and min(numbers(rows, "y_low_low")) == 0


def test_rows_unlike_the_training_rows_are_marked(nnrun):
    many = iter(range(10**6))
    kinds = {"few": lambda a, b: "xy"[a > 0], "many": lambda a, b: f"k{next(many) % 40}"}
    write(nnrun, 400, **kinds, fixed=lambda a, b: 0.1, y=noisy())
    nnrun.train("--out=run", train__optimizer="adam", train__epochs=1, **CPU)
    assert set(numbers(predicted(nnrun, "--interval=0.9"), "outside_range")) == {0}
    usual = {"a": 0, "b": 0, "few": "x", "many": "k7", "fixed": 0.1}
    changes = [{"a": 1.1}, {"b": ""}, {"a": 1.3}, {"b": -2}, {"few": "z"}, {"many": "k77"}]
    changes.append({"fixed": 0.2})
    nnrun.write_table("new.csv", list(usual), [(usual | it).values() for it in changes])
    rows = predicted(nnrun, "--interval=0.9", file="new.csv")
    assert numbers(rows, "outside_range") == [0, 0, 1, 1, 1, 1, 1]


@pytest.mark.parametrize(
    ("keys", "options", "said"),
    [
        ({}, ["--interval=90"], "between 0 and 1"),
        ({}, ["--interval=nan"], "between 0 and 1"),
        ({"data__validation": 0}, ["--interval=0.9"], 'no held-out errors for "y"'),
        ({"data__targets": "side"}, ["--interval=0.9"], "--probabilities"),
        ({"model__feedback": 1}, ["--interval=0.9", "--one-step"], "free run"),
    ],
)
def test_what_has_no_interval_is_refused(nnrun, keys, options, said):
    write(nnrun, 100, y=noisy(), side=lambda a, b: "xy"[a > 0])
    nnrun.train("--out=run", train__epochs=1, **keys, **CPU)
    done = nnrun("predict", "run", "data.csv", *options, status=2, **CPU)
    assert said in done.stderr and done.stdout == ""


def test_a_stream_gets_the_intervals_of_a_file(nnrun):
    write(nnrun, 200, y=noisy())
    nnrun.train("--out=run", model__delays="0:2", **LINE)
    command = nnrun.command("predict", "run", "-", "--interval=0.9", **CPU)
    streamed = subprocess.check_output(command, input=Path("data.csv").read_text(), text=True)
    assert table(streamed) == predicted(nnrun, "--interval=0.9")


def test_a_level_beyond_the_held_out_rows_draws_a_warning(nnrun):
    write(nnrun, 200, y=noisy())
    nnrun.train("--out=run", **LINE)
    for level, warns in [(0.9, False), (0.99, True)]:
        said = nnrun("predict", "run", "data.csv", "--interval", level, **CPU).stderr
        assert ("extrapolated" in said) == warns


def test_the_reliability_plot_has_the_test_rows_probabilities(nnrun):
    draw = random.Random(3)
    write(nnrun, 1000, y=lambda a, b: int(a + draw.gauss(0, 0.5) > 0))
    summary = nnrun.train("--out=run", train__epochs=10, train__learning_rate=0.02, **CPU)
    chances, bins = numbers(predicted(nnrun, "--probabilities"), "p_1"), {}
    for it in table(Path("run/predictions.csv").read_text()):
        chance = chances[int(it["row"]) - 1]
        bins.setdefault(int(10 * chance), []).append((chance, int(it["y_measured"])))
    means = [tuple(map(statistics.fmean, zip(*bins[it], strict=True))) for it in sorted(bins)]
    assert Page().marks("reliability", "dots") == [pytest.approx(it, abs=0.002) for it in means]
    assert summary["intervals"] is None


def test_a_sparse_target_costs_the_others_nothing(nnrun):
    write(nnrun, 300, y=noisy(), rare=lambda a, b: b if a > 0.9 else "")
    summary = nnrun.train("--out=run", data__targets='["y", "rare"]', **LINE)
    assert list(summary["intervals"]["per_target"]) == ["y"]
    done = nnrun("predict", "run", "data.csv", "--interval=0.8", **CPU)
    assert 'had "rare", so its interval is unbounded' in done.stderr
    for row in table(done.stdout):
        assert 0 < width(row) < 10
        assert (float(row["rare_low"]), float(row["rare_high"])) == (-math.inf, math.inf)
    nnrun("export", "run", "net.c", "--interval=0.8")
    subprocess.run(["cc", "-Werror", "-c", "net.c"], check=True)
