""".mat data as people save it gives the model of the same values in a table or an array."""

from datetime import datetime, timezone
from pathlib import Path

import pytest

np = pytest.importorskip("numpy")
from mat_files import (  # noqa: E402
    NewObject,
    Object,
    categorical,
    cells,
    column,
    datetimes,
    mat_bytes,
    strings,
    table,
    timetable,
)

REAL = Path(__file__).resolve().parents[3] / "shared/data/matlab"
JOB = "[backend]\nname = 'reference'\n[model]\nhidden = [2]\n"
JOB += "[train]\nepochs = 1\noptimizer = 'adam'\n"
A, B, Y = np.random.default_rng(0).normal(0, 1, (3, 40))
TEXTS = [["oak", "Föhre", "yew"][i % 3] for i in range(40)]
XT = "{ file = 'd.mat', x = 'X', y = 'T' }"


@pytest.fixture
def job(nnrun):
    Path("job.toml").write_text(JOB)
    return nnrun


def model_of(nnrun, variables, source="d.mat", *words, **keys):
    Path("d.mat").write_bytes(mat_bytes(variables))
    return nnrun.train(*words, data__train=source, **keys)["fingerprint"]


def model_of_table(nnrun, columns, *words, **keys):
    nnrun.write_table("t.csv", columns, zip(*columns.values(), strict=True))
    return nnrun.train(*words, data__train="t.csv", **keys)["fingerprint"]


def refusal(nnrun, variables, source="d.mat", **keys):
    Path("d.mat").write_bytes(mat_bytes(variables))
    return nnrun("check", "job.toml", status=2, data__train=source, **keys).stderr


def test_vectors_are_columns_wherever_they_lie(job):
    keys = {"data__targets": "y"}
    expected = model_of_table(job, {"a": A, "kind": TEXTS, "y": Y}, "--out=run", **keys)
    answers = job.predict("run", "t.csv")
    vectors = {"a": column(A), "kind": TEXTS, "y": Y}
    clutter = {"fs": 100, "title": "run 7", "short": A[:9], "gain": np.eye(3), "z": A * 1j}
    tables = [
        table({"a": column(A), "kind": it(TEXTS), "y": column(Y)})
        for it in (categorical, strings, list)
    ]
    for variables in [
        vectors,
        clutter | vectors,
        {"log": {"rig": vectors}, "other": {"b": B}},
        *({"T": it, "b": B} for it in tables),
    ]:
        assert model_of(job, variables, **keys) == expected, list(variables)
        assert job.predict("run", "d.mat") == answers

    both = {"test": vectors | {"y": B}, "train": tables[0]}
    assert "holds test, train, and each may be meant" in refusal(job, both, **keys)
    for source in ("d.mat:train", "{ file = 'd.mat', sheet = 'train' }"):
        assert model_of(job, both, source, **keys) == expected
    assert job.predict("run", "d.mat:train") == answers
    assert "short has 9 values, and y has 40" in refusal(
        job, clutter | vectors, data__inputs="short", **keys
    )
    assert "convert it with z = [real(z)" in refusal(
        job, clutter | vectors, data__inputs="z", **keys
    )

    np.savez("d.npz", a=A, fs=100.0, b=column(B), y=Y[None])
    assert job.train(data__train="d.npz", **keys)["fingerprint"] == model_of_table(
        job, {"a": A, "b": B, "y": Y}, **keys
    )


def test_timetables_and_iddata_bring_their_time(job):
    keys = {"data__targets": "y", "model__delays": "0:1"}
    seconds = 1_700_000_000 + 90 * np.arange(40)
    times = [datetime.fromtimestamp(int(it), timezone.utc).isoformat() for it in seconds]
    expected = model_of_table(job, {"Time": times, "u_1": A, "u_2": B, "y": Y}, **keys)
    signals = {"u": np.stack([A, B], 1), "y": column(Y)}
    even = {"origin": NewObject("duration", {"fmt": "s"}), "sampleRate": 1 / 90}
    for row_times in (
        datetimes(seconds),
        NewObject("duration", {"millis": column(seconds - seconds[0]) * 1000}),
        even,
    ):
        assert model_of(job, {"TT": timetable(row_times, signals)}, **keys) == expected
    fields = {"InputData": [signals["u"]], "OutputData": [column(Y)], "Ts": [90]}
    fields |= {"InputName": ["u_1", "u_2"], "OutputName": ["y"], "Domain": "Time"}
    for style in (Object, NewObject):
        assert model_of(job, {"z": style("iddata", fields)}, **keys) == expected

    merged = fields | {key: fields[key] * 3 for key in ("InputData", "OutputData", "Ts")}
    assert 'data.sequence = "Experiment"' in refusal(job, {"z": Object("iddata", merged)}, **keys)
    model_of(job, {"z": Object("iddata", merged)}, data__sequence="Experiment", **keys)
    assert "frequency domain" in refusal(
        job, {"z": Object("iddata", fields | {"Domain": "Frequency"})}, **keys
    )


