"""Times workloads with nnrun and with its peers. Nothing else runs while one of them is timed."""

import argparse
import json
import os
import pickle
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import report
from workloads import Matvec, Workload, epochs_to_time, write_job

HERE = Path(__file__).parent
NNRUN = HERE.parents[1] / "build/bin/nnrun"


def json_from(*command: object) -> Any:
    output = subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE).stdout
    return json.loads(output)


def train_command(nnrun: Path, job: Path, backend: str, epochs: int) -> list[object]:
    options = [f"--backend={backend}", f"--out={job.parent / backend}", "--overwrite", "--quiet"]
    return [nnrun, job, *options, "--json", f"--set=train.epochs={epochs}"]


class Contest:
    def __init__(self, arguments: argparse.Namespace, workloads: dict[str, Workload], kind: str):
        self.arguments, self.workloads = arguments, workloads
        self.backends = arguments.backends.split(",")
        self.device = "cpu" if self.backends[0] == "cpu" else "cuda"
        self.rows: dict[str, Any] = {name: {"nnrun": {}, "peers": {}} for name in workloads}
        self.results = {"kind": kind, "devices": {}, "peers": [], "workloads": self.rows}
        self.files = [arguments.json] if arguments.json else []
        self.files += [report.RESULTS / f"{arguments.name}.json"] if arguments.name else []

    def save(self) -> None:
        """After every figure, so that a run that is cut short loses none."""
        for file in self.files:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(json.dumps(self.results, indent=1) + "\n")

    def bench_command(self, subject: object, backend: str) -> list[object]:
        options = [f"--backend={backend}", "--devices=0", "--json", "--quiet"]
        return [self.arguments.nnrun, "bench", subject, *options]

    def bench(self, backend: str, subject: object) -> Any:
        return json_from(*self.bench_command(subject, backend))["workloads"][0]["results"][0]

    def time_nnrun(self, name: str, job: Path | None, backend: str) -> dict[str, Any]:
        workload = self.workloads[name]
        if isinstance(workload, Matvec) or job is None:
            return {"seconds": self.bench(backend, "--workload=matvec")["seconds_per_step"]}
        if workload.infers:
            return {"seconds": self.bench(backend, job)["seconds_per_inference"]}
        epochs = epochs_to_time(workload, "cpu" if backend == "cpu" else self.device)
        command = train_command(self.arguments.nnrun, job, backend, epochs)
        runs = [
            json_from(sys.executable, HERE / "peak_memory.py", *command)
            for _ in range(self.arguments.runs)
        ]
        self.results["devices"][backend] = runs[0]["device"]
        return {
            "seconds": statistics.median(run["seconds_per_step"] for run in runs),
            "peak_bytes": max(run["peak_bytes"] for run in runs),
        }

    def compile_kernels(self, jobs: dict[str, Path]) -> None:
        commands = [
            self.bench_command(job, backend)
            if self.workloads[name].infers
            else train_command(self.arguments.nnrun, job, backend, 1)
            for name, job in jobs.items()
            for backend in self.backends
            if backend != "cpu"
        ]
        # A failure shows when the job is timed.
        with ThreadPoolExecutor(max(1, len(os.sched_getaffinity(0)) * 3 // 4)) as pool:
            for command in commands:
                pool.submit(subprocess.run, list(map(str, command)), capture_output=True)

    def time_peer(self, peer: str) -> None:
        """See timing.py for what the process reads and prints."""
        command = [sys.executable, "-B", str(HERE / f"{peer}_peer.py"), self.device]
        process: Any = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        pickle.dump(self.workloads, process.stdin)
        process.stdin.close()
        version = json.loads(process.stdout.readline() or sys.exit(f"{peer} failed"))
        self.results["peers"] = sorted({*self.results["peers"], version})
        for name, form, seconds in map(json.loads, process.stdout):
            print(f"{name}: {form}: {report.time_text(seconds)}", file=sys.stderr)
            self.rows[name]["peers"][form] = seconds
            self.save()
        if process.wait() != 0:
            sys.exit(f"{version} failed")

    def run(self) -> None:
        has_failed = False
        with tempfile.TemporaryDirectory() as folder:
            jobs = {
                name: write_job(workload, Path(folder) / str(index))
                for index, (name, workload) in enumerate(self.workloads.items())
                if not isinstance(workload, Matvec)
            }
            self.compile_kernels(jobs)
            for backend in self.backends:
                for name, row in self.rows.items():
                    try:
                        ours = row["nnrun"][backend] = self.time_nnrun(
                            name, jobs.get(name), backend
                        )
                        figure = report.time_text(ours["seconds"])
                    except subprocess.CalledProcessError:
                        has_failed, figure = True, "failed"
                    print(f"{name}: nnrun on {backend}: {figure}", file=sys.stderr)
                    self.save()
        for peer in [] if self.arguments.no_peers else ["jax", "torch"]:
            self.time_peer(peer)
        self.save()
        print(report.table(self.results))
        if has_failed:
            sys.exit("nnrun failed on a workload")
        if self.arguments.name:
            report.write_docs()


def make_parser(description: str | None, runs: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    add = parser.add_argument
    add("backends", help="such as cpu, or cuda,opencl; the first sets the peers' device")
    add("only", nargs="*", metavar="workload", help="a name, or a pattern such as lstm-*")
    add("--name", help="keep the results as docs/results/NAME.json, and update the docs")
    add("--json", type=Path, metavar="FILE", help="keep the results in this file")
    add("--nnrun", type=Path, default=NNRUN)
    add("--runs", type=int, default=runs, help="of nnrun; the median counts")
    add("--no-peers", action="store_true")
    return parser


def select(
    parser: argparse.ArgumentParser, offered: dict[str, Workload], patterns: list[str]
) -> dict[str, Workload]:
    """All that are offered, if there are no patterns."""
    chosen: dict[str, Workload] = {}
    for pattern in patterns or ["*"]:
        matches = {name: it for name, it in offered.items() if fnmatch(name, pattern)}
        chosen |= matches or parser.error(f"the workloads are {', '.join(offered)}")
    return chosen
