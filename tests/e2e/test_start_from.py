"""`model.start_from` and `train.freeze`."""

import json
import math
import random
import shutil
from pathlib import Path

import pytest

load_file = pytest.importorskip("safetensors.numpy").load_file

STORED = Path(__file__).parents[1] / "compatibility/arithmetic-1"
BRIEF = {"train__optimizer": "adam", "train__epochs": 3}
KINDS = {
    "ensemble": {"model__hidden": 5, "ensemble__members": 3, **BRIEF},
    "per_target": {"model__hidden": 5, "ensemble__per_target": "true", **BRIEF},
    "search": {"train__epochs": 3, "search__folds": 2},
    "embedding": {"model__hidden": 5, "model__embedding": "periodic", **BRIEF},
    "taps": {"model__delays": "0:5", "model__conv": "{size=3,kernel=3}", **BRIEF},
    "gru": {"model__cell": "gru", "model__hidden": 4, "train__window": 20, **BRIEF},
    "narx": {"model__feedback": "1:2", "model__hidden": 4, "train__epochs": 3},
}


def write_rig(nnrun, name, count, shift=0.0, sites="bd", header="a,b,site,y,z"):
    draw, rows = random.Random(name), []
    for _ in range(count):
        a, b, site = draw.uniform(-2, 2), draw.uniform(-2, 2), draw.choice(sites)
        y = math.sin(2 * a) + a * b / 4 + shift + (site == "c")
        rows.append([a, b, site, y, a - b][: header.count(",") + 1])
    nnrun.write_table(name, header.split(","), rows)


def train(nnrun, file, out, *words, status=0, **keys):
    done = nnrun(file, "--backend=cpu", "--threads=1", "--json", f"--out={out}", *words,
                 status=status, **keys)  # fmt: skip
    return json.loads(done.stdout) if status == 0 else done.stderr


def adapt(nnrun, file, *words, **keys):
    return train(nnrun, file, "new", *words, model__start_from="old", **keys)


def numbers(nnrun, model, file):
    return [float(cell) for row in nnrun.predict(model, file)[1:] for cell in row if cell]


@pytest.mark.parametrize("kind", KINDS)
def test_it_starts_where_the_model_stood_even_with_new_categories(nnrun, kind):
    write_rig(nnrun, "a.csv", 120)
    write_rig(nnrun, "b.csv", 80, shift=1, sites="abcd")
    train(nnrun, "a.csv", "old", "--targets=y,z", **KINDS[kind])
    adapt(nnrun, "b.csv", train__epochs=0, model__bounds="{}")
    assert nnrun.predict("new", "b.csv")[0] == nnrun.predict("old", "b.csv")[0]
    assert numbers(nnrun, "new", "b.csv") == pytest.approx(numbers(nnrun, "old", "b.csv"), abs=1e-5)
    summary = adapt(nnrun, "b.csv", "--overwrite", train__epochs=5)
    assert summary["metrics"]["train"]["rmse"] < summary["metrics_before"]["train"]["rmse"]
    nnrun("verify", "new")
    longer = train(nnrun, "b.csv", "longer", model__start_from="old", train__epochs=7)
    assert nnrun.resume("new", train__epochs=7)["fingerprint"] == longer["fingerprint"]


def test_a_state_space_model(nnrun):
    train(nnrun, "data.csv", "old", "--targets=y", model__kind="state_space", train__epochs=2)
    adapt(nnrun, "data.csv", train__epochs=0)
    assert nnrun.predict("new", "data.csv") == nnrun.predict("old", "data.csv")
    adapt(nnrun, "data.csv", "--overwrite", train__epochs=2)


@pytest.mark.parametrize("name", ["dense", "classifier", "ensemble", "gru", "lstm", "narx"])
def test_a_model_of_the_first_format(nnrun, name):
    shutil.copy(STORED / "data.csv", "stored.csv")
    shutil.copy(STORED / name / "model.safetensors", "old")
    adapt(nnrun, "stored.csv", train__epochs=0)
    before, after = load_file("old"), load_file("new/model.safetensors")
    assert all((before[it] == after[it]).all() for it in before)
    assert nnrun.predict("new", "stored.csv") == nnrun.predict("old", "stored.csv")


