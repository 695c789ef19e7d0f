#!/usr/bin/env python3
"""PyTorch's forms of the workloads; see timing.py."""

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import torch
from timing import Form, Forms, serve
from torch.linalg import cholesky_ex
from torch.nn import functional
from workloads import (
    Convolutional,
    Dense,
    Matvec,
    Network,
    Recurrent,
    Workload,
    dense_data,
    epochs_to_time,
)

Step = Callable[[], Any]

LONGEST_CAPTURED_NARX = 1000  # Each step is a dozen launches, and JAX is the faster by far.
MU, MU_FACTOR, MU_MAX = 1e-3, 10, 1e10


@dataclass
class Model:
    forward: Step
    loss: Callable[[Any], Any]
    parameters: list[Any]


def dense(workload: Dense, device: str) -> Model:
    shapes = list(pairwise(workload.sizes))
    members = (workload.members,) if workload.members > 1 else ()
    weights = [torch.randn(*members, a, b, device=device) / a**0.5 for a, b in shapes]
    biases = [torch.zeros((*members, 1, b) if members else b, device=device) for _, b in shapes]
    inputs = torch.randn(*members, workload.batch, workload.sizes[0], device=device)
    targets = torch.randn(*members, workload.batch, 1, device=device)
    labels = torch.randint(10, (workload.batch,), device=device)
    affine: Any = torch.baddbmm if members else torch.addmm
    activation, classifies = getattr(torch, workload.activation), workload.classifies

    def forward() -> Any:
        values = inputs
        for layer, (weight, bias) in enumerate(zip(weights, biases, strict=True)):
            values = affine(bias, activation(values) if layer else values, weight)
        return values

    def loss(outputs: Any) -> Any:
        if classifies:
            return functional.cross_entropy(outputs, labels)
        return functional.mse_loss(outputs, targets)

    return Model(forward, loss, [tensor.requires_grad_() for tensor in weights + biases])


def lm_fit(workload: Dense, device: str, iterations: int) -> Step:
    """On nnrun's data, with its default damping. The Jacobian of a tanh network is derived by hand.

    A layer's last row is its bias."""
    real: dict[str, Any] = {"dtype": torch.float64, "device": device}
    data = [torch.tensor(array, **real) for array in dense_data(workload)]
    inputs, targets = ((array - array.mean(0)) / array.std(0) for array in data)
    shapes = [(a + 1, b) for a, b in pairwise(workload.sizes)]
    torch.manual_seed(0)
    start = torch.cat([torch.randn(a * b, **real) / a**0.5 for a, b in shapes])[:, None]

    def forward(weights: Any) -> tuple[list[Any], Any]:
        """Each layer's input and weights, and the errors."""
        layers: list[Any] = []
        values = inputs
        for part, shape in zip(weights.split([a * b for a, b in shapes]), shapes, strict=True):
            feed = functional.pad(torch.tanh(values) if layers else values, (0, 1), value=1.0)
            layers.append((feed, part.view(shape)))
            values = feed @ layers[-1][1]
        return layers, targets - values

    def jacobian_of(layers: list[Any]) -> Any:
        slopes, parts = torch.ones_like(targets), []
        for feed, layer in reversed(layers):
            parts.append((feed[:, :, None] * slopes[:, None, :]).flatten(1))
            if len(parts) < len(layers):
                slopes = (slopes @ layer[:-1].T) * (1 - feed[:, :-1] ** 2)
        return torch.cat(parts[::-1], 1)

    def fit() -> None:
        weights, mu = start, MU
        layers, errors = forward(weights)
        loss = errors.square().mean().item()
        for _ in range(iterations):
            jacobian = jacobian_of(layers)
            normal, gradient = jacobian.T @ jacobian, jacobian.T @ errors
            diagonal = normal.diagonal().clone()
            while True:
                torch.add(diagonal, mu * workload.rows, out=normal.diagonal())
                trial = weights + torch.cholesky_solve(gradient, cholesky_ex(normal).L)
                layers, errors = forward(trial)
                if (trial_loss := errors.square().mean().item()) < loss:
                    break
                mu *= MU_FACTOR
                if mu > MU_MAX:
                    raise RuntimeError("the fit ended before its last iteration")
            weights, loss, mu = trial, trial_loss, mu / MU_FACTOR

    return fit


def narx(workload: Recurrent, inputs: Any) -> tuple[Step, list[Any]]:
    shapes = [(2 * workload.inputs, workload.hidden), (2, workload.hidden), (workload.hidden, 1)]
    weights = [(0.1 * torch.randn(shape).to(inputs)).requires_grad_() for shape in shapes]

    def forward() -> Any:
        last = earlier = inputs.new_zeros(workload.sequences, 1)
        outputs = []
        for drive in (torch.cat([inputs, inputs.roll(1, 0)], 2) @ weights[0]).unbind(0):
            hidden = torch.tanh(torch.addmm(drive, torch.cat([last, earlier], 1), weights[1]))
            last, earlier = hidden @ weights[2], last
            outputs.append(last)
        return torch.stack(outputs)

    return forward, weights


def with_cell(workload: Recurrent, inputs: Any) -> tuple[Step, list[Any]]:
    kind = getattr(torch.nn, workload.cell.upper())
    cell = kind(workload.inputs, workload.hidden).to(inputs.device)
    head = torch.nn.Linear(workload.hidden, 1).to(inputs.device)
    return lambda: head(cell(inputs)[0]), [*cell.parameters(), *head.parameters()]


