#!/usr/bin/env python3
"""Identifies simulated systems with `--task simulation`, and scores each model's free run.

The training record has noise on its outputs, and the test record has none. Errors are in percent of
the test outputs' standard deviation. Needs NumPy and SciPy.
"""

import argparse
import csv
import os
import runpy
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from contest import HERE, NNRUN, json_from
from scipy import signal

# Of a number of steps and a generator: the inputs and the outputs, each with a row for a step.
System = Callable[[int, np.random.Generator], tuple[np.ndarray, np.ndarray]]
SETTLING_STEPS = 300  # Left out, so that no record starts at rest


def band(steps: int, edge: float, draw: np.random.Generator) -> np.ndarray:
    noise = signal.lfilter(*signal.butter(4, edge), draw.normal(size=steps))
    return noise / noise.std()


def levels(steps: int, length: int, draw: np.random.Generator) -> np.ndarray:
    return np.repeat(draw.uniform(-1, 1, steps // length + 1), length)[:steps]


def wiener_hammerstein(steps: int, draw: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A diode's knee between two filters of third order."""
    u = band(steps, 0.4, draw)
    inner = signal.lfilter(*signal.cheby1(3, 0.5, 0.17), u)
    inner = np.where(inner > 0.3, 0.3 + 0.3 * np.tanh(inner / 0.3 - 1), inner)
    return u, signal.lfilter(*signal.cheby2(3, 40, 0.2), inner)


def bouc_wen(steps: int, draw: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    record = runpy.run_path(str(HERE.parents[1] / "examples/hysteresis/generate.py"))["record"]
    rows = np.loadtxt(record(steps, 0, int(draw.integers(1000))).splitlines()[1:], delimiter=",")
    return rows[:, 1], rows[:, 2]


def two_by_two(steps: int, draw: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    inputs = np.c_[levels(steps, 12, draw), levels(steps, 17, draw)]
    a = b = c = 0.0
    outputs = []
    for u, v in inputs:
        outputs.append((a + 0.3 * b * b, c))
        a, b, c = (
            0.85 * a + 0.15 * u + 0.1 * b * u,
            0.7 * b + 0.3 * np.tanh(2 * v) - 0.1 * c,
            0.9 * c + 0.2 * b + 0.1 * a,
        )
    return inputs, np.array(outputs)


def dead_time(steps: int, draw: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A valve that saturates, 30 steps before a lag."""
    u = levels(steps, 10, draw)
    return u, signal.lfilter([0] * 31 + [0.1], [1, -0.9], u.clip(-0.6, 0.6))


def short(steps: int, draw: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A resonance, and a sensor that saturates."""
    u = levels(steps, 5, draw)
    return u, np.tanh(1.5 * signal.lfilter([0, 0.1, 0.08], [1, -1.45, 0.63], u))


def rectified(steps: int, draw: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A drive whose sensor gives the speed without its sign."""
    u = 1.5 * levels(steps, 5, draw) + 0.4
    poles = np.poly([0.75, 0.75 + 0.5j, 0.75 - 0.5j]).real
    return u, abs(signal.lfilter([0, 0.05, 0.1, 0.03], poles, u))


# With the training record's steps, and its noise over the outputs' standard deviation.
SYSTEMS: dict[str, tuple[System, int, float]] = {
    "wiener_hammerstein": (wiener_hammerstein, 3000, 0.005),
    "bouc_wen": (bouc_wen, 3000, 0.01),
    "two_by_two": (two_by_two, 1000, 0.02),
    "dead_time": (dead_time, 1000, 0.03),
    "rectified": (rectified, 400, 0.02),
    "short": (short, 150, 0.03),
}


def write_record(file: Path, system: System, steps: int, noise: float, seed: int) -> list[str]:
    """Returns the outputs' names."""
    draw = np.random.default_rng(seed)
    u, y = (np.c_[it][SETTLING_STEPS:] for it in system(SETTLING_STEPS + steps, draw))
    y = y + noise * y.std(axis=0) * draw.normal(size=y.shape)
    inputs, outputs = ["u", "v"][: u.shape[1]], ["y", "z"][: y.shape[1]]
    np.savetxt(file, np.c_[u, y], "%.7g", ",", header=",".join(inputs + outputs), comments="")
    return outputs


def score(name: str, folder: Path, arguments: argparse.Namespace) -> str:
    system, steps, noise = SYSTEMS[name]
    train, test, run = folder / "train.csv", folder / "test.csv", folder / "run"
    folder.mkdir(parents=True, exist_ok=True)
    outputs = write_record(train, system, steps, noise, seed=1)
    write_record(test, system, 2000, 0, seed=2)
    options = [f"--targets={','.join(outputs)}", "--task=simulation", "--backend=cpu"]
    options += [f"--set={it}" for it in [f"data.test={test}", *arguments.set]]
    before = os.times().children_user
    summary = json_from(
        arguments.nnrun, train, *options, f"--out={run}", "--overwrite", "--quiet", "--json"
    )
    seconds = os.times().children_user - before
    with open(run / "trials.csv") as file:
        taken = [it["candidate"] for it in csv.DictReader(file) if float(it["weight"]) > 0]
    error = summary["metrics"]["test"]["rmse"] / summary["metrics"]["baseline"]["rmse"]
    return f"| {name} | {steps} | {noise:.1%} | {error:.2%} | {', '.join(taken)} | {seconds:.0f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("systems", nargs="*", default=list(SYSTEMS))
    parser.add_argument("--nnrun", type=Path, default=NNRUN)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="for the records and runs")
    arguments = parser.parse_args()
    print(
        "| System | Steps | Noise | Error | Candidates taken | CPU seconds |\n" + "|---" * 6 + "|"
    )
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.systems:
            print(
                score(name, Path(arguments.keep or scratch, name).resolve(), arguments), flush=True
            )


if __name__ == "__main__":
    main()
