"""`nnrun import`: MATLAB's networks give MATLAB's outputs, or are refused by name."""

import json
from pathlib import Path

import pytest

np = pytest.importorskip("numpy")
from mat_files import Object, mat_bytes  # noqa: E402
from matlab_networks import KINDS, random_network, simulate  # noqa: E402

REAL = Path(__file__).resolve().parents[3] / "shared/data/matlab"


def outputs(nnrun, net, x):
    """The imported model's, NaN in the warm-up. An open loop's last input is the outputs."""
    last = np.ravel(net["inputs"])[-1]
    fed = int(np.sum(last["size"])) if np.size(last["feedbackOutput"]) else 0
    names = [f"x{i + 1}" for i in range(x.shape[1] - fed)] + [f"y{i + 1}" for i in range(fed)]
    nnrun.write_table("x.csv", names, x.tolist())
    has_classes = np.ravel(net["layers"])[-1]["transferFcn"] == "softmax"
    options = ["--one-step"] * (fed > 0) + ["--probabilities"] * has_classes
    header, *rows = nnrun.predict("net.safetensors", "x.csv", *options)
    count = int(np.sum(np.ravel(net["outputs"])[-1]["size"]))
    places = [header.index(f"{'p_' if has_classes else 'y'}{i + 1}") for i in range(count)]
    return np.array([[float(row[i] or "nan") for i in places] for row in rows])


def check(nnrun, net, x, warmup):
    given, expected = outputs(nnrun, net, x), simulate(net, x)
    assert np.isnan(given[:warmup]).all()
    assert np.max(abs(given - expected)[warmup:]) < 1e-12 * np.max(abs(expected))


@pytest.mark.parametrize("kind", KINDS)
def test_a_random_network_gives_its_outputs(nnrun, kind):
    for seed in range(4):
        draw = np.random.default_rng([seed, KINDS.index(kind)])
        net = random_network(kind, draw)
        Path("net.mat").write_bytes(mat_bytes({"net": net}, packed=seed % 2))
        nnrun("import", "net.mat", "net.safetensors")
        x = draw.normal(0, 1, (12, sum(it["size"] for it in net.fields["inputs"])))
        check(nnrun, net.fields, x, {"narxnet": 3, "narnet": 2, "closeloop": 2}.get(kind, 0))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("optimizer", ["adam", "lm"])
def test_start_from_trains_an_imported_network_on(nnrun, kind, optimizer):
    draw = np.random.default_rng([5, KINDS.index(kind)])
    net = random_network(kind, draw)
    Path("net.mat").write_bytes(mat_bytes({"net": net}))
    nnrun("import", "net.mat", "net.safetensors")
    x = draw.normal(0, 1, (200, sum(it["size"] for it in net.fields["inputs"])))
    outputs(nnrun, net.fields, x)
    header = [it for it in Path("x.csv").read_text().split()[0].split(",") if it[0] == "x"]
    # The same network after a drift in its weights.
    for weights in [*net.fields["IW"].flat, *net.fields["LW"].flat]:
        weights += draw.normal(0, 0.05, weights.shape)
    y = simulate(net.fields, x)
    if kind == "patternnet":
        y = y.argmax(axis=1, keepdims=True) + 1
    names = ["y1"] if kind == "patternnet" else ["y1", "y2", "y3"]
    rows = [[*it[: len(header)], *own] for it, own in zip(x.tolist(), y.tolist(), strict=True)]
    nnrun.write_table("new.csv", header + names, rows)
    if kind == "patternnet" and optimizer == "lm":
        optimizer = "scg"
    keys = {"train__optimizer": optimizer, "train__epochs": 10, "data__validation": 0}
    done = nnrun("new.csv", "--json", "--backend=cpu", "--threads=1", data__test=0,
                 model__start_from="net.safetensors", **keys)  # fmt: skip
    summary, score = json.loads(done.stdout), "log_loss" if kind == "patternnet" else "rmse"
    stored = json.loads(nnrun("evaluate", "net.safetensors", "new.csv", "--json").stdout)
    assert summary["metrics_before"]["train"][score] == pytest.approx(stored[score], rel=1e-9)
    assert summary["metrics"]["train"][score] < stored[score]


