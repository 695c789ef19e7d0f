"""One data set in every format gives one model; files that are too large are refused or mapped."""

import gzip
import json
import os
import resource
import subprocess
import sys
import zipfile
from datetime import datetime, timedelta
from pathlib import Path

import pytest

np = pytest.importorskip("numpy")
from mat_files import mat_bytes  # noqa: E402

ROOT = Path(__file__).resolve().parents[2]
X = np.random.default_rng(1).integers(0, 100, (40, 3))
Y = X[:, :2] * 3 - X[:, 1:]
ARRAYS = "{ x = 'x.npy', y = 'y.npy' }"


@pytest.fixture
def arrays(nnrun):
    np.save("x.npy", X)
    np.save("y.npy", Y)
    keys = f"[backend]\nname = 'reference'\n[data]\ntrain = {ARRAYS}\n[model]\nhidden = [2]\n"
    Path("job.toml").write_text(keys + "[train]\nepochs = 2\noptimizer = 'adam'\n")
    return nnrun


@pytest.fixture
def matlab(arrays):
    Path("d.mat").write_bytes(mat_bytes({"X": X.T, "T": Y.T}))
    return arrays


def named(file, x="X", y="T", more=""):
    return f"{{ file = '{file}', x = '{x}', y = '{y}'{more} }}"


def fingerprint(nnrun, source):
    return nnrun.train(data__train=source)["fingerprint"]


def refusal(nnrun, source):
    return nnrun("check", "job.toml", status=2, data__train=source).stderr


def test_numpy_files_give_one_model(arrays):
    expected = arrays.train("--out=run")["fingerprint"]
    answers = arrays.predict("run", "x.npy")
    for kind, order in [(">f2", "F"), ("<f4", "C"), (">u8", "C"), ("i1", "F"), ("longdouble", "C")]:
        np.save("x.npy", np.array(X, kind, order=order))
        assert fingerprint(arrays, ARRAYS) == expected, kind
    np.savez("d.npz", X=X, T=Y, names=["text"])
    np.savez_compressed("t.npz", X=X.T, T=Y.T)
    for file in ("d.npz", "t.npz"):
        assert fingerprint(arrays, named(file)) == expected
        assert arrays.predict("run", file) == arrays.predict("run", f"{file}:X") == answers
    assert "holds X (40 x 3), T (40 x 2)" in refusal(arrays, "d.npz")
    assert 'no variable "Z"' in refusal(arrays, named("d.npz", x="Z"))
    assert "d.npz:names: the elements are text" in refusal(arrays, named("d.npz", y="names"))
    stored = Path("d.npz").read_bytes()
    Path("d.npz").write_bytes(stored[:400] + b"?" + stored[401:])
    assert "damaged" in refusal(arrays, named("d.npz"))
    Path("d.npz").write_bytes(stored[:-30])
    assert "cut short" in refusal(arrays, named("d.npz"))


def test_matlab_files_give_that_model(matlab):
    expected = matlab.train("--out=run")["fingerprint"]
    assert matlab.train("--out=mat", data__train=named("d.mat"))["fingerprint"] == expected
    assert json.loads(matlab("mat/job.toml", "--json").stdout)["fingerprint"] == expected
    answers = matlab.predict("run", "x.npy")
    assert matlab.predict("run", "d.mat") == answers

    variables = {"s": {"X": X}, "T": Y, "z": X * 1j, "three": X[:3].T, "short": X[1:]}
    Path("e.mat").write_bytes(mat_bytes(variables, packed=False))
    assert 'add samples = "rows" or "columns"' in refusal(matlab, named("e.mat", "s.X", "s.X"))
    assert 'add samples = "rows" or "columns"' in refusal(matlab, named("e.mat", "s.X", "short"))
    assert fingerprint(matlab, named("e.mat", "s.X")) == expected
    assert "z is complex" in refusal(matlab, named("e.mat", "z"))
    assert "as in e.mat:s.X" in matlab("predict", "run", "e.mat", status=2).stderr
    assert "e.mat:three:columns" in matlab("predict", "run", "e.mat:three", status=2).stderr
    assert matlab.predict("run", "e.mat:three:columns") == answers[:4]

    Path("e.mat").write_bytes(mat_bytes({"T": Y, "X": X}, packed=False)[:-8])
    assert "cut short" in refusal(matlab, named("e.mat"))
    Path("e.mat").write_bytes(mat_bytes({"T": Y, "X": X})[:-1] + b"?")
    assert "damaged" in refusal(matlab, named("e.mat"))


