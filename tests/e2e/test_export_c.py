"""Exported C, built as a user would and held to the bits of `predict`."""

import ctypes
import json
import math
import platform
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from export_cases import Case, cells, each_case, to_f32, with_intervals

STRICT = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Wshadow", "-Wconversion"]
STRICT += ["-Wdouble-promotion", "-Wmissing-prototypes", "-Werror"]
ANSWERS, CONTRACTED, REORDERED, FLUSHED, NO_NAN, FMA = (1 << bit for bit in range(6))
BAD_INPUT = -1
HAS_FMA = platform.machine() == "x86_64" and " fma " in Path("/proc/cpuinfo").read_text()


def find_compiler(name):
    path = shutil.which(name) or shutil.which(f"{name}-19")
    return path or pytest.skip(f"{name} is not installed")


class Net:
    def __init__(self, stem, compiler):
        library = Path(f"{stem}-{compiler}.so").resolve()
        level = "-O2" if compiler == "gcc" else "-O1"
        command = [find_compiler(compiler), *STRICT, level, "-shared", "-fPIC", f"{stem}.c"]
        subprocess.run([*command, "-o", library, "-lm"], check=True)
        self.library, self.stem = ctypes.CDLL(str(library)), stem
        self.header = Path(f"{stem}.h").read_text()
        self.real = ctypes.c_double if "const double *in" in self.header else ctypes.c_float
        self.inputs = self.names("input_names", "INPUTS")
        self.outputs = self.names(
            "labels" if "_labels" in self.header else "output_names", "OUTPUTS"
        )
        assert self.call("self_test") == 0

    def macro(self, name):
        return int(re.search(rf"#define {self.stem.upper()}_{name} (\d+)", self.header)[1])

    def names(self, array, count):
        strings = ctypes.c_char_p * self.macro(count)
        if self.macro(count) == 0:
            return []
        return [name.decode() for name in strings.in_dll(self.library, f"{self.stem}_{array}")]

    def call(self, name, *arguments):
        return getattr(self.library, f"{self.stem}_{name}")(*arguments)

    def array(self, values):
        return (self.real * len(values))(*values)

    def answers(self, rows, one_step=False):
        out, answers = self.array([0] * len(self.outputs)), []
        if "_state" not in self.header:
            for row in rows:
                self.call("predict", self.array(cells(row, self.inputs)), out)
                answers.append(list(out))
            return answers
        state = ctypes.create_string_buffer(b"\xff" * 4096)
        self.call("init", state)
        for step, row in enumerate(rows):
            given, is_warm = self.array(cells(row, self.inputs)), step >= self.macro("WARMUP")
            stepped = ctypes.create_string_buffer(state.raw) if one_step else state
            status = is_warm and self.call("step", stepped, given, out)
            if status == 1 or (status == BAD_INPUT and not math.isnan(out[0])):
                answers.append(list(out))
            if one_step or not is_warm:
                self.call("warm", state, given, self.array([row.get(n, 0) for n in self.outputs]))
        while self.call("flush", state, out):
            answers.append(list(out))
        return answers[-1:] if "one prediction" in self.header else answers

    def labels(self, answer):
        columns = [[0], [1]] if "int target" in self.header else [[]]
        return [self.outputs[self.call("class", self.array(answer), *it)] for it in columns]

    def all_answers(self, case, one_step=False):
        return [answer for rows in case.sequences for answer in self.answers(rows, one_step)]


def rounded(rows):
    return [[to_f32(value) for value in row] for row in rows]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@each_case
def test_gives_the_bits_of_predict(nnrun, name, compiler):
    """With gcc in the model's own type; with clang in double, where no bit is rounded away."""
    case, in_double = Case(nnrun, name), compiler == "clang"
    nnrun("export", "run", "net.c", *["--double"] * in_double)
    net = Net("net", compiler)
    same = list if in_double or case.is_f64 else rounded
    numbers, labels = case.expected(net.outputs)
    answers = net.all_answers(case)
    assert answers == same(numbers)
    if case.has_classes:
        assert [net.labels(row) for row in answers] == labels
    if case.has_feedback:
        assert net.all_answers(case, True) == same(case.expected(net.outputs, "--one-step")[0])


