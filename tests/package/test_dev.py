"""`./dev` on a release that lacks a library, played by stand-ins for apt-get and dpkg-query."""

import os
import subprocess
from pathlib import Path

import pytest

DEV = Path(__file__).parents[2] / "dev"
TOOLS = {
    "apt-get": 'echo "$@" >> "$0.log"; test "$*" != "install -s libfast-float-dev"',
    "dpkg-query": "exit 1",
    "sudo": 'exec "$@"',
}


@pytest.mark.parametrize("command", ["build", "demo", "test", "package", "wheel"])
def test_it_names_its_releases_and_installs_nothing(tmp_path, command):
    for name, script in TOOLS.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    environment = {**os.environ, "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    done = subprocess.run([DEV, command], env=environment, capture_output=True, text=True)
    assert done.returncode == 1
    assert "Debian 12 and Ubuntu 24.04" in done.stderr and "libfast-float-dev" in done.stderr
    calls = (tmp_path / "apt-get.log").read_text().splitlines()
    assert all(call.startswith(("update", "install -s ")) for call in calls)
