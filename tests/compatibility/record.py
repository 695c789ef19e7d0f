#!/usr/bin/env python3
"""Records the runs that later versions are held to, into arithmetic-N beside this file."""

import argparse
import json
import shutil
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
EPOCHS, RESUMED_EPOCHS = 3, 6
COMMON = f"data.inputs=a,b model.hidden=3 train.epochs={EPOCHS} backend.name=reference"
RUNS = {
    "dense": "data.targets=y train.optimizer=lm data.scale=minmax",
    "ensemble": "data.targets=y,z train.optimizer=rprop model.activation=gelu "
    "ensemble.members=2 ensemble.per_target=true",
    "classifier": "data.inputs=a,b,kind data.targets=label train.optimizer=scg",
    "narx": "data.targets=z train.optimizer=lm_bayes model.delays=0:1 model.feedback=1:2",
    "gru": "data.targets=z train.optimizer=lbfgs model.cell=gru data.sequence=run",
    "lstm": "data.targets=kind train.optimizer=adam model.cell=lstm model.readout=last "
    "model.dropout=0.2 data.sequence=run train.batch=4",
}


def prediction(run: Path) -> list[str]:
    """The arguments that give a run's answers.csv."""
    words = ["predict", str(run), str(run.parent / "data.csv")]
    return [*words, "--probabilities"] if run.name in ("classifier", "lstm") else words


def table() -> str:
    """Twelve sequences of five steps."""
    lines, z = ["run,a,b,kind,y,z,label"], 0
    for row in range(60):
        a, b = row * 37 % 23 - 11, row * row % 17
        y, z = a * b + 3 * b, z // 2 + a
        kind = ["odd", "even"][row // 5 % 2]
        label = "low" if y < 0 else "middle" if y < 50 else "high"
        lines.append(f"{row // 5},{a},{b},{kind},{y},{z},{label}")
    return "\n".join(lines) + "\n"


def record(program: Path, folder: Path) -> int:
    """Gives the arithmetic version."""

    def nnrun(*words: str) -> str:
        return subprocess.check_output([program, *words, "--quiet"], cwd=folder, text=True)

    (folder / "data.csv").write_text(table())
    for name, keys in RUNS.items():
        settings = [f"--set={key}" for key in f"{COMMON} {keys}".split()]
        start = ["data.csv", *settings, "--json"]
        summary = json.loads(nnrun(*start, f"--out={name}"))
        longer = nnrun(*start, "--out=longer", f"--set=train.epochs={RESUMED_EPOCHS}")
        shutil.rmtree(folder / "longer")
        # No command reads the report.
        (folder / name / "report.html").unlink(missing_ok=True)
        (folder / name / "resumed.sha256").write_text(json.loads(longer)["fingerprint"] + "\n")
        answers = nnrun(*prediction(Path(name)), "--backend=reference")
        (folder / name / "answers.csv").write_text(answers)
    return int(summary["arithmetic_version"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nnrun", type=Path, help="the program")
    parser.add_argument("--anew", action="store_true", help="replace an unreleased version's runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = HERE / f"arithmetic-{record(options.nnrun.resolve(), Path(scratch))}"
        if folder.exists() and not options.anew:
            parser.error(f"{folder.name} exists; new results need a new arithmetic version")
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(scratch, folder)


if __name__ == "__main__":
    main()
