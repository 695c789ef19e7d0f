"""Exported MATLAB functions, run by Octave."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from export_cases import Case, cells, each_case, with_intervals

np = pytest.importorskip("numpy")
from layer_cases import Job, each_model  # noqa: E402
from mat_files import mat_bytes  # noqa: E402

if not shutil.which("octave-cli"):
    pytest.skip("there is no Octave", allow_module_level=True)


@pytest.fixture(scope="module")
def octave():
    """Runs statements in the current folder. Starting takes longer than they do."""
    command = [
        "octave-cli",
        "--norc",
        "--no-history",
        "--quiet",
        "--interactive",
        "--no-line-editing",
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, text=True, **pipes) as process:

        def run(statements):
            process.stdin.write(f"cd('{Path.cwd()}'); clear all; {statements}\ndisp('@end')\n")
            process.stdin.flush()
            lines = []
            while "@end" not in (line := process.stdout.readline()):
                assert line, lines
                lines.append(line)
            return "".join(lines)

        run("PS1('');")
        yield run


class Function:
    def __init__(self, nnrun, octave, *options):
        nnrun("export", "run", "net.m", *options)
        self.octave, text = octave, Path("net.m").read_text()
        inputs, outputs = text[: text.index("\nfunction")].split("% The rows of y")
        self.inputs, self.outputs = (re.findall(r'%   \d+ "(.*)"', it) for it in (inputs, outputs))
        self.has_steps, self.has_feedback = "x sequences" in inputs, "measured" in inputs
        self.warmup = int((re.findall(r"The first (\d+) steps", inputs) or [0])[0])

    def answers(self, sequences, measured=None):
        """Each is steps x inputs, and runs beside itself in reverse, which must not matter."""

        def both(rows):
            return np.stack([rows[::-1].T, rows.T], 2) if self.has_steps else rows.T

        variables = {"x": [both(it) for it in sequences]}
        variables["m"] = [both(it) for it in measured or sequences]
        Path("x.mat").write_bytes(mat_bytes(variables, packed=False))
        call = "net(x{i}, m{i})" if self.has_feedback else "net(x{i})"
        last = "if ndims(y) == 3, y = y(:, :, 2); else y = y(:, 2); end;" * self.has_steps
        loop = f"for i = 1:numel(x), y = {call}; {last} printf('%.17g ', y); end"
        text = self.octave(f"load x.mat; {loop}; disp('');")
        assert re.fullmatch(r"[-+.\de\sNa]*", text), text
        rows = np.array(text.split(), float).reshape(-1, len(self.outputs))
        return rows[~np.isnan(rows[:, 0])]


def assert_agreement(answers, expected, is_f64):
    assert answers.shape == np.shape(expected)
    assert np.max(abs(answers - expected)) <= (1e-11 if is_f64 else 1e-5) * np.max(np.abs(expected))


def check(nnrun, octave, name, *options):
    case, net = Case(nnrun, name), Function(nnrun, octave, *options)

    def tables(names):
        from_one = [it in ("kind", "many") for it in names]
        return [
            np.array([cells(row, names) for row in rows], float) + from_one
            for rows in case.sequences
        ]

    targets = [it for it in net.outputs if it in ("y", "z")]
    for one_step in [[], ["--one-step"]][: 1 + (net.has_feedback and not options)]:
        measured = net.has_feedback and [
            it[: None if one_step else net.warmup] for it in tables(targets)
        ]
        answers = net.answers(tables(net.inputs), measured)
        assert_agreement(answers, case.expected(net.outputs, *options, *one_step)[0], case.is_f64)


@each_case
def test_agrees_with_predict(nnrun, octave, name):
    check(nnrun, octave, name)


@with_intervals
def test_intervals_agree_with_predict(nnrun, octave, name):
    check(nnrun, octave, name, "--interval=0.8")


@each_model
def test_layers_agree_with_predict(nnrun, octave, name):
    job = Job(nnrun, name)
    keys = {
        "train__epochs": 1,
        "train__learning_rate": 0.02,
        "ensemble__members": 1 + len(name) % 2,
    }
    nnrun.train("--out=run", precision="f64", **keys)
    net = Function(nnrun, octave)
    x, y = ([job.x], [job.y]) if job.takes_images else (job.x, job.y)
    answers = net.answers([it.reshape(len(it), -1) for it in x], [it[: net.warmup] for it in y])
    assert_agreement(answers, job.predictions(nnrun), True)


def test_names_stay_text_and_own_code_stays(nnrun, octave):
    nnrun.write_table("data.csv", ["a\n%{\nexit", "b'", "y"], nnrun.rows)
    nnrun.train("--out=run")
    assert Function(nnrun, octave).answers([np.ones((3, 2))]).shape == (3, 1)
    assert "has 3 rows, and the network has 2 inputs" in octave("net(ones(3, 2))")
    assert "the file names the function" in nnrun("export", "run", "my-net.m", status=2).stderr
    Path("mine.m").write_text("function mine\n")
    assert "nnrun didn't write it" in nnrun("export", "run", "mine.m", status=2).stderr
