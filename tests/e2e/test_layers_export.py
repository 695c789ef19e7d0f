"""Exports of networks with convolutions, normalization and residual connections."""

import pytest

np = pytest.importorskip("numpy")
from layer_cases import Job, each_model  # noqa: E402
from test_export_c import Net  # noqa: E402

LOOK_AHEAD = ["steps_same", "steps_same_mean"]


def trained(nnrun, name, precision, members):
    job = Job(nnrun, name)
    keys = {"train__epochs": 2, "train__learning_rate": 0.02, "ensemble__members": members}
    nnrun.train("--out=run", precision=precision, **keys)
    return job


def rows_of(x, y, names):
    return [
        dict(zip([*names, "y1", "y2"], [*inputs.ravel(), *targets], strict=True), kind="")
        for inputs, targets in zip(x, y, strict=True)
    ]


@each_model
def test_c_gives_the_bits_of_predict(nnrun, name):
    is_even = len(name) % 2 == 0
    job = trained(nnrun, name, "f32" if is_even else "f64", 2 if is_even else 1)
    if name in LOOK_AHEAD:
        assert 'has padding = "same"' in nnrun("export", "run", "net.c", status=2).stderr
        return
    nnrun("export", "run", "net.c", "--double")
    net = Net("net", "gcc")
    sequences = [(job.x, job.y)] if job.takes_images else zip(job.x, job.y, strict=True)
    answers = [it for x, y in sequences for it in net.answers(rows_of(x, y, net.inputs))]
    assert answers == job.predictions(nnrun).tolist()


@pytest.mark.parametrize("precision, members", [("f32", 1), ("f64", 2)])
@each_model
def test_onnx_agrees_with_predict(nnrun, name, precision, members):
    from test_export_onnx import Session  # It skips where ONNX Runtime is absent.

    job, session = trained(nnrun, name, precision, members), Session(nnrun)
    sequences = [(job.x, job.y)] if job.takes_images else zip(job.x, job.y, strict=True)
    answers = [
        session.answers(rows_of(x, y, session.inputs), False)
        for x, y in sequences
        if len(x) > session.warmup
    ]
    np.testing.assert_allclose(np.concatenate(answers), job.predictions(nnrun), rtol=0, atol=1e-5)
