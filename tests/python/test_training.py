"""A training lives with the program around it: its errors, output, threads and signals."""

import logging
import os
import pty
import re
import subprocess
import sys
import types
from pathlib import Path

import nnrun
import numpy as np
import pytest
from samples import BRIEF, fit, table, write_csv

Y = {"data.targets": "y"}
JOB = {"data.train": "data.csv", **Y, **BRIEF}
ENDLESS = JOB | {"train.epochs": 10**7, "data.validation": 0}


def python(script, **options):
    write_csv(table())
    return subprocess.run([sys.executable, "-c", script], text=True, timeout=120, **options)


def test_nothing_is_written_or_printed(capfd, caplog):
    with caplog.at_level(logging.INFO, "nnrun"):
        fit(table(), Y).predict(table())
    assert os.listdir() == []
    assert capfd.readouterr() == ("", "")
    assert "cpu" in caplog.text


def test_numpy_values_and_nested_keys_are_a_jobs():
    job = {
        "seed": np.int64(3),
        "backend": {"name": "cpu", "threads": 1},
        "data": {"train": table(), "targets": ("y",), "test": None, "replicates": np.False_},
        "model": {"hidden": np.array([4])},
        "train": {"optimizer": "adam", "epochs": 3},
    }
    assert nnrun.train(job, quiet=True).fingerprint == fit(table(), Y | {"seed": 3}).fingerprint


def test_any_text_stays_text():
    name = 'y, "😀" \\ # \x7f'
    assert fit({"a": table()["a"], name: table()["y"]}, {"data.targets": [name]}).targets == [name]


@pytest.mark.parametrize(
    ("keys", "error", "status"),
    [
        ({"train.epoch": 1}, nnrun.InputError, 2),
        ({"data.targets": "z"}, nnrun.InputError, 2),
        ({"train.optimizer": "sgd", "train.learning_rate": 1e200}, nnrun.DivergenceError, 4),
    ],
)
def test_errors_have_the_commands_messages(keys, error, status, command):
    write_csv(table())
    with pytest.raises(error) as caught:
        nnrun.train(JOB | keys, quiet=True)
    words = [f"--set={key}={value}" for key, value in (JOB | keys).items()]
    printed = command("data.csv", *words, status=status)
    assert str(caught.value).split(": ", 1)[-1] in printed


def test_a_disks_failure_is_no_input_error():
    with pytest.raises(nnrun.SystemFailure, match="absent"):
        fit(table(), Y).save("absent/model.safetensors")


def test_other_threads_run_and_ctrl_c_stops():
    done = python(
        f"""
import nnrun, os, signal, threading, time
def interrupt():
    while not os.path.exists("run/history.csv"):
        time.sleep(0.01)
    os.kill(os.getpid(), signal.SIGINT)
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Thread(target=interrupt).start()
try:
    nnrun.train({ENDLESS}, out="run")
except KeyboardInterrupt:
    print(nnrun.train({JOB}, quiet=True).targets)
""",
        capture_output=True,
    )
    assert (done.returncode, done.stdout) == (0, "['y']\n"), done.stderr
    assert "resume" in done.stderr
    assert Path("run/checkpoint.safetensors").exists()


@pytest.mark.parametrize(
    "work",
    [f"nnrun.train({ENDLESS}, quiet=True)", "model.predict([[0, 1]])"],
    ids=["train", "predict"],
)
def test_python_ends_while_a_daemon_thread_works(work):
    script = f"""
import nnrun, threading, time
model = nnrun.train({JOB})
def work():
    while True:
        {work}
threading.Thread(target=work, daemon=True).start()
time.sleep(0.2)
"""
    done = python(script, capture_output=True)
    assert done.returncode == 0, done.stderr


def test_a_forked_child_trains_and_predicts():
    job = JOB | {"backend.threads": 2, "model.hidden": [256, 256], "train.epochs": 1}
    script = f"""
import multiprocessing, nnrun, numpy
model, x = nnrun.train({job}, quiet=True), numpy.ones((5000, 2))
model.configure({{"backend.threads": 2}})
def work(_):
    return nnrun.train({job}, quiet=True).fingerprint, model.predict(x).sum()
expected = work(0)
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.map_async(work, [0]).get(60) == [expected]
"""
    assert python(script).returncode == 0


def test_a_terminal_gets_a_bar():
    ours, theirs = pty.openpty()
    python(f"import nnrun; nnrun.train({JOB})", stderr=theirs, env=os.environ | {"TERM": "xterm"})
    assert b"\r[################] epoch 3/3" in os.read(ours, 1 << 16)


def test_a_notebook_gets_one_bar(monkeypatch, capsys):
    calls = []
    bar = types.SimpleNamespace(update=lambda shown, raw: calls.append(("update", shown)))
    ipython = types.SimpleNamespace(get_ipython=lambda: types.SimpleNamespace(kernel=None))
    display = types.SimpleNamespace(display=lambda it, **_: calls.append(("new", it)) or bar)
    monkeypatch.setitem(sys.modules, "IPython.display", display)
    monkeypatch.setitem(sys.modules, "IPython", ipython)
    nnrun.train(JOB | {"data.train": table()})
    assert [kind for kind, _ in calls] == ["new"] + ["update"] * (len(calls) - 1)
    assert '<progress value="1.000">' in calls[-1][1]["text/html"]
    assert capsys.readouterr().err == ""


def test_the_import_loads_no_heavy_package():
    script = "import nnrun, sys; assert 'numpy' not in sys.modules; nnrun.train, nnrun.__version__;"
    assert python(script + "assert not {'pandas', 'sklearn'} & set(sys.modules)").returncode == 0


def test_the_manuals_examples_run():
    write_csv(table(), "table.csv")
    page = (Path(__file__).parents[2] / "docs/python.md").read_text()
    blocks = re.findall(r"^```python\n(.*?)^```", page, flags=re.M | re.S)
    assert blocks
    pytest.importorskip("pandas")
    exec("".join(blocks), {})
