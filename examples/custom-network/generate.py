#!/usr/bin/env python3
"""Writes sequences.csv: seven drifting inputs, and four outputs that lag behind them."""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path

HEADER = "run,a,b,c,d,e,f,g,t1,t2,t3,t4\n"
ROW = "%d" + ",%.3f" * 11 + "\n"


def squash(x: float) -> float:
    """An S-curve from 0 to 1 without exp, whose last digits differ between systems."""
    return 0.5 + 0.5 * x / (1 + abs(x))


def sequence(rng: random.Random, steps: int) -> Iterator[list[float]]:
    inputs = [0.0] * 7
    level = 0.0
    for _ in range(steps):
        last_a, last_b, c, d, e, f, g = inputs
        inputs = [0.8 * value + rng.random() - 0.5 for value in inputs]
        a, b = inputs[:2]
        t1 = squash(a - last_a + c)
        t2 = squash(b + d - e)
        t3 = squash(last_b + f + 0.5 * g)
        level = 0.7 * level + squash(2 * a - b) + t1 - t3
        yield [*inputs, t1, t2, t3, level]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path(__file__).parent)
    parser.add_argument("--sequences", type=int, default=200)
    parser.add_argument("--steps", type=int, default=7000)
    arguments = parser.parse_args()
    # Python promises that random() gives this sequence in every version.
    rng = random.Random(1)
    with open(arguments.folder / "sequences.csv", "w") as file:
        file.write(HEADER)
        for run in range(1, arguments.sequences + 1):
            file.writelines(ROW % (run, *row) for row in sequence(rng, arguments.steps))


if __name__ == "__main__":
    main()
