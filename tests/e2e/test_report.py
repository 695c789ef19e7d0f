"""report.html is well formed, agrees with run.json and `predict`, and stays small."""

import collections
import itertools
import math
import random
import re
import signal
import statistics
import subprocess
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest
from conftest import JOB

STEPS = {"backend__name": "cpu", "data__validation": 0, "model__delays": "0:1"}
TAGS = """html head meta title style body header main footer section article figure figcaption div
    p h1 h2 h3 span b i em q bdi code dl dt dd details summary table thead tbody tfoot tr th td svg
    g line path rect circle text"""


class Page:
    def __init__(self, folder="run", name="report.html"):
        self.source = Path(folder, name).read_text()
        self.root = ET.fromstring(self.source)
        self.text = text(self.root.find("body"))
        assert {it.tag for it in self.root.iter()} <= set(TAGS.split())
        assert not re.search("url\\(|@import", self.root.findtext("head/style"))
        for name, value in (pair for it in self.root.iter() for pair in it.items()):
            assert not name.startswith(("on", "src", "href")) and not re.search("nan|inf", value)

    def all(self, style, within=None):
        parts = (self.root if within is None else within).iter()
        return [it for it in parts if set(style.split()) <= set(it.get("class", "").split())]

    def rows(self, table):
        return [[text(cell) for cell in row] for row in self.all(table)[0].iterfind("tbody/tr")]

    def marks(self, figure, style):
        """The corners of a chart's first such path, read off against its ticks."""
        chart = self.all(figure)[0]
        [path, *_] = (it.get("d") for it in self.all(style, chart) if it.tag == "path")
        x_of, y_of = (self.axis(chart, it) for it in "xy")
        points = []
        for piece in path.split("M")[1:]:
            x, y, *moves = map(float, re.findall(r"-?[\d.]+", piece))
            if "z" in piece:  # The middle of a bar's far end
                x, y = (x + moves[1]) / 2, moves[0]
            for dx, dy in zip(moves[::2], moves[1::2], strict=True) if "l" in piece else [(0, 0)]:
                x, y = x + dx, y + dy
                points.append((x_of(x / 20), y_of(y / 20)))
        return points

    def axis(self, chart, name):
        first, *_, last = self.all(name, chart)
        start, end = (float(it.get(name)[:-1]) for it in (first, last))
        low, high = (number(it.text) for it in (first, last))
        if name == "y" and "log scale" in text(chart):
            return lambda place: low * (high / low) ** ((place - start) / (end - start))
        return lambda place: low + (high - low) * (place - start) / (end - start)


def text(element):
    return "".join(element.itertext())


def number(cell):
    return float(cell.replace("−", "-").replace(",", "").rstrip("%"))


def near(points, tolerance):
    return [pytest.approx(point, abs=tolerance) for point in points]


