"""A few long sequences don't set the length that all are padded to, and that changes no bit."""

import random
from pathlib import Path

import pytest

APART = "longer ones alone"
# By optimizer and `train.shards`.
PADDED = {
    "lbfgs": {16: 1.0245195627212524, 1: 1.0245198011398315},
    "lm": {16: 0.9984445864891603, 1: 0.9984445864891612},
}


@pytest.fixture
def uneven(nnrun):
    draw = random.Random(0)
    lengths = [draw.randint(3, 6) for _ in range(300)]
    for place, length in [(5, 600), (6, 500), (90, 150), (200, 40), (299, 130)]:
        lengths[place] = length
    rows = [
        [run, draw.random(), draw.random(), draw.random()]
        for run, length in enumerate(lengths)
        for _ in range(length)
    ]
    nnrun.write_table("data.csv", ["run", "a", "b", "y"], rows)
    nnrun.write_table(
        "held.csv", ["run", "a", "b", "y"], [[run + 300, *rest] for run, *rest in rows]
    )
    nnrun.rows = rows
    return nnrun


KEYS = {
    "backend__name": "cpu",
    "data__sequence": "run",
    "data__validation": "held.csv",
    "data__test": 0,
    "data__replicates": "true",
    "model__hidden": 3,
    "model__cell": "gru",
    "train__epochs": 2,
    "train__batch": 7,
}


def members_of(nnrun, **keys):
    """Each one's model, and its losses."""
    members = nnrun.train(**KEYS | keys)["members"]
    return [(it["fingerprint"], it["train_loss"], it["validation_loss"]) for it in members]


@pytest.mark.parametrize(
    "keys",
    [{"model__dropout": 0.2}, {"model__cell": "dense", "model__feedback": 1}],
    ids=["gru", "feedback"],
)
def test_long_sequences_alone_give_the_model_of_a_padded_batch(uneven, keys):
    """Many members would wait too long for each other's, so theirs are padded."""
    assert APART not in uneven("check", "job.toml", **KEYS | keys, ensemble__members=9).stdout
    assert APART in uneven("check", "job.toml", **KEYS | keys, ensemble__members=2).stdout.replace(
        "\n" + 12 * " ", " "
    )
    padded = members_of(uneven, ensemble__members=9, **keys)[:2]
    for more in [{}, {"backend__devices": "0,0,0"}, {"backend__name": "reference"}]:
        assert members_of(uneven, ensemble__members=2, **keys | more) == padded


def test_buckets_keep_each_answer_in_its_place(uneven):
    uneven.train("--out=run", **KEYS)
    _, *together = uneven.predict("run", "data.csv")
    for runs in [range(5), [5], [200], [299]]:
        uneven.write_table(
            "some.csv", ["run", "a", "b", "y"], [row for row in uneven.rows if row[0] in runs]
        )
        assert uneven.predict("run", "some.csv")[1:] == [
            row for row in together if int(row[0]) in runs
        ]


@pytest.mark.parametrize("optimizer", ["lbfgs", "lm"])
def test_a_full_batch_is_cut_around_its_long_sequences(uneven, optimizer):
    """The losses are those of all sequences padded to the longest, to the last bit."""
    keys = {name: value for name, value in KEYS.items() if name != "train__batch"}
    Path("job.toml").write_text('data = { train = "data.csv", targets = "y" }')
    keys |= {"train__optimizer": optimizer, "data__validation": 0}
    for shards, loss in PADDED[optimizer].items():
        for more in [{}, {"backend__devices": "0,0,0"}, {"backend__memory_limit": 2}]:
            summary = uneven.train(**keys | more, train__shards=shards)
            assert summary["members"][0]["train_loss"] == loss
