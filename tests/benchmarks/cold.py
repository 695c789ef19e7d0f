#!/usr/bin/env python3
"""Times whole runs of nnrun with an empty kernel cache."""

import argparse
import os
import random
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from contest import NNRUN
from workloads import Convolutional, Dense, Filters, Network, Recurrent, write_job

Job = tuple[Network, list[str]]  # With keys to set
ENSEMBLE = ["model.hidden=[32, 32, 32]", "precision=f64", "ensemble.members=4"]
FIXED: dict[str, Job] = {"lstm-ensemble": (Recurrent("lstm", 32, sequences=40, steps=50), ENSEMBLE)}


def draw(rng: random.Random) -> tuple[str, Job]:
    """A small network of any kind, in either precision."""
    kind = rng.choice(["adam", "adam", "lm", "conv", "rnn", "gru", "lstm", "narx"])
    width, depth, inputs = rng.randint(4, 64), rng.randint(1, 3), rng.randint(1, 20)
    keys = [f"precision={rng.choice(['f32', 'f64'])}", f"ensemble.members={rng.choice([1, 1, 3])}"]
    network: Network
    if kind == "lm":
        network = Dense((inputs, *[width // 4] * depth, 1), "tanh", 500, 500, optimizer="lm")
    elif kind == "adam":
        sizes = (inputs, *[width] * depth, rng.choice([1, 5]))
        network = Dense(sizes, rng.choice(["relu", "tanh"]), rng.randint(16, 128), 500)
    elif kind == "conv":
        network = Convolutional((33,), (Filters(width // 2, 5),) * depth, (width, 1), 32, 500)
    else:
        network = Recurrent(kind, width, sequences=20, steps=rng.randint(10, 100), inputs=inputs)
        keys += [] if kind == "narx" else [f"model.hidden={[width] * depth}"]
    return kind, (network, keys)


def seconds_of(command: list[str], cache: Path) -> float:
    start = time.perf_counter()
    # The driver has a cache of its own, which OpenCL's compiler uses.
    caches = {"NNRUN_CACHE_DIR": str(cache), "CUDA_CACHE_PATH": str(cache / "driver")}
    subprocess.run(command, env=os.environ | caches, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("backend")
    parser.add_argument("--nnrun", type=Path, default=NNRUN)
    parser.add_argument("--seed", type=int, default=0, help="of the random jobs")
    parser.add_argument("--jobs", type=int, default=9, help="how many are drawn")
    arguments = parser.parse_args()
    rng = random.Random(arguments.seed)
    draws = enumerate(draw(rng) for _ in range(arguments.jobs))
    drawn = {f"random-{number}-{kind}": job for number, (kind, job) in draws}
    cold = {}
    print("| Job | Time |\n| --- | --- |")
    for name, (network, keys) in (drawn | FIXED).items():
        with tempfile.TemporaryDirectory() as text:
            folder = Path(text)
            command = [str(arguments.nnrun), str(write_job(network, folder)), "--quiet"]
            command += [f"--backend={arguments.backend}", f"--out={folder / 'run'}", "--overwrite"]
            command += [f"--set={it}" for it in ["train.epochs=3", "data.validation=0.2", *keys]]
            cold[name] = seconds_of(command, folder / "cache")
        print(f"| `{name}` | {cold[name]:.2f} s |", flush=True)
    if drawn:
        print(
            f"| Median of the random jobs | {statistics.median(cold[it] for it in drawn):.2f} s |"
        )


if __name__ == "__main__":
    main()
