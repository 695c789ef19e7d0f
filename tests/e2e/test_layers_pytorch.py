"""Convolutions, pooling, normalization and residual connections agree with PyTorch in f64."""

import pytest

np = pytest.importorskip("numpy")
torch = pytest.importorskip("torch")
load_file = pytest.importorskip("safetensors.torch").load_file
from layer_cases import Job, each_model  # noqa: E402

F = torch.nn.functional
torch.set_num_threads(1)


def pair(size, is_2d):
    return size if isinstance(size, list) else [size if is_2d else 1, size]


class Twin:
    """A job's network, built from its keys. It takes one sequence at a time, with no padding."""

    def __init__(self, job, weights):
        self.job, self.model, self.w = job, job.model, weights
        self.activation = {"tanh": torch.tanh, "relu": F.relu, "gelu": F.gelu}[
            job.model.get("activation", "tanh")
        ]

    def norm(self, name, y):
        if "norm" not in self.model or y.shape[-1] == 1:
            return y
        tensors = (self.w[f"{name}.norm.{it}"] for it in ("weight", "bias"))
        return F.layer_norm(y, y.shape[-1:], *tensors)

    def residual(self, x, y):
        return x + y if "residual" in self.model and x.shape == y.shape else y

    def convolve(self, x, usual_padding):
        """Takes and gives N x H x W x C, or None where too little is left of it."""
        for number, keys in enumerate(self.model.get("conv", []), 1):
            name, is_2d = f"conv{number}", self.job.takes_images
            kernel, stride, dilation, pool = (
                pair(keys.get(it, 1), is_2d) for it in ("kernel", "stride", "dilation", "pool")
            )
            down, across = ((k - 1) * d for k, d in zip(kernel, dilation, strict=True))
            zeros = {
                "same": (across // 2, across - across // 2, down // 2, down - down // 2),
                "causal": (across, 0),
                "valid": (0, 0),
            }[keys.get("padding", usual_padding)]
            weight = self.w[f"{name}.weight"]
            weight = (weight if is_2d else weight[None]).permute(3, 2, 0, 1).contiguous()
            y = F.pad(x.permute(0, 3, 1, 2), zeros)
            y = F.conv2d(y, weight, self.w[f"{name}.bias"], stride, 0, dilation).permute(0, 2, 3, 1)
            y = self.residual(x, self.activation(self.norm(name, y)))
            if y.shape[2] < pool[1]:
                return None
            x = F.max_pool2d(y.permute(0, 3, 1, 2), pool).permute(0, 2, 3, 1)
        return x

    def gru(self, name, x):
        def joined(kind):
            gates = [self.w[f"{name}.{gate}.{kind}"] for gate in ("reset", "update", "new")]
            return torch.cat(gates, -1).t()

        tensors = [joined(it) for it in ("weight", "state_weight", "bias", "state_bias")]
        states = [x.new_zeros(1, tensors[1].shape[1])]
        for row in x:
            states.append(torch.gru_cell(row[None], states[-1], *tensors))
        return torch.cat(states[1:])

    def dense(self, name, x):
        return x @ self.w[f"{name}.weight"] + self.w[f"{name}.bias"]

    def head(self, x):
        for number in range(1, len(self.model["hidden"]) + 1):
            name = f"layer{number}"
            if "cell" in self.model:
                y = self.norm(name, self.gru(name, x))
            else:
                y = self.activation(self.norm(name, self.dense(name, x)))
            x = self.residual(x, y)
        return self.dense(f"layer{len(self.model['hidden']) + 1}", x)

    def free_run(self, x, measured):
        outputs = [measured[0]]
        for row in x[1:]:
            y = row @ self.w["layer1.weight.conv1"] + outputs[-1] @ self.w["layer1.weight.layer2"]
            outputs.append(self.dense("layer2", torch.tanh(y + self.w["layer1.bias"])))
        return torch.stack(outputs[1:])

    def of_sequence(self, x, measured):
        if "delays" in self.model:
            ahead, back = map(int, self.model["delays"].split(":"))
            rows = torch.arange(len(x))[:, None] + torch.arange(-back, 1 - ahead)
            x = self.convolve(x[rows.clamp(0, len(x) - 1)][:, None], "same").flatten(1)
        elif (x := self.convolve(x[None, None], "causal")) is None:
            return measured[:0]
        else:
            x = x[0, 0]
        if "feedback" in self.model:
            return self.free_run(x, measured)
        y = self.head(x)[self.model.get("warmup", 0) :]
        return {"step": y, "last": y[-1:], "mean": y.mean(0)[None]}[
            self.model.get("readout", "step")
        ]

    def outputs_and_targets(self):
        if self.job.takes_images:
            features = self.convolve(torch.tensor(self.job.x), "same").flatten(1)
            return self.head(features), torch.tensor(self.job.y)
        targets = [torch.tensor(it) for it in self.job.y]
        outputs = list(map(self.of_sequence, map(torch.tensor, self.job.x), targets))
        scored = [t[len(t) - len(y) :] for y, t in zip(outputs, targets, strict=True)]
        return torch.cat(outputs), torch.cat(scored)

    def errors(self):
        return torch.sub(*self.outputs_and_targets()).flatten()


def weights_after(nnrun, epochs, **keys):
    keys |= {"model__initial_weights": "uniform", "train__epochs": epochs}
    nnrun.train("--out=run", "--overwrite", **keys)
    return {name: it.clone() for name, it in load_file("run/model.safetensors").items()}


@each_model
def test_gradients_and_predictions(nnrun, name):
    job = Job(nnrun, name)
    keys = {"train__optimizer": "sgd", "train__batch": "full", "train__learning_rate": 0.1}
    start, end = weights_after(nnrun, 0, **keys), weights_after(nnrun, 3, **keys)
    twin = Twin(job, {name: it.clone().requires_grad_() for name, it in start.items()})
    optimizer = torch.optim.SGD(twin.w.values(), lr=0.1)
    for _ in range(3):
        optimizer.zero_grad()
        twin.errors().square().mean().backward()
        optimizer.step()
    for tensor, expected in twin.w.items():
        assert (end[tensor] - start[tensor]).abs().max() > 1e-6, tensor
        assert (end[tensor] - expected).abs().max() < 1e-9, tensor
    expected = twin.outputs_and_targets()[0].detach().numpy()
    np.testing.assert_allclose(job.predictions(nnrun), expected, rtol=0, atol=1e-9)


@each_model
def test_a_step_of_lm_has_the_jacobian(nnrun, name):
    job, mu = Job(nnrun, name), 20
    keys = {"train__optimizer": "lm", "train__mu": mu}
    start, end = weights_after(nnrun, 0, **keys), weights_after(nnrun, 1, **keys)
    tensors = [it.requires_grad_() for it in start.values()]
    errors = Twin(job, start).errors()
    rows = torch.eye(len(errors), dtype=torch.float64)
    parts = torch.autograd.grad(errors, tensors, rows, is_grads_batched=True)
    jacobian = torch.cat([it.flatten(1) for it in parts], 1)
    damping = mu * len(errors) * torch.eye(jacobian.shape[1], dtype=torch.float64)
    expected = torch.linalg.solve(jacobian.T @ jacobian + damping, jacobian.T @ errors)
    step = torch.cat([(start[name] - end[name]).flatten() for name in start])
    assert step.abs().max() > 1e-4
    assert (step - expected).abs().max() < 1e-12
