import os
import subprocess
from pathlib import Path

import pytest

PROGRAM = os.environ.get("NNRUN", str(Path(__file__).parents[2] / "build/bin/nnrun"))


@pytest.fixture
def nnrun(tmp_path, monkeypatch):
    """Runs the program in an empty folder, and gives its output."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NNRUN_CACHE_DIR", "")

    def run(*words):
        done = subprocess.run([PROGRAM, *words], capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run
