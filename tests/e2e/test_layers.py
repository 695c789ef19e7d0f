"""Networks with convolutions, normalization and residual connections get all that others have."""

import hashlib
import json
import os
import re
import struct
from pathlib import Path

import pytest

np = pytest.importorskip("numpy")
from layer_cases import BOTH, LENGTHS, MODELS, Job, each_model, toml, write_job  # noqa: E402

OPTIMIZERS = ["adam", "lm", "scg", "adamw", "lm_bayes", "sgd", "lbfgs", "rprop"]
ADAM = {"train__optimizer": "adam", "train__epochs": 2, "model__dropout": 0.2, "precision": "f32"}


def keys_for(optimizer):
    if optimizer in ["sgd", "adam", "adamw"]:
        return ADAM | {"train__optimizer": optimizer}
    return {"train__optimizer": optimizer, "train__epochs": 2}


def fingerprint(nnrun, *words, **keys):
    return nnrun.train(*words, **keys)["fingerprint"]


@each_model
def test_one_model_on_the_host_and_on_two_devices(nnrun, name):
    Job(nnrun, name)
    for optimizer in "adam", OPTIMIZERS[1 + list(MODELS).index(name) % 7]:
        keys = keys_for(optimizer)
        expected = fingerprint(nnrun, "--backend=reference", **keys)
        for words in [], ["--devices=0,0"], [f"--backend={os.environ['FROZEN_PLUGIN']}"]:
            assert fingerprint(nnrun, *words, **keys) == expected, (optimizer, words)


@pytest.mark.parametrize("backend", ["opencl", "cuda"])
@pytest.mark.parametrize("name", ["image_pooled", "steps_mean"])
def test_one_model_on_an_accelerator(nnrun, usable_backends, name, backend):
    if backend not in usable_backends:
        pytest.skip(f"{backend} has no device")
    Job(nnrun, name)
    assert fingerprint(nnrun, f"--backend={backend}", **ADAM) == fingerprint(nnrun, **ADAM)


@pytest.mark.parametrize("name", ["image_pooled", "taps_gru", "steps_same_mean"])
@pytest.mark.parametrize("optimizer", ["adam", "lbfgs", "lm"])
def test_an_ensemble_for_each_target_resumes_and_verifies(nnrun, name, optimizer):
    Job(nnrun, name)
    keys = keys_for(optimizer) | {"ensemble__members": 2, "ensemble__per_target": "true"}
    nnrun.train("--out=run", **keys)
    resumed = nnrun.resume("run", train__epochs=3)["fingerprint"]
    assert resumed == fingerprint(nnrun, **keys | {"train__epochs": 3})
    nnrun("verify", "run", "--backend=reference")
    assert (
        "model.conv was"
        in nnrun("resume", "run", model__conv=toml(MODELS[name]["conv"][:1] * 3), status=2).stderr
    )


@pytest.mark.parametrize("name, limit", [("image_pooled", 3.5), ("taps", 4.5), ("steps_mean", 3.5)])
def test_streamed_data_gives_the_same_model(nnrun, name, limit):
    job = Job(nnrun, name, lengths=[12] * 10000)
    if job.takes_images:
        np.save("x.npy", np.tile(job.x, (60, 1, 1, 1)))
        np.save("y.npy", np.tile(job.y, (60, 1)))
    keys = ADAM | {"train__batch": 16, "train__epochs": 1, "precision": "f64"}
    streamed = nnrun.train(backend__memory_limit=limit, **keys)
    assert streamed["devices"][0]["streamed"]
    assert streamed["fingerprint"] == fingerprint(nnrun, **keys)


@pytest.mark.parametrize("name", ["steps_same", "steps_last_gru", "steps_same_mean"])
def test_padding_changes_no_bit_of_a_prediction(nnrun, name):
    job = Job(nnrun, name)
    nnrun.train("--out=run", **ADAM)
    together, (header, *rows) = job.predictions(nnrun), Path("data.csv").read_text().splitlines()
    job.query, alone = "one.csv", []
    for run in range(len(LENGTHS)):
        own = [it for it in rows if it.startswith(f"{run},")]
        Path("one.csv").write_text("\n".join([header, *own]))
        alone += job.predictions(nnrun).tolist()
    assert alone == together.tolist()


