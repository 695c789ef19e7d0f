"""Which processes join to train one model: under srun, in a batch script, and in other scripts."""

import contextlib
import getpass
import json
import os
import shlex
import shutil
import subprocess
import time

import pytest
from conftest import PROGRAM
from test_several_devices import MPIRUN, Runs, needs_mpi, together

NNRUN = shlex.quote(os.path.abspath(PROGRAM))
SLURM_CONF = """\
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser={user}
AuthType=auth/none
CredType=cred/none
MpiDefault=none
ProctrackType=proctrack/linuxproc
SlurmdParameters=config_overrides
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
TmpFS={folder}
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4
PartitionName=all Nodes=localhost Default=YES
"""
# A machine named localhost with no network but its loopback, where Slurm needs no authentication.
# All its processes end with the first.
CLUSTER = """\
hostname localhost && ip link set lo up && ip address add 127.0.0.2/8 dev lo || exit
slurmctld -D & slurmd -D & wait
"""


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    return Runs(tmp_path_factory.mktemp("launchers"))


@pytest.fixture(scope="module")
def in_cluster(runs, tmp_path_factory):
    """The words that run a command on a Slurm cluster of one node."""
    unshare = ["unshare", "--net", "--uts", "--pid", "--mount-proc", "--kill-child"]
    if not all(map(shutil.which, ["slurmctld", "slurmd", "srun", "unshare", "nsenter", "ip"])):
        pytest.skip("Slurm is not installed")
    if subprocess.run([*unshare, "true"], check=False).returncode != 0:
        pytest.skip("this user can't make namespaces")
    folder = tmp_path_factory.mktemp("slurm")
    (folder / "slurm.conf").write_text(SLURM_CONF.format(folder=folder, user=getpass.getuser()))
    settings = ["env", f"SLURM_CONF={folder}/slurm.conf", "LSAN_OPTIONS=detect_leaks=0"]
    with contextlib.ExitStack() as stack:
        log = stack.enter_context(open(folder / "log", "w"))
        cluster = subprocess.Popen([*settings, *unshare, "sh", "-c", CLUSTER], stderr=log)
        stack.callback(cluster.kill)
        words = [*settings, "nsenter", f"--target={cluster.pid}", "--net", "--uts"]
        deadline = time.monotonic() + 60
        while not (folder / "slurmd.pid").exists() or b"idle" not in (
            subprocess.run([*words, "sinfo"], capture_output=True, check=False).stdout
        ):
            assert time.monotonic() < deadline, (folder / "log").read_text()
            time.sleep(0.2)
        yield words


def sweep(runs, folder, index):
    """A script that trains with a seed of its own, twice, and predicts."""
    train = f"{shlex.join(runs.command('adam'))} --set=seed={index} --out={folder}{index}"
    predict = f"{NNRUN} predict {folder}{index} data.csv > {folder}{index}.csv"
    return ["sh", "-ec", f"{train} > /dev/null; {train} --overwrite > /dev/null; {predict}"]


def assert_separate_runs(runs, folder):
    for seed in range(2):
        expected = runs.run(runs.command("adam", f"--set=seed={seed}"))["fingerprint"]
        summary = json.loads((runs.folder / f"{folder}{seed}/run.json").read_text())
        assert summary["fingerprint"] == expected
        assert (runs.folder / f"{folder}{seed}.csv").read_text().count("\n") == 4001


def test_slurm_variables(runs):
    command = runs.command("adam")
    runs.run(["env", "SLURM_STEP_NUM_TASKS=4", *command], status=3)
    assert "srun --mpi=pmix" in runs.errors and "NNRUN_ALONE=1" in runs.errors
    for variables in ["SLURM_NTASKS=4", "SLURM_STEP_NUM_TASKS=4 NNRUN_ALONE=1"]:
        assert len(runs.check("adam", ["env", *variables.split(), *command])) == 1
    runs.run(["env", "SLURM_STEP_NUM_TASKS=4", PROGRAM, "check", "job.toml", "--json"])


def test_only_a_typed_command_runs_alone_under_srun_pty(runs):
    shell = ["env", "SLURM_STEP_NUM_TASKS=4", "SLURM_PTY_PORT=1"]
    command = shlex.join(runs.command("adam"))
    ends = os.openpty()
    try:
        typed = f"{command} <{os.ttyname(ends[1])}; exit"
        runs.check("adam", [*shell, "sh", "-c", typed])
        runs.check("adam", [*shell, "PMI_SIZE=4", "sh", "-c", typed])
    finally:
        for end in ends:
            os.close(end)
    runs.run([*shell, "sh", "-c", f"{command} </dev/null; exit"], status=3)


def test_plain_srun_is_refused(runs, in_cluster):
    runs.output([*in_cluster, "srun", "-n4", *runs.command("adam", "--out=copies")], status=3)
    assert "srun started 4 tasks" in runs.errors and "srun --mpi=pmix" in runs.errors
    assert not (runs.folder / "copies").exists()


@needs_mpi
def test_srun_with_pmix_trains_one_model(runs, in_cluster):
    srun = [*in_cluster, "env", "OMPI_MCA_btl=self,vader", "srun", "--mpi=pmix", "-n4"]
    if subprocess.run([*srun, "true"], check=False).returncode != 0:
        pytest.skip("this Slurm has no PMIx")
    devices = runs.check("adam", [*srun, *runs.command("adam")])
    assert [it["process"] for it in devices] == [0, 1, 2, 3]


@needs_mpi
def test_a_batch_script_is_one_process_until_it_calls_mpirun(runs, in_cluster):
    train = shlex.join(runs.command("adam"))
    script = f"{train} --out=batch1 && {MPIRUN} -n 2 {train} --out=batch2"
    runs.output([*in_cluster, "sbatch", "-n4", "--wait", "--wrap", script])
    for count in [1, 2]:
        assert len(runs.check("adam", ["cat", f"batch{count}/run.json"])) == count


def test_separate_runs_under_srun(runs, in_cluster):
    srun = [*in_cluster, "env", "NNRUN_ALONE=1", "srun", "-n2"]
    runs.output([*srun, *sweep(runs, "task", "$SLURM_PROCID")])
    assert_separate_runs(runs, "task")


@needs_mpi
def test_separate_runs_under_mpirun(runs):
    script = sweep(runs, "own", "$OMPI_COMM_WORLD_RANK")
    runs.output(together(script, script), status=2)
    assert "seed is 0 in process 0" in runs.errors and "NNRUN_ALONE=1" in runs.errors
    runs.output(together(*[["env", "NNRUN_ALONE=1", *script]] * 2))
    assert_separate_runs(runs, "own")


@needs_mpi
def test_a_script_under_mpirun_joins_to_train_and_runs_other_commands_on_its_own(runs):
    check = f"{NNRUN} check job.toml > checked$OMPI_COMM_WORLD_RANK"
    script = ["sh", "-ec", f"{check}; {shlex.join(runs.command('adam'))}; {check}; exit"]
    assert len(runs.check("adam", together(script, script))) == 2
    assert "y (regression)" in (runs.folder / "checked1").read_text()


@needs_mpi
def test_other_commands_straight_under_mpirun_speak_once(runs):
    assert runs.output(together(*[[PROGRAM, "--version"]] * 2)).count("\n") == 1
    runs.output(together(*[[PROGRAM, "job.toml", "--no-such-option"]] * 2), status=2)
    assert runs.errors.count("--no-such-option") == 1
