"""The programs in lib/nnrun that nnrun starts: where they are found, and when they fail."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import PROGRAM

np = pytest.importorskip("numpy")
from mat_files import mat_bytes  # noqa: E402

INSTALLED = Path(PROGRAM).resolve().parents[1] / "lib/nnrun"
needs_matio = pytest.mark.skipif(not (INSTALLED / "read-mat").exists(), reason="there is no matio")


@pytest.fixture
def bare(nnrun):
    """An installation with `reference`, and neither helper."""
    Path("lib/nnrun").mkdir(parents=True)
    Path("bin").mkdir()
    shutil.copy(INSTALLED / "nnrun-reference.so", "lib/nnrun")
    nnrun.program = shutil.copy(PROGRAM, nnrun.folder / "bin")
    return nnrun


def mat_job(file="d.mat", version=b"7.3"):
    """Only version 7.3 goes to matio."""
    x = np.arange(90.0).reshape(3, 30)
    Path("d.mat").write_bytes(mat_bytes({"X": x, "T": x[:1]}).replace(b"5.0", version, 1))
    source = f"{{ file = '{file}', x = 'X', y = 'T' }}"
    Path("mat.toml").write_text(f"backend.name = 'reference'\ndata.train = {source}\n")
    return "mat.toml"


def test_a_link_on_the_path_finds_its_installation(nnrun):
    Path("links").mkdir()
    Path("links/nnrun").symlink_to(Path(PROGRAM).resolve())
    path = {"PATH": str(nnrun.folder / "links")}
    text = subprocess.check_output(["nnrun", "backends"], env=os.environ | path, text=True)
    assert f"({INSTALLED}/nnrun-reference.so)\n  device 0" in text


def test_a_missing_helper_is_named(bare):
    assert "survey-plugin could not be started" in bare("backends").stdout
    assert "built without matio" in bare("check", mat_job(), status=2).stderr
    assert bare.train()["backend"] == "reference"


def test_a_crash_of_matio_is_blamed_on_the_file(bare):
    Path("lib/nnrun/read-mat").write_text("#!/bin/sh\nprintf half; kill -KILL $$\n")
    Path("lib/nnrun/read-mat").chmod(0o755)
    assert "d.mat: the file is damaged" in bare("check", mat_job(), status=2).stderr


@needs_matio
def test_only_mat_files_need_matio(nnrun, monkeypatch):
    needed = subprocess.check_output(["ldd", INSTALLED / "read-mat"], text=True)
    Path(re.search(r"libmatio\S+", needed)[0]).write_text("no library")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(nnrun.folder))
    assert "needs the matio library" in nnrun("check", mat_job(), status=2).stderr
    assert "device 0" in nnrun("backends").stdout


def test_a_mat_file_may_be_the_standard_input(nnrun):
    command = nnrun.command("check", mat_job("/dev/stdin", b"5.0"))
    with open("d.mat", "rb") as file:
        done = subprocess.run(command, stdin=file, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
