#!/usr/bin/env python3
"""Measures whether time and memory follow the work, with `cpu` on one thread."""

import argparse
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from contest import HERE, NNRUN, json_from

DEVICE = ["--backend=cpu", "--threads=1", "--quiet"]
ONE_EPOCH = 'optimizer = "adam"\nepochs = 1'
rng = np.random.default_rng(1)


class Bench:
    def __init__(self, nnrun: Path, folder: Path):
        self.nnrun, self.folder = nnrun, folder
        self.job, self.run = folder / "job.toml", folder / "run"

    def write_table(self, columns: dict[str, Any], name: str = "table.csv") -> None:
        values = np.column_stack(list(columns.values()))
        np.savetxt(self.folder / name, values, "%.6g", ",", header=",".join(columns), comments="")

    def write_job(self, data: str, rest: str, train: str = ONE_EPOCH) -> None:
        self.job.write_text(f'[data]\ntrain = "table.csv"\n{data}\n[train]\n{train}\n{rest}\n')

    def train(self) -> tuple[float, float]:
        """The whole command's seconds, and its peak in MB."""
        command = [self.nnrun, self.job, *DEVICE, "--json", f"--out={self.run}", "--overwrite"]
        start = time.perf_counter()
        peak = json_from(sys.executable, HERE / "peak_memory.py", *command)["peak_bytes"]
        return time.perf_counter() - start, peak / 1e6


def numbers(names: list[str], rows: int) -> dict[str, Any]:
    return {name: rng.normal(size=rows) for name in names}


def uneven_sequences(bench: Bench) -> Iterator[str]:
    seconds = []
    for lengths in [[20] * 2500 + [10_000], [20] * 3000]:
        sequences = np.repeat(np.arange(len(lengths)), lengths)
        bench.write_table(numbers(["x", "y"], len(sequences)) | {"run": sequences})
        data = 'targets = "y"\nsequence = "run"\nvalidation = 0\ntest = 0'
        bench.write_job(data, '[model]\ncell = "gru"\nhidden = [32]', ONE_EPOCH + "0")
        seconds.append(bench.train()[0])
    yield f"One long sequence among short ones | {seconds[0] / seconds[1]:.1f} times the time"


def categories(bench: Bench) -> Iterator[str]:
    for count in [10_000, 50_000]:
        kinds = rng.permutation(100_000) % count
        bench.write_table(numbers(["x", "y"], len(kinds)) | {"kind": kinds})
        data = 'targets = "y"\ncategorical = "kind"\nvalidation = 0\ntest = 0'
        bench.write_job(data, "[model]\nhidden = [32]")
        seconds, peak = bench.train()
        yield f"{count:,} categories | {peak:.0f} MB, {seconds:.1f} s"


def many_predictions(bench: Bench) -> Iterator[str]:
    bench.write_table(numbers(["a", "b", "y"], 1000))
    bench.write_job('targets = "y"', "[model]\nhidden = [32]")
    bench.train()
    bench.write_table(numbers(["a", "b"], 100_000), "new.csv")
    new = bench.folder / "new.csv"
    header, rows = new.read_text().split("\n", 1)
    new.write_text(header + "\n" + rows * 200)
    silently = ["sh", "-c", '"$@" >/dev/null && echo {}', "sh"]
    command = [*silently, bench.nnrun, "predict", bench.run, new, *DEVICE]
    peak = json_from(sys.executable, HERE / "peak_memory.py", *command)["peak_bytes"]
    yield f"`predict` on 20 million rows | {peak / 1e6:.0f} MB"


def many_classes(bench: Bench) -> Iterator[str]:
    bench.write_table(numbers(["a", "b"], 200_000) | {"y": rng.integers(1000, size=200_000)})
    bench.write_job('targets = "y"\ntask = "classification"', "[model]\nhidden = [32]")
    planned = json_from(bench.nnrun, "check", bench.job, *DEVICE, "--json")["memory"]
    planned = re.sub("^about ", "", planned)
    yield f"200,000 rows in 1,000 classes | {bench.train()[1]:.0f} MB, of a planned {planned}"


def separate_taps(count: int) -> tuple[list[str], str, str]:
    return (
        ["x", "y"],
        'targets = "y"',
        f"[model]\nhidden = [4]\ndelays = {list(range(0, 2 * count, 2))}",
    )


def separate_targets(count: int) -> tuple[list[str], str, str]:
    targets = [f"y{index}" for index in range(count)]
    return (
        ["x", *targets],
        f"targets = {targets}",
        "[model]\nhidden = [4]\n[ensemble]\nper_target = true",
    )


def layers(count: int) -> tuple[list[str], str, str]:
    return ["x", "y"], 'targets = "y"', f"[model]\nhidden = {[4] * count}"


def named_inputs(count: int) -> tuple[list[str], str, str]:
    columns = [f"x{index}" for index in range(count)]
    groups = "\n".join(f'in_{it} = ["{it}"]' for it in columns)
    sources = ", ".join(f"in_{it} = [0]" for it in columns)
    layer = f'[layers.out]\nsize = 1\ntargets = ["y"]\nfrom = {{ {sources} }}'
    return [*columns, "y"], "", f"[inputs]\n{groups}\n{layer}"


def ten_times(bench: Bench) -> Iterator[str]:
    for make, count, rows in [
        (separate_taps, 200, 20_000),
        (separate_targets, 50, 200),
        (layers, 100, 200),
        (named_inputs, 200, 200),
    ]:
        seconds = []
        for size in [count, 10 * count]:
            columns, data, rest = make(size)
            bench.write_table(numbers(columns, rows))
            bench.write_job(data, rest)
            seconds.append(min(bench.train()[0] for _ in range(3)))
        what = f"{10 * count:,} {make.__name__.replace('_', ' ')}, over {count}"
        yield f"{what} | {seconds[1] / seconds[0]:.1f} times the time, {seconds[1]:.2f} s"


CASES: list[Callable[[Bench], Iterator[str]]] = [
    uneven_sequences,
    categories,
    many_predictions,
    many_classes,
    ten_times,
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nnrun", type=Path, default=NNRUN)
    nnrun = parser.parse_args().nnrun
    print("| Case | Cost |\n| --- | --- |")
    for case in CASES:
        with tempfile.TemporaryDirectory() as folder:
            for line in case(Bench(nnrun, Path(folder))):
                print(f"| {line} |", flush=True)


if __name__ == "__main__":
    main()
