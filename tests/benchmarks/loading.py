#!/usr/bin/env python3
"""Times `nnrun check` on tables of several kinds and sizes, from the system's file cache: reading,
hashing, splitting and scaling, and the program's start."""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path

HERE = Path(__file__).parent
DISTINCT_ROWS = 20_000
draw = random.Random(1)


def meter_row(index: int) -> list[str]:
    when = datetime(2020, 1, 1) + timedelta(minutes=index)
    return [str(when), *(f"{draw.expovariate(1 / 300):.1f}" for _ in range(5))]


def export_row(index: int) -> list[str]:
    """As European software saves it, with an empty cell in one row of a hundred."""
    when = datetime(2020, 1, 1) + timedelta(minutes=index)
    numbers = [f"{draw.expovariate(1 / 30):.3f}".replace(".", ",") for _ in range(5)]
    numbers[-1] = numbers[-1] if draw.randrange(100) else ""
    tariff = draw.choice(['"day"', '"night"', '"weekend"'])
    return [f"{when:%d.%m.%Y}", *numbers, f"{when:%H:%M:%S}", tariff]


TIME_COLUMNS = {"meter": "c0", "export": "c0,c6"}
ROWS: dict[str, Callable[[int], list[str]]] = {
    "decimals": lambda _: [f"{draw.gauss(0, 10):.5f}" for _ in range(20)],
    "full": lambda _: [repr(draw.gauss(0, 1)) for _ in range(20)],
    "meter": meter_row,
    "export": export_row,
    "pixels": lambda _: [str(draw.randrange(256)) for _ in range(200)],
}


def write_table(path: Path, kind: str, size: float) -> int:
    """Returns the number of its cells."""
    rows = [ROWS[kind](index) for index in range(DISTINCT_ROWS)]
    delimiter = ";" if kind == "export" else ","
    block = "".join(delimiter.join(row) + "\n" for row in rows).encode()
    repeats = max(1, round(size / len(block)))
    with path.open("wb") as file:
        file.write(delimiter.join(f"c{i}" for i in range(len(rows[0]))).encode() + b"\n")
        file.writelines([block] * repeats)
    return repeats * len(rows) * len(rows[0])


def measure(nnrun: Path, table: Path, kind: str) -> tuple[float, int]:
    """Seconds, and the most resident bytes."""
    command = [sys.executable, HERE / "peak_memory.py", nnrun, "check", table, "--targets=c1"]
    command += ["--backend=reference", "--json", "--quiet"]
    command += [f"--set=data.time={TIME_COLUMNS[kind]}"] if kind in TIME_COLUMNS else []
    start = time.perf_counter()
    done = subprocess.run(list(map(str, command)), check=True, capture_output=True)
    return time.perf_counter() - start, json.loads(done.stdout)["peak_bytes"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=list(ROWS), help=", ".join(ROWS))
    parser.add_argument("--megabytes", type=float, nargs="+", default=[100, 1000])
    parser.add_argument("--runs", type=int, default=3, help="the best counts")
    parser.add_argument("--nnrun", type=Path, default=HERE.parents[1] / "build/bin/nnrun")
    arguments = parser.parse_args()
    print("| Table | MB | Seconds | MB/s | Peak bytes for a cell |\n|---|---|---|---|---|")
    for kind in arguments.kinds:
        for megabytes in arguments.megabytes:
            with tempfile.TemporaryDirectory() as folder:
                table = Path(folder) / "table.csv"
                cells = write_table(table, kind, megabytes * 1e6)
                size = table.stat().st_size / 1e6
                runs = [measure(arguments.nnrun, table, kind) for _ in range(arguments.runs)]
            seconds, peak = min(runs)
            figures = f"{size:.0f} | {seconds:.2f} | {size / seconds:.0f} | {peak / cells:.1f}"
            print(f"| {kind} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