def test_padding_changes_no_bit_of_a_gradient(nnrun):
    """A long sequence without weight pads the others, past a block of their sums."""
    fingerprints = set()
    for length in 290, 700:
        Job(nnrun, "steps_same", lengths=[290, 30, length])
        header, *rows = Path("data.csv").read_text().splitlines()
        rows = [f"{it},{int(not it.startswith('2,'))}" for it in rows]
        Path("data.csv").write_text("\n".join([header + ",w", *rows]))
        nnrun.train("--out=run", "--overwrite", data__sample_weight="w", **ADAM)
        stored = Path("run/model.safetensors").read_bytes()
        fingerprints.add(stored[8 + struct.unpack("<Q", stored[:8])[0] :])
    assert len(fingerprints) == 1


@pytest.mark.parametrize(
    "name, changes", [("steps_causal", {}), ("steps_feedback", {}), ("taps_gru", {"warmup": 1})]
)
def test_a_causal_prediction_depends_on_no_later_step(nnrun, name, changes):
    """The inputs have a hole across the changed step, and are bridged from the past alone."""
    job = Job(nnrun, name, lengths=[40], **changes)
    nnrun.train("--out=run", **ADAM)
    table = np.loadtxt("data.csv", delimiter=",", skiprows=1)
    table[18:20, 1] = np.nan
    job.query, results = "query.csv", []
    for shift in 0, 5:
        table[20:, 1:] += shift
        nnrun.write_table(job.query, ["run", "u", "v", "y1", "y2"], table.tolist())
        results.append(job.predictions(nnrun))
    changed = np.flatnonzero((results[0] != results[1]).any(axis=1))
    assert changed[0] + 1 == 20  # The first step is the warm-up.


def test_nothing_crosses_a_gap_in_time(nnrun):
    job = Job(nnrun, "steps_same", lengths=[15, 15])
    nnrun.train("--out=parts", **ADAM)
    expected = nnrun.predict("parts", "data.csv")
    times = np.r_[0:15, 100:115]
    table = np.column_stack([times, np.vstack(job.x), np.vstack(job.y)])
    nnrun.write_table("data.csv", ["run", "u", "v", "y1", "y2"], table.tolist())
    Path("job.toml").write_text(Path("job.toml").read_text().replace("sequence =", "time ="))
    nnrun.train("--out=whole", **ADAM)
    assert [it[-2:] for it in nnrun.predict("whole", "data.csv")] == [it[-2:] for it in expected]


def test_a_custom_network_takes_normalization_and_residual_connections(nnrun):
    Job(nnrun, "rows_norm_residual")
    nnrun.train("--out=chain", **ADAM)
    sources = {"layer1": "x", "layer2": "layer1", "layer3": "layer2"}
    layers = {
        name: {"size": 4, "activation": "gelu", "from": {it: [0]}} for name, it in sources.items()
    }
    layers["layer3"] |= {"size": 2, "activation": "linear", "targets": ["y1", "y2"]}
    keys = {"backend": {"name": "cpu"}, "inputs": {"x": ["u", "v"]}, "layers": layers}
    data = {"train": "data.csv", "validation": 0, "test": 0, "scale": "none"}
    write_job(keys | {"model": BOTH, "data": data})
    nnrun.train("--out=custom", **ADAM)
    assert nnrun.predict("custom", "data.csv") == nnrun.predict("chain", "data.csv")


def test_held_out_rows_see_the_steps_that_predict_sees(nnrun):
    job = Job(nnrun, "steps_same", lengths=[200])
    metrics = nnrun.train("--out=run", data__validation=0.2, data__test=0.2, **ADAM)["metrics"]
    errors = job.predictions(nnrun)[120:160, 0] - job.y[0][120:160, 0]
    rmse = metrics["validation"]["per_target"]["y1"]["rmse"]
    assert rmse == pytest.approx(np.sqrt(np.mean(errors**2)), rel=1e-9)


