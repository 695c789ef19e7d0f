"""The opencl backend on devices that lack something, played by a library in front of the driver."""

from pathlib import Path

import pytest
from conftest import PROGRAM

LESSER_DEVICE = Path(PROGRAM).parents[1] / "tests/gpu/liblesser_device.so"
if not LESSER_DEVICE.exists():
    pytest.skip("the opencl backend was not built", allow_module_level=True)


@pytest.fixture
def take_away(monkeypatch):
    monkeypatch.setenv("LD_PRELOAD", str(LESSER_DEVICE))
    return lambda abilities: monkeypatch.setenv("LESSER_DEVICE", abilities)


def test_a_small_plain_device_gives_the_same_model_and_caches_its_kernels(nnrun, take_away):
    take_away("divide,f64,room")
    expected = nnrun.train()["fingerprint"]
    assert nnrun.train("--backend=opencl")["fingerprint"] == expected
    cached = {file: file.stat().st_mtime_ns for file in Path("cache/opencl").iterdir()}
    assert cached
    assert nnrun.train("--backend=opencl")["fingerprint"] == expected
    assert cached == {file: file.stat().st_mtime_ns for file in Path("cache/opencl").iterdir()}


def test_a_device_without_f64_is_refused_for_it(nnrun, take_away):
    take_away("f64")
    assert "no f64" in nnrun("job.toml", "--backend=opencl", precision="f64", status=3).stderr


def test_a_device_that_flushes_subnormals_runs_only_fast_math(nnrun, take_away, monkeypatch):
    take_away("subnormals")
    monkeypatch.setenv("NNRUN_CACHE_DIR", "")
    refusal = nnrun("job.toml", "--backend=opencl", status=3).stderr
    assert "flushes subnormal" in refusal
    assert 'math = "fast"' in refusal
    assert nnrun.train("--backend=opencl", math="fast")["math"] == "fast"


def test_no_driver_is_an_error_with_its_reason(nnrun, monkeypatch, tmp_path):
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path))
    assert "no OpenCL driver" in nnrun("job.toml", "--backend=opencl", status=3).stderr


def test_a_broken_platform_does_not_hide_the_others(nnrun, take_away):
    take_away("platform")
    checked = nnrun("check", "job.toml", "--backend=opencl")
    assert "opencl, device 0" in checked.stdout
    assert "OpenCL devices are left out" in checked.stderr


def test_when_every_driver_fails_the_error_says_how(nnrun, take_away):
    take_away("answers")
    assert "asking about a device" in nnrun("job.toml", "--backend=opencl", status=3).stderr
