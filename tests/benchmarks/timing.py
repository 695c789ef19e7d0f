"""What the peers' scripts share. Each times a training step in its fast forms, and prints JSON.

The peers get their batches ready-made and already on the device, and compute in full f32.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

from workloads import Recurrent, Workload, find_workload

Timings = Iterator[tuple[str, float]]


def median_seconds(
    run: Callable[[], Any], wait: Callable[[], Any], calls: int = 1, repeats: int = 5
) -> float:
    """A single repeat is for what takes very long, and leaves warming up to the caller."""
    if repeats > 1:
        run()
    wait()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        for _ in range(calls):
            run()
        wait()
        times.append((time.perf_counter() - start) / calls)
    return statistics.median(times)


def is_heavy(workload: Workload) -> bool:
    if isinstance(workload, Recurrent):
        return True
    return workload.batch * sum(a * b for a, b in pairwise(workload.sizes)) > 1e9


def print_timings(timer: Callable[[Workload, str], Timings]) -> None:
    device, name, steps = sys.argv[1:]
    print(json.dumps(dict(timer(find_workload(name, int(steps)), device))))
