"""Small models of every kind, with the rows to ask them about and the answers of `predict`."""

import csv
import hashlib
import io
import json
import math
import random
import re
import struct

import pytest

HEADER = ["run", "u", "v", "kind", "gappy", "y", "z", "label", "many", "sparse", "coded", "wild"]
HEADER += ["side"]
LENGTHS = [12, 30, 7, 19, 2, 9, 14, 21, 8, 16, 11, 27, 40, 40, 40, 40]
KINDS = ["oak", "pine", "yew"]
MANY = sorted(f"c{number}" for number in range(300))
ACTIVATIONS = ["sigmoid", "relu", "leaky_relu", "softplus", "gelu", "mish", "selu", "silu", "exp"]
ACTIVATIONS += ["softsign", "hardtanh", "satlin", "gaussian", "triangular"]

NUMBERS = 'inputs = ["u", "v"]\ntargets = ["y", "z"]\n'
CLASSES = 'inputs = ["u", "v"]\ntargets = ["label"]\n'
GUARDED = (
    'inputs = ["u", "gappy", "coded", "kind", "wild"]\ntargets = ["y"]\nvalidation = 0\ntest = 0\n'
)
STEPS = 'sequence = "run"\n'
SHORT = "[model]\nhidden = [5]\n"
LINEAR = "[model]\nhidden = []\n"
NARX = 'delays = "0:1"\nfeedback = "1:2"\n'
THREE = "[ensemble]\nmembers = 3\n"
BLEND = SHORT + "[search]\nfolds = 2\nblend = true\n"
BLEND += 'over = { "model.embedding" = ["periodic", "piecewise", "scaled"] }\n'
SYSTEMS = 'task = "simulation"\n[model]\nwarmup = 3\n[search]\nfolds = 2\nblend = true\n'
SYSTEMS += 'over = { "model.kind" = ["state_space", "chain"] }\n'
CUSTOM = """
[inputs]
p = ["u"]
q = ["v", "kind"]
[layers.int]
size = 3
cell = "rnn"
from = { p = [-1, 0, 2], q = [1] }
[layers.b]
size = 1
bias = false
activation = "sigmoid"
from = { int = [0, 1, 3], q = [0] }
targets = ["y"]
[layers.c]
size = 1
from = { int = [0], b = [0, 1], c = [2] }
targets = ["z"]
"""
ALL_ACTIVATIONS = '[inputs]\np = ["u"]\nq = ["v"]\n' + "".join(
    f'[layers.{name}]\nsize = 3\nactivation = "{name}"\nfrom = {{ p = [0], q = [0] }}\n'
    for name in ACTIVATIONS
)
ALL_ACTIVATIONS += '[layers.out]\nsize = 1\ntargets = ["y"]\nfrom = {'
ALL_ACTIVATIONS += ", ".join(f"{name} = [0]" for name in ACTIVATIONS) + "}\n"

# What follows "[data]" in each job. One whose name ends in f64 has that precision.
CASES = {
    "dense": NUMBERS + "[model]\nhidden = [6, 4]\n",
    "long_sums": NUMBERS + "[model]\nhidden = [1600]\n",
    "activations": ALL_ACTIVATIONS,
    "activations_f64": ALL_ACTIVATIONS,
    "text_and_gaps": 'inputs = ["u", "kind", "gappy", "v"]\ntargets = ["y"]\nmissing = "mean"\n'
    + SHORT,
    "blend": 'inputs = ["u", "kind", "gappy", "many", "v"]\ntargets = ["y", "z"]\ntest = 0\n'
    + BLEND,
    "blend_of_classes": CLASSES + BLEND,
    "flags_codes_and_limits": GUARDED + SHORT,
    "holes": GUARDED + STEPS + SHORT + 'delays = "-1:2"\n',
    "holes_in_a_state": GUARDED + "max_hole = 1\n" + STEPS + SHORT + 'cell = "gru"\n',
    "ensemble": NUMBERS + SHORT + THREE,
    "median": NUMBERS + SHORT + '[ensemble]\nmembers = 4\ncombine = "median"\n',
    "median_of_a_runaway_f64": NUMBERS + STEPS + LINEAR + NARX + THREE + 'combine = "median"\n',
    "best": NUMBERS + SHORT + THREE + 'combine = "best"\n',
    "per_target": NUMBERS + SHORT + THREE + "per_target = true\n",
    "own_categories": 'inputs = ["kind", "u"]\ntargets = ["y", "sparse"]\n'
    + SHORT
    + THREE
    + "per_target = true\n",
    "classifier": CLASSES + SHORT + THREE,
    "bounds": NUMBERS + SHORT + "bounds = { y = [-0.1, 0.3], z = [-inf, 130] }\n",
    "label_columns": 'inputs = ["u", "v"]\ntargets = ["label", "side"]\n' + SHORT + THREE,
    "many_classes": 'inputs = ["u", "v"]\ntargets = ["many"]\n' + SHORT,
    "look_ahead": NUMBERS + STEPS + SHORT + 'delays = "-3:2"\n' + THREE,
    "narx": NUMBERS + STEPS + SHORT + NARX,
    "narx_per_target_f64": NUMBERS + STEPS + SHORT + NARX + THREE + "per_target = true\n",
    "state_space": NUMBERS + STEPS + SHORT + 'kind = "state_space"\nwarmup = 3\n' + THREE,
    "blend_with_feedback": NUMBERS + STEPS + SYSTEMS,
    "own_past": 'inputs = []\ntargets = ["y"]\n' + STEPS + SHORT + 'feedback = "1:3"\n',
    "lstm": NUMBERS + STEPS + '[model]\nhidden = [4, 3]\ncell = "lstm"\n',
    "gru": NUMBERS + STEPS + SHORT + 'cell = "gru"\nwarmup = 1\n' + THREE,
    "last": CLASSES + STEPS + SHORT + 'cell = "gru"\nreadout = "last"\ndelays = "-1:0"\n',
    "mean": CLASSES + STEPS + SHORT + 'readout = "mean"\ndelays = "-1:1"\n' + THREE,
    "warm_mean": CLASSES + STEPS + SHORT + 'readout = "mean"\ncell = "rnn"\nwarmup = 1\n',
    "custom": STEPS + CUSTOM,
}
each_case = pytest.mark.parametrize("name", CASES)
with_intervals = pytest.mark.parametrize("name", ["bounds", "look_ahead", "narx_per_target_f64"])


