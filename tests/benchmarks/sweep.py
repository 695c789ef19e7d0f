#!/usr/bin/env python3
"""Times nnrun beside PyTorch and JAX on shapes around the standard ones."""

from dataclasses import replace

from contest import Contest, make_parser, select
from workloads import FASHION, SMALL, Dense, Recurrent, Workload

SEQUENCES, STEPS, ROWS_TO_INFER = 64, 500, 16_384
WIDTHS = (8, 16, 24, 31, 32, 50, 64, 100, 128, 255, 512)
CELLS = {"rnn": (32, 50, 128), "lstm": (8, 32, 50, 128), "gru": (24, 50), "narx": (24, 50)}


def of_width(width: int) -> Dense:
    return replace(SMALL, sizes=(1, width, width, width, 1))


def of_batch(network: Dense, batch: int) -> Dense:
    return replace(network, batch=batch, rows=max(network.rows, 20 * batch))


def shapes() -> dict[str, Workload]:
    found: dict[str, Workload] = {f"width-{width}": of_width(width) for width in WIDTHS}
    for batch in (16, 100, 1024, 4096):
        found[f"batch-{batch}"] = of_batch(SMALL, batch)
    for batch in (16, 100, 1024):
        found[f"fashion-batch-{batch}"] = replace(FASHION, batch=batch, rows=20_480)
    for cell, widths in CELLS.items():
        found |= {f"{cell}-{width}": Recurrent(cell, width, SEQUENCES, STEPS) for width in widths}
    inference = {"batch": ROWS_TO_INFER, "rows": ROWS_TO_INFER, "infers": True}
    for width in (32, 100, 512):
        found[f"width-{width}-infer"] = replace(of_width(width), **inference)
    for cell in ("lstm", "narx"):
        found[f"{cell}-32-infer"] = Recurrent(cell, 32, SEQUENCES, STEPS, infers=True)
    return found


def main() -> None:
    parser = make_parser(__doc__, runs=1)
    arguments = parser.parse_args()
    Contest(arguments, select(parser, shapes(), arguments.only), "sweep").run()


if __name__ == "__main__":
    main()
