#!/usr/bin/env python3
"""Forecasts households' hourly mains a day ahead, with nnrun and with gradient boosting.

Both train on the same hours, see the same lags and calendar, and are scored on the same test hours
from every origin. DATA holds ukdale_*.csv.gz, refit/*.csv.gz and household_power.txt. Needs pandas
and scikit-learn.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from contest import NNRUN, json_from
from sklearn.ensemble import HistGradientBoostingRegressor

HORIZON, DAY, WEEK = 24, 24, 168


def hourly_mains(folder: Path) -> dict[str, pd.Series]:
    """In W."""

    def joined(pattern: str) -> pd.Series:
        files = sorted(folder.glob(pattern))
        return pd.concat(pd.read_csv(it, index_col=0, parse_dates=True).Aggregate for it in files)

    table = pd.read_csv(folder / "household_power.txt", sep=";", na_values="?")
    table.index = pd.to_datetime(table.Date + " " + table.Time, dayfirst=True)
    minutes = {
        "UK-DALE": joined("ukdale_*.csv.gz"),
        "REFIT": joined("refit/*.csv.gz"),
        "household_power": 1000 * table.Global_active_power,
    }
    return {name: series.resample("1h").mean().rename("y") for name, series in minutes.items()}


def features(series: pd.Series, origins: np.ndarray, steps: np.ndarray, lags: int) -> np.ndarray:
    """The lags; and to spare the trees a search, the target's calendar and its seasons' lags."""
    padded = np.concatenate([np.full(lags + WEEK, np.nan), series.to_numpy()])
    at = origins + lags + WEEK
    times = series.index[origins + steps]
    columns = [padded[at - lag] for lag in range(lags)]
    columns += [padded[at + steps - back] for back in range(DAY, lags + 1, DAY)]
    return np.column_stack([*columns, steps, times.hour, times.day_of_week]).astype(np.float32)


def boosted(series: pd.Series, test: pd.DataFrame, lags: int) -> dict[str, np.ndarray]:
    """By one model for all steps ahead, and by one for each."""
    values, steps = series.to_numpy(), test.steps_ahead.to_numpy()
    asked = features(series, test.row.to_numpy() - 1 - steps, steps, lags)
    end = test.row.min() - 1

    def fitted(some_steps: list[int]) -> HistGradientBoostingRegressor:
        targets, ahead = (it.ravel() for it in np.meshgrid(np.arange(2 * DAY, end), some_steps))
        known = np.isfinite(values[targets]) & np.isfinite(values[targets - ahead])
        targets, ahead = targets[known], ahead[known]
        x, y = features(series, targets - ahead, ahead, lags), values[targets]
        # The latest hours say how many trees to grow, and then all hours train.
        early = targets < np.quantile(targets, 0.85)
        settings = {"learning_rate": 0.05, "max_depth": 6, "max_features": 0.3, "max_bins": 63}
        probe = HistGradientBoostingRegressor(
            max_iter=500, early_stopping=True, n_iter_no_change=20, random_state=0, **settings
        ).fit(x[early], y[early], X_val=x[~early], y_val=y[~early])
        trees = max(int(np.argmax(probe.validation_score_)), 1)
        return HistGradientBoostingRegressor(
            max_iter=trees, early_stopping=False, random_state=0, **settings
        ).fit(x, y)

    direct = np.empty(len(test))
    for step in range(1, HORIZON + 1):
        direct[steps == step] = fitted([step]).predict(asked[steps == step])
    pooled = fitted(list(range(1, HORIZON + 1))).predict(asked)
    return {"boosting, one model": pooled, "boosting, a model a step": direct}


def compare(series: pd.Series, arguments: argparse.Namespace) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        file, run = Path(folder, "mains.csv"), Path(folder, "run")
        series.to_csv(file, index_label="time")
        options = ["--targets=y", "--task=forecast", f"--horizon={HORIZON}", f"--out={run}"]
        options += [f"--set={key}" for key in arguments.set]
        summary = json_from(arguments.nnrun, file, *options, "--backend=cpu", "--quiet", "--json")
        test = pd.read_csv(run / "predictions.csv")
    lags = int(summary["record"]["data.history"])
    peers = {} if arguments.alone else boosted(series, test, lags)
    return {
        "hours": len(series),
        "lags": lags,
        "nnrun": summary["metrics"]["test"]["rmse"],
        "baseline": summary["metrics"]["baseline"]["rmse"],
        **{name: np.sqrt(np.mean((it - test.y_measured) ** 2)) for name, it in peers.items()},
        "90% intervals hold, %": 100 * summary["intervals"]["coverage"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", metavar="DATA", type=Path)
    parser.add_argument("--nnrun", default=NNRUN)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--share", type=float, default=1, help="take only each series' start")
    parser.add_argument("--alone", action="store_true", help="leave boosting out")
    arguments = parser.parse_args()
    errors = {
        name: compare(series[: round(arguments.share * len(series))], arguments)
        for name, series in hourly_mains(arguments.data).items()
    }
    print("RMSE in W")
    print(pd.DataFrame(errors).round(1).to_string())


if __name__ == "__main__":
    main()
