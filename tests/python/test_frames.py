"""A frame gives the model of its CSV file, and gets its answers in kind."""

import io

import nnrun
import numpy as np
import pytest
from samples import BRIEF, fit, table

pd = pytest.importorskip("pandas")
Y = {"data.targets": "y"}


def mixed():
    frame = pd.DataFrame(table())
    draw, rows = np.random.default_rng(2), len(frame)
    frame.insert(0, "time", pd.date_range("2024-03-30", periods=rows, freq="45min"))
    frame["colour"] = pd.Categorical(draw.choice(["red", "grün", "a,b", None], rows))
    frame["word"] = draw.choice(["on", "off", None], rows)
    frame["flag"] = draw.uniform(size=rows) < 0.5
    frame["count"] = pd.array(draw.choice([1, 2, 3, 5, 8, None], rows), dtype="Int64")
    frame.loc[[3, 40], "a"] = np.nan
    return frame


def to_polars(frame):
    pytest.importorskip("pyarrow")
    return pytest.importorskip("polars").from_pandas(frame)


def to_arrow(frame):
    whole = pytest.importorskip("pyarrow").Table.from_pandas(frame, preserve_index=False)
    return type(whole).from_batches([*whole[:50].to_batches(), *whole[50:].to_batches()])


KINDS = {
    "pandas": lambda frame: frame,
    "nullable": lambda frame: frame.convert_dtypes(),
    "zoned": lambda it: it.assign(time=it.time.dt.tz_localize("UTC").dt.tz_convert("Etc/GMT-2")),
    "polars": to_polars,
    "arrow": to_arrow,
}


def as_pandas(frame):
    return frame if isinstance(frame, pd.DataFrame) else frame.to_pandas()


def read(text):
    return pd.read_csv(io.StringIO(text), float_precision="round_trip", skip_blank_lines=False)


@pytest.mark.parametrize("kind", KINDS)
def test_categories_times_and_missing_values(kind, command):
    mixed().to_csv("data.csv", index=False)
    frame = KINDS[kind](mixed())
    model = fit(frame, Y)
    assert model.fingerprint == command.train('"data.csv"', BRIEF | Y)["fingerprint"]
    assert model.inputs == ["a", "b", "colour", "word", "flag", "count"]
    answer = model.predict(frame, interval=0.8)
    assert type(answer) is type(frame)
    expected = read(command("predict", "run", "data.csv", "--interval=0.8"))
    expected["time"] = as_pandas(frame).time
    pd.testing.assert_frame_equal(as_pandas(answer), expected, check_dtype=False, check_exact=True)


@pytest.mark.parametrize("kind", KINDS)
def test_resampled_rows_get_their_own_times(kind):
    frame = KINDS[kind](mixed()[["time", "b", "y"]])
    answer = as_pandas(fit(frame, Y | {"data.resample": "90min"}).predict(frame))
    assert list(answer.time) == list(as_pandas(frame).time[::2])


def test_an_index_is_data_only_if_it_has_times():
    frame = mixed()
    model = fit(frame, Y)
    by_time = frame.set_index("time")
    assert fit(by_time, Y).fingerprint == model.fingerprint
    assert fit(frame.set_index(frame.y.rank().rename("rank")), Y).fingerprint == model.fingerprint
    assert list(model.predict(by_time)) == ["y"]
    assert model.predict(by_time).index.equals(by_time.index)
    shuffled = frame.sample(frac=1, random_state=0)[frame.columns[::-1]]
    pd.testing.assert_frame_equal(model.predict(shuffled).sort_index(), model.predict(frame))


def test_a_categorical_of_numbers_is_categories():
    frame = pd.DataFrame(table()).assign(zone=pd.Categorical([10, 20, 30] * 40))
    by_key = fit(frame.astype({"zone": int}), Y | {"data.categorical": ["zone"]})
    assert fit(frame, Y).fingerprint == by_key.fingerprint


@pytest.mark.parametrize("kind", ["pandas", "polars", "arrow"])
def test_inputs_and_targets_apart(kind):
    frame = mixed()
    inputs = KINDS[kind](frame.drop(columns="y"))
    model = fit({"x": inputs, "y": frame.y})
    assert model.fingerprint == fit(frame, Y).fingerprint
    assert model.evaluate({"x": inputs, "y": frame.y.to_numpy()}) == model.evaluate(frame)
    np.testing.assert_array_equal(model.predict({"x": inputs}), model.predict(frame).y)


