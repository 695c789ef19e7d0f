#!/usr/bin/env python3
"""Records runs that leave nearly all to a release's defaults, into defaults-VERSION beside this
file. Later releases have other defaults, and must still go on with these."""

import argparse
import json
import math
import shutil
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
MORE = ["--set=train.epochs=110", "--set=train.patience=0"]
SOUND_RUNS = {
    "defaults": "plain.csv --targets=y",
    "classes": "plain.csv --targets=label",
    "sgd": "plain.csv --targets=y --set=train.optimizer=sgd",
    "dropout": "plain.csv --targets=y --set=model.dropout=0.2 --set=train.schedule=cosine",
    "by-time": "log.csv --targets=y --inputs=a --set=data.time=date --set=data.split=time",
    "parts": "part*.csv --targets=y,b --inputs=a --set=ensemble.per_target=true",
}
# These rest on a rule that release 0.1 had wrong.
FAULTY_RUNS = {
    "coded": "log.csv --targets=coded --inputs=a",
    "identifier": "log.csv --targets=y --set=data.ignore=coded",
    "lost-past": "log.csv --targets=y --inputs=a --set=model.delays=0:3",
    "dated": "log.csv --targets=y --inputs=a",
}


def data_of(run: str) -> str:
    return (SOUND_RUNS | FAULTY_RUNS)[run].split()[0].replace("*", "9")


def write_tables(folder: Path) -> None:
    plain, log = ["a,b,label,y"], ["date,id,a,coded,y"]
    for row in range(60):
        a, b = round(math.sin(row * row), 3), round(math.cos(7 * row), 3)
        y = round(a + b * b + math.sin(31 * row) / 9, 3)
        plain.append(f"{a},{b},{'high' if y > 0.5 else 'low'},{y}")
        date = f"2024-{row // 30 + 4:02}-{row % 30 + 1:02}"
        log.append(f"{date},{100 + row},{a},{-9999 if row % 7 == 3 else 2 * a},{y}")
    tables = {"plain": plain, "log": log, "part9": plain[:31], "part10": plain[:1] + plain[31:]}
    for name, lines in tables.items():
        (folder / f"{name}.csv").write_text("\n".join(lines) + "\n")


def record(program: Path, folder: Path) -> str:
    """Gives the release's version."""

    def nnrun(*words: str) -> str:
        return subprocess.check_output([program, *words, "--quiet"], cwd=folder, text=True)

    write_tables(folder)
    for name, words in (SOUND_RUNS | FAULTY_RUNS).items():
        run = folder / name
        summary = json.loads(
            nnrun(*words.split(), "--backend=reference", "--json", f"--out={name}")
        )
        (run / "report.html").unlink()
        (run / "answers.csv").write_text(nnrun("predict", name, data_of(name)))
        if name in SOUND_RUNS:
            shutil.copytree(run, folder / "longer")
            longer = json.loads(nnrun("resume", "longer", "--json", *MORE))
            (run / "resumed.sha256").write_text(longer["fingerprint"] + "\n")
            shutil.rmtree(folder / "longer")
    return str(summary["nnrun_version"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nnrun", type=Path, help="the released program")
    with tempfile.TemporaryDirectory() as scratch:
        version = record(parser.parse_args().nnrun.resolve(), Path(scratch))
        shutil.copytree(scratch, HERE / f"defaults-{version}")


if __name__ == "__main__":
    main()