def recurrent(workload: Recurrent, device: str) -> Model:
    shape = (workload.steps, workload.sequences)
    inputs, targets = (torch.randn(*shape, width, device=device) for width in (workload.inputs, 1))
    forward, parameters = (narx if workload.cell == "narx" else with_cell)(workload, inputs)
    return Model(forward, lambda outputs: functional.mse_loss(outputs, targets), parameters)


def convolutional(workload: Convolutional, device: str, layout: Any) -> Model:
    """A signal is an image of one line, since only images can have their channels last."""

    def as_image(*shape: int) -> Any:
        sizes = (*shape[:2], *(1,) * (4 - len(shape)), *shape[2:])
        return torch.randn(sizes, device=device).contiguous(memory_format=layout)

    def along(count: int) -> tuple[int, int]:
        return (count if len(workload.extent) == 2 else 1, count)

    shapes = workload.conv_shapes()
    kernels = [as_image(it[-1], it[-2], *it[:-2]) / math.prod(it[:-1]) ** 0.5 for it in shapes]
    biases = [torch.zeros(it[-1], device=device) for it in shapes]
    layers = [torch.nn.Linear(a, b, device=device) for a, b in workload.dense_shapes()]
    inputs = as_image(workload.batch, 1, *workload.extent)
    steps = (1, *workload.extent) if workload.is_causal else ()
    targets = torch.randn(workload.batch, *steps, 1, device=device)
    labels = torch.randint(10, (workload.batch,), device=device)
    zeros = [[(0, 0), *workload.zeros(layer)][-2:] for layer in range(len(shapes))]

    def forward() -> Any:
        values = inputs
        for it, kernel, bias, sides in zip(workload.convs, kernels, biases, zeros, strict=True):
            padding = tuple(before for before, _ in sides)
            if any(before != after for before, after in sides):
                values, padding = functional.pad(values, (*sides[1], *sides[0])), (0, 0)
            options = along(it.stride), padding, along(it.dilation)
            values = torch.relu(functional.conv2d(values, kernel, bias, *options))
            if it.pool > 1:
                values = functional.max_pool2d(values, along(it.pool))
        if workload.is_causal or layout == torch.channels_last:
            values = values.permute(0, 2, 3, 1)
        values = values if workload.is_causal else values.flatten(1)
        for index, layer in enumerate(layers):
            values = layer(torch.relu(values) if index else values)
        return values

    def loss(outputs: Any) -> Any:
        if workload.classifies:
            return functional.cross_entropy(outputs, labels)
        return functional.mse_loss(outputs, targets)

    parameters = [tensor.requires_grad_() for tensor in kernels + biases]
    return Model(forward, loss, parameters + [it for layer in layers for it in layer.parameters()])


def step_of(workload: Network, model: Model, compiled: bool = False) -> Step:
    work = model.forward if workload.infers else lambda: model.loss(model.forward())
    if compiled:
        work = torch.compile(work, dynamic=False)
    on_gpu = model.parameters[0].is_cuda
    adam = torch.optim.Adam(model.parameters, 1e-3, fused=True, capturable=on_gpu)

    def step() -> None:
        adam.zero_grad(set_to_none=True)
        work().backward()
        adam.step()

    return torch.no_grad()(work) if workload.infers else step


def replay(graph: Any, _owner_of_its_tensors: Step) -> None:
    graph.replay()


def as_graph(step: Step) -> Step:
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(3):
            step()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    return partial(replay, graph, step)


def torch_forms(workload: Workload, device: str) -> Forms:
    on_gpu = device == "cuda"
    if isinstance(workload, Matvec):
        size = workload.size
        matrices = [torch.randn(size, size, device=device) for _ in range(workload.matrices)]
        vector = torch.randn(size, device=device)

        def multiply() -> Any:
            return [matrix @ vector for matrix in matrices]

        yield Form("PyTorch mv", as_graph(multiply) if on_gpu else multiply, workload.matrices)
        return
    if isinstance(workload, Dense) and workload.optimizer == "lm":
        iterations = epochs_to_time(workload, device)
        yield Form("PyTorch", lm_fit(workload, device, iterations), iterations)
        return

    def model() -> Model:
        """Anew for each form: a graph's gradients must stay where it captured them."""
        if isinstance(workload, Dense):
            return dense(workload, device)
        if isinstance(workload, Convolutional):
            return convolutional(workload, device, torch.channels_last)
        return recurrent(workload, device)

    if isinstance(workload, Convolutional):
        step = step_of(workload, convolutional(workload, device, torch.contiguous_format))
        yield Form("PyTorch, channels first", as_graph(step) if on_gpu else step)
    if not workload.fast:
        yield Form("PyTorch eager", step_of(workload, model()))
    is_narx = isinstance(workload, Recurrent) and workload.cell == "narx"
    if not on_gpu or is_narx and workload.steps > LONGEST_CAPTURED_NARX:
        return
    # A graph keeps the precision that it was captured with.
    torch.backends.cuda.matmul.allow_tf32 = workload.fast
    precision = ", TF32" if workload.fast else ""
    try:
        yield Form(f"PyTorch CUDA graph{precision}", as_graph(step_of(workload, model())))
        if not isinstance(workload, Recurrent):
            graph = as_graph(step_of(workload, model(), compiled=True))
            yield Form(f"PyTorch compiled, CUDA graph{precision}", graph)
    finally:
        torch.backends.cuda.matmul.allow_tf32 = False


if __name__ == "__main__":
    torch._dynamo.config.cache_size_limit = 256  # Or it stops compiling after eight shapes.
    torch.backends.cudnn.benchmark = True
    wait = torch.cuda.synchronize if sys.argv[1] == "cuda" else lambda: None
    serve(f"PyTorch {torch.__version__.split('+')[0]}", torch_forms, wait)
