"""The promise: awkward jobs of thousands of steps give reference's fingerprint on every device.

Away from a build folder, NNRUN names the program: NNRUN=bin/nnrun pytest -rs test_backends.py
"""

import json
import math
import os
import random
import subprocess

import pytest
from conftest import PROGRAM

# Batches of 7 and 33 leave a short last one. The two jobs with cheap steps run over 2,000 of them.
JOBS = {
    "adam": "data.targets=y,z model.hidden=33,1,7 model.dropout=0.1 data.sample_weight=w "
    "train.batch=7 train.epochs=130 train.learning_rate=0.003",
    "adamw": "data.targets=label model.hidden=7,33 model.activation=gelu train.optimizer=adamw "
    "train.clip_norm=0.5 train.batch=33 train.epochs=50",
    "sgd": "data.targets=y model.hidden=33 model.activation=relu train.optimizer=sgd "
    "train.loss=huber train.schedule=cosine train.batch=1 train.epochs=20",
}
# One network of 230 weights, with row weights and two outputs.
FULL_BATCH = {"rprop": "f32", "scg": "f32", "lbfgs": "f32", "lm": "f64", "lm_bayes": "f64"}
EPOCHS = {name: 12 if name.startswith("lm") else 200 for name in FULL_BATCH}
ALL_JOBS = JOBS | {
    name: "data.targets=y,z model.hidden=13,11 data.sample_weight=w data.validation=0.15 "
    f"train.optimizer={name} train.epochs={epochs}"
    for name, epochs in EPOCHS.items()
}
COMMON = "data.train=data.csv data.inputs=a,b,c train.patience=0"
PRECISIONS = ["f32", "f64"]


class Bench:
    """One table and one cache for all the tests, and reference's results as they are needed."""

    def __init__(self, folder):
        self.folder = folder
        self.expected = {}
        draw = random.Random(0)
        lines = ["a,b,c,w,y,z,label"]
        for _ in range(163):
            a, b, c, w = (draw.uniform(0, 3) for _ in range(4))
            y = math.sin(a * b) + c
            lines.append(f"{a},{b},{c},{w},{y},{a - b * c},class{int(y) % 3}")
        (folder / "data.csv").write_text("\n".join(lines) + "\n")
        (folder / "job.toml").write_text("")

    def run(self, *words, **environment):
        cache = str(self.folder / "cache")
        caches = dict.fromkeys(["NNRUN_CACHE_DIR", "POCL_CACHE_DIR", "CUDA_CACHE_PATH"], cache)
        done = subprocess.run(
            [os.path.abspath(PROGRAM), *words, "--json"],
            cwd=self.folder,
            env={**os.environ, **caches, **environment},
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def devices(self, backend, **environment):
        listed = {it["name"]: it for it in self.run("backends", **environment)["backends"]}
        if backend not in listed:
            pytest.skip(f"{backend} wasn't built")
        if listed[backend]["error"]:
            pytest.skip(listed[backend]["error"])
        return listed[backend]["devices"]

    def result(self, job, precision, *words, **environment):
        keys = [f"--set={key}" for key in f"{COMMON} {ALL_JOBS[job]} precision={precision}".split()]
        run = self.run("job.toml", *keys, *words, **environment)
        least_steps = EPOCHS.get(job, 200 if job == "adamw" else 2000)
        assert run["epochs_run"] * run["steps_per_epoch"] >= least_steps
        # The model is that of the best epoch, so only the history shows the later ones.
        history = (self.folder / run["folder"] / "history.csv").read_text().splitlines()
        return run["fingerprint"], run["metrics"], history

    def check(self, job, precision, *words, **environment):
        if (job, precision) not in self.expected:
            self.expected[job, precision] = self.result(job, precision, "--backend=reference")
        assert self.result(job, precision, *words, **environment) == self.expected[job, precision]


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    return Bench(tmp_path_factory.mktemp("backends"))


@pytest.mark.parametrize("target", ["portable", "avx2", "avx512", "neon"])
def test_cpu(bench, target):
    bench.devices("cpu", NNRUN_CPU_TARGET=target)
    for job in JOBS:
        for precision in PRECISIONS:
            for threads in [1, 2, 5]:
                words = ["--backend=cpu", f"--threads={threads}"]
                bench.check(job, precision, *words, NNRUN_CPU_TARGET=target)
    for job in FULL_BATCH:
        for precision, threads in zip(PRECISIONS, [2, 1], strict=True):
            words = ["--backend=cpu", f"--threads={threads}"]
            bench.check(job, precision, *words, NNRUN_CPU_TARGET=target)


@pytest.mark.parametrize("job", ALL_JOBS)
@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("backend", ["opencl", "cuda"])
def test_every_device(bench, backend, precision, job):
    unfit = []
    devices = bench.devices(backend)
    if precision != FULL_BATCH.get(job, precision):
        devices = [device for device in devices if device["kind"] != "cpu"]
        if not devices:
            pytest.skip("OpenCL on a CPU compiles slowly, so it takes this job in one precision")
    for device in devices:
        if precision in device["types"] and precision not in device["inexact"]:
            bench.check(job, precision, f"--backend={backend}", f"--devices={device['index']}")
        else:
            unfit.append(device["name"])
    if unfit:
        pytest.skip(f"no exact {precision} on {', '.join(unfit)}; any other device passed")