def test_a_matlab_variable_without_a_name_is_passed_over(matlab):
    Path("e.mat").write_bytes(mat_bytes({"X": X.T, "": X[:2], "T": Y.T}))
    assert fingerprint(matlab, named("e.mat")) == fingerprint(matlab, ARRAYS)
    assert "can't be read" not in refusal(matlab, named("e.mat", "absent"))


def test_matlab_sequences_are_features_by_steps_by_sequences(matlab):
    np.save("x.npy", x := X.reshape(10, 4, 3))
    np.save("y.npy", y := Y.reshape(10, 4, 2))
    Path("d.mat").write_bytes(mat_bytes({"X": x.T, "T": y.T}))
    layout = ", layout = 'sequences'"
    sources = [ARRAYS[:-2] + layout + "}", named("d.mat", more=layout)]
    first, second = (matlab.train(data__train=it, model__cell="gru") for it in sources)
    assert first["fingerprint"] == second["fingerprint"]


@pytest.mark.parametrize("version", ["6", "7", "7.3"])
def test_files_that_matlab_saved(matlab, version):
    folder = ROOT.parent / "shared/data/mat"
    if not folder.is_dir():
        pytest.skip(f"there is no folder {folder}")
    np.save("x.npy", np.array([[1, 3], [4, 2]]))
    keys = {"data__validation": 0, "data__test": 0}
    expected = matlab.train(data__train="{ x = 'x.npy', y = 'x.npy' }", **keys)["fingerprint"]
    source = named(folder / f"array_v{version}.mat", "a2x2", "a2x2", ", samples = 'rows'")
    command = matlab.command("check", "job.toml", data__train=source)
    if "built without matio" in subprocess.run(command, capture_output=True, text=True).stderr:
        pytest.skip("nnrun was built without matio")
    assert matlab.train(data__train=source, **keys)["fingerprint"] == expected
    stored = (folder / "partial_v6.mat").read_bytes()
    np.save("x.npy", np.frombuffer(stored, "<f8", 128 * 128, 184).reshape(128, 128))
    np.save("y.npy", np.frombuffer(stored[-128 * 128 * 8 :], "<f8").reshape(128, 128))
    source = named(folder / f"partial_v{version}.mat", "var1", "var2", ", samples = 'columns'")
    assert fingerprint(matlab, source) == fingerprint(matlab, ARRAYS)


def test_a_table_as_it_is_saved_gives_the_clean_files_model(nnrun):
    Path("job.toml").write_text(
        Path("job.toml").read_text().replace("[data]", '[data]\ninputs = ["Größe", "flow_rate"]')
    )
    nnrun.write_table("data.csv", ["Größe", "flow_rate", "y"], nnrun.rows)
    clean = Path("data.csv").read_text()
    expected = nnrun.train("--out=clean")["fingerprint"]
    header, rows = clean.split("\n", 1)
    european = clean.replace(",", ";").replace(".", ",")
    texts = [
        european,
        clean.replace(",", "\t").replace("\n", "\r"),
        clean.replace(",", "   "),
        "\ufeff" + clean.replace("\n", "\r\n"),
        "".join('"' + line.replace(",", '","') + '"\n' for line in clean.splitlines()),
        f"Meter 7, June\n\n{header}\n# by hand\n{rows}\n\n",
        clean.replace("\n", ",\n\n"),
        "GRÖSSE, Flow Rate ,Y\n" + rows,
        clean + "1,1,NA\n1,1,NaN\n1,1,?\n1,1,\n",
    ]
    for saved in [*map(str.encode, texts), clean.encode("utf-16"), european.encode("cp1252")]:
        Path("data.csv").write_bytes(saved)
        assert nnrun.train()["fingerprint"] == expected, saved[:80]
    job = Path("job.toml").read_text().replace("\n", "\r\n")
    for encoding in ("utf-8-sig", "utf-16", "cp1252"):
        Path("job.toml").write_bytes(job.encode(encoding))
        assert nnrun.train()["fingerprint"] == expected, encoding
    Path("data.csv").write_text(rows)
    nnrun.train("--out=unnamed", data__inputs="1,2", data__targets=3)
    assert nnrun.history("unnamed") == nnrun.history("clean")


