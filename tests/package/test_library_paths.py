"""No program or plugin looks for its libraries in the current folder."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

BUILD = Path(os.environ["NNRUN"]).parents[1]
PROGRAMS = [BUILD / "bin/nnrun", BUILD / "bin/nnconform"]
PROGRAMS += [BUILD / "lib/nnrun/survey-plugin", *BUILD.glob("lib/nnrun/read-mat")]


@pytest.mark.skipif(not shutil.which("readelf"), reason="there is no readelf")
@pytest.mark.parametrize("file", [*PROGRAMS, *BUILD.glob("lib/**/*.so")], ids=lambda it: it.name)
def test_every_search_path_is_anchored(file):
    section = subprocess.check_output(["readelf", "--dynamic", file], text=True)
    (path,) = re.findall(r"\((?:RUNPATH|RPATH)\).*\[(.*)\]", section)
    assert all(folder.startswith(("/", "$ORIGIN/")) for folder in path.split(":")), path


def test_libraries_in_the_current_folder_are_left_alone(tmp_path):
    def backends():
        return subprocess.check_output([PROGRAMS[0], "backends"], cwd=tmp_path, text=True)

    expected = backends()
    needed = subprocess.check_output(["ldd", *PROGRAMS, *BUILD.glob("lib/nnrun/*.so")], text=True)
    for name in [*re.findall(r"(\S+) =>", needed), "libcuda.so.1"]:
        (tmp_path / name).write_text("no library")
    assert backends() == expected
    subprocess.run([PROGRAMS[1], "reference", "--filter=abi/names"], cwd=tmp_path, check=True)
