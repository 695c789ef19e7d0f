"""Several devices and processes, and streamed data, give the model of one device."""

import json
import math
import os
import random
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from conftest import PROGRAM

PLUGINS = Path(PROGRAM).resolve().parents[1] / "lib/nnrun"
# These keep Open MPI on this machine.
MPIRUN = "mpirun --allow-run-as-root --oversubscribe --mca btl self,vader "
MPIRUN += "--mca oob_tcp_if_include lo"
# Open MPI 5 takes the loopback only on a machine that has no other network.
WITHOUT_NETWORK = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


def find_mpirun():
    """The words that start processes here; none if there is no way to."""
    if not (shutil.which("mpirun") and (PLUGINS / "mpi.so").exists()):
        return []
    if " 4." in subprocess.check_output(["mpirun", "--version"], text=True):
        return MPIRUN.split()
    is_allowed = subprocess.run([*WITHOUT_NETWORK, "true"], check=False).returncode == 0
    return [*WITHOUT_NETWORK, *MPIRUN.split()] if is_allowed else []


LAUNCHER = find_mpirun()
needs_mpi = pytest.mark.skipif(not LAUNCHER, reason="there is no Open MPI that stays on loopback")

JOBS = {
    "adam": "model.hidden=9,5 model.dropout=0.1 train.optimizer=adam train.batch=250",
    "lm": "model.hidden=1 train.optimizer=lm",
    "gru": "data.sequence=run model.cell=gru model.hidden=4 train.optimizer=adam train.batch=7",
    "ensemble": "model.hidden=4 train.optimizer=adam ensemble.members=5 train.patience=1 "
    "train.learning_rate=0.1",
}
FOREVER = ["--set=train.epochs=1000000", "--set=train.patience=0", "--set=train.checkpoint_every=0"]


