"""Well-formed inputs for each fuzz target to start from."""

import gzip
import io
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "tests/e2e"))
from mat_files import mat_bytes  # noqa: E402

JOBS_OF_DATA_TARGET = 10
DATES = ["2024-03-05T14:30:00.5+01:00", "5/3/24 2:30 PM", "Tue, March 5th, 2024 14:30 GMT"]
TABLES = [
    "# c\nt,y,a,b\n" + "".join(f'2024-01-0{i},{i % 3}.5,"x{i % 2}",NA\n' for i in range(1, 9)),
    "Title\n\nd;t;w;y\n;;kg;V\n"
    + "".join(f"1{i}.3.24;0{i}:00;1,5;1.23{i},5\r\n" for i in range(6)),
    "".join(f"{i // 2} \t{i // 2}  -1e{i}\n" for i in range(8)),
]


def data() -> list[bytes]:
    files = [text.encode() for text in DATES + TABLES]
    files += [TABLES[0].encode("utf-16"), gzip.compress(files[-1])]
    files.append(b"\0\0\x08\x02\0\0\0\x03\0\0\0\x02abcdef")
    x = np.arange(12).reshape(6, 2)
    for array in (x.astype(">f2"), np.asfortranarray(x.reshape(3, 2, 2), "<i2")):
        np.save(saved := io.BytesIO(), array)
        files.append(saved.getvalue())
    seeds = [file + bytes([job]) for file in files for job in [*range(JOBS_OF_DATA_TARGET), 255]]
    archives = [mat_bytes({"X": x.T, "T": x.T[:1]}, packed) for packed in (False, True)]
    for save in (np.savez, np.savez_compressed):
        save(saved := io.BytesIO(), X=x.astype("u1"), T=x[:, 0])
        archives.append(saved.getvalue())
    return seeds + [file + bytes([JOBS_OF_DATA_TARGET - 1]) for file in archives]


CUSTOM = """[data]
train = "t.csv"  # beside
[inputs]
p = ["a"]
[layers.h]
size = 2
from = { p = "0:1", h = 1 }
targets = ["y", "b"]
"""


def job() -> list[bytes]:
    options = b"\0model.hidden=4,5\0data.scale.inputs.divide=2\0data.test={file='d',x='X',y='T'}"
    examples = [path.read_bytes() for path in sorted(ROOT.glob("examples/*/*.toml"))]
    return [*examples, examples[0] + options, CUSTOM.encode(), CUSTOM.encode("utf-16")]


def store() -> list[bytes]:
    """The files of short runs, by the ordinary build's nnrun."""
    plain = '[data]\ntrain = "t.csv"\ntargets = "{}"\n[model]\nhidden = [2]\n'
    jobs = [CUSTOM, plain.format("c"), plain.format("y") + 'cell = "gru"\nfeedback = 1\n']
    jobs.append(plain.format("y") + "[ensemble]\nmembers = 2\n")
    options = ["--backend=reference", "--set=train.epochs=2", "--set=train.optimizer=adam"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        rows = "".join(f"{i % 7},{i % 5},{'uv'[i % 2]},{i / 4}\n" for i in range(40))
        (folder / "t.csv").write_text("a,b,c,y\n" + rows)
        for text in jobs:
            (folder / "job.toml").write_text(text)
            command = [str(ROOT / "build/bin/nnrun"), "job.toml", "--quiet", *options]
            subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        return [path.read_bytes() for path in folder.glob("runs/*/*.safetensors")]
