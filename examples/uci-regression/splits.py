#!/usr/bin/env python3
"""Runs job.toml on the standard splits of a table. Prints each test RMSE, and then their mean."""

import argparse
import json
import statistics
import subprocess
import tempfile
from pathlib import Path

import numpy as np


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--splits", type=int, default=20)
    parser.add_argument("--nnrun", default="nnrun")
    arguments = parser.parse_args()
    rows = np.loadtxt(arguments.table)
    rng = np.random.RandomState(1)
    errors = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "job.toml").write_bytes(Path(__file__).with_name("job.toml").read_bytes())
        command = [arguments.nnrun, f"{name}/job.toml", f"--out={name}/run", "--overwrite"]
        for _ in range(arguments.splits):
            train, test = np.split(rng.permutation(rows), [round(0.9 * len(rows))])
            np.savetxt(folder / "train.txt", train)
            np.savetxt(folder / "test.txt", test)
            summary = json.loads(subprocess.check_output([*command, "--json", "--quiet"]))
            errors.append(summary["metrics"]["test"]["rmse"])
            print(f"{errors[-1]:.4f}", flush=True)
    print(f"mean {statistics.mean(errors):.4f}")


if __name__ == "__main__":
    main()
