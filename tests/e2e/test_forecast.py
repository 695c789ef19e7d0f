"""Forecasts: their accuracy, their scores, and `nnrun forecast`."""

import csv
import datetime
import io
import json
import math
import random
import statistics
import subprocess
import time
from pathlib import Path

import pytest
from test_export_c import Net
from test_report import Page

JOB = '[backend]\nname = "cpu"\nthreads = 1\n[data]\ntrain = "data.csv"\ntargets = ["y"]\n'
JOB += 'task = "forecast"\n'
SMALL = {"model__hidden": "[4]", "train__epochs": 3}
BRIEF = {"train__epochs": 2, "search__folds": 2, "data__history": 14}
MONDAY = datetime.datetime(2024, 1, 1)
WEEK = [1.0, 1.1, 0.9, 1.2, 1.6, 0.5, 0.4]


def day(number):
    return str((MONDAY + datetime.timedelta(days=number)).date())


def prepare(nnrun, header, rows):
    (nnrun.folder / "job.toml").write_text(JOB)
    nnrun.write_table("data.csv", header.split(","), rows)
    return rows


def prepare_sales(nnrun, days=140):
    """A week, a price that is known ahead, and a measurement that gives the day's sales away."""
    draw, rows = random.Random(0), []
    for step in range(days):
        price = draw.uniform(0, 2)
        y = 50 + 10 * WEEK[step % 7] - 8 * price + draw.gauss(0, 0.3)
        rows.append([day(step), round(price, 3), round(y + 1, 3), round(y, 3)])
    return prepare(nnrun, "date,price,echo,y", rows)


def table(text):
    return list(csv.DictReader(io.StringIO(text)))


def ask(nnrun, command, *words):
    return table(nnrun(command, "run", *words, "--backend=cpu").stdout)


def rmse(pairs):
    return math.sqrt(statistics.fmean((float(a) - float(b)) ** 2 for a, b in pairs))


def test_a_trend_and_a_season_go_on_beyond_the_training_rows(nnrun):
    def course(step):
        return 0.5 * step + 6 * math.sin(2 * math.pi * step / 11)

    draw = random.Random(0)
    prepare(nnrun, "y", [[course(step) + draw.gauss(0, 0.3)] for step in range(260)])
    summary = nnrun.train("--out=run", "--horizon=9")
    assert summary["record"]["data.seasons"] == "[11]"
    assert summary["metrics"]["test"]["rmse"] < 0.45
    ahead = [float(row["y"]) for row in ask(nnrun, "forecast", "data.csv")]
    assert ahead == pytest.approx([course(step) for step in range(260, 269)], abs=0.7)


@pytest.mark.parametrize("has_dates", [True, False])
def test_series_of_very_different_sizes_and_lengths(nnrun, has_dates):
    draw, rows = random.Random(0), []
    for series in range(36):
        for step in range(series, 90):
            y = 10 ** (series % 9 - 2) * WEEK[(step + series) % 7] * draw.gauss(1, 0.02)
            rows.append([series, *[day(step)] * has_dates, y])
    prepare(nnrun, "id,date,y" if has_dates else "id,y", rows)
    nnrun.train("--out=run", "--horizon=7", data__sequence="id", search__folds=2, train__epochs=5)
    ahead = ask(nnrun, "forecast", "data.csv", "--interval=0.9")
    assert len(ahead) == 36 * 7
    for index, row in enumerate(ahead):
        series, step = index // 7, 90 + index % 7
        assert (row["id"], row.get("date", day(step))) == (str(series), day(step))
        usual = 10 ** (series % 9 - 2) * WEEK[(step + series) % 7]
        assert float(row["y"]) == pytest.approx(usual, rel=0.1)
        assert 0.8 * usual < float(row["y_low"]) <= float(row["y_high"]) < 1.2 * usual