def to_f32(value):
    return struct.unpack("f", struct.pack("f", value))[0]


def sequences_of(seed):
    """Lists of rows, each a dict by HEADER. A float holds all their numbers."""
    draw, sequences = random.Random(seed), []
    for run, length in enumerate(LENGTHS):
        y, rows = 0.0, []
        for step in range(length):
            u, v = draw.uniform(-2, 2), draw.uniform(100, 150)
            y = 0.6 * y + math.sin(u)
            numbers = {"u": u, "v": v, "y": y, "z": 40 * u + v}
            numbers["gappy"] = math.nan if step % 5 == 1 else draw.random()
            numbers["coded"] = -9999 if 3 <= step % 16 <= 10 else v
            numbers["wild"] = 5e4 if (run, step) == (1, 7) else u * v / 100
            texts = {"run": f"r{run:02}", "kind": draw.choice(KINDS), "label": "abc"[run % 3]}
            texts["side"] = "left" if u < 0 else "right"
            texts["many"] = f"c{(sum(LENGTHS[:run]) + step) % 300}"
            numbers["sparse"] = math.nan if texts["kind"] == "oak" else u
            rows.append({key: to_f32(value) for key, value in numbers.items()} | texts)
        sequences.append(rows)
    return sequences


def write_rows(nnrun, file, sequences):
    cells = [[row[key] for key in HEADER] for rows in sequences for row in rows]
    nnrun.write_table(file, HEADER, [["" if c != c else c for c in row] for row in cells])  # noqa: PLR0124


def spoil_first_member(file):
    """Its free run overflows within a few steps, and then is NaN."""
    data = bytearray(file.read_bytes())
    start = 8 + int.from_bytes(data[:8], "little")
    header = json.loads(data[8:start])
    first, _ = header["layer1.weight.layer1"]["data_offsets"]
    struct.pack_into("<4d", data, start + first, 1e200, 0, 0, 1e200)
    end = data.index(header["__metadata__"]["checksum"].encode()) + 64
    data[end - 64 : end] = hashlib.sha256(data[end:]).hexdigest().encode()
    file.write_bytes(data)


class Case:
    def __init__(self, nnrun, name):
        self.nnrun, self.sequences = nnrun, sequences_of(2)
        self.is_f64 = name.endswith("f64")
        self.has_feedback = re.search("feedback|state_space", CASES[name]) is not None
        self.has_classes = any(f'targets = ["{key}"' in CASES[name] for key in ["label", "many"])
        self.sequences[0][3]["kind"] = "unknown"
        self.sequences[1][0]["y"] = math.nan
        write_rows(nnrun, "data.csv", sequences_of(1))
        write_rows(nnrun, "query.csv", self.sequences)
        (nnrun.folder / "job.toml").write_text(
            f'precision = "{"f64" if self.is_f64 else "f32"}"\n'
            '[train]\noptimizer = "adam"\nlearning_rate = 0.02\nepochs = 3\n'
            '[data]\ntrain = "data.csv"\n' + CASES[name]
        )
        # Only two networks that are about as good are blended.
        is_blend = name == "blend_with_feedback"
        nnrun.train("--out=run", *["--set=train.epochs=100"] * is_blend)
        assert (
            b"branch_output" in (nnrun.folder / "run/model.safetensors").read_bytes()
        ) == is_blend
        if name == "median_of_a_runaway_f64":
            spoil_first_member(nnrun.folder / "run/model.safetensors")

    def expected(self, outputs, *options):
        """For each row of predict that has an answer: its numbers, and for classes its labels."""
        if self.has_classes:
            options, outputs = (*options, "--probabilities"), [f"p_{name}" for name in outputs]
        text = self.nnrun("predict", "run", "query.csv", *options).stdout
        rows = [row for row in csv.DictReader(io.StringIO(text)) if row[outputs[0]]]
        assert rows
        numbers = [[float(row[name]) for name in outputs] for row in rows]
        if "side" in rows[0]:
            return numbers, [[f"{key}_{row[key]}" for key in ["label", "side"]] for row in rows]
        return numbers, [[row.get("label", row.get("many"))] for row in rows]


def cells(row, names):
    """As exported code takes them."""
    kind = KINDS.index(row["kind"]) if row["kind"] in KINDS else -1
    ranks = {"kind": kind, "many": MANY.index(row.get("many", "c0"))}
    return [ranks.get(name, row[name]) for name in names]
