#!/usr/bin/env python3
"""Writes train.csv and test.csv beside itself: a mass on a spring with Bouc-Wen hysteresis."""

import math
import random
from pathlib import Path

RATE, SUBSTEPS = 750, 20  # Samples a second, and integration steps in each


def record(steps: int, noise: float, seed: int) -> str:
    draw = random.Random(seed)
    tones = [(draw.uniform(5, 150), draw.uniform(0, 2 * math.pi)) for _ in range(200)]
    position = speed = friction = 0.0
    tick = 1 / RATE / SUBSTEPS
    lines = ["time,force,position"]
    for step in range(steps):
        time = step / RATE
        force = 5 * sum(math.sin(2 * math.pi * hertz * time + phase) for hertz, phase in tones)
        lines.append(f"{time:.6f},{force:.4f},{1000 * position + draw.gauss(0, noise):.5f}")
        for _ in range(SUBSTEPS):
            speed += tick * (force - 10 * speed - 5e4 * position - friction) / 2
            position += tick * speed
            loss = 800 * abs(speed) * friction - 1100 * speed * abs(friction)
            friction += tick * (5e4 * speed - loss)
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    folder = Path(__file__).parent
    (folder / "train.csv").write_text(record(4000, noise=0.005, seed=1))
    (folder / "test.csv").write_text(record(2000, noise=0, seed=2))
