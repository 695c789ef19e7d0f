"""The sets of workloads that are judged together."""

import math
import random
from dataclasses import replace

from workloads import WORKLOADS, Convolutional, Dense, Filters, Recurrent, Workload

ROWS = 20_000


def with_adam(sizes: tuple[int, ...], activation: str, batch: int, members: int = 1) -> Dense:
    return Dense(sizes, activation, batch, ROWS, members)


def with_lm(sizes: tuple[int, ...], rows: int) -> Dense:
    return Dense(sizes, "tanh", rows, rows, optimizer="lm")


TABLE = with_adam((54, 256, 256, 256, 1), "relu", 256)

EVERYDAY: dict[str, Workload] = {
    "table": TABLE,
    "table-x8": replace(TABLE, members=8),
    "table-x32": replace(TABLE, members=32),
    "narrow-x16": with_adam((13, 64, 64, 1), "tanh", 64, 16),
    "medium-x200": with_adam((20, 96, 96, 1), "relu", 128, 200),
    "window": with_adam((599, 1024, 256, 1), "relu", 1000),
    "deep": with_adam((30, *[128] * 8, 1), "tanh", 512),
    "lm-small": with_lm((8, 20, 1), 1000),
    "lm-large": with_lm((12, 40, 40, 1), 5000),
    "lstm-64": Recurrent("lstm", 64, sequences=128, steps=200, inputs=12),
    "lstm-256": Recurrent("lstm", 256, sequences=128, steps=200, inputs=12),
    "gru-128": Recurrent("gru", 128, sequences=256, steps=300, inputs=20),
    "gru-512": Recurrent("gru", 512, sequences=64, steps=100, inputs=32),
    "gru-long": Recurrent("gru", 16, sequences=1, steps=20_000, inputs=1),
}

SMALL_CNN = (Filters(16, 7), Filters(16, 5, stride=2), Filters(32, 5, stride=2))
SEQ2POINT = (Filters(30, 10), Filters(30, 8), Filters(40, 6), Filters(50, 5), Filters(50, 5))
POOLED = (Filters(32, 3, pool=2), Filters(64, 3, pool=2))
DILATED = tuple(Filters(32, 2, dilation=2**layer) for layer in range(8))

CONV: dict[str, Workload] = {
    "small-cnn": Convolutional((99,), SMALL_CNN, (128, 1), 256, 20_480),
    "seq2point": Convolutional((599,), SEQ2POINT, (1024, 1), 1000, 2000),
    "fashion-cnn": Convolutional((28, 28), POOLED, (128, 10), 128, 5120),
    "causal": Convolutional((2048,), DILATED, (1,), 32, 256, is_causal=True),
}


def drawn(seed: int) -> dict[str, Workload]:
    """Twelve shapes in the ranges of `everyday`, three of each kind, each named by its sizes."""
    rng = random.Random(seed)

    def between(least: int, most: int) -> int:
        """Uniform in the logarithm. Only `random` gives the same numbers in every Python."""
        return round(least * math.pow(most / least, rng.random()))

    def one_of(*choices: str) -> str:
        return choices[int(rng.random() * len(choices))]

    def dense(widest: int, members: int) -> tuple[str, Workload]:
        sizes = (between(5, 600), *[between(32, widest)] * between(1, 5), 1)
        shape = with_adam(sizes, one_of("relu", "tanh"), between(32, 1000), members)
        return f"{'-'.join(map(str, sizes))}-{shape.activation}-b{shape.batch}-x{members}", shape

    def lm() -> tuple[str, Workload]:
        shape = with_lm((between(2, 20), *[between(8, 40)] * between(1, 2), 1), between(500, 8000))
        return f"lm-{'-'.join(map(str, shape.sizes))}-b{shape.rows}", shape

    def recurrent() -> tuple[str, Workload]:
        sizes = between(16, 512), between(16, 256), between(50, 400), between(1, 40)
        it = Recurrent(one_of("gru", "lstm"), *sizes)
        return f"{it.cell}-{it.inputs}-{it.hidden}-b{it.sequences}-t{it.steps}", it

    kinds = [lambda: dense(1024, 1), lambda: dense(256, between(4, 100)), lm, recurrent]
    return dict(draw() for draw in kinds for _ in range(3))


def suite(name: str, seed: int) -> dict[str, Workload]:
    return {"standard": WORKLOADS, "everyday": EVERYDAY, "conv": CONV, "random": drawn(seed)}[name]
