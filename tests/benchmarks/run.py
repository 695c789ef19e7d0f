#!/usr/bin/env python3
"""Times nnrun beside PyTorch and JAX on a suite of workloads, and prints a table."""

from dataclasses import replace

from contest import Contest, make_parser, select
from suites import suite
from workloads import Recurrent


def main() -> None:
    parser = make_parser(__doc__, runs=3)
    parser.add_argument(
        "--suite", choices=["standard", "everyday", "conv", "random"], default="standard"
    )
    parser.add_argument("--seed", type=int, default=0, help="of the random suite's shapes")
    parser.add_argument("--steps", type=int, help="in every sequence, in place of the suite's")
    arguments = parser.parse_args()
    workloads = select(parser, suite(arguments.suite, arguments.seed), arguments.only)
    if arguments.backends.startswith("cpu") and not arguments.only:  # A CPU has no TF32.
        workloads = {name: it for name, it in workloads.items() if not it.fast}
    for name, workload in workloads.items():
        if arguments.steps and isinstance(workload, Recurrent):
            workloads[name] = replace(workload, steps=arguments.steps)
    Contest(arguments, workloads, arguments.suite).run()


if __name__ == "__main__":
    main()
