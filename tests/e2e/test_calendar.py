"""A time among the inputs gives its hour and weekday."""

import datetime
import subprocess

import pytest

MONDAY = datetime.datetime(2024, 1, 1)
KEYS = {"model__hidden": "[]", "train__learning_rate": 0.03, "train__epochs": 60}


def prepare(nnrun, spell, hours=1):
    times = [MONDAY + datetime.timedelta(hours=hours * step) for step in range(600)]
    rows = [[spell(it), 10 * (8 <= it.hour < 17) - 6 * (it.weekday() >= 5)] for it in times]
    nnrun.write_table("data.csv", ["t", "y"], rows)
    return rows


@pytest.mark.parametrize(
    ("spell", "keys"),
    [
        (str, {"data__inputs": "t"}),
        (str, {"data__inputs": "t", "data__time": "t"}),
        (lambda it: f"{it:%d/%m/%Y %H:%M}", {"data__inputs": "t", "data__date_order": "dmy"}),
        (
            lambda it: int(it.replace(tzinfo=datetime.timezone.utc).timestamp()),
            {"data__inputs": "t.hour,t.weekday", "data__time": "t"},
        ),
    ],
)
def test_files_and_streams_give_the_parts_that_training_had(nnrun, spell, keys):
    rows = prepare(nnrun, spell)
    summary = nnrun.train("--out=run", "--backend=cpu", **KEYS, **keys)
    assert list(summary["importance"]) == ["t.hour", "t.weekday"]
    assert summary["record"]["data.split"] == '"time"'
    _, *predicted = nnrun.predict("run", "data.csv")
    assert [float(it[-1]) for it in predicted] == pytest.approx([y for _, y in rows], abs=0.5)

    stream = f"when\n{rows[129][0]}\n"
    command = nnrun.command("predict", "run", "-", "--column=t=when")
    live = subprocess.run(command, input=stream, capture_output=True, text=True, check=True)
    assert live.stdout.splitlines()[-1].split(",")[-1] == predicted[129][-1]
    assert nnrun.resume("run")["fingerprint"] == summary["fingerprint"]
    (nnrun.folder / "more.toml").write_text('[data]\ntrain = "data.csv"\n')
    nnrun("more.toml", "--backend=cpu", model__start_from="run", train__epochs=1)


def test_dates_alone_give_no_hour_and_the_month_on_request(nnrun):
    prepare(nnrun, lambda it: it.date(), hours=24)
    plan = nnrun("check", "job.toml", data__inputs="t,t.month").stdout
    assert "t.weekday (7 categories), t.month (12 categories)" in plan and "t.hour" not in plan


def test_a_date_that_reads_two_ways_and_a_cell_that_is_no_time(nnrun):
    prepare(nnrun, lambda it: f"{it:%d/%m/%Y %H:%M}")
    assert "data.date_order" in nnrun("job.toml", data__inputs="t", status=2).stderr
    prepare(nnrun, lambda it: "soon" if it.day == 20 else it)
    assert "data.csv:458" in nnrun("job.toml", data__inputs="t", status=2).stderr