def test_only_what_is_known_ahead_is_seen_ahead(nnrun):
    rows = prepare_sales(nnrun)
    assert nnrun.train("--horizon=3", **SMALL)["metrics"]["test"]["rmse"] > 3
    summary = nnrun.train("--out=run", "--horizon=3", data__known_ahead="price", **SMALL)
    assert summary["metrics"]["test"]["rmse"] < 0.7
    assert max(summary["importance"], key=summary["importance"].get) == "price"
    assert 'needs "price"' in nnrun("forecast", "run", "data.csv", status=2).stderr

    planned = [[date, price, "", ""] for date, price, *_ in rows[100:103]]
    nnrun.write_table("planned.csv", ["date", "price", "echo", "y"], rows[:100] + planned)
    whole = ask(nnrun, "predict", "data.csv")
    assert [(it["date"], it["y"]) for it in ask(nnrun, "forecast", "planned.csv")] == [
        (day(99 + step), whole[99][f"y+{step}"]) for step in (1, 2, 3)
    ]
    assert whole[-4]["y+1"] and not whole[-3]["y+1"]


def test_later_rows_change_neither_the_model_nor_an_earlier_forecast(nnrun):
    rows = prepare_sales(nnrun)
    rows[124][3] = rows[123][2] = ""  # Holes mustn't be filled from later rows either.
    runs = []
    for folder, factor in ("a", 1), ("b", 7):
        later = [[date, *(factor * it for it in cells)] for date, *cells in rows[126:]]
        prepare(nnrun, "date,price,echo,y", rows[:126] + later)
        fingerprint = nnrun.train(f"--out={folder}", "--horizon=4", **BRIEF)["fingerprint"]
        lines = table(Path(folder, "predictions.csv").read_text())
        runs.append(
            [
                fingerprint,
                *(it["y"] for it in lines if int(it["row"]) - int(it["steps_ahead"]) < 127),
            ]
        )
    assert runs[0] == runs[1] and len(runs[0]) > 20


@pytest.mark.parametrize(("kind", "season"), [("last_value", 1), ("last_season", 7)])
def test_scores_are_of_every_origin_beside_the_better_naive_forecast(nnrun, kind, season):
    draw, values = random.Random(0), [100.0]
    for step in range(1, 200):
        values.append((values[-1] if season == 1 else 20 * WEEK[step % 7]) + draw.gauss(0, 1))
    prepare(nnrun, "date,y", [[day(step), y] for step, y in enumerate(values)])
    metrics = nnrun.train("--out=run", "--horizon=3", **SMALL)["metrics"]
    lines = table(Path("run/predictions.csv").read_text())
    cells = [(int(it["row"]) - 1, int(it["steps_ahead"])) for it in lines]
    assert sorted(cells) == [(n, k) for n in range(170, 200) for k in (1, 2, 3) if n - k >= 169]
    assert [float(it["y_measured"]) for it in lines] == [values[row] for row, _ in cells]
    test, baseline = metrics["test"], metrics["baseline"]
    assert test["rows"] == 30
    assert test["rmse"] == pytest.approx(rmse((it["y"], it["y_measured"]) for it in lines))
    by_step = [
        rmse((it["y"], it["y_measured"]) for it in lines if it["steps_ahead"] == step)
        for step in "123"
    ]
    assert test["per_target"]["y"]["by_horizon"]["rmse"] == pytest.approx(by_step)
    assert baseline["kind"] == kind
    naive = [(values[row - max(step, season)], values[row]) for row, step in cells]
    assert baseline["rmse"] == pytest.approx(rmse(naive))

    options = ["--json", "--set=data.score_from=171", "--report=again.html"]
    again = json.loads(nnrun("evaluate", "run", "data.csv", *options).stdout)
    assert again["rmse"] == pytest.approx(test["rmse"])
    for page in Page(), Page(".", "again.html"):
        assert "date, from 2024-06" in page.text
        errors = [y for _, y in page.marks("response", "line predicted")]
        assert errors == pytest.approx(by_step, rel=0.02)


def test_one_step_scores_have_the_last_value_as_their_baseline(nnrun):
    draw, values = random.Random(0), [0.0]
    for _ in range(199):
        values.append(values[-1] + draw.gauss(0, 1))
    prepare(nnrun, "y", [[y] for y in values])
    summary = nnrun.train(data__task="regression", model__feedback="1:2", model__hidden="[]")
    naive = rmse(zip(values[169:], values[170:], strict=False))
    assert summary["metrics"]["baseline"]["one_step_rmse"] == pytest.approx(naive)


