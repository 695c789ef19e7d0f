"""Well-formed inputs for each fuzz target to start from."""

import gzip
import io
import random
import subprocess
import sys
import tempfile
import zipfile
from datetime import datetime
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "tests/e2e"))
import mat_files as mat  # noqa: E402
from matlab_networks import KINDS, random_network  # noqa: E402
from workbooks import workbook_bytes  # noqa: E402

JOBS_OF_DATA_TARGET = 13
DATES = ["2024-03-05T14:30:00.5+01:00", "5/3/24 2:30 PM", "Tue, March 5th, 2024 14:30 GMT"]
TABLES = [
    "# c\nt,y,a,b\n" + "".join(f'2024-01-0{i},{i % 3}.5,"x{i % 2}",NA\n' for i in range(1, 9)),
    "Title\n\nd;t;w;y\n;;kg;V\n"
    + "".join(f"1{i}.3.24;0{i}:00;1,5;1.23{i},5\r\n" for i in range(6)),
    "".join(f"{i // 2} \t{i // 2}  -1e{i}\n" for i in range(8)),
    'Rate,1\n"\nyear,day,hour,y,Comment\nStation,7\n'
    + "".join(f"2023,302,{i - (i > 2)},{i}.5\n" for i in range(22))
    + "Mean,1,2,3\n\nKey: none\n2023,3",
    '"a" "y"\n' + "".join(f'"{i}" {i % 3} {i}.5\n' for i in [1, 2, 3, 3]),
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
    archives = [mat.mat_bytes({"X": x.T, "T": x.T[:1]}, packed) for packed in (False, True)]
    for save in (np.savez, np.savez_compressed):
        save(saved := io.BytesIO(), X=x.astype("u1"), T=x[:, 0])
        archives.append(saved.getvalue())
    return seeds + [file + bytes([JOBS_OF_DATA_TARGET - 1]) for file in archives]


def matlab() -> list[bytes]:
    """The last byte picks columns (0), arrays (1 to 3) or a network (4)."""
    a, texts = mat.column(np.arange(4.0)), ["u", "ü", "u", "v"]
    columns = {"a": a, "c": mat.categorical(texts), "s": mat.strings(texts), "y": a}
    signals = {"InputData": [a, a], "OutputData": [a, a], "OutputName": ["y"], "Ts": [1, 1]}
    even = {"origin": mat.datetimes([0]), "sampleRate": 2}
    tables = [columns, mat.table(columns), mat.Object("iddata", signals)]
    tables += [mat.timetable(it, {"m": a * a.T, "y": a}) for it in (mat.datetimes(a), even)]
    files = [({"s": it, "n": texts}, 0) for it in tables]
    arrays = [
        ([a] * 3, [1, 2, 3]),
        ([a.T, a.T[:, :2]], texts[:2]),
        (a * a.T, np.eye(4)[:2, [0, 1] * 2]),
    ]
    arrays += [([a * a.T] * 2, [a.T] * 2)]
    files += [({"X": x, "T": y}, job) for x, y in arrays for job in (1, 2, 3)]
    files += [({"net": random_network(it, np.random.default_rng(0))}, 4) for it in KINDS]
    return [mat.mat_bytes(variables, False) + bytes([job]) for variables, job in files]


def workbook() -> list[bytes]:
    """Names and contents of the parts, with NUL bytes between them."""
    rows = [["t", "a", "y"]] + [[datetime(2024, 1, i), "uv"[i % 2], i / 4] for i in range(1, 5)]
    merged = b'</sheetData><mergeCells><mergeCell ref="B2:B3"/></mergeCells>'
    seeds = []
    for seed in range(8):
        sheets = {"Data": rows, "Notes": [["y"], [None, "1,5"]]}
        with zipfile.ZipFile(io.BytesIO(workbook_bytes(sheets, random.Random(seed)))) as archive:
            parts = [
                it for name in archive.namelist() for it in (name.encode(), archive.read(name))
            ]
        seeds.append(b"\0".join(parts).replace(b"</sheetData>", merged))
    return seeds


def arff() -> list[bytes]:
    head = "% c\n@relation r\n@attribute 'a b' real\n@attribute y {u,'v\\'s'}\n"
    head += "@attribute t date yyyy\n@attribute s string\n@data\n"
    return [
        (head + it * 3).encode()
        for it in ("1.5,u,2024-01-01,x\n?,'v\\'s',?,\"z\"\n", "{0 2, 3 x}\n{1 u}\n")
    ]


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