def test_numbers_agree_with_the_summary_and_with_predict(nnrun):
    tests = nnrun.rows[:30]
    nnrun.write_table("test.csv", ["a", "b", "y"], tests)
    summary = nnrun.train(
        "--out=run", data__test="test.csv", data__validation="test.csv", data__replicates="true"
    )
    page = Page()
    assert text(page.all("fingerprint")[0]).endswith(summary["fingerprint"])
    mean = statistics.fmean(y for *_, y in nnrun.rows)
    for row, split in zip(page.rows("scores"), ["train", "validation", "test"], strict=True):
        misses = [abs(y - mean) for *_, y in (nnrun.rows if split == "train" else tests)]
        scores = summary["metrics"][split]
        trivial = math.sqrt(statistics.fmean(it**2 for it in misses))
        expected = [scores[name] for name in ["rmse", "mae", "r2", "bias"]]
        expected += [trivial, statistics.fmean(misses), 100 * scores["rmse"] / trivial]
        assert [number(cell) for cell in row[-7:]] == pytest.approx(expected, rel=2e-3)

    actual = [y for *_, y in tests]
    predicted = [float(cell) for [cell] in nnrun.predict("run", "test.csv")[1:]]
    assert "test rows" in text(page.all("scatter")[0])
    pairs = list(zip(actual, predicted, strict=True))
    assert page.marks("scatter", "dots") == near(pairs, 0.03)
    assert f"R = {statistics.correlation(actual, predicted):.4g}." in page.text
    width = float(re.search(r"A bar is (\S+) wide", page.text)[1])
    bars = collections.Counter(round((p - a) / width) for a, p in pairs)
    expected = [(place * width, count) for place, count in sorted(bars.items())]
    assert page.marks("histogram", "boxes") == near(expected, 0.03)

    history = nnrun.history("run")
    for style, column in [("training", "train_loss"), ("validation", "validation_loss")]:
        expected = [(int(row["epoch"]), float(row[column])) for row in history]
        assert page.marks("losses", f"line {style}") == near(expected, 0.005)
    assert page.marks("losses", "best") == near([expected[summary["best_epoch"] - 1]], 0.005)
    assert "run/report.html" in nnrun("resume", "run", train__epochs=7).stdout
    assert len(Page().marks("losses", "line training")) == 7


