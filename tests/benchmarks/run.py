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

from workloads import WORKLOADS, write_job

HERE = Path(__file__).parent


def json_from(*command: object) -> Any:
    output = subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE).stdout
    return json.loads(output)


def time_nnrun(nnrun: Path, job: Path, backend: str, epochs: int, runs: int) -> float:
    options = [f"--backend={backend}", f"--out={job.parent / 'run'}", "--overwrite", "--quiet"]
    command = [nnrun, job, *options, "--json", "--set", f"train.epochs={epochs}"]
    return float(statistics.median(json_from(*command)["seconds_per_step"] for _ in range(runs)))


def best_peer(device: str, workload: str) -> tuple[str, float]:
    timings: dict[str, float] = {}
    for peer in ("torch", "jax"):
        timings |= json_from(sys.executable, HERE / "peers.py", peer, device, workload)
    print(workload, timings, file=sys.stderr)
    return min(timings.items(), key=lambda timing: timing[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("backends", help="such as cpu, or cuda,opencl; the first sets the peers' device")
    parser.add_argument("workloads", nargs="*", default=list(WORKLOADS))
    parser.add_argument("--nnrun", type=Path, default=HERE.parents[1] / "build/bin/nnrun")
    parser.add_argument("--runs", type=int, default=3, help="of nnrun; the median counts")
    parser.add_argument("--no-peers", action="store_true")
    arguments = parser.parse_args()
    backends = arguments.backends.split(",")
    device = "cpu" if backends[0] == "cpu" else "cuda"

    print("| Workload | Backend | nnrun, µs a step | Best peer, µs | Ratio |\n|---|---|---|---|---|")
    for name in arguments.workloads:
        workload = WORKLOADS[name]
        epochs = workload.cpu_epochs if device == "cpu" else workload.gpu_epochs
        peer = None if arguments.no_peers else best_peer(device, name)
        with tempfile.TemporaryDirectory() as folder:
            job = write_job(workload, Path(folder))
            for backend in backends:
                ours = time_nnrun(arguments.nnrun, job, backend, epochs, arguments.runs)
                theirs = f"{peer[1] * 1e6:,.1f}, {peer[0]} | {peer[1] / ours:.2f}" if peer else "|"
                print(f"| `{name}` | `{backend}` | {ours * 1e6:,.1f} | {theirs} |", flush=True)


if __name__ == "__main__":
    main()
