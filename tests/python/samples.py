"""Small data and jobs."""

import nnrun
import numpy as np

CPU = {"backend.name": "cpu", "backend.threads": 1}
BRIEF = {**CPU, "model.hidden": [4], "train.optimizer": "adam", "train.epochs": 3}


def table(rows=120):
    draw = np.random.default_rng(0)
    a, b = draw.uniform(-2, 2, rows), draw.uniform(0, 50, rows)
    return {"a": a, "b": b, "y": 10 * np.sin(a) + b / 5 + draw.normal(size=rows)}


def plant(rows=300):
    u, y = np.random.default_rng(1).normal(size=rows), np.zeros(rows)
    for step in range(1, rows):
        y[step] = 0.7 * y[step - 1] + np.tanh(u[step - 1])
    return {"u": u, "y": y}


def matrix(columns, *names):
    return np.column_stack([columns[name] for name in names or columns])


def write_csv(columns, file="data.csv"):
    np.savetxt(file, matrix(columns), "%.17g", ",", header=",".join(columns), comments="")


def fit(source, keys=None, **options):
    return nnrun.train({"data.train": source, **BRIEF}, keys, quiet=True, **options)


def printed_columns(text):
    return np.genfromtxt(text.replace("\n\n", "\nnan\n").splitlines(), delimiter=",", names=True)
