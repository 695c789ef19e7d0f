"""A text input of many categories is stored as one number, and trains as its ones and zeros do."""

import json
import random
import re
from pathlib import Path

import pytest

WORDS = [f"w{index:02}" for index in range(40)]
SPREAD = ",".join(["a", *WORDS, "b"])


@pytest.fixture
def table(nnrun):
    """The column `word`, and beside it its one-hot columns."""
    draw = random.Random(0)
    rows = []
    for row in range(400):
        word = draw.choice(WORDS)
        ones = [int(word == other) for other in WORDS]
        rows.append([row // 10, draw.random(), word, *ones, draw.random(), WORDS.index(word) / 7])
    nnrun.write_table("data.csv", ["run", "a", "word", *WORDS, "b", "y"], rows)
    return nnrun


@pytest.mark.parametrize("backend", ["reference", "cpu"])
@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"ensemble__members": 2, "backend__devices": "0,0,0", "train__batch": 100},
        {"model__delays": "0:2", "data__sequence": "run"},
        {"model__cell": "gru", "model__delays": "0,2", "data__sequence": "run"},
    ],
    ids=["rows", "several devices", "taps", "sequences"],
)
def test_ranks_give_the_bits_of_one_hot_columns(table, backend, keys):
    keys = {"data__scale": "none", "data__validation": 0, "data__test": 0, **keys}
    table.train("--out=ranks", f"--backend={backend}", data__inputs="a,word,b", **keys)
    table.train("--out=spread", "--backend=cpu", data__inputs=SPREAD, **keys)
    assert table.history("ranks") == table.history("spread")
    assert table.predict("ranks", "data.csv") == table.predict("spread", "data.csv")


def test_an_unknown_category_is_all_zeros(table):
    keys = {"data__scale": "none", "data__validation": 0, "data__test": 0}
    table.train("--out=ranks", data__inputs="a,word,b", **keys)
    table.train("--out=spread", data__inputs=SPREAD, **keys)
    table.write_table("new.csv", ["a", "word", *WORDS, "b"], [[0.5, "new", *[0] * 40, 0.5]])
    assert table.predict("ranks", "new.csv") == table.predict("spread", "new.csv")


def test_memory_follows_the_rows_and_not_their_categories(nnrun):
    """As ones and zeros, the rows would take 800 MB."""
    rows = [[f"w{row % 5000}", row % 13] for row in range(40_000)]
    nnrun.write_table("data.csv", ["word", "y"], rows)
    Path("job.toml").write_text(Path("job.toml").read_text().replace("reference", "cpu"))
    plan = json.loads(nnrun("check", "job.toml", "--json", data__inputs="word").stdout)
    assert float(re.search(r"about ([\d.]+) MB", plan["memory"])[1]) < 300