@pytest.mark.filterwarnings("ignore:.*alone gives")
@pytest.mark.parametrize("labels", [["no", "yes"], [3, 7], [False, True], ["01", "1x"], [0.5, 1.0]])
def test_labels_come_back_as_they_were_given(labels):
    frame = pd.DataFrame(table())
    frame["y"] = np.where(frame.a > 0, *labels)
    keys = {"data.task": "classification", "train.epochs": 60, "train.learning_rate": 0.05}
    model = fit(frame, Y | keys)
    assert sorted(model.labels) == labels
    answer = model.predict(frame, probabilities=True)
    assert (answer.y == frame.y).mean() > 0.9
    assert list(model.labels[answer.iloc[:, 1:].to_numpy().argmax(axis=1)]) == list(answer.y)


def test_what_no_cell_can_hold_is_refused():
    frame = pd.DataFrame(table())
    for cells in ([[1]] * 120, [1j] * 120, ["a\0b"] * 120):
        with pytest.raises(nnrun.InputError, match='"odd"|NUL'):
            fit(frame.assign(odd=cells), Y)
    with pytest.raises(nnrun.InputError, match='"odd" holds no numbers'):
        fit(to_arrow(frame.assign(odd=[[1]] * 120)), Y)
    with pytest.raises(nnrun.InputError, match="0 rows"):
        fit(frame[:0], Y)


def test_other_types_of_arrow():
    polars = pytest.importorskip("polars")
    plain = polars.DataFrame(table()).with_columns(
        polars.col("b").round(2),
        wait=polars.int_range(120) % 7 * 1.5,
        word=polars.Series(["a text that is too long for a view", "short"] * 60),
        day=polars.Series(pd.date_range("2024", periods=120).strftime("%Y-%m-%d").tolist()),
    )
    typed = plain.with_columns(
        polars.col("b").cast(str).cast(polars.Decimal(10, 2)),
        polars.col("word").cast(polars.Categorical),
        polars.col("day").str.to_date(),
        wait=polars.duration(milliseconds=(polars.col("wait") * 1000).cast(int)),
        nothing=None,
    )
    assert fit(typed[5:], Y).fingerprint == fit(plain[5:], Y).fingerprint


def test_a_row_and_records_are_read_by_name():
    frame = pd.DataFrame(table())[["y", "b", "a"]]
    model = fit(table(), Y)
    expected = model.predict(frame).y.to_numpy()
    np.testing.assert_array_equal(model.predict(frame.to_records()), expected)
    assert model.predict(frame.iloc[3]) == model.predict(dict(frame.iloc[3]))["y"] == expected[3]


AHEAD = Y | {"data.task": "forecast", "data.horizon": 3}


def two_shops():
    times = pd.date_range("2024-01-01", periods=150, freq="60min")
    y = 5 + np.sin(np.arange(300) * np.pi / 12) + np.random.default_rng(0).normal(0, 0.1, 300)
    return pd.DataFrame({"time": [*times, *times], "shop": ["007"] * 150 + ["b"] * 150, "y": y})


@pytest.mark.parametrize("kind", KINDS)
def test_a_forecast_has_the_frames_own_types(kind, command):
    two_shops().to_csv("data.csv", index=False)
    frame, keys = KINDS[kind](two_shops()), AHEAD | {"data.sequence": "shop"}
    model = fit(frame, keys)
    assert model.fingerprint == command.train('"data.csv"', BRIEF | keys)["fingerprint"]
    assert (model.inputs, model.targets, model.horizon) == ([], ["y"], 3)
    answer = as_pandas(model.forecast(frame, interval=0.8))
    expected = read(command("forecast", "run", "data.csv", "--interval=0.8"))
    assert list(answer) == list(expected)
    np.testing.assert_array_equal(answer.iloc[:, 2:], expected.iloc[:, 2:])
    assert list(answer.shop) == ["007"] * 3 + ["b"] * 3
    last = as_pandas(frame).time.iloc[-1]
    assert list(answer.time) == [last + pd.Timedelta(hours=hours) for hours in (1, 2, 3)] * 2


@pytest.mark.parametrize("make", [pd.date_range, pd.period_range])
def test_a_forecast_goes_on_with_an_index(make):
    index = make("2000-01", periods=153, freq="MS" if make is pd.date_range else "M")
    frame = two_shops()[["y"]][:150].set_index(index[:150])
    model = fit(frame, AHEAD)
    assert list(model.forecast(frame).index) == list(index[150:])
    assert model.predict(frame[-40:]).iloc[-1].tolist() == model.forecast(frame[-40:]).y.tolist()
