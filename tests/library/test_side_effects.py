"""Training from memory leaves the program around it alone, as strace shows."""

import os
import re
import shutil
import subprocess

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("strace"), reason="there is no strace")

SIDE_EFFECT = re.compile(
    r"(write|writev|pwrite64|creat|mkdir|rename|unlink|link|symlink|v?fork|execve)(at2?)?\("
    r"|open(at)?\(.*O_(WRONLY|RDWR|CREAT)"
    r"|clone3?\((?!.*CLONE_THREAD)"
    # glibc takes a real-time signal for itself when the first thread starts.
    r"|rt_sigaction\(SIG(?!RT)\w+, \{"
)


def side_effects(folder, *command):
    log = folder / "calls"
    environment = os.environ | {"NNRUN_CACHE_DIR": ""}
    subprocess.run(["strace", "-f", "-o", log, *command], env=environment, cwd=folder, check=True)
    calls = [line.split(maxsplit=1)[1] for line in log.read_text().splitlines()]
    return [call for call in calls[1:] if SIDE_EFFECT.match(call)]


@pytest.mark.parametrize(
    "keys",
    [
        "",
        "backend.name=cpu model.hidden=64,64 ensemble.members=3 train.optimizer=adam",
        "backend.name=reference backend.devices=0,0 model.cell=gru model.hidden=4 train.epochs=2",
    ],
)
def test_nothing_is_written_printed_forked_or_installed(tmp_path, keys):
    assert side_effects(tmp_path, os.environ["TRAIN_IN_MEMORY"], keys) == []


@pytest.mark.parametrize("script", ["echo", ": > file", "/bin/true; :", "trap : USR1"])
def test_the_trace_would_show_it(tmp_path, script):
    assert len(side_effects(tmp_path, "sh", "-c", script)) > len(
        side_effects(tmp_path, "sh", "-c", ":")
    )
