"""Small networks with convolutions, normalization and residual connections, and their data."""

import json
from pathlib import Path

import numpy as np
import pytest

LENGTHS = [13, 20, 3, 17, 9, 12]
BOTH = {"norm": "layer", "residual": True}

# Each is a job's [model]. The start of its name says what it trains on.
MODELS = {
    "rows_norm_residual": {"hidden": [4, 4], "activation": "gelu", **BOTH},
    "image_pooled": {
        "conv": [
            {"size": 3, "kernel": [3, 3], "pool": 2},
            {"size": 3, "kernel": [2, 3], "pool": [1, 2]},
        ],
        "hidden": [4],
        "activation": "relu",
        **BOTH,
    },
    "image_strided": {
        "conv": [
            {"size": 3, "kernel": [3, 2], "stride": 2, "dilation": [1, 2]},
            {"size": 1, "kernel": [2, 3], "dilation": [2, 1], "padding": "valid"},
        ],
        "hidden": [],
    },
    "image_to_one_position": {
        "conv": [
            {"size": 2, "kernel": [2, 2], "stride": [1, 3], "padding": "valid", "pool": [6, 3]},
            {"size": 2, "kernel": [1, 1]},
        ],
        "hidden": [2],
        "residual": True,
    },
    "image_odd_sizes": {
        "conv": [
            {"size": 2, "kernel": [9, 2], "stride": [1, 2]},
            {"size": 2, "kernel": [2, 1], "stride": [3, 2], "dilation": 2},
            {"size": 2, "kernel": [3, 5], "stride": [2, 4]},
        ],
        "hidden": [],
    },
    "taps": {
        "delays": "-4:6",
        "conv": [
            {"size": 3, "kernel": 4, "pool": 2},
            {"size": 3, "kernel": 2, "dilation": 2, "padding": "causal"},
            {"size": 2, "kernel": 2, "stride": 2, "padding": "valid"},
        ],
        "hidden": [4],
        **BOTH,
    },
    "taps_gru": {
        "delays": "0:4",
        "conv": [{"size": 3, "kernel": 2}, {"size": 3, "kernel": 3, "pool": 2}],
        "hidden": [3, 3],
        "cell": "gru",
        **BOTH,
    },
    "steps_causal": {
        "conv": [{"size": 3, "kernel": 3}, {"size": 3, "kernel": 2, "dilation": 4}],
        "hidden": [],
        "activation": "relu",
        "warmup": 1,
        **BOTH,
    },
    "steps_same": {
        "conv": [
            {"size": 2, "kernel": 4, "padding": "same"},
            {"size": 1, "kernel": 3, "dilation": 2, "padding": "same"},
        ],
        "hidden": [3],
        "residual": True,
    },
    "steps_feedback": {"conv": [{"size": 2, "kernel": 3}], "hidden": [3], "feedback": 1},
    "steps_last_gru": {
        "conv": [{"size": 3, "kernel": 2, "padding": "valid"}, {"size": 2, "kernel": 3, "pool": 3}],
        "hidden": [3],
        "cell": "gru",
        "activation": "gelu",
        "readout": "last",
    },
    "steps_mean": {
        "conv": [{"size": 3, "kernel": 3, "stride": 2}, {"size": 3, "kernel": 2, "pool": 2}],
        "hidden": [],
        "readout": "mean",
        **BOTH,
    },
    "steps_same_mean": {
        "conv": [{"size": 3, "kernel": 5, "stride": 2, "padding": "same", "pool": 2}],
        "hidden": [2],
        "cell": "gru",
        "readout": "mean",
    },
}
each_model = pytest.mark.parametrize("name", MODELS)


def toml(value):
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {toml(it)}" for key, it in value.items()) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml, value)) + "]"
    return json.dumps(value)


def write_job(keys):
    Path("job.toml").write_text("".join(f"{key} = {toml(it)}\n" for key, it in keys.items()))


class Job:
    """Writes job.toml and its data. `x` and `y` have an entry for each image or sequence."""

    def __init__(self, nnrun, name, lengths=LENGTHS, **changes):
        self.model = MODELS[name] | changes
        self.takes_images = name.startswith("image")
        self.has_steps = name.startswith(("taps", "steps"))
        draw = np.random.default_rng(0)
        data = self.write_images(draw) if self.takes_images else self.write_table(draw, lengths)
        keys = {"precision": "f64", "backend": {"name": "cpu", "threads": 1}, "model": self.model}
        write_job(keys | {"data": data | {"validation": 0, "test": 0, "scale": "none"}})

    def write_images(self, draw):
        self.x = draw.normal(size=(70, 7, 9, 2)).astype(np.float32).astype(float)
        self.x[:, :4, :5] = 0.5  # So that pooling meets ties.
        self.y = np.tanh(self.x[:, 4:6, 5, 0])
        np.save("x.npy", self.x)
        np.save("y.npy", self.y)
        self.query = "x.npy"
        return {"train": {"x": "x.npy", "y": "y.npy"}}

    def write_table(self, draw, lengths):
        self.x = [draw.normal(size=(it, 2)).astype(np.float32).astype(float) for it in lengths]
        self.y = [np.sin(it.cumsum(axis=0)) for it in self.x]
        if "readout" in self.model:
            self.y = [np.repeat(it[-1:], len(it), axis=0) for it in self.y]
        runs = np.repeat(np.arange(len(lengths)), lengths)
        table = np.column_stack([runs, np.vstack(self.x), np.vstack(self.y)])
        np.savetxt("data.csv", table, "%.17g", ",", header="run,u,v,y1,y2", comments="")
        self.query = "data.csv"
        data = {"train": "data.csv", "inputs": ["u", "v"], "targets": ["y1", "y2"]}
        return data | ({"sequence": "run"} if self.has_steps else {})

    def predictions(self, nnrun, *options):
        """Those that `predict` gives for the training data, a row of two for each."""
        header, *rows = nnrun.predict("run", self.query, *options)
        columns = [header.index("y1"), header.index("y2")]
        return np.array([[float(row[it]) for it in columns] for row in rows if row[columns[0]]])
