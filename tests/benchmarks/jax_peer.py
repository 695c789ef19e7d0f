#!/usr/bin/env python3
"""usage: jax_peer.py cpu|cuda WORKLOAD STEPS"""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from timing import Timings, is_heavy, median_seconds, print_timings
from workloads import Dense, Recurrent, Workload

Model = tuple[Callable[[Any, Any, Any], Any], Any]  # A loss, and the parameters that it takes first

DICE = np.random.default_rng(0)
each = jax.tree_util.tree_map


def normal(*shape: int) -> Any:
    return jnp.asarray(DICE.standard_normal(shape, dtype=np.float32))


def dense(workload: Dense, members: tuple[int, ...]) -> Model:
    def loss(layers: Any, values: Any, targets: Any) -> Any:
        for layer, (weight, bias) in enumerate(layers):
            values = getattr(jax.nn, workload.activation)(values) if layer else values
            values = values @ weight + bias
        if workload.classifies:
            return -jnp.mean(jax.nn.log_softmax(values) * (targets > 1))
        return jnp.mean((values - targets) ** 2)

    shapes = pairwise(workload.sizes)
    return loss, [(normal(*members, a, b) / a**0.5, jnp.zeros((*members, b))) for a, b in shapes]


def narx(workload: Recurrent) -> Model:
    def loss(weights: Any, inputs: Any, targets: Any) -> Any:
        def cell(fed_back: Any, drive: Any) -> Any:
            output = jnp.tanh(drive + fed_back @ weights[1]) @ weights[2]
            return jnp.concatenate([output, fed_back[:, :1]], 1), output

        drives = jnp.concatenate([inputs, jnp.roll(inputs, 1, 0)], 2) @ weights[0]
        outputs = jax.lax.scan(cell, jnp.zeros((workload.sequences, 2)), drives, unroll=4)[1]
        return jnp.mean((outputs - targets) ** 2)

    shapes = [(2 * workload.inputs, workload.hidden), (2, workload.hidden), (workload.hidden, 1)]
    return loss, [0.1 * normal(*shape) for shape in shapes]


def gru(workload: Recurrent) -> Model:
    width = workload.hidden

    def loss(weights: Any, inputs: Any, targets: Any) -> Any:
        def cell(state: Any, drive: Any) -> Any:
            drives, own = jnp.split(drive, 3, 1), jnp.split(state @ weights[1], 3, 1)
            reset, update = (jax.nn.sigmoid(drives[gate] + own[gate]) for gate in (0, 1))
            state = (1 - update) * jnp.tanh(drives[2] + reset * own[2]) + update * state
            return state, state

        start = jnp.zeros((workload.sequences, width))
        states = jax.lax.scan(cell, start, inputs @ weights[0], unroll=4)[1]
        return jnp.mean((states @ weights[2] - targets) ** 2)

    shapes = [(workload.inputs, 3 * width), (width, 3 * width), (width, 1)]
    return loss, [0.1 * normal(*shape) for shape in shapes]


def time_jax(workload: Workload, device: str) -> Timings:
    jax.config.update("jax_platforms", device)
    jax.config.update("jax_default_matmul_precision", "highest")
    members = (workload.members,) if isinstance(workload, Dense) and workload.members > 1 else ()
    if isinstance(workload, Dense):
        if workload.optimizer == "lm":
            return
        loss, parameters = dense(workload, members)
        on_gpu, on_cpu = (10, 1) if is_heavy(workload) else (200, 10) if members else (500, 500)
        steps = on_gpu if device == "cuda" else on_cpu
        batches = [normal(*members, steps, workload.batch, workload.sizes[end]) for end in (0, -1)]
    else:
        loss, parameters = (narx if workload.is_narx else gru)(workload)
        steps = 1
        shape = (steps, workload.steps, workload.sequences)
        batches = [normal(*shape, width) for width in (workload.inputs, 1)]

    def step(state: Any, batch: Any) -> Any:
        weights, first, second = state
        gradient = jax.grad(loss)(weights, *batch)
        first = each(lambda m, g: 0.9 * m + 0.1 * g, first, gradient)
        second = each(lambda v, g: 0.999 * v + 0.001 * g * g, second, gradient)
        weights = each(lambda w, m, v: w - 1e-3 * m / (jnp.sqrt(v) + 1e-8), weights, first, second)
        return (weights, first, second), None

    def scan(state: Any, batches: Any) -> Any:
        return jax.lax.scan(step, state, batches)[0]

    state = (parameters, each(jnp.zeros_like, parameters), each(jnp.zeros_like, parameters))
    epoch = jax.jit(jax.vmap(scan) if members else scan)
    seconds = median_seconds(lambda: jax.block_until_ready(epoch(state, batches)), lambda: None)
    yield "JAX scan", seconds / steps


if __name__ == "__main__":
    print_timings(time_jax)
