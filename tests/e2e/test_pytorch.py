"""100 steps from the same weights, in the same order of rows, agree with PyTorch in f64."""

import json
import os
import subprocess

import pytest

np = pytest.importorskip("numpy")
torch = pytest.importorskip("torch")
load_file = pytest.importorskip("safetensors.numpy").load_file
safe_open = pytest.importorskip("safetensors").safe_open
F = torch.nn.functional
torch.set_num_threads(1)

ROWS = 37
ACTIVATIONS = {
    "tanh": torch.tanh,
    "sigmoid": torch.sigmoid,
    "relu": F.relu,
    "leaky_relu": F.leaky_relu,
    "softplus": F.softplus,
    "gelu": F.gelu,
    "linear": lambda x: x,
}
LOSSES = {
    "mse": lambda y, t: F.mse_loss(y, t, reduction="none"),
    "mae": lambda y, t: F.l1_loss(y, t, reduction="none"),
    "huber": lambda y, t: F.huber_loss(y, t, reduction="none", delta=0.4),
    "cross_entropy": lambda y, t: F.cross_entropy(y, t[:, 0].long(), reduction="none")[:, None],
}
CASES = [
    ("tanh", "mse", {"optimizer": "sgd"}),
    (
        "relu",
        "mae",
        {"optimizer": "sgd", "momentum": 0.9, "weight_decay": 0.01, "schedule": "step"},
    ),
    ("gelu", "cross_entropy", {"optimizer": "sgd", "momentum": 0.5, "clip_norm": 0.2}),
    ("tanh", "mse", {"optimizer": "adam"}),
    ("relu", "cross_entropy", {"optimizer": "adam", "weight_decay": 0.01, "schedule": "cosine"}),
    ("sigmoid", "huber", {"optimizer": "adam", "beta1": 0.5, "beta2": 0.9, "epsilon": 1e-3}),
    ("softplus", "mse", {"optimizer": "adamw", "clip_norm": 0.3, "schedule": "linear"}),
    ("leaky_relu", "huber", {"optimizer": "adamw", "weight_decay": 0.1, "schedule": "cosine"}),
    ("linear", "mse", {"optimizer": "adamw"}),
]


def torch_optimizer(tensors, keys, epochs):
    options = {key: keys[key] for key in ("momentum", "weight_decay") if key in keys}
    if "beta1" in keys:
        options.update(betas=(keys["beta1"], keys["beta2"]), eps=keys["epsilon"])
    kinds = {"sgd": torch.optim.SGD, "adam": torch.optim.Adam, "adamw": torch.optim.AdamW}
    optimizer = kinds[keys["optimizer"]](tensors, lr=0.01, **options)
    schedulers = torch.optim.lr_scheduler
    schedule = {
        "constant": lambda: schedulers.LambdaLR(optimizer, lambda _: 1),
        "cosine": lambda: schedulers.CosineAnnealingLR(optimizer, epochs),
        "linear": lambda: schedulers.LinearLR(optimizer, 1.0, 0.0, epochs),
        "step": lambda: schedulers.StepLR(optimizer, 30, 0.1),
    }[keys.get("schedule", "constant")]()
    return optimizer, schedule


def train_with_torch(weights, x, t, w, activation, loss, keys, epochs):
    tensors = {name: torch.tensor(array, requires_grad=True) for name, array in weights.items()}
    optimizer, schedule = torch_optimizer(list(tensors.values()), keys, len(epochs))
    x, t, w = torch.tensor(x), torch.tensor(t), torch.tensor(w)
    epoch_losses = []
    for batches in epochs:
        total = 0
        for rows in batches:
            y = x[rows]
            for layer in (1, 2, 3):
                y = y @ tensors[f"layer{layer}.weight"] + tensors[f"layer{layer}.bias"]
                y = ACTIVATIONS[activation](y) if layer < 3 else y
            cell_weights = w[rows] * ~t[rows].isnan()
            summed = (cell_weights * LOSSES[loss](y, t[rows].nan_to_num())).sum()
            optimizer.zero_grad()
            (summed / cell_weights.sum()).backward()
            if "clip_norm" in keys:
                torch.nn.utils.clip_grad_norm_(tensors.values(), keys["clip_norm"])
            optimizer.step()
            total += summed.item()
        schedule.step()
        epoch_losses.append(total / (w * ~t.isnan()).sum().item())
    return {name: tensor.detach().numpy() for name, tensor in tensors.items()}, epoch_losses