class Runs:
    def __init__(self, folder):
        self.folder = folder
        self.alone = {}
        draw = random.Random(0)
        names = [f"x{index}" for index in range(40)]
        lines = [",".join([*names, "run", "y"])]
        for row in range(4000):
            x = [round(draw.uniform(-2, 2), 3) for _ in names]
            lines.append(",".join(map(str, [*x, row // 40, math.sin(x[0]) + x[1] * x[2]])))
        (folder / "data.csv").write_text("\n".join(lines) + "\n")
        (folder / "other.csv").write_text("\n".join(lines[:-1]) + "\n")
        (folder / "job.toml").write_text(
            'backend.name = "cpu"\n'
            '[data]\ntrain = "data.csv"\ntargets = ["y"]\nvalidation = 0.1\n[train]\nepochs = 6\n'
        )
        self.environment = {**os.environ, "NNRUN_CACHE_DIR": str(folder / "cache")}

    def command(self, job, *words):
        keys = [f"--set={key}" for key in JOBS[job].split()]
        return [os.path.abspath(PROGRAM), "job.toml", "--json", *keys, *words]

    def start(self, command):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, cwd=self.folder, env=self.environment, **pipes)

    def output(self, command, status=0):
        process = self.start(command)
        try:
            output, self.errors = process.communicate(timeout=100)
        finally:
            process.terminate()
        assert process.returncode == status, self.errors
        return output

    def run(self, command, status=0):
        output = self.output(command, status)
        return json.loads(output) if status == 0 else None

    def traces(self, summary):
        history = (self.folder / summary["folder"] / "history.csv").read_text()
        return summary["fingerprint"], summary["members"], summary["metrics"], history

    def check(self, job, command):
        """The command gives all that one cpu device gives. Returns its list of devices."""
        if job not in self.alone:
            self.alone[job] = self.traces(self.run(self.command(job)))
        summary = self.run(command)
        assert self.traces(summary) == self.alone[job]
        return summary["devices"]

    def require(self, backend):
        listed = self.run([os.path.abspath(PROGRAM), "backends", "--json"])["backends"]
        if not any(it["name"] == backend and it["devices"] for it in listed):
            pytest.skip(f"{backend} has no device here")


def together(*commands):
    """One process for each command."""
    # Open MPI leaks in modules that it unloads, which no suppression can name.
    words = ["env", "LSAN_OPTIONS=detect_leaks=0", *LAUNCHER]
    for command in commands:
        words += ["-n", "1", *command, ":"]
    return words[:-1]


def wait_for(path):
    deadline = time.monotonic() + 60
    while not path.exists():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def with_pid_in(file, command):
    return ["sh", "-c", f'echo $$ > {file}; exec "$@"', "sh", *command]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    return Runs(tmp_path_factory.mktemp("devices"))


@needs_mpi
def test_a_search_in_three_processes(runs):
    keys = ["--set=data.validation=0", "--set=data.inputs=x0,x1,x2", "--set=train.epochs=2"]
    command = [os.path.abspath(PROGRAM), "job.toml", "--json", *keys]
    command += ["--set=search.screening_folds=1", "--set=search.finalists=2"]
    alone, three = runs.run(command), runs.run(together(*[command] * 3))
    assert runs.traces(three) == runs.traces(alone) and three["trials"] == alone["trials"]
    assert [it["work"] for it in three["devices"]] == ["members"] * 3


@needs_mpi
@pytest.mark.parametrize("job", JOBS)
def test_any_number_of_processes(runs, job):
    for count in [1, 2, 3, 4]:
        devices = runs.check(job, together(*[runs.command(job)] * count))
        assert [it["process"] for it in devices] == list(range(count))
        assert {it["work"] for it in devices} == {
            "members" if job == "ensemble" and count > 1 else "rows"
        }
        assert runs.errors.count("defaults") == 1


@needs_mpi
def test_processes_with_several_devices_and_more_devices_than_members(runs):
    commands = [runs.command("ensemble", f"--devices={it}") for it in ["0,0", "0", "0,0,0"]]
    devices = runs.check("ensemble", together(*commands))
    assert [it["transfers"] for it in devices] == ["mixed"] * 2 + ["host"] + ["mixed"] * 3


@needs_mpi
def test_cpu_beside_opencl(runs):
    runs.require("opencl")
    commands = [runs.command("adam"), runs.command("adam", "--backend=opencl")]
    devices = runs.check("adam", together(*commands))
    assert [it["backend"] for it in devices] == ["cpu", "opencl"]


@pytest.mark.parametrize("backend", ["cpu", "cuda"])
@pytest.mark.parametrize("job", JOBS)
def test_one_process(runs, job, backend):
    runs.require(backend)
    for listed in ["0,0", "0,0,0"]:
        devices = runs.check(job, runs.command(job, f"--backend={backend}", f"--devices={listed}"))
        assert {it["transfers"] for it in devices} == {None if job == "ensemble" else "direct"}


@needs_mpi
@pytest.mark.parametrize("job", ["adam", "lm", "gru"])
def test_nccl(runs, job):
    runs.require("cuda")
    # NCCL lets processes share a GPU only if they seem to be on different machines.
    local = ["env", "NCCL_SOCKET_IFNAME=lo", "NCCL_IB_DISABLE=1"]
    command = runs.command(job, "--backend=cuda", "--devices=0")
    for count in [2, 3]:
        commands = [[*local, f"NCCL_HOSTID={rank}", *command] for rank in range(count)]
        assert {it["transfers"] for it in runs.check(job, together(*commands))} == {"direct"}
    runs.check(job, together(*[[*local, *command]] * 2))
    assert "pass through the host" in runs.errors


@pytest.mark.parametrize("backend", ["cpu", "cuda"])
@pytest.mark.parametrize("job", JOBS)
def test_less_memory_than_data(runs, job, backend):
    runs.require(backend)
    data_mebibytes = 4000 * 41 * (8 if job == "lm" else 4) / 2**20
    words = [f"--backend={backend}", f"--set=backend.memory_limit={0.7 * data_mebibytes}"]
    for listed in ["0", "0,0"]:
        devices = runs.check(job, runs.command(job, *words, f"--devices={listed}"))
        assert all(it["streamed"] for it in devices) and "are streamed" in " ".join(
            runs.errors.split()
        )
        assert runs.errors.count("\nmemory ") == 1


def test_validation_and_prediction_with_little_memory(runs):
    command = runs.command("adam", "--set=data.validation=0.5", "--set=train.batch=50")
    limit = "--set=backend.memory_limit=0.2"
    summary = runs.run(command)
    for words in [[limit], [limit, "--devices=0,0,0"]]:
        assert runs.traces(runs.run([*command, *words])) == runs.traces(summary)
    model = f"{summary['folder']}/model.safetensors"
    predict = [os.path.abspath(PROGRAM), "predict", model, "data.csv"]
    answers = runs.start(predict).communicate()[0]
    assert answers.count("\n") == 4001 and runs.start([*predict, limit]).communicate()[0] == answers


def test_a_device_whose_memory_others_hold(runs):
    mock = Path(os.environ["MOCK_GPU_PLUGIN"])
    crowded = ["env", "MOCK_GPU=crowded", f"NNRUN_PLUGIN_PATH={mock.parent}"]
    command = runs.command("adam", f"--backend={mock}")
    assert not runs.check("adam", command)[0]["streamed"]
    assert runs.check("adam", [*crowded, *command])[0]["streamed"]
    listed = runs.run([*crowded, PROGRAM, "backends", "--json"])["backends"]
    (devices,) = [it["devices"] for it in listed if it["name"] == "mock"]
    assert [it["error"] for it in devices] == [None, "it is too old"]


@needs_mpi
@pytest.mark.parametrize("job", ["adam", "lm", "gru"])
def test_processes_with_unequal_memory(runs, job):
    command = runs.command(job, "--set=data.validation=0.5")
    expected = runs.traces(runs.run(command))
    small = [*command, "--set=backend.memory_limit=0.5"]
    assert runs.traces(runs.run(together(command, small))) == expected


def test_too_little_memory_even_for_streaming(runs):
    runs.run(runs.command("adam", "--set=backend.memory_limit=0.01"), status=3)
    assert "backend.memory_limit" in runs.errors


def test_bytes_sent_and_an_idle_device(runs):
    summary = runs.run(runs.command("adam", "--devices=0,0,0,0"))
    gradient_and_loss = 4 * (summary["parameters"] + 1)
    sent = [it["bytes_sent_per_step"] for it in summary["devices"]]
    assert sum(sent) == 2 * 3 * gradient_and_loss and max(sent) - min(sent) <= 8

    devices = runs.check("gru", runs.command("gru", "--devices=0,0,0,0,0,0,0,0"))
    assert [it["work"] for it in devices] == ["rows"] * 7 + ["none"]
    assert "1 of 8 devices has nothing to do" in runs.errors


def test_members_that_diverge_on_all_devices(runs):
    keys = ["--set=train.optimizer=sgd", "--set=train.learning_rate=1e30"]
    runs.run(runs.command("ensemble", "--devices=0,0", *keys), status=4)
    assert "all 5 members diverged" in runs.errors


@needs_mpi
@pytest.mark.parametrize(
    ("word", "status", "cause"),
    [
        ("--set=data.train=other.csv", 2, "data.train.sha256 is"),
        ("--set=seed=2", 2, "seed is 1 in process 0, and 2 in process 1"),
        ("--devices=7", 3, "there is no device 7"),
    ],
)
def test_a_process_that_differs_or_fails_stops_all(runs, word, status, cause):
    command = runs.command("adam", "--out=refused")
    runs.run(together(command, [*command, word]), status=status)
    assert runs.errors.count(cause) == 1
    assert not (runs.folder / "refused").exists()


@needs_mpi
@pytest.mark.parametrize(
    ("job", "sent"),
    [("adam", signal.SIGKILL), ("adam", signal.SIGTERM), ("ensemble", signal.SIGUSR1)],
)
def test_a_signal_to_one_process_leaves_a_checkpoint_for_any_number(runs, job, sent):
    folder = f"{job}-{sent.name}"
    command = runs.command(job, f"--out={folder}", *FOREVER)
    launcher = runs.start(together(command, with_pid_in("pid", command)))
    try:
        wait_for(runs.folder / folder / "checkpoint.safetensors")
        os.kill(int((runs.folder / "pid").read_text()), sent)
        errors = launcher.communicate(timeout=20)[1]
    finally:
        launcher.terminate()
    assert launcher.returncode == 128 + sent, errors
    assert ("signal 9" if sent == signal.SIGKILL else "stopped after epoch") in errors
    assert ("stopping with a checkpoint" in errors) == (sent == signal.SIGUSR1)

    rows = (runs.folder / folder / "history.csv").read_text().splitlines()
    # After a kill, the history may be a second behind the checkpoint.
    resume = [os.path.abspath(PROGRAM), "resume", folder, "--json"]
    runs.run([*resume, "--set=train.epochs=0"], status=2)
    done = int(runs.errors.split("it is the total, and ")[1].split()[0])
    assert sent == signal.SIGKILL or len(rows) > done
    total = f"--set=train.epochs={done + 2}"
    resumed = runs.run(together(*[[*resume, total]] * 3))
    assert runs.traces(resumed) == runs.traces(runs.run(runs.command(job, FOREVER[1], total)))


@needs_mpi
def test_a_device_that_is_lost_in_one_process_stops_all(runs):
    lost = f"--backend={PLUGINS.parents[1]}/tests/faulty/nnrun-lost_device.so"
    command = runs.command("adam", "--out=lost", "--set=train.checkpoint_every=0")
    runs.run(together(command, ["env", "LOST_AFTER=120", *command, lost]), status=3)
    assert "process 1 on " in runs.errors and "the device has fallen off" in runs.errors
    assert (runs.folder / "lost/checkpoint.safetensors").exists()
    runs.check("adam", [os.path.abspath(PROGRAM), "resume", "lost", "--json"])


def test_without_the_mpi_plugin_it_refuses_to_be_one_of_several(runs, tmp_path):
    (tmp_path / "bin").mkdir()
    copy = shutil.copy(PROGRAM, tmp_path / "bin")
    runs.run(["env", "OMPI_COMM_WORLD_SIZE=2", copy, "job.toml"], status=3)
    assert "built without MPI" in runs.errors
