#!/usr/bin/env python3
"""JAX's forms of the workloads; see timing.py."""

import math
import os
import sys
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from timing import Form, Forms, serve
from workloads import Convolutional, Dense, Matvec, Recurrent, Workload

Model = tuple[Callable[[Any, Any], Any], Any]  # A forward pass, and the weights that it takes first

RNG = np.random.default_rng(0)
each, sigmoid = jax.tree_util.tree_map, jax.nn.sigmoid


def normal(*shape: int, scale: float = 1) -> Any:
    return jax.device_put(np.float32(scale) * RNG.standard_normal(shape, dtype=np.float32))


def zeros_like(array: Any) -> Any:
    return jax.device_put(np.zeros(array.shape, np.float32))


def dense(workload: Dense, members: tuple[int, ...]) -> Model:
    def forward(layers: Any, values: Any) -> Any:
        for layer, (weight, bias) in enumerate(layers):
            values = getattr(jax.nn, workload.activation)(values) if layer else values
            values = values @ weight + bias
        return values

    return forward, [
        (normal(*members, a, b, scale=a**-0.5), normal(*members, b, scale=0))
        for a, b in pairwise(workload.sizes)
    ]


def narx(workload: Recurrent) -> Model:
    def forward(weights: Any, inputs: Any) -> Any:
        def cell(fed_back: Any, drive: Any) -> Any:
            output = jnp.tanh(drive + fed_back @ weights[1]) @ weights[2]
            return jnp.concatenate([output, fed_back[:, :1]], 1), output

        drives = jnp.concatenate([inputs, jnp.roll(inputs, 1, 0)], 2) @ weights[0]
        return jax.lax.scan(cell, jnp.zeros((workload.sequences, 2)), drives, unroll=4)[1]

    shapes = [(2 * workload.inputs, workload.hidden), (2, workload.hidden), (workload.hidden, 1)]
    return forward, [normal(*shape, scale=0.1) for shape in shapes]


def rnn(drive: Any, own: Any, _: Any) -> Any:
    return (jnp.tanh(drive + own),)


def gru(drive: Any, own: Any, state: Any) -> Any:
    drives, owns = jnp.split(drive, 3, 1), jnp.split(own, 3, 1)
    reset, update = (sigmoid(drives[gate] + owns[gate]) for gate in (0, 1))
    return ((1 - update) * jnp.tanh(drives[2] + reset * owns[2]) + update * state[0],)


def lstm(drive: Any, own: Any, state: Any) -> Any:
    enter, forget, fresh, leave = jnp.split(drive + own, 4, 1)
    memory = sigmoid(forget) * state[1] + sigmoid(enter) * jnp.tanh(fresh)
    return sigmoid(leave) * jnp.tanh(memory), memory


def with_cell(workload: Recurrent) -> Model:
    width, gates = workload.hidden, workload.gates * workload.hidden
    advance = {"rnn": rnn, "gru": gru, "lstm": lstm}[workload.cell]

    def forward(weights: Any, inputs: Any) -> Any:
        def cell(state: Any, drive: Any) -> Any:
            state = advance(drive, state[0] @ weights[1], state)
            return state, state[0]

        start = (jnp.zeros((workload.sequences, width)),) * (2 if advance is lstm else 1)
        return jax.lax.scan(cell, start, inputs @ weights[0], unroll=4)[1] @ weights[2]

    shapes = [(workload.inputs, gates), (width, gates), (width, 1)]
    return forward, [normal(*shape, scale=min(0.1, 0.6 * width**-0.5)) for shape in shapes]


def convolutional(workload: Convolutional) -> Model:
    axes = len(workload.extent)
    sides = "HW"[-axes:]
    layout = (f"N{sides}C", f"{sides}IO", f"N{sides}C")

    def forward(weights: Any, values: Any) -> Any:
        for layer, (it, (kernel, bias)) in enumerate(zip(workload.convs, weights[0], strict=True)):
            options = (it.stride,) * axes, workload.zeros(layer), None, (it.dilation,) * axes
            values = jax.lax.conv_general_dilated(values, kernel, *options, layout)
            values = jax.nn.relu(values + bias)
            if it.pool > 1:
                block = (1, *(it.pool,) * axes, 1)
                values = jax.lax.reduce_window(values, -np.inf, jax.lax.max, block, block, "VALID")
        values = values if workload.is_causal else values.reshape(workload.batch, -1)
        for layer, (weight, bias) in enumerate(weights[1]):
            values = (jax.nn.relu(values) if layer else values) @ weight + bias
        return values

    return forward, [
        [(normal(*it, scale=math.prod(it[:-1]) ** -0.5), normal(it[-1], scale=0)) for it in shapes]
        for shapes in (workload.conv_shapes(), workload.dense_shapes())
    ]