def batches_of_each_epoch(batch):
    epochs = 100 // -(-ROWS // batch)
    printed = subprocess.check_output([os.environ["EPOCH_ORDER"], str(ROWS), str(epochs)])
    orders = [[int(row) for row in line.split()] for line in printed.splitlines()]
    assert all(sorted(order) == list(range(ROWS)) for order in orders)
    return [[order[first : first + batch] for first in range(0, ROWS, batch)] for order in orders]


@pytest.mark.parametrize("batch, weighted", [(ROWS, False), (10, False), (35, True)])
@pytest.mark.parametrize("activation, loss, keys", CASES)
def test_training_agrees(nnrun, activation, loss, keys, batch, weighted):
    draw = np.random.RandomState(1)
    x = draw.normal(size=(ROWS, 3))
    w = draw.uniform(0, 3, size=(ROWS, 1)) if weighted else np.ones((ROWS, 1))
    if loss == "cross_entropy":
        t, targets = draw.randint(3, size=(ROWS, 1)).astype(float), ["y"]
    else:
        t, targets = np.sin(x[:, :2] * 2), ["y", "z"]
        if weighted:
            t[::5, 0] = t[1::5, 1] = np.nan
    cells = [["" if np.isnan(v) else f"{v:.17g}" for v in row] for row in np.hstack([x, w, t])]
    nnrun.write_table("data.csv", ["a", "b", "c", "w", *targets], cells)

    schedule = batches_of_each_epoch(batch)
    job = {f"train.{key}": value for key, value in keys.items()}
    job.update({"train.huber_delta": 0.4} if loss == "huber" else {})
    job.update({"data.sample_weight": "w"} if weighted else {"data.ignore": "w"})
    job.update(precision="f64", data__validation=0, data__test=0, data__scale="none")
    job.update(data__targets=json.dumps(targets), train__loss=loss, train__batch=batch)
    job.update(model__hidden="[6, 5]", model__activation=activation)
    nnrun.train("--out=start", train__epochs=0, **job)
    nnrun.train("--out=end", train__epochs=len(schedule), **job)

    start, end = load_file("start/model.safetensors"), load_file("end/model.safetensors")
    weights, losses = train_with_torch(start, x, t, w, activation, loss, keys, schedule)
    assert len(end) == 6
    for name in end:
        assert np.abs(end[name] - start[name]).max() > 1e-4
        assert np.abs(end[name] - weights[name]).max() < 1e-9
    recorded = [float(row["train_loss"]) for row in nnrun.history("end")]
    assert recorded == pytest.approx(losses, abs=1e-9)


class FullBatch:
    """A 3-4-2 network on weighted rows with empty targets, its weights as one vector."""

    def __init__(self, nnrun, optimizer):
        draw = np.random.RandomState(2)
        x, w = draw.normal(size=(ROWS, 3)), draw.uniform(0, 3, size=(ROWS, 1))
        t = 5 * np.sin(x[:, :2] * 2)
        t[::5, 0] = np.nan
        cells = [["" if np.isnan(v) else f"{v:.17g}" for v in row] for row in np.hstack([x, w, t])]
        nnrun.write_table("data.csv", list("abcwyz"), cells)
        (nnrun.folder / "job.toml").write_text(
            'precision = "f64"\nbackend.name = "reference"\nmodel.hidden = [4]\n'
            f'train.optimizer = "{optimizer}"\n[data]\ntrain = "data.csv"\ntargets = ["y", "z"]\n'
            'sample_weight = "w"\nscale = "none"\nvalidation = 0\ntest = 0\n'
        )
        self.nnrun = nnrun
        self.x, self.t, self.w = map(torch.tensor, (x, t, w))

    def weights_after(self, epochs):
        self.nnrun.train("--out=run", "--overwrite", train__epochs=epochs)
        tensors = load_file("run/model.safetensors")
        names = ["layer1.weight", "layer1.bias", "layer2.weight", "layer2.bias"]
        return torch.tensor(np.concatenate([tensors[name].ravel() for name in names]))

    def measure(self, weights):
        """The loss and its gradient."""
        weights = weights.detach().requires_grad_()
        w1, b1, w2, b2 = weights.split([12, 4, 8, 2])
        y = torch.tanh(self.x @ w1.view(3, 4) + b1) @ w2.view(4, 2) + b2
        cell_weights = self.w * ~self.t.isnan()
        loss = (cell_weights * (y - self.t.nan_to_num()) ** 2).sum() / cell_weights.sum()
        return loss.item(), torch.autograd.grad(loss, weights)[0]