def test_removedelay_is_undone(nnrun):
    net = random_network("narxnet", np.random.default_rng(1))
    Path("net.mat").write_bytes(mat_bytes({"net": net}))
    nnrun("import", "net.mat", "usual.safetensors")
    net.fields["outputs"][0, -1]["feedbackDelay"] = 1
    for settings in net.fields["inputWeights"][0]:
        settings["delays"] -= 1
    Path("net.mat").write_bytes(mat_bytes({"net": net}))
    assert "removedelay" in nnrun("import", "net.mat", "early.safetensors").stdout
    assert Path("early.safetensors").read_bytes() == Path("usual.safetensors").read_bytes()


def refusal(nnrun, variables, source="net.mat"):
    Path("net.mat").write_bytes(mat_bytes(variables))
    message = nnrun("import", source, "net.safetensors", status=2).stderr
    assert not Path("net.safetensors").exists()
    return message


@pytest.mark.parametrize(
    ("part", "key", "value", "cause"),
    [
        ("layers", "transferFcn", "hardlim", "net.layers{1} has the transferFcn hardlim"),
        ("layers", "transferFcn", "softmax", "in a hidden layer"),
        ("layers", "netInputFcn", "netprod", "netInputFcn netprod"),
        ("layers", "size", 0, "train or configure"),
        ("layers", "size", 99, "doesn't have the size"),
        ("inputWeights", "weightFcn", "dist", "net.inputWeights{1,1} has the weightFcn dist"),
        ("inputWeights", "delays", -1, "-1 where a whole number"),
        ("inputs", "processFcns", ["lvqoutputs"], "net.inputs{1} is processed by lvqoutputs"),
    ],
)
def test_what_cannot_be_converted_is_named(nnrun, part, key, value, cause):
    net = random_network("fitnet", np.random.default_rng(0))
    np.ravel(net.fields[part])[0][key] = value
    assert cause in refusal(nnrun, {"net": net})


def test_one_of_several_networks_is_named(nnrun):
    net = random_network("fitnet", np.random.default_rng(0))
    variables = {"first": net, "results": {"nets": [1, net]}}
    assert "first, results.nets{2}; name one as in net.mat:first" in refusal(nnrun, variables)
    assert "objects of class tree" in refusal(nnrun, {"t": Object("tree", {"a": 1})})
    Path("net.mat").write_bytes(mat_bytes(variables))
    assert "results.nets{2}" in nnrun("import", "net.mat:results.nets{2}", "a.safetensors").stdout
    assert "ends in .safetensors" in nnrun("import", "net.mat:first", "net.mat", status=2).stderr


def plain(value):
    """What SciPy loads, with dicts for structs and str for text."""
    if not isinstance(value, np.ndarray):
        return value
    if value.dtype.names:
        return {name: plain(value[name].flat[0]) for name in value.dtype.names if value.size}
    if value.dtype.kind == "U":
        return "".join(value)
    return np.frompyfunc(plain, 1, 1)(value) if value.dtype == object else value


def test_scipy_reads_the_networks_that_these_tests_write(tmp_path):
    net = random_network("layrecnet", np.random.default_rng(0))
    (tmp_path / "net.mat").write_bytes(mat_bytes({"net": net}))
    loaded = pytest.importorskip("scipy.io").loadmat(tmp_path / "net.mat")["net"]
    assert loaded.classname == "network"
    assert np.array_equal(plain(loaded)["LW"][0, 0], net.fields["LW"][0, 0])


@pytest.mark.filterwarnings("ignore:Duplicate variable name")
@pytest.mark.parametrize(
    ("file", "name", "warmup"),
    [
        ("turning_with_outputs", "fg", 0),
        ("dcv_soc", "net1", 0),
        ("patternnet", "net", 0),
        ("narx_2014", "net", 26),
    ],
)
def test_networks_that_matlab_saved(nnrun, file, name, warmup):
    if not REAL.is_dir():
        pytest.skip(f"there is no folder {REAL}")
    stored = pytest.importorskip("scipy.io").loadmat(REAL / f"{file}.mat")
    net = plain(stored[name])
    nnrun("import", REAL / f"{file}.mat", "net.safetensors")
    low, high = np.concatenate([it["range"] for it in net["inputs"].flat]).T.astype(float)
    check(nnrun, net, np.random.default_rng(0).uniform(low, high, (60, len(low))), warmup)
    if "fg_outputs" in stored:
        given = np.array(nnrun.predict("net.safetensors", f"{REAL / file}.mat:i")[1:], float)
        assert np.max(abs(given.T / stored["fg_outputs"] - 1)) < 1e-12
