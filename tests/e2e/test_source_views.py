"""`rows`, `from`, `to`, `join` and `resample` give the model of a file prepared by hand."""

import csv
import json
import random
from datetime import UTC, datetime
from pathlib import Path

import pytest

START = 1709251200  # 2024-03-01, a Friday
JOB = """\
backend.name = "cpu"
model.hidden = []
train = {{ optimizer = "lm", epochs = 2 }}
[data]
{}
"""


def stamp(seconds, form="%Y-%m-%d %H:%M:%S"):
    return datetime.fromtimestamp(seconds, UTC).strftime(form)


def readings(count, step):
    """Eighths, so that sums and means of 2, 4 or 8 of them are exact."""
    draw = random.Random(0)
    return [
        [START + step * i, u := draw.randrange(800) / 8, 2 * u + draw.randrange(40) / 8]
        for i in range(count)
    ]


def dated(rows, form="%Y-%m-%d %H:%M:%S"):
    return [[stamp(time, form), *rest] for time, *rest in rows]


def run(nnrun, *data, status=0, **keys):
    Path("job.toml").write_text(JOB.format("\n".join(data)))
    done = nnrun("job.toml", "--json", *(["--out=run"] if not Path("run").exists() else []),
                 status=status, **keys)  # fmt: skip
    return json.loads(done.stdout) if status == 0 else done.stderr


def scores(nnrun, *data, **keys):
    return run(nnrun, 'targets = "y"', *data, **keys)["metrics"]


def by_hand(nnrun, rows, *data, header=("t", "u", "y"), **keys):
    nnrun.write_table("by_hand.csv", header, rows)
    return scores(nnrun, 'train = "by_hand.csv"', *data, **keys)


def predictions():
    with open("run/predictions.csv") as file:
        return list(csv.DictReader(file))


def test_rows_are_those_of_a_file_cut_by_hand(nnrun):
    rows = [row[1:] for row in readings(3000, 1)]
    nnrun.write_table("all.csv", ["u", "y"], [*rows[:2990], ["broken", 1], *rows[2991:]])
    nnrun.write_table("test.csv", ["u", "y"], rows[2991:])
    got = scores(
        nnrun,
        'train = { file = "all.csv", rows = "11:2500" }',
        'test = { file = "all.csv", rows = "2992:" }',
    )
    assert got == by_hand(nnrun, rows[10:2500], 'test = "test.csv"', header=["u", "y"])
    assert [int(row["row"]) for row in predictions()] == list(range(2992, 3001))
    nnrun("verify", "run")
    nnrun.resume("run", train__epochs=3)


@pytest.mark.parametrize(
    "span, first, end",
    [
        ('from = "2024-03-02", to = "2024-03-05"', 24, 120),
        ("from = 2024-03-02T06:00:00, to = 2024-03-05", 30, 120),
        ('to = "2024-03-04 10:00"', 0, 83),
        ('from = "2024-04", to = "2024-04"', 31 * 24, 61 * 24),
    ],
)
@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M:%S", "%d/%m/%Y %H:%M", None])
def test_from_and_to_include_the_whole_of_what_they_name(nnrun, span, first, end, form):
    rows = readings(1600, 3600)
    nnrun.write_table("all.csv", ["t", "u", "y"], dated(rows, form) if form else rows)
    got = scores(nnrun, f'train = {{ file = "all.csv", {span} }}')
    assert got == by_hand(nnrun, dated(rows[first:end]))
    assert int(predictions()[-1]["row"]) == end


def test_files_of_a_glob_outside_the_times_are_passed_over(nnrun):
    rows = dated(readings(96, 3600))
    for day in range(4):
        nnrun.write_table(f"day{day}.csv", ["t", "u", "y"], rows[24 * day : 24 * day + 24])
    got = scores(nnrun, 'train = { file = "day*.csv", from = "2024-03-03" }')
    assert got == by_hand(nnrun, rows[48:])


def grouped(rows, size):
    return [rows[i : i + size] for i in range(0, len(rows), size)]


def test_resampling_takes_means_sums_and_the_last_text(nnrun):
    rows = [[*row, "abc"[i % 7 % 3]] for i, row in enumerate(readings(400, 900))]
    header = ["t", "u", "y", "state"]
    nnrun.write_table("all.csv", header, dated(rows))
    taps = {"model__delays": "0:2"}
    got = scores(nnrun, 'train = "all.csv"', 'resample = { every = "1h", y = "sum" }', **taps)
    hours = [
        [own[0][0], sum(it[1] for it in own) / 4, sum(it[2] for it in own), own[-1][3]]
        for own in grouped(rows, 4)
    ]
    assert got == by_hand(nnrun, dated(hours), header=header, **taps)
    answers = nnrun.predict("run", "all.csv")
    assert answers == nnrun.predict("run", "by_hand.csv")
    assert [row[0] for row in answers[1:]] == [stamp(it[0]) for it in hours]
    nnrun("verify", "run")


