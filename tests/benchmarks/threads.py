#!/usr/bin/env python3
"""Times a step on `cpu` with more and more threads, and shows the most that more of them cost."""

import argparse
import os
import tempfile
from itertools import accumulate
from pathlib import Path

from contest import NNRUN, json_from, train_command
from report import time_text
from workloads import TRAINED, epochs_to_time, write_job


def main() -> None:
    cores = len(os.sched_getaffinity(0))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=list(TRAINED))
    parser.add_argument("--nnrun", type=Path, default=NNRUN)
    parser.add_argument("--threads", help="such as 2,4,6; by default the powers of two")
    parser.add_argument("--runs", type=int, default=3, help="the fastest counts")
    arguments = parser.parse_args()
    counts = [2**power for power in range((cores - 1).bit_length())] + [cores]
    if arguments.threads:
        counts = sorted(map(int, arguments.threads.split(",")))

    print(f"| Workload | {' | '.join(map(str, counts))} | Over fewer threads |")
    print("|---" * (len(counts) + 2) + "|")
    for name in arguments.workloads:
        with tempfile.TemporaryDirectory() as folder:
            job = write_job(TRAINED[name], Path(folder))
            epochs = max(2, epochs_to_time(TRAINED[name], "cpu") // 2)
            command = train_command(arguments.nnrun, job, "cpu", epochs)
            seconds = [
                min(
                    json_from(*command, f"--threads={count}")["seconds_per_step"]
                    for _ in range(arguments.runs)
                )
                for count in counts
            ]
        cost = max(
            own / least for own, least in zip(seconds, accumulate(seconds, min), strict=True)
        )
        print(f"| `{name}` | {' | '.join(map(time_text, seconds))} | {cost - 1:.0%} |")


if __name__ == "__main__":
    main()
