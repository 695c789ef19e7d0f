#!/usr/bin/env python3
"""Holds the whole-run time of `--backend=auto` against that of each named backend.

Each runs twice with a cache folder of its own: cold, and then warm. For auto's warm run the folder
also holds the kernels that the named backends compiled, so that all have the same start.
"""

import argparse
import os
import shutil
import statistics
import tempfile
import time
from pathlib import Path

from contest import NNRUN, json_from, train_command
from workloads import TRAINED, epochs_to_time, write_job

DRIVERS_CACHES = ("CUDA_CACHE_PATH", "POCL_CACHE_DIR")


def whole_run(command: list[object], cache: Path, runs: int) -> tuple[float, str]:
    """The median of `runs`, or of as many as fill a second, each from the cache as it is now."""
    own = cache.with_suffix(".in-use")
    os.environ |= dict.fromkeys(("NNRUN_CACHE_DIR", *DRIVERS_CACHES), str(own))
    cache.mkdir(parents=True, exist_ok=True)
    times: list[float] = []
    while len(times) < runs or sum(times) < 1:
        shutil.rmtree(own, ignore_errors=True)
        shutil.copytree(cache, own)
        start = time.perf_counter()
        backend = json_from(*command)["backend"]
        times.append(time.perf_counter() - start)
    shutil.copytree(own, cache, dirs_exist_ok=True)
    return statistics.median(times), backend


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
                seconds = {}
                for backend in [*backends, "auto"]:
                    command = train_command(arguments.nnrun, job, backend, epochs)
                    cache = folder / "cache" / backend
                    seconds[backend], chosen = whole_run(command, cache, arguments.runs)
                for backend in backends:
                    caches = folder / "cache" / backend, folder / "cache/auto"
                    shutil.copytree(*caches, dirs_exist_ok=True)
                figures = " | ".join(f"{value:.2f} s" for value in seconds.values())
                excess = seconds["auto"] / min(seconds[backend] for backend in backends) - 1
                print(f"| `{name}` | {epochs} | {state} | {figures}, {chosen} | {excess:+.0%} |")


if __name__ == "__main__":
    main()
