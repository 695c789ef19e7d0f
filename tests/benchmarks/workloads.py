"""The standard workloads, and the files that make nnrun train each."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np


@dataclass(frozen=True)
class Dense:
    sizes: tuple[int, ...]
    activation: str
    batch: int
    rows: int
    cpu_epochs: int
    gpu_epochs: int
    members: int = 1
    optimizer: str = "adam"  # With "lm", a step is one iteration over all rows, in f64.

    @property
    def classifies(self) -> bool:
        return self.sizes[-1] > 1


@dataclass(frozen=True)
class Recurrent:
    """One output, and all sequences in one batch, not truncated."""

    is_narx: bool  # Inputs at delays 0 and 1, tanh, the output fed back at 1 and 2. Else a GRU.
    inputs: int = 7
    hidden: int = 32
    sequences: int = 200
    steps: int = 7000
    cpu_epochs: int = 6
    gpu_epochs: int = 30


Workload = Dense | Recurrent

WORKLOADS: dict[str, Workload] = {
    "small": Dense((1, 32, 32, 32, 1), "tanh", 256, 20_000, 200, 500),
    "ensemble": Dense((1, 32, 32, 32, 1), "tanh", 256, 20_000, 6, 200, members=128),
    "fashion": Dense((784, 256, 128, 10), "relu", 128, 60_000, 4, 20),
    "wide": Dense((784, 2048, 2048, 10), "relu", 4096, 16_384, 2, 30),
    "narx": Recurrent(is_narx=True),
    "gru": Recurrent(is_narx=False),
    "lm": Dense((1, 32, 32, 32, 1), "tanh", 20_000, 20_000, 5, 30, optimizer="lm"),
}


def find_workload(name: str, steps: int) -> Workload:
    workload = WORKLOADS[name]
    return replace(workload, steps=steps) if isinstance(workload, Recurrent) else workload


def write_dense(workload: Dense, folder: Path) -> str:
    dice = np.random.default_rng(0)
    inputs = dice.standard_normal((workload.rows, workload.sizes[0]), dtype=np.float32)
    np.save(folder / "x.npy", inputs)
    if workload.classifies:
        np.save(folder / "y.npy", dice.integers(workload.sizes[-1], size=workload.rows))
    else:
        np.save(folder / "y.npy", np.sin(3 * inputs) + dice.normal(0, 0.1, inputs.shape))
    return f"""
        data.train = {{ x = "x.npy", y = "y.npy" }}
        model.hidden = {list(workload.sizes[1:-1])}
        model.activation = "{workload.activation}"
        train.loss = "{"cross_entropy" if workload.classifies else "mse"}"
        train.batch = {'"full"' if workload.optimizer == "lm" else workload.batch}
        train.optimizer = "{workload.optimizer}"
        ensemble.members = {workload.members}
        """


def write_recurrent(workload: Recurrent, folder: Path) -> str:
    dice = np.random.default_rng(0)
    for name, width in (("x", workload.inputs), ("y", 1)):
        shape = (workload.sequences, workload.steps, width)
        np.save(folder / f"{name}.npy", dice.standard_normal(shape, dtype=np.float32))
    model = 'delays = "0:1", feedback = "1:2"' if workload.is_narx else 'cell = "gru"'
    return f"""
        data.train = {{ x = "x.npy", y = "y.npy", layout = "sequences" }}
        model = {{ hidden = [{workload.hidden}], {model} }}
        train.batch = {workload.sequences}
        train.optimizer = "adam"
        """


def write_job(workload: Workload, folder: Path) -> Path:
    """Random data: zeros would run faster than real numbers do."""
    if isinstance(workload, Dense):
        own_keys = write_dense(workload, folder)
    else:
        own_keys = write_recurrent(workload, folder)
    job = folder / "job.toml"
    job.write_text(own_keys + "data.validation = 0\ndata.test = 0\n")
    return job
