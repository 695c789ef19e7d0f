#!/usr/bin/env python3
"""Times the Python package: its import, a step beside the command's, and predictions beside
scikit-learn's MLP and ONNX Runtime. Each figure is the least of several turns, taken in rotation.

It uses the package and the command in build/, unless `nnrun` can be imported as it is."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

BUILT = Path(__file__).resolve().parents[2] / "build/python"
sys.path.append(str(BUILT))
import nnrun  # noqa: E402

PACKAGE = Path(nnrun.__file__).parent
INPUTS, HIDDEN = 8, [32, 32]
NAMES = [f"x{number + 1}" for number in range(INPUTS)]
KEYS = {"backend.name": "cpu", "train.optimizer": "adam", "data.validation": 0, "data.test": 0}


def sample(rows: int) -> tuple[Any, Any]:
    x = np.random.default_rng(0).uniform(-1, 1, (rows, INPUTS))
    return x, np.sin(x).sum(axis=1)


def compare(title: str, ways: dict[str, Callable[[], float]], turns: int, unit: str) -> None:
    scale = {"µs": 1e6, "ms": 1e3}[unit]
    best = np.min([[way() for way in ways.values()] for _ in range(turns)], axis=0)
    print(title, flush=True)
    for name, seconds in zip(ways, best, strict=True):
        print(f"  {name:32}{seconds * scale:10.2f} {unit}", flush=True)


def timed(work: Callable[[], object], calls: int, clock: Callable[[], float]) -> Any:
    def turn() -> float:
        start = clock()
        for _ in range(calls):
            work()
        return (clock() - start) / calls

    return turn


def time_import(options: argparse.Namespace) -> None:
    def seconds(statement: str) -> float:
        clock = f"time.{options.clock.__name__}()"
        script = f"import time; start = {clock}; {statement}; print({clock} - start)"
        path = f"{PACKAGE.parent}:{os.environ.get('PYTHONPATH', '')}"
        environment = os.environ | {"PYTHONPATH": path}
        return float(subprocess.check_output([sys.executable, "-c", script], env=environment))

    statements = ["import nnrun", "from nnrun import train", "import numpy"]
    compare("import", {it: lambda it=it: seconds(it) for it in statements}, options.turns, "ms")


def time_steps(options: argparse.Namespace) -> None:
    x, y = sample(20_000)
    np.save("x.npy", x)
    np.save("y.npy", y)
    for hidden, batch, epochs in [(HIDDEN, 32, 100), ([256, 256], 256, 20)]:
        keys = KEYS | {"model.hidden": hidden, "train.batch": batch, "train.epochs": epochs}
        lines = [f"{key} = {json.dumps(value)}\n" for key, value in keys.items()]
        Path("job.toml").write_text('data.train = { x = "x.npy", y = "y.npy" }\n' + "".join(lines))

        def by_command() -> float:
            words = [PACKAGE / "bin/nnrun", "job.toml", "--json", "--quiet"]
            return float(json.loads(subprocess.check_output(words))["seconds_per_step"])

        def by_python() -> float:
            model = nnrun.train("job.toml", {"data.train": {"x": x, "y": y}}, quiet=True)
            return float(model.summary["seconds_per_step"])

        ways = {"the command": by_command, "Python": by_python}
        compare(f"a step of {hidden} on {batch} rows (wall clock)", ways, options.turns, "µs")


def predictors(has_one_thread: bool) -> tuple[Any, Any, Any]:
    """One shape of network, in f32, three times."""
    import onnxruntime
    from sklearn.neural_network import MLPRegressor
    from threadpoolctl import threadpool_limits

    x, y = sample(2000)
    keys = {"model.hidden": HIDDEN, "model.activation": "relu", "train.epochs": 3}
    model = nnrun.train({"data.train": {"x": x, "y": y}, **KEYS, **keys}, quiet=True)
    model.export("net.onnx")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        peer = MLPRegressor(hidden_layer_sizes=HIDDEN, max_iter=3).fit(x.astype("f4"), y)
    settings = onnxruntime.SessionOptions()
    if has_one_thread:  # Idle threads spin, which CPU time would count.
        model.configure({"backend.threads": 1})
        threadpool_limits(1)
        settings.intra_op_num_threads = 1
    return model, peer, onnxruntime.InferenceSession("net.onnx", settings)


def time_predictions(options: argparse.Namespace) -> None:
    model, peer, session = predictors(options.clock is time.process_time)
    for rows in [1, 100, 10_000, options.rows]:
        x = sample(rows)[0].astype("f4")
        np.testing.assert_allclose(
            model.predict(x), session.run(None, {"inputs": x})[0].ravel(), atol=1e-3
        )
        ways = {
            "nnrun": lambda x=x: model.predict(x),
            "scikit-learn": lambda x=x: peer.predict(x),
            "ONNX Runtime": lambda x=x: session.run(None, {"inputs": x}),
        }
        calls = max(1, 2000 // (1 + rows // 20))
        turns = {name: timed(way, calls, options.clock) for name, way in ways.items()}
        compare(f"predict {rows:,} rows", turns, options.turns, "µs" if rows < 1000 else "ms")


def time_large_inputs(options: argparse.Namespace) -> None:
    import pandas
    import polars

    x, y = sample(options.rows)
    columns = dict(zip([*NAMES, "y1"], [*x.T.copy(), y], strict=True))
    polars.DataFrame(columns).write_csv("rows.csv")
    sources = {
        "arrays": {"x": x, "y": y},
        "pandas": pandas.DataFrame(columns),
        "Polars": polars.DataFrame(columns),
        "a CSV file": "rows.csv",
    }
    keys = KEYS | {"data.targets": "y1", "model.hidden": HIDDEN, "train.epochs": 1}

    def train(source: Any) -> Any:
        return nnrun.train({"data.train": source, **keys}, quiet=True)

    for title, work in [("train one epoch on", train), ("predict", train("rows.csv").predict)]:
        ways = {
            name: timed(lambda work=work, it=it: work(it), 1, options.clock)
            for name, it in sources.items()
        }
        compare(f"{title} {options.rows:,} rows of", ways, min(2, options.turns), "ms")


PARTS = {
    "import": time_import,
    "steps": time_steps,
    "predict": time_predictions,
    "large": time_large_inputs,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; else all")
    parser.add_argument("--rows", type=int, default=1_000_000, help="of the large inputs")
    parser.add_argument("--turns", type=int, default=5)
    parser.add_argument(
        "--cpu-time",
        dest="clock",
        action="store_const",
        const=time.process_time,
        default=time.perf_counter,
        help="in place of the wall clock, for a busy machine; peers are compared on one thread",
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for part in options.parts or PARTS:
            PARTS[part](options)


if __name__ == "__main__":
    main()
