"""What is timed, and the files that make nnrun train it."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Dense:
    sizes: tuple[int, ...]
    activation: str
    batch: int
    rows: int
    members: int = 1
    optimizer: str = "adam"  # With "lm", a step is one iteration over all rows, in f64.
    fast: bool = False  # nnrun's math = "fast", and the peers' TF32
    infers: bool = False  # A step is only the forward pass over a batch.

    @property
    def classifies(self) -> bool:
        return self.sizes[-1] > 1

    @property
    def products(self) -> int:
        """Roughly, in a step."""
        weights = sum(a * b for a, b in pairwise(self.sizes))
        passes = weights // 2 if self.optimizer == "lm" else 3
        return passes * self.members * self.batch * weights


@dataclass(frozen=True)
class Recurrent:
    """One output, and all sequences in one batch, not truncated."""

    cell: str  # Or "narx": inputs at delays 0 and 1, tanh, the output fed back at 1 and 2
    hidden: int = 32
    sequences: int = 200
    steps: int = 7000
    inputs: int = 7
    infers: bool = False
    fast = False

    @property
    def gates(self) -> int:
        return {"gru": 3, "lstm": 4}.get(self.cell, 1)

    @property
    def products(self) -> int:
        state = self.inputs if self.cell == "narx" else self.hidden
        return 3 * self.sequences * self.steps * self.gates * self.hidden * (self.inputs + state)


@dataclass(frozen=True)
class Filters:
    size: int
    kernel: int
    stride: int = 1
    dilation: int = 1
    pool: int = 1


@dataclass(frozen=True)
class Convolutional:
    """ReLU layers on one channel, with zeros for padding, and dense layers after them."""

    extent: tuple[int, ...]  # Of a window of taps, an image, or with `is_causal` a sequence
    convs: tuple[Filters, ...]
    dense: tuple[int, ...]  # The last is the output.
    batch: int
    rows: int
    is_causal: bool = False  # It has an output at each step.
    fast = False
    infers = False

    @property
    def classifies(self) -> bool:
        return self.dense[-1] > 1

    def extents(self) -> list[tuple[int, ...]]:
        """Of each convolution's input, and then of the last one's output."""
        found = [self.extent]
        for it in self.convs:
            found.append(tuple(-(-side // it.stride) // it.pool for side in found[-1]))
        return found

    def conv_shapes(self) -> list[tuple[int, ...]]:
        """Of the weights: the kernel's sides, the inputs and the outputs."""
        channels = pairwise([1, *(it.size for it in self.convs)])
        pairs = zip(self.convs, channels, strict=True)
        return [(it.kernel,) * len(self.extent) + sizes for it, sizes in pairs]

    def dense_shapes(self) -> list[tuple[int, int]]:
        places = 1 if self.is_causal else math.prod(self.extents()[-1])
        return list(pairwise([places * self.convs[-1].size, *self.dense]))

    def zeros(self, layer: int) -> list[tuple[int, int]]:
        """Before and after a convolution's input, along each axis."""
        it, reach = self.convs[layer], (self.convs[layer].kernel - 1) * self.convs[layer].dilation
        totals = [reach - (side - 1) % it.stride for side in self.extents()[layer]]
        return [(n, 0) if self.is_causal else (n // 2, n - n // 2) for n in totals]

    @property
    def products(self) -> int:
        layers = zip(self.convs, self.conv_shapes(), self.extents()[1:], strict=True)
        each = sum(math.prod(shape + out) * it.pool ** len(out) for it, shape, out in layers)
        return 3 * self.batch * (each + sum(a * b for a, b in self.dense_shapes()))


@dataclass(frozen=True)
class Matvec:
    """`nnrun bench` has the same sizes. The matrices take turns, so that none is in a cache."""

    size: int = 4096
    matrices: int = 8
    fast = False
    infers = False


Network = Dense | Recurrent | Convolutional
Workload = Network | Matvec

SMALL = Dense((1, 32, 32, 32, 1), "tanh", 256, 20_000)
FASHION = Dense((784, 256, 128, 10), "relu", 128, 60_000)
WIDE = Dense((784, 2048, 2048, 10), "relu", 4096, 16_384)

WORKLOADS: dict[str, Workload] = {
    "small": SMALL,
    "ensemble": replace(SMALL, members=128),
    "fashion": FASHION,
    "wide": WIDE,
    "narx": Recurrent("narx"),
    "gru": Recurrent("gru"),
    "lm": replace(SMALL, batch=SMALL.rows, optimizer="lm"),
    "matvec": Matvec(),
    "wide-fast": replace(WIDE, fast=True),
}
TRAINED = {name: it for name, it in WORKLOADS.items() if not isinstance(it, Matvec) and not it.fast}


def epochs_to_time(workload: Network, device: str) -> int:
    """Enough for about half a second on a large GPU, or a second on a few cores."""
    if isinstance(workload, Recurrent):
        steps, on_gpu = 1, workload.steps * 1e-6
    else:
        steps, on_gpu = -(-workload.rows // workload.batch), 5e-6
    if device == "cpu":
        return int(np.clip(1 / steps / (2e-5 + workload.products / 4e10), 3, 200))
    most = 30 if isinstance(workload, Dense) and workload.optimizer == "lm" else 500
    return int(np.clip(0.5 / steps / (on_gpu + workload.products / 1e13), 5, most))


def dense_data(workload: Dense) -> tuple[Any, Any]:
    """The inputs, and a class or one target for each row."""
    rng = np.random.default_rng(0)
    inputs = rng.standard_normal((workload.rows, workload.sizes[0]), dtype=np.float32)
    if workload.classifies:
        return inputs, rng.integers(workload.sizes[-1], size=workload.rows)
    signal = np.sin(3 * inputs.sum(1, keepdims=True) / workload.sizes[0] ** 0.5)
    return inputs, signal + rng.normal(0, 0.1, signal.shape)


def write_dense(workload: Dense, folder: Path) -> str:
    for name, array in zip("xy", dense_data(workload), strict=True):
        np.save(folder / f"{name}.npy", array)
    batch = 256 if workload.infers else workload.batch
    return f"""
        model.hidden = {list(workload.sizes[1:-1])}
        model.activation = "{workload.activation}"
        train.loss = "{"cross_entropy" if workload.classifies else "mse"}"
        train.batch = {'"full"' if workload.optimizer == "lm" else batch}
        train.optimizer = "{workload.optimizer}"
        ensemble.members = {workload.members}
        """


def write_recurrent(workload: Recurrent, folder: Path) -> str:
    rng = np.random.default_rng(0)
    for name, width in (("x", workload.inputs), ("y", 1)):
        shape = (workload.sequences, workload.steps, width)
        np.save(folder / f"{name}.npy", rng.standard_normal(shape, dtype=np.float32))
    is_narx = workload.cell == "narx"
    model = 'delays = "0:1", feedback = "1:2"' if is_narx else f'cell = "{workload.cell}"'
    return f"""
        model = {{ hidden = [{workload.hidden}], {model} }}
        train.batch = {workload.sequences}
        train.optimizer = "adam"
        train.learning_rate = 1e-3
        """


def write_convolutional(workload: Convolutional, folder: Path) -> str:
    """A window is the taps of one long signal."""
    rng = np.random.default_rng(0)
    is_window = len(workload.extent) == 1 and not workload.is_causal
    shape = (workload.rows, *(() if is_window else workload.extent), 1)
    np.save(folder / "x.npy", rng.standard_normal(shape, dtype=np.float32))
    labels = rng.integers(workload.dense[-1], size=workload.rows)
    np.save(folder / "y.npy", labels if workload.classifies else rng.standard_normal(shape))
    convs = [
        f"{{ size = {it.size}, kernel = {[it.kernel] * 2 if len(shape) == 4 else it.kernel}, "
        f"stride = {it.stride}, dilation = {it.dilation}, pool = {it.pool} }}"
        for it in workload.convs
    ]
    half = workload.extent[0] // 2
    return f"""
        {f'model.delays = "-{half}:{half}"' if is_window else ""}
        model.conv = [{", ".join(convs)}]
        model.hidden = {list(workload.dense[:-1])}
        model.activation = "relu"
        train.loss = "{"cross_entropy" if workload.classifies else "mse"}"
        train.batch = {workload.batch}
        train.optimizer = "adam"
        train.learning_rate = 1e-3
        """


def write_job(workload: Network, folder: Path) -> Path:
    """Random data: zeros would run faster than real numbers do. Inference is of validation rows."""
    folder.mkdir(exist_ok=True)
    if isinstance(workload, Dense):
        own_keys, layout = write_dense(workload, folder), "rows"
    elif isinstance(workload, Convolutional):
        own_keys = write_convolutional(workload, folder)
        layout = "sequences" if workload.is_causal else "rows"
    else:
        own_keys, layout = write_recurrent(workload, folder), "sequences"
    arrays = f'{{ x = "x.npy", y = "y.npy", layout = "{layout}" }}'
    job = folder / "job.toml"
    job.write_text(f"""{own_keys}
        math = "{"fast" if workload.fast else "exact"}"
        data.train = {arrays}
        data.validation = {arrays if workload.infers else 0}
        data.replicates = {"true" if workload.infers else '"auto"'}
        data.test = 0
        """)
    return job