def test_rprop_agrees(nnrun):
    fit = FullBatch(nnrun, "rprop")
    weights, losses = fit.weights_after(0), []
    optimizer = torch.optim.Rprop([weights], lr=0.07)
    for _ in range(100):
        weights.grad = fit.measure(weights)[1]
        optimizer.step()
        losses.append(fit.measure(weights)[0])
    assert (fit.weights_after(100) - weights).abs().max() < 1e-12
    recorded = [float(row["train_loss"]) for row in nnrun.history("run")]
    assert recorded == pytest.approx(losses, abs=1e-12)


def test_scg_follows_mollers_steps(nnrun):
    fit = FullBatch(nnrun, "scg")
    w = fit.weights_after(0)
    error, r = fit.measure(w)
    p = r = -r
    lam, lam_bar, success, successes = 5e-7, 0, True, 0
    epochs = 32
    for _ in range(epochs):
        if success:
            sigma = 5e-5 / p.norm()
            delta = p @ (fit.measure(w + sigma * p)[1] + r) / sigma
        delta = delta + (lam - lam_bar) * (p @ p)
        if delta <= 0:
            lam_bar = 2 * (lam - delta / (p @ p))
            delta, lam = lam * (p @ p) - delta, lam_bar
        mu, length = p @ r, p @ p
        tried, gradient = fit.measure(w + mu / delta * p)
        comparison = 2 * delta * (error - tried) / mu**2
        success = bool(comparison >= 0)
        lam_bar = 0 if success else lam
        if success:
            successes += 1
            beta = (gradient @ gradient + gradient @ r) / mu if successes % len(w) else 0
            w, error, r, p = w + mu / delta * p, tried, -gradient, beta * p - gradient
        if comparison >= 0.75:
            lam = lam / 4
        if comparison < 0.25:
            lam = lam + delta * (1 - comparison) / length
    assert len(w) < successes < epochs, "the run should have a restart and a failed step"
    assert (fit.weights_after(epochs) - w).abs().max() < 1e-6


def test_lbfgs_takes_wolfe_steps_along_the_direction_of_ten_dense_updates(nnrun):
    fit = FullBatch(nnrun, "lbfgs")
    points = [fit.weights_after(epochs) for epochs in range(15)]
    losses, gradients = zip(*map(fit.measure, points), strict=True)
    one, pairs = torch.eye(len(points[0]), dtype=torch.float64), []
    for k in range(14):
        inverse = one * (pairs[-1][0] @ pairs[-1][1] / pairs[-1][1].square().sum() if k else 1)
        for s, y in pairs[-10:]:
            left = one - s.outer(y) / (s @ y)
            inverse = left @ inverse @ left.T + s.outer(s) / (s @ y)
        s, expected = points[k + 1] - points[k], -inverse @ gradients[k]
        assert (s / s.norm() - expected / expected.norm()).abs().max() < 1e-10
        assert losses[k + 1] <= losses[k] + 1e-4 * (s @ gradients[k])
        assert abs(s @ gradients[k + 1]) <= 0.9 * abs(s @ gradients[k])
        pairs.append((s, gradients[k + 1] - gradients[k]))


@pytest.mark.parametrize("precision, dtype", [("f32", np.float32), ("f64", np.float64)])
def test_the_stored_model_is_enough_to_predict_with(nnrun, precision, dtype):
    nnrun.train("--out=run", precision=precision)
    weights = load_file("run/model.safetensors")
    assert {array.dtype for array in weights.values()} == {np.dtype(dtype)}
    with safe_open("run/model.safetensors", "np") as file:
        metadata = file.metadata()
    assert metadata["format_version"] == "2"
    schema = json.loads(metadata["schema"])
    offsets, divisors = ([c[key] for c in schema["inputs"]] for key in ("offset", "divisor"))
    x = (np.array(nnrun.rows)[:, :2] - offsets) / divisors
    y = np.tanh(x @ weights["layer1.weight"] + weights["layer1.bias"])
    y = y @ weights["layer2.weight"] + weights["layer2.bias"]
    y = y * schema["targets"][0]["divisor"] + schema["targets"][0]["offset"]
    answers = np.array(nnrun.predict("run", "data.csv")[1:], dtype=float)
    assert np.abs(answers - y).max() < 200 * np.finfo(dtype).eps
    assert load_file("run/checkpoint.safetensors")["member0.history"].shape == (5, 4)