def test_images_are_scaled_by_channel_and_keep_their_shape(nnrun):
    job = Job(nnrun, "image_pooled")
    Path("job.toml").write_text(Path("job.toml").read_text().replace(', scale = "none"', ""))
    nnrun.train("--out=run", **ADAM)
    schema = json.loads(metadata_of(Path("run/model.safetensors").read_bytes())["schema"])
    assert schema["image"] == [7, 9, 2]
    for key, expected in ("offset", job.x.mean((0, 1, 2))), ("divisor", job.x.std((0, 1, 2))):
        assert [it[key] for it in schema["inputs"]] == pytest.approx(np.tile(expected, 63))
    np.save("flat.npy", job.x.reshape(70, -1))
    assert nnrun.predict("run", "flat.npy") == nnrun.predict("run", "x.npy")
    np.save("turned.npy", job.x.transpose(0, 3, 1, 2))
    assert "images of 7x9x2" in nnrun("predict", "run", "turned.npy", status=2).stderr
    other = '{ x = "turned.npy", y = "y.npy" }'
    assert "are 2x7x9" in nnrun("check", "job.toml", data__test=other, status=2).stderr


def test_the_plan_and_the_report_show_each_layer(nnrun):
    Job(nnrun, "image_pooled")
    plan = " ".join(nnrun("check", "job.toml").stdout.split())
    assert "conv2: 3x2x3 relu, conv 2x3 same, layer norm, residual, pool 1x2, from conv1" in plan
    assert "adam, since the network has convolutions" in plan
    nnrun.train("--out=run", **ADAM)
    page = Path("run/report.html").read_text()
    assert all(it in page for it in ["7x9x2", "3x2x3 relu", "pool 1x2", "over the image"])


@pytest.mark.parametrize(
    "name, changes, words",
    [
        ("taps", {"conv": [3]}, "expected a table"),
        ("taps", {"conv": [{"size": 3}]}, "needs a size and a kernel"),
        ("taps", {"conv": [{"size": 3, "kernel": 3, "strides": 2}]}, "did you mean"),
        ("taps", {"conv": [{"size": 3, "kernel": 0}]}, "from 1 to"),
        ("taps", {"conv": [{"size": 3, "kernel": [3, 3, 3]}]}, "[height, width]"),
        ("taps", {"conv": [{"size": 3, "kernel": 3, "pool": [2, 2]}]}, "one axis"),
        ("taps", {"conv": [{"size": 3, "kernel": 3, "padding": "full"}]}, "padding"),
        ("taps", {"conv": [{"size": 3, "kernel": 2000}]}, "1024 is the most"),
        ("taps", {"conv": [{"size": 3, "kernel": 9, "dilation": 10**6}]}, "spans more than"),
        ("taps", {"conv": [{"size": 10**6, "kernel": 999}]}, "values for each example"),
        ("taps", {"conv": [{"size": 3, "kernel": 12, "padding": "valid"}]}, "has only 11"),
        ("taps", {"conv": [{"size": 3, "kernel": 3, "pool": 12}]}, "pools 12"),
        ("taps", {"conv": [{"size": 3, "kernel": 3}] * 257}, "at most 256"),
        ("taps", {"delays": [0, 2, 4]}, "no gap"),
        ("rows_norm_residual", {"hidden": [1, 1]}, "no spread"),
        ("taps", {"norm": "batch"}, "model.norm"),
        ("rows_norm_residual", {"hidden": [3, 4]}, "the shape of its input"),
        ("rows_norm_residual", {"conv": [{"size": 3, "kernel": [3, 3]}]}, "needs images"),
        ("steps_causal", {"conv": [{"size": 3, "kernel": 3, "stride": 2}]}, "model.readout"),
        ("steps_mean", {"conv": [{"size": 3, "kernel": 3, "pool": 30}] * 2}, "at least 900 steps"),
        ("steps_mean", {"warmup": 3}, "sets the warm-up"),
        ("steps_mean", {"conv": [{"size": 3, "kernel": 2, "stride": 1000}] * 3}, "reaches over"),
        ("image_pooled", {"cell": "gru"}, "one image at a time"),
        ("image_pooled", {"conv": [{"size": 3, "kernel": 3}]}, "holds images"),
        ("image_pooled", {"conv": [{"size": 3, "kernel": it} for it in ([3, 3], 3)]}, "or none"),
        ("image_pooled", {"conv": [{"size": 3, "kernel": [3, 3], "padding": "causal"}]}, "no past"),
    ],
)
def test_a_bad_key_is_refused_at_its_line(nnrun, name, changes, words):
    Job(nnrun, name, **changes)
    message = " ".join(nnrun("check", "job.toml", status=2).stderr.split())
    assert "job.toml:3: model." in message and words in message