def test_intervals_widen_with_the_horizon_and_hold_their_share(nnrun):
    draw, values = random.Random(1), [0.0]
    for _ in range(2999):
        values.append(values[-1] + draw.gauss(0, 1))
    prepare(nnrun, "y", [[y - 500] for y in values])
    summary = nnrun.train("--out=run", "--horizon=4", **BRIEF)
    assert summary["intervals"]["coverage"] == pytest.approx(0.9, abs=0.05)
    ahead = ask(nnrun, "forecast", "data.csv", "--interval=0.9")
    widths = [float(it["y_high"]) - float(it["y_low"]) for it in ahead]
    assert widths == pytest.approx([3.29 * math.sqrt(step) for step in (1, 2, 3, 4)], rel=0.25)


def month_end(number):
    first = datetime.date(2020 + (number + 1) // 12, (number + 1) % 12 + 1, 1)
    return str(first - datetime.timedelta(days=1))


def last_weekday(number):
    end = datetime.date.fromisoformat(month_end(number))
    return str(end - datetime.timedelta(days=max(end.weekday() - 4, 0)))


CLOCKS = {
    "hours": lambda step: f"{MONDAY + datetime.timedelta(hours=step):%Y-%m-%d %H:%M}",
    "offset": lambda step: f"{MONDAY + datetime.timedelta(hours=step):%Y-%m-%dT%H:%M:%S}+02:00",
    "working_days": lambda step: day(step // 5 * 7 + step % 5),
    "weeks": lambda step: day(7 * step),
    "month_ends": month_end,
    "the_28th": lambda step: f"{2017 + (step + 3) // 12}-{(step + 3) % 12 + 1:02}-28",
    "last_weekdays": last_weekday,
    "twice_a_month": lambda step: (
        f"{2020 + step // 24}-{step // 2 % 12 + 1:02}-{1 + step % 2 * 14:02}"
    ),
    "three_days_a_week": lambda step: day(step // 3 * 7 + step % 3 * 2),
    "two_days_a_week": lambda step: day(step // 2 * 7 + step % 2 * 3),
    "opening_hours": lambda step: f"{day(step // 12 * 7 + step // 3 % 4)} {9 + step % 3:02}:00",
    "quarters": lambda step: f"{2000 + step // 4}-{step % 4 * 3 + 1:02}-01",
    "compact": lambda step: day(step).replace("-", ""),
    "unix": lambda step: str(1700000000 + 600 * step),
    "years": lambda step: str(1950 + step),
}


@pytest.mark.parametrize("clock", CLOCKS)
def test_the_times_go_on_as_they_were_written(nnrun, clock):
    at = CLOCKS[clock]
    prepare(nnrun, "time,y", [[at(step), math.sin(step)] for step in range(59) if step != 20])
    nnrun.train("--out=run", "--horizon=5", **SMALL)
    assert [it["time"] for it in ask(nnrun, "forecast", "data.csv")] == list(map(at, range(59, 64)))


def test_gaps_keep_the_season_in_phase_and_a_later_file_has_its_history(nnrun):
    draw = random.Random(0)
    rows = [[day(step), 20 * WEEK[step % 7] + draw.gauss(0, 0.2)] for step in range(240)]
    rows = [row for step, row in enumerate(rows) if step % 23 > 2]
    prepare(nnrun, "date,y", rows[:170])
    nnrun.write_table("test.csv", ["date", "y"], rows[170:])
    test = nnrun.train("--out=run", "--horizon=7", data__test="test.csv", **SMALL)["metrics"][
        "test"
    ]
    assert test["rmse"] < 0.4
    lines = table(Path("run/predictions.csv").read_text())
    assert {int(it["row"]) for it in lines} == set(range(1, len(rows) - 169))
    nnrun.write_table("all.csv", ["date", "y"], rows[::-1])
    assert ask(nnrun, "forecast", "data.csv", "test.csv") == ask(nnrun, "forecast", "all.csv")


def weekly_rows(days, size=100, growth=0):
    draw = random.Random(size)
    return [
        [day(step), (size + growth * step) * WEEK[step % 7] * draw.gauss(1, 0.01)]
        for step in range(days)
    ]


def test_files_are_one_series_in_any_order_and_a_revision_is_refused(nnrun):
    rows = prepare(nnrun, "date,y", weekly_rows(90))
    nnrun.train("--out=run", "--horizon=2", **SMALL)
    files = {"a": rows[:60], "b": rows[58:80], "c": rows[80:], "other": weekly_rows(90, 70)}
    for name, some in (files | {"revised": [[day(79), 1], *rows[80:]]}).items():
        nnrun.write_table(f"{name}.csv", ["date", "y"], some)
    whole = ask(nnrun, "forecast", "data.csv")
    assert ask(nnrun, "forecast", "c.csv", "a.csv", "b.csv") == whole
    both = ask(nnrun, "forecast", "data.csv", "other.csv")
    assert both == whole + ask(nnrun, "forecast", "other.csv")
    refusal = nnrun("forecast", "run", "b.csv", "revised.csv", status=2).stderr
    assert "b.csv:23 and revised.csv:2" in refusal


def test_a_zero_is_a_hole_among_logarithms(nnrun):
    rows = weekly_rows(140)
    rows[136][1] = 0
    prepare(nnrun, "date,y", rows)
    nnrun.train("--out=run", "--horizon=3", model__window_norm="log", **SMALL)
    assert "0 or less" in nnrun("forecast", "run", "data.csv").stderr
    for line in table(Path("run/predictions.csv").read_text()):
        assert float(line["y"]) == pytest.approx(100 * WEEK[(int(line["row"]) - 1) % 7], rel=0.05)
    rows[136][1] = ""
    nnrun.write_table("hole.csv", ["date", "y"], rows)
    assert ask(nnrun, "forecast", "data.csv") == ask(nnrun, "forecast", "hole.csv")


@pytest.mark.parametrize("lost", [[60], [60, 61], [130], [139]], ids=str)
def test_a_dropout_is_a_hole_among_logarithms(nnrun, lost):
    rows = weekly_rows(140)
    for step in lost:
        rows[step][1] = 1e-9
    prepare(nnrun, "date,y", rows)
    nnrun.train("--out=run", "--horizon=3", model__window_norm="log", **SMALL)
    for line in table(Path("run/predictions.csv").read_text()):
        assert float(line["y"]) == pytest.approx(100 * WEEK[(int(line["row"]) - 1) % 7], rel=0.04)
    done = nnrun("forecast", "run", "data.csv")
    assert f"data.csv:{lost[0] + 2}" in done.stderr
    ahead = [float(it["y"]) for it in table(done.stdout)]
    assert ahead == pytest.approx([100 * it for it in WEEK[:3]], rel=0.04)


def test_usual_lows_and_a_new_level_are_no_dropouts(nnrun):
    rows = [
        [date, y / 20 if WEEK[n % 7] == 0.4 else y] for n, (date, y) in enumerate(weekly_rows(140))
    ]
    prepare(nnrun, "date,y", rows)
    nnrun.train("--out=run", "--horizon=7", model__window_norm="log", **SMALL)
    done = nnrun("forecast", "run", "data.csv")
    assert "missing" not in done.stderr
    assert float(table(done.stdout)[-1]["y"]) == pytest.approx(2, rel=0.05)
    rows = prepare(nnrun, "date,y", weekly_rows(140))
    nnrun.train("--out=run", "--overwrite", model__window_norm="log", **SMALL)
    prepare(nnrun, "date,y", rows[:137] + [[date, y / 30] for date, y in rows[137:]])
    assert "missing" not in nnrun("forecast", "run", "data.csv").stderr


def test_a_clipped_value_makes_no_season(nnrun):
    rows = weekly_rows(300)
    rows[120][1] = 1e9
    prepare(nnrun, "date,y", rows)
    summary = nnrun.train(**SMALL)
    assert summary["record"]["data.seasons"] == "[7]" and summary["metrics"]["test"]["rmse"] < 2


@pytest.mark.parametrize(("has_dates", "longest"), [(True, 15), (False, 40)])
def test_a_panel_of_short_series_beats_the_last_season(nnrun, has_dates, longest):
    draw, rows = random.Random(0), []
    for series in range(2000):
        size, week = 10 ** draw.uniform(-1, 6), [draw.lognormvariate(0, 0.3) for _ in WEEK]
        for step in range(draw.randrange(longest * 2 // 3), longest):
            y = size * week[step % 7] * draw.gauss(1, 0.04)
            rows.append([series, *[day(step)] * has_dates, y])
    prepare(nnrun, "id,date,y" if has_dates else "id,y", rows)
    summary = nnrun.train("--horizon=2", data__sequence="id", **SMALL)
    assert summary["record"]["data.seasons"] == "[7]"
    test, baseline = (summary["metrics"][it] for it in ("test", "baseline"))
    assert baseline["kind"] == "last_season" and test["rmse"] < baseline["rmse"]


def test_mostly_absent_rows_are_asked_about_but_a_pause_is_not(nnrun):
    rows = weekly_rows(400)
    prepare(nnrun, "date,y", [row for step, row in enumerate(rows) if step % 9 < 4])
    refusal = nnrun("job.toml", status=2).stderr
    assert "data.missing" in refusal and "data.resample" in refusal
    assert nnrun.train("--out=run", data__missing="flag", **SMALL)["metrics"]["test"]["rmse"] < 3
    assert "no row" not in nnrun("forecast", "run", "data.csv").stderr
    prepare(nnrun, "date,y", rows[:70] + rows[320:])
    assert nnrun.train(**SMALL)["metrics"]["test"]["rmse"] < 3


def test_predictions_csv_has_no_forecast_without_a_history(nnrun):
    rows = [
        [date, y, 2 * y if step < 50 or step >= 130 else ""]
        for step, (date, y) in enumerate(weekly_rows(140))
    ]
    prepare(nnrun, "date,y,z", rows)
    nnrun.train("--out=run", "--horizon=2", data__targets="y,z", data__history=14, **SMALL)
    lines = table(Path("run/predictions.csv").read_text())
    assert len(lines) == 41
    for line in lines:
        step = int(line["row"]) - 1
        assert line["y"] and bool(line["z"]) == (step - int(line["steps_ahead"]) >= 130)
        assert line["z_measured"] == str(rows[step][2])


def test_a_target_without_a_history_has_no_forecast(nnrun):
    rows = prepare_sales(nnrun)
    nnrun.train("--out=run", "--horizon=2", data__targets="y,echo", **SMALL)
    nnrun.write_table(
        "y.csv", ["date", "price", "echo", "y"], [[*it[:2], "", it[3]] for it in rows]
    )
    done = nnrun("forecast", "run", "y.csv", "--interval=0.5")
    assert "no measured value" in done.stderr
    cells = [(bool(it["y"]), it["echo"], it["echo_low"]) for it in table(done.stdout)]
    assert cells == [(True, "", "")] * 2
    last = ask(nnrun, "predict", "y.csv")[-1]
    assert last["y+2"] and not last["echo+1"]


@pytest.mark.parametrize("columns", ["Year", "year,month"])
def test_years_and_months_are_the_time_with_the_newest_first(nnrun, columns):
    def at(step):
        return [1960 + step] if columns == "Year" else [2015 + step // 12, step % 12 + 1]

    prepare(nnrun, f"{columns},y", [[*at(step), 10 + step] for step in reversed(range(47))])
    nnrun.train("--out=run", "--horizon=2", **SMALL)
    for step, row in zip((47, 48), ask(nnrun, "forecast", "data.csv"), strict=True):
        assert [int(row[name]) for name in columns.split(",")] == at(step)
        assert float(row["y"]) == pytest.approx(10 + step, abs=0.5)


def iso_week(step):
    return list((datetime.date(2018, 1, 1) + datetime.timedelta(weeks=step)).isocalendar()[:2])


PARTS = {
    "iso_weeks": ("year,week", iso_week, 154),
    "after_week_53": ("year,week", iso_week, 206),
    "52_weeks": ("Year,Week", lambda step: [2014 + step // 52, step % 52 + 1], 362),
    "lettered_weeks": ("year,week", lambda n: [iso_week(n)[0], f"W{iso_week(n)[1]:02}"], 154),
    "quarters": ("year,quarter", lambda step: [2000 + step // 4, step % 4 + 1], 47),
    "lettered_quarters": ("year,qtr", lambda step: [2000 + step // 4, f"Q{step % 4 + 1}"], 47),
}


@pytest.mark.parametrize("parts", PARTS)
def test_a_year_and_a_week_or_a_quarter_are_the_time(nnrun, parts):
    columns, at, count = PARTS[parts]
    steps = [step for step in reversed(range(count)) if step != 20]
    prepare(nnrun, f"{columns},y", [[*at(step), 10 + step] for step in steps])
    summary = nnrun.train("--out=run", "--horizon=4", **SMALL)
    assert ("52" if "eek" in columns else "4") in summary["record"]["data.seasons"]
    for step, row in zip(range(count, count + 4), ask(nnrun, "forecast", "data.csv"), strict=True):
        assert [row[name] for name in columns.split(",")] == list(map(str, at(step)))
        assert float(row["y"]) == pytest.approx(10 + step, abs=0.5)


def test_the_time_is_the_part_of_a_year_that_tells_rows_apart(nnrun):
    mondays = [datetime.date(2018, 1, 1) + datetime.timedelta(weeks=step) for step in range(50)]
    months = [[2015 + step // 12, step % 12 // 3 + 1, step % 12 + 1, step] for step in range(50)]
    for header, rows in (
        ("year,month,week,y", [[2018, it.month, n + 1, n] for n, it in enumerate(mondays)]),
        ("year,quarter,month,y", months),
    ):
        prepare(nnrun, header, rows)
        assert json.loads(nnrun.train(**SMALL)["record"]["data.time"]) == header.split(",")[::2]
    prepare(nnrun, "year,week,y", [[2017 + step // 53, step % 53 + 1, step] for step in range(99)])
    assert "data.csv:54" in nnrun("job.toml", status=2).stderr


def test_a_few_unlike_series_have_intervals_of_their_own_size(nnrun):
    rows = [[size, *row] for size in (1, 10**3, 10**7) for row in weekly_rows(100, size)]
    prepare(nnrun, "shop,date,y", rows)
    nnrun.train("--out=run", "--horizon=2", data__sequence="shop", **BRIEF)
    ahead = ask(nnrun, "forecast", "data.csv", "--interval=0.9")
    widths = [(float(it["y_high"]) - float(it["y_low"])) / float(it["y"]) for it in ahead]
    assert len(widths) == 6 and all(0.01 < it < 0.15 for it in widths)


def test_a_trend_stays_in_range_and_evaluate_counts_what_it_scores(nnrun):
    rows = prepare(nnrun, "date,y", weekly_rows(140, growth=5))
    nnrun.train("--out=run", **BRIEF)
    nnrun.write_table("far.csv", ["date", "y"], [[date, 100 * y] for date, y in rows])
    for file, is_outside in ("data.csv", "0"), ("far.csv", "1"):
        assert ask(nnrun, "forecast", file, "--interval=0.9")[0]["outside_range"] == is_outside
    assert json.loads(nnrun("evaluate", "run", "data.csv", "--json").stdout)["rows"] == 140 - 7


@pytest.mark.parametrize(
    "values", [[5] * 40, [0] * 40, [0, 0, 0, 0, 3] * 12, list(range(9))], ids=str
)
def test_flat_sparse_and_short_series(nnrun, values):
    prepare(nnrun, "y", [[y] for y in values])
    nnrun.train("--out=run", "--horizon=2")
    expected = [9, 10] if len(values) == 9 else values[:2]
    ahead = [float(it["y"]) for it in ask(nnrun, "forecast", "data.csv")]
    assert ahead == pytest.approx(expected, abs=0.2)


@pytest.mark.parametrize("norm", ["none", "level", "scale", "log"])
def test_one_model_on_every_backend(nnrun, has_opencl, norm):
    prepare_sales(nnrun, 70)
    keys = {"data__targets": "y,echo", "data__known_ahead": "price", "model__window_norm": norm}
    keys |= {"data__history": 7, "ensemble__members": 2, **SMALL}
    places = [["--backend=cpu"], ["--backend=reference"], ["--devices=0,0"]]
    places += [["--backend=opencl"]] * (has_opencl and norm == "log")
    assert len({nnrun.train("--horizon=2", *it, **keys)["fingerprint"] for it in places}) == 1


def test_a_stopped_search_resumes_to_the_same_model(nnrun):
    prepare_sales(nnrun)
    keys = {**BRIEF, "train__epochs": 25, "data__horizon": 3, "data__known_ahead": "price"}
    whole = nnrun.train("--out=whole", **keys)
    command = nnrun.command("job.toml", "--out=run", "--quiet", train__checkpoint_every=0, **keys)
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as running:
        while running.poll() is None and not Path("run/checkpoint.safetensors").exists():
            time.sleep(0.002)
        running.terminate()
    assert nnrun.resume("run")["fingerprint"] == whole["fingerprint"]
    nnrun("verify", "run")


def windows_of(rows, names):
    """Each origin's cells, for the inputs of an export."""

    def cell(origin, name):
        if name == "date.weekday":
            return origin % 7
        column, _, steps = name.replace("@", "+-").partition("+")
        return rows[origin + int(steps)][["date", "price", "echo", "y"].index(column)]

    return [[cell(origin, name) for name in names] for origin in range(20, 60)]


@pytest.mark.parametrize(
    ("norm", "targets"), [("none", "y"), ("level", "y,echo"), ("scale", "y"), ("log", "y,echo")]
)
def test_exports_take_a_window_and_give_what_predict_does(nnrun, norm, targets):
    rows = prepare_sales(nnrun)
    keys = {"data__known_ahead": "price", "model__window_norm": norm, **BRIEF}
    nnrun.train("--out=run", "--horizon=3", data__targets=targets, **keys)
    nnrun("export", "run", "net.c", "--double", "--interval=0.8")
    net = Net("net", "gcc")
    predicted = ask(nnrun, "predict", "data.csv", "--interval=0.8")[20:60]
    expected = [[float(row[name]) for name in net.outputs] for row in predicted]
    windows, out = windows_of(rows, net.inputs), net.array([0] * len(net.outputs))
    for window, wanted in zip(windows, expected, strict=True):
        net.call("predict", net.array(window), out)
        assert list(out) == wanted

    from test_export_onnx import Session, np  # noqa: PLC0415

    session = Session(nnrun, "--interval=0.8")
    [outputs] = session.session.run(None, {"inputs": np.array(windows, session.type)})
    assert outputs == pytest.approx(np.array(expected), rel=1e-5)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"data__horizon": 200}, "more than the horizon"),
        ({"data__horizon": 0}, "data.horizon"),
        ({"data__known_ahead": "y"}, "already listed in data.targets"),
        ({"data__known_ahead": "prize"}, "price"),
        ({"data__split": "random"}, "would see held-out rows"),
        ({"model__delays": "0:3"}, "data.history"),
        ({"data__seasons": 30, "data__history": 9}, "longer than data.history"),
        ({"data__task": "regression", "data__horizon": 2}, 'only data.task = "forecast"'),
        ({"data__time": "price"}, "Time must only rise"),
    ],
)
def test_refusals(nnrun, keys, cause):
    prepare_sales(nnrun)
    assert cause in nnrun("job.toml", status=2, **keys).stderr


def test_data_that_a_forecast_cannot_take(nnrun):
    rows = prepare_sales(nnrun)
    nnrun.train("--out=run", **SMALL)
    nnrun.write_table("weekly.csv", ["date", "price", "echo", "y"], rows[::7])
    nnrun.write_table("blind.csv", ["date", "price", "echo"], [it[:3] for it in rows])
    nnrun.write_table("timeless.csv", ["price", "echo", "y"], [it[1:] for it in rows])
    for file, cause in ("weekly", "apart"), ("blind", "measured"), ("timeless", "lacks the time"):
        assert cause in nnrun("forecast", "run", f"{file}.csv", status=2).stderr
    nnrun.train("--out=plain", data__task="regression", **SMALL)
    assert "is no forecast" in nnrun("forecast", "plain", "data.csv", status=2).stderr
    draw = random.Random(0)
    prepare(nnrun, "time,y", [[t, 1] for t in sorted(draw.uniform(0, 99) for _ in range(50))])
    assert "data.resample" in nnrun("job.toml", status=2).stderr