@with_intervals
def test_intervals_have_the_bits_of_predict(nnrun, name):
    case = Case(nnrun, name)
    nnrun("export", "run", "net.c", "--interval=0.8")
    net = Net("net", "gcc")
    assert net.outputs == ["y", "z", "y_low", "z_low", "y_high", "z_high"]
    same = list if case.is_f64 else rounded
    assert net.all_answers(case) == same(case.expected(net.outputs, "--interval=0.8")[0])


@pytest.mark.parametrize("missing", ["flag", "drop"])
def test_a_bad_input_is_an_error_that_leaves_the_state_usable(nnrun, missing):
    rows = [[step / 4, step % 5 - 1, math.sin(step)] for step in range(60)]
    nnrun.write_table("data.csv", ["t", "u", "y"], rows)
    nnrun.train("--out=run", data__time="t", data__missing=missing, model__feedback="1:2")
    nnrun("export", "run", "net.c")
    net = Net("net", "gcc")
    assert float(re.search(r"NET_SAMPLE_PERIOD (\S+)", net.header)[1]) == 0.25
    ends = [net.real.in_dll(net.library, f"net_input_{end}").value for end in ("low", "high")]
    assert ends == [-1, 3]

    def run(*inputs):
        state, out = ctypes.create_string_buffer(4096), net.array([0])
        net.call("init", state)
        warmed = [net.call("warm", state, net.array([u]), None) for u in (0, math.inf, 1)]
        assert warmed == [0, BAD_INPUT, 0]
        return [(net.call("step", state, net.array([u]), out), out[0]) for u in inputs]

    for bad in math.nan, -math.inf:
        _, (status, value), after = run(2, bad, 3)
        assert status == BAD_INPUT
        if missing == "flag" and math.isnan(bad):
            assert [(1, value), after] == run(2, 2, 3)[1:]
        else:
            assert math.isnan(value) and after == run(2, 3)[1]


def test_self_test_names_what_is_wrong(nnrun):
    Case(nnrun, "narx")
    nnrun("export", "run", "net.c")

    def faults(compiler, *flags, prelude="", more=""):
        main = f'#include <fenv.h>\n#include "net.h"\n{more}\n'
        Path("main.c").write_text(main + f"int main(void) {{ {prelude} return net_self_test(); }}")
        subprocess.run(
            [find_compiler(compiler), "-w", *flags, "main.c", "net.c", "-lm"], check=True
        )
        return subprocess.run(["./a.out"], check=False).returncode

    assert faults("gcc", "-O1", "-ffast-math") & REORDERED
    assert faults("gcc", "-ffinite-math-only") & NO_NAN
    assert faults("gcc", prelude="fesetround(FE_UPWARD);") & REORDERED
    twice = "float fmaf(float a, float b, float c) { return a * b + c; }"
    assert faults("gcc", "-fno-builtin", more=twice) & (FMA | ANSWERS) == FMA | ANSWERS
    if HAS_FMA:
        assert faults("gcc", prelude="__builtin_ia32_ldmxcsr(0x9fc0);") == FLUSHED
        assert faults("gcc", "-O2", "-mfma") == 0
        assert faults("clang", "-O1", "-mfma") == 0
        assert faults("clang", "-O1", "-mfma", "-ffp-contract=fast") & CONTRACTED
    assert faults("clang", "-O1", "-ffast-math") & REORDERED


def test_needs_only_fma_and_has_only_constants(nnrun):
    Case(nnrun, "lstm")
    nnrun("export", "run", "my-net.c")
    flags = ["-O1", "-fno-pic", "-fno-stack-protector", "-c"]
    subprocess.run([find_compiler("gcc"), *STRICT, *flags, "my-net.c"], check=True)
    listing = subprocess.check_output(["nm", "my-net.o"], text=True).splitlines()
    symbols = {line.split()[-1]: line.split()[-2] for line in listing}
    assert {name for name, kind in symbols.items() if kind not in "TtRr"} == {"fmaf"}
    assert all(name.startswith("my_net_") for name, kind in symbols.items() if kind in "TR")
    assert "erfc" not in Path("my-net.c").read_text()


