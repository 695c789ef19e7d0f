"""What the peers' scripts share. Each takes cpu or cuda, and pickled workloads on standard input.

It compiles all its forms of all workloads, prints its version, and then prints a line of
JSON for each form. The peers get their batches ready-made and already on the device.
"""

import json
import pickle
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from workloads import Workload


@dataclass
class Form:
    name: str
    run: Callable[[], Any]
    steps: int = 1  # In one call


Forms = Iterator[Form]


def seconds_of(run: Callable[[], Any], wait: Callable[[], Any], calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        run()
    wait()
    return (time.perf_counter() - start) / calls


def median_seconds(run: Callable[[], Any], wait: Callable[[], Any]) -> float:
    """Of five bursts of at least 50 ms, or of fewer calls where each takes long."""
    once = min(seconds_of(run, wait, 1) for _ in range(2))  # The first call warms up.
    if once > 0.5:
        return once
    calls = min(1000, int(0.05 / once) + 1)
    return statistics.median(seconds_of(run, wait, calls) for _ in range(5))


def serve(
    version: str, forms_of: Callable[[Workload, str], Forms], wait: Callable[[], Any]
) -> None:
    workloads: dict[str, Workload] = pickle.load(sys.stdin.buffer)
    ready: list[tuple[str, Form]] = []
    for name, workload in workloads.items():
        try:
            for form in forms_of(workload, sys.argv[1]):
                ready.append((name, form))
        except RuntimeError as error:
            print(f"{version} lacks a form of {name}: {error}", file=sys.stderr)
    wait()
    print(json.dumps(version), flush=True)
    for name, form in ready:
        seconds = median_seconds(form.run, wait) / form.steps
        print(json.dumps([name, form.name, seconds]), flush=True)
