"""The search for a window of taps, where the targets are loads that are mostly off."""

import json
import math
import random
from pathlib import Path

import pytest
from test_search import CPU, read

BRIEF = {"model__delays": "-8:8", "search__folds": 2}
LOADS = ["kettle", "heater"]


def house(rows, seed=5):
    """The mains, a kettle, and a heater whose meter fails for a while."""
    draw = random.Random(seed)
    kettle, heater = [0.0] * rows, [0.0] * rows
    for load, every, steps, watts in [(kettle, 50, 2, 2000.0), (heater, 110, 6, 900.0)]:
        for start in range(10, rows - 50, every):
            first = start + draw.randrange(40)
            load[first : first + steps] = [watts] * steps
    return [
        [a + b + draw.uniform(50, 400), a, "" if 200 <= row < 260 else b]
        for row, (a, b) in enumerate(zip(kettle, heater, strict=True))
    ]


def words_for(nnrun, rows):
    nnrun.write_table("data.csv", ["mains", *LOADS], rows)
    return ["data.csv", "--targets=kettle,heater"]


def test_every_load_is_found_and_the_error_is_their_mismatch(nnrun):
    words = words_for(nnrun, house(1200))
    nnrun.write_table("held_out.csv", ["mains", *LOADS], held_out := house(600, seed=6))
    keys = BRIEF | {"search__folds": 1, "train__epochs": 4, "data__validation": "held_out.csv"}
    summary = json.loads(nnrun(*words, "--json", "--out=run", *CPU, **keys).stdout)
    assert "remixed" in summary["trials"][0]["description"]
    assert "remixed" not in summary["trials"][1]["description"]
    for scores in summary["metrics"]["test"]["per_target"].values():
        assert scores["r2"] > 0.9 and abs(scores["total_error"]) < 0.15

    predicted = nnrun.predict("run", "held_out.csv")[1:]
    rates = []
    for load in range(2):
        pairs = [(a[load], b[load + 1]) for a, b in zip(predicted, held_out, strict=True)]
        pairs = [(float(a), b) for a, b in pairs if "" not in (a, b)]
        products = sum(a * b for a, b in pairs)
        rates.append(products / (products + sum((a - b) ** 2 for a, b in pairs)))
    [best] = (it for it in read("run/trials.csv") if it["weight"] == "1")
    assert best["measure"] == "mismatch"
    assert float(best["error"]) == pytest.approx(1 - math.sqrt(math.prod(rates)), rel=1e-4)


def test_a_remixed_run_is_repeated_and_resumed(nnrun):
    words = [*words_for(nnrun, house(500)), "--json", *CPU]
    keys = BRIEF | {"model__hidden": 4, "search__effort": "quick", "train__remix": 2}
    keys |= {"train__optimizer": "adam", "train__schedule": "constant"}
    whole = json.loads(nnrun(*words, "--out=whole", train__epochs=4, **keys).stdout)
    nnrun(*words, "--out=half", train__epochs=2, **keys)
    assert nnrun.resume("half", train__epochs=4)["fingerprint"] == whole["fingerprint"]
    nnrun("verify", "whole", "--backend=reference")
    plain = json.loads(nnrun(*words, train__epochs=4, **keys | {"train__remix": 0}).stdout)
    assert plain["fingerprint"] != whole["fingerprint"]


@pytest.mark.parametrize(
    "change",
    [
        lambda mains, kettle, heater: [mains / 1000, kettle, heater],  # in other units
        lambda mains, kettle, heater: [mains + 500, kettle + 500, mains],  # never off
    ],
)
def test_only_rare_loads_of_the_input_are_remixed(nnrun, change):
    assert "remixed" in nnrun("check", *words_for(nnrun, house(500)), *CPU, **BRIEF).stdout
    words = words_for(nnrun, [change(*it) for it in house(500)])
    assert "remixed" not in nnrun("check", *words, *CPU, **BRIEF).stdout


def test_a_remix_that_cannot_be_made_is_refused(nnrun):
    words = ["check", *words_for(nnrun, house(500)), *CPU]
    for keys, cause in [
        ({"model__hidden": 4}, "search"),
        ({"search__max_parameters": 500}, "max_parameters"),
        ({"model__delays": "0:1", "search__folds": 2}, "window"),
    ]:
        keys = {"model__delays": "-8:8", "train__remix": 2} | keys
        message = nnrun(*words, status=2, **keys).stderr
        assert "train.remix" in message and cause in message
    assert not Path("runs").exists()
