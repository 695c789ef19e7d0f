"""A job that can't fit is refused before it starts, and one that is let in gets its model."""

import random
import re
import resource
import subprocess
from pathlib import Path

import pytest
from conftest import PROGRAM

pytestmark = pytest.mark.skipif(
    b"__asan_init" in Path(PROGRAM).read_bytes(), reason="ASan can't run under a memory limit"
)

JOB = """\
backend = { name = "cpu", threads = 1 }
data = { train = "data.csv", targets = ["y"] }
train = { epochs = 1, optimizer = "adam" }
"""


def within(nnrun, megabytes, *words, **keys):
    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes * 10**6,) * 2)

    command = nnrun.command(*words, **keys)
    return subprocess.run(command, capture_output=True, text=True, check=False, preexec_fn=limit)


def write_rows(nnrun, count, target):
    draw = random.Random(0)
    rows = [[draw.random(), draw.random(), target(row)] for row in range(count)]
    nnrun.write_table("data.csv", ["a", "b", "y"], rows)
    Path("job.toml").write_text(JOB)


@pytest.mark.parametrize(
    "rows, keys",
    [
        (100, {"model__hidden": "2500,2500"}),
        (100, {"model__hidden": "400,400", "ensemble__members": 50}),
        (60_000, {"model__hidden": "1024,1024", "train__batch": "full"}),
    ],
    ids=["its checkpoint", "its members", "its batch"],
)
def test_a_job_that_cannot_fit_is_refused(nnrun, rows, keys):
    write_rows(nnrun, rows, lambda row: row % 97 / 10)
    for words in [("check", "job.toml"), ("job.toml", "--out=run")]:
        done = within(nnrun, 300, *words, **keys)
        assert done.returncode == 3 and "Try a smaller network" in done.stderr, done.stderr
    assert not Path("run").exists()
    assert within(nnrun, 3000, "check", "job.toml", **keys).returncode == 0


@pytest.mark.parametrize(
    "rows, keys",
    [
        (60_000, {"model__hidden": 8}),
        (60_000, {"model__hidden": 8, "ensemble__members": 2}),
        (2000, {"model__hidden": "1200,1200"}),
    ],
    ids=["many classes", "their mean", "many weights"],
)
def test_a_job_gets_its_model_in_about_the_memory_of_its_plan(nnrun, rows, keys):
    """All outputs of the 60,000 rows would take 480 MB."""
    write_rows(nnrun, rows, lambda row: f"class {row % 1000}")
    planned = float(re.search(r"about ([\d.]+) MB", nnrun("check", "job.toml", **keys).stdout)[1])
    assert planned < 300
    stacks_and_libraries = 60
    done = within(nnrun, int(1.2 * planned) + stacks_and_libraries, "job.toml", "--out=run", **keys)
    assert done.returncode == 0 and Path("run/model.safetensors").exists(), done.stderr


@pytest.mark.parametrize("optimizer, devices", [("scg", "0"), ("adam", "0"), ("scg", "0,0")])
def test_streamed_taps_run_under_the_least_limit_that_check_accepts(nnrun, optimizer, devices):
    write_rows(nnrun, 60_000, lambda row: row % 97 / 10)
    keys = {"model__hidden": "[]", "model__delays": "0:99", "train__optimizer": optimizer}
    keys["backend__devices"] = devices
    refused, accepted = 0.25, 4
    for _ in range(7):
        limit = (refused + accepted) / 2
        command = nnrun.command("check", "job.toml", backend__memory_limit=limit, **keys)
        status = subprocess.run(command, capture_output=True, check=False).returncode
        assert status in (0, 3)
        refused, accepted = (limit, accepted) if status else (refused, limit)
    assert nnrun.train(backend__memory_limit=accepted + 0.001, **keys)["devices"][0]["streamed"]
