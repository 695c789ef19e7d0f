"""What a wheel holds, installed from this build as pyproject.toml does, and used from elsewhere."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ["NNRUN"]).parents[1]
TOOLS = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
ON_EVERY_LINUX = {"c", "dl", "m", "pthread", "resolv", "rt", "gcc_s", "stdc++", "z"}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    if not shutil.which("patchelf", path=TOOLS) or not (BUILD / "python/nnrun").exists():
        pytest.skip("there is no patchelf, or no Python module")
    first = shutil.copytree(ROOT / "apps/python/nnrun", tmp_path_factory.mktemp("a") / "nnrun")
    command = [os.environ["CMAKE"], "--install", BUILD, "--component", "wheel", "--strip"]
    subprocess.run([*command, "--prefix", first], env=os.environ | {"PATH": TOOLS}, check=True)
    return first.rename(tmp_path_factory.mktemp("site packages") / "nnrun")


@pytest.fixture
def python(package, tmp_path):
    def run(*words, **variables):
        variables |= {"PYTHONPATH": package.parent, "OCL_ICD_VENDORS": tmp_path}
        command = [sys.executable, *words]
        return subprocess.check_output(command, cwd=tmp_path, env=variables, text=True)

    return run


def test_it_needs_only_the_libraries_of_every_linux(package):
    files = [it for it in package.rglob("*") if it.is_file() and it.read_bytes()[:4] == b"\x7fELF"]
    listed = subprocess.check_output(["ldd", *files], text=True)
    loaded = re.findall(r"lib(\S+)\.so\S* => (.*)", listed)
    assert {name for name, path in loaded if not path.startswith(str(package))} <= ON_EVERY_LINUX
    assert not any(it.is_symlink() for it in package.rglob("*"))


def test_python_and_the_command_train_one_model_without_opencl(package, python, tmp_path):
    (tmp_path / "t.csv").write_text("x,y\n" + "".join(f"{x},{2 * x}\n" for x in range(50)))
    options = ["--targets=y", "--set=model.hidden=[2]", "--json"]
    run = json.loads(python("-m", "nnrun", "t.csv", *options))
    script = "import nnrun; print(nnrun.__file__, nnrun.train('runs/001/job.toml').fingerprint)"
    assert python("-c", script).endswith(f"{package}/__init__.py {run['fingerprint']}\n")


def test_it_conforms(python):
    script = "from nnrun.__main__ import nnconform; nnconform()"
    assert "pass" in python("-c", script, "reference", "--filter=index/")


def test_plugins_of_others_are_found(python, tmp_path):
    theirs = shutil.copy(BUILD / "lib/nnrun/nnrun-reference.so", tmp_path)
    assert theirs in python("-m", "nnrun", "backends", "--json", NNRUN_PLUGIN_PATH=tmp_path)


def test_cuda_looks_in_the_wheels_of_nvidia_first(package):
    plugin = package / "lib/nnrun/nnrun-cuda.so"
    if not plugin.exists():
        pytest.skip("cuda was not built")
    path = subprocess.check_output(["patchelf", "--print-rpath", plugin], env={"PATH": TOOLS})
    first = path.decode().replace("$ORIGIN", str(plugin.parent)).split(":")[:2]
    assert [Path(it).resolve() for it in first] == [
        package.parent / "nvidia" / it / "lib" for it in ["cu13", "cuda_nvrtc"]
    ]


def test_a_failed_build_names_the_libraries_that_dev_installs():
    wanted = re.search(r"^libraries=\((.*?)\)", (ROOT / "dev").read_text(), flags=re.M | re.S)[1]
    assert set(wanted.split()) <= set((ROOT / "pyproject.toml").read_text().split())