def test_names_stay_text(nnrun):
    inputs = ["a */ b", "a /* b", 'say "??/', "end\\", "温度\u202e", "$net {}", "%s\nint", "1"]
    labels = ["=1+1", "-1", "-2+3", "@A1", "+", "??)", "a;=b", "é\\"]
    rows = [[*(row * (n + 2) % 7 for n in range(8)), labels[row % 8]] for row in range(64)]
    nnrun.write_table("data.csv", [*inputs, "=cmd"], rows)
    nnrun.train("--out=run", data__targets='["=cmd"]')
    nnrun("export", "run", "net.c")
    net = Net("net", "gcc")
    assert (net.inputs, net.outputs) == (inputs, sorted(labels))
    assert (Path("net.c").read_text() + net.header).isascii()
    assert all(
        f"NET_{it}," in net.header for it in ["OUT_MINUS_1 = 1", "IN_A_B_AT_1 = 1", "IN_AT_4 = 4"]
    )


def test_names_of_layers_and_categories_stay_text(nnrun):
    kinds = ["*/ x", "??/", "a\\\nb", "\\"]
    rows = [[kinds[row % 4], row % 5] for row in range(40)]
    nnrun.write_table("data.csv", ["k??/\n#error", "y\\"], rows)
    Path("job.toml").write_text(
        '[backend]\nname = "reference"\n[data]\ntrain = "data.csv"\n[train]\nepochs = 1\n'
        "[inputs]\nint = [1]\n[layers.for]\nsize = 1\nfrom = { int = [0, 1], for = [1] }\n"
        "targets = [2]\n"
    )
    nnrun.train("--out=run")
    nnrun("export", "run", "net.c")
    net = Net("net", "gcc")
    assert (net.inputs, net.outputs) == (["k??/\n#error"], ["y\\"])
    assert len(re.findall(r"^  NET_IS_K_ERROR\w* = \d,  // \".*\"$", net.header, re.M)) == 4


def test_narrowing_reports_its_cost(nnrun):
    case = Case(nnrun, "narx_per_target_f64")
    facts = json.loads(nnrun("export", "run", "net.c", "--precision=f32", "--json").stdout)
    assert re.search(r'f32 changes "z" by at most \d\S*e-0\d', facts["narrowing"])
    net = Net("net", "gcc")
    assert net.real is ctypes.c_float
    narrow, wide = (case.expected(net.outputs, f"--precision={p}")[0] for p in ["f32", "f64"])
    assert net.all_answers(case) == rounded(narrow)
    worst = max(abs(a[1] - b[1]) for a, b in zip(narrow, wide, strict=True))
    said = nnrun("predict", "run", "query.csv", "--precision=f32").stderr
    assert 0 < worst < 1e-3
    assert f'f32 changes "z" by at most {worst:.2g} ' in said


def test_refusals_and_warnings(nnrun):
    nnrun.write_table("data.csv", ["a", "y"], [[1e9 + x, x] for x in range(50)])
    nnrun.train("--out=run")
    for words, reason in [
        (["net.txt"], "ends in .c, .m or .onnx"),
        (["3d.c"], "starts with a letter"),
        (["absent/net.c"], "no such folder"),
        (["net.c", "--precision=f64"], "can only be narrowed"),
    ]:
        assert reason in nnrun("export", "run", *words, status=2).stderr
    assert not list(Path().glob("*.[ch]"))
    Path("main.h").write_text("int mine;")
    assert "nnrun didn't write it" in nnrun("export", "run", "main.c", status=2).stderr
    assert Path("main.h").read_text() == "int mine;"
    assert 'a float would hold "a" too coarsely' in nnrun("export", "run", "net.c").stdout
    assert "const double *in" in Path("net.h").read_text()
