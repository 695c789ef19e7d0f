"""A file with random damage that no checksum catches is read, or refused with a message."""

import io
import random
import re
import subprocess
import zipfile
from datetime import datetime
from pathlib import Path

import pytest

np = pytest.importorskip("numpy")
from mat_files import categorical, column, mat_bytes, strings, table  # noqa: E402
from matlab_networks import random_network  # noqa: E402
from workbooks import workbook_bytes  # noqa: E402

ROWS = [[datetime(2024, 5, 1 + i), i * i % 7 / 4, "ab"[i % 2], i / 8] for i in range(12)]
LINES = "".join(f"{when:%Y-%m-%d},{a},{kind},{y}\n" for when, a, kind, y in ROWS)
ARFF = "@relation r\n@attribute t date yyyy-MM-dd\n@attribute a real\n@attribute kind {a,b}\n"
ARFF += f"@attribute y numeric\n@data\n{LINES}{{0 2024-06-01, 3 2}}\n"
LOGGED = f"Rate,1000\nGain = 2 V\n\nt,a,kind,y,Comment\nStation,7\n{LINES}Total,9,,8\nEnd of file\n"


def workbook(damaged, draw):
    whole = workbook_bytes({"Data": [["t", "a", "kind", "y"], *ROWS]}, draw)
    with zipfile.ZipFile(io.BytesIO(whole)) as old, zipfile.ZipFile(new := io.BytesIO(), "w") as to:
        chosen = draw.choice([*old.namelist(), *["xl/sheets/0.xml"] * 4])
        for name in old.namelist():
            to.writestr(name, damaged(old.read(name)) if name == chosen else old.read(name))
    return new.getvalue()


def mat_table(damaged, _):
    _, a, kinds, y = map(list, zip(*ROWS, strict=True))
    columns = {"a": column(a), "kind": strings(kinds), "k": categorical(kinds), "y": column(y)}
    return damaged(mat_bytes({"T": table(columns)}, packed=False))


def network(damaged, draw):
    net = random_network("narxnet", np.random.default_rng(draw.randrange(100)))
    return damaged(mat_bytes({"net": net}, packed=False))


def arff(damaged, _):
    return damaged(ARFF.encode())


def logged(damaged, _):
    return damaged(LOGGED.encode())


@pytest.mark.parametrize("make", [workbook, mat_table, network, arff, logged])
def test_damage_is_read_or_refused(nnrun, make):
    draw = random.Random(0)

    def damaged(whole):
        content = bytearray(whole)
        for _ in range(draw.randint(1, 4)):
            content[draw.randrange(len(content))] = draw.choice(b'\0\1\x0e\x7f\xff\n ",-09<>{}')
        return content

    def read(content):
        Path("file").write_bytes(content)
        command = nnrun.command("check", "job.toml", data__train="file")
        if make is network:
            Path("net.safetensors").unlink(missing_ok=True)
            command = nnrun.command("import", "file", "net.safetensors")
        return subprocess.run(command, capture_output=True, text=True, errors="replace")

    assert read(make(bytes, draw)).returncode == 0
    outcomes = [read(make(damaged, draw)) for _ in range(60)]
    refusals = [it for it in outcomes if it.returncode != 0]
    assert refusals
    for it in refusals:
        assert it.returncode == 2 and re.search(r"^nnrun: \S+ \S", it.stderr, flags=re.M), it.stderr
