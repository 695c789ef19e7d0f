"""The examples on public data reach their figures; lone networks as medians of three seeds."""

import json
import statistics
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT.parent / "shared/data"
if not DATA.is_dir():
    pytest.skip(f"there is no folder {DATA}", allow_module_level=True)


def figure(nnrun, example, metric, **keys):
    run = nnrun(ROOT / "examples" / example / "job.toml", "--json", "--backend=cpu", **keys)
    return json.loads(run.stdout)["metrics"]["test"][metric]


def median(nnrun, example, metric, **keys):
    figures = [figure(nnrun, example, metric, seed=seed, **keys) for seed in (1, 2, 3)]
    print(example, metric, figures)
    return statistics.median(figures)


def test_uk_dale(nnrun):
    june, july = DATA / "ukdale_2013-06.csv.gz", DATA / "ukdale_2013-07.csv.gz"
    assert median(nnrun, "uk-dale", "rmse", data__train=june, data__test=july) <= 86


def test_japanese_vowels(nnrun):
    converter = ROOT / "examples/japanese-vowels/ts_to_csv.py"
    for part in ("TRAIN", "TEST"):
        table = subprocess.check_output(
            [sys.executable, converter, DATA / f"JapaneseVowels_{part}.ts"]
        )
        Path(part).write_bytes(table)
    assert (
        median(nnrun, "japanese-vowels", "accuracy", data__train="TRAIN", data__test="TEST") >= 0.95
    )


def test_cascaded_tanks(nnrun):
    file = DATA / "cascaded_tanks.csv"
    keys = {"data__train": file, "data__test__file": file}
    assert figure(nnrun, "cascaded-tanks", "rmse", **keys) <= 0.31


@pytest.mark.parametrize(("table", "limit"), [("concrete", 4.82), ("energy", 0.54)])
def test_uci_regression(nnrun, table, limit):
    pytest.importorskip("numpy")
    script = ROOT / "examples/uci-regression/splits.py"
    words = [DATA / f"{table}.txt", "--splits=2", f"--nnrun={nnrun.program}"]
    assert float(subprocess.check_output([sys.executable, script, *words]).split()[-1]) < limit
