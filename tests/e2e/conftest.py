"""The `nnrun` fixture: the built program, run as a user would in a folder of the test's own."""

import csv
import io
import json
import math
import os
import random
import subprocess
from pathlib import Path

import pytest

PROGRAM = os.environ.get("NNRUN", str(Path(__file__).parents[2] / "build/bin/nnrun"))
RUN_FILES = [
    "checkpoint.safetensors",
    "history.csv",
    "job.toml",
    "model.safetensors",
    "predictions.csv",
    "report.html",
    "run.json",
]

JOB = """\
[backend]
name = "reference"

[data]
train = "data.csv"
targets = ["y"]

[model]
hidden = [6]

[train]
epochs = 5
batch = 16
learning_rate = 0.01
"""


class Nnrun:
    program = PROGRAM

    def __init__(self, folder):
        self.folder = folder
        draw = random.Random(0)
        inputs = [(draw.uniform(-2, 2), draw.uniform(0, 50)) for _ in range(100)]
        self.rows = [[a, b, 10 * math.sin(a) + b / 5] for a, b in inputs]
        self.write_table("data.csv", ["a", "b", "y"], self.rows)
        (folder / "job.toml").write_text(JOB)

    def write_table(self, name, header, rows):
        with open(self.folder / name, "w", newline="") as file:
            csv.writer(file).writerows([header, *rows])

    def command(self, *words, **keys):
        """A keyword such as train__epochs=5 stands for --set train.epochs=5."""
        options = [f"--set={key.replace('__', '.')}={value}" for key, value in keys.items()]
        return [self.program, *map(str, words), *options]

    def __call__(self, *words, status=0, **keys):
        done = subprocess.run(
            self.command(*words, **keys), capture_output=True, text=True, check=False
        )
        assert done.returncode == status, done.stderr
        return done

    def train(self, *words, **keys):
        return json.loads(self("job.toml", "--json", *words, **keys).stdout)

    def resume(self, folder, **keys):
        return json.loads(self("resume", folder, "--json", **keys).stdout)

    def predict(self, *words):
        answers = self("predict", *words, "--backend=reference").stdout
        return list(csv.reader(io.StringIO(answers)))

    def history(self, folder):
        with open(self.folder / folder / "history.csv") as file:
            return list(csv.DictReader(file))


@pytest.fixture
def nnrun(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NNRUN_CACHE_DIR", str(tmp_path / "cache"))
    return Nnrun(tmp_path)


@pytest.fixture(scope="session")
def usable_backends():
    listed = subprocess.check_output(["env", "NNRUN_CACHE_DIR=", PROGRAM, "backends", "--json"])
    return {it["name"] for it in json.loads(listed)["backends"] if it["devices"]}


@pytest.fixture(scope="session")
def has_opencl(usable_backends):
    return "opencl" in usable_backends
