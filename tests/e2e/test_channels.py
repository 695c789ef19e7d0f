"""A stored model on rows as meters leave them: a file for each channel, at the meter's own rate."""

import json
import random
from pathlib import Path

import pytest
from test_source_views import dated, readings, run, write_channel
from test_streams import CPU, live, piped

TAPS = {"model__delays": "-1:2"}


@pytest.fixture
def house(nnrun):
    """Trains on the first day of three channels, and returns the scores of the second."""
    rows, draw = readings(576, 300), random.Random(1)
    Path("house").mkdir()
    write_channel("house/mains.dat", [row[:2] for row in rows])
    for name, share in [("kettle", 1), ("fridge", 0.25)]:
        own = [(t + draw.randint(-9, 9), share * y) for t, _, y in rows]
        write_channel(f"house/{name}.dat", own)
    join = 'join = ["house/mains.dat", "house/kettle.dat", "house/fridge.dat"]'

    def train(*keys):
        parts = [
            f'train = {{ {join}, to = "2024-03-01" }}',
            f'test = {{ {join}, from = "2024-03-02" }}',
        ]
        return run(nnrun, *parts, *keys, **TAPS)["metrics"]["test"]

    train.second_day = f'{{ {join}, from = "2024-03-02" }}'
    return train


def evaluate(nnrun, *words):
    return json.loads(nnrun("evaluate", "run", *words, "--json", *CPU).stdout)


@pytest.mark.parametrize("resample", ["", 'resample = "15min"'])
def test_a_join_is_scored_as_its_run_scored_it(nnrun, house, resample):
    scores = house('targets = ["kettle", "fridge"]', resample)
    assert evaluate(nnrun, house.second_day) == scores
    whole = evaluate(nnrun, "--join", "house/*.dat")
    assert whole["per_target"]["fridge"]["r2"] > 0.9

    Path("house/kettle.dat").rename("channel_10.dat")
    files = ["house/fridge.dat", "channel_10.dat", "house/mains.dat"]
    assert evaluate(nnrun, "--join", *files, "--column=kettle=channel_10") == whole
    assert evaluate(nnrun, "--join", *files)["per_target"]["kettle"]["rmse"] is None


@pytest.mark.parametrize("resample", ["", 'resample = "15min"'])
def test_the_mains_alone_give_the_predictions_of_the_join(nnrun, house, resample):
    house('targets = "kettle"', 'inputs = "mains"', resample)
    joined = nnrun.predict("run", "--join", "house/*.dat", "--keep=kettle,fridge")
    assert joined[0] == ["kettle_measured", "fridge", "time", "kettle"]
    assert float(joined[5][0]) == pytest.approx(4 * float(joined[5][1]))
    expected = [row[2:] for row in joined]
    assert nnrun.predict("run", "house/mains.dat") == expected

    text = Path("house/mains.dat").read_text()
    Path("july.dat").write_text(text)
    assert nnrun.predict("run", "july.dat") == expected
    assert [line.split(",") for line in piped(nnrun, text).stdout.splitlines()] == expected
    Path("mains.csv").write_text("timestamp power\n" + text)
    assert nnrun.predict("run", "mains.csv") == expected

    for command in ["predict", "evaluate"]:
        assert "--join" in nnrun(command, "run", "house/*.dat", status=2).stderr
    assert "--join" in nnrun("evaluate", "run", "house/mains.dat", status=2).stderr


def test_a_glob_passes_over_the_files_that_are_joined_already(nnrun, house):
    scores = house('targets = ["kettle", "fridge"]')
    source = '{ join = ["house/mains.dat", "house/*.dat"], from = "2024-03-02" }'
    assert evaluate(nnrun, source) == scores
    train = source.replace('from = "2024-03-02"', 'to = "2024-03-01"')
    keys = [f"train = {train}", f"test = {source}", 'targets = ["kettle", "fridge"]']
    assert run(nnrun, *keys, **TAPS)["metrics"]["test"] == scores


def test_the_report_shows_unix_times_as_dates(nnrun, house):
    house('targets = "kettle"')
    assert "time, from 2024-03-02" in Path("run/report.html").read_text()


def raw_rows():
    """With a code, lost readings, a gap of some periods, and a last period that is cut short."""
    rows = [[*row, "ab"[i % 7 % 2]] for i, row in enumerate(readings(803, 900))]
    rows[9][1], rows[30][1] = -9999, ""
    return rows[:101] + rows[102:200] + rows[260:]


@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M:%S", "%d/%m/%Y %H:%M", None])
@pytest.mark.parametrize("rule", ['"1h"', '{ every = "1h", u = "sum" }', '"1d"'])
def test_a_stream_is_resampled_as_a_file_is(nnrun, form, rule):
    rows = dated(raw_rows(), form) if form else raw_rows()
    nnrun.write_table("raw.csv", ["t", "u", "y", "state"], rows)
    order = ["--set=data.date_order=dmy"]
    keys = ['train = "raw.csv"', 'targets = "y"', 'date_order = "dmy"', f"resample = {rule}"]
    run(nnrun, *keys, **TAPS)
    whole = nnrun("predict", "run", "raw.csv", "--keep=y", *order, *CPU).stdout
    assert piped(nnrun, Path("raw.csv").read_text(), "--keep=y", *order).stdout == whole
    if form and "/" in form:
        assert "data.date_order" in piped(nnrun, Path("raw.csv").read_text(), status=2).stderr


def test_each_series_of_a_stream_has_its_own_periods(nnrun):
    mixed = [[t, u + k, y - k, f"site {k}"] for t, u, y in readings(400, 1800) for k in (0, 8)]
    nnrun.write_table("raw.csv", ["t", "u", "y", "site"], dated(mixed))
    keys = ['train = "raw.csv"', 'targets = "y"', 'resample = "1h"', 'sequence = "site"']
    run(nnrun, *keys, **TAPS)
    whole = nnrun("predict", "run", "raw.csv", *CPU).stdout.splitlines()
    assert sorted(piped(nnrun, Path("raw.csv").read_text()).stdout.splitlines()) == sorted(whole)


def test_a_period_is_printed_once_the_next_begins(nnrun):
    nnrun.write_table("raw.csv", ["t", "u", "y"], dated(readings(400, 900)))
    run(nnrun, 'train = "raw.csv"', 'targets = "y"', 'resample = "1h"')
    lines = Path("raw.csv").read_text().splitlines(keepends=True)
    expected = nnrun("predict", "run", "raw.csv", *CPU).stdout.splitlines(keepends=True)
    with live(nnrun) as process:
        process.stdin.writelines(lines[:6])
        assert [process.stdout.readline() for _ in range(2)] == expected[:2]
        process.stdin.writelines(lines[6:10])
        assert process.stdout.readline() == expected[2]
        process.stdin.close()
        process.stdout.read()
    late = piped(nnrun, "".join(lines[:7] + [lines[2]] + lines[7:]))
    assert late.stdout == "".join(expected) and "left out" in late.stderr
