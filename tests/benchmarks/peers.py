#!/usr/bin/env python3
"""Times a training step in PyTorch or JAX, in each of its fast forms, and prints them as JSON.

usage: peers.py torch|jax cpu|cuda WORKLOAD

The peers get their batches ready-made and already on the device, and compute in full f32.
"""

import json
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

from workloads import WORKLOADS, Workload

Timings = Iterator[tuple[str, float]]


def median_seconds(run: Callable[[], Any], wait: Callable[[], Any], calls: int) -> float:
    run()
    wait()
    times = []
    for _ in range(5):
        start = time.perf_counter()
        for _ in range(calls):
            run()
        wait()
        times.append((time.perf_counter() - start) / calls)
    return statistics.median(times)


def is_heavy(workload: Workload) -> bool:
    return workload.batch * sum(a * b for a, b in pairwise(workload.sizes)) > 1e9


def time_torch(workload: Workload, device: str) -> Timings:
    import torch
    import torch.nn.functional as functional

    on_gpu = device == "cuda"
    wait = torch.cuda.synchronize if on_gpu else lambda: None
    shapes = list(pairwise(workload.sizes))
    weights = [(torch.randn(a, b, device=device) / a**0.5).requires_grad_() for a, b in shapes]
    biases = [torch.zeros(b, device=device, requires_grad=True) for _, b in shapes]
    inputs = torch.randn(workload.batch, workload.sizes[0], device=device)
    targets = torch.randn(workload.batch, 1, device=device)
    labels = torch.randint(10, (workload.batch,), device=device)

    def loss() -> Any:
        values = inputs
        for layer, (weight, bias) in enumerate(zip(weights, biases, strict=True)):
            values = getattr(torch, workload.activation)(values) if layer else values
            values = torch.addmm(bias, values, weight)
        if workload.classifies:
            return functional.cross_entropy(values, labels)
        return functional.mse_loss(values, targets)

    def step_with(loss: Callable[[], Any]) -> Callable[[], None]:
        adam = torch.optim.Adam(weights + biases, 1e-3, fused=True, capturable=on_gpu)

        def step() -> None:
            adam.zero_grad(set_to_none=True)
            loss().backward()
            adam.step()

        return step

    def as_graph(step: Callable[[], None]) -> Any:
        with torch.cuda.stream(torch.cuda.Stream()):
            for _ in range(3):
                step()
        wait()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            step()
        return graph.replay

    calls = 1 if is_heavy(workload) and not on_gpu else 100
    yield "PyTorch eager", median_seconds(step_with(loss), wait, calls)
    if on_gpu:
        yield "PyTorch CUDA graph", median_seconds(as_graph(step_with(loss)), wait, calls)
        compiled = step_with(torch.compile(loss, dynamic=False))
        yield "PyTorch compiled, CUDA graph", median_seconds(as_graph(compiled), wait, calls)


def time_jax(workload: Workload, device: str) -> Timings:
    os.environ["JAX_PLATFORMS"] = device
    import jax
    import jax.numpy as jnp
    import numpy as np

    jax.config.update("jax_default_matmul_precision", "highest")
    each = jax.tree_util.tree_map
    dice = np.random.default_rng(0)

    def normal(*shape: int) -> Any:
        return jnp.asarray(dice.standard_normal(shape, dtype=np.float32))

    def loss(layers: Any, batch: Any) -> Any:
        values, targets = batch
        for layer, (weight, bias) in enumerate(layers):
            values = getattr(jax.nn, workload.activation)(values) if layer else values
            values = values @ weight + bias
        if workload.classifies:
            return -jnp.mean(jax.nn.log_softmax(values) * (targets > 1))
        return jnp.mean((values - targets) ** 2)

    def step(state: Any, batch: Any) -> Any:
        layers, first, second = state
        gradient = jax.grad(loss)(layers, batch)
        first = each(lambda m, g: 0.9 * m + 0.1 * g, first, gradient)
        second = each(lambda v, g: 0.999 * v + 0.001 * g * g, second, gradient)
        layers = each(lambda w, m, v: w - 1e-3 * m / (jnp.sqrt(v) + 1e-8), layers, first, second)
        return (layers, first, second), None

    steps = (10 if device == "cuda" else 1) if is_heavy(workload) else 500
    layers = [(normal(a, b) / a**0.5, jnp.zeros(b)) for a, b in pairwise(workload.sizes)]
    state = (layers, each(jnp.zeros_like, layers), each(jnp.zeros_like, layers))
    batches = tuple(normal(steps, workload.batch, workload.sizes[end]) for end in (0, -1))
    epoch = jax.jit(lambda state, batches: jax.lax.scan(step, state, batches)[0])
    seconds = median_seconds(lambda: jax.block_until_ready(epoch(state, batches)), lambda: None, 1)
    yield "JAX scan", seconds / steps


if __name__ == "__main__":
    peer, device, name = sys.argv[1:]
    timer = {"torch": time_torch, "jax": time_jax}[peer]
    print(json.dumps(dict(timer(WORKLOADS[name], device))))
