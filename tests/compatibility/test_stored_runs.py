"""Run folders of format 1, which record.py made on x86-64. Every later version must open them all,
and must repeat those of its own arithmetic version to the bit."""

import csv
import ctypes
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from record import HERE, RESUMED_EPOCHS, RUNS, prediction

VERSIONS = {int(it.name.split("-")[1]): it for it in HERE.glob("arithmetic-*")}
LATEST = VERSIONS[max(VERSIONS)]
ALL_RUNS = [
    pytest.param(it.parent, id=str(it.parent.relative_to(HERE)))
    for it in sorted(HERE.glob("arithmetic-*/*/run.json"))
]


def cells(table):
    def value(cell):
        try:
            return float(cell)
        except ValueError:
            return cell

    return [value(cell) for row in csv.reader(table.splitlines()) for cell in row]


def exported(nnrun, run):
    nnrun("export", run, "net.c", "--double")
    compiler = os.environ.get("CC", "cc")
    # A library's path is loaded only once in a process, and each test has its own folder.
    library = Path("net.so").resolve()
    subprocess.run(
        [compiler, "-std=c99", "-shared", "-fPIC", "net.c", "-lm", "-o", library], check=True
    )
    return ctypes.CDLL(library)


@pytest.mark.parametrize("run", ALL_RUNS)
def test_every_stored_model_predicts_and_exports(nnrun, run):
    answers = nnrun(*prediction(run), "--backend=reference")
    assert cells(answers) == pytest.approx(cells((run / "answers.csv").read_text()), abs=1e-3)
    assert exported(nnrun, run).net_self_test() == 0


@pytest.mark.parametrize("name", ["dense", "ensemble"])
def test_exported_c_gives_the_stored_answers(nnrun, name):
    net = exported(nnrun, LATEST / name)
    rows = csv.DictReader((LATEST / "data.csv").read_text().splitlines())
    answers = csv.DictReader((LATEST / name / "answers.csv").read_text().splitlines())
    for row, answer in zip(rows, answers, strict=True):
        stored = [float(answer[target]) for target in "yz" if target in answer]
        out = (ctypes.c_double * len(stored))()
        net.net_predict((ctypes.c_double * 2)(float(row["a"]), float(row["b"])), out)
        assert list(out) == stored


@pytest.mark.parametrize("backend", ["reference", "cpu"])
@pytest.mark.parametrize("name", RUNS)
def test_results_change_only_with_the_arithmetic_version(nnrun, name, backend):
    if not nnrun("--complete", "--backend", backend):
        pytest.skip(f"the {backend} backend wasn't built")
    run = shutil.copytree(LATEST, Path("stored")) / name
    option = f"--backend={backend}"
    assert nnrun(*prediction(run), option) == (run / "answers.csv").read_text()

    verified = json.loads(nnrun("verify", run, option, "--json"))
    assert verified["arithmetic_version"] == max(VERSIONS), "a new version needs record.py"
    assert (
        verified["run"]["fingerprint"] == json.loads((run / "run.json").read_text())["fingerprint"]
    )

    resumed = nnrun("resume", run, option, "--json", f"--set=train.epochs={RESUMED_EPOCHS}")
    assert json.loads(resumed)["fingerprint"] == (run / "resumed.sha256").read_text().strip()