def test_a_layer_that_does_not_fit_is_named_at_its_own_line(nnrun):
    layers = "  { size = 2, kernel = 3, pool = 2 },\n  { size = 2, kernel = 3, pool = 4 },\n"
    Path("job.toml").write_text(
        f'data.train = "data.csv"\nmodel.delays = "0:6"\nmodel.conv = [\n{layers}]\n'
    )
    done = nnrun("check", "job.toml", data__targets="y", status=2)
    assert "job.toml:5: model.conv: conv2: it pools 4" in done.stderr


def metadata_of(stored):
    return json.loads(stored[8 : 8 + struct.unpack("<Q", stored[:8])[0]])["__metadata__"]


def with_metadata(stored, key, text):
    """Another entry, under a checksum that fits."""
    end = 8 + struct.unpack("<Q", stored[:8])[0]
    old, new = (json.dumps(it).encode() for it in (metadata_of(stored)[key], text))
    header = stored[8:end].replace(old, new)
    start = header.index(b'"checksum":"') + len('"checksum":"')
    rest = header[start + 64 :] + stored[end:]
    checksum = hashlib.sha256(rest).hexdigest().encode()
    return struct.pack("<Q", len(header)) + header[:start] + checksum + rest


@pytest.mark.parametrize(
    "name, edits",
    [
        (
            "image_pooled",
            [
                ("network", r'"stride":\[1,1\]', '"stride":[0,1]'),
                ("network", r'"kernel":\[3,3\]', '"kernel":[4611686018427387904,4]'),
                ("network", r'"dilation":\[1,1\]', '"dilation":[500000,500000]'),
                ("network", r'"pool":\[2,2\]', '"pool":[2]'),
                ("network", r'"pool":\[2,2\]', '"pool":[8,2]'),
                ("network", r'"padding":"same"', '"padding":7'),
                ("network", r'"layer norm"', '"batch norm"'),
                ("network", r'"conv1":\[0\]', '"conv1":[0,1]'),
                ("network", r'"conv2":\[0\]', '"conv1":[0],"conv2":[0]'),
                ("network", r'"name":"conv1"', '"name":"conv1","cell":"gru"'),
                ("network", r'"name":"layer1"', '"name":"layer1","cell":"rnn"'),
                ("schema", r'"image":\[7,9,2\],', ""),
                ("schema", r'"image":\[7,9,2\]', '"image":[0,9,2]'),
                ("schema", r'"image":\[7,9,2\]', '"image":[-7,-9,2]'),
            ],
        ),
        (
            "steps_mean",
            [
                ("network", r'"warmup":2', '"warmup":0'),
                ("network", r'"readout":"mean"', '"readout":"step"'),
                ("network", r'"stride":\[2\]', '"stride":[1048576]'),
                ("network", r'"name":"conv1"', '"name":"conv1","bias":false'),
            ],
        ),
    ],
)
def test_a_damaged_model_is_refused(nnrun, name, edits):
    job = Job(nnrun, name)
    nnrun.train("--out=run", **ADAM)
    stored = Path("run/model.safetensors").read_bytes()
    for key, pattern, replacement in edits:
        text, count = re.subn(pattern, replacement, metadata_of(stored)[key], count=1)
        Path("edited.safetensors").write_bytes(with_metadata(stored, key, text))
        message = nnrun("predict", "edited.safetensors", job.query, status=2).stderr
        assert count == 1 and "checksum" not in message, replacement
