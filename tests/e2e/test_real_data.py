"""The examples on public data reach their figures, as medians of the seeds 1 to 3."""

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


def median(nnrun, example, metric, **keys):
    job = ROOT / "examples" / example / "job.toml"
    runs = [nnrun(job, "--json", "--backend=cpu", seed=seed, **keys) for seed in (1, 2, 3)]
    figures = [json.loads(run.stdout)["metrics"]["test"][metric] for run in runs]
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
    assert median(nnrun, "cascaded-tanks", "rmse", data__train=file, data__test__file=file) <= 0.43
