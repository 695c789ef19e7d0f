"""Exported ONNX, checked by ONNX and run by ONNX Runtime."""

import json
import subprocess

import pytest
from export_cases import Case, cells, each_case, with_intervals

np = pytest.importorskip("numpy")
onnx = pytest.importorskip("onnx")
runtime = pytest.importorskip("onnxruntime")


class Session:
    def __init__(self, nnrun, *options):
        command = nnrun.command("export", "run", "net.onnx", *options)
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        onnx.checker.check_model("net.onnx", full_check=True)
        settings = runtime.SessionOptions()
        settings.intra_op_num_threads = 1
        self.session = runtime.InferenceSession("net.onnx", settings)
        metadata = self.session.get_modelmeta().custom_metadata_map
        self.inputs, self.outputs, self.warmup = (
            json.loads(metadata[key]) for key in ["inputs", "outputs", "warmup"]
        )
        self.measured = [name.removesuffix("_low").removesuffix("_high") for name in self.outputs]
        self.ports = self.session.get_inputs()
        self.type = np.float64 if "double" in self.ports[0].type else np.float32

    def answers(self, rows, one_step):
        """A sequence runs beside itself in reverse, which must not matter."""

        def both(names):
            table = np.array([cells(row, names) for row in rows], self.type)
            return np.stack([table[::-1], table])

        if len(self.ports[0].shape) == 2:
            return self.session.run(None, {"inputs": both(self.inputs)[1]})[0]
        feed = {"inputs": both(self.inputs)}
        if len(self.ports) == 2:
            feed["measured"] = both(self.outputs[: self.ports[1].shape[-1]])
            feed["measured"] = feed["measured"][:, : None if one_step else self.warmup]
        outputs = self.session.run(None, feed)[0]
        return outputs[1:] if outputs.ndim == 2 else outputs[1, self.warmup :]

    def check(self, case, *options):
        expected = np.array(case.expected(self.outputs, *options)[0])
        one_step = "--one-step" in options
        answers = np.concatenate([self.answers(rows, one_step) for rows in case.sequences])
        ranges = 1
        if not case.has_classes:
            targets = [cells(row, self.measured) for rows in case.sequences for row in rows]
            ranges = np.nanmax(targets, axis=0) - np.nanmin(targets, axis=0)
        assert answers.shape == expected.shape
        assert np.max(np.abs(answers - expected) / ranges) < 1e-5


@each_case
def test_agrees_with_predict(nnrun, name):
    case, session = Case(nnrun, name), Session(nnrun)
    assert (session.type is np.float64) == case.is_f64
    session.check(case)
    if case.has_feedback:
        session.check(case, "--one-step")


@with_intervals
def test_intervals_agree_with_predict(nnrun, name):
    case, session = Case(nnrun, name), Session(nnrun, "--interval=0.8")
    assert session.outputs == ["y", "z", "y_low", "z_low", "y_high", "z_high"]
    session.check(case, "--interval=0.8")


@pytest.mark.parametrize(
    ("name", "option", "bits"),
    [("custom", "--double", 64), ("activations_f64", "--precision=f32", 32)],
)
def test_other_types(nnrun, name, option, bits):
    case, session = Case(nnrun, name), Session(nnrun, option)
    assert np.finfo(session.type).bits == bits
    session.check(case)
