#!/usr/bin/env python3
"""Times nnrun on neighbouring shapes, and prints how much its time for each operation jumps."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

from contest import Contest, make_parser, select
from report import time_text
from suites import TABLE
from sweep import of_batch, of_width
from workloads import SMALL, Network, Recurrent, Workload

# Each run of neighbours crosses a multiple of a vector, a tile, a block or an H100's 132 units.
FAMILIES: dict[str, tuple[Callable[[int], Network], list[tuple[int, ...]]]] = {
    "width": (of_width, [(32, 33), (64, 65), (128, 129), (255, 256, 257), (511, 512, 513)]),
    "batch": (lambda rows: of_batch(SMALL, rows), [(256, 257), (1024, 1025), (2048, 2049)]),
    "table-batch": (lambda rows: of_batch(TABLE, rows), [(32, 33), (256, 257), (1024, 1025)]),
    "members": (lambda count: replace(SMALL, members=count), [(16, 17), (66, 67), (132, 133)]),
    "table-members": (lambda count: replace(TABLE, members=count), [(8, 9), (16, 17)]),
    "lstm": (lambda width: Recurrent("lstm", width, 64, 200), [(32, 33), (64, 65), (256, 257)]),
    "gru-batch": (lambda count: Recurrent("gru", 64, count, 200), [(132, 133)]),
}


def main() -> None:
    parser = make_parser(__doc__, runs=1)
    arguments = parser.parse_args()
    arguments.no_peers = True
    shapes: dict[str, Network] = {}
    pairs: list[tuple[str, str]] = []
    for family, (shape, runs) in FAMILIES.items():
        for sizes in runs:
            own = {f"{family}-{size}": shape(size) for size in sizes}
            shapes |= own
            pairs += pairwise(own)
    offered: dict[str, Workload] = dict(shapes)
    contest = Contest(arguments, select(parser, offered, arguments.only), "cliffs")
    contest.run()
    for backend in contest.backends:
        times = {name: row["nnrun"][backend]["seconds"] for name, row in contest.rows.items()}
        print(f"| Neighbours | `{backend}` | Jump |\n| --- | --- | --- |")
        for pair in filter(lambda it: set(it) <= set(times), pairs):
            least, most = sorted(times[it] / shapes[it].products for it in pair)
            both = ", ".join(time_text(times[it]) for it in pair)
            print(f"| `{pair[0]}`, `{pair[1]}` | {both} | {most / least:.2f} |")


if __name__ == "__main__":
    main()
