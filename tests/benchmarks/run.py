#!/usr/bin/env python3
"""Times nnrun beside PyTorch and JAX on the standard workloads, and prints a table."""

from dataclasses import replace

from contest import Contest, make_parser
from workloads import WORKLOADS, Recurrent, Workload


def main() -> None:
    parser = make_parser(__doc__, runs=3)
    parser.add_argument("--steps", type=int, default=Recurrent.steps, help="in a sequence")
    arguments = parser.parse_args()
    has_tf32 = not arguments.backends.startswith("cpu")
    usual = [name for name, workload in WORKLOADS.items() if has_tf32 or not workload.fast]
    workloads: dict[str, Workload] = {}
    for name in arguments.only or usual:
        if name not in WORKLOADS:
            parser.error(f"the workloads are {', '.join(WORKLOADS)}")
        workload = WORKLOADS[name]
        is_recurrent = isinstance(workload, Recurrent)
        workloads[name] = replace(workload, steps=arguments.steps) if is_recurrent else workload
    Contest(arguments, workloads, "standard").run()


if __name__ == "__main__":
    main()
