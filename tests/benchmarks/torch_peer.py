#!/usr/bin/env python3
"""usage: torch_peer.py cpu|cuda WORKLOAD STEPS"""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import torch
from timing import Timings, is_heavy, median_seconds, print_timings
from torch.nn import functional
from workloads import Dense, Recurrent, Workload

Loss = Callable[[], Any]
Model = tuple[Loss, list[Any]]


def dense(workload: Dense, device: str) -> Model:
    shapes = list(pairwise(workload.sizes))
    members = (workload.members,) if workload.members > 1 else ()
    weights = [torch.randn(*members, a, b, device=device) / a**0.5 for a, b in shapes]
    biases = [torch.zeros((*members, 1, b) if members else b, device=device) for _, b in shapes]
    inputs = torch.randn(*members, workload.batch, workload.sizes[0], device=device)
    targets = torch.randn(*members, workload.batch, 1, device=device)
    labels = torch.randint(10, (workload.batch,), device=device)
    affine: Any = torch.baddbmm if members else torch.addmm

    def loss() -> Any:
        values = inputs
        for layer, (weight, bias) in enumerate(zip(weights, biases, strict=True)):
            values = getattr(torch, workload.activation)(values) if layer else values
            values = affine(bias, values, weight)
        if workload.classifies:
            return functional.cross_entropy(values, labels)
        return functional.mse_loss(values, targets)

    return loss, [tensor.requires_grad_() for tensor in weights + biases]


def lm_iteration(workload: Dense, device: str) -> Callable[[], float]:
    """With the Jacobian of a tanh network derived by hand. A layer's last row is its bias."""
    real: dict[str, Any] = {"dtype": torch.float64, "device": device}
    inputs, targets = (torch.randn(workload.rows, workload.sizes[end], **real) for end in (0, -1))
    layers = [torch.randn(a + 1, b, **real) / a**0.5 for a, b in pairwise(workload.sizes)]

    def forward() -> tuple[list[Any], Any]:
        feeds: list[Any] = []
        values = inputs
        for layer in layers:
            feeds.append(functional.pad(torch.tanh(values) if feeds else values, (0, 1), value=1.0))
            values = feeds[-1] @ layer
        return feeds, values

    def iterate() -> float:
        feeds, outputs = forward()
        slopes, parts = torch.ones_like(outputs), []
        for feed, layer in zip(reversed(feeds), reversed(layers), strict=True):
            parts.append((feed[:, :, None] * slopes[:, None, :]).flatten(1))
            slopes = (slopes @ layer[:-1].T) * (1 - feed[:, :-1] ** 2)
        jacobian = torch.cat(parts, 1)
        normal = jacobian.T @ jacobian
        normal.diagonal().add_(1.0)
        torch.cholesky_solve(jacobian.T @ (targets - outputs), torch.linalg.cholesky(normal))
        return functional.mse_loss(forward()[1], targets).item()

    return iterate


def narx(workload: Recurrent, inputs: Any, targets: Any) -> Model:
    shapes = [(2 * workload.inputs, workload.hidden), (2, workload.hidden), (workload.hidden, 1)]
    weights = [(0.1 * torch.randn(shape).to(inputs)).requires_grad_() for shape in shapes]

    def loss() -> Any:
        last = earlier = torch.zeros_like(targets[0])
        outputs = []
        for drive in (torch.cat([inputs, inputs.roll(1, 0)], 2) @ weights[0]).unbind(0):
            hidden = torch.tanh(torch.addmm(drive, torch.cat([last, earlier], 1), weights[1]))
            last, earlier = hidden @ weights[2], last
            outputs.append(last)
        return functional.mse_loss(torch.stack(outputs), targets)

    return loss, weights


def gru(workload: Recurrent, inputs: Any, targets: Any) -> Model:
    cell = torch.nn.GRU(workload.inputs, workload.hidden).to(inputs.device)
    head = torch.nn.Linear(workload.hidden, 1).to(inputs.device)
    parameters = [*cell.parameters(), *head.parameters()]
    return lambda: functional.mse_loss(head(cell(inputs)[0]), targets), parameters


def adam_step(loss: Loss, parameters: list[Any]) -> Callable[[], None]:
    adam = torch.optim.Adam(parameters, 1e-3, fused=True, capturable=parameters[0].is_cuda)

    def step() -> None:
        adam.zero_grad(set_to_none=True)
        loss().backward()
        adam.step()

    return step


def as_graph(step: Callable[[], None]) -> Any:
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(3):
            step()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    return graph.replay


def time_torch(workload: Workload, device: str) -> Timings:
    on_gpu = device == "cuda"
    wait = torch.cuda.synchronize if on_gpu else lambda: None
    if isinstance(workload, Recurrent):
        shape = (workload.steps, workload.sequences)
        data = [torch.randn(*shape, width, device=device) for width in (workload.inputs, 1)]
        if workload.is_narx:
            adam_step(*narx(workload, *(part[:3] for part in data)))()  # Warms up in far less time
            step = adam_step(*narx(workload, *data))
            yield "PyTorch eager", median_seconds(step, wait, repeats=1)
        else:
            step = adam_step(*gru(workload, *data))
            yield "PyTorch nn.GRU", median_seconds(step, wait, repeats=3)
        return

    if workload.optimizer == "lm":
        iterate = lm_iteration(workload, device)
        yield "PyTorch", median_seconds(iterate, wait, 3 if on_gpu else 1, repeats=3)
        return

    loss, parameters = dense(workload, device)
    calls = 100 if on_gpu else 1 if is_heavy(workload) else 10 if workload.members > 1 else 100
    yield "PyTorch eager", median_seconds(adam_step(loss, parameters), wait, calls)
    if on_gpu:
        graph = as_graph(adam_step(loss, parameters))
        yield "PyTorch CUDA graph", median_seconds(graph, wait, calls)
        graph = as_graph(adam_step(torch.compile(loss, dynamic=False), parameters))
        yield "PyTorch compiled, CUDA graph", median_seconds(graph, wait, calls)


if __name__ == "__main__":
    print_timings(time_torch)
