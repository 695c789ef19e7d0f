"""The standard workloads, and the files that make nnrun train each."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np


@dataclass(frozen=True)
class Workload:
    sizes: tuple[int, ...]
    activation: str
    batch: int
    rows: int
    cpu_epochs: int
    gpu_epochs: int

    @property
    def classifies(self) -> bool:
        return self.sizes[-1] > 1


WORKLOADS = {
    "small": Workload((1, 32, 32, 32, 1), "tanh", 256, 20_000, 200, 500),
    "fashion": Workload((784, 256, 128, 10), "relu", 128, 60_000, 4, 20),
    "wide": Workload((784, 2048, 2048, 10), "relu", 4096, 16_384, 2, 30),
}


def write_job(workload: Workload, folder: Path) -> Path:
    """Random data: zeros would run faster than real numbers do."""
    dice = np.random.default_rng(0)
    inputs = dice.standard_normal((workload.rows, workload.sizes[0]), dtype=np.float32)
    np.save(folder / "x.npy", inputs)
    if workload.classifies:
        np.save(folder / "y.npy", dice.integers(workload.sizes[-1], size=workload.rows))
    else:
        np.save(folder / "y.npy", np.sin(3 * inputs) + dice.normal(0, 0.1, inputs.shape))
    job = folder / "job.toml"
    job.write_text(
        f"""
        [data]
        train = {{ x = "x.npy", y = "y.npy" }}
        validation = 0
        test = 0
        [model]
        hidden = {list(workload.sizes[1:-1])}
        activation = "{workload.activation}"
        [train]
        optimizer = "adam"
        loss = "{"cross_entropy" if workload.classifies else "mse"}"
        batch = {workload.batch}
        """
    )
    return job
