"""ABI 1.0 stays as it is: its headers, and a plugin that was written against them."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from record import HERE, RUNS

ROOT = HERE.parents[1]
ABI = sorted((ROOT / "core/abi/nnrun").glob("*.h"))
SDK = [ROOT / "core/math/nnrun/math.h", *sorted((ROOT / "sdk/c/nnrun").glob("*.h"))]
STRICT = ["-pedantic", "-Wall", "-Wextra", "-Werror"]
STRICT += [f"-I{ROOT / folder}" for folder in ("core/abi", "core/math", "sdk/c")]
C99 = [os.environ.get("CC", "cc"), "-xc", "-std=c99", "-Wstrict-prototypes"]
CXX = [os.environ.get("CXX", "c++"), "-xc++", "-std=c++17"]


def statements_that_list(header):
    """C that prints each macro, enumerator, struct and field of a header."""
    code = re.sub(r"/\*.*?\*/", "", header.read_text(), flags=re.S)
    for macro in re.findall(r"^#define (\w.*? +\S.*)", code, flags=re.M):
        yield f"puts({json.dumps(macro.strip())});"
    for body in re.findall(r"\benum \{(.*?)\}", code, flags=re.S):
        for name in re.findall(r"(?:^|,)\s*(\w+)", body):
            yield f'printf("{name} %d\\n", (int){name});'
    for name, body in re.findall(r"typedef struct (\w+) \{(.*?)\}", code, flags=re.S):
        yield f'printf("{name}: %d bytes\\n", (int)sizeof({name}));'
        for field in (" ".join(it.split()) for it in body.split(";")[:-1]):
            first = re.search(r"\(\*(\w+)|(\w+)(?=[\[,]|$)", field)
            yield f'printf("%6d  {field}\\n", (int)offsetof({name}, {first[1] or first[2]}));'
    for alias in re.findall(r"^typedef [^{]*?;", code, flags=re.M):
        yield f'puts("{alias}");'


@pytest.mark.parametrize("compiler", [C99, CXX], ids=["c99", "c++"])
def test_each_header_compiles_alone(compiler):
    subprocess.run([*compiler, *STRICT, "-fsyntax-only", *ABI, *SDK], check=True)


@pytest.mark.parametrize("compiler", [C99, CXX], ids=["c99", "c++"])
def test_values_sizes_and_offsets_are_as_pinned(compiler, tmp_path):
    source = ["#include <stdio.h>", *(f'#include "{header}"' for header in ABI), "int main(void) {"]
    source += [statement for header in ABI for statement in statements_that_list(header)]
    program = tmp_path / "list"
    text = "\n".join([*source, "}", ""])
    subprocess.run([*compiler, *STRICT, "-", "-o", program], input=text, text=True, check=True)
    pinned = re.sub(r"^#.*\n", "", (HERE / "abi.txt").read_text(), flags=re.M)
    assert subprocess.check_output([program], text=True).splitlines() == pinned.splitlines()


def test_the_frozen_plugin_trains_every_stored_run(nnrun):
    option = f"--backend={os.environ['FROZEN_PLUGIN']}"
    for name in RUNS:
        run = HERE / "arithmetic-1" / name
        stored = json.loads((run / "run.json").read_text())["fingerprint"]
        for devices in ("0", "0,0"):
            # Without its checkpoint, a run starts again with the settings that it had.
            again = shutil.copytree(run.parent, f"{name}{len(devices)}") + f"/{name}"
            for file in Path(again).glob("*.safetensors"):
                file.unlink()
            summary = nnrun("resume", again, option, f"--devices={devices}", "--json")
            assert json.loads(summary)["fingerprint"] == stored, (name, devices)
