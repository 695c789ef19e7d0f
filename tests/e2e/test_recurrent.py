"""Outputs and gradients through time agree with PyTorch's in f64."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

np = pytest.importorskip("numpy")
torch = pytest.importorskip("torch")
load_file = pytest.importorskip("safetensors.numpy").load_file
torch.set_num_threads(1)

EXAMPLE = Path(__file__).parents[2] / "examples/custom-network"
LENGTHS = [9, 4, 13, 3, 7]
CELLS = {
    "rnn": (torch.nn.RNN, [""]),
    "gru": (torch.nn.GRU, ["reset.", "update.", "new."]),
    "lstm": (torch.nn.LSTM, ["input.", "forget.", "cell.", "output."]),
}
TORCH_NAMES = {
    "weight": "weight_ih",
    "state_weight": "weight_hh",
    "bias": "bias_ih",
    "state_bias": "bias_hh",
}
# One step at the rate 1 moves each weight by exactly its gradient.
ONE_STEP = {
    "precision": "f64",
    "data.validation": 0,
    "data.test": 0,
    "data.scale": "none",
    "train.optimizer": "sgd",
    "train.learning_rate": 1,
    "train.batch": "full",
}


class Trial:
    """Sequences of two inputs and two targets, with nnrun's answers and gradients for them."""

    def __init__(self, nnrun, one_answer=False, gaps=False, **keys):
        draw = np.random.RandomState(2)
        self.x = [torch.tensor(draw.normal(size=(length, 2))) for length in LENGTHS]
        self.t = [torch.tensor(draw.normal(size=(length, 2))) for length in LENGTHS]
        for t in self.t:
            if one_answer:
                t[:-1] = np.nan
            if gaps:
                t[1::3, 0] = t[1::2, 1] = np.nan
        rows = [
            [run, *row]
            for run, pair in enumerate(zip(self.x, self.t, strict=True))
            for row in torch.hstack(pair).tolist()
        ]
        nnrun.write_table("data.csv", ["run", "a", "b", "y", "z"], rows)
        keys.update(data__sequence="run", data__targets="y,z")
        self.nnrun = nnrun
        self.weights, self.gradients = one_step(nnrun, "job.toml", **keys)

    def check_answers(self, expected, *options):
        table = self.nnrun.predict("start", "data.csv", *options)[1:]
        answers = np.array([row[1:] for row in table if row[1] != ""], dtype=float)
        assert answers.shape == expected.shape
        assert np.abs(answers - expected.detach().numpy()).max() < 1e-9


def one_step(nnrun, job, **keys):
    nnrun(job, "--out=start", train__epochs=0, **ONE_STEP, **keys)
    nnrun(job, "--out=end", train__epochs=1, **ONE_STEP, **keys)
    start, end = load_file("start/model.safetensors"), load_file("end/model.safetensors")
    weights = {name: torch.tensor(array, requires_grad=True) for name, array in start.items()}
    return weights, {name: start[name] - end[name] for name in start}


def check_gradients(weights, gradients, outputs, targets):
    known = ~targets.isnan()
    ((outputs[known] - targets[known]) ** 2).mean().backward()
    for name, gradient in gradients.items():
        assert np.abs(gradient).max() > 1e-6, name
        assert np.abs(gradient - weights[name].grad.numpy()).max() < 1e-9, name


def through_torch_cell(cell, weights, layer, x, truncate):
    """PyTorch's own module, computing with tensors joined from those of the gates."""
    kind, gates = CELLS[cell]
    module = kind(x.shape[1], len(weights[f"{layer}.{gates[0]}state_weight"])).double()
    for ours, theirs in TORCH_NAMES.items():
        joined = torch.cat([weights[f"{layer}.{gate}{ours}"].t() for gate in gates])
        delattr(module, f"{theirs}_l0")
        setattr(module, f"{theirs}_l0", joined)
    state, pieces = None, []
    for piece in x.split(truncate or len(x)):
        outputs, state = module(piece, state)
        state = tuple(part.detach() for part in state) if cell == "lstm" else state.detach()
        pieces.append(outputs)
    return torch.cat(pieces)


def through_network(cell, weights, depth, x, truncate=0):
    for layer in range(1, depth + 1):
        x = through_torch_cell(cell, weights, f"layer{layer}", x, truncate)
    return x @ weights[f"layer{depth + 1}.weight"] + weights[f"layer{depth + 1}.bias"]


@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize(
    "hidden, truncate, gaps", [([5], 0, False), ([4, 3], 0, True), ([4, 3], 4, False)]
)
def test_cells(nnrun, cell, hidden, truncate, gaps):
    trial = Trial(
        nnrun, gaps=gaps, model__cell=cell, model__hidden=hidden, train__truncate=truncate
    )
    outputs = torch.cat(
        [through_network(cell, trial.weights, len(hidden), x, truncate) for x in trial.x]
    )
    trial.check_answers(outputs)
    check_gradients(trial.weights, trial.gradients, outputs, torch.cat(trial.t))