def test_a_few_rows_adapt_a_model_and_teach_it_a_category(nnrun):
    write_rig(nnrun, "a.csv", 600, header="a,b,site,y")
    write_rig(nnrun, "b.csv", 50, shift=0.5, sites="bc", header="p,b,site,load")
    write_rig(nnrun, "test.csv", 200, shift=0.5, sites="bc", header="p,b,site,load")
    train(nnrun, "a.csv", "old", "--targets=y", model__hidden=16)
    words = ["b.csv", "--targets=load", "--inputs=site,b,p", "--backend=cpu", "--out=new"]
    said = nnrun(*words, model__start_from="old", model__hidden=16, data__test="test.csv")
    text = " ".join((said.stderr + said.stdout).split())
    assert 'start at 0: "c"' in text and "p for a, load for y" in text and "before rmse 1." in text
    assert json.loads(Path("new/run.json").read_text())["metrics"]["test"]["rmse"] < 0.3


@pytest.mark.parametrize("keys", [{"model__hidden": 8}, KINDS["search"]], ids=["named", "search"])
def test_a_new_class_is_learned_and_an_absent_one_stays(nnrun, keys):
    def write(name, labels):
        rows = [[labels[i % 2] + i / 400, labels[i % 2]] for i in range(120)]
        nnrun.write_table(name, ["a", "y"], [[a, f"class {y}"] for a, y in rows])

    write("a.csv", [0, 2])
    write("b.csv", [1, 2])
    train(nnrun, "a.csv", "old", "--targets=y", **keys)
    summary = adapt(nnrun, "b.csv")
    assert summary["metrics_before"]["test"]["accuracy"] <= 0.6
    assert summary["metrics"]["test"]["accuracy"] == 1
    assert len(nnrun.predict("new", "b.csv", "--probabilities")[0]) == 4


def test_the_new_house_may_lack_an_appliance(nnrun):
    write_rig(nnrun, "a.csv", 120)
    write_rig(nnrun, "b.csv", 80, header="a,b,site,y")
    train(nnrun, "a.csv", "old", "--targets=y,z", model__hidden=5, **BRIEF)
    adapt(nnrun, "b.csv", train__freeze="layer1", **BRIEF)
    before, after = nnrun.predict("old", "b.csv"), nnrun.predict("new", "b.csv")
    assert [row[1] for row in before] == [row[1] for row in after] and before != after


@pytest.mark.parametrize("optimizer", ["adamw", "sgd", "lm", "lbfgs", "scg", "rprop"])
def test_frozen_layers_keep_their_bits_on_every_backend(nnrun, optimizer):
    train(nnrun, "data.csv", "old", "--targets=y", model__hidden="4,3", **BRIEF)
    keys = {"train__freeze": "layer2", "train__optimizer": optimizer, "train__epochs": 3}
    summary = adapt(nnrun, "data.csv", **keys)
    before, after = load_file("old/model.safetensors"), load_file("new/model.safetensors")
    kept = {name for name in before if (before[name] == after[name]).all()}
    assert kept == {"layer2.weight", "layer2.bias"}
    other = json.loads(nnrun("new/job.toml", "--json", "--backend=reference").stdout)
    assert other["fingerprint"] == summary["fingerprint"]


def test_what_contradicts_the_model_is_refused(nnrun):
    train(nnrun, "data.csv", "old", "--targets=y", model__hidden=4, **BRIEF)
    for keys, cause in [
        ({"model__hidden": 5}, "isn't the one that the job describes"),
        ({"model__delays": "0:1"}, "has another value"),
        ({"data__inputs": "a"}, "list as many"),
        ({"data__categorical": "a"}, "takes numbers"),
        ({"data__scale": "minmax"}, "scaling comes from"),
        ({"search__folds": 3}, "settles the network"),
        ({"train__freeze": "layer3"}, "the network has layer1, layer2"),
        ({"train__freeze": "layer1,layer2"}, "no layer to train"),
        ({"train__freeze": "layer1", "train__optimizer": "lm_bayes"}, "use lm"),
    ]:
        assert cause in adapt(nnrun, "data.csv", status=2, **keys)
    before = Path("old/model.safetensors").read_bytes()
    train(nnrun, "data.csv", "old", "--overwrite", model__start_from="old", status=2)
    assert Path("old/model.safetensors").read_bytes() == before
    adapt(nnrun, "data.csv", **BRIEF)
    train(nnrun, "data.csv", "old", "--targets=y", "--overwrite", model__hidden=4, seed=2, **BRIEF)
    assert "isn't the model.start_from" in nnrun("resume", "new", status=2).stderr