def test_one_hot_targets_and_texts_are_labels(job):
    x, classes = np.stack([A, B]), np.arange(40) % 3
    expected = model_of(job, {"X": x, "T": classes + 1}, XT, data__task="classification")
    one_hot = np.eye(3)[:, classes]
    assert model_of(job, {"X": x, "T": one_hot}, XT, data__task="classification") == expected
    for targets in (
        one_hot,
        categorical((classes + 1).astype(str)),
        [str(it + 1) for it in classes],
    ):
        assert model_of(job, {"X": x, "T": targets}, XT) == expected
    assert model_of(job, {"X": x, "T": one_hot}, XT, data__task="regression") != expected


@pytest.mark.parametrize("seed", range(3))
def test_cells_of_sequences_give_the_padded_array(job, seed):
    draw = np.random.default_rng(seed)
    lengths, width = [9, *draw.integers(4, 9, 7)], seed + 1
    x, y = ([draw.normal(0, 1, (rows, n)) for n in lengths] for rows in (width, 2))
    padded = [
        np.stack(
            [np.pad(it, [(0, 0), (0, 9 - it.shape[1])], constant_values=np.nan) for it in part], 2
        )
        for part in (x, y)
    ]
    source = XT[:-1] + ", samples = 'columns' }"
    keys = {"model__cell": "gru"}
    expected = model_of(job, {"X": padded[0], "T": padded[1]}, source, **keys)
    assert model_of(job, {"X": x, "T": y}, XT, "--out=run", **keys) == expected
    assert len(job.predict("run", "d.mat:X")) == 1 + sum(lengths)
    by_rows = {key: cells([it.T for it in part], (-1, 1)) for key, part in [("X", x), ("T", y)]}
    assert model_of(job, by_rows, XT, **keys) == expected
    by_steps = {key: list(part.transpose(1, 0, 2)) for key, part in zip("XT", padded, strict=True)}
    assert 'add layout = "sequences"' in refusal(job, by_steps, XT, **keys)
    model_of(job, by_steps, XT[:-1] + ", layout = 'rows' }", "--out=steps", **keys)
    assert job.history("steps") == job.history("run")
    assert len(job.predict("steps", "d.mat:X")) == 1 + 9 * len(lengths)

    labels = {"T": categorical(TEXTS[:8])}
    assert "needs model.readout" in refusal(job, {"X": x} | labels, XT, **keys)
    keys["model__readout"] = "last"
    assert model_of(job, {"X": x} | labels, XT, **keys) == model_of(
        job, {"X": padded[0]} | labels, source, **keys
    )
    assert "differ in their steps" in refusal(job, {"X": x, "T": y[::-1]}, XT, **keys)


def test_cells_of_steps_are_one_sequence(job):
    keys = {"model__delays": "0:1"}
    expected = model_of(job, {"X": np.stack([A, B]), "T": Y}, XT, **keys)
    steps = [column(it) for it in zip(A, B, strict=True)]
    for x in (steps, cells(np.stack([A, B]).ravel("F"), (2, 40))):
        assert model_of(job, {"X": x, "T": list(Y)}, XT, **keys) == expected


def test_what_stays_unread_names_its_conversion(job):
    for value, line in [
        ([1, "a"], "cell2table(X)"),
        (NewObject("timeseries", {}), "timeseries2timetable(X)"),
    ]:
        assert line in refusal(job, {"X": value, "T": Y}, XT)
    deep = A
    for _ in range(40):
        deep = [deep]
    assert "nested over 32 deep" in refusal(job, {"X": deep, "T": Y}, XT)
    assert model_of(job, {"deep": deep, "a": A, "y": Y}, data__targets="y")


def test_scipy_and_damage_give_the_values_or_a_refusal(job):
    pytest.importorskip("scipy.io").savemat(
        "d.mat", {"s": {"a": A.astype("f4"), "kind": np.array(TEXTS, object)}, "y": Y}
    )
    keys = {"data__targets": "y", "data__inputs": "a,kind"}
    expected = model_of_table(job, {"a": A.astype("f4").tolist(), "kind": TEXTS, "y": Y}, **keys)
    assert job.train(data__train="d.mat", **keys)["fingerprint"] == expected
    draw = np.random.default_rng(0)
    whole = mat_bytes({"T": table({"a": column(A), "kind": strings(TEXTS), "y": column(Y)})})
    for place in draw.integers(128, len(whole), 10):
        Path("d.mat").write_bytes(whole[:place] + bytes([whole[place] ^ 16]) + whole[place + 1 :])
        assert "d.mat" in job("check", "job.toml", status=2, data__train="d.mat", **keys).stderr


def test_data_that_matlab_saved(job):
    if not REAL.is_dir():
        pytest.skip(f"there is no folder {REAL}")
    keys = {"data__inputs": "vir", "data__targets": "qm", "data__validation": 0, "data__test": 0}
    assert (
        job.train(data__train=REAL / "DATA_EMPS.mat", **keys)["metrics"]["train"]["rows"] == 24841
    )
    expected = model_of_table(
        job, {"Var1": [1.1, 2.2, 3.3], "Var2": [4.4, 5.5, 6.6]}, data__targets=2
    )
    source = f"{REAL}/tables_v7.mat:table_numeric"
    assert job.train(data__train=source, data__targets=2)["fingerprint"] == expected
    message = job(
        "check", "job.toml", status=2, data__train=source.replace("v7", "v73"), data__targets=2
    ).stderr
    assert "-v7" in message