@pytest.mark.parametrize("readout", ["last", "mean"])
def test_one_answer_for_a_sequence(nnrun, readout):
    trial = Trial(nnrun, one_answer=True, model__cell="lstm", model__readout=readout)
    steps = [through_network("lstm", trial.weights, 1, x) for x in trial.x]
    outputs = torch.stack([y[-1] if readout == "last" else y.mean(0) for y in steps])
    trial.check_answers(outputs)
    check_gradients(trial.weights, trial.gradients, outputs, torch.stack([t[-1] for t in trial.t]))


def test_windows_start_afresh_and_overlap_by_the_warmup(nnrun):
    trial = Trial(nnrun, model__cell="gru", model__warmup=1, train__window=5)
    starts = [[0, 4], [0], [0, 4, 8], [0], [0, 2]]
    windows = [
        (run, slice(first, first + 5)) for run, firsts in enumerate(starts) for first in firsts
    ]
    outputs = [
        through_network("gru", trial.weights, 1, trial.x[run][rows])[1:] for run, rows in windows
    ]
    targets = [trial.t[run][rows][1:] for run, rows in windows]
    check_gradients(trial.weights, trial.gradients, torch.cat(outputs), torch.cat(targets))


def taps(x, step, delays):
    """The oldest first; the edges repeat the nearest row."""
    return torch.cat([x[min(max(step - delay, 0), len(x) - 1)] for delay in sorted(delays)[::-1]])


def test_taps(nnrun):
    delays = [-2, 0, 1, 5]
    trial = Trial(nnrun, gaps=True, model__delays=delays)
    w = trial.weights
    rows = torch.stack([taps(x, step, delays) for x in trial.x for step in range(len(x))])
    outputs = (
        torch.tanh(rows @ w["layer1.weight"] + w["layer1.bias"]) @ w["layer2.weight"]
        + w["layer2.bias"]
    )
    trial.check_answers(outputs)
    check_gradients(w, trial.gradients, outputs, torch.cat(trial.t))


def narx(w, x, t, is_open):
    fed_back, outputs = list(t[:2]), []
    for step in range(2, len(x)):
        sums = taps(x, step, [0, 1]) @ w["layer1.weight.input"] + w["layer1.bias"]
        hidden = torch.tanh(sums + torch.cat(fed_back[-2:]) @ w["layer1.weight.layer2"])
        outputs.append(hidden @ w["layer2.weight"] + w["layer2.bias"])
        fed_back.append(t[step] if is_open else outputs[-1])
    return torch.stack(outputs)


@pytest.mark.parametrize("mode", ["closed", "open"])
def test_narx(nnrun, mode):
    trial = Trial(nnrun, model__delays="0:1", model__feedback="1:2", train__feedback_mode=mode)
    outputs = torch.cat(
        [narx(trial.weights, x, t, mode == "open") for x, t in zip(trial.x, trial.t, strict=True)]
    )
    trial.check_answers(outputs, *(["--one-step"] if mode == "open" else []))
    check_gradients(trial.weights, trial.gradients, outputs, torch.cat([t[2:] for t in trial.t]))


def test_the_custom_example(nnrun):
    subprocess.check_call(
        [sys.executable, EXAMPLE / "generate.py", ".", "--sequences=3", "--steps=12"]
    )
    job = Path("custom.toml")
    job.write_text((EXAMPLE / "job.toml").read_text().replace('schedule = "cosine"', ""))
    w, gradients = one_step(nnrun, job, backend__name="reference")
    table = torch.tensor(np.loadtxt("sequences.csv", delimiter=",", skiprows=1)).reshape(3, 12, 12)
    outputs = []
    for p1, p2, t in zip(table[..., 1:3], table[..., 3:8], table[..., 8:], strict=True):
        l3 = t[0, 3:]
        for step in range(1, 12):
            l1 = torch.tanh(p1[step] @ w["l1.weight"] + w["l1.bias"])
            l2 = torch.sigmoid(
                taps(p1, step, [0, 1]) @ w["l2.weight.p1"] + p2[step - 1] @ w["l2.weight.p2"]
            )
            l3 = (
                l1 @ w["l3.weight.l1"]
                + l2 @ w["l3.weight.l2"]
                + l3 @ w["l3.weight.l3"]
                + w["l3.bias"]
            )
            outputs.append(torch.cat([l2, l3]))
    check_gradients(w, gradients, torch.stack(outputs), table[:, 1:, 8:].reshape(-1, 4))
    assert json.loads(Path("end/run.json").read_text())["parameters"] == 48
