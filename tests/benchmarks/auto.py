#!/usr/bin/env python3
"""Holds the whole-run time of `--backend=auto` against that of each named backend.

Each runs twice with a cache folder of its own: cold, and then warm. For auto's warm run the folder
also holds what the named backends left, kernels and paces, as for a user who has run each by name.
"""

import argparse
import os
import shutil
import statistics
import tempfile
import time
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from contest import NNRUN, json_from, train_command
from workloads import TRAINED, epochs_to_time, write_job

DRIVERS_CACHES = ("CUDA_CACHE_PATH", "POCL_CACHE_DIR")


@dataclass
class Entrant:
    command: list[object]
    cache: Path
    times: list[float] = field(default_factory=list)
    choices: set[str] = field(default_factory=set)

    @property
    def used_cache(self) -> Path:
        return self.cache.with_suffix(".in-use")

    def run(self) -> None:
        """On a copy of the cache, so that every run finds the same."""
        os.environ |= dict.fromkeys(("NNRUN_CACHE_DIR", *DRIVERS_CACHES), str(self.used_cache))
        self.cache.mkdir(parents=True, exist_ok=True)
        shutil.rmtree(self.used_cache, ignore_errors=True)
        shutil.copytree(self.cache, self.used_cache)
        start = time.perf_counter()
        self.choices.add(json_from(*self.command)["backend"])
        self.times.append(time.perf_counter() - start)


def race(entrants: Collection[Entrant], runs: int) -> None:
    """Each has `runs`, or as many as fill a second. They take turns, since a host's pace drifts."""
    while waiting := [it for it in entrants if len(it.times) < runs or sum(it.times) < 1]:
        for entrant in waiting:
            entrant.run()
    for entrant in entrants:
        shutil.copytree(entrant.used_cache, entrant.cache, dirs_exist_ok=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("backends", help="such as cpu,cuda")
    parser.add_argument("workloads", nargs="*", default=list(TRAINED))
    parser.add_argument("--nnrun", type=Path, default=NNRUN)
    parser.add_argument("--epochs", type=int, help="by default a tenth of a second's on a GPU")
    parser.add_argument("--runs", type=int, default=1, help="at least; the median counts")
    arguments = parser.parse_args()
    backends = arguments.backends.split(",")

    print(f"| Workload | Epochs | Cache | {' | '.join(backends)} | auto | Over the best |")
    print("|---" * (len(backends) + 5) + "|")
    for name in arguments.workloads:
        workload = TRAINED[name]
        epochs = arguments.epochs or epochs_to_time(workload, "cuda") // 5
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            job = write_job(workload, folder)
            for state in ("cold", "warm"):
                entrants = {
                    backend: Entrant(
                        train_command(arguments.nnrun, job, backend, epochs),
                        folder / "cache" / backend,
                    )
                    for backend in [*backends, "auto"]
                }
                race(entrants.values(), arguments.runs)
                for backend in backends:
                    caches = entrants[backend].cache, entrants["auto"].cache
                    shutil.copytree(*caches, dirs_exist_ok=True)
                seconds = {backend: statistics.median(it.times) for backend, it in entrants.items()}
                chosen = " or ".join(sorted(entrants["auto"].choices))
                figures = " | ".join(f"{value:.2f} s" for value in seconds.values())
                excess = seconds["auto"] / min(seconds[backend] for backend in backends) - 1
                print(f"| `{name}` | {epochs} | {state} | {figures}, {chosen} | {excess:+.0%} |")


if __name__ == "__main__":
    main()
