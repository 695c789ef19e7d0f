"""The examples on Debian's dataset-fashion-mnist."""

import json
from pathlib import Path

import pytest

JOB = Path(__file__).resolve().parents[2] / "examples/fashion-mnist/job.toml"
if not Path("/usr/share/datasets/fashion-mnist").is_dir():
    pytest.skip("the package dataset-fashion-mnist is not installed", allow_module_level=True)


def train(nnrun, threads, **keys):
    return json.loads(nnrun(JOB, "--json", "--backend=cpu", f"--threads={threads}", **keys).stdout)


def test_it_learns_to_tell_clothes_apart(nnrun):
    assert train(nnrun, 1)["metrics"]["test"]["accuracy"] >= 0.87


def test_the_convolutional_example_finds_its_images(nnrun):
    plan = nnrun("check", JOB.with_name("cnn.toml"), "--backend=cpu").stdout
    assert "conv2: 7x7x64 relu" in plan and "421642 parameters" in plan


def test_the_number_of_threads_changes_nothing(nnrun):
    assert (
        len({train(nnrun, threads, train__epochs=1)["fingerprint"] for threads in (1, 2, 5)}) == 1
    )