def test_every_spelling_of_its_times_gives_one_model(nnrun):
    def digests(spelling, names="t", hours_ahead=0):
        # Out of order, so that the split by time has to read them.
        hours = [hours_ahead + 5 * (37 * row % 100) for row in range(100)]
        times = [datetime(2024, 3, 1) + timedelta(hours=hour) for hour in hours]
        rows = [
            [*format(t, spelling).split("|"), *it] for t, it in zip(times, nnrun.rows, strict=True)
        ]
        nnrun.write_table("data.csv", [*names.split(","), "a", "b", "y"], rows)
        return nnrun.history(nnrun.train(data__time=names, data__split="time")["folder"])

    expected = digests("%Y-%m-%dT%H:%M:%SZ")
    assert digests("%Y-%m-%d %H:%M+05:00", hours_ahead=5) == expected
    assert digests("%d/%m/%Y|%H:%M:%S", "date,time") == expected
    for spelling in ("%d.%m.%y %H:%M", "%m/%d/%Y %I:%M %p", "%d-%b-%Y %H:%M:%S"):
        assert digests(spelling) == expected, spelling


def test_a_zipped_table_is_that_table(nnrun):
    with zipfile.ZipFile("data.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write("data.csv", "export/data.csv")
        archive.writestr("__MACOSX/._data.csv", "")
    assert fingerprint(nnrun, "data.zip") == fingerprint(nnrun, "data.csv")
    with zipfile.ZipFile("data.zip", "a") as archive:
        archive.writestr("[Content_Types].xml", "")
    assert "save the table as .xlsx or CSV" in refusal(nnrun, "data.zip")


def write_zeros(name, shape):
    """With no room taken on the disk."""
    np.lib.format.open_memmap(name, "w+", "<f8", shape)


def test_a_large_array_stays_in_its_file(arrays):
    def peak_bytes():
        measure = [sys.executable, ROOT / "tests/benchmarks/peak_memory.py"]
        command = measure + arrays.command("check", "job.toml", "--json")
        return json.loads(subprocess.check_output(command))["peak_bytes"]

    without_data = peak_bytes()
    write_zeros("x.npy", (8192, 4096))
    np.save("y.npy", np.arange(8192.0))
    assert peak_bytes() - without_data < os.path.getsize("x.npy") / 3


def test_archives_have_limits(matlab):
    many = {f"v{i}": X[:1] for i in range(10_001)}
    Path("e.mat").write_bytes(mat_bytes(many, packed=False))
    assert "more than 10000 variables" in refusal(matlab, named("e.mat"))
    with zipfile.ZipFile("e.npz", "w") as archive:
        for name in many:
            archive.writestr(f"{name}.npy", "")
    assert "more than 10000 files" in refusal(matlab, named("e.npz"))
    nested = X
    for _ in range(9):
        nested = {"s": nested}
    Path("e.mat").write_bytes(mat_bytes({"s": nested, "T": Y}))
    assert "no variable" in refusal(matlab, named("e.mat", "s" + ".s" * 9))


def test_unpacking_and_memory_have_limits(arrays):
    def gzipped_zeros(mebibytes):
        with gzip.open("x.gz", "wb") as file:
            header = {"descr": "|u1", "fortran_order": True, "shape": (mebibytes, 2**20)}
            np.lib.format.write_array_header_1_0(file, header)
        with open("x.gz", "ab") as file:
            file.write(gzip.compress(bytes(2**20)) * mebibytes)
        np.save("y.npy", np.arange(mebibytes))
        return "{ x = 'x.gz', y = 'y.npy' }"

    assert "over 500 times its size" in refusal(arrays, gzipped_zeros(300))

    def limit_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (100 << 20, 100 << 20))

    command = arrays.command("check", "job.toml", data__train=gzipped_zeros(200))
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=limit_memory)
    if "Sanitizer" in done.stderr:
        pytest.skip("the sanitizers don't start under a limit on memory")
    assert (done.returncode, "needs at least 200 MiB more memory" in done.stderr) == (2, True)