@pytest.mark.parametrize(
    "every, starts",
    [("1w", ["2024-02-26", "2024-03-04"]), ("1mo", ["2024-03-01", "2024-04-01"])],
)
@pytest.mark.parametrize("form", ["%Y-%m-%d", "%Y%m%d"])
def test_weeks_start_on_monday_and_months_on_the_first(nnrun, every, starts, form):
    nnrun.write_table("all.csv", ["date", "u", "y"], dated(readings(900, 86400), form))
    scores(nnrun, 'train = "all.csv"', f'resample = "{every}"')
    assert [row[0] for row in nnrun.predict("run", "all.csv")[1:3]] == starts


def test_a_time_in_four_columns(nnrun):
    rows = readings(200, 3600)
    parts = [[*stamp(t, "%Y %m %d %H").split(), *rest] for t, *rest in rows]
    nnrun.write_table("all.csv", ["year", "month", "day", "hour", "u", "y"], parts)
    time = 'time = ["year", "month", "day", "hour"]'
    got = scores(nnrun, 'train = { file = "all.csv", from = "2024-03-02" }', time)
    assert got == by_hand(nnrun, dated(rows[24:]))


def test_a_period_in_the_columns_own_units(nnrun):
    rows = [[round(i * 0.05, 2), *row[1:]] for i, row in enumerate(readings(200, 1))]
    nnrun.write_table("all.csv", ["t", "u", "y"], rows)
    means = [[a[0], (a[1] + b[1]) / 2, (a[2] + b[2]) / 2] for a, b in grouped(rows, 2)]
    assert scores(nnrun, 'train = "all.csv"', "resample = 0.1") == by_hand(nnrun, means, 'time="t"')


def test_neither_a_code_nor_a_lack_of_readings_spoils_a_period(nnrun):
    rows = readings(400, 900)
    for row in rows[8:12]:
        row[1] = 50.0
    spoilt = [list(row) for row in rows]
    spoilt[9][1] = -9999
    del spoilt[21]
    rows[21][1] = sum(it[1] for it in spoilt[20:23]) / 3
    nnrun.write_table("all.csv", ["t", "u", "y"], spoilt)
    hours = [[it[0][0], *(sum(row[i] for row in it) for i in (1, 2))] for it in grouped(rows, 4)]
    hours = [[t, u / 4, "" if i == 5 else y] for i, (t, u, y) in enumerate(hours)]
    got = scores(nnrun, 'train = "all.csv"', 'resample = { every = "1h", y = "sum" }')
    assert got == by_hand(nnrun, dated(hours))


def test_series_are_resampled_apart(nnrun):
    rows = readings(400, 1800)
    mixed = [[t, u + k, y - k, f"site {k}"] for t, u, y in rows for k in (0, 8)]
    header = ["t", "u", "y", "site"]
    nnrun.write_table("all.csv", header, dated(mixed))
    keys = ['train = "all.csv"', 'resample = "1h"', 'inputs = "u"']
    assert 'data.sequence = "site"' in run(nnrun, 'targets = "y"', *keys, status=2)
    hours = [
        [a[0], (a[1] + b[1]) / 2 + k, (a[2] + b[2]) / 2 - k, f"site {k}"]
        for k in (0, 8)
        for a, b in grouped(rows, 2)
    ]
    apart = 'sequence = "site"'
    assert scores(nnrun, *keys, apart) == by_hand(nnrun, dated(hours), apart, header=header)


def write_channel(name, rows):
    Path(name).write_text("".join(f"{time} {value}\n" for time, value in rows))


def test_channels_are_joined_although_their_clocks_differ(nnrun):
    rows, draw = readings(300, 6), random.Random(1)
    Path("house").mkdir()
    write_channel("house/u.dat", [row[:2] for row in rows])
    kept = [*range(100), *range(120, 300)]
    write_channel("house/y.dat", [(rows[i][0] + draw.randint(-2, 2), rows[i][2]) for i in kept])
    got = scores(nnrun, 'train = { join = "house/*.dat" }')
    for row in rows[100:120]:
        row[2] = ""
    assert got == by_hand(nnrun, rows)
    assert "file" not in predictions()[0]
    nnrun("verify", "run")


