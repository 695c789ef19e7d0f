"""A rank that hangs is named, and ends the run with its last checkpoint intact."""

import os
import re
import signal
import time

import pytest
from conftest import PROGRAM
from test_several_devices import FOREVER, PLUGINS, Runs, needs_mpi, together, wait_for, with_pid_in

TIMEOUT = ["env", "NNRUN_RANK_TIMEOUT=4"]
HANGING = ["env", "LOST_AFTER=120", "LOST_HANGS=1"]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    return Runs(tmp_path_factory.mktemp("hung"))


def faulty(name):
    return f"--backend={PLUGINS.parents[1]}/tests/faulty/nnrun-{name}.so"


def job_in(runs, folder):
    return runs.command("adam", f"--out={folder}", "--set=train.checkpoint_every=0")


def assert_resumes(runs, folder):
    assert (runs.folder / folder / "checkpoint.safetensors").exists()
    runs.check("adam", [os.path.abspath(PROGRAM), "resume", folder, "--json", "--backend=cpu"])


class Pair:
    """Two processes under mpirun, from their first checkpoint on."""

    def __init__(self, runs, folder, *commands):
        self.files = [runs.folder / f"{folder}-{index}" for index in range(2)]
        self.launcher = runs.start(together(*map(with_pid_in, self.files, commands)))
        self.checkpoint = runs.folder / folder / "checkpoint.safetensors"

    def __enter__(self):
        wait_for(self.checkpoint)
        return self

    def __exit__(self, *_):
        self.launcher.terminate()

    def send(self, process, sent):
        os.kill(int(self.files[process].read_text()), sent)

    def errors(self, status):
        text = self.launcher.communicate(timeout=50)[1]
        assert self.launcher.returncode == status, text
        return text


@needs_mpi
def test_a_device_that_hangs_in_one_process(runs):
    command = [*TIMEOUT, *job_in(runs, "device")]
    runs.run(together(command, [*HANGING, *command, faulty("lost_device")], command), status=3)
    late = re.search(r"nnrun: .*?(rank.*) been stuck in a call to the device", runs.errors)
    assert late and re.fullmatch(r"rank 1 \(process 1 on \S+\) has", late[1]), runs.errors
    assert_resumes(runs, "device")


def test_a_device_that_hangs_beside_another_in_its_process(runs):
    command = [*job_in(runs, "thread"), faulty("lost_device"), "--devices=0,0"]
    runs.run([*TIMEOUT, *HANGING, "LOST_AFTER=240", *command], status=3)
    assert re.search(r"nnrun: rank [01] has been stuck in a call", runs.errors), runs.errors
    assert_resumes(runs, "thread")


@needs_mpi
@pytest.mark.parametrize("stopped", [0, 1])
def test_a_process_that_stops_answering(runs, stopped):
    command = [*TIMEOUT, *runs.command("adam", f"--out=silent{stopped}", *FOREVER)]
    with Pair(runs, f"silent{stopped}", command, command) as pair:
        pair.send(stopped, signal.SIGSTOP)
        assert re.search(rf"process {stopped} on \S+ has not answered", pair.errors(3))


@needs_mpi
def test_sigterm_ends_a_run_that_hangs(runs):
    command = ["env", "NNRUN_RANK_TIMEOUT=1000", *job_in(runs, "term")]
    with Pair(runs, "term", command, [*HANGING, *command, faulty("lost_device")]) as pair:
        assert any("the device hangs" in line for line in pair.launcher.stderr)
        pair.send(1, signal.SIGTERM)
        assert "rank 1 (process 1 on" in pair.errors(128 + signal.SIGTERM)
    assert_resumes(runs, "term")


@needs_mpi
def test_a_transfer_that_fails_in_the_background_needs_no_time_out(runs):
    command = ["env", "NNRUN_RANK_TIMEOUT=1000", *job_in(runs, "link")]
    runs.run(together(command, [*HANGING, *command, faulty("broken_link")]), status=3)
    assert "rank 1: backend broken_link: the connection has broken" in runs.errors


@needs_mpi
def test_a_job_that_is_suspended_as_a_whole_goes_on(runs):
    command = [*TIMEOUT, *runs.command("adam", "--out=paused", *FOREVER)]
    with Pair(runs, "paused", command, command) as pair:
        for sent, seconds in [(signal.SIGSTOP, 5), (signal.SIGCONT, 1)]:
            pair.send(0, sent)
            pair.send(1, sent)
            time.sleep(seconds)
        pair.send(0, signal.SIGUSR1)
        assert "stopped after epoch" in pair.errors(128 + signal.SIGUSR1)


def test_a_time_out_that_is_no_number(runs):
    runs.run(["env", "NNRUN_RANK_TIMEOUT=soon", *runs.command("adam", "--devices=0,0")], status=2)
    assert "NNRUN_RANK_TIMEOUT" in runs.errors
