#!/usr/bin/env python3
"""Times nnrun beside PyTorch and JAX, one after another on this machine, and prints a table."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from workloads import WORKLOADS, Recurrent, find_workload, write_job

HERE = Path(__file__).parent


def json_from(*command: object) -> Any:
    output = subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE).stdout
    return json.loads(output)


def time_nnrun(nnrun: Path, job: Path, backend: str, epochs: int, runs: int) -> tuple[float, int]:
    """The seconds of a step, and the most resident bytes of any run."""
    options = [f"--backend={backend}", f"--out={job.parent / 'run'}", "--overwrite", "--quiet"]
    command = [nnrun, job, *options, "--json", "--set", f"train.epochs={epochs}"]
    results = [json_from(sys.executable, HERE / "peak_memory.py", *command) for _ in range(runs)]
    seconds = statistics.median(result["seconds_per_step"] for result in results)
    return seconds, max(result["peak_bytes"] for result in results)


def best_peer(device: str, workload: str, steps: int) -> tuple[str, float]:
    timings: dict[str, float] = {}
    for peer in ("torch", "jax"):
        timings |= json_from(sys.executable, HERE / f"{peer}_peer.py", device, workload, steps)
    print(workload, timings, file=sys.stderr)
    return min(timings.items(), key=lambda timing: timing[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "backends", help="such as cpu, or cuda,opencl; the first sets the peers' device"
    )
    parser.add_argument("workloads", nargs="*", default=list(WORKLOADS))
    parser.add_argument("--nnrun", type=Path, default=HERE.parents[1] / "build/bin/nnrun")
    parser.add_argument("--runs", type=int, default=3, help="of nnrun; the median counts")
    parser.add_argument("--steps", type=int, default=Recurrent.steps, help="in a sequence")
    parser.add_argument("--no-peers", action="store_true")
    arguments = parser.parse_args()
    backends = arguments.backends.split(",")
    device = "cpu" if backends[0] == "cpu" else "cuda"

    print("| Workload | Backend | nnrun, µs a step | Peak host MB | Best peer, µs | Ratio |")
    print("|---|---|---|---|---|---|")
    for name in arguments.workloads:
        workload = find_workload(name, arguments.steps)
        epochs = workload.cpu_epochs if device == "cpu" else workload.gpu_epochs
        peer = None if arguments.no_peers else best_peer(device, name, arguments.steps)
        with tempfile.TemporaryDirectory() as folder:
            job = write_job(workload, Path(folder))
            for backend in backends:
                ours, peak = time_nnrun(arguments.nnrun, job, backend, epochs, arguments.runs)
                theirs = f"{peer[1] * 1e6:,.1f}, {peer[0]} | {peer[1] / ours:.2f}" if peer else "|"
                figures = f"{ours * 1e6:,.1f} | {peak / 1e6:,.0f} | {theirs}"
                print(f"| `{name}` | `{backend}` | {figures} |", flush=True)


if __name__ == "__main__":
    main()