def test_a_slower_file_gives_its_last_reading_and_never_a_later_one(nnrun):
    rows = readings(240, 600)
    nnrun.write_table("meter.csv", ["timestamp", "y"], [[t, y] for t, _, y in rows])
    nnrun.write_table("weather.csv", ["when", "u"], dated([row[:2] for row in rows[::6]]))
    held = [[t, rows[i - i % 6][1], y] for i, (t, _, y) in enumerate(rows)]
    assert scores(nnrun, 'train = { join = ["meter.csv", "weather.csv"] }') == by_hand(nnrun, held)


def test_each_file_of_a_join_is_resampled_from_all_its_readings(nnrun):
    rows = readings(800, 450)
    nnrun.write_table("mains.csv", ["t", "power"], [row[:2] for row in rows[::4]])
    nnrun.write_table("y.csv", ["t", "power"], [[t, y] for t, _, y in rows])
    got = scores(
        nnrun, 'train = { join = ["mains.csv", "y.csv"], from = "2024-03-02" }', 'resample = "1h"'
    )
    hours = [
        [own[0][0], (own[0][1] + own[4][1]) / 2, sum(it[2] for it in own) / 8]
        for own in grouped(rows, 8)
    ]
    assert got == by_hand(nnrun, dated(hours[24:]))


@pytest.mark.parametrize("per_target", ["false", "true"])
@pytest.mark.parametrize("houses", ["ab", "ba"])
def test_a_house_may_lack_an_appliance(nnrun, houses, per_target):
    rows = [[u, y, 3 * y + u % 1] for _, u, y in readings(200, 1)]
    nnrun.write_table("a.csv", ["u", "y", "z"], rows[:100])
    nnrun.write_table("b.csv", ["u", "y"], [row[:2] for row in rows[100:]])
    files = f"train = {[f'{it}.csv' for it in houses]}"
    keys = {"ensemble__per_target": per_target}
    got = run(nnrun, files, 'targets = ["y", "z"]', **keys)
    assert '"y"' in run(nnrun, files, 'targets = ["yy", "z"]', status=2, **keys)
    nnrun.write_table("b.csv", ["u", "y", "z"], [[*row[:2], ""] for row in rows[100:]])
    assert got["fingerprint"] == run(nnrun, files, 'targets = ["y", "z"]', **keys)["fingerprint"]


def test_a_test_house_scores_the_appliances_that_it_has(nnrun):
    rows = [[u, y, 3 * y] for _, u, y in readings(200, 1)]
    nnrun.write_table("a.csv", ["u", "y", "z"], rows[:100])
    nnrun.write_table("b.csv", ["u", "y"], [row[:2] for row in rows[100:]])
    test = run(nnrun, 'train = "a.csv"', 'test = "b.csv"', 'targets = ["y", "z"]')["metrics"][
        "test"
    ]
    assert test["rmse"] == test["per_target"]["y"]["rmse"] < 2
    assert test["per_target"]["z"]["rmse"] is None


@pytest.mark.parametrize(
    "data, cause",
    [
        ('train = { file = "all.csv", rows = "1:101" }', "there is no row 101"),
        ('train = { file = "all.csv", rows = "0:10" }', "counted from 1"),
        ('train = { file = "all.csv", rows = "20:10" }', "counted from 1"),
        ('train = { file = "all.csv", from = "2030-01-01" }', "has no row with a time from"),
        ('train = { file = "all.csv", from = "1/2/2024" }', "2024-03-01"),
        ('train = { file = "all.csv", from = 5 }', "its times are dates"),
        ('train = { file = "all.csv", from = "2024-05", to = "2024-04" }', "later than"),
        ('train = { file = "data.csv", from = 5 }', "data.time"),
        ('train = { join = ["all.csv", "absent.csv"] }', "there is no file"),
        ('train = "all.csv"\nresample = "1m"', "min, h, d, w, mo"),
        ('train = "all.csv"\nresample = { every = "2h", yy = "sum" }', 'no column "yy"'),
        ('train = "all.csv"\nresample = { every = "2h", y = "total" }', "unknown name"),
        ('train = "data.csv"\ntime = "a"\nresample = "1h"', "plain numbers"),
    ],
)
def test_mistakes_are_named(nnrun, data, cause):
    nnrun.write_table("all.csv", ["t", "u", "y"], dated(readings(100, 3600)))
    assert cause in run(nnrun, data, 'targets = "y"', status=2)