def adam_step(forward: Callable[[Any, Any], Any], classifies: bool) -> Callable[[Any, Any], Any]:
    def loss(weights: Any, inputs: Any, targets: Any) -> Any:
        outputs = forward(weights, inputs)
        if classifies:
            return -jnp.mean(jax.nn.log_softmax(outputs) * (targets > 1))
        return jnp.mean((outputs - targets) ** 2)

    def step(state: Any, batch: Any) -> Any:
        weights, first, second = state
        gradient = jax.grad(loss)(weights, *batch)
        first = each(lambda m, g: 0.9 * m + 0.1 * g, first, gradient)
        second = each(lambda v, g: 0.999 * v + 0.001 * g * g, second, gradient)
        weights = each(lambda w, m, v: w - 1e-3 * m / (jnp.sqrt(v) + 1e-8), weights, first, second)
        return (weights, first, second), None

    return step


def steps_in_a_scan(workload: Dense, device: str) -> int:
    """Enough that the cost of a call vanishes."""
    most_products, most_inputs = (1e12 if device == "cuda" else 1e10), 5e7
    inputs = workload.members * workload.batch * workload.sizes[0]
    return max(1, int(min(500, most_products / workload.products, most_inputs / inputs)))


def jax_forms(workload: Workload, device: str) -> Forms:
    if isinstance(workload, Matvec) or isinstance(workload, Dense) and workload.optimizer == "lm":
        return
    members = (workload.members,) if isinstance(workload, Dense) and workload.members > 1 else ()
    if isinstance(workload, Dense):
        forward, weights = dense(workload, members)
        steps = steps_in_a_scan(workload, device)
        batches = [normal(*members, steps, workload.batch, workload.sizes[end]) for end in (0, -1)]
    elif isinstance(workload, Convolutional):
        forward, weights = convolutional(workload)
        steps = max(1, int(1e11 / workload.products)) if device == "cuda" else 1
        outputs = (*(workload.extent if workload.is_causal else ()), workload.dense[-1])
        batches = [normal(steps, workload.batch, *it) for it in ((*workload.extent, 1), outputs)]
    else:
        forward, weights = (narx if workload.cell == "narx" else with_cell)(workload)
        steps = 1
        shape = (steps, workload.steps, workload.sequences)
        batches = [normal(*shape, width) for width in (workload.inputs, 1)]

    def infer(state: Any, batches: Any) -> Any:
        return jax.lax.map(lambda inputs: forward(state[0], inputs), batches[0])

    classifies = isinstance(workload, Dense | Convolutional) and workload.classifies

    def train(state: Any, batches: Any) -> Any:
        return jax.lax.scan(adam_step(forward, classifies), state, batches)[0]

    scan = infer if workload.infers else train
    state = (weights, each(zeros_like, weights), each(zeros_like, weights))
    if isinstance(workload, Convolutional) and device == "cpu":
        # Inside a loop, XLA's convolutions on a CPU can be far slower.
        batch = [it[0] for it in batches]
        step = jax.jit(adam_step(forward, classifies)).lower(state, batch).compile()
        yield Form("JAX", lambda: jax.block_until_ready(step(state, batch)))
        return
    with jax.default_matmul_precision("tensorfloat32" if workload.fast else "highest"):
        epoch = jax.jit(jax.vmap(scan) if members else scan).lower(state, batches).compile()
    name = "JAX scan, TF32" if workload.fast else "JAX scan"
    yield Form(name, lambda: jax.block_until_ready(epoch(state, batches)), steps)


if __name__ == "__main__":
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # Others share the GPU's memory.
    jax.config.update("jax_platforms", sys.argv[1])
    serve(f"JAX {jax.__version__}", jax_forms, lambda: None)
