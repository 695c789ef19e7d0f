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


@pytest.mark.parametrize("readout", ["last", "mean"])
def test_onnx_gives_nan_for_a_sequence_too_short_to_convolve(nnrun, readout):
    runtime = pytest.importorskip("onnxruntime")
    conv = '[{size=3,kernel=3,stride=2,padding="valid"},{size=2,kernel=2,pool=2}]'
    rows = [[*row, index // 10 if index > 1 else -1] for index, row in enumerate(nnrun.rows)]
    nnrun.write_table("data.csv", ["a", "b", "y", "run"], [[a, b, s, s] for a, b, _, s in rows])
    keys = {"model__conv": conv, "model__readout": readout, "data__sequence": "run"}
    done = nnrun("job.toml", "--out=run", data__validation=0, data__test=0, **keys)
    assert "1 training sequence shorter than the 5 steps that model.conv takes" in done.stderr
    nnrun("export", "run", "net.onnx")
    session = runtime.InferenceSession("net.onnx")
    for steps in range(1, 7):
        (outputs,) = session.run(None, {"inputs": np.ones((2, steps, 2), np.float32)})
        assert np.isnan(outputs).tolist() == [[steps < 5]] * 2