def test_response_and_autocorrelation_stay_within_sequences(nnrun):
    rows = [[step // 25, math.sin(step / 3), math.sin(step / 3 - 1)] for step in range(50)]
    nnrun.write_table("data.csv", ["run", "a", "y"], rows)
    keys = {**STEPS, "data__sequence": "run", "model__feedback": "1:2"}
    summary = nnrun.train("--out=run", data__test="data.csv", data__replicates="true", **keys)
    page = Page()
    one_step = summary["metrics"]["test"]["one_step_rmse"]
    assert number(page.rows("scores")[-1][3]) == pytest.approx(one_step, rel=1e-3)
    cells = [row[-1] for row in nnrun.predict("run", "data.csv")[1:]]
    predicted = {step: float(cell) for step, cell in enumerate(cells, 1) if cell}
    assert page.marks("response", "line predicted") == near(predicted.items(), 0.03)
    assert page.marks("response", "line actual") == near(enumerate((y for *_, y in rows), 1), 0.03)
    errors = {step: value - rows[step - 1][-1] for step, value in predicted.items()}
    mean = statistics.fmean(errors.values())
    pairs = collections.Counter()
    for early, late in itertools.combinations_with_replacement(errors, 2):
        if rows[early - 1][0] == rows[late - 1][0]:
            pairs[late - early] += (errors[early] - mean) * (errors[late] - mean)
    expected = [(lag, pairs[lag] / pairs[0]) for lag in range(1, 12)]
    assert page.marks("autocorrelation", "predicted") == near(expected, 0.01)
    inputs = {step: rows[step - 1][1] for step in errors}
    centre, pairs_with_input = statistics.fmean(inputs.values()), collections.Counter()
    for early, late in itertools.combinations_with_replacement(errors, 2):
        if rows[early - 1][0] == rows[late - 1][0]:
            pairs_with_input[late - early] += (inputs[early] - centre) * (errors[late] - mean)
    size = math.sqrt(pairs[0] * sum((it - centre) ** 2 for it in inputs.values()))
    expected = [(lag, pairs_with_input[lag] / size) for lag in range(12)]
    assert page.marks("crosscorrelation", "predicted") == near(expected, 0.01)
    assert f"±{1.96 / math.sqrt(46):.2g}" in page.text
    assert [text(it) for it in page.all("tag")] == ["0:1", "1:2"] and page.all("arrow back")


def test_response_has_the_times_of_its_rows(nnrun):
    keys = {**STEPS, "data__time": "t", "data__test": 0.5}
    rows = [[100 + step / 4, step % 3, math.sin(step)] for step in range(120)]
    nnrun.write_table("data.csv", ["t", "a", "y"], rows)
    nnrun.train("--out=run", **keys)
    assert Page().marks("response", "line actual") == near([(t, y) for t, _, y in rows[60:]], 0.03)
    for step, row in enumerate(rows):
        row[0] = f"2024-02-{28 + step // 96} {step // 4 % 24:02}:{step % 4 * 15:02}"
    nnrun.write_table("data.csv", ["t", "a", "y"], rows)
    nnrun.train("--out=run", "--overwrite", **keys)
    assert "t, from 2024-02-28" in Page().text
    ticks = [text(it) for it in Page().all("x") if ":" in text(it)]
    assert ticks == ["15:00", "18:00", "21:00", "00:00", "03:00"]


@pytest.mark.parametrize("classes", [3, 300])
def test_confusion_matrix(nnrun, classes):
    truth = [f"c{max(row % (classes + 1) - 1, 0):03}" for row in range(900)]
    nnrun.write_table("data.csv", ["a", "y"], [[label[1:], label] for label in truth])
    keys = {"data__validation": 0, "data__test": 0, "backend__name": "cpu"}
    summary = nnrun.train("--out=run", **keys)
    page = Page()
    answers = [label for [label] in nnrun.predict("run", "data.csv")[1:]]
    counts = collections.Counter(zip(truth, answers, strict=True))
    rows = page.rows("confusion")
    assert len(rows) == min(classes, 20) and "Confusion matrix training rows" in page.text
    for actual, *cells, recall in rows:
        assert list(map(int, cells[: len(rows)])) == [counts[actual, it[0]] for it in rows]
        assert sum(map(int, cells)) == truth.count(actual)
        right = counts[actual, actual] / truth.count(actual)
        assert number(recall) == pytest.approx(100 * right, abs=0.06)
    shares = [summary["metrics"]["train"]["accuracy"], truth.count("c000") / 900]
    assert [number(it) / 100 for it in page.rows("scores")[0][2:7:4]] == near(shares, 6e-4)
    assert "always predicts c000" in page.text
    assert ("20 of 300 classes" in page.text) == (classes == 300)


def test_a_long_record_stays_small_and_keeps_its_one_spike(nnrun):
    draw = random.Random(0)
    rows = [[round(draw.random(), 3), round(draw.random(), 3)] for _ in range(300_000)]
    rows[123_456][1] = 50
    nnrun.write_table("data.csv", ["a", "y"], rows)
    nnrun.train("--out=run", data__test=0, train__epochs=1, train__batch=4096, **STEPS)
    page = Page()
    assert len(page.source) < 80_000 and "first 100,000 errors" in page.text
    step, height = max(page.marks("envelope", "line actual"), key=lambda point: point[1])
    assert (step, height) == (pytest.approx(123_457, abs=200), pytest.approx(50, abs=0.1))
    error, count = page.marks("histogram", "boxes")[0]
    assert error == pytest.approx(-49.5, abs=1) and count == pytest.approx(1, abs=0.05)
    assert re.search(r"M95 \dh1", page.all("cells shade0")[0].get("d"))  # The grid's last column


def test_many_targets_members_epochs_and_layers_stay_small(nnrun):
    names = [f"y{index}" for index in range(150)]
    rows = [
        [a, *(a + index * math.sin(b * index) for index in range(150))] for a, b, _ in nnrun.rows
    ]
    nnrun.write_table("wide.csv", ["a", *names], rows)
    keys = {"backend__name": "cpu", "train__patience": 0}
    wide = {"data__train": "wide.csv", "data__targets": ",".join(names)}
    for more, notice in [
        (wide, "8 of 150 targets"),
        ({**wide, "data__targets": ",".join(names[:12]), "ensemble__per_target": "true"}, "of 12"),
        ({"ensemble__members": 200}, "8 best of 200 members"),
        ({"train__epochs": 5000, "train__batch": "full"}, "5,000"),
        ({"model__hidden": ",".join(["2"] * 40)}, "42 parts"),
    ]:
        page = Page(nnrun.train(**keys, **more)["folder"])
        assert notice in page.text and len(page.source) < 100_000
        assert len(page.all("scatter")) == (8 if "data__train" in more else 1)


@pytest.mark.parametrize(
    ("target", "keys", "notice"),
    [
        (lambda y: y, {"train__epochs": 0}, "No epoch"),
        (lambda y: y, {"train__epochs": 1, "data__test": 0}, "actual validation rows"),
        (lambda y: 7, {}, "baseline 0"),
        (lambda y: 1e9 + y / 1000, {}, "1000000000.01"),
        (lambda y: y * 1e-100, {}, "e−99"),
        (lambda y: y * 1e-160, {"data__scale": "none", "train__epochs": 1}, "e−160"),
        (lambda y: y if y > 0 else "", STEPS, "Autocorrelation"),
        (lambda y: y, {"data__test": "far.csv", "data__missing_codes": "[]"}, "Left out"),
    ],
)
def test_odd_runs_give_a_sensible_page(nnrun, target, keys, notice):
    nnrun.write_table("data.csv", ["a", "b", "y"], [[a, b, target(y)] for a, b, y in nnrun.rows])
    nnrun.write_table("far.csv", ["a", "b", "y"], [[0, 0, 0], [1, 1, 1e305]])
    nnrun.train("--out=run", precision="f64", **keys)
    assert notice in Page().text


def test_members_that_diverge_are_set_apart(nnrun):
    keys = {"train__optimizer": "sgd", "model__activation": "linear", "train__learning_rate": 0.4}
    members = nnrun.train("--out=run", ensemble__members=6, train__epochs=10, **keys)["members"]
    page = Page()
    assert [row[-2] for row in page.rows("members")] == [it["stop"] for it in members]
    sound = sum(it["in_model"] for it in members)
    assert len(page.marks("losses", "best")) == len(page.all("line validation")) == sound < 6
    assert f"of {sound} member" in text(page.all("diagram")[0]) and "is left out" in page.text


def test_a_run_without_a_model_shows_its_losses(nnrun):
    wild = {"train__optimizer": "sgd", "train__learning_rate": 1e9}
    nnrun("job.toml", "--out=wild", status=4, **wild)
    assert "This run has no model: training diverged" in Page("wild").text

    def interrupt(*words):
        command = nnrun.command(*words, train__epochs=10**8, train__patience=0)
        with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
            assert any(line.startswith(b"epoch ") for line in process.stderr)
            process.terminate()
        assert process.returncode == 128 + signal.SIGTERM

    interrupt("job.toml", "--out=new")
    assert "nnrun resume new" in Page("new").text and Page("new").all("line training")
    nnrun.train("--out=run")
    finished = Page().source
    interrupt("resume", "run")
    interrupt("job.toml", "--out=run", "--overwrite")
    assert Page().source == finished and "no model" in Page(name="report.pending.html").text


def test_names_stay_text(nnrun):
    shown = {
        "<script>alert(1)</script>": "<script>alert(1)</script>",
        "\"' onload='x": "\"' onload='x",
        "&amp; ]]> <!-- {}": "&amp; ]]> <!-- {}",
        "a\x01\x1b\x85\uffff\nb": r"a\u0001\u001B\u0085\uFFFF\u000Ab",
        "a\u202e\u2066b שלום": r"a\u202E\u2066b שלום",
    }
    names = list(shown)
    rows = [[row, row % 3, row % 7, names[row % 5], row % 5] for row in range(50)]
    nnrun.write_table("<i>\udcff.csv", names, rows)
    Path("job.toml").write_text(JOB.replace('["y"]', "[4]"))
    for targets in ["[4]", "[1, 2, 3, 5]"]:
        nnrun("job.toml", "--out=run", "--overwrite", data__train="<i>*.csv", data__targets=targets)
        page = Page()
        assert all(it in page.text for it in [*shown.values(), r"<i>\xFF.csv"])
        assert not set("\x01\x1b\x85\u202e\u2066") & set(page.source)
